/* Simulated markets, for tests of prices and bids. */
#ifndef TESTS_SUPPORT_MARKET_H
#define TESTS_SUPPORT_MARKET_H

#include "support/check.h"

enum { MOST_MARKET_COLUMNS = 8 };

/* A round is won by a price below a hidden limit, or by a bid above it. The limit's logarithm is
 * logistic around `centre`. */
typedef struct visitor {
    double context[MOST_MARKET_COLUMNS], centre, offset;
} visitor;

typedef struct market {
    size_t dim;
    double lower, upper, slope, spread;
    double browsers; /* the share who buy at no price */
    void (*draw)(cbi_random *random, visitor *next);
} market;

/* Two normal columns that move the limit, and an idle one. Prices run from 5 to 150. */
extern const market PLAIN_MARKET;

/* Of "auto", in a price space or in a box that is told no payoff. */
cb_policy *make_seller(const market *place, bool as_box, const char *options);

double market_chance(const market *place, const visitor *who, double action);

/* Chooses into the decision and returns the reward, without learning. */
double market_choose(const market *place, cb_policy *policy, cb_decision *decision,
                     cbi_random *random, visitor *who);

/* Plays and learns. Returns the share of the gain: 0 for the best fixed action, 1 for an oracle. */
double market_play(const market *place, cb_policy *policy, size_t rounds, uint64_t seed);

#endif
