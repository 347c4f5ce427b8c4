/* The walk through a log, and the targets that it consults. */
#ifndef CBI_EVALUATE_JUDGE_H
#define CBI_EVALUATE_JUDGE_H

#include "core/random.h"
#include "evaluate/candidates.h"
#include "evaluate/evaluation.h"
#include "evaluate/reward_model.h"

typedef struct cbi_judge cbi_judge;

/* Sets the round's `target`, and its `target_mean` where the reward model sees actions. */
typedef cb_status cbi_consider(cbi_judge *self, size_t index, cbi_weighted_round *round);

struct cbi_judge {
    const cb_log *log;
    cbi_consider *consider;
    cb_status (*walk)(cbi_judge *self); /* NULL, or in place of one pass over the log */

    /* Each kind of target uses those that it needs. */
    const cb_space *space;
    const cb_policy *policy;
    const double *probabilities;
    double smoothing;
    size_t arm;
    bool is_logger;     /* the target is the logger, whatever its probabilities were */
    bool plays_holdout; /* in a box or a price: the rounds held out, and no others */

    /* The judge's own. */
    cbi_weighted_round *rounds;
    bool is_conditional; /* a round's probability is that given the rounds above it in its slate */
    cb_policy *learner;
    double replay_share; /* the chance that a replay learns from any one round */
    cbi_reward_model model;
    cbi_candidates candidates;
    cbi_array distribution;
    cbi_array range; /* of uniform play in a box: its lower and upper ends, and an action there */
    cbi_random random;
    cbi_findings findings;
};

/* Of a log that is not empty. */
cb_status cbi_judge_run(cbi_judge *self, cb_evaluation **out);

/* Weighs every round, from `start`, the top of a slate, and around the end of the log. */
cb_status cbi_judge_walk(cbi_judge *self, size_t start);

/* target_mean.c. `chances` has one for each arm, or is NULL for uniform play. `action` is scratch.
 */
cb_status cbi_mean_over_offer(cbi_judge *self, size_t index, const double *chances, double *mean);
cb_status cbi_mean_over_range(cbi_judge *self, size_t index, const double *lower,
                              const double *upper, double *action, double *mean);

/* rejection.c */
cb_status cbi_judge_by_rejection(cbi_judge *self);

/* discrete.c */
cbi_consider cbi_consider_uniform_arms, cbi_consider_greedy, cbi_consider_exploring,
    cbi_consider_learner, cbi_consider_arm, cbi_consider_baseline;

/* settings.c */
cbi_consider cbi_consider_uniform_setting, cbi_consider_best_setting, cbi_consider_drawn_setting,
    cbi_consider_learner_setting, cbi_consider_baseline_setting;

/* continuous.c */
cbi_consider cbi_consider_uniform_box, cbi_consider_density, cbi_consider_smoothed,
    cbi_consider_baseline_action;

#endif
