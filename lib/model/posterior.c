/* Reading a model: the formulas of model.h. */
#include <math.h>

#include "algebra/vector.h"
#include "model/kinds.h"

/* Below this |x|^2 a point is so far from every atom that its width is the prior's to the last
 * bit. Narrow kernels make most candidates so, and as they all tie, none can be pruned. */
#define FAR_FROM_ALL 1e-60

cbi_projection cbi_projection_take(double **workspace, size_t length) {
    cbi_projection projection = {0};
    projection.row = cbi_take(workspace, length);
    projection.whitened = cbi_take(workspace, length);
    projection.posterior = cbi_take(workspace, length);
    return projection;
}

void cbi_model_locate(const cbi_model *model, const double *point, cbi_projection *projection) {
    const cbi_model_settings *settings = model->settings;
    if (settings->kind == CBI_MODEL_LINEAR) {
        cbi_linear_features(settings, point, projection->row);
        projection->prior =
            cbi_vector()->dot(projection->row, projection->row, settings->feature_count);
    } else {
        cbi_atoms_row(&model->atoms, settings, point, projection->row, projection->whitened);
        projection->prior = cbi_point_prior(settings, point);
    }
}

static bool is_far_from_all(const cbi_model *model, const double *row) {
    const cbi_model_settings *settings = model->settings;
    if (settings->kind == CBI_MODEL_LINEAR || settings->context_kernel.kind == CBI_KERNEL_LINEAR) {
        return false;
    }
    for (size_t i = 0; i < model->size; i++) {
        if (row[i] * row[i] > FAR_FROM_ALL) {
            return false;
        }
    }
    return true;
}

void cbi_model_project(const cbi_model *model, cbi_projection *const *projections, size_t count) {
    const cbi_vector_ops *ops = cbi_vector();
    const double *rows[CBI_PASS_INPUTS];
    double *whitened[CBI_PASS_INPUTS], *posterior[CBI_PASS_INPUTS];
    size_t waiting = 0;
    for (size_t i = 0; i < count; i++) {
        cbi_projection *projection = projections[i];
        if (is_far_from_all(model, projection->row)) {
            cbi_zero(projection->whitened, cbi_padded(model->size));
            cbi_zero(projection->posterior, cbi_padded(model->size));
        } else {
            rows[waiting] = projection->row;
            whitened[waiting] = projection->whitened;
            posterior[waiting++] = projection->posterior;
        }
        if (waiting == CBI_PASS_INPUTS || (waiting > 0 && i + 1 == count)) {
            if (model->whitener.size > 0) {
                ops->triangle_apply(model->whitener.cells.data, model->size, rows, whitened,
                                    waiting);
            }
            if (model->ridge.factor.size > 0) {
                ops->triangle_apply(model->ridge.factor.cells.data, model->size, rows, posterior,
                                    waiting);
            }
            waiting = 0;
        }
    }
}

void cbi_model_see(const cbi_model *model, const double *point, cbi_projection *projection) {
    cbi_model_locate(model, point, projection);
    cbi_model_project(model, &projection, 1);
}

double cbi_model_mean(const cbi_model *model, const double *row) {
    return cbi_vector()->dot(model->ridge.weights.data, row, model->size);
}

/* What the prior leaves outside the span of the model's rows. */
static double outside_span(const cbi_model *model, const cbi_projection *a, const cbi_projection *b,
                           double prior) {
    if (model->settings->kind == CBI_MODEL_LINEAR && model->size > 0) {
        return 0;
    }
    return (prior - cbi_vector()->dot(a->whitened, b->whitened, model->whitener.size)) /
           model->settings->lambda;
}

static double within_span(const cbi_model *model, const cbi_projection *a,
                          const cbi_projection *b) {
    return cbi_vector()->dot(a->posterior, b->posterior, model->ridge.factor.size);
}

double cbi_model_covariance(const cbi_model *model, const cbi_projection *a,
                            const cbi_projection *b, double prior) {
    return outside_span(model, a, b, prior) + within_span(model, a, b);
}

/* Held between 0 and the prior's against rounding, so that the prior's is a true bound. */
double cbi_model_width(const cbi_model *model, const cbi_projection *projection) {
    double outside = outside_span(model, projection, projection, projection->prior);
    double variance = (outside > 0 ? outside : 0) + within_span(model, projection, projection);
    double most = projection->prior / model->settings->lambda;
    return sqrt(variance < most ? variance : most);
}

/* It is lambda times the covariance with the constant function 1, whose kernel with any point is 1.
 * A Nystrom model sees that function through its atoms, so there this is close and not exact. */
double cbi_model_prior_share(const cbi_model *model, cbi_projection *located, double *workspace) {
    if (model->size == 0) {
        return 1;
    }
    cbi_projection constant = cbi_projection_take(&workspace, model->size);
    if (model->settings->kind == CBI_MODEL_LINEAR) {
        cbi_linear_constant(model->settings, constant.row);
    } else {
        for (size_t i = 0; i < cbi_padded(model->size); i++) {
            constant.row[i] = i < model->size;
        }
    }
    cbi_model_project(model, (cbi_projection *[]){located, &constant}, 2);
    return model->settings->lambda * cbi_model_covariance(model, located, &constant, 1);
}

double cbi_model_information(const cbi_model *model) {
    double whitener = cbi_triangle_log_det(&model->whitener);
    double total = -(double)model->size * log(model->settings->lambda);
    if (model->settings->kind != CBI_MODEL_EXACT) {
        return total + cbi_triangle_log_det(&model->ridge.factor) - whitener;
    }
    for (size_t i = 0; i < model->size; i++) {
        total += log(model->counts.data[i]);
    }
    return total + whitener;
}

double cbi_model_effective_dimension(const cbi_model *model, double *workspace) {
    size_t size = model->size;
    double trace = 0; /* of V^-1, or of (K + lambda / counts)^-1 / counts */
    if (model->settings->kind == CBI_MODEL_EXACT) {
        for (size_t i = 0; i < size; i++) {
            for (size_t j = 0; j <= i; j++) {
                double cell = cbi_triangle_at(&model->whitener, i, j);
                trace += cell * cell / model->counts.data[j];
            }
        }
    } else {
        cbi_matrix factor = cbi_matrix_take(&workspace, size, size);
        cbi_model_whitened_factor(model, factor, workspace);
        trace = cbi_vector()->dot(factor.values, factor.values, size * factor.stride);
    }
    return fmax((double)size - model->settings->lambda * trace, 0);
}

void cbi_model_whitened_factor(const cbi_model *model, cbi_matrix factor, double *workspace) {
    cbi_triangle_unpack(&model->ridge.factor, factor);
    if (model->settings->kind == CBI_MODEL_NYSTROM) {
        cbi_matrix whitener = cbi_matrix_take(&workspace, model->size, model->size);
        cbi_triangle_unpack(&model->whitener, whitener);
        cbi_dense_lower_solve(factor, CBI_RIGHT, whitener, CBI_PLAIN);
    }
}
