/* What the kept rewards are like, and which of them are outliers.
 *
 * Rewards are measured from their median. The few furthest are set aside, and a reward that is
 * several times as far as any other is an outlier: it counts as the highest or the lowest ordinary
 * one. Large rewards that keep coming are soon too many to set aside, so a heavy tail keeps its
 * mean. */
#ifndef CBI_TUNE_REWARD_RANGE_H
#define CBI_TUNE_REWARD_RANGE_H

#include "model/likelihood.h"
#include "tune/window.h"

typedef struct cbi_reward_range {
    double median;
    double nearest, fence;  /* the least distance from it but 0, and that of an outlier */
    double lowest, highest; /* of the ordinary rewards */
    double mean;
    double unit; /* 0 while the rewards are all alike, and none is then an outlier */

    /* Of the last fit alone, on the rounds that are not pooled. */
    double mass;
    double extreme_share; /* at the lowest or at the highest, whichever has more */
    bool binary;
} cbi_reward_range;

/* `last` is the range so far. */
cbi_reward_range cbi_reward_range_fit(const cbi_window *window, const cbi_reward_range *last);

static inline double cbi_reward_clip(const cbi_reward_range *range, double reward) {
    bool outlier = range->unit > 0 && fabs(reward - range->median) > range->fence;
    return outlier ? cbi_clamp(reward, range->lowest, range->highest) : reward;
}

/* Whether it is of another size than any so far, as in other units. */
static inline bool cbi_reward_is_odd(const cbi_reward_range *range, double reward) {
    double distance = fabs(reward - range->median);
    return range->unit > 0 && distance > 0 &&
           (distance > range->fence || distance * CBI_FENCE < range->nearest);
}

/* Bernoulli for rewards with two values, or that mostly lie at one end of their range. While all
 * are alike, the last unit stays. */
cbi_likelihood cbi_reward_likelihood(const cbi_reward_range *range, const cbi_likelihood *last);

void cbi_reward_range_transfer(cbi_archive *archive, cbi_reward_range *range);

#endif
