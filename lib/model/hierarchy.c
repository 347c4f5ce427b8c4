#include "model/hierarchy.h"

#include "model/constants.h"

cb_status cbi_hierarchy_init(cbi_hierarchy *model, size_t context_dim, size_t arm_count) {
    *model = (cbi_hierarchy){.likelihood = {.unit = 1, .dispersion = 1}, .inflation = 1};
    for (size_t role = 0; role < CBI_TERMS; role++) {
        size_t count = role == CBI_SHARED ? 1 : arm_count;
        CBI_TRY(cbi_term_reserve(&model->terms[role], count));
        model->terms[role].output_count = count;
    }
    return cbi_scaler_init(&model->scaler, context_dim);
}

void cbi_hierarchy_release(cbi_hierarchy *model) {
    cbi_scaler_release(&model->scaler);
    cbi_term_release(&model->terms[CBI_SHARED]);
    cbi_term_release(&model->terms[CBI_DIFFERENCES]);
}

size_t cbi_hierarchy_memory(const cbi_hierarchy *model) {
    return cbi_scaler_memory(&model->scaler) + cbi_term_memory(&model->terms[CBI_SHARED]) +
           cbi_term_memory(&model->terms[CBI_DIFFERENCES]);
}

void cbi_hierarchy_transfer(cbi_archive *archive, cbi_hierarchy *model) {
    cbi_scaler_transfer(archive, &model->scaler);
    cbi_likelihood_transfer(archive, &model->likelihood);
    cbi_archive_real(archive, &model->inflation, 1, 1e12, "the discount since the last fit");
    cbi_archive_real(archive, &model->noise_share, 0, 1, "the share of noise");
    for (size_t role = 0; role < CBI_TERMS && archive->status == CB_OK; role++) {
        cbi_term_transfer(archive, &model->terms[role], model->scaler.dim);
    }
}

size_t cbi_hierarchy_workspace(const cbi_hierarchy *model) {
    size_t room = cbi_padded(model->scaler.dim);
    for (size_t role = 0; role < CBI_TERMS; role++) {
        const cbi_kernel_basis *basis = &model->terms[role].basis;
        room += cbi_matrix_workspace(3, cbi_kernel_basis_size(basis)) +
                cbi_kernel_basis_row_workspace(basis);
    }
    return room;
}

cbi_view cbi_hierarchy_view(const cbi_hierarchy *model, const double *context, cbi_arena *arena) {
    cbi_view view = {0};
    for (size_t role = 0; role < CBI_TERMS; role++) {
        view.features[role] =
            cbi_arena_take(arena, cbi_kernel_basis_size(&model->terms[role].basis));
    }
    cbi_arena rest = *arena;
    double *scaled = cbi_arena_take(&rest, model->scaler.dim);
    view.unusual = cbi_scaler_apply(&model->scaler, context, scaled);
    for (size_t role = 0; role < CBI_TERMS; role++) {
        cbi_kernel_basis_row(&model->terms[role].basis, scaled, view.features[role], rest);
    }
    view.shared = cbi_term_mean(&model->terms[CBI_SHARED], 0, view.features[CBI_SHARED]);
    return view;
}

double cbi_hierarchy_variance(const cbi_hierarchy *model, const cbi_view *view, cbi_term_role role,
                              size_t output, cbi_arena arena) {
    const cbi_term *term = &model->terms[role];
    return model->inflation * cbi_term_variance(term, output, view->features[role],
                                                cbi_arena_take(&arena, term->prior.size));
}

cb_status cbi_hierarchy_reserve(cbi_hierarchy *model, size_t arm) {
    CBI_TRY(cbi_term_reserve_output(&model->terms[CBI_SHARED], 0));
    return cbi_term_reserve_output(&model->terms[CBI_DIFFERENCES], arm);
}

void cbi_hierarchy_learn(cbi_hierarchy *model, const cbi_view *view, size_t arm, double reward,
                         double weight, cbi_arena arena) {
    const cbi_likelihood *likelihood = &model->likelihood;
    double target = cbi_likelihood_target(likelihood, reward);
    double score = cbi_hierarchy_score(model, view, arm);
    double mean = cbi_likelihood_mean(likelihood, score);
    double news = fabs(target - mean) + cbi_likelihood_slope(likelihood, mean);
    cbi_output *own = &model->terms[CBI_DIFFERENCES].outputs[arm];
    own->experience += weight * cbi_hierarchy_experience(model, target);
    bool should_fail = likelihood->kind == CBI_BERNOULLI && mean < 0.5;
    if (!cbi_output_is_empty(own) && !should_fail &&
        weight * news < CBI_NO_NEWS * (1 - model->noise_share) * likelihood->dispersion) {
        return;
    }
    const size_t outputs[CBI_TERMS] = {0, arm};
    double *whitened[CBI_TERMS], variances[CBI_TERMS];
    for (size_t role = 0; role < CBI_TERMS; role++) {
        const cbi_term *term = &model->terms[role];
        whitened[role] = cbi_arena_take(&arena, term->prior.size);
        variances[role] =
            cbi_term_variance(term, outputs[role], view->features[role], whitened[role]);
    }
    cbi_likelihood_step step = cbi_likelihood_update(likelihood, target, weight * model->inflation,
                                                     score, variances[0] + variances[1]);
    if (should_fail) {
        step.curvature =
            fmax(step.curvature, CBI_FAILURE_CURVATURE * weight * (1 - model->noise_share));
    }
    for (size_t role = 0; role < CBI_TERMS; role++) {
        /* To one term, the other's doubt is noise. */
        double curvature = step.curvature / (1 + step.curvature * variances[1 - role]);
        cbi_term_learn(&model->terms[role], outputs[role], whitened[role], step.pull, curvature,
                       arena);
    }
}
