/* Joins a tracker to the refits of a set of models. refit.c does the work. */
#include "tune/tuner.h"

#include <math.h>
#include <stdlib.h>

#include "tune/pool.h"
#include "tune/refit.h"

struct cbi_tuner {
    cbi_refitter refitter;
};

static size_t default_limit(const cbi_model_set *set, const cb_options *options) {
    const cbi_model_settings *settings = &set->settings;
    if (settings->history > 0) {
        return settings->history;
    }
    size_t wanted =
        cbi_max(CBI_USUAL_ROUNDS, set->shared ? 0 : CBI_ROUNDS_PER_MODEL * set->space->live_count);
    wanted = !settings->ops->has_ridge        ? CBI_EXACT_ROUNDS
             : cbi_has_raw_features(settings) ? wanted / CBI_LINEAR_PART
                                              : wanted;
    return cbi_tracker_usual_limit(options, cbi_point_dim(settings), wanted);
}

cb_status cbi_tuner_reserve_arm(cbi_tuner *tuner) {
    const cbi_model_set *set = tuner->refitter.trainer->set;
    return cbi_tracker_reserve_models(&tuner->refitter.tracker, set->model_count + set->layers);
}

static void follow_limit(cbi_refitter *refitter) {
    const cbi_model_settings *settings = &refitter->trainer->set->settings;
    cbi_window *window = &refitter->tracker.window;
    window->spare =
        cbi_max(window->limit / (settings->ops->has_ridge ? 1 : CBI_EXACT_SPARE_PART), 1);
}

void cbi_tuner_follow_set(cbi_tuner *tuner) {
    cbi_refitter *refitter = &tuner->refitter;
    cbi_window *window = &refitter->tracker.window;
    window->limit = (size_t)cbi_option_integer_or(
        refitter->options, CBI_OPT_HISTORY,
        cbi_max(window->limit, default_limit(refitter->trainer->set, refitter->options)));
    follow_limit(refitter);
}

static void choose_defaults(cbi_model_set *set, const cb_options *options) {
    cbi_model_settings *settings = &set->settings;
    if (settings->ops->has_atoms && !cbi_option_is_set(options, CBI_OPT_KERNEL)) {
        settings->context_kernel.kind = settings->action_kernel.kind = CBI_KERNEL_MATERN32;
    }
    if (settings->ops->has_atoms && settings->ops->has_ridge) {
        size_t spanning = cbi_min(cbi_point_dim(settings) + CBI_SPARE_ATOMS, CBI_MOST_ATOMS);
        size_t atoms = cbi_max((set->shared ? 2 : 1) * CBI_USUAL_ATOMS, spanning);
        settings->max_atoms = (size_t)cbi_option_integer_or(options, CBI_OPT_MAX_DICTIONARY, atoms);
    }
}

static void transfer(cbi_archive *archive, cbi_tuner *tuner) {
    cbi_refitter *refitter = &tuner->refitter;
    const cbi_model_set *set = refitter->trainer->set;
    cbi_tracker_transfer_schedule(archive, &refitter->tracker);
    cbi_archive_flag(archive, &refitter->knows_unit);
    cbi_hyperparameters_transfer(archive, &refitter->prior, set->settings.context_dim);
    cbi_tracker_transfer_rounds(archive, &refitter->tracker, set->model_count);
}

cb_status cbi_tuner_create(cbi_set_trainer *trainer, cbi_exploration *exploration,
                           const cb_options *options, cbi_archive *saved, cbi_tuner **out) {
    cbi_tuner *tuner = *out = cbi_allocate(1, sizeof *tuner);
    if (!tuner) {
        return CB_ERROR_MEMORY;
    }
    cbi_model_set *set = trainer->set;
    cbi_refitter *refitter = &tuner->refitter;
    *refitter = (cbi_refitter){trainer, exploration, .options = options};
    CBI_TRY(cbi_tracker_init(&refitter->tracker, options, cbi_point_dim(&set->settings),
                             set->model_count));
    refitter->tracker.is_linear = cbi_has_raw_features(&set->settings);
    cbi_tuner_follow_set(tuner);
    CBI_TRY(cbi_refit_init(refitter));
    if (saved) {
        transfer(saved, tuner);
        follow_limit(refitter);
        CBI_TRY(saved->status);
        return refitter->tracker.lacks_rounds ? cbi_rebuild_recover(set, &refitter->tracker.window)
                                              : CB_OK;
    }
    choose_defaults(set, options);
    cbi_refit_start(refitter);
    return CB_OK;
}

void cbi_tuner_save(const cbi_tuner *tuner, cbi_archive *archive) {
    transfer(archive, (cbi_tuner *)tuner);
}

void cbi_tuner_destroy(cbi_tuner *tuner) {
    if (tuner) {
        cbi_refit_release(&tuner->refitter);
        free(tuner);
    }
}

static double growth_of(const cbi_tuner *tuner) {
    const cbi_model_set *set = tuner->refitter.trainer->set;
    if (cbi_has_raw_features(&set->settings)) {
        return CBI_LINEAR_GROWTH;
    }
    size_t models = set->shared ? CBI_SHARED_AS_ARMS : set->model_count / set->layers;
    return (double)tuner->refitter.tracker.rounds < CBI_MANY_ROUNDS * (double)models
               ? CBI_EARLY_GROWTH
               : CBI_LATE_GROWTH;
}

/* One step for each refit that the schedule would have run since the last. */
static size_t count_steps(const cbi_tuner *tuner) {
    const cbi_tracker *tracker = &tuner->refitter.tracker;
    double grown = (double)tracker->rounds / fmax((double)tracker->last_refit, 8);
    return (size_t)fmin(fmax(log(grown) / log(growth_of(tuner)), 1), CBI_MOST_STEPS);
}

static void refit(cbi_tuner *tuner) {
    cbi_tracker *tracker = &tuner->refitter.tracker;
    cbi_refit(&tuner->refitter, count_steps(tuner));
    cbi_tracker_schedule(tracker, growth_of(tuner),
                         tracker->is_linear ? CBI_LONGEST_WAIT : growth_of(tuner) - 1);
}

static size_t pool_workspace(const cbi_tuner *tuner, size_t count) {
    const cbi_model_set *set = tuner->refitter.trainer->set;
    return cbi_padded(count * cbi_point_dim(&set->settings)) + cbi_padded(count) +
           cbi_pool_workspace(count) +
           cbi_model_set_predict_workspace(
               set, cbi_max(cbi_model_set_largest_size(set) + 1, set->settings.feature_count));
}

static void pool(cbi_tuner *tuner, size_t count) {
    cbi_tracker *tracker = &tuner->refitter.tracker;
    const cbi_model_set *set = tuner->refitter.trainer->set;
    size_t dim = cbi_point_dim(&set->settings);
    cbi_arena arena = cbi_arena_of(&tuner->refitter.scratch);
    cbi_pool_guide guide = {
        .likelihood = {CBI_GAUSSIAN, set->frame.reward_offset, set->frame.reward_scale, 1}};
    guide.places = (cbi_matrix){cbi_arena_take(&arena, count * dim), count, dim, dim};
    guide.scores = cbi_arena_take(&arena, count);
    for (size_t i = 0; i < count; i++) {
        double *row = cbi_history_row(&tracker->window.rounds, i),
               *place = cbi_matrix_row(guide.places, i);
        size_t model = (size_t)fmax(row[CBI_KEPT_MODEL], 0);
        if (!set->shared && cb_space_is_retired(set->space, model / set->layers)) {
            cbi_window_drop(row);
        } else if (cbi_window_counts(&tracker->window, row)) {
            cbi_frame_context(&set->frame, row + CBI_KEPT_POINT, place);
            cbi_frame_action(&set->frame, row + CBI_KEPT_POINT + set->frame.context_dim,
                             place + set->frame.context_dim);
            guide.scores[i] = cbi_model_mean_at(&set->models[model], place, arena);
        }
    }
    cbi_pool(&tracker->window, set->model_count, &tracker->range, &guide, arena);
}

static bool refits_itself(const cbi_tuner *tuner) {
    return cbi_option_integer(tuner->refitter.options, CBI_OPT_REFIT) == CBI_REFIT_AUTO;
}

cb_status cbi_tuner_reserve(cbi_tuner *tuner, const cbi_observation *observation) {
    cbi_tracker *tracker = &tuner->refitter.tracker;
    CBI_TRY(cbi_history_reserve(&tracker->window.rounds, 1));
    size_t older = cbi_pool_due(&tracker->window);
    if (older > 0) {
        CBI_TRY(
            cbi_window_reserve_sort(&tracker->window, tuner->refitter.trainer->set->model_count));
        CBI_TRY(cbi_scratch_reserve(&tuner->refitter.scratch, pool_workspace(tuner, older)));
    }
    bool due = cbi_tracker_will_be_due(tracker, observation->reward);
    return due && refits_itself(tuner) ? cbi_refit_reserve(&tuner->refitter) : CB_OK;
}

void cbi_tuner_observe(cbi_tuner *tuner, const cbi_observation *observation) {
    cbi_refitter *refitter = &tuner->refitter;
    cbi_tracker *tracker = &refitter->tracker;
    const cbi_model_set *set = refitter->trainer->set;
    size_t older = cbi_pool_due(&tracker->window);
    if (older > 0) {
        pool(tuner, older);
    }
    bool due = cbi_tracker_will_be_due(tracker, observation->reward);
    cbi_tracker_add(tracker, observation);
    if (due && refits_itself(tuner)) {
        refit(tuner);
    } else {
        cbi_tracker_watch(tracker, observation, set->model_count);
    }
    if (refitter->exploration->forces && !set->shared) {
        cbi_tracker_plan_trials(tracker, &refitter->exploration->counts,
                                cbi_hyperparameters_uncertainty(&refitter->prior, 0).noise_share);
    }
}

bool cbi_tuner_is_due(const cbi_tuner *tuner) {
    return cbi_tracker_is_due(&tuner->refitter.tracker);
}

cb_status cbi_tuner_refit(cbi_tuner *tuner) {
    CBI_TRY(cbi_refit_reserve(&tuner->refitter));
    refit(tuner);
    return CB_OK;
}

cbi_tracker *cbi_tuner_tracker(cbi_tuner *tuner) {
    return &tuner->refitter.tracker;
}

size_t cbi_tuner_memory(const cbi_tuner *tuner) {
    const cbi_refitter *refitter = &tuner->refitter;
    return sizeof *tuner + cbi_tracker_memory(&refitter->tracker) +
           cbi_array_memory(&refitter->prior.weights) + cbi_frame_memory(&refitter->trial) +
           cbi_scratch_memory(&refitter->scratch);
}
