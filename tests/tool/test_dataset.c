/* How a table's columns become contexts, actions and rewards. */
#include <string.h>

#include "dataset.h"
#include "support/check.h"

static const dataset_rules no_rules;

static dataset *try_load(const char *text, const dataset_rules *rules, failure *why) {
    table *source = table_parse("t.csv", text, strlen(text), &rules->table, why);
    return source ? dataset_create(source, rules, why) : NULL;
}

static dataset *load(const char *text, const dataset_rules *rules) {
    failure why;
    dataset *data = try_load(text, rules, &why);
    if (!data) {
        fail_msg("%s", why.text);
    }
    return data;
}

static void assert_load_refused(const char *text, const dataset_rules *rules, const char *message) {
    failure why = {""};
    dataset_destroy(try_load(text, rules, &why));
    if (!strstr(why.text, message)) {
        fail_msg("expected \"%s\" in: %s", message, why.text);
    }
}

static void assert_context(const dataset *data, size_t row, const double *expected, size_t count) {
    double context[8];
    assert_int_equal(data->context_dim, count);
    dataset_context(data, row, context);
    assert_memory_equal(context, expected, count * sizeof *context);
}

static void assert_noted(const dataset *data, size_t index, const char *part) {
    assert_true(index < data->source->notes->len);
    assert_non_null(strstr(g_ptr_array_index(data->source->notes, index), part));
}

/* Each row is the pattern with its # replaced by a number: 0, step, 2 step, ... modulo period. */
static char *numbered_rows(const char *header, const char *pattern, int rows, int step,
                           int period) {
    GString *text = g_string_new(header);
    g_auto(GStrv) parts = g_strsplit(pattern, "#", -1);
    for (int row = 0; row < rows; row++) {
        g_autofree char *number = g_strdup_printf("%d", row * step % period);
        g_autofree char *line = g_strjoinv(number, parts);
        g_string_append_printf(text, "\n%s,%s", line, row % 2 ? "yes" : "no");
    }
    return g_string_free(text, FALSE);
}

static void categories_and_gaps_make_records_and_plain_numbers_do_not(void **state) {
    (void)state;
    dataset *data = load("x,y,label\n1,7,b\n3,5,a\n", &no_rules);
    assert_context(data, 1, (double[]){3, 5}, 2);
    assert_close(data->targets[0], 1, 0);
    dataset_destroy(data);
    const char *gaps = "x,label\n1,b\nNA,a\n3,b\n50,a\n";
    data = load(gaps, &no_rules);
    assert_true(data->context_dim == CB_RECORD && isnan(data->rows.values[0][1]));
    assert_noted(data, 0, "lacks 1 of 4");
    dataset_destroy(data);
    const char *categories = "c,label\nred,b\nblue,a\nblue,b\n";
    data = load(categories, &no_rules);
    assert_true(data->context_dim == CB_RECORD);
    dataset_destroy(data);

    const dataset_rules dense = {.table.no_records = true};
    data = load(gaps, &dense);
    assert_context(data, 1, (double[]){3}, 1);
    dataset_destroy(data);
    assert_load_refused(categories, &dense, "\"c\" holds categories");
}

static void columns_of_ids_are_named_and_left_out(void **state) {
    (void)state;
    const struct {
        const char *header, *pattern;
        int step;
        size_t context_dim;
    } cases[] = {
        {"n,label", "#", 1, 0},        {"code,label", "u#", 7, 0}, {"user_id,label", "#", 7, 0},
        {"userId,label", "#", 7, 0},   {",label", "#", 7, 0},      {"paid,label", "#", 7, 1},
        {"weight,label", "#.5", 1, 1},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        g_autofree char *text =
            numbered_rows(cases[i].header, cases[i].pattern, 30, cases[i].step, 999);
        dataset *data = load(text, &no_rules);
        assert_int_equal(data->context_dim, cases[i].context_dim);
        if (data->context_dim == 0) {
            assert_noted(data, 0, "unique ids");
        }
        dataset_destroy(data);
    }
}

static void flags_override_the_reading_of_a_column(void **state) {
    (void)state;
    g_autofree char *text = numbered_rows("a,b,c,label", "#,#,#", 12, 1, 99);
    dataset *data = load(
        text, &(dataset_rules){
                  .table = {.numbers = {1, {"a"}}, .text = {1, {"b"}}, .ignored = {1, {"c"}}}});
    assert_int_equal(encoding_size(&data->columns), 2);
    assert_int_equal(encoding_field(&data->columns, 0)->kind, FIELD_NUMBER);
    assert_int_equal(vocabulary_size(encoding_field(&data->columns, 1)->values), 12);
    dataset_destroy(data);
    assert_load_refused(text, &(dataset_rules){.table.ignored = {1, {"d"}}},
                        "no column \"d\" for --ignore");
    assert_load_refused(text, &(dataset_rules){.table.ignored = {1, {"label"}}}, "another part");
}

static void few_whole_numbers_are_labels_and_other_numbers_are_continuous(void **state) {
    (void)state;
    const struct {
        const char *name, *pattern, *reading;
        int period;
        size_t arms;
    } cases[] = {
        {"y", "#", NULL, 10, 10},        {"y", "#.0", NULL, 10, 10},
        {"y", "#", NULL, 50, 0},         {"y", "#.5", NULL, 10, 0},
        {"class", "#", NULL, 50, 50},    {"y", "#", "discrete", 50, 50},
        {"y", "#", "continuous", 10, 0},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        g_autofree char *header = g_strconcat(cases[i].name, ",x", NULL);
        g_autofree char *text = numbered_rows(header, cases[i].pattern, 100, 1, cases[i].period);
        dataset *data =
            load(text, &(dataset_rules){.target = cases[i].name, .actions = cases[i].reading});
        assert_int_equal(cb_space_arm_count(data->space), cases[i].arms);
        if (cases[i].arms > 0) {
            assert_string_equal(vocabulary_word(data->actions.labels, 9), "9");
            assert_close(data->targets[9], 9, 0);
        }
        dataset_destroy(data);
    }
}

static void rows_with_no_target_are_left_out(void **state) {
    (void)state;
    dataset *data = load("label,x\n+,1.5\nNA,2.5\n-,3.5\n,4.5\n", &no_rules);
    assert_int_equal(data->row_count, 2);
    assert_context(data, 1, (double[]){3.5}, 1);
    assert_noted(data, 0, "2 rows with no \"label\", the first on line 3");
    dataset_destroy(data);
}

static void labels_that_look_alike_stay_apart_with_a_note(void **state) {
    (void)state;
    dataset *data = load("label\nbuy\nskip\nBuy.\n", &no_rules);
    assert_int_equal(cb_space_arm_count(data->space), 3);
    assert_noted(data, 0, "both \"Buy.\" and \"buy\"");
    dataset_destroy(data);
}

static void a_target_that_cannot_be_played_is_refused(void **state) {
    (void)state;
    assert_load_refused("x,label\n1,a\n", &no_rules, "nothing to choose");
    assert_load_refused("x,y\n1,2.5\n2,2.5\n", &no_rules, "nothing to choose");
    assert_load_refused("x,y\n1,\n2,NA\n", &no_rules, "has no values");
    assert_load_refused("x,y\n1,2.5\n2,high\n3,1\n", &no_rules, "t.csv:3: column 2");
    g_autofree char *ids = numbered_rows("label,x", "u#", 500, 1, 500);
    assert_load_refused(ids, &no_rules, "looks like ids");
    g_autofree char *many = numbered_rows("label,x", "u#", MAX_LABELS + 1, 1, MAX_LABELS + 1);
    assert_load_refused(many, &(dataset_rules){.actions = "discrete"}, "more than 10000 labels");
}

static void continuous_rewards_and_baselines_equal_those_worked_by_hand(void **state) {
    (void)state;
    dataset *data = load("y\n10.5\n12.5\n20.5\n", &no_rules);
    cb_decision *decision = NULL;
    assert_ok(cb_decision_create(data->space, &decision));
    assert_ok(cb_decision_set_action(decision, NULL, 0, (double[]){15.5}, 1));
    assert_close(dataset_reward(data, 1, decision), -0.3, 1e-15);
    double best = 0;
    assert_close(dataset_fixed_reward(data, &best), -(0.2 + 0 + 0.8) / 3, 1e-15);
    assert_close(best, 12.5, 0);
    assert_close(dataset_random_reward(data), -(0.5 + 0.34 + 0.5) / 3, 1e-15);
    cb_decision_destroy(decision);
    dataset_destroy(data);
}

static void a_common_word_among_a_few_numbers_makes_them_categories(void **state) {
    (void)state;
    dataset *data = load("children,label\n1,a\nmore,b\n2,a\nmore,b\n3,a\nmore,b\n1,a\n", &no_rules);
    assert_int_equal(vocabulary_size(encoding_field(&data->columns, 0)->values), 4);
    assert_noted(data, 0, "\"more\" is a common one");
    dataset_destroy(data);
    assert_load_refused("children,label\n1,a\n2,b\noops,a\n1,b\n", &no_rules, "t.csv:4");
}

static void numbers_that_repeat_are_codes_if_the_name_or_the_digits_say_so(void **state) {
    (void)state;
    const struct {
        const char *header, *pattern, *note;
        field_kind kind;
    } cases[] = {
        {"shop_id,label", "#", "its name says so", FIELD_CATEGORY},
        {"Postcode,label", "1#", "its name says so", FIELD_CATEGORY},
        {"area,label", "0#", "leading zeros", FIELD_CATEGORY},
        {"weight,label", "# kg", "remove the units", FIELD_CATEGORY},
        {"uv_index,label", "#", "name it with --text", FIELD_NUMBER},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        g_autofree char *text = numbered_rows(cases[i].header, cases[i].pattern, 4000, 7, 2000);
        dataset *data = load(text, &no_rules);
        assert_int_equal(encoding_field(&data->columns, 0)->kind, cases[i].kind);
        assert_noted(data, 0, cases[i].note);
        dataset_destroy(data);
    }
}

static void wild_targets_do_not_stretch_the_range_and_a_heavy_tail_does(void **state) {
    (void)state;
    g_autofree char *tame = numbered_rows("target,x", "#.5", 100, 1, 100);
    g_autofree char *wild = g_strconcat(tame, "\n5e4,no\n9e4,no\n-1e6,no", NULL);
    dataset *data = load(wild, &no_rules);
    assert_close(data->actions.low, 0.5, 0);
    assert_close(data->actions.high, 99.5, 0);
    assert_close(data->targets[100], 99.5, 0);
    assert_noted(data, 0, "moved 3 targets");
    dataset_destroy(data);
    g_autofree char *heavy = g_strconcat(tame, "\n300,no\n1000,no", NULL);
    data = load(heavy, &no_rules);
    assert_close(data->actions.high, 1000, 0);
    dataset_destroy(data);
    data = load(wild, &(dataset_rules){.range = "-5:1e5"});
    assert_close(data->targets[101], 9e4, 0);
    assert_close(data->targets[102], -5, 0);
    dataset_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(categories_and_gaps_make_records_and_plain_numbers_do_not),
        cmocka_unit_test(columns_of_ids_are_named_and_left_out),
        cmocka_unit_test(flags_override_the_reading_of_a_column),
        cmocka_unit_test(few_whole_numbers_are_labels_and_other_numbers_are_continuous),
        cmocka_unit_test(a_common_word_among_a_few_numbers_makes_them_categories),
        cmocka_unit_test(numbers_that_repeat_are_codes_if_the_name_or_the_digits_say_so),
        cmocka_unit_test(wild_targets_do_not_stretch_the_range_and_a_heavy_tail_does),
        cmocka_unit_test(rows_with_no_target_are_left_out),
        cmocka_unit_test(labels_that_look_alike_stay_apart_with_a_note),
        cmocka_unit_test(a_target_that_cannot_be_played_is_refused),
        cmocka_unit_test(continuous_rewards_and_baselines_equal_those_worked_by_hand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
