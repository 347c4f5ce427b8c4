/* The inside of a table, and the reading of its rows as rounds. */
#ifndef CBI_CORE_TABLE_H
#define CBI_CORE_TABLE_H

#include <cbandit/table.h>

#include "core/record.h"
#include "core/space.h"

enum { CBI_COLUMN_COUNT = CB_COLUMN_HOLDOUT + 1 };

typedef struct cbi_table_field {
    char name[CB_MAX_NAME_LENGTH + 1];
    uint64_t key; /* the hash of the name */
    cbi_field_type type;
    cb_record *sample; /* has this field alone, and lends its head and name to each row's record */
    double *numbers;   /* rows x width; NULL for categories and text */
    size_t width;
    size_t *starts;   /* of each row's hashes */
    cbi_words hashes; /* within a row, ascending and distinct */
} cbi_table_field;

/* Each outcome may be both given and known, and a part of the reward known too. */
enum { CBI_MOST_TABLE_OUTCOMES = 2 * CB_MAX_LIMITS + 1 };

typedef struct cbi_table_outcome {
    char name[CB_MAX_OUTCOME_LENGTH + 1]; /* empty for the reward */
    bool is_known;
    double *values; /* rows x width */
    size_t width;
} cbi_table_outcome;

struct cb_table {
    cb_space *space; /* NULL in a table of candidates */
    cbi_shape shape;
    size_t rows;
    double *columns[CBI_COLUMN_COUNT];
    cbi_table_field *fields; /* in the order of their keys, as a record has them */
    size_t field_count, field_capacity;
    size_t *offer_starts, *offered;
    cb_table *candidates;
    cbi_table_outcome outcomes[CBI_MOST_TABLE_OUTCOMES];
    size_t outcome_count;
};

/* 0 for a column that this shape cannot have. */
size_t cbi_column_width(const cbi_shape *shape, cb_column column);

cb_status cbi_table_check_starts(const cb_table *table, const size_t *starts);

/* A field with no values yet, for cbi_table_keep_field. `width` is 0 for categories and text. The
 * caller releases it after a failure. */
cb_status cbi_table_open_field(const cb_table *table, const char *name, cbi_field_type type,
                               size_t width, cbi_table_field *field);
void cbi_table_release_field(cbi_table_field *field);
cb_status cbi_table_append_hashes(cbi_table_field *field, const uint64_t *hashes, size_t count);

/* Takes the field over if `status` is CB_OK, and otherwise releases it and names it in the error.
 */
cb_status cbi_table_keep_field(cb_table *table, const char *name, cbi_table_field *field,
                               cb_status status);

/* The index of the field with this key, or else of where it would go. */
size_t cbi_table_place_of(const cb_table *table, uint64_t key);

/* NULL for none. */
cbi_table_outcome *cbi_table_find_outcome(cb_table *table, const char *name, bool is_known);

/* Adds a column, or gives one this width. Values that it did not have are NaN. */
cb_status cbi_table_open_outcome(cb_table *table, const char *name, bool is_known, size_t width,
                                 cbi_table_outcome **out);

/* One row, as the offers that stand in a decision. */
typedef struct cbi_row {
    const cb_table *table;
    size_t index;
    cb_decision *decision;
    const double *context; /* with context_dim, the arguments that stand for the row's context */
    size_t context_dim;
    const size_t *offered; /* NULL for all the arms, or all the candidates */
    size_t offer_count;
} cbi_row;

/* Calls `visit` on each row in turn, until one fails. `user` names what has the shape. */
typedef cb_status (*cbi_row_visitor)(const cbi_row *row, void *state);
cb_status cbi_table_visit(const cb_table *table, const cbi_shape *shape, const char *user,
                          size_t first, size_t count, cbi_row_visitor visit, void *state);

/* Each makes a round in the row's decision: of this arm or candidate, and of the row's own. */
cb_status cbi_row_set_arm(const cbi_row *row, size_t arm);
cb_status cbi_row_describe(const cbi_row *row);

/* Offers the row's known values, or else gives its outcomes to the round that is described. */
cb_status cbi_row_give_outcomes(const cbi_row *row, bool known);

#endif
