#include "encoding/actions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "encoding/knobs.h"
#include "table/cell.h"
#include "table/column.h"

enum { ROWS_TO_RECUR = 10 };

static const char *const advice =
    "; correct it, or read the column as labels with --actions discrete";

/* Numbers by value, then words by their bytes. */
static int label_order(const void *left, const void *right) {
    const char *a = *(const char *const *)left;
    const char *b = *(const char *const *)right;
    double a_value = INFINITY;
    double b_value = INFINITY;
    cell_number(a, '.', &a_value);
    cell_number(b, '.', &b_value);
    return a_value != b_value ? (a_value > b_value) - (a_value < b_value) : strcmp(a, b);
}

/* Stops one past the limit. */
static vocabulary *distinct_labels(const table *source, size_t column) {
    vocabulary *labels = vocabulary_create();
    for (size_t row = 0; row < source->row_count && vocabulary_size(labels) <= MAX_LABELS; row++) {
        char spelling[SPELLING_BYTES];
        vocabulary_add(labels, cell_spelling(table_cell(source, row, column), spelling));
    }
    return labels;
}

static bool fit_labels(action_set *self, table *source, size_t column, failure *why) {
    vocabulary *labels = distinct_labels(source, column);
    self->labels = vocabulary_sorted(labels, label_order);
    vocabulary_destroy(labels);
    column_note_lookalikes(source, column, self->labels);
    if (vocabulary_size(self->labels) > MAX_LABELS) {
        return failed(why,
                      "%s: column \"%.60s\" has more than %d labels, which is the limit; is it the "
                      "right column?",
                      source->name, self->name, MAX_LABELS);
    }
    return true;
}

static bool named_like_labels(const char *name) {
    return g_regex_match_simple("(^|[^a-z])(label|class|category|arm|id)$", name, G_REGEX_CASELESS,
                                0);
}

/* Sets the range, and tells whether the numbers are better read as codes. */
static bool numbers_are_codes(action_set *self, const table *source, size_t column,
                              const double *values, code_limits most_codes) {
    bool whole = true;
    self->low = INFINITY;
    self->high = -INFINITY;
    for (size_t row = 0; row < source->row_count; row++) {
        whole = whole && values[row] == floor(values[row]);
        self->low = fmin(self->low, values[row]);
        self->high = fmax(self->high, values[row]);
    }
    if (whole && named_like_labels(self->name)) {
        self->reason = "its name says so";
        return true;
    }
    vocabulary *labels = distinct_labels(source, column);
    size_t count = vocabulary_size(labels);
    vocabulary_destroy(labels);
    if (!whole) {
        bool recur = count <= MIN(most_codes.recurring, source->row_count / ROWS_TO_RECUR);
        self->reason = recur ? "a few numbers recur in it" : "it holds fractions";
        return recur;
    }
    bool few = count <= most_codes.whole;
    self->reason = few ? "it holds few different whole numbers" : "it holds many different numbers";
    return few;
}

bool actions_fit(action_set *self, table *source, size_t column, const char *reading,
                 code_limits most_codes, failure *why) {
    bool discrete = reading && strcmp(reading, "discrete") == 0;
    bool continuous = reading && strcmp(reading, "continuous") == 0;
    if (reading && !discrete && !continuous) {
        return failed(why, "--actions is \"%.60s\"; it takes discrete or continuous", reading);
    }
    self->name = g_strdup(table_column_name(source, column));
    bool numeric = continuous || column_holds_numbers(source, column);
    bool as_numbers = continuous || (numeric && !discrete && !column_common_word(source, column));
    if (!table_drop_missing(source, column, as_numbers ? cell_is_missing_number : cell_is_missing,
                            why)) {
        return false;
    }
    self->reason = "it holds text";
    if (as_numbers) {
        g_autofree double *values = scratch_array(double, source->row_count);
        if (!column_numbers(source, column, advice, values, why)) {
            return false;
        }
        continuous = !numbers_are_codes(self, source, column, values, most_codes) || continuous;
    }
    if (reading) {
        self->reason = "--actions says so";
    } else if (as_numbers) {
        self->other_reading = continuous ? "discrete" : "continuous";
    }
    return continuous || fit_labels(self, source, column, why);
}

size_t actions_find(const action_set *self, const char *label) {
    size_t arm = vocabulary_find(self->labels, label);
    if (arm != SIZE_MAX) {
        return arm;
    }
    char spelling[SPELLING_BYTES];
    return vocabulary_match(self->labels, cell_spelling(label, spelling));
}

bool actions_code(const action_set *self, table *source, size_t column, double *values,
                  failure *why) {
    if (!self->labels) {
        return column_numbers(source, column, ", and the action is continuous", values, why);
    }
    for (size_t row = 0; row < source->row_count; row++) {
        size_t arm = actions_find(self, table_cell(source, row, column));
        values[row] = arm == SIZE_MAX ? NAN : (double)arm;
    }
    return true;
}

void actions_add_side(action_set *self, double low, double high) {
    if (!self->more_low) {
        self->more_low = g_array_new(FALSE, FALSE, sizeof(double));
        self->more_high = g_array_new(FALSE, FALSE, sizeof(double));
    }
    g_array_append_val(self->more_low, low);
    g_array_append_val(self->more_high, high);
}

size_t actions_sides(const action_set *self) {
    if (self->knobs) {
        return cb_space_action_dim(self->knobs);
    }
    return 1 + (self->more_low ? self->more_low->len : 0);
}

cb_status actions_space(const action_set *self, size_t context_dim, cb_space **out) {
    if (self->labels) {
        return cb_space_create_arms(context_dim, vocabulary_size(self->labels), out);
    }
    if (self->knobs) {
        return knobs_copy(self->knobs, context_dim, out);
    }
    if (self->candidates) {
        return cb_space_create_points(context_dim, CB_RECORD, NULL, 0, out);
    }
    if (self->cost || self->value) {
        return cb_space_create_price(context_dim, self->low, self->high, out);
    }
    size_t sides = actions_sides(self);
    g_autofree double *low = scratch_array(double, sides);
    g_autofree double *high = scratch_array(double, sides);
    for (size_t i = 0; i < sides; i++) {
        low[i] = i ? g_array_index(self->more_low, double, i - 1) : self->low;
        high[i] = i ? g_array_index(self->more_high, double, i - 1) : self->high;
    }
    return cb_space_create_box(context_dim, sides, low, high, out);
}

void actions_free(action_set *self) {
    g_free(self->name);
    g_free(self->cost);
    g_free(self->value);
    vocabulary_destroy(self->labels);
    cb_space_destroy(self->knobs);
    if (self->more_low) {
        g_array_unref(self->more_low);
        g_array_unref(self->more_high);
    }
    *self = (action_set){0};
}
