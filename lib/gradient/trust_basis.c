#include "gradient/trust_basis.h"

#include "features/kernel.h"
#include "gradient/trust_constants.h"

#include <math.h>

static void weigh(const cbi_trust_basis *basis, const double *scaled, double *point) {
    for (size_t j = 0; j < basis->dim; j++) {
        point[j] = basis->relevance * scaled[j];
    }
}

void cbi_trust_basis_kernel_row(const cbi_trust_basis *basis, const double *scaled, double *row,
                                double *point) {
    if (basis->atom_count > 0) {
        cbi_kernel kernel = cbi_plain_kernel(CBI_KERNEL_GAUSSIAN, 1);
        weigh(basis, scaled, point);
        cbi_kernel_row(&kernel, &basis->cloud, point, row);
    }
}

void cbi_trust_basis_fill_cloud(cbi_trust_basis *basis, double *point) {
    basis->cloud.count = 0;
    for (size_t i = 0; i < basis->atom_count; i++) {
        weigh(basis, basis->atoms.data + i * basis->dim, point);
        cbi_cloud_append(&basis->cloud, point);
    }
}

static void transfer(cbi_archive *archive, cbi_trust_basis *basis) {
    if (basis->dim == 0) {
        return;
    }
    cbi_scaler_transfer(archive, &basis->scaler);
    cbi_archive_real(archive, &basis->relevance, 0, 1e9, "relevance");
    for (size_t i = 0; i < basis->atom_count * basis->dim; i++) {
        cbi_archive_real(archive, &basis->atoms.data[i], -1e9, 1e9, "atom");
    }
}

cb_status cbi_trust_basis_init(cbi_trust_basis *basis, size_t dim, size_t atom_count,
                               cbi_archive *saved) {
    const size_t most_atoms = 1024;
    if (saved) {
        cbi_archive_size(saved, &atom_count, most_atoms, "count of atoms");
        cbi_archive_check(saved, atom_count % CBI_GROUP == 0, "count of atoms");
        cbi_archive_holds(saved, atom_count, dim * sizeof(double), "count of atoms");
        CBI_TRY(saved->status);
    }
    atom_count = dim > 0 ? atom_count : 0;
    *basis = (cbi_trust_basis){dim, atom_count, atom_count + 1 + dim, .cloud = {.dim = dim}};
    CBI_TRY(cbi_array_reserve(&basis->atoms, (atom_count + 1) * dim)); /* and a spare row */
    if (dim == 0) {
        return CB_OK;
    }
    CBI_TRY(cbi_scaler_init(&basis->scaler, dim));
    CBI_TRY(cbi_cloud_reserve(&basis->cloud, atom_count));
    if (saved) {
        transfer(saved, basis);
        CBI_TRY(saved->status);
    }
    cbi_trust_basis_fill_cloud(basis, basis->atoms.data + atom_count * dim);
    return CB_OK;
}

void cbi_trust_basis_release(cbi_trust_basis *basis) {
    cbi_scaler_release(&basis->scaler);
    cbi_array_release(&basis->atoms);
    cbi_cloud_release(&basis->cloud);
}

void cbi_trust_basis_save(cbi_trust_basis *basis, cbi_archive *archive) {
    cbi_archive_u64(archive, &(uint64_t){basis->atom_count});
    transfer(archive, basis);
}

size_t cbi_trust_basis_memory(const cbi_trust_basis *basis) {
    return cbi_scaler_memory(&basis->scaler) + cbi_array_memory(&basis->atoms) +
           cbi_cloud_memory(&basis->cloud);
}

size_t cbi_trust_basis_features(const cbi_trust_basis *basis, const double *context,
                                double *features, cbi_arena arena) {
    double *scaled = features + basis->atom_count + 1;
    size_t far_values = basis->dim > 0 ? cbi_scaler_apply(&basis->scaler, context, scaled) : 0;
    cbi_trust_basis_kernel_row(basis, scaled, features, cbi_arena_take(&arena, basis->dim));
    features[basis->atom_count] = 1;
    cbi_zero(features + basis->size, cbi_padded(basis->size) - basis->size);
    return far_values;
}

cbi_matrix cbi_trust_basis_tabulate(const cbi_trust_basis *basis, cbi_matrix rows,
                                    cbi_arena *arena) {
    cbi_matrix features = cbi_matrix_take(arena, rows.rows, basis->size);
    for (size_t i = 0; i < rows.rows; i++) {
        cbi_trust_basis_features(basis, cbi_matrix_row(rows, i), cbi_matrix_row(features, i),
                                 *arena);
    }
    return features;
}

double cbi_trust_basis_share(const cbi_trust_basis *basis) {
    size_t varying = 0;
    for (size_t j = 0; j < basis->dim; j++) {
        varying += cbi_scaler_varies(&basis->scaler, j);
    }
    return 1 / (double)cbi_max(varying, 1);
}

void cbi_trust_basis_prior(const cbi_trust_basis *basis, cbi_matrix prior, double variance,
                           double constant_variance, cbi_arena arena) {
    size_t count = basis->atom_count;
    double *row = cbi_arena_take(&arena, count), *point = cbi_arena_take(&arena, basis->dim);
    for (size_t i = 0; i < count; i++) {
        cbi_trust_basis_kernel_row(basis, basis->atoms.data + i * basis->dim, row, point);
        row[i] += KERNEL_JITTER;
        for (size_t j = 0; j <= i; j++) {
            cbi_matrix_row(prior, i)[j] = row[j] / (variance * KERNEL_VARIANCE);
        }
    }
    size_t place = count;
    double usual = variance * cbi_trust_basis_share(basis);
    cbi_matrix_row(prior, place)[place] = 1 / constant_variance;
    for (size_t j = 0; j < basis->dim; j++) {
        place++;
        cbi_matrix_row(prior, place)[place] = 1 / usual;
    }
}
