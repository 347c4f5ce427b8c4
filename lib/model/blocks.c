/* Changing the ridge of a linear or Nystrom model through level-3 BLAS. */
#include "algebra/vector.h"
#include "model/kinds.h"

/* Samples with less weight than this, alone or all together, no longer count. */
#define SPENT_SAMPLE 1e-16
#define SPENT_MODEL 1e-60

static void absorb_one_by_one(cbi_model *model, cbi_matrix samples, double *workspace) {
    cbi_projection seen = cbi_projection_take(&workspace, model->size);
    for (size_t i = 0; i < samples.rows; i++) {
        const double *sample = cbi_matrix_row(samples, i);

        cbi_model_locate(model, sample + CBI_SAMPLE_POINT, &seen);
        cbi_triangle_apply(&model->ridge.factor, seen.row, seen.posterior);
        cbi_ridge_update(&model->ridge, seen.row, seen.posterior, sample[CBI_SAMPLE_REWARD],
                         sample[CBI_SAMPLE_WEIGHT], workspace);
    }
}

static bool absorb_in_blocks(cbi_model *model, cbi_matrix samples, double *workspace) {
    cbi_ridge_block block = cbi_ridge_block_begin(&model->ridge, &workspace);
    cbi_matrix rows = cbi_matrix_take(&workspace, CBI_BLOCK_ROWS, model->size);
    double *errors = cbi_take(&workspace, CBI_BLOCK_ROWS),
           *weights = cbi_take(&workspace, CBI_BLOCK_ROWS);
    for (size_t first = 0; first < samples.rows; first += CBI_BLOCK_ROWS) {
        rows.rows = cbi_min(CBI_BLOCK_ROWS, samples.rows - first);
        for (size_t i = 0; i < rows.rows; i++) {
            const double *sample = cbi_matrix_row(samples, first + i);
            cbi_projection seen = {.row = cbi_matrix_row(rows, i), .whitened = workspace};
            cbi_model_locate(model, sample + CBI_SAMPLE_POINT, &seen);
            errors[i] = sample[CBI_SAMPLE_REWARD] - cbi_model_mean(model, seen.row);
            weights[i] = sample[CBI_SAMPLE_WEIGHT];
            cbi_zero(seen.row + model->size, rows.stride - model->size);
        }
        cbi_ridge_block_project(&block, rows);
        cbi_ridge_block_add(&block, rows, errors, weights);
    }
    return cbi_ridge_block_finish(&model->ridge, &block);
}

void cbi_model_absorb(cbi_model *model, cbi_matrix samples, double *workspace) {
    /* A block ends with O(size^3) work, which few rows do not repay. */
    bool many = samples.rows >= cbi_max(model->size / 2, 16);
    if (model->size > 0 && !(many && absorb_in_blocks(model, samples, workspace))) {
        absorb_one_by_one(model, samples, workspace);
    }
}

static void discount_history(cbi_history *history, double factor) {
    size_t spent = 0;
    for (size_t i = 0; i < history->count; i++) {
        double *weight = &cbi_history_row(history, i)[CBI_SAMPLE_WEIGHT];
        *weight *= factor;
        spent += spent == i && *weight < SPENT_SAMPLE;
    }
    cbi_history_keep(history, history->count - spent);
}

/* V becomes factor V + (1 - factor) lambda I, so that the prior never fades. In the coordinates of
 * the ridge's block that is factor I + (1 - factor) lambda R R', whose eigenvalues lie between
 * `factor` and 1: the step cannot fail, and it pulls old rounding errors back too. */
void cbi_model_discount(cbi_model *model, double factor, double *workspace) {
    if (model->mass == 0) {
        return;
    }
    cbi_model_flush(model, workspace);
    discount_history(&model->history, factor);
    model->mass = model->mass * factor < SPENT_MODEL ? 0 : model->mass * factor;
    size_t size = model->size;
    if (size == 0) {
        return;
    }
    cbi_ridge_block block = cbi_ridge_block_begin(&model->ridge, &workspace);
    cbi_matrix whitened = cbi_matrix_take(&workspace, size, size);
    cbi_model_whitened_factor(model, whitened, workspace);
    cbi_dense_set_identity(block.gram, factor);
    cbi_dense_add_square(block.gram, (1 - factor) * model->settings->lambda, whitened, CBI_PLAIN);

    /* The sum of rewards shrinks too: the moment is factor T^-T weights, added to no weights. */
    double *weights = model->ridge.weights.data;
    cbi_vector()->add_scaled(block.moment, model->mass > 0 ? factor : 0, weights, size);
    cbi_dense_lower_solve((cbi_matrix){block.moment, 1, size, size}, CBI_RIGHT, block.factor,
                          CBI_PLAIN);
    cbi_zero(weights, size);
    (void)cbi_ridge_block_finish(&model->ridge, &block);
}
