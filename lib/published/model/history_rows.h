/* The kernel between the history and the atoms, kept from one new atom to the next.
 *
 * A new atom needs all of it, and reading a value is several times quicker than computing it. The
 * bits are the same either way, so none is saved, and what is kept never changes a result. */
#ifndef CBI_PUBLISHED_MODEL_HISTORY_ROWS_H
#define CBI_PUBLISHED_MODEL_HISTORY_ROWS_H

#include "published/model/model.h"

/* Room for the samples of the last pass, so that a dictionary that stops growing stops asking. */
cb_status cbi_history_rows_reserve(const cbi_model *model, size_t size);
void cbi_history_rows_release(cbi_history_rows *self);
size_t cbi_history_rows_memory(const cbi_history_rows *self);

/* One must follow each new atom, and get the row of every sample that is no atom. */
typedef struct cbi_history_pass {
    const cbi_model *model;
    size_t known;     /* rows that lack only the new atom's column */
    cbi_matrix slots; /* for rows that are not kept */
    double *spare;
} cbi_history_pass;

/* Given the new atom's point. It takes CBI_GRAM_ROWS rows and one more. */
cbi_history_pass cbi_history_pass_begin(const cbi_model *model, const double *atom,
                                        cbi_arena *arena);

/* The row lasts until the next call with this slot, which is below CBI_GRAM_ROWS. */
const double *cbi_history_pass_row(const cbi_history_pass *pass, size_t index, size_t slot);

#endif
