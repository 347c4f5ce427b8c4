#include "support/encoding.h"

#include <math.h>
#include <string.h>

#include "support/cell.h"
#include "support/column.h"
#include "support/statistics.h"

/* With fewer rows, values that all differ say nothing. */
enum { FEWEST_IDS = 10 };

typedef enum role { ROLE_OPEN, ROLE_IGNORED, ROLE_TEXT, ROLE_NUMBER, ROLE_RESERVED } role;

size_t field_width(const field *item) {
    return item->categories ? vocabulary_size(item->categories) : 1U + item->marks_missing;
}

void encoding_add(encoding *self, field item) {
    self->fields = g_renew(field, self->fields, self->count + 1);
    self->fields[self->count++] = item;
    self->context_dim += field_width(&item);
}

static void keep_values(coded_rows *rows, size_t column, double *values) {
    rows->columns[rows->count] = column;
    rows->values[rows->count++] = values;
}

static const char *category_of(const table *source, size_t row, size_t column) {
    const char *cell = table_cell(source, row, column);
    return cell_is_missing(cell) ? "" : cell;
}

/* Returns how many rows have none of the categories. */
static size_t code_categories(const table *source, size_t column, const vocabulary *categories,
                              double *values) {
    size_t others = 0;
    for (size_t row = 0; row < source->row_count; row++) {
        size_t index = vocabulary_match(categories, category_of(source, row, column));
        values[row] = index == SIZE_MAX ? NAN : (double)index;
        others += index == SIZE_MAX;
    }
    return others;
}

static void note_ids(table *source, size_t column, const char *flag_name) {
    table_note(source, "left out column \"%.60s\", which looks like unique ids (%s keeps it)",
               table_column_name(source, column), flag_name);
}

static bool fit_text(table *source, size_t column, role asked, field *item, double *values) {
    vocabulary *all = vocabulary_create();
    size_t present = 0;
    for (size_t row = 0; row < source->row_count; row++) {
        const char *category = category_of(source, row, column);
        vocabulary_add(all, category);
        present += *category != '\0';
    }
    size_t distinct = vocabulary_size(all) - (present < source->row_count);
    const char *name = table_column_name(source, column);
    if (present == 0) {
        table_note(source, "left out column \"%.60s\", which is empty", name);
    } else if (asked == ROLE_OPEN && present >= FEWEST_IDS && 10 * distinct > 9 * present) {
        note_ids(source, column, "--text");
    } else {
        item->categories = vocabulary_commonest(all, MAX_CATEGORIES);
        column_note_lookalikes(source, column, item->categories);
        size_t others = code_categories(source, column, item->categories, values);
        if (others > 0) {
            table_note(source,
                       "column \"%.60s\" has %zu categories; the %d commonest are kept, and the "
                       "other %zu rows count as none of them",
                       name, vocabulary_size(all), MAX_CATEGORIES, others);
        }
    }
    vocabulary_destroy(all);
    return item->categories != NULL;
}

static bool named_like_an_id(const char *name) {
    return g_regex_match_simple(
        "(?i:(^|[^a-z])(id|index|key)$|^(id[^a-z]|unnamed|row$))|[a-z]I[dD]$", name, 0, 0);
}

/* GLib's own hash reads only the low half, which large ids may share. */
static guint hash_id(const void *key) {
    return (guint)((*(const guint64 *)key * 0x9E3779B97F4A7C15U) >> 32);
}

/* Whole numbers that never repeat, and either leave no gaps or go by an id's name. */
static bool numbers_are_ids(const char *name, const double *values, size_t count) {
    g_autoptr(GHashTable) seen = g_hash_table_new(hash_id, g_int64_equal);
    g_autofree gint64 *keys = scratch_array(gint64, count);
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (values[i] != floor(values[i]) || fabs(values[i]) > 9e18) {
            return false;
        }
        keys[i] = (gint64)values[i];
        if (!g_hash_table_add(seen, &keys[i])) {
            return false;
        }
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
    }
    return (count >= FEWEST_IDS && most - least + 1 == (double)count) ||
           (count >= 2 && named_like_an_id(name));
}

static bool fit_number(table *source, size_t column, role asked, field *item,
                       const double *values) {
    const char *name = table_column_name(source, column);
    g_autofree double *present = scratch_array(double, source->row_count);
    size_t count = 0;
    for (size_t row = 0; row < source->row_count; row++) {
        if (!isnan(values[row])) {
            present[count++] = values[row];
        }
    }
    if (asked == ROLE_OPEN && numbers_are_ids(name, present, count)) {
        note_ids(source, column, "--number");
        return false;
    }
    item->fill = count > 0 ? median_of(present, count) : 0;
    item->marks_missing = count < source->row_count;
    if (item->marks_missing) {
        table_note(
            source,
            "column \"%.60s\" lacks %zu of %zu values; each is marked and read as the median, %g",
            name, source->row_count - count, source->row_count, item->fill);
    }
    return true;
}

static bool fit_column(encoding *self, coded_rows *rows, table *source, size_t column, role asked,
                       failure *why) {
    g_autofree double *values = scratch_array(double, source->row_count);
    field item = {0};
    bool kept = false;
    if (asked == ROLE_NUMBER || (asked == ROLE_OPEN && column_holds_numbers(source, column))) {
        if (!column_numbers(source, column,
                            "; correct it, or name the column with --text or --ignore", values,
                            why)) {
            return false;
        }
        kept = fit_number(source, column, asked, &item, values);
    } else {
        kept = fit_text(source, column, asked, &item, values);
    }
    if (kept) {
        item.name = g_strdup(table_column_name(source, column));
        encoding_add(self, item);
        keep_values(rows, column, g_steal_pointer(&values));
    }
    return self->context_dim <= CB_MAX_DIM ||
           failed(why, "%s: the columns make more than %d context values, which is the limit",
                  source->name, CB_MAX_DIM);
}

static bool assign(const table *source, const word_list *names, const char *flag_name, role given,
                   role *roles, failure *why) {
    for (size_t i = 0; i < names->count; i++) {
        size_t column = 0;
        if (!table_require(source, names->words[i], flag_name, &column, why)) {
            return false;
        }
        if (roles[column] != ROLE_OPEN && roles[column] != given) {
            return failed(why, "%s names column \"%.60s\", which already has another part to play",
                          flag_name, names->words[i]);
        }
        roles[column] = given;
    }
    return true;
}

bool encoding_fit(encoding *self, coded_rows *rows, table *source, const table_rules *rules,
                  const size_t *reserved, size_t reserved_count, failure *why) {
    g_autofree role *roles = scratch_array(role, source->column_count);
    for (size_t i = 0; i < reserved_count; i++) {
        roles[reserved[i]] = ROLE_RESERVED;
    }
    bool fine = assign(source, &rules->ignored, "--ignore", ROLE_IGNORED, roles, why) &&
                assign(source, &rules->text, "--text", ROLE_TEXT, roles, why) &&
                assign(source, &rules->numbers, "--number", ROLE_NUMBER, roles, why);
    rows->columns = g_new(size_t, source->column_count);
    rows->values = g_new(double *, source->column_count);
    for (size_t column = 0; fine && column < source->column_count; column++) {
        if (roles[column] != ROLE_IGNORED && roles[column] != ROLE_RESERVED) {
            fine = fit_column(self, rows, source, column, roles[column], why);
        }
    }
    return fine;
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
    if (!column_numbers(source, column, ", which the model expects here", values, why)) {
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
    rows->columns = g_new(size_t, self->count);
    rows->values = g_new(double *, self->count);
    for (size_t i = 0; i < self->count; i++) {
        size_t column = 0;
        if (!table_require(source, self->fields[i].name, "the model", &column, why)) {
            return false;
        }
        keep_values(rows, column, g_new(double, source->row_count));
        if (!apply_field(&self->fields[i], source, column, rows->values[i], why)) {
            return false;
        }
    }
    return true;
}

void encoding_context(const encoding *self, const coded_rows *rows, size_t row, double *context) {
    for (size_t i = 0; i < self->count; i++) {
        const field *item = &self->fields[i];
        double value = rows->values[i][row];
        size_t width = field_width(item);
        memset(context, 0, width * sizeof *context);
        if (!item->categories) {
            context[0] = isnan(value) ? item->fill : value;
            if (item->marks_missing && isnan(value)) {
                context[1] = 1;
            }
        } else if (!isnan(value)) {
            context[(size_t)value] = 1;
        }
        context += width;
    }
}

void encoding_free(encoding *self) {
    for (size_t i = 0; i < self->count; i++) {
        g_free(self->fields[i].name);
        vocabulary_destroy(self->fields[i].categories);
    }
    g_free(self->fields);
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
