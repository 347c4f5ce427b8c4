/* What a column's name and values suggest that it is. */
#ifndef CBANDIT_TOOL_GUESS_H
#define CBANDIT_TOOL_GUESS_H

#include "table/table.h"

/* The count of whole numbers from the least value to the greatest, or 0 unless all are whole. The
 * next three take it, and the values that are present. */
double span_if_whole(const double *values, size_t count);

/* Whole numbers that never repeat, and either leave no gaps or go by an id's name. */
bool numbers_are_unique_ids(const table *source, size_t column, const double *values, size_t count,
                            double span);

/* Why whole numbers that repeat are codes and not quantities, or NULL. */
const char *why_numbers_are_codes(const table *source, size_t column, double span);

/* Hundreds of whole numbers that repeat, as ids do, though so do counts and prices. */
bool numbers_may_be_codes(const double *values, size_t count, double span);

/* Nearly every cell differs. `all` holds each cell, the missing ones as "". */
bool texts_are_unique(const table *source, const vocabulary *all);

/* Many texts that are nearly all a number and one unit, as in "12.5 kg". */
bool texts_are_measures(const vocabulary *all);

/* The cells are phrases, as opposed to codes, names or dates. */
bool texts_are_phrases(const table *source, size_t column);

#endif
