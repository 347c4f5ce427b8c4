/* Judging policies on the logs of boxes and prices. */
#include <string.h>

#include "support/logbook.h"

enum { ROUNDS = 600, ESTIMATORS = 3 };

static cb_space *make_interval(double lower, double upper) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_box(0, 1, &lower, &upper, &space));
    return space;
}

static void add_round(logbook *self, double action, double density, double reward) {
    assert_ok(cb_decision_set_action(self->decision, NULL, 0, &action, 1));
    assert_ok(cb_decision_set_probability(self->decision, density, CB_PROBABILITY_DENSITY));
    assert_ok(cb_log_add(self->log, self->decision, reward));
}

/* Evenly spread on (0, 1). */
static double quantile(size_t round) {
    return ((double)round + 0.5) / ROUNDS;
}

/* Also destroys the evaluation. */
static void assert_estimates(cb_evaluation *evaluation, double truth, double tolerance) {
    for (int i = 0; i < ESTIMATORS; i++) {
        double value;
        assert_ok(cb_evaluation_estimate(evaluation, (cb_estimator)i, 0.95, &value, NULL, NULL));
        assert_close(value, truth, tolerance);
    }
    cb_evaluation_destroy(evaluation);
}

/* Actions have density a / 2 on [0, 2] and earn a. */
static logbook log_a_ramp(void) {
    logbook self = open_logbook(make_interval(1, 2));
    for (size_t i = 0; i < ROUNDS; i++) {
        double action = 2 * sqrt(quantile(i));
        add_round(&self, action, action / 2, action);
    }
    return self;
}

static void uniform_play_is_judged_by_densities(void **state) {
    (void)state;
    logbook past = log_a_ramp();
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_uniform(past.log, past.space, &evaluation));
    assert_null(cb_evaluation_warning(evaluation));
    assert_estimates(evaluation, 1.5, 1e-3);
    close_logbook(&past);
}

/* Before it learns, nbgd's best action is its start. */
static void a_best_action_is_spread_within_the_box(void **state) {
    (void)state;
    logbook past = log_a_ramp();
    const double start = 1.9;
    cb_space *box = make_interval(1, 2);
    assert_ok(cb_space_set_start(box, &start, 1));
    cb_policy *policy = make_policy("nbgd", box, "seed=0");
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_policy(past.log, policy, CB_TARGET_GREEDY, &evaluation));
    assert_estimates(evaluation, 1.9, 0.02);
    assert_ok(cb_evaluate_smoothed(past.log, policy, 0.5, &evaluation));
    assert_estimates(evaluation, (1.4 + 2) / 2, 0.005);
    cb_policy_destroy(policy);
    close_logbook(&past);
}

static void what_a_continuous_log_cannot_judge_is_refused_with_the_cause(void **state) {
    (void)state;
    logbook past = log_a_ramp();
    cb_space *half_line = make_interval(1, INFINITY), *wider = make_interval(0, 10);
    cb_policy *policy = make_policy("nbgd", make_interval(1, 2), "seed=0");
    cb_evaluation *evaluation = NULL;
    assert_refused(cb_evaluate_uniform(past.log, half_line, &evaluation), CB_ERROR_UNSUPPORTED,
                   "infinite");
    assert_refused(cb_evaluate_uniform(past.log, wider, &evaluation), CB_ERROR_NUMERIC,
                   "reach only 20%");
    assert_refused(cb_evaluate_policy(past.log, policy, CB_TARGET_EXPLORING, &evaluation),
                   CB_ERROR_UNSUPPORTED, "nbgd explores by single points");
    assert_refused(cb_evaluate_policy(past.log, policy, CB_TARGET_LEARNING, &evaluation),
                   CB_ERROR_UNSUPPORTED, "replay");
    assert_refused(cb_evaluate_smoothed(past.log, policy, NAN, &evaluation), CB_ERROR_ARGUMENT,
                   "share");
    assert_ok(cb_decision_set_probability(past.decision, 0.5, CB_PROBABILITY_EXACT));
    assert_ok(cb_log_add(past.log, past.decision, 1));
    assert_refused(cb_evaluate_policy(past.log, policy, CB_TARGET_GREEDY, &evaluation),
                   CB_ERROR_UNSUPPORTED,
                   "round 600 of the log holds the chance of a single action");
    assert_null(evaluation);
    cb_policy_destroy(policy);
    cb_space_destroy(half_line);
    cb_space_destroy(wider);
    close_logbook(&past);
}

/* Read as a density, nbgd's 1/2 says that it played over a length of 2, whatever the box. */
static void the_chances_of_nbgd_never_pass_for_densities(void **state) {
    (void)state;
    const double lengths[] = {0.1, 1, 2, 3, 5, 10, 300};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        logbook past = open_logbook(make_interval(0, lengths[i]));
        cb_policy *policy = make_policy("nbgd", make_interval(0, lengths[i]), "seed=0");
        for (size_t round = 0; round < ROUNDS; round++) {
            assert_ok(cb_policy_choose(policy, NULL, 0, past.decision));
            double action = cb_decision_action(past.decision)[0];
            double reward = -fabs(action / lengths[i] - 0.7);
            assert_ok(cb_policy_learn(policy, past.decision, reward));
            add_round(&past, action, cb_decision_probability(past.decision), reward);
        }
        cb_evaluation *evaluation = NULL;
        cb_status status = cb_evaluate_uniform(past.log, past.space, &evaluation);
        const char *doubt = status == CB_OK ? cb_evaluation_warning(evaluation) : cb_last_error();
        assert_true(doubt && strstr(doubt, "cannot be densities"));
        cb_evaluation_destroy(evaluation);
        cb_policy_destroy(policy);
        close_logbook(&past);
    }
}

static void a_true_density_of_a_half_passes_though_its_actions_are_rounded(void **state) {
    (void)state;
    logbook past = open_logbook(make_interval(0, 2));
    for (size_t i = 0; i < ROUNDS; i++) {
        add_round(&past, round(20 * quantile(i)) / 10, 0.5, quantile(i));
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_uniform(past.log, past.space, &evaluation));
    assert_null(cb_evaluation_warning(evaluation));
    double value;
    assert_ok(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_IPS, 0.95, &value, NULL, NULL));
    assert_close(value, 0.5, 1e-9);
    assert_ok(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_SNIPS, 0.95, &value, NULL, NULL));
    assert_close(value, 0.5, 1e-9);
    assert_estimates(evaluation, 0.5, 1e-3);
    close_logbook(&past);
}

/* A buyer pays up to a limit uniform on [0, 10]. Rounds alternate between a cost of 1 with prices
 * up to 5, and a cost of 3 with prices from 4. Returns the profit. */
static double sell(cb_policy *seller, cb_decision *decision, size_t round, cbi_random *random) {
    double cost = round % 2 ? 3 : 1, lower = round % 2 ? 4 : 0, upper = round % 2 ? INFINITY : 5;
    assert_ok(cb_decision_offer_payoff(decision, -cost, 1));
    assert_ok(cb_decision_offer_range(decision, &lower, &upper, 1));
    assert_ok(cb_policy_choose(seller, NULL, 0, decision));
    double price = cb_decision_action(decision)[0];
    return price < 10 * cbi_random_uniform(random) ? price - cost : 0;
}

static cb_space *make_prices(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_price(0, 1, 9, &space));
    return space;
}

static void assert_covers(cb_evaluation *evaluation, double truth) {
    double lower, upper;
    assert_ok(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_SNIPS, 0.99, NULL, &lower, &upper));
    assert_between(truth, lower, upper);
    assert_between(upper - lower, 0, 0.4 * truth);
    cb_evaluation_destroy(evaluation);
}

static void a_price_log_is_judged_with_its_payoffs_and_ranges(void **state) {
    (void)state;
    enum { SALES = 6000 };
    logbook past = open_logbook(make_prices());
    cb_policy *logger =
        make_policy("auto", make_prices(), "explore=squarecb squarecb_scale=1 seed=1");
    cb_policy *target = make_policy("auto", make_prices(), "explore=squarecb seed=2");
    cbi_random random = make_random(1);
    for (size_t round = 0; round < 300; round++) {
        assert_ok(
            cb_policy_learn(target, past.decision, sell(target, past.decision, round, &random)));
    }
    double live = 0, logged = 0;
    for (size_t round = 0; round < SALES; round++) {
        live += sell(target, past.decision, round, &random) / SALES;
        double profit = sell(logger, past.decision, round, &random);
        assert_ok(cb_log_add(past.log, past.decision, profit));
        logged += profit / SALES;
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_policy(past.log, logger, CB_TARGET_EXPLORING, &evaluation));
    assert_close(cb_evaluation_effective_size(evaluation), SALES, 1e-3);
    assert_estimates(evaluation, logged, 1e-6);
    assert_ok(cb_evaluate_policy(past.log, target, CB_TARGET_EXPLORING, &evaluation));
    assert_covers(evaluation, live);

    /* The means of (price - cost) (1 - price / 10) over [1, 5] and [4, 9]. */
    assert_ok(cb_evaluate_uniform(past.log, past.space, &evaluation));
    assert_covers(evaluation, (19.0 / 15 + 61.0 / 60) / 2);

    /* The best prices are 5, at the end of its range, and 6.5. */
    assert_ok(cb_evaluate_policy(past.log, target, CB_TARGET_GREEDY, &evaluation));
    assert_covers(evaluation, (1.97 + 1.22) / 2);
    cb_policy_destroy(logger);
    cb_policy_destroy(target);
    close_logbook(&past);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uniform_play_is_judged_by_densities),
        cmocka_unit_test(a_best_action_is_spread_within_the_box),
        cmocka_unit_test(a_price_log_is_judged_with_its_payoffs_and_ranges),
        cmocka_unit_test(what_a_continuous_log_cannot_judge_is_refused_with_the_cause),
        cmocka_unit_test(the_chances_of_nbgd_never_pass_for_densities),
        cmocka_unit_test(a_true_density_of_a_half_passes_though_its_actions_are_rounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
