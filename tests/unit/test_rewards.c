/* Rewards that are rare, heavy-tailed, weighted, or moved more by the context than by the arm. */
#include <stdlib.h>

#include "support/stream.h"
#include "support/subjects.h"

static void small_differences_show_through_a_large_shared_effect(void) {
    player self = start("auto", COLUMNS, ARMS, "max_dictionary=64");
    double right = 0;
    for (size_t round = 0; round < 4000; round++) {
        player_draw_context(&self);
        const double *x = self.context;
        bool is_best = choose(&self) == (size_t)(ARMS * x[2]);
        learn(&self,
              100 * x[0] * x[1] + 20 * sin(6 * x[0]) + is_best + cbi_random_normal(&self.random));
        right += round >= 3000 && is_best;
    }
    assert_between(right / 1000, 0.8, 1);

    /* A new arm starts from what all have in common. */
    size_t added;
    assert_ok(cb_policy_add_arm(self.policy, NULL, 0, &added));
    cb_decision_destroy(self.decision);
    self.decision = make_decision(self.policy);
    for (size_t i = 0; i < 20; i++) {
        player_draw_context(&self);
        assert_close(predict(&self, added), predict(&self, 0), 2);
    }
    player_free(&self);
}

static double click_rate(const double *context) {
    return 0.005 + 0.1 * context[0] * context[0];
}

/* By fifths of the first column, after most rounds have been pooled. With a weight, only one in so
 * many failures is learned. */
static void click_rates_are_calibrated(void) {
    const double weights[] = {1, 10};
    for (size_t i = 0; i < COUNT(weights); i++) {
        player self = start("auto", 2, ARMS, "history=1000");
        for (size_t round = 0; round < 40000; round++) {
            player_draw_context(&self);
            bool clicked = happens(&self, click_rate(self.context));
            assert_ok(cb_decision_set_arm(self.decision, self.context, 2, round % ARMS));
            if (clicked || happens(&self, 1 / weights[i])) {
                assert_ok(cb_decision_set_weight(self.decision, clicked ? 1 : weights[i]));
                learn(&self, clicked);
            }
        }
        assert_ok(cb_policy_refit(self.policy));
        for (size_t fifth = 0; fifth < 5; fifth++) {
            double predicted = 0, truth = 0;
            for (size_t k = 0; k < 60; k++) {
                player_draw_context(&self);
                self.context[0] = ((double)fifth + self.context[0]) / 5;
                predicted += predict(&self, k % ARMS) / 60;
                truth += click_rate(self.context) / 60;
            }
            assert_close(predicted, truth, 4 * sqrt(truth / 8000));
        }
        self.context[0] = -1e9;
        assert_between(predict(&self, 0), 0, 1);
        player_free(&self);
    }
}

/* The second arm sells half as often, for four times as much. */
static void a_heavy_tail_keeps_its_mean(void) {
    player self = start("auto", 1, 2, "");
    for (size_t round = 0; round < 12000; round++) {
        size_t arm = round % 2;
        player_draw_context(&self);
        assert_ok(cb_decision_set_arm(self.decision, self.context, 1, arm));
        double price = (arm ? 40 : 10) * exp(cbi_random_normal(&self.random) - 0.5);
        learn(&self, happens(&self, arm ? 0.05 : 0.1) * price);
    }
    self.context[0] = 0.5;
    assert_close(predict(&self, 0), 1, 0.3);
    assert_close(predict(&self, 1), 2, 0.6);
    player_free(&self);
}

/* With no context and a ridge of 1, the mean is the weighted sum over 1 plus the weights. */
static void weights_and_the_hosts_clock_follow_the_ridge_formula(void) {
    player self = start("ekucb", 0, 1, "adapt=off forget=0.5 clock=host");
    choose(&self);
    assert_ok(cb_decision_set_weight(self.decision, 4));
    saved_bytes waiting = save_decision(self.decision);
    choose(&self);
    assert_ok(cb_decision_load(self.decision, waiting.at, waiting.size));
    learn(&self, 5);
    assert_close(predict(&self, 0), 20 / 5.0, 1e-12);
    assert_ok(cb_policy_advance_clock(self.policy, 0.1));
    player copy = clone_player(&self);
    choose(&copy);
    learn(&copy, 2);
    assert_ok(cb_policy_advance_clock(copy.policy, 1.9));
    double older = 4 * pow(0.5, 2), newer = pow(0.5, 1.9);
    assert_close(predict(&copy, 0), (5 * older + 2 * newer) / (1 + older + newer), 1e-12);
    assert_refused(cb_policy_advance_clock(self.policy, -1), CB_ERROR_ARGUMENT, "elapsed");
    assert_refused(cb_decision_set_weight(self.decision, 0), CB_ERROR_ARGUMENT, "weight");
    player_free(&copy);
    player_free(&self);
    free(waiting.at);

    self = start("kucb", 0, 1, "");
    choose(&self);
    assert_ok(cb_decision_set_weight(self.decision, 2));
    assert_refused(cb_policy_learn(self.policy, self.decision, 1), CB_ERROR_UNSUPPORTED, "weight");
    assert_refused(cb_policy_advance_clock(self.policy, 1), CB_ERROR_UNSUPPORTED, "clock=host");
    player_free(&self);
}

/* The shift is too small for an alarm. */
static void the_hosts_clock_forgets_only_as_it_advances(void) {
    const char *const algorithms[] = {"auto", "ekucb", "linucb"};
    for (size_t i = 0; i < 2 * COUNT(algorithms); i++) {
        player self = start(algorithms[i / 2], 0, 1, "forget=0.5 clock=host");
        for (size_t round = 0; round < 4000; round++) {
            assert_ok(cb_policy_advance_clock(self.policy, round == 2000 && i % 2 ? 10 : 0));
            choose(&self);
            learn(&self, round % 20 < (round < 2000 ? 10 : 9));
        }
        assert_ok(cb_policy_refit(self.policy));
        assert_close(predict(&self, 0), i % 2 ? 0.45 : 0.475, 0.005);
        player_free(&self);
    }
}

static void doubt_returns_once_all_is_forgotten(void) {
    player self = start("auto", 1, 2, "forget=0.99 clock=host");
    for (size_t round = 0; round < 420; round++) {
        assert_ok(cb_policy_advance_clock(self.policy, round == 400 ? 1e4 : 0));
        player_draw_context(&self);
        assert_ok(cb_decision_set_arm(self.decision, self.context, 1, round < 400 ? round % 2 : 0));
        learn(&self, round >= 400 || happens(&self, 0.3));
    }
    double width = NAN;
    assert_close(predict(&self, 0), 1, 0.05);
    assert_ok(cb_decision_set_arm(self.decision, self.context, 1, 1));
    assert_ok(cb_policy_predict(self.policy, self.decision, NULL, &width));
    assert_between(width, 0.2, 2);
    player_free(&self);
}

/* Most first rounds fail, which must not be taken for noise. */
static void no_arm_among_many_is_shut_out(void) {
    enum { SIDE = 4, MANY = SIDE * SIDE };
    for (uint64_t run = 0; run < 3; run++) {
        player self = start("auto", COLUMNS, MANY, "");
        self.random = make_random(run);
        size_t wins[MANY] = {0};
        for (size_t round = 0; round < 2500; round++) {
            player_draw_context(&self);
            size_t best =
                SIDE * (size_t)(SIDE * self.context[0]) + (size_t)(SIDE * self.context[1]);
            bool won = choose(&self) == best;
            learn(&self, won);
            wins[best] += won && round >= 1700;
        }
        for (size_t arm = 0; arm < MANY; arm++) {
            assert_in_range(wins[arm], 25, 80); /* of about 50 */
        }
        player_free(&self);
    }
}

/* No single column tells which of the two pays, and the other arms never do. */
static void arms_that_always_fail_make_way_for_one_that_pays(void) {
    size_t mistakes = 0;
    for (uint64_t run = 0; run < 4; run++) {
        player self = start("auto", 8, 12, "");
        self.random = make_random(run);
        for (size_t round = 0; round < 1500; round++) {
            size_t first = cbi_random_below(&self.random, 4),
                   second = cbi_random_below(&self.random, 4);
            for (size_t j = 0; j < 8; j++) {
                self.context[j] = j == first || j == 4 + second;
            }
            bool won = choose(&self) == (first + second) % 2;
            learn(&self, won);
            mistakes += !won;
        }
        player_free(&self);
    }
    assert_in_range(mistakes / 4, 16, 300);
}

static void a_host_that_never_refits_still_finds_the_best_arm_in_any_units(void) {
    player self = start("auto", 1, ARMS, "refit=manual");
    for (size_t round = 0; round < 300; round++) {
        player_draw_context(&self);
        assert_ok(cb_decision_set_arm(self.decision, self.context, 1, round % ARMS));
        learn(&self, 50 + (double)(round % ARMS == 1));
    }
    assert_close(predict(&self, 1) - predict(&self, 0), 1, 0.3);
    player_free(&self);
}

/* These stand for the millions of rounds that pooled rows come to weigh. The policy that gets them
 * must count each, and play as well as one whose rounds weigh 1. */
static void heavy_rounds_on_drifting_contexts_are_all_learned(void) {
    enum { ROUNDS = 700, SCORED = 200 };
    static const struct {
        const char *algorithm;
        cb_space_kind kind;
    } cases[] = {{"hkucb", CB_SPACE_ARMS},  {"hkucb", CB_SPACE_POINTS}, {"ekucb", CB_SPACE_POINTS},
                 {"linucb", CB_SPACE_ARMS}, {"surface", CB_SPACE_BOX},  {"trust", CB_SPACE_BOX},
                 {"price", CB_SPACE_PRICE}};
    const double weights[] = {1, 1e3, CB_MAX_WEIGHT};
    for (size_t i = 0; i < COUNT(cases); i++) {
        double earned[COUNT(weights)] = {0}, by_chance = 0;
        for (size_t k = 0; k < COUNT(weights); k++) {
            note_case("%s, with a weight of %g", cases[i].algorithm, weights[k]);
            player self = make_player(
                make_policy(cases[i].algorithm, make_space(cases[i].kind, 4), "seed=1"), 1);
            for (int round = 0; round < ROUNDS; round++) {
                player_draw_context(&self);
                self.context[1] += 1e-3 * round;
                assert_ok(cb_policy_choose(self.policy, self.context, 4, self.decision));
                assert_ok(cb_decision_set_weight(self.decision, weights[k]));
                earned[k] += player_learn(&self) * (round >= ROUNDS - SCORED) / SCORED;
            }
            for (int round = 0; k == 0 && round < SCORED; round++) {
                player_pick(&self);
                by_chance += player_reward(&self, self.decision) / SCORED;
            }
            assert_int_equal(cb_policy_rounds(self.policy), ROUNDS);
            assert_between(earned[k] - by_chance, fmax(0.75 * (earned[0] - by_chance), 0.1), 1);
            player_free(&self);
        }
    }
}

/* Arm 0 always pays a little more, but a detour once wins 250 times as much as that lead. */
static void one_jackpot_is_looked_into_for_a_while_and_not_for_good(void) {
    player self = make_player(make_policy("auto", make_arms(1, 3), "seed=1"), 1);
    size_t lucky = 0, since = 0;
    double soon = 0, later = 0;
    for (size_t round = 0; since < 26000; round++) {
        player_choose(&self);
        size_t arm = cb_decision_arm(self.decision);
        bool wins = lucky == 0 && round > 1000 && cb_decision_probability(self.decision) < 0.1;
        lucky = wins ? arm : lucky;
        double reward = wins ? 51 : 1 + 0.2 * (arm == 0) + 0.01 * cbi_random_normal(&self.random);
        assert_ok(cb_policy_learn(self.policy, self.decision, reward));
        since += lucky > 0;
        soon += (arm == lucky && since > 0 && since <= 5000) / 5000.0;
        later += (arm == lucky && since > 21000) / 5000.0;
    }
    assert_between(soon, 0.03, 0.1);
    assert_between(later, 0, 0.01);
    player_free(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(small_differences_show_through_a_large_shared_effect),
        case_test(click_rates_are_calibrated),
        case_test(a_heavy_tail_keeps_its_mean),
        case_test(one_jackpot_is_looked_into_for_a_while_and_not_for_good),
        case_test(weights_and_the_hosts_clock_follow_the_ridge_formula),
        case_test(the_hosts_clock_forgets_only_as_it_advances),
        case_test(heavy_rounds_on_drifting_contexts_are_all_learned),
        case_test(doubt_returns_once_all_is_forgotten),
        case_test(no_arm_among_many_is_shut_out),
        case_test(arms_that_always_fail_make_way_for_one_that_pays),
        case_test(a_host_that_never_refits_still_finds_the_best_arm_in_any_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
