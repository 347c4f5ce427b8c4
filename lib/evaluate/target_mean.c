/* The reward model, averaged over a target's play in the round that is open. Where the target has
 * too many actions to predict them all, an evenly spaced sample with a random start stands for
 * them. Its mean is unbiased, and the intervals take in its noise with the rest. */
#include <math.h>

#include "evaluate/judge.h"

/* Two targets that play a round alike draw alike, so that their difference has no noise there. */
static cbi_random draws_of_round(size_t index) {
    return (cbi_random){cbi_random_mix(~(uint64_t)index)};
}

static size_t most_draws(const cbi_judge *self, size_t most) {
    return cbi_max(CBI_FEWEST_DRAWS, cbi_min(CBI_REWARD_PREDICTIONS / self->log->size, most));
}

static cb_status add_candidate(cbi_judge *self, size_t index, size_t arm, double share,
                               double *sum) {
    double mean = 0;
    CBI_TRY(cbi_reward_of_arm(&self->model, index, arm, self->candidates.offer.fixed, &mean));
    *sum += share * mean;
    return CB_OK;
}

/* An arm with a chance of at least one step counts by that chance. The rest lie end to end, and one
 * counts for a whole step where a multiple of the step falls on it. */
cb_status cbi_mean_over_offer(cbi_judge *self, size_t index, const double *chances, double *mean) {
    const cbi_offer *offer = &self->candidates.offer;
    size_t draws = most_draws(self, CBI_MOST_ARM_DRAWS);
    double step = offer->count <= draws ? 0 : 1 / (double)draws;
    cbi_random random = draws_of_round(index);
    double ahead = step * cbi_random_uniform(&random), sum = 0, shares = 0;
    for (size_t i = 0; i < offer->count; i++) {
        size_t arm = cbi_offer_arm(offer, i);
        double share = chances ? chances[arm] : 1 / (double)offer->count;
        if (share < step) {
            ahead -= share;
            share = ahead < 0 ? step : 0;
            ahead += share;
        }
        CBI_TRY(share > 0 ? add_candidate(self, index, arm, share, &sum) : CB_OK);
        shares += share;
    }
    /* The shares sum to 1 only on average. Centred so, the rewards' level adds no noise. */
    *mean = sum + (1 - shares) * self->model.of_fold[self->model.folds[index]].mean_reward;
    return CB_OK;
}

/* Each side has its own start, so every draw is uniform over the whole range. Draws come in
 * mirrored pairs, which average a slope exactly. */
cb_status cbi_mean_over_range(cbi_judge *self, size_t index, const double *lower,
                              const double *upper, double *action, double *mean) {
    size_t draws = most_draws(self, CBI_MOST_RANGE_DRAWS) / 2 * 2;
    *mean = 0;
    for (size_t draw = 0; draw < draws; draw++) {
        cbi_random random = draws_of_round(index);
        double shift = (double)(draw - draw % 2) / (double)draws;
        for (size_t i = 0; i < self->log->shape.action_dim; i++) {
            double way = fmod(cbi_random_uniform(&random) + shift, 1) * (upper[i] - lower[i]);
            action[i] = draw % 2 ? upper[i] - way : lower[i] + way;
        }
        double own = 0;
        CBI_TRY(cbi_reward_of_action(&self->model, index, action, &own));
        *mean += own / (double)draws;
    }
    return CB_OK;
}
