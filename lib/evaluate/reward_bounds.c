/* The end of a distribution lies beyond its highest sample in proportion to how far that stands
 * out from the next few (after Robson and Whitlock, 1964). Ratings, and anything else that often
 * meets its bound, gain nothing by this; revenue with a long tail gains much. */
#include "evaluate/reward_bounds.h"

#include <math.h>

#include "core/memory.h"
#include "evaluate/constants.h"

/* The highest of sign x reward, and in *gap how far it stands above the next few. */
static double highest(const cbi_weighted_round *rounds, size_t count, double sign, double *gap) {
    double top[CBI_TAIL_RANK] = {0};
    for (size_t i = 0; i < count; i++) {
        double value = sign * rounds[i].reward;
        size_t rank = cbi_min(i, CBI_TAIL_RANK);
        for (; rank > 0 && top[rank - 1] < value; rank--) {
            if (rank < CBI_TAIL_RANK) {
                top[rank] = top[rank - 1];
            }
        }
        if (rank < CBI_TAIL_RANK) {
            top[rank] = value;
        }
    }
    *gap = top[0] - top[cbi_min(count, CBI_TAIL_RANK) - 1];
    return top[0];
}

static bool are_clicks(const cbi_weighted_round *rounds, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (rounds[i].reward != 0 && fabs(rounds[i].reward) != 1) {
            return false;
        }
    }
    return true;
}

static bool follow_payoffs(const cbi_weighted_round *rounds, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double payoff = rounds[i].payoff, reward = rounds[i].reward;
        if (!(fabs(payoff) <= CB_MAX_MAGNITUDE) ||
            (reward != 0 && fabs(reward - payoff) > CBI_PAYOFF_ROUNDING * fabs(payoff))) {
            return false;
        }
    }
    return true;
}

cbi_interval cbi_reward_reach(const cbi_reward_bounds *range, const cbi_weighted_round *round) {
    return range->follows_payoffs ? (cbi_interval){fmin(round->payoff, 0), fmax(round->payoff, 0)}
                                  : range->reach;
}

cbi_reward_bounds cbi_reward_bounds_of(const cbi_weighted_round *rounds, size_t count) {
    double below, above;
    cbi_interval seen = {-highest(rounds, count, -1, &below), highest(rounds, count, 1, &above)};
    cbi_reward_bounds range = {.seen = seen, .mean = seen, .reach = seen};
    for (size_t i = 0; i < count; i++) {
        const cbi_weighted_round *round = &rounds[i];
        if (round->reward < seen.upper || seen.lower == seen.upper) {
            range.low_copies = fmax(range.low_copies, round->copies);
        }
        if (round->reward > seen.lower || seen.lower == seen.upper) {
            range.high_copies = fmax(range.high_copies, round->copies);
        }
    }
    range.follows_payoffs = follow_payoffs(rounds, count);
    if (range.follows_payoffs) {
        for (size_t i = 0; i < count; i++) {
            cbi_interval own = cbi_reward_reach(&range, &rounds[i]);
            range.reach = (cbi_interval){fmin(range.reach.lower, own.lower),
                                         fmax(range.reach.upper, own.upper)};
        }
        range.mean = range.reach;
    } else if (seen.lower == seen.upper) {
        range.mean = range.reach = (cbi_interval){fmin(seen.lower, 0), fmax(seen.upper, 1)};
    } else if (!are_clicks(rounds, count)) {
        range.reach =
            (cbi_interval){seen.lower - CBI_TAIL_GAPS * below, seen.upper + CBI_TAIL_GAPS * above};
    }
    return range;
}
