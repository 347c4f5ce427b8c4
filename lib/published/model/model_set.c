/* Reading a set, and keeping what is derived from its models current. model_set_setup.c makes it.
 */
#include "published/model/model_set.h"

void cbi_model_set_follow_atoms(cbi_model_set *set, size_t layer) {
    if (set->shared && set->settings.ops->has_atoms) {
        cbi_action_table_update(&set->tables[layer], &set->models[layer], set->actions.data,
                                set->space->arm_count);
    }
}

static void scale_action(cbi_model_set *set, size_t arm) {
    cbi_frame_action(&set->frame, cb_space_point(set->space, arm),
                     set->actions.data + arm * set->settings.action_dim);
}

void cbi_model_set_add_arm(cbi_model_set *set) {
    for (size_t layer = 0; layer < set->layers && !set->shared; layer++) {
        cbi_model_init(&set->models[set->model_count++], &set->settings);
    }
    for (size_t layer = 0; layer < set->layers && set->shared; layer++) {
        scale_action(set, set->space->arm_count - 1);
        cbi_model_set_follow_atoms(set, layer);
    }
}

void cbi_model_set_rescale_actions(cbi_model_set *set) {
    for (size_t arm = 0; set->shared && arm < set->space->arm_count; arm++) {
        scale_action(set, arm);
    }
    for (size_t layer = 0; layer < set->layers; layer++) {
        set->tables[layer].rows = set->tables[layer].columns = 0;
        cbi_model_set_follow_atoms(set, layer);
    }
}

size_t cbi_model_set_make_sample(const cbi_model_set *set, const double *point,
                                 const double *scaled_context, double reward, double weight,
                                 double *sample) {
    const cbi_model_settings *settings = &set->settings;
    size_t context_dim = settings->context_dim, unusual = 0;
    double *scaled = sample + CBI_SAMPLE_POINT;
    sample[CBI_SAMPLE_REWARD] = cbi_frame_reward(&set->frame, reward);
    sample[CBI_SAMPLE_WEIGHT] = weight;
    sample[CBI_SAMPLE_IS_ATOM] = 0;
    if (scaled_context) {
        cbi_copy(scaled, scaled_context, context_dim);
    } else {
        unusual = cbi_frame_context(&set->frame, point, scaled);
    }
    if (set->shared) {
        unusual += cbi_frame_action(&set->frame, point + context_dim, scaled + context_dim);
    }
    if (settings->adapts) {
        cbi_copy(scaled + cbi_point_dim(settings), point, cbi_point_dim(settings));
    }
    return unusual;
}

size_t cbi_model_set_predict_workspace(const cbi_model_set *set, size_t row_length) {
    return 3 * cbi_padded(row_length) + cbi_padded(cbi_sample_width(&set->settings));
}

void cbi_model_set_predict(const cbi_model_set *set, const cbi_model *model, const double *point,
                           double *mean, double *width, cbi_arena arena) {
    double *sample = cbi_arena_take(&arena, cbi_sample_width(&set->settings));
    cbi_projection seen = cbi_projection_take(&arena, cbi_model_row_length(model));
    cbi_model_set_make_sample(set, point, NULL, 0, 1, sample);
    cbi_model_see(model, sample + CBI_SAMPLE_POINT, &seen);
    *mean = set->frame.reward_offset + set->frame.reward_scale * cbi_model_mean(model, seen.row);
    *width = set->frame.reward_scale * cbi_model_width(model, &seen);
}

size_t cbi_model_set_atom_count(const cbi_model_set *set) {
    size_t count = 0;
    for (size_t i = 0; i < set->model_count; i++) {
        count += set->models[i].atoms.contexts.count;
    }
    return count;
}

size_t cbi_model_set_largest_size(const cbi_model_set *set) {
    size_t largest = 0;
    for (size_t i = 0; i < set->model_count; i++) {
        largest = cbi_max(largest, set->models[i].size);
    }
    return largest;
}

size_t cbi_model_set_memory(const cbi_model_set *set) {
    size_t bytes = set->model_capacity * sizeof *set->models + set->layers * sizeof *set->tables +
                   cbi_fourier_memory(&set->settings.fourier) + cbi_frame_memory(&set->frame) +
                   cbi_array_memory(&set->actions);
    for (size_t i = 0; i < set->model_count; i++) {
        bytes += cbi_model_memory(&set->models[i]);
    }
    for (size_t layer = 0; layer < set->layers; layer++) {
        bytes += cbi_array_memory(&set->tables[layer].values);
    }
    return bytes;
}
