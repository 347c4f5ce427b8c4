#include "tune/reward_range.h"

#include <cbandit/space.h>

/* Of values that fall, and of which at most `room` are held. Returns their new count. */
static size_t insert(double *values, size_t count, size_t room, double value) {
    size_t place = count;
    for (; place > 0 && values[place - 1] < value; place--) {
        if (place < room) {
            values[place] = values[place - 1];
        }
    }
    if (place < room) {
        values[place] = value;
    }
    return cbi_min(count + 1, room);
}

/* Of a few of the rewards, evenly spread. False if no row counts. */
static bool find_median(const cbi_window *window, double *median) {
    double values[CBI_MEDIAN_SAMPLE];
    size_t live = 0, count = 0;
    for (size_t i = window->pooled; i < window->rounds.count; i++) {
        live += cbi_window_counts(window, cbi_history_row(&window->rounds, i));
    }
    for (size_t i = window->pooled, seen = 0; i < window->rounds.count; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        if (cbi_window_counts(window, row) && seen++ * CBI_MEDIAN_SAMPLE >= count * live) {
            count = insert(values, count, CBI_MEDIAN_SAMPLE, row[CBI_KEPT_REWARD]);
        }
    }
    *median = count > 0 ? values[count / 2] : 0;
    return count > 0;
}

/* With no earlier range to go by, the few rewards that differ cannot all be outliers. */
static void find_fence(const cbi_window *window, bool has_earlier, cbi_reward_range *range) {
    double furthest[CBI_MOST_OUTLIERS + 1];
    size_t held = 0, differing = 0;
    range->nearest = 2 * CB_MAX_MAGNITUDE;
    for (size_t i = window->pooled; i < window->rounds.count; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        double distance = fabs(row[CBI_KEPT_REWARD] - range->median);
        if (distance >= 1 / CB_MAX_MAGNITUDE && cbi_window_counts(window, row)) {
            held = insert(furthest, held, CBI_MOST_OUTLIERS + 1, distance);
            range->nearest = distance < range->nearest ? distance : range->nearest;
            differing++;
        }
    }
    size_t aside = (size_t)(CBI_FEWEST_OUTLIERS + CBI_OUTLIERS_PER_ROOT * sqrt((double)differing));
    aside = cbi_min(has_earlier ? aside : cbi_min(aside, differing / CBI_REWARDS_PER_OUTLIER),
                    CBI_MOST_OUTLIERS);
    range->fence = held > aside ? CBI_FENCE * furthest[aside] : 0;
}

/* `earlier` may be NULL. */
static void find_extremes(const cbi_window *window, const cbi_reward_range *earlier,
                          cbi_reward_range *range) {
    range->lowest = range->highest = range->median;
    if (earlier) {
        range->lowest = fmin(range->lowest, earlier->lowest);
        range->highest = fmax(range->highest, earlier->highest);
        range->nearest = range->fence > 0 ? range->nearest : earlier->nearest;
        range->fence =
            fmax(range->fence, fmax(range->highest - range->median, range->median - range->lowest));
    }
    for (size_t i = window->pooled; i < window->rounds.count; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        double reward = row[CBI_KEPT_REWARD];
        if (fabs(reward - range->median) <= range->fence && cbi_window_counts(window, row)) {
            range->lowest = reward < range->lowest ? reward : range->lowest;
            range->highest = reward > range->highest ? reward : range->highest;
        }
    }
}

/* The unit is the deviation of normal rewards. The fourth moment keeps it near the size of a rare
 * success or failure, however rare. */
static void find_moments(const cbi_window *window, cbi_reward_range *range) {
    double span = range->highest - range->lowest, count = 0, sum = 0, second = 0, fourth = 0;
    double at_lowest = 0, at_highest = 0;
    for (size_t i = window->pooled; i < window->rounds.count; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        double reward = cbi_clamp(row[CBI_KEPT_REWARD], range->lowest, range->highest);
        if (cbi_window_counts(window, row)) {
            range->mass += cbi_window_weight(window, row);
            count++;
            sum += reward - range->median;
            at_lowest += reward == range->lowest;
            at_highest += reward == range->highest;
        }
    }
    range->mean = range->median + sum / count;
    range->extreme_share = fmax(at_lowest, at_highest) / count;
    range->binary = at_lowest + at_highest >= count;
    if (span < 1 / CB_MAX_MAGNITUDE) {
        return;
    }
    for (size_t i = window->pooled; i < window->rounds.count; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        double gap = cbi_clamp(row[CBI_KEPT_REWARD], range->lowest, range->highest) - range->mean;
        double square = cbi_window_counts(window, row) ? gap / span * gap / span : 0;
        second += square;
        fourth += square * square;
    }
    double share = second > 0 ? sqrt(fmax(second / count, fourth / (3 * second))) : 0.5;
    range->unit = fmax(span * share, 1 / CB_MAX_MAGNITUDE);
}

cbi_reward_range cbi_reward_range_fit(const cbi_window *window, const cbi_reward_range *last) {
    cbi_reward_range range = {.binary = true};
    /* Pooled rewards are averages, so what is known of their rounds is in the last range. */
    bool has_earlier = false;
    for (size_t i = 0; last->unit > 0 && i < window->pooled && !has_earlier; i++) {
        has_earlier = cbi_window_counts(window, cbi_history_row(&window->rounds, i));
    }
    if (find_median(window, &range.median)) {
        find_fence(window, has_earlier, &range);
        find_extremes(window, has_earlier ? last : NULL, &range);
        find_moments(window, &range);
    }
    return range;
}

cbi_likelihood cbi_reward_likelihood(const cbi_reward_range *range, const cbi_likelihood *last) {
    if (range->unit == 0) {
        return (cbi_likelihood){CBI_GAUSSIAN, range->mass > 0 ? range->median : last->offset,
                                last->unit, 1};
    }
    double needed = last->kind == CBI_BERNOULLI ? CBI_EXTREME_SHARE_TO_STAY : CBI_EXTREME_SHARE;
    if (range->binary || range->extreme_share >= needed) {
        return (cbi_likelihood){CBI_BERNOULLI, range->lowest, range->highest - range->lowest, 1};
    }
    return (cbi_likelihood){CBI_GAUSSIAN, range->mean, range->unit, 1};
}

void cbi_reward_range_transfer(cbi_archive *archive, cbi_reward_range *range) {
    double *const places[] = {&range->median, &range->lowest, &range->highest, &range->mean};
    double *const sizes[] = {&range->nearest, &range->fence, &range->unit};
    for (size_t i = 0; i < sizeof places / sizeof places[0]; i++) {
        cbi_archive_real(archive, places[i], -2 * CB_MAX_MAGNITUDE, 2 * CB_MAX_MAGNITUDE,
                         "the range of rewards");
    }
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        cbi_archive_real(archive, sizes[i], 0, 1e100, "the range of rewards");
    }
}
