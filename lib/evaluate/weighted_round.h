/* A logged round, with all that the estimators read of it. */
#ifndef CBI_EVALUATE_WEIGHTED_ROUND_H
#define CBI_EVALUATE_WEIGHTED_ROUND_H

#include <stdbool.h>

typedef struct cbi_weighted_round {
    double logger, target; /* the probability, or the density, that each gives the logged action */
    double weight, reward;
    double copies;      /* the rounds that it stands for, which the host calls its weight */
    double logged_mean; /* the reward model at the logged action, where that has a weight */
    double target_mean; /* the reward model, averaged over the target's actions */
    double payoff;      /* of a price round, if it is won; else NaN */
    bool is_density;
    bool continues_slate; /* it stood right below the round before it */
} cbi_weighted_round;

#endif
