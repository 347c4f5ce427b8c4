/* Which row of a file names its columns. */
#ifndef SUPPORT_HEADER_H
#define SUPPORT_HEADER_H

#include "support/records.h"

/* The row that starts on `line`, or for 0 the first that is not a title. Fails if that is data. */
bool find_header(const records *body, const char *name, size_t line, size_t *row, failure *why);

#endif
