/* The kernel between the history and the atoms, kept from one new atom to the next.
 *
 * A new atom needs all of it, and reading a value is several times quicker than computing it. The
 * bits are the same either way, so none is saved, and what is kept never changes a result. */
#ifndef CBI_PUBLISHED_MODEL_HISTORY_ROWS_H
#define CBI_PUBLISHED_MODEL_HISTORY_ROWS_H

#include "published/model/atoms.h"

struct cbi_model;

/* Rows lie in blocks, so that none moves as the history grows. */
#define CBI_KEPT_BLOCK_ROWS ((size_t)32)

typedef struct cbi_kept_block {
    cbi_atoms samples; /* their points, laid out for a pass */
    double *rows;
} cbi_kept_block;

/* All zero keeps nothing. */
typedef struct cbi_history_rows {
    cbi_kept_block *blocks;
    size_t block_count, block_capacity, stride;

    /* As of the last pass. */
    size_t filled_blocks, sample_count, atom_count;
    uint64_t edition, dropped;
} cbi_history_rows;

/* Room for the samples of the last pass, so that a dictionary that stops growing stops asking. */
cb_status cbi_history_rows_reserve(const struct cbi_model *model, size_t size);
void cbi_history_rows_release(cbi_history_rows *self);
size_t cbi_history_rows_memory(const cbi_history_rows *self);

/* One must follow each new atom, and get the row of every sample that is no atom, in order. */
typedef struct cbi_history_pass {
    const struct cbi_model *model;
    const double *atom;  /* its point */
    size_t known_blocks; /* that lack only the new atom's column */
    size_t open_block;
    double column[CBI_KEPT_BLOCK_ROWS];
    double *row, *spare;
} cbi_history_pass;

/* It takes two rows. */
cbi_history_pass cbi_history_pass_begin(const struct cbi_model *model, const double *atom,
                                        cbi_arena *arena);
const double *cbi_history_pass_row(cbi_history_pass *pass, size_t index);

#endif
