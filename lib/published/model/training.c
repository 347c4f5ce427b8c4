/* What learning is like in every kind of model: room, the history of samples, and forgetting. */
#include "algebra/vector.h"
#include "published/model/batch_fit.h"
#include "published/model/constants.h"
#include "published/model/history_rows.h"
#include "published/model/sampler.h"

/* The deepest call, a replacement, nests two projections and nine more rows. */
#define WORKSPACE_ROWS ((size_t)15)

static bool keeps_samples(const cbi_model *model) {
    return model->settings->history > 0 || model->training->defers;
}

size_t cbi_model_next_size(const cbi_model *model) {
    const cbi_model_settings *settings = model->settings;
    return settings->ops->has_atoms ? cbi_min(model->size + 1, settings->max_atoms)
                                    : settings->feature_count;
}

cb_status cbi_model_reserve(cbi_model *model, size_t size, size_t samples) {
    if (size > CB_MAX_MODEL_SIZE) {
        return CBI_FAIL(
            CB_ERROR_LIMIT,
            "a dictionary has reached the limit of %d atoms; set max_dictionary, or a larger mu",
            CB_MAX_MODEL_SIZE);
    }
    if (samples > 0 && keeps_samples(model)) {
        CBI_TRY(cbi_history_reserve(&model->training->history, samples));
    }
    return model->settings->ops->reserve(model, size);
}

size_t cbi_model_workspace(size_t size) {
    return WORKSPACE_ROWS * cbi_padded(size + 1);
}

size_t cbi_model_block_workspace(const cbi_model_settings *settings, size_t size) {
    size_t square = cbi_matrix_workspace(size, size);
    return cbi_model_workspace(size) + square +
           (settings->ops->has_ridge ? square + cbi_batch_fit_workspace(size) : 0);
}

/* `size` may be a bound: a model with atoms may be smaller, and then take the squares. */
size_t cbi_model_fit_workspace(const cbi_model_settings *settings, size_t size) {
    if (size <= CBI_LARGEST_DENSE_SIZE || !settings->ops->has_ridge) {
        return cbi_model_block_workspace(settings, size);
    }
    return cbi_model_workspace(size) +
           (settings->ops->has_atoms ? cbi_model_block_workspace(settings, CBI_LARGEST_DENSE_SIZE)
                                     : 0);
}

static void keep_sample(cbi_model *model, const double *sample, bool is_atom) {
    double *kept = cbi_history_append(&model->training->history);
    cbi_copy(kept, sample, model->training->history.width);
    kept[CBI_SAMPLE_IS_ATOM] = is_atom;
}

void cbi_model_flush(cbi_model *model, cbi_arena arena) {
    cbi_training *training = model->training;
    if (training->pending > 0) {
        size_t first = training->history.count - training->pending;
        cbi_batch_fit_into(model, cbi_history_from(&training->history, first), arena);
        training->pending = 0;
    }
    cbi_history_keep(&training->history, model->settings->history);
}

void cbi_model_update(cbi_model *model, const double *sample, const cbi_projection *seen,
                      bool is_atom, cbi_arena arena) {
    if (keeps_samples(model)) {
        keep_sample(model, sample, is_atom);
    }
    if (model->training->defers) {
        model->training->pending++;
    } else {
        cbi_ridge_update(&model->ridge, seen->row, seen->posterior, sample[CBI_SAMPLE_REWARD],
                         sample[CBI_SAMPLE_WEIGHT], arena);
    }
    if (model->training->pending % CBI_MOST_PENDING == 0) {
        cbi_model_flush(model, arena);
    }
}

void cbi_model_learn(cbi_model *model, const double *sample, const cbi_projection *seen,
                     cbi_random *random, cbi_arena arena) {
    model->mass += sample[CBI_SAMPLE_WEIGHT];
    model->settings->ops->learn(model, sample, seen, random, arena);
}

void cbi_model_fit(cbi_model *model, cbi_matrix samples, cbi_arena arena) {
    if (samples.rows > 0) {
        model->settings->ops->fit(model, samples, arena);
    }
    for (size_t i = 0; i < samples.rows; i++) {
        const double *sample = cbi_matrix_row(samples, i);
        model->mass += sample[CBI_SAMPLE_WEIGHT];
        if (samples.rows - i <= model->settings->history) {
            keep_sample(model, sample, false);
        }
    }
}

void cbi_model_clear(cbi_model *model) {
    cbi_triangle_reset(&model->whitener, 0, 0);
    cbi_ridge_reset(&model->ridge, 0, 1);
    cbi_atoms_clear(&model->atoms);
    model->size = 0;
    model->mass = 0;
    if (model->training) {
        cbi_sampler_clear(&model->training->sampler);
        cbi_history_keep(&model->training->history, 0);
        model->training->pending = 0;
    }
}

static void discount_history(cbi_history *history, double factor) {
    size_t spent = 0;
    for (size_t i = 0; i < history->count; i++) {
        double *weight = &cbi_history_row(history, i)[CBI_SAMPLE_WEIGHT];
        *weight *= factor;
        spent += spent == i && *weight < CBI_SPENT_SAMPLE;
    }
    cbi_history_keep(history, history->count - spent);
}

/* V becomes factor V + (1 - factor) lambda I, so that the prior never fades. In the coordinates of
 * a batch fit that is factor I + (1 - factor) lambda R R', whose eigenvalues lie between `factor`
 * and 1: the step cannot fail, and it pulls old rounding errors back too. */
void cbi_model_discount(cbi_model *model, double factor, cbi_arena arena) {
    if (model->mass == 0) {
        return;
    }
    cbi_model_flush(model, arena);
    discount_history(&model->training->history, factor);
    model->mass = model->mass * factor < CBI_SPENT_MODEL ? 0 : model->mass * factor;
    size_t size = model->size;
    if (size == 0) {
        return;
    }
    cbi_batch_fit fit = cbi_batch_fit_begin(&model->ridge, &arena);
    cbi_matrix whitened = cbi_matrix_take(&arena, size, size);
    cbi_model_whitened_factor(model, whitened, arena);
    cbi_dense_set_identity(fit.gram, factor);
    cbi_dense_add_square(fit.gram, (1 - factor) * model->settings->lambda, whitened, CBI_PLAIN);

    /* The sum of rewards shrinks too: the moment is factor T^-T weights, added to no weights. */
    double *weights = model->ridge.weights.data;
    cbi_vector()->add_scaled(fit.moment, model->mass > 0 ? factor : 0, weights, size);
    cbi_dense_lower_solve((cbi_matrix){fit.moment, 1, size, size}, CBI_RIGHT, fit.factor,
                          CBI_PLAIN);
    cbi_zero(weights, size);
    if (cbi_batch_fit_solve(&fit, CBI_WORST_CANCELLATION)) {
        cbi_batch_fit_install(&fit, &model->ridge);
    }
}

void cbi_training_release(cbi_training *training) {
    cbi_sampler_release(&training->sampler);
    cbi_history_release(&training->history);
    cbi_history_rows_release(&training->rows);
}

size_t cbi_training_memory(const cbi_training *training) {
    return cbi_sampler_memory(&training->sampler) + cbi_array_memory(&training->history.rows) +
           cbi_history_rows_memory(&training->rows);
}

void cbi_training_transfer(cbi_archive *archive, const cbi_model *model) {
    const cbi_model_settings *settings = model->settings;
    cbi_history *history = &model->training->history;
    if (settings->samples_atoms) {
        cbi_sampler_transfer(archive, &model->training->sampler, model->size,
                             !settings->admits_by_error);
    }
    if (settings->history > 0) {
        cbi_history_transfer(archive, history, settings->history);
    }
    for (size_t i = 0; i < history->count && cbi_archive_checking(archive); i++) {
        const double *sample = cbi_history_row(history, i);
        cbi_archive_check(archive, sample[CBI_SAMPLE_WEIGHT] >= 0, "weight of a sample");
        cbi_archive_check_given(archive, sample + CBI_SAMPLE_POINT,
                                history->width - CBI_SAMPLE_POINT, "point of a sample");
    }
}
