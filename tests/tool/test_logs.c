/* cbandit train, evaluate, choose and inspect. */
#include <string.h>

#include "harness.h"

static int train_on_shapes(void **state) {
    int status = enter_scratch(state);
    tool_output("play shapes.csv --policy random --seed 1 --log first.csv");
    tool_output("play shapes.csv --policy random --seed 2 --log second.csv");
    tool_output("train first.csv --save shapes.cb");
    return status;
}

static void assert_covers(const cJSON *result, const char *estimator, double truth) {
    const cJSON *estimate = json_at(result, estimator);
    assert_between(truth, number_at(estimate, "lower"), number_at(estimate, "upper"));
}

static void the_estimates_for_uniform_play_equal_those_worked_by_hand(void **state) {
    (void)state;
    /* The weights are 1, 2, 0.625 and 2.5. */
    write_file("shop.csv", "item_id;slot;click;propensity_score\n"
                           "7;a;TRUE;0,5\n9;b;FALSE;0,25\n7;a;FALSE;0,8\n9;b;TRUE;0,2\n7;a;;0,5\n");
    const cJSON *result = tool_json("evaluate uniform shop.csv --action item_id --reward click");
    assert_close(number_at(result, "ips.value"), 3.5 / 4, 1e-12);
    assert_close(number_at(result, "snips.value"), 3.5 / 6.125, 1e-12);
    assert_close(number_at(result, "effective_sample_size"), 6.125 * 6.125 / 11.640625, 1e-12);

    tool_output("train shop.csv --action item_id --reward click --ignore slot --save shop.cb");
    result = tool_json("evaluate shop.cb shop.csv");
    assert_close(number_at(result, "context_dim"), 0, 0);
    assert_holds(text_at(result, "notes.1"), "this very log");
}

static void a_trained_model_is_judged_at_its_true_accuracy(void **state) {
    (void)state;
    tool_output("choose shapes.cb shapes.csv --keep label --output chosen.csv");
    const table *chosen = file_table("chosen.csv");
    double right = 0;
    for (size_t row = 0; row < 600; row++) {
        right += strcmp(table_cell(chosen, row, 0), table_cell(chosen, row, 1)) == 0;
    }
    double accuracy = right / 600;
    assert_between(accuracy, 0.9, 1);
    const cJSON *result = tool_json("evaluate shapes.cb second.csv --confidence 0.999");
    assert_covers(result, "ips", accuracy);
    assert_close(number_at(result, "snips.value"), accuracy, 0.05);
    assert_covers(result, "doubly_robust", accuracy);
}

static void training_on_the_log_of_a_play_rebuilds_its_model(void **state) {
    (void)state;
    tool_output("play shapes.csv --policy linucb --set adapt=off --log own.csv --save played.cb");
    tool_output("train own.csv --policy linucb --set adapt=off --save trained.cb");
    const cJSON *played = tool_json("choose played.cb shapes.csv");
    const cJSON *trained = tool_json("choose trained.cb shapes.csv");
    assert_int_equal(cJSON_GetArraySize(played), 600);
    for (const cJSON *a = played->child, *b = trained->child; a; a = a->next, b = b->next) {
        assert_string_equal(text_at(a, "action"), text_at(b, "action"));
        assert_close(number_at(a, "predicted_reward"), number_at(b, "predicted_reward"), 1e-9);
    }
}

static void columns_are_matched_by_name_in_any_order(void **state) {
    (void)state;
    write_file("new.csv", "note,Colour,size\nx,red,1\ny,BLUE,1\nz,green,9\nw,mauve,NA\n");
    const cJSON *result = tool_json("choose shapes.cb new.csv");
    assert_string_equal(text_at(result, "0.action"), "stop");
    assert_string_equal(text_at(result, "1.action"), "small");
    assert_string_equal(text_at(result, "2.action"), "large");
    assert_close(number_at(result, "3.line"), 5, 0);
    assert_holds(run_tool("choose shapes.cb new.csv").err, "1 of 4 rows have a category");
    write_file("short.csv", "colour\nred\n");
    assert_tool_refuses("choose shapes.cb short.csv", "no column \"size\"");
}

static void exploring_draws_afresh_unless_it_is_seeded(void **state) {
    (void)state;
    tool_output("train first.csv --set explore=squarecb --set squarecb_scale=0 --save coin.cb");
    const char *seeded = "choose coin.cb shapes.csv --explore --seed 3";
    const char *fresh = "choose coin.cb shapes.csv --explore";
    assert_string_equal(tool_output(seeded), tool_output(seeded));
    assert_string_not_equal(tool_output(fresh), tool_output(fresh));
    assert_close(number_at(tool_json(fresh), "0.probability"), 1.0 / 3, 1e-12);
}

static void a_new_label_joins_in_training_and_has_no_weight_in_evaluation(void **state) {
    (void)state;
    write_file("more.csv", "colour,size,action,reward,probability\n"
                           "red,1.5,stop,1,0.5\nred,2.5,wait,1,0.5\n");
    assert_close(number_at(tool_json("evaluate shapes.cb more.csv"), "ips.value"), 1, 1e-12);
    tool_output("train more.csv --from shapes.cb --save more.cb");
    const cJSON *result = tool_json("inspect more.cb");
    assert_close(number_at(result, "rounds"), 602, 0);
    assert_string_equal(text_at(result, "actions.labels.3"), "wait");
    assert_int_equal(cJSON_GetArraySize(json_at(result, "fields")), 2);
    assert_non_null(json_at(result, "options.seed"));
}

static void a_context_column_named_like_the_logs_own_survives(void **state) {
    (void)state;
    write_file("clash.csv", "reward,probability,label\n5.5,7,a\n6.5,7,b\n5.5,8,a\n");
    tool_output("play clash.csv --policy random --log clash_log.csv");
    assert_holds(file_text("clash_log.csv"), "reward,probability,logged_action,logged_reward,");
    const cJSON *result = tool_json("train clash_log.csv --save clash.cb");
    assert_close(number_at(result, "context_dim"), 2, 0);
    assert_between(number_at(result, "logged_reward"), 0, 1);
}

static void continuous_actions_are_trained_judged_and_chosen_in_their_own_units(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("x,dose\n");
    for (int row = 0; row < 1500; row++) {
        double x = (row * 37 % 101) / 100.0;
        g_string_append_printf(text, "%g,%g\n", x, 100.5 + 50 * x);
    }
    write_file("doses.csv", text->str);
    tool_output("play doses.csv --policy random --seed 1 --log doses_1.csv");
    const cJSON *played = tool_json("play doses.csv --policy random --seed 2 --log doses_2.csv");
    assert_covers(tool_json("evaluate uniform doses_2.csv --confidence 0.999"), "ips",
                  number_at(played, "random_reward"));
    tool_output("train doses_1.csv --save doses.cb");
    assert_between(number_at(tool_json("evaluate doses.cb doses_2.csv"), "snips.value"), -0.12,
                   -0.02);
    write_file("patients.csv", "x\n0.2\n0.8\n");
    const cJSON *chosen = tool_json("choose doses.cb patients.csv");
    assert_close(number_at(chosen, "0.action"), 110.5, 6);
    assert_close(number_at(chosen, "1.action"), 140.5, 6);
}

static void the_chances_of_a_few_points_do_not_pass_as_densities(void **state) {
    (void)state;
    tool_output("play diabetes.csv --policy nbgd --log points.csv");
    assert_tool_refuses("evaluate uniform points.csv", "gave no densities");
    g_autoptr(GString) text = g_string_new(file_text("points.csv"));
    assert_int_equal(g_string_replace(text, "point_probability", "probability", 1), 1);
    write_file("points.csv", text->str);
    assert_holds(run_tool("evaluate uniform points.csv").err, "cannot be densities");
    assert_tool_refuses("evaluate uniform points.csv --ignore probability",
                        "no column of densities");
}

static void a_model_that_a_host_saved_takes_columns_in_order(void **state) {
    (void)state;
    cb_policy *policy = make_policy("linucb", make_arms(2, 2), "adapt=off");
    cb_decision *decision = make_decision(policy);
    for (size_t arm = 0; arm < 2; arm++) {
        assert_ok(cb_decision_set_arm(decision, (double[]){arm == 0, arm == 1}, 2, arm));
        assert_ok(cb_policy_learn(policy, decision, 1));
    }
    assert_ok(cb_policy_save_file(policy, "host.cb"));
    assert_ok(cb_policy_set_note(
        policy, "{\"cbandit_tool\":1,\"action\":\"a\",\"labels\":[\"x\"],\"columns\":[]}"));
    assert_ok(cb_policy_save_file(policy, "misfit.cb"));
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);

    write_file("plain.csv", "p,name,q\n0,u,1\n1,v,0\n");
    const cJSON *result = tool_json("choose host.cb plain.csv --ignore name");
    assert_string_equal(text_at(result, "0.action"), "1");
    assert_string_equal(text_at(result, "1.action"), "0");
    assert_close(number_at(result, "1.predicted_reward"), 0.5, 1e-12);
    assert_tool_refuses("choose host.cb plain.csv", "takes 2 numbers");
    assert_tool_refuses("inspect misfit.cb", "do not fit");
}

static void a_wrong_log_or_model_is_refused_with_the_cause(void **state) {
    (void)state;
    write_file("zero.csv", "action,reward,probability\na,1,0.5\nb,0,0\n");
    assert_tool_refuses("evaluate uniform zero.csv", "zero.csv:3: column 3");
    write_file("bare.csv", "action,reward\na,1\nb,0\n");
    write_file("points.csv", "action,reward,point_probability\n1.5,1,0.5\n2.5,0,0.5\n");
    assert_tool_refuses("evaluate uniform points.csv", "no densities");
    assert_tool_refuses("train shapes.csv --save x.cb", "no column \"action\" for --action");
    assert_tool_refuses("train bare.csv", "--save");
    assert_tool_refuses("train bare.csv --save bare.csv", "it is the input");
    assert_tool_refuses("train bare.csv --action reward --save x.cb", "both column");
    assert_tool_refuses("choose shapes.cb shapes.csv --output shapes.cb", "it is the input");
    assert_tool_refuses("inspect shapes.csv", "shapes.csv");
}

static void a_logs_list_of_prices_is_read_as_arms(void **state) {
    (void)state;
    g_autoptr(GString) rows = g_string_new("action,reward,probability\n");
    for (int i = 0; i < 100; i++) {
        g_string_append_printf(rows, "%d.99,%d,0.25\n", 9 + 5 * (i % 4), i % 4);
    }
    write_file("prices.csv", rows->str);
    assert_close(number_at(tool_json("evaluate uniform prices.csv"), "ips.value"), 1.5, 1e-12);
    tool_output("train prices.csv --save prices.cb");
    assert_string_equal(text_at(tool_json("choose prices.cb prices.csv"), "0.action"), "24.99");
}

static void training_can_update_a_model_in_place(void **state) {
    (void)state;
    tool_output("train first.csv --save nightly.cb");
    tool_output("train second.csv --from nightly.cb --save nightly.cb");
    assert_close(number_at(tool_json("inspect nightly.cb"), "rounds"), 1200, 0);
}

/* The half of x names the better arm, and that of y moves every reward. */
static void write_clicks(const char *path, bool clicks_first) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new("x,y,action,reward,probability\n");
    g_autoptr(GString) rest = g_string_new(NULL);
    for (int row = 0; row < 4000; row++) {
        double x = g_rand_double(random), y = g_rand_double(random);
        int arm = g_rand_boolean(random);
        bool is_click = g_rand_double(random) < 0.7 * (y > 0.5) + 0.25 * (arm == (x > 0.5));
        g_string_append_printf(clicks_first && !is_click ? rest : text, "%.3f,%.3f,%c,%d,0.5\n", x,
                               y, "ab"[arm], is_click);
    }
    write_file(path, g_string_append(text, rest->str)->str);
}

static void a_log_with_its_clicks_first_trains_as_well_as_a_shuffled_one(void **state) {
    (void)state;
    write_clicks("mixed.csv", false);
    write_clicks("sorted.csv", true);
    tool_output("train mixed.csv --save mixed.cb");
    tool_output("train sorted.csv --save sorted.cb");
    double of_mixed = number_at(tool_json("evaluate mixed.cb mixed.csv"), "snips.value");
    assert_between(of_mixed, 0.56, 0.64); /* the best is 0.6, and even play 0.475 */
    assert_close(number_at(tool_json("evaluate sorted.cb mixed.csv"), "snips.value"), of_mixed,
                 0.02);
}

static double width_of_doubly_robust(const char *training) {
    tool_output(training);
    const cJSON *judged = tool_json("evaluate judged.cb mixed.csv");
    return number_at(judged, "doubly_robust.upper") - number_at(judged, "doubly_robust.lower");
}

static void a_doubly_robust_interval_is_as_narrow_with_records_as_without(void **state) {
    (void)state;
    write_clicks("mixed.csv", false);
    double of_columns = width_of_doubly_robust("train mixed.csv --save judged.cb");
    assert_close(width_of_doubly_robust("train mixed.csv --records --save judged.cb"), of_columns,
                 0.05 * of_columns);
}

static void a_baseline_that_is_no_arm_is_pointed_out(void **state) {
    (void)state;
    write_file("rule.csv", "x,action,reward,baseline_action\n1,a,1,a\n2,b,0,a.\n3,a,1,\n");
    assert_holds(text_at(tool_json("train rule.csv --save rule.cb"), "notes.0"),
                 "the baseline \"a.\" on line 3 is none of the arms");
    assert_tool_refuses("evaluate rule.cb rule.csv", "rule.csv:3: column 4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_estimates_for_uniform_play_equal_those_worked_by_hand),
        cmocka_unit_test(a_trained_model_is_judged_at_its_true_accuracy),
        cmocka_unit_test(training_on_the_log_of_a_play_rebuilds_its_model),
        cmocka_unit_test(columns_are_matched_by_name_in_any_order),
        cmocka_unit_test(exploring_draws_afresh_unless_it_is_seeded),
        cmocka_unit_test(a_new_label_joins_in_training_and_has_no_weight_in_evaluation),
        cmocka_unit_test(a_context_column_named_like_the_logs_own_survives),
        cmocka_unit_test(continuous_actions_are_trained_judged_and_chosen_in_their_own_units),
        cmocka_unit_test(the_chances_of_a_few_points_do_not_pass_as_densities),
        cmocka_unit_test(a_model_that_a_host_saved_takes_columns_in_order),
        cmocka_unit_test(a_wrong_log_or_model_is_refused_with_the_cause),
        cmocka_unit_test(a_logs_list_of_prices_is_read_as_arms),
        cmocka_unit_test(training_can_update_a_model_in_place),
        cmocka_unit_test(a_log_with_its_clicks_first_trains_as_well_as_a_shuffled_one),
        cmocka_unit_test(a_doubly_robust_interval_is_as_narrow_with_records_as_without),
        cmocka_unit_test(a_baseline_that_is_no_arm_is_pointed_out),
    };
    return cmocka_run_group_tests(tests, train_on_shapes, leave_scratch);
}
