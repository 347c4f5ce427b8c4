/* How a table's columns become a context. docs/tables.md has the rules. */
#ifndef CBANDIT_TOOL_ENCODING_H
#define CBANDIT_TOOL_ENCODING_H

#include "table/table.h"

enum { MAX_LISTED_VALUES = 100 };

#define EXPECTED_BY_MODEL ", which the model expects here"

typedef enum field_kind {
    FIELD_NUMBER,
    FIELD_CATEGORY,
    FIELD_WORDS,
    FIELD_VECTOR,
    FIELD_KINDS
} field_kind;

extern const char *const field_kind_names[FIELD_KINDS];

/* In a record, a field has a name and a kind. In a dense context it is a number, but in a model
 * from 1.0 or 1.1 it may take more values: a second that marks its absence, or one for each of its
 * categories, where missing is "". */
typedef struct field {
    char *name;
    field_kind kind;
    vocabulary *categories; /* those of a dense context */
    vocabulary *values;     /* in a record, a category's values if they are few; otherwise NULL */
    double fill;            /* stands for a missing number; NaN refuses one */
    bool marks_missing;
    size_t length; /* of a vector */
    bool of_candidates;
    bool as_written; /* a category that Python gave as strings, which keep their spelling */
} field;

typedef struct encoding {
    GArray *fields;     /* of field; NULL until there is one */
    size_t context_dim; /* of a dense context */
    bool records;
    bool as_written; /* categories keep their spelling, as a host's model and one from 1.1 expect */
    bool open; /* the records also have fields that are not listed, as those of VW's logs do */
} encoding;

/* A table's rows, ready to be laid out as contexts. */
typedef struct coded_rows {
    size_t *columns; /* the table's column for each field; a vector's first */
    bool *used;      /* for each of the table's columns, whether a field takes it */
    double **values; /* for each field, a number, a vector or a kept category a row, or NaN */
    size_t count;    /* fields */
    size_t row_count;
} coded_rows;

static inline size_t encoding_size(const encoding *self) {
    return self->fields ? self->fields->len : 0;
}

static inline field *encoding_field(const encoding *self, size_t index) {
    return &g_array_index(self->fields, field, index);
}

size_t field_width(const field *item);

/* Takes over the field's name and categories. */
void encoding_add(encoding *self, field item);

/* Chooses an encoding for every column but the reserved ones, and codes the rows by it. Both
 * start as zeros, and are freed by the caller even on failure. */
bool encoding_fit(encoding *self, coded_rows *rows, table *source, const table_rules *rules,
                  const size_t *reserved, size_t reserved_count, failure *why);

/* Codes another table, whose columns are matched by name. */
bool encoding_apply(const encoding *self, coded_rows *rows, table *source, failure *why);

/* Before a model learns from another table: adds its categories to the fields' lists of values. */
void encoding_meet_values(encoding *self, table *source);

/* Codes one column of a dense context. */
bool code_dense(const field *item, table *source, size_t column, double *values, failure *why);

void encoding_context(const encoding *self, const coded_rows *rows, size_t row, double *context);

/* Replaces the record's fields with the row's: those of the context, or those of a candidate. */
cb_status encoding_record(const encoding *self, const coded_rows *rows, const table *source,
                          size_t row, bool of_candidate, cb_record *record);

/* The context_dim of the space. */
static inline size_t encoding_dim(const encoding *self) {
    return self->records ? CB_RECORD : self->context_dim;
}

void encoding_free(encoding *self);

/* For fitting. The second takes over the values, and the third adds those of a vector. */
coded_rows coded_rows_create(const table *source, size_t most_fields);
void coded_rows_add(coded_rows *rows, size_t column, double *values);
bool code_vector(const field *item, coded_rows *rows, table *source, failure *why);
void coded_rows_free(coded_rows *rows);

#endif
