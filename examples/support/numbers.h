/* What C lacks and C++ libraries have: fast, exact text for doubles; selection without sorting. */
#ifndef SUPPORT_NUMBERS_H
#define SUPPORT_NUMBERS_H

#include <stddef.h>

#include <glib.h>

G_BEGIN_DECLS

/* The finite number that the whole text spells in C's way, or else NaN. */
double plain_number(const char *text, size_t length);

enum { EXACT_BYTES = 48 };

/* Writes the fewest digits that read back as the same double, and returns `text`. */
const char *exact_text(double value, char text[EXACT_BYTES]);

/* Moves the value of this rank to its sorted place, with none greater before it. */
void select_rank(double *values, size_t count, size_t rank);

G_END_DECLS

#endif
