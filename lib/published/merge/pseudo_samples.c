/* With V = L L' and weights w of the model, V0 = L0 L0' and w0 of its base, and N = L^-1 L0:
 *     V - V0 = L (I - N N') L' = (L C)(L C)',  where C C' = I - N N' lies between 0 and I.
 * The pseudo-samples are the columns of L C. Their rewards y must give L C y = V w - V0 w0, so
 *     y = (L C)'w + C^-1 N L0'(w - w0). */
#include "published/merge/pseudo_samples.h"

#include <math.h>

#include "algebra/vector.h"

/* I - N N' is singular where the new samples tell nothing, and rounding may take it below. The
 * least of these shares of V that makes up for that is added, which only adds trust in w. */
static const double SLACKS[] = {1e-14, 1e-12, 1e-10, 1e-8, 1e-6, 1e-4};

/* Of V_jj (V^-1)_jj, the inflation of a column's variance. Rounding in the factors grows with its
 * root, and past this leaves fewer than four digits. */
#define MOST_INFLATION 1e24

static bool keeps_digits(cbi_matrix inverse, cbi_matrix spare) {
    cbi_copy(spare.values, inverse.values, inverse.rows * inverse.stride);
    cbi_dense_lower_invert(spare);
    for (size_t j = 0; j < inverse.rows; j++) {
        double variance = 0;
        for (size_t i = j; i < inverse.rows; i++) {
            variance += cbi_matrix_row(inverse, i)[j] * cbi_matrix_row(inverse, i)[j];
        }
        if (!(variance * cbi_squared_norm(cbi_matrix_row(spare, j), j + 1) <= MOST_INFLATION)) {
            return false;
        }
    }
    return true;
}

static bool factor_gain(cbi_matrix root, cbi_matrix base_share) {
    for (size_t i = 0; i < sizeof SLACKS / sizeof SLACKS[0]; i++) {
        cbi_dense_set_identity(root, 1 + SLACKS[i]);
        cbi_dense_add_square(root, -1, base_share, CBI_PLAIN);
        if (cbi_dense_cholesky(root)) {
            return true;
        }
    }
    return false;
}

bool cbi_pseudo_samples_make(cbi_pseudo_samples out, const cbi_model *model, const cbi_model *base,
                             cbi_arena arena) {
    size_t size = model->size;
    cbi_matrix inverse = cbi_matrix_take(&arena, size, size);
    cbi_matrix base_inverse = cbi_matrix_take(&arena, size, size);
    cbi_matrix base_share = cbi_matrix_take(&arena, size, size); /* N */
    cbi_matrix root = cbi_matrix_take(&arena, size, size);       /* C */
    cbi_matrix shift = cbi_matrix_take(&arena, 1, size);
    cbi_matrix weights = {model->ridge.weights.data, 1, size, size};

    cbi_triangle_unpack(&model->ridge.factor, inverse);
    cbi_copy(shift.values, weights.values, cbi_padded(size));
    if (base && base->size > 0) {
        cbi_triangle_unpack(&base->ridge.factor, base_inverse);
        cbi_vector()->add_scaled(shift.values, -1, base->ridge.weights.data, size);
    } else {
        cbi_dense_set_identity(base_inverse, 1 / sqrt(model->settings->lambda));
    }
    cbi_triangle_unpack(&model->ridge.factor, base_share);
    cbi_dense_lower_solve(base_share, CBI_RIGHT, base_inverse, CBI_PLAIN);
    if (!keeps_digits(inverse, root) || !factor_gain(root, base_share)) {
        return false;
    }
    cbi_copy(out.features.values, root.values, size * root.stride);
    cbi_dense_lower_solve(out.features, CBI_LEFT, inverse, CBI_PLAIN);

    cbi_dense_lower_solve(shift, CBI_RIGHT, base_inverse, CBI_PLAIN);
    cbi_dense_lower_multiply(shift, CBI_RIGHT, base_share, CBI_TRANSPOSED);
    cbi_dense_lower_solve(shift, CBI_RIGHT, root, CBI_TRANSPOSED);
    cbi_copy(out.rewards.values, shift.values, size);
    cbi_dense_multiply(out.rewards, 1, 1, weights, CBI_PLAIN, out.features, CBI_PLAIN);
    return true;
}

void cbi_pseudo_samples_teach(cbi_pseudo_samples samples, cbi_model *model, cbi_arena arena) {
    cbi_projection seen = cbi_projection_take(&arena, model->size);
    for (size_t i = 0; i < model->size; i++) {
        cbi_zero(seen.row, cbi_padded(model->size));
        for (size_t j = i; j < model->size; j++) {
            seen.row[j] = cbi_matrix_row(samples.features, j)[i];
        }
        cbi_triangle_apply(&model->ridge.factor, seen.row, seen.posterior);
        cbi_ridge_update(&model->ridge, seen.row, seen.posterior, samples.rewards.values[i], 1,
                         arena);
    }
}
