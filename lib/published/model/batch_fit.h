/* Ridge regression on many samples at once, through level-3 BLAS.
 *
 * It works in the coordinates f = T x, where what is known so far has the identity for its matrix.
 * The new one, `gram`, is then well conditioned however badly the old one is. */
#ifndef CBI_PUBLISHED_MODEL_BATCH_FIT_H
#define CBI_PUBLISHED_MODEL_BATCH_FIT_H

#include "published/model/model.h"

/* Sums are by weight, and e is a reward less the mean before the fit. */
typedef struct cbi_batch_fit {
    cbi_matrix factor; /* T */
    cbi_matrix gram;   /* I + sum f f'; once solved, its Cholesky factor C */
    double *moment;    /* sum e f; once solved, C^-1 times that */
    double *spare;
} cbi_batch_fit;

/* What a fit and the adding of samples take together. */
size_t cbi_batch_fit_workspace(size_t size);

/* With no samples: from a ridge, or from a T that the caller fills in. */
cbi_batch_fit cbi_batch_fit_begin(const cbi_ridge *ridge, cbi_arena *arena);
cbi_batch_fit cbi_batch_fit_take(size_t size, cbi_arena *arena);

/* The model gives the samples their rows x and their means. */
void cbi_batch_fit_add(cbi_batch_fit *fit, const cbi_model *model, cbi_matrix samples,
                       cbi_arena arena);

/* False if some diagonal entry of `gram` is beyond this ratio to its squared pivot: the samples
 * were so large beside the prior that forming it lost the digits. */
bool cbi_batch_fit_solve(cbi_batch_fit *fit, double worst_cancellation);

/* Moves a ridge, with room for the fit's size, by a solved fit. */
void cbi_batch_fit_install(cbi_batch_fit *fit, cbi_ridge *ridge);

/* All of that on a model's own ridge; or one by one, where that is quicker or keeps the digits. */
void cbi_batch_fit_into(cbi_model *model, cbi_matrix samples, cbi_arena arena);

#endif
