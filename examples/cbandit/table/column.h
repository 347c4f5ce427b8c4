/* What a table's column holds. */
#ifndef CBANDIT_TOOL_COLUMN_H
#define CBANDIT_TOOL_COLUMN_H

#include "table/table.h"

/* Whether at least half of the cells that have a value are numbers. */
bool column_holds_numbers(const table *source, size_t column);

/* In a column of a few values, such as 1, 2, 3 and "more", the word that makes them categories;
 * otherwise NULL. */
const char *column_common_word(const table *source, size_t column);

/* Fills one value a row, NaN where it is missing. A word is an error, whose message ends with
 * `advice`; so is a decimal mark that the file leaves in doubt. */
bool column_numbers(table *source, size_t column, const char *advice, double *values, failure *why);

/* Notes the first two of a column's words that differ only in case, width or a final stop. */
void column_note_lookalikes(table *source, size_t column, const vocabulary *words);

#endif
