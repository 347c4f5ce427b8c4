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
            g_string_printf(shown, "%zu %g %g", event.action, event.cost, event.probability);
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
    assert_event(VW_CB, "1:1 | a", "gap 2 0^a:1");
    assert_event(VW_CB, "1:1:0.5| a", "gap 3 0^a:1");
    assert_event(VW_CB_ADF, "shared | u\n| a\n7:1:0.25 | b\n\n| next",
                 "2 1 0.25 0^u:1 1^a:1 2^b:1");
}

static void what_vw_would_misread_is_refused_with_its_line(void **state) {
    (void)state;
    assert_event(VW_CB, "\n1:1:1.5 | a", "t.vw:2: the probability");
    assert_event(VW_CB, "1:high:0.5 | a", "the cost is not a number");
    assert_event(VW_CB, "0:1:0.5 | a", "count from 1");
    assert_event(VW_CB, "1:1:0.5 | a:nan", "no finite number");
    assert_event(VW_CB_ADF, "0:1:0.5 | a\n0:1:0.5 | b", "t.vw:2: a second action");
    assert_event(VW_CB_ADF, "| a\nshared | b", "after a blank line");
    assert_event(VW_DSJSON, "{\"c\":", "the JSON breaks");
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
    assert_event(VW_DSJSON, "{\"EventId\":\"e\",\"v\":1}", "gap 5");
}

static void the_first_lines_tell_the_format(void **state) {
    (void)state;
    const struct {
        const char *head;
        vw_format format;
    } cases[] = {
        {"1:0:0.5 | a\n2:1:0.5 | b\n\n", VW_CB},
        {"1 2:-1:1e-3 3 tag|n a,b\n", VW_CB},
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
        if (vw_format_of(cases[i].head) != cases[i].format) {
            fail_msg("%s is taken as format %d", cases[i].head, vw_format_of(cases[i].head));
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
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
