/* What "auto" plays in a box, and how well. */
#include "support/box.h"

static void the_space_picks_the_algorithm_and_no_option_but_adapt_does(void) {
    const struct {
        size_t dim, sides;
        double upper;
        bool has_start;
        const char *options, *algorithm; /* NULL if the option is refused */
    } cases[] = {
        {2, 1, 1, false, "", "surface"},
        {2, 2, 1, false, "forget=0.01", "surface"},
        {2, 3, 1, false, "", "trust"},
        {200, 1, 1, false, "", "trust"},
        {2, 1, INFINITY, true, "adapt=on", "trust"},
        {2, 1, INFINITY, false, "", "nbgd"},
        {600, 1, 1, true, "", "nbgd"},
        {2, 1, 1, false, "adapt=off", "nbgd"},
        {2, 1, 1, true, "lambda=2", NULL},
        {2, 1, 1, false, "features=raw", NULL},
        {2, 1, 1, false, "kernel=matern32", NULL},
        {2, 1, 1, false, "bandwidth=2", NULL},
        {2, 1, 1, false, "feature_count=9", NULL},
        {2, 1, 1, false, "feature_scale=2", NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        note_case("case %zu", i);
        cb_space *box = make_box(cases[i].dim, cases[i].sides, 0, cases[i].upper);
        assert_ok(cases[i].has_start ? cb_space_set_start(box, &(double){0.5}, 1) : CB_OK);
        cb_options *options = make_options(cases[i].options);
        cb_policy *policy = NULL;
        cb_status status = cb_policy_create("auto", box, options, &policy);
        if (cases[i].algorithm) {
            assert_ok(status);
            assert_string_equal(cb_policy_algorithm(policy), cases[i].algorithm);
        } else {
            assert_refused(status, CB_ERROR_OPTION, "such as nbgd");
        }
        cb_policy_destroy(policy);
        cb_options_destroy(options);
        cb_space_destroy(box);
    }
}

static double near_the_edge(const double *context) {
    (void)context;
    return 0.04;
}

static void a_peak_beside_the_edge_is_placed_within_2000_rounds(void) {
    for (int run = 0; run < 10; run++) {
        note_case("%s, seed %d", run % 2 ? "nbgd" : "auto", run / 2);
        cb_policy *policy =
            make_policy(run % 2 ? "nbgd" : "auto", make_box(0, 1, 0, 1), "seed=%d", run / 2);
        tracking task = make_tracking(near_the_edge, 1);
        tracking_play(&task, policy, 2000, 0);
        assert_close(exploit_at(policy, NULL), 0.04, 0.008);
        cb_policy_destroy(policy);
    }
}

static void the_higher_and_narrower_of_two_peaks_is_found(void **state) {
    (void)state;
    enum { RUNS = 10 };
    double found = 0, context = 0.5, reward = NAN;
    cb_env *env = NULL;
    assert_ok(cb_env_create("two_peaks", NULL, &env));
    for (int run = 0; run < RUNS; run++) {
        cb_policy *policy = make_policy("auto", make_box(1, 1, 0, 1), "seed=%d", run);
        cb_decision *decision = make_decision(policy);
        for (int round = 0; round < 1000; round++) {
            assert_ok(cb_env_next_context(env, &context, 1));
            assert_ok(cb_policy_choose(policy, &context, 1, decision));
            assert_ok(cb_env_reward(env, decision, &reward));
            assert_ok(cb_policy_learn(policy, decision, reward));
        }
        found += fabs(exploit_at(policy, &(double){0.5}) - 0.85) < 0.03;
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
    assert_between(found, RUNS - 1, RUNS);
    cb_env_destroy(env);
}

static double wave(const double *context) {
    return 0.6 * sin(2 * context[0]);
}

static void rare_clicks_and_heavy_tails_still_teach_a_moving_best_action(void) {
    for (int run = 0; run < 3; run++) {
        note_case("%s", (const char *[]){"clicks", "Cauchy noise", "that, in a trust region"}[run]);
        cb_policy *policy =
            make_policy(run < 2 ? "surface" : "trust", make_box(2, 1, -1, 1), "seed=1");
        cb_decision *decision = make_decision(policy);
        tracking task = make_tracking(wave, 1);
        for (int round = 0; round < 5000; round++) {
            double mean = tracking_choose(&task, policy, decision),
                   luck = cbi_random_uniform(&task.random);
            assert_ok(cb_policy_learn(policy, decision,
                                      run == 0 ? luck < 0.2 * exp(6 * mean)
                                               : mean + 0.05 * tan(M_PI * luck)));
        }
        assert_between(tracking_loss(task, policy), 0, 0.05); /* a constant has 0.21 */
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static void the_log_of_an_expert_or_of_a_random_player_gives_a_warm_start(void) {
    const struct {
        size_t sides;
        double slip, unit, noise;
    } logs[] = {
        {1, 0, 0, 0}, {1, 0, 1, 0.05}, {1, 0.06, 1, 0.05}, {2, 0.06, 1, 0.05}, {1, 1, 1, 0.05}};
    for (size_t i = 0; i < 2 * COUNT(logs); i++) {
        note_case("%s, log %zu", i % 2 ? "trust" : "surface", i / 2);
        size_t sides = logs[i / 2].sides;
        cb_policy *policy =
            make_policy(i % 2 ? "trust" : "surface", make_box(2, sides, -1, 1), "seed=1");
        cb_decision *decision = make_decision(policy);
        tracking task = make_tracking(wave, 1);
        task.unit = logs[i / 2].unit;
        task.noise = logs[i / 2].noise;
        for (int round = 0; round < 600; round++) {
            double context[2], action[2], target = tracking_draw(&task, 2, context);
            for (size_t j = 0; j < sides; j++) {
                double draw = 2 * cbi_random_uniform(&task.random) - 1;
                action[j] = logs[i / 2].slip == 1 ? draw : target + logs[i / 2].slip * draw;
            }
            assert_ok(cb_decision_set_action(decision, context, 2, action, sides));
            assert_ok(
                cb_policy_learn(policy, decision, tracking_reward(&task, policy, action, target)));
        }
        cb_policy *copy = through_bytes(policy);
        assert_between(tracking_loss(task, copy), 0,
                       logs[i / 2].slip == 1 ? 0.06 : 0.03); /* a constant has 0.21 */
        cb_policy_destroy(copy);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static void extreme_boxes_and_rewards_give_actions_inside_and_a_model_that_loads(void) {
    const double bounds[][2] = {
        {-5e59, 5e59}, {1, 1 + 1e-15}, {1e-300, 2e-300}, {1e-30, 1e30}, {-3, -2}};
    const double sizes[] = {1e60, 1e-300, 0, -1e60, 1};
    for (size_t i = 0; i < 3 * COUNT(bounds); i++) {
        const char *algorithm = (const char *[]){"surface", "trust", "price"}[i % 3];
        double lower = bounds[i / 3][0], upper = bounds[i / 3][1];
        note_case("%s from %g to %g", algorithm, lower, upper);
        cb_space *space = i % 3 < 2 ? make_box(1, 1, lower, upper) : NULL;
        assert_ok(space ? CB_OK : cb_space_create_price(1, lower, upper, &space));
        cb_policy *policy = make_policy(algorithm, space, "seed=1");
        cb_decision *decision = make_decision(policy);
        cbi_random random = make_random(i);
        for (size_t round = 0; round < 400; round++) {
            double context = sizes[cbi_random_below(&random, COUNT(sizes))];
            assert_ok(cb_policy_choose(policy, &context, 1, decision));
            assert_between(cb_decision_action(decision)[0], lower, upper);
            double size =
                sizes[round < 300 ? (round / 60 + i) % COUNT(sizes) : round % COUNT(sizes)];
            if (cb_decision_payoff(decision)) { /* a quantity, whose revenue is within the limit */
                double price = cb_decision_action(decision)[0];
                size = price * fmin(fabs(size), 1e59 / fabs(price));
            }
            assert_ok(cb_policy_learn(policy, decision, size * cbi_random_uniform(&random)));
            if (round % 40 == 39) {
                cb_policy_destroy(through_bytes(policy));
            }
        }
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(the_space_picks_the_algorithm_and_no_option_but_adapt_does),
        case_test(a_peak_beside_the_edge_is_placed_within_2000_rounds),
        cmocka_unit_test(the_higher_and_narrower_of_two_peaks_is_found),
        case_test(rare_clicks_and_heavy_tails_still_teach_a_moving_best_action),
        case_test(the_log_of_an_expert_or_of_a_random_player_gives_a_warm_start),
        case_test(extreme_boxes_and_rewards_give_actions_inside_and_a_model_that_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
