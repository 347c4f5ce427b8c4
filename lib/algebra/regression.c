#include "algebra/regression.h"

#include "algebra/vector.h"

#include <math.h>

enum { BLOCK_ROWS = 128 };

size_t cbi_regression_workspace(size_t size) {
    return cbi_matrix_workspace(2 * size + BLOCK_ROWS + 1, size);
}

cbi_regression cbi_regression_take(cbi_arena *arena, size_t size) {
    cbi_regression fit = {.prior = cbi_matrix_take(arena, size, size)};
    fit.factor = cbi_matrix_take(arena, size, size);
    fit.block = cbi_matrix_take(arena, BLOCK_ROWS, size);
    fit.moment = cbi_arena_take(arena, size);
    cbi_dense_set_identity(fit.prior, 0);
    cbi_dense_set_identity(fit.factor, 0);
    cbi_zero(fit.moment, cbi_padded(size));
    return fit;
}

static void add_waiting(cbi_regression *fit) {
    cbi_matrix rows = fit->block;
    rows.rows = fit->waiting;
    cbi_dense_add_square(fit->factor, 1, rows, CBI_TRANSPOSED);
    fit->waiting = 0;
}

double *cbi_regression_row(cbi_regression *fit) {
    double *row = cbi_matrix_row(fit->block, fit->waiting);
    cbi_zero(row, fit->block.stride);
    return row;
}

void cbi_regression_add(cbi_regression *fit, double weight, double target) {
    const cbi_vector_ops *ops = cbi_vector();
    double *row = cbi_matrix_row(fit->block, fit->waiting);
    ops->add_scaled(fit->moment, weight * target, row, fit->block.columns);
    ops->add_scaled(row, sqrt(weight) - 1, row, fit->block.columns);
    if (++fit->waiting == BLOCK_ROWS) {
        add_waiting(fit);
    }
}

void cbi_regression_solve_again(const cbi_regression *fit, const double *moment, double *mean) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t size = fit->factor.rows;
    cbi_zero(mean, cbi_padded(size));
    for (size_t i = 0; i < size; i++) {
        const double *row = cbi_matrix_row(fit->factor, i);
        ops->add_scaled(mean, ops->dot(row, moment, i + 1), row, i + 1);
    }
}

void cbi_regression_solve(cbi_regression *fit, double *mean) {
    size_t size = fit->factor.rows;
    add_waiting(fit);
    for (size_t i = 0; i < size; i++) {
        double *row = cbi_matrix_row(fit->factor, i);
        cbi_vector()->add_scaled(row, 1, cbi_matrix_row(fit->prior, i), i + 1);
        row[i] *= 1 + 1e-11; /* outweighs the rounding of a sum of squares */
    }
    if (!cbi_dense_cholesky(fit->factor)) {
        /* Only values that are not finite can do that, so the weights start again. */
        cbi_dense_set_identity(fit->factor, 1);
        cbi_zero(fit->moment, size);
    }
    cbi_dense_lower_invert(fit->factor);
    cbi_regression_solve_again(fit, fit->moment, mean);
}

cbi_matrix cbi_regression_covariance(const cbi_regression *fit, cbi_arena *arena) {
    size_t size = fit->factor.rows;
    cbi_matrix covariance = cbi_matrix_take(arena, size, size);
    cbi_copy(covariance.values, fit->factor.values, size * covariance.stride);
    cbi_dense_lower_multiply(covariance, CBI_LEFT, fit->factor, CBI_TRANSPOSED);
    return covariance;
}

void cbi_regression_keep(const cbi_regression *fit, cbi_ridge *posterior) {
    cbi_triangle_pack(&posterior->factor, fit->factor);
}

cbi_group_evidence cbi_regression_group(const cbi_regression *fit, cbi_matrix covariance,
                                        const double *mean, size_t first, size_t count) {
    cbi_group_evidence group = {0, (double)count};
    for (size_t i = first; i < first + count; i++) {
        for (size_t j = first; j <= i; j++) {
            double precision = (i == j ? 1 : 2) * cbi_matrix_row(fit->prior, i)[j];
            group.square += precision * mean[i] * mean[j];
            group.determined -= precision * cbi_matrix_row(covariance, i)[j];
        }
    }
    group.determined = fmax(group.determined, 0);
    return group;
}
