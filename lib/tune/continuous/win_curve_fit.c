/* The refit of a win curve. The metric is fitted to the working responses of the curve as it
 * stands; then Gauss-Newton steps fit all the weights, starting from each round's old index. */
#include "tune/continuous/win_curve_fit.h"

#include "algebra/vector.h"
#include "tune/continuous/basis_fit.h"
#include "tune/continuous/constants.h"

typedef struct curve_fit {
    cbi_win_curve *curve;
    const cbi_kept *kept;
    cbi_matrix features;
    double *eases, *indices, *outcomes;
    double win_rate;
    double shape[1 + CBI_LINK_WEIGHTS]; /* the old slope and link */
} curve_fit;

size_t cbi_win_curve_fit_workspace(const cbi_win_curve *curve, size_t rows) {
    return cbi_win_curve_workspace(curve) + cbi_matrix_workspace(rows, curve->basis.size) +
           5 * cbi_padded(rows) +
           cbi_max(cbi_basis_workspace(&curve->basis, rows),
                   cbi_regression_workspace(curve->posterior.factor.size));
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
    double *row = cbi_arena_take(&arena, curve->posterior.factor.size), wins = PRIOR_ROUNDS / 2,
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
                    cbi_vector()->dot(cbi_matrix_row(fit->features, i),
                                      curve->posterior.weights.data, curve->basis.size);
        precisions[i] = kept->repeats * kept->weights[i] * curvature * slope * slope;
    }
    fit->win_rate = curve->sign > 0 ? wins / count : 1; /* a bid that is high enough always wins */
    cbi_basis_rescale(&curve->basis, kept->rows, false, fit->features, arena);
    cbi_basis_fit_metric(&curve->basis, fit->features,
                         (cbi_observations){values, precisions, CURVE_VARIANCE}, arena);
}

static size_t shape_place(const cbi_win_curve *curve, size_t index) {
    return index == 0 ? curve->basis.size
                      : curve->posterior.factor.size - 1 - CBI_LINK_WEIGHTS + index;
}

/* Late rounds lie close to the best action, and say little of the curve's shape. The early ones
 * that did are no longer kept, so the prior of the shape moves to where they left it. */
static void anchor_shape(const curve_fit *fit, cbi_regression *regression) {
    for (size_t i = 0; i <= CBI_LINK_WEIGHTS; i++) {
        size_t place = shape_place(fit->curve, i);
        double deviation = SHAPE_DOUBT * (i == 0 ? fmax(fit->shape[0], LEAST_SLOPE) : 1);
        double precision = (fit->kept->repeats - 1) / (deviation * deviation);
        cbi_matrix_row(regression->prior, place)[place] += precision;
        regression->moment[place] += precision * fit->shape[i];
    }
}

/* A steeper link and a flatter index are nearly the same curve, and whole steps would swing between
 * them. */
static void newton_step(curve_fit *fit, double length, cbi_arena arena) {
    cbi_win_curve *curve = fit->curve;
    const cbi_kept *kept = fit->kept;
    cbi_regression regression = cbi_win_curve_prior(curve, fit->win_rate, &arena);
    anchor_shape(fit, &regression);
    for (size_t i = 0; i < kept->rows.rows; i++) {
        double *row = cbi_regression_row(&regression);
        cbi_link link = cbi_win_curve_link(curve, fit->indices[i]);
        double curvature = fmax(link.chance * (1 - link.chance), LEAST_CURVATURE);
        index_of(fit, i, row);
        double linear = cbi_win_curve_gradient(curve, row, &link);
        cbi_regression_add(&regression, kept->repeats * kept->weights[i] * curvature,
                           linear + (fit->outcomes[i] - link.chance) / curvature);
    }
    double *weights = curve->posterior.weights.data,
           *solved = cbi_arena_take(&arena, curve->posterior.factor.size);
    cbi_regression_solve(&regression, solved);
    for (size_t i = 0; i < curve->posterior.factor.size; i++) {
        weights[i] = (1 - length) * weights[i] + length * solved[i];
    }
    cbi_regression_keep(&regression, &curve->posterior);
    cbi_win_curve_keep_monotone(curve);
    for (size_t i = 0; i < kept->rows.rows; i++) {
        fit->indices[i] = index_of(fit, i, solved);
    }
}

double *cbi_win_curve_fit(cbi_win_curve *curve, const cbi_kept *kept, cbi_arena *arena) {
    size_t count = kept->rows.rows;
    curve_fit fit = {curve, kept, .outcomes = cbi_arena_take(arena, count)};
    cbi_arena rest = *arena;
    fit.eases = cbi_arena_take(&rest, count);
    fit.indices = cbi_arena_take(&rest, count);
    fit.features = cbi_basis_tabulate(&curve->basis, kept->rows, &rest);
    for (size_t i = 0; i <= CBI_LINK_WEIGHTS; i++) {
        fit.shape[i] = curve->posterior.weights.data[shape_place(curve, i)];
    }
    refresh_basis(&fit, rest);
    for (size_t step = 0; step < (count > CURVE_KNOWN ? LATE_CURVE_STEPS : CURVE_STEPS); step++) {
        newton_step(&fit, step == 0 ? 1 : CURVE_DAMPING, rest);
    }
    for (size_t i = 0; i < count; i++) {
        fit.outcomes[i] = cbi_win_curve_link(curve, fit.indices[i]).chance;
    }
    return fit.outcomes;
}
