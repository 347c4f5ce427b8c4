#include "features/schema.h"

#include <math.h>
#include <stdlib.h>

#include "features/constants.h"

bool cbi_field_is_present(const cbi_field *field) {
    size_t missing = 0;
    while (cbi_is_numeric(field->type) && missing < field->count &&
           isnan(cbi_field_number(field, missing))) {
        missing++;
    }
    return missing < field->count;
}

/* The slot of a field's key or a value's, or the empty one where it would go. */
static uint32_t *slot_of(const cbi_schema *schema, uint64_t key, bool is_field) {
    for (size_t at = (size_t)key;; at++) {
        uint32_t *slot = &schema->index[at & (schema->index_size - 1)];
        size_t item = (*slot - 1) / 2;
        if (*slot == 0 ||
            ((*slot % 2 == 1) == is_field &&
             key == (is_field ? schema->fields[item].key : schema->values[item].key))) {
            return slot;
        }
    }
}

cbi_known_field *cbi_schema_field(const cbi_schema *schema, uint64_t key) {
    uint32_t slot = schema->index ? *slot_of(schema, key, true) : 0;
    return slot > 0 ? &schema->fields[slot / 2] : NULL;
}

size_t cbi_schema_column(const cbi_schema *schema, const cbi_known_field *field, uint64_t value) {
    uint32_t slot = field->values ? *slot_of(schema, cbi_value_key(field->key, value), false) : 0;
    return slot > 0 ? schema->values[slot / 2 - 1].column : CBI_NOWHERE;
}

uint64_t cbi_schema_key(const cbi_schema *schema, const cbi_field *field, bool of_candidates,
                        cbi_known_field **known) {
    uint64_t key = of_candidates ? ~field->key : field->key;
    size_t length = cbi_is_numeric(field->type) ? field->count : 0;
    *known = cbi_schema_field(schema, key);
    while (*known && ((*known)->type != field->type || (*known)->length != length)) {
        key = cbi_value_key(key + 1, 4 * length + field->type);
        *known = cbi_schema_field(schema, key);
    }
    return key;
}

static void fill_index(cbi_schema *schema) {
    memset(schema->index, 0, schema->index_size * sizeof *schema->index);
    for (size_t i = 0; i < schema->field_count; i++) {
        *slot_of(schema, schema->fields[i].key, true) = (uint32_t)(1 + 2 * i);
    }
    for (size_t i = 0; i < schema->value_count; i++) {
        *slot_of(schema, schema->values[i].key, false) = (uint32_t)(2 + 2 * i);
    }
}

/* Room for so many of each. The index is left for fill_index. */
static cb_status reserve(cbi_schema *schema, size_t fields, size_t values, size_t scales,
                         size_t name_size) {
    void *parts[] = {
        cbi_grow(schema->fields, &schema->field_capacity, fields, sizeof *schema->fields),
        cbi_grow(schema->values, &schema->value_capacity, values, sizeof *schema->values),
        cbi_grow(schema->scales, &schema->scale_capacity, scales, sizeof *schema->scales),
        cbi_grow(schema->names, &schema->name_capacity, name_size, 1)};
    schema->fields = parts[0] ? parts[0] : schema->fields;
    schema->values = parts[1] ? parts[1] : schema->values;
    schema->scales = parts[2] ? parts[2] : schema->scales;
    schema->names = parts[3] ? parts[3] : schema->names;
    size_t size = 16;
    while (size < 4 * (fields + values)) {
        size *= 2;
    }
    if (size > schema->index_size) {
        free(schema->index);
        schema->index = cbi_allocate(size, sizeof *schema->index);
        schema->index_size = schema->index ? size : 0;
    }
    return parts[0] && parts[1] && parts[2] && parts[3] && schema->index ? CB_OK : CB_ERROR_MEMORY;
}

/* Room for one more field or value, with the index whole. */
static cb_status reserve_one(cbi_schema *schema, size_t scales, size_t name_size) {
    size_t index_size = schema->index_size;
    CBI_TRY(reserve(schema, schema->field_count + 1, schema->value_count + 1,
                    schema->scale_count + scales, schema->name_size + name_size));
    if (schema->index_size != index_size) {
        fill_index(schema);
    }
    return CB_OK;
}

static bool has_room(const cbi_schema *schema, size_t length) {
    return schema->field_count < CB_MAX_FIELDS &&
           schema->scale_count + length <= CB_MAX_RECORD_BYTES;
}

/* Names and scales stand in the order of their fields. */
static void drop_rare_fields(cbi_schema *schema, uint64_t most_rounds) {
    size_t kept = 0, names = 0, scales = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        cbi_known_field field = schema->fields[i];
        if (field.rounds <= most_rounds && field.column == CBI_NOWHERE && field.values == 0) {
            continue;
        }
        size_t size = strlen(schema->names + field.name) + 1;
        if (names <= field.name && scales <= field.scales) {
            memmove(schema->names + names, schema->names + field.name, size);
            memmove(schema->scales + scales, schema->scales + field.scales,
                    field.length * sizeof *schema->scales);
            field.name = names;
            field.scales = scales;
        }
        names = cbi_max(names, field.name + size);
        scales = cbi_max(scales, field.scales + field.length);
        for (size_t k = 0; field.values > 0 && k < schema->value_count; k++) {
            schema->values[k].field = schema->values[k].field == i ? kept : schema->values[k].field;
        }
        schema->fields[kept++] = field;
    }
    schema->field_count = kept;
    schema->name_size = names;
    schema->scale_count = scales;
    fill_index(schema);
}

cb_status cbi_schema_add_field(cbi_schema *schema, const cbi_field *field, bool of_candidates) {
    size_t length = cbi_is_numeric(field->type) ? field->count : 0;
    for (uint64_t rounds = 1; !has_room(schema, length) && rounds <= schema->rounds; rounds *= 4) {
        drop_rare_fields(schema, rounds);
    }
    if (!has_room(schema, length)) {
        char name[CB_MAX_NAME_LENGTH + 1];
        cbi_field_name(field, name);
        return CBI_FAIL(CB_ERROR_LIMIT,
                        "field \"%s\" is new, and a policy knows at most %d fields with %d numbers "
                        "in all; an id belongs in a category's value, not in a name",
                        name, CB_MAX_FIELDS, CB_MAX_RECORD_BYTES);
    }
    CBI_TRY(reserve_one(schema, length, field->name_length + 1));
    cbi_known_field *known = NULL;
    uint64_t key = cbi_schema_key(schema, field, of_candidates, &known);
    known = &schema->fields[schema->field_count];
    *known =
        (cbi_known_field){key,    field->type,         of_candidates,         schema->name_size,
                          length, schema->scale_count, .column = CBI_NOWHERE, .flag = CBI_NOWHERE};
    *slot_of(schema, known->key, true) = (uint32_t)(1 + 2 * schema->field_count++);
    cbi_field_name(field, schema->names + schema->name_size);
    schema->name_size += field->name_length + 1;
    for (size_t i = 0; i < length; i++) {
        double first = isnan(cbi_field_number(field, i)) ? 0 : cbi_field_number(field, i);
        schema->scales[schema->scale_count++] = (cbi_number_scale){0, first, 0, first};
    }
    return CB_OK;
}

cb_status cbi_schema_add_value(cbi_schema *schema, size_t field, uint64_t value) {
    CBI_TRY(reserve_one(schema, 0, 0));
    uint64_t key = cbi_value_key(schema->fields[field].key, value);
    schema->values[schema->value_count] =
        (cbi_known_value){key, field, schema->column_counts[schema->fields[field].of_candidates]++};
    *slot_of(schema, key, false) = (uint32_t)(2 + 2 * schema->value_count++);
    schema->fields[field].values++;
    return CB_OK;
}

static void move_column(const size_t *places, size_t *column) {
    *column = *column == CBI_NOWHERE ? CBI_NOWHERE : places[*column];
}

void cbi_schema_compact(cbi_schema *schema, size_t *places) {
    size_t *const sides[] = {places, places + schema->column_counts[0]}, kept = 0;
    memset(places, 0, (schema->column_counts[0] + schema->column_counts[1]) * sizeof *places);
    for (size_t i = 0; i < schema->value_count; i++) {
        const cbi_known_field *field = &schema->fields[schema->values[i].field];
        if (field->is_many) {
            sides[field->of_candidates][schema->values[i].column] = CBI_NOWHERE;
        } else {
            schema->values[kept++] = schema->values[i];
        }
    }
    schema->value_count = kept;
    for (size_t side = 0; side < 2; side++) {
        size_t count = 0;
        for (size_t j = 0; j < schema->column_counts[side]; j++) {
            sides[side][j] = sides[side][j] == CBI_NOWHERE ? CBI_NOWHERE : count++;
        }
        schema->column_counts[side] = count;
    }
    for (cbi_known_value *value = schema->values; value < schema->values + kept; value++) {
        move_column(sides[schema->fields[value->field].of_candidates], &value->column);
    }
    for (cbi_known_field *field = schema->fields; field < schema->fields + schema->field_count;
         field++) {
        field->values = field->is_many ? 0 : field->values;
        move_column(sides[field->of_candidates], &field->column);
        move_column(sides[field->of_candidates], &field->flag);
    }
    move_column(places, &schema->position_column);
    fill_index(schema);
}

/* The mean and the mean absolute deviation. Later values weigh more and far ones are pulled in, so
 * that one wild value does not flatten a field for good. */
void cbi_schema_observe(cbi_schema *schema, const cbi_field *field, const cbi_known_field *known) {
    for (size_t i = 0; i < known->length; i++) {
        cbi_number_scale *scale = &schema->scales[known->scales + i];
        double step = cbi_field_number(field, i) - scale->centre;
        double reach = scale->spread > 0 ? CBI_FARTHEST_SPREADS * scale->spread : INFINITY;
        if (!isnan(step)) {
            double rate = CBI_RECENCY / (scale->count + CBI_RECENCY);
            step = step > reach ? reach : step < -reach ? -reach : step;
            scale->centre += rate * step;
            scale->spread += scale->count > 0 ? rate * (fabs(step) - scale->spread) : 0;
            scale->count++;
        }
    }
}

static void transfer_column(cbi_archive *archive, size_t *column, size_t width, size_t count) {
    size_t after = *column + 1; /* 0 for none, whatever the width of size_t */
    cbi_archive_size(archive, &after, CB_MAX_DIM, "column");
    bool fits = after == 0 || after - 1 + width <= count;
    if (cbi_archive_check(archive, fits, "column") && archive->reading) {
        *column = after - 1;
    }
}

static void transfer_field(cbi_archive *archive, const cbi_schema *schema, cbi_known_field *field) {
    size_t type = (size_t)field->type;
    cbi_archive_u64(archive, &field->key);
    cbi_archive_size(archive, &type, CBI_FIELD_TEXT, "type of field");
    cbi_archive_flag(archive, &field->of_candidates);
    cbi_archive_size(archive, &field->name, schema->name_size - 1, "name");
    cbi_archive_size(archive, &field->length, schema->scale_count, "length of a field");
    cbi_archive_size(archive, &field->scales, schema->scale_count - field->length, "field");
    cbi_archive_check(archive,
                      cbi_is_numeric((cbi_field_type)type) == (field->length > 0) &&
                          (type != CBI_FIELD_NUMBER || field->length == 1),
                      "field");
    transfer_column(archive, &field->column, field->length,
                    schema->column_counts[field->of_candidates]);
    transfer_column(archive, &field->flag, 1, schema->column_counts[field->of_candidates]);
    cbi_archive_flag(archive, &field->flags_gaps);
    cbi_archive_size(archive, &field->values, CB_MAX_DIM, "count of values");
    cbi_archive_flag(archive, &field->is_many);
    cbi_archive_u64(archive, &field->rounds);
    cbi_archive_real(archive, &field->part, -1e50, 1e50, "the part of a field");
    cbi_archive_real(archive, &field->squared_part, 0, 1e100, "the part of a field");
    if (archive->reading) {
        field->type = (cbi_field_type)type;
    }
}

static void transfer_items(cbi_archive *archive, cbi_schema *schema) {
    size_t columns = schema->position_column != CBI_NOWHERE ? 1 : 0;
    cbi_archive_bytes(archive, schema->names, schema->name_size);
    cbi_archive_check(archive, schema->name_size > 0 && !schema->names[schema->name_size - 1],
                      "name");
    for (size_t i = 0; i < schema->field_count && archive->status == CB_OK; i++) {
        cbi_known_field *field = &schema->fields[i];
        transfer_field(archive, schema, field);
        columns += (field->column != CBI_NOWHERE ? field->length : 0) +
                   (field->flag != CBI_NOWHERE ? 1 : 0);
    }
    cbi_archive_check(archive,
                      columns + schema->value_count ==
                          schema->column_counts[0] + schema->column_counts[1],
                      "column");
    for (size_t i = 0; i < schema->value_count && archive->status == CB_OK; i++) {
        cbi_known_value *value = &schema->values[i];
        cbi_archive_u64(archive, &value->key);
        cbi_archive_size(archive, &value->field, schema->field_count - 1, "field");
        cbi_archive_size(archive, &value->column, CB_MAX_DIM, "column");
        cbi_archive_check(archive,
                          value->column <
                              schema->column_counts[schema->fields[value->field].of_candidates],
                          "column");
    }
    for (size_t i = 0; i < schema->scale_count; i++) {
        const double most = 4 * CB_MAX_MAGNITUDE;
        cbi_archive_real(archive, &schema->scales[i].count, 0, 1e19, "count of a number");
        cbi_archive_real(archive, &schema->scales[i].centre, -most, most, "centre");
        cbi_archive_real(archive, &schema->scales[i].spread, 0, 2 * most, "spread");
        cbi_archive_real(archive, &schema->scales[i].origin, -most, most, "origin");
    }
}

void cbi_schema_transfer(cbi_archive *archive, cbi_schema *schema) {
    cbi_archive_u64(archive, &schema->rounds);
    cbi_archive_size(archive, &schema->column_counts[0], CB_MAX_DIM, "count of columns");
    cbi_archive_size(archive, &schema->column_counts[1], CB_MAX_DIM, "count of columns");
    transfer_column(archive, &schema->position_column, 1, schema->column_counts[0]);
    cbi_archive_size(archive, &schema->field_count, CB_MAX_FIELDS, "count of fields");
    if (schema->field_count == 0) {
        return;
    }
    cbi_archive_size(archive, &schema->value_count, CB_MAX_DIM, "count of values");
    cbi_archive_size(archive, &schema->scale_count, CB_MAX_RECORD_BYTES, "count of numbers");
    cbi_archive_size(archive, &schema->name_size, (size_t)CB_MAX_FIELDS * (CB_MAX_NAME_LENGTH + 1),
                     "size of the names");
    size_t items = schema->field_count + schema->value_count + schema->scale_count;
    if (cbi_archive_holds(archive, schema->name_size + 24 * items, 1, "size of the fields") &&
        (!archive->reading ||
         cbi_archive_try(archive, reserve(schema, schema->field_count, schema->value_count,
                                          schema->scale_count, schema->name_size)))) {
        transfer_items(archive, schema);
    }
    if (cbi_archive_loading(archive)) {
        fill_index(schema);
    }
}

cb_status cbi_schema_copy(const cbi_schema *schema, cbi_schema *copy) {
    *copy = (cbi_schema){.field_count = schema->field_count,
                         .value_count = schema->value_count,
                         .scale_count = schema->scale_count,
                         .name_size = schema->name_size,
                         .column_counts = {schema->column_counts[0], schema->column_counts[1]},
                         .position_column = schema->position_column,
                         .rounds = schema->rounds};
    CBI_TRY(
        reserve(copy, copy->field_count, copy->value_count, copy->scale_count, copy->name_size));
    if (schema->field_count > 0) {
        memcpy(copy->fields, schema->fields, copy->field_count * sizeof *copy->fields);
        memcpy(copy->values, schema->values, copy->value_count * sizeof *copy->values);
        memcpy(copy->scales, schema->scales, copy->scale_count * sizeof *copy->scales);
        memcpy(copy->names, schema->names, copy->name_size);
    }
    fill_index(copy);
    return CB_OK;
}

void cbi_schema_release(cbi_schema *schema) {
    free(schema->fields);
    free(schema->values);
    free(schema->scales);
    free(schema->names);
    free(schema->index);
}

size_t cbi_schema_memory(const cbi_schema *schema) {
    return schema->field_capacity * sizeof *schema->fields +
           schema->value_capacity * sizeof *schema->values +
           schema->scale_capacity * sizeof *schema->scales + schema->name_capacity +
           schema->index_size * sizeof *schema->index;
}
