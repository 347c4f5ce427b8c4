/* Fitting the scaling and the atoms of a basis to the kept rounds. */
#ifndef CBI_GRADIENT_TRUST_RESCALE_H
#define CBI_GRADIENT_TRUST_RESCALE_H

#include "gradient/trust_basis.h"

/* Enough for any one call below, beside the table of features. */
size_t cbi_trust_basis_workspace(const cbi_trust_basis *basis, size_t rows);

/* Fits the scaler to the rows, leaving out columns that only rise or only fall, draws atoms, and
 * brings the rows' features up to date. */
void cbi_trust_basis_rescale(cbi_trust_basis *basis, cbi_matrix rows, cbi_matrix features,
                             cbi_arena arena);

/* A solved regression on a table with equal weights, for cbi_trust_basis_carry to use. */
cbi_regression cbi_trust_basis_projection(const cbi_trust_basis *basis, cbi_matrix features,
                                          cbi_arena *arena);

/* The weights whose function is nearest to `values` at the table's rows. */
void cbi_trust_basis_carry(const cbi_regression *projection, cbi_matrix features,
                           const double *values, double *weights);

#endif
