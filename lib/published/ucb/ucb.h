/* What the UCB algorithms share: a set of models joined to a way to explore, and their trainer. An
 * algorithm's variant is the cbi_recipe of its models, and it replaces only the operations that
 * differ. */
#ifndef CBI_PUBLISHED_UCB_UCB_H
#define CBI_PUBLISHED_UCB_UCB_H

#include "core/learner.h"
#include "published/adapter/tuner.h"

typedef struct cbi_ucb {
    cbi_model_set set;
    cbi_exploration exploration;
} cbi_ucb;

/* An algorithm with more to keep puts this first in a trainer of its own. */
typedef struct cbi_ucb_trainer {
    cbi_set_trainer models;
    cbi_tuner *tuner; /* NULL under adapt=off */
} cbi_ucb_trainer;

static inline cbi_model_set *cbi_ucb_set(const cbi_predictor *predictor) {
    return &((cbi_ucb *)predictor->state)->set;
}

/* Options of them all; of one whose rule is the user's choice; of a KORS dictionary. */
#define CBI_UCB_OPTIONS                                                                            \
    (CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(REFIT) | CBI_TAKES(RELEVANCE) |                \
     CBI_TAKES(SHARING) | CBI_TAKES(LAMBDA) | CBI_TAKES(KERNEL) | CBI_TAKES(BANDWIDTH) |           \
     CBI_TAKES(ACTION_BANDWIDTH))
#define CBI_BETA_OPTIONS                                                                           \
    (CBI_TAKES(BETA) | CBI_TAKES(RADIUS) | CBI_TAKES(REWARD_NORM) | CBI_TAKES(NOISE) |             \
     CBI_TAKES(CONFIDENCE))
#define CBI_RULE_OPTIONS                                                                           \
    (CBI_BETA_OPTIONS | CBI_TAKES(EXPLORE) | CBI_TAKES(SQUARECB_SCALE) | CBI_TAKES(DRAWS))
#define CBI_KORS_OPTIONS                                                                           \
    (CBI_TAKES(MU) | CBI_TAKES(GAMMA) | CBI_TAKES(EPSILON) | CBI_TAKES(MAX_DICTIONARY) |           \
     CBI_TAKES(HISTORY))

#define CBI_FORGET_OPTIONS (CBI_TAKES(FORGET) | CBI_TAKES(CLOCK))

#define CBI_DISCRETE_SPACES (CBI_PLAYS(ARMS) | CBI_PLAYS(POINTS))

/* The operations that none replaces; with those that only elimination does; and all but `choose`.
 */
#define CBI_UCB_UPKEEP                                                                             \
    .refit_due = cbi_ucb_refit_due, .refit = cbi_ucb_refit, .add_arm = cbi_ucb_add_arm,            \
    .predictor = &cbi_ucb_predictor, .predict = cbi_ucb_predict, .inspect = &cbi_ucb_inspection,   \
    .unused_options = cbi_ucb_unused_options
#define CBI_UCB_ONE_LAYER                                                                          \
    CBI_UCB_UPKEEP, .option_in_use = cbi_ucb_option_in_use, .merge = &cbi_ucb_merging,             \
                    .window = cbi_ucb_window
#define CBI_UCB_OPERATIONS                                                                         \
    CBI_UCB_ONE_LAYER, .trainer = &cbi_ucb_training, .learn = cbi_ucb_learn, .defer = cbi_ucb_defer

extern const cbi_part_ops cbi_ucb_predictor, cbi_ucb_training;
extern const cbi_inspect_ops cbi_ucb_inspection;
extern const cbi_merge_ops cbi_ucb_merging;

/* ---- predictor.c ---- */

/* By the rule that the options name. */
cb_status cbi_ucb_choose(const cbi_predictor *predictor, cbi_request *requests, size_t count);

/* By the layer that is narrowest at the point, the first of equals. */
cb_status cbi_ucb_predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                          cbi_scratch *scratch, double *mean, double *width);

/* The set has a model for the round. */
cb_status cbi_ucb_check_round(const cbi_model_set *set, const cbi_round *round);

/* ---- inspect.c ---- */

void cbi_ucb_option_in_use(const cbi_learner *learner, cbi_option option, cbi_option_value *value);
cbi_option_set cbi_ucb_unused_options(const cbi_predictor *predictor);

/* ---- trainer.c ---- */

/* The operation `create`, for a trainer of so many bytes. */
cb_status cbi_ucb_trainer_create(cbi_learner *learner, size_t size, cbi_archive *saved);
void cbi_ucb_trainer_destroy(void *part);
size_t cbi_ucb_trainer_memory(const void *part);

cb_status cbi_ucb_learn(cbi_learner *learner, const cbi_feedback *feedback);
void cbi_ucb_defer(cbi_learner *learner, bool defers);
bool cbi_ucb_refit_due(const cbi_learner *learner);
cb_status cbi_ucb_refit(cbi_learner *learner);
cb_status cbi_ucb_age(cbi_learner *learner, double age);
const cbi_window *cbi_ucb_window(const cbi_learner *learner);
cb_status cbi_ucb_add_arm(cbi_learner *learner, const double *action);

/* Learning in three steps, for an algorithm with work of its own between them. */
typedef struct cbi_ucb_step {
    const cbi_feedback *feedback;
    cbi_model *model;           /* NULL if no model is to learn the round */
    const cbi_projection *seen; /* NULL, or the choice's own work */
    cbi_random random;
    cbi_observation observation;
} cbi_ucb_step;

#define CBI_NO_LAYER SIZE_MAX

/* Reserves all that the next two need, and leaves the round in the trainer's sample. */
cb_status cbi_ucb_prepare(cbi_learner *learner, size_t layer, const cbi_feedback *feedback,
                          cbi_ucb_step *step);
void cbi_ucb_teach(cbi_learner *learner, cbi_ucb_step *step);

/* Advances forgetting and the tuner, which may rebuild every model. */
void cbi_ucb_conclude(cbi_learner *learner, const cbi_ucb_step *step);

#endif
