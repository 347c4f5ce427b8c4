/* Joins a tracker to the refits of a set of models. refit.c does the work. */
#include "published/adapter/tuner.h"

#include <math.h>
#include <stdlib.h>

#include "published/adapter/constants.h"
#include "published/adapter/refit.h"
#include "stream/pool.h"

struct cbi_tuner {
    cbi_refitter refitter;
};

static size_t wanted_rounds(const cbi_model_set *set) {
    size_t wanted =
        cbi_max(CBI_USUAL_ROUNDS, set->shared ? 0 : CBI_ROUNDS_PER_MODEL * set->space->live_count);
    return !set->settings.ops->has_ridge          ? CBI_EXACT_ROUNDS
           : cbi_has_raw_features(&set->settings) ? wanted / CBI_LINEAR_PART
                                                  : wanted;
}

void cbi_tuner_follow_set(cbi_tuner *tuner) {
    cbi_refitter *refitter = &tuner->refitter;
    const cbi_model_set *set = refitter->trainer->set;
    cbi_window *window = &refitter->tracker.window;
    cbi_tracker_set_limit(&refitter->tracker, refitter->options, wanted_rounds(set));
    if (set->settings.history > 0) {
        window->limit = window->spare = set->settings.history;
    }
    if (!set->settings.ops->has_ridge) {
        window->spare = cbi_max(window->limit / CBI_EXACT_SPARE_PART, 1);
    }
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
    cbi_archive_flag(archive, &refitter->knows_unit);
    cbi_hyperparameters_transfer(archive, &refitter->prior, set->settings.context_dim);
    cbi_tracker_transfer(archive, &refitter->tracker, set->model_count);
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
    CBI_TRY(cbi_tracker_init(&refitter->tracker, options, set->settings.context_dim,
                             set->settings.action_dim, 0));
    cbi_tuner_follow_set(tuner);
    CBI_TRY(cbi_refit_init(refitter));
    if (saved) {
        transfer(saved, tuner);
        return saved->status;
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
    bool is_linear = cbi_has_raw_features(&tuner->refitter.trainer->set->settings);
    cbi_tracker_schedule(tracker, (double)tracker->rounds, growth_of(tuner),
                         is_linear ? CBI_LONGEST_WAIT : growth_of(tuner) - 1);
}

static size_t pool_workspace(const cbi_tuner *tuner, size_t count) {
    const cbi_model_set *set = tuner->refitter.trainer->set;
    return cbi_padded(count * cbi_point_dim(&set->settings)) + 2 * cbi_padded(count) +
           cbi_pool_workspace(count) +
           cbi_model_set_predict_workspace(
               set, cbi_max(cbi_model_set_largest_size(set) + 1, set->settings.feature_count));
}

/* The scores are in the host's units, and the noise is the same everywhere. */
static void move_reward(const cbi_pool_guide *guide, size_t from, size_t to, double *reward,
                        double *weight) { /* NOLINT(readability-non-const-parameter) */
    (void)weight;
    *reward += guide->scores[to] - guide->scores[from];
}

static void pool(cbi_tuner *tuner, size_t count) {
    cbi_tracker *tracker = &tuner->refitter.tracker;
    const cbi_model_set *set = tuner->refitter.trainer->set;
    size_t dim = cbi_point_dim(&set->settings);
    cbi_arena arena = cbi_arena_of(&tuner->refitter.scratch);
    cbi_pool_guide guide = {.move = move_reward};
    guide.places = (cbi_matrix){cbi_arena_take(&arena, count * dim), count, dim, dim};
    guide.scores = cbi_arena_take(&arena, count);
    guide.information = cbi_arena_take(&arena, count);
    cbi_tracker_settle(tracker, count);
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
            guide.scores[i] =
                set->frame.reward_scale * cbi_model_mean_at(&set->models[model], place, arena);
            guide.information[i] = 1;
        }
    }
    cbi_pool(&tracker->window, set->model_count, &guide, arena);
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

/* Whether the rows from `first` on lie elsewhere than the older ones in every column that varies.
 */
static bool has_every_column_moved(const cbi_window *window, size_t first) {
    bool has_any = false;
    for (size_t j = CBI_KEPT_POINT; j < CBI_KEPT_POINT + window->context_width; j++) {
        double lows[] = {INFINITY, INFINITY}, highs[] = {-INFINITY, -INFINITY};
        /* An onset is seldom exact, so the first half of the rounds since are left out. */
        for (size_t i = 0; i < window->rounds.count; i++) {
            const double *row = cbi_history_row(&window->rounds, i);
            if (cbi_window_counts(window, row) &&
                (i < first || 2 * i >= first + window->rounds.count)) {
                lows[i >= first] = fmin(lows[i >= first], row[j]);
                highs[i >= first] = fmax(highs[i >= first], row[j]);
            }
        }
        double overlap = fmin(highs[0], highs[1]) - fmax(lows[0], lows[1]);
        if (overlap > CBI_MOVED_OVERLAP * fmax(highs[0] - lows[0], highs[1] - lows[1])) {
            return false;
        }
        has_any |= highs[1] > lows[1];
    }
    return has_any;
}

/* Where every column has moved, as when their units change, a linear model cannot be right in both
 * places. */
static void watch(cbi_refitter *refitter, const cbi_observation *observation) {
    cbi_tracker *tracker = &refitter->tracker;
    const cbi_model_set *set = refitter->trainer->set;
    uint64_t onset = tracker->onset;
    (void)cbi_tracker_watch(tracker, observation, false);
    size_t first = cbi_tracker_place_of(tracker, tracker->onset);
    if (tracker->onset != onset && cbi_has_raw_features(&set->settings) &&
        has_every_column_moved(&tracker->window, first)) {
        for (size_t i = 0; i < first; i++) {
            cbi_window_drop(cbi_history_row(&tracker->window.rounds, i));
        }
        tracker->restarts = true;
    }
}

/* Probes grow rarer as the root of the rounds, and where rewards are sure, as they then cost more.
 */
static void plan_probing(cbi_refitter *refitter) {
    const cbi_tracker *tracker = &refitter->tracker;
    const cbi_model_set *set = refitter->trainer->set;
    if (refitter->exploration->forces && !set->shared && tracker->rounds >= CBI_FIRST_PROBE) {
        cbi_play_counts *counts = &refitter->exploration->counts;
        double noise_share = cbi_hyperparameters_uncertainty(&refitter->prior, 0).noise_share;
        double sparsity = fmin((double)set->space->live_count / (double)tracker->rounds,
                               CBI_MOST_PROBED_SPARSITY);
        bool has_suspect = tracker->watch.suspect_until > tracker->rounds &&
                           tracker->watch.suspect <= set->space->arm_count;
        counts->probing = CBI_PROBING * fmax(noise_share, CBI_LEAST_PROBED_NOISE) * sqrt(sparsity);
        counts->suspect = has_suspect ? (size_t)tracker->watch.suspect : 0;
    }
}

void cbi_tuner_observe(cbi_tuner *tuner, const cbi_observation *observation) {
    cbi_refitter *refitter = &tuner->refitter;
    cbi_tracker *tracker = &refitter->tracker;
    size_t older = cbi_pool_due(&tracker->window);
    if (older > 0) {
        pool(tuner, older);
    }
    bool due = cbi_tracker_will_be_due(tracker, observation->reward);
    cbi_tracker_add(tracker, observation);
    if (due && refits_itself(tuner)) {
        refit(tuner);
    } else {
        watch(refitter, observation);
    }
    plan_probing(refitter);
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
