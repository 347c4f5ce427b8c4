/* Spaces, and the decisions that describe rounds in them. */
#include "support/subjects.h"

static void a_space_copies_its_points(void) {
    double points[] = {1, 2, 3, 4, 5, 6};
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(7, 2, points, 3, &space));
    points[4] = 0;
    assert_int_equal(cb_space_kind_of(space), CB_SPACE_POINTS);
    assert_int_equal(cb_space_context_dim(space), 7);
    assert_int_equal(cb_space_action_dim(space), 2);
    assert_int_equal(cb_space_arm_count(space), 3);
    assert_memory_equal(cb_space_point(space, 2), ((double[]){5, 6}), 2 * sizeof(double));
    assert_null(cb_space_point(space, 3));
    assert_null(cb_space_lower(space));
    assert_false(cb_space_is_retired(space, 3));
    cb_space_destroy(space);
}

static void a_grid_plays_the_centres_with_the_last_coordinate_fastest(void) {
    const double lower[] = {0, -4}, upper[] = {1, 4};
    const double centres[][2] = {{0.25, -2}, {0.25, 2}, {0.75, -2}, {0.75, 2}};
    cb_space *space = NULL;
    assert_ok(cb_space_create_grid(0, 2, lower, upper, 2, &space));
    assert_int_equal(cb_space_arm_count(space), 4);
    for (size_t arm = 0; arm < 4; arm++) {
        assert_memory_equal(cb_space_point(space, arm), centres[arm], sizeof centres[arm]);
    }
    cb_space_destroy(space);
}

static void a_box_starts_at_its_centre_or_as_near_zero_as_it_may(void) {
    const double lower[] = {2, -INFINITY, 3, -INFINITY}, upper[] = {6, INFINITY, INFINITY, -5};
    const double start[] = {4, 0, 3, -5}, scale[] = {4, 1, 1, 1}, other[] = {5, 9, 9, -9};
    cb_space *space = NULL;
    assert_ok(cb_space_create_box(1, 4, lower, upper, &space));
    assert_int_equal(cb_space_arm_count(space), 0);
    assert_memory_equal(cb_space_lower(space), lower, sizeof lower);
    assert_memory_equal(cb_space_upper(space), upper, sizeof upper);
    assert_refused(cb_space_set_start(space, scale, 4), CB_ERROR_ARGUMENT, "start[2] is 1");
    assert_refused(cb_space_set_scale(space, start, 4), CB_ERROR_ARGUMENT, "scale[1] is 0");
    assert_memory_equal(cb_space_start(space), start, sizeof start);
    assert_memory_equal(cb_space_scale(space), scale, sizeof scale);
    assert_ok(cb_space_set_start(space, other, 4));
    assert_memory_equal(cb_space_start(space), other, sizeof other);
    cb_space_destroy(space);
}

static void a_null_or_unset_decision_has_no_arm_action_or_probability(void) {
    cb_space *space = make_unit_grid(1, 2);
    cb_decision *decisions[2] = {NULL};
    assert_ok(cb_decision_create(space, &decisions[1]));
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(cb_decision_arm(decisions[i]), SIZE_MAX);
        assert_null(cb_decision_context(decisions[i]));
        assert_null(cb_decision_action(decisions[i]));
        assert_true(isnan(cb_decision_probability(decisions[i])));
        assert_int_equal(cb_decision_probability_kind(decisions[i]), CB_PROBABILITY_NONE);
        cb_decision_destroy(decisions[i]);
    }
    cb_space_destroy(space);
}

static void describing_a_round_copies_it_and_clears_the_probability(void) {
    cb_space *space = make_unit_grid(1, 2);
    cb_decision *decision = NULL;
    assert_ok(cb_decision_create(space, &decision));
    cb_space_destroy(space);
    double context = 7, action = 0.1;
    assert_ok(cb_decision_set_arm(decision, &context, 1, 1));
    assert_ok(cb_decision_set_probability(decision, 0.25, CB_PROBABILITY_ESTIMATED));
    context = 8;
    assert_close(cb_decision_context(decision)[0], 7, 0);
    assert_close(cb_decision_action(decision)[0], 0.75, 0);
    assert_close(cb_decision_probability(decision), 0.25, 0);
    assert_int_equal(cb_decision_probability_kind(decision), CB_PROBABILITY_ESTIMATED);

    assert_ok(cb_decision_set_action(decision, cb_decision_context(decision), 1, &action, 1));
    assert_close(cb_decision_context(decision)[0], 7, 0);
    assert_close(cb_decision_action(decision)[0], 0.1, 0);
    assert_int_equal(cb_decision_arm(decision), SIZE_MAX);
    assert_true(isnan(cb_decision_probability(decision)));
    cb_decision_destroy(decision);
}

static void a_choice_lies_in_the_space_and_outlives_its_policy(void) {
    const double context[SUBJECT_CONTEXT_DIM] = {0.3, 0.6};
    for (subject each = {0}; next_subject(&each);) {
        cb_policy *policy = make_subject(&each, "");
        cb_decision *decision = make_decision(policy);
        assert_ok(cb_policy_choose(policy, context, SUBJECT_CONTEXT_DIM, decision));
        cb_policy_destroy(policy);

        size_t arm = cb_decision_arm(decision);
        assert_memory_equal(cb_decision_context(decision), context, sizeof context);
        if (each.kind >= CB_SPACE_BOX) {
            assert_int_equal(arm, SIZE_MAX);
            assert_between(cb_decision_action(decision)[0], 0, 1);
        } else {
            assert_in_range(arm, 0, SUBJECT_ARMS - 1);
            assert_ok(cb_decision_set_arm(decision, context, SUBJECT_CONTEXT_DIM, arm));
            assert_int_equal(cb_decision_action(decision) != NULL, each.kind == CB_SPACE_POINTS);
        }
        cb_decision_destroy(decision);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_space_copies_its_points),
        case_test(a_grid_plays_the_centres_with_the_last_coordinate_fastest),
        case_test(a_box_starts_at_its_centre_or_as_near_zero_as_it_may),
        case_test(a_null_or_unset_decision_has_no_arm_action_or_probability),
        case_test(describing_a_round_copies_it_and_clears_the_probability),
        case_test(a_choice_lies_in_the_space_and_outlives_its_policy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
