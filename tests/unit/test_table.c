/* A table's rows are the rounds that a host would have described one by one. */
#include <stdlib.h>

#include "support/heap.h"
#include "support/player.h"

#define THEN(call) status = status == CB_OK ? (call) : status

enum { ROWS = 3, ITEMS = 3 };

static const double ages[] = {30, NAN, 50}, places[] = {1, NAN, NAN, NAN, 3, 4};
static const char *const queries[] = {"Red shoes, red", NULL, "a hat"};
static const char *const tags[] = {"b", "a", "b", NULL, "c"};
static const size_t tag_starts[] = {0, 3, 3, 5};
static const char *const items[] = {"boot", "cap", "scarf"};
static const size_t offer_starts[] = {0, 2, 4, 4}, offered[] = {2, 0, 2, 0};
static const double arms[] = {1, 0, 2}, rewards[] = {1, 0, 0.5}, chances[] = {0.5, 0.5, NAN};
static const double weights[] = {NAN, 2, NAN}, positions[] = {0, 1, 0}, baselines[] = {0, NAN, 1};
static const double holdouts[] = {0.1, 1, NAN, NAN, 0.1, 0};

static cb_space *make_shop_space(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(CB_RECORD, CB_RECORD, NULL, 0, &space));
    return space;
}

static cb_status fill_contexts(cb_table *table) {
    cb_table *candidates = NULL;
    cb_status status = cb_table_add_numbers(table, "age", CB_FIELD_NUMBER, ages, 1);
    THEN(cb_table_add_numbers(table, "a place on the map", CB_FIELD_VECTOR, places, 2));
    THEN(cb_table_add_strings(table, "query", CB_FIELD_TEXT, NULL, queries));
    THEN(cb_table_add_strings(table, "tags", CB_FIELD_CATEGORY, tag_starts, tags));
    THEN(cb_table_set_offers(table, offer_starts, offered, ITEMS, &candidates));
    THEN(cb_table_add_strings(candidates, "item", CB_FIELD_CATEGORY, NULL, items));
    return status;
}

static cb_status fill_rounds(cb_table *table) {
    cb_status status = fill_contexts(table);
    THEN(cb_table_set_column(table, CB_COLUMN_ARM, arms, 1));
    THEN(cb_table_set_column(table, CB_COLUMN_REWARD, rewards, 1));
    THEN(cb_table_set_column(table, CB_COLUMN_PROBABILITY, chances, 1));
    THEN(cb_table_set_column(table, CB_COLUMN_WEIGHT, weights, 1));
    THEN(cb_table_set_column(table, CB_COLUMN_POSITION, positions, 1));
    THEN(cb_table_set_column(table, CB_COLUMN_BASELINE_ARM, baselines, 1));
    THEN(cb_table_set_column(table, CB_COLUMN_HOLDOUT, holdouts, 2));
    return status;
}

/* Returns the number of candidates. */
static size_t offer_by_hand(size_t row, cb_decision *decision) {
    cb_record *context = NULL, *candidates[ITEMS] = {NULL};
    assert_ok(cb_record_create(&context));
    if (row != 1) {
        assert_ok(cb_record_add_text(context, "query", queries[row]));
        assert_ok(cb_record_set_number(context, "age", ages[row]));
        assert_ok(cb_record_set_vector(context, "a place on the map", places + 2 * row, 2));
    }
    for (size_t i = tag_starts[row]; i < tag_starts[row + 1]; i++) {
        assert_ok(tags[i] ? cb_record_add_category(context, "tags", tags[i]) : CB_OK);
    }
    size_t count = row < 2 ? 2 : ITEMS;
    for (size_t i = 0; i < count; i++) {
        assert_ok(cb_record_create(&candidates[i]));
        assert_ok(cb_record_add_category(candidates[i], "item", items[row < 2 ? offered[i] : i]));
    }
    assert_ok(cb_decision_offer_context(decision, context));
    assert_ok(cb_decision_offer_records(decision, (const cb_record *const *)candidates, count));
    for (size_t i = 0; i < count; i++) {
        cb_record_destroy(candidates[i]);
    }
    cb_record_destroy(context);
    return count;
}

static void describe_by_hand(size_t row, cb_decision *decision) {
    offer_by_hand(row, decision);
    size_t baseline = row == 1 ? SIZE_MAX : (size_t)baselines[row];
    assert_ok(cb_decision_offer_baseline(decision, baseline, NULL, 0));
    assert_ok(cb_decision_set_arm(decision, NULL, CB_RECORD, (size_t)arms[row]));
    assert_ok(cb_decision_set_position(decision, (size_t)positions[row]));
    assert_ok(row < 2 ? cb_decision_set_probability(decision, 0.5, CB_PROBABILITY_EXACT) : CB_OK);
    assert_ok(row == 1 ? cb_decision_set_weight(decision, 2)
                       : cb_decision_set_holdout(decision, 0.1, row == 0));
}

static cb_log *log_of(const cb_space *space, const cb_table *table, size_t rows) {
    cb_log *log = NULL;
    assert_ok(cb_log_create(space, &log));
    assert_ok(cb_log_add_table(log, table, 0, 1));
    assert_ok(cb_log_add_table(log, table, 1, rows - 1));
    assert_int_equal(cb_log_size(log), rows);
    return log;
}

static void assert_log_holds(const cb_space *space, const cb_log *log, size_t row,
                             const cb_decision *expected) {
    cb_decision *logged = NULL;
    double reward = NAN;
    assert_ok(cb_decision_create(space, &logged));
    assert_ok(cb_log_round(log, row, logged, &reward));
    saved_bytes round = save_decision(expected);
    assert_same_bytes(save_decision(logged), round);
    assert_close(reward, rewards[row], 0);
    free(round.at);
    cb_decision_destroy(logged);
}

/* The table's log, and the log of that log's table, both hold what `describe` makes. */
static void assert_round_trip(cb_space *space, cb_table *table,
                              void (*describe)(size_t, cb_decision *)) {
    cb_decision *decision = NULL;
    assert_ok(cb_decision_create(space, &decision));
    for (size_t pass = 0; pass < 2; pass++) {
        cb_log *log = log_of(space, table, ROWS);
        for (size_t row = 0; row < ROWS; row++) {
            describe(row, decision);
            assert_log_holds(space, log, row, decision);
        }
        cb_table_destroy(table);
        assert_ok(cb_table_of_log(space, log, &table));
        cb_log_destroy(log);
    }
    cb_table_destroy(table);
    cb_decision_destroy(decision);
    cb_space_destroy(space);
}

static void records_and_candidates_pass_through_a_table_unchanged(void **state) {
    (void)state;
    cb_space *space = make_shop_space();
    cb_table *table = NULL;
    assert_ok(cb_table_create(space, ROWS, &table));
    assert_ok(fill_rounds(table));
    assert_round_trip(space, table, describe_by_hand);
}

static const double prices[] = {4, 5, 6}, payoffs[] = {-1, 1, NAN, NAN, -2, 1};
static const double ranges[] = {3, 7, NAN, NAN, 5, 8};

static void describe_price(size_t row, cb_decision *decision) {
    assert_ok(cb_decision_offer_payoff(decision, row == 1 ? 0 : payoffs[2 * row], 1));
    assert_ok(row == 1
                  ? cb_decision_offer_all(decision)
                  : cb_decision_offer_range(decision, &ranges[2 * row], &ranges[2 * row + 1], 1));
    assert_ok(cb_decision_offer_baseline(decision, SIZE_MAX, &prices[row], 1));
    assert_ok(cb_decision_set_action(decision, &arms[row], 1, &prices[row], 1));
    assert_ok(cb_decision_set_probability(decision, prices[row], CB_PROBABILITY_DENSITY));
}

static void prices_pass_through_a_table_with_their_payoffs_and_ranges(void **state) {
    (void)state;
    cb_space *space = NULL;
    cb_table *table = NULL;
    assert_ok(cb_space_create_price(1, 1, 10, &space));
    assert_ok(cb_table_create(space, ROWS, &table));
    assert_ok(cb_table_set_column(table, CB_COLUMN_CONTEXT, arms, 1));
    assert_ok(cb_table_set_column(table, CB_COLUMN_ACTION, prices, 1));
    assert_ok(cb_table_set_column(table, CB_COLUMN_BASELINE_ACTION, prices, 1));
    assert_ok(cb_table_set_column(table, CB_COLUMN_PROBABILITY, prices, 1));
    assert_ok(cb_table_set_column(table, CB_COLUMN_REWARD, rewards, 1));
    assert_ok(cb_table_set_column(table, CB_COLUMN_PAYOFF, payoffs, 2));
    assert_ok(cb_table_set_column(table, CB_COLUMN_RANGE, ranges, 2));
    assert_round_trip(space, table, describe_price);
}

static void a_policy_answers_for_a_table_as_it_does_row_by_row(void **state) {
    (void)state;
    cb_policy *policy = make_policy("auto", make_shop_space(), "seed=1");
    const cb_space *space = cb_policy_space(policy);
    cb_decision *decision = make_decision(policy);
    cb_table *rounds = NULL, *contexts = NULL;
    assert_ok(cb_table_create(space, ROWS, &rounds));
    assert_ok(cb_table_create(space, ROWS, &contexts));
    assert_ok(fill_rounds(rounds));
    assert_ok(fill_contexts(contexts));
    cb_log *log = log_of(space, rounds, ROWS);
    assert_ok(cb_policy_learn_batch(policy, log));
    size_t best[ROWS];
    double means[ROWS][ITEMS], widths[ROWS][ITEMS], own_means[ROWS], own_widths[ROWS];
    assert_ok(cb_policy_exploit_table(policy, contexts, 0, ROWS, best, NULL));
    assert_ok(cb_policy_predict_table(policy, contexts, 0, ROWS, ITEMS, *means, *widths));
    assert_ok(cb_policy_predict_table(policy, rounds, 0, ROWS, 1, own_means, own_widths));
    for (size_t row = 0; row < ROWS; row++) {
        size_t count = offer_by_hand(row, decision);
        assert_ok(cb_policy_exploit(policy, NULL, CB_RECORD, decision));
        assert_int_equal(best[row], cb_decision_arm(decision));
        for (size_t arm = 0; arm < count; arm++) {
            double mean = NAN, width = NAN;
            assert_ok(cb_decision_set_arm(decision, NULL, CB_RECORD, arm));
            assert_ok(cb_policy_predict(policy, decision, &mean, &width));
            assert_close(means[row][arm], mean, 0);
            assert_close(widths[row][arm], width, 0);
        }
    }
    assert_true(isnan(means[0][2]) && isnan(widths[1][2]));
    assert_close(own_means[2], means[2][2], 0);
    assert_refused(cb_policy_predict_table(policy, contexts, 0, ROWS, 2, *means, *widths),
                   CB_ERROR_ARGUMENT, "row 2: columns is 2");
    cb_log_destroy(log);
    cb_table_destroy(rounds);
    cb_table_destroy(contexts);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void a_bad_row_is_named_and_leaves_the_log_as_it_was(void **state) {
    (void)state;
    const struct {
        cb_column column;
        double value;
        const char *message;
    } faults[] = {{CB_COLUMN_REWARD, NAN, "row 2: the reward is missing"},
                  {CB_COLUMN_ARM, NAN, "row 2: the action is missing"},
                  {CB_COLUMN_ARM, 0.5, "row 2: arm is 0.5"},
                  {CB_COLUMN_ARM, 3, "row 2: arm is 3"},
                  {CB_COLUMN_POSITION, -1, "row 2: position is -1"},
                  {CB_COLUMN_PROBABILITY, 2, "row 2: probability is 2"}};
    cb_space *space = make_shop_space();
    for (size_t i = 0; i < COUNT(faults); i++) {
        cb_table *table = NULL;
        assert_ok(cb_table_create(space, ROWS, &table));
        assert_ok(fill_rounds(table));
        cb_log *log = log_of(space, table, ROWS);
        assert_ok(
            cb_table_set_column(table, faults[i].column, (double[]){1, 1, faults[i].value}, 1));
        assert_refused(cb_log_add_table(log, table, 0, ROWS), CB_ERROR_ARGUMENT, faults[i].message);
        assert_refused(cb_log_add_table(log, table, 1, SIZE_MAX), CB_ERROR_ARGUMENT, "3 rows");
        assert_int_equal(cb_log_size(log), ROWS);
        cb_log_destroy(log);
        cb_table_destroy(table);
    }
    cb_space_destroy(space);
}

static void a_bad_column_is_refused_by_name(void **state) {
    (void)state;
    cb_space *space = make_arms(CB_RECORD, 2);
    cb_table *table = NULL;
    assert_ok(cb_table_create(space, ROWS, &table));
    assert_ok(cb_table_add_hashes(table, "id", CB_FIELD_CATEGORY, NULL, (uint64_t[]){7, 8, 9}));
    assert_refused(cb_table_add_numbers(table, "id", CB_FIELD_NUMBER, ages, 1), CB_ERROR_ARGUMENT,
                   "field \"id\": the table has it");
    assert_refused(cb_table_add_numbers(table, "x", CB_FIELD_NUMBER, (double[]){0, INFINITY, 0}, 1),
                   CB_ERROR_ARGUMENT, "field \"x\": row 1");
    assert_refused(cb_table_add_strings(table, "x", CB_FIELD_TEXT, (size_t[]){0, 2, 1, 3}, tags),
                   CB_ERROR_ARGUMENT, "starts[2]");
    assert_refused(cb_table_add_strings(table, "x", CB_FIELD_NUMBER, NULL, tags), CB_ERROR_ARGUMENT,
                   "kind is 0");
    assert_refused(cb_table_set_offers(table, offer_starts, offered, 0, NULL), CB_ERROR_ARGUMENT,
                   "arms[0] is 2");
    assert_refused(cb_table_set_column(table, CB_COLUMN_ARM, arms, 2), CB_ERROR_ARGUMENT, "width");
    assert_refused(cb_table_set_column(table, CB_COLUMN_PAYOFF, payoffs, 2), CB_ERROR_UNSUPPORTED,
                   "unrelated arms");
    const size_t *starts = NULL;
    const uint64_t *hashes = NULL;
    assert_string_equal(cb_table_field(table, 0, NULL, NULL, NULL, &starts, &hashes), "id");
    assert_int_equal(hashes[starts[2]], 9);
    assert_null(cb_table_field(table, 1, NULL, NULL, NULL, NULL, NULL));
    assert_null(cb_table_column(table, CB_COLUMN_ARM, NULL));
    cb_table_destroy(table);
    cb_space_destroy(space);
}

static cb_status use_tables_and_labels(const cb_space *shop, const cb_policy *labelled) {
    cb_table *table = NULL, *second = NULL;
    cb_log *log = NULL;
    cb_policy *copy = NULL;
    cb_status status = cb_table_create(shop, ROWS, &table);
    THEN(fill_rounds(table));
    THEN(cb_log_create(shop, &log));
    THEN(cb_log_add_table(log, table, 0, ROWS));
    assert_int_equal(cb_log_size(log), status == CB_OK ? ROWS : 0);
    THEN(cb_table_of_log(shop, log, &second));
    THEN(cb_policy_clone(labelled, &copy));
    THEN(cb_policy_set_label(copy, 1, "a longer label"));
    assert_int_equal(cb_space_label(cb_policy_space(copy), 1) != NULL, status == CB_OK);
    cb_policy_destroy(copy);
    cb_table_destroy(table);
    cb_table_destroy(second);
    cb_log_destroy(log);
    return status;
}

static void tables_and_labels_survive_each_failed_allocation(void **state) {
    (void)state;
    cb_space *shop = make_shop_space();
    cb_policy *labelled = make_policy("linucb", make_arms(1, 2), "seed=1");
    assert_ok(cb_policy_set_label(labelled, 0, "short"));
    size_t blocks = heap_blocks(), skipped = 0;
    for (bool failed = true; failed; skipped++) {
        heap_fail_after(skipped);
        cb_status status = use_tables_and_labels(shop, labelled);
        failed = heap_stop_failing();
        assert_true(status == CB_OK || (failed && status == CB_ERROR_MEMORY));
        assert_int_equal(heap_blocks(), blocks);
    }
    assert_true(skipped > 50);
    cb_policy_destroy(labelled);
    cb_space_destroy(shop);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_and_candidates_pass_through_a_table_unchanged),
        cmocka_unit_test(prices_pass_through_a_table_with_their_payoffs_and_ranges),
        cmocka_unit_test(a_policy_answers_for_a_table_as_it_does_row_by_row),
        cmocka_unit_test(a_bad_row_is_named_and_leaves_the_log_as_it_was),
        cmocka_unit_test(a_bad_column_is_refused_by_name),
        cmocka_unit_test(tables_and_labels_survive_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
