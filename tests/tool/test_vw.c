/* Vowpal Wabbit's logs: their events, and the tool on them. */
#include <string.h>

#include "harness.h"
#include "vw/vw.h"

/* The first event as "action cost probability" or "gap N", then each feature. */
static void assert_event(vw_format format, const char *text, const char *expected) {
    failure why = {""};
    text_input *lines = input_of_bytes("t.vw", text, strlen(text), &why);
    vw_event event = vw_event_create();
    g_autoptr(GString) shown = g_string_new(NULL);
    if (!vw_read(&event, lines, format, &why)) {
        assert_holds(why.text, expected);
    } else {
        if (event.gap == VW_LABELLED) {
            g_string_printf(shown, "%g %g %g", event.action, event.cost, event.probability);
        } else {
            g_string_printf(shown, "gap %d", event.gap);
        }
        for (size_t i = 0; i < event.features->len; i++) {
            const vw_feature *item = &g_array_index(event.features, vw_feature, i);
            g_string_append_printf(shown, " %zu%s:%s%g", item->owner, item->key,
                                   item->text ? item->text : "", item->value);
        }
        assert_string_equal(shown->str, expected);
    }
    vw_event_free(&event);
    input_close(lines);
}

static void text_is_parsed_as_vw_parses_it(void **state) {
    (void)state;
    assert_event(VW_CB, "2:-1:0.5 |a b | a b", "2 -1 0.5 0a^b:1 0^a:1 0^b:1");
    assert_event(VW_CB, "1 3:0:1 4 'tag|n:2 x:1.5 :4 c:red c=red",
                 "3 0 1 0n^x:3 0n^#0:8 0n^c:red1 0n^c=red:2");
    assert_event(VW_CB, "dropped\t1:1:0.5 | zip:10001", "1 1 0.5 0^zip:10001");
    assert_event(VW_CA, "ca -1.5:2:4 pdf -2:0:0.5 chosen_action 1 | a", "-1.5 2 4 0^a:1");
    assert_event(VW_CB, "1:1 | a", "gap 2 0^a:1");
    assert_event(VW_CB, "1:1:0.5| a", "gap 3 0^a:1");
    assert_event(VW_CB_ADF, "shared | u\n| a\n7:1:0.25 | b\n\n| next",
                 "2 1 0.25 0^u:1 1^a:1 2^b:1");
}

static void what_vw_would_misread_is_refused_with_its_line(void **state) {
    (void)state;
    assert_event(VW_CB, "\n1:1:1.5 | a", "t.vw:2: the probability");
    assert_event(VW_CB, "1:high:0.5 | a", "the cost is not a number");
    assert_event(VW_CB, "-1:1:0.5 | a", "is no action");
    assert_event(VW_CA, "ca low:1:0.5 | a", "is no action");
    assert_event(VW_CB, "1:1:0.5 | a:nan", "no finite number");
    assert_event(VW_CB_ADF, "0:1:0.5 | a\n0:1:0.5 | b", "t.vw:2: a second action");
    assert_event(VW_CB_ADF, "| a\nshared | b", "after a blank line");
    assert_event(VW_DSJSON, "{\"c\":\n{}", "t.vw:1: the JSON breaks");
    assert_event(VW_DSJSON, "[\n{\"c\":{}}]", "a JSON array");
    assert_event(VW_DSJSON,
                 "{\"_label_cost\":0,\"_labelIndex\":1,\"a\":[1],\"c\":{\"_multi\":[{}]}}",
                 "_labelIndex");
}

static void dsjson_is_parsed_as_vw_parses_it(void **state) {
    (void)state;
    assert_event(VW_DSJSON,
                 "{\"_label_cost\":-1,\"_label_probability\":0.8,\"_label_Action\":1,"
                 "\"_labelIndex\":1,\"a\":[2,1],\"p\":[0.8,0.2],\"c\":{\"u\":{\"v\":{\"n\":\"3\"}},"
                 "\"t\":true,\"f\":false,\"_x\":1,\"_multi\":[{\"e\":[5,6]},{\"_text\":\"a b\"}]}}",
                 "2 -1 0.8 0v^n:31 0^t:1 1e^#0:5 1e^#1:6 2^a:1 2^b:1");
    assert_event(VW_DSJSON, "{\"_skipLearn\":true,\"c\":{\"_multi\":[{}]}}", "gap 4");
    assert_event(VW_DSJSON, "{\"EventId\":\"e\",\"v\":1}", "gap 6");
}

static void the_first_lines_tell_the_format(void **state) {
    (void)state;
    const struct {
        const char *head;
        vw_format format;
    } cases[] = {
        {"1:0:0.5 | a\n2:1:0.5 | b\n\n", VW_CB},
        {"1 2:-1:1e-3 3 tag|n a,b\n", VW_CB},
        {"0:0:0.5 | a\n1:1:0.5 | b\n", VW_CB},
        {"0:0:0.5 | a\n\n1:1:0.5 | b\n\n", VW_CB},
        {"1:0:0.5 | a\n| b\n2:1:0.5 | c\n| d\n\n", VW_CB},
        {"ca 1.5:0:0.1 | a\n", VW_CA},
        {"| a b\n| c\n", VW_CB},
        {"1 2 |u age:3\n", VW_CB},
        {"shared |u a\n|i b\n", VW_CB_ADF},
        {"|i a\n2:1:0.5 |i b\n\n", VW_CB_ADF},
        {"0:1:0.5 | a\n| b\n", VW_CB_ADF},
        {"{\"c\":{}}\n", VW_DSJSON},
        {"[\n {\"c\":{}}\n", VW_DSJSON},
        {"a|b|label\n1|2|x\n", VW_NONE},
        {"|first name|label\n0|x y|z\n", VW_NONE},
        {"| a | b |\n| 1 | 2 |\n", VW_NONE},
        {"1 | 2 | x\n", VW_NONE},
        {"time | n\n12:30:01 | 4\n", VW_NONE},
        {"shared | label\n1 | x\n", VW_NONE},
        {"{a},b\n1,2\n", VW_NONE},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        failure why;
        text_input *lines = input_of_bytes("t.vw", cases[i].head, strlen(cases[i].head), &why);
        vw_format format = vw_starts_file(cases[i].head) ? VW_CB : VW_NONE;
        assert_true(format == VW_NONE || vw_find_format(lines, &format, &why));
        input_close(lines);
        if (format != cases[i].format) {
            fail_msg("%s is taken as format %d", cases[i].head, format);
        }
    }
}

/* Action 1 costs -1 where x is above 0.5 and action 2 elsewhere. Like VW, it writes no 0. */
static void write_log(const char *path, vw_format format, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int row = 0; row < 400; row++) {
        bool high = g_rand_boolean(random);
        int action = g_rand_int_range(random, 1, 3);
        int cost = -((action == 1) == high);
        g_autofree char *label = g_strdup_printf("%d:%d:0.5", action, cost);
        if (format == VW_CB) {
            g_string_append_printf(text, "%s |u %s\n", label, high ? "x:0.9" : "");
        } else if (format == VW_CB_ADF) {
            g_string_append_printf(text, "shared |u %s\n%s |i one\n%s |i two\n\n",
                                   high ? "x:0.9" : "", action == 1 ? label : "",
                                   action == 2 ? label : "");
        } else {
            g_string_append_printf(
                text,
                "{\"_label_cost\":%d,\"_label_probability\":0.5,\"_labelIndex\":%d,"
                "\"a\":[%d,%d],\"c\":{\"u\":{\"x\":%g},\"_multi\":[{\"i\":{\"one\":1}},"
                "{\"i\":{\"two\":1}}]}}\n",
                cost, action - 1, action, 3 - action, high ? 0.9 : 0);
        }
    }
    write_file(path, text->str);
}

static void each_format_trains_a_model_that_is_judged_and_chooses(void **state) {
    (void)state;
    write_file("arms.vw", "'p |u x:0.9\n'q |u\n");
    write_file("candidates.vw",
               "shared 'p |u x:0.9\n|i one\n|i two\n\nshared 'q |u\n|i one\n|i two\n");
    for (vw_format format = VW_CB; format <= VW_DSJSON; format++) {
        write_log("early.vw", format, 1);
        write_log("late.vw", format, 2);
        assert_between(number_at(tool_json("train early.vw --save vw.cb"), "logged_reward"), 0.4,
                       0.6);
        assert_close(number_at(tool_json("evaluate vw.cb late.vw"), "snips.value"), 1, 1e-9);
        const cJSON *chosen = tool_json(format == VW_CB ? "choose vw.cb arms.vw --keep tag"
                                                        : "choose vw.cb candidates.vw --keep tag");
        assert_string_equal(text_at(chosen, "0.action"), "1");
        assert_string_equal(text_at(chosen, "1.action"), "2");
        assert_string_equal(text_at(chosen, "1.tag"), "q");
    }
    assert_tool_refuses("play early.vw", "train, evaluate and choose read it");
    write_log("arms.vw", VW_CB, 3);
    assert_tool_refuses("choose vw.cb arms.vw", "does not choose among arms");
    assert_tool_refuses("train early.vw --format csv --save vw.cb", "quote");
}

static void estimates_follow_the_offer_and_say_what_was_left_out(void **state) {
    (void)state;
    /* The weights are (1/2) / 0.25 and (1/3) / 0.5. */
    write_file("few.vw", "1:-1:0.25 3 | a\n2:0:0.5 | b\n1:-1:0 | c\n");
    const cJSON *result = tool_json("evaluate uniform few.vw");
    assert_close(number_at(result, "snips.value"), 0.75, 1e-12);
    assert_holds(text_at(result, "notes.0"),
                 "1 event with no probability above 0, the first on line 3");
}

static void an_event_that_survived_dropping_counts_for_those_dropped(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int row = 0; row < 1000; row++) {
        g_string_append_printf(text,
                               "{\"_label_cost\":%d,\"_label_probability\":1,\"_labelIndex\":0,"
                               "\"pdrop\":%g,\"a\":[1],\"c\":{\"_multi\":[{}]}}\n",
                               -(row % 2), row % 2 ? 0 : 0.75);
    }
    write_file("dropped.json", text->str);
    const cJSON *result = tool_json("evaluate uniform dropped.json");
    assert_close(number_at(result, "ips.value"), 0.2, 1e-12);
    assert_close(number_at(result, "logged_reward"), 0.2, 1e-12);
    tool_output("train dropped.json --save dropped.cb");
    assert_close(number_at(tool_json("choose dropped.cb dropped.json"), "0.predicted_reward"), 0.2,
                 0.08);
}

static void rare_numbers_become_categories_and_common_ones_stay(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int row = 0; row < 100; row++) {
        g_string_append_printf(text, "%d:0:0.5 |words w%d:2 |dense", 1 + row % 2, row);
        for (int i = 0; i < 70; i++) {
            g_string_append_printf(text, " x%d:%d", i, 2 + row % 3);
        }
        g_string_append_c(text, '\n');
    }
    write_file("sparse.vw", text->str);
    assert_holds(tool_output("evaluate uniform sparse.vw"), "of 70 numbers");
    assert_holds(run_tool("evaluate uniform sparse.vw").err, "100 features with values");
}

/* Every visitor comes once and likes action 1, but for visitor 0, who is still rare. */
static void features_named_by_ids_share_a_field_and_are_still_learned(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) json = g_string_new(NULL);
    for (int row = 0; row < 5000; row++) {
        int action = 1 + row / 50 % 2;
        int id = row % 250 < 248 ? row + 1 : 0;
        action = id ? action : 1 + row % 2;
        int cost = -((action == 2) == (id == 0));
        g_string_append_printf(text, "%d:%d:0.5 |u dXN%d== /item/%d?ref=home colour=red\n", action,
                               cost, id, id);
        g_string_append_printf(
            json,
            "{\"_label_cost\":%d,\"_label_probability\":0.5,\"_labelIndex\":%d,\"a\":[1,2],\"c\":{"
            "\"u%d\":\"seen\",\"v%d\":{\"k\":true},\"_multi\":[{\"p\":1},{\"q\":1}]}}\n",
            cost, action - 1, id, id);
    }
    write_file("ids.vw", text->str);
    write_file("ids.json", json->str);
    tool_output("train ids.vw --save ids.cb");
    assert_holds(tool_output("inspect ids.cb"), "u^colour=");
    write_file("asked.vw",
               "|u dXN0== /item/0?ref=home colour=red\n|u bmV3== /item/x?ref=home colour=red\n");
    const cJSON *chosen = tool_json("choose ids.cb asked.vw");
    assert_string_equal(text_at(chosen, "0.action"), "2");
    assert_string_equal(text_at(chosen, "1.action"), "1");
    assert_close(number_at(tool_json("train ids.json --save ids.cb"), "rows"), 5000, 0);
}

static void many_candidates_with_no_shared_line_are_one_round(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int line = 0; line < 3 * 1200; line++) {
        g_string_append_printf(text, "%s|item id=%d\n%s", line % 1200 == 1100 ? "1:-1:0.25 " : "",
                               line % 1200, line % 1200 == 1199 ? "\n" : "");
    }
    write_file("wide.vw", text->str);
    const cJSON *result = tool_json("evaluate uniform wide.vw");
    assert_close(number_at(result, "rows"), 3, 0);
    assert_close(number_at(result, "mean_weight"), 4.0 / 1200, 1e-12);
}

static void actions_may_count_from_zero(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int row = 0; row < 60; row++) {
        g_string_append_printf(text, "%d:%d:0.5 | a\n| b\n", row % 2, row % 2);
    }
    write_file("zero.vw", g_string_append_c(text, '\n')->str);
    const cJSON *trained = tool_json("train zero.vw --save zero.cb");
    assert_close(number_at(trained, "rows"), 60, 0);
    assert_int_equal(cJSON_GetArraySize(json_at(trained, "actions.labels")), 2);
    write_file("asked.vw", "| a\n");
    assert_string_equal(text_at(tool_json("choose zero.cb asked.vw"), "0.action"), "0");
    write_file("ones.vw", "1:-1:0.5 | a\n");
    assert_tool_refuses("evaluate zero.cb ones.vw --format ca", "does not choose one number");
    assert_close(number_at(tool_json("evaluate zero.cb ones.vw"), "mean_weight"), 0, 0);
}

static void continuous_actions_are_trained_judged_and_chosen(void **state) {
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(NULL);
    double cost = 0;
    for (int row = 0; row < 800; row++) {
        double action = g_rand_double_range(random, 0, 0.5);
        double miss = fabs(action - (row % 2 ? 0.4 : 0.1));
        g_string_append_printf(text, "ca %.17g:%.17g:2 | x:%d\n", action, miss, 2 + row % 2);
        cost += miss / 800;
    }
    write_file("doses.vw", text->str);
    assert_close(number_at(tool_json("evaluate uniform doses.vw --low 0 --high 0.5"), "ips.value"),
                 -cost, 1e-9);
    tool_output("train doses.vw --save doses.cb");
    write_file("asked.vw", "| x:2\n| x:3\n");
    const cJSON *chosen = tool_json("choose doses.cb asked.vw");
    assert_close(number_at(chosen, "0.action"), 0.1, 0.07);
    assert_close(number_at(chosen, "1.action"), 0.4, 0.07);
}

static void the_formats_that_are_not_read_are_refused_by_name(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"ccb shared |u a\nccb action |i b\nccb slot 0:1:0.5 |\n", "format ccb"},
        {"slates shared 0.8 |u a\nslates action 0 |i b\nslates slot 0:0.8 |\n", "format slates"},
        {"{\"u\":1,\"_multi\":[{\"_label\":\"0:1:0.5\",\"a\":1}]}\n", "plain JSON"},
        {"{\"_label\":\"1:1:0.5\",\"a\":1}\n", "plain JSON"},
        {"{\"age\":1,\"arm\":2}\n", "is JSON, but not DSJSON"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        write_file("other.vw", cases[i][0]);
        assert_tool_refuses("train other.vw --save x.cb", cases[i][1]);
    }
}

#define EVENT_END "\"_label_probability\":1,\"_labelIndex\":0,\"a\":[1],\"c\":{\"_multi\":[{}]}}\n"

static void a_cut_last_event_and_a_sure_drop_are_left_out_with_a_note(void **state) {
    (void)state;
    const char *endings[] = {"{\"_label_cost\":-1,\"c\":{\"to", "{\"c\":{\"caf\xC3", "{\"c\":\n\n"};
    for (size_t i = 0; i < COUNT(endings); i++) {
        g_autofree char *text =
            g_strconcat("{\"_label_Cost\":-3," EVENT_END "{\"_label_cost\":-1," EVENT_END
                        "{\"_label_cost\":-9,\"pdrop\":1," EVENT_END,
                        endings[i], NULL);
        write_file("cut.json", text);
        const cJSON *result = tool_json("train cut.json --save x.cb");
        assert_close(number_at(result, "logged_reward"), 2, 0);
        assert_holds(text_at(result, "notes.0"), "\"pdrop\" of 1, the first on line 3");
        assert_holds(text_at(result, "notes.1"), "cut off, the first on line 4");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_parsed_as_vw_parses_it),
        cmocka_unit_test(what_vw_would_misread_is_refused_with_its_line),
        cmocka_unit_test(dsjson_is_parsed_as_vw_parses_it),
        cmocka_unit_test(the_first_lines_tell_the_format),
        cmocka_unit_test(each_format_trains_a_model_that_is_judged_and_chooses),
        cmocka_unit_test(estimates_follow_the_offer_and_say_what_was_left_out),
        cmocka_unit_test(an_event_that_survived_dropping_counts_for_those_dropped),
        cmocka_unit_test(rare_numbers_become_categories_and_common_ones_stay),
        cmocka_unit_test(features_named_by_ids_share_a_field_and_are_still_learned),
        cmocka_unit_test(many_candidates_with_no_shared_line_are_one_round),
        cmocka_unit_test(actions_may_count_from_zero),
        cmocka_unit_test(continuous_actions_are_trained_judged_and_chosen),
        cmocka_unit_test(the_formats_that_are_not_read_are_refused_by_name),
        cmocka_unit_test(a_cut_last_event_and_a_sure_drop_are_left_out_with_a_note),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
