#include "support/records.h"

#include <string.h>

#include <csv.h>

#include "support/output.h"

enum { SAMPLE_ROWS = 100 };

typedef struct splitter {
    records *out;
    const char *name;
    failure *why;
    bool stopped;
    bool between_rows;
    record row; /* being read */
} splitter;

static const char *trim(const char *text, size_t *length) {
    const char *end = text + *length;
    while (text < end && g_unichar_isspace(g_utf8_get_char(text))) {
        text = g_utf8_next_char(text);
    }
    while (text < end && !g_ascii_isalnum(end[-1]) &&
           g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(end)))) {
        end = g_utf8_prev_char(end);
    }
    *length = (size_t)(end - text);
    return text;
}

static void stop_at_limit(splitter *self, const char *what, int limit) {
    self->stopped = !failed(self->why, "%s:%u: more than %d %s, which is the limit", self->name,
                            self->row.line, limit, what);
}

static void take_cell(void *bytes, size_t length, void *user) {
    splitter *self = user;
    if (self->stopped) {
        return;
    }
    if (self->row.count == MAX_COLUMNS) {
        stop_at_limit(self, "columns", MAX_COLUMNS);
    } else if (self->out->cells->len == MAX_CELLS) {
        stop_at_limit(self, "cells", MAX_CELLS);
    } else if (length > MAX_CELL_BYTES) {
        stop_at_limit(self, "bytes in one cell", MAX_CELL_BYTES);
    } else {
        const char *text = trim(length ? bytes : "", &length);
        char *cell = g_string_chunk_insert_len(self->out->text, text, (gssize)length);
        /* An accent may be part of its letter or follow it. */
        if (length <= LONGEST_COMPOSED && !g_str_is_ascii(cell)) {
            g_autofree char *composed = g_utf8_normalize(cell, -1, G_NORMALIZE_NFC);
            cell = g_string_chunk_insert(self->out->text, composed);
        }
        g_ptr_array_add(self->out->cells, cell + (*cell == '\'' && looks_like_formula(cell)));
        self->row.count++;
        self->row.filled += length > 0;
    }
}

static void take_row(int terminator, void *user) {
    (void)terminator;
    splitter *self = user;
    if (self->row.filled == 0) {
        g_ptr_array_set_size(self->out->cells, (gint)self->row.first);
    } else if (self->out->rows->len > MAX_ROWS) {
        stop_at_limit(self, "rows", MAX_ROWS);
    } else {
        g_array_append_val(self->out->rows, self->row);
    }
    self->row = (record){.line = self->row.line, .first = self->out->cells->len};
    self->between_rows = true;
}

/* The length of the line at `text`; *next is where the following one starts. */
static size_t line_length(const char *text, const char *end, const char **next) {
    const char *stop = text;
    while (stop < end && *stop != '\n' && *stop != '\r') {
        stop++;
    }
    *next = stop + (stop < end) + (end - stop >= 2 && stop[0] == '\r' && stop[1] == '\n');
    return (size_t)(stop - text);
}

static void feed(splitter *self, struct csv_parser *parser, const char *text, size_t length) {
    if (!self->stopped && csv_parse(parser, text, length, take_cell, take_row, self) != length &&
        !self->stopped) {
        self->stopped = !failed(self->why,
                                "%s:%u: column %u has a stray or unclosed quote; a cell that holds "
                                "a quote must be in quotes, with its own doubled",
                                self->name, self->row.line, self->row.count + 1);
    }
}

/* libcsv is fed a line at a time, so that each row knows where it starts. */
static bool split(splitter *self, const char *text, const char *end, unsigned line,
                  size_t most_rows) {
    records *out = self->out;
    out->rows = g_array_new(FALSE, FALSE, sizeof(record));
    out->cells = g_ptr_array_new();
    out->text = g_string_chunk_new(1 << 16);
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)out->separator);
    csv_set_blk_size(&parser, 1 << 16);
    self->between_rows = true;
    for (; text < end && !self->stopped && out->rows->len < most_rows; line++) {
        if (self->between_rows) {
            self->row.line = line;
            self->between_rows = false;
        }
        const char *start = text;
        size_t length = line_length(start, end, &text);
        /* In pieces, so that an endless cell is stopped at the limit. */
        for (size_t done = 0; done < length && !self->stopped; done += MAX_CELL_BYTES) {
            feed(self, &parser, start + done, MIN(length - done, MAX_CELL_BYTES));
            if (parser.entry_pos > MAX_CELL_BYTES) {
                stop_at_limit(self, "bytes in one cell (is a quote left open?)", MAX_CELL_BYTES);
            }
        }
        feed(self, &parser, "\n", 1);
    }
    if (!self->stopped && !self->between_rows) {
        self->stopped = !failed(self->why, "%s:%u: the quote that opens column %u is never closed",
                                self->name, self->row.line, self->row.count + 1);
    }
    csv_free(&parser);
    return !self->stopped;
}

unsigned records_usual_width(const records *self, unsigned *votes) {
    size_t sample = MIN(self->rows->len, SAMPLE_ROWS);
    unsigned usual = 0;
    *votes = 0;
    for (size_t i = 0; i < sample; i++) {
        unsigned width = records_row(self, i)->count;
        unsigned same = 0;
        for (size_t j = 0; j < sample; j++) {
            same += records_row(self, j)->count == width;
        }
        if (same > *votes || (same == *votes && width > usual)) {
            usual = width;
            *votes = same;
        }
    }
    return usual;
}

/* The separator that cuts the most of the first rows to one width. Decimal commas lose, because
 * the header has none, and on a tie the comma comes last. */
static char likeliest_separator(const char *text, const char *end) {
    char best = ',';
    unsigned best_votes = 0;
    for (const char *candidate = "\t;,|"; *candidate; candidate++) {
        records trial = {.separator = *candidate};
        failure ignored;
        split(&(splitter){.out = &trial, .name = "", .why = &ignored}, text, end, 1, SAMPLE_ROWS);
        unsigned votes = 0;
        if (records_usual_width(&trial, &votes) > 1 && votes > best_votes) {
            best = *candidate;
            best_votes = votes;
        }
        records_free(&trial);
    }
    return best;
}

static bool starts_with(const char *bytes, size_t size, const char *prefix, size_t length) {
    return size >= length && memcmp(bytes, prefix, length) == 0;
}

static bool check_text(const char *name, const char *bytes, size_t size, failure *why) {
    static const struct {
        const char *signature;
        size_t length;
        const char *format;
    } others[] = {
        {"\xFF\xFE\0\0", 4, "UTF-32 text"},
        {"\0\0\xFE\xFF", 4, "UTF-32 text"},
        {"\xFF\xFE", 2, "UTF-16 text"},
        {"\xFE\xFF", 2, "UTF-16 text"},
        {"PK\3\4", 4, "a workbook or a zip archive"},
        {"\xD0\xCF\x11\xE0", 4, "an Excel workbook"},
        {"\x1F\x8B", 2, "compressed with gzip"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (starts_with(bytes, size, others[i].signature, others[i].length)) {
            return failed(why, "%s is %s; save it as CSV in UTF-8", name, others[i].format);
        }
    }
    const char *bad = NULL;
    if (g_utf8_validate_len(bytes, size, &bad)) {
        return true;
    }
    unsigned line = 1;
    for (const char *at = bytes; at < bad; at++) {
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    }
    return failed(
        why, "%s:%u: byte 0x%02X is not UTF-8 text, so the file is %s; save it as CSV in UTF-8",
        name, line, (unsigned char)*bad,
        *bad ? "in another encoding, such as Windows-1252" : "binary or UTF-16");
}

bool records_parse(records *out, const char *name, const char *bytes, size_t size, failure *why) {
    *out = (records){0};
    if (!check_text(name, bytes, size, why)) {
        return false;
    }
    const char *end = bytes + size;
    while (starts_with(bytes, (size_t)(end - bytes), "\xEF\xBB\xBF", 3)) {
        bytes += 3;
    }
    unsigned line = 1;
    const char *second_line = NULL;
    if (line_length(bytes, end, &second_line) == 5 && starts_with(bytes, 5, "sep=", 4)) {
        out->separator = bytes[4]; /* Excel's own way to name it */
        bytes = second_line;
        line++;
    } else {
        out->separator = likeliest_separator(bytes, end);
    }
    return split(&(splitter){.out = out, .name = name, .why = why}, bytes, end, line, SIZE_MAX);
}

void records_free(records *self) {
    if (self->rows) {
        g_array_unref(self->rows);
        g_ptr_array_unref(self->cells);
        g_string_chunk_free(self->text);
    }
    *self = (records){0};
}
