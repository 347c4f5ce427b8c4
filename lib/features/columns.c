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

void cbi_columns_encode(const cbi_schema *schema, const uint64_t *record, size_t position,
                        double *row, size_t width) {
    cbi_zero(row, width);
    for (size_t i = 0; i < schema->field_count; i++) {
        if (schema->fields[i].flag != CBI_NOWHERE && schema->fields[i].flags_gaps) {
            row[schema->fields[i].flag] = 1;
        }
    }
    if (schema->position_column != CBI_NOWHERE) {
        row[schema->position_column] = (double)position / (double)(position + 1);
    }
    cbi_field field;
    for (size_t at = 1; cbi_record_next(record, &at, &field);) {
        const cbi_known_field *known = cbi_schema_field(schema, cbi_field_key(&field, false));
        if (!known || !cbi_field_is_present(&field)) {
            continue;
        }
        if (known->column != CBI_NOWHERE && known->type == field.type &&
            known->length == field.count) {
            encode_numbers(schema, &field, known, row);
        }
        for (size_t i = 0; known->values > 0 && i < field.count; i++) {
            size_t column = cbi_schema_column(schema, known, field.values[i]);
            if (column != CBI_NOWHERE) {
                row[column] = 1;
            }
        }
    }
}

static bool has_room(const cbi_schema *schema, size_t count, size_t most) {
    return schema->column_count + count <= most;
}

static bool lacks_flag(const cbi_known_field *field) {
    return field->column != CBI_NOWHERE && field->flag == CBI_NOWHERE;
}

static bool is_in(const uint64_t *record, const cbi_known_field *known) {
    cbi_field field;
    for (size_t at = 1; cbi_record_next(record, &at, &field);) {
        if (cbi_field_key(&field, false) == known->key) {
            return cbi_field_is_present(&field);
        }
    }
    return false;
}

bool cbi_columns_lack(const cbi_schema *schema, const uint64_t *record, size_t position,
                      size_t most) {
    size_t unflagged = 0;
    for (size_t i = 0; i < schema->field_count; i++) {
        unflagged += lacks_flag(&schema->fields[i]);
    }
    cbi_field field;
    for (size_t at = 1; cbi_record_next(record, &at, &field);) {
        const cbi_known_field *known = cbi_schema_field(schema, cbi_field_key(&field, false));
        if (!known || !cbi_field_is_present(&field)) {
            continue;
        }
        unflagged -= lacks_flag(known);
        for (size_t i = 0; field.type == CBI_FIELD_CATEGORY && !known->is_many && i < field.count;
             i++) {
            if (cbi_schema_column(schema, known, field.values[i]) == CBI_NOWHERE) {
                return true;
            }
        }
    }
    return has_room(schema, 1, most) &&
           (unflagged > 0 || (position > 0 && schema->position_column == CBI_NOWHERE));
}

static cb_status assign_values(cbi_schema *schema, const cbi_field *field, size_t index,
                               size_t most) {
    for (size_t i = 0; i < field->count && !schema->fields[index].is_many; i++) {
        cbi_known_field *known = &schema->fields[index];
        if (cbi_schema_column(schema, known, field->values[i]) == CBI_NOWHERE) {
            known->is_many = known->values >= CBI_FEW_VALUES || !has_room(schema, 1, most);
            CBI_TRY(known->is_many ? CB_OK : cbi_schema_add_value(schema, index, field->values[i]));
        }
    }
    return CB_OK;
}

static void assign_numbers(cbi_schema *schema, cbi_known_field *known, size_t most) {
    bool is_late = schema->rounds > 0;
    if (known->rounds == 0 && known->column == CBI_NOWHERE &&
        has_room(schema, known->length + is_late, most)) {
        known->column = schema->column_count;
        schema->column_count += known->length;
        known->flag = is_late ? schema->column_count++ : CBI_NOWHERE;
    }
}

cb_status cbi_columns_assign(cbi_schema *schema, const uint64_t *record, size_t position,
                             size_t most) {
    if (position > 0 && schema->position_column == CBI_NOWHERE && has_room(schema, 1, most)) {
        schema->position_column = schema->column_count++;
    }
    cbi_field field;
    for (size_t at = 1; cbi_record_next(record, &at, &field);) {
        cbi_known_field *known = cbi_schema_field(schema, cbi_field_key(&field, false));
        if (known && cbi_field_is_present(&field) && cbi_is_numeric(field.type)) {
            assign_numbers(schema, known, most);
        } else if (known && field.type == CBI_FIELD_CATEGORY) {
            CBI_TRY(assign_values(schema, &field, (size_t)(known - schema->fields), most));
        }
    }
    for (size_t i = 0; i < schema->field_count && has_room(schema, 1, most); i++) {
        cbi_known_field *known = &schema->fields[i];
        if (lacks_flag(known) && !is_in(record, known)) {
            known->flag = schema->column_count++;
            known->flags_gaps = true;
        }
    }
    return CB_OK;
}
