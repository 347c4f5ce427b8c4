/* A table's rows as rounds. They pass through a decision's public calls, which check them. */
#include <math.h>
#include <stdlib.h>

#include "core/log.h"
#include "core/table.h"

typedef struct reader {
    cbi_row row;
    cb_record *context;
    cb_record **records; /* of the candidates on offer */
    size_t record_capacity;
    cbi_array coordinates;
} reader;

/* A row's values in a column, or NULL if it has none. */
static const double *cell(const cb_table *table, cb_column column, size_t row) {
    if (!table->columns[column]) {
        return NULL;
    }
    size_t width = cbi_column_width(&table->shape, column);
    const double *values = table->columns[column] + row * width;
    for (size_t i = 0; i < width; i++) {
        if (!isnan(values[i])) {
            return values;
        }
    }
    return NULL;
}

static cb_status read_index(const char *name, double value, size_t *index) {
    if (!(value >= 0 && value < CB_MAX_ARMS && value == floor(value))) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "%s is %g; it must be a whole number from 0 to %d", name,
                        value, CB_MAX_ARMS - 1);
    }
    *index = (size_t)value;
    return CB_OK;
}

/* Returns how many values the row has in this field. */
static size_t values_of(const cbi_table_field *field, size_t row, const void **values) {
    if (!field->numbers) {
        *values = field->hashes.data + field->starts[row];
        return field->starts[row + 1] - field->starts[row];
    }
    const double *numbers = field->numbers + row * field->width;
    *values = numbers;
    for (size_t i = 0; i < field->width; i++) {
        if (!isnan(numbers[i])) {
            return field->width;
        }
    }
    return 0;
}

/* The fields are checked, hashed and in order already, so their words are only appended. */
static cb_status fill_record(const cb_table *table, size_t row, cb_record **slot) {
    CBI_TRY(*slot ? cb_record_clear(*slot) : cb_record_create(slot));
    cb_record *record = *slot;
    for (size_t i = 0; i < table->field_count; i++) {
        const void *values = NULL;
        size_t count = values_of(&table->fields[i], row, &values);
        if (count == 0) {
            continue;
        }
        const uint64_t *sample = table->fields[i].sample->words;
        size_t head = (size_t)(sample[0] - 1 - (sample[2] >> 32)), start = (size_t)record->words[0];
        size_t end = start + head + count;
        if (end > record->capacity || end > CBI_MOST_RECORD_WORDS) {
            CBI_TRY(cbi_check_size("the record's size in bytes", 8 * end, 0, CB_MAX_RECORD_BYTES));
            uint64_t *words = cbi_grow(record->words, &record->capacity, end, sizeof *words);
            if (!words) {
                return CB_ERROR_MEMORY;
            }
            record->words = words;
        }
        uint64_t *field = memcpy(record->words + start, sample + 1, head * sizeof *sample);
        field[1] = (field[1] & UINT32_MAX) | (uint64_t)count << 32;
        memcpy(field + head, values, count * sizeof *field);
        record->words[0] = end;
        record->field_count++;
    }
    return CB_OK;
}

static cb_status offer_context(reader *self) {
    cbi_row *row = &self->row;
    const cb_table *table = row->table;
    if (table->shape.record_context) {
        CBI_TRY(fill_record(table, row->index, &self->context));
        return cb_decision_offer_context(row->decision, self->context);
    }
    const double *contexts = table->columns[CB_COLUMN_CONTEXT];
    row->context = contexts ? contexts + row->index * row->context_dim : NULL;
    return CB_OK;
}

static cb_status offer_records(reader *self) {
    const cbi_row *row = &self->row;
    size_t count = row->offer_count;
    CBI_TRY(cbi_check_size("the number of candidates", count, 1, CB_MAX_CANDIDATES));
    cb_record **records = cbi_grow(self->records, &self->record_capacity, count, sizeof(void *));
    if (!records) {
        return CB_ERROR_MEMORY;
    }
    self->records = records;
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(
            fill_record(row->table->candidates, row->offered ? row->offered[i] : i, &records[i]));
    }
    return cb_decision_offer_records(row->decision, (const cb_record *const *)records, count);
}

static cb_status offer_coordinates(reader *self) {
    const cbi_row *row = &self->row;
    const double *points = row->table->candidates->columns[CB_COLUMN_ACTION];
    size_t count = row->offer_count, dim = row->table->shape.action_dim;
    if (!points) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the table of candidates has no CB_COLUMN_ACTION");
    }
    CBI_TRY(cbi_check_matrix("the candidates", count, dim));
    CBI_TRY(cbi_array_reserve(&self->coordinates, count * dim));
    for (size_t i = 0; i < count; i++) {
        cbi_copy(self->coordinates.data + i * dim,
                 points + (row->offered ? row->offered[i] : i) * dim, dim);
    }
    return cb_decision_offer_actions(row->decision, self->coordinates.data, count, dim);
}

/* An offer that the row before had too is left standing. */
static cb_status offer_actions(reader *self) {
    cbi_row *row = &self->row;
    const cb_table *table = row->table;
    const double *range = cell(table, CB_COLUMN_RANGE, row->index);
    if (range) {
        size_t dim = table->shape.action_dim;
        row->offer_count = 0;
        return cb_decision_offer_range(row->decision, range, range + dim, dim);
    }
    const size_t *starts = table->offer_starts ? table->offer_starts + row->index : NULL;
    const size_t *offered = starts && starts[1] > starts[0] ? table->offered + starts[0] : NULL;
    size_t all = table->candidates ? table->candidates->rows : table->space->arm_count;
    size_t count = offered ? starts[1] - starts[0] : all;
    bool stands =
        count > 0 && count == row->offer_count &&
        (offered && row->offered ? memcmp(offered, row->offered, count * sizeof *offered) == 0
                                 : offered == row->offered);
    row->offered = offered;
    row->offer_count = count;
    if (stands) {
        return CB_OK;
    }
    if (table->candidates) {
        return table->shape.record_action ? offer_records(self) : offer_coordinates(self);
    }
    return offered ? cb_decision_offer_arms(row->decision, offered, count)
                   : cb_decision_offer_all(row->decision);
}

static cb_status offer_payoff(const cbi_row *row) {
    if (!row->table->columns[CB_COLUMN_PAYOFF]) {
        return CB_OK;
    }
    const double *payoff = cell(row->table, CB_COLUMN_PAYOFF, row->index);
    return cb_decision_offer_payoff(row->decision, payoff ? payoff[0] : 0, payoff ? payoff[1] : 1);
}

static cb_status offer_baseline(const cbi_row *row) {
    const double *arm = cell(row->table, CB_COLUMN_BASELINE_ARM, row->index);
    const double *action = arm ? NULL : cell(row->table, CB_COLUMN_BASELINE_ACTION, row->index);
    size_t index = SIZE_MAX;
    CBI_TRY(arm ? read_index("the baseline", *arm, &index) : CB_OK);
    return cb_decision_offer_baseline(row->decision, index, action,
                                      action ? row->table->shape.action_dim : 0);
}

static cb_status read_row(reader *self) {
    CBI_TRY(offer_context(self));
    CBI_TRY(offer_actions(self));
    CBI_TRY(offer_payoff(&self->row));
    CBI_TRY(cbi_row_give_outcomes(&self->row, true));
    return offer_baseline(&self->row);
}

static cb_status check_visit(const cb_table *table, const cbi_shape *shape, const char *user,
                             size_t first, size_t count) {
    CBI_REQUIRE(table);
    if (!table->space) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "a table of candidates holds no rounds");
    }
    if (first > table->rows || count > table->rows - first) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "first is %zu and count %zu, but the table has %zu rows",
                        first, count, table->rows);
    }
    return cbi_shape_check(&table->shape, "table", shape, user);
}

cb_status cbi_table_visit(const cb_table *table, const cbi_shape *shape, const char *user,
                          size_t first, size_t count, cbi_row_visitor visit, void *state) {
    CBI_TRY(check_visit(table, shape, user, first, count));
    reader self = {.row = {table, .context_dim = cbi_given_context_dim(shape)}};
    cb_status status = cb_decision_create(table->space, &self.row.decision);
    for (size_t index = first; status == CB_OK && index < first + count; index++) {
        self.row.index = index;
        status = read_row(&self);
        status = status == CB_OK ? visit(&self.row, state) : status;
        if (status != CB_OK) {
            cbi_prefix_error("row %zu", index);
        }
    }
    for (size_t i = 0; i < self.record_capacity; i++) {
        cb_record_destroy(self.records[i]);
    }
    free(self.records);
    cbi_array_release(&self.coordinates);
    cb_record_destroy(self.context);
    cb_decision_destroy(self.row.decision);
    return status;
}

cb_status cbi_row_set_arm(const cbi_row *row, size_t arm) {
    const cb_table *table = row->table;
    if (!table->candidates || table->space->arm_count == 0) {
        return cb_decision_set_arm(row->decision, row->context, row->context_dim, arm);
    }
    /* To cb_decision_set_arm, the number would be that of one of the space's own points. */
    if (arm >= row->offer_count) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "arm is %zu, but %zu candidates are on offer", arm,
                        row->offer_count);
    }
    const double *points = cbi_decision_offered(row->decision)->data;
    return cb_decision_set_action(row->decision, row->context, row->context_dim,
                                  points + arm * table->shape.action_dim, table->shape.action_dim);
}

static cb_status check_offered(const cbi_row *row, size_t arm) {
    bool is_offered = !row->offered || row->table->candidates;
    for (size_t i = 0; !is_offered && i < row->offer_count; i++) {
        is_offered = row->offered[i] == arm;
    }
    return is_offered ? CB_OK : CBI_FAIL(CB_ERROR_ARGUMENT, "its arm, %zu, is not on offer", arm);
}

cb_status cbi_row_describe(const cbi_row *row) {
    const double *arm = cell(row->table, CB_COLUMN_ARM, row->index);
    const double *action = cell(row->table, CB_COLUMN_ACTION, row->index);
    const double *position = cell(row->table, CB_COLUMN_POSITION, row->index);
    size_t index = 0;
    if (arm) {
        CBI_TRY(read_index("arm", *arm, &index));
        CBI_TRY(check_offered(row, index));
        CBI_TRY(cbi_row_set_arm(row, index));
    } else if (action) {
        CBI_TRY(cb_decision_set_action(row->decision, row->context, row->context_dim, action,
                                       row->table->shape.action_dim));
    } else {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the action is missing");
    }
    if (position) {
        CBI_TRY(read_index("position", *position, &index));
        CBI_TRY(cb_decision_set_position(row->decision, index));
    }
    return CB_OK;
}

static cb_status set_probability(const cbi_row *row, double probability) {
    const double *given = cell(row->table, CB_COLUMN_PROBABILITY_KIND, row->index);
    size_t kind =
        cbi_is_continuous(&row->table->shape) && !cbi_is_ladder(row->decision->round.offer)
            ? CB_PROBABILITY_DENSITY
            : CB_PROBABILITY_EXACT;
    CBI_TRY(given ? read_index("the probability's kind", *given, &kind) : CB_OK);
    return cb_decision_set_probability(row->decision, probability, (cb_probability_kind)kind);
}

static cb_status add_row(const cbi_row *row, void *log) {
    const double *reward = cell(row->table, CB_COLUMN_REWARD, row->index);
    const double *probability = cell(row->table, CB_COLUMN_PROBABILITY, row->index);
    const double *weight = cell(row->table, CB_COLUMN_WEIGHT, row->index);
    const double *holdout = cell(row->table, CB_COLUMN_HOLDOUT, row->index);
    if (!reward) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the reward is missing");
    }
    if (holdout && holdout[1] != 0 && holdout[1] != 1) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "whether it was held out is %g; it must be 0 or 1",
                        holdout[1]);
    }
    CBI_TRY(cbi_row_describe(row));
    CBI_TRY(probability ? set_probability(row, *probability) : CB_OK);
    CBI_TRY(weight ? cb_decision_set_weight(row->decision, *weight) : CB_OK);
    CBI_TRY(holdout ? cb_decision_set_holdout(row->decision, holdout[0], holdout[1] == 1) : CB_OK);
    CBI_TRY(cbi_row_give_outcomes(row, false));
    return cb_log_add(log, row->decision, *reward);
}

cb_status cb_log_add_table(cb_log *log, const cb_table *table, size_t first, size_t count) {
    CBI_REQUIRE(log);
    size_t size = log->size, snapshot_size = log->snapshot_size;
    cb_status status = cbi_table_visit(table, &log->shape, "log", first, count, add_row, log);
    if (status != CB_OK) {
        while (log->size > size) {
            cbi_round_release(&log->entries[--log->size].round);
        }
        log->snapshot_size = snapshot_size;
    }
    return status;
}
