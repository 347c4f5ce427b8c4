#include "core/outcomes.h"

cb_status cbi_check_outcome_name(const char *outcome) {
    CBI_REQUIRE(outcome);
    return cbi_check_size("the length of an outcome's name",
                          strnlen(outcome, CB_MAX_OUTCOME_LENGTH + 1), 1, CB_MAX_OUTCOME_LENGTH);
}

bool cbi_round_outcome(const cbi_round *round, const char *name, double *value, bool *was_known) {
    const cbi_named_row *given = cbi_named_row_find(round->outcomes, name);
    const cbi_named_row *known = cbi_named_row_find(round->known, name);
    if (was_known) {
        *was_known = known != NULL;
    }
    if (given || known) {
        *value = given ? given->values[0] : known->values[round->arm];
    }
    return given || known;
}

double cbi_round_known_reward(const cbi_round *round) {
    const cbi_named_row *row = cbi_named_row_find(round->known, "");
    return row ? row->values[round->arm] : 0;
}

const double *cbi_request_known(const cbi_request *request, const char *name) {
    const cbi_named_row *row = cbi_named_row_find(request->known, name ? name : "");
    return row ? row->values : NULL;
}

cb_status cb_decision_set_outcome(cb_decision *decision, const char *outcome, double value) {
    CBI_REQUIRE(decision);
    CBI_TRY(cbi_decision_check(decision, &decision->shape, "decision", true));
    CBI_TRY(cbi_check_outcome_name(outcome));
    CBI_TRY(cbi_check_value(outcome, value));
    cbi_standing rows = {decision->round.outcomes, decision->spare_outcomes};
    cb_status status = cbi_named_rows_put(&rows, outcome, &value, 1);
    decision->round.outcomes = rows.current;
    decision->spare_outcomes = rows.spare;
    return status;
}

cb_status cb_decision_offer_known(cb_decision *decision, const char *outcome, const double *values,
                                  size_t count) {
    CBI_REQUIRE(decision);
    if (!cbi_has_arms(&decision->shape) && decision->shape.kind != CB_SPACE_PRICE) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "known values are unsupported for %s; they need a list of actions",
                        cbi_space_kind_text(decision->shape.kind));
    }
    CBI_TRY(outcome ? cbi_check_outcome_name(outcome) : CB_OK);
    CBI_TRY(cbi_check_size("count", count, values ? 1 : 0, CB_MAX_ARMS));
    CBI_TRY(cbi_check_values(outcome ? outcome : "values", values, count));
    return cbi_named_rows_put(&decision->known, outcome ? outcome : "", values, count);
}

const char *cb_decision_outcome(const cb_decision *decision, size_t index, int known,
                                const double **values, size_t *count) {
    const cbi_snapshot *rows = !decision ? NULL
                               : known   ? decision->round.known
                                         : decision->round.outcomes;
    const cbi_named_row *row = cbi_named_row_at(rows, index);
    if (values) {
        *values = row ? row->values : NULL;
    }
    if (count) {
        *count = row ? (size_t)row->count : 0;
    }
    return row ? row->name : NULL;
}
