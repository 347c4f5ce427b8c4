/* From weighted rounds to estimates. */
#ifndef CBI_EVALUATE_EVALUATION_H
#define CBI_EVALUATE_EVALUATION_H

#include <cbandit/evaluate.h>
#include <stdbool.h>

#include "evaluate/summary.h"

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

/* What the caller knows of the rounds as a whole. */
typedef struct cbi_findings {
    size_t rounds_learned;
    double luck; /* the deviation of a learner's value from one replay to the next */
    char warning[768];
} cbi_findings;

/* Adds a sentence to the warning. */
void cbi_warn(cbi_findings *findings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

cb_status cbi_check_confidence(double confidence);

/* Gives an estimate and an interval that holds it to those of the host's outputs that are not NULL.
 */
void cbi_give_estimate(double estimate, cbi_interval interval, double *value, double *lower,
                       double *upper);

/* Of at least one round. On success the evaluation owns them. */
cb_status cbi_evaluation_create(cbi_weighted_round *rounds, size_t count,
                                const cbi_findings *findings, cb_evaluation **out);

#endif
