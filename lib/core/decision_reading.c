/* A decision's round, read back by the host. */
#include <math.h>

#include "core/decision.h"
#include "core/record.h"

const double *cb_decision_context(const cb_decision *decision) {
    bool has_columns = decision && decision->is_set && !decision->shape.record_context;
    return has_columns ? decision->values : NULL;
}

size_t cb_decision_arm(const cb_decision *decision) {
    return decision ? decision->round.arm : SIZE_MAX;
}

const double *cb_decision_action(const cb_decision *decision) {
    bool has_action = decision && decision->is_set && decision->shape.action_dim > 0;
    return has_action ? decision->values + decision->shape.context_dim : NULL;
}

size_t cb_decision_position(const cb_decision *decision) {
    return decision ? decision->round.position : 0;
}

double cb_decision_probability(const cb_decision *decision) {
    return decision ? decision->round.probability : NAN;
}

cb_probability_kind cb_decision_probability_kind(const cb_decision *decision) {
    return decision ? decision->round.probability_kind : CB_PROBABILITY_NONE;
}

double cb_decision_weight(const cb_decision *decision) {
    return decision ? cbi_round_weight(&decision->round) : 1;
}

const double *cb_decision_payoff(const cb_decision *decision) {
    bool has_payoff = decision && decision->is_set && decision->shape.kind == CB_SPACE_PRICE;
    return has_payoff ? cb_decision_action(decision) + 1 : NULL;
}

size_t cb_decision_baseline(const cb_decision *decision, const double **action) {
    const cbi_snapshot *baseline = decision ? decision->round.baseline : NULL;
    if (action) {
        *action = cbi_baseline_action(baseline);
    }
    return cbi_baseline_arm(baseline);
}

double cb_decision_holdout(const cb_decision *decision, int *held_out) {
    if (held_out) {
        *held_out = decision && decision->round.is_held_out;
    }
    return decision ? decision->round.holdout : 0;
}

size_t cb_decision_offered(const cb_decision *decision, const size_t **arms,
                           const double **actions) {
    const cbi_snapshot *offer = decision ? decision->round.offer : NULL;
    if (arms) {
        *arms = offer && offer->kind == CBI_OFFER_ARMS ? offer->data : NULL;
    }
    if (actions) {
        *actions = offer && (offer->kind == CBI_OFFER_ACTIONS || cbi_is_ladder(offer)) ? offer->data
                                                                                       : NULL;
    }
    return offer ? offer->count : 0;
}

cb_status cb_decision_record(const cb_decision *decision, size_t candidate, cb_record *record) {
    CBI_REQUIRE(decision);
    CBI_REQUIRE(record);
    CBI_TRY(cbi_decision_check(decision, &decision->shape, "decision", true));
    bool is_context = candidate == SIZE_MAX;
    const cbi_snapshot *source = is_context ? decision->round.record : decision->round.offer;
    if (!source || source->kind != CBI_OFFER_RECORDS) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "reading a record is unsupported here: %s",
                        is_context ? "the context is not one" : "the candidates are none");
    }
    if (!is_context && candidate >= source->count) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "candidate is %zu, but %zu were on offer", candidate,
                        source->count);
    }
    const uint64_t *words = cbi_snapshot_record(source, is_context ? 0 : candidate);
    uint64_t *copy = cbi_grow(record->words, &record->capacity, (size_t)words[0], sizeof *copy);
    if (!copy) {
        return CB_ERROR_MEMORY;
    }
    record->words = memcpy(copy, words, (size_t)words[0] * sizeof *copy);
    record->field_count = 0;
    cbi_field field;
    for (size_t at = 1; cbi_record_next(words, &at, &field);) {
        record->field_count++;
    }
    return CB_OK;
}
