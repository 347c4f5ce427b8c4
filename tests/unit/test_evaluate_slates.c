/* Judging policies on logs whose offers vary, and whose rounds have positions. */
#include <string.h>

#include "support/check.h"

enum { ARMS = 4, SLATE = 2, ESTIMATORS = 3 };

/* With no noise: an arm is worth its number plus 1 at the top, and half of that below. */
static double reward_of(size_t arm, size_t position) {
    return (double)(arm + 1) / (double)(position + 1);
}

static void add_round(cb_log *log, cb_decision *decision, size_t arm, size_t position,
                      double probability, cb_probability_kind kind) {
    assert_ok(cb_decision_set_arm(decision, NULL, 0, arm));
    assert_ok(cb_decision_set_position(decision, position));
    if (kind != CB_PROBABILITY_NONE) {
        assert_ok(cb_decision_set_probability(decision, probability, kind));
    }
    assert_ok(cb_log_add(log, decision, reward_of(arm, position)));
}

/* It knows the arms' order. */
static cb_policy *make_ranker(const char *options) {
    cb_policy *policy = make_policy("linucb", make_unit_grid(0, ARMS), "adapt=off %s", options);
    cb_decision *decision = make_decision(policy);
    for (size_t arm = 0; arm < ARMS; arm++) {
        assert_ok(cb_decision_set_arm(decision, NULL, 0, arm));
        assert_ok(cb_policy_learn(policy, decision, reward_of(arm, 0)));
    }
    cb_decision_destroy(decision);
    return policy;
}

/* The logger draws without replacement, by the weights 4, 3, 2, 1. These are the counts of each
 * pair in 2520 slates, so an unbiased estimate is exact. */
static size_t count_of(size_t top, size_t below) {
    return top == below ? 0 : 252 * (4 - top) * (4 - below) / (6 + top);
}

static cb_log *log_every_slate(const cb_policy *policy, cb_probability_kind kind) {
    cb_decision *decision = make_decision(policy);
    cb_log *log = NULL;
    assert_ok(cb_log_create(cb_policy_space(policy), &log));
    for (size_t pair = 0; pair < (size_t)ARMS * ARMS; pair++) {
        size_t top = pair / ARMS, below = pair % ARMS;
        double marginal = 0, conditional = (double)(4 - below) / (double)(6 + top);
        for (size_t other = 0; other < ARMS; other++) {
            marginal += (double)count_of(other, below) / 2520;
        }
        for (size_t i = 0; i < count_of(top, below); i++) {
            add_round(log, decision, top, 0, (double)(4 - top) / 10, kind);
            add_round(log, decision, below, 1,
                      kind == CB_PROBABILITY_EXACT ? conditional : marginal, kind);
        }
    }
    cb_decision_destroy(decision);
    return log;
}

/* Also destroys the evaluation. */
static void assert_estimates(cb_evaluation *evaluation, double truth, double tolerance) {
    for (int i = 0; i < ESTIMATORS; i++) {
        double value;
        assert_ok(cb_evaluation_estimate(evaluation, (cb_estimator)i, 0.95, &value, NULL, NULL));
        assert_close(value, truth,
                     i == CB_ESTIMATOR_DOUBLY_ROBUST ? fmax(tolerance, 0.02) : tolerance);
    }
    cb_evaluation_destroy(evaluation);
}

static double live_value(cb_policy *policy) {
    enum { SLATES = 20000 };
    cb_decision *decisions[SLATE] = {make_decision(policy), make_decision(policy)};
    double sum = 0;
    for (size_t i = 0; i < SLATES; i++) {
        assert_ok(cb_policy_choose_top(policy, NULL, 0, decisions, SLATE));
        sum += reward_of(cb_decision_arm(decisions[0]), 0) +
               reward_of(cb_decision_arm(decisions[1]), 1);
    }
    cb_decision_destroy(decisions[0]);
    cb_decision_destroy(decisions[1]);
    return sum / (SLATES * SLATE);
}

static void slates_are_judged_by_conditional_marginal_or_estimated_probabilities(void) {
    const cb_probability_kind kinds[] = {CB_PROBABILITY_EXACT, CB_PROBABILITY_MARGINAL,
                                         CB_PROBABILITY_NONE};
    cb_policy *policy = make_ranker("explore=squarecb squarecb_scale=2");
    double exploring = live_value(policy);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        note_case("probabilities of kind %d", (int)kinds[i]);
        double tolerance = kinds[i] == CB_PROBABILITY_NONE ? 0.1 : 1e-9;
        cb_log *log = log_every_slate(policy, kinds[i]);
        cb_evaluation *evaluation = NULL;
        assert_ok(cb_evaluate_uniform(log, cb_policy_space(policy), &evaluation));
        assert_estimates(evaluation, (2.5 + 1.25) / 2, tolerance);
        assert_ok(cb_evaluate_policy(log, policy, CB_TARGET_GREEDY, &evaluation));
        assert_estimates(evaluation, (4 + 1.5) / 2, 2 * tolerance);
        assert_ok(cb_evaluate_policy(log, policy, CB_TARGET_EXPLORING, &evaluation));
        assert_estimates(evaluation, exploring, 0.03 + tolerance);
        cb_log_destroy(log);
    }
    cb_policy_destroy(policy);
}

/* Showing each reward twice adds no evidence. */
static void the_rounds_of_a_slate_count_as_one_for_the_interval(void **state) {
    (void)state;
    cb_policy *policy = make_ranker("");
    cb_decision *decision = make_decision(policy);
    double lengths[SLATE];
    for (size_t size = 1; size <= SLATE; size++) {
        cb_log *log = NULL;
        assert_ok(cb_log_create(cb_policy_space(policy), &log));
        for (size_t i = 0; i < 1000 * size; i++) {
            assert_ok(cb_decision_set_arm(decision, NULL, 0, i % ARMS));
            assert_ok(cb_decision_set_position(decision, i % size));
            assert_ok(cb_decision_set_probability(decision, 0.25, CB_PROBABILITY_MARGINAL));
            assert_ok(cb_log_add(log, decision, (double)(i / size % 2)));
        }
        cb_evaluation *evaluation = NULL;
        double lower, upper;
        assert_ok(cb_evaluate_uniform(log, cb_policy_space(policy), &evaluation));
        assert_ok(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_IPS, 0.95, NULL, &lower, &upper));
        lengths[size - 1] = upper - lower;
        cb_evaluation_destroy(evaluation);
        cb_log_destroy(log);
    }
    assert_close(lengths[1] / lengths[0], 1, 0.02);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void a_broken_slate_draws_a_warning_and_an_impossible_position_is_refused(void **state) {
    (void)state;
    cb_policy *policy = make_ranker("");
    cb_decision *decision = make_decision(policy);
    cb_log *log = NULL;
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_log_create(cb_policy_space(policy), &log));
    add_round(log, decision, 0, 1, 0.5, CB_PROBABILITY_EXACT);
    assert_ok(cb_evaluate_policy(log, policy, CB_TARGET_GREEDY, &evaluation));
    assert_non_null(strstr(cb_evaluation_warning(evaluation), "whole slates"));
    cb_evaluation_destroy(evaluation);
    add_round(log, decision, 0, ARMS, 0.5, CB_PROBABILITY_EXACT);
    assert_refused(cb_evaluate_policy(log, policy, CB_TARGET_GREEDY, &evaluation),
                   CB_ERROR_ARGUMENT, "round 1 of the log has position 4");
    cb_log_destroy(log);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

/* Arms 0 and 1 are on offer, then 1 and 2; or candidates at the same places. */
static void a_target_chooses_from_the_logged_offer(void **state) {
    (void)state;
    cb_policy *policy = make_ranker("");
    const cb_space *space = cb_policy_space(policy);
    cb_space *open = NULL;
    assert_ok(cb_space_create_points(0, 1, NULL, 0, &open));
    for (int by_coordinates = 0; by_coordinates <= 1; by_coordinates++) {
        cb_decision *decision = NULL;
        cb_log *log = NULL;
        assert_ok(cb_decision_create(by_coordinates ? open : space, &decision));
        assert_ok(cb_log_create(space, &log));
        for (size_t i = 0; i < 400; i++) {
            size_t first = i / 2 % 2, arms[] = {first, first + 1};
            assert_ok(by_coordinates
                          ? cb_decision_offer_actions(decision, cb_space_point(space, first), 2, 1)
                          : cb_decision_offer_arms(decision, arms, 2));
            assert_ok(cb_decision_set_arm(decision, NULL, 0, by_coordinates ? i % 2 : arms[i % 2]));
            assert_ok(cb_decision_set_probability(decision, 0.5, CB_PROBABILITY_EXACT));
            assert_ok(cb_log_add(log, decision, reward_of(arms[i % 2], 0)));
        }
        cb_evaluation *evaluation = NULL;
        assert_ok(cb_evaluate_uniform(log, space, &evaluation));
        assert_estimates(evaluation, 2, 1e-9);
        assert_ok(cb_evaluate_policy(log, policy, CB_TARGET_GREEDY, &evaluation));
        assert_estimates(evaluation, 2.5, 1e-9);
        if (!by_coordinates) {
            cb_policy *lesser = make_ranker("");
            assert_ok(cb_policy_retire_arm(lesser, 2));
            assert_ok(cb_evaluate_policy(log, lesser, CB_TARGET_GREEDY, &evaluation));
            assert_estimates(evaluation, 2, 1e-9);
            assert_ok(cb_policy_retire_arm(lesser, 1));
            assert_refused(cb_evaluate_policy(log, lesser, CB_TARGET_GREEDY, &evaluation),
                           CB_ERROR_ARGUMENT, "round 2 of the log: every arm on offer is retired");
            cb_policy_destroy(lesser);
        }
        cb_log_destroy(log);
        cb_decision_destroy(decision);
    }
    cb_space_destroy(open);
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(slates_are_judged_by_conditional_marginal_or_estimated_probabilities),
        cmocka_unit_test(the_rounds_of_a_slate_count_as_one_for_the_interval),
        cmocka_unit_test(a_broken_slate_draws_a_warning_and_an_impossible_position_is_refused),
        cmocka_unit_test(a_target_chooses_from_the_logged_offer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
