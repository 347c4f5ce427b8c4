/* What a round can earn, judged by the rewards of a log. */
#ifndef CBI_EVALUATE_REWARD_BOUNDS_H
#define CBI_EVALUATE_REWARD_BOUNDS_H

#include "evaluate/summary.h"
#include "evaluate/weighted_round.h"

typedef struct cbi_reward_bounds {
    cbi_interval seen; /* holds every estimate */
    cbi_interval
        mean; /* holds every interval: `seen`, unless that is a point or payoffs say more */
    cbi_interval reach; /* of the next reward */

    bool follows_payoffs; /* each round of a price log earned its payoff or nothing */

    /* The most copies of a round that earned less than the highest, and more than the lowest. */
    double low_copies, high_copies;
} cbi_reward_bounds;

cbi_reward_bounds cbi_reward_bounds_of(const cbi_weighted_round *rounds, size_t count);

/* What a round like this one could earn. */
cbi_interval cbi_reward_reach(const cbi_reward_bounds *range, const cbi_weighted_round *round);

#endif
