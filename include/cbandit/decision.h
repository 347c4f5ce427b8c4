/* One round, owned by the caller and reusable. Many may be in flight. */
#ifndef CBANDIT_DECISION_H
#define CBANDIT_DECISION_H

#include <cbandit/space.h>

CB_BEGIN_DECLS

#define CB_MAX_LIMITS 8          /* of a policy, and named outcomes of a round */
#define CB_MAX_OUTCOME_LENGTH 63 /* bytes in an outcome's name */

/* A decision fits any policy whose space has the same kind and dimensions. One thread at a time
 * may change it, and cb_policy_predict counts as a change. */
typedef struct cb_decision cb_decision;

typedef enum cb_probability_kind {
    CB_PROBABILITY_NONE = 0,      /* unknown: cb_decision_probability is NaN */
    CB_PROBABILITY_EXACT = 1,     /* the chance of this very action */
    CB_PROBABILITY_ESTIMATED = 2, /* that chance, estimated by sampling */
    CB_PROBABILITY_DENSITY = 3,   /* a density over the box */
    CB_PROBABILITY_MARGINAL = 4   /* its chance at this position, whatever stood above */
} cb_probability_kind;

CB_API cb_status cb_decision_create(const cb_space *space, cb_decision **out);

/* Describe a logged or a hypothetical round: by an arm, or by coordinates in a points space or a
 * box. Both clear the probability and the algorithm's own record. The decision knows the arms of
 * the space that it was created from, and of any policy that has chosen into it. Where the space
 * has no fixed arms, `arm` is an index into the candidates on offer. */
CB_API cb_status cb_decision_set_arm(cb_decision *decision, const double *context,
                                     size_t context_dim, size_t arm);
CB_API cb_status cb_decision_set_action(cb_decision *decision, const double *context,
                                        size_t context_dim, const double *action,
                                        size_t action_dim);

/* The chance with which a logged round was played: in (0, 1], or any positive density. */
CB_API cb_status cb_decision_set_probability(cb_decision *decision, double probability,
                                             cb_probability_kind kind);

/* Where the round's action was shown, the top being 0. cb_policy_choose_top numbers its decisions,
 * and every other call that makes a round gives 0; set it afterwards if the page differed. */
CB_API cb_status cb_decision_set_position(cb_decision *decision, size_t position);

/* The round is learned as so many like it, as when only one failure in ten is kept. Every call that
 * makes a round gives 1. Logs and saved bytes keep the weight, and an evaluation counts the round
 * as so many. hkucb, price, surface, knobs, trust, ekucb and linucb learn weights, with or without
 * records; the rest refuse them. */
CB_API cb_status cb_decision_set_weight(cb_decision *decision, double weight);

/* What the round came to, given before it is learned. The outcome is one that the policy has a
 * limit on. A second value replaces the first, and every call that makes a round clears them all.
 */
CB_API cb_status cb_decision_set_outcome(cb_decision *decision, const char *outcome, double value);

/* What later calls may choose from into this decision; an offer stands until the next. Either
 * some of the space's arms, each once, or candidates by their coordinates (count x action_dim,
 * in a points space, or a ladder of prices), in which case the arm chosen is a row of `actions`. A
 * new decision offers every arm that is not retired, as it does after cb_decision_offer_all. */
CB_API cb_status cb_decision_offer_arms(cb_decision *decision, const size_t *arms, size_t count);
CB_API cb_status cb_decision_offer_actions(cb_decision *decision, const double *actions,
                                           size_t count, size_t action_dim);
CB_API cb_status cb_decision_offer_all(cb_decision *decision);

/* Narrows a box or a price to its overlap with this range, until the next range or
 * cb_decision_offer_all. Each lower is below its upper, and either may be infinite.
 *
 * It narrows knobs too. There equal bounds pin a knob wherever it applies, and two NaNs leave it
 * free. */
CB_API cb_status cb_decision_offer_range(cb_decision *decision, const double *lower,
                                         const double *upper, size_t action_dim);

/* In a price space, a won round pays offset + slope * action: -cost and 1 for a price, the value
 * and -1 for a first-price bid. They are 0 and 1 at first, and stand until the next payoff. A round
 * keeps those that stood when it was chosen or described. The slope is not 0, and a policy refuses
 * one whose sign is not that of the rounds that it has learned. */
CB_API cb_status cb_decision_offer_payoff(cb_decision *decision, double offset, double slope);

/* An outcome that is known beforehand, for each action on offer. With a NULL name, a known part of
 * the reward, such as minus a fee; the reward that is learned includes it. It stands until the next
 * of that name, and NULL with 0 withdraws it.
 *
 * `values` is indexed as the arm chosen is: it has one for every arm of the space, even if only
 * some are on offer, or else one for each candidate or each price of a ladder. A slate reads those
 * of decisions[0]. */
CB_API cb_status cb_decision_offer_known(cb_decision *decision, const char *outcome,
                                         const double *values, size_t count);

/* Candidates, where action_dim is CB_RECORD. The arm chosen is an index into `candidates`. */
CB_API cb_status cb_decision_offer_records(cb_decision *decision,
                                           const cb_record *const *candidates, size_t count);

/* The context, where context_dim is CB_RECORD; it too stands until the next. Every call that takes
 * a context is then given NULL and CB_RECORD. cb_policy_choose_top reads that of decisions[0], and
 * cb_policy_choose_batch each decision's own. */
CB_API cb_status cb_decision_offer_context(cb_decision *decision, const cb_record *context);

/* What today's rule would play this round: an arm or a candidate, with NULL and 0; or else an
 * action, with any arm. It stands until the next, and the round keeps it. SIZE_MAX with NULL and 0
 * withdraws it. Each decision of a slate has its own. Choosing refuses one that is not on offer. */
CB_API cb_status cb_decision_offer_baseline(cb_decision *decision, size_t arm, const double *action,
                                            size_t action_dim);

/* Describes a logged round as part of an experiment: it had the chance `share`, above 0 and below
 * 1, of being left to today's rule, and was if `held_out` is not 0. A service notes this by itself.
 */
CB_API cb_status cb_decision_set_holdout(cb_decision *decision, double share, int held_out);

/* For a null or unset decision, or a field that does not apply, the arm is SIZE_MAX, the position
 * 0, a pointer NULL and the probability NaN. Pointers are borrowed from the decision. */
CB_API const double *cb_decision_context(const cb_decision *decision);
CB_API size_t cb_decision_arm(const cb_decision *decision);
CB_API const double *cb_decision_action(const cb_decision *decision);
CB_API size_t cb_decision_position(const cb_decision *decision);
CB_API double cb_decision_probability(const cb_decision *decision);
CB_API cb_probability_kind cb_decision_probability_kind(const cb_decision *decision);
CB_API double cb_decision_weight(const cb_decision *decision);        /* 1 unless it was set */
CB_API const double *cb_decision_payoff(const cb_decision *decision); /* the offset and the slope */

/* The round's baseline: it returns the arm, or else *action receives the action. In these four
 * calls any output may be NULL. */
CB_API size_t cb_decision_baseline(const cb_decision *decision, const double **action);

/* The name of one of the round's outcomes, or NULL past the last. *values receives *count values:
 * the one that was set, or if `known` is not 0 those that were on offer. The known part of the
 * reward has the name "". */
CB_API const char *cb_decision_outcome(const cb_decision *decision, size_t index, int known,
                                       const double **values, size_t *count);

/* The round's share of holdout, or 0 outside an experiment. */
CB_API double cb_decision_holdout(const cb_decision *decision, int *held_out);

/* The size of the offer that the round was made from, or 0 if that was the whole space. *arms
 * receives arms, and *actions rows of coordinates: for a range its lower and its upper corner. Both
 * are NULL for records. A round of a ladder has an arm, and one of a range has none. */
CB_API size_t cb_decision_offered(const cb_decision *decision, const size_t **arms,
                                  const double **actions);

/* Copies one of the round's candidates into `record`; for SIZE_MAX, its context. */
CB_API cb_status cb_decision_record(const cb_decision *decision, size_t candidate,
                                    cb_record *record);

/* Turns the round, with its position, its baseline and the offer that it was made from, into bytes
 * that can wait for the reward. *size receives the bytes needed, and a NULL buffer asks for that
 * alone. */
CB_API cb_status cb_decision_save(const cb_decision *decision, void *buffer, size_t capacity,
                                  size_t *size);

/* Puts a saved round into a decision of the same kind of space and dimensions. The offers that
 * stand in that decision stay. */
CB_API cb_status cb_decision_load(cb_decision *decision, const void *buffer, size_t size);

CB_API void cb_decision_destroy(cb_decision *decision);

CB_END_DECLS

#endif
