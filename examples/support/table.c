#include "support/table.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "support/header.h"

enum { NAMES_LISTED = 12 };

static bool column_is_empty(const table *self, size_t place) {
    for (size_t row = 0; row < self->row_count; row++) {
        if (*records_cell(&self->body, records_row(&self->body, row), place)) {
            return false;
        }
    }
    return true;
}

static bool name_columns(table *self, const record *header, failure *why) {
    self->places = g_new(size_t, header->count);
    for (size_t place = 0; place < header->count; place++) {
        const char *name = records_cell(&self->body, header, place);
        if (!*name && column_is_empty(self, place)) {
            continue;
        }
        g_autofree char *stand_in = *name ? NULL : g_strdup_printf("unnamed %zu", place + 1);
        name = stand_in ? stand_in : name;
        size_t column = vocabulary_add(self->names, name);
        if (column < self->column_count) {
            return failed(why, "%s:%u: columns %zu and %zu are both named \"%.60s\"; rename one",
                          self->name, header->line, self->places[column] + 1, place + 1, name);
        }
        self->places[self->column_count++] = place;
    }
    return true;
}

/* A row may differ from the header only by empty cells at its end, and only if most rows do. */
static bool check_widths(const table *self, const record *header, failure *why) {
    unsigned votes = 0;
    unsigned usual = records_usual_width(&self->body, &votes);
    for (size_t i = 0; i < self->row_count; i++) {
        const record *row = records_row(&self->body, i);
        const record *longer = row->count > header->count ? row : header;
        bool fits = row->count == header->count || row->count == usual;
        for (size_t place = MIN(row->count, header->count); fits && place < longer->count;
             place++) {
            fits = !*records_cell(&self->body, longer, place);
        }
        if (!fits) {
            return failed(
                why,
                "%s:%u: column %u is %s: the row has %u cell%s and the header on line %u has %u",
                self->name, row->line, MIN(row->count, header->count) + 1,
                longer == row ? "extra" : "absent", row->count, row->count == 1 ? "" : "s",
                header->line, header->count);
        }
    }
    return true;
}

/* A last row that starts with "Total", where no other does, is a spreadsheet's sum. */
static void drop_total(table *self) {
    const record *last = records_row(&self->body, self->row_count - 1);
    const char *word = records_cell(&self->body, last, 0);
    if (self->row_count < 2 ||
        !g_regex_match_simple("^(grand )?totals?:?$", word, G_REGEX_CASELESS, 0)) {
        return;
    }
    for (size_t row = 0; row + 1 < self->row_count; row++) {
        if (strcmp(records_cell(&self->body, records_row(&self->body, row), 0), word) == 0) {
            return;
        }
    }
    table_note(self, "left out line %u, which looks like a row of totals", last->line);
    self->row_count--;
}

static bool shape(table *self, size_t header_line, failure *why) {
    size_t index = 0;
    if (!find_header(&self->body, self->name, header_line, &index, why)) {
        return false;
    }
    record header = *records_row(&self->body, index);
    if (index > 0 && header_line == 0) {
        table_note(self, "took line %u as the header, and what is above it as a title",
                   header.line);
    }
    g_array_remove_range(self->body.rows, 0, (guint)index + 1);
    self->row_count = self->body.rows->len;
    if (self->row_count == 0) {
        return failed(why, "%s has no rows below its header on line %u", self->name, header.line);
    }
    drop_total(self);
    return check_widths(self, &header, why) && name_columns(self, &header, why);
}

static bool take_decimal(table *self, const char *word, failure *why) {
    if (word && strcmp(word, "point") != 0 && strcmp(word, "comma") != 0) {
        return failed(why, "--decimal is \"%.60s\"; it takes point or comma", word);
    }
    if (word) {
        self->decimal = *word == 'p' ? '.' : ',';
    }
    return true;
}

table *table_parse(const char *name, const char *bytes, size_t size, const table_rules *rules,
                   failure *why) {
    table *self = g_new0(table, 1);
    self->name = g_strdup(name);
    self->names = vocabulary_create();
    self->notes = g_ptr_array_new_with_free_func(g_free);
    self->marks_seen = -1;
    if (!take_decimal(self, rules->decimal, why) ||
        !records_parse(&self->body, name, bytes, size, why) ||
        !shape(self, rules->header_line, why)) {
        table_destroy(self);
        return NULL;
    }
    return self;
}

/* Pipes work too. A zero byte ends the reading early, since the text will be refused. */
static bool read_all(FILE *file, const char *name, GString *bytes, failure *why) {
    struct stat facts;
    bool too_large = fstat(fileno(file), &facts) == 0 && facts.st_size > MAX_FILE_BYTES;
    char piece[1 << 16];
    for (size_t count = 0; !too_large && (count = fread(piece, 1, sizeof piece, file)) > 0;) {
        too_large = bytes->len + count > MAX_FILE_BYTES;
        g_string_append_len(bytes, piece, too_large ? 0 : (gssize)count);
        if (memchr(piece, 0, count)) {
            break;
        }
    }
    if (too_large) {
        return failed(why, "%s is larger than 1 GiB, which is the limit", name);
    }
    return !ferror(file) || failed(why, "cannot read %s: %s", name, strerror(errno));
}

table *table_read(const char *path, const table_rules *rules, failure *why) {
    bool piped = strcmp(path, "-") == 0;
    const char *name = piped ? "standard input" : path;
    FILE *file = piped ? stdin : fopen(path, "rb");
    if (!file) {
        failed(why, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    g_autoptr(GString) bytes = g_string_new(NULL);
    bool whole = read_all(file, name, bytes, why);
    if (!piped) {
        fclose(file);
    }
    return whole ? table_parse(name, bytes->str, bytes->len, rules, why) : NULL;
}

void table_destroy(table *self) {
    if (self) {
        records_free(&self->body);
        vocabulary_destroy(self->names);
        g_ptr_array_unref(self->notes);
        g_free(self->places);
        g_free(self->name);
        g_free(self);
    }
}

const char *table_column_name(const table *self, size_t column) {
    return vocabulary_word(self->names, column);
}

const char *table_cell(const table *self, size_t row, size_t column) {
    return records_cell(&self->body, records_row(&self->body, row), self->places[column]);
}

unsigned table_line(const table *self, size_t row) {
    return records_row(&self->body, row)->line;
}

size_t table_find(const table *self, const char *name) {
    return vocabulary_match(self->names, name);
}

bool table_require(const table *self, const char *name, const char *purpose, size_t *column,
                   failure *why) {
    *column = table_find(self, name);
    if (*column != SIZE_MAX) {
        return true;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < MIN(self->column_count, NAMES_LISTED); i++) {
        g_string_append_printf(names, "%s\"%.40s\"", i ? ", " : "", table_column_name(self, i));
    }
    if (self->column_count > NAMES_LISTED) {
        g_string_append_printf(names, " and %zu more", self->column_count - NAMES_LISTED);
    }
    return failed(why, "%s has no column \"%.60s\" for %s; it has %s", self->name, name, purpose,
                  names->str);
}

bool table_drop_missing(table *self, size_t column, bool (*is_missing)(const char *),
                        failure *why) {
    size_t kept = 0;
    unsigned first_line = 0;
    for (size_t row = 0; row < self->row_count; row++) {
        if (!is_missing(table_cell(self, row, column))) {
            *records_row(&self->body, kept++) = *records_row(&self->body, row);
        } else if (first_line == 0) {
            first_line = table_line(self, row);
        }
    }
    size_t dropped = self->row_count - kept;
    if (dropped > 0) {
        table_note(self, "left out %zu row%s with no \"%.60s\", the first on line %u", dropped,
                   dropped == 1 ? "" : "s", table_column_name(self, column), first_line);
    }
    self->row_count = kept;
    return kept > 0 || failed(why, "%s: column \"%.60s\" has no values", self->name,
                              table_column_name(self, column));
}

void table_note(table *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(self->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool table_reject(const table *self, size_t row, size_t column, const char *problem, failure *why) {
    return failed(why, "%s:%u: column %zu (\"%.60s\"): \"%.60s\" %s", self->name,
                  table_line(self, row), self->places[column] + 1, table_column_name(self, column),
                  table_cell(self, row, column), problem);
}
