/* How a reward is seen through a model's score. */
#ifndef CBI_MODEL_LIKELIHOOD_H
#define CBI_MODEL_LIKELIHOOD_H

#include <math.h>
#include <stdbool.h>

/* Of a log likelihood in the score: its slope, and minus its second derivative. */
typedef struct cbi_derivatives {
    double slope, curvature;
} cbi_derivatives;

static inline double cbi_bernoulli_chance(double logit) {
    double odds = exp(-fabs(logit));
    return (logit >= 0 ? 1 : odds) / (1 + odds);
}

static inline cbi_derivatives cbi_bernoulli_derivatives(double logit, bool won) {
    double chance = cbi_bernoulli_chance(logit);
    return (cbi_derivatives){(won ? 1 : 0) - chance, chance * (1 - chance)};
}

static inline double cbi_bernoulli_log_likelihood(double logit, bool won) {
    return fmin(won ? logit : -logit, 0) - log1p(exp(-fabs(logit)));
}

#endif
