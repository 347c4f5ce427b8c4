/* The gains of recursive least squares fall as 1/t, which is too soon when the optimum is far or
 * moves. So a learned function has a pace, which grows while its steps agree with its recent trend
 * and shrinks back to 1 when they do not (the idea of delta-bar-delta). */
#ifndef CBI_GRADIENT_PACE_H
#define CBI_GRADIENT_PACE_H

#include <math.h>

#include "algebra/vector.h"
#include "core/memory.h"
#include "gradient/constants.h"

typedef struct cbi_pace {
    double *trend;       /* weights: the recent steps, summed with a discount */
    double *trend_power; /* the mean square of the trend's values */
    double *log_pace;
} cbi_pace;

typedef struct cbi_pace_round {
    const double *features, *gain; /* padded */
    size_t size;
    double experience;
} cbi_pace_round;

/* Compares a push with the trend, which spans 1 / `parts` of the experience, and then adds it. The
 * pace stays below the `ceiling` at which it would make no difference. */
static inline void cbi_pace_adapt(const cbi_pace *pace, const cbi_pace_round *now, pacing rule,
                                  double push, double ceiling, double parts) {
    double trend = cbi_vector()->dot(pace->trend, now->features, now->size);
    trend = fabs(trend) > 1e-50 ? trend : 0; /* a trend that has died away must not go denormal */
    *pace->trend_power += RUNNING_SHARE * (trend * trend + 1e-200 - *pace->trend_power);
    double agreement = push * trend / sqrt(*pace->trend_power);
    double rate = rule.rate * sqrt(RATE_PATIENCE / fmax(now->experience, RATE_PATIENCE));
    double doubt = rule.doubt * sqrt(DOUBT_PATIENCE / fmax(now->experience, DOUBT_PATIENCE));
    *pace->log_pace = cbi_clamp(*pace->log_pace + rate * (agreement - doubt), 0,
                                cbi_clamp(log(ceiling), 0, MOST_LOG_PACE));

    double kept = trend != 0 ? fmax(1 - parts / (now->experience + 5), 0) : 0;
    for (size_t i = 0, stride = cbi_padded(now->size); i < stride; i++) {
        pace->trend[i] = kept * pace->trend[i] + push * now->gain[i];
    }
}

#endif
