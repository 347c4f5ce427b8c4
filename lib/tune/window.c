#include "tune/window.h"

#include <math.h>
#include <stdlib.h>

/* Keeps the products of old samples away from denormals. */
static const double LEAST_WEIGHT = 1e-30;

void cbi_window_release(cbi_window *window) {
    cbi_history_release(&window->rounds);
    free(window->index);
}

void cbi_window_add(cbi_window *window, const double *point, double reward, size_t model) {
    double *row = cbi_history_append(&window->rounds);
    row[CBI_KEPT_REWARD] = reward;
    row[CBI_KEPT_MODEL] = model == SIZE_MAX ? -1 : (double)model;
    cbi_copy(row + CBI_KEPT_POINT, point, window->rounds.width - CBI_KEPT_POINT);
    cbi_history_keep(&window->rounds, window->limit);
}

cb_status cbi_window_reserve_sort(cbi_window *window, size_t model_count) {
    size_t *index = cbi_grow(window->index, &window->index_capacity,
                             model_count + window->rounds.count + 2, sizeof *index);
    if (!index) {
        return CB_ERROR_MEMORY;
    }
    window->index = index;
    return CB_OK;
}

void cbi_window_sort(cbi_window *window, size_t model_count) {
    const cbi_history *rounds = &window->rounds;
    size_t *ends = window->index;
    size_t *list = ends + model_count + 1;
    window->model_count = model_count;
    memset(ends, 0, (model_count + 1) * sizeof *ends);
    for (size_t i = 0; i < rounds->count; i++) {
        double model = cbi_history_row(rounds, i)[CBI_KEPT_MODEL];
        ends[(size_t)(model + 1)] += model >= 0;
    }
    for (size_t model = 0; model < model_count; model++) {
        ends[model + 1] += ends[model];
    }
    for (size_t i = 0; i < rounds->count; i++) {
        double model = cbi_history_row(rounds, i)[CBI_KEPT_MODEL];
        if (model >= 0) {
            list[ends[(size_t)model]++] = i;
        }
    }
}

size_t cbi_window_share(const cbi_window *window, size_t model) {
    return window->index[model] - (model > 0 ? window->index[model - 1] : 0);
}

static double weight_of(const cbi_window *window, size_t row) {
    double age = (double)(window->rounds.count - 1 - row);
    return window->forget < 1 ? fmax(pow(window->forget, age), LEAST_WEIGHT) : 1;
}

void cbi_window_scale(const double *round, const cbi_frame *frame, double weight, size_t width,
                      double *sample) {
    const double *point = round + CBI_KEPT_POINT;
    double *scaled = sample + CBI_SAMPLE_POINT;
    size_t dim = frame->context_dim + frame->action_dim;
    sample[CBI_SAMPLE_REWARD] = cbi_frame_reward(frame, round[CBI_KEPT_REWARD]);
    sample[CBI_SAMPLE_WEIGHT] = weight;
    sample[CBI_SAMPLE_IS_ATOM] = 0;
    cbi_frame_context(frame, point, scaled);
    cbi_frame_action(frame, point + frame->context_dim, scaled + frame->context_dim);
    cbi_copy(scaled + dim, point, width - CBI_SAMPLE_POINT - dim);
}

void cbi_window_gather(const cbi_window *window, size_t model, const cbi_frame *frame,
                       double weight, cbi_matrix samples) {
    const size_t *list =
        window->index + window->model_count + 1 + window->index[model] - samples.rows;
    for (size_t i = 0; i < samples.rows; i++) {
        cbi_window_scale(cbi_history_row(&window->rounds, list[i]), frame,
                         weight * weight_of(window, list[i]), samples.columns,
                         cbi_matrix_row(samples, i));
    }
}

/* The unit is the deviation of normal rewards. The fourth moment keeps it near the size of a rare
 * success or failure, however rare. */
cbi_reward_summary cbi_window_rewards(const cbi_window *window) {
    const cbi_history *rounds = &window->rounds;
    double count = (double)rounds->count;
    double first = cbi_history_row(rounds, 0)[CBI_KEPT_REWARD];
    cbi_reward_summary summary = {.lowest = first, .highest = first};
    double sum = 0;
    for (size_t i = 0; i < rounds->count; i++) {
        double reward = cbi_history_row(rounds, i)[CBI_KEPT_REWARD];
        summary.lowest = reward < summary.lowest ? reward : summary.lowest;
        summary.highest = reward > summary.highest ? reward : summary.highest;
        sum += reward - first;
    }
    summary.mean = first + sum / count;
    summary.mass =
        window->forget < 1 ? (1 - pow(window->forget, count)) / (1 - window->forget) : count;
    double range = summary.highest - summary.lowest;
    if (range < 1 / CB_MAX_MAGNITUDE) {
        return summary;
    }
    double second = 0;
    double fourth = 0;
    for (size_t i = 0; i < rounds->count; i++) {
        double deviation = (cbi_history_row(rounds, i)[CBI_KEPT_REWARD] - summary.mean) / range;
        second += deviation * deviation;
        fourth += deviation * deviation * deviation * deviation;
    }
    summary.unit =
        fmax(range * sqrt(fmax(second / count, fourth / (3 * second))), 1 / CB_MAX_MAGNITUDE);
    return summary;
}

size_t cbi_window_memory(const cbi_window *window) {
    return cbi_array_memory(&window->rounds.rows) + window->index_capacity * sizeof *window->index;
}

void cbi_window_transfer(cbi_archive *archive, cbi_window *window, size_t model_count) {
    cbi_history *rounds = &window->rounds;
    cbi_history_transfer(archive, rounds, window->limit);
    for (size_t i = 0; i < rounds->count && cbi_archive_checking(archive); i++) {
        const double *row = cbi_history_row(rounds, i);
        double model = row[CBI_KEPT_MODEL];
        bool possible = model >= -1 && model < (double)model_count && model == floor(model);
        for (size_t j = 0; j < rounds->width; j++) {
            possible = possible && fabs(row[j]) <= CB_MAX_MAGNITUDE;
        }
        cbi_archive_check(archive, possible, "a round of the history");
    }
}
