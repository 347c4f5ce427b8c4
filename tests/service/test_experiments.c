/* Baselines, logs that are read back, differences between targets, and the lift. */
#include <string.h>

#include "evaluate/lift.h"
#include "support/logbook.h"

static void a_baseline_stands_until_the_next_and_each_round_keeps_its_own(void) {
    logbook book = open_logbook(make_arms(0, 3));
    assert_refused(cb_decision_offer_baseline(book.decision, 3, NULL, 0), CB_ERROR_ARGUMENT,
                   "arm is 3");
    assert_refused(cb_decision_offer_baseline(book.decision, 0, &(double){1}, 1),
                   CB_ERROR_UNSUPPORTED, "coordinates");
    const size_t offered[] = {2, 1, SIZE_MAX};
    for (size_t i = 0; i < 2 * COUNT(offered); i++) {
        assert_ok(i % 2 ? CB_OK
                        : cb_decision_offer_baseline(book.decision, offered[i / 2], NULL, 0));
        assert_ok(cb_decision_set_arm(book.decision, NULL, 0, 0));
        assert_ok(cb_log_add(book.log, book.decision, (double)i));
    }
    for (size_t i = 0; i < cb_log_size(book.log); i++) {
        double reward = NAN;
        assert_ok(cb_log_round(book.log, i, book.decision, &reward));
        assert_true(reward == (double)i &&
                    cb_decision_baseline(book.decision, NULL) == offered[i / 2]);
    }
    assert_refused(cb_log_round(book.log, 6, book.decision, NULL), CB_ERROR_ARGUMENT, "index is 6");
    close_logbook(&book);
}

static void a_saved_price_round_keeps_its_baseline_holdout_payoff_and_range(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_price(0, 1, 9, &space));
    logbook book = open_logbook(space);
    assert_ok(cb_decision_offer_baseline(book.decision, 0, &(double){4}, 1));
    assert_ok(cb_decision_offer_payoff(book.decision, -2, 1));
    assert_ok(cb_decision_offer_range(book.decision, &(double){3}, &(double){7}, 1));
    assert_ok(cb_decision_set_action(book.decision, NULL, 0, &(double){4}, 1));
    assert_ok(cb_decision_set_holdout(book.decision, 0.25, 1));
    unsigned char bytes[512];
    size_t size = 0;
    assert_ok(cb_decision_save(book.decision, bytes, sizeof bytes, &size));
    assert_ok(cb_decision_offer_baseline(book.decision, 0, &(double){5}, 1));
    assert_ok(cb_decision_set_action(book.decision, NULL, 0, &(double){6}, 1));
    assert_close(cb_decision_holdout(book.decision, NULL), 0, 0);
    assert_ok(cb_decision_load(book.decision, bytes, size));
    const double *baseline = NULL, *corners = NULL;
    int held_out = 0;
    assert_true(cb_decision_baseline(book.decision, &baseline) == SIZE_MAX && *baseline == 4);
    assert_true(cb_decision_holdout(book.decision, &held_out) == 0.25 && held_out);
    assert_true(cb_decision_offered(book.decision, NULL, &corners) == 2 && corners[1] == 7);
    assert_close(cb_decision_payoff(book.decision)[0], -2, 0);
    close_logbook(&book);
}

static void copy_fields(const cb_record *from, cb_record *to) {
    for (size_t i = 0; i < cb_record_field_count(from); i++) {
        char name[CB_MAX_NAME_LENGTH + 1];
        cb_field_kind kind;
        size_t count;
        const double *numbers;
        const uint64_t *hashes;
        assert_ok(cb_record_field(from, i, name, &kind, &count, &numbers, &hashes));
        assert_ok(kind == CB_FIELD_NUMBER   ? cb_record_set_number(to, name, *numbers)
                  : kind == CB_FIELD_VECTOR ? cb_record_set_vector(to, name, numbers, count)
                                            : cb_record_set_hashes(to, name, kind, hashes, count));
    }
}

static void a_record_rebuilt_from_its_fields_makes_the_same_round(void) {
    logbook book = open_logbook(make_arms(CB_RECORD, 2));
    cb_record *records[3];
    for (size_t i = 0; i < COUNT(records); i++) {
        assert_ok(cb_record_create(&records[i]));
    }
    assert_ok(cb_record_set_number(records[0], "age", 31));
    assert_ok(cb_record_set_vector(records[0], "taste", (double[]){1, NAN}, 2));
    assert_ok(cb_record_add_category(records[0], "a longer name", "red"));
    assert_ok(cb_record_add_category(records[0], "a longer name", "blue"));
    assert_ok(cb_record_add_text(records[0], "query", "Cheap red shoes"));
    assert_ok(cb_record_add_text(records[0], "empty", ""));
    unsigned char bytes[2][1024] = {0};
    for (size_t pass = 0; pass < 2; pass++) {
        assert_ok(cb_decision_offer_context(book.decision, records[2 * pass]));
        assert_ok(cb_decision_set_arm(book.decision, NULL, CB_RECORD, 1));
        assert_ok(cb_decision_save(book.decision, bytes[pass], sizeof *bytes, &(size_t){0}));
        assert_ok(cb_decision_record(book.decision, SIZE_MAX, records[1]));
        assert_ok(cb_record_clear(records[2]));
        copy_fields(records[1], records[2]);
    }
    assert_memory_equal(bytes[0], bytes[1], sizeof *bytes);
    assert_refused(cb_record_set_hashes(records[2], "age", CB_FIELD_TEXT, NULL, 0),
                   CB_ERROR_ARGUMENT, "already");
    assert_refused(cb_record_set_hashes(records[2], "new", CB_FIELD_TEXT, (uint64_t[]){2, 1}, 2),
                   CB_ERROR_ARGUMENT, "hashes[1]");
    for (size_t i = 0; i < COUNT(records); i++) {
        cb_record_destroy(records[i]);
    }
    close_logbook(&book);
}

/* A uniform logger. Arm 0 earns 0.3 and arm 1 0.5; the rule plays arm 1 in a tenth of the rounds.
 */
static void write_rule_log(logbook *book, uint64_t seed) {
    cbi_random random = make_random(seed);
    cb_log_clear(book->log);
    for (int round = 0; round < 1000; round++) {
        size_t arm = cbi_random_below(&random, 2);
        assert_ok(cb_decision_offer_baseline(book->decision, round % 10 == 0, NULL, 0));
        assert_ok(cb_decision_set_arm(book->decision, NULL, 0, arm));
        assert_ok(cb_decision_set_probability(book->decision, 0.5, CB_PROBABILITY_EXACT));
        assert_ok(
            cb_log_add(book->log, book->decision, cbi_random_uniform(&random) < (arm ? 0.5 : 0.3)));
    }
}

static void a_difference_covers_the_truth_and_is_shorter_than_either_interval(void) {
    enum { LOGS = 150 };
    logbook book = open_logbook(make_arms(0, 2));
    double covered[2][3] = {0}, length[3] = {0};
    for (uint64_t seed = 0; seed < LOGS; seed++) {
        write_rule_log(&book, seed);
        cb_evaluation *rule = NULL, *arm = NULL, *logger = NULL;
        assert_ok(cb_evaluate_baseline(book.log, book.space, &rule));
        assert_ok(cb_evaluate_arm(book.log, book.space, 0, &arm));
        assert_ok(cb_evaluate_logger(book.log, &logger));
        for (int i = 0; i < 3; i++) {
            double lower, upper, own_lower, own_upper;
            assert_ok(cb_evaluation_difference(logger, rule, (cb_estimator)i, 0.95, NULL, &lower,
                                               &upper));
            covered[0][i] += lower <= 0.08 && 0.08 <= upper;
            assert_ok(
                cb_evaluation_difference(rule, arm, (cb_estimator)i, 0.95, NULL, &lower, &upper));
            covered[1][i] += lower <= 0.02 && 0.02 <= upper;
            assert_ok(
                cb_evaluation_estimate(arm, (cb_estimator)i, 0.95, NULL, &own_lower, &own_upper));
            length[i] += (upper - lower) / (own_upper - own_lower) / LOGS;
        }
        cb_evaluation_destroy(rule);
        cb_evaluation_destroy(arm);
        cb_evaluation_destroy(logger);
    }
    for (int i = 0; i < 6; i++) {
        assert_between(covered[i / 3][i % 3] / LOGS, 0.92, 1);
        assert_between(length[i % 3], 0.3, 0.7);
    }
    close_logbook(&book);
}

static void a_difference_between_two_logs_and_a_lift_with_no_holdout_are_refused(void) {
    logbook book = open_logbook(make_arms(0, 2));
    cb_evaluation *loggers[2];
    for (size_t i = 0; i < 2; i++) {
        write_rule_log(&book, i);
        assert_ok(cb_evaluate_logger(book.log, &loggers[i]));
    }
    assert_refused(
        cb_evaluation_difference(loggers[0], loggers[1], CB_ESTIMATOR_IPS, 0.95, NULL, NULL, NULL),
        CB_ERROR_ARGUMENT, "different logs");
    assert_refused(cb_evaluate_lift(book.log, 0.95, NULL, NULL, NULL), CB_ERROR_ARGUMENT,
                   "holdout");
    cb_evaluation_destroy(loggers[0]);
    cb_evaluation_destroy(loggers[1]);
    close_logbook(&book);
}

typedef struct experiment {
    const char *name;
    double share, rule, first, last; /* the policy's rate goes from `first` towards `last` */
    double sigma;                    /* of the logarithm of a sale */
    size_t slots;                    /* of a slate, which all earn the same */
} experiment;

/* Whether the interval held after every round. */
static bool always_covers(const experiment *kind, uint64_t seed, cbi_interval *last) {
    cbi_random random = make_random(seed);
    cbi_lift lift = {0};
    double truth = 0;
    bool covers = true;
    for (int round = 0; round < 5000; round++) {
        cbi_round played = {.holdout = kind->share};
        played.is_held_out = cbi_random_uniform(&random) < kind->share;
        double rate = kind->last + (kind->first - kind->last) * 1000 / (1000 + round);
        double reward = cbi_random_uniform(&random) < (played.is_held_out ? kind->rule : rate)
                            ? exp(kind->sigma * (cbi_random_normal(&random) - kind->sigma / 2))
                            : 0;
        for (; played.position < kind->slots; played.position++) {
            cbi_lift_add(&lift, &played, reward);
        }
        truth += (rate - kind->rule - truth) / (round + 1);
        *last = cbi_lift_interval(&lift, 0.95, 0);
        covers &= last->lower <= truth && truth <= last->upper;
    }
    return covers;
}

static void the_lift_covers_the_truth_after_every_round_and_finds_a_winner(void) {
    enum { RUNS = 400 };
    const experiment kinds[] = {{"no lift", 0.5, 0.1, 0.1, 0.1, 0, 1},
                                {"a small holdout", 0.02, 0.1, 0.12, 0.12, 0, 1},
                                {"rare clicks", 0.1, 0.02, 0.005, 0.005, 0, 1},
                                {"learning", 0.2, 0.15, 0.05, 0.4, 0, 1},
                                {"sales", 0.5, 0.05, 0.03, 0.03, 1.5, 1},
                                {"slates", 0.2, 0.3, 0.3, 0.3, 0, 3}};
    for (const experiment *kind = kinds; kind < kinds + COUNT(kinds); kind++) {
        double covered = 0, won = 0;
        for (uint64_t seed = 0; seed < RUNS; seed++) {
            cbi_interval last;
            covered += always_covers(kind, seed, &last);
            won += last.lower > 0;
        }
        print_message("%-16s covers %.3f, and shows a gain in %.3f\n", kind->name, covered / RUNS,
                      won / RUNS);
        assert_between(covered / RUNS, 0.95, 1);
        assert_true(strcmp(kind->name, "learning") != 0 || won > 0.95 * RUNS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_baseline_stands_until_the_next_and_each_round_keeps_its_own),
        case_test(a_saved_price_round_keeps_its_baseline_holdout_payoff_and_range),
        case_test(a_record_rebuilt_from_its_fields_makes_the_same_round),
        case_test(a_difference_covers_the_truth_and_is_shorter_than_either_interval),
        case_test(a_difference_between_two_logs_and_a_lift_with_no_holdout_are_refused),
        case_test(the_lift_covers_the_truth_after_every_round_and_finds_a_winner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
