/* Knobs, limits and known values in logs, and those and ladders in a journal's export. */
#include <string.h>

#include "harness.h"
#include "support/codec.h"

/* A level applies only to zip. Level 9 pays 3, and is always late. */
static void write_settings(void) {
    g_autoptr(GString) text =
        g_string_new("size,codec,level,baseline_codec,baseline_level,late,reward,probability\n");
    for (int row = 0; row < 100; row++) {
        g_string_append_printf(text,
                               "%d,none,,zip,1,no,0,0.5\n%d,none,,zip,1,,0,0.5\n"
                               "%d,zip,1,zip,1,no,2,0.25\n%d,zip,9,zip,1,yes,3,0.25\n",
                               row, row, row, row);
    }
    write_file("settings.csv", text->str);
}

static void columns_become_knobs_with_their_conditions(void **state) {
    (void)state;
    write_settings();
    const cJSON *result =
        tool_json("train settings.csv --knob level --knob codec --ignore late --save knobs.cb");
    assert_close(number_at(result, "context_dim"), 1, 0);
    result = tool_json("inspect knobs.cb");
    assert_close(number_at(result, "actions.knobs.0.levels.1"), 9, 0);
    assert_string_equal(text_at(result, "actions.knobs.0.when.codec"), "zip");
    assert_string_equal(text_at(result, "actions.knobs.1.choice.0"), "none");
    assert_holds(tool_output("inspect knobs.cb"), "levels [1,9], where codec is zip");
    write_file("new.csv", "size\n50\n");
    assert_holds(tool_output("choose knobs.cb new.csv"),
                 "level,codec,predicted_reward,line\n9,zip,");
    assert_close(number_at(tool_json("evaluate knobs.cb settings.csv"), "difference.ips.value"),
                 3 - 2, 1e-9);

    write_file("other.csv", "size,codec,level,reward\n1,lz,,0\n");
    assert_tool_refuses("train other.csv --from knobs.cb --save x.cb", "not one of the knob's");
    write_file("other.csv", "size,codec,level,reward\n1,zip,5,0\n");
    assert_tool_refuses("train other.csv --from knobs.cb --save x.cb", "knob \"level\"");
    write_file("gaps.csv", "size,codec,level,reward\n1,zip,5,0\n2,zip,,1\n3,lz,,1\n");
    assert_tool_refuses("train gaps.csv --knob codec --knob level --save x.cb", "gaps.csv:3");
    assert_tool_refuses("train gaps.csv --knob speed --save x.cb", "speed");
    assert_tool_refuses("choose knobs.cb new.csv --scores", "too many");
}

static void a_column_with_a_limit_is_an_outcome_and_no_context(void **state) {
    (void)state;
    write_settings();
    const cJSON *result =
        tool_json("train settings.csv --knob codec --knob level --limit late=0.4 --save l.cb");
    assert_close(number_at(result, "context_dim"), 1, 0);
    assert_close(number_at(result, "limits.0.mean"), 1.0 / 3, 1e-9);
    tool_output("train settings.csv --from l.cb --limit late=0.5 --save l.cb");
    assert_close(number_at(tool_json("inspect l.cb"), "limits.0.most"), 0.5, 0);
    assert_tool_refuses("train settings.csv --from l.cb --limit lost=1 --save x.cb", "lost");
    assert_tool_refuses("train settings.csv --from l.cb --limit late --save x.cb", "late=0.02");
}

static void known_columns_count_at_once(void **state) {
    (void)state;
    g_autoptr(GString) text =
        g_string_new("x,known_reward_a,known_reward_b,known_spend_a,known_spend_b,action,reward\n");
    for (int row = 0; row < 100; row++) {
        g_string_append_printf(text, "%d,0,-1,1,3,a,2\n%d,0,-1,1,3,b,3\n", row, row);
    }
    write_file("fees.csv", text->str);
    const cJSON *result = tool_json("train fees.csv --limit spend=9 --save fees.cb");
    assert_close(number_at(result, "context_dim"), 1, 0);
    assert_close(number_at(result, "limits.0.mean"), 2, 1e-9);
    write_file("new.csv", "x,known_reward_a,known_reward_b\n5,0,-1\n5,0,-3\n");
    tool_output("choose fees.cb new.csv --output chosen.csv");
    assert_holds(file_text("chosen.csv"), "line\nb,");
    assert_holds(file_text("chosen.csv"), "\na,");
    write_file("new.csv", "x,known_reward_a\n5,0\n");
    assert_tool_refuses("choose fees.cb new.csv", "no column \"known_reward_b\"");
}

static void write_journal(const char *folder, bool has_knobs) {
    cb_space *space = has_knobs ? make_codec() : NULL;
    assert_ok(has_knobs ? cb_space_set_start(space, (double[]){0, 2, 1, 0}, CODEC_KNOBS)
                        : cb_space_create_price(1, 1, 10, &space));
    cb_policy *policy = make_policy("auto", space, "seed=1");
    cb_decision *decision = make_decision(policy);
    cb_service *service = NULL;
    assert_ok(cb_policy_set_limit(policy, "late", 0.75));
    assert_ok(cb_service_open(policy, folder, NULL, &service));
    for (int round = 0; round < 60; round++) {
        if (has_knobs) {
            assert_ok(cb_decision_offer_range(decision, (double[]){4, 0, 1, 0},
                                              (double[]){16, 2, 3, 1}, CODEC_KNOBS));
            assert_ok(cb_decision_offer_baseline(decision, 0, (double[]){0, 1, 0, 0}, CODEC_KNOBS));
        } else {
            assert_ok(cb_decision_offer_actions(decision, (double[]){3, 5}, 2, 1));
            assert_ok(cb_decision_offer_baseline(decision, 1, NULL, 0));
            assert_ok(cb_decision_offer_known(decision, "late", round % 2 ? NULL : (double[]){0, 1},
                                              round % 2 ? 0 : 2));
        }
        g_autofree char *id = g_strdup_printf("%d", round);
        assert_ok(cb_service_choose(service, id, 0, &(double){round % 7}, 1, decision));
        assert_ok(round % 3 ? cb_service_set_outcome(service, id, "late", round % 5 == 0) : CB_OK);
        const double *action = cb_decision_action(decision);
        assert_ok(
            cb_service_reward(service, id, has_knobs ? codec_reward(action) : round % 2 * *action));
    }
    assert_ok(cb_service_step(service, 1));
    cb_service_destroy(service);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void an_export_trains_the_same_model_as_its_journal(void **state) {
    (void)state;
    if (!HAVE_JOURNAL) {
        skip();
    }
    for (int has_knobs = 0; has_knobs < 2; has_knobs++) {
        write_journal("served", has_knobs);
        tool_output("export served --output rounds.csv");
        tool_output("export served --json --output rounds.json");
        assert_holds(file_text("rounds.json"),
                     has_knobs ? "\"baseline\":{\"codec\":\"lz\"}" : "\"ladder\":[3,5]");
        assert_holds(file_text("rounds.json"), "\"outcomes\":{\"late\":1}");
        static const char *const sources[] = {"served", "rounds.csv", "rounds.json"};
        g_autoptr(GBytes) first = NULL;
        for (size_t i = 0; i < COUNT(sources); i++) {
            g_autofree char *command = g_strdup_printf("train %s --save again.cb", sources[i]);
            assert_close(number_at(tool_json(command), "limits.0.most"), 0.75, 0);
            char *bytes = NULL;
            gsize size = 0;
            assert_true(g_file_get_contents("again.cb", &bytes, &size, NULL));
            g_autoptr(GBytes) model = g_bytes_new_take(bytes, size);
            first = first ? first : g_bytes_ref(model);
            assert_true(g_bytes_equal(first, model));
        }
        tool_output("evaluate again.cb rounds.csv --against logger");
        assert_int_equal(rename("served", has_knobs ? "knobs" : "ladders"), 0);
    }
}

static void a_knob_with_lookalike_values_or_with_none_is_pointed_out(void **state) {
    (void)state;
    write_file("slips.csv", "size,codec,level,reward\n1,zip,,0\n2,Zip,,1\n3,lz,,1\n");
    assert_holds(run_tool("train slips.csv --knob codec --save x.cb").err,
                 "both \"zip\" and \"Zip\"");
    assert_tool_refuses("train slips.csv --knob level --save x.cb", "\"level\" has no values");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_become_knobs_with_their_conditions),
        cmocka_unit_test(a_column_with_a_limit_is_an_outcome_and_no_context),
        cmocka_unit_test(known_columns_count_at_once),
        cmocka_unit_test(an_export_trains_the_same_model_as_its_journal),
        cmocka_unit_test(a_knob_with_lookalike_values_or_with_none_is_pointed_out),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
