/* What the kept rewards are like, and which of them cannot be believed.
 *
 * A rare large reward is evidence. Only two kinds are not: a few that lie absurdly far from all the
 * rest, and a single stray among rewards that otherwise take two values. Those count as the highest
 * or the lowest of the others. One that is far and alone counts for less until another like it
 * comes. */
#ifndef CBI_STREAM_REWARD_RANGE_H
#define CBI_STREAM_REWARD_RANGE_H

#include "stream/window.h"

typedef struct cbi_reward_range {
    double median;
    double fence;           /* the furthest from it that a reward is believed */
    double lowest, highest; /* of those believed */
    double mean;
    double unit; /* about their deviation; 0 while they are all alike */

    /* Of the last fit alone, on the rounds that are not pooled. */
    bool has_lone; /* the furthest reward is far and alone */
    double mass;
    double spread;                /* the mean distance from the median */
    double at_lowest, at_highest; /* shares */
    /* For rewards below 0: by how many nats a round a normal law fits their logarithms better. */
    double logarithm_gain;
} cbi_reward_range;

/* `last` is the range so far. A reward is absurd at `tolerance` times the distance of the rest. */
cbi_reward_range cbi_reward_range_fit(const cbi_window *window, const cbi_reward_range *last,
                                      double tolerance);

static inline double cbi_reward_clip(const cbi_reward_range *range, double reward) {
    bool is_stray = range->unit > 0 && fabs(reward - range->median) > range->fence;
    return is_stray ? cbi_clamp(reward, range->lowest, range->highest) : reward;
}

void cbi_reward_range_transfer(cbi_archive *archive, cbi_reward_range *range);

#endif
