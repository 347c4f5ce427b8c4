/* The inside of a record: one run of 64-bit words, so that copying it is one memcpy.
 *
 * Word 0 counts the words. Fields follow in the order of their keys, each as its key, a word that
 * holds its type, its name's length and its count of values, then the name, then the values. The
 * values are the bits of doubles, or distinct hashes in ascending order. So the words do not depend
 * on the order in which a host filled the record. They are saved as they are, hashes included. */
#ifndef CBI_CORE_RECORD_H
#define CBI_CORE_RECORD_H

#include <cbandit/record.h>

#include "core/memory.h"

/* Saved: add values, and never renumber them. */
typedef enum cbi_field_type {
    CBI_FIELD_NUMBER = 0,
    CBI_FIELD_VECTOR = 1,
    CBI_FIELD_CATEGORY = 2,
    CBI_FIELD_TEXT = 3
} cbi_field_type;

typedef struct cbi_words {
    uint64_t *data;
    size_t count, capacity;
} cbi_words;

struct cb_record {
    uint64_t *words;
    size_t capacity, field_count;
    cbi_words hashes; /* of a text, until it is known to be sound */
};

typedef struct cbi_field {
    uint64_t key; /* the hash of the name */
    cbi_field_type type;
    size_t name_length, count;
    const uint64_t *name, *values;
} cbi_field;

enum { CBI_FIELD_HEAD = 2, CBI_MOST_RECORD_WORDS = CB_MAX_RECORD_BYTES / 8 };

static inline bool cbi_is_numeric(cbi_field_type type) {
    return type == CBI_FIELD_NUMBER || type == CBI_FIELD_VECTOR;
}

static inline size_t cbi_name_words(size_t length) {
    return (length + 7) / 8;
}

/* Reads the field that starts at word *at, which is 1 at first, and moves past it. */
static inline bool cbi_record_next(const uint64_t *record, size_t *at, cbi_field *field) {
    if (*at >= record[0]) {
        return false;
    }
    const uint64_t *head = record + *at;
    size_t name_length = (size_t)(head[1] >> 8) & 0xff;
    *field = (cbi_field){head[0],
                         (cbi_field_type)(head[1] & 3),
                         name_length,
                         (size_t)(head[1] >> 32),
                         head + CBI_FIELD_HEAD,
                         head + CBI_FIELD_HEAD + cbi_name_words(name_length)};
    *at = (size_t)(field->values - record) + field->count;
    return true;
}

/* `name` has room for CB_MAX_NAME_LENGTH bytes and a terminator. */
void cbi_field_name(const cbi_field *field, char *name);

/* "a number", "a vector", "a category" or "text". */
const char *cbi_field_type_text(cbi_field_type type);

/* Whether the `available` words begin with a record that the public calls could have made. */
bool cbi_record_is_sound(const uint64_t *record, size_t available);

/* XXH3, whose values never change. */
uint64_t cbi_hash(const void *bytes, size_t size);

cb_status cbi_words_reserve(cbi_words *words, size_t count);

/* Replaces `hashes` by those of the text's words, ascending and distinct. */
cb_status cbi_hash_words(const char *utf8, size_t length, cbi_words *hashes);

#endif
