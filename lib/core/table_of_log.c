/* A log's rounds, turned into columns. */
#include <math.h>
#include <stdlib.h>

#include "core/log.h"
#include "core/outcomes.h"
#include "core/table.h"

static void fill_with_nan(double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] = NAN;
    }
}

/* A column comes into being with its first value, so the table lacks those that no round has. */
static cb_status put(cb_table *table, cb_column column, size_t row, const double *values) {
    size_t width = cbi_column_width(&table->shape, column);
    if (!values || width == 0) {
        return CB_OK;
    }
    if (!table->columns[column]) {
        CBI_TRY(cbi_check_matrix("a column", table->rows, width));
        table->columns[column] = cbi_allocate(table->rows * width, sizeof(double));
        if (!table->columns[column]) {
            return CB_ERROR_MEMORY;
        }
        fill_with_nan(table->columns[column], table->rows * width);
    }
    cbi_copy(table->columns[column] + row * width, values, width);
    return CB_OK;
}

static cb_status put_if(bool has, cb_table *table, cb_column column, size_t row, double value) {
    return put(table, column, row, has ? &value : NULL);
}

static cb_status find_field(cb_table *table, const cbi_field *field, cbi_table_field **found) {
    size_t place = cbi_table_place_of(table, field->key);
    size_t width = cbi_is_numeric(field->type) ? field->count : 0;
    if (place == table->field_count || table->fields[place].key != field->key) {
        char name[CB_MAX_NAME_LENGTH + 1];
        cbi_field_name(field, name);
        cbi_table_field added;
        cb_status status = cbi_table_open_field(table, name, field->type, width, &added);
        CBI_TRY(cbi_table_keep_field(table, name, &added, status));
        fill_with_nan(table->fields[place].numbers, table->rows * width);
    }
    *found = &table->fields[place];
    if ((*found)->type != field->type || (*found)->width != width) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "field \"%s\" is %s, and has another type or length in an earlier round",
                        (*found)->name, cbi_field_type_text(field->type));
    }
    return CB_OK;
}

/* Until sum_counts, starts[row + 1] is the number of the row's hashes. */
static cb_status put_record(cb_table *table, size_t row, const uint64_t *record) {
    cbi_field field;
    for (size_t at = 1; cbi_record_next(record, &at, &field);) {
        cbi_table_field *column = NULL;
        CBI_TRY(find_field(table, &field, &column));
        if (column->numbers) {
            memcpy(column->numbers + row * field.count, field.values, field.count * sizeof(double));
        } else {
            CBI_TRY(cbi_table_append_hashes(column, field.values, field.count));
            column->starts[row + 1] = field.count;
        }
    }
    return CB_OK;
}

static void sum_counts(cb_table *table) {
    for (size_t i = 0; table && i < table->field_count; i++) {
        size_t *starts = table->fields[i].starts;
        for (size_t row = 0; starts && row < table->rows; row++) {
            starts[row + 1] += starts[row];
        }
    }
}

static cb_status put_outcomes(cb_table *table, size_t row, const cbi_snapshot *rows,
                              bool is_known) {
    const cbi_named_row *named = NULL;
    for (size_t i = 0; (named = cbi_named_row_at(rows, i)); i++) {
        size_t count = (size_t)named->count;
        cbi_table_outcome *column = cbi_table_find_outcome(table, named->name, is_known);
        if (!column || column->width < count) {
            CBI_TRY(cbi_table_open_outcome(table, named->name, is_known, count, &column));
        }
        cbi_copy(column->values + row * column->width, named->values, count);
    }
    return CB_OK;
}

static cb_status put_round(cb_table *table, const cb_log *log, size_t row) {
    const cbi_round *round = &log->entries[row].round;
    const double *context = cbi_log_values(log, row), *action = context + log->shape.context_dim;
    const double holdout[] = {round->holdout, round->is_held_out};
    size_t baseline = cbi_baseline_arm(round->baseline);
    bool has_probability = round->probability_kind != CB_PROBABILITY_NONE;
    bool has_range = round->offer && !cbi_has_arms(&log->shape) && !cbi_is_ladder(round->offer);
    CBI_TRY(round->record ? put_record(table, row, cbi_snapshot_record(round->record, 0)) : CB_OK);
    CBI_TRY(put(table, CB_COLUMN_CONTEXT, row, context));
    CBI_TRY(put_if(round->arm != SIZE_MAX, table, CB_COLUMN_ARM, row, (double)round->arm));
    CBI_TRY(put(table, CB_COLUMN_ACTION, row, action));
    CBI_TRY(put(table, CB_COLUMN_REWARD, row, &log->entries[row].reward));
    CBI_TRY(put_if(has_probability, table, CB_COLUMN_PROBABILITY, row, round->probability));
    CBI_TRY(
        put_if(has_probability, table, CB_COLUMN_PROBABILITY_KIND, row, round->probability_kind));
    CBI_TRY(put_if(round->weight > 0, table, CB_COLUMN_WEIGHT, row, round->weight));
    CBI_TRY(put_if(round->position > 0, table, CB_COLUMN_POSITION, row, (double)round->position));
    CBI_TRY(put(table, CB_COLUMN_PAYOFF, row, action + log->shape.action_dim));
    CBI_TRY(put(table, CB_COLUMN_RANGE, row, has_range ? round->offer->data : NULL));
    CBI_TRY(put_if(baseline != SIZE_MAX, table, CB_COLUMN_BASELINE_ARM, row, (double)baseline));
    CBI_TRY(put(table, CB_COLUMN_BASELINE_ACTION, row, cbi_baseline_action(round->baseline)));
    CBI_TRY(put_outcomes(table, row, round->known, true));
    CBI_TRY(put_outcomes(table, row, round->outcomes, false));
    return put(table, CB_COLUMN_HOLDOUT, row, round->holdout > 0 ? holdout : NULL);
}

/* A log's rounds share an offer that repeats, and so its candidates are listed once. */
static bool brings_candidates(const cb_log *log, size_t row) {
    const cbi_snapshot *offer = log->entries[row].round.offer;
    return offer && offer->kind != CBI_OFFER_ARMS &&
           (row == 0 || offer != log->entries[row - 1].round.offer);
}

static cb_status count_offers(const cb_log *log, size_t *starts) {
    size_t with_candidates = 0;
    for (size_t row = 0; row < log->size; row++) {
        const cbi_snapshot *offer = log->entries[row].round.offer;
        if (log->entries[row].lost_offer) {
            return CBI_FAIL(CB_ERROR_LIMIT, "the log's offers passed %d values before round %zu",
                            CB_MAX_VALUES, row);
        }
        with_candidates += cbi_has_arms(&log->shape) ? offer && offer->kind != CBI_OFFER_ARMS
                                                     : cbi_is_ladder(offer);
        starts[row + 1] = starts[row] + (offer ? offer->count : 0);
        CBI_TRY(
            cbi_check_size("the number of actions on offer", starts[row + 1], 0, CB_MAX_VALUES));
    }
    return with_candidates == 0 || with_candidates == log->size
               ? CB_OK
               : CBI_FAIL(CB_ERROR_UNSUPPORTED,
                          "a table is unsupported where only some rounds have candidates");
}

/* Returns the number of candidates. */
static size_t list_offers(const cb_log *log, const size_t *starts, size_t *offered) {
    size_t candidate_count = 0;
    for (size_t row = 0; row < log->size; row++) {
        const cbi_snapshot *offer = log->entries[row].round.offer;
        candidate_count += offer && brings_candidates(log, row) ? offer->count : 0;
        for (size_t i = 0; offer && i < offer->count; i++) {
            offered[starts[row] + i] = offer->kind == CBI_OFFER_ARMS
                                           ? ((const size_t *)offer->data)[i]
                                           : candidate_count - offer->count + i;
        }
    }
    return candidate_count;
}

static cb_status put_candidates(cb_table *candidates, const cb_log *log) {
    size_t dim = log->shape.action_dim, next = 0;
    for (size_t row = 0; row < log->size; row++) {
        const cbi_snapshot *offer = log->entries[row].round.offer;
        for (size_t i = 0; brings_candidates(log, row) && i < offer->count; i++, next++) {
            CBI_TRY(offer->kind == CBI_OFFER_RECORDS
                        ? put_record(candidates, next, cbi_snapshot_record(offer, i))
                        : put(candidates, CB_COLUMN_ACTION, next, (double *)offer->data + i * dim));
        }
    }
    return CB_OK;
}

static cb_status put_offers(cb_table *table, const cb_log *log) {
    size_t *starts = cbi_allocate(log->size + 1, sizeof *starts), *offered = NULL;
    cb_status status = starts ? count_offers(log, starts) : CB_ERROR_MEMORY;
    if (status == CB_OK && starts[log->size] > 0) {
        offered = cbi_allocate(starts[log->size], sizeof *offered);
        status = offered ? cb_table_set_offers(table, starts, offered,
                                               list_offers(log, starts, offered), NULL)
                         : CB_ERROR_MEMORY;
    }
    free(starts);
    free(offered);
    return status == CB_OK && table->candidates ? put_candidates(table->candidates, log) : status;
}

static bool has_ladders(const cb_log *log) {
    bool found = false;
    for (size_t row = 0; row < log->size && !found; row++) {
        found = cbi_is_ladder(log->entries[row].round.offer);
    }
    return found;
}

static cb_status put_log(cb_table *table, const cb_log *log) {
    CBI_TRY(cbi_shape_check(&log->shape, "log", &table->shape, "space"));
    for (size_t row = 0; row < log->size; row++) {
        cb_status status = put_round(table, log, row);
        if (status != CB_OK) {
            cbi_prefix_error("round %zu of the log", row);
            return status;
        }
    }
    CBI_TRY(cbi_has_arms(&log->shape) || has_ladders(log) ? put_offers(table, log) : CB_OK);
    sum_counts(table);
    sum_counts(table->candidates);
    return CB_OK;
}

cb_status cb_table_of_log(const cb_space *space, const cb_log *log, cb_table **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(log);
    CBI_TRY(cb_table_create(space, log->size, out));
    cb_status status = put_log(*out, log);
    if (status != CB_OK) {
        cb_table_destroy(*out);
        *out = NULL;
    }
    return status;
}
