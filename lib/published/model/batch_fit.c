#include "published/model/batch_fit.h"

#include <math.h>

#include "algebra/vector.h"
#include "published/model/constants.h"

size_t cbi_batch_fit_workspace(size_t size) {
    return cbi_matrix_workspace(2 * size + CBI_BLOCK_ROWS + 3, size);
}

cbi_batch_fit cbi_batch_fit_take(size_t size, cbi_arena *arena) {
    cbi_batch_fit fit = {.factor = cbi_matrix_take(arena, size, size)};
    fit.gram = cbi_matrix_take(arena, size, size);
    fit.moment = cbi_arena_take(arena, size);
    fit.spare = cbi_arena_take(arena, size);
    cbi_dense_set_identity(fit.gram, 1);
    cbi_zero(fit.moment, cbi_padded(size));
    return fit;
}

cbi_batch_fit cbi_batch_fit_begin(const cbi_ridge *ridge, cbi_arena *arena) {
    cbi_batch_fit fit = cbi_batch_fit_take(ridge->factor.size, arena);
    cbi_triangle_unpack(&ridge->factor, fit.factor);
    return fit;
}

void cbi_batch_fit_add(cbi_batch_fit *fit, const cbi_model *model, cbi_matrix samples,
                       cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t size = fit->gram.rows;
    cbi_matrix rows = cbi_matrix_take(&arena, CBI_BLOCK_ROWS, size);
    cbi_projection seen = {.whitened = fit->spare};
    for (size_t first = 0; first < samples.rows; first += CBI_BLOCK_ROWS) {
        double errors[CBI_BLOCK_ROWS];
        rows.rows = cbi_min(CBI_BLOCK_ROWS, samples.rows - first);
        for (size_t i = 0; i < rows.rows; i++) {
            const double *sample = cbi_matrix_row(samples, first + i);
            seen.row = cbi_matrix_row(rows, i);
            cbi_model_locate(model, sample + CBI_SAMPLE_POINT, &seen);
            errors[i] = sample[CBI_SAMPLE_REWARD] - cbi_model_mean(model, seen.row);
            cbi_zero(seen.row + size, rows.stride - size);
        }
        cbi_dense_lower_multiply(rows, CBI_RIGHT, fit->factor, CBI_TRANSPOSED);
        for (size_t i = 0; i < rows.rows; i++) {
            double *row = cbi_matrix_row(rows, i);
            double weight = cbi_matrix_row(samples, first + i)[CBI_SAMPLE_WEIGHT];
            ops->add_scaled(fit->moment, weight * errors[i], row, size);
            double root = sqrt(weight);
            for (size_t j = 0; root != 1 && j < size; j++) {
                row[j] *= root;
            }
        }
        cbi_dense_add_square(fit->gram, 1, rows, CBI_TRANSPOSED);
    }
}

bool cbi_batch_fit_solve(cbi_batch_fit *fit, double worst_cancellation) {
    size_t size = fit->gram.rows;
    for (size_t i = 0; i < size; i++) {
        fit->spare[i] = cbi_matrix_row(fit->gram, i)[i];
    }
    if (!cbi_dense_cholesky(fit->gram)) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        const double *row = cbi_matrix_row(fit->gram, i);
        if (fit->spare[i] > worst_cancellation * row[i] * row[i]) {
            return false;
        }
        for (size_t j = 0; j < i; j++) {
            fit->moment[i] -= row[j] * fit->moment[j];
        }
        fit->moment[i] /= row[i];
    }
    return true;
}

/* The new factor is C^-1 T, and the weights gain its transpose times the solved moment. */
void cbi_batch_fit_install(cbi_batch_fit *fit, cbi_ridge *ridge) {
    cbi_dense_lower_solve(fit->factor, CBI_LEFT, fit->gram, CBI_PLAIN);
    cbi_triangle_pack(&ridge->factor, fit->factor);
    cbi_triangle_apply_transposed(&ridge->factor, fit->moment, fit->spare);
    cbi_vector()->add_scaled(ridge->weights.data, 1, fit->spare, fit->gram.rows);
}

static bool fit_at_once(cbi_model *model, cbi_matrix samples, cbi_arena arena) {
    cbi_batch_fit fit = cbi_batch_fit_begin(&model->ridge, &arena);
    cbi_batch_fit_add(&fit, model, samples, arena);
    bool solved = cbi_batch_fit_solve(&fit, CBI_WORST_CANCELLATION);
    if (solved) {
        cbi_batch_fit_install(&fit, &model->ridge);
    }
    return solved;
}

void cbi_batch_fit_into(cbi_model *model, cbi_matrix samples, cbi_arena arena) {
    /* A fit ends with O(size^3) work, which few rows do not repay. */
    bool many =
        samples.rows >= cbi_max(model->size / 2, 16) && model->size <= CBI_LARGEST_DENSE_SIZE;
    if (model->size == 0 || (many && fit_at_once(model, samples, arena))) {
        return;
    }
    cbi_projection seen = cbi_projection_take(&arena, model->size);
    for (size_t i = 0; i < samples.rows; i++) {
        const double *sample = cbi_matrix_row(samples, i);
        cbi_model_locate(model, sample + CBI_SAMPLE_POINT, &seen);
        cbi_triangle_apply(&model->ridge.factor, seen.row, seen.posterior);
        cbi_ridge_update(&model->ridge, seen.row, seen.posterior, sample[CBI_SAMPLE_REWARD],
                         sample[CBI_SAMPLE_WEIGHT], arena);
    }
}
