/* The refit of a win curve. The metric is fitted to the working responses of the curve as it
 * stands; then Gauss-Newton steps fit all the weights, starting from each round's old index. */
#include "algebra/vector.h"
#include "algorithms/continuous/constants.h"
#include "algorithms/continuous/win_curve.h"
#include "model/likelihood.h"

typedef struct curve_fit {
    cbi_win_curve *curve;
    const cbi_kept *kept;
    cbi_matrix features;
    double *eases, *indices, *outcomes;
    double win_rate;
} curve_fit;

size_t cbi_win_curve_workspace(const cbi_win_curve *curve, size_t rows) {
    size_t size = curve->posterior.size, for_a_round = 4 * cbi_padded(size);
    return rows == 0 ? for_a_round
                     : for_a_round + cbi_matrix_workspace(rows, curve->basis.size) +
                           5 * cbi_padded(rows) +
                           cbi_max(cbi_basis_workspace(&curve->basis, rows),
                                   cbi_regression_workspace(size));
}

void cbi_win_curve_reset(cbi_win_curve *curve, double sign) {
    curve->sign = sign;
    cbi_zero(curve->posterior.mean.data, curve->posterior.size);
    curve->posterior.mean.data[curve->basis.size] = FIRST_SLOPE;
    curve->posterior.mean.data[curve->posterior.size - 1] = log(LEAST_ODDS);
}

/* A steeper curve has larger logits throughout, so the prior widens with the slope. */
static cbi_regression open_regression(const cbi_win_curve *curve, double win_rate,
                                      cbi_arena *arena) {
    size_t first = curve->basis.size, size = curve->posterior.size;
    double steepness = cbi_clamp(curve->posterior.mean.data[first] / FIRST_SLOPE, 1, 100);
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
    CBI_TRY(cbi_arena_open(&scratch, cbi_win_curve_workspace(curve, 1), &arena));
    cbi_regression fit = open_regression(curve, 1, &arena);
    cbi_regression_solve(&fit, curve->posterior.mean.data);
    cbi_regression_keep(&fit, &curve->posterior);
    cbi_scratch_release(&scratch);
    return CB_OK;
}

static double index_of(const curve_fit *fit, size_t round, double *row) {
    cbi_copy(row, cbi_matrix_row(fit->features, round), fit->curve->basis.size);
    return cbi_win_curve_index(fit->curve, row, fit->eases[round]);
}

/* Reads the rounds under the old basis, and then fits the new one. */
static void refresh_basis(curve_fit *fit, cbi_arena arena) {
    cbi_win_curve *curve = fit->curve;
    const cbi_kept *kept = fit->kept;
    double *values = cbi_arena_take(&arena, kept->rows.rows);
    double *precisions = cbi_arena_take(&arena, kept->rows.rows);
    double *row = cbi_arena_take(&arena, curve->posterior.size), wins = PRIOR_ROUNDS / 2,
           count = PRIOR_ROUNDS;
    for (size_t i = 0; i < kept->rows.rows; i++) {
        fit->eases[i] = cbi_win_curve_ease(curve, cbi_matrix_row(kept->rows, i)[curve->basis.dim]);
        fit->indices[i] = index_of(fit, i, row);
        cbi_link link = cbi_win_curve_link(curve, fit->indices[i]);
        double slope = fmax(link.slope, 1e-6), chance = link.chance;
        wins += kept->weights[i] * (cbi_kept_reward(kept, i) != 0);
        count += kept->weights[i];
        double error = ((cbi_kept_reward(kept, i) != 0) - chance) / kept->repeats;
        double curvature = fmax(chance * (1 - chance), LEAST_CURVATURE);
        fit->outcomes[i] = chance + error;
        values[i] = error / (curvature * slope) +
                    cbi_vector()->dot(cbi_matrix_row(fit->features, i), curve->posterior.mean.data,
                                      curve->basis.size);
        precisions[i] = kept->repeats * kept->weights[i] * curvature * slope * slope;
    }
    fit->win_rate = curve->sign > 0 ? wins / count : 1;
    cbi_basis_rescale(&curve->basis, kept->rows, false, fit->features, arena);
    cbi_basis_fit_metric(&curve->basis, fit->features,
                         (cbi_observations){values, precisions, CURVE_VARIANCE}, arena);
}

static void newton_step(curve_fit *fit, cbi_arena arena) {
    cbi_win_curve *curve = fit->curve;
    const cbi_kept *kept = fit->kept;
    cbi_regression regression = open_regression(curve, fit->win_rate, &arena);
    for (size_t i = 0; i < kept->rows.rows; i++) {
        double *row = cbi_regression_row(&regression);
        cbi_link link = cbi_win_curve_link(curve, fit->indices[i]);
        double curvature = fmax(link.chance * (1 - link.chance), LEAST_CURVATURE);
        index_of(fit, i, row);
        double linear = cbi_win_curve_gradient(curve, row, &link);
        cbi_regression_add(&regression, kept->repeats * kept->weights[i] * curvature,
                           linear + (fit->outcomes[i] - link.chance) / curvature);
    }
    cbi_regression_solve(&regression, curve->posterior.mean.data);
    cbi_regression_keep(&regression, &curve->posterior);
    cbi_win_curve_keep_monotone(curve);
    double *row = cbi_arena_take(&arena, curve->posterior.size);
    for (size_t i = 0; i < kept->rows.rows; i++) {
        fit->indices[i] = index_of(fit, i, row);
    }
}

double *cbi_win_curve_fit(cbi_win_curve *curve, const cbi_kept *kept, cbi_arena *arena) {
    size_t count = kept->rows.rows;
    curve_fit fit = {curve, kept, .outcomes = cbi_arena_take(arena, count)};
    cbi_arena rest = *arena;
    fit.eases = cbi_arena_take(&rest, count);
    fit.indices = cbi_arena_take(&rest, count);
    fit.features = cbi_basis_tabulate(&curve->basis, kept->rows, &rest);
    refresh_basis(&fit, rest);
    for (size_t step = 0; step < CURVE_NEWTON_STEPS - (count > SETTLED_ROUNDS); step++) {
        newton_step(&fit, rest);
    }
    for (size_t i = 0; i < count; i++) {
        fit.outcomes[i] = cbi_win_curve_link(curve, fit.indices[i]).chance;
    }
    return fit.outcomes;
}
