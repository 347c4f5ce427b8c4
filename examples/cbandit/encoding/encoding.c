#include "encoding/encoding.h"

#include "encoding/vectors.h"
#include "table/cell.h"
#include "table/column.h"

const char *const field_kind_names[FIELD_KINDS] = {"number", "category", "words", "vector"};

void encoding_add(encoding *self, field item) {
    self->fields = self->fields ? self->fields : g_array_new(FALSE, FALSE, sizeof item);
    g_array_append_val(self->fields, item);
    self->context_dim += field_width(&item);
}

/* What the policy is given for a category. One that the field lists may differ in case. */
static const char *category_of(const encoding *self, const field *item, const char *cell,
                               char spelling[SPELLING_BYTES]) {
    const char *text = self->as_written || item->as_written ? cell : cell_spelling(cell, spelling);
    size_t listed = item->values ? vocabulary_match(item->values, text) : SIZE_MAX;
    return listed == SIZE_MAX ? text : vocabulary_word(item->values, listed);
}

void encoding_meet_values(encoding *self, table *source) {
    for (size_t i = 0; i < encoding_size(self); i++) {
        field *item = encoding_field(self, i);
        size_t column = table_find(source, item->name);
        for (size_t row = 0; item->values && column != SIZE_MAX && row < source->row_count; row++) {
            const char *cell = table_cell(source, row, column);
            char spelling[SPELLING_BYTES];
            if (!cell_is_missing(cell)) {
                vocabulary_add(item->values, category_of(self, item, cell, spelling));
            }
            if (source->sampled || vocabulary_size(item->values) > MAX_LISTED_VALUES) {
                vocabulary_destroy(g_steal_pointer(&item->values));
            }
        }
        if (item->values && column != SIZE_MAX) {
            column_note_lookalikes(source, column, item->values);
        }
    }
}

static void note_new_values(const encoding *self, const field *item, table *source, size_t column) {
    size_t unseen = 0;
    const char *first = NULL;
    for (size_t row = 0; item->values && row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        char spelling[SPELLING_BYTES];
        if (!cell_is_missing(cell) &&
            vocabulary_find(item->values, category_of(self, item, cell, spelling)) == SIZE_MAX) {
            first = unseen++ ? first : cell;
        }
    }
    if (unseen > 0) {
        table_note(source,
                   "column \"%.60s\": %zu of %zu rows have a category that the model has not seen, "
                   "such as \"%.60s\"",
                   item->name, unseen, source->row_count, first);
    }
}

bool code_vector(const field *item, coded_rows *rows, table *source, failure *why) {
    g_autoptr(GArray) columns = NULL;
    if (!vector_find(source, item->name, "the model", &columns, why)) {
        return false;
    }
    for (size_t i = 0; i < columns->len; i++) {
        rows->used[g_array_index(columns, size_t, i)] = true;
    }
    double *values = g_new(double, source->row_count * item->length);
    coded_rows_add(rows, g_array_index(columns, size_t, 0), values);
    return vector_values(source, columns, item->length, values, why);
}

static bool code_column(const encoding *self, const field *item, coded_rows *rows, table *source,
                        failure *why) {
    size_t column = 0;
    if (!table_require(source, item->name, "the model", &column, why)) {
        return false;
    }
    bool coded = !self->records || item->kind == FIELD_NUMBER;
    double *values = coded ? g_new(double, source->row_count) : NULL;
    coded_rows_add(rows, column, values);
    note_new_values(self, item, source, column);
    return !coded || (self->records ? column_numbers(source, column, EXPECTED_BY_MODEL, values, why)
                                    : code_dense(item, source, column, values, why));
}

bool encoding_apply(const encoding *self, coded_rows *rows, table *source, failure *why) {
    *rows = coded_rows_create(source, encoding_size(self));
    bool fine = true;
    for (size_t i = 0; fine && i < encoding_size(self); i++) {
        const field *item = encoding_field(self, i);
        fine = item->kind == FIELD_VECTOR ? code_vector(item, rows, source, why)
                                          : code_column(self, item, rows, source, why);
    }
    return fine;
}

cb_status encoding_record(const encoding *self, const coded_rows *rows, const table *source,
                          size_t row, bool of_candidate, cb_record *record) {
    cb_status status = cb_record_clear(record);
    for (size_t i = 0; i < encoding_size(self) && status == CB_OK; i++) {
        const field *item = encoding_field(self, i);
        const char *cell = table_cell(source, row, rows->columns[i]);
        if (item->of_candidates != of_candidate) {
            continue;
        }
        if (item->kind == FIELD_NUMBER) {
            status = cb_record_set_number(record, item->name, rows->values[i][row]);
        } else if (item->kind == FIELD_VECTOR) {
            status = cb_record_set_vector(record, item->name, rows->values[i] + row * item->length,
                                          item->length);
        } else if (cell_is_missing(cell)) {
            continue;
        } else if (item->kind == FIELD_WORDS) {
            status = cb_record_add_text(record, item->name, cell);
        } else {
            char spelling[SPELLING_BYTES];
            status =
                cb_record_add_category(record, item->name, category_of(self, item, cell, spelling));
        }
    }
    return status;
}

void encoding_free(encoding *self) {
    for (size_t i = 0; i < encoding_size(self); i++) {
        g_free(encoding_field(self, i)->name);
        vocabulary_destroy(encoding_field(self, i)->categories);
        vocabulary_destroy(encoding_field(self, i)->values);
    }
    if (self->fields) {
        g_array_unref(self->fields);
    }
    *self = (encoding){0};
}

coded_rows coded_rows_create(const table *source, size_t most_fields) {
    return (coded_rows){.columns = g_new(size_t, most_fields),
                        .used = g_new0(bool, source->column_count),
                        .values = g_new(double *, most_fields),
                        .row_count = source->row_count};
}

void coded_rows_add(coded_rows *rows, size_t column, double *values) {
    rows->used[column] = true;
    rows->columns[rows->count] = column;
    rows->values[rows->count++] = values;
}

void coded_rows_free(coded_rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        g_free(rows->values[i]);
    }
    g_free(rows->values);
    g_free(rows->columns);
    g_free(rows->used);
    *rows = (coded_rows){0};
}
