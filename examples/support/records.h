/* Text cut into rows of cells by libcsv, before anything is known about their meaning. */
#ifndef SUPPORT_RECORDS_H
#define SUPPORT_RECORDS_H

#include "support/program.h"

enum {
    MAX_FILE_BYTES = 1 << 30,
    MAX_CELLS = 1 << 28,
    MAX_ROWS = 50000000,
    MAX_COLUMNS = 20000,
    MAX_CELL_BYTES = 1 << 20,
    LONGEST_COMPOSED = 1024 /* bytes; normalising longer Unicode can take quadratic time */
};

typedef struct record {
    unsigned line;   /* where it starts, from 1 */
    unsigned first;  /* index of its first cell */
    unsigned count;  /* cells */
    unsigned filled; /* cells that are not empty; never 0, since blank rows are dropped */
} record;

/* Cells are trimmed, have their accents composed, and have lost the apostrophe that guards a
 * formula. */
typedef struct records {
    GArray *rows; /* of record */
    GPtrArray *cells;
    GStringChunk *text;
    char separator;
} records;

/* Checks that the bytes are UTF-8 text, finds the separator and splits them. `name` is for
 * messages. Call records_free whether it succeeds or not. */
bool records_parse(records *out, const char *name, const char *bytes, size_t size, failure *why);
void records_free(records *self);

/* The commonest number of cells in the first rows, and how many of them have it. */
unsigned records_usual_width(const records *self, unsigned *votes);

static inline record *records_row(const records *self, size_t row) {
    return &g_array_index(self->rows, record, row);
}

/* Empty past the row's end. */
static inline const char *records_cell(const records *self, const record *row, size_t column) {
    return column < row->count ? g_ptr_array_index(self->cells, row->first + column) : "";
}

#endif
