#include "tune/pool.h"

#include <stdlib.h>

#include <cbandit/space.h>

typedef struct member {
    size_t row, model;
    double key;
} member;

typedef struct pooling {
    cbi_window *window;
    const cbi_pool_guide *guide;
    double *means, least_slope;
    double *information; /* of each row, in weight times the likelihood's slope */
} pooling;

size_t cbi_pool_workspace(size_t count) {
    return cbi_values_for(count, sizeof(member)) + 4 * cbi_padded(count);
}

static int by_value(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* The coordinate that varies most among a few of the members, and its mean. */
static size_t find_widest(cbi_matrix places, const member *members, size_t count, double *middle) {
    size_t widest = 0, used = cbi_min(count, CBI_SPLIT_SAMPLE);
    const double *rows[CBI_SPLIT_SAMPLE];
    for (size_t i = 0; i < used; i++) {
        rows[i] = cbi_matrix_row(places, members[i * count / used].row);
    }
    double most = -1;
    for (size_t j = 0; j < places.columns; j++) {
        double sum = 0, squares = 0;
        for (size_t i = 0; i < used; i++) {
            sum += rows[i][j];
            squares += rows[i][j] * rows[i][j];
        }
        if (squares - sum * sum / (double)used > most) {
            most = squares - sum * sum / (double)used;
            widest = j;
            *middle = sum / (double)used;
        }
    }
    return widest;
}

/* Puts members in the order of the leaves of a k-d tree. Until a run is split, its first member's
 * key holds its length. */
static void arrange(cbi_matrix places, member *members, size_t total) {
    members->key = (double)total;
    for (const member *end = members + total; places.columns > 0 && members < end;) {
        size_t count = (size_t)members->key, below = 0;
        if (count <= 2) {
            members += count;
            continue;
        }
        double middle = 0;
        size_t widest = find_widest(places, members, count, &middle);
        for (size_t i = 0; i < count; i++) {
            member moved = members[i];
            members[i] = members[below];
            members[below] = moved;
            below += cbi_matrix_row(places, moved.row)[widest] < middle;
        }
        below = below % count == 0 ? count / 2 : below;
        members->key = (double)below;
        members[below].key = (double)(count - below);
    }
}

static double *row_of(const pooling *pool, size_t row) {
    return cbi_history_row(&pool->window->rounds, row);
}

static void find_information(const pooling *pool, size_t row) {
    double slope = cbi_likelihood_slope(&pool->guide->likelihood, pool->means[row]);
    pool->information[row] =
        cbi_window_weight(pool->window, row_of(pool, row)) * (slope + pool->least_slope);
}

/* Ward's criterion (1963), with information for mass. */
static double cost_of(const pooling *pool, const member *a, const member *b) {
    if (a->model != b->model) {
        return INFINITY;
    }
    cbi_matrix places = pool->guide->places;
    double square = CBI_POOL_NEARNESS;
    for (size_t j = 0; j < places.columns; j++) {
        double gap = cbi_matrix_row(places, a->row)[j] - cbi_matrix_row(places, b->row)[j];
        square += gap * gap;
    }
    double first = pool->information[a->row], second = pool->information[b->row];
    return square * first * second / (first + second);
}

/* A Gaussian reward keeps its residual. Successes and failures are each rescaled, which keeps the
 * slope of their likelihood, and on average its curvature. */
static void join(const pooling *pool, size_t kept, size_t lost) {
    const cbi_likelihood *likelihood = &pool->guide->likelihood;
    double *row = row_of(pool, kept), *other = row_of(pool, lost);
    double own = cbi_window_weight(pool->window, row);
    double weight = cbi_window_weight(pool->window, other);
    double here = pool->means[kept], there = pool->means[lost];
    double target = cbi_likelihood_target(likelihood, other[CBI_KEPT_REWARD]);
    double sum = weight * (target + here - there);
    if (likelihood->kind == CBI_BERNOULLI) {
        sum = weight * target * (1 - there) / (1 - here);
        weight = sum + weight * (1 - target) * there / here;
    }
    sum += own * cbi_likelihood_target(likelihood, row[CBI_KEPT_REWARD]);
    double time = fmax(row[CBI_KEPT_TIME], other[CBI_KEPT_TIME]);
    row[CBI_KEPT_REWARD] = cbi_clamp(likelihood->offset + likelihood->unit * sum / (own + weight),
                                     -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
    row[CBI_KEPT_WEIGHT] = fmin((own + weight) * exp(pool->window->time - time), 1e30);
    row[CBI_KEPT_TIME] = time;
    cbi_window_drop(other);
    find_information(pool, kept);
}

/* Joins the cheapest of the pairs that are next to each other, and returns the count left. */
static size_t join_cheapest(const pooling *pool, member *members, size_t count, size_t wanted,
                            cbi_arena arena) {
    double *costs = cbi_arena_take(&arena, count), *sample = cbi_arena_take(&arena, count);
    size_t sampled = 0, left = 0, step = 1 + count / CBI_COST_SAMPLE;
    for (size_t i = 0; i + 1 < count; i++) {
        costs[i] = cost_of(pool, &members[i], &members[i + 1]);
        if (i % step == 0) {
            sample[sampled++] = costs[i];
        }
    }
    qsort(sample, sampled, sizeof *sample, by_value);
    double share = fmin(2 * (double)(count - wanted) / (double)count, CBI_POOLED_AT_ONCE);
    double most = fmin(sample[(size_t)(share * (double)sampled)], 1e300);
    for (size_t i = 0; i < count; i++) {
        member kept = members[i];
        if (i + 1 < count && costs[i] <= most) {
            member next = members[++i];
            bool stays = pool->information[kept.row] >= pool->information[next.row];
            join(pool, stays ? kept.row : next.row, stays ? next.row : kept.row);
            kept = stays ? kept : next;
        }
        members[left++] = kept;
    }
    return left;
}

/* Closes the gaps, towards the end. Where models are too many to pool, the oldest rows go. */
static void close_up(cbi_window *window, size_t older, size_t most) {
    cbi_history *rounds = &window->rounds;
    size_t first = older;
    for (size_t i = older; i-- > 0 && older - first < most;) {
        const double *row = cbi_history_row(rounds, i);
        if (cbi_window_counts(window, row) && row[CBI_KEPT_MODEL] >= 0) {
            cbi_copy(cbi_history_row(rounds, --first), row, rounds->width);
        }
    }
    cbi_history_keep(rounds, rounds->count - first);
    window->pooled = older - first;
}

/* The older rows that count, model by model, with their rewards clipped. Returns their count. */
static size_t enrol(pooling *pool, const cbi_reward_range *range, size_t older, member *members) {
    const cbi_window *window = pool->window;
    const cbi_likelihood *likelihood = &pool->guide->likelihood;
    size_t count = 0;
    for (size_t model = 0; model < window->model_count; model++) {
        const size_t *list = cbi_window_list(window, model);
        for (size_t k = 0, share = cbi_window_share(window, model); k < share && list[k] < older;
             k++) {
            size_t i = list[k];
            double mean = cbi_likelihood_mean(likelihood, pool->guide->scores[i]);
            pool->means[i] = likelihood->kind == CBI_BERNOULLI
                                 ? cbi_clamp(mean, CBI_POOL_DOUBT, 1 - CBI_POOL_DOUBT)
                                 : mean;
            pool->least_slope += cbi_likelihood_slope(likelihood, pool->means[i]);
            if (i >= window->pooled) {
                double *reward = row_of(pool, i) + CBI_KEPT_REWARD;
                *reward = cbi_reward_clip(range, *reward);
            }
            members[count++] = (member){i, model, 0};
        }
    }
    pool->least_slope *= CBI_POOL_SLOPE_SHARE / (double)cbi_max(count, 1);
    for (size_t i = 0; i < count; i++) {
        find_information(pool, members[i].row);
    }
    return count;
}

void cbi_pool(cbi_window *window, size_t model_count, const cbi_reward_range *range,
              const cbi_pool_guide *guide, cbi_arena arena) {
    size_t older = cbi_pool_due(window), wanted = window->spare / 2;
    member *members = cbi_arena_take_items(&arena, older, sizeof *members);
    pooling pool = {window, guide, .means = cbi_arena_take(&arena, older)};
    pool.information = cbi_arena_take(&arena, older);
    cbi_window_sort(window, model_count);
    size_t count = enrol(&pool, range, older, members);
    for (size_t first = 0, end = 0; count > wanted && first < count; first = end) {
        while (end < count && members[end].model == members[first].model) {
            end++;
        }
        arrange(guide->places, members + first, end - first);
    }
    for (size_t before = SIZE_MAX; count > cbi_max(wanted, 1) && count < before;) {
        before = count;
        count = join_cheapest(&pool, members, count, wanted, arena);
    }
    close_up(window, older, 3 * window->spare / 4);
}
