#include "tune/rebuild.h"

#include <math.h>

#include "model/kinds.h"

/* The most that a model's size can be when it is rebuilt, a round from now. */
static size_t size_bound(const cbi_model *model, size_t samples) {
    const cbi_model_settings *settings = model->settings;
    if (settings->kind == CBI_MODEL_EXACT) {
        return samples;
    }
    if (settings->kind == CBI_MODEL_NYSTROM && !settings->samples_atoms) {
        /* Its owner may draw new atoms from all of its samples first. */
        return cbi_min(cbi_max(model->size, model->history.count) + 1, settings->max_atoms);
    }
    return cbi_model_next_size(model);
}

/* Only a model that keeps its samples, or makes atoms of them, needs the host's points. */
static size_t sample_width(const cbi_model_settings *settings) {
    bool keeps = settings->history > 0 || settings->kind == CBI_MODEL_EXACT;
    return keeps ? cbi_sample_width(settings) : CBI_SAMPLE_POINT + cbi_point_dim(settings);
}

cb_status cbi_rebuild_reserve(cbi_bank *bank, const cbi_window *window, size_t *workspace) {
    const cbi_model_settings *settings = &bank->settings;
    size_t largest = 0;
    size_t most_samples = 0;
    for (size_t i = 0; i < bank->model_count; i++) {
        cbi_model *model = &bank->models[i];
        size_t samples = cbi_window_share(window, i) + 1;
        size_t size = size_bound(model, samples);
        /* Whoever teaches a model its first round has made room for that one. */
        if (samples > 1 || model->size > 0) {
            CBI_TRY(cbi_model_reserve(model, size, samples));
        }
        largest = cbi_max(largest, size);
        most_samples = cbi_max(most_samples, samples);
    }
    size_t atoms = settings->kind == CBI_MODEL_NYSTROM ? largest * cbi_sample_width(settings) : 0;
    size_t rows = 2 * cbi_padded(cbi_max(largest, cbi_bank_largest_size(bank) + 1));
    *workspace = rows + cbi_max(atoms, most_samples * sample_width(settings));
    return cbi_array_reserve(&bank->workspace, cbi_model_block_workspace(settings, largest));
}

static double model_error(const cbi_bank *bank, const cbi_window *window, size_t index,
                          double *workspace) {
    const cbi_model *model = &bank->models[index];
    size_t length = cbi_model_row_length(model);
    cbi_projection seen = {.row = cbi_take(&workspace, length)};
    seen.whitened = cbi_take(&workspace, length);
    cbi_matrix samples =
        cbi_window_gather(window, index, &bank->frame, 1, sample_width(&bank->settings), workspace);
    double sum = 0;
    for (size_t i = 0; i < samples.rows; i++) {
        const double *sample = cbi_matrix_row(samples, i);
        cbi_model_locate(model, sample + CBI_SAMPLE_POINT, &seen);
        double error = bank->frame.reward_scale *
                       (sample[CBI_SAMPLE_REWARD] - cbi_model_mean(model, seen.row));
        sum += sample[CBI_SAMPLE_WEIGHT] * error * error;
    }
    return sum;
}

double cbi_rebuild_error(const cbi_bank *bank, const cbi_window *window, double *workspace) {
    double sum = 0;
    for (size_t i = 0; i < bank->model_count; i++) {
        sum += model_error(bank, window, i, workspace);
    }
    return sum;
}

/* Clears a Nystrom model but for the atoms that the sampler keeps, which move to the new frame. */
static void carry_atoms(cbi_bank *bank, cbi_model *model, double *workspace) {
    const cbi_model_settings *settings = &bank->settings;
    size_t width = cbi_sample_width(settings);
    double *probabilities = cbi_take(&workspace, model->size);
    cbi_matrix atoms = {workspace, 0, width, width};
    cbi_sampler_thin(model, probabilities);
    for (size_t i = 0; i < model->size; i++) {
        if (probabilities[i] > 0) {
            cbi_atoms_get_original(&model->atoms, settings, i, bank->sample.data);
            cbi_bank_make_sample(bank, bank->sample.data, NULL, 0, 1,
                                 cbi_matrix_row(atoms, atoms.rows));
            probabilities[atoms.rows++] = probabilities[i];
        }
    }
    cbi_model_clear(model);
    for (size_t i = 0; i < atoms.rows; i++) {
        cbi_nystrom_add_atom(model, cbi_matrix_row(atoms, i), probabilities[i],
                             bank->workspace.data);
    }
}

void cbi_rebuild(cbi_bank *bank, const cbi_window *window, double *workspace) {
    /* Between two steps of forgetting, the newest sample weighs more than 1. */
    double weight = pow(bank->forget, -(double)bank->phase);
    for (size_t i = 0; i < bank->model_count; i++) {
        cbi_model *model = &bank->models[i];
        if (bank->settings.kind == CBI_MODEL_NYSTROM) {
            carry_atoms(bank, model, workspace);
        } else {
            cbi_model_clear(model);
        }
        cbi_matrix samples = cbi_window_gather(window, i, &bank->frame, weight,
                                               sample_width(&bank->settings), workspace);
        cbi_model_fit(model, samples, bank->workspace.data);
    }
    cbi_bank_rescale_actions(bank);
}
