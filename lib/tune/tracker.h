/* What every adapting model of rewards needs to follow a stream: the rounds kept, the range of
 * their rewards, the watch for change, and the schedule of refits.
 *
 * A change brings a refit, and the schedule starts over from it. Values that are far from all
 * before, or errors that grow, show only new ground. Errors that shift, or rewards in other units,
 * are contrary evidence, and drop the older rounds that lie where the new ones do. An arm that is
 * passed over gives no errors, so now and then one is put on trial. */
#ifndef CBI_TUNE_TRACKER_H
#define CBI_TUNE_TRACKER_H

#include "core/options.h"
#include "features/scaler.h"
#include "select/play_counts.h"
#include "tune/errors.h"
#include "tune/reward_range.h"

typedef struct cbi_tracker {
    cbi_window window;
    cbi_reward_range range; /* at the last refit */
    double round_time;      /* by which each round ages the window */
    bool is_linear;         /* its owner's models are, in the columns */
    bool lacks_rounds;      /* just loaded from release 1.0, whose models knew more than it kept */

    uint64_t rounds, last_refit, next_refit;
    double refit_time;
    uint64_t onset; /* of the last change, or 0 */
    bool restarts; /* the last refit saw only one reward, or a change has dropped most of its rounds
                    */

    cbi_cusum far, odd; /* of values, in the sense of change.h; and of rewards */
    cbi_errors sizes;   /* of all models' errors */
    cbi_errors *errors; /* one a model */
    size_t error_capacity;

    uint64_t next_trial, trial_end;
    size_t last_tried;

    cbi_array box; /* scratch: two bounds for each coordinate */
} cbi_tracker;

/* One round, in the host's units. */
typedef struct cbi_observation {
    const double *point; /* the context, and the action if the model is shared */
    double reward, weight;
    size_t model; /* SIZE_MAX if none learns the round */

    /* By the model as it was before. */
    size_t unusual; /* values, as its scalers count them */
    double mean, noise;
    bool on_trial;
} cbi_observation;

/* The rounds to keep as they came, by default, for so many models. */
size_t cbi_tracker_usual_limit(const cb_options *options, size_t point_dim, size_t wanted);

/* With room for so many models. Release it even after a failure. */
cb_status cbi_tracker_init(cbi_tracker *tracker, const cb_options *options, size_t point_dim,
                           size_t model_count);
void cbi_tracker_release(cbi_tracker *tracker);
size_t cbi_tracker_memory(const cbi_tracker *tracker);

/* In the order of the saved bytes: the schedule; the window; and a section with all the rest, whose
 * absence means a file of release 1.0. */
void cbi_tracker_transfer_schedule(cbi_archive *archive, cbi_tracker *tracker);
void cbi_tracker_transfer_rounds(cbi_archive *archive, cbi_tracker *tracker, size_t model_count);

cb_status cbi_tracker_reserve_models(cbi_tracker *tracker, size_t model_count);

/* Where a past round lies among the kept rows, or 0 if it is older than they reach. */
static inline size_t cbi_tracker_place_of(const cbi_tracker *tracker, uint64_t round) {
    size_t count = tracker->window.rounds.count;
    return tracker->rounds - round < count ? count - (size_t)(tracker->rounds - round) : 0;
}

/* A kept row's reward, as a fit is to read it. */
static inline double cbi_tracker_reward(const cbi_tracker *tracker, size_t place) {
    double reward = cbi_history_row(&tracker->window.rounds, place)[CBI_KEPT_REWARD];
    return place < tracker->window.pooled ? reward : cbi_reward_clip(&tracker->range, reward);
}

/* Whether a refit is due; and whether one will be, once a round with this reward is added. */
bool cbi_tracker_is_due(const cbi_tracker *tracker);
bool cbi_tracker_will_be_due(const cbi_tracker *tracker, double reward);

/* Needs room in the window's rounds for one more. */
void cbi_tracker_add(cbi_tracker *tracker, const cbi_observation *observation);

/* Looks for change in the round just added, among so many models. */
void cbi_tracker_watch(cbi_tracker *tracker, const cbi_observation *observation,
                       size_t model_count);

/* After each round, where the models are the arms: starts and ends trials. */
void cbi_tracker_plan_trials(cbi_tracker *tracker, cbi_play_counts *counts, double noise_share);

/* Fits the leading columns of the points. The rounds since a change make up most of the sample. */
size_t cbi_tracker_scaling_workspace(const cbi_tracker *tracker, size_t dim);
void cbi_tracker_fit_scaler(const cbi_tracker *tracker, cbi_scaler *scaler, cbi_arena arena);

/* After a refit: the next is due when the rounds since the last change have grown by a factor, or
 * after the longest wait, in lengths of the history. */
void cbi_tracker_schedule(cbi_tracker *tracker, double growth, double longest_wait);

#endif
