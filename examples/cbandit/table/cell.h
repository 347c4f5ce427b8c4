/* What one cell's text means. */
#ifndef CBANDIT_TOOL_CELL_H
#define CBANDIT_TOOL_CELL_H

#include <stdbool.h>

/* Spellings of "no value" that hold in any column, and the wider set that holds among numbers. */
bool cell_is_missing(const char *text);
bool cell_is_missing_number(const char *text);

/* Reads a number as spreadsheets show them: 1234.5, 1.2e3, 1,234.5, -$5, (5), 5- or 12%. `mark` is
 * the decimal point or comma. The text is valid UTF-8. The value may be infinite. */
bool cell_number(const char *text, char mark, double *value);

/* The one spelling of a category: 3.0 is 3, and True and TRUE are true. Returns the text itself,
 * or the buffer. */
enum { SPELLING_BYTES = 32 };
const char *cell_spelling(const char *text, char buffer[SPELLING_BYTES]);

#endif
