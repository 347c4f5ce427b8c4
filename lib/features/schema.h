/* What a policy knows of the fields that it has met: their types, the scale of their numbers, and
 * which of their values have a column.
 *
 * A column is 0 in every round before it was given out, so that it may be given out at any time. */
#ifndef CBI_FEATURES_SCHEMA_H
#define CBI_FEATURES_SCHEMA_H

#include "core/archive.h"
#include "core/record.h"

#define CBI_NOWHERE SIZE_MAX

typedef struct cbi_known_field {
    uint64_t key; /* from cbi_schema_key */
    cbi_field_type type;
    bool of_candidates;
    size_t name;     /* where it starts in `names` */
    size_t length;   /* numbers in it; 0 for categories and text */
    size_t scales;   /* the first of its numbers' */
    size_t column;   /* the first of its numbers', or CBI_NOWHERE */
    size_t flag;     /* the column that tells whether its numbers are there, or CBI_NOWHERE */
    bool flags_gaps; /* that column is 1 where they are missing; else where they are present */
    size_t values;   /* of a category, with columns */
    bool is_many;    /* a category with too many values for any to have a column */
    uint64_t rounds; /* in which it was present */
    double part, squared_part; /* running means of what its sparse weights add to a score */
} cbi_known_field;

typedef struct cbi_number_scale {
    double count, centre, spread;
    double origin; /* the value at which its column is 0 */
} cbi_number_scale;

/* The column of one value of a category. */
typedef struct cbi_known_value {
    uint64_t key; /* from cbi_value_key */
    size_t field, column;
} cbi_known_value;

/* All zero is empty, but for `position_column`. */
typedef struct cbi_schema {
    cbi_known_field *fields;
    cbi_known_value *values;
    cbi_number_scale *scales;
    char *names;
    size_t field_count, value_count, scale_count, name_size;
    size_t field_capacity, value_capacity, scale_capacity, name_capacity;

    uint32_t *index; /* open addressing: 0, 1 + 2 * field, or 2 + 2 * value */
    size_t index_size;

    size_t column_counts[2]; /* given out: to the context, and to the candidates */
    size_t position_column;  /* among the context's */
    uint64_t rounds;
} cbi_schema;

/* Any two hashes, in order, to a third. Saved models hold its values. */
static inline uint64_t cbi_value_key(uint64_t first, uint64_t second) {
    uint64_t bits = first * UINT64_C(0x9e3779b97f4a7c15) + second;
    bits = (bits ^ (bits >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return bits ^ (bits >> 32);
}

/* The values may be a host's doubles, and not a record's words. */
static inline double cbi_field_number(const cbi_field *field, size_t index) {
    double value = 0;
    memcpy(&value, field->values + index, sizeof value);
    return value;
}

/* A field with no words, or only NaN, is as if it were not there. */
bool cbi_field_is_present(const cbi_field *field);

/* NULL for a key that is new. */
cbi_known_field *cbi_schema_field(const cbi_schema *schema, uint64_t key);

/* Fields of one name are different fields on different sides, or where they differ in type or
 * length. Returns the key, and sets *known to the field or NULL. */
uint64_t cbi_schema_key(const cbi_schema *schema, const cbi_field *field, bool of_candidates,
                        cbi_known_field **known);

static inline cbi_known_field *cbi_schema_find(const cbi_schema *schema, const cbi_field *field,
                                               bool of_candidates) {
    cbi_known_field *known = NULL;
    cbi_schema_key(schema, field, of_candidates, &known);
    return known;
}

size_t cbi_schema_column(const cbi_schema *schema, const cbi_known_field *field, uint64_t value);

/* These may move every field. In a full schema, rare fields that have no columns give way. */
cb_status cbi_schema_add_field(cbi_schema *schema, const cbi_field *field, bool of_candidates);
cb_status cbi_schema_add_value(cbi_schema *schema, size_t field, uint64_t value);

/* Drops the values of the categories that have too many, and closes up the columns. `places`
 * receives the new place of each, the context's first, or CBI_NOWHERE. */
void cbi_schema_compact(cbi_schema *schema, size_t *places);

/* Moves the scales of a known field's numbers. */
void cbi_schema_observe(cbi_schema *schema, const cbi_field *field, const cbi_known_field *known);

/* The caller releases `copy` even after a failure, as it does a schema that was read. */
cb_status cbi_schema_copy(const cbi_schema *schema, cbi_schema *copy);
void cbi_schema_transfer(cbi_archive *archive, cbi_schema *schema);
void cbi_schema_release(cbi_schema *schema);
size_t cbi_schema_memory(const cbi_schema *schema);

#endif
