#include "input/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/byte_source.h"
#include "support/output.h"

enum { BLOCK_BYTES = 1 << 20, HEAD_LINES = 1000 };

static bool cannot_spool(const text_input *self, failure *why) {
    return failed(why, "cannot keep a copy of %s in %s, to read it twice: %s", self->name,
                  g_get_tmp_dir(), strerror(errno));
}

/* Drops the lines that were read, and appends the file's next block to the rest. */
static bool refill(text_input *self, failure *why) {
    GString *block = g_string_erase(self->block, 0, (gssize)self->at);
    size_t kept = block->len;
    self->at = 0;
    g_string_set_size(block, kept + BLOCK_BYTES);
    size_t count = 0;
    const char *cause = byte_source_read(self->source, block->str + kept, BLOCK_BYTES, &count);
    g_string_truncate(block, kept + count);
    self->drained = count < BLOCK_BYTES;
    if (cause) {
        return failed(why, "cannot read %s: %s", self->name, cause);
    }
    return !self->spool || fwrite(block->str + kept, 1, count, self->spool) == count ||
           cannot_spool(self, why);
}

static bool starts_with(const text_input *self, const char *prefix, size_t length) {
    return self->block->len - self->at >= length &&
           memcmp(self->block->str + self->at, prefix, length) == 0;
}

static bool check_start(text_input *self, failure *why) {
    static const struct {
        const char *signature;
        size_t length;
        const char *format;
    } others[] = {
        {"\xFF\xFE\0\0", 4, "UTF-32 text"},
        {"\0\0\xFE\xFF", 4, "UTF-32 text"},
        {"\xFF\xFE", 2, "UTF-16 text"},
        {"\xFE\xFF", 2, "UTF-16 text"},
        {"PK\3\4", 4, "a workbook or a zip archive"},
        {"\xD0\xCF\x11\xE0", 4, "an Excel workbook"},
        {"PAR1\x15", 5, "a Parquet file"},
        {"\x28\xB5\x2F\xFD", 4, "compressed with zstd"},
        {"\3757zXZ", 5, "compressed with xz"},
        {"BZh91AY", 7, "compressed with bzip2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (starts_with(self, others[i].signature, others[i].length)) {
            return failed(why, "%s is %s; save it as CSV in UTF-8", self->name, others[i].format);
        }
    }
    while (starts_with(self, "\xEF\xBB\xBF", 3)) {
        self->at += 3;
    }
    return true;
}

/* Takes over the descriptor. */
static bool start(text_input *self, int descriptor, bool twice, failure *why) {
    struct stat facts;
    FILE *file = descriptor >= 0 && fstat(descriptor, &facts) == 0 ? fdopen(descriptor, "r") : NULL;
    if (!file) {
        return failed(why, "cannot read %s: %s", self->name, strerror(errno));
    }
    self->file_size = S_ISREG(facts.st_mode) ? (size_t)facts.st_size : 0;
    self->file_start = ftello(file);
    self->source = byte_source_create(file);
    self->gzip = self->source->gzip;
    if (twice && !S_ISREG(facts.st_mode) && !(self->spool = temporary_file())) {
        return cannot_spool(self, why);
    }
    return refill(self, why) && check_start(self, why);
}

static text_input *create(const char *name, const char *bytes, size_t size) {
    text_input *self = g_new0(text_input, 1);
    self->name = g_strdup(name);
    self->block = g_string_new_len(bytes, (gssize)size);
    return self;
}

text_input *input_open(const char *path, bool twice, failure *why) {
    bool piped = strcmp(path, "-") == 0;
    text_input *self = create(piped ? "standard input" : path, "", 0);
    if (!start(self, piped ? dup(STDIN_FILENO) : open(path, O_RDONLY), twice, why)) {
        input_close(self);
        return NULL;
    }
    return self;
}

text_input *input_of_bytes(const char *name, const char *bytes, size_t size, failure *why) {
    text_input *self = create(name, bytes, size);
    self->drained = true;
    if (!check_start(self, why)) {
        input_close(self);
        return NULL;
    }
    return self;
}

void input_close(text_input *self) {
    if (self) {
        byte_source_destroy(self->source);
        if (self->spool) {
            fclose(self->spool);
        }
        g_string_free(self->block, TRUE);
        g_free(self->name);
        g_free(self);
    }
}

char *input_head(const text_input *self) {
    const char *text = self->block->str + self->at;
    const char *end = text;
    for (size_t i = 0; i < HEAD_LINES && *end; i++) {
        end += strcspn(end, "\r\n");
        end += strspn(end, "\r\n");
    }
    return g_utf8_make_valid(text, end - text);
}

static bool check_text(text_input *self, const char *text, size_t length, failure *why) {
    guint64 bits = 0;
    size_t i = 0;
    for (guint64 word = 0; i + sizeof word <= length; i += sizeof word) {
        memcpy(&word, text + i, sizeof word);
        bits |= word;
    }
    for (; i < length; i++) {
        bits |= (unsigned char)text[i];
    }
    self->ascii = !(bits & 0x8080808080808080U);
    const char *bad = text + length;
    bool stops_at_zero = !*bad && bad < self->block->str + self->block->len;
    if ((self->ascii || g_utf8_validate_len(text, length, &bad)) && !stops_at_zero) {
        return true;
    }
    if (self->may_be_cut && *bad && text + length == self->block->str + self->block->len &&
        g_utf8_get_char_validated(bad, text + length - bad) == (gunichar)-2) {
        return true;
    }
    return failed(
        why, "%s:%zu: byte 0x%02X is not UTF-8 text, so the file is %s; save it as CSV in UTF-8",
        self->name, self->line, (unsigned char)*bad,
        *bad ? "in another encoding, such as Windows-1252" : "binary or UTF-16");
}

bool input_line(text_input *self, char **text, size_t *length, failure *why) {
    *text = NULL;
    *length = strcspn(self->block->str + self->at, "\r\n");
    /* Two bytes must follow the line, to tell CR from CRLF. */
    while (!self->drained && self->at + *length + 2 > self->block->len) {
        if (*length > MAX_LINE_BYTES) {
            return failed(why, "%s:%zu: the line is longer than 64 MiB, which is the limit",
                          self->name, self->line + 1);
        }
        if (!refill(self, why)) {
            return false;
        }
        *length += strcspn(self->block->str + *length, "\r\n");
    }
    if (input_ended(self)) {
        return true;
    }
    char *line = self->block->str + self->at;
    char *stop = line + *length;
    self->line++;
    if (!check_text(self, line, *length, why)) {
        return false;
    }
    size_t whole = *length + (*stop != '\0') + (stop[0] == '\r' && stop[1] == '\n');
    self->at += whole;
    self->bytes += whole;
    *stop = '\0';
    *text = line;
    return true;
}

bool input_ended(const text_input *self) {
    return self->drained && self->at == self->block->len;
}

bool input_has_only_blanks_left(const text_input *self) {
    return self->drained &&
           self->at + strspn(self->block->str + self->at, " \t\r\n") == self->block->len;
}

bool input_rewind(text_input *self, failure *why) {
    while (self->spool && !self->drained) {
        self->at = self->block->len;
        if (!refill(self, why)) {
            return false;
        }
    }
    if (self->spool && fflush(self->spool) != 0) {
        return cannot_spool(self, why);
    }
    g_string_truncate(self->block, 0);
    self->at = self->line = self->bytes = 0;
    off_t offset = self->spool ? 0 : self->file_start;
    int descriptor = dup(fileno(self->spool ? self->spool : self->source->file));
    if (self->spool) {
        fclose(g_steal_pointer(&self->spool));
    }
    byte_source_destroy(g_steal_pointer(&self->source));
    return (lseek(descriptor, offset, SEEK_SET) == offset ||
            failed(why, "cannot read %s again: %s", self->name, strerror(errno))) &&
           start(self, descriptor, false, why);
}

void input_show_progress(const text_input *self, const char *label) {
    if (self->file_size > 0) {
        progress(label, self->gzip ? self->source->file_bytes : self->bytes, self->file_size);
    }
}
