#include "stream/reward_range.h"

#include "algebra/order.h"

/* Rewards from which the median is taken. */
enum { MEDIAN_SAMPLE = 255 };

/* The furthest rewards, which are judged against the rest: two, plus a tenth of the root of the
 * count that differ from the median, up to this many. */
enum { MOST_JUDGED = 16 };

/* Among rewards of two values, a single one is a stray at this many times their distance. */
static const double STRAY_DISTANCE = 1.5;

/* Any other is alone at this many times as far as the next, and then counts as that one: a kernel
 * would bend far to pass through more. */
static const double LONE_DISTANCE = 30;

/* The next row, from *place on, that is not pooled and counts. NULL after the last. */
static const double *next_row(const cbi_window *window, size_t *place) {
    while (*place < window->rounds.count) {
        const double *row = cbi_history_row(&window->rounds, (*place)++);
        if (cbi_window_counts(window, row)) {
            return row;
        }
    }
    return NULL;
}

/* False if no row counts. */
static bool find_median(const cbi_window *window, double *median) {
    double values[MEDIAN_SAMPLE];
    size_t live = 0, count = 0, seen = 0;
    for (size_t i = window->pooled; next_row(window, &i);) {
        live++;
    }
    const double *row = NULL;
    for (size_t i = window->pooled; (row = next_row(window, &i));) {
        if (seen++ * MEDIAN_SAMPLE >= count * live) {
            values[count++] = row[CBI_KEPT_REWARD];
        }
    }
    *median = count > 0 ? cbi_value_of_rank(values, count, (count - 1) / 2) : 0;
    return count > 0;
}

/* Of values that fall, and of which at most MOST_JUDGED + 1 are held. Returns their new count. */
static size_t insert(double *values, size_t count, double value) {
    size_t place = count;
    for (; place > 0 && values[place - 1] < value; place--) {
        if (place <= MOST_JUDGED) {
            values[place] = values[place - 1];
        }
    }
    if (place <= MOST_JUDGED) {
        values[place] = value;
    }
    return cbi_min(count + 1, MOST_JUDGED + 1);
}

/* With no earlier range to go by, at most a quarter of the rewards that differ are judged. */
static double find_fence(const cbi_window *window, double median, bool has_earlier,
                         double tolerance, bool *is_lone) {
    double furthest[MOST_JUDGED + 1], nearest = INFINITY;
    size_t held = 0, differing = 0;
    const double *row = NULL;
    for (size_t i = window->pooled; (row = next_row(window, &i));) {
        double distance = fabs(row[CBI_KEPT_REWARD] - median);
        if (distance >= 1 / CB_MAX_MAGNITUDE) {
            held = insert(furthest, held, distance);
            nearest = distance < nearest ? distance : nearest;
            differing++;
        }
    }
    size_t judged = cbi_min((size_t)(2 + sqrt((double)differing) / 10), MOST_JUDGED);
    judged = has_earlier ? judged : cbi_min(judged, differing / 4);
    if (held <= judged) {
        return 0;
    }
    size_t first = 0;
    while (first < judged && furthest[first] > tolerance * furthest[judged]) {
        first++;
    }
    bool is_stray = judged > 0 && first + 1 < held && furthest[first + 1] == nearest &&
                    furthest[first] > STRAY_DISTANCE * nearest;
    *is_lone = !is_stray && first == 0 && judged > 0 && furthest[0] > LONE_DISTANCE * furthest[1];
    return is_stray   ? STRAY_DISTANCE * nearest
           : *is_lone ? furthest[1]
                      : tolerance * furthest[judged];
}

/* `earlier` may be NULL. */
static void find_extremes(const cbi_window *window, const cbi_reward_range *earlier, bool is_lone,
                          cbi_reward_range *range) {
    range->has_lone = is_lone;
    range->lowest = range->highest = range->median;
    if (earlier) {
        range->lowest = fmin(range->lowest, earlier->lowest);
        range->highest = fmax(range->highest, earlier->highest);
        range->fence =
            fmax(range->fence, fmax(range->highest - range->median, range->median - range->lowest));
    }
    const double *row = NULL;
    for (size_t i = window->pooled; (row = next_row(window, &i));) {
        double reward = row[CBI_KEPT_REWARD];
        if (is_lone || fabs(reward - range->median) <= range->fence) {
            reward = is_lone ? cbi_clamp(reward, range->median - range->fence,
                                         range->median + range->fence)
                             : reward;
            range->lowest = reward < range->lowest ? reward : range->lowest;
            range->highest = reward > range->highest ? reward : range->highest;
        }
    }
}

/* Powers of the rewards' distances from the median, in spans, and of the costs' logarithms. */
typedef struct moments {
    double count, powers[5], logs, squared_logs;
} moments;

static moments sum_moments(const cbi_window *window, double span, cbi_reward_range *range) {
    moments sums = {0};
    const double *row = NULL;
    for (size_t i = window->pooled; (row = next_row(window, &i));) {
        double reward = cbi_clamp(row[CBI_KEPT_REWARD], range->lowest, range->highest), power = 1;
        range->mass += cbi_window_weight(window, row);
        range->at_lowest += reward == range->lowest;
        range->at_highest += reward == range->highest;
        range->spread += fabs(reward - range->median);
        sums.count++;
        for (size_t k = 1; k < 5; k++) {
            sums.powers[k] += power *= (reward - range->median) / span;
        }
        double logarithm = range->highest < 0 ? log(reward / range->median) : 0;
        sums.logs += logarithm;
        sums.squared_logs += logarithm * logarithm;
    }
    return sums;
}

/* The fourth moment keeps the unit near the size of a rare success or failure, however rare. */
static void find_moments(const cbi_window *window, cbi_reward_range *range) {
    double span = fmax(range->highest - range->lowest, 1 / CB_MAX_MAGNITUDE);
    moments sums = sum_moments(window, span, range);
    double mean = sums.powers[1] / sums.count, mean_log = sums.logs / sums.count;
    double variance = sums.powers[2] / sums.count - mean * mean;
    double of_logs = sums.squared_logs / sums.count - mean_log * mean_log;
    range->mean = range->median + span * mean;
    range->spread /= sums.count;
    range->at_lowest /= sums.count;
    range->at_highest /= sums.count;
    if (range->highest - range->lowest < span) {
        return;
    }
    double share = variance > 0 ? sqrt(fmax(variance, sums.powers[4] / (3 * sums.powers[2]))) : 0.5;
    range->unit = fmax(span * share, 1 / CB_MAX_MAGNITUDE);
    if (of_logs > 0 && variance > 0) {
        range->logarithm_gain = log(span / -range->median) - mean_log + log(variance / of_logs) / 2;
    }
}

cbi_reward_range cbi_reward_range_fit(const cbi_window *window, const cbi_reward_range *last,
                                      double tolerance) {
    cbi_reward_range range = {0};
    /* Pooled rewards are averages, so what is known of their rounds is in the last range. */
    bool has_earlier = false;
    for (size_t i = 0; last->unit > 0 && i < window->pooled && !has_earlier; i++) {
        has_earlier = cbi_window_counts(window, cbi_history_row(&window->rounds, i));
    }
    if (find_median(window, &range.median)) {
        bool is_lone = false;
        range.fence = find_fence(window, range.median, has_earlier, tolerance, &is_lone);
        find_extremes(window, has_earlier ? last : NULL, is_lone, &range);
        find_moments(window, &range);
    }
    return range;
}

void cbi_reward_range_transfer(cbi_archive *archive, cbi_reward_range *range) {
    double *const places[] = {&range->median, &range->lowest, &range->highest, &range->mean};
    for (size_t i = 0; i < sizeof places / sizeof places[0]; i++) {
        cbi_archive_real(archive, places[i], -2 * CB_MAX_MAGNITUDE, 2 * CB_MAX_MAGNITUDE,
                         "the range of rewards");
    }
    cbi_archive_real(archive, &range->fence, 0, 1e100, "the range of rewards");
    cbi_archive_real(archive, &range->unit, 0, 1e100, "the range of rewards");
}
