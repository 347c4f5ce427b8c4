#include "features/columns.h"

#include <math.h>

#include "features/constants.h"

static void encode_numbers(const cbi_schema *schema, const cbi_field *field,
                           const cbi_known_field *known, double *row) {
    for (size_t i = 0; i < known->length; i++) {
        double value = cbi_field_number(field, i) - schema->scales[known->scales + i].origin;
        row[known->column + i] = isnan(value) ? 0
                                 : fabs(value) > CB_MAX_MAGNITUDE
                                     ? copysign(CB_MAX_MAGNITUDE, value)
                                     : value;
    }
    if (known->flag != CBI_NOWHERE) {
        row[known->flag] = known->flags_gaps ? 0 : 1;
    }
}

size_t cbi_columns_encode(const cbi_schema *schema, bool of_candidates, const uint64_t *record,
                          size_t position, double *row, size_t width) {
    size_t strangers = 0;
    cbi_zero(row, width);
    for (size_t i = 0; i < schema->field_count; i++) {
        const cbi_known_field *known = &schema->fields[i];
        if (known->flag != CBI_NOWHERE && known->flags_gaps &&
            known->of_candidates == of_candidates) {
            row[known->flag] = 1;
        }
    }
    if (!of_candidates && schema->position_column != CBI_NOWHERE) {
        row[schema->position_column] = log1p((double)position);
    }
    cbi_field field;
    for (size_t at = 1; record && cbi_record_next(record, &at, &field);) {
        const cbi_known_field *known = cbi_schema_find(schema, &field, of_candidates);
        if (!known || !cbi_field_is_present(&field)) {
            continue;
        }
        if (known->column != CBI_NOWHERE) {
            encode_numbers(schema, &field, known, row);
        }
        for (size_t i = 0; known->values > 0 && i < field.count; i++) {
            size_t column = cbi_schema_column(schema, known, field.values[i]);
            if (column != CBI_NOWHERE) {
                row[column] = 1;
            }
            strangers += column == CBI_NOWHERE && !known->is_many;
        }
    }
    return strangers;
}

/* One side of a schema, and a record of that side. */
typedef struct side {
    bool of_candidates;
    const uint64_t *record;
    size_t most;
} side;

static bool has_room(const cbi_schema *schema, side own, size_t count) {
    return schema->column_counts[own.of_candidates] + count <= own.most;
}

static bool lacks_flag(const cbi_known_field *field, side own) {
    return field->column != CBI_NOWHERE && field->flag == CBI_NOWHERE &&
           field->of_candidates == own.of_candidates;
}

static bool lacks_position(const cbi_schema *schema, side own, size_t position) {
    return position > 0 && !own.of_candidates && schema->position_column == CBI_NOWHERE &&
           has_room(schema, own, 1);
}

static bool is_admitted(const cbi_schema *schema, const cbi_known_field *known) {
    return schema->rounds == 0 || known->values > 0 || known->rounds >= CBI_ADMISSION_ROUNDS;
}

static bool lacks_numbers(const cbi_schema *schema, side own, const cbi_known_field *known) {
    return known->length > 0 && known->column == CBI_NOWHERE && is_admitted(schema, known) &&
           has_room(schema, own, known->length + (schema->rounds > 0));
}

static bool lacks_value(const cbi_schema *schema, const cbi_known_field *known, uint64_t value) {
    return known->type == CBI_FIELD_CATEGORY && !known->is_many && is_admitted(schema, known) &&
           cbi_schema_column(schema, known, value) == CBI_NOWHERE;
}

bool cbi_columns_lack(const cbi_schema *schema, bool of_candidates, const uint64_t *record,
                      size_t position, size_t most) {
    side own = {of_candidates, record, most};
    size_t unflagged = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        unflagged += lacks_flag(&schema->fields[i], own);
    }
    cbi_field field;
    for (size_t at = 1; record && cbi_record_next(record, &at, &field);) {
        const cbi_known_field *known = cbi_schema_find(schema, &field, of_candidates);
        if (!known || !cbi_field_is_present(&field)) {
            continue;
        }
        unflagged -= lacks_flag(known, own);
        bool lacks = lacks_numbers(schema, own, known);
        for (size_t i = 0; field.type == CBI_FIELD_CATEGORY && i < field.count; i++) {
            lacks |= lacks_value(schema, known, field.values[i]);
        }
        if (lacks) {
            return true;
        }
    }
    return (unflagged > 0 && has_room(schema, own, 1)) || lacks_position(schema, own, position);
}

static bool is_in(const cbi_schema *schema, side own, const cbi_known_field *known) {
    cbi_field field;
    for (size_t at = 1; own.record && cbi_record_next(own.record, &at, &field);) {
        if (cbi_schema_find(schema, &field, own.of_candidates) == known) {
            return cbi_field_is_present(&field);
        }
    }
    return false;
}

static cb_status assign_values(cbi_schema *schema, side own, const cbi_field *field, size_t index) {
    size_t few = own.of_candidates ? CBI_FEW_CANDIDATE_VALUES : CBI_FEW_VALUES;
    for (size_t i = 0; i < field->count; i++) {
        cbi_known_field *known = &schema->fields[index];
        if (lacks_value(schema, known, field->values[i])) {
            known->is_many = known->values >= few || !has_room(schema, own, 1);
            CBI_TRY(known->is_many ? CB_OK : cbi_schema_add_value(schema, index, field->values[i]));
        }
    }
    return CB_OK;
}

cb_status cbi_columns_assign(cbi_schema *schema, bool of_candidates, const uint64_t *record,
                             size_t position, size_t most) {
    side own = {of_candidates, record, most};
    size_t *count = &schema->column_counts[of_candidates];
    if (lacks_position(schema, own, position)) {
        schema->position_column = (*count)++;
    }
    cbi_field field;
    for (size_t at = 1; record && cbi_record_next(record, &at, &field);) {
        cbi_known_field *known = cbi_schema_find(schema, &field, of_candidates);
        if (known && cbi_field_is_present(&field) && lacks_numbers(schema, own, known)) {
            known->column = *count;
            *count += known->length;
            known->flag = schema->rounds > 0 ? (*count)++ : CBI_NOWHERE;
            for (size_t i = 0; i < known->length; i++) {
                schema->scales[known->scales + i].origin = schema->scales[known->scales + i].centre;
            }
        } else if (known && field.type == CBI_FIELD_CATEGORY) {
            CBI_TRY(assign_values(schema, own, &field, (size_t)(known - schema->fields)));
        }
    }
    for (size_t i = 0; i < schema->field_count && has_room(schema, own, 1); i++) {
        cbi_known_field *known = &schema->fields[i];
        if (lacks_flag(known, own) && !is_in(schema, own, known)) {
            known->flag = (*count)++;
            known->flags_gaps = true;
        }
    }
    return CB_OK;
}
