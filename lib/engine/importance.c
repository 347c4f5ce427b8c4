/* How much each column matters to a fitted model: the mean square of its part in the score's change
 * from one sample to another. That part is its slope somewhere on the way, times its own change. */
#include "algebra/small.h"
#include "engine/fit.h"

#define SLOPE_SAMPLES ((size_t)32)

static void credit(const cbi_input *input, const double *slopes, double share, double *importance) {
    for (size_t j = 0; j < input->varying; j++) {
        double slope = cbi_input_is_projected(input) ? 0 : slopes[j];
        for (size_t k = 0; cbi_input_is_projected(input) && k < input->dim; k++) {
            slope += slopes[k] * input->directions.data[k * cbi_padded(input->varying) + j];
        }
        importance[input->columns[j]] += share * fmin(slope * slope, 1e50);
    }
}

cb_status cbi_importance(cbi_fit *fit) {
    cbi_kernel_model *model = fit->model;
    const cbi_input *context = &model->inputs[CBI_CONTEXT];
    size_t total = fit->samples.count, count = cbi_min(total, SLOPE_SAMPLES);
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_array_reserve(&model->importance, cbi_origin_width(model)));
    CBI_TRY(cbi_arena_open(&scratch, cbi_kernel_model_workspace(model) + 2 * fit->inputs.stride,
                           &arena));
    double *inputs = cbi_arena_take(&arena, fit->inputs.stride);
    double *slopes = cbi_arena_take(&arena, fit->inputs.stride);
    for (size_t k = 0; k < count; k++) {
        size_t own = k * total / count, other = (size_t)(cbi_random_mix(k + 1) % total);
        const double *weights = cbi_effect_weights(model, fit->samples.items[own].arm);
        double way = fmod(0.6180339887498949 * (double)(k + 1), 1);
        cbi_vector()->scale(inputs, 1 - way, cbi_matrix_row(fit->inputs, own), fit->inputs.stride);
        cbi_vector()->add_scaled(inputs, way, cbi_matrix_row(fit->inputs, other),
                                 fit->inputs.stride);
        cbi_zero(slopes, fit->inputs.stride);
        cbi_basis_add_gradient(&model->bases[CBI_SHARED], inputs, model->common.weights.data,
                               slopes, arena);
        if (weights) {
            cbi_basis_add_gradient(&model->bases[CBI_EFFECT], inputs, weights, slopes, arena);
        }
        for (size_t j = 0; j < cbi_input_count(model); j++) {
            slopes[j] *=
                cbi_matrix_row(fit->inputs, other)[j] - cbi_matrix_row(fit->inputs, own)[j];
        }
        credit(context, slopes, 0.5 / (double)count, model->importance.data);
        credit(&model->inputs[CBI_ACTION], slopes + context->dim, 0.5 / (double)count,
               model->importance.data + context->scaler.dim);
    }
    cbi_scratch_release(&scratch);
    return CB_OK;
}
