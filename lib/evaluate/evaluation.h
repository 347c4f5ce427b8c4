/* From weighted rounds to estimates. */
#ifndef CBI_EVALUATE_EVALUATION_H
#define CBI_EVALUATE_EVALUATION_H

#include <cbandit/evaluate.h>
#include <stdbool.h>

#include "evaluate/reward_bounds.h"
#include "evaluate/summary.h"
#include "evaluate/weighted_round.h"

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

/* ---- The inside of an evaluation, which an estimate and a difference both read ---- */

/* What is averaged. The first three are the values of cb_estimator. */
typedef enum cbi_quantity {
    CBI_IPS = CB_ESTIMATOR_IPS,
    CBI_SNIPS = CB_ESTIMATOR_SNIPS,
    CBI_DOUBLY_ROBUST = CB_ESTIMATOR_DOUBLY_ROBUST,
    CBI_WEIGHT,
    CBI_FLOOR,
    CBI_CEILING,
    CBI_QUANTITY_COUNT
} cbi_quantity;

struct cb_evaluation {
    cbi_summary samples[CBI_QUANTITY_COUNT];
    cbi_reward_bounds rewards;
    double mean_weight, effective_size, snips;
    double unseen_share; /* of the target's play */
    bool misses_actions;
    cbi_findings findings;
    cbi_weighted_round *rounds; /* for a difference */
    size_t count;
};

/* Of the terms of `first`, less those of `second` on the same rounds unless that is NULL. `terms`
 * is scratch, with a value for each round. */
cbi_summary cbi_evaluation_sample(const cb_evaluation *first, const cb_evaluation *second,
                                  cbi_quantity kind, double *terms);

/* How far each end of a target's interval lies beyond what the noise of its terms gives: for a
 * replay's luck, and for play that the log has not seen. */
cbi_interval cbi_evaluation_allowance(const cb_evaluation *evaluation, cb_estimator estimator,
                                      double confidence);

cb_status cbi_check_estimate(const cb_evaluation *evaluation, cb_estimator estimator,
                             double confidence);

#endif
