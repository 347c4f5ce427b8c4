/* A CSV file as spreadsheets save it: named columns of text cells. docs/tables.md has the rules. */
#ifndef CBANDIT_TOOL_TABLE_H
#define CBANDIT_TOOL_TABLE_H

#include "input/vocabulary.h"
#include "support/flags.h"
#include "table/grid.h"

/* What a user may say about a table. All zeros leaves everything to the reader. */
typedef struct table_rules {
    size_t header_line;
    bool no_header;
    const char *separator;                   /* one character, "tab" or "space" */
    const char *decimal;                     /* "point" or "comma" */
    word_list ignored, text, numbers, words; /* columns */
    word_list vectors;                       /* the stems of numbered columns */
    bool records, no_records;
    bool unsaved; /* no other file will be read by this one's encoding */
} table_rules;

typedef struct table_column {
    size_t place;   /* in the file, which may also hold empty columns */
    double *plain;  /* a row each: the number, if the cell spells it in C's way, or NaN */
    bool has_other; /* than those */
    bool has_point, has_doubt, has_padding; /* among them, one like 0.5, 1.234 and 01234 */
    char mark;                              /* the decimal mark, once column.c has settled it */
} table_column;

/* It holds all of a file's rows, or a sample of them, or one part after another. */
typedef struct table {
    const char *name; /* for messages */
    size_t row_count, column_count;
    size_t file_rows; /* in the whole file, once it is held or sampled */
    bool sampled;
    vocabulary *names;
    table_column *columns;
    cell_grid body;
    text_input *lines;
    char separator;
    size_t header_line, first_line; /* the first is 0 if there is no header */
    unsigned usual_width;
    cell_grid header;
    int marks_seen;   /* a cache of column.c; negative until it is filled */
    GPtrArray *notes; /* what was assumed while reading, for the user to check */
} table;

/* These hold every row, and return NULL on failure. The path "-" is standard input. */
table *table_read(const char *path, const table_rules *rules, failure *why);
table *table_parse(const char *name, const char *bytes, size_t size, const table_rules *rules,
                   failure *why);

/* Holds the first rows, up to `most_bytes` of text, or for SIZE_MAX all. Takes over the input even
 * when it fails, and returns NULL for a null one. */
table *table_open(text_input *lines, const table_rules *rules, size_t most_bytes, failure *why);
void table_destroy(table *self);

/* Holds the next rows in place of these; none at the end of the file. */
bool table_advance(table *self, failure *why);

typedef struct sample_rules {
    size_t most_bytes;
    size_t key_column; /* rows that agree in it are kept or left together; SIZE_MAX for none */
    void (*insist)(table *part, void *user); /* gives rank 0 to rows that the sample must have */
    void *user;
} sample_rules;

/* Unless the rows that are held are all, reads on to the end and holds a sample of the whole file.
 * After input_rewind, table_advance then starts from the first row. */
bool table_sample(table *self, const sample_rules *rules, failure *why);

/* Parses the plain numbers of the rows that are held, which table_advance leaves undone. */
void table_parse_numbers(table *self);

const char *table_column_name(const table *self, size_t column);
size_t table_line(const table *self, size_t row);

static inline const char *table_cell(const table *self, size_t row, size_t column) {
    return grid_cell(&self->body, grid_row_at(&self->body, row), self->columns[column].place);
}

/* The column with this name, or else the only one that differs as "Round Weight" does from
 * round_weight; SIZE_MAX if none. */
size_t table_find(const table *self, const char *name);

/* Whether a name fits a pattern with * and ?, with the same differences overlooked. */
bool table_name_fits(const table *self, size_t column, const char *pattern);

/* The same, failing with the names that there are. `purpose` is as in "--target". */
bool table_require(const table *self, const char *name, const char *purpose, size_t *column,
                   failure *why);

/* Drops the rows with no value in any of these columns, and notes it. Fails if none is left. */
bool table_drop_empty(table *self, const size_t *columns, size_t count,
                      bool (*is_missing)(const char *), failure *why);

/* The same for one column. */
bool table_drop_missing(table *self, size_t column, bool (*is_missing)(const char *), failure *why);

void table_note(table *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Fails with: file:line: column N ("name"): "cell" problem. */
bool table_reject(const table *self, size_t row, size_t column, const char *problem, failure *why);

#endif
