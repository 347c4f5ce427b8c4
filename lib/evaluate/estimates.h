/* The inside of an evaluation, which an estimate and a difference both read. */
#ifndef CBI_EVALUATE_ESTIMATES_H
#define CBI_EVALUATE_ESTIMATES_H

#include "evaluate/reward_bounds.h"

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
