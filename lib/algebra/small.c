#include "algebra/small.h"

#include <math.h>

cbi_matrix cbi_matrix_take_zeros(cbi_arena *arena, size_t rows, size_t columns) {
    cbi_matrix matrix = cbi_matrix_take(arena, rows, columns);
    cbi_zero(matrix.values, rows * matrix.stride);
    return matrix;
}

static cbi_product product_of(cbi_matrix c, cbi_matrix a, cbi_form form, cbi_matrix b,
                              unsigned shape) {
    return (cbi_product){.c = c.values,
                         .a = a.values,
                         .b = b.values,
                         .rows = c.rows,
                         .columns = c.columns,
                         .depth = b.rows,
                         .c_stride = c.stride,
                         .b_stride = b.stride,
                         .a_stride = form == CBI_PLAIN ? a.stride : 1,
                         .a_step = form == CBI_PLAIN ? 1 : a.stride,
                         .factor = 1,
                         .shape = shape};
}

void cbi_small_multiply(cbi_matrix c, cbi_matrix a, cbi_form form, cbi_matrix b, unsigned shape) {
    cbi_product job = product_of(c, a, form, b, shape);
    cbi_vector()->product(&job);
}

void cbi_small_add_product(cbi_matrix c, double factor, cbi_matrix a, cbi_form form, cbi_matrix b,
                           unsigned shape) {
    cbi_product job = product_of(c, a, form, b, shape);
    job.factor = factor;
    job.adds = true;
    cbi_vector()->product(&job);
}

/* The leading square of a panel is eliminated row by row, and `steps` receives the inverse of its
 * factor. */
static bool invert_corner(cbi_matrix panel, double steps[CBI_GROUP][CBI_GROUP]) {
    double rows[CBI_GROUP][CBI_GROUP];
    for (size_t i = 0; i < panel.rows; i++) {
        double row[CBI_GROUP], step[CBI_GROUP] = {0};
        memcpy(row, cbi_matrix_row(panel, i), sizeof row);
        step[i] = 1;
        for (size_t k = 0; k < i; k++) {
            for (size_t j = 0; j < CBI_GROUP; j++) {
                row[j] -= rows[k][i] * rows[k][j];
                step[j] -= rows[k][i] * steps[k][j];
            }
        }
        if (!(row[i] > 0 && row[i] < INFINITY)) {
            return false;
        }
        double scale = 1 / sqrt(row[i]);
        for (size_t j = 0; j < CBI_GROUP; j++) {
            rows[i][j] = scale * row[j];
            steps[i][j] = scale * step[j];
        }
    }
    return true;
}

/* In place, four rows at a time from the last, so that each reads only rows not yet changed. */
static void apply_steps(cbi_matrix steps, cbi_matrix panel) {
    for (size_t end = panel.rows, rows = 0; end > 0; end -= rows) {
        rows = end % CBI_PRODUCT_ROWS == 0 ? CBI_PRODUCT_ROWS : 1;
        cbi_small_multiply(cbi_matrix_block(panel, end - rows, 0, rows, panel.columns),
                           cbi_matrix_block(steps, end - rows, 0, rows, end), CBI_PLAIN,
                           cbi_matrix_block(panel, 0, 0, end, panel.columns), 0);
    }
}

/* The same row operations turn [A B] into [L' L^-1 B], and the identity into L^-1. They go by
 * panels of one group of rows. */
bool cbi_small_eliminate(cbi_matrix equations, cbi_matrix inverse) {
    cbi_dense_set_identity(inverse, 1);
    for (size_t done = 0; done < equations.rows; done += CBI_GROUP) {
        size_t rows = cbi_min(CBI_GROUP, equations.rows - done), width = equations.columns - done;
        cbi_matrix above = cbi_matrix_block(equations, 0, done, done, width);
        cbi_matrix panel = cbi_matrix_block(equations, done, done, rows, width);
        cbi_small_add_product(panel, -1, above, CBI_TRANSPOSED, above, 0);
        cbi_small_add_product(cbi_matrix_block(inverse, done, 0, rows, done), -1, above,
                              CBI_TRANSPOSED, cbi_matrix_block(inverse, 0, 0, done, done),
                              CBI_B_LOWER);
        double corner[CBI_GROUP][CBI_GROUP];
        cbi_matrix steps = {(double *)corner, rows, rows, CBI_GROUP};
        if (!invert_corner(panel, corner)) {
            return false;
        }
        apply_steps(steps, panel);
        apply_steps(steps, cbi_matrix_block(inverse, done, 0, rows, done + rows));
    }
    return true;
}
