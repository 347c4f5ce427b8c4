/* A vector in a table: either numbered columns, as emb_0 to emb_7, or one column of lists, as
 * "[0.1, 0.2]". */
#ifndef CBANDIT_TOOL_VECTORS_H
#define CBANDIT_TOOL_VECTORS_H

#include "table/table.h"

/* The columns that are the name and a number, counting up from 0 or 1, as size_t. It may be empty.
 */
GArray *vector_parts(const table *source, const char *name);

/* The length of the column's lists of numbers, if it holds only those and all have one; else 0. */
size_t vector_length_in_cells(const table *source, size_t column);

/* Finds the vector in either form. *columns receives those that hold it, for the caller to free. */
bool vector_find(const table *source, const char *name, const char *purpose, GArray **columns,
                 failure *why);

/* Fills `length` values a row, NaN where one is missing. */
bool vector_values(table *source, const GArray *columns, size_t length, double *values,
                   failure *why);

/* The text of a list, which the caller frees. */
char *vector_text(const double *values, size_t length);

#endif
