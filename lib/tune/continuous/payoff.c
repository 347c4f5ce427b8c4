#include "tune/continuous/payoff.h"

#include "algebra/vector.h"
#include "tune/continuous/constants.h"

/* A row is the constant, the raw columns and the scaled ones; then the action, and that times the
 * scaled columns. */
static size_t size_of(const cbi_payoff_model *model) {
    return 2 + 3 * model->dim;
}

static size_t slope_place(const cbi_payoff_model *model) {
    return 1 + 2 * model->dim;
}

static double *weights_of(const cbi_payoff_model *model) {
    return model->values.data + 2 * model->dim;
}

void cbi_payoff_transfer(cbi_archive *archive, cbi_payoff_model *model) {
    cbi_reward_scale_transfer(archive, &model->rewards);
    if (model->dim > 0) {
        cbi_scaler_transfer(archive, &model->scaler);
    }
    cbi_archive_reals(archive, model->values.data, 2 * model->dim + size_of(model));
}

cb_status cbi_payoff_init(cbi_payoff_model *model, const cb_space *space, cbi_archive *saved) {
    model->dim = space->shape.context_dim;
    model->lower = space->lower[0];
    model->length = space->upper[0] - space->lower[0];
    CBI_TRY(model->dim > 0 ? cbi_scaler_init(&model->scaler, model->dim) : CB_OK);
    CBI_TRY(cbi_array_reserve(&model->values, 2 * model->dim + cbi_padded(size_of(model))));
    if (saved) {
        cbi_payoff_transfer(saved, model);
        return saved->status;
    }
    return CB_OK;
}

void cbi_payoff_release(cbi_payoff_model *model) {
    cbi_scaler_release(&model->scaler);
    cbi_array_release(&model->values);
}

size_t cbi_payoff_memory(const cbi_payoff_model *model) {
    return cbi_scaler_memory(&model->scaler) + cbi_array_memory(&model->values);
}

size_t cbi_payoff_workspace(const cbi_payoff_model *model, size_t rows) {
    size_t size = size_of(model);
    return rows == 0 ? cbi_padded(size)
                     : cbi_regression_workspace(size) + cbi_matrix_workspace(size + 2, size) +
                           cbi_padded(rows);
}

static void fill_row(const cbi_payoff_model *model, const double *context, double action,
                     double *row) {
    size_t dim = model->dim;
    const double *means = model->values.data, *inverses = means + dim;
    double *scaled = row + 1 + dim, *sloped = row + slope_place(model);
    cbi_zero(row, cbi_padded(size_of(model)));
    row[0] = 1;
    sloped[0] = (action - model->lower) / model->length;
    sloped[0] = cbi_clamp(sloped[0], -FARTHEST_COLUMN, FARTHEST_COLUMN);
    if (dim > 0) {
        cbi_scaler_apply(&model->scaler, context, scaled);
    }
    for (size_t j = 0; j < dim; j++) {
        row[1 + j] =
            cbi_clamp((context[j] - means[j]) * inverses[j], -FARTHEST_COLUMN, FARTHEST_COLUMN);
        sloped[1 + j] = sloped[0] * scaled[j];
    }
}

cbi_payoff cbi_payoff_at(const cbi_payoff_model *model, const double *context, cbi_arena arena) {
    const double *weights = weights_of(model);
    double *row = cbi_arena_take(&arena, size_of(model)), level = 0, slope = 0;
    size_t first = slope_place(model);
    fill_row(model, context, model->lower + model->length, row);
    for (size_t i = 0; i < size_of(model); i++) {
        *(i < first ? &level : &slope) += weights[i] * row[i];
    }
    slope = slope * weights[first] > LEAST_SLOPE_SHARE * weights[first] * weights[first]
                ? slope
                : LEAST_SLOPE_SHARE * weights[first];
    slope *= model->rewards.unit / model->length;
    return (cbi_payoff){level * model->rewards.unit - slope * model->lower, slope};
}

static void scale_columns(cbi_payoff_model *model, cbi_matrix rows, cbi_arena arena) {
    if (model->dim > 0) {
        cbi_scaler_fit(&model->scaler, 0, model->dim, rows.values, rows.rows, rows.stride,
                       cbi_arena_take(&arena, rows.rows));
    }
    for (size_t j = 0; j < model->dim; j++) {
        double mean = 0, distance = 0;
        for (size_t i = 0; i < rows.rows; i++) {
            mean += (cbi_matrix_row(rows, i)[j] - mean) / (double)(i + 1);
        }
        for (size_t i = 0; i < rows.rows; i++) {
            distance += fabs(cbi_matrix_row(rows, i)[j] - mean) / (double)rows.rows;
        }
        model->values.data[j] = mean;
        model->values.data[model->dim + j] = distance > 1e-140 ? 1 / fmax(distance, 1e-140) : 0;
    }
}

typedef struct payoff_fit {
    cbi_payoff_model *model;
    const cbi_kept *kept;
    double *variances, noise;
    double slope_variance;
} payoff_fit;

/* The weighted sum of squared errors, and of weights. Adds the rows to a regression, if given. */
static double sum_errors(const payoff_fit *fit, bool is_robust, cbi_regression *regression,
                         double *row, double *count) {
    const cbi_payoff_model *model = fit->model;
    double squares = 0;
    size_t used = 0;
    for (size_t i = fit->kept->rows.rows; i-- > 0 && used < PAYOFF_ROWS;) {
        const double *values = cbi_matrix_row(fit->kept->rows, i);
        if (cbi_kept_reward(fit->kept, i) == 0) {
            continue;
        }
        row = regression ? cbi_regression_row(regression) : row;
        fill_row(model, values, values[model->dim], row);
        double reward = cbi_kept_reward(fit->kept, i);
        double target = cbi_reward_scaled(&model->rewards, reward);
        double error = target - cbi_vector()->dot(row, weights_of(model), size_of(model));
        double weight =
            fit->kept->weights[i] * (is_robust ? cbi_robust_weight(error, fit->noise) : 1);
        squares += weight * error * error;
        *count += fit->kept->weights[i];
        used++;
        if (regression) {
            cbi_regression_add(regression, weight / fit->noise, target);
        }
    }
    return squares;
}

static void step(payoff_fit *fit, bool is_robust, cbi_arena arena) {
    size_t size = size_of(fit->model), slope = slope_place(fit->model);
    double *weights = weights_of(fit->model), count = 0, determined = 0;
    cbi_regression regression = cbi_regression_take(&arena, size);
    for (size_t i = 0; i < size; i++) {
        cbi_matrix_row(regression.prior, i)[i] =
            1 / (i == 0 || i == slope ? FREE_VARIANCE : fit->variances[i]);
    }
    sum_errors(fit, is_robust, &regression, NULL, &count);
    cbi_regression_solve(&regression, weights);
    cbi_matrix covariance = cbi_regression_covariance(&regression, &arena);
    for (size_t i = 0; i < size; i++) {
        cbi_group_evidence one = cbi_regression_group(&regression, covariance, weights, i, 1);
        fit->variances[i] = cbi_group_variance(one, fit->variances[i], IDLE_VARIANCE);
        determined += one.determined;
    }
    count = 0;
    double squares = sum_errors(fit, is_robust, NULL, cbi_arena_take(&arena, size), &count);
    fit->noise = fmax(squares / fmax(count - determined, 1), LEAST_NOISE);
    fit->slope_variance = cbi_matrix_row(covariance, slope)[slope];
}

double cbi_payoff_fit(cbi_payoff_model *model, const cbi_kept *kept, cbi_arena arena) {
    size_t wins = 0;
    for (size_t i = 0; i < kept->rows.rows; i++) {
        wins += cbi_kept_reward(kept, i) != 0;
    }
    if (wins < TELLING_ROUNDS || kept->rows.rows - wins < TELLING_ROUNDS) {
        return 0;
    }
    model->rewards = cbi_reward_scale_of(kept, false, arena);
    if (model->rewards.unit == 0) {
        return 0;
    }
    model->rewards.unit *= sqrt((double)kept->rows.rows / (double)wins);
    scale_columns(model, kept->rows, arena);
    payoff_fit fit = {model, kept, cbi_arena_take(&arena, size_of(model)), FIRST_NOISE / 10, 0};
    for (size_t i = 0; i < size_of(model); i++) {
        fit.variances[i] = 1 / (double)size_of(model);
    }
    for (size_t i = 0; i < PAYOFF_STEPS; i++) {
        step(&fit, i > 0, arena);
    }
    double slope = weights_of(model)[slope_place(model)];
    return fabs(slope) > TELLING_SLOPE * sqrt(fit.slope_variance) ? copysign(1, slope) : 0;
}
