#include "support/box.h"

enum { ACTIONS = 30, BEST = 25 };

/* A broad hill, and far from it one action that pays more. */
static double mean_of(size_t arm) {
    double gap = ((double)arm - 9) / 4.5;
    return arm == BEST ? 1 : 0.6 * exp(-gap * gap / 2);
}

static void the_defaults_find_a_lone_best_action_in_every_seed(void **state) {
    (void)state;
    for (int seed = 0; seed < 20; seed++) {
        cb_space *space = seed % 2 ? make_unit_grid(1, ACTIONS) : make_arms(1, ACTIONS);
        cb_policy *policy = make_policy("auto", space, "seed=%d", seed);
        cb_decision *decision = make_decision(policy);
        cbi_random random = make_random((uint64_t)seed);
        /* Points are taken to vary smoothly, so only a detour finds the lone one. */
        size_t guess = 0;
        for (int round = 1; guess != BEST && round <= (seed % 2 ? 30000 : 500); round++) {
            assert_ok(
                cb_policy_choose(policy, &(double){cbi_random_uniform(&random)}, 1, decision));
            double reward = mean_of(cb_decision_arm(decision)) + 0.05 * cbi_random_normal(&random);
            assert_ok(cb_policy_learn(policy, decision, reward));
            if (round % 500 == 0) {
                assert_ok(cb_policy_exploit(policy, &(double){0.5}, 1, decision));
                guess = cb_decision_arm(decision);
            }
        }
        assert_int_equal(guess, BEST);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

/* Arm 0 has paid 1 for 100 rounds, and arm 1 has paid 0 as often. Arms 2 and 3 failed once. */
static cb_policy *make_settled(const char *options) {
    cb_policy *policy = make_policy("auto", make_arms(0, 4), "%s", options);
    cb_decision *decision = make_decision(policy);
    for (size_t round = 0; round < 202; round++) {
        size_t arm = round < 200 ? round % 2 : round - 198;
        assert_ok(cb_decision_set_arm(decision, NULL, 0, arm));
        assert_ok(cb_policy_learn(policy, decision, arm == 0));
    }
    cb_decision_destroy(decision);
    return policy;
}

static void a_small_share_of_the_choices_is_even_and_fades_and_says_so(void **state) {
    (void)state;
    enum { DRAWS = 20000 };
    cb_policy *policy = make_settled("");
    cb_decision *decision = make_decision(policy);
    double stated[4], later[4], seen[4] = {0};
    assert_ok(cb_policy_distribution(policy, NULL, 0, decision, stated, 4));
    for (int draw = 0; draw < DRAWS; draw++) {
        assert_ok(cb_policy_choose(policy, NULL, 0, decision));
        assert_close(cb_decision_probability(decision), stated[cb_decision_arm(decision)], 1e-15);
        seen[cb_decision_arm(decision)]++;
    }
    for (size_t round = 0; round < 2000; round++) {
        assert_ok(cb_decision_set_arm(decision, NULL, 0, round % 4));
        assert_ok(cb_policy_learn(policy, decision, round % 4 == 0));
    }
    assert_ok(cb_policy_distribution(policy, NULL, 0, decision, later, 4));
    for (size_t arm = 1; arm < 4; arm++) {
        assert_between(stated[arm], 1e-6, 0.02);
        assert_close(stated[arm], stated[1], 1e-15);
        assert_close(seen[arm], DRAWS * stated[arm], 1 + 4 * sqrt(DRAWS * stated[arm]));
        assert_between(later[arm], 1e-7, 0.8 * stated[arm]);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void a_beta_that_the_user_sets_is_the_only_exploration(void **state) {
    (void)state;
    cb_policy *policy = make_settled("beta=0");
    cb_decision *decision = make_decision(policy);
    double stated[4];
    assert_ok(cb_policy_distribution(policy, NULL, 0, decision, stated, 4));
    assert_close(stated[0], 1, 0);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

/* A log of 1000 rounds between two actions, where the best is 0.7; then how many of so many
 * choices are far from it. */
static int count_far_choices(double from, double to, int choices) {
    cb_policy *policy = make_policy("ekucb", make_box(0, 1, 0, 1), "seed=1");
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(1);
    int far = 0;
    for (int round = -1000; round < choices; round++) {
        double logged = from + (to - from) * cbi_random_uniform(&random);
        assert_ok(round < 0 ? cb_decision_set_action(decision, NULL, 0, &logged, 1)
                            : cb_policy_choose(policy, NULL, 0, decision));
        double gap = fabs(*cb_decision_action(decision) - 0.7);
        assert_ok(cb_policy_learn(policy, decision, -gap));
        far += round >= 0 && gap > 0.1;
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    return far;
}

static void a_warm_start_spares_only_the_parts_of_a_box_that_its_log_covers(void **state) {
    (void)state;
    assert_in_range(count_far_choices(0, 1, 100), 0, 1);
    assert_in_range(count_far_choices(0.65, 0.75, 300), 23, 35);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_find_a_lone_best_action_in_every_seed),
        cmocka_unit_test(a_small_share_of_the_choices_is_even_and_fades_and_says_so),
        cmocka_unit_test(a_beta_that_the_user_sets_is_the_only_exploration),
        cmocka_unit_test(a_warm_start_spares_only_the_parts_of_a_box_that_its_log_covers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
