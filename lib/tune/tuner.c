/* Scales columns and rewards, and rebuilds the models at doubling intervals. */
#include "tune/tuner.h"

#include <math.h>
#include <stdlib.h>

#include "model/kinds.h"

enum { ROW_REWARD, ROW_MODEL, ROW_POINT };

struct cbi_tuner {
    cbi_bank *bank;
    const cb_options *options;
    cbi_history rounds;
    size_t limit;
    uint64_t seen, next_refit;
    cbi_array workspace;
};

static void transfer(cbi_archive *archive, cbi_tuner *tuner) {
    cbi_archive_u64(archive, &tuner->seen);
    cbi_archive_u64(archive, &tuner->next_refit);
    cbi_history_transfer(archive, &tuner->rounds, tuner->limit);
}

static void set_defaults(cbi_bank *bank, const cb_options *options) {
    cbi_model_settings *settings = &bank->settings;
    cbi_kernel *kernel = &settings->context_kernel;
    kernel->kind =
        (cbi_kernel_kind)cbi_option_integer_or(options, CBI_OPT_KERNEL, CBI_KERNEL_MATERN32);
    kernel->bandwidth =
        cbi_option_real_or(options, CBI_OPT_BANDWIDTH, sqrt((double)settings->context_dim + 1));
    kernel->bias = settings->kind == CBI_MODEL_LINEAR ? 1 : 0.1;
    kernel->trend = settings->kind == CBI_MODEL_LINEAR ? 0.1 : 0;
    settings->lambda = cbi_option_real_or(options, CBI_OPT_LAMBDA, 0.1);
    settings->mu = cbi_option_real_or(options, CBI_OPT_MU, settings->lambda);
    bank->beta = cbi_option_real_or(options, CBI_OPT_BETA, 2 * sqrt(settings->lambda));
    if (settings->kind == CBI_MODEL_NYSTROM) {
        settings->max_atoms = (size_t)cbi_option_integer_or(options, CBI_OPT_MAX_DICTIONARY, 256);
    }
}

cb_status cbi_tuner_create(cbi_bank *bank, const cb_options *options, cbi_archive *saved,
                           cbi_tuner **out) {
    cbi_tuner *tuner = *out = cbi_allocate(1, sizeof *tuner);
    if (!tuner) {
        return CB_ERROR_MEMORY;
    }
    *tuner = (cbi_tuner){bank, options, .rounds.width = ROW_POINT + cbi_point_dim(&bank->settings),
                         .next_refit = 2};
    tuner->limit = (size_t)cbi_option_integer_or(options, CBI_OPT_HISTORY, 16384);
    if (!saved) {
        set_defaults(bank, options);
        return CB_OK;
    }
    transfer(saved, tuner);
    return saved->status;
}

void cbi_tuner_save(const cbi_tuner *tuner, cbi_archive *archive) {
    transfer(archive, (cbi_tuner *)tuner);
}

void cbi_tuner_destroy(cbi_tuner *tuner) {
    if (tuner) {
        cbi_history_release(&tuner->rounds);
        cbi_array_release(&tuner->workspace);
        free(tuner);
    }
}

static cb_status reserve_refit(cbi_tuner *tuner) {
    cbi_bank *bank = tuner->bank;
    size_t count = tuner->rounds.count + 1;
    bool exact = bank->settings.kind == CBI_MODEL_EXACT;
    size_t size =
        exact ? count : cbi_max(cbi_bank_largest_size(bank) + 1, bank->settings.feature_count);
    for (size_t i = 0; i < bank->model_count; i++) {
        CBI_TRY(cbi_model_reserve(&bank->models[i],
                                  exact ? count : cbi_model_next_size(&bank->models[i]), count));
    }
    CBI_TRY(cbi_array_reserve(&bank->workspace, cbi_model_block_workspace(&bank->settings, size)));
    return cbi_array_reserve(&tuner->workspace,
                             (count + size + 1) * cbi_padded(cbi_sample_width(&bank->settings)));
}

static void rebuild(cbi_tuner *tuner, size_t index) {
    cbi_bank *bank = tuner->bank;
    cbi_model *model = &bank->models[index];
    size_t width = cbi_sample_width(&bank->settings),
           atom_count = bank->settings.kind == CBI_MODEL_NYSTROM ? model->size : 0;
    cbi_matrix samples = {tuner->workspace.data, 0, width, width};
    for (size_t i = 0; i < atom_count; i++) {
        cbi_atoms_get_original(&model->atoms, &bank->settings, i, bank->sample.data);
        cbi_bank_make_sample(bank, bank->sample.data, NULL, 0,
                             bank->settings.samples_atoms ? model->sampler.probabilities.data[i]
                                                          : 1,
                             cbi_matrix_row(samples, i));
    }
    cbi_model_clear(model);
    for (size_t i = 0; i < atom_count; i++) {
        cbi_nystrom_add_atom(model, cbi_matrix_row(samples, i),
                             cbi_matrix_row(samples, i)[CBI_SAMPLE_WEIGHT], bank->workspace.data);
    }
    for (size_t i = 0; i < tuner->rounds.count; i++) {
        const double *row = cbi_history_row(&tuner->rounds, i);
        if (row[ROW_MODEL] == (double)index) {
            double weight =
                pow(bank->forget, (double)(tuner->rounds.count - 1 - i) - (double)bank->phase);
            cbi_bank_make_sample(bank, row + ROW_POINT, NULL, row[ROW_REWARD], weight,
                                 cbi_matrix_row(samples, samples.rows++));
        }
    }
    cbi_model_fit(model, samples, bank->workspace.data);
}

static void refit(cbi_tuner *tuner) {
    cbi_frame *frame = &tuner->bank->frame;
    cbi_matrix rounds = cbi_history_from(&tuner->rounds, 0);
    if (rounds.rows == 0) {
        return;
    }
    double mean = 0, variance = 0;
    for (size_t i = 0; i < rounds.rows; i++) {
        mean += cbi_matrix_row(rounds, i)[ROW_REWARD] / (double)rounds.rows;
    }
    for (size_t i = 0; i < rounds.rows; i++) {
        variance += pow(cbi_matrix_row(rounds, i)[ROW_REWARD] - mean, 2) / (double)rounds.rows;
    }
    frame->reward_offset = mean;
    frame->reward_scale = variance > 1e-100 ? sqrt(variance) : 1;
    cbi_scaler_fit(&frame->context, 0, frame->context_dim, rounds.values + ROW_POINT, rounds.rows,
                   rounds.stride, tuner->workspace.data);
    cbi_scaler_fit(&frame->action, 0, frame->action_dim,
                   rounds.values + ROW_POINT + frame->context_dim, rounds.rows, rounds.stride,
                   tuner->workspace.data);
    for (size_t i = 0; i < tuner->bank->model_count; i++) {
        rebuild(tuner, i);
    }
    cbi_bank_rescale_actions(tuner->bank);
    tuner->next_refit = 2 * tuner->seen > tuner->limit ? UINT64_MAX : 2 * tuner->seen;
}

static bool refits_itself(const cbi_tuner *tuner) {
    return cbi_option_integer(tuner->options, CBI_OPT_REFIT) == CBI_REFIT_AUTO;
}

cb_status cbi_tuner_reserve(cbi_tuner *tuner, const cbi_observation *observation) {
    CBI_TRY(cbi_history_reserve(&tuner->rounds, 1));
    return refits_itself(tuner) && observation->round + 1 >= tuner->next_refit
               ? reserve_refit(tuner)
               : CB_OK;
}

void cbi_tuner_observe(cbi_tuner *tuner, const cbi_observation *observation) {
    double *row = cbi_history_append(&tuner->rounds);
    row[ROW_REWARD] = observation->reward;
    row[ROW_MODEL] = observation->model == SIZE_MAX ? -1 : (double)observation->model;
    cbi_copy(row + ROW_POINT, observation->point, tuner->rounds.width - ROW_POINT);
    cbi_history_keep(&tuner->rounds, tuner->limit);
    tuner->seen = observation->round + 1;
    if (refits_itself(tuner) && cbi_tuner_is_due(tuner)) {
        refit(tuner);
    }
}

bool cbi_tuner_is_due(const cbi_tuner *tuner) {
    return tuner->seen >= tuner->next_refit;
}

cb_status cbi_tuner_refit(cbi_tuner *tuner) {
    CBI_TRY(reserve_refit(tuner));
    refit(tuner);
    return CB_OK;
}

size_t cbi_tuner_history_limit(const cbi_tuner *tuner) {
    return tuner->limit;
}

size_t cbi_tuner_memory(const cbi_tuner *tuner) {
    return sizeof *tuner + cbi_array_memory(&tuner->rounds.rows) +
           cbi_array_memory(&tuner->workspace);
}
