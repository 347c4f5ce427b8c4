/* The state of the engine's algorithms: a model of the reward, one of each outcome that has a
 * limit, and what steers between them. Its trainer is the reward's cbi_trainer. */
#ifndef CBI_HEADS_PLAYER_H
#define CBI_HEADS_PLAYER_H

#include "engine/trainer.h"
#include "heads/knob_columns.h"
#include "select/guard.h"
#include "select/limit.h"

typedef struct cbi_player {
    cbi_estimator estimator; /* first, so that the state is one */

    /* Each outcome's learner has a cbi_estimator of minus the outcome, and perhaps its trainer. */
    cbi_limits limits;
    cbi_learner outcomes[CB_MAX_LIMITS];

    cbi_guard guard;

    /* The space that the models see, where that is not the policy's: the columns of knobs as
     * points; and for the outcomes of a price, which no payoff multiplies, a box. */
    cb_space *inner;
    cbi_leaders leaders; /* of knobs */
} cbi_player;

extern const cbi_part_ops cbi_player_part, cbi_player_training;

/* The reward's model, in the space that it sees. */
cbi_learner cbi_reward_learner(const cbi_predictor *predictor, void *trainer);

/* The operations of the same names. The first two are in teach.c. */
cb_status cbi_player_learn(cbi_learner *learner, const cbi_feedback *feedback);
cb_status cbi_player_predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                             cbi_scratch *scratch, double *mean, double *width);
bool cbi_player_refit_due(const cbi_learner *learner);
cb_status cbi_player_refit(cbi_learner *learner);
cb_status cbi_player_age(cbi_learner *learner, double age);
cb_status cbi_player_add_arm(cbi_learner *learner, const double *action);
cb_status cbi_player_set_limit(cbi_learner *learner, const char *outcome, double most);
const cbi_limits *cbi_player_limits(const cbi_predictor *predictor);

#endif
