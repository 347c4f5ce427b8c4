/* Chooses how each column of a table enters the context. */
#include <math.h>
#include <string.h>

#include "encoding/encoding.h"
#include "encoding/guess.h"
#include "encoding/vectors.h"
#include "support/statistics.h"
#include "table/cell.h"
#include "table/column.h"

typedef enum role {
    ROLE_OPEN,
    ROLE_IGNORED,
    ROLE_RESERVED,
    ROLE_TEXT,
    ROLE_NUMBER,
    ROLE_WORDS,
    ROLE_VECTOR
} role;

typedef struct fitting {
    encoding *out;
    coded_rows *rows;
    table *source;
    size_t column;
    const char *name;
    bool unsaved, numbers_only;
    size_t gapped_count, gapped, gaps; /* columns of numbers with gaps, the first, and its gaps */
    size_t doubtful_count, doubtful;   /* columns of numbers that may be codes, and the first */
} fitting;

/* Takes over the values. */
static void keep(fitting *self, field item, double *values) {
    item.name = g_strdup(self->name);
    encoding_add(self->out, item);
    coded_rows_add(self->rows, self->column, values);
}

static vocabulary *every_text(const table *source, size_t column) {
    vocabulary *all = vocabulary_create();
    for (size_t row = 0; row < source->row_count; row++) {
        const char *cell = table_cell(source, row, column);
        char spelling[SPELLING_BYTES];
        vocabulary_add(all, cell_is_missing(cell) ? "" : cell_spelling(cell, spelling));
    }
    return all;
}

/* A sample may lack some, so it gives no list. */
static vocabulary *few_values(const table *source, const vocabulary *all) {
    vocabulary *values =
        !source->sampled && vocabulary_size(all) <= MAX_LISTED_VALUES ? vocabulary_create() : NULL;
    for (size_t i = 0; values && i < vocabulary_size(all); i++) {
        if (*vocabulary_word(all, i)) {
            vocabulary_add(values, vocabulary_word(all, i));
        }
    }
    return values;
}

static void fit_text(fitting *self, role asked) {
    table *source = self->source;
    vocabulary *all = every_text(source, self->column);
    const char *first = vocabulary_word(all, vocabulary_size(all) > 1 && !*vocabulary_word(all, 0));
    bool unique = asked == ROLE_OPEN && texts_are_unique(source, all);
    bool phrases = asked == ROLE_OPEN && (unique || vocabulary_size(all) > MAX_LISTED_VALUES) &&
                   texts_are_phrases(source, self->column);
    if (asked == ROLE_OPEN && texts_are_measures(all)) {
        table_note(source,
                   "column \"%.60s\" is text, since \"%.60s\" has a unit; remove the units to "
                   "have it read as numbers",
                   self->name, first);
    }
    if (!*first) {
        table_note(source, "left out column \"%.60s\", which is empty", self->name);
    } else if (!self->numbers_only && (phrases || asked == ROLE_WORDS)) {
        keep(self, (field){.kind = FIELD_WORDS}, NULL);
    } else if (phrases) {
        table_note(source, "left out column \"%.60s\", which is free text, as --no-records asks",
                   self->name);
    } else if (unique) {
        table_note(
            source,
            "left out column \"%.60s\", which looks like unique ids: \"%.60s\" is no number, "
            "and few cells repeat (--text keeps it)",
            self->name, first);
    } else {
        vocabulary *commonest = vocabulary_commonest(all, MAX_LISTED_VALUES);
        column_note_lookalikes(source, self->column, commonest);
        vocabulary_destroy(commonest);
        keep(self, (field){.kind = FIELD_CATEGORY, .values = few_values(source, all)}, NULL);
    }
    vocabulary_destroy(all);
}

/* Whether numbers that no flag speaks for are quantities. If not, they have been dealt with. */
static bool are_quantities(fitting *self, const double *present, size_t count) {
    table *source = self->source;
    double span = span_if_whole(present, count);
    if (numbers_are_unique_ids(source, self->column, present, count, span)) {
        table_note(source,
                   "left out column \"%.60s\", which looks like unique ids (--number keeps it)",
                   self->name);
        return false;
    }
    const char *reason = why_numbers_are_codes(source, self->column, span);
    if (reason) {
        table_note(source, "read column \"%.60s\" as categories, since %s (--number overrides)",
                   self->name, reason);
        fit_text(self, ROLE_TEXT);
    } else if (numbers_may_be_codes(present, count, span) && self->doubtful_count++ == 0) {
        self->doubtful = self->column;
    }
    return !reason;
}

/* The values but for NaN, whose count replaces that of all. The caller frees them. */
static double *copy_present(const double *values, size_t *count) {
    double *present = scratch_array(double, *count);
    size_t kept = 0;
    for (size_t row = 0; row < *count; row++) {
        present[kept] = values[row];
        kept += isnan(values[row]) == 0;
    }
    *count = kept;
    return present;
}

static bool fit_numbers(fitting *self, role asked, failure *why) {
    table *source = self->source;
    g_autofree double *values = g_new(double, source->row_count);
    if (!column_numbers(source, self->column,
                        "; correct it, or name the column with --text or --ignore", values, why)) {
        return false;
    }
    size_t count = source->row_count;
    g_autofree double *present =
        source->columns[self->column].has_other ? copy_present(values, &count) : NULL;
    if (asked == ROLE_OPEN && !are_quantities(self, present ? present : values, count)) {
        return true;
    }
    if (count < source->row_count && self->gapped_count++ == 0) {
        self->gapped = self->column;
        self->gaps = source->row_count - count;
    }
    keep(self, (field){.kind = FIELD_NUMBER, .fill = NAN}, g_steal_pointer(&values));
    return true;
}

static bool keep_vector(fitting *self, const char *name, size_t length, failure *why) {
    field item = {.name = g_strdup(name), .kind = FIELD_VECTOR, .length = length};
    encoding_add(self->out, item);
    return code_vector(&item, self->rows, self->source, why);
}

static bool fit_column(fitting *self, role asked, failure *why) {
    table *source = self->source;
    size_t length = asked == ROLE_OPEN && !self->numbers_only
                        ? vector_length_in_cells(source, self->column)
                        : 0;
    if (length > 1) {
        return keep_vector(self, self->name, length, why);
    }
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
        return true;
    }
    return fit_numbers(self, asked, why);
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

static bool fit_named_vector(fitting *self, const char *name, role *roles, failure *why) {
    g_autoptr(GArray) columns = NULL;
    if (!vector_find(self->source, name, "--vector", &columns, why)) {
        return false;
    }
    for (size_t i = 0; i < columns->len; i++) {
        size_t column = g_array_index(columns, size_t, i);
        if (roles[column] != ROLE_OPEN) {
            return failed(why,
                          "--vector takes column \"%.60s\", which already has another part to play",
                          table_column_name(self->source, column));
        }
        roles[column] = ROLE_VECTOR;
    }
    size_t length = columns->len > 1
                        ? columns->len
                        : vector_length_in_cells(self->source, g_array_index(columns, size_t, 0));
    return length > 0 ? keep_vector(self, name, length, why)
                      : failed(why,
                               "%s: column \"%.60s\" does not hold lists of numbers of one length, "
                               "as [0.1, 0.2] is",
                               self->source->name, name);
}

/* A host that passes them as one vector would find that the model knows none of its fields. */
static void note_numbered_columns(const encoding *self, table *source) {
    enum { FEWEST_PARTS = 4 };
    for (size_t i = 0; i < encoding_size(self); i++) {
        const field *item = encoding_field(self, i);
        g_auto(GStrv) stem = item->kind == FIELD_NUMBER
                                 ? g_regex_split_simple("[-_. []?(?<![0-9])3]?$", item->name, 0, 0)
                                 : NULL;
        g_autoptr(GArray) parts =
            stem && stem[0] && stem[1] && *stem[0] ? vector_parts(source, stem[0]) : NULL;
        if (parts && parts->len >= FEWEST_PARTS) {
            table_note(source,
                       "\"%.60s\" and the %u columns numbered like it are separate fields; if your "
                       "program passes them as one vector, give --vector %.60s",
                       item->name, parts->len - 1, stem[0]);
            return;
        }
    }
}

static double median_of_present(const double *values, size_t count) {
    g_autofree double *present = copy_present(values, &count);
    return count > 0 ? median_of(present, count) : 0;
}

/* A table of numbers with no gaps needs no records. In a dense context, a column's median stands
 * for any gap. */
static bool settle_form(fitting *self, failure *why) {
    encoding *out = self->out;
    for (size_t i = 0; i < encoding_size(out); i++) {
        const field *item = encoding_field(out, i);
        if (item->kind != FIELD_NUMBER && self->numbers_only) {
            return failed(why,
                          "column \"%.60s\" holds categories, which need records; drop "
                          "--no-records, or --ignore the column",
                          item->name);
        }
        out->records = out->records || item->kind != FIELD_NUMBER;
    }
    out->records = out->records || (self->gapped_count > 0 && !self->numbers_only);
    /* Medians take a tenth of the time of reading. */
    bool needs_medians = !out->records && (!self->unsaved || self->gapped_count > 0);
    for (size_t i = 0; needs_medians && i < encoding_size(out); i++) {
        encoding_field(out, i)->fill =
            median_of_present(self->rows->values[i], self->source->row_count);
    }
    return !out->records || encoding_size(out) <= CB_MAX_FIELDS ||
           failed(why,
                  "%s has categories, text or gaps, and then at most %d columns; --vector joins "
                  "numbered ones",
                  self->source->name, CB_MAX_FIELDS);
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
    self->records =
        self->records || rules->records || rules->words.count > 0 || rules->vectors.count > 0;
    if (self->records && rules->no_records) {
        return failed(why,
                      "--no-records cannot go with --records, --words, --vector or candidates");
    }
    *rows = coded_rows_create(source, source->column_count);
    fitting work = {.out = self,
                    .rows = rows,
                    .source = source,
                    .unsaved = rules->unsaved,
                    .numbers_only = rules->no_records};
    for (size_t i = 0; fine && i < rules->vectors.count; i++) {
        fine = fit_named_vector(&work, rules->vectors.words[i], roles, why);
    }
    for (; fine && work.column < source->column_count; work.column++) {
        role asked = roles[work.column];
        work.name = table_column_name(source, work.column);
        fine = asked == ROLE_IGNORED || asked == ROLE_RESERVED || asked == ROLE_VECTOR ||
               fit_column(&work, asked, why);
    }
    fine = fine && settle_form(&work, why);
    if (fine && self->records && !rules->unsaved) {
        note_numbered_columns(self, source);
    }
    if (work.gapped_count > 0) {
        table_note(
            source,
            "%zu column%s of numbers with gaps; the first, \"%.60s\", lacks %zu of %zu values%s",
            work.gapped_count, plural(work.gapped_count), table_column_name(source, work.gapped),
            work.gaps, source->row_count, self->records ? "" : ", which are read as its median");
    }
    if (work.doubtful_count > 0) {
        table_note(source,
                   "%zu column%s of whole numbers that repeat, the first \"%.60s\", read as "
                   "quantities; if one holds ids or codes, name it with --text",
                   work.doubtful_count, plural(work.doubtful_count),
                   table_column_name(source, work.doubtful));
    }
    return fine;
}
