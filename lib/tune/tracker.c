#include "tune/tracker.h"

#include <stdlib.h>

#include "tune/change.h"

static double round_time_of(const cb_options *options) {
    return cbi_option_integer(options, CBI_OPT_CLOCK) == CBI_CLOCK_ROUNDS
               ? -log(cbi_option_real(options, CBI_OPT_FORGET))
               : 0;
}

size_t cbi_tracker_usual_limit(const cb_options *options, size_t point_dim, size_t wanted) {
    size_t affordable = CBI_MOST_KEPT_VALUES / (2 + point_dim);
    double remembered = ceil(CBI_FORGOTTEN_AGE / fmax(round_time_of(options), 1e-30));
    return cbi_max((size_t)fmin((double)cbi_min(wanted, affordable), remembered),
                   CBI_FEWEST_ROUNDS);
}

cb_status cbi_tracker_reserve_models(cbi_tracker *tracker, size_t model_count) {
    cbi_errors *errors = cbi_grow(tracker->errors, &tracker->error_capacity,
                                  cbi_max(model_count, 1), sizeof *errors);
    if (!errors) {
        return CB_ERROR_MEMORY;
    }
    tracker->errors = errors;
    return CB_OK;
}

cb_status cbi_tracker_init(cbi_tracker *tracker, const cb_options *options, size_t point_dim,
                           size_t model_count) {
    *tracker = (cbi_tracker){.window.rounds.width = CBI_KEPT_POINT + point_dim,
                             .round_time = round_time_of(options),
                             .next_refit = 1,
                             .next_trial = CBI_FIRST_TRIAL};
    uint64_t history = cbi_option_integer(options, CBI_OPT_HISTORY);
    if (history < 2) {
        return CBI_FAIL(
            CB_ERROR_OPTION,
            "option history is %zu; adapt=on needs at least 2 rounds to scale the columns",
            (size_t)history);
    }
    CBI_TRY(cbi_array_reserve(&tracker->box, 2 * point_dim));
    return cbi_tracker_reserve_models(tracker, model_count);
}

void cbi_tracker_release(cbi_tracker *tracker) {
    cbi_window_release(&tracker->window);
    cbi_array_release(&tracker->box);
    free(tracker->errors);
}

size_t cbi_tracker_memory(const cbi_tracker *tracker) {
    return cbi_window_memory(&tracker->window) + cbi_array_memory(&tracker->box) +
           tracker->error_capacity * sizeof *tracker->errors;
}

void cbi_tracker_transfer_schedule(cbi_archive *archive, cbi_tracker *tracker) {
    cbi_archive_u64(archive, &tracker->rounds);
    cbi_archive_u64(archive, &tracker->last_refit);
    cbi_archive_u64(archive, &tracker->next_refit);
    cbi_archive_check(archive, tracker->last_refit <= tracker->rounds,
                      "the round of the last refit");
    cbi_archive_real(archive, &tracker->far.sum, CBI_CHANGE_SILENCED, CBI_CHANGE_DECLARED,
                     "the sum of change");
}

static void take_on_release_1(cbi_tracker *tracker) {
    cbi_window *window = &tracker->window;
    for (size_t i = 0; i < window->rounds.count; i++) {
        window->time += tracker->round_time;
        cbi_history_row(&window->rounds, i)[CBI_KEPT_TIME] = window->time;
    }
    tracker->refit_time = window->time;
    tracker->range = cbi_reward_range_fit(window, &tracker->range);
    tracker->lacks_rounds =
        tracker->rounds > window->rounds.count && window->time < CBI_FORGOTTEN_AGE;
    tracker->far = (cbi_cusum){0};
}

void cbi_tracker_transfer_rounds(cbi_archive *archive, cbi_tracker *tracker, size_t model_count) {
    cbi_window *window = &tracker->window;
    cbi_archive_size(archive, &window->limit, CB_MAX_VALUES, "history");
    cbi_archive_check(archive, window->limit >= 2, "history");
    cbi_kept_transfer(archive, &window->rounds, -1, model_count);
    cbi_section section;
    if (!cbi_section_open(archive, "tracker", &section)) {
        if (cbi_archive_loading(archive)) {
            take_on_release_1(tracker);
        }
        return;
    }
    cbi_kept_transfer_weights(archive, &window->rounds);
    cbi_archive_size(archive, &window->pooled, window->rounds.count, "count of pooled rounds");
    cbi_archive_real(archive, &window->time, 0, 1e30, "the time");
    for (size_t i = 0; i < window->rounds.count && cbi_archive_checking(archive); i++) {
        cbi_archive_check(archive,
                          cbi_history_row(&window->rounds, i)[CBI_KEPT_TIME] <= window->time,
                          "time of a round");
    }
    cbi_archive_real(archive, &tracker->refit_time, 0, window->time, "the time of the last refit");
    cbi_reward_range_transfer(archive, &tracker->range);
    cbi_archive_u64(archive, &tracker->onset);
    cbi_archive_check(archive, tracker->onset <= tracker->rounds, "the round of the last change");
    cbi_archive_flag(archive, &tracker->restarts);
    cbi_archive_u64(archive, &tracker->far.onset);
    cbi_cusum_transfer(archive, &tracker->odd);
    cbi_errors_transfer(archive, &tracker->sizes);
    for (size_t i = 0; i < model_count; i++) {
        cbi_errors_transfer(archive, &tracker->errors[i]);
    }
    cbi_archive_u64(archive, &tracker->next_trial);
    cbi_archive_u64(archive, &tracker->trial_end);
    cbi_archive_size(archive, &tracker->last_tried, CB_MAX_ARMS, "the arm tried last");
    cbi_section_close(archive, section);
}

/* Under forgetting a refit follows each time constant, unless few rounds have come. */
static bool is_due_at(const cbi_tracker *tracker, uint64_t rounds, double time) {
    double aged = time - tracker->refit_time;
    uint64_t since = rounds - tracker->last_refit;
    return rounds >= tracker->next_refit || (aged >= 1 && since >= CBI_FEWEST_ROUNDS) ||
           (aged >= CBI_FORGOTTEN_AGE && since >= CBI_FEWEST_SAMPLES);
}

bool cbi_tracker_is_due(const cbi_tracker *tracker) {
    return is_due_at(tracker, tracker->rounds, tracker->window.time);
}

static bool is_first_to_differ(const cbi_tracker *tracker, double reward) {
    return tracker->range.unit == 0 && fabs(reward - tracker->range.median) >= 1 / CB_MAX_MAGNITUDE;
}

bool cbi_tracker_will_be_due(const cbi_tracker *tracker, double reward) {
    return is_first_to_differ(tracker, reward) ||
           is_due_at(tracker, tracker->rounds + 1, tracker->window.time + tracker->round_time);
}

void cbi_tracker_add(cbi_tracker *tracker, const cbi_observation *observation) {
    if (is_first_to_differ(tracker, observation->reward)) {
        tracker->next_refit = 0;
        tracker->restarts = true;
    }
    tracker->window.time += tracker->round_time;
    tracker->rounds++;
    cbi_window_add(&tracker->window, observation->point, observation->reward, observation->weight,
                   observation->model);
}

static size_t count_live(const cbi_window *window, size_t first, size_t end) {
    size_t live = 0;
    for (size_t i = first; i < end; i++) {
        live += cbi_window_counts(window, cbi_history_row(&window->rounds, i));
    }
    return live;
}

size_t cbi_tracker_scaling_workspace(const cbi_tracker *tracker, size_t dim) {
    size_t rows = cbi_min(tracker->window.rounds.count + 1, CBI_SCALING_ROWS);
    return cbi_padded(rows * dim) + cbi_padded(rows);
}

/* Appends so many points, evenly spread over the rows that count between two places. */
static void copy_points(const cbi_window *window, size_t first, size_t end, size_t wanted,
                        cbi_matrix *points) {
    size_t live = count_live(window, first, end);
    for (size_t i = first, seen = 0, taken = 0; i < end; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        seen += cbi_window_counts(window, row);
        for (; taken * live < seen * wanted; taken++) {
            cbi_copy(cbi_matrix_row(*points, points->rows++), row + CBI_KEPT_POINT,
                     points->columns);
        }
    }
}

void cbi_tracker_fit_scaler(const cbi_tracker *tracker, cbi_scaler *scaler, cbi_arena arena) {
    const cbi_window *window = &tracker->window;
    size_t count = window->rounds.count, dim = scaler->dim;
    size_t first = cbi_tracker_place_of(tracker, tracker->onset);
    size_t older = count_live(window, 0, first), newer = count_live(window, first, count);
    size_t total = cbi_min(older + newer, CBI_SCALING_ROWS);
    if (total < cbi_min(CBI_FEWEST_SCALED, window->limit) || dim == 0) {
        return;
    }
    double share = (double)newer / (double)(older + newer);
    share = newer >= CBI_FEWEST_SAMPLES ? fmax(share, CBI_NEWER_SHARE) : share;
    cbi_matrix points = {cbi_arena_take(&arena, total * dim), 0, dim, dim};
    copy_points(window, 0, first, total - (size_t)(share * (double)total), &points);
    copy_points(window, first, count, total - points.rows, &points);
    cbi_scaler_fit(scaler, 0, dim, points.values, points.rows, dim, cbi_arena_take(&arena, total));
}

void cbi_tracker_schedule(cbi_tracker *tracker, double growth, double longest_wait) {
    double live = (double)count_live(&tracker->window, 0, tracker->window.rounds.count);
    double wait = (growth - 1) * (double)(tracker->rounds - tracker->onset);
    wait = fmin(fmax(wait, live / CBI_ROWS_PER_WAIT), longest_wait * (double)tracker->window.limit);
    tracker->restarts = false;
    tracker->last_refit = tracker->rounds;
    tracker->next_refit = tracker->rounds + (uint64_t)ceil(fmax(wait, 2));
    tracker->refit_time = tracker->window.time;
    tracker->far = tracker->odd = (cbi_cusum){0};
}
