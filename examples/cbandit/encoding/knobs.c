#include "encoding/knobs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/program.h"
#include "table/cell.h"
#include "table/column.h"

/* A column with more different numbers than this is an integer or a real. */
enum { MOST_LEVELS = 16 };

static bool accepted(cb_status status, const table *source, failure *why) {
    return status == CB_OK || failed(why, "%s: %s", source->name, cb_last_error());
}

/* "none" and "off" are usual values of a choice, so only a blank stands for no value. */
static bool is_blank(const char *cell) {
    return !*cell || g_ascii_strcasecmp(cell, "nan") == 0 || strcmp(cell, "NA") == 0;
}

static int by_bytes(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static bool fit_choice(table *source, size_t column, cb_space *space, failure *why) {
    vocabulary *met = vocabulary_create();
    for (size_t row = 0; row < source->row_count; row++) {
        char spelling[SPELLING_BYTES];
        if (!is_blank(table_cell(source, row, column))) {
            vocabulary_add(met, cell_spelling(table_cell(source, row, column), spelling));
        }
    }
    column_note_lookalikes(source, column, met);
    size_t count = vocabulary_size(met);
    g_autofree const char **words = scratch_array(const char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        words[i] = vocabulary_word(met, i);
    }
    qsort((void *)words, count, sizeof *words, by_bytes);
    cb_status status = cb_space_add_choice(space, table_column_name(source, column), words, count);
    vocabulary_destroy(met);
    return accepted(status, source, why);
}

static bool fit_numbers(table *source, size_t column, cb_space *space, failure *why) {
    g_autofree double *values = scratch_array(double, source->row_count);
    if (!column_numbers(source, column, ", as the knob's other values are", values, why)) {
        return false;
    }
    size_t given = 0;
    for (size_t row = 0; row < source->row_count; row++) {
        values[given] = values[row];
        given += isnan(values[row]) ? 0 : 1;
    }
    if (given == 0) {
        return failed(why, "%s: column \"%.60s\" has no values", source->name,
                      table_column_name(source, column));
    }
    qsort(values, given, sizeof *values, by_value);
    size_t count = 0;
    bool whole = true;
    for (size_t i = 0; i < given; i++) {
        whole = whole && values[i] == floor(values[i]) && fabs(values[i]) < 0x1p49;
        if (count == 0 || values[i] > values[count - 1]) {
            values[count++] = values[i];
        }
    }
    const char *name = table_column_name(source, column);
    return accepted(
        count <= MOST_LEVELS ? cb_space_add_levels(space, name, values, count)
        : whole ? cb_space_add_integer(space, name, (int64_t)values[0], (int64_t)values[count - 1])
                : cb_space_add_real(space, name, values[0], values[count - 1]),
        source, why);
}

/* The choice's value in the rows where the knob has one, if the knob has one in just those rows. */
static double deciding_value(const double *knob, const double *choice, size_t rows) {
    double value = NAN;
    for (size_t row = 0; row < rows && isnan(value); row++) {
        value = isnan(knob[row]) ? NAN : choice[row];
    }
    for (size_t row = 0; row < rows; row++) {
        if (!isnan(knob[row]) != (choice[row] == value)) {
            return NAN;
        }
    }
    return value;
}

/* `values` has each knob's rows in turn. */
static bool fit_condition(const table *source, size_t column, const double *values, size_t knob,
                          cb_space *space, failure *why) {
    size_t rows = source->row_count;
    const double *own = values + knob * rows;
    size_t blank = 0;
    while (blank < rows && !isnan(own[blank])) {
        blank++;
    }
    for (size_t choice = 0; blank < rows && choice < cb_space_action_dim(space); choice++) {
        const char *word =
            knob_word(space, choice, deciding_value(own, values + choice * rows, rows));
        if (word && cb_space_set_condition(space, knob_name(space, knob), knob_name(space, choice),
                                           word) == CB_OK) {
            return true;
        }
    }
    return blank == rows ||
           table_reject(source, blank, column,
                        "is missing; a knob must have a value in every row, or else in just those "
                        "where a knob of words has one value",
                        why);
}

bool knobs_fit(table *source, const size_t *columns, size_t count, cb_space **out, failure *why) {
    g_autofree double *values = scratch_array(double, count * source->row_count);
    bool fine = accepted(cb_space_create_knobs(0, out), source, why);
    for (size_t i = 0; fine && i < count; i++) {
        bool is_numeric = true;
        for (size_t row = 0; is_numeric && row < source->row_count; row++) {
            const char *cell = table_cell(source, row, columns[i]);
            is_numeric = is_blank(cell) || cell_number(cell, '.', &(double){0}) ||
                         cell_number(cell, ',', &(double){0});
        }
        fine = (is_numeric ? fit_numbers(source, columns[i], *out, why)
                           : fit_choice(source, columns[i], *out, why)) &&
               knobs_code(*out, i, source, columns[i], values + i * source->row_count, why);
    }
    for (size_t i = 0; fine && i < count; i++) {
        fine = fit_condition(source, columns[i], values, i, *out, why);
    }
    return fine;
}

static cb_status copy_knob(const cb_space *knobs, size_t knob, cb_space *copy) {
    const char *name = NULL;
    const double *levels = NULL;
    const char *const *words = NULL;
    size_t count = 0;
    double lower = cb_space_lower(knobs)[knob];
    double upper = cb_space_upper(knobs)[knob];
    switch (cb_space_knob(knobs, knob, &name, &levels, &words, &count)) {
    case CB_KNOB_CHOICE:
        return cb_space_add_choice(copy, name, words, count);
    case CB_KNOB_LEVELS:
        return cb_space_add_levels(copy, name, levels, count);
    case CB_KNOB_INTEGER:
        return cb_space_add_integer(copy, name, (int64_t)lower, (int64_t)upper);
    default:
        return cb_space_add_real(copy, name, lower, upper);
    }
}

cb_status knobs_copy(const cb_space *knobs, size_t context_dim, cb_space **out) {
    cb_status status = cb_space_create_knobs(context_dim, out);
    for (size_t i = 0; status == CB_OK && i < cb_space_action_dim(knobs); i++) {
        status = copy_knob(knobs, i, *out);
    }
    for (size_t i = 0; status == CB_OK && i < cb_space_action_dim(knobs); i++) {
        size_t value = 0;
        size_t choice = cb_space_condition(knobs, i, &value);
        if (choice != SIZE_MAX) {
            status = cb_space_set_condition(*out, knob_name(knobs, i), knob_name(knobs, choice),
                                            knob_word(knobs, choice, (double)value));
        }
    }
    return status;
}

bool knobs_code(const cb_space *knobs, size_t knob, table *source, size_t column, double *values,
                failure *why) {
    if (cb_space_knob(knobs, knob, NULL, NULL, NULL, NULL) != CB_KNOB_CHOICE) {
        return column_numbers(source, column, ", as the knob's values are", values, why);
    }
    for (size_t row = 0; row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        char spelling[SPELLING_BYTES];
        values[row] = knob_value(knobs, knob, cell);
        if (isnan(values[row])) {
            values[row] = knob_value(knobs, knob, cell_spelling(cell, spelling));
        }
        if (isnan(values[row]) && !is_blank(cell)) {
            return table_reject(source, row, column, "is not one of the knob's values", why);
        }
    }
    return true;
}

const char *knob_name(const cb_space *knobs, size_t knob) {
    const char *name = NULL;
    cb_space_knob(knobs, knob, &name, NULL, NULL, NULL);
    return name;
}

const char *knob_word(const cb_space *knobs, size_t knob, double value) {
    const char *const *words = NULL;
    size_t count = 0;
    cb_space_knob(knobs, knob, NULL, NULL, &words, &count);
    return words && value >= 0 && value < (double)count ? words[(size_t)value] : NULL;
}

double knob_value(const cb_space *knobs, size_t knob, const char *word) {
    const char *const *words = NULL;
    size_t count = 0;
    cb_space_knob(knobs, knob, NULL, NULL, &words, &count);
    for (size_t i = 0; words && i < count; i++) {
        if (strcmp(words[i], word) == 0) {
            return (double)i;
        }
    }
    return NAN;
}
