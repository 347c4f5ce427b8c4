/* A table's named outcomes: what each row came to, and what was known of its actions. */
#include <math.h>
#include <stdlib.h>

#include "core/outcomes.h"
#include "core/table.h"

cbi_table_outcome *cbi_table_find_outcome(cb_table *table, const char *name, bool is_known) {
    for (size_t i = 0; i < table->outcome_count; i++) {
        if (table->outcomes[i].is_known == is_known && strcmp(table->outcomes[i].name, name) == 0) {
            return &table->outcomes[i];
        }
    }
    return NULL;
}

cb_status cbi_table_open_outcome(cb_table *table, const char *name, bool is_known, size_t width,
                                 cbi_table_outcome **out) {
    cbi_table_outcome *column = cbi_table_find_outcome(table, name, is_known);
    CBI_TRY(cbi_check_size("the number of columns of outcomes", table->outcome_count + !column, 1,
                           CBI_MOST_TABLE_OUTCOMES));
    CBI_TRY(cbi_check_matrix("values", table->rows, width));
    double *values = cbi_allocate(table->rows * width, sizeof *values);
    if (!values) {
        return CB_ERROR_MEMORY;
    }
    if (!column) {
        column = &table->outcomes[table->outcome_count++];
        memcpy(column->name, name, strlen(name) + 1);
        column->is_known = is_known;
    }
    for (size_t row = 0; row < table->rows; row++) {
        for (size_t i = 0; i < width; i++) {
            values[row * width + i] =
                i < column->width ? column->values[row * column->width + i] : NAN;
        }
    }
    free(column->values);
    column->values = values;
    column->width = width;
    *out = column;
    return CB_OK;
}

cb_status cb_table_set_outcome(cb_table *table, const char *outcome, int known,
                               const double *values, size_t width) {
    CBI_REQUIRE(table);
    CBI_REQUIRE(values);
    if (!table->space) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "outcomes are unsupported in a table of candidates");
    }
    CBI_TRY(outcome || !known ? cbi_check_outcome_name(outcome) : CB_OK);
    CBI_TRY(known ? cbi_check_size("width", width, 1, CB_MAX_ARMS)
                  : cbi_check_dim("width", width, 1));
    cbi_table_outcome *column = NULL;
    CBI_TRY(cbi_table_open_outcome(table, outcome ? outcome : "", known != 0, width, &column));
    cbi_copy(column->values, values, table->rows * width);
    return CB_OK;
}

const char *cb_table_outcome(const cb_table *table, size_t index, int *known, const double **values,
                             size_t *width) {
    const cbi_table_outcome *column =
        table && index < table->outcome_count ? &table->outcomes[index] : NULL;
    if (known) {
        *known = column && column->is_known;
    }
    if (values) {
        *values = column ? column->values : NULL;
    }
    if (width) {
        *width = column ? column->width : 0;
    }
    return column ? column->name : NULL;
}

cb_status cbi_row_give_outcomes(const cbi_row *row, bool known) {
    for (size_t i = 0; i < row->table->outcome_count; i++) {
        const cbi_table_outcome *column = &row->table->outcomes[i];
        const double *values = column->values + row->index * column->width;
        size_t count = column->width;
        while (count > 0 && isnan(values[count - 1])) {
            count--;
        }
        if (known && column->is_known) {
            CBI_TRY(cb_decision_offer_known(row->decision, column->name[0] ? column->name : NULL,
                                            count > 0 ? values : NULL, count));
        } else if (!known && !column->is_known && count > 0) {
            CBI_TRY(cb_decision_set_outcome(row->decision, column->name, values[0]));
        }
    }
    return CB_OK;
}
