#include "core/archive.h"

#include <math.h>
#include <zlib.h>

enum { MAGIC_SIZE = 8, WORD = 8, LONGEST_SECTION_NAME = 32 };

/* The CRC-32 of any message followed by its own little-endian CRC-32. */
#define CRC_RESIDUE 0x2144df1cUL

static uint64_t little_endian(uint64_t value) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    return __builtin_bswap64(value);
#else
    return value;
#endif
}

static uint64_t word_at(const unsigned char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, WORD);
    return little_endian(word);
}

bool cbi_archive_try(cbi_archive *archive, cb_status status) {
    if (archive->status == CB_OK) {
        archive->status = status;
    }
    return archive->status == CB_OK;
}

bool cbi_archive_fits(cbi_archive *archive, cb_status status) {
    archive->foreign |= archive->status == CB_OK && status != CB_OK;
    return cbi_archive_try(archive, status);
}

bool cbi_archive_check(cbi_archive *archive, bool possible, const char *what) {
    if (!possible && archive->verifying && archive->status == CB_OK) {
        archive->status = CBI_FAIL(
            CB_ERROR_NUMERIC,
            "nothing was saved, since it would not load: overflow has left an impossible %s", what);
    } else if (!possible && cbi_archive_loading(archive)) {
        archive->status =
            CBI_FAIL(CB_ERROR_FORMAT, "the saved data is invalid: impossible %s near byte %zu",
                     what, archive->position);
    }
    return archive->status == CB_OK;
}

void cbi_archive_check_given(cbi_archive *archive, const double *values, size_t count,
                             const char *what) {
    for (size_t i = 0; i < count && cbi_archive_checking(archive); i++) {
        cbi_archive_check(archive, fabs(values[i]) <= CB_MAX_MAGNITUDE, what);
    }
}

bool cbi_archive_holds(cbi_archive *archive, size_t count, size_t item_size, const char *what) {
    size_t left = archive->end - archive->position;
    return cbi_archive_check(
        archive, !archive->reading || item_size == 0 || count <= left / item_size, what);
}

void cbi_archive_bytes(cbi_archive *archive, void *bytes, size_t count) {
    if (count == 0) {
        return;
    }
    if (archive->reading) {
        if (!cbi_archive_holds(archive, count, 1, "length")) {
            memset(bytes, 0, count);
            return;
        }
        memcpy(bytes, archive->source + archive->position, count);
    } else if (archive->target) {
        memcpy(archive->target + archive->position, bytes, count);
    }
    archive->position += count;
}

void cbi_archive_u64(cbi_archive *archive, uint64_t *value) {
    uint64_t word = archive->reading ? 0 : little_endian(*value);
    cbi_archive_bytes(archive, &word, WORD);
    if (archive->reading) {
        *value = little_endian(word);
    }
}

void cbi_archive_size(cbi_archive *archive, size_t *value, size_t limit, const char *what) {
    uint64_t word = archive->reading ? 0 : *value;
    cbi_archive_u64(archive, &word);
    bool possible = cbi_archive_check(archive, word <= limit, what);
    if (archive->reading) {
        *value = possible ? (size_t)word : 0;
    }
}

void cbi_archive_flag(cbi_archive *archive, bool *value) {
    unsigned char byte = !archive->reading && *value;
    cbi_archive_bytes(archive, &byte, 1);
    if (archive->reading) {
        *value = cbi_archive_check(archive, byte <= 1, "flag") && byte;
    }
}

void cbi_archive_name(cbi_archive *archive, char *name, size_t capacity) {
    size_t length = archive->reading ? 0 : strlen(name);
    cbi_archive_size(archive, &length, capacity - 1, "name");
    cbi_archive_bytes(archive, name, length);
    if (archive->reading) {
        name[length] = '\0';
        cbi_archive_check(archive, strlen(name) == length, "name");
    }
}

void cbi_archive_bits(cbi_archive *archive, double *value) {
    uint64_t word = archive->reading ? 0 : cbi_bits_of(*value);
    cbi_archive_u64(archive, &word);
    if (archive->reading) {
        *value = cbi_value_of(word);
    }
}

void cbi_archive_real(cbi_archive *archive, double *value, double low, double high,
                      const char *what) {
    cbi_archive_bits(archive, value);
    cbi_archive_check(archive, *value >= low && *value <= high, what);
}

void cbi_archive_reals(cbi_archive *archive, double *values, size_t count) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    for (size_t i = 0; i < count; i++) {
        cbi_archive_bits(archive, &values[i]);
    }
#else
    cbi_archive_bytes(archive, values, count * WORD);
#endif
    if (cbi_archive_checking(archive)) {
        bool finite = true;
        for (size_t i = 0; i < count; i++) {
            finite &= isfinite(values[i]) != 0;
        }
        cbi_archive_check(archive, finite, "number");
    }
}

void cbi_archive_setting(cbi_archive *archive, double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        cbi_archive_bits(archive, &values[i]);
        cbi_archive_check(archive, !(fabs(values[i]) > CB_MAX_MAGNITUDE), "value of a knob");
    }
}

void cbi_archive_array(cbi_archive *archive, cbi_array *array, size_t count) {
    if (count == 0 || !cbi_archive_holds(archive, count, WORD, "array length")) {
        return;
    }
    if (!archive->reading || cbi_archive_try(archive, cbi_array_reserve(array, count))) {
        cbi_archive_reals(archive, array->data, count);
    }
}

/* The length of the name of a section that starts here, or 0. */
static size_t next_section(const cbi_archive *archive) {
    size_t left = archive->end - archive->position;
    uint64_t length = left > 2 * WORD ? word_at(archive->source + archive->position) : 0;
    return length <= LONGEST_SECTION_NAME && length + 2 * WORD <= left ? (size_t)length : 0;
}

bool cbi_section_open(cbi_archive *archive, const char *name, cbi_section *section) {
    size_t length = 0, name_length = strlen(name);
    if (archive->status != CB_OK ||
        (archive->reading &&
         (next_section(archive) != name_length ||
          memcmp(archive->source + archive->position + WORD, name, name_length) != 0))) {
        return false;
    }
    char found[LONGEST_SECTION_NAME + 1];
    cbi_archive_name(archive, archive->reading ? found : (char *)name, sizeof found);
    cbi_archive_size(archive, &length, SIZE_MAX, "length of a section");
    *section = (cbi_section){archive->position, archive->end};
    if (archive->reading && cbi_archive_holds(archive, length, 1, "length of a section")) {
        archive->end = archive->position + length;
    }
    return archive->status == CB_OK;
}

bool cbi_section_require(cbi_archive *archive, const char *name, cbi_section *section) {
    return cbi_archive_check(archive, cbi_section_open(archive, name, section), "section");
}

static void check_at_end(cbi_archive *archive) {
    if (cbi_archive_loading(archive) && next_section(archive) > 0) {
        archive->status = CBI_FAIL(CB_ERROR_VERSION,
                                   "the saved data has a section that only a newer release reads");
    }
    cbi_archive_check(archive, archive->position == archive->end, "bytes after the end");
}

void cbi_section_close(cbi_archive *archive, cbi_section section) {
    if (archive->reading) {
        check_at_end(archive);
        archive->end = section.outer_end;
    } else if (archive->target) {
        uint64_t length = little_endian(archive->position - section.start);
        memcpy(archive->target + section.start - WORD, &length, WORD);
    }
}

cb_status cbi_archive_write_bare(cbi_transfer_fn transfer, const void *object, void **bytes,
                                 size_t *size) {
    cbi_archive measure = {.shares = true};
    *bytes = NULL;
    transfer(&measure, (void *)object);
    CBI_TRY(measure.status);
    *size = measure.position;
    *bytes = cbi_allocate_unset(*size, 1);
    if (!*bytes) {
        return CB_ERROR_MEMORY;
    }
    transfer(&(cbi_archive){.target = *bytes, .shares = true}, (void *)object);
    return CB_OK;
}

cb_status cbi_archive_write(const cbi_format *format, cbi_transfer_fn transfer, const void *object,
                            void *buffer, size_t capacity, size_t *size) {
    CBI_REQUIRE(size);
    cbi_archive measure = {.position = CBI_ENVELOPE_HEAD, .verifying = buffer != NULL};
    transfer(&measure, (void *)object);
    CBI_TRY(measure.status);
    *size = measure.position + CBI_ENVELOPE_TAIL;
    if (!buffer) {
        return CB_OK;
    }
    if (capacity < *size) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "capacity is %zu; this %s needs %zu bytes", capacity,
                        format->name, *size);
    }

    cbi_archive archive = {.target = buffer};
    uint64_t version = format->version, length = *size;
    cbi_archive_bytes(&archive, (void *)format->magic, MAGIC_SIZE);
    cbi_archive_u64(&archive, &version);
    cbi_archive_u64(&archive, &length);
    transfer(&archive, (void *)object);
    uint64_t crc = little_endian(crc32_z(0, buffer, archive.position));
    cbi_archive_bytes(&archive, &crc, CBI_ENVELOPE_TAIL);
    return CB_OK;
}

cb_status cbi_envelope_check_head(const cbi_format *format, const unsigned char *head,
                                  size_t size) {
    if (memcmp(head, format->magic, cbi_min(size, MAGIC_SIZE)) != 0) {
        return CBI_FAIL(CB_ERROR_FORMAT, "not a saved %s: it does not begin with %s", format->name,
                        format->magic);
    }
    if (size < CBI_ENVELOPE_HEAD + CBI_ENVELOPE_TAIL) {
        return CBI_FAIL(CB_ERROR_FORMAT, "the saved %s is truncated: only %zu bytes", format->name,
                        size);
    }
    unsigned long long version = word_at(head + MAGIC_SIZE);
    unsigned long long length = word_at(head + MAGIC_SIZE + WORD);
    if (version > format->version) {
        return CBI_FAIL(
            CB_ERROR_VERSION,
            "the saved %s has format version %llu, newer than the %d that this release reads",
            format->name, version, (int)format->version);
    }
    if (version == 0) {
        return CBI_FAIL(CB_ERROR_FORMAT, "the saved %s is damaged: format version 0", format->name);
    }
    if (length != size) {
        return CBI_FAIL(CB_ERROR_FORMAT, "the saved %s is %s: %zu bytes where it states %llu",
                        format->name, size < length ? "truncated" : "damaged", size, length);
    }
    return CB_OK;
}

cb_status cbi_envelope_check_sum(const cbi_format *format, unsigned long crc) {
    if (crc != CRC_RESIDUE) {
        return CBI_FAIL(CB_ERROR_FORMAT, "the saved %s is damaged: its checksum does not match",
                        format->name);
    }
    return CB_OK;
}

cb_status cbi_archive_read(const cbi_format *format, cbi_transfer_fn transfer, void *object,
                           const void *buffer, size_t size) {
    CBI_REQUIRE(buffer);
    CBI_TRY(cbi_envelope_check_head(format, buffer, size));
    CBI_TRY(cbi_envelope_check_sum(format, crc32_z(0, buffer, size)));
    cbi_archive archive = {.source = buffer,
                           .position = CBI_ENVELOPE_HEAD,
                           .end = size - CBI_ENVELOPE_TAIL,
                           .reading = true,
                           .version = word_at((const unsigned char *)buffer + MAGIC_SIZE)};
    transfer(&archive, object);
    check_at_end(&archive);
    if (archive.status != CB_OK && archive.status != CB_ERROR_MEMORY &&
        archive.status != CB_ERROR_FORMAT && archive.status != CB_ERROR_VERSION &&
        !archive.foreign) {
        /* A constructor refused what the bytes describe: the fault is theirs, not the caller's. */
        cbi_prefix_error("the saved %s is invalid", format->name);
        return CB_ERROR_FORMAT;
    }
    return archive.status;
}
