/* The reward model of the doubly robust estimate. No round's reward enters its own prediction. */
#ifndef CBI_EVALUATE_REWARD_MODEL_H
#define CBI_EVALUATE_REWARD_MODEL_H

#include <cbandit/policy.h>

#include "core/log.h"
#include "evaluate/constants.h"
#include "evaluate/evaluation.h"

/* What predicts the rounds of one fold. All of it comes from the other. */
typedef struct cbi_fold_model {
    cb_policy *policy;
    cbi_interval rewards; /* holds every prediction */
    double mean_reward;   /* stands in where the policy has no prediction */
    double trust; /* the share that is kept of a prediction's distance from the mean reward */
} cbi_fold_model;

/* All zero is an empty model. */
typedef struct cbi_reward_model {
    const cb_log *log;
    const cb_space *actions; /* the target's space, or NULL where the model sees contexts alone */
    cb_space *space;         /* the policies' */
    cb_decision *decision;
    double *row;          /* of the round that the decision is to hold */
    unsigned char *folds; /* of each round */
    cbi_fold_model of_fold[CBI_FOLDS];
} cbi_reward_model;

/* `rounds` tells the slates. Release the model even after a failure. */
cb_status cbi_reward_model_fit(cbi_reward_model *model, const cb_log *log,
                               const cbi_weighted_round *rounds, const cb_space *actions);
void cbi_reward_model_release(cbi_reward_model *model);

/* Each gives a mean reward in a round of the log: of the logged action; of an arm of the target's
 * space, or else of the round's own offer; and of an action in a box or a price. */
cb_status cbi_reward_of_logged(cbi_reward_model *model, size_t index, double *mean);
cb_status cbi_reward_of_arm(cbi_reward_model *model, size_t index, size_t arm, bool is_fixed,
                            double *mean);
cb_status cbi_reward_of_action(cbi_reward_model *model, size_t index, const double *action,
                               double *mean);

#endif
