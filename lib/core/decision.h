/* The inside of a decision. */
#ifndef CBI_CORE_DECISION_H
#define CBI_CORE_DECISION_H

#include "core/arena.h"
#include "core/round.h"

struct cb_decision {
    cbi_shape shape;
    cbi_catalogue *catalogue; /* the arms that cb_decision_set_arm knows */
    size_t arm_count;
    cbi_knob_table *knobs; /* that cb_decision_set_action knows; NULL in other spaces */

    bool is_set;
    cbi_round round;
    double *values; /* the round's row */
    double *staged; /* a second row, where a call works until it knows that it succeeds */

    cbi_standing offer, record, baseline, known;
    cbi_snapshot *spare_outcomes; /* an earlier round's, for the next to fill */
    bool has_offer;               /* else all the space's arms are on offer */
    const size_t *narrowed;
    size_t narrowed_count;
    double payoff[CBI_PAYOFF_VALUES]; /* on offer, in a price space */

    /* The algorithm's to use. What a choice leaves there serves `learn` only on the policy whose
     * catalogue this decision holds, and only while its count of changes is `cached_at`. */
    cbi_scratch scratch;
    uint64_t cached_at;
    bool is_cached;

    cbi_array chances;    /* for cb_policy_distribution, and the check of an offer */
    size_t place_in_call; /* shows a decision given twice to one call */
};

/* The decision comes to know the space's arms as they now are. */
static inline void cbi_decision_meet(cb_decision *decision, const cb_space *space) {
    cbi_catalogue_hold(&decision->catalogue, space->catalogue);
    decision->arm_count = space->arm_count;
    cbi_knob_table_hold(&decision->knobs, space->knob_table);
}

/* The decision is not NULL, has this shape and, if `needs_round`, describes a round. */
cb_status cbi_decision_check(const cb_decision *decision, const cbi_shape *shape, const char *owner,
                             bool needs_round);

/* The context is one that the decision takes: its columns, or NULL and CB_RECORD once a record is
 * on offer. */
cb_status cbi_decision_check_context(const cb_decision *decision, const double *context,
                                     size_t context_dim);

/* The offer that stands, or NULL for all the space's arms. */
static inline cbi_snapshot *cbi_decision_offered(const cb_decision *decision) {
    return decision->has_offer ? decision->offer.current : NULL;
}

/* Until the next offer, calls choose among these arms of the standing one, which keep their
 * numbers. They are distinct and at least one, and the list is borrowed. NULL undoes it. */
static inline void cbi_decision_narrow(cb_decision *decision, const size_t *arms, size_t count) {
    decision->narrowed = arms;
    decision->narrowed_count = count;
}

/* Records a new round, with the baseline that stands and no cached work. `action` and
 * `trace_values` may be NULL for zeros. */
void cbi_decision_store(cb_decision *decision, cbi_round round, const double *context,
                        const double *action, const double *trace_values);

/* Puts back a round that was made earlier, with its own baseline and its row of values. */
void cbi_decision_restore(cb_decision *decision, const cbi_round *round, const double *values);

#endif
