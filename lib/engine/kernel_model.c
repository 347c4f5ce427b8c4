#include "engine/kernel_model.h"

#include <stdlib.h>

#include "engine/pieces.h"

cb_status cbi_kernel_model_reserve_arms(cbi_kernel_model *model, size_t arm_count) {
    cbi_arm_weights *arms =
        cbi_grow(model->arms, &model->arm_capacity, cbi_max(arm_count, 1), sizeof *arms);
    if (!arms) {
        return CB_ERROR_MEMORY;
    }
    model->arms = arms;
    return CB_OK;
}

cb_status cbi_kernel_model_init(cbi_kernel_model *model, size_t arm_count, const cbi_axis *axes) {
    *model = (cbi_kernel_model){.is_joint = arm_count == 0,
                                .inputs[CBI_ACTION].axes = axes,
                                .likelihood = {.unit = 1, .dispersion = 1},
                                .inflation = 1,
                                .usual_variance = 1};
    CBI_TRY(cbi_kernel_model_reserve_arms(model, arm_count));
    model->arm_count = arm_count;
    return CB_OK;
}

void cbi_kernel_model_release(cbi_kernel_model *model) {
    for (size_t i = 0; i < 2; i++) {
        cbi_input_release(&model->inputs[i]);
        cbi_basis_release(&model->bases[i]);
    }
    for (size_t arm = 0; arm < model->arm_count; arm++) {
        cbi_ridge_release(&model->arms[arm].posterior);
    }
    free(model->arms);
    cbi_array_release(&model->origins);
    cbi_array_release(&model->importance);
    cbi_ridge_release(&model->common);
    cbi_array_release(&model->arm_prior.cells);
    *model = (cbi_kernel_model){0};
}

size_t cbi_kernel_model_memory(const cbi_kernel_model *model) {
    size_t bytes = cbi_array_memory(&model->origins) + cbi_array_memory(&model->importance) +
                   cbi_ridge_memory(&model->common) + cbi_array_memory(&model->arm_prior.cells) +
                   model->arm_capacity * sizeof *model->arms;
    for (size_t i = 0; i < 2; i++) {
        bytes += cbi_input_memory(&model->inputs[i]) + cbi_basis_memory(&model->bases[i]);
    }
    for (size_t arm = 0; arm < model->arm_count; arm++) {
        bytes += cbi_ridge_memory(&model->arms[arm].posterior);
    }
    return bytes;
}

static void transfer_arms(cbi_archive *archive, cbi_kernel_model *model) {
    size_t size = cbi_basis_size(&model->bases[CBI_EFFECT]);
    cbi_triangle_transfer(archive, &model->arm_prior, size);
    for (size_t i = 0; i < model->arm_count && archive->status == CB_OK; i++) {
        cbi_arm_weights *arm = &model->arms[i];
        bool has_learned = !cbi_arm_is_new(arm);
        cbi_archive_flag(archive, &has_learned);
        if (has_learned) {
            cbi_archive_real(archive, &arm->experience, 0, 1e60, "the experience of an arm");
            cbi_ridge_transfer(archive, &arm->posterior, size);
        }
    }
}

void cbi_kernel_model_transfer(cbi_archive *archive, cbi_kernel_model *model,
                               const size_t *widths) {
    for (size_t side = 0; side < CBI_ROUND_SIDES && archive->status == CB_OK; side++) {
        cbi_input_transfer(archive, &model->inputs[side], widths[side]);
    }
    size_t atoms = 0;
    for (size_t term = 0; term < CBI_TERMS && archive->status == CB_OK; term++) {
        cbi_basis_transfer(archive, &model->bases[term], cbi_input_count(model));
        atoms += model->bases[term].kernels[0].atoms.count;
    }
    if (archive->status != CB_OK) {
        return;
    }
    cbi_archive_array(archive, &model->origins, atoms * cbi_origin_width(model));
    if (cbi_archive_checking(archive)) {
        cbi_archive_check_given(archive, model->origins.data, atoms * cbi_origin_width(model),
                                "origin of an atom");
    }
    cbi_archive_array(archive, &model->importance, cbi_origin_width(model));
    cbi_likelihood_transfer(archive, &model->likelihood);
    cbi_archive_real(archive, &model->tilt, -1e3, 1e3, "the expected slope");
    cbi_archive_real(archive, &model->level, -1e30, 1e30, "the level");
    cbi_archive_real(archive, &model->level_variance, 0, 1e60, "the level");
    cbi_archive_real(archive, &model->inflation, 1, 1e12, "the discount since the last fit");
    cbi_archive_real(archive, &model->noise_share, 0, 1, "the share of noise");
    cbi_archive_real(archive, &model->freedom, 0, 1e18, "the degrees of freedom");
    cbi_archive_real(archive, &model->spare_share, 0, 1, "the share of spare atoms");
    cbi_archive_real(archive, &model->usual_variance, 0, 1e100, "the variance of rewards");
    cbi_ridge_transfer(archive, &model->common, cbi_common_size(model));
    if (!model->is_joint) {
        transfer_arms(archive, model);
    }
}

static size_t input_room(const cbi_kernel_model *model) {
    return cbi_padded(cbi_input_count(model) + 1) + CBI_GROUP;
}

size_t cbi_kernel_model_workspace(const cbi_kernel_model *model) {
    size_t room = input_room(model) + 4 * cbi_feature_room(model);
    for (size_t i = 0; i < 2; i++) {
        room += cbi_input_workspace(&model->inputs[i]) + cbi_basis_workspace(&model->bases[i]);
    }
    return room;
}

double cbi_view_work(const cbi_kernel_model *model) {
    double inputs = (double)cbi_input_count(model), columns = (double)cbi_origin_width(model);
    return 4 * CBI_EXP_WORK + 4 * columns * (inputs + CBI_STREAM_WORK) +
           4 * (double)cbi_feature_room(model) * (inputs + CBI_STREAM_WORK);
}

cbi_view cbi_view_take(const cbi_kernel_model *model, cbi_arena *arena) {
    cbi_view view = {.inputs = cbi_arena_take(arena, input_room(model))};
    view.features = cbi_arena_take(arena, cbi_feature_room(model));
    view.effect = view.features + cbi_effect_place(model);
    cbi_zero(view.inputs, input_room(model));
    view.inputs[cbi_input_count(model)] = 1;
    return view;
}

void cbi_view_context(const cbi_kernel_model *model, cbi_view *view, const double *context,
                      cbi_arena arena) {
    const cbi_basis *shared = &model->bases[CBI_SHARED];
    view->unusual = cbi_input_apply(&model->inputs[CBI_CONTEXT], context, view->inputs, arena);
    cbi_basis_features(shared, view->inputs, view->features, arena);
    view->shared = model->level + cbi_vector()->dot(model->common.weights.data, view->features,
                                                    cbi_basis_size(shared));
    if (!model->is_joint) {
        cbi_basis_features(&model->bases[CBI_EFFECT], view->inputs, view->effect, arena);
    }
}

size_t cbi_view_action(const cbi_kernel_model *model, const cbi_view *view, const double *action,
                       cbi_arena arena) {
    size_t unusual = cbi_input_apply(&model->inputs[CBI_ACTION], action,
                                     view->inputs + model->inputs[CBI_CONTEXT].dim, arena);
    cbi_basis_features(&model->bases[CBI_EFFECT], view->inputs, view->effect, arena);
    return unusual;
}

static const cbi_triangle *factor_of(const cbi_kernel_model *model, size_t arm) {
    return cbi_arm_is_new(&model->arms[arm]) ? &model->arm_prior
                                             : &model->arms[arm].posterior.factor;
}

/* Leaves T features in `whitened`. */
static double variance_under(const cbi_kernel_model *model, const cbi_triangle *factor,
                             const double *features, double *whitened) {
    cbi_triangle_apply(factor, features, whitened);
    return model->inflation * cbi_vector()->dot(whitened, whitened, factor->size);
}

double cbi_view_variance(const cbi_kernel_model *model, const cbi_view *view, size_t arm,
                         cbi_arena arena) {
    double *whitened = cbi_arena_take(&arena, cbi_feature_room(model));
    return model->is_joint ? model->level_variance + variance_under(model, &model->common.factor,
                                                                    view->features, whitened)
                           : variance_under(model, factor_of(model, arm), view->effect, whitened);
}

/* The diagonal of the prior's factor holds the deviation of each product's weight, and in its first
 * place the kernel's. */
double cbi_view_prior_variance(const cbi_kernel_model *model, const cbi_view *view) {
    size_t atoms = cbi_basis_atoms(&model->bases[CBI_EFFECT]);
    double deviation = atoms > 0 ? cbi_triangle_at(&model->arm_prior, 0, 0) : 0;
    double variance = deviation * deviation;
    for (size_t i = atoms; i < model->arm_prior.size; i++) {
        deviation = cbi_triangle_at(&model->arm_prior, i, i) * view->effect[i];
        variance += deviation * deviation;
    }
    return model->inflation * variance;
}

cb_status cbi_kernel_model_reserve(cbi_kernel_model *model, size_t arm) {
    return model->is_joint ? CB_OK
                           : cbi_ridge_reserve(&model->arms[arm].posterior,
                                               cbi_basis_size(&model->bases[CBI_EFFECT]));
}

cbi_lesson cbi_lesson_open(const cbi_kernel_model *model, const cbi_view *view, size_t arm,
                           double other_variance, cbi_arena *arena) {
    cbi_lesson lesson = {.arm = arm};
    lesson.whitened[0] = cbi_arena_take(arena, cbi_feature_room(model));
    lesson.variances[0] =
        variance_under(model, &model->common.factor, view->features, lesson.whitened[0]);
    if (!model->is_joint) {
        lesson.whitened[1] = cbi_arena_take(arena, cbi_feature_room(model));
        lesson.variances[1] =
            variance_under(model, factor_of(model, arm), view->effect, lesson.whitened[1]);
    }
    lesson.variance =
        lesson.variances[0] + lesson.variances[1] + model->level_variance + other_variance;
    return lesson;
}

/* To one part of the score, the doubt about the others is noise. */
static double curvature_for(const cbi_lesson *lesson, cbi_likelihood_step step, double variance) {
    return step.curvature / (1 + step.curvature * fmax(lesson->variance - variance, 0));
}

void cbi_kernel_model_learn(cbi_kernel_model *model, const cbi_lesson *lesson,
                            cbi_likelihood_step step, cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    double *gain = cbi_arena_take(&arena, cbi_feature_room(model));
    if (!model->is_joint && cbi_arm_is_new(&model->arms[lesson->arm])) {
        cbi_triangle_copy(&model->arms[lesson->arm].posterior.factor, &model->arm_prior);
    }
    for (size_t part = 0; part < (model->is_joint ? 1 : 2); part++) {
        cbi_ridge *own = part == 0 ? &model->common : &model->arms[lesson->arm].posterior;
        size_t size = own->factor.size;
        double curvature = model->inflation * curvature_for(lesson, step, lesson->variances[part]);
        double root = sqrt(fmax(curvature, 1e-100));
        ops->scale(lesson->whitened[part], root, lesson->whitened[part], size);
        ops->triangle_absorb(own->factor.cells.data, size, lesson->whitened[part], 1, gain);
        ops->add_scaled(own->weights.data, model->inflation * step.pull / root, gain, size);
    }
    model->level += model->level_variance * step.pull;
    model->level_variance /=
        1 + model->level_variance * curvature_for(lesson, step, model->level_variance);
}
