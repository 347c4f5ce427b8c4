/* The service's own changes to a policy's choice. Each is a coin between the policy and another way
 * to play, and the probability that a round records is that of its action under the mixture. */
#include <stdlib.h>

#include "core/offer.h"
#include "service/service.h"

cb_status cbi_check_baselines(const cbi_choice *choice) {
    const cb_space *space = choice->published->policy->space;
    size_t candidates[CB_MAX_SLATE];
    cbi_offer offer;
    for (size_t i = 0; i < choice->count; i++) {
        CBI_TRY(cbi_decision_check(choice->decisions[i], &space->shape, "policy", false));
        const cbi_snapshot *baseline = choice->decisions[i]->baseline.current;
        if (!baseline) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "the service has a holdout, so each decision needs today's "
                            "rule; give it with cb_decision_offer_baseline");
        }
        if (!cbi_has_arms(&space->shape)) {
            continue; /* there are no slates, and the choice checks a baseline itself */
        }
        CBI_TRY(i == 0 ? cbi_offer_resolve(choice->decisions[0], space, &offer) : CB_OK);
        candidates[i] = cbi_offer_find_baseline(&offer, baseline);
        if (candidates[i] == SIZE_MAX) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "the baseline is not on offer, so it cannot be played");
        }
        for (size_t j = 0; j < i; j++) {
            if (candidates[j] == candidates[i]) {
                return CBI_FAIL(CB_ERROR_ARGUMENT,
                                "decisions[%zu] and decisions[%zu] have the same baseline", j, i);
            }
        }
    }
    return CB_OK;
}

/* The round stays that of its offers. Its trace was of another action, and a zero stands for none.
 */
static void replace_action(cb_decision *decision, const double *action) {
    cbi_copy(decision->values + decision->shape.context_dim, action, decision->shape.action_dim);
    memset(decision->round.trace, 0, sizeof decision->round.trace);
    if (!cbi_has_arms(&decision->shape)) {
        decision->round.trace_kind = CBI_TRACE_NONE;
    }
    decision->is_cached = false;
}

bool cbi_takes_floor(const cb_policy *policy) {
    const cbi_shape *shape = &policy->space->shape;
    return cbi_has_arms(shape) ||
           (shape->kind == CB_SPACE_PRICE && cbi_policy_algorithm(policy)->has_density);
}

static cbi_interval price_range(const cb_decision *decision, const cb_space *space) {
    const double *corners = decision->round.offer ? decision->round.offer->data : NULL;
    return (cbi_interval){cbi_space_clip(space, 0, corners ? corners[0] : -INFINITY),
                          cbi_space_clip(space, 0, corners ? corners[1] : INFINITY)};
}

double cbi_uniform_chance(const cb_decision *decision, const cb_space *space) {
    const cbi_round *round = &decision->round;
    if (space->shape.kind == CB_SPACE_PRICE && round->probability_kind == CB_PROBABILITY_DENSITY) {
        cbi_interval range = price_range(decision, space);
        return range.upper > range.lower ? 1 / (range.upper - range.lower) : 0;
    }
    size_t offered = round->offer ? round->offer->count : space->live_count;
    return (cbi_has_arms(&space->shape) || cbi_is_ladder(round->offer)) && offered > round->position
               ? 1 / (double)(offered - round->position)
               : 0;
}

/* A policy's own prices soon lie too close together for their log to judge any other. */
static cb_status spread_price(const cbi_choice *choice, cbi_random *random) {
    const cb_policy *policy = choice->published->policy;
    cb_decision *decision = choice->decisions[0];
    double share = choice->published->floor, density = decision->round.probability;
    double even = cbi_uniform_chance(decision, policy->space);
    if (cbi_random_uniform(random) < share) {
        cbi_interval range = price_range(decision, policy->space);
        replace_action(decision, &(double){range.lower + cbi_random_uniform(random) *
                                                             (range.upper - range.lower)});
        CBI_TRY(cb_policy_distribution(policy, choice->context, choice->context_dim, decision,
                                       &density, 1));
    }
    decision->round.probability = (1 - share) * density + share * even;
    return CB_OK;
}

/* Gives each round its baseline, and the chance that the policy would have played that, after the
 * baselines above it. */
static cb_status play_baselines(const cbi_choice *choice, const cbi_offer *offer, size_t *left,
                                double *chances) {
    cb_decision *top = choice->decisions[0];
    size_t left_count = offer->count;
    for (size_t i = 0; i < left_count; i++) {
        left[i] = cbi_offer_arm(offer, i);
    }
    for (size_t i = 0; i < choice->count; i++) {
        cb_decision *decision = choice->decisions[i];
        size_t arm = cbi_offer_arm(offer, cbi_offer_find_baseline(offer, decision->round.baseline));
        cbi_decision_narrow(top, i > 0 ? left : NULL, left_count);
        cb_status status =
            cb_policy_distribution(choice->published->policy, choice->context, choice->context_dim,
                                   top, chances, offer->arm_count);
        cbi_decision_narrow(top, NULL, 0);
        CBI_TRY(status);
        size_t dim = decision->shape.action_dim, place = 0;
        replace_action(decision, dim > 0 ? offer->points + arm * dim : NULL);
        decision->round.arm = arm;
        decision->round.probability = chances[arm];
        while (left[place] != arm) {
            place++;
        }
        left[place] = left[--left_count];
    }
    return CB_OK;
}

static cb_status hold_out_arms(const cbi_choice *choice, double share, bool is_held_out) {
    cbi_offer offer;
    CBI_TRY(cbi_offer_resolve(choice->decisions[0], choice->published->policy->space, &offer));
    if (is_held_out) {
        size_t *left = cbi_allocate(offer.count, sizeof *left);
        double *chances = cbi_allocate(offer.arm_count, sizeof *chances);
        cb_status status =
            left && chances ? play_baselines(choice, &offer, left, chances) : CB_ERROR_MEMORY;
        free(left);
        free(chances);
        CBI_TRY(status);
    }
    /* Down a slate, the share becomes the chance of a holdout given the rounds above. */
    for (size_t i = 0; i < choice->count; i++) {
        cbi_round *round = &choice->decisions[i]->round;
        bool agrees =
            round->arm == cbi_offer_arm(&offer, cbi_offer_find_baseline(&offer, round->baseline));
        round->probability = fmin((agrees ? share : 0) + (1 - share) * round->probability, 1);
        share = agrees && share > 0 ? share / round->probability : 0;
    }
    return CB_OK;
}

static void hold_out_action(cb_decision *decision, double share, bool is_held_out) {
    if (is_held_out) {
        replace_action(decision, cbi_baseline_action(decision->round.baseline));
        decision->round.probability_kind = CB_PROBABILITY_EXACT;
    }
    decision->round.probability = is_held_out ? share : (1 - share) * decision->round.probability;
}

/* The policy has a chance of the baseline's very setting too. */
static cb_status hold_out_setting(const cbi_choice *choice, double share, bool is_held_out) {
    cb_decision *decision = choice->decisions[0];
    const double *baseline = cbi_baseline_action(decision->round.baseline);
    double chance = decision->round.probability;
    if (is_held_out) {
        replace_action(decision, baseline);
        CBI_TRY(cb_policy_distribution(choice->published->policy, choice->context,
                                       choice->context_dim, decision, &chance, 1));
    }
    bool agrees =
        cbi_settings_equal(cb_decision_action(decision), baseline, decision->shape.action_dim);
    decision->round.probability = fmin((agrees ? share : 0) + (1 - share) * chance, 1);
    return CB_OK;
}

cb_status cbi_mix_choice(const cbi_choice *choice, double holdout, cbi_random *random) {
    cb_decision *top = choice->decisions[0];
    if (top->shape.kind == CB_SPACE_PRICE &&
        top->round.probability_kind == CB_PROBABILITY_DENSITY) {
        CBI_TRY(spread_price(choice, random));
    }
    if (holdout == 0) {
        return CB_OK;
    }
    bool is_held_out = cbi_random_uniform(random) < holdout;
    if (top->shape.kind == CB_SPACE_KNOBS) {
        CBI_TRY(hold_out_setting(choice, holdout, is_held_out));
    } else if (cbi_is_continuous(&top->shape) && !cbi_is_ladder(top->round.offer)) {
        hold_out_action(top, holdout, is_held_out);
    } else {
        CBI_TRY(hold_out_arms(choice, holdout, is_held_out));
    }
    for (size_t i = 0; i < choice->count; i++) {
        choice->decisions[i]->round.holdout = holdout;
        choice->decisions[i]->round.is_held_out = is_held_out;
    }
    return CB_OK;
}
