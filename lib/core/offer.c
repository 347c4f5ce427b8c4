#include "core/offer.h"

#include <stdlib.h>

static cb_status check_offer_count(size_t count) {
    if (count == 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "count is 0; at least one arm must be on offer");
    }
    return cbi_check_size("count", count, 1, CB_MAX_ARMS);
}

/* `seen` has a byte for each arm up to the highest. */
static cb_status check_distinct(const size_t *arms, size_t count, unsigned char *seen,
                                size_t highest) {
    memset(seen, 0, highest + 1);
    for (size_t i = 0; i < count; i++) {
        if (seen[arms[i]]++) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "arms[%zu] offers arm %zu a second time", i,
                            arms[i]);
        }
    }
    return CB_OK;
}

cb_status cb_decision_offer_arms(cb_decision *decision, const size_t *arms, size_t count) {
    CBI_REQUIRE(decision);
    if (decision->shape.kind == CB_SPACE_BOX) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "offering arms is unsupported in a box");
    }
    CBI_TRY(check_offer_count(count));
    CBI_REQUIRE(arms);
    size_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        highest = cbi_max(highest, arms[i]);
    }
    CBI_TRY(cbi_check_size("an arm on offer", highest, 0, CB_MAX_ARMS - 1));

    /* The marks of the check go behind both the old offer and the new. */
    size_t kept =
        cbi_max(count, decision->offer_kind == CBI_OFFER_ARMS ? decision->offer_count : 0);
    size_t *list = cbi_grow(decision->offered_arms, &decision->offered_capacity,
                            kept + highest / sizeof *list + 1, sizeof *list);
    if (!list) {
        return CB_ERROR_MEMORY;
    }
    decision->offered_arms = list;
    CBI_TRY(check_distinct(arms, count, (unsigned char *)(list + kept), highest));
    memcpy(list, arms, count * sizeof *list);
    decision->offer_kind = CBI_OFFER_ARMS;
    decision->offer_count = count;
    return CB_OK;
}

cb_status cb_decision_offer_actions(cb_decision *decision, const double *actions, size_t count,
                                    size_t action_dim) {
    CBI_REQUIRE(decision);
    if (decision->shape.kind != CB_SPACE_POINTS) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "offering actions is unsupported for %s; it needs a points space",
                        cbi_space_kind_text(decision->shape.kind));
    }
    CBI_TRY(cbi_check_dim("action_dim", action_dim, decision->shape.action_dim));
    CBI_TRY(check_offer_count(count));
    CBI_TRY(cbi_check_matrix("actions", count, action_dim));
    CBI_TRY(cbi_check_values("actions", actions, count * action_dim));
    CBI_TRY(cbi_array_reserve(&decision->offered_actions, count * action_dim));
    cbi_copy(decision->offered_actions.data, actions, count * action_dim);
    decision->offer_kind = CBI_OFFER_ACTIONS;
    decision->offer_count = count;
    return CB_OK;
}

cb_status cb_decision_offer_all(cb_decision *decision) {
    CBI_REQUIRE(decision);
    decision->offer_kind = CBI_OFFER_ALL;
    return CB_OK;
}

static cb_status check_playable(const cb_space *space, const size_t *arms, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (arms[i] >= space->arm_count) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "arm %zu is on offer, but the policy has %zu arms",
                            arms[i], space->arm_count);
        }
        if (cb_space_is_retired(space, arms[i])) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "arm %zu is on offer, but it is retired", arms[i]);
        }
    }
    return CB_OK;
}

cb_status cbi_offer_resolve(const cb_decision *decision, const cb_space *space, cbi_offer *offer) {
    const cbi_catalogue *catalogue = space->catalogue;
    size_t count = decision->offer_count;
    if (decision->offer_kind == CBI_OFFER_ACTIONS) {
        *offer = (cbi_offer){count, NULL, decision->offered_actions.data, count, false};
        return CB_OK;
    }
    if (decision->offer_kind == CBI_OFFER_ARMS) {
        *offer =
            (cbi_offer){count, decision->offered_arms, catalogue->points, space->arm_count, true};
        return check_playable(space, offer->arms, count);
    }
    *offer = (cbi_offer){space->live_count, space->live, catalogue->points, space->arm_count, true};
    if (offer->count == 0 && space->shape.kind != CB_SPACE_BOX) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "no arm is on offer: %s",
                        space->arm_count > 0
                            ? "all are retired"
                            : "give the candidates with cb_decision_offer_actions");
    }
    return CB_OK;
}
