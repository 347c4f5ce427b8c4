/* Costs, weights, tables of every action's outcome, and the scores of a choice. */
#include <string.h>

#include "harness.h"

/* Small inputs take 1 by insertion and 3 by merging; large ones 9 and 5. */
static void write_times(void) {
    g_autoptr(GString) table_text = g_string_new("size,time_insert,time_merge\n");
    g_autoptr(GString) log_text = g_string_new("size,action,latency,probability\n");
    for (int row = 0; row < 400; row++) {
        int times[] = {row % 2 ? 9 : 1, row % 2 ? 5 : 3};
        int action = row / 2 % 2;
        g_string_append_printf(table_text, "%d,%d,%d\n", 10 + row % 2 * 90, times[0], times[1]);
        g_string_append_printf(log_text, "%d,%s,%d,0.5\n", 10 + row % 2 * 90,
                               action ? "merge" : "insert", times[action]);
    }
    write_file("times.csv", table_text->str);
    write_file("timed.csv", log_text->str);
    write_file("sizes.csv", "size\n10\n100\n");
}

static void assert_picks_the_quicker(const char *arguments) {
    const cJSON *chosen = tool_json(arguments);
    assert_string_equal(text_at(chosen, "0.action"), "insert");
    assert_string_equal(text_at(chosen, "1.action"), "merge");
    assert_close(number_at(chosen, "1.predicted_cost"), 5, 0.5);
}

static void a_cost_is_kept_low_and_shown_in_its_own_units(void **state) {
    (void)state;
    write_times();
    const cJSON *trained = tool_json("train timed.csv --reward latency --minimize --save quick.cb");
    assert_close(number_at(trained, "logged_cost"), 4.5, 1e-12);
    tool_output("train timed.csv --from quick.cb --save quick.cb");
    assert_picks_the_quicker("choose quick.cb sizes.csv");
    const cJSON *judged = tool_json("evaluate quick.cb timed.csv");
    assert_close(number_at(judged, "snips.value"), 3, 1e-9);
    assert_between(3, number_at(judged, "snips.lower"), number_at(judged, "snips.upper"));
    assert_tool_refuses("train timed.csv --from quick.cb --maximize --save x.cb",
                        "learned to minimize");
}

static void a_column_named_like_a_cost_is_not_maximised_unasked(void **state) {
    (void)state;
    const char *costs[] = {"cost", "Loss", "latency_ms", "solveTime", "p99 latency"};
    const char *rewards[] = {"neg_cost", "lifetime_value", "items", "time_saved"};
    for (size_t i = 0; i < COUNT(costs) + COUNT(rewards); i++) {
        const char *name = i < COUNT(costs) ? costs[i] : rewards[i - COUNT(costs)];
        g_autofree char *text = g_strdup_printf("action,%s,probability\na,1,0.5\nb,3,0.5\n", name);
        g_autofree char *line = g_strdup_printf("evaluate uniform named.csv --reward '%s'", name);
        write_file("named.csv", text);
        if (i < COUNT(costs)) {
            assert_tool_refuses(line, "give --minimize");
        } else {
            assert_close(number_at(tool_json(line), "logged_reward"), 2, 0);
        }
    }
    write_file("named.csv", "action,cost\na,1\nb,3\n");
    assert_close(number_at(tool_json("train named.csv --maximize --save x.cb"), "logged_reward"), 2,
                 0);
    assert_close(number_at(tool_json("train named.csv --minimise --save x.cb"), "logged_cost"), 2,
                 0);
}

/* Arm a pays in half of its rows, but each failure stands for nine. Arm b always pays 0.3. */
static void a_weight_makes_a_row_count_as_so_many(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("action,reward,weight,probability\n");
    for (int row = 0; row < 100; row++) {
        g_string_append(text, "a,1,1,0.5\na,0,9,0.5\nb,0.3,10,0.5\nb,50,0,0.5\n");
    }
    write_file("weighted.csv", text->str);
    assert_holds(run_tool("train weighted.csv --save x.cb").err, "name it with --weight");
    const cJSON *trained = tool_json("train weighted.csv --weight weight --save weighted.cb");
    assert_close(number_at(trained, "logged_reward"), 0.2, 1e-12);
    assert_close(number_at(trained, "context_dim"), 0, 0);
    const cJSON *scores = tool_json("choose weighted.cb weighted.csv --scores");
    assert_close(number_at(scores, "0.predicted_reward"), 0.1, 0.05);
    assert_close(number_at(scores, "1.chosen"), 1, 0);
    assert_close(number_at(tool_json("evaluate weighted.cb weighted.csv"), "ips.value"), 0.3,
                 1e-12);
    write_file("named.csv", "Action,Reward,Round Weight\na,1,3\nb,0,1\n");
    assert_close(number_at(tool_json("train named.csv --save x.cb"), "logged_reward"), 0.75, 0);
    write_file("wrong.csv", "action,reward,w\na,1,1\nb,0,-2\n");
    assert_tool_refuses("train wrong.csv --weight w --save x.cb", "wrong.csv:3: column 3");
}

static void a_table_of_outcomes_is_played_and_compared(void **state) {
    (void)state;
    write_times();
    assert_holds(run_tool("play times.csv --policy random").err, "--outcomes 'time_*'");
    assert_tool_refuses("play times.csv --outcomes 'time_*'", "give --minimize");
    const cJSON *played =
        tool_json("play times.csv --outcomes 'time_*' --minimize --save played.cb");
    assert_close(number_at(played, "context_dim"), 1, 0);
    assert_close(number_at(played, "random_cost"), 4.5, 1e-12);
    assert_close(number_at(played, "best_fixed_cost"), 4, 1e-12);
    assert_string_equal(text_at(played, "best_fixed_action"), "merge");
    assert_close(number_at(played, "best_cost"), 3, 1e-12);
    assert_between(number_at(played, "mean_cost"), 3, 3.5);
    assert_close(number_at(played, "regret"), 400 * (number_at(played, "mean_cost") - 3), 1e-9);
    assert_picks_the_quicker("choose played.cb sizes.csv");

    assert_holds(tool_output("play times.csv --outcomes 'Time *' --minimize"), "2 arms");
    const cJSON *compared = tool_json("compare times.csv --outcomes time_insert --outcomes "
                                      "time_merge --minimize --policy auto,random --seeds 2");
    assert_between(number_at(compared, "policies.0.mean_cost"), 3, 3.5);
    assert_close(number_at(compared, "policies.1.mean_cost"), 4.5, 0.4);

    tool_output("play times.csv --outcomes 'time_*' --minimize --policy random --log rounds.csv");
    assert_close(number_at(tool_json("evaluate played.cb rounds.csv"), "snips.value"), -3, 0.4);
}

static void a_missing_outcome_is_the_worst_and_a_row_of_them_is_left_out(void **state) {
    (void)state;
    write_file("gaps.csv", "x,svm,tree\n1.5,0.9,\n2.5,,\n3.5,0.5,0.7\n");
    const cJSON *played = tool_json("play gaps.csv --outcomes svm --outcomes tree --policy random");
    assert_close(number_at(played, "rows"), 2, 0);
    assert_close(number_at(played, "random_reward"), (0.9 + 0.5 + 0.5 + 0.7) / 4, 1e-12);
    assert_tool_refuses("play gaps.csv --outcomes svm", "names 1 column");
    assert_tool_refuses("play gaps.csv --outcomes 'score_*'", "no column \"score_*\"");
    assert_tool_refuses("play gaps.csv --minimize", "go with --outcomes");
}

static void scores_give_every_action_and_mark_the_choice(void **state) {
    (void)state;
    write_times();
    tool_output("train timed.csv --reward latency --minimize --save quick.cb");
    tool_output("choose quick.cb sizes.csv --scores --keep size --output scores.csv");
    const table *scores = file_table("scores.csv");
    const double times[] = {1, 3, 9, 5};
    assert_int_equal(scores->row_count, COUNT(times));
    for (size_t row = 0; row < COUNT(times); row++) {
        assert_string_equal(table_cell(scores, row, 1), row % 2 ? "merge" : "insert");
        assert_close(cell_value(scores, row, "predicted_cost"), times[row], 0.5);
        assert_close(cell_value(scores, row, "chosen"), row == 0 || row == 3, 0);
        assert_close(cell_value(scores, row, "size"), row < 2 ? 10 : 100, 0);
    }
}

static void the_scores_of_a_continuous_action_span_its_range(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("action,reward\n");
    for (int row = 0; row < 505; row++) {
        double action = row * 37 % 101 / 10.0;
        g_string_append_printf(text, "%g,%g\n", action, -(action - 3) * (action - 3));
    }
    write_file("curve.csv", text->str);
    tool_output("train curve.csv --save curve.cb");
    write_file("one.csv", "name\nx\n");
    const cJSON *scores = tool_json("choose curve.cb one.csv --scores");
    assert_int_equal(cJSON_GetArraySize(scores), 12);
    assert_close(number_at(scores, "0.action"), 3, 1);
    assert_close(number_at(scores, "8.action"), 7, 1e-12);
    assert_close(number_at(scores, "8.predicted_reward"), -16, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cost_is_kept_low_and_shown_in_its_own_units),
        cmocka_unit_test(a_column_named_like_a_cost_is_not_maximised_unasked),
        cmocka_unit_test(a_weight_makes_a_row_count_as_so_many),
        cmocka_unit_test(a_table_of_outcomes_is_played_and_compared),
        cmocka_unit_test(a_missing_outcome_is_the_worst_and_a_row_of_them_is_left_out),
        cmocka_unit_test(scores_give_every_action_and_mark_the_choice),
        cmocka_unit_test(the_scores_of_a_continuous_action_span_its_range),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
