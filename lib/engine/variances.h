/* The variances of a term's prior, as the evidence of a fit moves them.
 *
 * Take away one weight's prior from its posterior, and what is left is the data's word on it: a
 * precision s, and q, that times a mean. If the weights that share a variance v were independent,
 * their evidence would be the sum of (q^2 v / (1 + v s) - log(1 + v s)) / 2. They are not, but its
 * slope at the present v is exact, so repeated steps end where they should.
 *
 * The prior of v is a spike at 0 and a wide slab. So a part of the model counts for little until
 * the rounds speak for it, and yet for about as much as they could not have shown. The columns
 * learn their share of spikes, and their slab, from each other. */
#ifndef CBI_ENGINE_VARIANCES_H
#define CBI_ENGINE_VARIANCES_H

#include "engine/kernel_model.h"

/* Gives a basis that has its products the variances of the last model, which may be NULL. */
void cbi_variances_start(cbi_kernel_model *model, const cbi_kernel_model *last, size_t term);

/* The posterior of a term's weights, with a row an arm. The kernels' are whitened. */
typedef struct cbi_marginals {
    cbi_matrix means, variances;
} cbi_marginals;

/* Sets the term's variances and its kernels' freedom, and adds to the model's. Returns about how
 * many nats of evidence the new variances gain. */
size_t cbi_variances_workspace(const cbi_basis *basis);
double cbi_variances_revise(cbi_kernel_model *model, size_t term, cbi_marginals marginals,
                            bool moves, cbi_arena arena);

#endif
