/* The tracker's watch for change, and its trials. */
#include "tune/change.h"
#include "tune/tracker.h"

/* The box of the rounds from `first` on, with a margin. A coordinate's bounds stand only if they
 * tell those rounds from many of the older ones, and more than chance would among so many
 * coordinates: n draws span a share q of their kind with probability below n q^(n - 1). Returns
 * whether every coordinate that varies has moved. */
static bool find_box(cbi_tracker *tracker, size_t first) {
    size_t moved = 0, stayed = 0; /* of the coordinates that vary */
    const cbi_window *window = &tracker->window;
    cbi_matrix rounds = cbi_history_from(&window->rounds, 0);
    size_t step = 1 + first / CBI_SCALING_ROWS;
    double newer = (double)(rounds.rows - first);
    for (size_t j = CBI_KEPT_POINT; j < rounds.columns; j++) {
        double low = INFINITY, high = -INFINITY, outside = 0, older = 0;
        for (size_t i = first; i < rounds.rows; i++) {
            low = fmin(low, cbi_matrix_row(rounds, i)[j]);
            high = fmax(high, cbi_matrix_row(rounds, i)[j]);
        }
        double margin = CBI_BOX_MARGIN * (high - low);
        low -= margin;
        high += margin;
        double lowest = INFINITY, highest = -INFINITY; /* of the older rounds */
        for (size_t i = 0; i < first; i += step) {
            const double *row = cbi_matrix_row(rounds, i);
            if (cbi_window_counts(window, row)) {
                older++;
                outside += row[j] < low || row[j] > high;
                lowest = fmin(lowest, row[j]);
                highest = fmax(highest, row[j]);
            }
        }
        double chance = newer * pow(1 - outside / fmax(older, 1), newer - 1);
        bool tells = outside > CBI_TELLING_SHARE * older &&
                     chance * (double)(rounds.columns - CBI_KEPT_POINT) < CBI_TELLING_CHANCE;
        tracker->box.data[2 * (j - CBI_KEPT_POINT)] = tells ? low : -INFINITY;
        tracker->box.data[2 * (j - CBI_KEPT_POINT) + 1] = tells ? high : INFINITY;
        bool has_moved = tells || high - low > CBI_WIDER_SIDE * (highest - lowest);
        moved += low < high && has_moved;
        stayed += low < high && !has_moved;
    }
    return moved > 0 && stayed == 0;
}

/* Of one model, or with SIZE_MAX of all that have learned lately. Their errors start over. Returns
 * how many rounds still count. */
static size_t drop_contradicted(cbi_tracker *tracker, uint64_t onset, size_t model) {
    cbi_window *window = &tracker->window;
    size_t count = window->rounds.count, dim = window->rounds.width - CBI_KEPT_POINT;
    size_t first = cbi_tracker_place_of(tracker, onset);
    size_t left = count - first;
    (void)find_box(tracker, first);
    for (size_t i = count - cbi_min(count, window->limit); i < count; i++) {
        double own = cbi_history_row(&window->rounds, i)[CBI_KEPT_MODEL];
        if (own >= 0 && (model == SIZE_MAX || own == (double)model)) {
            tracker->errors[(size_t)own] = (cbi_errors){.is_contradicted = true};
        }
    }
    for (size_t i = 0; i < first; i++) {
        double *row = cbi_history_row(&window->rounds, i);
        bool inside = row[CBI_KEPT_MODEL] >= 0 &&
                      tracker->errors[(size_t)row[CBI_KEPT_MODEL]].is_contradicted;
        for (size_t j = 0; inside && j < dim; j++) {
            inside = row[CBI_KEPT_POINT + j] >= tracker->box.data[2 * j] &&
                     row[CBI_KEPT_POINT + j] <= tracker->box.data[2 * j + 1];
        }
        if (inside) {
            cbi_window_drop(row);
        }
        left += cbi_window_counts(window, row);
    }
    tracker->restarts = tracker->restarts || left <= 2 * (count - first);
    return left;
}

/* A refit of many rows must wait for some rounds, so that its cost a round is bounded. Where every
 * column has moved, as when their units change, a linear model cannot be right in both places. */
static void declare(cbi_tracker *tracker, uint64_t onset, size_t rows) {
    size_t first = cbi_tracker_place_of(tracker, onset);
    if (tracker->is_linear && find_box(tracker, first)) {
        for (size_t i = 0; i < first; i++) {
            cbi_window_drop(cbi_history_row(&tracker->window.rounds, i));
        }
        rows = tracker->window.rounds.count - first;
        tracker->restarts = true;
    }
    uint64_t earliest = tracker->last_refit + (uint64_t)((double)rows / CBI_ROWS_PER_WAIT);
    tracker->next_refit = earliest < tracker->next_refit ? earliest : tracker->next_refit;
    tracker->onset = onset;
}

static uint64_t onset_of(const cbi_tracker *tracker, const cbi_cusum *cusum) {
    return cusum->onset < tracker->rounds ? cusum->onset : tracker->rounds - 1;
}

static bool is_abrupt(const cbi_tracker *tracker, const cbi_cusum *cusum, size_t model) {
    const cbi_history *rounds = &tracker->window.rounds;
    size_t own = 0;
    for (size_t i = cbi_tracker_place_of(tracker, onset_of(tracker, cusum)); i < rounds->count;
         i++) {
        own += cbi_history_row(rounds, i)[CBI_KEPT_MODEL] == (double)model;
    }
    return own <= CBI_ABRUPT_ROUNDS;
}

static void watch_values(cbi_tracker *tracker, size_t unusual) {
    cbi_cusum *far = &tracker->far;
    if (far->sum < CBI_CHANGE_DECLARED) {
        far->onset = far->sum <= 0 ? tracker->rounds - 1 : far->onset;
        far->sum = cbi_change_after(
            far->sum, unusual, tracker->window.rounds.width - CBI_KEPT_POINT, tracker->last_refit);
        if (far->sum >= CBI_CHANGE_DECLARED) {
            declare(tracker, onset_of(tracker, far), tracker->window.rounds.count);
        }
    }
}

static void watch_sizes(cbi_tracker *tracker, double error) {
    const cbi_cusum *alarm =
        cbi_errors_add(&tracker->sizes, fabs(error), 0, tracker->range.unit, tracker->rounds - 1);
    if (alarm) {
        declare(tracker, onset_of(tracker, alarm), tracker->window.rounds.count);
        tracker->sizes = (cbi_errors){0};
    }
}

/* A trial goes on while its rewards favour a rise. Each of its rounds puts off the next trial, so
 * those that late rewards let through are paid for. */
static const cbi_cusum *watch_trial(cbi_tracker *tracker, const cbi_observation *observation) {
    cbi_cusum *trial = &tracker->errors[observation->model].trial;
    double noise = fmax(observation->noise, CBI_LEAST_ERROR_UNIT * tracker->range.unit);
    double error = cbi_clamp((observation->reward - observation->mean) / noise, -CBI_LARGEST_ERROR,
                             CBI_LARGEST_ERROR);
    bool rose = cbi_cusum_add(trial, CBI_TRIAL_SHIFT * (error - CBI_TRIAL_SHIFT / 2),
                              CBI_TRIAL_THRESHOLD, tracker->rounds - 1);
    tracker->next_trial += CBI_ROUNDS_PER_TRIAL_ROUND;
    if (trial->sum > 0 || observation->model == tracker->last_tried) {
        tracker->last_tried = observation->model;
        tracker->trial_end = trial->sum > 0 && !rose ? tracker->rounds + CBI_TRIAL_PATIENCE : 0;
    }
    return rose ? trial : NULL;
}

void cbi_tracker_watch(cbi_tracker *tracker, const cbi_observation *observation,
                       size_t model_count) {
    const cbi_reward_range *range = &tracker->range;
    watch_values(tracker, observation->unusual);
    if (range->unit == 0 || observation->model == SIZE_MAX) {
        return;
    }
    double reward = observation->reward;
    watch_sizes(tracker, reward - observation->mean);
    double oddity = cbi_reward_is_odd(range, reward) ? 1 : reward != range->median ? -1 : 0;
    const cbi_cusum *alarm = NULL;
    size_t model = SIZE_MAX;
    if (cbi_cusum_add(&tracker->odd, oddity, CBI_ODD_THRESHOLD, tracker->rounds - 1)) {
        alarm = &tracker->odd;
    } else if (observation->on_trial) {
        model = observation->model;
        alarm = watch_trial(tracker, observation);
    } else if (observation->unusual == 0) {
        alarm = cbi_errors_add(&tracker->errors[observation->model], reward - observation->mean,
                               observation->noise, range->unit, tracker->rounds - 1);
        model =
            alarm && !is_abrupt(tracker, alarm, observation->model) ? observation->model : model;
    }
    if (alarm) {
        uint64_t onset = onset_of(tracker, alarm);
        declare(tracker, onset, drop_contradicted(tracker, onset, model));
        for (size_t i = 0; i < model_count; i++) {
            tracker->errors[i].is_contradicted = false;
        }
        tracker->odd = (cbi_cusum){0};
        tracker->sizes = (cbi_errors){0};
    }
}

/* Trials grow rarer as the root of the rounds, and where rewards are sure, as they then cost more.
 */
void cbi_tracker_plan_trials(cbi_tracker *tracker, cbi_play_counts *counts, double noise_share) {
    const cb_space *space = counts->space;
    if (tracker->rounds >= tracker->trial_end && tracker->rounds >= tracker->next_trial &&
        space->live_count > 1) {
        do {
            tracker->last_tried = (tracker->last_tried + 1) % space->arm_count;
        } while (cb_space_is_retired(space, tracker->last_tried));
        double wait = CBI_TRIAL_WAIT * sqrt((double)tracker->rounds / (double)space->live_count) /
                      fmax(noise_share, CBI_LEAST_TRIAL_NOISE);
        tracker->next_trial = tracker->rounds + (uint64_t)wait;
        tracker->trial_end = tracker->rounds + CBI_TRIAL_PATIENCE;
    }
    counts->on_trial = tracker->rounds < tracker->trial_end ? tracker->last_tried + 1 : 0;
}
