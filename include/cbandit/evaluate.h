/* What a target policy would have earned on the rounds that another policy logged. */
#ifndef CBANDIT_EVALUATE_H
#define CBANDIT_EVALUATE_H

#include <cbandit/policy.h>

CB_BEGIN_DECLS

/* It keeps nothing of the log or the target and never changes, so any number of threads may read
 * it. Every logged round needs its probability p; its weight w is the target's probability of the
 * same action over p. */
typedef struct cb_evaluation cb_evaluation;

typedef enum cb_target {
    CB_TARGET_GREEDY = 0,   /* as cb_policy_exploit plays */
    CB_TARGET_EXPLORING = 1 /* as cb_policy_choose plays */
} cb_target;

typedef enum cb_estimator {
    CB_ESTIMATOR_IPS = 0,          /* mean(w r) */
    CB_ESTIMATOR_SNIPS = 1,        /* sum(w r) / sum(w) */
    CB_ESTIMATOR_DOUBLY_ROBUST = 2 /* a reward model fitted on other rounds, corrected by w */
} cb_estimator;

/* Judges a policy as it stands, with all its arms on offer; it learns nothing and takes no draw.
 * A box, and candidates given with each call, are CB_ERROR_UNSUPPORTED. A policy that has learned
 * from these very rounds looks better than it is. */
CB_API cb_status cb_evaluate_policy(const cb_log *log, const cb_policy *policy, cb_target target,
                                    cb_evaluation **out);

/* Judges uniform play over the space's arms that are not retired, or over a bounded box. */
CB_API cb_status cb_evaluate_uniform(const cb_log *log, const cb_space *space, cb_evaluation **out);

/* Judges any target, by the probability that it gives to each logged action, or its density where
 * the round holds one. `count` is the log's size. */
CB_API cb_status cb_evaluate_probabilities(const cb_log *log, const double *probabilities,
                                           size_t count, cb_evaluation **out);

CB_API void cb_evaluation_destroy(cb_evaluation *evaluation);

/* The target's mean reward a round, and an interval around it at a confidence from 0.5 to 0.9999,
 * such as 0.95. Any output may be NULL. SNIPS is CB_ERROR_NUMERIC when every weight is 0. */
CB_API cb_status cb_evaluation_estimate(const cb_evaluation *evaluation, cb_estimator estimator,
                                        double confidence, double *value, double *lower,
                                        double *upper);

/* sum(w)^2 / sum(w^2): how many rounds of the target's own the log is worth. 0 for a null handle.
 */
CB_API double cb_evaluation_effective_size(const cb_evaluation *evaluation);

/* Near 1 when the log covers what the target plays and its probabilities are true. 0 for a null
 * handle. */
CB_API double cb_evaluation_mean_weight(const cb_evaluation *evaluation);

/* NULL, or a sentence on why the estimates should not be trusted, such as too small an effective
 * sample. It is borrowed from the evaluation. */
CB_API const char *cb_evaluation_warning(const cb_evaluation *evaluation);

CB_END_DECLS

#endif
