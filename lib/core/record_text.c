/* From text to the hashes of its words. Saved models hold those, so none of this may change.
 *
 * Characters are case-folded and decomposed (NFKD). A word is a run of letters, marks and digits.
 * Symbols, and the characters of scripts that put no spaces between words, each stand alone. */
#include <stdlib.h>

#include <utf8proc.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/record.h"

enum { LONGEST_WORD = 128, LONGEST_DECOMPOSITION = 32, FEW_WORDS = 32 };

typedef enum role { SEPARATOR, IN_WORD, ALONE } role;

typedef struct splitter {
    cbi_words *hashes;
    size_t length;
    utf8proc_uint8_t word[LONGEST_WORD + 4]; /* the rest of a longer one is ignored */
} splitter;

uint64_t cbi_hash(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

cb_status cbi_words_reserve(cbi_words *words, size_t count) {
    uint64_t *data = cbi_grow(words->data, &words->capacity, count, sizeof *data);
    words->data = data ? data : words->data;
    return data ? CB_OK : CB_ERROR_MEMORY;
}

static role role_of(utf8proc_int32_t point) {
    bool is_kana = point >= 0x3040 && point <= 0x30ff;
    bool is_han = (point >= 0x3400 && point <= 0x9fff) || (point >= 0x20000 && point <= 0x3ffff);
    utf8proc_category_t category = utf8proc_category(point);
    /* Unassigned characters go with symbols, which is what most become in a later Unicode. */
    if (is_kana || is_han || category == UTF8PROC_CATEGORY_SO || category == UTF8PROC_CATEGORY_CN) {
        return ALONE;
    }
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO ? IN_WORD
                                                                                : SEPARATOR;
}

static cb_status end_word(splitter *self) {
    if (self->length > 0) {
        CBI_TRY(cbi_words_reserve(self->hashes, self->hashes->count + 1));
        self->hashes->data[self->hashes->count++] = cbi_hash(self->word, self->length);
        self->length = 0;
    }
    return CB_OK;
}

static cb_status take_ascii(splitter *self, utf8proc_uint8_t byte) {
    utf8proc_uint8_t lower = byte | 0x20;
    if ((lower < 'a' || lower > 'z') && (byte < '0' || byte > '9')) {
        return end_word(self);
    }
    self->word[self->length] = lower;
    self->length += self->length < LONGEST_WORD;
    return CB_OK;
}

static cb_status take_character(splitter *self, utf8proc_int32_t point) {
    utf8proc_int32_t parts[LONGEST_DECOMPOSITION];
    int boundary = 0;
    utf8proc_ssize_t count = utf8proc_decompose_char(
        point, parts, LONGEST_DECOMPOSITION,
        UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE, &boundary);
    for (utf8proc_ssize_t i = 0; i < count && i < LONGEST_DECOMPOSITION; i++) {
        role part = role_of(parts[i]);
        CBI_TRY(part == IN_WORD ? CB_OK : end_word(self));
        if (part != SEPARATOR && self->length < LONGEST_WORD) {
            self->length += (size_t)utf8proc_encode_char(parts[i], self->word + self->length);
            self->length = cbi_min(self->length, LONGEST_WORD);
        }
        CBI_TRY(part == ALONE ? end_word(self) : CB_OK);
    }
    return CB_OK;
}

static int compare_hashes(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* Insertion orders a sentence faster than qsort does, and passes once over what qsort ordered. */
static void sort_distinct(cbi_words *hashes) {
    uint64_t *data = hashes->data;
    if (hashes->count > FEW_WORDS) {
        qsort(data, hashes->count, sizeof *data, compare_hashes);
    }
    size_t kept = 0;
    for (size_t i = 0; i < hashes->count; i++) {
        uint64_t hash = data[i];
        size_t place = kept;
        while (place > 0 && data[place - 1] > hash) {
            place--;
        }
        if (place == 0 || data[place - 1] != hash) {
            memmove(data + place + 1, data + place, (kept++ - place) * sizeof *data);
            data[place] = hash;
        }
    }
    hashes->count = kept;
}

cb_status cbi_hash_words(const char *utf8, size_t length, cbi_words *hashes) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)utf8;
    splitter self = {.hashes = hashes};
    hashes->count = 0;
    for (size_t at = 0; at < length;) {
        if (bytes[at] < 0x80) {
            CBI_TRY(take_ascii(&self, bytes[at++]));
            continue;
        }
        utf8proc_int32_t point = 0;
        utf8proc_ssize_t size =
            utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(length - at), &point);
        if (size < 0) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "the text is not valid UTF-8 at byte %zu", at);
        }
        CBI_TRY(take_character(&self, point));
        at += (size_t)size;
    }
    CBI_TRY(end_word(&self));
    sort_distinct(hashes);
    return CB_OK;
}
