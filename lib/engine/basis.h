/* The features of one term of a score, and the variances of their weights' prior.
 *
 * A round's inputs are the context's, the action's, and a 1. The features are each kernel between
 * those and its atoms, and then products of two inputs: with the 1, a slope or the constant. */
#ifndef CBI_ENGINE_BASIS_H
#define CBI_ENGINE_BASIS_H

#include "features/atom_kernel.h"

/* The first reads the context, and in a joint term the action too. The second reads the action. */
enum { CBI_KERNELS = 2 };

/* Weights that share a prior variance: each kernel's; the constant; the slopes along the action;
 * and for each column of the context, the products that it is in. */
enum { CBI_PRIOR_CONSTANT = CBI_KERNELS, CBI_PRIOR_ACTION, CBI_PRIOR_COLUMNS };

typedef struct cbi_factor_pair {
    size_t first, second; /* inputs */
    size_t prior;
} cbi_factor_pair;

/* All zero has no features. */
typedef struct cbi_basis {
    cbi_atom_kernel kernels[CBI_KERNELS];
    cbi_factor_pair *products;
    size_t product_count;

    /* What the next fit starts from. */
    cbi_array variances;
    size_t prior_count;
    double freedom[CBI_KERNELS]; /* the most degrees of each kernel that one arm used */
} cbi_basis;

static inline size_t cbi_basis_atoms(const cbi_basis *basis) {
    return basis->kernels[0].atoms.count + basis->kernels[1].atoms.count;
}

static inline size_t cbi_basis_size(const cbi_basis *basis) {
    return cbi_basis_atoms(basis) + basis->product_count;
}

/* The place of a feature's variance. */
static inline size_t cbi_basis_prior_of(const cbi_basis *basis, size_t feature) {
    size_t atoms = cbi_basis_atoms(basis);
    return feature >= atoms ? basis->products[feature - atoms].prior
                            : feature >= basis->kernels[0].atoms.count;
}

/* Release it even after a failure. */
cb_status cbi_basis_reserve(cbi_basis *basis, size_t product_count, size_t prior_count);
void cbi_basis_release(cbi_basis *basis);
size_t cbi_basis_memory(const cbi_basis *basis);

/* For so many inputs, without the 1. */
void cbi_basis_transfer(cbi_archive *archive, cbi_basis *basis, size_t input_count);

/* Enough for either call below. The inputs are followed by a group of finite values. */
size_t cbi_basis_workspace(const cbi_basis *basis);

/* Pads the features with zeros. It may write over the group that follows them. */
void cbi_basis_features(const cbi_basis *basis, const double *inputs, double *features,
                        cbi_arena arena);

/* Adds, to the place of each input, the slope of the function with these weights. */
void cbi_basis_add_gradient(const cbi_basis *basis, const double *inputs, const double *weights,
                            double *gradient, cbi_arena arena);

#endif
