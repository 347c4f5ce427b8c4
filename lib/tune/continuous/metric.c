/* The basis's metric and variances, by the evidence of a weighted regression on its features.
 *
 * With kernel weights a, covariance S, weighted residuals r and amplitude v, the evidence changes
 * with the kernel between row i and atom j by r_i a_j - precision_i (S features_i)_j, and with the
 * kernel K among the atoms by (K^-1 - (a a' + S) / v) / 2. */
#include <math.h>

#include "algebra/vector.h"
#include "tune/continuous/basis_fit.h"
#include "tune/continuous/constants.h"

typedef struct metric_fit {
    cbi_basis *basis;
    cbi_matrix features;
    cbi_observations seen;
    cbi_regression regression;
    cbi_matrix covariance;
    double *mean, *residuals; /* each times its precision */
} metric_fit;

static void regress(metric_fit *fit, cbi_arena *arena) {
    const double free_constant = 100;
    size_t size = fit->basis->size;
    fit->regression = cbi_regression_take(arena, size);
    fit->mean = cbi_arena_take(arena, size);
    fit->residuals = cbi_arena_take(arena, fit->features.rows);
    cbi_basis_prior(fit->basis, fit->regression.prior, 0, fit->seen.variance,
                    free_constant * fit->seen.variance, *arena);
    for (size_t i = 0; i < fit->features.rows; i++) {
        cbi_copy(cbi_regression_row(&fit->regression), cbi_matrix_row(fit->features, i), size);
        cbi_regression_add(&fit->regression, fit->seen.precisions[i], fit->seen.values[i]);
    }
    cbi_regression_solve(&fit->regression, fit->mean);
    fit->covariance = cbi_regression_covariance(&fit->regression, arena);
    cbi_vector()->row_dots(fit->residuals, fit->features.values, fit->features.rows,
                           fit->features.stride, fit->mean, size);
    for (size_t i = 0; i < fit->features.rows; i++) {
        fit->residuals[i] = fit->seen.precisions[i] * (fit->seen.values[i] - fit->residuals[i]);
    }
}

/* A chi-square of the residuals in bins of one column, as deviations above its mean. */
static double residual_pattern(const metric_fit *fit, size_t column) {
    double sums[RESIDUAL_BINS] = {0}, squares[RESIDUAL_BINS] = {0}, total = 0, used = 0;
    for (size_t i = 0; i < fit->features.rows; i++) {
        double scaled = cbi_matrix_row(fit->features, i)[fit->basis->atom_count + 1 + column];
        size_t bin = (size_t)cbi_clamp((scaled + 2) * RESIDUAL_BINS / 4, 0, RESIDUAL_BINS - 1);
        sums[bin] += fit->residuals[i];
        squares[bin] += fit->residuals[i] * fit->residuals[i];
    }
    for (size_t bin = 0; bin < RESIDUAL_BINS; bin++) {
        if (squares[bin] > 0) {
            total += sums[bin] * sums[bin] / squares[bin];
            used++;
        }
    }
    return used > 0 ? (total - used) / sqrt(2 * used) : 0;
}

/* The logarithm, up to terms that the metric does not change. It spoils the prior. */
static double evidence(const metric_fit *fit) {
    size_t size = fit->basis->size;
    double sum = cbi_vector()->dot(fit->regression.moment, fit->mean, size) / 2;
    if (!cbi_dense_cholesky(fit->regression.prior)) {
        return -INFINITY;
    }
    for (size_t i = 0; i < size; i++) {
        sum += log(cbi_matrix_row(fit->regression.prior, i)[i] *
                   cbi_matrix_row(fit->regression.factor, i)[i]);
    }
    return sum;
}

/* Tries a short length scale along the column whose residuals show the clearest pattern. Returns
 * whether it did, which spoils the regression. */
static bool try_detail(metric_fit *fit, cbi_arena arena) {
    cbi_basis *basis = fit->basis;
    size_t found = SIZE_MAX;
    double most = TELLING_RESIDUALS;
    for (size_t j = 0; j < basis->dim; j++) {
        bool is_wide = cbi_basis_column(basis, CBI_COLUMN_RELEVANCE)[j] < DETAIL_RELEVANCE;
        double pattern = is_wide ? residual_pattern(fit, j) : 0;
        found = pattern > most ? j : found;
        most = fmax(pattern, most);
    }
    if (found == SIZE_MAX) {
        return false;
    }
    double *logarithm = &cbi_basis_column(basis, CBI_COLUMN_LOG_RELEVANCE)[found];
    double before = evidence(fit), old = *logarithm;
    *logarithm += log(DETAIL_RELEVANCE / cbi_basis_column(basis, CBI_COLUMN_RELEVANCE)[found]);
    cbi_basis_draw_atoms(basis, fit->features, arena);
    cbi_arena rest = arena;
    regress(fit, &rest);
    if (evidence(fit) < before - DETAIL_DOUBT) {
        *logarithm = old;
        cbi_basis_draw_atoms(basis, fit->features, arena);
    }
    return true;
}

/* Adds, for each column, the sum over points i and atoms j of pull_ij (point_i - atom_j)^2. */
static void add_distances(const cbi_basis *basis, cbi_matrix pulls, cbi_matrix points, double *sums,
                          cbi_arena arena) {
    size_t count = basis->atom_count, dim = basis->dim;
    cbi_matrix crossed = cbi_matrix_take(&arena, count, dim);
    double *of_atom = cbi_arena_take(&arena, count);
    cbi_dense_multiply(crossed, 0, 1, pulls, CBI_TRANSPOSED, points, CBI_PLAIN);
    cbi_zero(of_atom, count);
    for (size_t i = 0; i < pulls.rows; i++) {
        const double *pull = cbi_matrix_row(pulls, i), *point = cbi_matrix_row(points, i);
        double of_point = 0;
        cbi_vector()->add_scaled(of_atom, 1, pull, count);
        for (size_t j = 0; j < count; j += 4) {
            of_point += (pull[j] + pull[j + 1]) + (pull[j + 2] + pull[j + 3]);
        }
        for (size_t c = 0; c < dim; c++) {
            sums[c] += of_point * point[c] * point[c];
        }
    }
    for (size_t j = 0; j < count; j++) {
        for (size_t c = 0; c < dim; c++) {
            double atom = basis->atoms.data[j * dim + c];
            sums[c] += atom * (of_atom[j] * atom - 2 * cbi_matrix_row(crossed, j)[c]);
        }
    }
}

static void add_rows(const metric_fit *fit, double *sums, cbi_arena arena) {
    size_t count = fit->basis->atom_count;
    cbi_matrix pulls = cbi_matrix_take(&arena, ATOM_CANDIDATES, count), of_atoms = fit->covariance;
    of_atoms.columns = count;
    for (size_t first = 0; first < fit->features.rows; first += pulls.rows) {
        cbi_matrix block = fit->features;
        block.values = cbi_matrix_row(block, first);
        block.rows = pulls.rows = cbi_min(pulls.rows, block.rows - first);
        cbi_dense_multiply(pulls, 0, 1, block, CBI_PLAIN, of_atoms, CBI_PLAIN);
        for (size_t i = 0; i < block.rows; i++) {
            double *pull = cbi_matrix_row(pulls, i);
            cbi_vector()->add_scaled(pull, -fit->seen.precisions[first + i] - 1, pull, count);
            cbi_vector()->add_scaled(pull, fit->residuals[first + i], fit->mean, count);
            cbi_vector()->multiply(pull, pull, cbi_matrix_row(block, i), count);
        }
        cbi_matrix points = {block.values + count + 1, block.rows, fit->basis->dim, block.stride};
        add_distances(fit->basis, pulls, points, sums, arena);
    }
}

/* The prior's precision is K / v. Only the lower half is summed, which drops the factor 1/2. */
static void add_atoms(const metric_fit *fit, double *sums, cbi_arena arena) {
    const cbi_basis *basis = fit->basis;
    size_t count = basis->atom_count;
    cbi_matrix pulls = cbi_matrix_take(&arena, count, count);
    for (size_t i = 0; i < count; i++) {
        cbi_copy(cbi_matrix_row(pulls, i), cbi_matrix_row(fit->regression.prior, i), count);
    }
    if (!cbi_dense_cholesky(pulls)) {
        return;
    }
    cbi_dense_cholesky_invert(pulls);
    for (size_t i = 0; i < count; i++) {
        double *pull = cbi_matrix_row(pulls, i);
        for (size_t j = 0; j < count; j++) {
            double second_moment =
                fit->mean[i] * fit->mean[j] + cbi_matrix_row(fit->covariance, i)[j];
            pull[j] = (pull[j] - second_moment) * cbi_matrix_row(fit->regression.prior, i)[j];
        }
    }
    add_distances(basis, pulls, (cbi_matrix){basis->atoms.data, count, basis->dim, basis->dim},
                  sums, arena);
}

static void step_relevances(const metric_fit *fit, cbi_arena arena) {
    cbi_basis *basis = fit->basis;
    double *sums = cbi_arena_take(&arena, basis->dim);
    cbi_zero(sums, basis->dim);
    add_rows(fit, sums, arena);
    add_atoms(fit, sums, arena);
    for (size_t j = 0; j < basis->dim; j++) {
        double relevance = cbi_basis_column(basis, CBI_COLUMN_RELEVANCE)[j];
        double *logarithm = &cbi_basis_column(basis, CBI_COLUMN_LOG_RELEVANCE)[j];
        double *step = &cbi_basis_column(basis, CBI_COLUMN_STEP)[j];
        double gradient = -relevance * relevance * sums[j] - RELEVANCE_PRECISION * *logarithm;
        double length = *step == 0             ? MOST_METRIC_STEP / METRIC_STEP_GROWTH
                        : gradient * *step > 0 ? fabs(*step) * METRIC_STEP_GROWTH
                                               : fabs(*step) / 2;
        length = cbi_clamp(length, LEAST_METRIC_STEP, MOST_METRIC_STEP);
        *logarithm = cbi_clamp(*logarithm + length * cbi_clamp(gradient, -1, 1), -10, 10);
        *step = gradient < 0 ? -length : length;
    }
}

/* Each column's variance leans on that of all the columns together. */
static void step_variances(const metric_fit *fit) {
    cbi_basis *basis = fit->basis;
    double *variances = cbi_basis_column(basis, CBI_COLUMN_VARIANCE);
    size_t first = basis->atom_count + 1;
    basis->amplitude = cbi_group_variance(
        cbi_regression_group(&fit->regression, fit->covariance, fit->mean, 0, basis->atom_count),
        basis->amplitude, FIRST_AMPLITUDE);
    cbi_group_evidence all = {0};
    for (size_t j = 0; j < basis->dim; j++) {
        cbi_group_evidence one =
            cbi_regression_group(&fit->regression, fit->covariance, fit->mean, first + j, 1);
        all.square += variances[j] * one.square;
        all.determined += one.determined;
    }
    double pooled = cbi_clamp(cbi_group_variance(all, 1, 1), 1e-3, 1e3);
    for (size_t j = 0; j < basis->dim; j++) {
        cbi_group_evidence one =
            cbi_regression_group(&fit->regression, fit->covariance, fit->mean, first + j, 1);
        variances[j] = cbi_clamp(cbi_group_variance(one, variances[j], pooled), 1e-6, 1e6);
    }
}

void cbi_basis_fit_metric(cbi_basis *basis, cbi_matrix features, cbi_observations seen,
                          cbi_arena arena) {
    metric_fit fit = {basis, features, .seen = seen};
    if (basis->atom_count == 0 || features.rows < LEAST_METRIC_ROWS) {
        return;
    }
    size_t steps = features.rows > METRIC_KNOWN ? LATE_METRIC_STEPS : METRIC_STEPS;
    for (size_t step = 0; step < steps; step++) {
        cbi_arena rest = arena;
        regress(&fit, &rest);
        if (step == 0 && try_detail(&fit, arena)) {
            rest = arena;
            regress(&fit, &rest);
        }
        step_relevances(&fit, rest);
        step_variances(&fit);
        if (step + 1 < steps) {
            cbi_basis_apply_metric(basis, features, arena);
        }
    }
    cbi_basis_draw_atoms(basis, features, arena);
}
