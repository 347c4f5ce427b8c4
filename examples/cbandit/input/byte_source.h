/* The bytes of a file, unpacked if it is gzip. zlib's gzread would drop, with no error, whatever
 * follows a member without being one, such as the padding between two. */
#ifndef CBANDIT_TOOL_BYTE_SOURCE_H
#define CBANDIT_TOOL_BYTE_SOURCE_H

#include <stdbool.h>
#include <stdio.h>

#include <zlib.h>

typedef struct byte_source {
    FILE *file;
    bool gzip, between_members;
    size_t file_bytes; /* read so far */
    z_stream stream;
    unsigned char buffer[1 << 16];
} byte_source;

/* Takes over the file. */
byte_source *byte_source_create(FILE *file);
void byte_source_destroy(byte_source *self);

/* *count is less than `size` only at the end. Returns NULL, or the cause of a failure. */
const char *byte_source_read(byte_source *self, char *bytes, size_t size, size_t *count);

#endif
