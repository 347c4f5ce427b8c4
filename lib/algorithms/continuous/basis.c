#include "algorithms/continuous/basis.h"

#include <math.h>

#include "algebra/vector.h"
#include "algorithms/continuous/constants.h"
#include "features/kernel.h"

static void weigh(const cbi_basis *basis, const double *scaled, double *point) {
    const double *relevance = cbi_basis_column(basis, CBI_COLUMN_RELEVANCE);
    for (size_t j = 0; j < basis->dim; j++) {
        point[j] = relevance[j] * scaled[j];
    }
}

static void kernel_row(const cbi_basis *basis, const double *scaled, double *row, double *point) {
    if (basis->atom_count > 0) {
        cbi_kernel kernel = cbi_plain_kernel(CBI_KERNEL_GAUSSIAN, 1);
        weigh(basis, scaled, point);
        cbi_kernel_row(&kernel, &basis->cloud, point, row);
    }
}

static void fill_cloud(cbi_basis *basis, double *point) {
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
    fill_cloud(basis, basis->atoms.data + atom_count * dim);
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
    kernel_row(basis, scaled, features, cbi_arena_take(&arena, basis->dim));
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
        kernel_row(basis, basis->atoms.data + i * basis->dim, row, point);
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

size_t cbi_basis_workspace(const cbi_basis *basis, size_t rows) {
    return cbi_regression_workspace(basis->size) +
           cbi_matrix_workspace(3 * basis->size + ATOM_CANDIDATES + 8, basis->size) +
           2 * cbi_padded(rows) + ATOM_CANDIDATES;
}

static void set_relevances(cbi_basis *basis) {
    double usual = FIRST_RELEVANCE * sqrt(cbi_basis_share(basis));
    for (size_t j = 0; j < basis->dim; j++) {
        cbi_basis_column(basis, CBI_COLUMN_RELEVANCE)[j] =
            usual * exp(cbi_basis_column(basis, CBI_COLUMN_LOG_RELEVANCE)[j]);
    }
}

void cbi_basis_apply_metric(cbi_basis *basis, cbi_matrix features, cbi_arena arena) {
    double *point = cbi_arena_take(&arena, basis->dim);
    set_relevances(basis);
    fill_cloud(basis, point);
    for (size_t i = 0; i < features.rows; i++) {
        double *row = cbi_matrix_row(features, i);
        kernel_row(basis, row + basis->atom_count + 1, row, point);
    }
}

/* Each atom is drawn with a chance in proportion to its squared distance from those before it
 * (k-means++). The draws depend on the number of rows alone. */
void cbi_basis_draw_atoms(cbi_basis *basis, cbi_matrix features, cbi_arena arena) {
    size_t count = cbi_min(features.rows, ATOM_CANDIDATES), dim = basis->dim, chosen = 0;
    const double *first = cbi_matrix_row(features, features.rows - count) + basis->atom_count + 1;
    const double *relevance = cbi_basis_column(basis, CBI_COLUMN_RELEVANCE);
    double *nearest = cbi_arena_take(&arena, count);
    cbi_random random = cbi_random_open(0, CBI_STREAM_FEATURES, features.rows);
    set_relevances(basis);
    for (size_t atom = 0; atom < basis->atom_count; atom++) {
        const double *centre = first + chosen * features.stride;
        double total = 0;
        cbi_copy(basis->atoms.data + atom * dim, centre, dim);
        for (size_t i = 0; i < count; i++) {
            double square = 0;
            for (size_t j = 0; j < dim; j++) {
                double gap = relevance[j] * (first[i * features.stride + j] - centre[j]);
                square += gap * gap;
            }
            nearest[i] = atom > 0 && nearest[i] < square ? nearest[i] : square;
            total += nearest[i];
        }
        double left = total * cbi_random_uniform(&random);
        for (chosen = 0; chosen + 1 < count && left >= nearest[chosen]; chosen++) {
            left -= nearest[chosen];
        }
    }
    cbi_basis_apply_metric(basis, features, arena);
}

/* A time or a serial number never repeats. */
static bool is_trend(cbi_matrix rows, size_t column) {
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < rows.rows && (rises == 0 || falls == 0); i++) {
        double move = cbi_matrix_row(rows, i)[column] - cbi_matrix_row(rows, i - 1)[column];
        rises += move > 0;
        falls += move < 0;
    }
    return (rises == 0 || falls == 0) && rises + falls + 1 >= FIRST_FIT;
}

void cbi_basis_rescale(cbi_basis *basis, cbi_matrix rows, bool mutes_trends, cbi_matrix features,
                       cbi_arena arena) {
    if (basis->dim == 0) {
        return;
    }
    cbi_scaler_fit(&basis->scaler, 0, basis->dim, rows.values, rows.rows, rows.stride,
                   cbi_arena_take(&arena, rows.rows));
    for (size_t j = 0; j < basis->dim && mutes_trends; j++) {
        if (is_trend(rows, j)) {
            cbi_scaler_mute(&basis->scaler, j);
        }
    }
    for (size_t i = 0; i < rows.rows; i++) {
        cbi_scaler_apply(&basis->scaler, cbi_matrix_row(rows, i),
                         cbi_matrix_row(features, i) + basis->atom_count + 1);
    }
    cbi_basis_draw_atoms(basis, features, arena);
}

cbi_regression cbi_basis_projection(const cbi_basis *basis, cbi_matrix features, cbi_arena *arena) {
    const double loose = 300; /* so that the prior only settles what the rows leave open */
    cbi_regression fit = cbi_regression_take(arena, basis->size);
    cbi_arena rest = *arena;
    cbi_basis_prior(basis, fit.prior, 0, loose, loose * loose, rest);
    cbi_dense_add_square(fit.factor, 1, features, CBI_TRANSPOSED);
    cbi_regression_solve(&fit, cbi_arena_take(&rest, basis->size));
    return fit;
}

void cbi_basis_carry(const cbi_regression *projection, cbi_matrix features, const double *values,
                     double *weights) {
    cbi_zero(projection->moment, features.stride);
    for (size_t i = 0; i < features.rows; i++) {
        cbi_vector()->add_scaled(projection->moment, values[i], cbi_matrix_row(features, i),
                                 features.columns);
    }
    cbi_regression_solve_again(projection, projection->moment, weights);
}
