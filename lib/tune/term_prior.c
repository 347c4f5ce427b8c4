#include "tune/term_prior.h"

#include <math.h>

#include "algebra/small.h"
#include "tune/constants.h"

static cbi_part part_of(const cbi_term_prior *prior, size_t feature) {
    return feature < prior->root.rows  ? CBI_PART_KERNEL
           : feature < prior->size - 1 ? CBI_PART_TREND
                                       : CBI_PART_CONSTANT;
}

size_t cbi_term_prior_workspace(const cbi_term *term) {
    return cbi_matrix_workspace(3 * term->basis.atoms.count, term->basis.atoms.count);
}

cbi_term_prior cbi_term_prior_take(cbi_term *term, cbi_arena *arena) {
    size_t count = term->basis.atoms.count;
    cbi_term_prior prior = {.term = term, .size = cbi_kernel_basis_size(&term->basis)};
    prior.kernel = cbi_matrix_take(arena, count, count);
    prior.root = cbi_matrix_take_zeros(arena, count, count);
    prior.inverse = cbi_matrix_take(arena, count, count);
    return prior;
}

void cbi_term_prior_find(const cbi_term_prior *prior, const cbi_kernel_batch *batch,
                         cbi_arena arena) {
    size_t count = prior->kernel.rows;
    cbi_kernel_batch_kernel(batch, batch->atoms, prior->kernel);
    for (size_t i = 0; i < count; i++) {
        double *row = cbi_matrix_row(prior->kernel, i);
        row[i] = 1 + CBI_KERNEL_JITTER;
        cbi_zero(row + count, prior->kernel.stride - count);
    }
    cbi_matrix upper = cbi_matrix_take(&arena, count, count);
    cbi_copy(upper.values, prior->kernel.values, count * upper.stride);
    /* The jitter is far above the rounding, so this is not met. */
    if (!cbi_small_eliminate(upper, prior->inverse)) {
        cbi_dense_set_identity(upper, 1);
        cbi_dense_set_identity(prior->inverse, 1);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++) {
            cbi_matrix_row(prior->root, i)[j] = cbi_matrix_row(upper, j)[i];
        }
    }
}

void cbi_term_prior_add(const cbi_term_prior *prior, cbi_matrix equations) {
    for (size_t i = 0; i < prior->size; i++) {
        double *row = cbi_matrix_row(equations, i);
        cbi_part part = part_of(prior, i);
        double precision = 1 / prior->term->variances[part];
        if (part == CBI_PART_KERNEL) {
            size_t first = i / CBI_GROUP * CBI_GROUP;
            cbi_vector()->add_scaled(row + first, precision,
                                     cbi_matrix_row(prior->kernel, i) + first,
                                     prior->kernel.columns - first);
        } else {
            row[i] += precision;
        }
    }
}

void cbi_term_prior_add_norms(const cbi_term_prior *prior, cbi_matrix rows, bool is_lower,
                              double *norms, cbi_arena arena) {
    size_t count = prior->root.rows, trend = prior->size - 1 - count;
    const double *variances = prior->term->variances;
    cbi_matrix whitened = cbi_matrix_take(&arena, cbi_min(rows.rows, prior->size), count);
    for (size_t first = 0; first < rows.rows; first += whitened.rows) {
        whitened.rows = cbi_min(whitened.rows, rows.rows - first);
        cbi_small_multiply(whitened, cbi_matrix_block(rows, first, 0, whitened.rows, count),
                           CBI_PLAIN, prior->root, CBI_B_LOWER | (is_lower ? CBI_A_LOWER : 0));
        norms[CBI_PART_KERNEL] +=
            cbi_vector()->dot(whitened.values, whitened.values, whitened.rows * whitened.stride) /
            variances[CBI_PART_KERNEL];
    }
    for (size_t i = is_lower ? count : 0; i < rows.rows; i++) {
        const double *row = cbi_matrix_row(rows, i) + count;
        norms[CBI_PART_TREND] += cbi_squared_norm(row, trend) / variances[CBI_PART_TREND];
        norms[CBI_PART_CONSTANT] += row[trend] * row[trend] / variances[CBI_PART_CONSTANT];
    }
}

void cbi_term_prior_install(const cbi_term_prior *prior, cbi_arena arena) {
    cbi_matrix factor = cbi_matrix_take_zeros(&arena, prior->size, prior->size);
    for (size_t i = 0; i < prior->size; i++) {
        cbi_part part = part_of(prior, i);
        double *row = cbi_matrix_row(factor, i), deviation = sqrt(prior->term->variances[part]);
        row[i] = deviation;
        if (part == CBI_PART_KERNEL) {
            cbi_vector()->scale(row, deviation, cbi_matrix_row(prior->inverse, i), i + 1);
        }
    }
    cbi_triangle_pack(&prior->term->prior, factor);
}
