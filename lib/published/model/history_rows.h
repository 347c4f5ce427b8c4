/* The kernel between the history and the atoms, kept from one new atom to the next.
 *
 * A new atom needs all of it, and reading a value is several times quicker than computing it. The
 * bits are the same either way, so none is saved, and what is kept never changes a result. */
#ifndef CBI_PUBLISHED_MODEL_HISTORY_ROWS_H
#define CBI_PUBLISHED_MODEL_HISTORY_ROWS_H

#include "algebra/dense.h"
#include "published/model/atoms.h"

struct cbi_model;

/* All zero keeps nothing. The rows have no room to spare: with gaps between them the processor
 * stops reading ahead, and a pass takes three times as long. */
typedef struct cbi_history_rows {
    cbi_matrix room;   /* a row for each of the oldest samples */
    size_t allocated;  /* values */
    cbi_atoms samples; /* the points of those whose rows are filled */
    cbi_array column;  /* their kernel with the new atom, and as many values to spare */

    /* As of the last pass. */
    size_t sample_count, atom_count;
    uint64_t edition, dropped;
} cbi_history_rows;

/* Room for the samples of the last pass, so that a dictionary that stops growing stops asking. */
cb_status cbi_history_rows_reserve(const struct cbi_model *model, size_t size);
void cbi_history_rows_release(cbi_history_rows *self);
size_t cbi_history_rows_memory(const cbi_history_rows *self);

/* One must follow each new atom, and get the row of every sample that is no atom, in order. */
typedef struct cbi_history_pass {
    const struct cbi_model *model;
    size_t known; /* rows that lack only the new atom's column */
    double *row, *spare;
} cbi_history_pass;

/* Given the new atom's point. It takes two rows. */
cbi_history_pass cbi_history_pass_begin(const struct cbi_model *model, const double *atom,
                                        cbi_arena *arena);
const double *cbi_history_pass_row(const cbi_history_pass *pass, size_t index);

#endif
