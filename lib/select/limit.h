/* Keeping the mean of an outcome within a bound, by charging a price for it.
 *
 * A choice takes the highest reward less the price times the outcome that it expects. The debt is
 * the sum of the outcomes less their bounds, and lowers the aim until it is paid. The price's
 * logarithm rises while the outcomes that the model expects lie above the aim, and falls while they
 * lie below. One that it did not expect adds only to the debt, since no price would have avoided
 * it. */
#ifndef CBI_SELECT_LIMIT_H
#define CBI_SELECT_LIMIT_H

#include "core/outcomes.h"

typedef struct cbi_limit {
    char name[CB_MAX_OUTCOME_LENGTH + 1];
    double most;
    double count, mean; /* of the outcomes, by their weights */
    double least;       /* of them */
    double square;      /* their mean square distance from the bound */
    double miss;        /* the mean distance of what was expected from the aim */
    double debt;
    double logarithm; /* of the price, in the rewards' spread for an outcome's distance from the
                         bound */
} cbi_limit;

/* A policy's limits. All zero has none. */
typedef struct cbi_limits {
    size_t count;
    cbi_limit items[CB_MAX_LIMITS];
    double reward_count, reward_mean, reward_spread; /* since the first limit */
} cbi_limits;

/* The mean that the outcomes to come should have. */
double cbi_limit_aim(const cbi_limit *limit);

/* The price takes `pace` times its usual step. */
void cbi_limit_add(cbi_limit *limit, double outcome, double expected, double weight, double pace);

/* The usual distance of an outcome from the bound; above 0. */
double cbi_limit_size(const cbi_limit *limit);

void cbi_limits_add_reward(cbi_limits *limits, double reward);

/* In rewards for a unit of an outcome. */
double cbi_limits_price(const cbi_limits *limits, size_t index);

/* The place of an outcome's limit, which is the count for a new one. Fails if that has no room. */
cb_status cbi_limits_place(const cbi_limits *limits, const char *outcome, size_t *index);

/* Adds a limit at that place, or moves its bound. */
void cbi_limits_set(cbi_limits *limits, size_t index, const char *outcome, double most);

/* Refuses a name in these rows that has no limit. They may be NULL. */
cb_status cbi_limits_check(const cbi_limits *limits, const cbi_snapshot *rows);

void cbi_limits_transfer(cbi_archive *archive, cbi_limits *limits);

#endif
