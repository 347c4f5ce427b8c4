/* The estimates' values, and the refusals. Their intervals are in test_coverage.c. */
#include "support/check.h"

enum { ARMS = 3, ROUNDS = 600, ESTIMATORS = 3 };

static const double logger[ARMS] = {0.6, 0.3, 0.1};

typedef struct history {
    cb_space *space;
    cb_log *log;
    double contexts[ROUNDS], rewards[ROUNDS];
    size_t arms[ROUNDS];
} history;

static void add_round(cb_log *log, const cb_space *space, double context, size_t arm,
                      double probability, double reward) {
    cb_decision *decision = NULL;
    assert_ok(cb_decision_create(space, &decision));
    assert_ok(cb_decision_set_arm(decision, &context, 1, arm));
    assert_ok(cb_decision_set_probability(decision, probability, CB_PROBABILITY_EXACT));
    assert_ok(cb_log_add(log, decision, reward));
    cb_decision_destroy(decision);
}

static void write_log(history *past) {
    cb_log_clear(past->log);
    for (size_t i = 0; i < ROUNDS; i++) {
        add_round(past->log, past->space, past->contexts[i], past->arms[i], logger[past->arms[i]],
                  past->rewards[i]);
    }
}

/* Arm a earns a + (a - 1) x for x uniform on [0, 1], so uniform play earns 1 at every context. */
static int make_history(void **state) {
    history *past = test_calloc(1, sizeof *past);
    past->space = make_arms(1, ARMS);
    assert_ok(cb_log_create(past->space, &past->log));
    cbi_random random = make_random(1);
    for (size_t i = 0; i < ROUNDS; i++) {
        double x = cbi_random_uniform(&random), draw = cbi_random_uniform(&random);
        size_t arm = (size_t)(draw > 0.6) + (size_t)(draw > 0.9);
        past->contexts[i] = x;
        past->arms[i] = arm;
        past->rewards[i] = (double)arm + ((double)arm - 1) * x + 0.05 * cbi_random_normal(&random);
    }
    write_log(past);
    *state = past;
    return 0;
}

static int destroy_history(void **state) {
    history *past = *state;
    cb_log_destroy(past->log);
    cb_space_destroy(past->space);
    test_free(past);
    return 0;
}

static double value_of(const cb_evaluation *evaluation, cb_estimator estimator) {
    double value;
    assert_ok(cb_evaluation_estimate(evaluation, estimator, 0.95, &value, NULL, NULL));
    return value;
}

static double length_of(const cb_evaluation *evaluation, cb_estimator estimator) {
    double lower, upper;
    assert_ok(cb_evaluation_estimate(evaluation, estimator, 0.95, NULL, &lower, &upper));
    return upper - lower;
}

static double uniform_value(const history *past, cb_estimator estimator) {
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_uniform(past->log, past->space, &evaluation));
    double value = value_of(evaluation, estimator);
    cb_evaluation_destroy(evaluation);
    return value;
}

/* Also destroys the evaluation. */
static void assert_formulas(cb_evaluation *evaluation, const history *past, const double *target) {
    double weights = 0, squares = 0, weighted_rewards = 0;
    for (size_t i = 0; i < ROUNDS; i++) {
        double weight = target[i] / logger[past->arms[i]];
        weights += weight;
        squares += weight * weight;
        weighted_rewards += weight * past->rewards[i];
    }
    assert_close(value_of(evaluation, CB_ESTIMATOR_IPS), weighted_rewards / ROUNDS, 1e-12);
    assert_close(value_of(evaluation, CB_ESTIMATOR_SNIPS), weighted_rewards / weights, 1e-12);
    assert_close(cb_evaluation_effective_size(evaluation), weights * weights / squares, 1e-9);
    assert_close(cb_evaluation_mean_weight(evaluation), weights / ROUNDS, 1e-12);
    cb_evaluation_destroy(evaluation);
}

static void uniform_and_given_targets_follow_the_formulas(void **state) {
    history *past = *state;
    double target[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++) {
        target[i] = 1.0 / ARMS;
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_uniform(past->log, past->space, &evaluation));
    assert_null(cb_evaluation_warning(evaluation));
    assert_formulas(evaluation, past, target);

    cbi_random random = make_random(2);
    fill_uniform(&random, target, ROUNDS);
    assert_ok(cb_evaluate_probabilities(past->log, target, ROUNDS, &evaluation));
    assert_formulas(evaluation, past, target);
}

static void a_policy_is_judged_by_its_own_choices(void **state) {
    history *past = *state;
    cb_policy *policy =
        make_policy("linucb", make_arms(1, ARMS), "adapt=off explore=squarecb squarecb_scale=0.1");
    assert_ok(cb_policy_learn_batch(policy, past->log));
    cb_decision *decision = make_decision(policy);
    double greedy[ROUNDS], exploring[ROUNDS], exploring_value = 0;
    for (size_t i = 0; i < ROUNDS; i++) {
        double chances[ARMS], x = past->contexts[i];
        assert_ok(cb_policy_exploit(policy, &x, 1, decision));
        greedy[i] = cb_decision_arm(decision) == past->arms[i];
        assert_ok(cb_policy_distribution(policy, &x, 1, decision, chances, ARMS));
        exploring[i] = chances[past->arms[i]];
        exploring_value += (chances[0] * -x + chances[1] + chances[2] * (2 + x)) / ROUNDS;
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_policy(past->log, policy, CB_TARGET_GREEDY, &evaluation));
    assert_close(value_of(evaluation, CB_ESTIMATOR_DOUBLY_ROBUST), 2.5, 0.04);
    assert_formulas(evaluation, past, greedy);
    assert_ok(cb_evaluate_policy(past->log, policy, CB_TARGET_EXPLORING, &evaluation));
    assert_close(value_of(evaluation, CB_ESTIMATOR_DOUBLY_ROBUST), exploring_value, 0.02);
    assert_formulas(evaluation, past, exploring);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void uniform_play_skips_retired_arms(void **state) {
    history *past = *state;
    cb_policy *policy = make_policy("linucb", make_arms(1, ARMS), "adapt=off");
    assert_ok(cb_policy_retire_arm(policy, 0));
    double target[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++) {
        target[i] = past->arms[i] == 0 ? 0 : 0.5;
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_uniform(past->log, cb_policy_space(policy), &evaluation));
    assert_close(value_of(evaluation, CB_ESTIMATOR_DOUBLY_ROBUST), 1.75, 0.03);
    assert_formulas(evaluation, past, target);
    cb_policy_destroy(policy);
}

static void the_reward_model_narrows_the_interval(void **state) {
    history *past = *state;
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_uniform(past->log, past->space, &evaluation));
    assert_close(value_of(evaluation, CB_ESTIMATOR_DOUBLY_ROBUST), 1, 0.01);
    assert_between(length_of(evaluation, CB_ESTIMATOR_DOUBLY_ROBUST), 0.005,
                   length_of(evaluation, CB_ESTIMATOR_SNIPS) / 2);
    cb_evaluation_destroy(evaluation);
}

/* With one round an arm, a model that saw a round's reward would absorb it. One fitted on the other
 * round knows only that round's reward, so the terms are 5 + 1 (1 - 5) and 1 + 0.5 (5 - 1). */
static void the_reward_model_never_sees_the_round_that_it_predicts(void **state) {
    history *past = *state;
    cb_log_clear(past->log);
    add_round(past->log, past->space, 0.2, 0, 1.0 / 3, 1);
    add_round(past->log, past->space, 0.7, 1, 2.0 / 3, 5);
    assert_close(uniform_value(past, CB_ESTIMATOR_DOUBLY_ROBUST), (1.0 + 3.0) / 2, 1e-12);
}

/* The plain formulas give IPS up to 25 and doubly robust down to -24, for a click rate. */
static void estimates_stay_among_the_rewards(void **state) {
    history *past = *state;
    for (int heavy = 0; heavy <= 1; heavy++) {
        cb_log_clear(past->log);
        add_round(past->log, past->space, 0.2, 0, 1.0 / 150, heavy);
        add_round(past->log, past->space, 0.7, 1, 1.0 / 3, !heavy);
        assert_close(uniform_value(past, CB_ESTIMATOR_IPS), heavy ? 1 : 0.5, 1e-12);
        assert_close(uniform_value(past, CB_ESTIMATOR_DOUBLY_ROBUST), heavy, 0);
    }
}

static void estimates_follow_the_units_of_the_reward(void **state) {
    history *past = *state;
    double before[ESTIMATORS];
    for (int i = 0; i < ESTIMATORS; i++) {
        before[i] = uniform_value(past, (cb_estimator)i);
    }
    for (size_t i = 0; i < ROUNDS; i++) {
        past->rewards[i] *= 1e59;
    }
    write_log(past);
    for (int i = 0; i < ESTIMATORS; i++) {
        assert_close(uniform_value(past, (cb_estimator)i) / 1e59, before[i], 1e-9);
    }
}

static void one_wild_context_does_not_spoil_the_reward_model(void **state) {
    history *past = *state;
    past->contexts[7] = 1e19;
    write_log(past);
    assert_close(uniform_value(past, CB_ESTIMATOR_DOUBLY_ROBUST), 1, 0.02);
}

static void a_target_that_plays_no_logged_action_could_earn_anything(void **state) {
    history *past = *state;
    const double target[2] = {0, 0};
    cb_log_clear(past->log);
    add_round(past->log, past->space, 0, 0, 1, -2);
    add_round(past->log, past->space, 0, 0, 1, 3);
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_probabilities(past->log, target, 2, &evaluation));
    assert_close(cb_evaluation_effective_size(evaluation), 0, 0);
    assert_non_null(cb_evaluation_warning(evaluation));
    assert_close(length_of(evaluation, CB_ESTIMATOR_IPS), 5, 0);
    assert_close(length_of(evaluation, CB_ESTIMATOR_DOUBLY_ROBUST), 5, 0);
    assert_refused(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_SNIPS, 0.95, NULL, NULL, NULL),
                   CB_ERROR_NUMERIC, "none of the logged actions");
    cb_evaluation_destroy(evaluation);
}

static void wrong_arguments_are_refused_by_name(void **state) {
    history *past = *state;
    double target[ROUNDS] = {[5] = 1.5};
    cb_evaluation *evaluation = NULL;
    assert_refused(cb_evaluate_probabilities(past->log, target, ROUNDS, &evaluation),
                   CB_ERROR_ARGUMENT, "probabilities[5]");
    target[5] = NAN;
    assert_refused(cb_evaluate_probabilities(past->log, target, ROUNDS, &evaluation),
                   CB_ERROR_ARGUMENT, "probabilities[5]");
    assert_refused(cb_evaluate_probabilities(past->log, target, SIZE_MAX, &evaluation),
                   CB_ERROR_ARGUMENT, "count");
    assert_refused(cb_evaluate_probabilities(past->log, NULL, ROUNDS, &evaluation),
                   CB_ERROR_ARGUMENT, "probabilities");
    assert_refused(cb_evaluate_uniform(NULL, past->space, &evaluation), CB_ERROR_ARGUMENT, "log");
    assert_refused(cb_evaluate_uniform(past->log, NULL, &evaluation), CB_ERROR_ARGUMENT, "space");
    assert_refused(cb_evaluate_uniform(past->log, past->space, NULL), CB_ERROR_ARGUMENT, "out");
    assert_refused(cb_evaluate_policy(past->log, NULL, CB_TARGET_GREEDY, &evaluation),
                   CB_ERROR_ARGUMENT, "policy");
    assert_refused(cb_evaluation_estimate(NULL, CB_ESTIMATOR_IPS, 0.95, NULL, NULL, NULL),
                   CB_ERROR_ARGUMENT, "evaluation");

    assert_ok(cb_evaluate_uniform(past->log, past->space, &evaluation));
    assert_refused(cb_evaluation_estimate(evaluation, (cb_estimator)3, 0.95, NULL, NULL, NULL),
                   CB_ERROR_ARGUMENT, "estimator");
    assert_refused(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_IPS, NAN, NULL, NULL, NULL),
                   CB_ERROR_ARGUMENT, "confidence");
    cb_evaluation_destroy(evaluation);
}

static void a_log_that_cannot_judge_the_target_is_refused(void **state) {
    history *past = *state;
    cb_space *grid = make_unit_grid(1, ARMS), *finer_grid = make_unit_grid(1, 2 * ARMS);
    cb_evaluation *evaluation = NULL;
    assert_refused(cb_evaluate_uniform(past->log, grid, &evaluation), CB_ERROR_ARGUMENT, "log");
    add_round(past->log, past->space, 0, 0, 1e-300, 1);
    assert_refused(cb_evaluate_uniform(past->log, past->space, &evaluation), CB_ERROR_LIMIT,
                   "round 600");

    cb_log *log = NULL;
    assert_ok(cb_log_create(grid, &log));
    assert_refused(cb_evaluate_uniform(log, grid, &evaluation), CB_ERROR_ARGUMENT, "empty");
    add_round(log, grid, 0, 1, 0.5, 1);
    assert_refused(cb_evaluate_uniform(log, finer_grid, &evaluation), CB_ERROR_ARGUMENT,
                   "other coordinates");

    const double value = 0.25;
    cb_decision *decision = NULL;
    assert_ok(cb_decision_create(grid, &decision));
    assert_ok(cb_decision_set_action(decision, &value, 1, &value, 1));
    assert_ok(cb_log_add(log, decision, 1));
    assert_refused(cb_evaluate_uniform(log, grid, &evaluation), CB_ERROR_ARGUMENT,
                   "round 1 of the log has no probability");
    cb_log_clear(log);
    assert_ok(cb_decision_set_probability(decision, 0.5, CB_PROBABILITY_EXACT));
    assert_ok(cb_log_add(log, decision, 1));
    assert_refused(cb_evaluate_uniform(log, grid, &evaluation), CB_ERROR_UNSUPPORTED,
                   "neither a fixed arm");
    assert_null(evaluation);
    cb_decision_destroy(decision);
    cb_log_destroy(log);
    cb_space_destroy(grid);
    cb_space_destroy(finer_grid);
}

#define WITH_HISTORY(test) cmocka_unit_test_setup_teardown(test, make_history, destroy_history)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_HISTORY(uniform_and_given_targets_follow_the_formulas),
        WITH_HISTORY(a_policy_is_judged_by_its_own_choices),
        WITH_HISTORY(uniform_play_skips_retired_arms),
        WITH_HISTORY(the_reward_model_narrows_the_interval),
        WITH_HISTORY(the_reward_model_never_sees_the_round_that_it_predicts),
        WITH_HISTORY(estimates_stay_among_the_rewards),
        WITH_HISTORY(estimates_follow_the_units_of_the_reward),
        WITH_HISTORY(one_wild_context_does_not_spoil_the_reward_model),
        WITH_HISTORY(a_target_that_plays_no_logged_action_could_earn_anything),
        WITH_HISTORY(wrong_arguments_are_refused_by_name),
        WITH_HISTORY(a_log_that_cannot_judge_the_target_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
