/* A win curve's prior. */
#include "model/continuous/constants.h"
#include "model/continuous/win_curve.h"

void cbi_win_curve_reset(cbi_win_curve *curve, double sign) {
    curve->sign = sign;
    cbi_zero(curve->posterior.weights.data, curve->posterior.factor.size);
    curve->posterior.weights.data[curve->basis.size] = FIRST_SLOPE;
    curve->posterior.weights.data[curve->posterior.factor.size - 1] = log(LEAST_ODDS);
}

/* A steeper curve has larger logits throughout, so the prior widens with the slope. */
cbi_regression cbi_win_curve_prior(const cbi_win_curve *curve, double win_rate, cbi_arena *arena) {
    size_t first = curve->basis.size, size = curve->posterior.factor.size;
    double steepness = cbi_clamp(curve->posterior.weights.data[first] / FIRST_SLOPE, 1, 100);
    double deviation = SLOPE_DOUBT * FIRST_SLOPE * steepness;
    double of_column = SLOPE_COLUMNS_VARIANCE * cbi_basis_share(&curve->basis);
    cbi_regression fit = cbi_regression_take(arena, size);
    cbi_basis_prior(&curve->basis, fit.prior, 0, CURVE_VARIANCE,
                    INTERCEPT_VARIANCE * steepness * steepness, *arena);
    for (size_t i = first; i < size; i++) {
        cbi_matrix_row(fit.prior, i)[i] = 1 / (i == first                    ? deviation * deviation
                                               : i < size - CBI_LINK_WEIGHTS ? of_column
                                                                             : LINK_VARIANCE);
    }
    fit.moment[first] = FIRST_SLOPE / (deviation * deviation);
    cbi_matrix_row(fit.prior, size - 1)[size - 1] = 1 / CEILING_VARIANCE;
    fit.moment[size - 1] =
        log(fmax(1 / (CEILING_MULTIPLE * win_rate) - 1, LEAST_ODDS)) / CEILING_VARIANCE;
    return fit;
}

cb_status cbi_win_curve_start(cbi_win_curve *curve) {
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&scratch,
                           cbi_regression_workspace(curve->posterior.factor.size) +
                               cbi_win_curve_workspace(curve),
                           &arena));
    cbi_regression fit = cbi_win_curve_prior(curve, 1, &arena);
    cbi_regression_solve(&fit, curve->posterior.weights.data);
    cbi_regression_keep(&fit, &curve->posterior);
    cbi_scratch_release(&scratch);
    return CB_OK;
}
