#include "support/box.h"

/* The noiseless reward of the best-looking action, over contexts, after 400 rounds. */
static double reward_on_two_peaks(const char *algorithm, int seed) {
    cb_options *options = make_options("");
    cb_env *env = NULL;
    assert_ok(cb_options_set_integer(options, "seed", (uint64_t)seed));
    assert_ok(cb_env_create("two_peaks", options, &env));
    cb_policy *policy = make_policy(algorithm, make_box(1, 1, 0, 1), "seed=%d", seed);
    cb_decision *decision = make_decision(policy);
    double context, reward, total = 0;
    for (int round = 0; round < 400; round++) {
        assert_ok(cb_env_next_context(env, &context, 1));
        assert_ok(cb_policy_choose(policy, &context, 1, decision));
        assert_ok(cb_env_reward(env, decision, &reward));
        assert_ok(cb_policy_learn(policy, decision, reward));
    }
    for (int i = 0; i < 10; i++) {
        assert_ok(cb_policy_exploit(policy, &(double){0.05 + 0.1 * i}, 1, decision));
        assert_ok(cb_env_mean_reward(env, decision, &reward));
        total += reward / 10;
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_env_destroy(env);
    cb_options_destroy(options);
    return total;
}

/* The peaks are 0.6 and 1 high. */
static void ekucb_finds_the_higher_of_two_peaks_in_19_of_20_seeds(void **state) {
    (void)state;
    int found = 0;
    for (int seed = 0; seed < 20; seed++) {
        found += reward_on_two_peaks("ekucb", seed) > 0.8;
    }
    assert_in_range(found, 19, 20);
}

static double bound_at(const cb_policy *policy, cb_decision *decision, double beta) {
    double mean, width;
    assert_ok(cb_policy_predict(policy, decision, &mean, &width));
    return mean + beta * width;
}

static void the_search_of_a_box_comes_close_to_the_best_bound_on_a_fine_grid(void **state) {
    (void)state;
    const char *const algorithms[] = {"kucb", "ekucb"};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        cb_policy *policy = make_policy(algorithms[i], make_box(1, 2, 0, 1),
                                        "adapt=off bandwidth=0.3 lambda=0.5 beta=0.7");
        cb_decision *decision = make_decision(policy), *probe = make_decision(policy);
        cbi_random random = make_random(i);
        double shortfall = 0;
        for (int round = 0; round < 60; round++) {
            double context = cbi_random_uniform(&random), best = -INFINITY;
            assert_ok(cb_policy_choose(policy, &context, 1, decision));
            for (int row = 0; row <= 30; row++) {
                for (int column = 0; column <= 30; column++) {
                    assert_ok(cb_decision_set_action(probe, &context, 1,
                                                     (double[]){row / 30.0, column / 30.0}, 2));
                    best = fmax(best, bound_at(policy, probe, 0.7));
                }
            }
            shortfall += fmax(best - bound_at(policy, decision, 0.7), 0) / 60;
            const double *action = cb_decision_action(decision);
            assert_between(action[0], 0, 1);
            assert_between(action[1], 0, 1);
            assert_ok(cb_policy_learn(policy, decision, sin(6 * action[0] + context) * action[1]));
        }
        assert_close(shortfall, 0, 0.005);
        cb_decision_destroy(decision);
        cb_decision_destroy(probe);
        cb_policy_destroy(policy);
    }
}

static void a_box_that_cannot_be_searched_is_refused(void **state) {
    (void)state;
    cb_space *open = NULL, *closed = make_box(1, 1, 0, 1);
    cb_options *thompson = make_options("explore=thompson");
    cb_policy *policy = NULL;
    assert_ok(cb_space_create_box(1, 1, &(double){0}, &(double){INFINITY}, &open));
    assert_refused(cb_policy_create("ekucb", open, NULL, &policy), CB_ERROR_UNSUPPORTED,
                   "unbounded");
    assert_refused(cb_policy_create("kucb", closed, thompson, &policy), CB_ERROR_UNSUPPORTED,
                   "box");
    cb_options_destroy(thompson);
    cb_space_destroy(open);
    cb_space_destroy(closed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ekucb_finds_the_higher_of_two_peaks_in_19_of_20_seeds),
        cmocka_unit_test(the_search_of_a_box_comes_close_to_the_best_bound_on_a_fine_grid),
        cmocka_unit_test(a_box_that_cannot_be_searched_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
