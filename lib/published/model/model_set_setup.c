/* From options or saved bytes to a set. */
#include <stdlib.h>

#include "published/model/constants.h"
#include "published/model/model_set.h"

static cb_status choose_sharing(cbi_model_set *set, const cb_options *options) {
    const cb_space *space = set->space;
    bool arms = space->shape.kind == CB_SPACE_ARMS;
    set->shared =
        cbi_option_integer_or(options, CBI_OPT_SHARING, arms ? CBI_OFF : CBI_ON) == CBI_ON;
    if (set->shared && arms) {
        return CBI_FAIL(CB_ERROR_OPTION,
                        "option sharing=on needs actions with coordinates, not unrelated arms");
    }
    if (!set->shared && space->arm_count == 0) {
        return CBI_FAIL(CB_ERROR_OPTION, "option sharing=off needs a space with fixed arms");
    }
    return CB_OK;
}

/* The settings of a new set, as far as they do not depend on its shape. */
static void read_options(cbi_model_settings *settings, const cbi_recipe *recipe,
                         const cb_options *options) {
    cbi_fourier_plan plan = cbi_fourier_plan_of(options, 0, 0);
    settings->context_kernel = cbi_plain_kernel(plan.kind, plan.bandwidth);
    /* With no coordinates this kernel is 1, which the linear one would not be. */
    settings->action_kernel = cbi_plain_kernel(
        settings->action_dim > 0 ? plan.kind : CBI_KERNEL_GAUSSIAN, plan.action_bandwidth);
    settings->lambda = cbi_option_real(options, CBI_OPT_LAMBDA);
    bool asks_for_kors = options->chosen & (CBI_TAKES(MU) | CBI_TAKES(GAMMA) | CBI_TAKES(EPSILON));
    settings->admits_by_error = recipe->samples_atoms && settings->adapts && !asks_for_kors;
    settings->mu = cbi_option_real_or(options, CBI_OPT_MU, settings->lambda);
    settings->gamma = cbi_option_real(options, CBI_OPT_GAMMA);
    settings->epsilon = cbi_option_real(options, CBI_OPT_EPSILON);
    settings->max_atoms =
        (size_t)cbi_option_integer_or(options, CBI_OPT_MAX_DICTIONARY, CBI_NO_CAP);
    if (recipe->places_atoms || (recipe->samples_atoms && !settings->adapts)) {
        settings->history = (size_t)cbi_option_integer_or(
            options, CBI_OPT_HISTORY, settings->adapts ? CBI_OWN_HISTORY : CBI_NO_CAP);
    }
}

/* Under adapt=off the options say it all. */
static void transfer_learned(cbi_archive *archive, cbi_model_set *set) {
    cbi_model_settings *settings = &set->settings;
    cbi_frame_transfer(archive, &set->frame);
    cbi_kernel_transfer(archive, &settings->context_kernel);
    cbi_kernel_transfer(archive, &settings->action_kernel);
    cbi_archive_real(archive, &settings->lambda, 1e-10, 1e12, "lambda");
    cbi_archive_real(archive, &settings->mu, 1e-12, 1e12, "mu");
    cbi_archive_real(archive, &settings->gamma, 1e-12, 1e18, "gamma");
    if (settings->ops->has_atoms && settings->ops->has_ridge) {
        cbi_archive_size(archive, &settings->max_atoms, CB_MAX_MODEL_SIZE, "max_dictionary");
        cbi_archive_check(archive, settings->max_atoms > 0, "max_dictionary");
        cbi_archive_flag(archive, &settings->admits_by_error);
    }
    if (settings->history > 0) {
        cbi_archive_size(archive, &settings->history, CB_MAX_VALUES, "history");
        cbi_archive_check(archive, settings->history > 0, "history");
    }
}

static void transfer(cbi_archive *archive, cbi_model_set *set) {
    if (set->settings.adapts) {
        transfer_learned(archive, set);
    }
    for (size_t i = 0; i < set->model_count && archive->status == CB_OK; i++) {
        cbi_model_transfer(archive, &set->models[i]);
    }
}

cb_status cbi_model_set_reserve(cbi_model_set *set, size_t arm_count) {
    size_t count = (set->shared ? 1 : arm_count) * set->layers;
    CBI_TRY(cbi_check_size("the number of models, arms times levels,", count, 0, CB_MAX_ARMS));
    CBI_TRY(cbi_check_matrix("the linear models, each half its features squared,", count,
                             cbi_cell_count(set->settings.feature_count)));
    cbi_model *models = cbi_grow(set->models, &set->model_capacity, count, sizeof *models);
    if (!models) {
        return CB_ERROR_MEMORY;
    }
    set->models = models;
    return cbi_array_reserve(&set->actions, arm_count * set->settings.action_dim);
}

cb_status cbi_model_set_init(cbi_model_set *set, const cbi_recipe *recipe, const cb_space *space,
                             const cb_options *options, cbi_archive *saved) {
    cbi_model_settings *settings = &set->settings;
    *set = (cbi_model_set){.space = space,
                           .layers = recipe->count_layers ? recipe->count_layers(options) : 1};
    CBI_TRY(choose_sharing(set, options));
    if (saved) {
        cbi_archive_size(saved, &set->layers, recipe->count_layers ? CBI_MOST_LAYERS : 1,
                         "count of levels");
        cbi_archive_check(saved, set->layers > 0, "count of levels");
    }
    size_t count = (set->shared ? 1 : space->arm_count) * set->layers;
    if (saved && !cbi_archive_holds(saved, count, 2 * sizeof(double), "arm count")) {
        return saved->status;
    }
    settings->ops = recipe->ops;
    settings->adapts = cbi_option_integer(options, CBI_OPT_ADAPT) == CBI_ON;
    settings->samples_atoms = recipe->samples_atoms;
    settings->context_dim = space->shape.context_dim;
    settings->action_dim = set->shared ? space->shape.action_dim : 0;
    read_options(settings, recipe, options);
    CBI_TRY(recipe->ops->configure ? recipe->ops->configure(settings, options, saved) : CB_OK);
    CBI_TRY(
        cbi_frame_init(&set->frame, settings->adapts, settings->context_dim, settings->action_dim));
    CBI_TRY(cbi_model_set_reserve(set, space->arm_count));
    set->tables = cbi_allocate(set->layers, sizeof *set->tables);
    if (!set->tables) {
        return CB_ERROR_MEMORY;
    }
    while (set->model_count < count) {
        cbi_model_init(&set->models[set->model_count++], settings);
    }
    if (saved) {
        transfer(saved, set);
        CBI_TRY(saved->status);
    }
    cbi_model_set_rescale_actions(set);
    return CB_OK;
}

void cbi_model_set_save(const cbi_model_set *set, cbi_archive *archive) {
    cbi_archive_u64(archive, &(uint64_t){set->layers});
    if (set->settings.fourier.count > 0) {
        cbi_fourier_save(&set->settings.fourier, archive);
    }
    transfer(archive, (cbi_model_set *)set);
}

void cbi_model_set_release(cbi_model_set *set) {
    for (size_t i = 0; i < set->model_count; i++) {
        cbi_model_release(&set->models[i]);
    }
    for (size_t layer = 0; set->tables && layer < set->layers; layer++) {
        cbi_array_release(&set->tables[layer].values);
    }
    free(set->models);
    free(set->tables);
    cbi_fourier_release(&set->settings.fourier);
    cbi_frame_release(&set->frame);
    cbi_array_release(&set->actions);
}
