/* The inside of a decision. */
#ifndef CBI_CORE_DECISION_H
#define CBI_CORE_DECISION_H

#include "core/arena.h"
#include "core/round.h"

typedef enum cbi_offer_kind { CBI_OFFER_ALL, CBI_OFFER_ARMS, CBI_OFFER_ACTIONS } cbi_offer_kind;

struct cb_decision {
    cbi_shape shape;
    cbi_catalogue *catalogue; /* the arms that cb_decision_set_arm knows */
    size_t arm_count;

    bool is_set;
    cbi_round round;
    double *values; /* the round's row */
    double *staged; /* a second row, where a call works until it knows that it succeeds */

    cbi_offer_kind offer_kind;
    size_t offer_count;
    size_t *offered_arms;
    size_t offered_capacity;
    cbi_array offered_actions;

    /* The algorithm's to use. What a choice leaves there serves `learn` only on the policy whose
     * catalogue this decision holds, and only while its count of changes is `cached_at`. */
    cbi_scratch scratch;
    uint64_t cached_at;
    bool is_cached;

    cbi_array chances;    /* for cb_policy_distribution */
    size_t place_in_call; /* shows a decision given twice to one call */
};

/* The decision comes to know the space's arms as they now are. */
static inline void cbi_decision_meet(cb_decision *decision, const cb_space *space) {
    cbi_catalogue_hold(&decision->catalogue, space->catalogue);
    decision->arm_count = space->arm_count;
}

/* The decision is not NULL, has this shape and, if `needs_round`, describes a round. */
cb_status cbi_decision_check(const cb_decision *decision, const cbi_shape *shape, const char *owner,
                             bool needs_round);

/* Records a round, with no cached work. `action` and `record_values` may be NULL for zeros. */
void cbi_decision_store(cb_decision *decision, cbi_round round, const double *context,
                        const double *action, const double *record_values);

#endif
