/* cbandit compare, on tables and environments. */
#include "harness.h"

static void means_and_errors_are_those_of_the_separate_runs(void **state) {
    (void)state;
    double a =
        number_at(tool_json("play shapes.csv --policy linucb --shuffle --seed 4"), "mean_reward");
    double b =
        number_at(tool_json("play shapes.csv --policy linucb --shuffle --seed 5"), "mean_reward");
    const cJSON *result = tool_json("compare shapes.csv --policy linucb --seeds 2 --seed 4");
    assert_close(number_at(result, "policies.0.mean_reward"), (a + b) / 2, 1e-12);
    assert_close(number_at(result, "policies.0.mean_reward_error"), fabs(a - b) / 2, 1e-12);
    assert_close(number_at(result, "policies.0.regret"), 600 * (1 - (a + b) / 2), 1e-9);
}

static void a_learner_beats_random_play_on_an_environment(void **state) {
    (void)state;
    const cJSON *result = tool_json("compare --env chessboard --policy ekucb,random --seeds 2 "
                                    "--rounds 500 --plot p.svg --curve c.csv");
    assert_true(number_at(result, "policies.0.regret") <
                number_at(result, "policies.1.regret") / 2);
    assert_holds(file_text("p.svg"), "ekucb");
    const table *curves = file_table("c.csv");
    assert_close(cell_value(curves, curves->row_count - 1, "regret"),
                 number_at(result, "policies.1.regret"), 1e-2);
}

static void the_default_beats_random_play_on_the_market_and_the_controller(void **state) {
    (void)state;
    const char *environments[] = {"market", "controller"};
    for (size_t i = 0; i < COUNT(environments); i++) {
        g_autofree char *line = g_strdup_printf(
            "compare --env %s --policy auto,random --seeds 1 --rounds 300 --plot p.svg",
            environments[i]);
        const cJSON *result = tool_json(line);
        assert_true(number_at(result, "policies.0.regret") <
                    number_at(result, "policies.1.regret") / 2);
        assert_holds(file_text("p.svg"), environments[i]);
    }
}

static void shared_options_reach_those_that_take_them_and_own_ones_win(void **state) {
    (void)state;
    const cJSON *result =
        tool_json("compare --env chessboard --seeds 1 --rounds 200 --set max_dictionary=3 "
                  "--policy 'ekucb,ekucb max_dictionary=5,linucb'");
    assert_between(number_at(result, "policies.0.dictionary_size"), 1, 3);
    assert_between(number_at(result, "policies.1.dictionary_size"), 4, 5);
    assert_true(cJSON_IsNull(json_at(result, "policies.2.regret_error")));
}

static void a_wrong_comparison_is_refused_before_it_starts(void **state) {
    (void)state;
    assert_tool_refuses("compare", "either a table or --env");
    assert_tool_refuses("compare shapes.csv --env bump", "either a table or --env");
    assert_tool_refuses("compare --env chesboard", "chessboard");
    assert_tool_refuses("compare shapes.csv --policy linucb --set mu=1", "none of the policies");
    assert_tool_refuses("compare shapes.csv --set seed=1", "--seed");
    assert_tool_refuses("compare --env bump --target x", "do not apply");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(means_and_errors_are_those_of_the_separate_runs),
        cmocka_unit_test(a_learner_beats_random_play_on_an_environment),
        cmocka_unit_test(the_default_beats_random_play_on_the_market_and_the_controller),
        cmocka_unit_test(shared_options_reach_those_that_take_them_and_own_ones_win),
        cmocka_unit_test(a_wrong_comparison_is_refused_before_it_starts),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
