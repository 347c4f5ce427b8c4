/* From options or saved bytes to a bank. */
#include <math.h>
#include <stdlib.h>

#include "model/bank.h"
#include "model/kinds.h"

/* Between two steps of forgetting, the ridge is at least this share of lambda. */
#define LEAST_RIDGE_SHARE 0.85

/* The samples of a model whose owner places its atoms, under adapt=on. */
#define DEFAULT_OWN_HISTORY 4096

static size_t cap_of(const cb_options *options, cbi_option option, size_t fallback) {
    return (size_t)cbi_option_integer_or(options, option, fallback);
}

static cb_status choose_sharing(cbi_bank *bank, const cb_options *options) {
    const cb_space *space = bank->space;
    bool arms = space->shape.kind == CB_SPACE_ARMS;
    bank->shared =
        cbi_option_integer_or(options, CBI_OPT_SHARING, arms ? CBI_OFF : CBI_ON) == CBI_ON;
    if (bank->shared && arms) {
        return CBI_FAIL(CB_ERROR_OPTION,
                        "option sharing=on needs actions with coordinates, not unrelated arms");
    }
    if (!bank->shared && space->catalogue->arm_count == 0) {
        return CBI_FAIL(CB_ERROR_OPTION, "option sharing=off needs a space with fixed arms");
    }
    return CB_OK;
}

static void read_settings(cbi_model_settings *settings, const cbi_recipe *recipe,
                          const cb_options *options, const cbi_fourier_plan *plan) {
    bool nystrom = recipe->kind == CBI_MODEL_NYSTROM;
    settings->kind = recipe->kind;
    settings->adapts = cbi_option_integer(options, CBI_OPT_ADAPT) == CBI_ON;
    settings->context_dim = plan->context_dim;
    settings->action_dim = plan->action_dim;
    settings->context_kernel = cbi_plain_kernel(plan->kind, plan->bandwidth);
    /* With no coordinates this kernel is 1, which the linear one would not be. */
    settings->action_kernel = cbi_plain_kernel(
        plan->action_dim > 0 ? plan->kind : CBI_KERNEL_GAUSSIAN, plan->action_bandwidth);
    settings->lambda = cbi_option_real(options, CBI_OPT_LAMBDA);
    settings->samples_atoms = nystrom && !recipe->places_atoms;
    bool asks_for_kors = options->chosen & (CBI_TAKES(MU) | CBI_TAKES(GAMMA) | CBI_TAKES(EPSILON));
    settings->seeks_surprise = settings->samples_atoms && settings->adapts && !asks_for_kors;
    settings->mu = cbi_option_real_or(options, CBI_OPT_MU, settings->lambda);
    settings->gamma = cbi_option_real(options, CBI_OPT_GAMMA);
    settings->epsilon = cbi_option_real(options, CBI_OPT_EPSILON);
    settings->max_atoms = cap_of(options, CBI_OPT_MAX_DICTIONARY, CBI_NO_CAP);
    if (nystrom && !settings->adapts) {
        settings->history = cap_of(options, CBI_OPT_HISTORY, CBI_NO_CAP);
    } else if (recipe->places_atoms) {
        settings->history = cap_of(options, CBI_OPT_HISTORY, DEFAULT_OWN_HISTORY);
    }
}

static cb_status set_up_features(cbi_model_settings *settings, const cb_options *options,
                                 const cbi_fourier_plan *plan, cbi_archive *saved) {
    if (cbi_option_integer(options, CBI_OPT_FEATURES) == CBI_FEATURES_FOURIER) {
        CBI_TRY(cbi_check_size("feature_count", plan->count, 1, CB_MAX_MODEL_SIZE - 1));
        CBI_TRY(cbi_fourier_init(&settings->fourier, plan, saved));
    } else {
        CBI_TRY(cbi_options_forbid(options, CBI_TAKES(FEATURE_COUNT) | CBI_TAKES(FEATURE_SCALE),
                                   "without features=fourier"));
    }
    if (!settings->adapts) {
        CBI_TRY(
            cbi_options_forbid(options, CBI_TAKES(HISTORY), "by a linear model with adapt=off"));
    }
    settings->feature_count = cbi_linear_feature_count(settings);
    return cbi_check_size("the number of a linear model's features", settings->feature_count, 0,
                          CB_MAX_MODEL_SIZE);
}

/* What adapt=on learns. Under adapt=off the options say it all. */
static void transfer_learned(cbi_archive *archive, cbi_bank *bank) {
    cbi_model_settings *settings = &bank->settings;
    cbi_frame_transfer(archive, &bank->frame);
    cbi_kernel_transfer(archive, &settings->context_kernel);
    cbi_kernel_transfer(archive, &settings->action_kernel);
    cbi_archive_real(archive, &settings->lambda, 1e-10, 1e12, "lambda");
    cbi_archive_real(archive, &settings->mu, 1e-12, 1e12, "mu");
    cbi_archive_real(archive, &settings->gamma, 1e-12, 1e18, "gamma");
    cbi_archive_real(archive, &bank->beta, 0, 1e12, "beta");
    cbi_coverage_transfer(archive, &bank->coverage);
    if (settings->fourier.count > 0) {
        cbi_archive_real(archive, &settings->fourier.scale, 0, 1e30, "feature_scale");
    }
    if (settings->kind == CBI_MODEL_NYSTROM) {
        cbi_archive_size(archive, &settings->max_atoms, CB_MAX_MODEL_SIZE, "max_dictionary");
        cbi_archive_check(archive, settings->max_atoms > 0, "max_dictionary");
    }
}

static void transfer(cbi_archive *archive, cbi_bank *bank) {
    if (bank->settings.adapts) {
        transfer_learned(archive, bank);
    }
    cbi_archive_u64(archive, &bank->phase);
    cbi_archive_check(archive, bank->phase < bank->period, "phase of forgetting");
    for (size_t i = 0; i < bank->model_count && archive->status == CB_OK; i++) {
        cbi_model_transfer(archive, &bank->models[i]);
    }
}

static cb_status reserve_arms(cbi_bank *bank, size_t arm_count) {
    size_t count = (bank->shared ? 1 : arm_count) * bank->layers;
    CBI_TRY(cbi_check_size("the number of models, arms times levels,", count, 0, CB_MAX_ARMS));
    CBI_TRY(cbi_check_matrix("the linear models, each half its features squared,", count,
                             cbi_cell_count(bank->settings.feature_count)));
    cbi_model *models = cbi_grow(bank->models, &bank->model_capacity, count, sizeof *models);
    if (!models) {
        return CB_ERROR_MEMORY;
    }
    bank->models = models;
    CBI_TRY(cbi_coverage_reserve(&bank->coverage, arm_count, bank->shared));
    return cbi_array_reserve(&bank->actions, arm_count * bank->settings.action_dim);
}

cb_status cbi_bank_reserve_arm(cbi_bank *bank) {
    return reserve_arms(bank, bank->space->catalogue->arm_count + 1);
}

void cbi_bank_follow_space(cbi_bank *bank) {
    size_t count = (bank->shared ? 1 : bank->space->catalogue->arm_count) * bank->layers;
    while (bank->model_count < count) {
        cbi_model_init(&bank->models[bank->model_count++], &bank->settings);
    }
    cbi_coverage_resize(&bank->coverage, bank->space->catalogue->arm_count, bank->shared);
    cbi_bank_rescale_actions(bank);
}

cb_status cbi_bank_init(cbi_bank *bank, const cbi_recipe *recipe, const cb_space *space,
                        const cb_options *options, cbi_archive *saved) {
    cbi_model_settings *settings = &bank->settings;
    *bank = (cbi_bank){.space = space, .layers = recipe->layers, .period = 1};
    bank->beta = cbi_option_real(options, CBI_OPT_BETA);
    bank->forget = cbi_option_real(options, CBI_OPT_FORGET);
    if (bank->forget > LEAST_RIDGE_SHARE && bank->forget < 1) {
        bank->period = (uint64_t)(log(LEAST_RIDGE_SHARE) / log(bank->forget));
    }
    CBI_TRY(choose_sharing(bank, options));
    size_t arm_count = space->catalogue->arm_count;
    if (saved && !cbi_archive_holds(saved, bank->shared ? 1 : arm_count,
                                    2 * sizeof(double) * bank->layers, "arm count")) {
        return saved->status;
    }

    cbi_fourier_plan plan = cbi_fourier_plan_of(options, space->shape.context_dim,
                                                bank->shared ? space->shape.action_dim : 0);
    read_settings(settings, recipe, options, &plan);
    if (recipe->kind == CBI_MODEL_LINEAR) {
        CBI_TRY(set_up_features(settings, options, &plan, saved));
    }
    CBI_TRY(cbi_frame_init(&bank->frame, settings->adapts, plan.context_dim, plan.action_dim));
    CBI_TRY(cbi_array_reserve(&bank->sample, cbi_sample_width(settings)));
    CBI_TRY(reserve_arms(bank, arm_count));
    bank->tables = cbi_allocate(bank->layers, sizeof *bank->tables);
    if (!bank->tables) {
        return CB_ERROR_MEMORY;
    }
    cbi_bank_follow_space(bank);
    if (saved) {
        transfer(saved, bank);
        CBI_TRY(saved->status);
        cbi_bank_rescale_actions(bank);
    }
    return CB_OK;
}

void cbi_bank_save(const cbi_bank *bank, cbi_archive *archive) {
    cbi_fourier_save(&bank->settings.fourier, archive);
    transfer(archive, (cbi_bank *)bank);
}

void cbi_bank_release(cbi_bank *bank) {
    for (size_t i = 0; i < bank->model_count; i++) {
        cbi_model_release(&bank->models[i]);
    }
    for (size_t layer = 0; bank->tables && layer < bank->layers; layer++) {
        cbi_array_release(&bank->tables[layer].values);
    }
    free(bank->models);
    free(bank->tables);
    cbi_fourier_release(&bank->settings.fourier);
    cbi_frame_release(&bank->frame);
    cbi_array_release(&bank->coverage.plays);
    cbi_array_release(&bank->actions);
    cbi_array_release(&bank->sample);
    cbi_array_release(&bank->workspace);
}
