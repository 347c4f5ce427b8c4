/* Baselines in logs, the difference between two targets, and the lift of a holdout. */
#include "harness.h"

/* Where x is 0, a pays 1 and b 0; where it is 1, a pays 2 and b 5. Today's rule is always a. */
static void write_log(const char *path, const char *header) {
    g_autoptr(GString) text = g_string_new(header);
    for (int row = 0; row < 100; row++) {
        g_string_append(text, "0,a,a,1,0.5\n0,b,a,0,0.5\n1,a,a,2,0.5\n1,b,a,5,0.5\n");
    }
    write_file(path, text->str);
}

static void assert_estimate(const cJSON *result, const char *path, double truth) {
    const cJSON *estimate = json_at(result, path);
    assert_close(number_at(estimate, "value"), truth, 1e-9);
    assert_between(truth, number_at(estimate, "lower"), number_at(estimate, "upper"));
}

static void a_model_is_compared_with_the_logs_baseline_unasked(void **state) {
    (void)state;
    write_log("rule.csv", "x,action,baseline,reward,probability\n");
    assert_close(number_at(tool_json("train rule.csv --save best.cb"), "context_dim"), 1, 0);
    const cJSON *result = tool_json("evaluate best.cb rule.csv");
    assert_string_equal(text_at(result, "against"), "baseline");
    assert_estimate(result, "difference.ips", 3 - 1.5);
    assert_true(number_at(result, "difference.doubly_robust.lower") > 0);
    assert_estimate(tool_json("evaluate baseline rule.csv"), "ips", 1.5);
}

static void any_two_targets_are_compared_in_the_logs_own_units(void **state) {
    (void)state;
    write_log("costs.csv", "x,action,old,cost,probability\n");
    tool_output("train costs.csv --minimize --baseline old --save low.cb");
    tool_output("train costs.csv --minimize --baseline old --ignore x --save blind.cb");
    assert_estimate(tool_json("evaluate low.cb costs.csv --against blind.cb"), "difference.ips",
                    1 - 1.5);
    assert_estimate(tool_json("evaluate low.cb costs.csv --against logger"), "difference.ips",
                    1 - 2);
    assert_estimate(tool_json("evaluate arm=b costs.csv --against low.cb"), "difference.ips",
                    2.5 - 1);
    assert_estimate(tool_json("evaluate uniform costs.csv --minimize --against arm=a"),
                    "difference.snips", 2 - 1.5);
    assert_tool_refuses("evaluate arm=c costs.csv --minimize", "no arm \"c\"");
    assert_tool_refuses("evaluate baseline costs.csv --minimize", "--baseline");
}

static void a_measurement_named_baseline_stays_in_the_context(void **state) {
    (void)state;
    write_file("trial.csv", "baseline,action,reward\n120.5,a,1\n140.5,b,0\n");
    const cJSON *result = tool_json("train trial.csv --save x.cb");
    assert_close(number_at(result, "context_dim"), 1, 0);
    assert_holds(text_at(result, "notes.0"), "name it with --baseline");
}

static void among_candidates_a_mark_names_the_baseline(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("event,action,baseline,reward,probability\n");
    for (int round = 0; round < 100; round += 2) {
        g_string_append_printf(text,
                               "%d,p,False,1,0.5\n%d,q,True,,\n%d,p,False,,\n%d,q,True,4,0.5\n",
                               round, round, round + 1, round + 1);
    }
    write_file("marks.csv", text->str);
    assert_estimate(tool_json("evaluate baseline marks.csv"), "ips", 4);
}

/* A fifth of the rounds play the rule's price, and sell less often. */
static void a_holdout_gives_the_lift_even_without_probabilities(void **state) {
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new("action,reward,holdout_share,held_out\n");
    for (int row = 0; row < 3000; row++) {
        bool held_out = g_rand_double(random) < 0.2;
        g_string_append_printf(text, "%g,%d,0.2,%d\n",
                               held_out ? 9.5 : g_rand_double_range(random, 5, 8),
                               g_rand_double(random) < (held_out ? 0.3 : 0.6), held_out);
    }
    write_file("live.csv", text->str);
    const cJSON *lift = json_at(tool_json("evaluate logger live.csv"), "lift");
    assert_close(number_at(lift, "value"), 0.3, 0.06);
    assert_between(number_at(lift, "lower"), 0.05, 0.3);
    assert_between(number_at(lift, "upper"), 0.3, 0.55);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_is_compared_with_the_logs_baseline_unasked),
        cmocka_unit_test(any_two_targets_are_compared_in_the_logs_own_units),
        cmocka_unit_test(a_measurement_named_baseline_stays_in_the_context),
        cmocka_unit_test(among_candidates_a_mark_names_the_baseline),
        cmocka_unit_test(a_holdout_gives_the_lift_even_without_probabilities),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
