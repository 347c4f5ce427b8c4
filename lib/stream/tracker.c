#include "stream/tracker.h"

#include "core/error.h"

/* The rounds kept as they came hold at most 32 MB by default, but are no fewer than the second. */
#define MOST_KEPT_VALUES ((size_t)1 << 22)
#define SHORTEST_HISTORY ((size_t)64)

/* A sample of the points has at most so many rows, and this share of them from after the onset. */
#define SAMPLE_ROWS ((size_t)4096)
static const double NEWER_SHARE = 0.8;

/* A refit waits one round for so many of its rows, which bounds the cost of a stream of alarms. */
static const double ROWS_PER_WAIT = 48;

/* The part of its cost that does not grow with the rows is worth a wait of so many rounds. */
static const double FIXED_WAIT = 32;

/* More rewards than this, all alike, are a quiet start. */
enum { QUIET_ROUNDS = 64 };

double cbi_round_time(const cb_options *options) {
    return cbi_option_integer(options, CBI_OPT_CLOCK) == CBI_CLOCK_ROUNDS
               ? fabs(log(cbi_option_real(options, CBI_OPT_FORGET)))
               : 0;
}

cb_status cbi_tracker_init(cbi_tracker *tracker, const cb_options *options, size_t context_width,
                           size_t action_width, size_t trace_width) {
    *tracker =
        (cbi_tracker){.window = {.context_width = context_width, .action_width = action_width},
                      .most_values = MOST_KEPT_VALUES,
                      .round_time = cbi_round_time(options),
                      .weight_unit = 1,
                      .next_refit = 1};
    tracker->window.rounds.width = CBI_KEPT_POINT + context_width + action_width + trace_width;
    uint64_t history = cbi_option_integer_or(options, CBI_OPT_HISTORY, 2);
    return history >= 2 ? CB_OK
                        : CBI_FAIL(CB_ERROR_OPTION,
                                   "option history is %zu; adapt=on needs at least 2 rounds to "
                                   "scale the columns",
                                   (size_t)history);
}

void cbi_tracker_set_limit(cbi_tracker *tracker, const cb_options *options, size_t wanted) {
    cbi_window *window = &tracker->window;
    size_t affordable = tracker->most_values / window->rounds.width;
    double remembered = ceil(CBI_FORGOTTEN_AGE / fmax(tracker->round_time, 1e-30));
    wanted = cbi_min(cbi_max(wanted, window->limit), affordable);
    window->limit = window->spare = (size_t)cbi_option_integer_or(
        options, CBI_OPT_HISTORY,
        cbi_max((size_t)fmin((double)wanted, remembered), SHORTEST_HISTORY));
}

void cbi_tracker_release(cbi_tracker *tracker) {
    cbi_window_release(&tracker->window);
}

size_t cbi_tracker_memory(const cbi_tracker *tracker) {
    return cbi_window_memory(&tracker->window);
}

void cbi_tracker_transfer(cbi_archive *archive, cbi_tracker *tracker, size_t model_count) {
    cbi_window_transfer(archive, &tracker->window, model_count);
    cbi_reward_range_transfer(archive, &tracker->range);
    uint64_t *const counts[] = {&tracker->rounds, &tracker->last_refit, &tracker->next_refit,
                                &tracker->onset,  &tracker->epoch,      &tracker->far.onset};
    for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
        cbi_archive_u64(archive, counts[i]);
    }
    cbi_archive_check(archive,
                      tracker->last_refit <= tracker->rounds && tracker->onset <= tracker->rounds &&
                          tracker->epoch <= tracker->rounds && tracker->epoch >> 52 == 0,
                      "the schedule of refits");
    cbi_archive_real(archive, &tracker->refit_time, 0, tracker->window.time,
                     "the time of the last refit");
    cbi_archive_real(archive, &tracker->weight_unit, 1, 1e40, "the unit of weight");
    cbi_archive_real(archive, &tracker->heaviest, 0, 1e200, "the heaviest weight");
    cbi_archive_u64(archive, &tracker->repeats);
    cbi_archive_flag(archive, &tracker->restarts);
    cbi_archive_real(archive, &tracker->refuted, 0, 100, "the discount of a change");
    cbi_archive_real(archive, &tracker->foretold, 0, 1e9, "the chances foretold");
    cbi_archive_real(archive, &tracker->delivered, -1e9, 1e9, "the chances foretold");
    cbi_archive_real(archive, &tracker->far.sum, -1, 1, "the sum of change");
    cbi_watch_transfer(archive, &tracker->watch);
    cbi_logger_bias_transfer(archive, &tracker->bias);
}

/* Under forgetting a refit follows each time constant, unless few rounds have come. */
static bool is_due_at(const cbi_tracker *tracker, uint64_t rounds, double time) {
    double aged = time - tracker->refit_time;
    uint64_t since = rounds - tracker->last_refit;
    return rounds >= tracker->next_refit || (aged >= 1 && since >= SHORTEST_HISTORY) ||
           (aged >= CBI_FORGOTTEN_AGE && since >= CBI_FEWEST_ROUNDS);
}

bool cbi_tracker_is_due(const cbi_tracker *tracker) {
    return is_due_at(tracker, tracker->rounds, tracker->window.time);
}

static bool is_first_to_differ(const cbi_tracker *tracker, double reward) {
    return tracker->range.unit == 0 && !tracker->restarts &&
           fabs(reward - tracker->range.median) >= 1 / CB_MAX_MAGNITUDE;
}

bool cbi_tracker_will_be_due(const cbi_tracker *tracker, double reward) {
    return is_first_to_differ(tracker, reward) ||
           is_due_at(tracker, tracker->rounds + 1, tracker->window.time + tracker->round_time);
}

void cbi_tracker_add(cbi_tracker *tracker, const cbi_observation *observation) {
    if (is_first_to_differ(tracker, observation->reward)) {
        tracker->next_refit = 0;
        tracker->restarts = true;
        /* Nothing may have been able to pay until now, so the level starts afresh. */
        if (tracker->rounds > QUIET_ROUNDS) {
            tracker->epoch++;
            tracker->onset = tracker->rounds;
        }
    }
    cbi_window *window = &tracker->window;
    const cbi_history *rounds = &window->rounds;
    bool repeats =
        tracker->watch.review.is_open && rounds->count > 0 &&
        cbi_history_row(rounds, rounds->count - 1)[CBI_KEPT_REWARD] == observation->reward;
    tracker->repeats = repeats ? tracker->repeats + 1 : 0;
    window->time += tracker->round_time;
    tracker->rounds++;
    double *row = cbi_history_append(&window->rounds);
    row[CBI_KEPT_REWARD] = observation->reward;
    row[CBI_KEPT_GIVEN] = observation->given;
    row[CBI_KEPT_MODEL] = observation->model == SIZE_MAX ? -1 : (double)observation->model;
    row[CBI_KEPT_WEIGHT] = observation->weight;
    row[CBI_KEPT_TIME] = window->time;
    row[CBI_KEPT_SHARE] = observation->share;
    row[CBI_KEPT_KEY] = (double)observation->surprise.key;
    row[CBI_KEPT_EPOCH] = (double)tracker->epoch;
    row[CBI_KEPT_OFFSET] = observation->offset;
    row[CBI_KEPT_CHANCE] = fmin(observation->chance, CB_MAX_MAGNITUDE);
    cbi_copy(row + CBI_KEPT_POINT, observation->point, window->rounds.width - CBI_KEPT_POINT);
}

void cbi_tracker_settle(cbi_tracker *tracker, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double *row = cbi_history_row(&tracker->window.rounds, i);
        double factor = cbi_logger_bias_weight(&tracker->bias, row[CBI_KEPT_CHANCE]);
        row[CBI_KEPT_REWARD] = cbi_tracker_reward(tracker, i);
        row[CBI_KEPT_WEIGHT] = cbi_clamp(factor * row[CBI_KEPT_WEIGHT], 1e-30, 1e30);
        row[CBI_KEPT_CHANCE] = 0;
    }
}

void cbi_tracker_fit_weight_unit(cbi_tracker *tracker) {
    const cbi_window *window = &tracker->window;
    double logarithms = 0, count = 1e-9;
    for (size_t i = window->pooled; i < window->rounds.count; i++) {
        double weight = cbi_history_row(&window->rounds, i)[CBI_KEPT_WEIGHT];
        logarithms += weight == 1 ? 0 : log(weight);
        count++;
    }
    tracker->weight_unit = cbi_clamp(exp(logarithms / count), 1, 1e40);
}

static size_t count_live(const cbi_window *window, size_t first, size_t end) {
    size_t live = 0;
    for (size_t i = first; i < end; i++) {
        live += cbi_window_counts(window, cbi_history_row(&window->rounds, i));
    }
    return live;
}

static double shortest_wait(const cbi_tracker *tracker) {
    double rows = (double)count_live(&tracker->window, 0, tracker->window.rounds.count);
    return fmax(rows / ROWS_PER_WAIT, fmin(rows, FIXED_WAIT));
}

void cbi_tracker_hasten(cbi_tracker *tracker) {
    if (tracker->next_refit > tracker->rounds + 1) {
        uint64_t earliest = tracker->last_refit + (uint64_t)shortest_wait(tracker);
        tracker->next_refit = earliest < tracker->next_refit ? earliest : tracker->next_refit;
    }
}

static size_t sample_columns(const cbi_tracker *tracker) {
    return tracker->window.context_width + tracker->window.action_width;
}

size_t cbi_tracker_sample_workspace(const cbi_tracker *tracker) {
    size_t rows = cbi_min(tracker->window.rounds.count + 1, SAMPLE_ROWS);
    return cbi_padded(rows * sample_columns(tracker)) + cbi_padded(rows);
}

/* The rounds that a row stands for. A host's weights would let a few rounds set the scale. */
static double rounds_in(const cbi_window *window, size_t place) {
    const double *row = cbi_history_row(&window->rounds, place);
    return place < window->pooled ? cbi_window_weight(window, row) : cbi_window_counts(window, row);
}

static double count_rounds(const cbi_window *window, size_t first, size_t end) {
    double count = 0;
    for (size_t i = first; i < end; i++) {
        count += rounds_in(window, i);
    }
    return count;
}

/* Appends so many points, evenly spread over the rounds between two places. */
static void copy_points(const cbi_window *window, size_t first, size_t end, size_t wanted,
                        cbi_matrix *points) {
    double total = count_rounds(window, first, end), seen = 0;
    for (size_t i = first, taken = 0; i < end; i++) {
        seen += rounds_in(window, i);
        for (; taken < wanted && ((double)taken + 0.5) * total < seen * (double)wanted; taken++) {
            cbi_copy(cbi_matrix_row(*points, points->rows++),
                     cbi_history_row(&window->rounds, i) + CBI_KEPT_POINT, points->columns);
        }
    }
}

/* Pooled rows keep their order, and each stands for several rounds. */
static size_t find_onset(const cbi_tracker *tracker) {
    const cbi_window *window = &tracker->window;
    size_t first = cbi_max(cbi_tracker_place_of(tracker, tracker->onset), window->pooled);
    double left =
        (double)(tracker->rounds - tracker->onset) - (double)(window->rounds.count - first);
    while (first > 0 && left > 0) {
        left -= rounds_in(window, --first);
    }
    return tracker->onset > 0 ? first : 0;
}

cbi_matrix cbi_tracker_sample(const cbi_tracker *tracker, cbi_arena *arena) {
    const cbi_window *window = &tracker->window;
    size_t count = window->rounds.count, dim = sample_columns(tracker);
    size_t first = find_onset(tracker);
    double older = count_rounds(window, 0, first), newer = count_rounds(window, first, count);
    size_t total = cbi_min(count_live(window, 0, count), SAMPLE_ROWS);
    double share = older > 0 ? newer / (older + newer) : 1;
    share = newer >= CBI_FEWEST_ROUNDS ? fmax(share, NEWER_SHARE) : share;
    cbi_matrix points = {cbi_arena_take(arena, total * dim), 0, dim, dim};
    copy_points(window, 0, first, total - (size_t)(share * (double)total), &points);
    copy_points(window, first, count, total - points.rows, &points);
    return points;
}

void cbi_tracker_await_refit(cbi_tracker *tracker) {
    tracker->last_refit = tracker->rounds - 1;
    tracker->next_refit = UINT64_MAX;
    tracker->far = (cbi_cusum){0};
}

void cbi_tracker_schedule(cbi_tracker *tracker, double experience, double growth,
                          double longest_wait) {
    double wait = (growth - 1) * fmin(experience, (double)(tracker->rounds - tracker->onset));
    wait = fmin(fmax(wait, shortest_wait(tracker)), longest_wait * (double)tracker->window.limit);
    tracker->restarts = false;
    tracker->refuted = 0;
    tracker->last_refit = tracker->rounds;
    tracker->next_refit = tracker->rounds + (uint64_t)ceil(fmax(wait, 2));
    tracker->refit_time = tracker->window.time;
    tracker->far = (cbi_cusum){0};
}
