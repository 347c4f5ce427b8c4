#include "features/kernel_basis.h"

#include <stdlib.h>

#include "algebra/vector.h"

cb_status cbi_kernel_basis_init(cbi_kernel_basis *basis, size_t dim, bool diagonal) {
    *basis = (cbi_kernel_basis){.diagonal = diagonal, .atoms.dim = dim};
    basis->columns = cbi_allocate(cbi_max(dim, 1), sizeof *basis->columns);
    if (!basis->columns) {
        return CB_ERROR_MEMORY;
    }
    return cbi_array_reserve(&basis->projection, cbi_matrix_workspace(diagonal ? 1 : dim, dim));
}

void cbi_kernel_basis_release(cbi_kernel_basis *basis) {
    free(basis->columns);
    cbi_array_release(&basis->projection);
    cbi_cloud_release(&basis->atoms);
    cbi_array_release(&basis->origins);
    *basis = (cbi_kernel_basis){0};
}

size_t cbi_kernel_basis_memory(const cbi_kernel_basis *basis) {
    return basis->atoms.dim * sizeof *basis->columns + cbi_array_memory(&basis->projection) +
           cbi_cloud_memory(&basis->atoms) + cbi_array_memory(&basis->origins);
}

void cbi_kernel_basis_transfer(cbi_archive *archive, cbi_kernel_basis *basis, size_t context_dim) {
    size_t dim = basis->atoms.dim, count = basis->atoms.count;
    bool diagonal = basis->diagonal;
    cbi_archive_size(archive, &dim, context_dim, "count of columns in use");
    cbi_archive_flag(archive, &diagonal);
    if (!cbi_archive_holds(archive, dim, 8 * (diagonal ? 1 : dim + 1), "a metric") ||
        (archive->reading &&
         !cbi_archive_try(archive, cbi_kernel_basis_init(basis, dim, diagonal)))) {
        return;
    }
    for (size_t j = 0; j < dim; j++) {
        cbi_archive_size(archive, &basis->columns[j], context_dim - 1, "a column in use");
    }
    cbi_matrix projection = cbi_kernel_basis_projection(basis);
    for (size_t i = 0; i < projection.rows; i++) {
        cbi_archive_reals(archive, cbi_matrix_row(projection, i), dim);
    }
    cbi_archive_size(archive, &basis->trend, dim, "count of linear features");
    cbi_archive_size(archive, &count, dim > 0 ? 20000 : 0, "count of atoms");
    cbi_cloud_transfer(archive, &basis->atoms, count);
    cbi_archive_array(archive, &basis->origins, count * (context_dim + 1));
    if (cbi_archive_checking(archive)) {
        cbi_archive_check_given(archive, basis->origins.data, count * (context_dim + 1),
                                "origin of an atom");
    }
}

void cbi_kernel_basis_gather(const cbi_kernel_basis *basis, const double *scaled,
                             double *gathered) {
    size_t dim = basis->atoms.dim;
    if (dim > 0) {
        memset(gathered + cbi_padded(dim) - CBI_GROUP, 0, CBI_GROUP * sizeof *gathered);
    }
    for (size_t j = 0; j < dim; j++) {
        gathered[j] = scaled[basis->columns[j]];
    }
}

void cbi_kernel_basis_end_row(const cbi_kernel_basis *basis, const double *point,
                              double *features) {
    size_t count = basis->atoms.count, size = cbi_kernel_basis_size(basis);
    size_t whole = basis->trend / CBI_GROUP * CBI_GROUP;
    for (size_t j = 0; j < whole; j += CBI_GROUP) {
        memcpy(features + count + j, point + j, CBI_GROUP * sizeof *point);
    }
    /* One short loop, where calls to copy and to clear would cost more than the kernel. */
    for (size_t j = count + whole; j < cbi_padded(size); j++) {
        features[j] = j + 1 < size ? point[j - count] : j + 1 == size;
    }
}

size_t cbi_kernel_basis_row_workspace(const cbi_kernel_basis *basis) {
    return cbi_matrix_workspace(2, basis->atoms.dim);
}

void cbi_kernel_basis_row(const cbi_kernel_basis *basis, const double *scaled, double *features,
                          cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t dim = basis->atoms.dim;
    double *gathered = cbi_arena_take(&arena, dim), *point = cbi_arena_take(&arena, dim);
    if (dim > 0) {
        cbi_kernel_basis_gather(basis, scaled, gathered);
        if (basis->diagonal) {
            ops->multiply(point, gathered, basis->projection.data, dim);
        } else {
            ops->row_dots(point, basis->projection.data, dim, cbi_padded(dim), gathered, dim);
        }
        ops->cloud_distances(features, basis->atoms.coordinates.data, basis->atoms.count, point,
                             dim);
        ops->kernel_profile(features, basis->atoms.count, CBI_KERNEL_MATERN32, 1);
    }
    cbi_kernel_basis_end_row(basis, point, features);
}
