/* Format 2: the rounds that its learners kept. */
#include "format/version_2.h"
#include "stream/replay.h"

/* Words of a sum of evidence, and of the record of one model's errors. Both start afresh. */
enum { CUSUM_WORDS = 2, ERRORS_WORDS = 3 + 3 * CUSUM_WORDS };

/* A reward was an outlier at this many times the distance of the rest. */
static const double TOLERANCE = 4;

void cbi_old_schedule(cbi_archive *saved, cbi_tracker *tracker) {
    cbi_archive_u64(saved, &tracker->rounds);
    cbi_archive_u64(saved, &tracker->last_refit);
    cbi_archive_u64(saved, &tracker->next_refit);
    cbi_archive_check(saved,
                      tracker->last_refit <= tracker->rounds && tracker->rounds < CBI_MOST_ROUNDS,
                      "the round of the last refit");
    cbi_old_skip(saved, 1, 1); /* the sum of far values */
}

/* Makes room for so many rows of so many words. Returns whether all is well. */
static bool expect_rows(cbi_archive *saved, cbi_window *window, size_t count, size_t words) {
    return cbi_archive_holds(saved, count, words * sizeof(double), "length of a history") &&
           cbi_archive_try(saved, cbi_history_reserve(&window->rounds, count + 1));
}

static double *append_row(cbi_window *window) {
    double *row = cbi_history_append(&window->rounds);
    cbi_zero(row, window->rounds.width);
    row[CBI_KEPT_WEIGHT] = row[CBI_KEPT_SHARE] = 1;
    return row;
}

static void read_points(cbi_archive *saved, cbi_window *window, size_t model_count, size_t layers) {
    size_t count = cbi_old_count(saved, CB_MAX_VALUES);
    size_t dim = window->context_width + window->action_width;
    if (!expect_rows(saved, window, count, 2 + dim)) {
        return;
    }
    for (size_t i = 0; i < count && saved->status == CB_OK; i++) {
        double *row = append_row(window);
        row[CBI_KEPT_REWARD] = row[CBI_KEPT_GIVEN] =
            cbi_old_real(saved, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
        double model = row[CBI_KEPT_MODEL] = cbi_old_real(saved, -1, (double)model_count - 1);
        cbi_archive_check(saved, model == floor(model), "arm of a round");
        row[CBI_KEPT_KEY] = window->action_width > 0 ? 0 : floor(model / (double)layers) + 1;
        cbi_archive_reals(saved, row + CBI_KEPT_POINT, dim);
        cbi_archive_check_given(saved, row + CBI_KEPT_POINT, dim, "value of a round");
    }
}

/* A round that was dropped had a time long past. */
static void read_weights(cbi_archive *saved, cbi_window *window) {
    for (size_t i = 0; i < window->rounds.count; i++) {
        double *row = cbi_history_row(&window->rounds, i);
        row[CBI_KEPT_WEIGHT] = cbi_old_real(saved, 1e-30, 1e40);
        double time = cbi_old_real(saved, -1e50, 1e30);
        row[CBI_KEPT_SHARE] = time > -1e40;
        row[CBI_KEPT_TIME] = time > -1e40 ? time : 0;
    }
    window->pooled = cbi_old_count(saved, window->rounds.count);
    window->time = cbi_old_real(saved, 0, 1e30);
    for (size_t i = 0; i < window->rounds.count; i++) {
        cbi_archive_check(saved, cbi_history_row(&window->rounds, i)[CBI_KEPT_TIME] <= window->time,
                          "time of a round");
    }
}

static void read_range(cbi_archive *saved, cbi_reward_range *range) {
    double *const places[] = {&range->median, &range->lowest, &range->highest, &range->mean};
    for (size_t i = 0; i < sizeof places / sizeof places[0]; i++) {
        *places[i] = cbi_old_real(saved, -2 * CB_MAX_MAGNITUDE, 2 * CB_MAX_MAGNITUDE);
    }
    cbi_old_skip(saved, 1, 1); /* the least distance from the median */
    range->fence = cbi_old_real(saved, 0, 1e100);
    range->unit = cbi_old_real(saved, 0, 1e100);
}

bool cbi_old_window(cbi_archive *saved, cbi_tracker *tracker, size_t model_count, size_t layers) {
    cbi_window *window = &tracker->window;
    window->limit = window->spare = cbi_old_count(saved, CB_MAX_VALUES);
    cbi_archive_check(saved, window->limit >= 2, "history");
    read_points(saved, window, model_count, layers);
    cbi_section section;
    if (!cbi_section_open(saved, "tracker", &section)) {
        for (size_t i = 0; i < window->rounds.count; i++) {
            window->time += tracker->round_time;
            cbi_history_row(&window->rounds, i)[CBI_KEPT_TIME] = window->time;
        }
        tracker->refit_time = window->time;
        tracker->range = cbi_reward_range_fit(window, &tracker->range, TOLERANCE);
        return tracker->rounds > window->rounds.count && window->time < CBI_FORGOTTEN_AGE;
    }
    read_weights(saved, window);
    tracker->refit_time = cbi_old_real(saved, 0, window->time);
    read_range(saved, &tracker->range);
    cbi_archive_u64(saved, &tracker->onset);
    cbi_archive_check(saved, tracker->onset <= tracker->rounds, "the round of the last change");
    cbi_archive_flag(saved, &tracker->restarts);
    cbi_old_skip(saved, 1, 1 + CUSUM_WORDS);
    cbi_old_skip(saved, 1 + model_count, ERRORS_WORDS);
    cbi_old_skip(saved, 3, 1); /* the trials */
    cbi_section_close(saved, section);
    return false;
}

static void read_continuous_row(cbi_archive *saved, cbi_window *window, cbi_trace_kind trace_kind) {
    size_t length = window->rounds.width - CBI_KEPT_POINT - CBI_KEPT_TRACE_FIELDS;
    double *row = append_row(window), *fields = row + CBI_KEPT_POINT + length;
    cbi_archive_reals(saved, row + CBI_KEPT_POINT, length);
    cbi_archive_check_given(saved, row + CBI_KEPT_POINT, length, "kept round");
    row[CBI_KEPT_REWARD] = row[CBI_KEPT_GIVEN] =
        cbi_old_real(saved, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
    row[CBI_KEPT_WEIGHT] = cbi_old_real(saved, 1 / CB_MAX_WEIGHT, CB_MAX_WEIGHT);
    row[CBI_KEPT_TIME] = window->time += fmin(cbi_old_real(saved, 0, CB_MAX_MAGNITUDE), 60);
    fields[CBI_KEPT_FIRST_WORD] = cbi_old_real(saved, 0, 0x1p53);
    fields[CBI_KEPT_SECOND_WORD] = cbi_old_real(saved, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
    fields[CBI_KEPT_TRACE_KIND] = fields[CBI_KEPT_FIRST_WORD] > 0 ? trace_kind : CBI_TRACE_NONE;
}

double cbi_old_history(cbi_archive *saved, cbi_tracker *tracker, uint64_t rounds,
                       cbi_trace_kind trace_kind) {
    cbi_window *window = &tracker->window;
    size_t count = cbi_old_count(saved, cbi_old_count(saved, 100000000));
    size_t words = window->rounds.width - CBI_KEPT_POINT - CBI_KEPT_TRACE_FIELDS + CBI_OLD_TAIL;
    cbi_archive_check(saved, count <= rounds, "length of a history");
    if (!expect_rows(saved, window, count, words)) {
        return 0;
    }
    for (size_t i = 0; i < count && saved->status == CB_OK; i++) {
        read_continuous_row(saved, window, trace_kind);
    }
    double gone = cbi_old_real(saved, 0, 1e30);
    cbi_archive_u64(saved, &tracker->last_refit);
    cbi_old_skip(saved, 2, 1); /* the sums of far values and of surprise */
    tracker->refit_time = fmax(window->time - cbi_old_real(saved, 0, CB_MAX_MAGNITUDE), 0);
    double waiting = fmin(cbi_old_real(saved, 0, CB_MAX_MAGNITUDE), 60);
    cbi_old_skip(saved, 1, 1);
    cbi_archive_u64(saved, &tracker->onset);
    if (!cbi_archive_check(saved, tracker->last_refit <= rounds && tracker->onset <= rounds,
                           "the round of the last refit")) {
        return 0;
    }
    tracker->rounds = tracker->next_refit = rounds;
    /* The model had let go of the rounds before the onset. */
    for (size_t i = 0; i < count; i++) {
        double *row = cbi_history_row(&window->rounds, i);
        row[CBI_KEPT_SHARE] = i >= cbi_tracker_place_of(tracker, tracker->onset);
        gone -= cbi_window_weight(window, row);
    }
    window->time += waiting;
    tracker->range = cbi_reward_range_fit(window, &tracker->range, TOLERANCE);
    return rounds - tracker->onset > count ? fmax(gone, 0) * exp(-waiting) : 0;
}

cb_status cbi_prepend_pooled(cbi_window *window, const cbi_history *rows) {
    cbi_history *rounds = &window->rounds;
    CBI_TRY(cbi_history_reserve(rounds, rows->count + 1));
    if (rows->count > 0) {
        memmove(cbi_history_row(rounds, rows->count), cbi_history_row(rounds, 0),
                rounds->count * rounds->width * sizeof(double));
        cbi_copy(cbi_history_row(rounds, 0), cbi_history_row(rows, 0), rows->count * rows->width);
    }
    rounds->count += rows->count;
    window->pooled += rows->count;
    return CB_OK;
}
