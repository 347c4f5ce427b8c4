#include "core/record.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 16 };

/* A field that is about to be written. */
typedef struct field_place {
    const char *name;
    cbi_field field; /* with no values if it is new */
    size_t start;    /* of its words, or of where they will go */
    bool is_new;
} field_place;

cb_status cb_record_create(cb_record **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    cb_record *record = cbi_allocate(1, sizeof *record);
    uint64_t *words = record ? cbi_allocate(FIRST_CAPACITY, sizeof *words) : NULL;
    if (!words) {
        free(record);
        return CB_ERROR_MEMORY;
    }
    *record = (cb_record){.words = words, .capacity = FIRST_CAPACITY};
    *out = record;
    return cb_record_clear(record);
}

cb_status cb_record_clear(cb_record *record) {
    CBI_REQUIRE(record);
    record->words[0] = 1;
    record->field_count = 0;
    return CB_OK;
}

void cb_record_destroy(cb_record *record) {
    if (record) {
        free(record->words);
        free(record->hashes.data);
        free(record);
    }
}

const char *cbi_field_type_text(cbi_field_type type) {
    static const char *const texts[] = {"a number", "a vector", "a category", "text"};
    return texts[type];
}

void cbi_field_name(const cbi_field *field, char *name) {
    for (size_t i = 0; i < field->name_length; i++) {
        name[i] = (char)(unsigned char)(field->name[i / 8] >> (8 * (i % 8)));
    }
    name[field->name_length] = '\0';
}

static uint64_t describe(const cbi_field *field) {
    return (uint64_t)field->type | (uint64_t)field->name_length << 8 | (uint64_t)field->count << 32;
}

static cb_status locate(const cb_record *record, const char *name, cbi_field_type type,
                        field_place *found) {
    size_t length = strnlen(name, CB_MAX_NAME_LENGTH + 1);
    CBI_TRY(cbi_check_size("the name's length", length, 1, CB_MAX_NAME_LENGTH));
    *found = (field_place){name, {cbi_hash(name, length), type, .name_length = length}, 1, true};
    cbi_field field;
    for (size_t at = 1; cbi_record_next(record->words, &at, &field); found->start = at) {
        if (field.key > found->field.key) {
            break;
        }
        if (field.key == found->field.key) {
            *found = (field_place){name, field, found->start, false};
            return field.type == type
                       ? CB_OK
                       : CBI_FAIL(CB_ERROR_ARGUMENT, "it is %s in this record, and cannot be %s",
                                  cbi_field_type_text(field.type), cbi_field_type_text(type));
        }
    }
    return cbi_check_size("the number of fields", record->field_count + 1, 1, CB_MAX_FIELDS);
}

/* Gives the field room for `count` values, no fewer than it has. The old ones come first. */
static cb_status widen(cb_record *record, const field_place *at, size_t count, uint64_t **values) {
    cbi_field field = at->field;
    size_t length = (size_t)record->words[0];
    size_t head = CBI_FIELD_HEAD + cbi_name_words(field.name_length);
    size_t old_end = at->start + (at->is_new ? 0 : head + field.count);
    size_t end = at->start + head + count, grown = length - old_end + end;
    CBI_TRY(cbi_check_size("the record's size in bytes", 8 * grown, 0, CB_MAX_RECORD_BYTES));
    uint64_t *words = cbi_grow(record->words, &record->capacity, grown, sizeof *words);
    if (!words) {
        return CB_ERROR_MEMORY;
    }
    record->words = words;
    memmove(words + end, words + old_end, (length - old_end) * sizeof *words);
    words[0] = grown;
    words += at->start;
    if (at->is_new) {
        record->field_count++;
        memset(words, 0, head * sizeof *words);
        for (size_t i = 0; i < field.name_length; i++) {
            words[CBI_FIELD_HEAD + i / 8] |= (uint64_t)(unsigned char)at->name[i] << (8 * (i % 8));
        }
    }
    field.count = count;
    words[0] = field.key;
    words[1] = describe(&field);
    *values = words + head;
    return CB_OK;
}

static cb_status set_numbers(cb_record *record, const char *name, cbi_field_type type,
                             const double *values, size_t count) {
    field_place at;
    CBI_TRY(locate(record, name, type, &at));
    CBI_TRY(cbi_check_size("count", count, 1, CB_MAX_DIM));
    CBI_REQUIRE(values);
    CBI_TRY(at.is_new ? CB_OK : cbi_check_dim("count", count, at.field.count));
    for (size_t i = 0; i < count; i++) {
        if (fabs(values[i]) > CB_MAX_MAGNITUDE) {
            return cbi_check_value(type == CBI_FIELD_NUMBER ? "the number" : "a value", values[i]);
        }
    }
    uint64_t *bits = NULL;
    CBI_TRY(widen(record, &at, count, &bits));
    for (size_t i = 0; i < count; i++) {
        bits[i] = cbi_bits_of(isnan(values[i]) ? NAN : values[i]);
    }
    return CB_OK;
}

/* Joins ascending, distinct hashes to those that the field has. */
static cb_status add_hashes(cb_record *record, const field_place *at, const uint64_t *hashes,
                            size_t count) {
    size_t old = at->field.count, total = old + count;
    for (size_t i = 0, j = 0; i < old && j < count;) {
        uint64_t own = at->field.values[i], added = hashes[j];
        total -= own == added;
        i += own <= added;
        j += own >= added;
    }
    uint64_t *values = NULL;
    CBI_TRY(widen(record, at, total, &values));
    while (count > 0) {
        uint64_t added = hashes[count - 1];
        if (old > 0 && values[old - 1] >= added) {
            count -= values[old - 1] == added;
            values[--total] = values[--old];
        } else {
            values[--total] = hashes[--count];
        }
    }
    return CB_OK;
}

static cb_status add_string(cb_record *record, const char *name, cbi_field_type type,
                            const char *value) {
    field_place at;
    CBI_TRY(locate(record, name, type, &at));
    CBI_REQUIRE(value);
    size_t length = strnlen(value, CB_MAX_RECORD_BYTES + 1);
    CBI_TRY(cbi_check_size("the value's length", length, 0, CB_MAX_RECORD_BYTES));
    if (type == CBI_FIELD_CATEGORY) {
        return add_hashes(record, &at, &(uint64_t){cbi_hash(value, length)}, 1);
    }
    CBI_TRY(cbi_hash_words(value, length, &record->hashes));
    return add_hashes(record, &at, record->hashes.data, record->hashes.count);
}

static cb_status name_failure(const char *name, cb_status status) {
    if (status != CB_OK) {
        cbi_prefix_error("field \"%.*s\"", CB_MAX_NAME_LENGTH, name);
    }
    return status;
}

cb_status cb_record_set_number(cb_record *record, const char *name, double value) {
    CBI_REQUIRE(record);
    CBI_REQUIRE(name);
    return name_failure(name, set_numbers(record, name, CBI_FIELD_NUMBER, &value, 1));
}

cb_status cb_record_set_vector(cb_record *record, const char *name, const double *values,
                               size_t count) {
    CBI_REQUIRE(record);
    CBI_REQUIRE(name);
    return name_failure(name, set_numbers(record, name, CBI_FIELD_VECTOR, values, count));
}

cb_status cb_record_add_category(cb_record *record, const char *name, const char *value) {
    CBI_REQUIRE(record);
    CBI_REQUIRE(name);
    return name_failure(name, add_string(record, name, CBI_FIELD_CATEGORY, value));
}

cb_status cb_record_add_text(cb_record *record, const char *name, const char *utf8) {
    CBI_REQUIRE(record);
    CBI_REQUIRE(name);
    return name_failure(name, add_string(record, name, CBI_FIELD_TEXT, utf8));
}

static bool is_sound(const cbi_field *field) {
    char name[CB_MAX_NAME_LENGTH + 1];
    cbi_field_name(field, name);
    bool sound = field->name_length > 0 && strlen(name) == field->name_length &&
                 cbi_hash(name, field->name_length) == field->key &&
                 (field->type != CBI_FIELD_NUMBER || field->count == 1) &&
                 (field->type != CBI_FIELD_VECTOR || field->count <= CB_MAX_DIM) &&
                 (field->type == CBI_FIELD_TEXT || field->count > 0);
    for (size_t i = 0; sound && i < field->count; i++) {
        sound = cbi_is_numeric(field->type)
                    ? !(fabs(cbi_value_of(field->values[i])) > CB_MAX_MAGNITUDE)
                    : i == 0 || field->values[i - 1] < field->values[i];
    }
    return sound;
}

bool cbi_record_is_sound(const uint64_t *record, size_t available) {
    if (available == 0 || record[0] == 0 || record[0] > cbi_min(available, CBI_MOST_RECORD_WORDS)) {
        return false;
    }
    cbi_field field = {0};
    for (size_t at = 1, count = 0; at < record[0]; count++) {
        if (record[0] - at < CBI_FIELD_HEAD || count == CB_MAX_FIELDS) {
            return false;
        }
        uint64_t head = record[at + 1], previous = field.key;
        uint64_t size = CBI_FIELD_HEAD + cbi_name_words((size_t)(head >> 8) & 0xff) + (head >> 32);
        if (size > record[0] - at || !cbi_record_next(record, &at, &field) ||
            describe(&field) != head || (count > 0 && field.key <= previous) || !is_sound(&field)) {
            return false;
        }
    }
    return true;
}
