#include "table/table.h"

#include <math.h>
#include <string.h>

#include "support/numbers.h"
#include "table/header.h"

enum {
    PART_BYTES = 1 << 18,
    SHORTEST_PADDED = 4 /* shorter numbers with a leading zero are hours, days and months */
};

static bool column_is_empty(const table *self, size_t place) {
    for (size_t row = 0; row < self->row_count; row++) {
        if (*grid_cell(&self->body, grid_row_at(&self->body, row), place)) {
            return false;
        }
    }
    return true;
}

static bool name_columns(table *self, failure *why) {
    const grid_row *header = grid_row_at(&self->header, 0);
    self->columns = g_new0(table_column, header->count);
    for (size_t place = 0; place < header->count; place++) {
        const char *name = self->header_line ? grid_cell(&self->header, header, place) : "";
        if (!*name && column_is_empty(self, place)) {
            continue;
        }
        g_autofree char *stand_in =
            *name ? NULL : g_strdup_printf("%s%zu", self->header_line ? "unnamed " : "", place + 1);
        name = stand_in ? stand_in : name;
        size_t column = vocabulary_add(self->names, name);
        if (column < self->column_count) {
            return failed(why,
                          "%s:%zu: columns %zu and %zu are both named \"%.60s\"; rename one, or "
                          "give --no-header if the line is data",
                          self->name, header->line, self->columns[column].place + 1, place + 1,
                          name);
        }
        self->columns[self->column_count++].place = place;
    }
    return true;
}

/* A row may differ from the header only by empty cells at its end, and only if most rows do. */
static bool check_widths(const table *self, failure *why) {
    const grid_row *header = grid_row_at(&self->header, 0);
    for (size_t i = 0; i < self->row_count; i++) {
        const grid_row *row = grid_row_at(&self->body, i);
        bool extra = row->count > header->count;
        bool fits = row->count == header->count || row->count == self->usual_width;
        unsigned shared = MIN(row->count, header->count);
        for (size_t place = shared; fits && place < MAX(row->count, header->count); place++) {
            fits = !*grid_cell(extra ? &self->body : &self->header, extra ? row : header, place);
        }
        if (!fits) {
            return failed(why,
                          "%s:%zu: column %u is %s: the row has %u cell%s and the %s on line "
                          "%zu has %u",
                          self->name, row->line, shared + 1, extra ? "extra" : "absent", row->count,
                          plural(row->count), self->header_line ? "header" : "one", header->line,
                          header->count);
        }
    }
    return true;
}

/* A last row that starts with "Total", where no other does, is a spreadsheet's sum. */
static void drop_total(table *self) {
    const grid_row *last = grid_row_at(&self->body, self->row_count - 1);
    const char *word = grid_cell(&self->body, last, 0);
    if (!g_regex_match_simple("^(grand )?totals?:?$", word, G_REGEX_CASELESS, 0)) {
        return;
    }
    for (size_t row = 0; row + 1 < self->row_count; row++) {
        if (strcmp(grid_cell(&self->body, grid_row_at(&self->body, row), 0), word) == 0) {
            return;
        }
    }
    table_note(self, "left out line %zu, which looks like a row of totals", last->line);
    self->row_count--;
}

/* Keeps the rows that are data. */
static void trim_rows(table *self) {
    cell_grid *body = &self->body;
    size_t above = 0;
    while (above < body->rows->len && grid_row_at(body, above)->line < self->first_line) {
        above++;
    }
    self->row_count = g_array_remove_range(body->rows, 0, (guint)above)->len;
    if (input_ended(self->lines) && self->row_count >= 2) {
        drop_total(self);
    }
}

static bool find_header(table *self, const table_rules *rules, failure *why) {
    const cell_grid *body = &self->body;
    if (body->rows->len == 0) {
        return failed(why, "%s is empty", self->name);
    }
    size_t index = rules->header_line ? 0 : first_row_below_titles(body);
    while (rules->header_line && grid_row_at(body, index)->line != rules->header_line) {
        if (++index == body->rows->len) {
            return failed(why, "%s: no row starts on line %zu, which --header names", self->name,
                          rules->header_line);
        }
    }
    size_t line = grid_row_at(body, index)->line;
    bool told = rules->header_line || rules->no_header;
    row_look look = told ? LOOKS_LIKE_NAMES : look_of_row(body, index);
    bool named = !rules->no_header && look != LOOKS_LIKE_DATA;
    if (index > 0 && !rules->header_line) {
        table_note(self, "took line %zu as the %s, and what is above it as a title", line,
                   named ? "header" : "first row");
    }
    if (look == LOOKS_LIKE_DATA) {
        table_note(self,
                   "line %zu looks like data, so the columns are called 1, 2 and so on, as "
                   "with --no-header; --header %zu takes it as their names",
                   line, line);
    } else if (look == LOOKS_LIKE_EITHER) {
        table_note(self, "took line %zu as the header; if it is data, give --no-header", line);
    }
    self->header_line = named ? line : 0;
    self->first_line = line + named;
    grid_copy_row(&self->header, body, grid_row_at(body, index));
    return true;
}

static bool shape(table *self, const table_rules *rules, failure *why) {
    if (!find_header(self, rules, why)) {
        return false;
    }
    trim_rows(self);
    if (self->row_count == 0) {
        return failed(why, "%s has no rows below its header on line %zu", self->name,
                      self->header_line);
    }
    unsigned votes = 0;
    self->usual_width = grid_usual_width(&self->body, &votes);
    self->file_rows = self->row_count;
    if (!check_widths(self, why) || !name_columns(self, why)) {
        return false;
    }
    for (size_t i = 0; rules->decimal && i < self->column_count; i++) {
        self->columns[i].mark = *rules->decimal == 'p' ? '.' : ',';
    }
    table_parse_numbers(self);
    return true;
}

static bool take_rules(table *self, const table_rules *rules, failure *why) {
    const char *word = rules->decimal;
    if (word && strcmp(word, "point") != 0 && strcmp(word, "comma") != 0) {
        return failed(why, "--decimal is \"%.60s\"; it takes point or comma", word);
    }
    if (rules->header_line && rules->no_header) {
        return failed(why, "give --header or --no-header, not both");
    }
    word = rules->separator;
    g_autofree char *head = input_head(self->lines);
    if (!rules->header_line && g_regex_match_simple("^(\\s|%.*+)*+@relation\\s", head,
                                                    G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        return failed(why,
                      "%s is ARFF; save it as CSV, with the attributes' names on its first line",
                      self->name);
    }
    if (!word) {
        self->separator = likeliest_separator(head);
    } else if (strcmp(word, "tab") == 0) {
        self->separator = '\t';
    } else if (strcmp(word, "space") == 0) {
        self->separator = likeliest_spacing(head);
    } else if (strlen(word) == 1 && g_str_is_ascii(word) && !strchr("\"\r\n", *word)) {
        self->separator = *word;
    } else {
        return failed(why, "--separator is \"%.60s\"; it takes one character, tab or space", word);
    }
    return true;
}

table *table_open(text_input *lines, const table_rules *rules, size_t most_bytes, failure *why) {
    if (!lines) {
        return NULL;
    }
    table *self = g_new0(table, 1);
    self->lines = lines;
    self->name = lines->name;
    self->names = vocabulary_create();
    self->notes = g_ptr_array_new_with_free_func(g_free);
    self->body = grid_create();
    self->header = grid_create();
    self->marks_seen = -1;
    bool fits = most_bytes < SIZE_MAX || lines->file_size <= MAX_FILE_BYTES ||
                failed(why, "%s is larger than 1 GiB, which is the limit", self->name);
    if (!fits || !take_rules(self, rules, why) ||
        !grid_read(&self->body, lines, self->separator, most_bytes, why) ||
        !shape(self, rules, why)) {
        table_destroy(self);
        return NULL;
    }
    return self;
}

table *table_parse(const char *name, const char *bytes, size_t size, const table_rules *rules,
                   failure *why) {
    return table_open(input_of_bytes(name, bytes, size, why), rules, SIZE_MAX, why);
}

table *table_read(const char *path, const table_rules *rules, failure *why) {
    return table_open(input_open(path, false, why), rules, SIZE_MAX, why);
}

bool table_advance(table *self, failure *why) {
    do {
        if (!grid_read(&self->body, self->lines, self->separator, PART_BYTES, why)) {
            return false;
        }
        trim_rows(self);
    } while (self->row_count == 0 && !input_ended(self->lines));
    return check_widths(self, why);
}

/* 1.234 may be a thousand and more, and 0.234, 1.23 and 1234.567 may not. */
static void weigh_point(table_column *column, const char *cell, size_t length) {
    const char *point = memchr(cell, '.', length);
    if (point) {
        const char *digits = cell + (*cell == '-');
        bool doubt = cell + length == point + 4 && point > digits && point <= digits + 3 &&
                     *digits != '0' && strspn(point + 1, "0123456789") == 3;
        column->has_doubt = column->has_doubt || doubt;
        column->has_point = !doubt;
    }
}

static void parse_rows(const cell_grid *body, size_t first, size_t end, table_column *column) {
    for (size_t row = first; row < end; row++) {
        const grid_row *cells = grid_row_at(body, row);
        const char *cell = grid_cell(body, cells, column->place);
        size_t length = grid_cell_length(body, cells, column->place);
        double value = column->plain[row] = plain_number(cell, length);
        if (isnan(value)) {
            column->has_other = true;
        } else if (!column->has_point && length > 1) {
            weigh_point(column, cell, length);
            column->has_padding = column->has_padding ||
                                  (*cell == '0' && strspn(cell, "0123456789") >= SHORTEST_PADDED);
        }
    }
}

/* A few rows at a time, whose text stays in cache while each column is written in order. */
void table_parse_numbers(table *self) {
    enum { ROWS = 64 };
    for (size_t i = 0; i < self->column_count; i++) {
        self->columns[i].plain = g_renew(double, self->columns[i].plain, self->row_count);
    }
    for (size_t first = 0; first < self->row_count; first += ROWS) {
        for (size_t i = 0; i < self->column_count; i++) {
            parse_rows(&self->body, first, MIN(first + ROWS, self->row_count), &self->columns[i]);
        }
    }
}

void table_destroy(table *self) {
    if (self) {
        for (size_t i = 0; i < self->column_count; i++) {
            g_free(self->columns[i].plain);
        }
        grid_free(&self->body);
        grid_free(&self->header);
        input_close(self->lines);
        vocabulary_destroy(self->names);
        g_ptr_array_unref(self->notes);
        g_free(self->columns);
        g_free(self);
    }
}
