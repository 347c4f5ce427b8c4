#include "tune/continuous/guide.h"

#include "algebra/vector.h"
#include "tune/continuous/basis_fit.h"
#include "tune/continuous/constants.h"

/* Returns the deviation of the positions around the guide. */
static double fit_side(cbi_response *response, const cbi_kept *kept, cbi_matrix features,
                       const cbi_regression *projection, size_t side, double *shifts) {
    size_t count = features.rows;
    double *guide = cbi_response_guide(response, side), squares = 0, mean = 0;
    for (size_t i = 0; i < count; i++) {
        shifts[i] = cbi_axis_position(&response->axes[side],
                                      cbi_matrix_row(kept->rows, i)[response->basis.dim + side]);
    }
    cbi_basis_carry(projection, features, shifts, guide);
    for (size_t i = 0; i < count; i++) {
        double fitted = cbi_vector()->dot(cbi_matrix_row(features, i), guide, features.columns);
        squares += (shifts[i] - fitted) * (shifts[i] - fitted);
        mean += fitted / (double)count;
        shifts[i] = fitted;
    }
    for (size_t i = 0; i < count; i++) {
        shifts[i] -= mean;
    }
    return sqrt(squares / fmax((double)count - (double)features.columns, 1));
}

bool cbi_guide_fit(cbi_response *response, const cbi_kept *kept, cbi_matrix features,
                   cbi_matrix shifts, cbi_arena arena) {
    const double whole_axis = 10;
    size_t own = 0;
    for (size_t i = 0; i < features.rows; i++) {
        own += cbi_kept_tail(kept, i)[CBI_ROW_KEY] != 0;
    }
    response->guided_rounds = 0;
    if (own >= GUIDED_ROUNDS || 2 * own >= features.rows) {
        return false;
    }
    cbi_regression projection = cbi_basis_projection(&response->basis, features, &arena);
    for (size_t j = 0; j < response->sides; j++) {
        double deviation =
            fit_side(response, kept, features, &projection, j, cbi_matrix_row(shifts, j));
        bool is_narrow = deviation < WIDEST_GUIDE;
        response->guide_reach[j] = is_narrow ? GUIDE_DEVIATIONS * deviation : whole_axis;
        response->guided_rounds = is_narrow ? GUIDED_ROUNDS - own : response->guided_rounds;
    }
    return response->guided_rounds > 0;
}
