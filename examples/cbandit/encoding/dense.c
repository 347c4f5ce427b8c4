/* A context as an array of numbers. The tool makes one only of a table of plain numbers. Categories
 * and marks of gaps are here for the models that releases 1.0 and 1.1 saved. */
#include <math.h>
#include <string.h>

#include "encoding/encoding.h"
#include "table/cell.h"
#include "table/column.h"

size_t field_width(const field *item) {
    return item->categories ? vocabulary_size(item->categories) : 1U + item->marks_missing;
}

/* Gives each row the number of its category, and returns how many have none of them. */
static size_t code_categories(const table *source, size_t column, const vocabulary *categories,
                              double *values) {
    size_t others = 0;
    for (size_t row = 0; row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        size_t index = vocabulary_match(categories, cell_is_missing(cell) ? "" : cell);
        char spelling[SPELLING_BYTES];
        index =
            index != SIZE_MAX ? index : vocabulary_match(categories, cell_spelling(cell, spelling));
        values[row] = index == SIZE_MAX ? NAN : (double)index;
        others += index == SIZE_MAX;
    }
    return others;
}

bool code_dense(const field *item, table *source, size_t column, double *values, failure *why) {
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
    if (!column_numbers(source, column, EXPECTED_BY_MODEL, values, why)) {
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

void encoding_context(const encoding *self, const coded_rows *rows, size_t row, double *context) {
    size_t ahead = MIN(row + 16, rows->row_count);
    for (size_t i = 0, end = encoding_size(self); i < end; i++) {
        const field *item = encoding_field(self, i);
        double value = rows->values[i][row];
        /* The processor reads ahead in only a few columns by itself. */
        __builtin_prefetch(rows->values[i] + ahead);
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
