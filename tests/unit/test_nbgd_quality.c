/* How well nbgd learns with default settings. */
#include <stdio.h>
#include <stdlib.h>

#include "support/box.h"

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Returns the test loss. With `absolute`, the policy hears the square root of the loss. */
static double play_env(const char *name, size_t seed, double noise, bool absolute, int rounds) {
    char text[64];
    (void)snprintf(text, sizeof text, "seed=%zu", seed);
    cb_options *options = make_options(text);
    cb_policy *policy = NULL;
    cb_env *env = NULL;
    assert_ok(cb_env_create(name, options, &env));
    assert_ok(cb_policy_create("nbgd", cb_env_space(env), options, &policy));
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(seed);
    size_t dim = cb_space_context_dim(cb_env_space(env));
    double context[2], mean = 0, loss = 0;
    for (int round = 0; round < rounds; round++) {
        assert_ok(cb_env_next_context(env, context, dim));
        assert_ok(cb_policy_choose(policy, context, dim, decision));
        assert_ok(cb_env_mean_reward(env, decision, &mean));
        double reward = (absolute ? -sqrt(-mean) : mean) + noise * cbi_random_normal(&random);
        assert_ok(cb_policy_learn(policy, decision, reward));
    }
    for (int round = 0; round < 1000; round++) {
        assert_ok(cb_env_next_context(env, context, dim));
        assert_ok(cb_policy_exploit(policy, context, dim, decision));
        assert_ok(cb_env_mean_reward(env, decision, &mean));
        loss -= mean / 1000;
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_env_destroy(env);
    cb_options_destroy(options);
    return loss;
}

static void it_solves_planar_and_soccer_in_a_thousand_rounds_on_every_seed(void **state) {
    (void)state;
    static const struct {
        const char *name;
        double noise;
        bool absolute;
        double most;
    } cases[] = {
        {"planar", 0, false, 1e-3}, {"planar", 0, true, 1e-3}, {"planar", 0.1, false, 3e-3},
        {"soccer", 0, false, 1e-2}, {"soccer", 0, true, 1e-2}, {"soccer", 0.1, false, 1e-2},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        double losses[20];
        for (size_t seed = 0; seed < COUNT(losses); seed++) {
            losses[seed] = play_env(cases[i].name, seed, cases[i].noise, cases[i].absolute, 1000);
        }
        qsort(losses, COUNT(losses), sizeof *losses, ascending);
        assert_between(losses[10], 0, cases[i].most);
        assert_between(losses[19], 0, 10 * losses[9]);
    }
}

/* No policy on a grid of up to 6 intervals a side, LinUCB or other, beats its nearest points, whose
 * errors are about uniform over an interval. */
static void in_four_dimensions_it_beats_any_policy_on_a_grid_tenfold(void **state) {
    (void)state;
    double floor_of_grid = pow(2.0 / 6, 2) / 12;
    for (size_t seed = 0; seed < 3; seed++) {
        assert_between(play_env("reach", seed, 0, false, 5000), 0, floor_of_grid / 20);
    }
}

static double loss_after(tracking task, cb_space *box, size_t rounds, size_t delay) {
    cb_policy *policy = make_policy("nbgd", box, "seed=2");
    tracking_play(&task, policy, rounds, delay);
    double loss = tracking_loss(task, policy);
    cb_policy_destroy(policy);
    return loss;
}

static void wild_units(double *context, uint64_t round) {
    (void)round;
    context[0] = 1e12 + 3e9 * context[0];
    context[1] = 1e-30 * context[1];
}

static void the_units_of_rewards_and_columns_make_no_difference(void **state) {
    (void)state;
    tracking task = make_tracking(cubic, 1);
    task.noise = 0.05;
    double plain = loss_after(task, make_box(2, 1, -1, 1), 300, 0);
    static const double units[][2] = {{1e-9, 0}, {1e9, 0}, {1e-150, 0}, {1e55, 0}, {1, 1e4}};
    for (size_t i = 0; i < COUNT(units); i++) {
        task.unit = units[i][0];
        task.offset = units[i][1];
        task.disguise = i % 2 ? wild_units : NULL;
        assert_close(loss_after(task, make_box(2, 1, -1, 1), 300, 0), plain, 1e-6 * plain);
    }
}

static void one_huge_value(double *context, uint64_t round) {
    context[0] = round == 2 ? 1e19 : round == 300 ? 1e-310 : context[0];
    context[1] = 7;
}

static void a_clock(double *context, uint64_t round) {
    context[1] = 1.7e9 + (double)round;
}

static void a_move_to_new_units(double *context, uint64_t round) {
    context[0] = round < 1000 ? context[0] : 1000 + 50 * context[0];
    context[1] = 0;
}

static void outliers_constants_clocks_and_shifts_in_the_columns_do_not_stop_it(void **state) {
    (void)state;
    tracking task = make_tracking(cubic, 1);
    task.disguise = one_huge_value;
    assert_between(loss_after(task, make_box(2, 1, -1, 1), 1000, 0), 0, 1e-3);
    task.disguise = a_clock;
    assert_between(loss_after(task, make_box(2, 1, -1, 1), 3000, 50), 0, 3e-3);
    task.disguise = a_move_to_new_units;
    assert_between(loss_after(task, make_box(2, 1, -1, 1), 3000, 0), 0, 1e-3);
}

/* A load that takes 3000 rounds to rise and fall, and so runs one way in any 512 of most. */
static void a_column_that_moves_slowly_is_used(void **state) {
    (void)state;
    cb_policy *policy = make_policy("nbgd", make_box(1, 1, -1, 1), "seed=1");
    cb_decision *decision = make_decision(policy);
    for (int round = 0; round < 12000; round++) {
        double load = sin(round * (2 * CBI_PI / 3000));
        assert_ok(cb_policy_choose(policy, &load, 1, decision));
        assert_ok(
            cb_policy_learn(policy, decision, -pow(*cb_decision_action(decision) - 0.6 * load, 2)));
    }
    for (int step = -2; step <= 2; step++) {
        assert_close(exploit_at(policy, &(double){0.4 * step}), 0.24 * step, 0.08);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void one_wild_reward_does_not_stop_it_however_early(void **state) {
    (void)state;
    static const size_t places[] = {0, 1, 2, 3, 200};
    for (size_t i = 0; i < COUNT(places); i++) {
        cb_policy *policy = make_policy("nbgd", make_box(1, 1, -1, 1), "seed=2");
        tracking task = make_tracking(cubic, 1);
        tracking_play(&task, policy, places[i], 0);
        task.offset = 1e19;
        tracking_play(&task, policy, 1, 0);
        task.offset = 0;
        tracking_play(&task, policy, 1000, 0);
        assert_between(tracking_loss(task, policy), 0, 1e-3);
        cb_policy_destroy(policy);
    }
}

static double far_away(const double *context) {
    (void)context;
    return 30;
}

static double two_of_many(const double *context) {
    return 0.4 * context[3] + 0.6 * context[11] * context[11];
}

static void it_copes_with_far_optima_many_columns_many_sides_and_late_rewards(void **state) {
    (void)state;
    tracking far = make_tracking(far_away, 1), wide = make_tracking(two_of_many, 1);
    tracking task = make_tracking(cubic, 1);
    assert_between(loss_after(far, make_box(0, 1, -INFINITY, INFINITY), 2000, 0), 0, 1e-3);
    assert_between(loss_after(wide, make_box(20, 1, -1, 1), 5000, 0), 0, 0.012); /* from 0.125 */
    assert_between(loss_after(task, make_box(1, 12, -1, 1), 5000, 0), 0, 0.005);
    assert_between(loss_after(task, make_box(1, 1, -1, 1), 2000, 100), 0, 0.005);
}

static double negated_cubic(const double *context) {
    return -cubic(context);
}

/* Rewards count from that of playing the centre of the box, -0.105. */
static void with_forget_it_regains_its_reward_in_five_time_constants(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 5; seed++) {
        cb_policy *policy =
            make_policy("nbgd", make_box(1, 1, -1, 1), "forget=0.99 seed=%d", (int)seed);
        tracking task = make_tracking(cubic, seed);
        tracking_play(&task, policy, 3000, 0);
        double before = 0.105 - tracking_loss(task, policy);
        task.target = negated_cubic;
        tracking_play(&task, policy, 500, 0);
        assert_between(before, 0.1, 0.105);
        assert_between(0.105 - tracking_loss(task, policy), 0.9 * before, 0.105);
        cb_policy_destroy(policy);
    }
}

static void stuck(double *context, uint64_t round) {
    (void)round;
    context[0] = 0.25;
}

static void with_forget_it_still_learns_after_a_long_time_of_no_news(void **state) {
    (void)state;
    cb_policy *policy = make_policy("nbgd", make_box(1, 1, -1, 1), "forget=0.99 feature_count=30");
    tracking task = make_tracking(cubic, 1), idle = task;
    idle.disguise = stuck;
    idle.unit = 0;
    tracking_play(&task, policy, 500, 0);
    tracking_play(&idle, policy, 100000, 0);
    tracking_play(&task, policy, 1500, 0);
    assert_between(tracking_loss(task, policy), 0, 0.005);
    cb_policy_destroy(policy);
}

/* The logger plays at random, or as an expert who is always right. */
static cb_policy *warm_start(tracking *task, bool expert) {
    cb_policy *policy = make_policy("nbgd", make_box(1, 1, -1, 1), "seed=2");
    cb_decision *decision = make_decision(policy);
    cb_log *log = NULL;
    assert_ok(cb_log_create(cb_policy_space(policy), &log));
    for (int round = 0; round < 2000; round++) {
        double context, target = tracking_draw(task, 1, &context);
        double action = expert ? target : 2 * cbi_random_uniform(&task->random) - 1;
        assert_ok(cb_decision_set_action(decision, &context, 1, &action, 1));
        assert_ok(cb_log_add(log, decision, tracking_reward(task, policy, &action, target)));
    }
    assert_ok(cb_policy_learn_batch(policy, log));
    cb_log_destroy(log);
    cb_decision_destroy(decision);
    return policy;
}

static void a_log_of_another_player_gives_a_warm_start(void **state) {
    (void)state;
    for (int expert = 0; expert < 2; expert++) {
        tracking task = make_tracking(cubic, 1);
        cb_policy *policy = warm_start(&task, expert);
        assert_between(tracking_loss(task, policy), 0, expert ? 1e-3 : 0.01); /* from 0.105 */
        tracking_play(&task, policy, 1000, 0);
        assert_between(tracking_loss(task, policy), 0, 1e-3);
        cb_policy_destroy(policy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_solves_planar_and_soccer_in_a_thousand_rounds_on_every_seed),
        cmocka_unit_test(in_four_dimensions_it_beats_any_policy_on_a_grid_tenfold),
        cmocka_unit_test(the_units_of_rewards_and_columns_make_no_difference),
        cmocka_unit_test(outliers_constants_clocks_and_shifts_in_the_columns_do_not_stop_it),
        cmocka_unit_test(a_column_that_moves_slowly_is_used),
        cmocka_unit_test(one_wild_reward_does_not_stop_it_however_early),
        cmocka_unit_test(it_copes_with_far_optima_many_columns_many_sides_and_late_rewards),
        cmocka_unit_test(with_forget_it_regains_its_reward_in_five_time_constants),
        cmocka_unit_test(with_forget_it_still_learns_after_a_long_time_of_no_news),
        cmocka_unit_test(a_log_of_another_player_gives_a_warm_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
