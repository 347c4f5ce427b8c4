/* What a policy keeps up as arms come and go, and what it tells of itself. */
#include "algebra/dense.h"
#include "core/space.h"
#include "support/box.h"
#include "support/player.h"

static double mean_at(const cb_policy *policy, cb_decision *decision, double context, size_t arm) {
    double mean = NAN;
    assert_ok(cb_decision_set_arm(decision, &context, 1, arm));
    assert_ok(cb_policy_predict(policy, decision, &mean, NULL));
    return mean;
}

/* Arm 0 pays 5 + x in the first rounds, and is then left out. Once its rounds have gone, the
 * others' rewards move. */
static void a_rebuild_keeps_an_arm_whose_rounds_have_left_the_history(void) {
    static const char *const cases[][2] = {
        {"ekucb", "history=200"}, {"linucb", "history=200"}, {"bbkb", "history=200"}, {"kucb", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        note_case("%s", cases[i][0]);
        cb_policy *policy = make_policy(cases[i][0], make_arms(1, 9), "%s", cases[i][1]);
        cb_decision *decision = make_decision(policy);
        cbi_random random = make_random(1);
        size_t gone = cases[i][1][0] ? 1100 : 2950;
        for (size_t round = 0; round < 5 * gone / 2; round++) {
            double x = round < 900 ? cbi_random_uniform(&random)
                                   : (double)cbi_random_below(&random, 9) / 8;
            size_t arm = round < 900 ? round % 9 : 1 + round % 8;
            double mean = arm == 0 ? 5 + x : round < gone ? 0 : -2 * x;
            assert_ok(cb_decision_set_arm(decision, &x, 1, arm));
            assert_ok(cb_policy_learn(policy, decision, mean + 0.1 * cbi_random_normal(&random)));
        }
        assert_close(mean_at(policy, decision, 0.8, 1), -1.6, 0.15);
        assert_close(mean_at(policy, decision, 0.2, 0), 5.2, 0.25);
        assert_close(mean_at(policy, decision, 0.8, 0), 5.8, 0.25);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static void an_arm_with_no_rounds_is_predicted_at_the_mean(void) {
    cb_policy *policy = make_policy("ekucb", make_arms(1, 3), "seed=1");
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(1);
    for (size_t round = 0; round < 600; round++) {
        assert_ok(
            cb_decision_set_arm(decision, &(double){cbi_random_uniform(&random)}, 1, round % 2));
        assert_ok(cb_policy_learn(policy, decision,
                                  (double)(round % 2) + 0.1 * cbi_random_normal(&random)));
    }
    assert_close(mean_at(policy, decision, 0.5, 2), 0.5, 0.05);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static uint64_t history_of(const cb_policy *policy) {
    uint64_t history = 0;
    assert_ok(cb_policy_get_integer(policy, "history", &history));
    return history;
}

static void the_history_grows_with_added_arms_unless_it_is_set(void) {
    cb_policy *grown = make_policy("ekucb", make_arms(1, 2), "seed=1");
    cb_policy *fixed = make_policy("ekucb", make_arms(1, 2), "history=100");
    cb_policy *born = make_policy("ekucb", make_arms(1, 100), "seed=1");
    assert_true(history_of(grown) < history_of(born));
    for (int arm = 2; arm < 100; arm++) {
        assert_ok(cb_policy_add_arm(grown, NULL, 0, NULL));
        assert_ok(cb_policy_add_arm(fixed, NULL, 0, NULL));
    }
    assert_int_equal(history_of(grown), history_of(born));
    assert_int_equal(history_of(fixed), 100);
    cb_policy_destroy(grown);
    cb_policy_destroy(fixed);
    cb_policy_destroy(born);
}

/* The coordinates move a few times as they grow, and not with each arm. A clone computes all that
 * is derived from them afresh, so it shows that what was added piece by piece is the same. */
static void adding_an_arm_does_not_copy_the_others(void) {
    player self = make_player(make_policy("ekucb", make_unit_grid(1, 4), "seed=1"), 1);
    player_play(&self, 50);
    assert_ok(cb_policy_retire_arm(self.policy, 0));
    const cb_space *space = cb_policy_space(self.policy);
    size_t moves = 0;
    for (int arm = 0; arm < 3000; arm++) {
        uintptr_t points = (uintptr_t)space->catalogue, live = (uintptr_t)space->live;
        assert_ok(cb_policy_add_arm(self.policy, &(double){arm / 3000.0}, 1, NULL));
        moves += points != (uintptr_t)space->catalogue || live != (uintptr_t)space->live;
    }
    assert_in_range(moves, 1, 50);
    assert_refused(cb_decision_set_arm(self.decision, self.context, 1, 4), CB_ERROR_ARGUMENT,
                   "added since");
    player copy = clone_player(&self);
    assert_same_play(&self, &copy, 3);
    player_free(&copy);
    player_free(&self);
}

static void options_with_no_effect_are_accepted_and_named(void) {
    static const char *const cases[][4] = {
        {"linucb", "kernel=matern32 lambda=2", "kernel"},
        {"linucb", "features=fourier kernel=matern32 bandwidth=2"},
        {"ekucb", "kernel=linear bandwidth=2", "bandwidth"},
        {"ekucb", "explore=squarecb beta=2 action_bandwidth=1", "action_bandwidth", "beta"},
        {"nbgd", "features=raw feature_count=9 forget=0.9", "feature_count"},
        {"bgd", "features=raw bandwidth=2", "bandwidth"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        note_case("%s with %s", cases[i][0], cases[i][1]);
        cb_space *space = strstr(cases[i][0], "bgd") ? make_box(2, 1, 0, 1) : make_arms(2, 3);
        cb_policy *policy = make_policy(cases[i][0], space, "%s", cases[i][1]);
        size_t index = 0;
        for (; index < 2 && cases[i][2 + index]; index++) {
            assert_string_equal(cb_policy_unused_option(policy, index), cases[i][2 + index]);
        }
        assert_null(cb_policy_unused_option(policy, index));
        cb_policy_destroy(policy);
    }
    assert_null(cb_policy_unused_option(NULL, 0));
}

static void the_eigenvalues_of_a_matrix_with_nan_are_refused(void) {
    double matrix[] = {2, 0, 0, 3}, eigenvalues[2];
    cbi_scratch scratch = {0};
    assert_ok(cbi_scratch_reserve(&scratch, 128));
    assert_true(
        cbi_dense_eigen((cbi_matrix){matrix, 2, 2, 2}, eigenvalues, cbi_arena_of(&scratch)));
    assert_close(eigenvalues[1], 3, 1e-15);
    matrix[2] = NAN;
    assert_false(
        cbi_dense_eigen((cbi_matrix){matrix, 2, 2, 2}, eigenvalues, cbi_arena_of(&scratch)));
    cbi_scratch_release(&scratch);
}

static void a_value_just_past_the_limit_is_shown_with_the_digits_that_differ(void) {
    assert_refused(cbi_check_value("reward", nextafter(CB_MAX_MAGNITUDE, INFINITY)), CB_ERROR_LIMIT,
                   "is 1.0000000000000001e+60");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_rebuild_keeps_an_arm_whose_rounds_have_left_the_history),
        case_test(an_arm_with_no_rounds_is_predicted_at_the_mean),
        case_test(the_history_grows_with_added_arms_unless_it_is_set),
        case_test(adding_an_arm_does_not_copy_the_others),
        case_test(options_with_no_effect_are_accepted_and_named),
        case_test(the_eigenvalues_of_a_matrix_with_nan_are_refused),
        case_test(a_value_just_past_the_limit_is_shown_with_the_digits_that_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
