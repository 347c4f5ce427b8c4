/* The features of kernel_basis.h for many contexts at once, through products of matrices. */
#ifndef CBI_FEATURES_KERNEL_BATCH_H
#define CBI_FEATURES_KERNEL_BATCH_H

#include "features/kernel_basis.h"

/* A point z is followed in its row by |z|^2 and 1. Its product with an atom's (-2 c, 1, |c|^2) is
 * then their squared distance. */
enum { CBI_POINT_EXTRAS = 2 };

typedef struct cbi_kernel_batch {
    const cbi_kernel_basis *basis;
    cbi_matrix atoms;      /* as points */
    cbi_matrix partners;   /* a column an atom, for that product */
    cbi_matrix transposed; /* P', unless P is diagonal */
} cbi_kernel_batch;

size_t cbi_kernel_batch_workspace(const cbi_kernel_basis *basis);
cbi_kernel_batch cbi_kernel_batch_take(const cbi_kernel_basis *basis, cbi_arena *arena);

/* Room for points; and finding them, from rows that cbi_kernel_basis_gather has filled. */
cbi_matrix cbi_kernel_batch_points(const cbi_kernel_batch *batch, size_t rows, cbi_arena *arena);
void cbi_kernel_batch_project(const cbi_kernel_batch *batch, cbi_matrix gathered,
                              cbi_matrix points);

/* The kernel between points and the atoms; and their whole rows of features. */
void cbi_kernel_batch_kernel(const cbi_kernel_batch *batch, cbi_matrix points, cbi_matrix kernel);
void cbi_kernel_batch_expand(const cbi_kernel_batch *batch, cbi_matrix points, cbi_matrix features);

/* For each point, the gradient of the function with its row of weights, in the columns that are
 * gathered. It borrows a row of features and a point for each. */
void cbi_kernel_batch_gradients(const cbi_kernel_batch *batch, cbi_matrix points,
                                cbi_matrix weights, cbi_matrix gradients, cbi_arena arena);

#endif
