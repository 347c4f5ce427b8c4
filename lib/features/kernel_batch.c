#include "features/kernel_batch.h"

#include <math.h>

#include "algebra/small.h"

size_t cbi_kernel_batch_workspace(const cbi_kernel_basis *basis) {
    size_t count = basis->atoms.count, dim = basis->atoms.dim;
    return cbi_matrix_workspace(count, dim + CBI_POINT_EXTRAS) +
           cbi_matrix_workspace(dim + CBI_POINT_EXTRAS, count) +
           cbi_matrix_workspace(basis->diagonal ? 0 : dim, dim);
}

cbi_matrix cbi_kernel_batch_points(const cbi_kernel_batch *batch, size_t rows, cbi_arena *arena) {
    cbi_matrix points = cbi_matrix_take(arena, rows, batch->basis->atoms.dim + CBI_POINT_EXTRAS);
    points.columns -= CBI_POINT_EXTRAS;
    return points;
}

static void add_extras(cbi_matrix points, size_t row, double norm) {
    double *extras = cbi_matrix_row(points, row) + points.columns;
    extras[0] = norm;
    extras[1] = 1;
}

cbi_kernel_batch cbi_kernel_batch_take(const cbi_kernel_basis *basis, cbi_arena *arena) {
    size_t count = basis->atoms.count, dim = basis->atoms.dim;
    cbi_kernel_batch batch = {.basis = basis};
    batch.atoms = cbi_kernel_batch_points(&batch, count, arena);
    batch.partners = cbi_matrix_take_zeros(arena, dim + CBI_POINT_EXTRAS, count);
    batch.transposed = cbi_matrix_take_zeros(arena, basis->diagonal ? 0 : dim, dim);
    cbi_dense_set_identity(batch.atoms, 0);
    for (size_t i = 0; i < count; i++) {
        double *atom = cbi_matrix_row(batch.atoms, i);
        cbi_cloud_get(&basis->atoms, i, atom);
        add_extras(batch.atoms, i, basis->atoms.norms.data[i]);
        for (size_t j = 0; j < dim; j++) {
            cbi_matrix_row(batch.partners, j)[i] = -2 * atom[j];
        }
        cbi_matrix_row(batch.partners, dim)[i] = 1;
        cbi_matrix_row(batch.partners, dim + 1)[i] = atom[dim];
    }
    for (size_t i = 0; i < batch.transposed.rows; i++) {
        for (size_t j = 0; j < dim; j++) {
            cbi_matrix_row(batch.transposed, i)[j] =
                cbi_matrix_row(cbi_kernel_basis_projection(basis), j)[i];
        }
    }
    return batch;
}

/* to = from times a square, or times the diagonal of P. */
static void transform(const cbi_kernel_basis *basis, cbi_matrix square, cbi_matrix from,
                      cbi_matrix to) {
    if (!basis->diagonal) {
        cbi_small_multiply(to, from, CBI_PLAIN, square, 0);
    }
    for (size_t i = 0; basis->diagonal && i < to.rows; i++) {
        cbi_vector()->multiply(cbi_matrix_row(to, i), cbi_matrix_row(from, i),
                               basis->projection.data, to.columns);
    }
}

void cbi_kernel_batch_project(const cbi_kernel_batch *batch, cbi_matrix gathered,
                              cbi_matrix points) {
    const cbi_vector_ops *ops = cbi_vector();
    transform(batch->basis, batch->transposed, gathered, points);
    for (size_t i = 0; i < points.rows; i++) {
        const double *point = cbi_matrix_row(points, i);
        add_extras(points, i, ops->dot(point, point, points.columns));
    }
}

static void find_kernel(const cbi_kernel_batch *batch, cbi_matrix points, cbi_matrix kernel,
                        cbi_kernel_kind kind, double bandwidth) {
    const cbi_vector_ops *ops = cbi_vector();
    kernel.columns = batch->atoms.rows;
    cbi_small_multiply(kernel, points, CBI_PLAIN, batch->partners, 0);
    for (size_t i = 0; kernel.columns > 0 && i < kernel.rows; i++) {
        ops->kernel_profile(cbi_matrix_row(kernel, i), kernel.columns, kind, bandwidth);
    }
}

void cbi_kernel_batch_kernel(const cbi_kernel_batch *batch, cbi_matrix points, cbi_matrix kernel) {
    find_kernel(batch, points, kernel, CBI_KERNEL_MATERN32, 1);
}

void cbi_kernel_batch_expand(const cbi_kernel_batch *batch, cbi_matrix points,
                             cbi_matrix features) {
    cbi_kernel_batch_kernel(batch, points, features);
    for (size_t i = 0; i < points.rows; i++) {
        cbi_kernel_basis_end_row(batch->basis, cbi_matrix_row(points, i),
                                 cbi_matrix_row(features, i));
    }
}

/* The kernel's gradient at distance r from an atom c is 3 exp(-sqrt(3) r) (c - z). An atom's last
 * extra is 1, so one product gives both the weighted sum of the atoms and that of their weights. */
void cbi_kernel_batch_gradients(const cbi_kernel_batch *batch, cbi_matrix points,
                                cbi_matrix weights, cbi_matrix gradients, cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t count = batch->atoms.rows, dim = points.columns;
    cbi_matrix pulls = cbi_matrix_take(&arena, points.rows, count);
    cbi_matrix slopes = cbi_matrix_take(&arena, points.rows, dim + CBI_POINT_EXTRAS);
    find_kernel(batch, points, pulls, CBI_KERNEL_EXPONENTIAL, 1 / sqrt(3));
    for (size_t i = 0; i < points.rows; i++) {
        ops->multiply(cbi_matrix_row(pulls, i), cbi_matrix_row(pulls, i),
                      cbi_matrix_row(weights, i), count);
    }
    cbi_small_multiply(slopes, pulls, CBI_PLAIN, batch->atoms, 0);
    for (size_t i = 0; i < points.rows; i++) {
        double *slope = cbi_matrix_row(slopes, i);
        ops->add_scaled(slope, -slope[dim + 1], cbi_matrix_row(points, i), dim);
        ops->scale(slope, 3, slope, dim);
        for (size_t j = 0; j < batch->basis->trend; j++) {
            slope[j] += cbi_matrix_row(weights, i)[count + j];
        }
    }
    transform(batch->basis, cbi_kernel_basis_projection(batch->basis), slopes, gradients);
}
