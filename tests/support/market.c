#include "support/market.h"

#include "support/box.h"

static void draw_plain(cbi_random *random, visitor *next) {
    for (size_t j = 0; j < 3; j++) {
        next->context[j] = cbi_random_normal(random);
    }
    next->centre = 3.4 + 0.3 * next->context[0] - 0.2 * next->context[1];
}

const market PLAIN_MARKET = {3, 5, 150, 1, 0.15, 0, draw_plain};

cb_policy *make_seller(const market *place, bool as_box, const char *options) {
    cb_space *space = as_box ? make_box(place->dim, 1, place->lower, place->upper) : NULL;
    if (!as_box) {
        assert_ok(cb_space_create_price(place->dim, place->lower, place->upper, &space));
    }
    return make_policy("auto", space, "%s", options);
}

double market_chance(const market *place, const visitor *who, double action) {
    return (1 - place->browsers) /
           (1 + exp(place->slope * (log(action) - who->centre) / place->spread));
}

static double mean_reward(const market *place, const visitor *who, double action) {
    return market_chance(place, who, action) * (who->offset + place->slope * action);
}

double market_choose(const market *place, cb_policy *policy, cb_decision *decision,
                     cbi_random *random, visitor *who) {
    *who = (visitor){0};
    place->draw(random, who);
    if (cb_space_kind_of(cb_policy_space(policy)) == CB_SPACE_PRICE) {
        assert_ok(cb_decision_offer_payoff(decision, who->offset, place->slope));
    }
    assert_ok(cb_policy_choose(policy, who->context, place->dim, decision));
    double action = cb_decision_action(decision)[0];
    return cbi_random_uniform(random) < market_chance(place, who, action)
               ? who->offset + place->slope * action
               : 0;
}

double market_play(const market *place, cb_policy *policy, size_t rounds, uint64_t seed) {
    enum { GRID = 120, SCORED = 1000 };
    double played = 0, oracle = 0, fixed[GRID] = {0}, best_fixed = -INFINITY;
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(seed);
    for (size_t round = 0; round < rounds; round++) {
        visitor who;
        assert_ok(cb_policy_learn(policy, decision,
                                  market_choose(place, policy, decision, &random, &who)));
        if (round % (1 + rounds / SCORED) != rounds / SCORED / 2) {
            continue;
        }
        double best = -INFINITY;
        for (size_t i = 0; i < GRID; i++) {
            double action = place->lower * pow(place->upper / place->lower, (double)i / (GRID - 1));
            double mean = mean_reward(place, &who, action);
            fixed[i] += mean;
            best = fmax(best, mean);
        }
        oracle += best;
        played += mean_reward(place, &who, cb_decision_action(decision)[0]);
    }
    for (size_t i = 0; i < GRID; i++) {
        best_fixed = fmax(best_fixed, fixed[i]);
    }
    cb_decision_destroy(decision);
    return (played - best_fixed) / (oracle - best_fixed);
}
