#include "tune/window.h"

#include <stdlib.h>

#include <cbandit/space.h>

void cbi_window_release(cbi_window *window) {
    cbi_history_release(&window->rounds);
    free(window->index);
}

void cbi_window_add(cbi_window *window, const double *point, double reward, double weight,
                    size_t model) {
    double *row = cbi_history_append(&window->rounds);
    row[CBI_KEPT_REWARD] = reward;
    row[CBI_KEPT_MODEL] = model == SIZE_MAX ? -1 : (double)model;
    row[CBI_KEPT_WEIGHT] = weight;
    row[CBI_KEPT_TIME] = window->time;
    cbi_copy(row + CBI_KEPT_POINT, point, window->rounds.width - CBI_KEPT_POINT);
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

static size_t model_of(const cbi_window *window, size_t place) {
    const double *row = cbi_history_row(&window->rounds, place);
    return row[CBI_KEPT_MODEL] >= 0 && cbi_window_counts(window, row) ? (size_t)row[CBI_KEPT_MODEL]
                                                                      : SIZE_MAX;
}

void cbi_window_sort(cbi_window *window, size_t model_count) {
    size_t *ends = window->index, *list = ends + model_count + 1;
    window->model_count = model_count;
    memset(ends, 0, (model_count + 1) * sizeof *ends);
    for (size_t i = 0; i < window->rounds.count; i++) {
        size_t model = model_of(window, i);
        if (model != SIZE_MAX) {
            ends[model + 1]++;
        }
    }
    for (size_t model = 0; model < model_count; model++) {
        ends[model + 1] += ends[model];
    }
    for (size_t i = 0; i < window->rounds.count; i++) {
        size_t model = model_of(window, i);
        if (model != SIZE_MAX) {
            list[ends[model]++] = i;
        }
    }
}

size_t cbi_window_share(const cbi_window *window, size_t model) {
    return window->index[model] - (model > 0 ? window->index[model - 1] : 0);
}

const size_t *cbi_window_list(const cbi_window *window, size_t model) {
    return window->index + window->model_count + 1 + (model > 0 ? window->index[model - 1] : 0);
}

size_t cbi_window_memory(const cbi_window *window) {
    return cbi_array_memory(&window->rounds.rows) + window->index_capacity * sizeof *window->index;
}

void cbi_kept_transfer(cbi_archive *archive, cbi_history *rounds, double least_model,
                       size_t model_count) {
    size_t count = rounds->count, dim = rounds->width - CBI_KEPT_POINT;
    cbi_archive_size(archive, &count, CB_MAX_VALUES, "length of a history");
    if (count == 0 ||
        !cbi_archive_holds(archive, count, (2 + dim) * sizeof(double), "length of a history") ||
        (archive->reading && !cbi_archive_try(archive, cbi_history_reserve(rounds, count)))) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        double *row = archive->reading ? cbi_history_append(rounds) : cbi_history_row(rounds, i);
        cbi_archive_reals(archive, row, 2);
        cbi_archive_reals(archive, row + CBI_KEPT_POINT, dim);
        if (archive->reading) {
            row[CBI_KEPT_WEIGHT] = 1;
            row[CBI_KEPT_TIME] = 0;
        }
        if (cbi_archive_checking(archive)) {
            double model = row[CBI_KEPT_MODEL];
            cbi_archive_check(archive,
                              model >= least_model && model < (double)model_count &&
                                  model == floor(model),
                              "arm of a round");
            cbi_archive_check_given(archive, row, 1, "reward of a round");
            cbi_archive_check_given(archive, row + CBI_KEPT_POINT, dim, "value of a round");
        }
    }
}

void cbi_kept_transfer_weights(cbi_archive *archive, cbi_history *rounds) {
    for (size_t i = 0; i < rounds->count; i++) {
        double *row = cbi_history_row(rounds, i);
        cbi_archive_real(archive, row + CBI_KEPT_WEIGHT, 1e-30, 1e40, "weight of a round");
        cbi_archive_real(archive, row + CBI_KEPT_TIME, -1e50, 1e30, "time of a round");
    }
}
