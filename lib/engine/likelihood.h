/* How a reward depends on a model's score f, which is higher where the reward is.
 *
 * A reward is first put on the likelihood's scale, as a target. Only the target's mean m and its
 * variance are modelled (Wedderburn, 1974), so the mean is right whatever the rest of its law.
 *
 *     kind        mean             variance / dispersion    for
 *     Gaussian    f                1
 *     Bernoulli   1 / (1 + e^-f)   m (1 - m)                clicks, and rewards at two ends
 *     Poisson     e^f              m                        counts, spend and jackpots
 *     gamma       e^-f             m^2                      times and other costs
 *
 * The Poisson's unit is negative too where losses are rare, and its mean is then e^-f. */
#ifndef CBI_ENGINE_LIKELIHOOD_H
#define CBI_ENGINE_LIKELIHOOD_H

#include "stream/reward_range.h"

static inline double cbi_bernoulli_chance(double logit) {
    double odds = exp(-fabs(logit));
    return (logit >= 0 ? 1 : odds) / (1 + odds);
}

/* The mean chance at a logit with this variance is about that at so many times the logit (MacKay,
 * 1992). */
static inline double cbi_logit_shrink(double variance) {
    return 1 / sqrt(1 + 0.39269908169872414 * variance);
}

/* Saved: add values, and never renumber them. */
typedef enum cbi_likelihood_kind {
    CBI_GAUSSIAN,
    CBI_BERNOULLI,
    CBI_POISSON,
    CBI_GAMMA
} cbi_likelihood_kind;

typedef struct cbi_likelihood {
    cbi_likelihood_kind kind;
    double offset, unit; /* reward = offset + unit * target */
    double dispersion;
    double unreached; /* the share that buys at no price; a Bernoulli mean is so much lower */
} cbi_likelihood;

/* A target's mean at a score, its derivative there, and its variance over the dispersion. */
typedef struct cbi_response {
    double mean, slope, variance;
} cbi_response;

static inline cbi_response cbi_response_at(const cbi_likelihood *likelihood, double score) {
    if (likelihood->kind == CBI_GAUSSIAN) {
        return (cbi_response){score, 1, 1};
    }
    if (likelihood->kind == CBI_BERNOULLI) {
        double chance = cbi_bernoulli_chance(cbi_clamp(score, -35, 35));
        double mean = (1 - likelihood->unreached) * chance;
        return (cbi_response){mean, mean * (1 - chance), mean * (1 - mean)};
    }
    double sign = likelihood->unit > 0 ? 1 : -1, mean = exp(cbi_clamp(sign * score, -70, 70));
    return (cbi_response){mean, sign * mean, likelihood->kind == CBI_GAMMA ? mean * mean : mean};
}

/* Over the dispersion: the slope of a round's log likelihood in its score, and what it tells of it.
 */
static inline double cbi_response_pull(cbi_response at, double target) {
    return (target - at.mean) * (at.slope / at.variance);
}

static inline double cbi_response_information(cbi_response at) {
    return at.slope * (at.slope / at.variance);
}

static inline double cbi_likelihood_target(const cbi_likelihood *likelihood, double reward) {
    double target = (reward - likelihood->offset) / likelihood->unit;
    return cbi_clamp(target, likelihood->kind == CBI_GAUSSIAN ? -1e9 : 0,
                     likelihood->kind == CBI_BERNOULLI ? 1 : 1e9);
}

static inline double cbi_likelihood_reward(const cbi_likelihood *likelihood, double score) {
    return likelihood->offset + likelihood->unit * cbi_response_at(likelihood, score).mean;
}

/* A reward's mean, and half the span of the means one deviation to either side of its score. */
typedef struct cbi_reward_law {
    double mean, deviation;
} cbi_reward_law;

static inline cbi_reward_law cbi_reward_law_of(const cbi_likelihood *likelihood, double score,
                                               double variance) {
    return (cbi_reward_law){cbi_likelihood_reward(likelihood, score),
                            (cbi_likelihood_reward(likelihood, score + sqrt(variance)) -
                             cbi_likelihood_reward(likelihood, score - sqrt(variance))) /
                                2};
}

/* The score whose mean is this target, or nearly. */
double cbi_likelihood_score(const cbi_likelihood *likelihood, double target);

/* Minus the log likelihood of a target, but for terms without the score. */
double cbi_likelihood_loss(const cbi_likelihood *likelihood, double target, double score);

/* A stall or a wild error would swamp the other rounds, so a target counts as at most so far from a
 * score that has this variance. tails.h gives back what that takes from the mean. */
double cbi_likelihood_tame(const cbi_likelihood *likelihood, double target, double score,
                           double variance);

/* What one round does to a score with a normal prior: the score moves by variance * pull, to the
 * posterior's mode, and its precision gains the curvature there. */
typedef struct cbi_likelihood_step {
    double pull, curvature;
} cbi_likelihood_step;

cbi_likelihood_step cbi_likelihood_update(const cbi_likelihood *likelihood, double target,
                                          double weight, double score, double variance);

/* The same for a success or a failure, where weights are filtered and never refitted. */
cbi_likelihood_step cbi_likelihood_filter(const cbi_likelihood *likelihood, double target,
                                          double weight, double score, double variance);

/* The kind that suits a range of rewards, with a dispersion of 1. Between two that suit about as
 * well the last stays, and while all rewards are alike so does its unit. Weights that are filtered
 * cannot be refitted to another kind. So beside them, rewards that crowd at their top, as they do
 * once play is good, change nothing. */
cbi_likelihood cbi_likelihood_for(const cbi_reward_range *range, const cbi_likelihood *last,
                                  bool has_filter);

void cbi_likelihood_transfer(cbi_archive *archive, cbi_likelihood *likelihood);

#endif
