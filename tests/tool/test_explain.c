/* cbandit choose --explain. */
#include "harness.h"

/* Arm a pays 3 x - y and arm b nothing, and the medians are 0. */
static void a_numbers_effect_is_what_it_adds_beyond_its_usual_value(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("noise,y,x,action,reward\n");
    for (int row = 0; row < 540; row++) {
        int x = row % 3 - 1;
        int y = row / 3 % 3 - 1;
        bool plays_a = row / 27 % 2;
        g_string_append_printf(text, "%d,%d,%d,%s,%d\n", row / 9 % 3 - 1, y, x, plays_a ? "a" : "b",
                               plays_a ? 3 * x - y : 0);
    }
    write_file("linear.csv", text->str);
    tool_output("train linear.csv --policy linucb --set adapt=off --save linear.cb");
    write_file("asked.csv", "x,y,noise\n-1,-1,-1\n\n1,1,1\n");
    const cJSON *result = tool_json("choose linear.cb asked.csv --explain 4");
    assert_string_equal(text_at(result, "chosen.action"), "a");
    assert_string_equal(text_at(result, "runner_up.action"), "b");
    assert_close(number_at(result, "lead"), 2, 0.05);
    assert_string_equal(text_at(result, "fields.0.name"), "x");
    assert_close(number_at(result, "fields.0.effect"), 3, 0.05);
    assert_string_equal(text_at(result, "fields.0.action_without"), "b");
    assert_close(number_at(result, "fields.1.effect"), -1, 0.05);
    assert_close(number_at(result, "fields.2.effect"), 0, 0.05);
    assert_tool_refuses("choose linear.cb asked.csv --explain 3", "the next starts on line 4");

    cb_policy *policy = NULL;
    assert_ok(cb_policy_load_file("linear.cb", &policy));
    assert_ok(cb_policy_set_note(policy, ""));
    assert_ok(cb_policy_save_file(policy, "host.cb"));
    cb_policy_destroy(policy);
    write_file("plain.csv", "noise,y,x\n0,0,1\n0,0,0\n");
    assert_close(number_at(tool_json("choose host.cb plain.csv --explain 2"), "fields.0.effect"),
                 1.5, 0.05);
}

static void the_category_that_decides_comes_first(void **state) {
    (void)state;
    /* Without a floor, play may never try "small" on red, and then cannot know that it fails. */
    tool_output("play shapes.csv --set floor=0.3 --save shapes.cb");
    write_file("asked.csv", "size,colour\n2,red\n");
    const cJSON *result = tool_json("choose shapes.cb asked.csv --explain 2");
    assert_string_equal(text_at(result, "chosen.action"), "stop");
    assert_string_equal(text_at(result, "fields.0.name"), "colour");
    assert_true(number_at(result, "fields.0.effect") > 0.2);
}

static void the_fields_of_candidates_are_weighed_too(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("event,stars,box,reward\n");
    for (int round = 0; round < 300; round++) {
        g_string_append_printf(text, "%d,%d,b%d,%d\n%d,2,b2,\n", round, round % 5, round % 2,
                               round % 5, round);
    }
    write_file("items.csv", text->str);
    tool_output("train items.csv --save items.cb");
    write_file("offer.csv", "event,stars,box\nA,1,b0\nA,4,b1\n");
    const cJSON *result = tool_json("choose items.cb offer.csv --explain 2");
    assert_string_equal(text_at(result, "chosen.action"), "2");
    assert_string_equal(text_at(result, "fields.0.name"), "stars");
    assert_true(cJSON_IsTrue(json_at(result, "fields.0.of_candidates")));
    assert_close(number_at(result, "fields.0.effect"), 3, 0.5);
}

static void a_field_moves_a_continuous_action_in_its_own_units(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("x,target\n");
    for (int row = 0; row < 808; row++) {
        g_string_append_printf(text, "%g,%g\n", row * 37 % 101 / 100.0,
                               100.5 + row * 37 % 101 / 2.0);
    }
    write_file("doses.csv", text->str);
    tool_output("play doses.csv --save doses.cb");
    write_file("patient.csv", "x\n0.9\n");
    assert_close(number_at(tool_json("choose doses.cb patient.csv --explain 2"), "fields.0.effect"),
                 20, 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_numbers_effect_is_what_it_adds_beyond_its_usual_value),
        cmocka_unit_test(the_category_that_decides_comes_first),
        cmocka_unit_test(the_fields_of_candidates_are_weighed_too),
        cmocka_unit_test(a_field_moves_a_continuous_action_in_its_own_units),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
