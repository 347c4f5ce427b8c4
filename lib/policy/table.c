/* The driver's calls that answer for many rows of a table. */
#include <math.h>

#include "core/table.h"
#include "policy/policy.h"

/* The outputs move on with each row. */
typedef struct best_actions {
    const cb_policy *policy;
    size_t *arms;
    double *actions;
} best_actions;

static cb_status exploit_row(const cbi_row *row, void *state) {
    best_actions *self = state;
    size_t dim = row->table->shape.action_dim;
    CBI_TRY(cb_policy_exploit(self->policy, row->context, row->context_dim, row->decision));
    if (self->arms) {
        *self->arms++ = cb_decision_arm(row->decision);
    }
    if (self->actions) {
        cbi_copy(self->actions, cb_decision_action(row->decision), dim);
        self->actions += dim;
    }
    return CB_OK;
}

cb_status cb_policy_exploit_table(const cb_policy *policy, const cb_table *table, size_t first,
                                  size_t count, size_t *arms, double *actions) {
    CBI_REQUIRE(policy);
    return cbi_table_visit(table, &policy->space->shape, "policy", first, count, exploit_row,
                           &(best_actions){policy, arms, actions});
}

typedef struct predictions {
    const cb_policy *policy;
    size_t columns;
    double *means, *widths;
} predictions;

static cb_status predict_offer(const cbi_row *row, const predictions *self) {
    if (row->offer_count == 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "it has no action, and neither arms nor candidates");
    }
    bool has_candidates = row->table->candidates != NULL;
    for (size_t i = 0; i < row->offer_count; i++) {
        size_t arm = row->offered && !has_candidates ? row->offered[i] : i;
        if (arm >= self->columns) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "columns is %zu, but arm %zu is on offer",
                            self->columns, arm);
        }
        if (has_candidates || !cb_space_is_retired(self->policy->space, arm)) {
            CBI_TRY(cbi_row_set_arm(row, arm));
            CBI_TRY(cb_policy_predict(self->policy, row->decision, &self->means[arm],
                                      &self->widths[arm]));
        }
    }
    return CB_OK;
}

static cb_status predict_row(const cbi_row *row, void *state) {
    predictions *self = state;
    for (size_t j = 0; j < self->columns; j++) {
        self->means[j] = self->widths[j] = NAN;
    }
    if (row->table->columns[CB_COLUMN_ARM] || row->table->columns[CB_COLUMN_ACTION]) {
        CBI_TRY(cbi_row_describe(row));
        CBI_TRY(cb_policy_predict(self->policy, row->decision, self->means, self->widths));
    } else {
        CBI_TRY(predict_offer(row, self));
    }
    self->means += self->columns;
    self->widths += self->columns;
    return CB_OK;
}

cb_status cb_policy_predict_table(const cb_policy *policy, const cb_table *table, size_t first,
                                  size_t count, size_t columns, double *means, double *widths) {
    CBI_REQUIRE(policy);
    CBI_REQUIRE(means);
    CBI_REQUIRE(widths);
    CBI_TRY(cbi_check_size("columns", columns, 1, CB_MAX_ARMS));
    return cbi_table_visit(table, &policy->space->shape, "policy", first, count, predict_row,
                           &(predictions){policy, columns, means, widths});
}
