#include "table/column.h"

#include <math.h>
#include <string.h>

#include "table/cell.h"

enum { POINT_SEEN = 1, COMMA_SEEN = 2 };

/* A word among numbers is a value, not a slip, in a column of few values that has it this often. */
enum { FEW_VALUES = 30, FEWEST_WORDS = 3, ROWS_A_WORD = 100 };

/* Cells that can be read with one decimal mark only, and whether any, like 1,234, reads as two
 * different numbers. */
typedef struct evidence {
    size_t points, commas;
    bool doubt, comma_in_doubt;
} evidence;

static bool is_number(const table *source, size_t row, size_t column) {
    double value = 0;
    return !isnan(source->columns[column].plain[row]) ||
           cell_number(table_cell(source, row, column), '.', &value) ||
           cell_number(table_cell(source, row, column), ',', &value);
}

bool column_holds_numbers(const table *source, size_t column) {
    if (!source->columns[column].has_other) {
        return source->row_count > 0;
    }
    size_t numbers = 0;
    size_t words = 0;
    for (size_t row = 0; row < source->row_count && 2 * MAX(numbers, words) <= source->row_count;
         row++) {
        if (is_number(source, row, column)) {
            numbers++;
        } else {
            words += !cell_is_missing_number(table_cell(source, row, column));
        }
    }
    return numbers > 0 && numbers >= words;
}

const char *column_common_word(const table *source, size_t column) {
    const char *word = NULL;
    size_t words = 0;
    for (size_t row = 0; source->columns[column].has_other && row < source->row_count; row++) {
        if (!is_number(source, row, column) &&
            !cell_is_missing_number(table_cell(source, row, column))) {
            word = words++ ? word : table_cell(source, row, column);
        }
    }
    if (words < FEWEST_WORDS || words < source->row_count / ROWS_A_WORD) {
        return NULL;
    }
    vocabulary *values = vocabulary_create();
    for (size_t row = 0; row < source->row_count && vocabulary_size(values) <= FEW_VALUES; row++) {
        vocabulary_add(values, table_cell(source, row, column));
    }
    bool few = vocabulary_size(values) <= FEW_VALUES;
    vocabulary_destroy(values);
    return few ? word : NULL;
}

static void weigh_cell(evidence *found, const char *cell) {
    if (strpbrk(cell, ".,")) {
        double value = 0;
        bool with_point = cell_number(cell, '.', &value);
        bool with_comma = cell_number(cell, ',', &value);
        found->points += with_point && !with_comma;
        found->commas += with_comma && !with_point;
        found->doubt = found->doubt || (with_point && with_comma);
        found->comma_in_doubt =
            found->comma_in_doubt || (with_point && with_comma && strchr(cell, ','));
    }
}

/* The plain cells were weighed as they were parsed, and are counted only against a comma. */
static evidence weigh(const table *source, size_t column) {
    const table_column *parsed = &source->columns[column];
    evidence found = {.doubt = parsed->has_doubt};
    for (size_t row = 0; parsed->has_other && row < source->row_count; row++) {
        if (isnan(parsed->plain[row])) {
            weigh_cell(&found, table_cell(source, row, column));
        }
    }
    for (size_t row = 0;
         parsed->has_point && found.points <= found.commas && row < source->row_count; row++) {
        if (!isnan(parsed->plain[row])) {
            weigh_cell(&found, table_cell(source, row, column));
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
static bool settle_mark(table *source, size_t column, failure *why) {
    char *mark = &source->columns[column].mark;
    evidence found = weigh(source, column);
    if (found.points > 0 || found.commas > 0) {
        *mark = found.commas > found.points ? ',' : '.';
    }
    if (*mark || !found.doubt) {
        return true;
    }
    int seen = marks_in_table(source);
    if (seen == POINT_SEEN || seen == COMMA_SEEN ||
        (source->separator != ';' && !found.comma_in_doubt)) {
        *mark = seen == COMMA_SEEN ? ',' : '.';
        return true;
    }
    for (size_t row = 0; row < source->row_count; row++) {
        evidence one = {0};
        weigh_cell(&one, table_cell(source, row, column));
        if (one.doubt) {
            return table_reject(
                source, row, column,
                "may hold a decimal mark or a thousands separator; say which is the "
                "decimal mark with --decimal point or --decimal comma",
                why);
        }
    }
    return true;
}

static bool reject_cell(const table *source, size_t row, size_t column, const char *advice,
                        failure *why) {
    if (is_number(source, row, column)) {
        return table_reject(source, row, column,
                            source->columns[column].mark == ','
                                ? "is not a number with a decimal comma, as the column has"
                                : "is not a number with a decimal point, as the column has",
                            why);
    }
    g_autofree char *problem = g_strconcat("is not a number", advice, NULL);
    return table_reject(source, row, column, problem, why);
}

bool column_numbers(table *source, size_t column, const char *advice, double *values,
                    failure *why) {
    const table_column *parsed = &source->columns[column];
    if (!parsed->mark && !settle_mark(source, column, why)) {
        return false;
    }
    char mark = parsed->mark == ',' ? ',' : '.';
    bool plain_holds = mark == '.' || !(parsed->has_point || parsed->has_doubt);
    const double *plain = parsed->plain;
    for (size_t row = 0, end = source->row_count; row < end; row++) {
        values[row] = plain_holds ? plain[row] : NAN;
        if (fabs(values[row]) <= CB_MAX_MAGNITUDE) {
            continue;
        }
        if (isnan(values[row]) &&
            !cell_number(table_cell(source, row, column), mark, &values[row]) &&
            !cell_is_missing_number(table_cell(source, row, column))) {
            return reject_cell(source, row, column, advice, why);
        }
        if (fabs(values[row]) > CB_MAX_MAGNITUDE) {
            return table_reject(source, row, column,
                                "is past the limit of " G_STRINGIFY(CB_MAX_MAGNITUDE), why);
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
