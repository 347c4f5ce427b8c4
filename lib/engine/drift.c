#include "engine/drift.h"

/* A sum fades over the first count of its rounds, plus the second for each degree of freedom. */
static const double LEAST_MEMORY = 200, MEMORY_PER_FREEDOM = 10;

static size_t place_of(const cbi_kernel_model *model, size_t arm) {
    return cbi_padded(cbi_common_size(model)) + arm * cbi_padded(model->arm_prior.size);
}

cb_status cbi_drift_reserve(cbi_drift *drift, const cbi_kernel_model *model) {
    return cbi_array_reserve(&drift->sums, place_of(model, model->arm_count));
}

double cbi_drift_add(cbi_drift *drift, const cbi_kernel_model *model, const cbi_lesson *lesson,
                     double error) {
    const cbi_vector_ops *ops = cbi_vector();
    double forecast = 0, memory = LEAST_MEMORY + MEMORY_PER_FREEDOM * model->freedom;
    for (size_t part = 0; part < (model->is_joint ? 1 : 2); part++) {
        size_t first = part == 0 ? 0 : place_of(model, lesson->arm);
        size_t size = part == 0 ? cbi_common_size(model) : model->arm_prior.size;
        double *sums = drift->sums.data + first;
        double fading = part == 0 ? 1 / memory : fmin((double)model->arm_count / memory, 0.02);
        forecast += ops->dot(sums, lesson->whitened[part], size);
        ops->scale(sums, 1 - fading, sums, size);
        ops->add_scaled(sums, cbi_clamp(error, -4, 4), lesson->whitened[part], size);
        drift->used = cbi_max(drift->used, first + cbi_padded(size));
    }
    return forecast;
}

void cbi_drift_transfer(cbi_archive *archive, cbi_drift *drift, const cbi_kernel_model *model) {
    cbi_archive_size(archive, &drift->used, place_of(model, model->arm_count), "count of drifts");
    cbi_archive_array(archive, &drift->sums, drift->used);
}
