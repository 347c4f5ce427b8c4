/* A CSV file as spreadsheets save it: named columns of text cells. docs/tool.md has the rules. */
#ifndef SUPPORT_TABLE_H
#define SUPPORT_TABLE_H

#include "support/flags.h"
#include "support/records.h"
#include "support/vocabulary.h"

/* What a user may say about a table. All zeros leaves everything to the reader. */
typedef struct table_rules {
    size_t header_line;
    const char *decimal;              /* "point" or "comma" */
    word_list ignored, text, numbers; /* columns */
} table_rules;

typedef struct table {
    char *name; /* for messages */
    size_t row_count, column_count;
    vocabulary *names;
    size_t *places; /* of each column in the file, which may also hold empty ones */
    records body;
    char decimal;     /* the mark that the user named, or 0 */
    int marks_seen;   /* a cache of column.c; negative until it is filled */
    GPtrArray *notes; /* what was assumed while reading, for the user to check */
} table;

/* These return NULL on failure. The path "-" is standard input. */
table *table_read(const char *path, const table_rules *rules, failure *why);
table *table_parse(const char *name, const char *bytes, size_t size, const table_rules *rules,
                   failure *why);
void table_destroy(table *self);

const char *table_column_name(const table *self, size_t column);
const char *table_cell(const table *self, size_t row, size_t column);
unsigned table_line(const table *self, size_t row);

/* The column with this name, or else the only one that differs in case alone; SIZE_MAX if none. */
size_t table_find(const table *self, const char *name);

/* The same, failing with the names that there are. `purpose` is as in "--target". */
bool table_require(const table *self, const char *name, const char *purpose, size_t *column,
                   failure *why);

/* Drops the rows with no value in a column, and notes it. Fails if none is left. */
bool table_drop_missing(table *self, size_t column, bool (*is_missing)(const char *), failure *why);

void table_note(table *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Fails with: file:line: column N ("name"): "cell" problem. */
bool table_reject(const table *self, size_t row, size_t column, const char *problem, failure *why);

#endif
