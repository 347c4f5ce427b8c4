/* Which row of a file names its columns. */
#ifndef CBANDIT_TOOL_HEADER_H
#define CBANDIT_TOOL_HEADER_H

#include "table/grid.h"

/* The first row that is not a title. The grid has at least one. */
size_t first_row_below_titles(const cell_grid *body);

typedef enum row_look { LOOKS_LIKE_NAMES, LOOKS_LIKE_EITHER, LOOKS_LIKE_DATA } row_look;
row_look look_of_row(const cell_grid *body, size_t index);

#endif
