/* What keeps a few wild rewards from ruling a fit. */
#ifndef CBI_ALGORITHMS_CONTINUOUS_ROBUST_H
#define CBI_ALGORITHMS_CONTINUOUS_ROBUST_H

#include <math.h>

#include "algorithms/continuous/constants.h"
#include "algorithms/continuous/trainer.h"

/* Rewards as a model sees them: (reward - middle) / unit, clipped at `reach`. */
typedef struct cbi_reward_scale {
    double middle, unit, reach; /* all 0 until two rewards have differed */
    bool is_sparse;             /* a third or more are the middle itself */
} cbi_reward_scale;

/* Around the median, or else around 0. It takes a value a row. */
cbi_reward_scale cbi_reward_scale_of(const cbi_kept *kept, bool centres, cbi_arena arena);

static inline double cbi_reward_scaled(const cbi_reward_scale *scale, double reward) {
    return cbi_clamp(reward - scale->middle, -scale->reach, scale->reach) / scale->unit;
}

void cbi_reward_scale_transfer(cbi_archive *archive, cbi_reward_scale *scale);

/* 1 for an error that the variance explains, and less beyond (Huber, 1964). */
static inline double cbi_robust_weight(double error, double variance) {
    double limit = OUTLYING_DEVIATIONS * OUTLYING_DEVIATIONS * variance;
    return error * error > limit ? sqrt(limit) / fabs(error) : 1;
}

#endif
