#include "stream/window.h"

#include <stdlib.h>

#include <cbandit/space.h>

void cbi_window_release(cbi_window *window) {
    cbi_history_release(&window->rounds);
    free(window->index);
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

cb_status cbi_window_copy_columns(const cbi_window *window, const size_t *places, size_t columns,
                                  cbi_history *copy) {
    size_t old = window->context_width + window->action_width;
    size_t trace = window->rounds.width - CBI_KEPT_POINT - old;
    *copy = (cbi_history){.width = CBI_KEPT_POINT + columns + trace};
    CBI_TRY(cbi_history_reserve(copy, window->rounds.count + 1));
    for (size_t i = 0; i < window->rounds.count; i++) {
        const double *from = cbi_history_row(&window->rounds, i);
        double *to = cbi_history_append(copy);
        cbi_copy(to, from, CBI_KEPT_POINT);
        for (size_t j = 0; j < old; j++) {
            if (places[j] != SIZE_MAX) {
                to[CBI_KEPT_POINT + places[j]] = from[CBI_KEPT_POINT + j];
            }
        }
        cbi_copy(to + CBI_KEPT_POINT + columns, from + CBI_KEPT_POINT + old, trace);
    }
    return CB_OK;
}

static bool is_whole(double value, double low, double high) {
    return value >= low && value <= high && value == floor(value);
}

static bool is_sound(const cbi_window *window, const double *row, size_t model_count) {
    return is_whole(row[CBI_KEPT_MODEL], -1, (double)model_count - 1) &&
           row[CBI_KEPT_WEIGHT] >= 1e-30 && row[CBI_KEPT_WEIGHT] <= 1e40 &&
           row[CBI_KEPT_TIME] <= window->time && row[CBI_KEPT_SHARE] >= 0 &&
           row[CBI_KEPT_SHARE] <= 1 && is_whole(row[CBI_KEPT_KEY], 0, 0x1p53) &&
           is_whole(row[CBI_KEPT_EPOCH], 0, 0x1p53) && row[CBI_KEPT_CHANCE] >= 0;
}

void cbi_window_transfer(cbi_archive *archive, cbi_window *window, size_t model_count) {
    cbi_archive_size(archive, &window->limit, CB_MAX_VALUES, "history");
    cbi_archive_size(archive, &window->spare, CB_MAX_VALUES, "history");
    cbi_archive_check(archive, window->limit >= 2 && window->spare > 0, "history");
    cbi_archive_real(archive, &window->time, 0, 1e30, "the time");
    cbi_history_transfer(archive, &window->rounds, CB_MAX_VALUES);
    cbi_archive_size(archive, &window->pooled, window->rounds.count, "count of pooled rounds");
    for (size_t i = 0; i < window->rounds.count && cbi_archive_checking(archive); i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        cbi_archive_check_given(archive, row, window->rounds.width, "value of a kept round");
        cbi_archive_check(archive, is_sound(window, row, model_count), "kept round");
    }
}
