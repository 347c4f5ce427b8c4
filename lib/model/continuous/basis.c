#include "model/continuous/basis.h"

#include "features/kernel.h"
#include "model/continuous/constants.h"

#include <math.h>

static void weigh(const cbi_basis *basis, const double *scaled, double *point) {
    const double *relevance = cbi_basis_column(basis, CBI_COLUMN_RELEVANCE);
    for (size_t j = 0; j < basis->dim; j++) {
        point[j] = relevance[j] * scaled[j];
    }
}

void cbi_basis_kernel_row(const cbi_basis *basis, const double *scaled, double *row,
                          double *point) {
    if (basis->atom_count > 0) {
        cbi_kernel kernel = cbi_plain_kernel(CBI_KERNEL_GAUSSIAN, 1);
        weigh(basis, scaled, point);
        cbi_kernel_row(&kernel, &basis->cloud, point, row);
    }
}

void cbi_basis_fill_cloud(cbi_basis *basis, double *point) {
    basis->cloud.count = 0;
    for (size_t i = 0; i < basis->atom_count; i++) {
        weigh(basis, basis->atoms.data + i * basis->dim, point);
        cbi_cloud_append(&basis->cloud, point);
    }
}

static void transfer(cbi_archive *archive, cbi_basis *basis) {
    static const double lowest[] = {0, -20, -1, 1e-9}, highest[] = {1e9, 20, 1, 1e9};
    if (basis->dim == 0) {
        return;
    }
    cbi_scaler_transfer(archive, &basis->scaler);
    for (size_t i = 0; i < CBI_COLUMN_ROWS * basis->dim; i++) {
        cbi_archive_real(archive, &basis->columns.data[i], lowest[i / basis->dim],
                         highest[i / basis->dim], "metric");
    }
    for (size_t i = 0; i < basis->atom_count * basis->dim; i++) {
        cbi_archive_real(archive, &basis->atoms.data[i], -1e9, 1e9, "atom");
    }
    cbi_archive_real(archive, &basis->amplitude, 1e-9, 1e9, "amplitude");
}

cb_status cbi_basis_init(cbi_basis *basis, size_t dim, size_t atom_count, cbi_archive *saved) {
    const size_t most_atoms = 1024;
    if (saved) {
        cbi_archive_size(saved, &atom_count, most_atoms, "count of atoms");
        cbi_archive_check(saved, atom_count % CBI_GROUP == 0, "count of atoms");
        cbi_archive_holds(saved, atom_count, dim * sizeof(double), "count of atoms");
        CBI_TRY(saved->status);
    }
    atom_count = dim > 0 ? atom_count : 0;
    *basis = (cbi_basis){dim, atom_count, atom_count + 1 + dim, .cloud = {.dim = dim},
                         .amplitude = FIRST_AMPLITUDE};
    CBI_TRY(cbi_array_reserve(&basis->columns, CBI_COLUMN_ROWS * dim));
    CBI_TRY(cbi_array_reserve(&basis->atoms, (atom_count + 1) * dim)); /* and a spare row */
    if (dim == 0) {
        return CB_OK;
    }
    CBI_TRY(cbi_scaler_init(&basis->scaler, dim));
    CBI_TRY(cbi_cloud_reserve(&basis->cloud, atom_count));
    for (size_t j = 0; j < dim; j++) {
        cbi_basis_column(basis, CBI_COLUMN_VARIANCE)[j] = 1;
    }
    if (saved) {
        transfer(saved, basis);
        CBI_TRY(saved->status);
    }
    cbi_basis_fill_cloud(basis, basis->atoms.data + atom_count * dim);
    return CB_OK;
}

void cbi_basis_release(cbi_basis *basis) {
    cbi_scaler_release(&basis->scaler);
    cbi_array_release(&basis->columns);
    cbi_array_release(&basis->atoms);
    cbi_cloud_release(&basis->cloud);
}

void cbi_basis_save(cbi_basis *basis, cbi_archive *archive) {
    cbi_archive_u64(archive, &(uint64_t){basis->atom_count});
    transfer(archive, basis);
}

size_t cbi_basis_memory(const cbi_basis *basis) {
    return cbi_scaler_memory(&basis->scaler) + cbi_array_memory(&basis->columns) +
           cbi_array_memory(&basis->atoms) + cbi_cloud_memory(&basis->cloud);
}

size_t cbi_basis_features(const cbi_basis *basis, const double *context, double *features,
                          cbi_arena arena) {
    double *scaled = features + basis->atom_count + 1;
    size_t far_values = basis->dim > 0 ? cbi_scaler_apply(&basis->scaler, context, scaled) : 0;
    cbi_basis_kernel_row(basis, scaled, features, cbi_arena_take(&arena, basis->dim));
    features[basis->atom_count] = 1;
    cbi_zero(features + basis->size, cbi_padded(basis->size) - basis->size);
    return far_values;
}

cbi_matrix cbi_basis_tabulate(const cbi_basis *basis, cbi_matrix rows, cbi_arena *arena) {
    cbi_matrix features = cbi_matrix_take(arena, rows.rows, basis->size);
    for (size_t i = 0; i < rows.rows; i++) {
        cbi_basis_features(basis, cbi_matrix_row(rows, i), cbi_matrix_row(features, i), *arena);
    }
    return features;
}

double cbi_basis_share(const cbi_basis *basis) {
    size_t varying = 0;
    for (size_t j = 0; j < basis->dim; j++) {
        varying += cbi_scaler_varies(&basis->scaler, j);
    }
    return 1 / (double)cbi_max(varying, 1);
}

void cbi_basis_prior(const cbi_basis *basis, cbi_matrix prior, size_t first, double variance,
                     double constant_variance, cbi_arena arena) {
    size_t count = basis->atom_count;
    double *row = cbi_arena_take(&arena, count), *point = cbi_arena_take(&arena, basis->dim);
    for (size_t i = 0; i < count; i++) {
        cbi_basis_kernel_row(basis, basis->atoms.data + i * basis->dim, row, point);
        row[i] += KERNEL_JITTER;
        for (size_t j = 0; j <= i; j++) {
            cbi_matrix_row(prior, first + i)[first + j] = row[j] / (variance * basis->amplitude);
        }
    }
    size_t place = first + count;
    double usual = variance * cbi_basis_share(basis);
    cbi_matrix_row(prior, place)[place] = 1 / constant_variance;
    for (size_t j = 0; j < basis->dim; j++) {
        place++;
        cbi_matrix_row(prior, place)[place] =
            1 / (usual * cbi_basis_column(basis, CBI_COLUMN_VARIANCE)[j]);
    }
}
