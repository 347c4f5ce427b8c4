/* A table's life, its columns and its offers. Its fields are in table_fields.c. */
#include "core/table.h"

#include <stdlib.h>

static cb_table *create_empty(cbi_shape shape, size_t rows) {
    cb_table *table = cbi_allocate(1, sizeof *table);
    if (table) {
        table->shape = shape;
        table->rows = rows;
    }
    return table;
}

cb_status cb_table_create(const cb_space *space, size_t rows, cb_table **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(space);
    CBI_TRY(cbi_check_size("rows", rows, 0, CB_MAX_VALUES));
    cb_table *table = create_empty(space->shape, rows);
    cb_status status = table ? cbi_space_copy(space, &table->space) : CB_ERROR_MEMORY;
    if (status == CB_OK) {
        *out = table;
    } else {
        cb_table_destroy(table);
    }
    return status;
}

void cbi_table_release_field(cbi_table_field *field) {
    cb_record_destroy(field->sample);
    free(field->numbers);
    free(field->starts);
    free(field->hashes.data);
}

void cb_table_destroy(cb_table *table) {
    if (!table) {
        return;
    }
    for (size_t column = 0; column < CBI_COLUMN_COUNT; column++) {
        free(table->columns[column]);
    }
    for (size_t i = 0; i < table->field_count; i++) {
        cbi_table_release_field(&table->fields[i]);
    }
    for (size_t i = 0; i < table->outcome_count; i++) {
        free(table->outcomes[i].values);
    }
    free(table->fields);
    free(table->offer_starts);
    free(table->offered);
    cb_table_destroy(table->candidates);
    cb_space_destroy(table->space);
    free(table);
}

size_t cbi_column_width(const cbi_shape *shape, cb_column column) {
    switch (column) {
    case CB_COLUMN_CONTEXT:
        return shape->context_dim;
    case CB_COLUMN_ACTION:
    case CB_COLUMN_BASELINE_ACTION:
        return shape->action_dim;
    case CB_COLUMN_RANGE:
        return cbi_has_arms(shape) ? 0 : 2 * shape->action_dim;
    case CB_COLUMN_PAYOFF:
        return shape->kind == CB_SPACE_PRICE ? 2 : 0;
    case CB_COLUMN_HOLDOUT:
        return 2;
    default:
        return 1;
    }
}

static void *duplicate(const void *items, size_t count, size_t item_size) {
    void *copy = cbi_allocate(count, item_size);
    return copy && count > 0 ? memcpy(copy, items, count * item_size) : copy;
}

cb_status cb_table_set_column(cb_table *table, cb_column column, const double *values,
                              size_t width) {
    CBI_REQUIRE(table);
    CBI_TRY(cbi_check_size("column", (size_t)column, 0, CBI_COLUMN_COUNT - 1));
    size_t expected = cbi_column_width(&table->shape, column);
    if (expected == 0 || (!table->space && column != CB_COLUMN_ACTION)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "column %d is unsupported in this table, for %s",
                        (int)column, cbi_space_kind_text(table->shape.kind));
    }
    CBI_TRY(cbi_check_dim("width", width, expected));
    CBI_TRY(cbi_check_matrix("values", table->rows, width));
    if (table->rows > 0) {
        CBI_REQUIRE(values);
    }
    double *copy = duplicate(values, table->rows * width, sizeof *values);
    if (!copy) {
        return CB_ERROR_MEMORY;
    }
    free(table->columns[column]);
    table->columns[column] = copy;
    return CB_OK;
}

const double *cb_table_column(const cb_table *table, cb_column column, size_t *width) {
    const double *values =
        table && (size_t)column < CBI_COLUMN_COUNT ? table->columns[column] : NULL;
    if (width) {
        *width = values ? cbi_column_width(&table->shape, column) : 0;
    }
    return values;
}

cb_status cbi_table_check_starts(const cb_table *table, const size_t *starts) {
    if (starts[0] != 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "starts[0] is %zu; it must be 0", starts[0]);
    }
    for (size_t row = 0; row < table->rows; row++) {
        if (starts[row + 1] < starts[row]) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "starts[%zu] is below the one before it", row + 1);
        }
    }
    return cbi_check_size("the number of items", starts[table->rows], 0, CB_MAX_VALUES);
}

static cb_status check_offers(const cb_table *table, const size_t *starts, const size_t *arms,
                              size_t candidate_count) {
    bool takes_candidates =
        table->shape.kind == CB_SPACE_POINTS || table->shape.kind == CB_SPACE_PRICE;
    if (!table->space || !(candidate_count > 0 ? takes_candidates : cbi_has_arms(&table->shape))) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "such offers are unsupported in this table, for %s",
                        cbi_space_kind_text(table->shape.kind));
    }
    CBI_TRY(cbi_check_size("candidate_count", candidate_count, 0, CB_MAX_VALUES));
    CBI_TRY(starts ? cbi_table_check_starts(table, starts) : CB_OK);
    size_t known = candidate_count > 0 ? candidate_count : table->space->arm_count;
    for (size_t i = 0; starts && i < starts[table->rows]; i++) {
        CBI_REQUIRE(arms);
        if (arms[i] >= known) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "arms[%zu] is %zu, but there are %zu to offer", i,
                            arms[i], known);
        }
    }
    return CB_OK;
}

cb_status cb_table_set_offers(cb_table *table, const size_t *starts, const size_t *arms,
                              size_t candidate_count, cb_table **candidates) {
    if (candidates) {
        *candidates = NULL;
    }
    CBI_REQUIRE(table);
    CBI_TRY(check_offers(table, starts, arms, candidate_count));
    size_t *own_starts = starts ? duplicate(starts, table->rows + 1, sizeof *starts) : NULL;
    size_t *offered = starts ? duplicate(arms, starts[table->rows], sizeof *arms) : NULL;
    cb_table *inner = candidate_count > 0 ? create_empty(table->shape, candidate_count) : NULL;
    if ((starts && !(own_starts && offered)) || (candidate_count > 0 && !inner)) {
        free(own_starts);
        free(offered);
        cb_table_destroy(inner);
        return CB_ERROR_MEMORY;
    }
    free(table->offer_starts);
    free(table->offered);
    cb_table_destroy(table->candidates);
    table->offer_starts = own_starts;
    table->offered = offered;
    table->candidates = inner;
    if (candidates) {
        *candidates = inner;
    }
    return CB_OK;
}

const cb_table *cb_table_offers(const cb_table *table, const size_t **starts, const size_t **arms,
                                size_t *candidate_count) {
    const cb_table *candidates = table ? table->candidates : NULL;
    if (starts) {
        *starts = table ? table->offer_starts : NULL;
    }
    if (arms) {
        *arms = table ? table->offered : NULL;
    }
    if (candidate_count) {
        *candidate_count = candidates ? candidates->rows : 0;
    }
    return candidates;
}
