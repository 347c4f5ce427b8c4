/* The fields of a table's records. Strings are hashed as they come, as a record's are. */
#include <math.h>
#include <stdlib.h>

#include "core/table.h"

size_t cbi_table_place_of(const cb_table *table, uint64_t key) {
    size_t low = 0, high = table->field_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->fields[middle].key < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static cb_status make_sample(const char *name, cbi_field_type type, cb_record **sample) {
    CBI_TRY(cb_record_create(sample));
    return type == CBI_FIELD_NUMBER     ? cb_record_set_number(*sample, name, 0)
           : type == CBI_FIELD_VECTOR   ? cb_record_set_vector(*sample, name, &(double){0}, 1)
           : type == CBI_FIELD_CATEGORY ? cb_record_add_category(*sample, name, "")
                                        : cb_record_add_text(*sample, name, "");
}

cb_status cbi_table_open_field(const cb_table *table, const char *name, cbi_field_type type,
                               size_t width, cbi_table_field *field) {
    *field = (cbi_table_field){.type = type, .width = width};
    if (!(table->space ? table->shape.record_context : table->shape.record_action)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "it is unsupported, since the %s are not records",
                        table->space ? "contexts" : "candidates");
    }
    size_t length = strnlen(name, CB_MAX_NAME_LENGTH + 1);
    CBI_TRY(cbi_check_size("the name's length", length, 1, CB_MAX_NAME_LENGTH));
    CBI_TRY(cbi_check_size("the number of fields", table->field_count + 1, 1, CB_MAX_FIELDS));
    CBI_TRY(cbi_check_matrix("values", table->rows, width));
    memcpy(field->name, name, length);
    field->key = cbi_hash(name, length);
    size_t place = cbi_table_place_of(table, field->key);
    if (place < table->field_count && table->fields[place].key == field->key) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the table has it already");
    }
    CBI_TRY(make_sample(name, type, &field->sample));
    if (cbi_is_numeric(type)) {
        field->numbers = cbi_allocate(table->rows * width, sizeof *field->numbers);
        return field->numbers ? CB_OK : CB_ERROR_MEMORY;
    }
    field->starts = cbi_allocate(table->rows + 1, sizeof *field->starts);
    return field->starts ? cbi_words_reserve(&field->hashes, table->rows + 1) : CB_ERROR_MEMORY;
}

cb_status cbi_table_keep_field(cb_table *table, const char *name, cbi_table_field *field,
                               cb_status status) {
    size_t count = table->field_count;
    cbi_table_field *fields =
        status == CB_OK ? cbi_grow(table->fields, &table->field_capacity, count + 1, sizeof *fields)
                        : NULL;
    if (!fields) {
        cbi_table_release_field(field);
        cbi_prefix_error("field \"%.*s\"", CB_MAX_NAME_LENGTH, name);
        return status == CB_OK ? CB_ERROR_MEMORY : status;
    }
    table->fields = fields;
    size_t place = cbi_table_place_of(table, field->key);
    memmove(fields + place + 1, fields + place, (count - place) * sizeof *fields);
    fields[place] = *field;
    table->field_count++;
    return CB_OK;
}

static cb_status copy_numbers(cbi_table_field *field, const double *values, size_t rows) {
    for (size_t i = 0; i < rows * field->width; i++) {
        CBI_REQUIRE(values);
        if (fabs(values[i]) > CB_MAX_MAGNITUDE) {
            cb_status status = cbi_check_value("the number", values[i]);
            cbi_prefix_error("row %zu", i / field->width);
            return status;
        }
        /* A record has one NaN, whatever the bits that it was given. */
        field->numbers[i] = isnan(values[i]) ? NAN : values[i];
    }
    return CB_OK;
}

cb_status cb_table_add_numbers(cb_table *table, const char *name, cb_field_kind kind,
                               const double *values, size_t width) {
    CBI_REQUIRE(table);
    CBI_REQUIRE(name);
    cbi_table_field field = {0};
    cb_status status =
        kind == CB_FIELD_NUMBER ? cbi_check_dim("width", width, 1)
        : kind == CB_FIELD_VECTOR
            ? cbi_check_size("width", width, 1, CB_MAX_DIM)
            : (cb_status)CBI_FAIL(CB_ERROR_ARGUMENT, "kind is %d; it must be a number or a vector",
                                  (int)kind);
    if (status == CB_OK) {
        status = cbi_table_open_field(table, name, (cbi_field_type)kind, width, &field);
    }
    status = status == CB_OK ? copy_numbers(&field, values, table->rows) : status;
    return cbi_table_keep_field(table, name, &field, status);
}

/* The items of a field of categories or text: one of the two lists. */
typedef struct items {
    const size_t *starts;
    const char *const *strings;
    const uint64_t *hashes;
    cbi_words words; /* of the text at hand */
} items;

cb_status cbi_table_append_hashes(cbi_table_field *field, const uint64_t *hashes, size_t count) {
    cbi_words *kept = &field->hashes;
    CBI_TRY(cbi_check_size("the number of values", kept->count + count, 0, CB_MAX_VALUES));
    CBI_TRY(cbi_words_reserve(kept, kept->count + count));
    for (size_t i = 0; i < count; i++) {
        kept->data[kept->count++] = hashes[i];
    }
    return CB_OK;
}

static cb_status append_item(cbi_table_field *field, items *source, size_t index) {
    if (source->hashes) {
        return cbi_table_append_hashes(field, &source->hashes[index], 1);
    }
    if (!source->strings) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the values are NULL");
    }
    const char *string = source->strings[index];
    if (!string) {
        return CB_OK;
    }
    size_t length = strnlen(string, CB_MAX_RECORD_BYTES + 1);
    CBI_TRY(cbi_check_size("the value's length", length, 0, CB_MAX_RECORD_BYTES));
    if (field->type == CBI_FIELD_CATEGORY) {
        return cbi_table_append_hashes(field, &(uint64_t){cbi_hash(string, length)}, 1);
    }
    CBI_TRY(cbi_hash_words(string, length, &source->words));
    return cbi_table_append_hashes(field, source->words.data, source->words.count);
}

static int compare_hashes(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static void sort_distinct_from(cbi_words *hashes, size_t start) {
    qsort(hashes->data + start, hashes->count - start, sizeof *hashes->data, compare_hashes);
    size_t end = start;
    for (size_t i = start; i < hashes->count; i++) {
        if (end == start || hashes->data[end - 1] != hashes->data[i]) {
            hashes->data[end++] = hashes->data[i];
        }
    }
    hashes->count = end;
}

static cb_status hash_rows(cbi_table_field *field, items *source, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        size_t first = source->starts ? source->starts[row] : row;
        size_t end = source->starts ? source->starts[row + 1] : row + 1;
        for (size_t i = first; i < end; i++) {
            cb_status status = append_item(field, source, i);
            if (status != CB_OK) {
                cbi_prefix_error("row %zu", row);
                return status;
            }
        }
        if (end - first > 1) {
            sort_distinct_from(&field->hashes, field->starts[row]);
        }
        field->starts[row + 1] = field->hashes.count;
    }
    return CB_OK;
}

static cb_status add_items(cb_table *table, const char *name, cb_field_kind kind, items source) {
    CBI_REQUIRE(table);
    CBI_REQUIRE(name);
    cbi_table_field field = {0};
    cb_status status =
        kind == CB_FIELD_CATEGORY || kind == CB_FIELD_TEXT
            ? cbi_table_open_field(table, name, (cbi_field_type)kind, 0, &field)
            : (cb_status)CBI_FAIL(CB_ERROR_ARGUMENT, "kind is %d; it must be a category or text",
                                  (int)kind);
    if (status == CB_OK && source.starts) {
        status = cbi_table_check_starts(table, source.starts);
    }
    status = status == CB_OK ? hash_rows(&field, &source, table->rows) : status;
    free(source.words.data);
    return cbi_table_keep_field(table, name, &field, status);
}

cb_status cb_table_add_strings(cb_table *table, const char *name, cb_field_kind kind,
                               const size_t *starts, const char *const *values) {
    return add_items(table, name, kind, (items){starts, .strings = values});
}

cb_status cb_table_add_hashes(cb_table *table, const char *name, cb_field_kind kind,
                              const size_t *starts, const uint64_t *hashes) {
    return add_items(table, name, kind, (items){starts, .hashes = hashes});
}

const char *cb_table_field(const cb_table *table, size_t index, cb_field_kind *kind,
                           const double **numbers, size_t *width, const size_t **starts,
                           const uint64_t **hashes) {
    static const cbi_table_field none = {0};
    const cbi_table_field *field =
        table && index < table->field_count ? &table->fields[index] : &none;
    if (kind) {
        *kind = (cb_field_kind)field->type;
    }
    if (numbers) {
        *numbers = field->numbers;
    }
    if (width) {
        *width = field->width;
    }
    if (starts) {
        *starts = field->starts;
    }
    if (hashes) {
        *hashes = field->hashes.data;
    }
    return field == &none ? NULL : field->name;
}
