/* Fitting a basis to the kept rounds: its scaling and atoms here, and its metric in metric.c. */
#ifndef CBI_TUNE_CONTINUOUS_BASIS_FIT_H
#define CBI_TUNE_CONTINUOUS_BASIS_FIT_H

#include "model/continuous/basis.h"

/* Enough for any one call below, beside the table of features. */
size_t cbi_basis_workspace(const cbi_basis *basis, size_t rows);

/* These three bring a table's features up to date. The first fits the scaler to its rows and draws
 * atoms; with `mutes_trends` it leaves out columns that only rise or only fall. The second draws
 * atoms again. The third follows a change of the relevances' logarithms. */
void cbi_basis_rescale(cbi_basis *basis, cbi_matrix rows, bool mutes_trends, cbi_matrix features,
                       cbi_arena arena);
void cbi_basis_draw_atoms(cbi_basis *basis, cbi_matrix features, cbi_arena arena);
void cbi_basis_apply_metric(cbi_basis *basis, cbi_matrix features, cbi_arena arena);

/* Noisy values of a function at a table's rows, whose prior is `variance` times the basis's. */
typedef struct cbi_observations {
    const double *values, *precisions;
    double variance;
} cbi_observations;

/* Moves the metric and the variances towards the highest evidence, and updates the table. */
void cbi_basis_fit_metric(cbi_basis *basis, cbi_matrix features, cbi_observations seen,
                          cbi_arena arena);

/* A solved regression on a table with equal weights, for cbi_basis_carry to use. */
cbi_regression cbi_basis_projection(const cbi_basis *basis, cbi_matrix features, cbi_arena *arena);

/* The weights whose function is nearest to `values` at the table's rows. */
void cbi_basis_carry(const cbi_regression *projection, cbi_matrix features, const double *values,
                     double *weights);

#endif
