/* Where the values of triangles and clouds lie.
 *
 * A triangle's rows go in panels of 4, and a panel in tiles of 4 x 8, left to right up to the
 * diagonal. A pass then reads one forward stream of whole cache lines, and a new row only ever
 * extends the array. Cells above the diagonal, and rows past the last up to a whole group, are
 * zero. */
#ifndef CBI_ALGEBRA_TILES_H
#define CBI_ALGEBRA_TILES_H

#include "core/memory.h"

#define CBI_PANEL_ROWS ((size_t)4)
#define CBI_TILE_CELLS (CBI_PANEL_ROWS * CBI_GROUP)

/* Of the panel that holds a row. */
static inline size_t cbi_panel_tiles(size_t row) {
    return row / CBI_GROUP + 1;
}

static inline size_t cbi_cell_index(size_t row, size_t column) {
    size_t group = row / CBI_GROUP;
    size_t tiles_before = (group + row / CBI_PANEL_ROWS % 2) * (group + 1);
    return (tiles_before + column / CBI_GROUP) * CBI_TILE_CELLS + row % CBI_PANEL_ROWS * CBI_GROUP +
           column % CBI_GROUP;
}

static inline size_t cbi_cell_count(size_t size) {
    return cbi_cell_index(cbi_padded(size), 0);
}

/* A cloud's points go in groups of 8, and a group coordinate by coordinate. */
static inline size_t cbi_cloud_index(size_t point, size_t coordinate, size_t dim) {
    return (point / CBI_GROUP * dim + coordinate) * CBI_GROUP + point % CBI_GROUP;
}

#endif
