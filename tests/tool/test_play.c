/* cbandit play, from the command line to its files. */
#include <string.h>
#include <unistd.h>

#include "harness.h"

static void the_default_policy_learns_digits(void **state) {
    (void)state;
    const cJSON *result = tool_json("play digits.csv");
    assert_string_equal(text_at(result, "policy"), "hkucb");
    assert_close(number_at(result, "rounds"), 1797, 0);
    assert_close(number_at(result, "random_reward"), 0.1, 1e-12);
    assert_close(number_at(result, "best_fixed_reward"), 183.0 / 1797, 1e-12);
    assert_between(number_at(result, "mean_reward"), 0.8, 1);
    assert_between(number_at(result, "dictionary_size"), 10, 1797);
    assert_true(number_at(result, "microseconds_per_round") > 0);
}

static void a_numeric_target_is_a_continuous_action_unless_a_flag_says_otherwise(void **state) {
    (void)state;
    assert_holds(tool_output("play diabetes.csv"), "read as continuous");
    const cJSON *result = tool_json("play diabetes.csv");
    assert_close(number_at(result, "best_fixed_reward"), -0.2026, 1e-4);
    assert_between(number_at(result, "mean_loss"), 0.1, 0.19);
    result = tool_json("play diabetes.csv --actions discrete --policy random");
    assert_int_equal(cJSON_GetArraySize(json_at(result, "actions.labels")), 214);
}

static void a_seed_repeats_its_rounds_and_another_does_not(void **state) {
    (void)state;
    tool_output("play shapes.csv --seed 1 --shuffle --log a.csv");
    tool_output("play shapes.csv --seed 1 --shuffle --log b.csv");
    tool_output("play shapes.csv --seed 2 --shuffle --log c.csv");
    assert_string_equal(file_text("a.csv"), file_text("b.csv"));
    assert_string_not_equal(file_text("a.csv"), file_text("c.csv"));
}

static void the_report_and_the_curve_agree_with_the_log(void **state) {
    (void)state;
    const cJSON *result = tool_json("play shapes.csv --log log.csv --curve curve.csv");
    assert_holds(text_at(result, "notes.0"), "left out column \"id\"");
    const table *shapes = file_table("shapes.csv");
    const table *log = file_table("log.csv");
    const table *curve = file_table("curve.csv");
    assert_int_equal(log->row_count, 600);
    double earned = 0;
    for (size_t row = 0; row < 600; row++) {
        bool right = strcmp(table_cell(log, row, 2), table_cell(shapes, row, 3)) == 0;
        assert_close(cell_value(log, row, "reward"), right, 0);
        assert_close(cell_value(log, row, "size"), cell_value(shapes, row, "size"), 0);
        earned += right;
        if (row % 3 == 2) {
            assert_close(cell_value(curve, row / 3, "round"), (double)row + 1, 0);
            assert_close(cell_value(curve, row / 3, "mean_reward"), earned / ((double)row + 1),
                         1e-6);
        }
    }
    assert_close(number_at(result, "mean_reward"), earned / 600, 1e-12);
}

static void names_and_labels_stay_text_in_every_output(void **state) {
    (void)state;
    write_file("odd.csv", "@x,\"`touch ran` a_b^2 <&> \"\"q\"\" 'z' \\n\"\n"
                          "1.5,=1+1\n2.5,\"é,\"\"b\"\"\"\n1.5,=1+1\n2.5,-1\n");
    const cJSON *result = tool_json("play odd.csv --plot odd.svg --log log.csv --save odd.cb");
    assert_string_equal(text_at(result, "actions.labels.1"), "=1+1");
    assert_string_equal(text_at(result, "actions.labels.2"), "é,\"b\"");
    assert_holds(file_text("odd.svg"), "`touch ran` a_b^2 &lt;&amp;> \"q\" 'z' \\n");
    assert_int_not_equal(access("ran", F_OK), 0);

    g_autoptr(GString) longer = g_string_new(file_text("odd.csv"));
    for (int i = 0; i < 40; i++) {
        g_string_append(longer, "1.5,=1+1\n");
    }
    write_file("odd.csv", longer->str);
    tool_output("play odd.csv --policy random --log log.csv");
    assert_holds(file_text("log.csv"), "'@x,action");
    assert_holds(file_text("log.csv"), ",'=1+1,");
    assert_holds(file_text("log.csv"), ",-1,");
    assert_null(strstr(file_text("log.csv"), ",=1+1"));
    const cJSON *trained = tool_json("train log.csv --save odd.cb");
    assert_true(
        cJSON_Compare(json_at(trained, "actions.labels"), json_at(result, "actions.labels"), true));
    assert_holds(tool_output("choose odd.cb odd.csv"), "\n'=1+1,");
}

static void an_input_is_never_written_over(void **state) {
    (void)state;
    const char *before = file_text("shapes.csv");
    assert_int_equal(symlink("shapes.csv", "link.csv"), 0);
    assert_tool_refuses("play shapes.csv --log shapes.csv", "it is the input");
    assert_tool_refuses("play shapes.csv --save ./link.csv", "it is the input");
    assert_tool_refuses("play shapes.csv --log new.csv --curve ./new.csv", "two outputs");
    assert_string_equal(file_text("shapes.csv"), before);
}

static void outputs_are_checked_before_the_table_is_read(void **state) {
    (void)state;
    assert_tool_refuses("play absent.csv --curve nowhere/c.csv", "cannot write nowhere/c.csv");
    assert_tool_refuses("play absent.csv --save .", "cannot write .");
    assert_tool_refuses("play absent.csv --plot p.png", "SVG");
}

static void a_full_disk_is_reported(void **state) {
    (void)state;
    assert_tool_refuses("play shapes.csv --policy random --log /dev/full", "No space left");
    assert_tool_refuses("play shapes.csv --policy random --rounds 2 --curve /dev/full",
                        "No space left");
}

static void a_wrong_command_line_names_its_fault(void **state) {
    (void)state;
    assert_tool_refuses("", "Usage");
    assert_tool_refuses("plya shapes.csv", "no command \"plya\"");
    assert_tool_refuses("play", "expected TABLE");
    assert_tool_refuses("play absent.csv", "cannot read absent.csv");
    assert_tool_refuses("play shapes.csv --seed -1", "whole number");
    assert_tool_refuses("play shapes.csv --set lamda=1", "lambda");
    assert_tool_refuses("play shapes.csv --policy ekcub", "ekucb");
    assert_tool_refuses("play shapes.csv --target lable", "\"colour\", \"label\"");
}

static void help_lists_every_option_of_the_library(void **state) {
    (void)state;
    const char *help = tool_output("play --help");
    for (size_t i = 0; i < cb_option_count(); i++) {
        g_autofree char *entry = g_strdup_printf("\n  %s ", cb_option_name(i));
        if (cb_algorithm_takes("auto", cb_option_name(i))) {
            assert_holds(help, entry);
        }
    }
    assert_holds(help, "\n  lambda ");
}

static void a_table_sorted_by_its_target_gets_a_warning(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("label\n");
    for (int row = 0; row < 60; row++) {
        g_string_append(text, row < 30 ? "b\n" : "a\n");
    }
    write_file("sorted.csv", text->str);
    assert_holds(run_tool("play sorted.csv").err, "--shuffle");
    assert_null(strstr(run_tool("play sorted.csv --shuffle").err, "--shuffle"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_policy_learns_digits),
        cmocka_unit_test(a_numeric_target_is_a_continuous_action_unless_a_flag_says_otherwise),
        cmocka_unit_test(a_seed_repeats_its_rounds_and_another_does_not),
        cmocka_unit_test(the_report_and_the_curve_agree_with_the_log),
        cmocka_unit_test(names_and_labels_stay_text_in_every_output),
        cmocka_unit_test(an_input_is_never_written_over),
        cmocka_unit_test(outputs_are_checked_before_the_table_is_read),
        cmocka_unit_test(a_full_disk_is_reported),
        cmocka_unit_test(a_wrong_command_line_names_its_fault),
        cmocka_unit_test(help_lists_every_option_of_the_library),
        cmocka_unit_test(a_table_sorted_by_its_target_gets_a_warning),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
