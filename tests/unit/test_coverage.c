/* How often the intervals of off-policy evaluation hold the truth in simulation, and that they
 * are no wider than that needs. */
#include <string.h>

#include "support/logbook.h"

enum { ARMS = 5, RUNS = 500, ESTIMATORS = 3 };

/* The target is uniform. At a context x uniform on [0, 1], an arm's mean is (0.5 + x) means[arm].
 */
typedef struct scenario {
    const char *name;
    size_t rounds;
    double logger[ARMS], means[ARMS];
    double noise;    /* 0 for clicks */
    double tail;     /* a click is worth exp(this x a normal), scaled to a mean of 1 */
    double thinning; /* if not 0, one failure in so many is kept, with that weight */
} scenario;

static double truth_of(const scenario *world) {
    double sum = 0;
    for (size_t arm = 0; arm < ARMS; arm++) {
        sum += world->means[arm];
    }
    return sum / ARMS;
}

static cb_evaluation *simulate(const void *setting, uint64_t seed) {
    const scenario *world = setting;
    logbook past = open_logbook(make_arms(1, ARMS));
    cbi_random random = make_random(seed);
    for (size_t round = 0; round < world->rounds; round++) {
        double x = cbi_random_uniform(&random), draw = cbi_random_uniform(&random);
        size_t arm = 0;
        while (arm < ARMS - 1 && draw >= world->logger[arm]) {
            draw -= world->logger[arm++];
        }
        double mean = (0.5 + x) * world->means[arm];
        double reward = world->noise > 0 ? mean + world->noise * cbi_random_normal(&random)
                                         : (double)(cbi_random_uniform(&random) < mean);
        if (world->tail > 0) {
            reward *= exp(world->tail * (cbi_random_normal(&random) - world->tail / 2));
        }
        assert_ok(cb_decision_set_arm(past.decision, &x, 1, arm));
        assert_ok(
            cb_decision_set_probability(past.decision, world->logger[arm], CB_PROBABILITY_EXACT));
        double copies = reward == 0 ? fmax(world->thinning, 1) : 1;
        assert_ok(cb_decision_set_weight(past.decision, copies));
        if (copies == 1 || copies * cbi_random_uniform(&random) < 1) {
            assert_ok(cb_log_add(past.log, past.decision, reward));
        }
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_uniform(past.log, past.space, &evaluation));
    close_logbook(&past);
    return evaluation;
}

/* The yardstick of length is the normal interval that knows the estimates' true error. Ours may
 * be `slack` times as long. Returns the runs that drew a warning on their effective sample. */
static size_t assert_intervals(const char *name, cb_evaluation *(*run)(const void *, uint64_t),
                               const void *setting, double truth, double slack) {
    double covered[ESTIMATORS] = {0}, length[ESTIMATORS] = {0}, squared_error[ESTIMATORS] = {0};
    size_t warned = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        cb_evaluation *evaluation = run(setting, seed);
        for (int i = 0; i < ESTIMATORS; i++) {
            double value, lower, upper;
            assert_ok(
                cb_evaluation_estimate(evaluation, (cb_estimator)i, 0.95, &value, &lower, &upper));
            assert_between(value, fmax(lower, 0), upper);
            covered[i] += lower <= truth && truth <= upper;
            length[i] += (upper - lower) / RUNS;
            squared_error[i] += (value - truth) * (value - truth) / RUNS;
        }
        const char *warning = cb_evaluation_warning(evaluation);
        warned += warning && strstr(warning, "effective sample");
        cb_evaluation_destroy(evaluation);
    }
    for (int i = 0; i < ESTIMATORS; i++) {
        length[i] /= 2 * 1.96 * sqrt(squared_error[i]);
    }
    print_message("%s: covered %.3f %.3f %.3f, relative length %.2f %.2f %.2f\n", name,
                  covered[0] / RUNS, covered[1] / RUNS, covered[2] / RUNS, length[0], length[1],
                  length[2]);
    for (int i = 0; i < ESTIMATORS; i++) {
        assert_between(covered[i] / RUNS, 0.93, 1);
        assert_between(length[i], 0, slack);
    }
    return warned;
}

static size_t assert_coverage(const scenario *world, double slack) {
    return assert_intervals(world->name, simulate, world, truth_of(world), slack);
}

static void intervals_are_no_wider_than_needed_on_an_easy_log(void **state) {
    (void)state;
    const scenario world = {
        "noisy rewards", 1000, {0.3, 0.25, 0.2, 0.15, 0.1}, {1, 2, 3, 2, 1}, .noise = 1};
    assert_in_range(assert_coverage(&world, 1.3), 0, RUNS / 100);
}

static void intervals_cover_with_rare_clicks(void **state) {
    (void)state;
    const scenario world = {"rare clicks",
                            600,
                            {0.4, 0.3, 0.15, 0.1, 0.05},
                            {0.002, 0.003, 0.004, 0.005, 0.006},
                            .noise = 0};
    assert_coverage(&world, 2.2);
}

static void intervals_cover_where_one_failure_in_ten_is_kept(void **state) {
    (void)state;
    const scenario world = {"thinned failures",
                            2000,
                            {0.3, 0.25, 0.2, 0.15, 0.1},
                            {0.01, 0.02, 0.03, 0.04, 0.05},
                            .thinning = 10};
    assert_coverage(&world, 1.4);
}

static void intervals_cover_rare_sales_with_a_long_tail(void **state) {
    (void)state;
    const scenario world = {
        "long tail", 600, {0.2, 0.2, 0.2, 0.2, 0.2}, {0.02, 0.03, 0.03, 0.03, 0.04}, .tail = 1.5};
    assert_coverage(&world, 1.95);
}

static void intervals_cover_when_the_best_arm_has_heavy_weights(void **state) {
    (void)state;
    const scenario world = {"heavy weights",
                            1000,
                            {0.9, 0.06, 0.03, 0.008, 0.002},
                            {0.02, 0.02, 0.04, 0.04, 0.4},
                            .noise = 0};
    assert_coverage(&world, 1.65);
}

static void probabilities_down_to_a_millionth_draw_a_warning(void **state) {
    (void)state;
    const scenario world = {"probabilities down to 1e-6",
                            1000,
                            {0.899899, 0.09, 0.01, 1e-4, 1e-6},
                            {0.04, 0.04, 0.04, 0.04, 0.2},
                            .noise = 0};
    assert_int_equal(assert_coverage(&world, 2.4), RUNS);
}

/* The target always plays arm 0, which earns 0.01. In one context of 50 it earns 0.5, and there
 * the logger all but always plays the other: too seldom to move the mean weight. */
static cb_evaluation *simulate_a_blind_spot(const void *unused, uint64_t seed) {
    enum { ROUNDS = 1000 };
    (void)unused;
    logbook past = open_logbook(make_arms(0, 2));
    cbi_random random = make_random(seed);
    double target[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        bool is_blind = cbi_random_uniform(&random) < 0.02;
        double chance = is_blind ? 0.002 : 0.7;
        size_t arm = cbi_random_uniform(&random) >= chance;
        target[round] = arm == 0;
        assert_ok(cb_decision_set_arm(past.decision, NULL, 0, arm));
        assert_ok(cb_decision_set_probability(past.decision, arm ? 1 - chance : chance,
                                              CB_PROBABILITY_EXACT));
        assert_ok(cb_log_add(past.log, past.decision,
                             cbi_random_uniform(&random) < (is_blind && arm == 0 ? 0.5 : 0.01)));
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_probabilities(past.log, target, ROUNDS, &evaluation));
    close_logbook(&past);
    return evaluation;
}

static void intervals_allow_for_play_that_the_log_never_shows(void **state) {
    (void)state;
    assert_intervals("blind spot", simulate_a_blind_spot, NULL, 0.98 * 0.01 + 0.02 * 0.5, 0.6);
}

/* A uniform logger shows two of the arms. A visitor who is keen, as one in five are, clicks on each
 * with a chance of (arm + 1) / 5, halved below the top. The target favours the later arms. */
static cb_evaluation *simulate_slates(const void *unused, uint64_t seed) {
    enum { ROUNDS = 1000 };
    (void)unused;
    logbook past = open_logbook(make_arms(0, ARMS));
    cbi_random random = make_random(seed);
    double target[ROUNDS], keen = 0;
    for (size_t round = 0, arm = 0; round < ROUNDS; round++) {
        size_t position = round % 2;
        keen = position == 0 ? cbi_random_uniform(&random) < 0.2 : keen;
        arm = (arm + position + cbi_random_below(&random, ARMS - position)) % ARMS;
        target[round] = (double)(arm + 1) / 15;
        double rate = keen * (double)(arm + 1) / (double)(ARMS * (position + 1));
        assert_ok(cb_decision_set_arm(past.decision, NULL, 0, arm));
        assert_ok(cb_decision_set_position(past.decision, position));
        assert_ok(cb_decision_set_probability(past.decision, 1.0 / ARMS, CB_PROBABILITY_MARGINAL));
        assert_ok(cb_log_add(past.log, past.decision, cbi_random_uniform(&random) < rate));
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_probabilities(past.log, target, ROUNDS, &evaluation));
    close_logbook(&past);
    return evaluation;
}

static void intervals_cover_slates_whose_clicks_come_together(void **state) {
    (void)state;
    assert_intervals("slates", simulate_slates, NULL, 0.2 * 0.75 * 55 / 75, 1.2);
}

/* Prices have the density 0.2 + 1.6 a on [0, 1], and sell with a chance of (1 - a) / 10. */
static cb_evaluation *simulate_prices(const void *unused, uint64_t seed) {
    (void)unused;
    cb_space *prices = NULL;
    assert_ok(cb_space_create_price(0, 0, 1, &prices));
    logbook past = open_logbook(prices);
    cbi_random random = make_random(seed);
    for (size_t round = 0; round < 600; round++) {
        double density = sqrt(0.04 + 3.2 * cbi_random_uniform(&random)),
               price = (density - 0.2) / 1.6;
        assert_ok(cb_decision_set_action(past.decision, NULL, 0, &price, 1));
        assert_ok(cb_decision_set_probability(past.decision, density, CB_PROBABILITY_DENSITY));
        assert_ok(cb_log_add(past.log, past.decision,
                             10 * cbi_random_uniform(&random) < 1 - price ? price : 0));
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_uniform(past.log, past.space, &evaluation));
    close_logbook(&past);
    return evaluation;
}

static void intervals_cover_rare_sales_judged_by_densities(void **state) {
    (void)state;
    assert_intervals("densities", simulate_prices, NULL, 1.0 / 60, 1.3);
}

/* With no click in n rounds of the target's own, the exact upper end is 1 - 0.025^(1/n). */
static void a_log_without_clicks_gives_the_exact_binomial_bound(void **state) {
    (void)state;
    const scenario world = {"no clicks", 1000, {0.2, 0.2, 0.2, 0.2, 0.2}, {0}, .noise = 0};
    cb_evaluation *evaluation = simulate(&world, 0);
    for (int i = 0; i < ESTIMATORS; i++) {
        double lower, upper;
        assert_ok(cb_evaluation_estimate(evaluation, (cb_estimator)i, 0.95, NULL, &lower, &upper));
        assert_close(lower, 0, 0);
        assert_close(upper, 1 - pow(0.025, 1e-3), 3e-5);
    }
    assert_non_null(strstr(cb_evaluation_warning(evaluation), "every reward is the same"));
    cb_evaluation_destroy(evaluation);
}

/* The last arm is played whenever no other is, far more often than its probability says. */
static void false_probabilities_draw_a_warning(void **state) {
    (void)state;
    const scenario world = {"false", 1000, {0.1, 0.1, 0.1, 0.1, 0.1}, {1, 1, 1, 1, 1}, .noise = 1};
    cb_evaluation *evaluation = simulate(&world, 0);
    assert_non_null(strstr(cb_evaluation_warning(evaluation), "look false"));
    cb_evaluation_destroy(evaluation);
}

static void a_logger_that_rotates_its_arms_does_not_mislead_the_reward_model(void **state) {
    (void)state;
    for (size_t arms = 2; arms <= 4; arms += 2) {
        cb_space *space = make_arms(0, arms);
        cb_policy *target = make_policy("linucb", make_arms(0, arms), "beta=0");
        cb_decision *decision = make_decision(target);
        cb_log *log = NULL;
        assert_ok(cb_log_create(space, &log));
        cbi_random random = make_random(arms);
        for (size_t round = 0; round < 8000; round++) {
            bool clicks = cbi_random_uniform(&random) < (round % arms == 0 ? 0.5 : 0.1);
            assert_ok(cb_decision_set_arm(decision, NULL, 0, round % arms));
            assert_ok(
                cb_decision_set_probability(decision, 1 / (double)arms, CB_PROBABILITY_EXACT));
            assert_ok(cb_log_add(log, decision, clicks));
        }
        assert_ok(cb_policy_learn_batch(target, log));
        cb_evaluation *evaluation = NULL;
        double value;
        assert_ok(cb_evaluate_policy(log, target, CB_TARGET_GREEDY, &evaluation));
        assert_ok(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_DOUBLY_ROBUST, 0.95, &value, NULL,
                                         NULL));
        assert_close(value, 0.5, 0.04);
        cb_evaluation_destroy(evaluation);
        cb_log_destroy(log);
        cb_decision_destroy(decision);
        cb_policy_destroy(target);
        cb_space_destroy(space);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_are_no_wider_than_needed_on_an_easy_log),
        cmocka_unit_test(intervals_cover_with_rare_clicks),
        cmocka_unit_test(intervals_cover_where_one_failure_in_ten_is_kept),
        cmocka_unit_test(intervals_cover_slates_whose_clicks_come_together),
        cmocka_unit_test(intervals_cover_rare_sales_judged_by_densities),
        cmocka_unit_test(intervals_cover_rare_sales_with_a_long_tail),
        cmocka_unit_test(intervals_allow_for_play_that_the_log_never_shows),
        cmocka_unit_test(intervals_cover_when_the_best_arm_has_heavy_weights),
        cmocka_unit_test(probabilities_down_to_a_millionth_draw_a_warning),
        cmocka_unit_test(a_log_without_clicks_gives_the_exact_binomial_bound),
        cmocka_unit_test(false_probabilities_draw_a_warning),
        cmocka_unit_test(a_logger_that_rotates_its_arms_does_not_mislead_the_reward_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
