#include "engine/basis.h"

#include <stdlib.h>

#include <cbandit/space.h>

cb_status cbi_basis_reserve(cbi_basis *basis, size_t product_count, size_t prior_count) {
    basis->products = cbi_allocate(product_count + 1, sizeof *basis->products);
    basis->prior_count = prior_count;
    return basis->products ? cbi_array_reserve(&basis->variances, prior_count) : CB_ERROR_MEMORY;
}

void cbi_basis_release(cbi_basis *basis) {
    for (size_t k = 0; k < CBI_KERNELS; k++) {
        cbi_atom_kernel_release(&basis->kernels[k]);
    }
    free(basis->products);
    cbi_array_release(&basis->variances);
}

size_t cbi_basis_memory(const cbi_basis *basis) {
    return cbi_atom_kernel_memory(&basis->kernels[0]) + cbi_atom_kernel_memory(&basis->kernels[1]) +
           basis->product_count * sizeof *basis->products + cbi_array_memory(&basis->variances);
}

void cbi_basis_transfer(cbi_archive *archive, cbi_basis *basis, size_t input_count) {
    for (size_t k = 0; k < CBI_KERNELS; k++) {
        cbi_atom_kernel_transfer(archive, &basis->kernels[k], input_count);
        cbi_archive_real(archive, &basis->freedom[k], 0, 1e9, "the degrees of freedom");
    }
    size_t products = basis->product_count, priors = basis->prior_count;
    cbi_archive_size(archive, &products, 20000, "count of products");
    cbi_archive_size(archive, &priors, CB_MAX_VALUES, "count of priors");
    if (!cbi_archive_check(archive, priors >= CBI_PRIOR_COLUMNS && products > 0, "a basis") ||
        !cbi_archive_holds(archive, 3 * products + priors, sizeof(double), "a basis") ||
        (archive->reading &&
         !cbi_archive_try(archive, cbi_basis_reserve(basis, products, priors)))) {
        return;
    }
    for (cbi_factor_pair *pair = basis->products; pair < basis->products + products; pair++) {
        cbi_archive_size(archive, &pair->first, input_count, "a factor");
        cbi_archive_size(archive, &pair->second, input_count, "a factor");
        cbi_archive_size(archive, &pair->prior, priors - 1, "a prior");
    }
    for (size_t i = 0; i < priors; i++) {
        cbi_archive_real(archive, &basis->variances.data[i], 1e-30, 1e30, "a prior's variance");
    }
    if (archive->reading) {
        basis->product_count = products;
    }
}

size_t cbi_basis_workspace(const cbi_basis *basis) {
    return cbi_max(cbi_atom_kernel_gradient_workspace(&basis->kernels[0]),
                   cbi_atom_kernel_gradient_workspace(&basis->kernels[1]));
}

void cbi_basis_features(const cbi_basis *basis, const double *inputs, double *features,
                        cbi_arena arena) {
    double *next = features;
    for (const cbi_atom_kernel *kernel = basis->kernels; kernel < basis->kernels + CBI_KERNELS;
         kernel++) {
        if (kernel->atoms.count > 0) {
            cbi_arena rest = arena;
            double *point = cbi_arena_take(&rest, kernel->atoms.dim);
            cbi_atom_kernel_project(kernel, inputs, point);
            cbi_atom_kernel_row(kernel, point, next);
            next += kernel->atoms.count;
        }
    }
    for (size_t i = 0; i < basis->product_count; i++) {
        next[i] = inputs[basis->products[i].first] * inputs[basis->products[i].second];
    }
    memset(next + basis->product_count, 0, CBI_GROUP * sizeof *next);
}

void cbi_basis_add_gradient(const cbi_basis *basis, const double *inputs, const double *weights,
                            double *gradient, cbi_arena arena) {
    for (size_t k = 0; k < CBI_KERNELS; k++) {
        cbi_atom_kernel_add_gradient(&basis->kernels[k], inputs, weights, gradient, arena);
        weights += basis->kernels[k].atoms.count;
    }
    for (size_t i = 0; i < basis->product_count; i++) {
        const cbi_factor_pair *pair = &basis->products[i];
        gradient[pair->first] += weights[i] * inputs[pair->second];
        gradient[pair->second] += weights[i] * inputs[pair->first];
    }
}
