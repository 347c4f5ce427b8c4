/* A model's life, and learning one sample at a time. */
#include <float.h>

#include "model/kinds.h"

/* Deferred samples are flushed in blocks of this many, over which the O(size^3) finish is small. */
#define MOST_PENDING ((size_t)4096)

/* The deepest call, a replacement, nests two projections and five more rows. */
#define WORKSPACE_ROWS ((size_t)12)

void cbi_model_init(cbi_model *model, const cbi_model_settings *settings) {
    *model = (cbi_model){.settings = settings, .history.width = cbi_sample_width(settings)};
    cbi_atoms_init(&model->atoms, settings);
}

void cbi_model_release(cbi_model *model) {
    cbi_array_release(&model->whitener.cells);
    cbi_ridge_release(&model->ridge);
    cbi_atoms_release(&model->atoms);
    cbi_array_release(&model->counts);
    cbi_array_release(&model->rewards);
    cbi_sampler_release(&model->sampler);
    cbi_history_release(&model->history);
}

void cbi_model_clear(cbi_model *model) {
    cbi_triangle_reset(&model->whitener, 0, 0);
    cbi_ridge_reset(&model->ridge, 0, 1);
    cbi_atoms_clear(&model->atoms);
    cbi_sampler_clear(&model->sampler);
    cbi_history_keep(&model->history, 0);
    model->size = model->pending = 0;
    model->mass = 0;
}

static bool keeps_samples(const cbi_model_settings *settings) {
    return settings->history > 0 || settings->defers;
}

size_t cbi_model_next_size(const cbi_model *model) {
    const cbi_model_settings *settings = model->settings;
    return settings->kind == CBI_MODEL_LINEAR ? settings->feature_count
                                              : cbi_min(model->size + 1, settings->max_atoms);
}

cb_status cbi_model_reserve(cbi_model *model, size_t size, size_t samples) {
    const cbi_model_settings *settings = model->settings;
    if (size > CB_MAX_MODEL_SIZE) {
        return CBI_FAIL(
            CB_ERROR_LIMIT,
            "a dictionary has reached the limit of %d atoms; set max_dictionary, or a larger mu",
            CB_MAX_MODEL_SIZE);
    }
    if (keeps_samples(settings)) {
        CBI_TRY(cbi_history_reserve(&model->history, samples));
    }
    if (settings->kind != CBI_MODEL_LINEAR) {
        CBI_TRY(cbi_triangle_reserve(&model->whitener, size));
        CBI_TRY(cbi_atoms_reserve(&model->atoms, settings, size));
    }
    if (settings->samples_atoms) {
        CBI_TRY(cbi_sampler_reserve(&model->sampler, size));
    }
    if (settings->kind != CBI_MODEL_EXACT) {
        return cbi_ridge_reserve(&model->ridge, size);
    }
    CBI_TRY(cbi_array_reserve(&model->counts, size));
    CBI_TRY(cbi_array_reserve(&model->rewards, size));
    return cbi_array_reserve(&model->ridge.weights, size);
}

size_t cbi_model_workspace(size_t size) {
    return WORKSPACE_ROWS * cbi_padded(size + 1);
}

size_t cbi_model_block_workspace(const cbi_model_settings *settings, size_t size) {
    size_t square = cbi_matrix_workspace(size, size);
    if (settings->kind == CBI_MODEL_EXACT) {
        return cbi_model_workspace(size) + square;
    }
    size_t rows = cbi_matrix_workspace(CBI_BLOCK_ROWS, size) + 2 * CBI_BLOCK_ROWS;
    return cbi_model_workspace(size) + cbi_ridge_block_workspace(size) + cbi_max(rows, 2 * square);
}

static void keep_sample(cbi_model *model, const double *sample, double weight, bool is_atom) {
    double *kept = cbi_history_append(&model->history);
    cbi_copy(kept, sample, model->history.width);
    kept[CBI_SAMPLE_WEIGHT] = weight;
    kept[CBI_SAMPLE_IS_ATOM] = is_atom;
}

void cbi_model_flush(cbi_model *model, double *workspace) {
    if (model->pending > 0) {
        cbi_model_absorb(model,
                         cbi_history_from(&model->history, model->history.count - model->pending),
                         workspace);
        model->pending = 0;
    }
    cbi_history_keep(&model->history, model->settings->history);
}

/* While samples are deferred T is out of date, so only what the sampler needs is computed. */
static void see_for_learning(const cbi_model *model, const double *sample, cbi_projection *own) {
    if (!model->settings->defers) {
        cbi_model_see(model, sample + CBI_SAMPLE_POINT, own);
    } else if (model->settings->kind == CBI_MODEL_NYSTROM) {
        cbi_model_locate(model, sample + CBI_SAMPLE_POINT, own);
        cbi_triangle_apply(&model->whitener, own->row, own->whitened);
    }
}

void cbi_model_learn(cbi_model *model, const double *sample, const cbi_projection *seen,
                     cbi_random *random, double *workspace) {
    const cbi_model_settings *settings = model->settings;
    double weight = sample[CBI_SAMPLE_WEIGHT];
    cbi_projection own = cbi_projection_take(&workspace, cbi_model_next_size(model));
    if (settings->kind == CBI_MODEL_LINEAR && model->size == 0) {
        cbi_linear_start(model);
        seen = NULL;
    }
    if (!seen) {
        see_for_learning(model, sample, &own);
        seen = &own;
    }
    model->mass += weight;
    if (settings->kind == CBI_MODEL_EXACT) {
        cbi_exact_learn(model, sample, seen, workspace);
        return;
    }

    bool is_atom =
        settings->samples_atoms && cbi_nystrom_sample(model, sample, seen, random, workspace);
    if (is_atom) {
        see_for_learning(model, sample, &own);
        seen = &own;
    }
    if (keeps_samples(settings)) {
        keep_sample(model, sample, weight, is_atom);
    }
    if (settings->defers) {
        model->pending++;
    } else {
        cbi_ridge_update(&model->ridge, seen->row, seen->posterior, sample[CBI_SAMPLE_REWARD],
                         weight, workspace);
    }
    if (model->pending % MOST_PENDING == 0) {
        cbi_model_flush(model, workspace);
    }
}

void cbi_model_fit(cbi_model *model, cbi_matrix samples, double *workspace) {
    const cbi_model_settings *settings = model->settings;
    if (samples.rows == 0) {
        return;
    }
    if (settings->kind == CBI_MODEL_EXACT) {
        cbi_exact_fit(model, samples, workspace);
    } else {
        if (settings->kind == CBI_MODEL_LINEAR) {
            cbi_linear_start(model);
        }
        cbi_model_absorb(model, samples, workspace);
    }
    for (size_t i = 0; i < samples.rows; i++) {
        const double *sample = cbi_matrix_row(samples, i);
        model->mass += sample[CBI_SAMPLE_WEIGHT];
        if (samples.rows - i <= settings->history) {
            keep_sample(model, sample, sample[CBI_SAMPLE_WEIGHT], sample[CBI_SAMPLE_IS_ATOM] != 0);
        }
    }
}

size_t cbi_model_memory(const cbi_model *model) {
    return cbi_array_memory(&model->whitener.cells) + cbi_ridge_memory(&model->ridge) +
           cbi_atoms_memory(&model->atoms) + cbi_array_memory(&model->counts) +
           cbi_array_memory(&model->rewards) + cbi_sampler_memory(&model->sampler) +
           cbi_array_memory(&model->history.rows);
}

static void transfer_exact(cbi_archive *archive, cbi_model *model) {
    cbi_archive_array(archive, &model->ridge.weights, model->size);
    cbi_archive_array(archive, &model->counts, model->size);
    cbi_archive_array(archive, &model->rewards, model->size);
    for (size_t i = 0; i < model->size && cbi_archive_checking(archive); i++) {
        cbi_archive_check(archive, model->counts.data[i] >= 1, "count of an atom");
    }
}

void cbi_model_transfer(cbi_archive *archive, cbi_model *model) {
    const cbi_model_settings *settings = model->settings;
    cbi_archive_size(archive, &model->size, cbi_min(settings->max_atoms, CB_MAX_MODEL_SIZE),
                     "size of a model");
    cbi_archive_real(archive, &model->mass, 0, DBL_MAX, "weight of a model's samples");
    if (settings->kind == CBI_MODEL_LINEAR) {
        cbi_archive_check(archive, model->size == 0 || model->size == settings->feature_count,
                          "size of a model");
    } else {
        cbi_triangle_transfer(archive, &model->whitener, model->size);
        cbi_atoms_transfer(archive, &model->atoms, settings, model->size);
    }
    if (settings->kind == CBI_MODEL_EXACT) {
        transfer_exact(archive, model);
    } else {
        cbi_ridge_transfer(archive, &model->ridge, model->size);
    }
    if (settings->samples_atoms) {
        cbi_sampler_transfer(archive, &model->sampler, model->size, !settings->seeks_surprise);
    }
    if (settings->history > 0) {
        cbi_history_transfer(archive, &model->history, settings->history);
    }
    for (size_t i = 0; i < model->history.count && cbi_archive_checking(archive); i++) {
        const double *sample = cbi_history_row(&model->history, i);
        cbi_archive_check(archive, sample[CBI_SAMPLE_WEIGHT] >= 0, "weight of a sample");
        cbi_archive_check_given(archive, sample + CBI_SAMPLE_POINT,
                                model->history.width - CBI_SAMPLE_POINT, "point of a sample");
    }
}
