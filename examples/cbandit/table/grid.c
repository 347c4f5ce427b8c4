#include "table/grid.h"

#include <string.h>

#include <csv.h>

#include "support/output.h"

enum { SAMPLE_ROWS = 100 };

typedef struct splitter {
    cell_grid *out;
    text_input *lines;
    failure *why;
    bool stopped, between_rows;
    bool ascii;   /* whether the row's lines are */
    grid_row row; /* being read */
} splitter;

static inline void *with_room(void *items, size_t *room, size_t needed, size_t item_size) {
    if (needed <= *room) {
        return items;
    }
    *room = MAX(needed + needed / 2, 1024);
    return g_realloc_n(items, *room, item_size);
}

static inline void add_cell(cell_grid *self, const char *text, size_t length) {
    self->text = with_room(self->text, &self->text_room, self->text_size + length + 1, 1);
    self->starts =
        with_room(self->starts, &self->cell_room, self->cell_count + 2, sizeof *self->starts);
    char *cell = self->text + self->text_size;
    memcpy(cell, text, length);
    cell[length] = '\0';
    self->starts[self->cell_count++] = (unsigned)self->text_size;
    self->text_size += length + 1;
    self->starts[self->cell_count] = (unsigned)self->text_size;
}

static void add_row(cell_grid *self, grid_row row) {
    self->rows = with_room(self->rows, &self->row_room, self->row_count + 1, sizeof row);
    self->rows[self->row_count++] = row;
}

void grid_copy_row(cell_grid *self, const cell_grid *from, const grid_row *row) {
    grid_row copy = *row;
    copy.first = (unsigned)self->cell_count;
    for (size_t i = 0; i < row->count; i++) {
        add_cell(self, grid_cell(from, row, i), grid_cell_length(from, row, i));
    }
    add_row(self, copy);
}

/* Returns the length that is left. */
static size_t add_tidied_cell(cell_grid *self, const char *text, size_t length) {
    const char *end = text + length;
    while (text < end && g_unichar_isspace(g_utf8_get_char(text))) {
        text = g_utf8_next_char(text);
    }
    while (text < end && g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end)))) {
        end = g_utf8_prev_char(end);
    }
    g_autofree char *trimmed = g_strndup(text, (size_t)(end - text));
    /* An accent may be part of its letter or follow it. */
    g_autofree char *composed = end - text <= LONGEST_COMPOSED && !g_str_is_ascii(trimmed)
                                    ? g_utf8_normalize(trimmed, -1, G_NORMALIZE_NFC)
                                    : NULL;
    const char *cell = composed ? composed : trimmed;
    cell += *cell == '\'' && looks_like_formula(cell);
    add_cell(self, cell, strlen(cell));
    return strlen(cell);
}

static void stop_at_limit(splitter *self, const char *what, int limit) {
    self->stopped = !failed(self->why, "%s:%zu: more than %d %s, which is the limit",
                            self->lines->name, self->row.line, limit, what);
}

static void take_cell(void *bytes, size_t length, void *user) {
    splitter *self = user;
    const char *text = length ? bytes : "";
    if (self->stopped) {
        return;
    }
    if (self->row.count == MAX_COLUMNS) {
        stop_at_limit(self, "columns", MAX_COLUMNS);
    } else if (self->out->cell_count == MAX_CELLS) {
        stop_at_limit(self, "cells", MAX_CELLS);
    } else if (length > MAX_CELL_BYTES) {
        stop_at_limit(self, "bytes in one cell", MAX_CELL_BYTES);
    } else {
        if (length == 0 ||
            (self->ascii && *text > ' ' && *text != '\'' && text[length - 1] > ' ')) {
            add_cell(self->out, text, length);
        } else {
            length = add_tidied_cell(self->out, text, length);
        }
        self->row.count++;
        self->row.filled += length > 0;
    }
}

static void take_row(int terminator, void *user) {
    (void)terminator;
    splitter *self = user;
    cell_grid *out = self->out;
    if (self->row.filled > 0 && out->row_count > MAX_ROWS) {
        stop_at_limit(self, "rows", MAX_ROWS);
    } else if (self->row.filled > 0) {
        add_row(out, self->row);
    } else if (self->row.count > 0) {
        out->cell_count = self->row.first;
        out->text_size = out->starts[self->row.first];
    }
    self->between_rows = true;
}

static void feed(splitter *self, struct csv_parser *parser, const char *text, size_t length) {
    if (!self->stopped && csv_parse(parser, text, length, take_cell, take_row, self) != length &&
        !self->stopped) {
        self->stopped =
            !failed(self->why,
                    "%s:%zu: column %u has a stray or unclosed quote; a cell that holds "
                    "a quote must be in quotes, with its own doubled",
                    self->lines->name, self->row.line, self->row.count + 1);
    }
}

/* Excel's own way to name it. */
static bool names_separator(const char *text) {
    return g_str_has_prefix(text, "sep=") && strcspn(text, "\r\n") == 5;
}

/* libcsv is fed a line at a time, so that each row knows where it starts. */
static void take_line(splitter *self, struct csv_parser *parser, const char *text, size_t length) {
    if (self->between_rows) {
        self->row = (grid_row){.line = self->lines->line, .first = (unsigned)self->out->cell_count};
        self->between_rows = false;
        self->ascii = true;
    }
    self->ascii = self->ascii && self->lines->ascii;
    /* In pieces, so that an endless cell is stopped at the limit. */
    for (size_t done = 0; done < length && !self->stopped; done += MAX_CELL_BYTES) {
        feed(self, parser, text + done, MIN(length - done, MAX_CELL_BYTES));
        if (parser->entry_pos > MAX_CELL_BYTES) {
            stop_at_limit(self, "bytes in one cell (is a quote left open?)", MAX_CELL_BYTES);
        }
    }
    feed(self, parser, "\n", 1);
}

static bool split(cell_grid *out, text_input *lines, char separator, size_t most_bytes,
                  size_t most_rows, failure *why) {
    splitter self = {.out = out, .lines = lines, .why = why, .between_rows = true};
    out->row_count = out->cell_count = out->text_size = 0;
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, 1 << 16);
    size_t start = lines->bytes;
    while (!self.stopped && !input_ended(lines) &&
           !(self.between_rows && (out->text_size >= most_bytes || out->row_count == most_rows))) {
        char *text = NULL;
        size_t length = 0;
        self.stopped = !input_line(lines, &text, &length, why);
        if (lines->bytes - start > MAX_FILE_BYTES) {
            self.stopped = !failed(why, "%s is larger than 1 GiB, which is the limit", lines->name);
        } else if (text && !(lines->line == 1 && names_separator(text))) {
            take_line(&self, &parser, text, length);
        }
    }
    if (!self.stopped && !self.between_rows) {
        self.stopped = !failed(why, "%s:%zu: the quote that opens column %u is never closed",
                               lines->name, self.row.line, self.row.count + 1);
    }
    csv_free(&parser);
    return !self.stopped;
}

bool grid_read(cell_grid *self, text_input *lines, char separator, size_t most_bytes,
               failure *why) {
    return split(self, lines, separator, most_bytes, SIZE_MAX, why);
}

unsigned grid_usual_width(const cell_grid *self, unsigned *votes) {
    size_t sample = MIN(self->row_count, SAMPLE_ROWS);
    unsigned usual = 0;
    *votes = 0;
    for (size_t i = 0; i < sample; i++) {
        unsigned width = self->rows[i].count;
        unsigned same = 0;
        for (size_t j = 0; j < sample; j++) {
            same += self->rows[j].count == width;
        }
        if (same > *votes || (same == *votes && width > usual)) {
            usual = width;
            *votes = same;
        }
    }
    return usual;
}

/* The best cuts the most of the first rows to one width. Decimal commas lose, because the header
 * has none, and on a tie the comma comes last. */
char likeliest_separator(const char *head) {
    if (names_separator(head)) {
        return head[4];
    }
    char best = ',';
    unsigned best_votes = 0;
    for (const char *candidate = "\t;,|"; *candidate; candidate++) {
        cell_grid trial = {0};
        failure ignored;
        text_input *lines =
            strchr(head, *candidate) ? input_of_bytes("", head, strlen(head), &ignored) : NULL;
        if (lines) {
            split(&trial, lines, *candidate, SIZE_MAX, SAMPLE_ROWS, &ignored);
        }
        unsigned votes = 0;
        if (grid_usual_width(&trial, &votes) > 1 && votes > best_votes) {
            best = *candidate;
            best_votes = votes;
        }
        grid_free(&trial);
        input_close(lines);
    }
    return best;
}

void grid_free(cell_grid *self) {
    g_free(self->rows);
    g_free(self->starts);
    g_free(self->text);
    *self = (cell_grid){0};
}
