/* What a column's name and values suggest that it is. */
#ifndef CBANDIT_TOOL_GUESS_H
#define CBANDIT_TOOL_GUESS_H

#include "table/table.h"

/* Whole numbers that never repeat, and either leave no gaps or go by an id's name. `values` are
 * those that are present. */
bool numbers_are_unique_ids(const table *source, size_t column, const double *values, size_t count);

/* Why whole numbers that repeat are codes and not quantities, or NULL. */
const char *why_numbers_are_codes(const table *source, size_t column, const double *values,
                                  size_t count);

/* Hundreds of whole numbers that repeat, as ids do, though so do counts and prices. */
bool numbers_may_be_codes(const double *values, size_t count);

/* Nearly every cell differs. `all` holds each cell, the missing ones as "". */
bool texts_are_unique(const table *source, const vocabulary *all);

/* Many texts that are nearly all a number and one unit, as in "12.5 kg". */
bool texts_are_measures(const vocabulary *all);

/* The cells are phrases, as opposed to codes, names or dates. */
bool texts_are_phrases(const table *source, size_t column);

#endif
