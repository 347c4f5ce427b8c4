/* How a set of models explores: the rule, its beta, optimism and forced exploration. Models only
 * estimate.
 */
#ifndef CBI_PUBLISHED_SEARCH_EXPLORATION_H
#define CBI_PUBLISHED_SEARCH_EXPLORATION_H

#include "published/search/rules.h"

typedef struct cbi_exploration {
    const cbi_model_set *set;
    const cb_options *options;
    double beta, optimism;
    bool forces; /* beside the bound's choices, it tries what the bound has passed over */
    cbi_play_counts counts;
} cbi_exploration;

/* What a fit says of a stream, for beta to follow. */
typedef struct cbi_uncertainty {
    double noise_share; /* of the variance within one arm's rewards */
    double repeats;     /* samples to a degree of freedom */
    double headroom;    /* from the mean up to the best fitted reward, in deviations of the noise */
    double rounds;      /* that are remembered */
} cbi_uncertainty;

/* `has_rule` is for an algorithm that leaves the rule to the options. Release it even after a
 * failure. */
cb_status cbi_exploration_init(cbi_exploration *exploration, const cbi_model_set *set,
                               const cb_options *options, bool has_rule);
void cbi_exploration_transfer(cbi_archive *archive, cbi_exploration *exploration);

/* Sets beta and the optimism. A user who has set beta has chosen how much to explore. */
void cbi_exploration_adapt(cbi_exploration *exploration, cbi_uncertainty uncertainty);

/* The constant in use, or with radius=theory the confidence radius. */
double cbi_exploration_beta(const cbi_exploration *exploration);

/* Answers requests by the rule that the options name, on the first layer, after so many rounds. */
cb_status cbi_explore_each(const cbi_exploration *exploration, uint64_t rounds,
                           cbi_request *requests, size_t count);

#endif
