/* A record's fields as it holds them, so that a host can export records and import them again. */
#include <stdlib.h>

#include "core/record.h"

_Static_assert((int)CB_FIELD_NUMBER == CBI_FIELD_NUMBER &&
                   (int)CB_FIELD_VECTOR == CBI_FIELD_VECTOR &&
                   (int)CB_FIELD_CATEGORY == CBI_FIELD_CATEGORY &&
                   (int)CB_FIELD_TEXT == CBI_FIELD_TEXT,
               "a field's kind is its type");

size_t cb_record_field_count(const cb_record *record) {
    return record ? record->field_count : 0;
}

cb_status cb_record_field(const cb_record *record, size_t index, char *name, cb_field_kind *kind,
                          size_t *count, const double **numbers, const uint64_t **hashes) {
    CBI_REQUIRE(record);
    if (index >= record->field_count) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "index is %zu, but the record has %zu fields", index,
                        record->field_count);
    }
    cbi_field field = {0};
    for (size_t i = 0, at = 1; i <= index; i++) {
        (void)cbi_record_next(record->words, &at, &field);
    }
    if (name) {
        cbi_field_name(&field, name);
    }
    if (kind) {
        *kind = (cb_field_kind)field.type;
    }
    if (count) {
        *count = field.count;
    }
    if (numbers) {
        *numbers = cbi_is_numeric(field.type) ? (const void *)field.values : NULL;
    }
    if (hashes) {
        *hashes = cbi_is_numeric(field.type) ? NULL : field.values;
    }
    return CB_OK;
}

/* The word at which the field of this name starts, or 0. */
static size_t find_field(const cb_record *record, const char *name) {
    uint64_t key = cbi_hash(name, strlen(name));
    cbi_field field;
    for (size_t start = 1, at = 1; cbi_record_next(record->words, &at, &field); start = at) {
        if (field.key == key) {
            return start;
        }
    }
    return 0;
}

static cb_status check_hashes(cb_field_kind kind, const uint64_t *hashes, size_t count) {
    if (kind != CB_FIELD_CATEGORY && kind != CB_FIELD_TEXT) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "kind is %d; it must be a category or text", (int)kind);
    }
    CBI_TRY(cbi_check_size("count", count, kind == CB_FIELD_CATEGORY, CB_MAX_DIM));
    if (count > 0) {
        CBI_REQUIRE(hashes);
    }
    for (size_t i = 1; i < count; i++) {
        if (hashes[i - 1] >= hashes[i]) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "hashes[%zu] is not above the one before it", i);
        }
    }
    return CB_OK;
}

cb_status cb_record_set_hashes(cb_record *record, const char *name, cb_field_kind kind,
                               const uint64_t *hashes, size_t count) {
    CBI_REQUIRE(record);
    CBI_REQUIRE(name);
    CBI_TRY(check_hashes(kind, hashes, count));
    if (find_field(record, name) > 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the record has a field \"%s\" already", name);
    }
    if (count == 0) {
        return cb_record_add_text(record, name, "");
    }
    /* A vector of as many values has the same layout, so one makes the room. */
    double *zeros = cbi_allocate(count, sizeof *zeros);
    cb_status status = zeros ? cb_record_set_vector(record, name, zeros, count) : CB_ERROR_MEMORY;
    free(zeros);
    CBI_TRY(status);
    uint64_t *head = record->words + find_field(record, name);
    head[1] ^= (uint64_t)CBI_FIELD_VECTOR ^ (uint64_t)kind;
    memcpy(head + CBI_FIELD_HEAD + cbi_name_words(strlen(name)), hashes, count * sizeof *hashes);
    return CB_OK;
}
