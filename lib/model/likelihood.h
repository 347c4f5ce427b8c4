/* How a reward depends on a model's score f.
 *
 * A reward is first put on the likelihood's scale, as a target y. A Gaussian target has mean f. A
 * Bernoulli one lies in [0, 1], with mean p = 1 / (1 + e^-f) and variance dispersion * p (1 - p):
 * the dispersion is 1 for clicks, and less for rewards that are mostly nothing and else of any size
 * (Wedderburn, 1974). */
#ifndef CBI_MODEL_LIKELIHOOD_H
#define CBI_MODEL_LIKELIHOOD_H

#include <math.h>

#include "core/archive.h"

static inline double cbi_bernoulli_chance(double logit) {
    double odds = exp(-fabs(logit));
    return (logit >= 0 ? 1 : odds) / (1 + odds);
}

typedef enum cbi_likelihood_kind { CBI_GAUSSIAN, CBI_BERNOULLI } cbi_likelihood_kind;

typedef struct cbi_likelihood {
    cbi_likelihood_kind kind;
    double offset, unit; /* reward = offset + unit * target */
    double dispersion;   /* for a Gaussian, the variance of the noise */
} cbi_likelihood;

static inline double cbi_likelihood_target(const cbi_likelihood *likelihood, double reward) {
    double target = (reward - likelihood->offset) / likelihood->unit;
    return likelihood->kind == CBI_BERNOULLI ? cbi_clamp(target, 0, 1)
                                             : cbi_clamp(target, -1e6, 1e6);
}

/* Of a target, at a score. */
static inline double cbi_likelihood_mean(const cbi_likelihood *likelihood, double score) {
    return likelihood->kind == CBI_BERNOULLI ? cbi_bernoulli_chance(cbi_clamp(score, -36, 36))
                                             : score;
}

/* The mean's derivative in the score. Times the dispersion, it is the target's variance. */
static inline double cbi_likelihood_slope(const cbi_likelihood *likelihood, double mean) {
    return likelihood->kind == CBI_BERNOULLI ? mean * (1 - mean) : 1;
}

static inline double cbi_likelihood_reward(const cbi_likelihood *likelihood, double score) {
    return likelihood->offset + likelihood->unit * cbi_likelihood_mean(likelihood, score);
}

/* Minus the log likelihood of a target, but for terms without the score. */
double cbi_likelihood_loss(const cbi_likelihood *likelihood, double target, double score);

/* What one round does to a score with a normal prior: the score moves by variance * pull, to the
 * posterior's mode, and its precision gains the curvature there. */
typedef struct cbi_likelihood_step {
    double pull, curvature;
} cbi_likelihood_step;

cbi_likelihood_step cbi_likelihood_update(const cbi_likelihood *likelihood, double target,
                                          double weight, double score, double variance);

void cbi_likelihood_transfer(cbi_archive *archive, cbi_likelihood *likelihood);

#endif
