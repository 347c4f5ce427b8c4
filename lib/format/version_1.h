/* The reader of models in format 1, which release 1.0 wrote. */
#ifndef CBI_FORMAT_VERSION_1_H
#define CBI_FORMAT_VERSION_1_H

#include "core/archive.h"

/* Writes the contents of format 2, from a cbi_archive that is about to read those of format 1. It
 * leaves that one as it is, and checks only what it needs to find its way: the reader of format 2
 * does the rest. */
void cbi_translate_version_1(cbi_archive *out, void *source);

#endif
