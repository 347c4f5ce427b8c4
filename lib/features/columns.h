/* One side of a round as a row of columns: a record's numbers, a flag for each field of them that
 * has had gaps, a column a value of each few-valued category, and for the context the position. */
#ifndef CBI_FEATURES_COLUMNS_H
#define CBI_FEATURES_COLUMNS_H

#include "features/schema.h"

/* Writes `width` columns, no fewer than the schema has given that side. The record may be NULL.
 * Returns the count of its values that have no column, in categories that have few. */
size_t cbi_columns_encode(const cbi_schema *schema, bool of_candidates, const uint64_t *record,
                          size_t position, double *row, size_t width);

/* Whether cbi_columns_assign would change the schema, which knows all the record's fields. */
bool cbi_columns_lack(const cbi_schema *schema, bool of_candidates, const uint64_t *record,
                      size_t position, size_t most);

/* Gives columns to what the record brings that is new, while its side has no more than `most`. */
cb_status cbi_columns_assign(cbi_schema *schema, bool of_candidates, const uint64_t *record,
                             size_t position, size_t most);

/* Whether the field's values are, or may soon be, left out of the columns. */
static inline bool cbi_field_is_sparse(const cbi_known_field *known, cbi_field_type type) {
    return type == CBI_FIELD_TEXT ||
           (known && (cbi_is_numeric(type) ? known->column == CBI_NOWHERE : known->is_many));
}

#endif
