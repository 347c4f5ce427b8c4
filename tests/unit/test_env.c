#include "support/check.h"

enum { MOST_COLUMNS = 5 };

static cb_env *make_env(const char *name, const char *text) {
    cb_options *options = make_options(text);
    cb_env *env = NULL;
    assert_ok(cb_env_create(name, options, &env));
    cb_options_destroy(options);
    return env;
}

static cb_decision *describe(const cb_space *space, const double *context, const double *action) {
    cb_decision *decision = NULL;
    assert_ok(cb_decision_create(space, &decision));
    size_t dim = cb_space_context_dim(space);
    assert_ok(
        cb_space_kind_of(space) == CB_SPACE_ARMS
            ? cb_decision_set_arm(decision, context, dim, (size_t)*action)
            : cb_decision_set_action(decision, context, dim, action, cb_space_action_dim(space)));
    return decision;
}

static double mean_at(const cb_env *env, const double *context, const double *action) {
    cb_decision *decision = describe(cb_env_space(env), context, action);
    double mean = NAN;
    assert_ok(cb_env_mean_reward(env, decision, &mean));
    cb_decision_destroy(decision);
    return mean;
}

static void mean_rewards_equal_those_worked_by_hand(void **state) {
    (void)state;
    static const struct {
        const char *name;
        double context[2], action, mean;
    } cases[] = {
        {"planar", {0.5}, 0.25, -0.25},
        {"planar", {-1}, 1, -4},
        {"soccer", {0.6, -0.5}, 0, -CBI_PI * CBI_PI / 16},
        {"soccer", {0.6, 0.5}, -CBI_PI / 4, 0},
        {"two_peaks", {0}, 0.3, 0.6},
        {"two_peaks", {1}, 0.8, 1},
        {"chessboard", {0.1}, 0.25, 0.5},
        {"chessboard", {0.25}, 0.05, 1},
        {"chessboard", {0.6}, 1, 0.5},
        {"chessboard", {1}, 0.55, 1},
        {"chessboard", {1}, 0.75, 0},
        {"step_diagonal", {0.5}, 0.35, 1},
        {"step_diagonal", {0.5}, 0.65, 0.5},
        {"step_diagonal", {0.5}, 0.5, 0},
        {"wheel", {0.7, 0.7}, 0, 1.2},
        {"wheel", {0.7, 0.7}, 1, 50},
        {"wheel", {0.7, -0.7}, 1, 1},
        {"wheel", {0.7, -0.7}, 2, 50},
        {"wheel", {-0.7, 0.7}, 3, 50},
        {"wheel", {-0.7, -0.7}, 4, 50},
        {"wheel", {-0.6, -0.7}, 4, 1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cb_env *env = make_env(cases[i].name, "");
        assert_close(mean_at(env, cases[i].context, &cases[i].action), cases[i].mean, 1e-12);
        cb_env_destroy(env);
    }
}

/* Over the arms, or over a fine grid of a box. */
static double best_by_search(const cb_env *env, const double *context) {
    const cb_space *space = cb_env_space(env);
    cb_space *grid = NULL;
    if (cb_space_kind_of(space) >= CB_SPACE_BOX) {
        size_t action_dim = cb_space_action_dim(space);
        assert_ok(cb_space_create_grid(cb_space_context_dim(space), action_dim,
                                       cb_space_lower(space), cb_space_upper(space),
                                       action_dim == 1 ? 2000 : 100, &grid));
        space = grid;
    }
    cb_decision *decision = NULL;
    assert_ok(cb_decision_create(space, &decision));
    double best = -INFINITY, mean = NAN;
    for (size_t arm = 0; arm < cb_space_arm_count(space); arm++) {
        assert_ok(cb_decision_set_arm(decision, context, cb_space_context_dim(space), arm));
        assert_ok(cb_env_mean_reward(env, decision, &mean));
        best = fmax(best, mean);
    }
    cb_decision_destroy(decision);
    cb_space_destroy(grid);
    return best;
}

static void the_best_reward_is_what_a_search_of_the_space_finds(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"planar", ""},
        {"planar", "action_range=0.1"},
        {"soccer", ""},
        {"soccer", "action_range=0.5 context_range=30"},
        {"reach", "action_dim=2"},
        {"reach", "action_dim=2 action_range=0.2"},
        {"two_peaks", ""},
        {"bump", "seed=3"},
        {"chessboard", ""},
        {"step_diagonal", "actions=3"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cb_env *env = make_env(cases[i][0], cases[i][1]);
        size_t dim = cb_space_context_dim(cb_env_space(env));
        for (int round = 0; round < 20; round++) {
            double context[MOST_COLUMNS], best = NAN;
            assert_ok(cb_env_next_context(env, context, dim));
            assert_ok(cb_env_best_reward(env, context, dim, &best));
            assert_between(best - best_by_search(env, context), 0, 3e-3);
        }
        cb_env_destroy(env);
    }
}

static void contexts_follow_the_seed_and_not_the_play(void **state) {
    (void)state;
    for (size_t i = 0; cb_env_name(i); i++) {
        cb_env *played = make_env(cb_env_name(i), "seed=1 noise=1");
        cb_env *idle = make_env(cb_env_name(i), "seed=1");
        cb_env *other = make_env(cb_env_name(i), "seed=2");
        size_t dim = cb_space_context_dim(cb_env_space(played));
        for (int round = 0; round < 5; round++) {
            double first[MOST_COLUMNS], second[MOST_COLUMNS], action[4] = {0}, reward;
            assert_ok(cb_env_next_context(played, first, dim));
            assert_ok(cb_env_next_context(idle, second, dim));
            assert_memory_equal(first, second, dim * sizeof(double));
            assert_ok(cb_env_next_context(other, second, dim));
            assert_memory_not_equal(first, second, dim * sizeof(double));
            cb_decision *decision = describe(cb_env_space(played), first, action);
            assert_ok(cb_env_reward(played, decision, &reward));
            cb_decision_destroy(decision);
        }
        cb_env_destroy(played);
        cb_env_destroy(idle);
        cb_env_destroy(other);
    }
}

static void the_soccer_field_follows_its_range(void **state) {
    (void)state;
    cb_env *env = make_env("soccer", "context_range=3");
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY}, context[2];
    for (int round = 0; round < 2000; round++) {
        assert_ok(cb_env_next_context(env, context, 2));
        for (size_t i = 0; i < 2; i++) {
            low[i] = fmin(low[i], context[i]);
            high[i] = fmax(high[i], context[i]);
        }
    }
    assert_between(low[0], 0, 0.05);
    assert_between(low[1], -3, -2.95);
    assert_between(fmin(high[0], high[1]), 2.95, 3);
    cb_env_destroy(env);
}

static void the_wheels_jackpots_fill_the_ring_beyond_its_inner_radius(void **state) {
    (void)state;
    enum { DRAWS = 4000 };
    cb_env *env = make_env("wheel", "inner_radius=0.8");
    double jackpots = 0, context[2], best = NAN;
    for (int round = 0; round < DRAWS; round++) {
        assert_ok(cb_env_next_context(env, context, 2));
        assert_ok(cb_env_best_reward(env, context, 2, &best));
        assert_between(hypot(context[0], context[1]), best == 50 ? 0.8 : 0, best == 50 ? 1 : 0.8);
        jackpots += best == 50;
    }
    assert_close(jackpots / DRAWS, 1 - 0.8 * 0.8, 0.03);
    cb_env_destroy(env);
}

static void noise_is_centred_and_has_the_deviation_asked_for(void **state) {
    (void)state;
    enum { DRAWS = 10000 };
    static const struct {
        const char *name, *options;
        double deviation;
    } cases[] = {{"chessboard", "", 0.1}, {"planar", "", 0}, {"planar", "noise=2", 2}};
    const double context = 0.3, action = 0.1;
    for (size_t i = 0; i < COUNT(cases); i++) {
        cb_env *env = make_env(cases[i].name, cases[i].options);
        cb_decision *decision = describe(cb_env_space(env), &context, &action);
        double mean = mean_at(env, &context, &action), sum = 0, squares = 0, reward = NAN;
        for (int draw = 0; draw < DRAWS; draw++) {
            assert_ok(cb_env_reward(env, decision, &reward));
            sum += reward - mean;
            squares += (reward - mean) * (reward - mean);
        }
        assert_close(sum / DRAWS, 0, 0.04 * cases[i].deviation);
        assert_close(sqrt(squares / DRAWS), cases[i].deviation, 0.03 * cases[i].deviation);
        cb_decision_destroy(decision);
        cb_env_destroy(env);
    }
}

static void host_context(void *user, uint64_t draw, double *context) {
    context[0] = *(const double *)user * (double)(1 + draw % 5);
}

static double host_mean(void *user, const double *context, size_t arm, const double *action) {
    return *(const double *)user + (action ? action[0] : context[0] * (double)arm);
}

static cb_env *make_custom(cb_space *space, double *user) {
    cb_env *env = NULL;
    assert_ok(cb_env_create_custom(space, NULL, host_context, host_mean, NULL, user, &env));
    cb_space_destroy(space);
    return env;
}

static void a_custom_environment_runs_its_callbacks_and_checks_their_results(void **state) {
    (void)state;
    double unit = 10, context = 0, value = 0;
    cb_env *env = make_custom(make_arms(1, 3), &unit);
    assert_ok(cb_env_next_context(env, &context, 1));
    assert_between(context, 10, 50);
    assert_ok(cb_env_best_reward(env, &context, 1, &value));
    assert_close(value, 10 + 2 * context, 0);

    cb_space *wider = make_arms(1, 4);
    cb_decision *decision = NULL;
    assert_ok(cb_decision_create(wider, &decision));
    assert_refused(cb_env_reward(env, decision, &value), CB_ERROR_ARGUMENT, "unset");
    assert_ok(cb_decision_set_arm(decision, &context, 1, 3));
    assert_refused(cb_env_reward(env, decision, &value), CB_ERROR_ARGUMENT, "arm is 3");
    assert_ok(cb_decision_set_arm(decision, &context, 1, 1));
    assert_ok(cb_env_reward(env, decision, &value));
    assert_close(value, 10 + context, 0);

    unit = NAN;
    assert_refused(cb_env_reward(env, decision, &value), CB_ERROR_ARGUMENT, "mean reward");
    assert_refused(cb_env_next_context(env, &context, 1), CB_ERROR_ARGUMENT, "context[0]");
    cb_decision_destroy(decision);
    cb_space_destroy(wider);
    cb_env_destroy(env);
}

static void a_custom_box_needs_a_callback_for_its_best_reward(void **state) {
    (void)state;
    double lower = 0, upper = 1, unit = 1, best;
    cb_space *box = NULL;
    assert_ok(cb_space_create_box(1, 1, &lower, &upper, &box));
    cb_env *env = make_custom(box, &unit);
    assert_close(mean_at(env, &lower, &upper), 2, 0);
    assert_refused(cb_env_best_reward(env, &lower, 1, &best), CB_ERROR_UNSUPPORTED, "callback");
    cb_env_destroy(env);
}

static void wrong_names_options_and_shapes_are_refused(void **state) {
    (void)state;
    cb_env *env = NULL;
    cb_options *options = make_options("actions=5");
    assert_refused(cb_env_create("socer", NULL, &env), CB_ERROR_ARGUMENT, "nearest is \"soccer\"");
    assert_refused(cb_env_create("planar", options, &env), CB_ERROR_OPTION, "option actions");
    assert_null(env);
    assert_true(cb_env_takes("bump", "actions") && cb_env_takes("planar", "seed"));
    assert_false(cb_env_takes("planar", "actions") || cb_env_takes(NULL, "seed"));

    assert_ok(cb_env_create("bump", options, &env));
    assert_int_equal(cb_space_arm_count(cb_env_space(env)), 5);
    double context[MOST_COLUMNS] = {0}, mean;
    assert_refused(cb_env_next_context(env, context, 4), CB_ERROR_ARGUMENT, "context_dim");
    cb_space *narrow = make_unit_grid(1, 5);
    cb_decision *decision = describe(narrow, context, context);
    assert_refused(cb_env_mean_reward(env, decision, &mean), CB_ERROR_ARGUMENT, "environment");
    cb_decision_destroy(decision);
    cb_space_destroy(narrow);
    cb_options_destroy(options);
    cb_env_destroy(env);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mean_rewards_equal_those_worked_by_hand),
        cmocka_unit_test(the_best_reward_is_what_a_search_of_the_space_finds),
        cmocka_unit_test(contexts_follow_the_seed_and_not_the_play),
        cmocka_unit_test(the_soccer_field_follows_its_range),
        cmocka_unit_test(the_wheels_jackpots_fill_the_ring_beyond_its_inner_radius),
        cmocka_unit_test(noise_is_centred_and_has_the_deviation_asked_for),
        cmocka_unit_test(a_custom_environment_runs_its_callbacks_and_checks_their_results),
        cmocka_unit_test(a_custom_box_needs_a_callback_for_its_best_reward),
        cmocka_unit_test(wrong_names_options_and_shapes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
