/* The refit of a response surface. The metric is fitted to the shifts that the rounds' errors call
 * for, and the old shifts are carried over to the new basis. One linear fit then finds the baseline
 * and shapes for them, and damped Gauss-Newton steps fit everything. Those also move the noise
 * and the parts' variances towards the highest evidence. */
#include "tune/continuous/response_fit.h"

#include "algebra/vector.h"
#include "tune/continuous/basis_fit.h"
#include "tune/continuous/constants.h"
#include "tune/continuous/guide.h"

typedef struct response_fit {
    cbi_response *response;
    const cbi_kept *kept;
    cbi_matrix features, positions;
    cbi_matrix shifts;        /* the old ones, a row a side */
    double *targets, *errors; /* in the new scale of rewards; the errors of the rounds themselves */
    cbi_matrix knot_prior;    /* the precision of a shape */
    double determined;        /* the effective number of weights */
} response_fit;

size_t cbi_response_fit_workspace(const cbi_response *response, size_t rows) {
    size_t size = response->posterior.factor.size, features = response->basis.size;
    size_t knots = response->knot_count;
    return cbi_matrix_workspace(rows, features) + (3 * CBI_MOST_SIDES + 6) * cbi_padded(rows) +
           cbi_matrix_workspace(knots, knots) +
           cbi_max(cbi_basis_workspace(&response->basis, rows) + 64 * features,
                   cbi_regression_workspace(size) + cbi_matrix_workspace(size + 4, size));
}

/* Reads the rounds under the old model, and fits the new basis. With two sides, the rows speak for
 * them in turn. */
static void refresh_basis(response_fit *fit, cbi_reward_scale scale, cbi_arena arena) {
    cbi_response *response = fit->response;
    const cbi_kept *kept = fit->kept;
    double *values = cbi_arena_take(&arena, kept->rows.rows);
    double *precisions = cbi_arena_take(&arena, kept->rows.rows);
    double ratio = response->rewards.unit / scale.unit;
    response->noise = ratio > 0 ? cbi_clamp(response->noise * ratio * ratio, LEAST_NOISE, 1) : 1;
    for (size_t i = 0; i < kept->rows.rows; i++) {
        double *positions = cbi_matrix_row(fit->positions, i), slopes[CBI_MOST_SIDES] = {0};
        cbi_slice slice = cbi_response_slice(response, cbi_matrix_row(fit->features, i));
        cbi_response_positions(response, cbi_matrix_row(kept->rows, i) + response->basis.dim,
                               positions);
        double mean = response->rewards.unit * cbi_slice_mean(&slice, positions, slopes, NULL);
        mean = ratio > 0 ? cbi_reward_scaled(&scale, response->rewards.middle + mean) : 0;
        fit->errors[i] = cbi_reward_scaled(&scale, cbi_kept_reward(kept, i)) - mean;
        fit->targets[i] = mean + fit->errors[i] / kept->repeats;
        for (size_t j = 0; j < response->sides; j++) {
            cbi_matrix_row(fit->shifts, j)[i] = cbi_clamp(slice.shifts[j], -1, 1);
        }
        size_t side = response->sides > 1 ? i % 2 : 0;
        double slope = copysign(cbi_clamp(fabs(slopes[side]) * ratio, 1e-6, 1e6), slopes[side]);
        values[i] = cbi_matrix_row(fit->shifts, side)[i] - (fit->targets[i] - mean) / slope;
        precisions[i] = kept->repeats * kept->weights[i] * slope * slope *
                        cbi_response_weight(response, fit->errors[i], 0) / response->noise;
    }
    response->rewards = scale;
    cbi_basis_rescale(&response->basis, kept->rows, false, fit->features, arena);
    cbi_basis_fit_metric(&response->basis, fit->features,
                         (cbi_observations){values, precisions, SHIFT_VARIANCE}, arena);
}

/* The constant is left to the shapes, which can move as a whole. */
static void shift_prior(const cbi_response *response, cbi_matrix prior, size_t first,
                        cbi_arena arena) {
    cbi_basis_prior(&response->basis, prior, first, SHIFT_VARIANCE, 1e-6, arena);
}

static void carry_shifts(const response_fit *fit, cbi_matrix shifts, cbi_arena arena) {
    cbi_response *response = fit->response;
    size_t size = response->basis.size;
    cbi_regression projection = cbi_basis_projection(&response->basis, fit->features, &arena);
    double *weights = cbi_arena_take(&arena, size);
    for (size_t j = 0; j < response->sides; j++) {
        cbi_basis_carry(&projection, fit->features, cbi_matrix_row(shifts, j), weights);
        cbi_copy(response->posterior.weights.data + j * size, weights, size);
    }
}

/* With the prior's precision L L' and the features' covariance C, the modes are the leading
 * eigenvectors of L^-1 C L^-T, mapped back. They have mean 0, and their variances sum to 1. */
static void find_modes(const response_fit *fit, cbi_arena arena) {
    cbi_response *response = fit->response;
    size_t size = response->basis.size, count = response->mode_count - 1;
    double share = 1 / (double)fit->features.rows, total = 1e-12;
    cbi_matrix lower = cbi_matrix_take(&arena, size, size);
    cbi_matrix spread = cbi_matrix_take(&arena, size, size);
    cbi_matrix mean = cbi_matrix_take(&arena, 1, size);
    double *eigenvalues = cbi_arena_take(&arena, size);
    cbi_dense_set_identity(lower, 0);
    cbi_dense_set_identity(spread, 0);
    cbi_zero(mean.values, mean.stride);
    for (size_t i = 0; i < fit->features.rows; i++) {
        cbi_vector()->add_scaled(mean.values, share, cbi_matrix_row(fit->features, i), size);
    }
    cbi_dense_multiply(spread, 0, share, fit->features, CBI_TRANSPOSED, fit->features, CBI_PLAIN);
    cbi_dense_multiply(spread, 1, -1, mean, CBI_TRANSPOSED, mean, CBI_PLAIN);
    shift_prior(response, lower, 0, arena);
    if (count == 0 || count >= size || !cbi_dense_cholesky(lower)) {
        return;
    }
    cbi_dense_lower_solve(spread, CBI_LEFT, lower, CBI_PLAIN);
    cbi_dense_lower_solve(spread, CBI_RIGHT, lower, CBI_TRANSPOSED);
    if (!cbi_dense_eigen(spread, eigenvalues, arena)) {
        return;
    }
    cbi_dense_lower_solve(spread, CBI_RIGHT, lower, CBI_PLAIN);
    for (size_t m = 1; m <= count; m++) {
        total += fmax(eigenvalues[size - m], 0);
    }
    for (size_t m = 1; m <= count; m++) {
        double *mode = response->modes.data + m * mean.stride;
        cbi_zero(mode, mean.stride);
        cbi_vector()->add_scaled(mode, 1 / sqrt(total), cbi_matrix_row(spread, size - m), size);
        mode[response->basis.atom_count] -= cbi_vector()->dot(mode, mean.values, size);
    }
}

static double matern(double distance, double length) {
    double scaled = sqrt(3) * distance / length;
    return (1 + scaled) * exp(-scaled);
}

static cbi_matrix knot_prior(const cbi_response *response, cbi_arena *arena) {
    size_t across = response->side_knots;
    cbi_matrix prior = cbi_matrix_take(arena, response->knot_count, response->knot_count);
    cbi_dense_set_identity(prior, KERNEL_JITTER);
    for (size_t i = 0; i < prior.rows; i++) {
        for (size_t j = 0; j <= i; j++) {
            size_t rows_apart = i / across - j / across;
            double distance = response->spacing * hypot((double)(i % across) - (double)(j % across),
                                                        (double)rows_apart);
            cbi_matrix_row(prior, i)[j] +=
                matern(distance, BROAD_LENGTH) + NARROW_SHARE * matern(distance, NARROW_LENGTH);
        }
    }
    if (cbi_dense_cholesky(prior)) {
        cbi_dense_cholesky_invert(prior);
    }
    return prior;
}

static void fill_prior(const response_fit *fit, cbi_matrix prior, cbi_arena arena) {
    const double free_constant = 100;
    const cbi_response *response = fit->response;
    size_t size = response->basis.size, first = cbi_response_shape_place(response);
    size_t modes = response->mode_count;
    for (size_t j = 0; j < response->sides; j++) {
        shift_prior(response, prior, j * size, arena);
    }
    cbi_basis_prior(&response->basis, prior, first - size, response->variances[CBI_PART_BASELINE],
                    free_constant, arena);
    for (size_t i = 0; i < response->knot_count * modes; i++) {
        double variance = response->variances[i % modes ? CBI_PART_MODES : CBI_PART_SHAPE];
        for (size_t j = i % modes; j <= i; j += modes) {
            cbi_matrix_row(prior, first + i)[first + j] =
                cbi_matrix_row(fit->knot_prior, i / modes)[j / modes] / variance;
        }
    }
}

/* A mode's weights lie a knot apart, and the prior joins no two modes. */
static cbi_group_evidence of_shape(const response_fit *fit, const cbi_regression *regression,
                                   cbi_matrix covariance, const double *mean) {
    const cbi_response *response = fit->response;
    size_t first = cbi_response_shape_place(response), step = response->mode_count;
    cbi_group_evidence group = {0, (double)response->knot_count};
    for (size_t i = first; i < response->posterior.factor.size; i += step) {
        for (size_t j = first; j <= i; j += step) {
            double precision = (i == j ? 1 : 2) * cbi_matrix_row(regression->prior, i)[j];
            group.square += precision * mean[i] * mean[j];
            group.determined -= precision * cbi_matrix_row(covariance, i)[j];
        }
    }
    return group;
}

static void step_variances(response_fit *fit, const cbi_regression *regression, const double *mean,
                           cbi_arena arena) {
    cbi_response *response = fit->response;
    size_t size = response->basis.size, first = cbi_response_shape_place(response);
    cbi_matrix covariance = cbi_regression_covariance(regression, &arena);
    cbi_group_evidence shape = of_shape(fit, regression, covariance, mean);
    cbi_group_evidence shapes = cbi_regression_group(regression, covariance, mean, first,
                                                     response->posterior.factor.size - first);
    cbi_group_evidence parts[CBI_RESPONSE_PARTS] = {
        cbi_regression_group(regression, covariance, mean, first - size, size),
        shape,
        {shapes.square - shape.square, shapes.determined - shape.determined}};
    for (size_t part = 0; part < CBI_RESPONSE_PARTS; part++) {
        response->variances[part] =
            cbi_group_variance(parts[part], response->variances[part], PART_VARIANCES[part]);
    }
    fit->determined =
        cbi_regression_group(regression, covariance, mean, 0, response->posterior.factor.size)
            .determined;
}

/* Returns the errors' plain mean square, corrected for the weights that were fitted to them. */
static double step_noise(response_fit *fit) {
    cbi_response *response = fit->response;
    const cbi_kept *kept = fit->kept;
    double squares = 0, robust_squares = 0, count = 0;
    for (size_t i = 0; i < kept->rows.rows; i++) {
        cbi_slice slice = cbi_response_slice(response, cbi_matrix_row(fit->features, i));
        double error = cbi_reward_scaled(&response->rewards, cbi_kept_reward(kept, i)) -
                       cbi_slice_mean(&slice, cbi_matrix_row(fit->positions, i), NULL, NULL);
        fit->errors[i] = error;
        squares += kept->weights[i] * error * error;
        robust_squares +=
            kept->weights[i] * error * error * cbi_response_weight(response, error, 0);
        count += kept->weights[i];
    }
    double freedom = fmax(count - fit->determined, 0) + 1;
    response->noise = cbi_clamp((robust_squares + FIRST_NOISE) / freedom, LEAST_NOISE, 100);
    return squares / freedom;
}

static void newton_step(response_fit *fit, bool holds_shifts, cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    cbi_response *response = fit->response;
    const cbi_kept *kept = fit->kept;
    size_t size = response->posterior.factor.size;
    size_t held = holds_shifts ? response->sides * response->basis.size : 0;
    double *weights = response->posterior.weights.data, *solved = cbi_arena_take(&arena, size);
    cbi_regression regression = cbi_regression_take(&arena, size);
    fill_prior(fit, regression.prior, arena);
    for (size_t i = 0; i < kept->rows.rows; i++) {
        double *row = cbi_regression_row(&regression);
        cbi_slice slice = cbi_response_slice(response, cbi_matrix_row(fit->features, i));
        double mean = cbi_slice_mean(&slice, cbi_matrix_row(fit->positions, i), NULL, row);
        double weight = kept->repeats * kept->weights[i] / response->noise *
                        cbi_response_weight(response, fit->errors[i], 0);
        cbi_zero(row, held);
        cbi_regression_add(&regression, weight,
                           fit->targets[i] - mean + ops->dot(row, weights, size));
    }
    cbi_regression_solve(&regression, solved);
    cbi_regression_keep(&regression, &response->posterior);
    for (size_t i = held; i < size; i++) {
        weights[i] += (holds_shifts ? 1 : SURFACE_DAMPING) * (solved[i] - weights[i]);
    }
    if (!holds_shifts) {
        step_variances(fit, &regression, solved, arena);
    }
}

/* Fits the baseline and the shapes to these shifts. Returns the errors' mean square. */
static double start_from(response_fit *fit, cbi_matrix shifts, cbi_arena arena) {
    cbi_response *response = fit->response;
    cbi_zero(response->posterior.weights.data, response->posterior.factor.size);
    carry_shifts(fit, shifts, arena);
    newton_step(fit, true, arena);
    return step_noise(fit);
}

/* Each trial weighs the rounds alike, by their errors under the old model. */
static double try_start(const response_fit *fit, cbi_matrix shifts, cbi_arena arena) {
    response_fit trial = *fit;
    double noise = fit->response->noise;
    trial.errors = cbi_arena_take(&arena, shifts.columns);
    cbi_copy(trial.errors, fit->errors, shifts.columns);
    double error = start_from(&trial, shifts, arena);
    fit->response->noise = noise;
    return error;
}

/* Under the new scale of rewards. */
static void recount(cbi_response *response, const cbi_kept *kept) {
    response->seen = (cbi_span){response->rewards.middle, response->rewards.middle};
    memset(response->plays, 0, sizeof response->plays);
    for (size_t i = 0; i < kept->rows.rows; i++) {
        cbi_response_count(response, cbi_matrix_row(kept->rows, i), cbi_kept_reward(kept, i));
    }
}

double cbi_response_fit(cbi_response *response, const cbi_kept *kept, cbi_arena arena) {
    size_t count = kept->rows.rows;
    cbi_reward_scale scale = cbi_reward_scale_of(kept, true, arena);
    response_fit fit = {response, kept,
                        .features = cbi_basis_tabulate(&response->basis, kept->rows, &arena)};
    cbi_matrix guides = cbi_matrix_take(&arena, response->sides, count);
    if (scale.unit == 0) {
        response->rewards = scale; /* nothing is known to pay, so all is tried again */
        recount(response, kept);
        cbi_basis_rescale(&response->basis, kept->rows, false, fit.features, arena);
        cbi_guide_fit(response, kept, fit.features, guides, arena);
        return INFINITY;
    }
    fit.targets = cbi_arena_take(&arena, count);
    fit.errors = cbi_arena_take(&arena, count);
    fit.positions = (cbi_matrix){cbi_arena_take(&arena, count * CBI_MOST_SIDES), count,
                                 response->sides, CBI_MOST_SIDES};
    fit.shifts = cbi_matrix_take(&arena, response->sides, count);
    fit.knot_prior = knot_prior(response, &arena);
    refresh_basis(&fit, scale, arena);
    recount(response, kept);
    find_modes(&fit, arena);
    bool follows_guide = cbi_guide_fit(response, kept, fit.features, guides, arena) &&
                         try_start(&fit, guides, arena) < try_start(&fit, fit.shifts, arena);
    double error = start_from(&fit, follows_guide ? guides : fit.shifts, arena);
    for (size_t step = 0; step < SURFACE_STEPS; step++) {
        newton_step(&fit, false, arena);
        error = step_noise(&fit);
    }
    return error;
}
