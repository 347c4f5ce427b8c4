/* All that concerns time, for any learner that adapts: the rounds kept, the clock, the range of the
 * rewards, the watch for change, and the schedule of refits. */
#ifndef CBI_STREAM_TRACKER_H
#define CBI_STREAM_TRACKER_H

#include "core/options.h"
#include "features/scaler.h"
#include "stream/logger_bias.h"
#include "stream/reward_range.h"
#include "stream/watch.h"

/* Rounds kept as they came, by default: this many, or more for many arms. */
#define CBI_USUAL_ROUNDS ((size_t)8192)
#define CBI_ROUNDS_PER_MODEL ((size_t)512)

/* Fewer rounds than this say nothing of a prior, or of a change. */
#define CBI_FEWEST_ROUNDS ((size_t)16)

typedef struct cbi_tracker {
    cbi_window window;
    cbi_reward_range range; /* at the last refit */
    double weight_unit; /* that fits divide the weights by; their geometric mean, or at least 1 */
    double heaviest;    /* weight of late */
    size_t most_values; /* in the rounds kept as they came, unless option history is set */
    double round_time;  /* by which each round ages the window */

    uint64_t rounds, last_refit, next_refit;
    double refit_time;
    uint64_t onset;   /* the round since which the world or the contexts are as now, or 0 */
    uint64_t epoch;   /* how often the level has jumped */
    uint64_t repeats; /* of the latest reward, in a row, since the level jumped */
    bool restarts;    /* what the last refit learned no longer applies */
    double refuted; /* minus the logarithm of the share of the past that changes have left since */

    /* Fading sums of p^2 and of p times the outcome, where p is a chance foretold for a round. */
    double foretold, delivered;

    cbi_cusum far; /* of the values that the scaling finds far, in the sense of change.h */
    cbi_watch watch;
    cbi_logger_bias bias;
} cbi_tracker;

/* One round, in the host's units. The fields are those of window.h. */
typedef struct cbi_observation {
    const double *point;
    double reward, given, weight, share, offset, chance;
    size_t model;   /* SIZE_MAX if none learns the round */
    size_t unusual; /* values, as the model's scalers count them */
    cbi_surprise surprise;
} cbi_observation;

/* By how much each round ages the past, under options forget and clock. */
double cbi_round_time(const cb_options *options);

/* For rounds with so many columns of context, of action and of trace. Its owner then sets the limit
 * or reads it. Release it even after a failure. */
cb_status cbi_tracker_init(cbi_tracker *tracker, const cb_options *options, size_t context_width,
                           size_t action_width, size_t trace_width);
void cbi_tracker_release(cbi_tracker *tracker);
size_t cbi_tracker_memory(const cbi_tracker *tracker);
void cbi_tracker_transfer(cbi_archive *archive, cbi_tracker *tracker, size_t model_count);

/* Keeps as many rounds as option history says, or else as wanted and as are worth their memory. */
void cbi_tracker_set_limit(cbi_tracker *tracker, const cb_options *options, size_t wanted);

/* Where a past round lies among the kept rows, or 0 if it is older than they reach. */
static inline size_t cbi_tracker_place_of(const cbi_tracker *tracker, uint64_t round) {
    size_t count = tracker->window.rounds.count;
    return tracker->rounds - round < count ? count - (size_t)(tracker->rounds - round) : 0;
}

/* A kept row's reward and its weight, as a fit is to read them. */
static inline double cbi_tracker_reward(const cbi_tracker *tracker, size_t place) {
    double reward = cbi_history_row(&tracker->window.rounds, place)[CBI_KEPT_REWARD];
    return place < tracker->window.pooled ? reward : cbi_reward_clip(&tracker->range, reward);
}

static inline double cbi_tracker_weight(const cbi_tracker *tracker, const double *row) {
    return cbi_window_weight(&tracker->window, row) *
           cbi_logger_bias_weight(&tracker->bias, row[CBI_KEPT_CHANCE]) / tracker->weight_unit;
}

/* Before a refit. A few heavy rounds count as many. But where all are, the noise of each would pass
 * for certainty, so the unit follows them. */
void cbi_tracker_fit_weight_unit(cbi_tracker *tracker);

/* Before pooling: writes into so many of the oldest rows what a fit would read there. */
void cbi_tracker_settle(cbi_tracker *tracker, size_t count);

/* Whether a refit is due; and whether one will be, once a round with this reward is added. */
bool cbi_tracker_is_due(const cbi_tracker *tracker);
bool cbi_tracker_will_be_due(const cbi_tracker *tracker, double reward);

/* Needs room in the window's rounds for one more. */
void cbi_tracker_add(cbi_tracker *tracker, const cbi_observation *observation);

/* Looks for change in the round just added, and discounts the rounds that it finds against. Returns
 * the finding, with the share of their weight that they keep as its `older_mass`. */
cbi_finding cbi_tracker_watch(cbi_tracker *tracker, const cbi_observation *observation,
                              bool gives_leads);

/* After a round is added and in place of watching it. One reward that comes again and again through
 * a review, whatever is played, says nothing of the actions. Its rounds are then dropped, and true
 * is returned. `actions` is their count, or 0 for rewards that seldom repeat. */
bool cbi_tracker_is_in_outage(cbi_tracker *tracker, double actions);

/* Brings the next refit forward, as far as keeps its cost a round bounded. */
void cbi_tracker_hasten(cbi_tracker *tracker);

/* A sample of the kept points, most of it from the rounds since the onset. */
size_t cbi_tracker_sample_workspace(const cbi_tracker *tracker);
cbi_matrix cbi_tracker_sample(const cbi_tracker *tracker, cbi_arena *arena);

/* A refit has begun on the rounds before the one just added. No other is due until something calls
 * for it. */
void cbi_tracker_await_refit(cbi_tracker *tracker);

/* After a refit whose model stands on so many rounds: the next is due when those have grown by a
 * factor, or after the longest wait, in lengths of the history. */
void cbi_tracker_schedule(cbi_tracker *tracker, double experience, double growth,
                          double longest_wait);

#endif
