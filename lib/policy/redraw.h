/* Learning in batches that each end with a new draw of every model's dictionary. */
#ifndef CBI_POLICY_REDRAW_H
#define CBI_POLICY_REDRAW_H

#include "policy/learner.h"

#define CBI_REDRAW_OPTIONS                                                                         \
    (CBI_LEARNER_OPTIONS | CBI_RULE_OPTIONS | CBI_TAKES(OVERSAMPLING) |                            \
     CBI_TAKES(MAX_DICTIONARY) | CBI_TAKES(HISTORY))

/* Every operation of cbi_algorithm but `create`. */
#define CBI_REDRAW_OPERATIONS                                                                      \
    .save = cbi_redraw_save, .destroy = cbi_redraw_destroy, .choose = cbi_learner_choose,          \
    .learn = cbi_redraw_learn, .memory = cbi_redraw_memory, .predict = cbi_learner_predict,        \
    .choose_batch = cbi_learner_choose_batch, .option_in_use = cbi_learner_option_in_use

/* A batch ends when 1 + sum width^2 passes `threshold`, and with every round if that is 1. */
cb_status cbi_redraw_create(cb_policy *policy, double threshold, cbi_archive *saved);
void cbi_redraw_save(const cb_policy *policy, cbi_archive *archive);
void cbi_redraw_destroy(cb_policy *policy);
size_t cbi_redraw_memory(const cb_policy *policy);
cb_status cbi_redraw_learn(cb_policy *policy, const cbi_lesson *lesson);

#endif
