#include "core/decision.h"
#include "support/box.h"

#define UNBOUNDED(context_dim, action_dim) make_box(context_dim, action_dim, -INFINITY, INFINITY)

static double cosine_between(const double *a, const double *b, size_t count) {
    double ab = 0, aa = 0, bb = 0;
    for (size_t i = 0; i < count; i++) {
        ab += a[i] * b[i];
        aa += a[i] * a[i];
        bb += b[i] * b[i];
    }
    return ab / sqrt(aa * bb);
}

static void the_bare_step_equals_one_worked_by_hand(void **state) {
    (void)state;
    double weights[] = {1, 2};
    const double direction[] = {0.6, -0.8};
    assert_ok(cb_bgd_step(weights, direction, 2, 7, 2, 0.1, INFINITY));
    assert_close(weights[0], 0.7, 1e-15);
    assert_close(weights[1], 2.4, 1e-15);
    assert_ok(cb_bgd_step(weights, direction, 2, 2, 2, 0.1, 1)); /* its norm was 2.5 */
    assert_close(weights[0], 0.28, 1e-15);
    assert_close(weights[1], 0.96, 1e-15);

    assert_refused(cb_bgd_step(weights, direction, 2, 1e50, 0, 1e20, INFINITY), CB_ERROR_NUMERIC,
                   "step_size is 1e+20");
    assert_refused(cb_bgd_step(weights, direction, 2, NAN, 0, 1, 1), CB_ERROR_ARGUMENT, "loss");
    assert_refused(cb_bgd_step(weights, direction, 2, 1, 0, 0, 1), CB_ERROR_ARGUMENT, "step_size");
    assert_refused(cb_bgd_step(weights, direction, 2, 1, 0, 1, NAN), CB_ERROR_ARGUMENT, "max_norm");
    assert_close(weights[0], 0.28, 1e-15);
}

/* For f = |w - c|^2 the mean step from 0 is exactly -eta delta / d times the gradient, -2c. */
static void the_mean_bare_step_is_a_multiple_of_the_gradient(void **state) {
    (void)state;
    enum { SIZE = 5, DRAWS = 40000 };
    const double best[SIZE] = {1, -2, 0.5, 0, 3}, delta = 0.1, baseline = 14.25;
    double total[SIZE] = {0}, direction[SIZE];
    for (uint64_t draw = 0; draw < DRAWS; draw++) {
        assert_ok(cb_bgd_direction(7, draw, direction, SIZE));
        double loss = 0;
        for (size_t i = 0; i < SIZE; i++) {
            loss += pow(delta * direction[i] - best[i], 2);
        }
        assert_ok(cb_bgd_step(total, direction, SIZE, loss, baseline, 1.0 / DRAWS, INFINITY));
    }
    for (size_t i = 0; i < SIZE; i++) {
        assert_close(total[i] * SIZE / delta, 2 * best[i], 0.15);
    }
}

/* The second step averages so many directions that it shows their mean. */
static void the_mean_step_of_the_policy_points_along_the_gradient(void **state) {
    (void)state;
    enum { DIM = 3, SIDES = 2, DIRECTIONS = 10000 };
    const double best[SIDES * DIM] = {1, -2, 0.5, 0, 1.5, -1};
    cb_policy *policy = make_policy("bgd", UNBOUNDED(DIM, SIDES),
                                    "adapt=off features=raw repeats=2 directions=%d", DIRECTIONS);
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(1);
    for (int round = 0; round < 4 * DIRECTIONS; round++) {
        double context[DIM], loss = 0;
        for (size_t i = 0; i < DIM; i++) {
            context[i] = cbi_random_uniform(&random) < 0.5 ? -1 : 1;
        }
        assert_ok(cb_policy_choose(policy, context, DIM, decision));
        for (size_t j = 0; j < SIDES; j++) {
            const double *row = best + j * DIM;
            double target = row[0] * context[0] + row[1] * context[1] + row[2] * context[2];
            loss += pow(cb_decision_action(decision)[j] - target, 2);
        }
        assert_ok(cb_policy_learn(policy, decision, -loss));
    }
    double weights[SIDES * DIM];
    for (size_t i = 0; i < DIM; i++) {
        double unit[DIM] = {0};
        unit[i] = 1;
        assert_ok(cb_policy_exploit(policy, unit, DIM, decision));
        weights[i] = cb_decision_action(decision)[0];
        weights[DIM + i] = cb_decision_action(decision)[1];
    }
    assert_between(cosine_between(weights, best, COUNT(best)), 0.995, 1);
    assert_close(weights[1], 0.1 / (SIDES * DIM) * 2 * best[1], 0.008);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

/* With one raw feature of 1, the weights are the action, and the direction can be read off it.
 * Plays 2 directions x 2 repeats a step, and follows the definition alongside. */
static void check_against_the_definition(const char *options, bool theory, double max_norm) {
    cb_policy *policy = make_policy("bgd", UNBOUNDED(1, 2),
                                    "adapt=off features=raw directions=2 repeats=2 %s", options);
    cb_decision *decision = make_decision(policy);
    /* For 40 rounds, or 10 steps: (d^2 C^2 (1 + log T) / 3 T b nu)^(1/4). */
    double delta = theory ? pow(4 * 9 * (1 + log(10)) / (3 * 10 * 5 * 2), 0.25) : 0.5;
    double one = 1, weights[2] = {0}, baseline = 0, u[2] = {0};
    for (int step = 0; step < 10; step++) {
        double sum[2] = {0}, mean_loss = 0;
        for (int round = 0; round < 4; round++) {
            assert_ok(cb_policy_choose(policy, &one, 1, decision));
            const double *action = cb_decision_action(decision);
            double before = u[0], loss = pow(action[0] - 1, 2) + fabs(action[1] + 2) + round;
            u[0] = (action[0] - weights[0]) / delta;
            u[1] = (action[1] - weights[1]) / delta;
            assert_close(hypot(u[0], u[1]), 1, 1e-12);
            assert_int_equal(fabs(u[0] - before) < 1e-12, round % 2 == 1);
            sum[0] += (loss - baseline) * u[0];
            sum[1] += (loss - baseline) * u[1];
            mean_loss += loss / 4;
            assert_ok(cb_policy_learn(policy, decision, -loss));
        }
        double eta = step == 0 ? 0 : theory ? 2 / (delta * 2 * step) : 0.3;
        double moved[] = {weights[0] - eta * sum[0] / 4, weights[1] - eta * sum[1] / 4};
        assert_ok(cb_policy_exploit(policy, &one, 1, decision));
        for (size_t j = 0; j < 2; j++) {
            weights[j] = moved[j] * fmin(max_norm / hypot(moved[0], moved[1]), 1);
            assert_close(cb_decision_action(decision)[j], weights[j], 1e-12);
        }
        baseline = mean_loss;
    }
    assert_true(weights[0] != 0);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void steps_equal_those_worked_by_hand(void **state) {
    (void)state;
    check_against_the_definition("step_size=0.3 perturbation=0.5", false, INFINITY);
    check_against_the_definition("step_size=0.3 perturbation=0.5 max_norm=0.2", false, 0.2);
    check_against_the_definition("schedule=theory horizon=40 loss_bound=3 smoothness=5 convexity=2",
                                 true, 1);
}

static void the_theory_gives_the_published_formulas(void **state) {
    (void)state;
    double rate = log(1 / 0.9), h = 2 * 16 * rate * rate / (3 * 5 * 9), delta = 0;
    size_t count = 0;
    assert_ok(cb_bgd_theory_feature_count(3, 5, 2, 4, 0.9, 1000000, &count));
    assert_int_equal(count, (size_t)ceil(log(h * 1e6 / (1 + log(1e6))) / (2 * rate)));
    assert_ok(cb_bgd_theory_perturbation(3, 5, 2, 25, 1000000, &delta));
    assert_close(delta, pow(625 * 9 * (1 + log(1e6)) / (3e6 * 5 * 2), 0.25), 1e-13);
    assert_ok(cb_bgd_theory_feature_count(3, 5, 2, 4, 0.9, 1, &count));
    assert_int_equal(count, 1);
    assert_refused(cb_bgd_theory_feature_count(3, 5, 2, 4, 1, 9, &count), CB_ERROR_ARGUMENT,
                   "decay");
    assert_refused(cb_bgd_theory_perturbation(3, 5, 2, 9, 0, &delta), CB_ERROR_ARGUMENT, "horizon");
}

static void divergence_names_the_step_size_and_leaves_the_weights_finite(void **state) {
    (void)state;
    cb_policy *policy = make_policy("bgd", UNBOUNDED(1, 1), "adapt=off step_size=50");
    cb_decision *decision = make_decision(policy);
    tracking task = make_tracking(cubic, 1);
    cb_status status = CB_OK;
    double context = 0.5, before = 0;
    for (int round = 0; round < 1000 && status == CB_OK; round++) {
        before = exploit_at(policy, &context);
        status = cb_policy_learn(policy, decision, tracking_choose(&task, policy, decision));
    }
    assert_refused(status, CB_ERROR_NUMERIC, "step_size is 50");
    assert_close(exploit_at(policy, &context), before, 0);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static double line(const double *context) {
    return 0.6 * context[0];
}

/* The player's cosine u has a variance of 1/4, and moves its action by delta |phi| u. So the
 * pupil's mean step is eta delta |phi| / 4 * 2 E|0.6 x|, which is 0.005 where |phi|^2 is 2. */
static void rounds_from_a_policy_with_other_features_still_point_downhill(void **state) {
    (void)state;
    enum { STEP = 20000 };
    cb_policy *player = make_policy("bgd", make_box(1, 1, -1, 1), "feature_count=4 repeats=1");
    cb_policy *pupil = make_policy("bgd", make_box(1, 1, -1, 1),
                                   "adapt=off features=raw repeats=1 directions=%d", STEP);
    cb_decision *decision = make_decision(player);
    tracking task = make_tracking(line, 1);
    for (int round = 0; round < 2 * STEP; round++) {
        assert_ok(cb_policy_learn(pupil, decision, tracking_choose(&task, player, decision)));
    }
    assert_between(exploit_at(pupil, &(double){1}), 0.0035, 0.007);
    cb_decision_destroy(decision);
    cb_policy_destroy(player);
    cb_policy_destroy(pupil);
}

static void a_step_does_not_depend_on_the_order_of_its_rewards(void **state) {
    (void)state;
    enum { STEP = 9 };
    cb_policy *prompt = make_policy("bgd", make_box(1, 2, -1, 1), "seed=4");
    cb_policy *late = through_bytes(prompt);
    cb_decision *decision = make_decision(prompt);
    tracking task = make_tracking(cubic, 1);
    for (int step = 0; step < 20; step++) {
        unsigned char bytes[STEP][256];
        size_t sizes[STEP];
        double rewards[STEP];
        for (size_t i = 0; i < STEP; i++) {
            rewards[i] = tracking_choose(&task, prompt, decision);
            assert_ok(cb_decision_save(decision, bytes[i], sizeof bytes[i], &sizes[i]));
            assert_ok(cb_policy_learn(prompt, decision, rewards[i]));
        }
        assert_ok(cb_policy_reseed(late, (uint64_t)step));
        for (size_t i = STEP; i-- > 0;) {
            assert_ok(cb_decision_load(decision, bytes[i], sizes[i]));
            assert_ok(cb_policy_learn(late, decision, rewards[i]));
        }
    }
    double context = 0.3;
    assert_true(exploit_at(prompt, &context) != 0);
    assert_close(exploit_at(late, &context), exploit_at(prompt, &context), 1e-12);
    cb_decision_destroy(decision);
    cb_policy_destroy(prompt);
    cb_policy_destroy(late);
}

static void a_round_without_a_sound_record_is_refused(void **state) {
    (void)state;
    cb_policy *policy = make_policy("bgd", make_box(1, 1, -1, 1), "seed=1");
    cb_decision *decision = make_decision(policy);
    double value = 0.5;
    assert_ok(cb_decision_set_action(decision, &value, 1, &value, 1));
    assert_refused(cb_policy_learn(policy, decision, 1), CB_ERROR_UNSUPPORTED, "record");
    assert_ok(cb_policy_exploit(policy, &value, 1, decision));
    assert_refused(cb_policy_learn(policy, decision, 1), CB_ERROR_UNSUPPORTED, "record");
    assert_ok(cb_policy_choose(policy, &value, 1, decision));
    assert_int_equal(cb_decision_probability_kind(decision), CB_PROBABILITY_NONE);
    decision->values[2] = 1.5; /* its cosine */
    assert_refused(cb_policy_learn(policy, decision, 1), CB_ERROR_ARGUMENT, "record");
    assert_int_equal(cb_policy_rounds(policy), 0);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void settings_that_would_have_no_effect_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"horizon=10", "schedule=constant"},
        {"schedule=theory step_size=1", "schedule=theory"},
        {"features=raw feature_scale=2", "features=raw"},
        {"adapt=off", "start and scale"},
    };
    cb_space *box = make_box(1, 1, -1, 1);
    assert_ok(cb_space_set_start(box, &(double){0.5}, 1));
    for (size_t i = 0; i < COUNT(cases); i++) {
        cb_options *options = make_options(cases[i][0]);
        cb_policy *policy = NULL;
        assert_refused(cb_policy_create("bgd", box, options, &policy), CB_ERROR_OPTION,
                       cases[i][1]);
        cb_options_destroy(options);
    }
    cb_space_destroy(box);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bare_step_equals_one_worked_by_hand),
        cmocka_unit_test(the_mean_bare_step_is_a_multiple_of_the_gradient),
        cmocka_unit_test(the_mean_step_of_the_policy_points_along_the_gradient),
        cmocka_unit_test(steps_equal_those_worked_by_hand),
        cmocka_unit_test(the_theory_gives_the_published_formulas),
        cmocka_unit_test(divergence_names_the_step_size_and_leaves_the_weights_finite),
        cmocka_unit_test(rounds_from_a_policy_with_other_features_still_point_downhill),
        cmocka_unit_test(a_step_does_not_depend_on_the_order_of_its_rewards),
        cmocka_unit_test(a_round_without_a_sound_record_is_refused),
        cmocka_unit_test(settings_that_would_have_no_effect_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
