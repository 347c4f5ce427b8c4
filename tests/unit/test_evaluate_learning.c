/* Evaluation that learns on the way: replay, and logs whose probabilities must be estimated. */
#include <stdlib.h>
#include <string.h>

#include "support/player.h"

enum { ARMS = 3, ESTIMATORS = 3 };

/* At a context x uniform on [0, 1), arm floor(3 x) is clicked 70% of the time and the others 10%.
 */
static double click_rate(double x, size_t arm) {
    return arm == (size_t)(ARMS * x) ? 0.7 : 0.1;
}

/* The logger plays the best arm with the chance `skill`, and otherwise any. One failure in
 * `failure_weight` is kept. */
static cb_log *make_log(size_t rounds, double skill, bool has_probabilities, double failure_weight,
                        uint64_t seed) {
    cb_space *space = make_arms(1, ARMS);
    cb_decision *decision = NULL;
    cb_log *log = NULL;
    assert_ok(cb_decision_create(space, &decision));
    assert_ok(cb_log_create(space, &log));
    cbi_random random = make_random(seed);
    for (size_t round = 0; round < rounds; round++) {
        double x = cbi_random_uniform(&random);
        size_t best = (size_t)(ARMS * x);
        size_t arm = cbi_random_uniform(&random) < skill ? best : cbi_random_below(&random, ARMS);
        double chance = (1 - skill) / ARMS + (arm == best ? skill : 0);
        assert_ok(cb_decision_set_arm(decision, &x, 1, arm));
        if (has_probabilities) {
            assert_ok(cb_decision_set_probability(decision, chance, CB_PROBABILITY_EXACT));
        }
        bool clicks = cbi_random_uniform(&random) < click_rate(x, arm);
        assert_ok(cb_decision_set_weight(decision, clicks ? 1 : failure_weight));
        if (clicks || failure_weight * cbi_random_uniform(&random) < 1) {
            assert_ok(cb_log_add(log, decision, clicks));
        }
    }
    cb_decision_destroy(decision);
    cb_space_destroy(space);
    return log;
}

static cb_policy *make_learner(uint64_t seed) {
    return make_policy("linucb", make_arms(1, ARMS),
                       "adapt=off features=fourier feature_count=8 bandwidth=0.3 seed=%d",
                       (int)seed);
}

static double live_value(size_t rounds, uint64_t seed) {
    cb_policy *policy = make_learner(seed);
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(seed);
    double sum = 0;
    for (size_t round = 0; round < rounds; round++) {
        double x = cbi_random_uniform(&random);
        assert_ok(cb_policy_choose(policy, &x, 1, decision));
        double rate = click_rate(x, cb_decision_arm(decision));
        assert_ok(cb_policy_learn(policy, decision, cbi_random_uniform(&random) < rate));
        sum += rate;
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    return sum / (double)rounds;
}

/* The logger favours the best arm, so a learner that heard every match would learn too fast. */
static void a_replay_earns_what_live_play_would(void **state) {
    (void)state;
    enum { RUNS = 100, ROUNDS = 600, LIVE_ROUNDS = 100 };
    double truth = 0, mean = 0, learned = 0, covered = 0, length = 0;
    for (uint64_t run = 0; run < RUNS; run++) {
        truth += live_value(LIVE_ROUNDS, 1000 + run) / RUNS;
    }
    for (uint64_t run = 0; run < RUNS; run++) {
        cb_policy *policy = make_learner(run);
        saved_bytes before = save_policy(policy);
        cb_log *log = make_log(ROUNDS, 0.5, true, 1, run);
        cb_evaluation *evaluation = NULL;
        double value, lower, upper;
        assert_ok(cb_evaluate_policy(log, policy, CB_TARGET_LEARNING, &evaluation));
        assert_ok(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_IPS, 0.95, &value, NULL, NULL));
        assert_ok(
            cb_evaluation_estimate(evaluation, CB_ESTIMATOR_SNIPS, 0.95, NULL, &lower, &upper));
        mean += value / RUNS;
        learned += (double)cb_evaluation_rounds_learned(evaluation) / RUNS;
        covered += lower <= truth && truth <= upper;
        length += (upper - lower) / RUNS;
        cb_evaluation_destroy(evaluation);
        cb_log_destroy(log);
        assert_same_bytes(save_policy(policy), before);
        free(before.at);
        cb_policy_destroy(policy);
    }
    print_message("replay: %.3f against %.3f live, covered %.2f, length %.2f\n", mean, truth,
                  covered / RUNS, length);
    assert_close(mean, truth, 0.02);
    assert_close(learned, LIVE_ROUNDS, 3);
    assert_between(covered / RUNS, 0.93, 1);
    assert_between(length, 0, 0.35);
}

/* A learner that heard the kept rounds alone would think too well of every arm. */
static void a_replay_hears_a_round_by_its_weight(void **state) {
    (void)state;
    enum { RUNS = 40 };
    double excess = 0, learned = 0;
    for (uint64_t run = 0; run < RUNS; run++) {
        cb_policy *policy = make_learner(run);
        cb_log *log = make_log(2000, 0, true, 5, run);
        cb_evaluation *evaluation = NULL;
        double value;
        assert_ok(cb_evaluate_policy(log, policy, CB_TARGET_LEARNING, &evaluation));
        assert_ok(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_IPS, 0.95, &value, NULL, NULL));
        learned += (double)cb_evaluation_rounds_learned(evaluation) / RUNS;
        excess += (value - live_value(2000 / 15, 1000 + run)) / RUNS;
        cb_evaluation_destroy(evaluation);
        cb_log_destroy(log);
        cb_policy_destroy(policy);
    }
    assert_close(learned, 2000.0 / 15, 6);
    assert_close(excess, 0, 0.025);
}

/* With the logger's own draws the replay would agree in every round, and the weights average 3. */
static void a_replay_does_not_repeat_the_draws_of_its_logger(void **state) {
    (void)state;
    player logger = make_player(
        make_policy("linucb", make_arms(1, ARMS), "adapt=off explore=squarecb squarecb_scale=0"),
        1);
    cb_policy *fresh = NULL;
    cb_log *log = NULL;
    assert_ok(cb_policy_clone(logger.policy, &fresh));
    assert_ok(cb_log_create(cb_policy_space(fresh), &log));
    for (size_t round = 0; round < 240; round++) {
        player_choose(&logger);
        assert_ok(cb_log_add(log, logger.decision, player_learn(&logger)));
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_policy(log, fresh, CB_TARGET_LEARNING, &evaluation));
    assert_close(cb_evaluation_mean_weight(evaluation), 1, 0.3);
    assert_non_null(strstr(cb_evaluation_warning(evaluation), "the replay learned from only"));
    cb_evaluation_destroy(evaluation);
    cb_log_destroy(log);
    cb_policy_destroy(fresh);
    player_free(&logger);
}

static cb_evaluation *judge_uniform_without_probabilities(double skill, double failure_weight) {
    cb_space *space = make_arms(1, ARMS);
    cb_log *log = make_log(3000, skill, false, failure_weight, 1);
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_uniform(log, space, &evaluation));
    assert_non_null(strstr(cb_evaluation_warning(evaluation), "no hidden confounding"));
    cb_log_destroy(log);
    cb_space_destroy(space);
    return evaluation;
}

/* Each arm is logged a third of the time, so their frequencies alone would give the logger's 0.58.
 */
static void missing_probabilities_are_estimated_from_the_contexts(void **state) {
    (void)state;
    for (int failure_weight = 1; failure_weight <= 3; failure_weight += 2) {
        cb_evaluation *evaluation = judge_uniform_without_probabilities(0.7, failure_weight);
        for (int i = 0; i < ESTIMATORS; i++) {
            double value;
            assert_ok(
                cb_evaluation_estimate(evaluation, (cb_estimator)i, 0.95, &value, NULL, NULL));
            assert_close(value, 0.3, 0.03);
        }
        cb_evaluation_destroy(evaluation);
    }
}

/* Without arm 2, uniform play earns 0.3 as before. */
static void estimated_probabilities_leave_room_for_arms_that_the_target_lacks(void **state) {
    (void)state;
    cb_space *space = make_arms(1, ARMS - 1);
    cb_log *log = make_log(3000, 0, false, 1, 1);
    cb_evaluation *evaluation = NULL;
    double value;
    assert_ok(cb_evaluate_uniform(log, space, &evaluation));
    assert_ok(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_IPS, 0.95, &value, NULL, NULL));
    assert_close(cb_evaluation_mean_weight(evaluation), 1, 0.03);
    assert_close(value, 0.3, 0.03);
    cb_evaluation_destroy(evaluation);
    cb_log_destroy(log);
    cb_space_destroy(space);
}

static void estimated_probabilities_do_not_hide_a_logger_that_never_explored(void **state) {
    (void)state;
    cb_evaluation *evaluation = judge_uniform_without_probabilities(1, 1);
    assert_close(cb_evaluation_mean_weight(evaluation), 1.0 / ARMS, 0.05);
    assert_non_null(strstr(cb_evaluation_warning(evaluation), "all but never played"));
    double lower, upper;
    assert_ok(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_SNIPS, 0.95, NULL, &lower, &upper));
    assert_between(0.3, lower, upper);
    cb_evaluation_destroy(evaluation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_earns_what_live_play_would),
        cmocka_unit_test(a_replay_hears_a_round_by_its_weight),
        cmocka_unit_test(a_replay_does_not_repeat_the_draws_of_its_logger),
        cmocka_unit_test(missing_probabilities_are_estimated_from_the_contexts),
        cmocka_unit_test(estimated_probabilities_leave_room_for_arms_that_the_target_lacks),
        cmocka_unit_test(estimated_probabilities_do_not_hide_a_logger_that_never_explored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
