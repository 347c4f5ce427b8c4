#include "engine/payoff.h"

#include "algebra/regression.h"
#include "algebra/vector.h"

/* It takes so many rounds that paid, and as many runs of rounds that did not. */
enum { FEWEST_WINS = 4 };

/* The latest rounds that paid which a fit reads; its steps; and the most columns. */
enum { MOST_WINS = 512, STEPS = 5, MOST_COLUMNS = 128 };

/* The slope must be so many of its standard errors. */
static const double LEAST_SLOPE_ERRORS = 2.5;

/* The line may leave at most this share of the square of the rewards' spread. */
static const double MOST_MISFIT = 0.3;

/* At no context is the slope less than this share of the usual one. */
static const double LEAST_SLOPE_SHARE = 0.1;

/* Variances, over the rewards' mean square: of the noise at least, of the weight of a column that
 * shows nothing, and of the two weights that are free. */
static const double LEAST_NOISE = 1e-5, IDLE_VARIANCE = 1e-4, FREE_VARIANCE = 1e4;

/* A column counts as at most so many spreads from its centre. */
static const double FARTHEST_COLUMN = 100;

/* The weights are those of 1 and the columns, and then of the action times each. */
static size_t size_of(const cbi_payoff_model *model) {
    return 2 * (1 + model->dim);
}

static double *weights_of(const cbi_payoff_model *model) {
    return model->values.data + 2 * model->dim;
}

static double scaled(const cbi_payoff_model *model, const double *context, size_t column) {
    const double *centres = model->values.data, *inverses = centres + model->dim;
    return cbi_clamp((context[column] - centres[column]) * inverses[column], -FARTHEST_COLUMN,
                     FARTHEST_COLUMN);
}

cbi_payoff cbi_payoff_at(const cbi_payoff_model *model, const double *context) {
    const double *offsets = weights_of(model), *slopes = offsets + 1 + model->dim;
    cbi_payoff payoff = {offsets[0], slopes[0]};
    for (size_t j = 0; context && j < model->dim; j++) {
        payoff.offset += offsets[1 + j] * scaled(model, context, j);
        payoff.slope += slopes[1 + j] * scaled(model, context, j);
    }
    payoff.slope =
        payoff.slope / slopes[0] > LEAST_SLOPE_SHARE ? payoff.slope : LEAST_SLOPE_SHARE * slopes[0];
    return payoff;
}

/* While it is fitted, actions and rewards are scaled too. */
typedef struct payoff_fit {
    cbi_payoff_model *model;
    const double *wins[MOST_WINS];
    size_t count, action_column;
    double centre, spread, unit; /* of the actions, and of the rewards */
    double *variances, noise, most_noise, slope_variance;
} payoff_fit;

static void measure(const payoff_fit *fit, size_t column, double *centre, double *spread) {
    *centre = *spread = 0;
    for (size_t i = 0; i < fit->count; i++) {
        *centre += (fit->wins[i][column] - *centre) / (double)(i + 1);
    }
    for (size_t i = 0; i < fit->count; i++) {
        *spread += fabs(fit->wins[i][column] - *centre) / (double)fit->count;
    }
}

/* Returns the round's target. */
static double fill_row(const payoff_fit *fit, const double *kept, double *row) {
    size_t half = 1 + fit->model->dim;
    double action = (kept[fit->action_column] - fit->centre) / fit->spread;
    for (size_t j = 0; j < half; j++) {
        row[j] = j == 0 ? 1 : scaled(fit->model, kept + CBI_KEPT_POINT, j - 1);
        row[half + j] = action * row[j];
    }
    return cbi_clamp(kept[CBI_KEPT_GIVEN] / fit->unit, -FARTHEST_COLUMN, FARTHEST_COLUMN);
}

/* The errors count as if they had Student's law with four degrees, after the first step. */
static double sum_errors(const payoff_fit *fit, bool is_robust, cbi_regression *regression,
                         double *row) {
    double squares = 0;
    for (size_t i = 0; i < fit->count; i++) {
        row = regression ? cbi_regression_row(regression) : row;
        double target = fill_row(fit, fit->wins[i], row), error = target;
        for (size_t j = 0; j < size_of(fit->model); j++) {
            error -= row[j] * weights_of(fit->model)[j];
        }
        double weight = is_robust ? 5 / (4 + error * error / fit->noise) : 1;
        squares += weight * error * error;
        if (regression) {
            cbi_regression_add(regression, weight / fit->noise, target);
        }
    }
    return squares;
}

static void step(payoff_fit *fit, bool is_robust, cbi_arena arena) {
    size_t size = size_of(fit->model), slope = size / 2;
    double *weights = weights_of(fit->model), determined = 0;
    cbi_regression regression = cbi_regression_take(&arena, size);
    for (size_t i = 0; i < size; i++) {
        cbi_matrix_row(regression.prior, i)[i] =
            1 / (i % slope == 0 ? FREE_VARIANCE : fit->variances[i]);
    }
    sum_errors(fit, is_robust, &regression, NULL);
    cbi_regression_solve(&regression, weights);
    cbi_matrix covariance = cbi_regression_covariance(&regression, &arena);
    for (size_t i = 0; i < size; i++) {
        cbi_group_evidence one = cbi_regression_group(&regression, covariance, weights, i, 1);
        fit->variances[i] = cbi_group_variance(one, fit->variances[i], IDLE_VARIANCE);
        determined += one.determined;
    }
    double squares = sum_errors(fit, is_robust, NULL, cbi_arena_take(&arena, size));
    fit->noise = fmax(squares / fmax((double)fit->count - determined, 1), LEAST_NOISE);
    fit->slope_variance = cbi_matrix_row(covariance, slope)[slope];
}

static cb_status solve(payoff_fit *fit) {
    cbi_payoff_model *model = fit->model;
    size_t size = size_of(model), half = size / 2;
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_array_reserve(&model->values, 2 * model->dim + cbi_padded(size)));
    CBI_TRY(cbi_arena_open(
        &scratch, cbi_regression_workspace(size) + cbi_matrix_workspace(size + 2, size), &arena));
    for (size_t j = 0; j < model->dim; j++) {
        double spread = 0;
        measure(fit, CBI_KEPT_POINT + j, &model->values.data[j], &spread);
        model->values.data[model->dim + j] = spread > 1e-100 ? 1 / spread : 0;
    }
    fit->variances = cbi_arena_take(&arena, size);
    for (size_t i = 0; i < size; i++) {
        fit->variances[i] = (i < half ? 1 : 0.01) / (double)half;
    }
    for (size_t i = 0; i < STEPS; i++) {
        step(fit, i > 0, arena);
    }
    cbi_scratch_release(&scratch);
    double *weights = weights_of(model);
    model->is_found = fabs(weights[half]) > LEAST_SLOPE_ERRORS * sqrt(fit->slope_variance) &&
                      fit->noise < fit->most_noise;
    for (size_t j = 0; j < half; j++) {
        weights[half + j] *= fit->unit / fit->spread;
        weights[j] = fit->unit * weights[j] - weights[half + j] * fit->centre;
        model->is_found &= fabs(weights[j]) < 1e120 && fabs(weights[half + j]) < 1e120;
    }
    return CB_OK;
}

cb_status cbi_payoff_fit(cbi_payoff_model *model, const cbi_window *window, const cb_space *box) {
    payoff_fit fit = {model, .action_column = CBI_KEPT_POINT + window->context_width,
                      .noise = 0.03};
    size_t losses = 0;
    bool has_won = false;
    for (size_t i = window->rounds.count; i-- > window->pooled;) {
        const double *row = cbi_history_row(&window->rounds, i);
        bool counts = cbi_window_counts(window, row);
        losses += counts && row[CBI_KEPT_GIVEN] == 0 && has_won;
        has_won = counts ? row[CBI_KEPT_GIVEN] != 0 : has_won;
        if (counts && row[CBI_KEPT_GIVEN] != 0 && fit.count < MOST_WINS) {
            fit.wins[fit.count++] = row;
        }
    }
    double centre = 0;
    measure(&fit, fit.action_column, &fit.centre, &fit.spread);
    measure(&fit, CBI_KEPT_GIVEN, &centre, &fit.unit);
    if (cbi_min(fit.count, losses) < FEWEST_WINS || !(fit.unit > 1e-100) ||
        !(fit.spread > 1e-9 * (box->upper[0] - box->lower[0]))) {
        return CB_OK;
    }
    double total = hypot(fit.unit, centre);
    fit.most_noise = MOST_MISFIT * (fit.unit / total) * (fit.unit / total) + 2 * LEAST_NOISE;
    fit.unit = total;
    model->dim = cbi_min(window->context_width, MOST_COLUMNS);
    return solve(&fit);
}

void cbi_payoff_transfer(cbi_archive *archive, cbi_payoff_model *model, size_t width) {
    cbi_archive_flag(archive, &model->is_found);
    if (model->is_found) {
        cbi_archive_size(archive, &model->dim, width, "count of the payoff's columns");
        cbi_archive_array(archive, &model->values, 2 * model->dim + size_of(model));
    }
    if (model->is_found && cbi_archive_checking(archive)) {
        cbi_archive_check(archive, weights_of(model)[1 + model->dim] != 0, "the payoff's slope");
    }
}
