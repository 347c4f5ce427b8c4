/* Learning in batches that each end with a new draw of every model's dictionary. */
#ifndef CBI_PUBLISHED_BKB_REDRAW_H
#define CBI_PUBLISHED_BKB_REDRAW_H

#include "published/ucb/ucb.h"

#define CBI_REDRAW_OPTIONS                                                                         \
    (CBI_UCB_OPTIONS | CBI_RULE_OPTIONS | CBI_TAKES(OVERSAMPLING) | CBI_TAKES(MAX_DICTIONARY) |    \
     CBI_TAKES(HISTORY))

#define CBI_REDRAW_OPERATIONS                                                                      \
    CBI_UCB_ONE_LAYER, .variant = &(const cbi_recipe){&cbi_nystrom_model, .places_atoms = true},   \
                       .trainer = &cbi_redraw_training, .choose = cbi_ucb_choose,                  \
                       .learn = cbi_redraw_learn

extern const cbi_part_ops cbi_redraw_training;

/* A batch ends when 1 + sum width^2 passes batch_threshold, or with every round for an algorithm
 * that does not take it. */
cb_status cbi_redraw_learn(cbi_learner *learner, const cbi_feedback *feedback);

#endif
