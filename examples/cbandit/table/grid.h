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
 * formula. */
typedef struct cell_grid {
    GArray *rows;   /* of grid_row */
    GArray *starts; /* of unsigned: where each cell starts in the text, and then the next to come */
    GString *text;
} cell_grid;

cell_grid grid_create(void);

/* As a separator: any number of spaces, as between columns that are lined up. */
enum { RUN_OF_SPACES = 1 };

/* The separator that a first line "sep=;" names, or else the one that fits the lines best. */
char likeliest_separator(const char *head);

/* For lines that are known to be cut at spaces: a run of them, or each one if cells are empty. */
char likeliest_spacing(const char *head);

/* Replaces the rows with the input's next, and stops at the first that brings their text to
 * `most_bytes`. */
bool grid_read(cell_grid *self, text_input *lines, char separator, size_t most_bytes, failure *why);

void grid_copy_row(cell_grid *self, const cell_grid *from, const grid_row *row);
void grid_free(cell_grid *self);

/* The commonest number of cells in the first rows, and how many of them have it. */
unsigned grid_usual_width(const cell_grid *self, unsigned *votes);

static inline grid_row *grid_row_at(const cell_grid *self, size_t index) {
    return &g_array_index(self->rows, grid_row, index);
}

static inline unsigned grid_cell_start(const cell_grid *self, size_t cell) {
    return g_array_index(self->starts, unsigned, cell);
}

/* Empty past the row's end. */
static inline const char *grid_cell(const cell_grid *self, const grid_row *row, size_t column) {
    return column < row->count ? self->text->str + grid_cell_start(self, row->first + column) : "";
}

static inline size_t grid_cell_length(const cell_grid *self, const grid_row *row, size_t column) {
    size_t cell = row->first + column;
    return column < row->count ? grid_cell_start(self, cell + 1) - grid_cell_start(self, cell) - 1
                               : 0;
}

#endif
