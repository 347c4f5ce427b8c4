/* Staged elimination (Valko et al., 2013), over any kind of model.
 *
 * Each level has models of its own, and w = eta width. From level 1 and all the candidates:
 *  1. if every w <= 1/sqrt(T), play the best mean + w and record nothing;
 *  2. else if every w <= 2^-level, keep those whose mean + w is within 2^(1-level) of the best, and
 *     go one level down;
 *  3. else play the widest, and record the round at this level alone. */
#ifndef CBI_POLICY_ELIMINATION_H
#define CBI_POLICY_ELIMINATION_H

#include "policy/learner.h"

#define CBI_ELIMINATION_OPTIONS                                                                    \
    (CBI_LEARNER_OPTIONS | CBI_TAKES(BETA) | CBI_TAKES(CONFIDENCE) | CBI_TAKES(HORIZON))

/* Every operation of cbi_algorithm but `create`. */
#define CBI_ELIMINATION_OPERATIONS                                                                 \
    .save = cbi_elimination_save, .destroy = cbi_elimination_destroy,                              \
    .choose = cbi_elimination_choose, .learn = cbi_elimination_learn,                              \
    .memory = cbi_elimination_memory, .predict = cbi_elimination_predict,                          \
    .option_in_use = cbi_elimination_option_in_use

cb_status cbi_elimination_create(cb_policy *policy, cbi_model_kind kind, cbi_archive *saved);
void cbi_elimination_save(const cb_policy *policy, cbi_archive *archive);
void cbi_elimination_destroy(cb_policy *policy);
size_t cbi_elimination_memory(const cb_policy *policy);
void cbi_elimination_option_in_use(const cb_policy *policy, cbi_option option,
                                   cbi_option_value *value);

/* The first word of a round's record is its level, or 0 after step 1. A round with no record, such
 * as an exploit or another policy's, is refused: a level's points must not depend on its rewards.
 */
cb_status cbi_elimination_learn(cb_policy *policy, const cbi_lesson *lesson);

/* By the level that is narrowest at the point, the first of equals. */
cb_status cbi_elimination_predict(const cb_policy *policy, const cbi_lesson *lesson,
                                  cbi_array *scratch, double *mean, double *width);

/* Exploiting plays the best mean as predicted above. */
cb_status cbi_elimination_choose(const cb_policy *policy, cbi_request *request);

/* In rule_levels.c. Means and w count in multiples of `unit`, which is in the models' units. */
typedef struct cbi_stages {
    double eta;
    double unit;
    double floor; /* 1/sqrt(T) */
} cbi_stages;

cb_status cbi_choose_by_elimination(const cbi_bank *bank, cbi_stages stages, cbi_request *request);
cb_status cbi_choose_by_narrowest_level(const cbi_bank *bank, cbi_request *request);

#endif
