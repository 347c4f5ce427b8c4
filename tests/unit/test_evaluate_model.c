/* The doubly robust interval is narrow wherever the log predicts the reward, and still covers. */
#include <stdio.h>

#include "support/logbook.h"

enum { RUNS = 20, ROUNDS = 2000, CITIES = 12, ITEMS = 4 };

static const double NOISE = 0.1;

typedef void play_round(logbook *past, cbi_random *random);

static void log_round(logbook *past, double probability, cb_probability_kind kind, double mean,
                      cbi_random *random) {
    assert_ok(cb_decision_set_probability(past->decision, probability, kind));
    assert_ok(cb_log_add(past->log, past->decision, mean + NOISE * cbi_random_normal(random)));
}

/* Of uniform play. The interval is at most `share` as long as that of SNIPS, which is what a model
 * that knows only the mean reward gives. Takes the space over. */
static void assert_narrow_and_true(cb_space *space, play_round *play, double truth, double share) {
    logbook past = open_logbook(space);
    double robust_length = 0, plain_length = 0;
    size_t covered = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        cbi_random random = make_random(seed);
        cb_log_clear(past.log);
        while (cb_log_size(past.log) < ROUNDS) {
            play(&past, &random);
        }
        cb_evaluation *evaluation = NULL;
        double lower, upper;
        assert_ok(cb_evaluate_uniform(past.log, space, &evaluation));
        assert_ok(cb_evaluation_estimate(evaluation, CB_ESTIMATOR_DOUBLY_ROBUST, 0.95, NULL, &lower,
                                         &upper));
        covered += lower <= truth && truth <= upper;
        robust_length += (upper - lower) / RUNS;
        assert_ok(
            cb_evaluation_estimate(evaluation, CB_ESTIMATOR_SNIPS, 0.95, NULL, &lower, &upper));
        plain_length += (upper - lower) / RUNS;
        cb_evaluation_destroy(evaluation);
    }
    close_logbook(&past);
    print_message("covered %zu of %d, length %.4f against %.4f\n", covered, RUNS, robust_length,
                  plain_length);
    assert_in_range(covered, RUNS - 3, RUNS);
    assert_between(robust_length, 0, share * plain_length);
}

/* Offers a visitor, and returns the one item that earns 1 in their city. */
static size_t offer_visitor(logbook *past, cbi_random *random) {
    size_t city = cbi_random_below(random, CITIES);
    cb_record *visitor = make_category_record("city", city);
    assert_ok(cb_decision_offer_context(past->decision, visitor));
    cb_record_destroy(visitor);
    return city % ITEMS;
}

static void play_arm(logbook *past, cbi_random *random) {
    size_t liked = offer_visitor(past, random);
    size_t arm = cbi_random_uniform(random) < 0.4 ? 0 : cbi_random_below(random, ITEMS);
    assert_ok(cb_decision_set_arm(past->decision, NULL, CB_RECORD, arm));
    log_round(past, 0.6 / ITEMS + (arm == 0 ? 0.4 : 0), CB_PROBABILITY_EXACT, arm == liked, random);
}

static void it_reads_a_context_that_is_a_record(void **state) {
    (void)state;
    assert_narrow_and_true(make_arms(CB_RECORD, ITEMS), play_arm, 1.0 / ITEMS, 0.45);
}

static void play_for_money(logbook *past, cbi_random *random) {
    size_t liked = offer_visitor(past, random), arm = cbi_random_below(random, ITEMS);
    double mean = 1e6 + 1e4 * ((arm == liked) + NOISE * cbi_random_normal(random));
    assert_ok(cb_decision_set_arm(past->decision, NULL, CB_RECORD, arm));
    log_round(past, 1.0 / ITEMS, CB_PROBABILITY_EXACT, mean, random);
}

static void it_reads_records_in_any_unit_of_reward(void **state) {
    (void)state;
    assert_narrow_and_true(make_arms(CB_RECORD, ITEMS), play_for_money, 1e6 + 1e4 / ITEMS, 0.45);
}

/* Each visitor comes about ten times, and nothing tells who will click. */
static void play_for_rare_clicks(logbook *past, cbi_random *random) {
    cb_record *visitor = make_category_record("visitor", cbi_random_below(random, ROUNDS / 10));
    size_t arm = cbi_random_uniform(random) < 0.8 ? 0 : cbi_random_below(random, ITEMS);
    assert_ok(cb_decision_offer_context(past->decision, visitor));
    assert_ok(cb_decision_set_arm(past->decision, NULL, CB_RECORD, arm));
    assert_ok(cb_decision_set_probability(past->decision, 0.2 / ITEMS + (arm == 0 ? 0.8 : 0),
                                          CB_PROBABILITY_EXACT));
    assert_ok(cb_log_add(past->log, past->decision, cbi_random_uniform(random) < 0.02));
    cb_record_destroy(visitor);
}

static void records_that_predict_nothing_cost_nothing(void **state) {
    (void)state;
    assert_narrow_and_true(make_arms(CB_RECORD, ITEMS), play_for_rare_clicks, 0.02, 1.03);
}

/* The items come in a new order in each round. */
static void play_candidate(logbook *past, cbi_random *random) {
    size_t liked = offer_visitor(past, random), first = cbi_random_below(random, ITEMS);
    size_t arm = cbi_random_below(random, ITEMS);
    cb_record *items[ITEMS];
    for (size_t i = 0; i < ITEMS; i++) {
        items[i] = make_category_record("item", (first + i) % ITEMS);
    }
    assert_ok(cb_decision_offer_records(past->decision, (const cb_record *const *)items, ITEMS));
    assert_ok(cb_decision_set_arm(past->decision, NULL, CB_RECORD, arm));
    log_round(past, 1.0 / ITEMS, CB_PROBABILITY_EXACT, (first + arm) % ITEMS == liked, random);
    for (size_t i = 0; i < ITEMS; i++) {
        cb_record_destroy(items[i]);
    }
}

static void it_reads_candidates_that_are_records(void **state) {
    (void)state;
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(CB_RECORD, CB_RECORD, NULL, 0, &space));
    assert_narrow_and_true(space, play_candidate, 1.0 / ITEMS, 0.45);
}

enum { POINTS = 101 };

/* Far from 0, so that a sample of the points whose shares did not sum to 1 would show. */
static void play_point(logbook *past, cbi_random *random) {
    size_t arm = cbi_random_below(random, POINTS);
    double mean = 100 + 2 * *cb_space_point(past->space, arm);
    assert_ok(cb_decision_set_arm(past->decision, NULL, 0, arm));
    log_round(past, 1.0 / POINTS, CB_PROBABILITY_EXACT, mean, random);
}

static void a_sample_stands_for_many_points(void **state) {
    (void)state;
    const double lower = 0, upper = 1;
    cb_space *space = NULL;
    assert_ok(cb_space_create_grid(0, 1, &lower, &upper, POINTS, &space));
    assert_narrow_and_true(space, play_point, 101, 0.35);
}

static void play_in_box(logbook *past, cbi_random *random) {
    double action[2];
    fill_uniform(random, action, 2);
    assert_ok(cb_decision_set_action(past->decision, NULL, 0, action, 2));
    log_round(past, 1, CB_PROBABILITY_DENSITY, 4 * action[0] * action[1], random);
}

static void it_reads_the_action_in_a_box(void **state) {
    (void)state;
    const double lower[2] = {0, 0}, upper[2] = {1, 1};
    cb_space *space = NULL;
    assert_ok(cb_space_create_box(0, 2, lower, upper, &space));
    assert_narrow_and_true(space, play_in_box, 1, 0.5);
}

/* A price sells up to a limit, which is 0.2 or 0.9 by the context. */
static void play_price(logbook *past, cbi_random *random) {
    double is_keen = (double)cbi_random_below(random, 2), price = cbi_random_uniform(random);
    double density = sqrt(0.04 + 3.2 * price);
    price = (density - 0.2) / 1.6;
    assert_ok(cb_decision_set_action(past->decision, &is_keen, 1, &price, 1));
    assert_ok(cb_decision_set_probability(past->decision, density, CB_PROBABILITY_DENSITY));
    assert_ok(cb_log_add(past->log, past->decision, price < 0.2 + 0.7 * is_keen ? price : 0));
}

static void it_reads_a_price(void **state) {
    (void)state;
    cb_space *space = NULL;
    assert_ok(cb_space_create_price(1, 0, 1, &space));
    assert_narrow_and_true(space, play_price, (0.2 * 0.2 + 0.9 * 0.9) / 4, 0.9);
}

/* Each arm earns 1 at one position of two, and nothing at the other. */
static void play_slot(logbook *past, cbi_random *random) {
    size_t position = cb_log_size(past->log) % 2, arm = cbi_random_below(random, ITEMS);
    assert_ok(cb_decision_set_arm(past->decision, NULL, 0, arm));
    assert_ok(cb_decision_set_position(past->decision, position));
    log_round(past, 1.0 / ITEMS, CB_PROBABILITY_MARGINAL, arm % 2 == position, random);
}

static void it_reads_the_position_in_a_slate(void **state) {
    (void)state;
    assert_narrow_and_true(make_arms(0, ITEMS), play_slot, 0.5, 0.35);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_reads_a_context_that_is_a_record),
        cmocka_unit_test(it_reads_records_in_any_unit_of_reward),
        cmocka_unit_test(records_that_predict_nothing_cost_nothing),
        cmocka_unit_test(it_reads_candidates_that_are_records),
        cmocka_unit_test(a_sample_stands_for_many_points),
        cmocka_unit_test(it_reads_the_action_in_a_box),
        cmocka_unit_test(it_reads_a_price),
        cmocka_unit_test(it_reads_the_position_in_a_slate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
