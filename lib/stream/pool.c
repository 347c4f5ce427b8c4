#include "stream/pool.h"

#include "algebra/order.h"

#include <cbandit/space.h>

/* Members whose spread chooses a split, and pairs whose costs set the threshold of a pass. */
#define SPLIT_SAMPLE ((size_t)8)
#define COST_SAMPLE ((size_t)256)

/* The share of pairs that one pass joins at most. */
static const double JOINED_AT_ONCE = 0.3;

/* The squared distance that equal points are taken to have, so that the light ones go first. */
static const double NEARNESS = 1e-4;

/* The share of the mean information that even a sure round counts for. */
static const double LEAST_INFORMATION_SHARE = 0.2;

typedef struct member {
    size_t row, model;
    double key;
} member;

typedef struct pooling {
    cbi_window *window;
    const cbi_pool_guide *guide;
    double least_information;
    double *information; /* of each row, with its weight */
} pooling;

size_t cbi_pool_workspace(size_t count) {
    return cbi_values_for(count, sizeof(member)) + 3 * cbi_padded(count);
}

/* The coordinate that varies most among a few of the members, and its mean. */
static size_t find_widest(cbi_matrix places, const member *members, size_t count, double *middle) {
    size_t widest = 0, used = cbi_min(count, SPLIT_SAMPLE);
    const double *rows[SPLIT_SAMPLE];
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
    pool->information[row] = cbi_window_weight(pool->window, row_of(pool, row)) *
                             (pool->guide->information[row] + pool->least_information);
}

/* Ward's criterion (1963), with information for mass. */
static double cost_of(const pooling *pool, const member *a, const member *b) {
    if (a->model != b->model) {
        return INFINITY;
    }
    cbi_matrix places = pool->guide->places;
    double square = NEARNESS;
    for (size_t j = 0; j < places.columns; j++) {
        double gap = cbi_matrix_row(places, a->row)[j] - cbi_matrix_row(places, b->row)[j];
        square += gap * gap;
    }
    double first = pool->information[a->row], second = pool->information[b->row];
    return square * first * second / (first + second);
}

static void join(const pooling *pool, size_t kept, size_t lost) {
    double *row = row_of(pool, kept), *other = row_of(pool, lost);
    double own = cbi_window_weight(pool->window, row);
    double weight = cbi_window_weight(pool->window, other), reward = other[CBI_KEPT_REWARD];
    pool->guide->move(pool->guide, lost, kept, &reward, &weight);
    double time = fmax(row[CBI_KEPT_TIME], other[CBI_KEPT_TIME]);
    double gain = (reward - row[CBI_KEPT_REWARD]) * (weight / (own + weight));
    row[CBI_KEPT_REWARD] =
        cbi_clamp(row[CBI_KEPT_REWARD] + gain, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
    row[CBI_KEPT_WEIGHT] = cbi_clamp((own + weight) * exp(pool->window->time - time), 1e-30, 1e30);
    row[CBI_KEPT_SHARE] = 1;
    row[CBI_KEPT_TIME] = time;
    cbi_window_drop(other);
    find_information(pool, kept);
}

/* Joins the cheapest of the pairs that are next to each other, and returns the count left. */
static size_t join_cheapest(const pooling *pool, member *members, size_t count, size_t wanted,
                            cbi_arena arena) {
    double *costs = cbi_arena_take(&arena, count), *sample = cbi_arena_take(&arena, count);
    size_t sampled = 0, left = 0, step = 1 + count / COST_SAMPLE;
    for (size_t i = 0; i + 1 < count; i++) {
        costs[i] = cost_of(pool, &members[i], &members[i + 1]);
        if (i % step == 0) {
            sample[sampled++] = costs[i];
        }
    }
    double share = fmin(2 * (double)(count - wanted) / (double)count, JOINED_AT_ONCE);
    double most =
        fmin(cbi_value_of_rank(sample, sampled, (size_t)(share * (double)sampled)), 1e300);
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

/* The older rows that count, model by model. Returns their count. */
static size_t enrol(pooling *pool, size_t older, member *members) {
    const cbi_window *window = pool->window;
    size_t count = 0;
    for (size_t model = 0; model < window->model_count; model++) {
        const size_t *list = cbi_window_list(window, model);
        for (size_t k = 0, share = cbi_window_share(window, model); k < share && list[k] < older;
             k++) {
            pool->least_information += pool->guide->information[list[k]];
            members[count++] = (member){list[k], model, 0};
        }
    }
    pool->least_information *= LEAST_INFORMATION_SHARE / (double)cbi_max(count, 1);
    for (size_t i = 0; i < count; i++) {
        find_information(pool, members[i].row);
    }
    return count;
}

void cbi_pool(cbi_window *window, size_t model_count, const cbi_pool_guide *guide,
              cbi_arena arena) {
    size_t older = cbi_pool_due(window), wanted = window->spare / 2;
    member *members = cbi_arena_take_items(&arena, older, sizeof *members);
    pooling pool = {window, guide, .information = cbi_arena_take(&arena, older)};
    cbi_window_sort(window, model_count);
    size_t count = enrol(&pool, older, members);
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
