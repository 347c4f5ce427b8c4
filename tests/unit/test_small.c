#include "algebra/small.h"
#include "support/check.h"

static void elimination_gives_the_inverse_factor_or_refuses(void) {
    enum { MOST = 37, EXTRA = 3 };
    static double memory[3 * MOST * (MOST + EXTRA + 8)], a[MOST][MOST + EXTRA];
    cbi_random random = make_random(1);
    for (size_t size = 1; size <= MOST; size += 3) {
        note_case("%zu rows", size);
        cbi_matrix equations = {memory, size, size + EXTRA, cbi_padded(size + EXTRA)};
        cbi_matrix inverse = {cbi_matrix_row(equations, size), size, size, cbi_padded(size)};
        for (size_t i = 0; i < size; i++) {
            fill_uniform(&random, a[i], size + EXTRA);
            a[i][i] += (double)size / 2;
            for (size_t j = 0; j < i; j++) {
                a[i][j] = a[j][i];
            }
            cbi_zero(cbi_matrix_row(equations, i), equations.stride);
            cbi_copy(cbi_matrix_row(equations, i) + i, a[i] + i, size + EXTRA - i);
        }
        assert_true(cbi_small_eliminate(equations, inverse));
        for (size_t i = 0; i < size; i++) {
            double row[MOST + EXTRA] = {0}; /* of L^-1 [A B] */
            for (size_t j = 0; j < size + EXTRA; j++) {
                for (size_t k = 0; k < size; k++) {
                    row[j] += cbi_matrix_row(inverse, i)[k] * a[k][j];
                }
                assert_close(row[j], j < i ? 0 : cbi_matrix_row(equations, i)[j], 1e-12);
            }
            assert_close(row[i] * cbi_matrix_row(inverse, i)[i], 1, 1e-12);
        }
        const double faults[] = {-1, NAN, INFINITY};
        cbi_dense_set_identity(equations, 1);
        cbi_matrix_row(equations, size - 1)[size - 1] = faults[size / 3 % COUNT(faults)];
        assert_false(cbi_small_eliminate(equations, inverse));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(elimination_gives_the_inverse_factor_or_refuses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
