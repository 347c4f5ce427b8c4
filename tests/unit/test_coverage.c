/* How often the intervals of off-policy evaluation hold the truth, in simulation. */
#include <string.h>

#include "support/check.h"

enum { ARMS = 5, RUNS = 500, ESTIMATORS = 3 };

/* The target is uniform. At a context x uniform on [0, 1], an arm's mean is (0.5 + x) means[arm].
 */
typedef struct scenario {
    const char *name;
    size_t rounds;
    double logger[ARMS], means[ARMS];
    double noise; /* 0 for clicks */
} scenario;

static double truth_of(const scenario *world) {
    double sum = 0;
    for (size_t arm = 0; arm < ARMS; arm++) {
        sum += world->means[arm];
    }
    return sum / ARMS;
}

static cb_evaluation *simulate(const scenario *world, uint64_t seed) {
    cb_space *space = make_arms(1, ARMS);
    cb_decision *decision = NULL;
    cb_log *log = NULL;
    assert_ok(cb_decision_create(space, &decision));
    assert_ok(cb_log_create(space, &log));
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
        assert_ok(cb_decision_set_arm(decision, &x, 1, arm));
        assert_ok(cb_decision_set_probability(decision, world->logger[arm], CB_PROBABILITY_EXACT));
        assert_ok(cb_log_add(log, decision, reward));
    }
    cb_evaluation *evaluation = NULL;
    assert_ok(cb_evaluate_uniform(log, space, &evaluation));
    cb_log_destroy(log);
    cb_decision_destroy(decision);
    cb_space_destroy(space);
    return evaluation;
}

/* Asserts the share of runs covered, and returns the number that drew a warning. */
static size_t assert_coverage(const scenario *world, double most) {
    double covered[ESTIMATORS] = {0}, length[ESTIMATORS] = {0}, truth = truth_of(world);
    size_t warned = 0;
    for (uint64_t run = 0; run < RUNS; run++) {
        cb_evaluation *evaluation = simulate(world, run);
        for (int i = 0; i < ESTIMATORS; i++) {
            double value, lower, upper;
            assert_ok(
                cb_evaluation_estimate(evaluation, (cb_estimator)i, 0.95, &value, &lower, &upper));
            assert_between(value, lower, upper);
            covered[i] += lower <= truth && truth <= upper;
            length[i] += (upper - lower) / RUNS;
        }
        const char *warning = cb_evaluation_warning(evaluation);
        warned += warning && strstr(warning, "effective sample");
        cb_evaluation_destroy(evaluation);
    }
    print_message("%s: covered %.3f %.3f %.3f, mean length %.3f %.3f %.3f, warned %zu\n",
                  world->name, covered[0] / RUNS, covered[1] / RUNS, covered[2] / RUNS, length[0],
                  length[1], length[2], warned);
    for (int i = 0; i < ESTIMATORS; i++) {
        assert_between(covered[i] / RUNS, 0.93, most);
    }
    return warned;
}

static void intervals_are_no_wider_than_needed_on_an_easy_log(void **state) {
    (void)state;
    const scenario world = {
        "noisy rewards", 1000, {0.3, 0.25, 0.2, 0.15, 0.1}, {1, 2, 3, 2, 1}, .noise = 1};
    assert_in_range(assert_coverage(&world, 0.985), 0, RUNS / 100);
}

static void intervals_cover_with_rare_clicks(void **state) {
    (void)state;
    const scenario world = {"rare clicks",
                            600,
                            {0.4, 0.3, 0.15, 0.1, 0.05},
                            {0.002, 0.003, 0.004, 0.005, 0.006},
                            .noise = 0};
    assert_coverage(&world, 1);
}

static void intervals_cover_when_the_best_arm_has_heavy_weights(void **state) {
    (void)state;
    const scenario world = {"heavy weights",
                            1000,
                            {0.9, 0.06, 0.03, 0.008, 0.002},
                            {0.02, 0.02, 0.04, 0.04, 0.4},
                            .noise = 0};
    assert_coverage(&world, 1);
}

static void probabilities_down_to_a_millionth_draw_a_warning(void **state) {
    (void)state;
    const scenario world = {"probabilities down to 1e-6",
                            1000,
                            {0.899899, 0.09, 0.01, 1e-4, 1e-6},
                            {0.04, 0.04, 0.04, 0.04, 0.2},
                            .noise = 0};
    assert_int_equal(assert_coverage(&world, 1), RUNS);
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
        cmocka_unit_test(intervals_cover_when_the_best_arm_has_heavy_weights),
        cmocka_unit_test(probabilities_down_to_a_millionth_draw_a_warning),
        cmocka_unit_test(a_log_without_clicks_gives_the_exact_binomial_bound),
        cmocka_unit_test(false_probabilities_draw_a_warning),
        cmocka_unit_test(a_logger_that_rotates_its_arms_does_not_mislead_the_reward_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
