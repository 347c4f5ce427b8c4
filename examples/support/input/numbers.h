/* What C lacks and C++ libraries have: a fast parser of doubles, and selection without sorting. */
#ifndef SUPPORT_NUMBERS_H
#define SUPPORT_NUMBERS_H

#include <stddef.h>

#include <glib.h>

G_BEGIN_DECLS

/* The finite number that the whole text spells in C's way, or else NaN. */
double plain_number(const char *text, size_t length);

/* Moves the value of this rank to its sorted place, with none greater before it. */
void select_rank(double *values, size_t count, size_t rank);

G_END_DECLS

#endif
