/* The densities of price, surface and trust are those of their draws. */
#include "support/box.h"
#include "support/market.h"

enum { BINS = 16, DRAWS = 4000 };

static const double CONTEXT[] = {0.3, -0.4, 0.1};

static double density_at(const cb_policy *policy, cb_decision *decision, const double *action) {
    double density = NAN;
    size_t sides = cb_space_action_dim(cb_policy_space(policy));
    assert_ok(cb_decision_set_action(decision, CONTEXT, 3, action, sides));
    assert_ok(cb_policy_distribution(policy, CONTEXT, 3, decision, &density, 1));
    return density;
}

/* Bins cut the smallest box that holds the draws, and the density is summed over a grid in each. */
static void assert_true_density(cb_policy *policy, cb_decision *decision) {
    static double draws[DRAWS][2];
    size_t sides = cb_space_action_dim(cb_policy_space(policy)) == 1 ? 1 : 2;
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < DRAWS; i++) {
        assert_ok(cb_policy_choose(policy, CONTEXT, 3, decision));
        assert_int_equal(cb_decision_probability_kind(decision), CB_PROBABILITY_DENSITY);
        for (size_t j = 0; j < sides; j++) {
            draws[i][j] = cb_decision_action(decision)[j];
            low[j] = fmin(low[j], draws[i][j]);
            high[j] = fmax(high[j], draws[i][j]);
        }
        double reported = cb_decision_probability(decision);
        if (i < 50) {
            assert_close(density_at(policy, decision, draws[i]), reported, 1e-9 * reported);
        }
    }
    size_t cuts = sides == 1 ? BINS : 4, steps = sides == 1 ? 1600 : 56;
    double counts[BINS] = {0}, masses[BINS] = {0}, total = 0;
    for (size_t i = 0; i < DRAWS; i++) {
        size_t bin = 0;
        for (size_t j = 0; j < sides; j++) {
            bin = bin * cuts +
                  (size_t)((draws[i][j] - low[j]) / (high[j] - low[j]) * ((double)cuts - 1e-9));
        }
        counts[bin]++;
    }
    for (size_t point = 0; point < (sides == 1 ? steps : steps * steps); point++) {
        double action[2], volume = 1;
        size_t bin = 0;
        for (size_t j = 0, rest = point; j < sides; j++, rest /= steps) {
            double step = (high[j] - low[j]) / (double)steps;
            action[j] = low[j] + ((double)(rest % steps) + 0.5) * step;
            bin = bin * cuts + rest % steps * cuts / steps;
            volume *= step;
        }
        masses[bin] += volume * density_at(policy, decision, action);
    }
    for (size_t bin = 0; bin < BINS; bin++) {
        assert_close(counts[bin], DRAWS * masses[bin], 4.5 * sqrt(DRAWS * masses[bin] + 1));
        total += masses[bin];
    }
    assert_close(total, 1, 0.01);
}

static const char *const rules[] = {"", "explore=squarecb"};

static void those_of_prices_match_their_draws_within_a_range_and_above_a_cost(void) {
    const size_t lengths[] = {0, 400};
    for (size_t i = 0; i < 16; i++) {
        bool as_box = i % 2, narrows = i / 2 % 2;
        note_case("box %d, range %d, \"%s\", %zu rounds", as_box, narrows, rules[i / 4 % 2],
                  lengths[i / 8]);
        cb_policy *policy = make_seller(&PLAIN_MARKET, as_box, rules[i / 4 % 2]);
        cb_decision *decision = make_decision(policy);
        market_play(&PLAIN_MARKET, policy, lengths[i / 8], 1);
        if (narrows) {
            assert_ok(cb_decision_offer_range(decision, &(double){15}, &(double){31}, 1));
            assert_ok(as_box ? CB_OK : cb_decision_offer_payoff(decision, -18, 1));
            assert_close(density_at(policy, decision, &(double){32}), 0, 0);
        }
        assert_true_density(policy, decision);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static void those_of_boxes_match_their_draws(void) {
    const struct {
        const char *algorithm;
        size_t sides, rule, rounds;
        bool narrows;
    } cases[] = {
        {"surface", 1, 0, 12, false}, {"surface", 1, 0, 300, false}, {"surface", 1, 1, 300, true},
        {"surface", 2, 0, 40, true},  {"trust", 1, 0, 0, false},     {"trust", 2, 0, 300, false},
        {"trust", 2, 0, 300, true},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        note_case("%s, case %zu", cases[i].algorithm, i);
        cb_policy *policy = make_policy(cases[i].algorithm, make_box(3, cases[i].sides, -1, 1),
                                        "%s", rules[cases[i].rule]);
        cb_decision *decision = make_decision(policy);
        tracking task = make_tracking(cubic, 1);
        task.noise = 0.1;
        tracking_play(&task, policy, cases[i].rounds, 0);
        if (cases[i].narrows) {
            assert_ok(cb_decision_offer_range(decision, (double[]){-0.2, -2}, (double[]){0.7, 0.4},
                                              cases[i].sides));
        }
        assert_true_density(policy, decision);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(those_of_prices_match_their_draws_within_a_range_and_above_a_cost),
        case_test(those_of_boxes_match_their_draws),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
