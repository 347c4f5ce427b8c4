/* Saved bytes: little-endian fields in a versioned, checksummed envelope.
 *
 * One archive type measures, writes and reads, so that each structure lists its fields once, in a
 * *_transfer function. Writing never stores through the pointers that it is given. The first
 * failure sticks; after it reads yield zeros, so callers check the status only before they rely
 * on a value. A transfer function checks what it reads, and sizes no allocation beyond what the
 * remaining bytes could fill. */
#ifndef CBI_CORE_ARCHIVE_H
#define CBI_CORE_ARCHIVE_H

#include "core/memory.h"

typedef struct cbi_archive {
    const unsigned char *source; /* when reading */
    unsigned char *target;       /* when writing; NULL when only measuring */
    size_t position;
    size_t end;
    bool reading;
    bool verifying;   /* measuring, with the checks of reading: what would not load is not saved */
    bool foreign;     /* the failure is that sound bytes do not fit the handle that they are for */
    bool shares;      /* the bytes are read while their object lives, so they may point into it */
    uint64_t version; /* of the bytes being read */
    cb_status status;
} cbi_archive;

typedef struct cbi_format {
    char magic[9];
    const char *name; /* for messages */
    uint64_t version; /* the one written, and the newest read */
} cbi_format;

typedef void (*cbi_transfer_fn)(cbi_archive *archive, void *object);

enum { CBI_ENVELOPE_HEAD = 24, CBI_ENVELOPE_TAIL = 4 };

/* The protocol of the public *_save calls: *size is set, and a NULL buffer asks for that alone. */
cb_status cbi_archive_write(const cbi_format *format, cbi_transfer_fn transfer, const void *object,
                            void *buffer, size_t capacity, size_t *size);

/* Checks the envelope, runs `transfer`, and checks that it read every byte. */
cb_status cbi_archive_read(const cbi_format *format, cbi_transfer_fn transfer, void *object,
                           const void *buffer, size_t size);

/* Checks the kind, version and length of `size` bytes, given their first CBI_ENVELOPE_HEAD. */
cb_status cbi_envelope_check_head(const cbi_format *format, const unsigned char *head, size_t size);

/* Checks the CRC-32 of all the bytes, the stored checksum included. */
cb_status cbi_envelope_check_sum(const cbi_format *format, unsigned long crc);

/* A section is a name, a length and fields, which may end with sections of their own. A later
 * release adds one at the end of any other, and needs no new version for that:
 *     cbi_section section;
 *     if (cbi_section_open(archive, "name", &section)) { ...; cbi_section_close(archive, section);
 * } Reading finds no section to open in older bytes, and refuses those that are left over at a
 * close as CB_ERROR_VERSION. */
typedef struct cbi_section {
    size_t start, outer_end;
} cbi_section;

bool cbi_section_open(cbi_archive *archive, const char *name, cbi_section *section);
void cbi_section_close(cbi_archive *archive, cbi_section section);

/* Opens a section that every writer has written, so that reading fails without it. */
bool cbi_section_require(cbi_archive *archive, const char *name, cbi_section *section);

/* Bytes with no envelope, which never leave the process. They are to be read with `shares` set,
 * before the object changes. The caller frees *bytes. */
cb_status cbi_archive_write_bare(cbi_transfer_fn transfer, const void *object, void **bytes,
                                 size_t *size);

/* Whether the archive is reading, and has not failed. */
static inline bool cbi_archive_loading(const cbi_archive *archive) {
    return archive->reading && archive->status == CB_OK;
}

/* Whether it is reading or verifying, and has not failed: the values so far are there to check. */
static inline bool cbi_archive_checking(const cbi_archive *archive) {
    return (archive->reading || archive->verifying) && archive->status == CB_OK;
}

/* Makes a failed call the archive's failure. Returns whether all is still well. */
bool cbi_archive_try(cbi_archive *archive, cb_status status);

/* The same for a check that the bytes fit their handle, whose status reaches the host as it is. */
bool cbi_archive_fits(cbi_archive *archive, cb_status status);

/* Refuses contents that cannot be, when reading or verifying. Returns whether all is still well. */
bool cbi_archive_check(cbi_archive *archive, bool possible, const char *what);

/* The same for values that came from the host, and so are within CB_MAX_MAGNITUDE. */
void cbi_archive_check_given(cbi_archive *archive, const double *values, size_t count,
                             const char *what);

/* When reading, refuses a count of items that the remaining bytes cannot hold. */
bool cbi_archive_holds(cbi_archive *archive, size_t count, size_t item_size, const char *what);

void cbi_archive_u64(cbi_archive *archive, uint64_t *value);
void cbi_archive_size(cbi_archive *archive, size_t *value, size_t limit, const char *what);
void cbi_archive_flag(cbi_archive *archive, bool *value);
void cbi_archive_bytes(cbi_archive *archive, void *bytes, size_t count);

/* A short name, which with its terminator fits `capacity`. */
void cbi_archive_name(cbi_archive *archive, char *name, size_t capacity);

/* Any bit pattern; then a value within [low, high]; then finite values. */
void cbi_archive_bits(cbi_archive *archive, double *value);
void cbi_archive_real(cbi_archive *archive, double *value, double low, double high,
                      const char *what);
void cbi_archive_reals(cbi_archive *archive, double *values, size_t count);

/* An action of knobs: values within CB_MAX_MAGNITUDE, or NaN. */
void cbi_archive_setting(cbi_archive *archive, double *values, size_t count);

/* The first `count` values of an array, which reading first reserves. */
void cbi_archive_array(cbi_archive *archive, cbi_array *array, size_t count);

#endif
