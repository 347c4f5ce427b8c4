/* A Nystrom model built from nothing, through level-3 BLAS, on atoms drawn from its samples.
 *
 * It is built beside the model in use, since its size is not known until it is done. */
#ifndef CBI_PUBLISHED_BKB_NYSTROM_BUILD_H
#define CBI_PUBLISHED_BKB_NYSTROM_BUILD_H

#include "published/model/model.h"

/* A mark is a row of doubles that goes with a sample: its width^2, and its place among the atoms.
 */
enum { CBI_MARK_VARIANCE, CBI_MARK_ATOM, CBI_MARK_WIDTH };

/* In place of an atom's. */
enum { CBI_NO_ATOM = -1, CBI_DRAWN = -2 };

/* All zero is empty. Any number of builds may use it in turn. */
typedef struct cbi_build_memory {
    cbi_array coordinates; /* psi: a row an atom, a column a sample */
    cbi_scratch lists;     /* of a value a sample */
    cbi_scratch blocks;
} cbi_build_memory;

/* Takes a mark a sample, whose atom is CBI_DRAWN or CBI_NO_ATOM, and leaves them describing the
 * model. A drawn sample becomes an atom if it is novel, the most novel first, up to max_atoms.
 * Every sample counts once, and the built model keeps no history. */
cb_status cbi_nystrom_build(cbi_model *built, cbi_matrix samples, cbi_matrix marks,
                            cbi_build_memory *space);

void cbi_build_memory_release(cbi_build_memory *space);
size_t cbi_build_memory_size(const cbi_build_memory *space);

#endif
