#include "published/adapter/rebuild.h"

#include <math.h>

#include "published/adapter/constants.h"
#include "published/model/nystrom.h"
#include "published/model/sampler.h"

/* The most that a model's size can be when it is rebuilt, a round from now. */
static size_t size_bound(const cbi_model *model, size_t samples) {
    const cbi_model_settings *settings = model->settings;
    if (!settings->ops->has_ridge) {
        return samples;
    }
    /* An owner that places the atoms may draw new ones from all of its samples first. */
    size_t drawn = cbi_min(model->training->history.count + 1, settings->max_atoms);
    return cbi_max(cbi_model_next_size(model), drawn);
}

/* Only a model that keeps its samples, or makes atoms of them all, needs the host's points. */
static size_t sample_width(const cbi_model_settings *settings) {
    bool keeps = settings->history > 0 || !settings->ops->has_ridge;
    return keeps ? cbi_sample_width(settings) : CBI_SAMPLE_POINT + cbi_point_dim(settings);
}

static cbi_matrix take_samples(cbi_arena *arena, size_t count, size_t width) {
    return (cbi_matrix){cbi_arena_take(arena, count * width), count, width, width};
}

/* One sample, from a kept round. A width with room for it gets the host's point too. */
static void scale_round(const double *round, double reward, const cbi_frame *frame, double weight,
                        size_t width, double *sample) {
    const double *point = round + CBI_KEPT_POINT;
    double *scaled = sample + CBI_SAMPLE_POINT;
    size_t dim = frame->context_dim + frame->action_dim;
    sample[CBI_SAMPLE_REWARD] = cbi_frame_reward(frame, reward);
    sample[CBI_SAMPLE_WEIGHT] = weight;
    sample[CBI_SAMPLE_IS_ATOM] = 0;
    cbi_frame_context(frame, point, scaled);
    cbi_frame_action(frame, point + frame->context_dim, scaled + frame->context_dim);
    cbi_copy(scaled + dim, point, width - CBI_SAMPLE_POINT - dim);
}

static void gather(const cbi_tracker *tracker, size_t model, const cbi_frame *frame, double weight,
                   cbi_matrix samples) {
    const cbi_window *window = &tracker->window;
    const size_t *list = cbi_window_list(window, model);
    for (size_t i = 0; i < samples.rows; i++) {
        const double *round = cbi_history_row(&window->rounds, list[i]);
        scale_round(round, cbi_tracker_reward(tracker, list[i]), frame,
                    weight * cbi_window_weight(window, round), samples.columns,
                    cbi_matrix_row(samples, i));
    }
}

cb_status cbi_rebuild_reserve(cbi_set_trainer *trainer, const cbi_tracker *tracker,
                              size_t *workspace) {
    cbi_model_set *set = trainer->set;
    const cbi_model_settings *settings = &set->settings;
    size_t largest = 0, most_samples = 0;
    for (size_t i = 0; i < set->model_count; i++) {
        cbi_model *model = &set->models[i];

        size_t samples = cbi_window_share(&tracker->window, i) + 1;
        size_t size = size_bound(model, samples);
        /* Whoever teaches a model its first round has made room for that one. */
        if (samples > 1 || model->size > 0) {
            CBI_TRY(cbi_model_reserve(model, size, samples));
        }
        largest = cbi_max(largest, size);
        most_samples = cbi_max(most_samples, samples);
    }
    size_t longest = cbi_max(largest, cbi_model_set_largest_size(set) + 1);
    size_t atoms = settings->ops->has_atoms ? longest : 0;
    *workspace = cbi_model_set_predict_workspace(set, longest) +
                 cbi_padded(cbi_max(atoms * cbi_sample_width(settings),
                                    most_samples * sample_width(settings)));
    return cbi_scratch_reserve(&trainer->scratch, cbi_model_fit_workspace(settings, largest));
}

/* Clears a model but for the atoms that the sampler keeps, which move to the new frame. */
static void keep_atoms(cbi_set_trainer *trainer, cbi_model *model, cbi_arena arena) {
    const cbi_model_settings *settings = model->settings;
    size_t size = settings->ops->has_ridge ? model->atoms.contexts.count : 0, count = 0;
    double *probabilities = cbi_arena_take(&arena, size);
    cbi_matrix atoms = take_samples(&arena, size, cbi_sample_width(settings));
    if (size > 0) {
        cbi_sampler_thin(model, probabilities);
    }
    for (size_t i = 0; i < size; i++) {
        if (probabilities[i] > 0) {
            cbi_atoms_get_original(&model->atoms, settings, i, trainer->sample.data);
            cbi_model_set_make_sample(trainer->set, trainer->sample.data, NULL, 0, 1,
                                      cbi_matrix_row(atoms, count));
            probabilities[count++] = probabilities[i];
        }
    }
    cbi_model_clear(model);
    for (size_t i = 0; i < count; i++) {
        cbi_nystrom_add_atom(model, cbi_matrix_row(atoms, i), probabilities[i],
                             cbi_arena_of(&trainer->scratch));
    }
}

void cbi_rebuild(cbi_set_trainer *trainer, const cbi_tracker *tracker, cbi_arena arena) {
    cbi_model_set *set = trainer->set;
    /* Between two steps of forgetting, the newest sample weighs more than 1. */
    double weight = cbi_set_trainer_last_weight(trainer);
    for (size_t i = 0; i < set->model_count; i++) {
        keep_atoms(trainer, &set->models[i], arena);
        cbi_arena spare = arena;
        cbi_matrix samples = take_samples(&spare, cbi_window_share(&tracker->window, i),
                                          sample_width(&set->settings));
        gather(tracker, i, &set->frame, weight, samples);
        cbi_model_fit(&set->models[i], samples, cbi_arena_of(&trainer->scratch));
    }
    cbi_model_set_rescale_actions(set);
}
