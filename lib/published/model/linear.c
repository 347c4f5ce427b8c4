/* The linear model: ridge regression on features x(s), with T'T = (lambda I + sum x x')^-1.
 *
 * Under adapt=off the raw features are the point itself. Under adapt=on they gain an intercept,
 * and an action's coordinates are crossed with the context, without which the best action could
 * not depend on it. The kernel's bias and trend are then the prior variances of the two parts. */
#include <math.h>

#include "algebra/vector.h"
#include "published/model/batch_fit.h"

static cb_status configure(cbi_model_settings *settings, const cb_options *options,
                           cbi_archive *saved) {
    if (cbi_option_integer(options, CBI_OPT_FEATURES) == CBI_FEATURES_FOURIER) {
        cbi_fourier_plan plan =
            cbi_fourier_plan_of(options, settings->context_dim, settings->action_dim);
        CBI_TRY(cbi_check_size("feature_count", plan.count, 1, CB_MAX_MODEL_SIZE - 1));
        CBI_TRY(cbi_fourier_init(&settings->fourier, &plan, saved));
        settings->feature_count = settings->fourier.count + settings->adapts;
    } else {
        CBI_TRY(cbi_options_forbid(options, CBI_TAKES(FEATURE_COUNT) | CBI_TAKES(FEATURE_SCALE),
                                   "without features=fourier"));
        settings->feature_count = settings->adapts
                                      ? (settings->context_dim + 1) * (settings->action_dim + 1)
                                      : cbi_point_dim(settings);
    }
    CBI_TRY(cbi_options_forbid(options, settings->adapts ? 0 : CBI_TAKES(HISTORY),
                               "by a linear model with adapt=off"));
    return cbi_check_size("the number of a linear model's features", settings->feature_count, 0,
                          CB_MAX_MODEL_SIZE);
}

static void cross_features(const cbi_model_settings *settings, const double *point, double *row) {
    size_t dim = settings->context_dim;
    double slope = sqrt(settings->context_kernel.trend);
    for (size_t j = 0; j < dim; j++) {
        row[j] = slope * point[j];
    }
    row[dim] = sqrt(settings->context_kernel.bias);
    for (size_t i = 0; i < settings->action_dim; i++) {
        for (size_t j = 0; j <= dim; j++) {
            row[(i + 1) * (dim + 1) + j] = point[dim + i] * row[j];
        }
    }
}

static void locate(const cbi_model *model, const double *point, cbi_projection *projection) {
    const cbi_model_settings *settings = model->settings;
    size_t count = settings->feature_count;
    double *row = projection->row;
    if (count > 0) {
        cbi_zero(row + cbi_padded(count) - CBI_GROUP, CBI_GROUP);
    }
    if (settings->fourier.count > 0) {
        cbi_fourier_apply(&settings->fourier, point, row);
        if (settings->adapts) {
            row[count - 1] = sqrt(settings->context_kernel.bias);
        }
    } else if (settings->adapts) {
        cross_features(settings, point, row);
    } else {
        cbi_copy(row, point, count);
    }
    projection->prior = cbi_vector()->dot(row, row, count);
}

static void constant_row(const cbi_model *model, double *row) {
    const cbi_model_settings *settings = model->settings;
    cbi_zero(row, cbi_padded(model->size));
    row[settings->fourier.count > 0 ? model->size - 1 : settings->context_dim] =
        1 / sqrt(settings->context_kernel.bias);
}

static cb_status reserve(cbi_model *model, size_t size) {
    return cbi_ridge_reserve(&model->ridge, size);
}

/* A model holds no prior until its first sample, so that unplayed arms take no memory. */
static void fit(cbi_model *model, cbi_matrix samples, cbi_arena arena) {
    model->size = model->settings->feature_count;
    cbi_ridge_reset(&model->ridge, model->size, model->settings->lambda);
    cbi_batch_fit_into(model, samples, arena);
}

static void learn(cbi_model *model, const double *sample, const cbi_projection *seen,
                  cbi_random *random, cbi_arena arena) {
    (void)random;
    if (model->size == 0) {
        fit(model, (cbi_matrix){0}, arena);
        seen = NULL;
    }
    cbi_projection own = cbi_projection_take(&arena, model->size);
    if (!seen && !model->training->defers) {
        cbi_model_see(model, sample + CBI_SAMPLE_POINT, &own);
    }
    cbi_model_update(model, sample, seen ? seen : &own, false, arena);
}

static void transfer(cbi_archive *archive, cbi_model *model) {
    cbi_archive_check(archive, model->size == 0 || model->size == model->settings->feature_count,
                      "size of a model");
    cbi_ridge_transfer(archive, &model->ridge, model->size);
}

const cbi_model_ops cbi_linear_model = {
    .has_ridge = true,
    .configure = configure,
    .locate = locate,
    .constant_row = constant_row,
    .information = cbi_information_of_ridge,
    .effective_dimension = cbi_dimension_of_ridge,
    .reserve = reserve,
    .learn = learn,
    .fit = fit,
    .transfer = transfer,
};
