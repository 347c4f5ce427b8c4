/* Ids, spellings and vectors, from a table to a host and back. */
#include <string.h>

#include "harness.h"

static double share_chosen(const char *arguments, const char *column) {
    double right = 0;
    const cJSON *chosen = tool_json(arguments);
    for (const cJSON *row = chosen->child; row; row = row->next) {
        right += strcmp(text_at(row, "action"), text_at(row, column)) == 0;
    }
    return right / cJSON_GetArraySize(chosen);
}

static void every_one_of_two_thousand_ids_is_learned(void **state) {
    (void)state;
    g_autoptr(GString) log = g_string_new("user_id,action,reward\n");
    g_autoptr(GString) users = g_string_new("user_id,likes\n");
    for (int row = 0; row < 2000 * 12; row++) {
        int user = row % 2000;
        int likes = user * 7 % 11 % 3;
        int action = (row / 2000 + user) % 3;
        g_string_append_printf(log, "%d,a%d,%d\n", user, action, action == likes);
        if (row < 2000) {
            g_string_append_printf(users, "%d,a%d\n", user, likes);
        }
    }
    write_file("ids.csv", log->str);
    write_file("users.csv", users->str);
    tool_output("train ids.csv --save ids.cb");
    assert_between(share_chosen("choose ids.cb users.csv --keep likes", "likes"), 0.99, 1);
}

static size_t arm_for(const char *path, const cb_record *context) {
    cb_policy *policy = NULL;
    assert_ok(cb_policy_load_file(path, &policy));
    cb_decision *decision = make_decision(policy);
    assert_ok(cb_decision_offer_context(decision, context));
    assert_ok(cb_policy_exploit(policy, NULL, CB_RECORD, decision));
    size_t arm = cb_decision_arm(decision);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    return arm;
}

/* The best of four arms is told by the store and by membership together. */
static void whole_numbers_and_truth_values_have_one_spelling(void **state) {
    (void)state;
    static const char *const truths[] = {"False", "True", "FALSE", "TRUE"};
    g_autoptr(GString) log = g_string_new("store_id,member,action,reward\n");
    for (int row = 0; row < 640; row++) {
        int action = row / 8 % 4;
        g_string_append_printf(log, "%d.0,%s,%d,%d\n", 3 + row / 4 % 2, truths[row % 4], action,
                               action == row / 4 % 2 * 2 + row % 2);
    }
    write_file("stores.csv", log->str);
    tool_output("train stores.csv --save stores.cb");
    cb_record *record = NULL;
    assert_ok(cb_record_create(&record));
    for (size_t arm = 0; arm < 4; arm++) {
        assert_ok(cb_record_clear(record));
        assert_ok(cb_record_add_category(record, "store_id", arm < 2 ? "3" : "4"));
        assert_ok(cb_record_add_category(record, "member", arm % 2 ? "true" : "false"));
        assert_int_equal(arm_for("stores.cb", record), arm);
    }
    cb_record_destroy(record);
    write_file("asked.csv", "store_id,member,best\n3,true,1\n4.00,FALSE,2\n4,True,3\n");
    assert_close(share_chosen("choose stores.cb asked.csv --keep best", "best"), 1, 0);
}

static void a_category_is_new_until_a_model_has_learned_from_it(void **state) {
    (void)state;
    write_file("first.csv", "town,action,reward\nRome,a,1\nOslo,b,0\n");
    write_file("second.csv", "town,action,reward\nLima,a,1\nROME,b,0\n");
    tool_output("train first.csv --save towns.cb");
    assert_holds(run_tool("choose towns.cb second.csv").err, "1 of 2 rows have a category");
    tool_output("train second.csv --from towns.cb --save towns.cb");
    assert_null(strstr(run_tool("choose towns.cb second.csv").err, "has not seen"));
}

/* The label is the sign of emb_2. The columns are out of order. */
static void write_embeddings(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new("emb_1,emb_0,emb_3,emb_2,label\n");
    for (int row = 0; row < 400; row++) {
        double value = 0;
        for (int i = 0; i < 4; i++) {
            value = g_rand_double_range(random, -1, 1);
            g_string_append_printf(text, "%.4f,", value);
        }
        g_string_append(text, value > 0 ? "up\n" : "down\n");
    }
    write_file("emb.csv", text->str);
}

static void assert_host_passes_one_vector(const char *path) {
    cb_record *record = NULL;
    assert_ok(cb_record_create(&record));
    for (size_t up = 0; up < 2; up++) {
        double sign = up ? 1 : -1;
        assert_ok(
            cb_record_set_vector(record, "emb", (double[]){0, 0, 0.7 * sign, -0.7 * sign}, 4));
        assert_int_equal(arm_for(path, record), up);
    }
    cb_record_destroy(record);
}

static void numbered_columns_and_lists_are_the_vector_that_a_host_passes(void **state) {
    (void)state;
    write_embeddings();
    assert_holds(run_tool("play emb.csv --records --rounds 1 --save x.cb").err, "--vector emb\n");
    tool_output("play emb.csv --vector emb --save played.cb");
    assert_host_passes_one_vector("played.cb");
    tool_output("play emb.csv --vector emb --policy random --log lists.csv");
    assert_holds(run_tool("train lists.csv --save trained.cb").err, "context vectors: emb\n");
    assert_host_passes_one_vector("trained.cb");
    assert_between(share_chosen("choose trained.cb emb.csv --keep label", "label"), 0.9, 1);

    cb_policy *policy = NULL;
    assert_ok(cb_policy_load_file("trained.cb", &policy));
    assert_ok(cb_policy_set_note(policy, ""));
    assert_ok(cb_policy_save_file(policy, "host.cb"));
    cb_policy_destroy(policy);
    write_file("asked.csv", "emb_0,emb_1,emb_2,emb_3,best\n0,0,0.8,0,up\n0,0,-0.8,0,down\n");
    assert_close(share_chosen("choose host.cb asked.csv --keep best", "best"), 1, 0);
}

static void a_vector_of_another_length_is_refused(void **state) {
    (void)state;
    write_embeddings();
    tool_output("play emb.csv --vector emb --rounds 5 --save short.cb");
    write_file("three.csv", "emb_0,emb_1,emb_2\n1,5,2\n");
    assert_tool_refuses("choose short.cb three.csv", "has 3 columns, and the model's has 4");
    write_file("list.csv", "n,emb\n1,[1 2 3 nan]\n2,[1 2]\n");
    assert_tool_refuses("choose short.cb list.csv", "list.csv:3: column 2");
    assert_tool_refuses("play emb.csv --vector vec", "nor \"vec_0\"");
}

static void further_training_points_out_a_category_that_looks_like_an_old_one(void **state) {
    (void)state;
    write_file("first.csv", "town,action,reward\nNew York,a,1\nRome,b,0\nRome,a,0\n");
    write_file("next.csv", "town,action,reward\nNew\u00a0York,a,1\nRome,b,0\nRome,a,0\n");
    tool_output("train first.csv --save towns.cb");
    assert_holds(run_tool("train next.csv --from towns.cb --save towns.cb").err,
                 "both \"New York\" and \"New\u00a0York\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_one_of_two_thousand_ids_is_learned),
        cmocka_unit_test(whole_numbers_and_truth_values_have_one_spelling),
        cmocka_unit_test(a_category_is_new_until_a_model_has_learned_from_it),
        cmocka_unit_test(numbered_columns_and_lists_are_the_vector_that_a_host_passes),
        cmocka_unit_test(a_vector_of_another_length_is_refused),
        cmocka_unit_test(further_training_points_out_a_category_that_looks_like_an_old_one),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
