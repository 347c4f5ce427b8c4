#include "features/kernel_basis.h"

#include <math.h>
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

/* Squared distances to the atoms become the whole row of features. */
static void finish_row(const cbi_kernel_basis *basis, const double *point, double *features) {
    size_t count = basis->atoms.count, size = cbi_kernel_basis_size(basis);
    cbi_vector()->kernel_profile(features, count, CBI_KERNEL_MATERN32, 1);
    cbi_copy(features + count, point, basis->trend);
    features[size - 1] = 1;
    cbi_zero(features + size, cbi_padded(size) - size);
}

static void gather(const cbi_kernel_basis *basis, const double *scaled, double *gathered) {
    size_t dim = basis->atoms.dim;
    for (size_t j = 0; j < dim; j++) {
        gathered[j] = scaled[basis->columns[j]];
    }
    cbi_zero(gathered + dim, cbi_padded(dim) - dim);
    if (basis->diagonal) {
        cbi_vector()->multiply(gathered, gathered, basis->projection.data, dim);
    }
}

size_t cbi_kernel_basis_row_workspace(const cbi_kernel_basis *basis) {
    return cbi_matrix_workspace(2, basis->atoms.dim);
}

void cbi_kernel_basis_row(const cbi_kernel_basis *basis, const double *scaled, double *features,
                          cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t dim = basis->atoms.dim;
    double *gathered = cbi_arena_take(&arena, dim), *point = gathered;
    gather(basis, scaled, gathered);
    if (!basis->diagonal) {
        point = cbi_arena_take(&arena, dim);
        ops->row_dots(point, basis->projection.data, dim, cbi_padded(dim), gathered, dim);
    }
    ops->cloud_distances(features, basis->atoms.coordinates.data, basis->atoms.count, point, dim);
    finish_row(basis, point, features);
}

size_t cbi_kernel_basis_block_workspace(const cbi_kernel_basis *basis, size_t rows) {
    return cbi_matrix_workspace(rows, cbi_max(basis->atoms.dim, basis->atoms.count));
}

cbi_matrix cbi_kernel_basis_atoms(const cbi_kernel_basis *basis, cbi_arena *arena) {
    cbi_matrix atoms = cbi_matrix_take(arena, basis->atoms.count, basis->atoms.dim);
    for (size_t i = 0; i < atoms.rows; i++) {
        cbi_cloud_get(&basis->atoms, i, cbi_matrix_row(atoms, i));
    }
    return atoms;
}

void cbi_kernel_basis_project(const cbi_kernel_basis *basis, cbi_matrix scaled, cbi_matrix points,
                              cbi_arena arena) {
    cbi_matrix gathered =
        basis->diagonal ? points : cbi_matrix_take(&arena, scaled.rows, basis->atoms.dim);
    for (size_t i = 0; i < scaled.rows; i++) {
        gather(basis, cbi_matrix_row(scaled, i), cbi_matrix_row(gathered, i));
    }
    if (!basis->diagonal) {
        cbi_dense_multiply(points, 0, 1, gathered, CBI_PLAIN, cbi_kernel_basis_projection(basis),
                           CBI_TRANSPOSED);
    }
}

/* Row i of `squares` gets -2 z'c from one product, and its norms from add_norms. */
static void start_distances(cbi_matrix atoms, cbi_matrix points, cbi_matrix squares) {
    squares.columns = atoms.rows;
    cbi_dense_multiply(squares, 0, -2, points, CBI_PLAIN, atoms, CBI_TRANSPOSED);
}

static void add_norms(const cbi_kernel_basis *basis, const double *point,
                      double *restrict squares) {
    const double *norms = basis->atoms.norms.data;
    size_t count = basis->atoms.count;
    double norm = cbi_squared_norm(point, basis->atoms.dim);
    for (size_t j = 0; j < count; j++) {
        squares[j] = fabs(squares[j] + norms[j] + norm); /* rounding can leave it below 0 */
    }
    cbi_zero(squares + count, cbi_padded(count) - count);
}

void cbi_kernel_basis_expand(const cbi_kernel_basis *basis, cbi_matrix atoms, cbi_matrix points,
                             cbi_matrix features) {
    start_distances(atoms, points, features);
    for (size_t i = 0; i < points.rows; i++) {
        add_norms(basis, cbi_matrix_row(points, i), cbi_matrix_row(features, i));
        finish_row(basis, cbi_matrix_row(points, i), cbi_matrix_row(features, i));
    }
}

/* The kernel's gradient at distance r from an atom c is 3 exp(-sqrt(3) r) (c - z). */
void cbi_kernel_basis_gradients(const cbi_kernel_basis *basis, cbi_matrix atoms, cbi_matrix points,
                                cbi_matrix weights, cbi_matrix gradients, cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    cbi_matrix pulls = cbi_matrix_take(&arena, points.rows, atoms.rows);
    start_distances(atoms, points, pulls);
    for (size_t i = 0; i < points.rows; i++) {
        const double *point = cbi_matrix_row(points, i);
        double *pull = cbi_matrix_row(pulls, i), *gradient = cbi_matrix_row(gradients, i);
        add_norms(basis, point, pull);
        ops->kernel_profile(pull, atoms.rows, CBI_KERNEL_EXPONENTIAL, 1 / sqrt(3));
        cbi_zero(pull + atoms.rows, pulls.stride - atoms.rows);
        double total = ops->dot(pull, cbi_matrix_row(weights, i), atoms.rows);
        ops->multiply(pull, pull, cbi_matrix_row(weights, i), atoms.rows);
        for (size_t j = 0; j < points.columns; j++) {
            gradient[j] = (j < basis->trend ? cbi_matrix_row(weights, i)[atoms.rows + j] : 0) -
                          3 * total * point[j];
        }
    }
    cbi_dense_multiply(gradients, 1, 3, pulls, CBI_PLAIN, atoms, CBI_PLAIN);
}
