/* What bgd and nbgd must both withstand. */
#include "support/box.h"

static const struct {
    const char *algorithm, *options;
} variants[] = {
    {"bgd", ""},
    {"bgd", "adapt=off features=raw"},
    {"bgd", "schedule=theory kernel=matern32 feature_count=13"},
    {"nbgd", ""},
    {"nbgd", "features=raw forget=0.99"},
    {"nbgd", "adapt=off features=raw"},
    {"nbgd", "adapt=off kernel=exponential feature_count=13 forget=0.5"},
};

static const char *const algorithms[] = {"bgd", "nbgd"};

static cb_policy *make_variant(size_t index, cb_space *box) {
    return make_policy(variants[index].algorithm, box, "seed=5 %s", variants[index].options);
}

static void assert_same_play(cb_policy *first, cb_policy *second) {
    tracking task = make_tracking(cubic, 99), same = task;
    assert_close(tracking_play(&task, first, 50, 0), tracking_play(&same, second, 50, 0), 0);
}

/* Saving often catches nbgd in each stage of a refit, and bgd at each place in a step. */
static void a_policy_saved_again_and_again_plays_as_one_never_saved(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(variants); i++) {
        cb_policy *straight = make_variant(i, make_box(12, 2, -1, 1));
        cb_policy *resumed = through_bytes(straight);
        tracking task = make_tracking(cubic, 1), same = task;
        for (size_t played = 0; played < 1000;) {
            size_t rounds = played < 50 ? 1 : 19;
            assert_close(tracking_play(&same, resumed, rounds, 0),
                         tracking_play(&task, straight, rounds, 0), 0);
            cb_policy *copy = through_bytes(resumed);
            cb_policy_destroy(resumed);
            resumed = copy;
            played += rounds;
        }
        cb_policy_destroy(straight);
        cb_policy_destroy(resumed);
    }
}

static void a_log_learned_in_one_batch_gives_the_same_model(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(variants); i++) {
        cb_policy *stepwise = make_variant(i, make_box(2, 2, -1, 1));
        cb_policy *batched = through_bytes(stepwise);
        cb_decision *decision = make_decision(stepwise);
        cb_log *log = NULL;
        assert_ok(cb_log_create(cb_policy_space(stepwise), &log));
        tracking task = make_tracking(cubic, 1);
        for (int round = 0; round < 200; round++) {
            double reward = tracking_choose(&task, stepwise, decision);
            assert_ok(cb_policy_learn(stepwise, decision, reward));
            assert_ok(cb_log_add(log, decision, reward));
        }
        assert_ok(cb_policy_learn_batch(batched, log));
        assert_close(tracking_loss(task, batched), tracking_loss(task, stepwise), 0);
        cb_log_destroy(log);
        cb_decision_destroy(decision);
        cb_policy_destroy(stepwise);
        cb_policy_destroy(batched);
    }
}

static void refused_calls_and_unlearned_choices_leave_the_model_alone(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(variants); i++) {
        cb_policy *policy = make_variant(i, make_box(1, 1, -1, 1));
        cb_decision *decision = make_decision(policy);
        tracking task = make_tracking(cubic, 1);
        tracking_play(&task, policy, 40, 0);
        double loss = tracking_loss(task, policy);
        tracking aside = task;
        for (int round = 0; round < 100; round++) {
            tracking_choose(&aside, policy, decision);
        }
        assert_close(tracking_loss(task, policy), loss, 0);

        cb_policy *spared = through_bytes(policy);
        assert_refused(cb_policy_learn(policy, decision, NAN), CB_ERROR_ARGUMENT, "reward");
        assert_refused(cb_policy_choose(policy, &(double){INFINITY}, 1, decision),
                       CB_ERROR_ARGUMENT, "context[0]");
        assert_same_play(policy, spared);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
        cb_policy_destroy(spared);
    }
}

static void extreme(double *context, uint64_t round) {
    static const double values[] = {1e60, 0, 1e-310, -1e19, 1};
    context[0] = values[round % COUNT(values)];
    context[1] = round % 3 == 0 ? 0 : context[1];
}

static void extreme_contexts_give_actions_in_the_box_and_a_model_that_loads(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(variants); i++) {
        cb_policy *policy = make_variant(i, make_box(2, 1, -1, 1));
        tracking task = make_tracking(cubic, 1);
        task.disguise = extreme;
        assert_between(tracking_play(&task, policy, 1000, 0), -4, 0);
        cb_policy_destroy(through_bytes(policy));
        cb_policy_destroy(policy);
    }
}

static double middle(const double *context) {
    (void)context;
    return 0.5;
}

static double past_the_edge(const double *context) {
    (void)context;
    return 1.2;
}

static void with_no_context_an_inner_optimum_and_one_on_the_edge_are_found(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        cb_policy *inner = make_policy(algorithms[i], make_box(0, 1, -1, 1), "seed=1");
        cb_policy *edge = make_policy(algorithms[i], make_box(0, 1, 0, 1), "seed=1");
        tracking task = make_tracking(middle, 1);
        size_t rounds = i == 0 ? 5000 : 300;
        tracking_play(&task, inner, rounds, 0);
        assert_close(exploit_at(inner, NULL), 0.5, 0.02);
        task.target = past_the_edge;
        tracking_play(&task, edge, rounds, 0);
        assert_close(exploit_at(edge, NULL), 1, 1e-3);
        cb_policy_destroy(inner);
        cb_policy_destroy(edge);
    }
}

static void play_starts_at_the_start_and_explores_by_the_scale(void **state) {
    (void)state;
    const double start[] = {40, -3}, scale[] = {1e-3, 10}, context = 0.2;
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        cb_space *box = make_box(1, 2, -INFINITY, 100);
        assert_ok(cb_space_set_start(box, start, 2));
        assert_ok(cb_space_set_scale(box, scale, 2));
        cb_policy *policy = make_policy(algorithms[i], box, "seed=1");
        cb_decision *decision = make_decision(policy);
        assert_ok(cb_policy_exploit(policy, &context, 1, decision));
        assert_memory_equal(cb_decision_action(decision), start, sizeof start);
        double squares[2] = {0};
        for (int round = 0; round < 900; round++) {
            assert_ok(cb_policy_choose(policy, &context, 1, decision));
            for (size_t j = 0; j < 2; j++) {
                squares[j] += pow((cb_decision_action(decision)[j] - start[j]) / scale[j], 2);
            }
        }
        assert_between(sqrt(squares[0] / 900), 0.04, 0.25);
        assert_between(sqrt(squares[1] / 900), 0.04, 0.25);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

static void what_has_no_features_or_no_reward_model_is_unsupported(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"kernel=linear", "kernel=linear"},
                                           {"features=raw adapt=off", "no features"}};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        cb_space *box = make_box(0, 1, 0, 1);
        cb_policy *policy = NULL;
        for (size_t j = 0; j < COUNT(cases); j++) {
            cb_options *options = make_options(cases[j][0]);
            assert_refused(cb_policy_create(algorithms[i], box, options, &policy),
                           CB_ERROR_UNSUPPORTED, cases[j][1]);
            cb_options_destroy(options);
        }
        policy = make_policy(algorithms[i], box, "seed=1");
        cb_decision *decision = make_decision(policy);
        double mean;
        assert_ok(cb_policy_choose(policy, NULL, 0, decision));
        assert_refused(cb_policy_predict(policy, decision, &mean, NULL), CB_ERROR_UNSUPPORTED,
                       algorithms[i]);
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_policy_saved_again_and_again_plays_as_one_never_saved),
        cmocka_unit_test(a_log_learned_in_one_batch_gives_the_same_model),
        cmocka_unit_test(refused_calls_and_unlearned_choices_leave_the_model_alone),
        cmocka_unit_test(extreme_contexts_give_actions_in_the_box_and_a_model_that_loads),
        cmocka_unit_test(with_no_context_an_inner_optimum_and_one_on_the_edge_are_found),
        cmocka_unit_test(play_starts_at_the_start_and_explores_by_the_scale),
        cmocka_unit_test(what_has_no_features_or_no_reward_model_is_unsupported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
