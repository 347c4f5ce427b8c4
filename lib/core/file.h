/* Saved bytes on disk. */
#ifndef CBI_CORE_FILE_H
#define CBI_CORE_FILE_H

#include "core/archive.h"

/* Replaces the file, or on any failure leaves the old one whole. A symbolic link is followed, and
 * an existing file keeps its permissions. */
cb_status cbi_file_replace(const char *path, const void *bytes, size_t size);

/* Reads a file whose envelope is sound; nothing large is allocated for one that is not. The
 * caller frees *bytes. */
cb_status cbi_file_read(const cbi_format *format, const char *path, void **bytes, size_t *size);

#endif
