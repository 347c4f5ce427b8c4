/* The Matern 3/2 kernel between some inputs u and each of some atoms, under a learned metric: the
 * inputs are projected to z = P u, and distances are taken there. */
#ifndef CBI_FEATURES_ATOM_KERNEL_H
#define CBI_FEATURES_ATOM_KERNEL_H

#include "algebra/cloud.h"
#include "algebra/dense.h"

/* All zero has no atoms. */
typedef struct cbi_atom_kernel {
    size_t first;         /* of the atoms.dim inputs that it reads */
    bool diagonal;        /* P is one row of factors, and not a square */
    cbi_array projection; /* P, in padded rows */
    cbi_cloud atoms;      /* in the coordinates z */
} cbi_atom_kernel;

static inline cbi_matrix cbi_atom_kernel_projection(const cbi_atom_kernel *kernel) {
    size_t dim = kernel->atoms.dim;
    return (cbi_matrix){kernel->projection.data, kernel->diagonal ? cbi_min(dim, 1) : dim, dim,
                        cbi_padded(dim)};
}

/* Gives an empty kernel room for its projection. Release it even after a failure. */
cb_status cbi_atom_kernel_init(cbi_atom_kernel *kernel, size_t first, size_t dim, bool diagonal);
void cbi_atom_kernel_release(cbi_atom_kernel *kernel);
size_t cbi_atom_kernel_memory(const cbi_atom_kernel *kernel);
void cbi_atom_kernel_transfer(cbi_archive *archive, cbi_atom_kernel *kernel, size_t input_count);

/* The inputs are followed by a group of finite values. */
void cbi_atom_kernel_project(const cbi_atom_kernel *kernel, const double *inputs, double *point);

/* The kernel between a point and each atom, in whole groups. */
void cbi_atom_kernel_row(const cbi_atom_kernel *kernel, const double *point, double *row);

/* Adds, to the place of each input, the slope of the function with these weights on the atoms. */
size_t cbi_atom_kernel_gradient_workspace(const cbi_atom_kernel *kernel);
void cbi_atom_kernel_add_gradient(const cbi_atom_kernel *kernel, const double *inputs,
                                  const double *weights, double *gradient, cbi_arena arena);

#endif
