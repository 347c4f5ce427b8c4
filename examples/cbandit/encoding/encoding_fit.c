/* Chooses how each column of a table enters the context. */
#include <math.h>

#include "encoding/encoding.h"
#include "encoding/guess.h"
#include "support/statistics.h"
#include "table/cell.h"
#include "table/column.h"

typedef enum role {
    ROLE_OPEN,
    ROLE_IGNORED,
    ROLE_RESERVED,
    ROLE_TEXT,
    ROLE_NUMBER,
    ROLE_WORDS
} role;

typedef struct fitting {
    encoding *out;
    coded_rows *rows;
    table *source;
    size_t column;
    const char *name;
    bool unsaved;
    size_t doubtful_count, doubtful; /* columns of numbers that may be codes, and the first */
} fitting;

/* Takes over the values. */
static void keep(fitting *self, field item, double *values) {
    item.name = g_strdup(self->name);
    encoding_add(self->out, item);
    self->rows->columns[self->rows->count] = self->column;
    self->rows->values[self->rows->count++] = values;
}

static vocabulary *every_text(const table *source, size_t column) {
    vocabulary *all = vocabulary_create();
    for (size_t row = 0; row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        vocabulary_add(all, cell_is_missing(cell) ? "" : cell);
    }
    return all;
}

static void keep_commonest(fitting *self, const vocabulary *all) {
    table *source = self->source;
    field item = {.kind = FIELD_CATEGORY, .categories = vocabulary_commonest(all, MAX_CATEGORIES)};
    column_note_lookalikes(source, self->column, item.categories);
    double *values = g_new(double, source->row_count);
    size_t others = code_categories(source, self->column, item.categories, values);
    if (others > 0) {
        table_note(source,
                   "column \"%.60s\" has %zu categories; the %d commonest are kept, and the other "
                   "%zu rows count as none of them (--records keeps them all)",
                   self->name, vocabulary_size(all), MAX_CATEGORIES, others);
    }
    keep(self, item, values);
}

static void fit_text(fitting *self, role asked) {
    table *source = self->source;
    vocabulary *all = every_text(source, self->column);
    const char *first = vocabulary_word(all, vocabulary_size(all) > 1 && !*vocabulary_word(all, 0));
    bool unique = asked == ROLE_OPEN && texts_are_unique(source, all);
    bool phrases = asked == ROLE_OPEN && (unique || vocabulary_size(all) > MAX_CATEGORIES) &&
                   texts_are_phrases(source, self->column);
    if (asked == ROLE_OPEN && texts_are_measures(all)) {
        table_note(source,
                   "column \"%.60s\" is text, since \"%.60s\" has a unit; remove the units to "
                   "have it read as numbers",
                   self->name, first);
    }
    if (!*first) {
        table_note(source, "left out column \"%.60s\", which is empty", self->name);
    } else if (self->out->records && (phrases || asked == ROLE_WORDS)) {
        keep(self, (field){.kind = FIELD_WORDS}, NULL);
    } else if (unique && phrases) {
        table_note(source,
                   "left out column \"%.60s\", which is free text (--records uses its words)",
                   self->name);
    } else if (unique) {
        table_note(
            source,
            "left out column \"%.60s\", which looks like unique ids: \"%.60s\" is no number, "
            "and few cells repeat (--text keeps it)",
            self->name, first);
    } else if (self->out->records) {
        keep(self, (field){.kind = FIELD_CATEGORY}, NULL);
    } else {
        keep_commonest(self, all);
    }
    vocabulary_destroy(all);
}

/* Whether numbers that no flag speaks for are quantities. If not, they have been dealt with. */
static bool are_quantities(fitting *self, const double *present, size_t count) {
    table *source = self->source;
    if (numbers_are_unique_ids(source, self->column, present, count)) {
        table_note(source,
                   "left out column \"%.60s\", which looks like unique ids (--number keeps it)",
                   self->name);
        return false;
    }
    const char *reason = why_numbers_are_codes(source, self->column, present, count);
    if (reason) {
        table_note(source, "read column \"%.60s\" as categories, since %s (--number overrides)",
                   self->name, reason);
        fit_text(self, ROLE_TEXT);
    } else if (numbers_may_be_codes(present, count) && self->doubtful_count++ == 0) {
        self->doubtful = self->column;
    }
    return !reason;
}

static bool fit_numbers(fitting *self, role asked, failure *why) {
    table *source = self->source;
    g_autofree double *values = scratch_array(double, source->row_count);
    g_autofree double *present = scratch_array(double, source->row_count);
    if (!column_numbers(source, self->column,
                        "; correct it, or name the column with --text or --ignore", values, why)) {
        return false;
    }
    size_t count = 0;
    for (size_t row = 0; row < source->row_count; row++) {
        present[count] = values[row];
        count += isnan(values[row]) == 0;
    }
    if (asked == ROLE_OPEN && !are_quantities(self, present, count)) {
        return true;
    }
    field item = {.kind = FIELD_NUMBER, .fill = NAN};
    if (!self->out->records) {
        item.marks_missing = count < source->row_count;
        /* Medians take a tenth of the time of reading. */
        bool needed = item.marks_missing || !self->unsaved;
        item.fill = count > 0 && needed ? median_of(present, count) : 0;
    }
    if (item.marks_missing) {
        table_note(
            source,
            "column \"%.60s\" lacks %zu of %zu values; each is marked and read as the median, %g",
            self->name, source->row_count - count, source->row_count, item.fill);
    }
    keep(self, item, g_steal_pointer(&values));
    return true;
}

static bool fit_column(fitting *self, role asked, failure *why) {
    table *source = self->source;
    bool numeric = asked == ROLE_OPEN && column_holds_numbers(source, self->column);
    const char *word = numeric ? column_common_word(source, self->column) : NULL;
    if (word) {
        table_note(source,
                   "read column \"%.60s\" as categories, since it has few values and \"%.60s\" "
                   "is a common one",
                   self->name, word);
    }
    if (asked != ROLE_NUMBER && (!numeric || word)) {
        fit_text(self, asked);
    } else if (!fit_numbers(self, asked, why)) {
        return false;
    }
    return self->out->context_dim <= CB_MAX_DIM ||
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

/* Records are used unasked only where a dense context would lose a whole column of free text. */
static bool needs_records(table *source, const role *roles) {
    bool found = false;
    for (size_t column = 0; column < source->column_count && !found; column++) {
        if (roles[column] == ROLE_OPEN && !column_holds_numbers(source, column) &&
            texts_are_phrases(source, column)) {
            vocabulary *all = every_text(source, column);
            found = texts_are_unique(source, all);
            vocabulary_destroy(all);
        }
        if (found) {
            table_note(source,
                       "column \"%.60s\" is free text, so the rows are read as records, which use "
                       "its words (--no-records leaves it out)",
                       table_column_name(source, column));
        }
    }
    return found;
}

bool encoding_fit(encoding *self, coded_rows *rows, table *source, const table_rules *rules,
                  const size_t *reserved, size_t reserved_count, failure *why) {
    g_autofree role *roles = scratch_array(role, source->column_count);
    for (size_t i = 0; i < reserved_count; i++) {
        roles[reserved[i]] = ROLE_RESERVED;
    }
    bool fine = assign(source, &rules->ignored, "--ignore", ROLE_IGNORED, roles, why) &&
                assign(source, &rules->text, "--text", ROLE_TEXT, roles, why) &&
                assign(source, &rules->numbers, "--number", ROLE_NUMBER, roles, why) &&
                assign(source, &rules->words, "--words", ROLE_WORDS, roles, why);
    self->records = self->records || rules->records || rules->words.count > 0;
    if (self->records && rules->no_records) {
        return failed(why, "--no-records cannot go with --records, --words or candidates");
    }
    self->records = self->records || (fine && rules->may_use_records && !rules->no_records &&
                                      needs_records(source, roles));
    rows->columns = g_new(size_t, source->column_count);
    rows->values = g_new(double *, source->column_count);
    fitting work = {.out = self, .rows = rows, .source = source, .unsaved = rules->unsaved};
    for (; fine && work.column < source->column_count; work.column++) {
        role asked = roles[work.column];
        work.name = table_column_name(source, work.column);
        fine = asked == ROLE_IGNORED || asked == ROLE_RESERVED || fit_column(&work, asked, why);
    }
    if (work.doubtful_count > 0) {
        table_note(source,
                   "%zu column%s of whole numbers that repeat, the first \"%.60s\", read as "
                   "quantities; if one holds ids or codes, name it with --text and give --records",
                   work.doubtful_count, plural(work.doubtful_count),
                   table_column_name(source, work.doubtful));
    }
    return fine;
}
