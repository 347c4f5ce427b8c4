/* What a target policy would have earned on the rounds that another policy logged. */
#ifndef CBANDIT_EVALUATE_H
#define CBANDIT_EVALUATE_H

#include <cbandit/policy.h>

CB_BEGIN_DECLS

/* It borrows nothing from the log or the target and never changes, so any number of threads may
 * read it. A round's weight w is the target's probability of the logged action over the logger's,
 * p. A target meets each round with its logged record, offer and payoff, and fills a slate down to
 * the round's position. With cb_decision_set_weight it counts as so many.
 *
 * Where no round has a probability, cb_evaluate_policy and cb_evaluate_uniform estimate those of
 * discrete actions, and warn. Continuous actions need densities. Values that cannot be such are
 * CB_ERROR_ARGUMENT, and a log that misses most of the target's play is CB_ERROR_NUMERIC.
 * Settings of knobs and prices from a ladder are discrete, and need their probabilities. */
typedef struct cb_evaluation cb_evaluation;

typedef enum cb_target {
    CB_TARGET_GREEDY = 0,    /* as cb_policy_exploit plays */
    CB_TARGET_EXPLORING = 1, /* as cb_policy_choose plays */
    CB_TARGET_LEARNING = 2   /* a replay: a copy chooses, and learns where the log agrees with it */
} cb_target;

typedef enum cb_estimator {
    CB_ESTIMATOR_IPS = 0,          /* mean(w r) */
    CB_ESTIMATOR_SNIPS = 1,        /* sum(w r) / sum(w) */
    CB_ESTIMATOR_DOUBLY_ROBUST = 2 /* a reward model fitted on other rounds, corrected by w */
} cb_estimator;

/* The policy learns nothing and takes no draw. One that has learned from these very rounds looks
 * better than it is. With continuous actions, greedy is cb_evaluate_smoothed with a share of 0.05,
 * exploring needs a policy that has a density, and learning is CB_ERROR_UNSUPPORTED. */
CB_API cb_status cb_evaluate_policy(const cb_log *log, const cb_policy *policy, cb_target target,
                                    cb_evaluation **out);

/* Judges uniform play around a continuous policy's best action, as far as `share` of
 * cb_space_scale to either side. From 1e-6 to 1: less is nearer to the policy, and noisier. */
CB_API cb_status cb_evaluate_smoothed(const cb_log *log, const cb_policy *policy, double share,
                                      cb_evaluation **out);

/* Judges uniform play over what was on offer and is not retired, or over a bounded box. */
CB_API cb_status cb_evaluate_uniform(const cb_log *log, const cb_space *space, cb_evaluation **out);

/* Judges any target, by the probability that it gives to each logged action, or its density where
 * the round holds one; in a slate, conditional or marginal as the log's is. `count` is the log's
 * size. */
CB_API cb_status cb_evaluate_probabilities(const cb_log *log, const double *probabilities,
                                           size_t count, cb_evaluation **out);

/* Judges today's rule, by the baseline that every round must have. With continuous actions it
 * counts the rounds that were held out; in a log with none, it spreads the baseline as greedy does.
 */
CB_API cb_status cb_evaluate_baseline(const cb_log *log, const cb_space *space,
                                      cb_evaluation **out);

/* Judges always playing one of the space's arms. */
CB_API cb_status cb_evaluate_arm(const cb_log *log, const cb_space *space, size_t arm,
                                 cb_evaluation **out);

/* Judges the logger itself, which needs no probabilities: every weight is 1. */
CB_API cb_status cb_evaluate_logger(const cb_log *log, cb_evaluation **out);

/* What the policy earned a round more than today's rule, over the log's rounds that have a share of
 * holdout. The interval holds at every size of the log at once, so one may look after each round
 * and stop when it pleases. It is infinite until there are 20 rewards on each side of the mean. Any
 * output may be NULL. */
CB_API cb_status cb_evaluate_lift(const cb_log *log, double confidence, double *value,
                                  double *lower, double *upper);

CB_API void cb_evaluation_destroy(cb_evaluation *evaluation);

/* The target's mean reward a round, and an interval around it at a confidence from 0.5 to 0.9999,
 * such as 0.95. The value lies among the log's rewards. Any output may be NULL. SNIPS is
 * CB_ERROR_NUMERIC when every weight is 0. */
CB_API cb_status cb_evaluation_estimate(const cb_evaluation *evaluation, cb_estimator estimator,
                                        double confidence, double *value, double *lower,
                                        double *upper);

/* The same for what `first` would earn a round more than `second`. Both were made from one log, and
 * the interval is on the difference round by round, so the luck that they share cancels. */
CB_API cb_status cb_evaluation_difference(const cb_evaluation *first, const cb_evaluation *second,
                                          cb_estimator estimator, double confidence, double *value,
                                          double *lower, double *upper);

/* sum(w)^2 / sum(w^2): how many rounds of the target's own the log is worth. 0 for a null handle.
 */
CB_API double cb_evaluation_effective_size(const cb_evaluation *evaluation);

/* Near 1 when the log covers what the target plays and its probabilities are true. 0 for a null
 * handle. */
CB_API double cb_evaluation_mean_weight(const cb_evaluation *evaluation);

/* The rounds of live play that a replay stands for; otherwise 0. */
CB_API size_t cb_evaluation_rounds_learned(const cb_evaluation *evaluation);

/* NULL, or a line on why the estimates should not be trusted, such as too small an effective
 * sample. It is borrowed from the evaluation. */
CB_API const char *cb_evaluation_warning(const cb_evaluation *evaluation);

CB_END_DECLS

#endif
