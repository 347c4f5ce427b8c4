/* What "auto" earns on prices and bids, with no options, and what it refuses. */
#include "support/box.h"
#include "support/market.h"

/* A weight with a long tail, three lengths that follow it, and two grades. */
static double draw_gem(cbi_random *random, visitor *next) {
    double size = 0.55 * cbi_random_normal(random), *x = next->context;
    x[0] = exp(size);
    for (size_t j = 1; j < 4; j++) {
        x[j] = 6 * exp(size / 3) + 0.05 * cbi_random_normal(random);
    }
    x[4] = (double)cbi_random_below(random, 7);
    x[5] = (double)cbi_random_below(random, 8);
    return 1.7 * size + 0.08 * (x[4] - 3) + 0.12 * (x[5] - 3.5);
}

static void draw_narrow(cbi_random *random, visitor *next) {
    next->centre = log(45) + 0.3 * draw_gem(random, next);
}

static void draw_wide(cbi_random *random, visitor *next) {
    next->centre = log(2000) + draw_gem(random, next);
}

/* Two busy times of day, and weather that counts only on long trips. */
static void draw_ride(cbi_random *random, visitor *next) {
    double *x = next->context;
    x[0] = 24 * cbi_random_uniform(random);
    x[1] = 4 * exp(0.5 * cbi_random_normal(random));
    x[2] = cbi_random_uniform(random) < 0.25;
    x[3] = cbi_random_uniform(random);
    double busy = exp(-pow(x[0] - 7, 2) / 5) + exp(-pow(x[0] - 17, 2) / 5);
    next->centre = 2.5 + 0.3 * log(x[1]) + 0.6 * busy + 0.4 * x[2] * (x[1] > 4);
    next->offset = -5;
}

static void draw_auction(cbi_random *random, visitor *next) {
    double *x = next->context;
    for (size_t j = 1; j < 5; j++) {
        x[j] = cbi_random_normal(random);
    }
    next->offset = x[0] = 3 * exp(0.5 * x[1] + 0.2 * x[2]);
    next->centre = 0.5 + 0.3 * x[1] + 0.3 * x[3] - 0.2 * fabs(x[4]);
}

static void it_earns_most_of_what_an_oracle_gains_told_the_payoff_or_not(void) {
    const struct {
        const char *name;
        market place;
        size_t rounds;
        double least[2]; /* as a price, and in a box */
    } jobs[] = {
        {"narrow", {6, 10, 150, 1, 0.14, 0, draw_narrow}, 10000, {0.90, 0.82}},
        {"wide", {6, 200, 20000, 1, 0.14, 0, draw_wide}, 6000, {0.80, 0.65}},
        {"ride", {4, 6, 90, 1, 0.12, 0, draw_ride}, 20000, {0.70, 0.45}},
        {"auction", {5, 0.1, 20, -1, 0.17, 0, draw_auction}, 8000, {0.93, 0.76}},
    };
    for (size_t i = 0; i < 2 * COUNT(jobs); i++) {
        note_case("%s%s", jobs[i / 2].name, i % 2 ? " in a box" : "");
        cb_policy *policy = make_seller(&jobs[i / 2].place, i % 2, "");
        assert_between(market_play(&jobs[i / 2].place, policy, jobs[i / 2].rounds, 1),
                       jobs[i / 2].least[i % 2], 1.01);
        cb_policy_destroy(policy);
    }
}

static double predicted(cb_policy *policy, const double *context, double action) {
    cb_decision *decision = make_decision(policy);
    double mean = NAN;
    assert_ok(cb_decision_set_action(decision, context, 3, &action, 1));
    assert_ok(cb_policy_predict(policy, decision, &mean, NULL));
    cb_decision_destroy(decision);
    return mean;
}

static void the_ceiling_is_learned_where_most_visitors_never_buy(void **state) {
    (void)state;
    market place = PLAIN_MARKET;
    place.browsers = 0.7;
    cb_policy *policy = make_seller(&place, false, "");
    market_play(&place, policy, 10000, 1);
    assert_close(predicted(policy, (double[3]){0}, 15) / 15, 0.3, 0.07);
    assert_between(market_play(&place, policy, 1000, 2), 0.5, 1);
    cb_policy_destroy(policy);
}

static void a_price_that_pays_only_below_30_is_found_within_1000_rounds(void) {
    const market place = {.lower = 10, .upper = 150};
    for (int run = 0; run < 10; run++) {
        note_case("seed %d%s", run / 2, run % 2 ? " in a box" : "");
        cb_policy *policy = make_seller(&place, run % 2, "");
        cb_decision *decision = make_decision(policy);
        assert_ok(cb_policy_reseed(policy, (uint64_t)run / 2));
        for (int round = 0; round < 1000; round++) {
            assert_ok(cb_policy_choose(policy, NULL, 0, decision));
            double price = cb_decision_action(decision)[0];
            assert_ok(cb_policy_learn(policy, decision, price < 30 ? price : 0));
        }
        assert_between(exploit_at(policy, NULL), 28, 30);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static void a_new_cost_moves_the_price_at_once_and_play_never_sells_below_it(void **state) {
    (void)state;
    const double context[3] = {0};
    cb_policy *policy = make_seller(&PLAIN_MARKET, false, "");
    cb_decision *decision = make_decision(policy);
    market_play(&PLAIN_MARKET, policy, 3000, 1);
    assert_close(exploit_at(policy, context), 23.1, 1.5); /* e^3.4 (1 / 0.15 - 1)^-0.15 */
    assert_ok(cb_decision_offer_payoff(decision, -20, 1));
    assert_ok(cb_policy_exploit(policy, context, 3, decision));
    assert_close(cb_decision_action(decision)[0], 29.3, 2);
    assert_ok(cb_decision_offer_payoff(decision, -100, 1));
    for (int draw = 0; draw < 200; draw++) {
        assert_ok(cb_policy_choose(policy, context, 3, decision));
        assert_between(cb_decision_action(decision)[0], 100 - 1e-9, 150);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

/* Demand is Poisson, and falls as the square of the price from 8 units at 10. A unit costs 10. */
static void a_reward_over_its_payoff_is_the_quantity_sold(void **state) {
    (void)state;
    const double context[3] = {0};
    cb_policy *policy = make_seller(&PLAIN_MARKET, false, "");
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(1);
    assert_ok(cb_decision_offer_payoff(decision, -10, 1));
    for (int round = 0; round < 3000; round++) {
        assert_ok(cb_policy_choose(policy, context, 3, decision));
        double price = cb_decision_action(decision)[0], left = 800 / (price * price), sold = -1;
        while (left > 0) {
            sold++;
            left += log(1 - cbi_random_uniform(&random));
        }
        assert_ok(cb_policy_learn(policy, decision, sold * (price - 10)));
    }
    assert_close(predicted(policy, context, 20) / 20, 2, 0.2);
    assert_ok(cb_policy_exploit(policy, context, 3, decision));
    assert_between(cb_decision_action(decision)[0], 16, 26); /* within 6% of the best, at 20 */
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void a_round_whose_payoff_was_0_teaches_nothing(void **state) {
    (void)state;
    const double context[3] = {0}, price = 20;
    cb_policy *policy = make_seller(&PLAIN_MARKET, false, "refit=manual");
    cb_decision *decision = make_decision(policy);
    market_play(&PLAIN_MARKET, policy, 50, 1);
    double before = predicted(policy, context, price);
    assert_ok(cb_decision_offer_payoff(decision, -price, 1));
    assert_ok(cb_decision_set_action(decision, context, 3, &price, 1));
    assert_ok(cb_policy_learn(policy, decision, 0));
    assert_close(predicted(policy, context, price), before, 0);
    assert_ok(cb_decision_offer_payoff(decision, -1, 1));
    assert_ok(cb_decision_set_action(decision, context, 3, &price, 1));
    assert_ok(cb_policy_learn(policy, decision, 0));
    assert_true(predicted(policy, context, price) < before);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void bad_ranges_and_payoffs_are_refused_by_name_and_change_nothing(void **state) {
    (void)state;
    const double context[3] = {0}, low = 20, high = 30, beyond[] = {200, 300};
    cb_space *space = NULL;
    assert_refused(cb_space_create_price(0, 2, 2, &space), CB_ERROR_ARGUMENT, "below upper");
    assert_refused(cb_space_create_price(0, 3, 2, &space), CB_ERROR_ARGUMENT, "below upper");
    assert_refused(cb_space_create_price(0, 0, INFINITY, &space), CB_ERROR_ARGUMENT, "upper");
    cb_policy *policy = make_seller(&PLAIN_MARKET, false, "seed=0");
    market_play(&PLAIN_MARKET, policy, 100, 1);
    cb_policy *untouched = through_bytes(policy);
    cb_decision *decision = make_decision(policy);
    assert_refused(cb_decision_offer_range(decision, &high, &low, 1), CB_ERROR_ARGUMENT, "lower");
    assert_refused(cb_decision_offer_range(decision, &low, &low, 1), CB_ERROR_ARGUMENT, "lower");
    assert_refused(cb_decision_offer_range(decision, &(double){NAN}, &low, 1), CB_ERROR_ARGUMENT,
                   "lower");
    assert_refused(cb_decision_offer_payoff(decision, 1, 0), CB_ERROR_ARGUMENT, "slope");
    assert_refused(cb_decision_offer_payoff(decision, NAN, 1), CB_ERROR_ARGUMENT, "offset");
    assert_ok(cb_decision_offer_payoff(decision, 50, -1));
    assert_refused(cb_policy_choose(policy, context, 3, decision), CB_ERROR_ARGUMENT, "slope");
    assert_ok(cb_decision_set_action(decision, context, 3, &low, 1));
    assert_refused(cb_policy_learn(policy, decision, 30), CB_ERROR_ARGUMENT, "slope");
    assert_ok(cb_decision_offer_payoff(decision, 0, 1));
    assert_ok(cb_decision_set_action(decision, context, 3, &low, 1));
    assert_refused(cb_policy_learn(policy, decision, -low), CB_ERROR_ARGUMENT, "quantity");
    assert_ok(cb_decision_offer_range(decision, &beyond[0], &beyond[1], 1));
    assert_refused(cb_policy_choose(policy, context, 3, decision), CB_ERROR_ARGUMENT, "range");
    assert_close(market_play(&PLAIN_MARKET, policy, 200, 2),
                 market_play(&PLAIN_MARKET, untouched, 200, 2), 0);
    cb_decision_destroy(decision);
    cb_policy_destroy(untouched);
    cb_policy_destroy(policy);
}

static void a_box_that_is_played_as_a_price_resumes_exactly_from_its_bytes(void **state) {
    (void)state;
    cb_policy *policy = make_seller(&PLAIN_MARKET, true, "seed=0");
    market_play(&PLAIN_MARKET, policy, 700, 1);
    cb_policy *copy = through_bytes(policy);
    assert_close(market_play(&PLAIN_MARKET, copy, 500, 2),
                 market_play(&PLAIN_MARKET, policy, 500, 2), 0);
    cb_policy_destroy(copy);
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(it_earns_most_of_what_an_oracle_gains_told_the_payoff_or_not),
        cmocka_unit_test(the_ceiling_is_learned_where_most_visitors_never_buy),
        case_test(a_price_that_pays_only_below_30_is_found_within_1000_rounds),
        cmocka_unit_test(a_new_cost_moves_the_price_at_once_and_play_never_sells_below_it),
        cmocka_unit_test(a_reward_over_its_payoff_is_the_quantity_sold),
        cmocka_unit_test(a_round_whose_payoff_was_0_teaches_nothing),
        cmocka_unit_test(bad_ranges_and_payoffs_are_refused_by_name_and_change_nothing),
        cmocka_unit_test(a_box_that_is_played_as_a_price_resumes_exactly_from_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
