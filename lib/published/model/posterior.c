/* Reading a model: the formulas of model.h. */
#include <math.h>

#include "algebra/vector.h"
#include "published/model/constants.h"
#include "published/model/model.h"

void cbi_locate_among_atoms(const cbi_model *model, const double *point,
                            cbi_projection *projection) {
    cbi_atoms_row(&model->atoms, model->settings, point, projection->row, projection->whitened);
    projection->prior = cbi_point_prior(model->settings, point);
}

void cbi_constant_among_atoms(const cbi_model *model, double *row) {
    for (size_t i = 0; i < cbi_padded(model->size); i++) {
        row[i] = i < model->size;
    }
}

static bool is_far_from_all(const cbi_model *model, const double *row) {
    const cbi_model_settings *settings = model->settings;
    if (!settings->ops->has_atoms || settings->context_kernel.kind == CBI_KERNEL_LINEAR) {
        return false;
    }
    for (size_t i = 0; i < model->size; i++) {
        if (row[i] * row[i] > CBI_FAR_FROM_ALL) {
            return false;
        }
    }
    return true;
}

void cbi_model_project(const cbi_model *model, cbi_projection *const *projections, size_t count) {
    const cbi_vector_ops *ops = cbi_vector();
    enum { AT_ONCE = 16 * CBI_PASS_INPUTS }; /* more would push their rows out of cache */
    const double *rows[AT_ONCE];
    double *whitened[AT_ONCE], *posterior[AT_ONCE];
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
        if (waiting == AT_ONCE || (waiting > 0 && i + 1 == count)) {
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

double cbi_model_mean_at(const cbi_model *model, const double *point, cbi_arena arena) {
    if (model->size == 0) {
        return 0;
    }
    cbi_projection seen = cbi_projection_take(&arena, cbi_model_row_length(model));
    cbi_model_locate(model, point, &seen);
    return cbi_model_mean(model, seen.row);
}

double cbi_model_residual(const cbi_model *model, const cbi_projection *seen) {
    return seen->prior - cbi_vector()->dot(seen->whitened, seen->whitened, model->size);
}

bool cbi_model_is_novel(const cbi_model *model, const cbi_projection *seen) {
    return seen->prior > CBI_LEAST_PRIOR &&
           cbi_model_residual(model, seen) > CBI_LEAST_NOVELTY * seen->prior;
}

/* What the prior leaves outside the span of the model's rows. */
static double outside_span(const cbi_model *model, const cbi_projection *a, const cbi_projection *b,
                           double prior) {
    if (model->size > model->whitener.size) {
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
double cbi_model_prior_share(const cbi_model *model, cbi_projection *located, cbi_arena arena) {
    if (model->size == 0) {
        return 1;
    }
    cbi_projection constant = cbi_projection_take(&arena, model->size);
    model->settings->ops->constant_row(model, constant.row);
    cbi_model_project(model, (cbi_projection *[]){located, &constant}, 2);
    return model->settings->lambda * cbi_model_covariance(model, located, &constant, 1);
}

double cbi_information_of_ridge(const cbi_model *model) {
    return -(double)model->size * log(model->settings->lambda) +
           cbi_triangle_log_det(&model->ridge.factor) - cbi_triangle_log_det(&model->whitener);
}

double cbi_dimension_of_ridge(const cbi_model *model, cbi_arena arena) {
    cbi_matrix factor = cbi_matrix_take(&arena, model->size, model->size);
    cbi_model_whitened_factor(model, factor, arena);
    double trace = cbi_vector()->dot(factor.values, factor.values, factor.rows * factor.stride);
    return fmax((double)model->size - model->settings->lambda * trace, 0);
}

void cbi_model_whitened_factor(const cbi_model *model, cbi_matrix factor, cbi_arena arena) {
    cbi_triangle_unpack(&model->ridge.factor, factor);
    if (model->whitener.size > 0) {
        cbi_matrix whitener = cbi_matrix_take(&arena, model->size, model->size);
        cbi_triangle_unpack(&model->whitener, whitener);
        cbi_dense_lower_solve(factor, CBI_RIGHT, whitener, CBI_PLAIN);
    }
}
