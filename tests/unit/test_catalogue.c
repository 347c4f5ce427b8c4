/* Under adapt=on, actions that are far out, come late or go. */
#include "support/check.h"

static cb_policy *make_on_points(const double *points, size_t dim, size_t count) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(0, dim, points, count, &space));
    return make_policy("auto", space, "seed=1");
}

/* Returns the mean reward. */
static double play(cb_policy *policy, cb_decision *decision, size_t rounds,
                   double (*reward_of)(const double *action)) {
    double sum = 0;
    for (size_t round = 0; round < rounds; round++) {
        assert_ok(cb_policy_choose(policy, NULL, 0, decision));
        double reward = reward_of(cb_decision_action(decision));
        assert_ok(cb_policy_learn(policy, decision, reward));
        sum += reward;
    }
    return sum / (double)rounds;
}

static double pays_at_200(const double *action) {
    return action[0] == 200;
}

static double pays_for_the_second(const double *action) {
    return action[1] > 0 ? 1 : 0.3 * action[0];
}

static double peaks_at_7(const double *action) {
    return -fabs(action[0] - 7);
}

static void two_prices_far_above_the_rest_are_told_apart(void **state) {
    (void)state;
    double prices[42] = {[40] = 200, [41] = 400};
    for (size_t i = 0; i < 40; i++) {
        prices[i] = (double)i + 1;
    }
    cb_policy *policy = make_on_points(prices, 1, COUNT(prices));
    cb_decision *decision = make_decision(policy);
    play(policy, decision, 1000, pays_at_200);
    assert_between(play(policy, decision, 500, pays_at_200), 0.95, 1);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void an_action_that_differs_where_all_were_alike_is_found(void **state) {
    (void)state;
    const double points[] = {0, 0, 1, 0, 2, 0}, newcomers[] = {2, 0, 0, 1e-6};
    for (int offered = 0; offered < 2; offered++) {
        cb_policy *policy = make_on_points(points, 2, 3);
        cb_decision *decision = make_decision(policy);
        play(policy, decision, 9000, pays_for_the_second);
        assert_ok(offered ? cb_decision_offer_actions(decision, newcomers, 2, 2)
                          : cb_policy_add_arm(policy, newcomers + 2, 2, NULL));
        play(policy, decision, 10000, pays_for_the_second);
        assert_between(play(policy, decision, 1000, pays_for_the_second), 0.95, 1);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static double width_at(const cb_policy *policy, cb_decision *decision, double action) {
    double width = 0;
    assert_ok(cb_decision_set_action(decision, NULL, 0, &action, 1));
    assert_ok(cb_policy_predict(policy, decision, NULL, &width));
    return width;
}

static void candidates_keep_their_scale_once_only_one_is_played(void **state) {
    (void)state;
    const double actions[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(0, 1, NULL, 0, &space));
    cb_policy *policy = make_policy("auto", space, "forget=0.99");
    cb_decision *decision = make_decision(policy);
    assert_ok(cb_decision_offer_actions(decision, actions, COUNT(actions), 1));
    play(policy, decision, 500, peaks_at_7);
    assert_ok(cb_decision_offer_actions(decision, actions + 7, 1, 1));
    play(policy, decision, 2000, peaks_at_7);
    assert_between(width_at(policy, decision, 6.99) / width_at(policy, decision, 0), 0, 0.5);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void replacing_arms_for_ever_keeps_the_dictionary_bounded(void **state) {
    (void)state;
    enum { LIVE = 4, LIFE = 25, HISTORY = 200 };
    cb_policy *policy = make_policy("auto", make_arms(3, LIVE), "history=%d", HISTORY);
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(1);
    double context[3];
    for (size_t round = 0; round < 4000; round++) {
        fill_uniform(&random, context, 3);
        assert_ok(cb_policy_choose(policy, context, 3, decision));
        assert_ok(cb_policy_learn(policy, decision, context[cb_decision_arm(decision) % 3]));
        if (round % LIFE == LIFE - 1) {
            assert_ok(cb_policy_retire_arm(policy, round / LIFE));
            assert_ok(cb_policy_add_arm(policy, NULL, 0, NULL));
        }
    }
    assert_in_range(cb_policy_dictionary_size(policy), 1, 2 * HISTORY + LIVE * LIFE);
    assert_ok(cb_decision_set_arm(decision, context, 3, 0));
    assert_ok(cb_policy_learn(policy, decision, 1));
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_prices_far_above_the_rest_are_told_apart),
        cmocka_unit_test(an_action_that_differs_where_all_were_alike_is_found),
        cmocka_unit_test(candidates_keep_their_scale_once_only_one_is_played),
        cmocka_unit_test(replacing_arms_for_ever_keeps_the_dictionary_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
