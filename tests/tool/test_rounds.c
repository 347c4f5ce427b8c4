/* Logs and tables beyond a few dense columns: large ones, records, candidates and prices. */
#include <string.h>

#include "harness.h"

static void a_probability_goes_by_its_usual_names_and_only_an_estimate_needs_it(void **state) {
    (void)state;
    const char *names[] = {"pscore", "prob", "action_prob", "Logging Probability"};
    for (size_t i = 0; i < COUNT(names); i++) {
        g_autofree char *text = g_strdup_printf("%s,action,reward\n0.25,a,1\n0.5,b,0\n", names[i]);
        write_file("named.csv", text);
        assert_close(number_at(tool_json("evaluate uniform named.csv"), "snips.value"), 2.0 / 3,
                     1e-12);
    }
    write_file("other.csv", "churn_prob,prob,action,reward\n0.25,0.5,a,1\n0.5,0,b,0\n");
    assert_close(number_at(tool_json("train other.csv --save x.cb"), "context_dim"), 1, 0);
    assert_tool_refuses("evaluate uniform other.csv", "other.csv:3: column 2");
    const cJSON *result = tool_json("train other.csv --number prob --save x.cb");
    assert_close(number_at(result, "context_dim"), 2, 0);
    assert_holds(text_at(result, "notes.0"), "name it with --probability");
    write_file("wrong.csv", "probability,action,reward\n7,a,1\n8,b,0\n");
    assert_holds(run_tool("evaluate uniform wrong.csv --ignore probability").err, "estimated");
}

/* The padding takes the log past what is held at once. A label and a gap come late and once. */
static void write_padded_log(const char *path, size_t padding) {
    g_autofree char *pad = g_strnfill(padding, 'x');
    g_autoptr(GString) text = g_string_new("Rounds of May\n\nsize;pad;action;reward\n");
    for (int row = 0; row < 3000; row++) {
        const char *action = row == 2900 ? "rare" : (row % 2 ? "odd" : "even");
        g_string_append_printf(text, "%d,5;%s;%s;%s\n", row % 7, pad, action,
                               row == 2950 ? "" : (row % 3 ? "0" : "1"));
    }
    write_file(path, text->str);
}

static void a_log_read_in_parts_trains_the_same_model_as_one_held_whole(void **state) {
    (void)state;
    write_padded_log("small.csv", 1);
    write_padded_log("large.csv", 4000);
    tool_output("train small.csv --ignore pad --policy linucb --save small.cb");
    const cJSON *result = tool_json("train large.csv --ignore pad --policy linucb --save large.cb");
    assert_holds(text_at(result, "notes.1"), "on a sample of");
    assert_close(number_at(result, "rows"), 2999, 0);
    assert_string_equal(text_at(result, "actions.labels.2"), "rare");
    assert_string_equal(tool_output("choose large.cb large.csv"),
                        tool_output("choose small.cb small.csv"));

    int status = 0;
    assert_true(
        g_spawn_command_line_sync("sh -c 'cat large.csv | \"$CBANDIT_TOOL\" train - --ignore pad "
                                  "--policy linucb --save piped.cb >/dev/null 2>&1'",
                                  NULL, NULL, &status, NULL));
    assert_int_equal(status, 0);
    assert_string_equal(tool_output("choose piped.cb small.csv"),
                        tool_output("choose small.cb small.csv"));
}

static void free_text_is_used_unasked_whatever_the_policy(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("message,label\n");
    for (int row = 0; row < 300; row++) {
        bool card = row * 7 % 11 < 5;
        g_string_append_printf(text, "where is my %s no%d,%s\n", card ? "Card" : "loan", row,
                               card ? "cards" : "loans");
    }
    write_file("messages.csv", text->str);
    assert_between(number_at(tool_json("play messages.csv --save words.cb"), "mean_reward"), 0.85,
                   1);
    write_file("asked.csv", "message\nlost the CARD\na loan please\n");
    const cJSON *chosen = tool_json("choose words.cb asked.csv");
    assert_string_equal(text_at(chosen, "0.action"), "cards");
    assert_string_equal(text_at(chosen, "1.action"), "loans");
    assert_string_equal(text_at(tool_json("inspect words.cb"), "fields.0.name"), "message");

    assert_holds(tool_output("compare messages.csv --policy auto,random --seeds 1"), "records");
    assert_holds(tool_output("play messages.csv --policy linucb"), "records, from");
    assert_close(number_at(tool_json("play messages.csv --no-records"), "context_dim"), 0, 0);
    assert_holds(tool_output("play digits.csv --records --rounds 9"), "records, from 64 number");
}

static void assert_note_holds(const char *log, const char *part) {
    write_file("plain.csv", log);
    tool_output("train plain.csv --save plain.cb");
    cb_policy *policy = NULL;
    assert_ok(cb_policy_load_file("plain.cb", &policy));
    assert_holds(cb_policy_note(policy), part);
    cb_policy_destroy(policy);
}

static void a_model_has_the_note_that_hosts_read(void **state) {
    (void)state;
    assert_note_holds("x,action,reward\n1.5,a,1\n2.5,b,0\n",
                      "{\"cbandit_tool\":1,\"action\":\"action\",\"labels\":[\"a\",\"b\"],\"goal\":"
                      "\"maximize\",\"columns\":[{\"name\":\"x\",\"fill\":2,\"marks_missing\":"
                      "false}],\"reward\":\"reward\",\"fingerprint\":");
    assert_note_holds(
        "x,c,action,reward\n1.5,p,a,1\n,q,b,0\n",
        "\"columns\":[{\"name\":\"x\",\"kind\":\"number\",\"of_candidates\":false},{\"name\":\"c\","
        "\"kind\":\"category\",\"of_candidates\":false,\"values\":[\"p\",\"q\"]}]");
}

/* Three items a round, of which only the one of the user's kind pays. */
static void write_candidates(const char *path, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new("event_id,likes,action,kind,reward,probability\n");
    for (int round = 0; round < 500; round++) {
        int likes = g_rand_int_range(random, 0, 3);
        int played = g_rand_int_range(random, 0, 3);
        for (int i = 0; i < 3; i++) {
            int kind = (i + round) % 3;
            g_string_append_printf(
                text, "%d,k%d,%d,k%d,%s\n", round, likes, 10 * (round % 5) + kind, kind,
                i != played ? "," : (kind == likes ? "1,0.333333" : "0,0.333333"));
        }
    }
    write_file(path, text->str);
}

static void a_row_for_each_candidate_trains_a_model_that_picks_among_new_ones(void **state) {
    (void)state;
    write_candidates("early.csv", 1);
    write_candidates("late.csv", 2);
    outcome trained = run_tool("train early.csv --save items.cb");
    assert_holds(trained.err, "context categories: likes\n");
    assert_holds(trained.err, "candidate categories: action, kind\n");
    assert_between(number_at(tool_json("evaluate items.cb late.csv"), "snips.value"), 0.95, 1);
    assert_close(number_at(tool_json("evaluate uniform late.csv"), "mean_weight"), 1, 1e-5);
    write_file("offer.csv", "event_id,likes,action,kind\nA,k1,new,k0\nA,k1,newer,k1\n");
    assert_holds(tool_output("choose items.cb offer.csv --keep kind"), "\nk1,newer,");
    write_file("pairs.csv", "event_id,action,reward\nA,p,1\nA,q,\nB,p,\nB,q,0\nC,p,1\n");
    assert_string_equal(text_at(tool_json("train pairs.csv --save x.cb"), "actions.kind"),
                        "candidates");
}

/* Of three items, the top place shows p and the second q, each with a chance of a half. */
static void several_played_candidates_are_a_slate_in_any_order_of_rows(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("event,action,position,chosen,reward,probability\n");
    for (int round = 0; round < 20; round++) {
        g_string_append_printf(text, "%d,q,2,1,0,0.5\n%d,r,,0,0,\n%d,p,1,1,1,0.5\n", round, round,
                               round);
    }
    write_file("slates.csv", text->str);
    const cJSON *result = tool_json("evaluate uniform slates.csv");
    assert_close(number_at(result, "rows"), 40, 0);
    assert_close(number_at(result, "ips.value"), 1.0 / 3, 1e-12);
}

static void positions_and_missing_probabilities_reach_the_estimates(void **state) {
    (void)state;
    g_autoptr(GString) text = g_string_new("action,slot,reward,p\n");
    for (int row = 0; row < 240; row++) {
        g_string_append_printf(text, "%s,%d,%d,%g\n", row % 4 ? "a" : "b", 1 + row / 4 % 2,
                               row % 4 == 0, row % 4 ? 0.75 : 0.25);
    }
    write_file("slots.csv", text->str);
    const char *line = "evaluate uniform slots.csv --position slot --probability p";
    assert_holds(run_tool(line).err, "position: slot (the top is 1)");
    assert_close(number_at(tool_json(line), "ips.value"), 0.5, 1e-12);
    const cJSON *result = tool_json("evaluate uniform slots.csv --ignore slot --ignore p");
    assert_close(number_at(result, "snips.value"), 0.5, 0.05);
    assert_holds(text_at(result, "notes.0"), "no hidden confounding");
}

static void a_replay_earns_between_random_play_and_a_trained_model(void **state) {
    (void)state;
    tool_output("play shapes.csv --policy random --log random.csv");
    const cJSON *result = tool_json("evaluate linucb random.csv --replay --seed 1");
    assert_between(number_at(result, "rounds_learned"), 150, 250);
    assert_between(number_at(result, "snips.value"), 0.6, 0.99);
}

static void an_environments_log_of_densities_is_judged_at_its_true_value(void **state) {
    (void)state;
    const char *environments[] = {"market", "controller"};
    for (size_t i = 0; i < COUNT(environments); i++) {
        g_autofree char *line = g_strdup_printf(
            "play --env %s --policy random --rounds 400 --log env.csv", environments[i]);
        double earned = number_at(tool_json(line), "mean_reward");
        assert_close(number_at(tool_json("evaluate uniform env.csv"), "snips.value"), earned,
                     1e-9 * fabs(earned));
    }
}

static void a_log_of_sales_teaches_the_price_for_each_cost(void **state) {
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new("unit,action,reward,action_density\n");
    for (int row = 0; row < 1500; row++) {
        double price = g_rand_double_range(random, 0, 100);
        g_string_append_printf(text, "%d,%.3f,%d,0.01\n", row % 2 * 40, price,
                               g_rand_double_range(random, 0, 100) > price);
    }
    write_file("sales.csv", text->str);
    tool_output("train sales.csv --cost unit --ignore unit --save price.cb");
    write_file("costs.csv", "unit\n0\n40\n");
    const cJSON *chosen = tool_json("choose price.cb costs.csv");
    assert_close(number_at(chosen, "0.action"), 50, 9);
    assert_close(number_at(chosen, "1.action"), 70, 9);
    const cJSON *judged = tool_json("evaluate price.cb sales.csv --confidence 0.999");
    assert_between(17, number_at(judged, "snips.lower"), number_at(judged, "snips.upper"));
}

static void a_services_journal_is_trained_on_and_judged(void **state) {
    (void)state;
    cb_policy *policy = make_policy("linucb", make_arms(1, 2), "seed=1");
    assert_ok(cb_policy_set_note(policy, "the host's"));
    cb_decision *decision = make_decision(policy);
    cb_service *service = NULL;
    cb_status opened = cb_service_open(policy, "journal", NULL, &service);
    double earned = 0;
    for (int row = 0; opened == CB_OK && row < 200; row++) {
        g_autofree char *id = g_strdup_printf("e%d", row);
        assert_ok(cb_service_choose(service, id, row, (double[]){row % 2}, 1, decision));
        double reward = cb_decision_arm(decision) == (size_t)row % 2;
        assert_ok(cb_service_reward(service, id, reward));
        earned += reward;
    }
    cb_service_destroy(service);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    if (opened == CB_ERROR_UNSUPPORTED) {
        skip();
    }
    assert_close(number_at(tool_json("train journal --save served.cb"), "rows"), 200, 0);
    assert_string_equal(text_at(tool_json("inspect served.cb"), "note"), "the host's");
    assert_close(number_at(tool_json("evaluate served.cb journal"), "snips.value"), 1, 1e-9);
    const cJSON *uniform = tool_json("evaluate uniform journal");
    assert_close(number_at(uniform, "snips.value"), 0.5, 0.1);
    assert_close(number_at(uniform, "logged_reward"), earned / 200, 1e-12);
    assert_tool_refuses("train journal --save journal/journal.db-wal", "in the input folder");
    assert_tool_refuses("train journal --records --save x.cb", "do not apply to a journal");
}

static void a_model_that_numbers_its_arms_otherwise_is_not_judged_on_a_journal(void **state) {
    (void)state;
    if (!HAVE_JOURNAL) {
        skip();
    }
    assert_true(g_file_set_contents("ac.csv", "x,action,reward\n1,a,1\n2,c,0\n", -1, NULL));
    assert_true(g_file_set_contents("abc.csv", "x,action,reward\n1,a,1\n2,c,0\n3,b,1\n", -1, NULL));
    tool_json("train ac.csv --save ac.cb");
    tool_json("train abc.csv --from ac.cb --save acb.cb");
    tool_json("train abc.csv --save abc.cb");
    cb_policy *policy = NULL;
    cb_service *service = NULL;
    assert_ok(cb_policy_load_file("abc.cb", &policy));
    assert_ok(cb_service_open(policy, "labelled", NULL, &service));
    cb_decision *decision = make_decision(policy);
    assert_ok(cb_service_choose(service, "only", 0, &(double){1}, 1, decision));
    assert_ok(cb_service_reward(service, "only", 1));
    cb_service_destroy(service);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    assert_tool_refuses("evaluate acb.cb labelled", "numbers its arms otherwise");
    assert_tool_refuses("train labelled --from acb.cb --save x.cb", "numbers its arms otherwise");
    assert_close(number_at(tool_json("train labelled --from abc.cb --save x.cb"), "rows"), 1, 0);
}

static void an_option_with_no_effect_is_named(void **state) {
    (void)state;
    assert_holds(
        run_tool("play shapes.csv --rounds 5 --policy ekucb --set kernel=linear --set bandwidth=2")
            .err,
        "\"bandwidth\" has no effect");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_probability_goes_by_its_usual_names_and_only_an_estimate_needs_it),
        cmocka_unit_test(a_log_read_in_parts_trains_the_same_model_as_one_held_whole),
        cmocka_unit_test(free_text_is_used_unasked_whatever_the_policy),
        cmocka_unit_test(a_model_has_the_note_that_hosts_read),
        cmocka_unit_test(a_row_for_each_candidate_trains_a_model_that_picks_among_new_ones),
        cmocka_unit_test(several_played_candidates_are_a_slate_in_any_order_of_rows),
        cmocka_unit_test(positions_and_missing_probabilities_reach_the_estimates),
        cmocka_unit_test(a_replay_earns_between_random_play_and_a_trained_model),
        cmocka_unit_test(an_environments_log_of_densities_is_judged_at_its_true_value),
        cmocka_unit_test(a_log_of_sales_teaches_the_price_for_each_cost),
        cmocka_unit_test(a_services_journal_is_trained_on_and_judged),
        cmocka_unit_test(a_model_that_numbers_its_arms_otherwise_is_not_judged_on_a_journal),
        cmocka_unit_test(an_option_with_no_effect_is_named),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
