/* A bank's rounds. bank_setup.c makes it. */
#include "model/bank.h"

#include <math.h>

/* Of k(s,s) to lambda. Past it K + lambda I is singular to rounding, and its factor soon overflows.
 * Only the linear kernel can get there. */
#define LARGEST_PRIOR_RATIO 1e12

void cbi_bank_follow_atoms(cbi_bank *bank, size_t layer) {
    if (bank->shared && bank->settings.kind != CBI_MODEL_LINEAR) {
        cbi_action_table_update(&bank->tables[layer], &bank->models[layer], bank->actions.data,
                                bank->space->catalogue->arm_count);
    }
}

void cbi_bank_rescale_actions(cbi_bank *bank) {
    const cbi_catalogue *catalogue = bank->space->catalogue;
    size_t dim = bank->settings.action_dim;
    for (size_t arm = 0; bank->shared && arm < catalogue->arm_count; arm++) {
        cbi_frame_action(&bank->frame, catalogue->points + arm * dim,
                         bank->actions.data + arm * dim);
    }
    for (size_t layer = 0; layer < bank->layers; layer++) {
        bank->tables[layer].rows = 0;
        cbi_bank_follow_atoms(bank, layer);
    }
}

size_t cbi_bank_make_sample(const cbi_bank *bank, const double *point, const double *scaled_context,
                            double reward, double weight, double *sample) {
    const cbi_model_settings *settings = &bank->settings;
    size_t context_dim = settings->context_dim, unusual = 0;
    double *scaled = sample + CBI_SAMPLE_POINT;
    sample[CBI_SAMPLE_REWARD] = cbi_frame_reward(&bank->frame, reward);
    sample[CBI_SAMPLE_WEIGHT] = weight;
    sample[CBI_SAMPLE_IS_ATOM] = 0;
    if (scaled_context) {
        cbi_copy(scaled, scaled_context, context_dim);
    } else {
        unusual = cbi_frame_context(&bank->frame, point, scaled);
    }
    if (bank->shared) {
        unusual += cbi_frame_action(&bank->frame, point + context_dim, scaled + context_dim);
    }
    if (settings->adapts) {
        cbi_copy(scaled + cbi_point_dim(settings), point, cbi_point_dim(settings));
    }
    return unusual;
}

double cbi_bank_next_weight(const cbi_bank *bank) {
    return bank->forget < 1 ? pow(bank->forget, -(double)(bank->phase + 1)) : 1;
}

static bool discounts_next(const cbi_bank *bank) {
    return bank->forget < 1 && bank->phase + 1 == bank->period;
}

static cb_status check_exact_can_learn(const cbi_bank *bank) {
    const cbi_model_settings *settings = &bank->settings;
    if (cbi_bank_atom_count(bank) >= CB_MAX_MODEL_SIZE) {
        return CBI_FAIL(CB_ERROR_LIMIT,
                        "the exact kernel model holds %d points, its limit; ekucb has none",
                        CB_MAX_MODEL_SIZE);
    }
    double ratio =
        cbi_point_prior(settings, bank->sample.data + CBI_SAMPLE_POINT) / settings->lambda;
    if (!settings->adapts && ratio > LARGEST_PRIOR_RATIO) {
        return CBI_FAIL(
            CB_ERROR_NUMERIC,
            "the round's kernel with itself is %g times lambda, and the exact kernel model "
            "loses its digits past %g; scale the columns, raise lambda, or use adapt=on or linucb",
            ratio, LARGEST_PRIOR_RATIO);
    }
    return CB_OK;
}

cb_status cbi_bank_reserve(cbi_bank *bank, cbi_model *model) {
    const cbi_model_settings *settings = &bank->settings;
    if (settings->kind == CBI_MODEL_EXACT) {
        CBI_TRY(check_exact_can_learn(bank));
    }
    size_t size = cbi_model_next_size(model);
    CBI_TRY(cbi_model_reserve(model, size, 1));
    if (discounts_next(bank)) {
        size = cbi_max(size, cbi_bank_largest_size(bank));
    }
    bool in_blocks = settings->defers || discounts_next(bank);
    return cbi_array_reserve(&bank->workspace, in_blocks ? cbi_model_block_workspace(settings, size)
                                                         : cbi_model_workspace(size));
}

void cbi_bank_learn(cbi_bank *bank, cbi_model *model, const cbi_projection *seen,
                    cbi_random *random) {
    cbi_model_learn(model, bank->sample.data, seen, random, bank->workspace.data);
    if (bank->shared && !bank->settings.defers) {
        cbi_bank_follow_atoms(bank, (size_t)(model - bank->models));
    }
}

void cbi_bank_end_round(cbi_bank *bank) {
    if (!discounts_next(bank)) {
        bank->phase += bank->forget < 1;
        return;
    }
    double factor = pow(bank->forget, (double)bank->period);
    for (size_t i = 0; i < bank->model_count; i++) {
        cbi_model_discount(&bank->models[i], factor, bank->workspace.data);
    }
    bank->phase = 0;
}

/* A tuner reads the models as they learn, and so does an owner that places their atoms. */
void cbi_bank_begin_batch(cbi_bank *bank) {
    cbi_model_settings *settings = &bank->settings;
    settings->defers =
        !settings->adapts && (settings->kind == CBI_MODEL_LINEAR || settings->samples_atoms);
}

void cbi_bank_end_batch(cbi_bank *bank) {
    for (size_t i = 0; bank->settings.defers && i < bank->model_count; i++) {
        cbi_model *model = &bank->models[i];
        cbi_model_flush(model, bank->workspace.data);
        if (bank->settings.history == 0) {
            cbi_history_release(&model->history);
        }
    }
    bank->settings.defers = false;
    for (size_t layer = 0; layer < bank->layers; layer++) {
        cbi_bank_follow_atoms(bank, layer);
    }
}

size_t cbi_bank_atom_count(const cbi_bank *bank) {
    size_t count = 0;
    for (size_t i = 0; i < bank->model_count; i++) {
        count += bank->models[i].atoms.contexts.count;
    }
    return count;
}

size_t cbi_bank_largest_size(const cbi_bank *bank) {
    size_t largest = 0;
    for (size_t i = 0; i < bank->model_count; i++) {
        largest = cbi_max(largest, bank->models[i].size);
    }
    return largest;
}

size_t cbi_bank_memory(const cbi_bank *bank) {
    size_t bytes = bank->model_capacity * sizeof *bank->models +
                   bank->layers * sizeof *bank->tables +
                   cbi_fourier_memory(&bank->settings.fourier) + cbi_frame_memory(&bank->frame) +
                   cbi_array_memory(&bank->coverage.plays) + cbi_array_memory(&bank->actions) +
                   cbi_array_memory(&bank->sample) + cbi_array_memory(&bank->workspace);
    for (size_t i = 0; i < bank->model_count; i++) {
        bytes += cbi_model_memory(&bank->models[i]);
    }
    for (size_t layer = 0; layer < bank->layers; layer++) {
        bytes += cbi_array_memory(&bank->tables[layer].values);
    }
    return bytes;
}
