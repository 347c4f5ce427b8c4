#include "encoding/encoding.h"

#include <math.h>
#include <string.h>

#include "table/cell.h"
#include "table/column.h"

const char *const field_kind_names[FIELD_KINDS] = {"number", "category", "words"};

static const char *const expected = ", which the model expects here";

size_t field_width(const field *item) {
    return item->categories ? vocabulary_size(item->categories) : 1U + item->marks_missing;
}

void encoding_add(encoding *self, field item) {
    self->fields = self->fields ? self->fields : g_array_new(FALSE, FALSE, sizeof item);
    g_array_append_val(self->fields, item);
    self->context_dim += field_width(&item);
}

size_t code_categories(const table *source, size_t column, const vocabulary *categories,
                       double *values) {
    size_t others = 0;
    for (size_t row = 0; row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        size_t index = vocabulary_match(categories, cell_is_missing(cell) ? "" : cell);
        values[row] = index == SIZE_MAX ? NAN : (double)index;
        others += index == SIZE_MAX;
    }
    return others;
}

static bool apply_field(const field *item, table *source, size_t column, double *values,
                        failure *why) {
    if (item->categories) {
        size_t others = code_categories(source, column, item->categories, values);
        if (others > 0) {
            table_note(source,
                       "column \"%.60s\": %zu of %zu rows have a category that the model does not "
                       "know, and count as none of its categories",
                       item->name, others, source->row_count);
        }
        return true;
    }
    if (!column_numbers(source, column, expected, values, why)) {
        return false;
    }
    size_t missing = 0;
    for (size_t row = 0; row < source->row_count; row++) {
        if (isnan(values[row]) && isnan(item->fill)) {
            return table_reject(source, row, column,
                                "is missing, and the model has no value to stand for it", why);
        }
        missing += isnan(values[row]) != 0;
    }
    if (missing > 0) {
        table_note(
            source,
            "column \"%.60s\" lacks %zu of %zu values; each is read as the model's median, %g",
            item->name, missing, source->row_count, item->fill);
    }
    return true;
}

bool encoding_apply(const encoding *self, coded_rows *rows, table *source, failure *why) {
    rows->columns = g_new(size_t, encoding_size(self));
    rows->values = g_new(double *, encoding_size(self));
    for (size_t i = 0; i < encoding_size(self); i++) {
        size_t column = 0;
        if (!table_require(source, encoding_field(self, i)->name, "the model", &column, why)) {
            return false;
        }
        const field *item = encoding_field(self, i);
        bool coded = !self->records || item->kind == FIELD_NUMBER;
        rows->columns[i] = column;
        rows->values[rows->count++] = coded ? g_new(double, source->row_count) : NULL;
        if (coded &&
            !(self->records ? column_numbers(source, column, expected, rows->values[i], why)
                            : apply_field(item, source, column, rows->values[i], why))) {
            return false;
        }
    }
    return true;
}

void encoding_context(const encoding *self, const coded_rows *rows, size_t row, double *context) {
    for (size_t i = 0; i < encoding_size(self); i++) {
        const field *item = encoding_field(self, i);
        double value = rows->values[i][row];
        if (item->categories) {
            size_t width = field_width(item);
            memset(context, 0, width * sizeof *context);
            if (!isnan(value)) {
                context[(size_t)value] = 1;
            }
            context += width;
        } else {
            *context++ = isnan(value) ? item->fill : value;
            if (item->marks_missing) {
                *context++ = isnan(value) ? 1 : 0;
            }
        }
    }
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
        } else if (!cell_is_missing(cell)) {
            status = item->kind == FIELD_WORDS ? cb_record_add_text(record, item->name, cell)
                                               : cb_record_add_category(record, item->name, cell);
        }
    }
    return status;
}

void encoding_free(encoding *self) {
    for (size_t i = 0; i < encoding_size(self); i++) {
        g_free(encoding_field(self, i)->name);
        vocabulary_destroy(encoding_field(self, i)->categories);
    }
    if (self->fields) {
        g_array_unref(self->fields);
    }
    *self = (encoding){0};
}

void coded_rows_free(coded_rows *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        g_free(rows->values[i]);
    }
    g_free(rows->values);
    g_free(rows->columns);
    *rows = (coded_rows){0};
}
