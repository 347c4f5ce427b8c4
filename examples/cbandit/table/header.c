#include "table/header.h"

#include <math.h>
#include <string.h>

#include "table/cell.h"

enum { MOST_TITLE_ROWS = 20, ROWS_SEARCHED = 2000 };

/* The most cells that any of the first rows fills. Empty columns do not count towards it. */
static unsigned fullest(const cell_grid *body) {
    unsigned most = 0;
    for (size_t i = 0; i < MIN(body->rows->len, 2 * MOST_TITLE_ROWS); i++) {
        most = MAX(most, grid_row_at(body, i)->filled);
    }
    return most;
}

static bool is_title(const cell_grid *body, size_t index, unsigned width) {
    const grid_row *row = grid_row_at(body, index);
    const char *first = grid_cell(body, row, 0);
    unsigned full = MIN(fullest(body), width);
    if (row->filled >= full) {
        return row->count != width && grid_row_at(body, index + 1)->line > row->line + 1 &&
               (*first == '#' || row->count < width);
    }
    /* A header may leave the column of row numbers unnamed. */
    if (!*first && row->count == width && row->filled + 1 == full) {
        return false;
    }
    bool set_apart = row->count < width && grid_row_at(body, index + 1)->line > row->line + 1;
    return set_apart || *first == '#' || row->filled == 1 || (row->filled == 2 && full >= 4);
}

static bool any_number(const char *text, double *value) {
    return cell_number(text, '.', value) || cell_number(text, ',', value);
}

/* A name is seldom also a value of its column. Copies of the whole row prove less, since files that
 * were joined repeat their header. */
static row_look look_of_words(const cell_grid *body, size_t index) {
    const grid_row *row = grid_row_at(body, index);
    g_autofree bool *recurs = scratch_array(bool, row->count);
    g_autofree bool *same = scratch_array(bool, row->count);
    bool any = false;
    for (size_t i = index + 1; i < MIN(body->rows->len, ROWS_SEARCHED); i++) {
        unsigned equal = 0;
        for (size_t place = 0; place < row->count; place++) {
            const char *cell = grid_cell(body, row, place);
            same[place] = *cell && strcmp(cell, grid_cell(body, grid_row_at(body, i), place)) == 0;
            equal += same[place];
        }
        any = any || equal > 0;
        for (size_t place = 0; equal < row->filled && place < row->count; place++) {
            recurs[place] = recurs[place] || same[place];
        }
    }
    unsigned recurring = 0;
    for (size_t place = 0; place < row->count; place++) {
        recurring += recurs[place];
    }
    if (2 * recurring > row->filled) {
        return LOOKS_LIKE_DATA;
    }
    return any ? LOOKS_LIKE_EITHER : LOOKS_LIKE_NAMES;
}

/* Numbers pass as names beside a word that heads a column of numbers, or if they rise as years,
 * wavelengths and column numbers do. */
row_look look_of_row(const cell_grid *body, size_t index) {
    const grid_row *row = grid_row_at(body, index);
    const grid_row *next = grid_row_at(body, MIN(index + 1, body->rows->len - 1));
    unsigned numbers = 0;
    unsigned named_numbers = 0;
    bool rising = true;
    bool whole = true;
    double previous = -INFINITY;
    for (size_t place = 0; place < row->count; place++) {
        const char *cell = grid_cell(body, row, place);
        double value = 0;
        if (any_number(cell, &value)) {
            numbers++;
            rising = rising && value > previous;
            whole = whole && value == floor(value) && (numbers == 1 || value == previous + 1);
            previous = value;
        } else if (!cell_is_missing_number(cell)) {
            named_numbers += any_number(grid_cell(body, next, place), &value);
        }
    }
    if (numbers > 0 && named_numbers == 0) {
        bool series = rising && (numbers >= 8 || (whole && numbers >= 2));
        return series ? LOOKS_LIKE_EITHER : LOOKS_LIKE_DATA;
    }
    /* One word above a number may be a value too, as "more" is among 1, 2 and 3. */
    return named_numbers > 2 ? LOOKS_LIKE_NAMES : look_of_words(body, index);
}

size_t first_row_below_titles(const cell_grid *body) {
    unsigned votes = 0;
    unsigned width = grid_usual_width(body, &votes);
    size_t row = 0;
    while (row + 2 < body->rows->len && row < MOST_TITLE_ROWS && is_title(body, row, width)) {
        row++;
    }
    return row;
}
