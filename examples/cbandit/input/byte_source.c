#include "input/byte_source.h"

#include <errno.h>
#include <string.h>

#include "support/program.h"

enum { GZIP_WRAPPER = 16 }; /* added to inflate's window bits */

static bool has_input(byte_source *self) {
    z_stream *stream = &self->stream;
    if (stream->avail_in == 0) {
        stream->next_in = self->buffer;
        stream->avail_in = (uInt)fread(self->buffer, 1, sizeof self->buffer, self->file);
        self->file_bytes += stream->avail_in;
    }
    return stream->avail_in > 0;
}

byte_source *byte_source_create(FILE *file) {
    byte_source *self = g_new0(byte_source, 1);
    self->file = file;
    self->gzip = has_input(self) && memcmp(self->buffer, "\x1F\x8B", 2) == 0;
    if (self->gzip && inflateInit2(&self->stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK) {
        die("out of memory");
    }
    return self;
}

void byte_source_destroy(byte_source *self) {
    if (self) {
        inflateEnd(&self->stream);
        fclose(self->file);
        g_free(self);
    }
}

static void pass(z_stream *stream, uInt taken, uInt given) {
    memcpy(stream->next_out, stream->next_in, given);
    stream->next_in += taken;
    stream->avail_in -= taken;
    stream->next_out += given;
    stream->avail_out -= given;
}

const char *byte_source_read(byte_source *self, char *bytes, size_t size, size_t *count) {
    z_stream *stream = &self->stream;
    stream->next_out = (Bytef *)bytes;
    stream->avail_out = (uInt)size;
    int code = Z_OK;
    while (code == Z_OK && stream->avail_out > 0 &&
           (has_input(self) || (self->gzip && !self->between_members))) {
        if (!self->gzip) {
            uInt length = MIN(stream->avail_in, stream->avail_out);
            pass(stream, length, length);
        } else if (self->between_members && *stream->next_in == 0) {
            pass(stream, 1, 0);
        } else {
            code = inflate(stream, Z_NO_FLUSH);
            self->between_members = code == Z_STREAM_END;
            code = self->between_members ? inflateReset(stream) : code;
        }
    }
    *count = size - stream->avail_out;
    if (ferror(self->file)) {
        return strerror(errno);
    }
    return code == Z_OK ? NULL
                        : "its gzip data is damaged, cut short, or followed by something else";
}
