#include "published/adapter/tuner.h"

#include <math.h>
#include <stdlib.h>

#include "published/adapter/constants.h"
#include "published/adapter/prior.h"
#include "published/adapter/rebuild.h"
#include "stream/pool.h"

struct cbi_tuner {
    cbi_set_trainer *trainer;
    cbi_exploration *exploration;
    const cb_options *options;
    cbi_tracker tracker;
    cbi_survey survey;
    double noise_share; /* as beta last followed it */

    /* Made ready for a refit, since a survey can fail and a refit cannot. */
    cbi_survey next_survey;
    cbi_reward_range next_range;
    cbi_scratch scratch;
};

static size_t wanted_rounds(const cbi_model_set *set) {
    size_t wanted =
        cbi_max(CBI_USUAL_ROUNDS, set->shared ? 0 : CBI_ROUNDS_PER_MODEL * set->space->live_count);
    return set->settings.ops->has_ridge ? wanted : CBI_EXACT_ROUNDS;
}

static void set_limit(cbi_tuner *tuner) {
    const cbi_model_set *set = tuner->trainer->set;
    cbi_window *window = &tuner->tracker.window;
    cbi_tracker_set_limit(&tuner->tracker, tuner->options, wanted_rounds(set));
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
    const cbi_model_set *set = tuner->trainer->set;
    cbi_tracker_transfer(archive, &tuner->tracker, set->model_count);
    cbi_archive_real(archive, &tuner->noise_share, 0, 1, "the share of noise");
    cbi_survey_transfer(archive, &tuner->survey, &tuner->tracker.window, cbi_unrelated_arms(set));
}

static void follow_survey(cbi_tuner *tuner) {
    const cbi_tracker *tracker = &tuner->tracker;
    cbi_uncertainty uncertainty =
        cbi_prior_install(tuner->trainer->set, tuner->options, &tuner->survey, tracker,
                          cbi_arena_of(&tuner->scratch));
    uncertainty.rounds = fmin((double)tracker->rounds, 1 / fmax(tracker->round_time, 1e-18));
    cbi_exploration_adapt(tuner->exploration, uncertainty);
    tuner->noise_share = uncertainty.noise_share;
}

cb_status cbi_tuner_create(cbi_set_trainer *trainer, cbi_exploration *exploration,
                           const cb_options *options, cbi_archive *saved, cbi_tuner **out) {
    cbi_tuner *tuner = *out = cbi_allocate(1, sizeof *tuner);
    if (!tuner) {
        return CB_ERROR_MEMORY;
    }
    cbi_model_set *set = trainer->set;
    *tuner = (cbi_tuner){trainer, exploration, .options = options};
    CBI_TRY(cbi_tracker_init(&tuner->tracker, options, set->settings.context_dim,
                             set->settings.action_dim, 0));
    set_limit(tuner);
    if (saved) {
        transfer(saved, tuner);
        return saved->status;
    }
    choose_defaults(set, options);
    follow_survey(tuner);
    return CB_OK;
}

void cbi_tuner_save(const cbi_tuner *tuner, cbi_archive *archive) {
    transfer(archive, (cbi_tuner *)tuner);
}

void cbi_tuner_destroy(cbi_tuner *tuner) {
    if (tuner) {
        cbi_tracker_release(&tuner->tracker);
        cbi_survey_release(&tuner->survey);
        cbi_survey_release(&tuner->next_survey);
        cbi_scratch_release(&tuner->scratch);
        free(tuner);
    }
}

cb_status cbi_tuner_reserve_arm(cbi_tuner *tuner) {
    return cbi_survey_reserve_arm(&tuner->survey);
}

void cbi_tuner_add_arm(cbi_tuner *tuner) {
    cbi_survey_add_arm(&tuner->survey);
    set_limit(tuner);
}

/* All of a refit that can fail, on a copy of the tracker, which may be a round ahead. */
static cb_status prepare_refit(cbi_tuner *tuner, cbi_tracker ahead) {
    const cbi_model_set *set = tuner->trainer->set;
    size_t rebuilding = 0;
    cbi_survey_release(&tuner->next_survey);
    ahead.range = cbi_reward_range_fit(&ahead.window, &ahead.range, CBI_REWARD_TOLERANCE);
    tuner->next_range = ahead.range;
    if (ahead.range.mass == 0) {
        return CB_OK;
    }
    cbi_window_sort(&ahead.window, set->model_count);
    CBI_TRY(cbi_rebuild_reserve(tuner->trainer, &ahead, &rebuilding));
    CBI_TRY(cbi_scratch_reserve(&tuner->scratch,
                                cbi_max(rebuilding, cbi_prior_workspace(set, &ahead))));
    cbi_tracker_fit_weight_unit(&ahead);
    cbi_survey_plan plan = cbi_prior_plan(set, tuner->options, &ahead, tuner->survey.is_fitted,
                                          cbi_arena_of(&tuner->scratch));
    return cbi_survey_make(&tuner->next_survey, &tuner->survey, &ahead, plan);
}

/* A retired arm's model goes with its last kept round, so that a changing catalogue stays in
 * bounded memory. It stays where an owner places the atoms, and may hold plans for it. */
static void free_retired_arms(cbi_set_trainer *trainer, const cbi_window *window) {
    const cbi_model_set *set = trainer->set;
    for (size_t i = 0; !set->shared && set->settings.history == 0 && i < set->model_count; i++) {
        if (cbi_window_share(window, i) == 0 && cb_space_is_retired(set->space, i / set->layers)) {
            cbi_set_trainer_drop(trainer, i);
        }
    }
}

/* Once it is prepared, and the tracker has caught up with its copy. */
static void refit(cbi_tuner *tuner) {
    cbi_tracker *tracker = &tuner->tracker;
    cbi_model_set *set = tuner->trainer->set;
    if (tuner->next_range.mass > 0) {
        cbi_survey_release(&tuner->survey);
        tuner->survey = tuner->next_survey;
        tuner->next_survey = (cbi_survey){0};
        tracker->range = tuner->next_range;
        cbi_scaler_copy(&set->frame.context, cbi_survey_scaler(&tuner->survey, CBI_CONTEXT));
        cbi_scaler_copy(&set->frame.action, cbi_survey_scaler(&tuner->survey, CBI_ACTION));
        cbi_window_sort(&tracker->window, set->model_count);
        follow_survey(tuner);
        free_retired_arms(tuner->trainer, &tracker->window);
        cbi_rebuild(tuner->trainer, tracker, cbi_arena_of(&tuner->scratch));
    }
    bool is_linear = cbi_has_raw_features(&set->settings);
    cbi_tracker_schedule(tracker, (double)tracker->rounds,
                         is_linear ? CBI_LINEAR_GROWTH : CBI_KERNEL_GROWTH,
                         is_linear ? CBI_LONGEST_WAIT : CBI_KERNEL_GROWTH - 1);
}

static size_t pool_workspace(const cbi_tuner *tuner, size_t count) {
    const cbi_model_set *set = tuner->trainer->set;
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
    cbi_tracker *tracker = &tuner->tracker;
    const cbi_model_set *set = tuner->trainer->set;
    size_t dim = cbi_point_dim(&set->settings);
    cbi_arena arena = cbi_arena_of(&tuner->scratch);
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
    return cbi_option_integer(tuner->options, CBI_OPT_REFIT) == CBI_REFIT_AUTO;
}

static bool refits_after(const cbi_tuner *tuner, const cbi_observation *observation) {
    return cbi_tracker_will_be_due(&tuner->tracker, observation->reward) && refits_itself(tuner);
}

cb_status cbi_tuner_reserve(cbi_tuner *tuner, const cbi_observation *observation) {
    cbi_tracker *tracker = &tuner->tracker;
    CBI_TRY(cbi_history_reserve(&tracker->window.rounds, 1));
    bool refits = refits_after(tuner, observation);
    size_t older = cbi_pool_due(&tracker->window);
    if (!refits && older == 0) {
        return CB_OK;
    }
    CBI_TRY(cbi_window_reserve_sort(&tracker->window, tuner->trainer->set->model_count));
    if (!refits) {
        return cbi_scratch_reserve(&tuner->scratch, pool_workspace(tuner, older));
    }
    cbi_tracker ahead = *tracker;
    cbi_tracker_add(&ahead, observation);
    return prepare_refit(tuner, ahead);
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
static void watch(cbi_tuner *tuner, const cbi_observation *observation) {
    cbi_tracker *tracker = &tuner->tracker;
    const cbi_model_set *set = tuner->trainer->set;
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
static void plan_probing(cbi_tuner *tuner) {
    const cbi_tracker *tracker = &tuner->tracker;
    const cbi_model_set *set = tuner->trainer->set;
    if (tuner->exploration->forces && !set->shared && tracker->rounds >= CBI_FIRST_PROBE) {
        cbi_play_counts *counts = &tuner->exploration->counts;
        double sparsity = fmin((double)set->space->live_count / (double)tracker->rounds,
                               CBI_MOST_PROBED_SPARSITY);
        bool has_suspect = tracker->watch.suspect_until > tracker->rounds &&
                           tracker->watch.suspect <= set->space->arm_count;
        counts->probing =
            CBI_PROBING * fmax(tuner->noise_share, CBI_LEAST_PROBED_NOISE) * sqrt(sparsity);
        counts->suspect = has_suspect ? (size_t)tracker->watch.suspect : 0;
    }
}

void cbi_tuner_observe(cbi_tuner *tuner, const cbi_observation *observation) {
    cbi_tracker *tracker = &tuner->tracker;
    bool refits = refits_after(tuner, observation);
    /* Pooling waits for a round without a refit, whose models are reserved for the rows as they
     * are. */
    size_t older = refits ? 0 : cbi_pool_due(&tracker->window);
    if (older > 0) {
        pool(tuner, older);
    }
    cbi_tracker_add(tracker, observation);
    if (refits) {
        refit(tuner);
    } else {
        watch(tuner, observation);
    }
    plan_probing(tuner);
}

bool cbi_tuner_is_due(const cbi_tuner *tuner) {
    return cbi_tracker_is_due(&tuner->tracker);
}

cb_status cbi_tuner_refit(cbi_tuner *tuner) {
    CBI_TRY(cbi_window_reserve_sort(&tuner->tracker.window, tuner->trainer->set->model_count));
    CBI_TRY(prepare_refit(tuner, tuner->tracker));
    refit(tuner);
    return CB_OK;
}

cbi_tracker *cbi_tuner_tracker(cbi_tuner *tuner) {
    return &tuner->tracker;
}

size_t cbi_tuner_memory(const cbi_tuner *tuner) {
    return sizeof *tuner + cbi_tracker_memory(&tuner->tracker) + cbi_survey_memory(&tuner->survey) +
           cbi_survey_memory(&tuner->next_survey) + cbi_scratch_memory(&tuner->scratch);
}
