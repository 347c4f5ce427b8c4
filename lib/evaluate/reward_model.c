/* mean(x, a) = (shared + difference_a) . (1, scaled x, position), fitted on one fold of the rounds
 * to predict the other, and the other way round.
 *
 * The fit is coordinate descent on ridge regression, O(rounds x columns) a sweep. Each column's
 * ridge is estimated from how far its effects stand out from noise (empirical Bayes), so that with
 * rare clicks the model falls back on the mean reward and adds no variance of its own. */
#include "evaluate/reward_model.h"

#include <math.h>
#include <stdlib.h>

#include "core/random.h"
#include "evaluate/constants.h"

typedef struct training {
    size_t count;
    size_t *arms;
    double *columns; /* width x count */
    double *residuals;
    double *products, *squares; /* for each arm: the column with the residuals, and with itself */
} training;

static double dot(const double *x, const double *y, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += x[i] * y[i];
    }
    return sum;
}

static size_t step_for(size_t count, size_t most) {
    return cbi_max(1, (count + most - 1) / most);
}

/* Each pair of neighbours is split by a hash. A regular split would fall in step with a logger that
 * rotates its arms, and each fold would then know only the arms that the other lacks. */
static size_t fold_of(size_t index) {
    return (size_t)(index + cbi_random_peek(&(cbi_random){0}, index / CBI_FOLDS)) % CBI_FOLDS;
}

static void scale_round(cbi_reward_model *model, const cb_log *log, size_t index) {
    model->features[0] = 1;
    cbi_scaler_apply(&model->scaler, cbi_log_values(log, index), model->features + 1);
    double position = (double)cbi_log_position(log, index);
    model->features[model->width - 1] = position / (position + 1);
}

/* Refits one column's effect in each group; effects[g * stride] is that of group g. Rows belong to
 * their arms' groups, or with no arms all to one. */
static void fit_effects(training *rows, const double *column, const size_t *arms,
                        size_t group_count, double *effects, size_t stride) {
    double *products = rows->products, *squares = rows->squares;
    double noise = dot(rows->residuals, rows->residuals, rows->count) / (double)rows->count;
    cbi_zero(products, group_count);
    cbi_zero(squares, group_count);
    for (size_t i = 0; i < rows->count; i++) {
        size_t group = arms ? arms[i] : 0;
        rows->residuals[i] += effects[group * stride] * column[i];
        products[group] += column[i] * rows->residuals[i];
        squares[group] += column[i] * column[i];
    }

    /* E[product^2 / square] = noise + square x the variance of the effects. */
    double excess = 0, total = 0;
    for (size_t group = 0; group < group_count; group++) {
        if (squares[group] > 0) {
            excess += products[group] * products[group] / squares[group] - noise;
            total += squares[group];
        }
    }
    for (size_t group = 0; group < group_count; group++) {
        bool stands_out = excess > 0 && squares[group] > 0;
        effects[group * stride] =
            stands_out ? products[group] / (squares[group] + noise * total / excess) : 0;
    }
    for (size_t i = 0; i < rows->count; i++) {
        rows->residuals[i] -= effects[(arms ? arms[i] : 0) * stride] * column[i];
    }
}

static void fit_weights(const cbi_reward_model *model, training *rows, double *weights) {
    /* The mean is not shrunk, so that a shift of the rewards shifts the model alike. */
    const double *ones = rows->columns;
    double mean = dot(ones, rows->residuals, rows->count) / dot(ones, ones, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        rows->residuals[i] -= mean * ones[i];
    }
    for (int sweep = 0; sweep < CBI_REWARD_SWEEPS; sweep++) {
        for (size_t j = 0; j < model->width; j++) {
            const double *column = rows->columns + j * rows->count;
            fit_effects(rows, column, NULL, 1, weights + j, 1);
            if (j < model->arm_width) {
                fit_effects(rows, column, rows->arms, model->arm_count + 1,
                            weights + model->width + j, model->arm_width);
            }
        }
    }
    weights[0] += mean;
}

static cb_status fit_fold(cbi_reward_model *model, const cb_log *log, size_t fold) {
    size_t pairs = log->size / CBI_FOLDS,
           step = step_for(pairs, CBI_REWARD_MOST_VALUES / model->width);
    size_t count = pairs / step, groups = model->arm_count + 1;
    if (count == 0) {
        return CB_OK;
    }
    training rows = {.count = count, .arms = cbi_allocate(count, sizeof *rows.arms)};
    size_t values = (model->width + 1) * count + 2 * groups;
    rows.columns = rows.arms ? cbi_allocate(values, sizeof *rows.columns) : NULL;
    if (!rows.columns) {
        free(rows.arms);
        return CB_ERROR_MEMORY;
    }
    rows.residuals = rows.columns + model->width * count;
    rows.products = rows.residuals + count;
    rows.squares = rows.products + groups;

    cbi_random random = {1};
    for (size_t i = 0; i < count; i++) {
        size_t index = (i * step + cbi_random_below(&random, step)) * CBI_FOLDS;
        index += fold_of(index) == fold;
        scale_round(model, log, index);
        double root = sqrt(cbi_round_weight(&log->entries[index].round));
        for (size_t j = 0; j < model->width; j++) {
            rows.columns[j * count + i] = root * model->features[j];
        }
        /* Arms that the target lacks share the row that later holds the blend. */
        rows.arms[i] = cbi_min(log->entries[index].round.arm, model->arm_count);
        rows.residuals[i] = root * log->entries[index].reward;
    }
    fit_weights(model, &rows, model->weights[fold]);
    free(rows.arms);
    free(rows.columns);
    return CB_OK;
}

cb_status cbi_reward_model_fit(cbi_reward_model *model, const cb_log *log, size_t arm_count) {
    size_t dim = log->shape.context_dim;
    model->arm_count = arm_count;
    model->width = dim + 2;
    model->arm_width =
        arm_count > 0 ? cbi_min(model->width, CBI_REWARD_MOST_VALUES / (arm_count + 1)) : 0;

    /* The features' block first serves as the scaler's workspace. */
    model->features =
        cbi_allocate(cbi_padded(dim) + CBI_REWARD_SCALER_ROWS, sizeof *model->features);
    if (!model->features) {
        return CB_ERROR_MEMORY;
    }
    CBI_TRY(cbi_scaler_init(&model->scaler, dim));
    size_t step = step_for(log->size, CBI_REWARD_SCALER_ROWS);
    cbi_scaler_fit(&model->scaler, 0, dim, cbi_log_values(log, 0), (log->size + step - 1) / step,
                   step * cbi_round_length(&log->shape), model->features);

    for (size_t fold = 0; fold < CBI_FOLDS; fold++) {
        model->weights[fold] =
            cbi_allocate(model->width + (arm_count + 1) * model->arm_width, sizeof(double));
        if (!model->weights[fold]) {
            return CB_ERROR_MEMORY;
        }
        CBI_TRY(fit_fold(model, log, fold));
    }
    return CB_OK;
}

void cbi_reward_model_release(cbi_reward_model *model) {
    cbi_scaler_release(&model->scaler);
    free(model->features);
    for (size_t fold = 0; fold < CBI_FOLDS; fold++) {
        free(model->weights[fold]);
    }
}

void cbi_reward_model_blend(cbi_reward_model *model, const size_t *arms, size_t count) {
    for (size_t fold = 0; fold < CBI_FOLDS; fold++) {
        double *rows = model->weights[fold] + model->width;
        double *blend = rows + model->arm_count * model->arm_width;
        cbi_zero(blend, model->arm_width);
        for (size_t i = 0; i < count; i++) {
            const double *row = rows + (arms ? arms[i] : i) * model->arm_width;
            for (size_t j = 0; j < model->arm_width; j++) {
                blend[j] += row[j] / (double)count;
            }
        }
    }
}

void cbi_reward_model_open(cbi_reward_model *model, const cb_log *log, size_t index) {
    const double *weights = model->weights[fold_of(index)];
    scale_round(model, log, index);
    model->shared_mean = dot(weights, model->features, model->width);
    model->arm_weights = weights + model->width;
}

static double mean_of_row(const cbi_reward_model *model, size_t row) {
    return model->shared_mean +
           dot(model->arm_weights + row * model->arm_width, model->features, model->arm_width);
}

double cbi_reward_model_mean(const cbi_reward_model *model, size_t arm) {
    return arm < model->arm_count ? mean_of_row(model, arm) : model->shared_mean;
}

double cbi_reward_model_blend_mean(const cbi_reward_model *model) {
    return mean_of_row(model, model->arm_count);
}
