/* Staged elimination (Valko et al., 2013), over any kind of model.
 *
 * Each level has models of its own, and w = eta width. From level 1 and all the candidates:
 *  1. if every w <= 1/sqrt(T), play the best mean + w and record nothing;
 *  2. else if every w <= 2^-level, keep those whose mean + w is within 2^(1-level) of the best, and
 *     go one level down;
 *  3. else play the widest, and record the round at this level alone. */
#ifndef CBI_PUBLISHED_ELIMINATION_ELIMINATION_H
#define CBI_PUBLISHED_ELIMINATION_ELIMINATION_H

#include "published/ucb/ucb.h"

#define CBI_ELIMINATION_OPTIONS                                                                    \
    (CBI_UCB_OPTIONS | CBI_TAKES(BETA) | CBI_TAKES(CONFIDENCE) | CBI_TAKES(HORIZON))

/* An algorithm's recipe counts its layers with this. */
size_t cbi_elimination_levels(const cb_options *options);

#define CBI_ELIMINATION_OPERATIONS                                                                 \
    CBI_UCB_UPKEEP, .trainer = &cbi_elimination_training,                                          \
                    .option_in_use = cbi_elimination_option_in_use,                                \
                    .choose = cbi_elimination_choose, .learn = cbi_elimination_learn,              \
                    .level_rounds = cbi_elimination_level_rounds

extern const cbi_part_ops cbi_elimination_training;
void cbi_elimination_option_in_use(const cbi_learner *learner, cbi_option option,
                                   cbi_option_value *value);

/* Exploiting plays the best mean, each by the level that is narrowest there. */
cb_status cbi_elimination_choose(const cbi_predictor *predictor, cbi_request *requests,
                                 size_t count);

/* The first word of a round's trace is its level, or 0 after step 1. A round with no trace, such
 * as an exploit or another policy's, is refused: a level's points must not depend on its rewards.
 */
cb_status cbi_elimination_learn(cbi_learner *learner, const cbi_feedback *feedback);

uint64_t cbi_elimination_level_rounds(const cbi_learner *learner, size_t level);

#endif
