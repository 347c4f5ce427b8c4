/* Saved bytes on disk. */
#ifndef CBI_CORE_FILE_H
#define CBI_CORE_FILE_H

#include "core/archive.h"

/* Fails with "cannot <verb> <path>", and errno's words. */
cb_status cbi_fail_with_errno(const char *verb, const char *path);

/* Replaces the file, or fails and leaves the old one whole; but if the last step, the sync of its
 * folder, fails, the new one stands. A symbolic link is followed, even to a file that is absent. An
 * existing file keeps its mode, and its owner and group where that is allowed. A new one is closed
 * to other accounts, since a model holds contexts as they came. */
cb_status cbi_file_replace(const char *path, const void *bytes, size_t size);

/* Reads a file whose envelope is sound; nothing large is allocated for one that is not. The
 * caller frees *bytes. */
cb_status cbi_file_read(const cbi_format *format, const char *path, void **bytes, size_t *size);

#endif
