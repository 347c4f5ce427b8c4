#include "tune/rebuild.h"

#include <math.h>

#include "model/nystrom.h"
#include "tune/constants.h"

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

/* Together they never outnumber the window. `coming` is 1 for a bound that holds a round from now.
 */
static size_t count_carried(const cbi_model_set *set, const cbi_window *window, size_t index,
                            size_t coming) {
    const cbi_model *model = &set->models[index];
    size_t share = cbi_window_share(window, index), even_share = window->limit / set->model_count;
    bool is_neglected = share <= even_share / CBI_NEGLECTED_PART + coming;
    bool has_lost = window->rounds.count + coming >= window->limit &&
                    (coming || model->mass > (double)share + 0.5);
    size_t most = cbi_min(CBI_MOST_CARRIED, even_share);
    return !is_neglected || !has_lost || model->size == 0 ? 0
           : model->whitener.size > 0 && !coming          ? cbi_min(most, model->size)
                                                          : most;
}

cb_status cbi_rebuild_reserve(cbi_set_trainer *trainer, const cbi_window *window,
                              size_t *workspace) {
    cbi_model_set *set = trainer->set;
    const cbi_model_settings *settings = &set->settings;
    size_t largest = 0, most_samples = 0, all_carried = 0;
    for (size_t i = 0; i < set->model_count; i++) {
        cbi_model *model = &set->models[i];
        size_t carried = count_carried(set, window, i, 1);
        size_t samples = cbi_window_share(window, i) + 1 + carried;
        size_t size = size_bound(model, samples);
        /* Whoever teaches a model its first round has made room for that one. */
        if (samples > 1 || model->size > 0) {
            CBI_TRY(cbi_model_reserve(model, size, samples));
        }
        largest = cbi_max(largest, size);
        most_samples = cbi_max(most_samples, samples);
        all_carried += carried;
    }
    size_t longest = cbi_max(largest, cbi_model_set_largest_size(set) + 1);
    *workspace = cbi_padded(all_carried * (window->rounds.width + 1)) +
                 cbi_model_set_predict_workspace(set, longest) +
                 cbi_padded(cbi_max(longest * cbi_sample_width(settings),
                                    most_samples * sample_width(settings)));
    return cbi_scratch_reserve(&trainer->scratch, cbi_model_block_workspace(settings, largest));
}

static double model_error(const cbi_model_set *set, const cbi_window *window, size_t index,
                          cbi_arena arena) {
    const cbi_model *model = &set->models[index];
    cbi_projection seen = cbi_projection_take(&arena, cbi_model_row_length(model));
    cbi_matrix samples =
        take_samples(&arena, cbi_window_share(window, index), sample_width(&set->settings));
    cbi_window_gather(window, index, &set->frame, 1, samples);
    double sum = 0;
    for (size_t i = 0; i < samples.rows; i++) {
        const double *sample = cbi_matrix_row(samples, i);
        cbi_model_locate(model, sample + CBI_SAMPLE_POINT, &seen);
        double error =
            set->frame.reward_scale * (sample[CBI_SAMPLE_REWARD] - cbi_model_mean(model, seen.row));
        sum += sample[CBI_SAMPLE_WEIGHT] * error * error;
    }
    return sum;
}

double cbi_rebuild_error(const cbi_model_set *set, const cbi_window *window, cbi_arena arena) {
    double sum = 0;
    for (size_t i = 0; i < set->model_count; i++) {
        sum += model_error(set, window, i, arena);
    }
    return sum;
}

/* They stand at a model's atoms, or with none at kept contexts. They share the weight of the rounds
 * that have gone, but none claims to be surer than the model is there. */
cbi_matrix cbi_rebuild_carry(const cbi_model_set *set, const cbi_window *window, cbi_arena *arena) {
    size_t total = 0, width = window->rounds.width;
    for (size_t i = 0; i < set->model_count; i++) {
        total += count_carried(set, window, i, 0);
    }
    cbi_matrix carried = take_samples(arena, total, width + 1);
    double *row = carried.values;
    for (size_t i = 0; i < set->model_count; i++) {
        const cbi_model *model = &set->models[i];
        size_t count = count_carried(set, window, i, 0);
        for (size_t j = 0; j < count; j++, row += carried.stride) {
            cbi_copy(row, cbi_history_row(&window->rounds, j * window->rounds.count / count),
                     width);
            if (set->settings.ops->has_atoms) {
                cbi_atoms_get_original(&model->atoms, &set->settings, j * model->size / count,
                                       row + CBI_KEPT_POINT);
            }
            double doubt, gone = model->mass - (double)cbi_window_share(window, i);
            cbi_model_set_predict(set, model, row + CBI_KEPT_POINT, &row[CBI_KEPT_REWARD], &doubt,
                                  *arena);
            doubt = fmax(doubt / set->frame.reward_scale, 1e-30);
            row[CBI_KEPT_MODEL] = (double)i;
            row[width] =
                sqrt(fmin(gone / (double)count, 1 / (doubt * doubt))) / set->frame.reward_scale;
        }
    }
    return carried;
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

void cbi_rebuild(cbi_set_trainer *trainer, const cbi_window *window, cbi_matrix carried,
                 cbi_arena arena) {
    cbi_model_set *set = trainer->set;
    size_t width = sample_width(&set->settings), next = 0;
    /* Between two steps of forgetting, the newest sample weighs more than 1. */
    double weight = pow(trainer->forget, -(double)trainer->phase);
    for (size_t i = 0; i < set->model_count; i++) {
        keep_atoms(trainer, &set->models[i], arena);
        size_t own = 0, share = cbi_window_share(window, i);
        while (next + own < carried.rows &&
               cbi_matrix_row(carried, next + own)[CBI_KEPT_MODEL] == (double)i) {
            own++;
        }
        cbi_arena spare = arena;
        cbi_matrix samples = take_samples(&spare, own + share, width);
        for (size_t j = 0; j < own; j++) {
            const double *round = cbi_matrix_row(carried, next++);
            double root =
                fmin(round[carried.columns - 1] * set->frame.reward_scale, CBI_MOST_CARRIED_ROOT);
            cbi_window_scale(round, &set->frame, root * root, width, cbi_matrix_row(samples, j));
        }
        cbi_window_gather(window, i, &set->frame, weight,
                          (cbi_matrix){cbi_matrix_row(samples, own), share, width, width});
        cbi_model_fit(&set->models[i], samples, cbi_arena_of(&trainer->scratch));
    }
    cbi_model_set_rescale_actions(set);
}
