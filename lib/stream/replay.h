/* Merging by replay, for every learner that adapts. Replicas scale and tune apart, so their sums do
 * not add up. An update is the rounds learned since the base, and merging learns them.
 *
 * A window with no columns of action has a model an arm. In any other, a round is of one of the
 * space's arms if its key is that arm plus 1 and its action is that arm's. */
#ifndef CBI_STREAM_REPLAY_H
#define CBI_STREAM_REPLAY_H

#include "core/algorithm.h"

/* The fields of a round in an update. Its arm is -1 where it has none, and its chance is 0 unless
 * another player chose it. The point is the window's. */
enum {
    CBI_REPLAYED_REWARD,
    CBI_REPLAYED_WEIGHT,
    CBI_REPLAYED_ARM,
    CBI_REPLAYED_CHANCE,
    CBI_REPLAYED_POINT
};

/* A window whose learner reads a round's trace keeps these after the trace's values. */
enum { CBI_KEPT_TRACE_KIND, CBI_KEPT_FIRST_WORD, CBI_KEPT_SECOND_WORD, CBI_KEPT_TRACE_FIELDS };

/* Writes them. */
void cbi_replay_keep_trace(const cbi_round *round, double *fields);

/* Whether it gives a `window`, or a `queue`. */
bool cbi_replays(const cbi_learner *learner);

extern const cbi_merge_ops cbi_replay_merging;

#endif
