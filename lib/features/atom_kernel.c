#include "features/atom_kernel.h"

#include <math.h>

#include "algebra/small.h"
#include "algebra/vector.h"

cb_status cbi_atom_kernel_init(cbi_atom_kernel *kernel, size_t first, size_t dim, bool diagonal) {
    *kernel = (cbi_atom_kernel){.first = first, .diagonal = diagonal, .atoms.dim = dim};
    return cbi_array_reserve(&kernel->projection, cbi_matrix_workspace(diagonal ? 1 : dim, dim));
}

void cbi_atom_kernel_release(cbi_atom_kernel *kernel) {
    cbi_array_release(&kernel->projection);
    cbi_cloud_release(&kernel->atoms);
}

size_t cbi_atom_kernel_memory(const cbi_atom_kernel *kernel) {
    return cbi_array_memory(&kernel->projection) + cbi_cloud_memory(&kernel->atoms);
}

void cbi_atom_kernel_transfer(cbi_archive *archive, cbi_atom_kernel *kernel, size_t input_count) {
    size_t first = kernel->first, dim = kernel->atoms.dim, count = kernel->atoms.count;
    bool diagonal = kernel->diagonal;
    cbi_archive_size(archive, &count, 20000, "count of atoms");
    if (count == 0) {
        return;
    }
    cbi_archive_size(archive, &first, input_count, "first input of a kernel");
    cbi_archive_size(archive, &dim, input_count - first, "count of a kernel's inputs");
    cbi_archive_flag(archive, &diagonal);
    if (!cbi_archive_check(archive, dim > 0, "count of a kernel's inputs") ||
        !cbi_archive_holds(archive, dim, sizeof(double) * (diagonal ? 1 : dim), "a metric") ||
        (archive->reading &&
         !cbi_archive_try(archive, cbi_atom_kernel_init(kernel, first, dim, diagonal)))) {
        return;
    }
    cbi_matrix projection = cbi_atom_kernel_projection(kernel);
    for (size_t i = 0; i < projection.rows; i++) {
        cbi_archive_reals(archive, cbi_matrix_row(projection, i), dim);
    }
    cbi_cloud_transfer(archive, &kernel->atoms, count);
}

void cbi_atom_kernel_project(const cbi_atom_kernel *kernel, const double *inputs, double *point) {
    size_t dim = kernel->atoms.dim;
    if (kernel->diagonal) {
        cbi_vector()->multiply(point, inputs + kernel->first, kernel->projection.data, dim);
    } else {
        cbi_vector()->row_dots(point, kernel->projection.data, dim, cbi_padded(dim),
                               inputs + kernel->first, dim);
    }
}

static void find_profile(const cbi_atom_kernel *kernel, const double *point, cbi_kernel_kind kind,
                         double bandwidth, double *row) {
    const cbi_vector_ops *ops = cbi_vector();
    const cbi_cloud *atoms = &kernel->atoms;
    ops->cloud_distances(row, atoms->coordinates.data, atoms->count, point, atoms->dim);
    ops->kernel_profile(row, atoms->count, kind, bandwidth);
}

void cbi_atom_kernel_row(const cbi_atom_kernel *kernel, const double *point, double *row) {
    find_profile(kernel, point, CBI_KERNEL_MATERN32, 1, row);
}

size_t cbi_atom_kernel_gradient_workspace(const cbi_atom_kernel *kernel) {
    return cbi_matrix_workspace(2, kernel->atoms.dim) + cbi_padded(kernel->atoms.count);
}

/* The kernel's gradient at distance r from an atom c is 3 exp(-sqrt(3) r) (c - z). */
void cbi_atom_kernel_add_gradient(const cbi_atom_kernel *kernel, const double *inputs,
                                  const double *weights, double *gradient, cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t dim = kernel->atoms.dim, count = kernel->atoms.count;
    if (count == 0) {
        return;
    }
    double *point = cbi_arena_take(&arena, dim), *slope = cbi_arena_take(&arena, dim);
    double *pulls = cbi_arena_take(&arena, count), total = 0;
    cbi_atom_kernel_project(kernel, inputs, point);
    find_profile(kernel, point, CBI_KERNEL_EXPONENTIAL, 1 / sqrt(3), pulls);
    for (size_t i = 0; i < cbi_padded(count); i++) {
        total += pulls[i] = i < count ? 3 * pulls[i] * weights[i] : 0;
    }
    cbi_cloud_combine(&kernel->atoms, pulls, slope);
    cbi_matrix projection = cbi_atom_kernel_projection(kernel);
    for (size_t i = 0; i < dim; i++) {
        slope[i] -= total * point[i];
    }
    if (!kernel->diagonal) {
        cbi_small_multiply((cbi_matrix){point, 1, dim, cbi_padded(dim)},
                           (cbi_matrix){slope, 1, dim, cbi_padded(dim)}, CBI_PLAIN, projection, 0);
    } else {
        cbi_zero(slope + dim, cbi_padded(dim) - dim);
        ops->multiply(point, slope, projection.values, dim);
    }
    for (size_t j = 0; j < dim; j++) {
        gradient[kernel->first + j] += point[j];
    }
}
