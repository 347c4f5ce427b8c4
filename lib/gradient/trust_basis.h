/* Functions of the context, as weights on its features: a Gaussian kernel against some atoms, then
 * a constant, then the scaled columns. */
#ifndef CBI_GRADIENT_TRUST_BASIS_H
#define CBI_GRADIENT_TRUST_BASIS_H

#include "algebra/cloud.h"
#include "algebra/regression.h"
#include "features/scaler.h"

typedef struct cbi_trust_basis {
    size_t dim, atom_count; /* the atoms fill whole groups, and the constant has the next place */
    size_t size;
    cbi_scaler scaler;
    double relevance; /* multiplies every scaled column in the kernel */
    cbi_array atoms;  /* scaled contexts, a row each */
    cbi_cloud cloud;  /* the same, times the relevance */
} cbi_trust_basis;

/* Reads it from `saved` unless that is NULL. Release it even after a failure. */
cb_status cbi_trust_basis_init(cbi_trust_basis *basis, size_t dim, size_t atom_count,
                               cbi_archive *saved);
void cbi_trust_basis_release(cbi_trust_basis *basis);
void cbi_trust_basis_save(cbi_trust_basis *basis, cbi_archive *archive);
size_t cbi_trust_basis_memory(const cbi_trust_basis *basis);

/* Fills and pads a row of features, taking `dim` values. Returns how many of the context's values
 * the scaler finds far. */
size_t cbi_trust_basis_features(const cbi_trust_basis *basis, const double *context,
                                double *features, cbi_arena arena);

/* The features of rows that begin with a context. */
cbi_matrix cbi_trust_basis_tabulate(const cbi_trust_basis *basis, cbi_matrix rows,
                                    cbi_arena *arena);

/* One over the number of columns that vary. */
double cbi_trust_basis_share(const cbi_trust_basis *basis);

/* Writes the prior's precision, for this variance of the linear part and that of the constant. */
void cbi_trust_basis_prior(const cbi_trust_basis *basis, cbi_matrix prior, double variance,
                           double constant_variance, cbi_arena arena);

/* Each spoils `point`, of `dim` values. The second follows a change of the atoms or relevance. */
void cbi_trust_basis_kernel_row(const cbi_trust_basis *basis, const double *scaled, double *row,
                                double *point);
void cbi_trust_basis_fill_cloud(cbi_trust_basis *basis, double *point);

#endif
