/* The kernel between a shared model's fixed actions and its atoms.
 *
 * With the table, the means of all candidates are one product and need no exp. It is only a
 * cache: where it is missing, the same numbers are computed as they are needed. */
#ifndef CBI_PUBLISHED_MODEL_ACTION_TABLE_H
#define CBI_PUBLISHED_MODEL_ACTION_TABLE_H

#include "published/model/model.h"

typedef struct cbi_action_table {
    cbi_array values; /* a row an action, a column an atom */
    size_t stride;
    size_t rows, columns; /* that are filled */
    uint64_t edition;     /* of the atoms */
} cbi_action_table;

/* Catches up with the model and with `count` scaled actions, if memory and its size limit allow. */
void cbi_action_table_update(cbi_action_table *table, const cbi_model *model, const double *actions,
                             size_t count);

/* Whether the table holds the kernel against all of the model's atoms. */
static inline bool cbi_action_table_is_current(const cbi_action_table *table,
                                               const cbi_model *model, size_t count) {
    return table->rows == count && table->columns == model->size &&
           table->edition == model->atoms.edition;
}

#endif
