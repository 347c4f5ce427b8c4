#include "stream/log_order.h"

#include "core/random.h"

/* Rewards count as sorted, perhaps within groups, where they turn so many times less often than
 * they do when shuffled. */
enum { SORTED_RATIO = 8 };

static double reward_at(const cb_log *log, size_t place) {
    return log->entries[place].reward;
}

static double action_at(const cb_log *log, size_t place) {
    return log->shape.action_dim > 0 ? cbi_log_values(log, place)[log->shape.context_dim]
                                     : (double)log->entries[place].round.arm;
}

/* The rarer of the steps up and the steps down, in an order or else as logged. */
static size_t count_turns(const cb_log *log, const size_t *order,
                          double (*value_at)(const cb_log *, size_t)) {
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < log->size; i++) {
        double step =
            value_at(log, order ? order[i] : i) - value_at(log, order ? order[i - 1] : i - 1);
        rises += step > 0;
        falls += step < 0;
    }
    return cbi_min(rises, falls);
}

void cbi_log_order(const cb_log *log, size_t *order) {
    cbi_random random = cbi_random_open(0, CBI_STREAM_LEARN, log->size);
    for (size_t i = 0; i < log->size; i++) {
        size_t other = cbi_random_below(&random, i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
    bool is_sorted = SORTED_RATIO * (count_turns(log, NULL, reward_at) + 1) <
                         count_turns(log, order, reward_at) ||
                     (count_turns(log, NULL, action_at) == 0 &&
                      count_turns(log, order, action_at) > SORTED_RATIO);
    for (size_t i = 0; !is_sorted && i < log->size; i++) {
        order[i] = i;
    }
}
