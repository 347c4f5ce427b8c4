/* The linear model: ridge regression on features x(s), with T'T = (lambda I + sum x x')^-1.
 *
 * Under adapt=off the raw features are the point itself. Under adapt=on they gain an intercept,
 * and an action's coordinates are crossed with the context, without which the best action could
 * not depend on it. The kernel's bias and trend are then the prior variances of the two parts. */
#include <math.h>

#include "model/kinds.h"

size_t cbi_linear_feature_count(const cbi_model_settings *settings) {
    if (settings->fourier.count > 0) {
        return settings->fourier.count + (settings->adapts ? 1 : 0);
    }
    return settings->adapts ? (settings->context_dim + 1) * (settings->action_dim + 1)
                            : cbi_point_dim(settings);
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

void cbi_linear_features(const cbi_model_settings *settings, const double *point, double *row) {
    size_t count = settings->feature_count;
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
}

void cbi_linear_constant(const cbi_model_settings *settings, double *weights) {
    size_t count = settings->feature_count;
    cbi_zero(weights, cbi_padded(count));
    weights[settings->fourier.count > 0 ? count - 1 : settings->context_dim] =
        1 / sqrt(settings->context_kernel.bias);
}

void cbi_linear_start(cbi_model *model) {
    model->size = model->settings->feature_count;
    cbi_ridge_reset(&model->ridge, model->size, model->settings->lambda);
}
