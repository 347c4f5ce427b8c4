/* Lines cut into rows of cells by libcsv, before anything is known about their meaning. */
#ifndef CBANDIT_TOOL_GRID_H
#define CBANDIT_TOOL_GRID_H

#include "input/input.h"

enum {
    MAX_FILE_BYTES = 1 << 30, /* these three limit what is held at once */
    MAX_CELLS = 1 << 28,
    MAX_ROWS = 50000000,
    MAX_COLUMNS = 20000,
    MAX_CELL_BYTES = 1 << 20,
    LONGEST_COMPOSED = 1024 /* bytes; normalising longer Unicode can take quadratic time */
};

typedef struct grid_row {
    size_t line;     /* where it starts, from 1 */
    unsigned first;  /* index of its first cell */
    unsigned count;  /* cells */
    unsigned filled; /* cells that are not empty; never 0, since blank rows are dropped */
    unsigned rank;   /* a sample keeps the rows of lowest rank */
} grid_row;

/* Cells are trimmed, have their accents composed, and have lost the apostrophe that guards a
 * formula. All zeros is an empty grid. */
typedef struct cell_grid {
    grid_row *rows;
    unsigned *starts; /* of each cell in the text, and then of the next to come */
    char *text;
    size_t row_count, cell_count, text_size;
    size_t row_room, cell_room, text_room;
} cell_grid;

/* The separator that a first line "sep=;" names, or else the one that fits the lines best. */
char likeliest_separator(const char *head);

/* Replaces the rows with the input's next, and stops at the first that brings their text to
 * `most_bytes`. */
bool grid_read(cell_grid *self, text_input *lines, char separator, size_t most_bytes, failure *why);

void grid_copy_row(cell_grid *self, const cell_grid *from, const grid_row *row);
void grid_free(cell_grid *self);

/* The commonest number of cells in the first rows, and how many of them have it. */
unsigned grid_usual_width(const cell_grid *self, unsigned *votes);

/* Empty past the row's end. */
static inline const char *grid_cell(const cell_grid *self, const grid_row *row, size_t column) {
    return column < row->count ? self->text + self->starts[row->first + column] : "";
}

static inline size_t grid_cell_length(const cell_grid *self, const grid_row *row, size_t column) {
    size_t cell = row->first + column;
    return column < row->count ? self->starts[cell + 1] - self->starts[cell] - 1 : 0;
}

#endif
