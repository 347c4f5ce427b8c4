#include "support/column.h"

#include <math.h>
#include <string.h>

#include "support/cell.h"

enum { POINT_SEEN = 1, COMMA_SEEN = 2 };

/* Cells that can be read with one decimal mark only, and the first, like 1,234, that reads as
 * two different numbers. */
typedef struct evidence {
    size_t points, commas;
    size_t doubtful_row;
} evidence;

bool column_holds_numbers(const table *source, size_t column) {
    size_t numbers = 0;
    size_t words = 0;
    for (size_t row = 0; row < source->row_count && 2 * MAX(numbers, words) <= source->row_count;
         row++) {
        const char *cell = table_cell(source, row, column);
        double value = 0;
        if (cell_number(cell, '.', &value) || cell_number(cell, ',', &value)) {
            numbers++;
        } else {
            words += !cell_is_missing_number(cell);
        }
    }
    return numbers > 0 && numbers >= words;
}

static evidence weigh(const table *source, size_t column) {
    evidence found = {.doubtful_row = SIZE_MAX};
    for (size_t row = 0; row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        if (!strpbrk(cell, ".,")) {
            continue;
        }
        double value = 0;
        bool with_point = cell_number(cell, '.', &value);
        bool with_comma = cell_number(cell, ',', &value);
        found.points += with_point && !with_comma;
        found.commas += with_comma && !with_point;
        if (with_point && with_comma) {
            found.doubtful_row = MIN(found.doubtful_row, row);
        }
    }
    return found;
}

static int marks_in_table(table *source) {
    if (source->marks_seen < 0) {
        source->marks_seen = 0;
        for (size_t column = 0; column < source->column_count; column++) {
            if (column_holds_numbers(source, column)) {
                evidence found = weigh(source, column);
                source->marks_seen |=
                    (found.points ? POINT_SEEN : 0) | (found.commas ? COMMA_SEEN : 0);
            }
        }
    }
    return source->marks_seen;
}

/* The column's own cells decide, then the other columns'. With no sign either way a point is a
 * decimal point, except between semicolons, where it often marks thousands. */
static bool decimal_mark(table *source, size_t column, char *mark, failure *why) {
    if (source->decimal) {
        *mark = source->decimal;
        return true;
    }
    evidence found = weigh(source, column);
    if (found.points > 0 || found.commas > 0 || found.doubtful_row == SIZE_MAX) {
        *mark = found.commas > found.points ? ',' : '.';
        return true;
    }
    int seen = marks_in_table(source);
    *mark = seen == COMMA_SEEN ? ',' : '.';
    bool plain = source->body.separator != ';' &&
                 !strchr(table_cell(source, found.doubtful_row, column), ',');
    return seen == POINT_SEEN || seen == COMMA_SEEN || plain ||
           table_reject(source, found.doubtful_row, column,
                        "may hold a decimal mark or a thousands separator; say which is the "
                        "decimal mark with --decimal point or --decimal comma",
                        why);
}

bool column_numbers(table *source, size_t column, const char *advice, double *values,
                    failure *why) {
    char mark = '.';
    if (!decimal_mark(source, column, &mark, why)) {
        return false;
    }
    for (size_t row = 0; row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        if (cell_number(cell, mark, &values[row])) {
            if (fabs(values[row]) > CB_MAX_MAGNITUDE) {
                return table_reject(source, row, column,
                                    "is past the limit of " G_STRINGIFY(CB_MAX_MAGNITUDE), why);
            }
        } else if (cell_is_missing_number(cell)) {
            values[row] = NAN;
        } else if (cell_number(cell, mark == '.' ? ',' : '.', &values[row])) {
            return table_reject(source, row, column,
                                mark == '.'
                                    ? "is not a number with a decimal point, as the column has"
                                    : "is not a number with a decimal comma, as the column has",
                                why);
        } else {
            g_autofree char *problem = g_strconcat("is not a number", advice, NULL);
            return table_reject(source, row, column, problem, why);
        }
    }
    return true;
}

void column_note_lookalikes(table *source, size_t column, const vocabulary *words) {
    vocabulary *plain = vocabulary_create();
    for (size_t i = 0; i < vocabulary_size(words); i++) {
        const char *word = vocabulary_word(words, i);
        g_autofree char *narrow = strlen(word) > LONGEST_COMPOSED
                                      ? g_strdup(word)
                                      : g_utf8_normalize(word, -1, G_NORMALIZE_NFKC);
        g_autofree char *folded = g_utf8_casefold(narrow, -1);
        if (strlen(folded) > 1 && g_str_has_suffix(folded, ".")) {
            folded[strlen(folded) - 1] = '\0';
        }
        size_t first = vocabulary_add(plain, folded);
        if (first < i) {
            table_note(
                source,
                "column \"%.60s\" has both \"%.60s\" and \"%.60s\", which count as different",
                table_column_name(source, column), vocabulary_word(words, first),
                vocabulary_word(words, i));
            break;
        }
    }
    vocabulary_destroy(plain);
}
