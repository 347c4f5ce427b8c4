/* From text to the hashes of its words. Saved models hold those, so hashes may be added but not
 * changed.
 *
 * Characters are decomposed, their marks put in canonical order, and then case-folded (NFKD). A
 * word is a run of letters, marks and digits. Symbols, kana and Han characters each stand alone.
 *
 * Some text gets a second, finer pass, which adds: the parts of a word between zero-width spaces; a
 * kana with its voicing mark; and every three characters in a row of Thai, Lao, Burmese and Khmer,
 * which put no spaces between words. */
#include <stdlib.h>

#include <utf8proc.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/record.h"

enum { LONGEST_WORD = 128, LONGEST_DECOMPOSITION = 32, FEW_WORDS = 32 };

/* Marks in a row that are ordered together: Unicode's stream-safe text has at most 30. */
enum { MOST_MARKS = 32 };

enum { ZERO_WIDTH_SPACE = 0x200b, VOICED_MARK = 0x3099, SEMI_VOICED_MARK = 0x309a };

typedef enum role { SEPARATOR, IN_WORD, ALONE } role;

typedef struct splitter {
    cbi_words *hashes;
    size_t length;
    utf8proc_uint8_t word[LONGEST_WORD + 4]; /* the rest of a longer one is ignored */
    size_t mark_count;
    utf8proc_int32_t marks[MOST_MARKS]; /* that wait to be taken, in order */

    bool is_fine, needs_fine;   /* this is the second pass; there is to be one */
    utf8proc_int32_t recent[3]; /* in that pass: the latest characters, the last one last */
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

static cb_status add_hash(cbi_words *hashes, const utf8proc_uint8_t *bytes, size_t length) {
    CBI_TRY(cbi_words_reserve(hashes, hashes->count + 1));
    hashes->data[hashes->count++] = cbi_hash(bytes, length);
    return CB_OK;
}

static cb_status end_word(splitter *self) {
    size_t length = self->length;
    self->length = 0;
    return length > 0 ? add_hash(self->hashes, self->word, length) : CB_OK;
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

static bool is_unspaced(utf8proc_int32_t point) {
    return ((point >= 0x0e00 && point <= 0x0eff) || (point >= 0x1000 && point <= 0x109f) ||
            (point >= 0x1780 && point <= 0x17ff)) &&
           role_of(point) == IN_WORD;
}

static bool is_voicing(utf8proc_int32_t point) {
    return point == VOICED_MARK || point == SEMI_VOICED_MARK;
}

/* Hashes the last so many characters together. */
static cb_status add_recent(splitter *self, size_t count) {
    utf8proc_uint8_t bytes[sizeof self->word];
    size_t length = 0;
    for (size_t i = 3 - count; i < 3; i++) {
        length += (size_t)utf8proc_encode_char(self->recent[i], bytes + length);
    }
    return add_hash(self->hashes, bytes, length);
}

static cb_status look_finely(splitter *self, utf8proc_int32_t point) {
    utf8proc_int32_t *recent = self->recent;
    recent[0] = recent[1];
    recent[1] = recent[2];
    recent[2] = point;
    CBI_TRY(is_unspaced(point) == is_unspaced(recent[1]) ? CB_OK : end_word(self));
    if (is_unspaced(point) && is_unspaced(recent[1]) && is_unspaced(recent[0])) {
        return add_recent(self, 3);
    }
    return is_voicing(point) && role_of(recent[1]) == ALONE ? add_recent(self, 2) : CB_OK;
}

static cb_status take_folded(splitter *self, utf8proc_int32_t point) {
    role part = role_of(point);
    self->needs_fine |= is_unspaced(point) || is_voicing(point);
    CBI_TRY(self->is_fine ? look_finely(self, point) : CB_OK);
    CBI_TRY(part == IN_WORD ? CB_OK : end_word(self));
    if (part != SEPARATOR && self->length < LONGEST_WORD) {
        self->length += (size_t)utf8proc_encode_char(point, self->word + self->length);
        self->length = cbi_min(self->length, LONGEST_WORD);
    }
    return part == ALONE ? end_word(self) : CB_OK;
}

static size_t decompose(utf8proc_int32_t point, utf8proc_option_t options,
                        utf8proc_int32_t *parts) {
    int boundary = 0;
    utf8proc_ssize_t count = utf8proc_decompose_char(point, parts, LONGEST_DECOMPOSITION,
                                                     UTF8PROC_DECOMPOSE | options, &boundary);
    return count > 0 ? cbi_min((size_t)count, LONGEST_DECOMPOSITION) : 0;
}

static cb_status take_ordered(splitter *self, utf8proc_int32_t point) {
    if (point == ZERO_WIDTH_SPACE) {
        self->needs_fine = true;
        return self->is_fine ? end_word(self) : CB_OK;
    }
    utf8proc_int32_t parts[LONGEST_DECOMPOSITION];
    size_t count = decompose(point, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE, parts);
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(take_folded(self, parts[i]));
    }
    return CB_OK;
}

static cb_status take_marks(splitter *self) {
    for (size_t i = 0; i < self->mark_count; i++) {
        CBI_TRY(take_ordered(self, self->marks[i]));
    }
    self->mark_count = 0;
    return CB_OK;
}

static int class_of(utf8proc_int32_t point) {
    return utf8proc_get_property(point)->combining_class;
}

static cb_status take_character(splitter *self, utf8proc_int32_t point) {
    utf8proc_int32_t parts[LONGEST_DECOMPOSITION];
    for (size_t i = 0, count = decompose(point, 0, parts); i < count; i++) {
        int order = class_of(parts[i]);
        CBI_TRY(order == 0 || self->mark_count == MOST_MARKS ? take_marks(self) : CB_OK);
        if (order == 0) {
            CBI_TRY(take_ordered(self, parts[i]));
            continue;
        }
        size_t place = self->mark_count++;
        for (; place > 0 && class_of(self->marks[place - 1]) > order; place--) {
            self->marks[place] = self->marks[place - 1];
        }
        self->marks[place] = parts[i];
    }
    return CB_OK;
}

static cb_status split(splitter *self, const utf8proc_uint8_t *bytes, size_t length) {
    for (size_t at = 0; at < length;) {
        if (bytes[at] < 0x80 && self->mark_count == 0 && !self->is_fine) {
            CBI_TRY(take_ascii(self, bytes[at++]));
            continue;
        }
        utf8proc_int32_t point = 0;
        utf8proc_ssize_t size =
            utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(length - at), &point);
        if (size < 0) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "the text is not valid UTF-8 at byte %zu", at);
        }
        CBI_TRY(take_character(self, point));
        at += (size_t)size;
    }
    CBI_TRY(take_marks(self));
    return end_word(self);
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
    CBI_TRY(split(&self, bytes, length));
    self.is_fine = self.needs_fine;
    CBI_TRY(self.is_fine ? split(&self, bytes, length) : CB_OK);
    sort_distinct(hashes);
    return CB_OK;
}
