/* A Nystrom model built from nothing, through level-3 BLAS, on atoms drawn from its samples.
 *
 * It is built beside the model in use, since its size is not known until it is done. */
#ifndef CBI_MODEL_DRAFT_H
#define CBI_MODEL_DRAFT_H

#include "model/model.h"

/* A mark is a row of doubles that goes with a sample: its width^2, and its place among the atoms.
 */
enum { CBI_MARK_VARIANCE, CBI_MARK_ATOM, CBI_MARK_WIDTH };

/* In place of an atom's. */
enum { CBI_NO_ATOM = -1, CBI_DRAWN = -2 };

/* All zero is empty. Any number of drafts may use it in turn. */
typedef struct cbi_draft_space {
    cbi_array coordinates; /* psi: a row an atom, a column a sample */
    cbi_array lists;       /* of a value a sample */
    cbi_array blocks;
} cbi_draft_space;

/* Takes a mark a sample, whose atom is CBI_DRAWN or CBI_NO_ATOM, and leaves them describing the
 * draft. A drawn sample becomes an atom if it is novel, the most novel first, up to max_atoms.
 * Every sample counts once, and the draft keeps no history. */
cb_status cbi_draft_build(cbi_model *draft, cbi_matrix samples, cbi_matrix marks,
                          cbi_draft_space *space);

void cbi_draft_space_release(cbi_draft_space *space);
size_t cbi_draft_space_memory(const cbi_draft_space *space);

#endif
