#include "gradient/trust_rescale.h"

#include <math.h>

#include "algebra/vector.h"
#include "gradient/trust_constants.h"

size_t cbi_trust_basis_workspace(const cbi_trust_basis *basis, size_t rows) {
    return cbi_regression_workspace(basis->size) +
           cbi_matrix_workspace(3 * basis->size + ATOM_CANDIDATES + 8, basis->size) +
           2 * cbi_padded(rows) + ATOM_CANDIDATES;
}

static void fill_kernel_rows(cbi_trust_basis *basis, cbi_matrix features, cbi_arena arena) {
    double *point = cbi_arena_take(&arena, basis->dim);
    cbi_trust_basis_fill_cloud(basis, point);
    for (size_t i = 0; i < features.rows; i++) {
        double *row = cbi_matrix_row(features, i);
        cbi_trust_basis_kernel_row(basis, row + basis->atom_count + 1, row, point);
    }
}

/* Each atom is drawn with a chance in proportion to its squared distance from those before it
 * (k-means++). The draws depend on the number of rows alone. */
static void draw_atoms(cbi_trust_basis *basis, cbi_matrix features, cbi_arena arena) {
    size_t count = cbi_min(features.rows, ATOM_CANDIDATES), dim = basis->dim, chosen = 0;
    size_t stride = features.rows / count * features.stride;
    const double *first =
        cbi_matrix_row(features, features.rows - 1) - (count - 1) * stride + basis->atom_count + 1;
    double *nearest = cbi_arena_take(&arena, count);
    cbi_random random = cbi_random_open(0, CBI_STREAM_FEATURES, features.rows);
    for (size_t atom = 0; atom < basis->atom_count; atom++) {
        const double *centre = first + chosen * stride;
        double total = 0;
        cbi_copy(basis->atoms.data + atom * dim, centre, dim);
        for (size_t i = 0; i < count; i++) {
            double square = 0;
            for (size_t j = 0; j < dim; j++) {
                double gap = first[i * stride + j] - centre[j];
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
}

/* A time or a serial number never repeats. */
static bool is_trend(cbi_matrix rows, size_t column) {
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < rows.rows && (rises == 0 || falls == 0); i++) {
        double move = cbi_matrix_row(rows, i)[column] - cbi_matrix_row(rows, i - 1)[column];
        rises += move > 0;
        falls += move < 0;
    }
    return (rises == 0 || falls == 0) && rises + falls >= TREND_MOVES;
}

void cbi_trust_basis_rescale(cbi_trust_basis *basis, cbi_matrix rows, cbi_matrix features,
                             cbi_arena arena) {
    if (basis->dim == 0) {
        return;
    }
    cbi_scaler_fit(&basis->scaler, 0, basis->dim, rows.values, rows.rows, rows.stride,
                   cbi_arena_take(&arena, rows.rows));
    for (size_t j = 0; j < basis->dim; j++) {
        if (is_trend(rows, j)) {
            cbi_scaler_mute(&basis->scaler, j);
        }
    }
    for (size_t i = 0; i < rows.rows; i++) {
        cbi_scaler_apply(&basis->scaler, cbi_matrix_row(rows, i),
                         cbi_matrix_row(features, i) + basis->atom_count + 1);
    }
    basis->relevance = KERNEL_RELEVANCE * sqrt(cbi_trust_basis_share(basis));
    draw_atoms(basis, features, arena);
    fill_kernel_rows(basis, features, arena);
}

cbi_regression cbi_trust_basis_projection(const cbi_trust_basis *basis, cbi_matrix features,
                                          cbi_arena *arena) {
    const double loose = 300; /* so that the prior only settles what the rows leave open */
    cbi_regression fit = cbi_regression_take(arena, basis->size);
    cbi_arena rest = *arena;
    cbi_trust_basis_prior(basis, fit.prior, loose, loose * loose, rest);
    cbi_dense_add_square(fit.factor, 1, features, CBI_TRANSPOSED);
    cbi_regression_solve(&fit, cbi_arena_take(&rest, basis->size));
    return fit;
}

void cbi_trust_basis_carry(const cbi_regression *projection, cbi_matrix features,
                           const double *values, double *weights) {
    cbi_zero(projection->moment, features.stride);
    for (size_t i = 0; i < features.rows; i++) {
        cbi_vector()->add_scaled(projection->moment, values[i], cbi_matrix_row(features, i),
                                 features.columns);
    }
    cbi_regression_solve_again(projection, projection->moment, weights);
}
