#include "core/offer.h"

#include <math.h>

#include "core/record.h"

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

static cb_status put_on_offer(cb_decision *decision) {
    cbi_standing_swap(&decision->offer);
    decision->has_offer = true;
    cbi_decision_narrow(decision, NULL, 0);
    return CB_OK;
}

static cb_status check_no_records(const cb_decision *decision) {
    CBI_REQUIRE(decision);
    return decision->shape.record_action
               ? CBI_FAIL(CB_ERROR_UNSUPPORTED,
                          "this space's candidates are records; use cb_decision_offer_records")
               : CB_OK;
}

cb_status cb_decision_offer_arms(cb_decision *decision, const size_t *arms, size_t count) {
    CBI_TRY(check_no_records(decision));
    if (!cbi_has_arms(&decision->shape)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "offering arms is unsupported in %s",
                        cbi_space_kind_text(decision->shape.kind));
    }
    CBI_TRY(check_offer_count(count));
    CBI_REQUIRE(arms);
    size_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        highest = cbi_max(highest, arms[i]);
    }
    CBI_TRY(cbi_check_size("an arm on offer", highest, 0, CB_MAX_ARMS - 1));

    CBI_TRY(cbi_array_reserve(&decision->chances, highest / sizeof(double) + 1));
    CBI_TRY(check_distinct(arms, count, (unsigned char *)decision->chances.data, highest));
    CBI_TRY(cbi_snapshot_open(&decision->offer.spare, CBI_OFFER_ARMS, count, count));
    memcpy(decision->offer.spare->data, arms, count * sizeof *arms);
    return put_on_offer(decision);
}

cb_status cb_decision_offer_actions(cb_decision *decision, const double *actions, size_t count,
                                    size_t action_dim) {
    CBI_TRY(check_no_records(decision));
    bool is_ladder = decision->shape.kind == CB_SPACE_PRICE;
    if (decision->shape.kind != CB_SPACE_POINTS && !is_ladder) {
        return CBI_FAIL(
            CB_ERROR_UNSUPPORTED,
            "offering actions is unsupported for %s; it needs a points space or a price",
            cbi_space_kind_text(decision->shape.kind));
    }
    CBI_TRY(cbi_check_dim("action_dim", action_dim, decision->shape.action_dim));
    CBI_TRY(check_offer_count(count));
    CBI_TRY(cbi_check_matrix("actions", count, action_dim));
    CBI_TRY(cbi_check_values("actions", actions, count * action_dim));
    CBI_TRY(cbi_snapshot_open(&decision->offer.spare,
                              is_ladder ? CBI_OFFER_LADDER : CBI_OFFER_ACTIONS, count,
                              count * action_dim));
    cbi_copy(decision->offer.spare->data, actions, count * action_dim);
    return put_on_offer(decision);
}

static cb_status copy_records(cbi_snapshot **slot, const cb_record *const *records, size_t count) {
    size_t size = count;
    for (size_t i = 0; i < count; i++) {
        if (!records[i]) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "candidates[%zu] is NULL", i);
        }
        size += (size_t)records[i]->words[0];
    }
    CBI_TRY(cbi_check_size("the number of values on offer", size, 0, CB_MAX_VALUES));
    CBI_TRY(cbi_snapshot_open(slot, CBI_OFFER_RECORDS, count, size));
    uint64_t *words = (*slot)->data;
    for (size_t i = 0, at = count; i < count; at += (size_t)records[i++]->words[0]) {
        words[i] = at;
        memcpy(words + at, records[i]->words, (size_t)records[i]->words[0] * sizeof *words);
    }
    return CB_OK;
}

cb_status cb_decision_offer_records(cb_decision *decision, const cb_record *const *candidates,
                                    size_t count) {
    CBI_REQUIRE(decision);
    if (!decision->shape.record_action) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "offering records is unsupported here; it needs a "
                                              "points space whose action_dim is CB_RECORD");
    }
    CBI_TRY(cbi_check_size("count", count, 1, CB_MAX_CANDIDATES));
    CBI_REQUIRE(candidates);
    CBI_TRY(copy_records(&decision->offer.spare, candidates, count));
    return put_on_offer(decision);
}

cb_status cb_decision_offer_context(cb_decision *decision, const cb_record *context) {
    CBI_REQUIRE(decision);
    if (!decision->shape.record_context) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "a record as the context is unsupported here; it "
                                              "needs a space whose context_dim is CB_RECORD");
    }
    CBI_REQUIRE(context);
    CBI_TRY(copy_records(&decision->record.spare, &context, 1));
    cbi_standing_swap(&decision->record);
    return CB_OK;
}

/* A range is kept as two actions, its corners. */
cb_status cb_decision_offer_range(cb_decision *decision, const double *lower, const double *upper,
                                  size_t action_dim) {
    CBI_REQUIRE(decision);
    if (cbi_has_arms(&decision->shape)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "a range is unsupported for %s; it needs a box, a price or knobs",
                        cbi_space_kind_text(decision->shape.kind));
    }
    CBI_TRY(cbi_check_dim("action_dim", action_dim, decision->shape.action_dim));
    CBI_REQUIRE(lower);
    CBI_REQUIRE(upper);
    if (decision->knobs) {
        CBI_TRY(cbi_snapshot_open(&decision->offer.spare, CBI_OFFER_ACTIONS, 2, 2 * action_dim));
        CBI_TRY(cbi_knobs_narrow(decision->knobs, lower, upper, decision->offer.spare->data));
        return put_on_offer(decision);
    }
    for (size_t i = 0; i < action_dim; i++) {
        if (!(lower[i] < upper[i])) {
            return CBI_FAIL(
                CB_ERROR_ARGUMENT,
                "the range's lower[%zu] is %g and upper[%zu] is %g; lower must be below upper", i,
                lower[i], i, upper[i]);
        }
    }
    CBI_TRY(cbi_snapshot_open(&decision->offer.spare, CBI_OFFER_ACTIONS, 2, 2 * action_dim));
    double *corners = decision->offer.spare->data;
    for (size_t i = 0; i < action_dim; i++) {
        corners[i] = cbi_clamp(lower[i], -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
        corners[action_dim + i] = cbi_clamp(upper[i], -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
    }
    return put_on_offer(decision);
}

cb_status cb_decision_offer_payoff(cb_decision *decision, double offset, double slope) {
    CBI_REQUIRE(decision);
    if (decision->shape.kind != CB_SPACE_PRICE) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "a payoff is unsupported for %s; it needs a price space",
                        cbi_space_kind_text(decision->shape.kind));
    }
    CBI_TRY(cbi_check_value("offset", offset));
    CBI_TRY(cbi_check_value("slope", slope));
    if (slope == 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "slope is 0; it must be positive for a price, or negative for a bid");
    }
    decision->payoff[CBI_PAYOFF_OFFSET] = offset;
    decision->payoff[CBI_PAYOFF_SLOPE] = slope;
    return CB_OK;
}

static cb_status check_baseline(const cb_decision *decision, size_t arm, const double *action,
                                size_t action_dim) {
    const cbi_shape *shape = &decision->shape;
    if (action || action_dim > 0 ||
        !(cbi_has_arms(shape) || cbi_is_ladder(cbi_decision_offered(decision)))) {
        if (shape->action_dim == 0) {
            return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                            "a baseline with coordinates is unsupported here; "
                            "give its arm, with NULL and 0");
        }
        CBI_TRY(cbi_check_dim("action_dim", action_dim, shape->action_dim));
        return decision->knobs
                   ? cbi_check_setting(decision->knobs, "the baseline's action", action, NULL)
                   : cbi_check_values("action", action, action_dim);
    }
    size_t known = shape->kind == CB_SPACE_ARMS ? decision->arm_count : CB_MAX_ARMS;
    return arm < known ? CB_OK
                       : CBI_FAIL(CB_ERROR_ARGUMENT, "arm is %zu; it must be from 0 to %zu", arm,
                                  known - 1);
}

cb_status cb_decision_offer_baseline(cb_decision *decision, size_t arm, const double *action,
                                     size_t action_dim) {
    CBI_REQUIRE(decision);
    cbi_standing *baseline = &decision->baseline;
    if (arm == SIZE_MAX && !action && action_dim == 0) {
        cbi_snapshot_hold(&baseline->current, NULL);
        return CB_OK;
    }
    CBI_TRY(check_baseline(decision, arm, action, action_dim));
    cbi_offer_kind kind = decision->knobs ? CBI_OFFER_SETTING
                          : action        ? CBI_OFFER_ACTIONS
                                          : CBI_OFFER_ARMS;
    CBI_TRY(cbi_snapshot_open(&baseline->spare, kind, 1, action ? action_dim : 1));
    if (decision->knobs) {
        CBI_TRY(cbi_check_setting(decision->knobs, "action", action, baseline->spare->data));
    } else if (action) {
        cbi_copy(baseline->spare->data, action, action_dim);
    } else {
        *(size_t *)baseline->spare->data = arm;
    }
    cbi_standing_swap(baseline);
    return CB_OK;
}

size_t cbi_offer_find_baseline(const cbi_offer *offer, const cbi_snapshot *baseline) {
    const double *action = cbi_baseline_action(baseline);
    size_t named = cbi_baseline_arm(baseline);
    if (!action && !offer->arms) {
        return named < offer->count ? named : SIZE_MAX;
    }
    for (size_t candidate = 0; candidate < offer->count; candidate++) {
        size_t arm = cbi_offer_arm(offer, candidate);
        bool is_same = action || arm == named;
        for (size_t i = 0; action && is_same && i < baseline->size; i++) {
            is_same = offer->points[arm * baseline->size + i] == action[i];
        }
        if (is_same) {
            return candidate;
        }
    }
    return SIZE_MAX;
}

bool cbi_offer_holds(const cbi_offer *offer, const cb_space *space, const double *action) {
    for (size_t i = 0; i < space->shape.action_dim; i++) {
        if (!isnan(action[i]) && action[i] != cbi_offer_clip(offer, space, i, action[i])) {
            return false;
        }
    }
    return true;
}

cb_status cbi_offer_check_baseline(const cbi_offer *offer, const cb_space *space,
                                   const cbi_snapshot *baseline) {
    const double *action = cbi_baseline_action(baseline);
    if (!baseline || cbi_offer_find_baseline(offer, baseline) != SIZE_MAX) {
        return CB_OK;
    }
    if (!action) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the baseline, arm %zu, is not on offer",
                        cbi_baseline_arm(baseline));
    }
    if (offer->count > 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the baseline is not on offer: no candidate has its coordinates (%g%s)",
                        action[0], baseline->size > 1 ? ", ..." : "");
    }
    CBI_TRY(space->knobs ? cbi_check_played_setting(space->knob_table, action) : CB_OK);
    for (size_t i = 0; i < baseline->size; i++) {
        double nearest = cbi_offer_clip(offer, space, i, action[i]);
        if (!isnan(action[i]) && action[i] != nearest) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "the baseline is not on offer: its action[%zu]%s%.64s is %g, and the "
                            "nearest allowed is %g",
                            i, space->knobs ? " for knob " : "",
                            space->knobs ? space->knobs[i].name : "", action[i], nearest);
        }
    }
    return CB_OK;
}

cb_status cb_decision_offer_all(cb_decision *decision) {
    CBI_REQUIRE(decision);
    decision->has_offer = false;
    cbi_decision_narrow(decision, NULL, 0);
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

static cb_status resolve_range(const cbi_snapshot *corners, const cb_space *box, cbi_offer *offer) {
    size_t sides = box->shape.action_dim;
    const double *lower = corners ? corners->data : NULL, *upper = lower ? lower + sides : NULL;
    for (size_t i = 0; lower && i < sides; i++) {
        const cbi_knob *knob = box->knobs ? &box->knobs[i] : NULL;
        if (knob && !(cbi_knob_takes(knob, lower[i]) && cbi_knob_takes(knob, upper[i]) &&
                      lower[i] <= upper[i])) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "the range on offer was made for another knob than \"%.64s\"; create "
                            "the decision from cb_policy_space",
                            knob->name);
        }
        if (!knob && !(cbi_space_clip(box, i, lower[i]) < cbi_space_clip(box, i, upper[i]))) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "the range on offer is empty: along side %zu it runs from %g to %g, "
                            "and the space from %g to %g",
                            i, lower[i], upper[i], box->lower[i], box->upper[i]);
        }
    }
    *offer = (cbi_offer){.fixed = true, .lower = lower, .upper = upper};
    return CB_OK;
}

static cb_status resolve_ladder(const cbi_snapshot *ladder, const cb_space *space,
                                cbi_offer *offer) {
    const double *prices = ladder->data;
    for (size_t i = 0; i < ladder->count; i++) {
        if (prices[i] < space->lower[0] || prices[i] > space->upper[0]) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "price %zu of the ladder is %g; it must be from %g to %g", i, prices[i],
                            space->lower[0], space->upper[0]);
        }
    }
    *offer = (cbi_offer){ladder->count, NULL, prices, ladder->count, .fixed = false};
    return CB_OK;
}

cb_status cbi_offer_resolve(const cb_decision *decision, const cb_space *space, cbi_offer *offer) {
    const cbi_snapshot *standing = cbi_decision_offered(decision);
    if (!cbi_has_arms(&space->shape)) {
        return cbi_is_ladder(standing) ? resolve_ladder(standing, space, offer)
                                       : resolve_range(standing, space, offer);
    }
    *offer = (cbi_offer){space->live_count, space->live, space->catalogue->points, space->arm_count,
                         .fixed = true};
    if (standing && standing->kind == CBI_OFFER_ARMS) {
        offer->count = standing->count;
        offer->arms = standing->data;
    } else if (standing) {
        *offer = (cbi_offer){standing->count, NULL, standing->data, standing->count,
                             .records = standing->kind == CBI_OFFER_RECORDS ? standing : NULL};
    }
    if (decision->narrowed) {
        offer->count = decision->narrowed_count;
        offer->arms = decision->narrowed;
    }
    if (offer->count == 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "no arm is on offer: %s",
                        space->arm_count > 0 ? "all are retired"
                        : space->shape.record_action
                            ? "give the candidates with cb_decision_offer_records"
                            : "give the candidates with cb_decision_offer_actions");
    }
    return offer->fixed && offer->arms && offer->arms != space->live
               ? check_playable(space, offer->arms, offer->count)
               : CB_OK;
}
