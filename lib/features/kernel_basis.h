/* Features of a scaled context x under a learned metric.
 *
 * The columns in use are gathered and projected to z = P x, whose coordinates fall in importance.
 * The features are the Matern 3/2 kernel between z and each atom, then the first `trend`
 * coordinates of z, then a 1. */
#ifndef CBI_FEATURES_KERNEL_BASIS_H
#define CBI_FEATURES_KERNEL_BASIS_H

#include "algebra/cloud.h"
#include "algebra/dense.h"

/* All zero has the one constant feature. */
typedef struct cbi_kernel_basis {
    size_t *columns;      /* atoms.dim of them */
    bool diagonal;        /* P is one row of factors, and not a square */
    cbi_array projection; /* P, in padded rows */
    size_t trend;
    cbi_cloud atoms;   /* in the coordinates z */
    cbi_array origins; /* for the host to see: each atom's arm, and its context as it was given */
} cbi_kernel_basis;

static inline size_t cbi_kernel_basis_size(const cbi_kernel_basis *basis) {
    return basis->atoms.count + basis->trend + 1;
}

static inline cbi_matrix cbi_kernel_basis_projection(const cbi_kernel_basis *basis) {
    size_t dim = basis->atoms.dim;
    return (cbi_matrix){basis->projection.data, basis->diagonal ? cbi_min(dim, 1) : dim, dim,
                        cbi_padded(dim)};
}

/* Gives an empty basis room for its columns and projection. Release it even after a failure. */
cb_status cbi_kernel_basis_init(cbi_kernel_basis *basis, size_t dim, bool diagonal);
void cbi_kernel_basis_release(cbi_kernel_basis *basis);
size_t cbi_kernel_basis_memory(const cbi_kernel_basis *basis);
void cbi_kernel_basis_transfer(cbi_archive *archive, cbi_kernel_basis *basis, size_t context_dim);

/* The features of one context, padded with zeros. */
size_t cbi_kernel_basis_row_workspace(const cbi_kernel_basis *basis);
void cbi_kernel_basis_row(const cbi_kernel_basis *basis, const double *scaled, double *features,
                          cbi_arena arena);

/* Its first and last steps: the columns in use, padded with zeros; and all that follows the
 * kernel's values. */
void cbi_kernel_basis_gather(const cbi_kernel_basis *basis, const double *scaled, double *gathered);
void cbi_kernel_basis_end_row(const cbi_kernel_basis *basis, const double *point, double *features);

#endif
