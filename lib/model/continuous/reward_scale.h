/* What keeps a few wild rewards from ruling a fit. */
#ifndef CBI_MODEL_CONTINUOUS_REWARD_SCALE_H
#define CBI_MODEL_CONTINUOUS_REWARD_SCALE_H

#include <math.h>

#include "core/archive.h"
#include "model/continuous/constants.h"
#include "model/continuous/kept.h"

/* Rewards as a model sees them: (reward - middle) / unit, clipped at `reach` above and sooner
 * below. */
typedef struct cbi_reward_scale {
    double middle, unit, reach; /* the last two are 0 until two rewards have differed */
    bool is_sparse;             /* a third or more are the middle itself */
} cbi_reward_scale;

/* Around the median, or else around 0. It takes a value a row. */
cbi_reward_scale cbi_reward_scale_of(const cbi_kept *kept, bool centres, cbi_arena arena);

static inline double cbi_reward_scaled(const cbi_reward_scale *scale, double reward) {
    return cbi_clamp(reward - scale->middle, -LOWER_CLIP * scale->reach, scale->reach) /
           scale->unit;
}

void cbi_reward_scale_transfer(cbi_archive *archive, cbi_reward_scale *scale);

/* 1 for an error that the variance explains, and less beyond (Huber, 1964). */
static inline double cbi_robust_weight(double error, double variance) {
    double limit = OUTLYING_DEVIATIONS * OUTLYING_DEVIATIONS * variance;
    return error * error > limit ? sqrt(limit) / (fabs(error) + 1e-300) : 1;
}

/* For cbi_news. No one round counts for much. */
static inline double cbi_surprise(double error, double variance, double allowance) {
    double most = OUTLYING_DEVIATIONS * OUTLYING_DEVIATIONS;
    return (error * error < most * variance ? error * error / (variance + 1e-100) : most) -
           allowance;
}

#endif
