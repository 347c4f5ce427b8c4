/* What the UCB algorithms share: a bank of models, its tuner, and the usual operations on them. An
 * algorithm names its kind of model, and replaces only the operations that differ. */
#ifndef CBI_POLICY_LEARNER_H
#define CBI_POLICY_LEARNER_H

#include "policy/rules.h"
#include "tune/tuner.h"

typedef struct cbi_learner {
    cbi_bank bank;
    cbi_tuner *tuner; /* NULL under adapt=off */
} cbi_learner;

/* Options of every learner; of one whose rule is the user's choice; of a KORS dictionary. */
#define CBI_LEARNER_OPTIONS                                                                        \
    (CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(REFIT) | CBI_TAKES(RELEVANCE) |                \
     CBI_TAKES(SHARING) | CBI_TAKES(LAMBDA) | CBI_TAKES(KERNEL) | CBI_TAKES(BANDWIDTH) |           \
     CBI_TAKES(ACTION_BANDWIDTH))
#define CBI_RULE_OPTIONS                                                                           \
    (CBI_TAKES(EXPLORE) | CBI_TAKES(BETA) | CBI_TAKES(RADIUS) | CBI_TAKES(REWARD_NORM) |           \
     CBI_TAKES(NOISE) | CBI_TAKES(CONFIDENCE) | CBI_TAKES(SQUARECB_SCALE) | CBI_TAKES(DRAWS))
#define CBI_KORS_OPTIONS                                                                           \
    (CBI_TAKES(MU) | CBI_TAKES(GAMMA) | CBI_TAKES(EPSILON) | CBI_TAKES(MAX_DICTIONARY) |           \
     CBI_TAKES(HISTORY))

#define CBI_DISCRETE_SPACES (CBI_PLAYS(ARMS) | CBI_PLAYS(POINTS))

/* Every operation of cbi_algorithm but `create`, for an algorithm that changes none. */
#define CBI_LEARNER_OPERATIONS                                                                     \
    .save = cbi_learner_save, .destroy = cbi_learner_destroy, .choose = cbi_learner_choose,        \
    .learn = cbi_learner_learn, .memory = cbi_learner_memory, .predict = cbi_learner_predict,      \
    .choose_batch = cbi_learner_choose_batch, .option_in_use = cbi_learner_option_in_use

cb_status cbi_learner_create(cb_policy *policy, const cbi_recipe *recipe, cbi_archive *saved);
void cbi_learner_save(const cb_policy *policy, cbi_archive *archive);
void cbi_learner_destroy(cb_policy *policy);
size_t cbi_learner_memory(const cb_policy *policy);
void cbi_learner_option_in_use(const cb_policy *policy, cbi_option option, cbi_option_value *value);

/* The constant in use, or with radius=theory the confidence radius. */
double cbi_learner_beta(const cb_policy *policy);

/* By the rule that the options name, on the first layer. */
cb_status cbi_learner_choose(const cb_policy *policy, cbi_request *request);
cb_status cbi_learner_choose_batch(const cb_policy *policy, cbi_request *requests, size_t count);

/* On the first layer, or on a given one. */
cb_status cbi_learner_predict(const cb_policy *policy, const cbi_lesson *lesson, cbi_array *scratch,
                              double *mean, double *width);
cb_status cbi_learner_predict_in(const cb_policy *policy, size_t layer, const cbi_lesson *lesson,
                                 cbi_array *scratch, double *mean, double *width);
cb_status cbi_learner_learn(cb_policy *policy, const cbi_lesson *lesson);
cb_status cbi_learner_learn_in(cb_policy *policy, size_t layer, const cbi_lesson *lesson);

/* Learning in three steps, for an algorithm with work of its own between them. */
typedef struct cbi_study {
    cbi_model *model;           /* NULL if no model is to learn the round */
    const cbi_projection *seen; /* NULL, or the choice's own work */
    size_t arm;                 /* SIZE_MAX unless it is one of the space's */
    cbi_random random;
    cbi_observation observation;
} cbi_study;

#define CBI_NO_LAYER SIZE_MAX

/* Reserves all that the next two need, and leaves the round in the bank's sample. */
cb_status cbi_learner_prepare(cb_policy *policy, size_t layer, const cbi_lesson *lesson,
                              cbi_study *study);
void cbi_learner_teach(cb_policy *policy, cbi_study *study);

/* Advances forgetting and the tuner, which may rebuild every model. */
void cbi_learner_conclude(cb_policy *policy, const cbi_study *study);

#endif
