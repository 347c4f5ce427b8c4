#include "table/grid.h"

#include <string.h>

#include <csv.h>

#include "support/output.h"

enum { SAMPLE_ROWS = 100 };

typedef struct splitter {
    cell_grid *out;
    text_input *lines;
    failure *why;
    bool stopped, between_rows, joins_separators;
    bool ascii;   /* whether the row's lines are */
    grid_row row; /* being read */
} splitter;

cell_grid grid_create(void) {
    cell_grid self = {g_array_new(FALSE, FALSE, sizeof(grid_row)),
                      g_array_new(FALSE, FALSE, sizeof(unsigned)), g_string_new(NULL)};
    g_array_append_vals(self.starts, &(unsigned){0}, 1);
    return self;
}

static unsigned cell_count(const cell_grid *self) {
    return self->starts->len - 1;
}

static void add_cell(cell_grid *self, const char *text, size_t length) {
    g_string_append_c(g_string_append_len(self->text, text, (gssize)length), '\0');
    g_array_append_vals(self->starts, &(unsigned){(unsigned)self->text->len}, 1);
}

static void keep_first_cells(cell_grid *self, unsigned count) {
    g_string_truncate(self->text, grid_cell_start(self, count));
    g_array_set_size(self->starts, count + 1);
}

void grid_copy_row(cell_grid *self, const cell_grid *from, const grid_row *row) {
    grid_row copy = *row;
    copy.first = cell_count(self);
    for (size_t i = 0; i < row->count; i++) {
        add_cell(self, grid_cell(from, row, i), grid_cell_length(from, row, i));
    }
    g_array_append_val(self->rows, copy);
}

/* Whether ASCII text has no space around it, and no apostrophe that may guard a formula. */
static bool is_tidy(const char *text, size_t length) {
    return length == 0 || (*text > ' ' && *text != '\'' && text[length - 1] > ' ');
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
    if (self->stopped || (self->joins_separators && !bytes)) {
        return;
    }
    if (self->row.count == MAX_COLUMNS) {
        stop_at_limit(self, "columns", MAX_COLUMNS);
    } else if (cell_count(self->out) == MAX_CELLS) {
        stop_at_limit(self, "cells", MAX_CELLS);
    } else if (length > MAX_CELL_BYTES) {
        stop_at_limit(self, "bytes in one cell", MAX_CELL_BYTES);
    } else {
        if (length == 0 || (self->ascii && is_tidy(text, length))) {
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
    if (self->row.filled > 0 && out->rows->len > MAX_ROWS) {
        stop_at_limit(self, "rows", MAX_ROWS);
    } else if (self->row.filled > 0) {
        g_array_append_val(out->rows, self->row);
    } else if (self->row.count > 0) {
        keep_first_cells(out, self->row.first);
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

/* Most lines have no quote and no cell to tidy. Such a line is copied whole and cut in place, in a
 * fraction of libcsv's time. Any other is left to libcsv, as is any near a limit. */
static bool take_plain_line(splitter *self, char separator, const char *line, size_t length) {
    cell_grid *out = self->out;
    unsigned first = self->row.first;
    if (!self->ascii || separator == ' ' || length > MAX_CELL_BYTES ||
        first + length >= MAX_CELLS || memchr(line, '"', length)) {
        return false;
    }
    char *text =
        g_string_append_c(g_string_append_len(out->text, line, (gssize)length), separator)->str;
    unsigned *starts = &g_array_index(g_array_set_size(out->starts, first + (unsigned)length + 2),
                                      unsigned, first);
    unsigned count = 0;
    /* With no branch, since the lengths of cells are hard to foresee. */
    for (unsigned at = starts[0], end = (unsigned)out->text->len; at < end; at++) {
        starts[count + 1] = at + 1;
        count += text[at] == separator;
    }
    bool plain = count <= MAX_COLUMNS;
    unsigned filled = 0;
    for (unsigned i = 0; plain && i < count; i++) {
        size_t size = starts[i + 1] - starts[i] - 1;
        plain = is_tidy(text + starts[i], size);
        text[starts[i] + size] = '\0';
        filled += size > 0;
    }
    keep_first_cells(out, plain ? first + count : first);
    if (plain) {
        self->row.count = count;
        self->row.filled = filled;
        take_row('\n', self);
    }
    return plain;
}

/* libcsv is fed a line at a time, so that each row knows where it starts. */
static void take_line(splitter *self, struct csv_parser *parser, const char *text, size_t length) {
    if (self->between_rows) {
        self->row = (grid_row){.line = self->lines->line, .first = cell_count(self->out)};
        self->between_rows = false;
        self->ascii = self->lines->ascii;
        if (take_plain_line(self, (char)csv_get_delim(parser), text, length)) {
            return;
        }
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
    splitter self = {.out = out,
                     .lines = lines,
                     .why = why,
                     .between_rows = true,
                     .joins_separators = separator == RUN_OF_SPACES};
    g_array_set_size(out->rows, 0);
    keep_first_cells(out, 0);
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser, self.joins_separators ? ' ' : (unsigned char)separator);
    csv_set_blk_size(&parser, 1 << 16);
    size_t start = lines->bytes;
    while (!self.stopped && !input_ended(lines) &&
           !(self.between_rows && (out->text->len >= most_bytes || out->rows->len == most_rows))) {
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
    size_t sample = MIN(self->rows->len, SAMPLE_ROWS);
    unsigned usual = 0;
    *votes = 0;
    for (size_t i = 0; i < sample; i++) {
        unsigned width = grid_row_at(self, i)->count;
        unsigned same = 0;
        for (size_t j = 0; j < sample; j++) {
            same += grid_row_at(self, j)->count == width;
        }
        if (same > *votes || (same == *votes && width > usual)) {
            usual = width;
            *votes = same;
        }
    }
    return usual;
}

/* How a separator cuts the first rows. */
typedef struct trial {
    unsigned votes; /* rows of the commonest width; 0 if that is one cell */
    bool even;      /* all rows have that width */
} trial;

static trial try_separator(const char *head, char separator) {
    cell_grid grid = grid_create();
    failure ignored;
    text_input *lines = input_of_bytes("", head, strlen(head), &ignored);
    if (lines) {
        split(&grid, lines, separator, SIZE_MAX, SAMPLE_ROWS, &ignored);
    }
    unsigned votes = 0;
    bool cuts = grid_usual_width(&grid, &votes) > 1;
    trial result = {cuts ? votes : 0, cuts && votes == grid.rows->len};
    grid_free(&grid);
    input_close(lines);
    return result;
}

char likeliest_spacing(const char *head) {
    if (!try_separator(head, RUN_OF_SPACES).even && try_separator(head, ' ').even) {
        return ' ';
    }
    return RUN_OF_SPACES;
}

/* The best cuts the most of the first rows to one width. Decimal commas lose, because the header
 * has none, and on a tie the comma comes last. Spaces are common within cells, so they must cut
 * every row alike, and better than any other. */
char likeliest_separator(const char *head) {
    if (names_separator(head)) {
        return head[4];
    }
    char best = ',';
    unsigned best_votes = 0;
    for (const char *candidate = "\t;,|"; *candidate; candidate++) {
        unsigned votes = strchr(head, *candidate) ? try_separator(head, *candidate).votes : 0;
        if (votes > best_votes) {
            best = *candidate;
            best_votes = votes;
        }
    }
    if (!strchr(head, ' ') || (best_votes > 0 && (best != ',' || strstr(head, ", ")))) {
        return best;
    }
    char spacing = likeliest_spacing(head);
    trial spaced = try_separator(head, spacing);
    if (spaced.even && spaced.votes > best_votes) {
        best = spacing;
    }
    return best;
}

void grid_free(cell_grid *self) {
    g_array_unref(self->rows);
    g_array_unref(self->starts);
    g_string_free(self->text, TRUE);
}
