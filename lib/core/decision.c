#include "core/decision.h"

#include <math.h>
#include <stdlib.h>

#include "core/named_rows.h"

static const cbi_format saved_decision = {"CBDECIDE", "decision", 2};

cb_status cb_decision_create(const cb_space *space, cb_decision **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_TRY(cbi_space_check_ready(space));
    size_t length = cbi_padded(cbi_round_length(&space->shape));
    size_t head = cbi_values_for(1, sizeof(cb_decision));
    void *block = cbi_allocate(head + 2 * length, sizeof(double));
    if (!block) {
        return CB_ERROR_MEMORY;
    }
    cb_decision *decision = block;
    double *rows = (double *)block + head;
    decision->shape = space->shape;
    decision->round = cbi_round_of_arm(SIZE_MAX);
    decision->payoff[CBI_PAYOFF_SLOPE] = 1;
    decision->values = rows;
    decision->staged = rows + length;
    cbi_decision_meet(decision, space);
    *out = decision;
    return CB_OK;
}

static void release(cbi_standing *standing) {
    cbi_snapshot_hold(&standing->current, NULL);
    cbi_snapshot_hold(&standing->spare, NULL);
}

void cb_decision_destroy(cb_decision *decision) {
    if (decision) {
        cbi_catalogue_hold(&decision->catalogue, NULL);
        cbi_array_release(&decision->chances);
        cbi_round_release(&decision->round);
        release(&decision->offer);
        release(&decision->record);
        release(&decision->baseline);
        release(&decision->known);
        cbi_snapshot_hold(&decision->spare_outcomes, NULL);
        cbi_knob_table_hold(&decision->knobs, NULL);
        cbi_scratch_release(&decision->scratch);
        free(decision);
    }
}

cb_status cbi_decision_check(const cb_decision *decision, const cbi_shape *shape, const char *owner,
                             bool needs_round) {
    CBI_REQUIRE(decision);
    CBI_TRY(cbi_shape_check(&decision->shape, "decision", shape, owner));
    if (needs_round && !decision->is_set) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the decision is unset; choose into it, or describe a round with "
                        "cb_decision_set_arm or cb_decision_set_action");
    }
    return CB_OK;
}

static void copy_or_zero(double *to, const double *from, size_t count) {
    if (from) {
        cbi_copy(to, from, count);
    } else {
        cbi_zero(to, count);
    }
}

static void keep_round(cb_decision *decision, const cbi_round *round) {
    if (decision->round.outcomes) {
        cbi_snapshot_hold(&decision->spare_outcomes, decision->round.outcomes);
    }
    cbi_round_keep(&decision->round, round);
    decision->is_set = true;
    decision->is_cached = false;
}

void cbi_decision_store(cb_decision *decision, cbi_round round, const double *context,
                        const double *action, const double *trace_values) {
    const cbi_shape *shape = &decision->shape;
    double *own_action = decision->values + shape->context_dim;
    cbi_copy(decision->values, context, shape->context_dim);
    copy_or_zero(own_action, action, shape->action_dim);
    if (!trace_values && shape->kind == CB_SPACE_PRICE) {
        trace_values = decision->payoff;
    }
    copy_or_zero(own_action + shape->action_dim, trace_values, cbi_trace_length(shape));
    round.baseline = decision->baseline.current;
    keep_round(decision, &round);
}

void cbi_decision_restore(cb_decision *decision, const cbi_round *round, const double *values) {
    cbi_copy(decision->values, values, cbi_round_length(&decision->shape));
    keep_round(decision, round);
}

cb_status cbi_decision_check_context(const cb_decision *decision, const double *context,
                                     size_t context_dim) {
    CBI_REQUIRE(decision);
    if (!decision->shape.record_context) {
        CBI_TRY(cbi_check_dim("context_dim", context_dim, decision->shape.context_dim));
        return cbi_check_values("context", context, context_dim);
    }
    if (context || context_dim != CB_RECORD || !decision->record.current) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "this space's contexts are records: give one to cb_decision_offer_context, "
                        "then pass NULL and CB_RECORD as the context and context_dim");
    }
    return CB_OK;
}

/* A round of the standing offers. */
static cbi_round described(const cb_decision *decision, size_t arm) {
    cbi_round round = cbi_round_of_arm(arm);
    round.record = decision->record.current;
    round.offer = cbi_decision_offered(decision);
    round.known = arm != SIZE_MAX ? decision->known.current : NULL;
    return round;
}

static cb_status set_candidate(cb_decision *decision, const double *context, size_t arm) {
    cbi_round round = described(decision, arm);
    if (arm >= round.offer->count) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "arm is %zu, but %zu candidates are on offer", arm,
                        round.offer->count);
    }
    CBI_TRY(cbi_known_check_arm(round.known, arm));
    const double *actions = round.offer->data;
    round.fixed_arm = false;
    cbi_decision_store(decision, round, context, actions + arm * decision->shape.action_dim, NULL);
    return CB_OK;
}

cb_status cb_decision_set_arm(cb_decision *decision, const double *context, size_t context_dim,
                              size_t arm) {
    CBI_TRY(cbi_decision_check_context(decision, context, context_dim));
    size_t arm_count = decision->arm_count;
    bool has_candidates = decision->has_offer && decision->offer.current->kind != CBI_OFFER_ARMS;
    if (arm_count == 0 && has_candidates &&
        (cbi_has_arms(&decision->shape) || cbi_is_ladder(decision->offer.current))) {
        return set_candidate(decision, context, arm);
    }
    if (arm_count == 0) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "arm numbers are unsupported in a space with no "
                        "fixed arms; offer candidates, or use cb_decision_set_action");
    }
    if (arm >= arm_count) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "arm is %zu; it must be from 0 to %zu (for an arm added since, create the "
                        "decision from cb_policy_space)",
                        arm, arm_count - 1);
    }
    const double *action = decision->catalogue->points + arm * decision->shape.action_dim;
    cbi_round round = described(decision, arm);
    round.offer = has_candidates ? NULL : round.offer;
    round.known = has_candidates ? NULL : round.known;
    CBI_TRY(cbi_known_check_arm(round.known, arm));
    cbi_decision_store(decision, round, context, action, NULL);
    return CB_OK;
}

cb_status cb_decision_set_action(cb_decision *decision, const double *context, size_t context_dim,
                                 const double *action, size_t action_dim) {
    CBI_TRY(cbi_decision_check_context(decision, context, context_dim));
    if (decision->shape.record_action) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "coordinates are unsupported where candidates are "
                                              "records; use cb_decision_set_arm");
    }
    if (decision->shape.kind == CB_SPACE_ARMS) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "coordinates are unsupported for unrelated arms; use cb_decision_set_arm");
    }
    CBI_TRY(cbi_check_dim("action_dim", action_dim, decision->shape.action_dim));
    double *setting = decision->staged + decision->shape.context_dim;
    CBI_TRY(decision->knobs ? cbi_check_setting(decision->knobs, "action", action, setting)
                            : cbi_check_values("action", action, action_dim));
    cbi_round round = described(decision, SIZE_MAX);
    if (cbi_is_ladder(round.offer)) {
        for (size_t rung = 0; rung < round.offer->count; rung++) {
            if (((const double *)round.offer->data)[rung] == action[0]) {
                return set_candidate(decision, context, rung);
            }
        }
        round.offer = NULL; /* the price was not chosen from this ladder */
    }
    cbi_decision_store(decision, round, context, decision->knobs ? setting : action, NULL);
    return CB_OK;
}

cb_status cb_decision_set_probability(cb_decision *decision, double probability,
                                      cb_probability_kind kind) {
    CBI_REQUIRE(decision);
    CBI_TRY(cbi_decision_check(decision, &decision->shape, "decision", true));
    CBI_TRY(cbi_check_probability(probability, kind));
    if (kind == CB_PROBABILITY_DENSITY && !cbi_is_continuous(&decision->shape)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "a density is unsupported for %s; it needs a box or a price",
                        cbi_space_kind_text(decision->shape.kind));
    }
    if (kind == CB_PROBABILITY_DENSITY && cbi_is_ladder(decision->round.offer)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "a density is unsupported on a ladder; give the chance of the price");
    }
    decision->round.probability = probability;
    decision->round.probability_kind = kind;
    return CB_OK;
}

cb_status cb_decision_set_position(cb_decision *decision, size_t position) {
    CBI_REQUIRE(decision);
    CBI_TRY(cbi_decision_check(decision, &decision->shape, "decision", true));
    CBI_TRY(cbi_check_size("position", position, 0, CB_MAX_ARMS - 1));
    decision->round.position = position;
    return CB_OK;
}

cb_status cb_decision_set_weight(cb_decision *decision, double weight) {
    CBI_REQUIRE(decision);
    CBI_TRY(cbi_decision_check(decision, &decision->shape, "decision", true));
    if (!(weight >= 1 / CB_MAX_WEIGHT && weight <= CB_MAX_WEIGHT)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "weight is %g; it must be from %g to %g", weight,
                        1 / CB_MAX_WEIGHT, CB_MAX_WEIGHT);
    }
    decision->round.weight = weight;
    return CB_OK;
}

cb_status cb_decision_set_holdout(cb_decision *decision, double share, int held_out) {
    CBI_REQUIRE(decision);
    CBI_TRY(cbi_decision_check(decision, &decision->shape, "decision", true));
    if (!(share >= 1 / CB_MAX_WEIGHT && share <= 1 - 1 / CB_MAX_WEIGHT)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "share is %g; it must be from %g to %g", share,
                        1 / CB_MAX_WEIGHT, 1 - 1 / CB_MAX_WEIGHT);
    }
    decision->round.holdout = share;
    decision->round.is_held_out = held_out != 0;
    return CB_OK;
}

/* Reading works on a stand-in for the decision, and stops at a shape that is not its own. */
typedef struct saved_round {
    const cbi_shape *expected;
    cbi_shape shape;
    cbi_round round;
    double *values;
} saved_round;

static void transfer(cbi_archive *archive, void *object) {
    saved_round *saved = object;
    cbi_shape_transfer(archive, &saved->shape);
    if (!archive->reading ||
        (cbi_archive_loading(archive) &&
         cbi_archive_fits(archive, cbi_shape_check(&saved->shape, "saved decision", saved->expected,
                                                   "decision")))) {
        cbi_round_transfer(archive, &saved->shape, &saved->round, saved->values);
        cbi_round_transfer_sections(archive, &saved->shape, &saved->round);
    }
}

cb_status cb_decision_save(const cb_decision *decision, void *buffer, size_t capacity,
                           size_t *size) {
    CBI_REQUIRE(decision);
    CBI_TRY(cbi_decision_check(decision, &decision->shape, "decision", true));
    saved_round saved = {
        .shape = decision->shape, .round = decision->round, .values = decision->values};
    return cbi_archive_write(&saved_decision, transfer, &saved, buffer, capacity, size);
}

cb_status cb_decision_load(cb_decision *decision, const void *buffer, size_t size) {
    CBI_REQUIRE(decision);
    saved_round saved = {.expected = &decision->shape, .values = decision->staged};
    cb_status status = cbi_archive_read(&saved_decision, transfer, &saved, buffer, size);
    if (status == CB_OK) {
        cbi_decision_restore(decision, &saved.round, saved.values);
    }
    cbi_round_release(&saved.round);
    return status;
}
