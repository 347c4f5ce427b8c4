/* From weighted rounds to estimates. */
#ifndef CBI_EVALUATE_EVALUATION_H
#define CBI_EVALUATE_EVALUATION_H

#include <cbandit/evaluate.h>

typedef struct cbi_weighted_round {
    double weight, reward;
    double logged_mean; /* the reward model at the logged action */
    double target_mean; /* the reward model, averaged over the target's actions */
} cbi_weighted_round;

/* Of at least one round. */
cb_status cbi_evaluation_create(const cbi_weighted_round *rounds, size_t count,
                                cb_evaluation **out);

#endif
