/* How much the engine's policies explore. There are two ways, and neither ever ends.
 *
 * A bound adds some deviations of the posterior to each score, so that play goes where the model is
 * in doubt. Detours ignore the model, for the day when it is sure and wrong. */
#ifndef CBI_SELECT_OPTIMISM_H
#define CBI_SELECT_OPTIMISM_H

#include "engine/estimator.h"
#include "select/rules.h"

/* A bound is score + sqrt(b^2 variance + (sparse_beta + 2 youth)^2 sparse variance), with
 *
 *     b = beta + growth sqrt(log(1 + reach variance)) + youth.
 *
 * The reach grows with all the rounds, and the variance falls with those near the action. So b
 * grows without end for an action that is left untried, as in MOSS (Audibert and Bubeck, 2009).
 * Youth is new_arm_beta for an arm with no experience, and fades. Until its first round, b has
 * untried_beta too. sparse_beta is raised in the same way, by sparse_reach. */
typedef struct cbi_optimism {
    double beta, growth, reach, new_arm_beta, untried_beta, sparse_beta, sparse_reach;
} cbi_optimism;

/* Whether the host has left it to the library how much to explore. A range has no Thompson
 * sampling, and reports that option as unused. */
static inline bool cbi_explores_freely(const cbi_predictor *predictor) {
    uint64_t rule = cbi_option_integer(predictor->options, CBI_OPT_EXPLORE);
    bool is_unused = rule == CBI_EXPLORE_THOMPSON && cbi_is_continuous(&predictor->space->shape);
    return (rule == CBI_EXPLORE_UCB || is_unused) &&
           !cbi_option_is_set(predictor->options, CBI_OPT_BETA);
}

/* Among so many actions, of which the best has this score. */
cbi_optimism cbi_optimism_of(const cbi_predictor *predictor, double best_score);

double cbi_bonus(cbi_optimism optimism, double experience, double variance, double sparse_variance);

/* The same. The caller names the suspect, or takes its share away. */
cbi_detours cbi_detours_of(const cbi_predictor *predictor, size_t count, double best_score);

/* Exploiting takes off this many deviations. */
#define CBI_EXPLOIT_CAUTION 1.0

/* SquareCB's factor of a gap, in the unit of the rewards. */
static inline double cbi_greed_of(const cbi_predictor *predictor) {
    return cbi_option_real(predictor->options, CBI_OPT_SQUARECB_SCALE) *
           sqrt((double)predictor->rounds + 1);
}

#endif
