/* A triangle T stays the factor of A^-1, T A T' = I, as A changes. */
#include <stdlib.h>

#include "algebra/triangle.h"
#include "algebra/vector.h"
#include "support/oracle.h"

enum { ROOM = 112, LARGEST = 101 };

/* A is a kernel matrix with a ridge. */
typedef struct factored {
    cbi_triangle triangle;
    double matrix[ROOM][ROOM];
    double points[ROOM];
    cbi_random random;
} factored;

static void extend(factored *self) {
    size_t size = self->triangle.size;
    double projected[ROOM], row[ROOM], left = 1.1;
    self->points[size] = cbi_random_uniform(&self->random);
    for (size_t i = 0; i < size; i++) {
        self->matrix[size][i] = self->matrix[i][size] =
            oracle_kernel("matern32", 0.2, &self->points[i], &self->points[size], 1);
    }
    self->matrix[size][size] = left;
    assert_ok(cbi_triangle_reserve(&self->triangle, size + 1));
    cbi_triangle_apply(&self->triangle, self->matrix[size], projected);
    for (size_t i = 0; i < size; i++) {
        left -= projected[i] * projected[i];
    }
    cbi_triangle_extend(&self->triangle, projected, sqrt(left), NULL, row);
}

static void remove_at(factored *self, size_t index) {
    double dropped[ROOM], workspace[ROOM];
    cbi_triangle_remove(&self->triangle, index, dropped, workspace);
    for (size_t i = 0; i < self->triangle.size; i++) {
        self->points[i] = self->points[i + (i >= index)];
        for (size_t j = 0; j < self->triangle.size; j++) {
            self->matrix[i][j] = self->matrix[i + (i >= index)][j + (j >= index)];
        }
    }
}

static void assert_is_factor(const factored *self) {
    const cbi_triangle *triangle = &self->triangle;
    for (size_t i = 0; i < triangle->size; i++) {
        double product[ROOM] = {0}; /* row i of T A */
        for (size_t k = 0; k <= i; k++) {
            for (size_t j = 0; j < triangle->size; j++) {
                product[j] += cbi_triangle_at(triangle, i, k) * self->matrix[k][j];
            }
        }
        for (size_t j = 0; j <= i; j++) {
            double cell = 0;
            for (size_t k = 0; k <= j; k++) {
                cell += product[k] * cbi_triangle_at(triangle, j, k);
            }
            assert_close(cell, i == j, 1e-11);
        }
        assert_true(cbi_triangle_at(triangle, i, i) > 0);
    }
    /* The passes read whole tiles, so what lies outside the triangle must be zero. */
    for (size_t i = 0; i < cbi_padded(triangle->size); i++) {
        for (size_t j = i < triangle->size ? i + 1 : 0; j < cbi_padded(i + 1); j++) {
            assert_close(cbi_triangle_at(triangle, i, j), 0, 0);
        }
    }
}

static factored *make_factored(size_t size) {
    factored *self = test_calloc(1, sizeof *self);
    self->random = make_random(size);
    while (self->triangle.size < size) {
        extend(self);
    }
    return self;
}

static void factored_free(factored *self) {
    cbi_array_release(&self->triangle.cells);
    test_free(self);
}

static void extending_keeps_the_factor(void) {
    factored *self = make_factored(0);
    while (self->triangle.size < 40) {
        extend(self);
        assert_is_factor(self);
    }
    factored_free(self);
}

static void removing_any_row_keeps_the_factor(void) {
    for (size_t size = 1; size <= 18; size++) {
        for (size_t index = 0; index < size; index++) {
            note_case("row %zu of %zu", index, size);
            factored *self = make_factored(size);
            remove_at(self, index);
            assert_int_equal(self->triangle.size, size - 1);
            assert_is_factor(self);
            factored_free(self);
        }
    }
}

static void thousands_of_replacements_leave_it_accurate(void) {
    factored *self = make_factored(33);
    for (size_t i = 0; i < 5000; i++) {
        remove_at(self, cbi_random_below(&self->random, 33));
        extend(self);
    }
    assert_is_factor(self);
    factored_free(self);
}

static void a_rank_one_change_keeps_the_factor(void) {
    factored *self = make_factored(29);
    double x[ROOM] = {0}, projected[ROOM], gain[ROOM];
    fill_uniform(&self->random, x, 29);
    for (int sign = 1; sign >= -1; sign -= 2) {
        cbi_triangle_apply(&self->triangle, x, projected);
        cbi_vector()->triangle_absorb(self->triangle.cells.data, 29, projected, sign, gain);
        for (size_t i = 0; i < 29; i++) {
            double restored = 0; /* A gain = x */
            for (size_t j = 0; j < 29; j++) {
                restored += self->matrix[i][j] * gain[j];
                self->matrix[i][j] += sign * x[i] * x[j];
            }
            assert_close(restored, x[i], 1e-10);
        }
        assert_is_factor(self);
    }
    factored_free(self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(extending_keeps_the_factor),
        case_test(removing_any_row_keeps_the_factor),
        case_test(thousands_of_replacements_leave_it_accurate),
        case_test(a_rank_one_change_keeps_the_factor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
