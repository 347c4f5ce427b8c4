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

void cbi_limit_add(cbi_limit *limit, double outcome, double expected, double weight);

/* In rewards for a unit of the outcome, where they have this spread. */
double cbi_limit_price(const cbi_limit *limit, double reward_spread);

void cbi_limit_transfer(cbi_archive *archive, cbi_limit *limit);

#endif
