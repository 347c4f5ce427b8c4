#include "support/header.h"

#include <math.h>

#include "support/cell.h"

enum { MOST_TITLE_ROWS = 20 };

/* The most cells that any of the first rows fills. Empty columns do not count towards it. */
static unsigned fullest(const records *body) {
    unsigned most = 0;
    for (size_t i = 0; i < MIN(body->rows->len, 2 * MOST_TITLE_ROWS); i++) {
        most = MAX(most, records_row(body, i)->filled);
    }
    return most;
}

static bool is_title(const records *body, size_t index, unsigned width) {
    const record *row = records_row(body, index);
    const char *first = records_cell(body, row, 0);
    unsigned full = MIN(fullest(body), width);
    if (row->filled >= full) {
        return row->count != width && records_row(body, index + 1)->line > row->line + 1 &&
               (*first == '#' || row->count < width);
    }
    /* A header may leave the column of row numbers unnamed. */
    if (!*first && row->count == width && row->filled + 1 == full) {
        return false;
    }
    bool set_apart = row->count < width && records_row(body, index + 1)->line > row->line + 1;
    return set_apart || *first == '#' || row->filled == 1 || (row->filled == 2 && full >= 4);
}

static bool any_number(const char *text, double *value) {
    return cell_number(text, '.', value) || cell_number(text, ',', value);
}

/* Numbers pass as names when they are a minority of the columns of numbers, or rise as years,
 * wavelengths and column numbers do. */
static bool looks_like_data(const records *body, size_t index) {
    const record *row = records_row(body, index);
    const record *next = records_row(body, MIN(index + 1, body->rows->len - 1));
    unsigned numbers = 0;
    unsigned named_numbers = 0;
    bool rising = true;
    bool whole = true;
    double previous = -INFINITY;
    for (size_t place = 0; place < row->count; place++) {
        const char *cell = records_cell(body, row, place);
        double value = 0;
        if (any_number(cell, &value)) {
            numbers++;
            rising = rising && value > previous;
            whole = whole && value == floor(value) && (numbers == 1 || value == previous + 1);
            previous = value;
        } else if (!cell_is_missing_number(cell)) {
            named_numbers += any_number(records_cell(body, next, place), &value);
        }
    }
    bool series = rising && (numbers >= 8 || (whole && numbers >= 2));
    return numbers > 0 && named_numbers == 0 && !series;
}

bool find_header(const records *body, const char *name, size_t line, size_t *row, failure *why) {
    size_t count = body->rows->len;
    if (count == 0) {
        return failed(why, "%s is empty", name);
    }
    if (line > 0) {
        for (*row = 0; *row < count; (*row)++) {
            if (records_row(body, *row)->line == line) {
                return true;
            }
        }
        return failed(why, "%s: no row starts on line %zu, which --header names", name, line);
    }
    unsigned votes = 0;
    unsigned width = records_usual_width(body, &votes);
    *row = 0;
    while (*row + 2 < count && *row < MOST_TITLE_ROWS && is_title(body, *row, width)) {
        (*row)++;
    }
    unsigned found = records_row(body, *row)->line;
    return !looks_like_data(body, *row) ||
           failed(why,
                  "%s:%u: expected the names of the %u columns and found numbers; add a header "
                  "row, or give its line with --header",
                  name, found, width);
}
