/* The workings of nbgd. test_nbgd_quality.c has how well it learns. */
#include "core/decision.h"
#include "gradient/nbgd.h"
#include "policy/policy.h"
#include "support/box.h"

/* Logged rounds of equal reward each weigh a half, so the policy is a ridge fit of their actions.
 */
static void equal_logged_rounds_give_the_batch_solution_of_a_ridge(void **state) {
    (void)state;
    cb_policy *policy =
        make_policy("nbgd", make_box(2, 1, -INFINITY, INFINITY), "adapt=off features=raw lambda=3");
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(1);
    double xx = 3, xy = 0, yy = 3, xa = 0, ya = 0, row[3];
    for (int round = 0; round < 10050; round++) {
        if (round < 50) { /* and then the same point again and again */
            fill_uniform(&random, row, 3);
        }
        assert_ok(cb_decision_set_action(decision, row, 2, &row[2], 1));
        assert_ok(cb_policy_learn(policy, decision, 1));
        xx += row[0] * row[0] / 2;
        xy += row[0] * row[1] / 2;
        yy += row[1] * row[1] / 2;
        xa += row[0] * row[2] / 2;
        ya += row[1] * row[2] / 2;
    }
    double determinant = xx * yy - xy * xy;
    assert_close(exploit_at(policy, (double[]){1, 0}), (yy * xa - xy * ya) / determinant, 1e-9);
    assert_close(exploit_at(policy, (double[]){0, 1}), (xx * ya - xy * xa) / determinant, 1e-9);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

/* Three rewards open with a level of 1 and a deviation of 1. The fourth is 2 above the level, and
 * takes a quarter of the variance: its advantage is 2 / sqrt(1 + 3/4). Its gain is 1 / (6 + 4). */
static void a_step_equals_one_worked_by_hand(void **state) {
    (void)state;
    cb_policy *policy =
        make_policy("nbgd", make_box(1, 1, 0, 10), "adapt=off features=raw lambda=6");
    cb_decision *decision = make_decision(policy);
    double one = 1;
    for (int reward = 0; reward < 4; reward++) {
        assert_close(exploit_at(policy, &one), 5, 0);
        assert_ok(cb_policy_choose(policy, &one, 1, decision));
        assert_close(fabs(cb_decision_action(decision)[0] - 5), 2 / cbrt(1 + reward / 15.0), 1e-12);
        assert_ok(cb_policy_learn(policy, decision, reward));
    }
    double sign = cb_decision_action(decision)[0] > 5 ? 1 : -1;
    assert_close(exploit_at(policy, &one), 5 + 10 * 0.18 * 2 / sqrt(1.75) * sign / 10, 1e-12);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

/* One side starts on its edge, and along another the scale is lost in rounding. */
static void the_probability_is_the_frequency_of_the_action_even_at_an_edge(void **state) {
    (void)state;
    enum { DRAWS = 8000 };
    const double start[] = {1, 0.5, 0.5};
    cb_space *box = make_box(0, 3, 0, 1);
    assert_ok(cb_space_set_start(box, start, 3));
    assert_ok(cb_space_set_scale(box, (double[]){1, 1, 1e-30}, 3));
    cb_policy *policy = make_policy("nbgd", box, "seed=1");
    cb_decision *decision = make_decision(policy);
    double counts[4] = {0};
    for (int draw = 0; draw < DRAWS; draw++) {
        assert_ok(cb_policy_choose(policy, NULL, 0, decision));
        const double *action = cb_decision_action(decision);
        assert_true(action[0] == 1 || action[0] == 0.8);
        assert_close(fabs(action[1] - 0.5), 0.2, 1e-15);
        assert_close(action[2], 0.5, 0);
        assert_int_equal(cb_decision_probability_kind(decision), CB_PROBABILITY_EXACT);
        assert_close(cb_decision_probability(decision), 0.25, 0);
        counts[2 * (action[0] == 1) + (action[1] > 0.5)]++;
    }
    for (size_t i = 0; i < COUNT(counts); i++) {
        assert_close(counts[i] / DRAWS, 0.25, 0.02);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static double wave(const double *context) {
    return 0.8 * sin(2 * context[0] + context[1]);
}

static void a_new_scaling_moves_the_actions_less_than_exploration_does(void **state) {
    (void)state;
    enum { PROBES = 50 };
    cb_policy *policy = make_policy("nbgd", make_box(2, 1, -1, 1), "seed=1");
    const cbi_nbgd_trainer *trainer = policy->learner.trainer;
    tracking task = make_tracking(wave, 1);
    double probes[PROBES][2], before[PROBES];
    for (size_t i = 0; i < PROBES; i++) {
        tracking_draw(&task, 2, probes[i]);
    }
    int refits = 0;
    while (cb_policy_rounds(policy) < 1100) {
        bool replaying = trainer->refit.stage == CBI_NBGD_REPLAYING;
        for (size_t i = 0; replaying && i < PROBES; i++) {
            before[i] = exploit_at(policy, probes[i]);
        }
        tracking_play(&task, policy, 1, 0);
        if (replaying && trainer->refit.stage == CBI_NBGD_IDLE) {
            double squares = 0;
            for (size_t i = 0; i < PROBES; i++) {
                squares += pow(exploit_at(policy, probes[i]) - before[i], 2);
            }
            double share = ++refits < 5 ? 1 : 0.2;
            assert_between(sqrt(squares / PROBES), 0, share * 2 * cbi_nbgd_radius(trainer->model));
        }
    }
    assert_int_equal(refits, 6);
    cb_policy_destroy(policy);
}

static void no_round_grows_the_policy_or_a_fresh_decision(void **state) {
    (void)state;
    cb_policy *policy = make_policy("nbgd", make_box(30, 4, -1, 1), "forget=0.999");
    cb_decision *decision = make_decision(policy);
    size_t memory = cb_policy_memory(policy);
    tracking task = make_tracking(cubic, 1);
    for (int round = 0; round < 1200; round++) {
        assert_ok(cb_policy_learn(policy, decision, tracking_choose(&task, policy, decision)));
    }
    assert_null(decision->scratch.data);
    assert_int_equal(cb_policy_memory(policy), memory);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void a_context_too_wide_for_the_stack_is_played_too(void **state) {
    (void)state;
    enum { COLUMNS = 3000 };
    static double context[COLUMNS];
    cb_policy *policy = make_policy("nbgd", make_box(COLUMNS, 1, -1, 1), "feature_count=16");
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(1);
    for (int round = 0; round < 300; round++) {
        fill_uniform(&random, context, COLUMNS);
        assert_ok(cb_policy_choose(policy, context, COLUMNS, decision));
        assert_ok(cb_policy_learn(policy, decision, -fabs(cb_decision_action(decision)[0] - 0.6)));
    }
    assert_close(exploit_at(policy, context), 0.6, 0.15);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

/* Each block of rounds waits as bytes, and then comes back in reverse, to both policies. */
static void shuffled_rounds_from_bytes_teach_a_policy_with_other_features(void **state) {
    (void)state;
    enum { BLOCK = 20 };
    cb_policy *player = make_policy("nbgd", make_box(1, 1, -1, 1), "seed=1");
    cb_policy *pupil = make_policy("nbgd", make_box(1, 1, -1, 1), "seed=2 feature_count=40");
    cb_decision *decision = make_decision(player);
    tracking task = make_tracking(cubic, 1);
    for (uint64_t block = 0; block < 100; block++) {
        unsigned char bytes[BLOCK][256];
        size_t sizes[BLOCK];
        double rewards[BLOCK];
        for (size_t i = 0; i < BLOCK; i++) {
            rewards[i] = tracking_choose(&task, player, decision);
            assert_ok(cb_decision_save(decision, bytes[i], sizeof bytes[i], &sizes[i]));
        }
        assert_ok(cb_policy_reseed(player, block));
        for (size_t i = BLOCK; i-- > 0;) {
            assert_ok(cb_decision_load(decision, bytes[i], sizes[i]));
            assert_ok(cb_policy_learn(player, decision, rewards[i]));
            assert_ok(cb_policy_learn(pupil, decision, rewards[i]));
        }
    }
    assert_between(tracking_loss(task, player), 0, 1e-3);
    assert_between(tracking_loss(task, pupil), 0, 0.01);

    decision->round.trace[CBI_TRACE_WORDS - 1] = 1;
    assert_refused(cb_policy_learn(player, decision, 0), CB_ERROR_ARGUMENT, "record");
    cb_decision_destroy(decision);
    cb_policy_destroy(player);
    cb_policy_destroy(pupil);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_logged_rounds_give_the_batch_solution_of_a_ridge),
        cmocka_unit_test(a_step_equals_one_worked_by_hand),
        cmocka_unit_test(the_probability_is_the_frequency_of_the_action_even_at_an_edge),
        cmocka_unit_test(a_new_scaling_moves_the_actions_less_than_exploration_does),
        cmocka_unit_test(no_round_grows_the_policy_or_a_fresh_decision),
        cmocka_unit_test(a_context_too_wide_for_the_stack_is_played_too),
        cmocka_unit_test(shuffled_rounds_from_bytes_teach_a_policy_with_other_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
