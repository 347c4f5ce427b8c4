/* A service under more traffic than its memory holds. Memory and traffic are both a 64th of the
 * defaults and of the rates named below; with the argument "full" they are whole. */
#include <stdio.h>
#include <string.h>

#include "support/shop.h"

enum { COLUMNS = 3, MINUTES = 25 };

static double scale = 1.0 / 64;

static cb_service *open_scaled(const cb_policy *policy, const char *folder) {
    char options[64];
    (void)snprintf(options, sizeof options, "max_waiting=%.0f", 67108864 * scale);
    remove_journal();
    return make_service(policy, folder, options);
}

static player make_visitors(void) {
    return make_player(make_policy("linucb", make_arms(COLUMNS, 2), "seed=1"), 1);
}

/* A step a second. Leaves the share of each minute's rounds that were kept. */
static void serve_clicks(cb_service *service, player *self, double rate, double *kept) {
    size_t round = 0;
    for (size_t minute = 0; minute < MINUTES; minute++) {
        double first = (double)round, dropped = counter(service, "dropped");
        for (size_t second = 60 * minute; second < 60 * (minute + 1); second++) {
            for (; (double)round < rate * (double)(second + 1); round++) {
                serve(service, self, round, (double)second);
                if (cbi_random_uniform(&self->random) < 0.12) {
                    (void)cb_service_reward(service, id_of(round).text, 1);
                }
            }
            assert_ok(cb_service_step(service, (double)second));
        }
        kept[minute] = 1 - (counter(service, "dropped") - dropped) / ((double)round - first);
    }
}

static void with_a_journal_a_thousand_rounds_a_second_all_wait(void) {
    player self = make_visitors();
    cb_service *service = open_scaled(self.policy, JOURNAL);
    double kept[MINUTES];
    serve_clicks(service, &self, 1000 * scale, kept);
    assert_close(counter(service, "dropped"), 0, 0);
    assert_close(counter(service, "waiting"), 0.88 * 600000 * scale, 20000 * scale);
    assert_close((double)rounds_learned(service) + counter(service, "waiting") +
                     counter(service, "lag"),
                 counter(service, "rounds"), 0);
    cb_service_destroy(service);
    player_free(&self);
}

static void without_a_journal_every_minute_is_in_the_sample_and_weights_restore_its_size(void) {
    player self = make_visitors();
    cb_service *service = open_scaled(self.policy, NULL);
    double kept[MINUTES], least = 1;
    serve_clicks(service, &self, 1000 * scale, kept);
    for (size_t minute = 0; minute < MINUTES; minute++) {
        least = fmin(least, kept[minute]);
    }
    print_message("dropped %.3f; the thinnest minute kept %.3f; mean reward %.4f\n",
                  counter(service, "dropped") / counter(service, "rounds"), least,
                  counter(service, "mean_reward"));
    assert_between(least, 0.004, 0.5);
    assert_close(counter(service, "mean_reward"), 0.12, 0.03);
    cb_service_destroy(service);
    player_free(&self);
}

enum { CATALOGUE = 400, CANDIDATES = 100, TASTES = 40 };

static void make_catalogue(cb_record **items, cbi_random *random) {
    for (size_t i = 0; i < CATALOGUE; i++) {
        double taste[TASTES];
        fill_uniform(random, taste, TASTES);
        assert_ok(cb_record_create(&items[i]));
        assert_ok(cb_record_add_category(items[i], "item", id_of(i).text));
        assert_ok(cb_record_set_vector(items[i], "taste", taste, TASTES));
    }
}

static void with_a_journal_changing_candidates_all_wait_and_each_is_stored_once(void) {
    cbi_random random = make_random(1);
    cb_record *items[CATALOGUE];
    make_catalogue(items, &random);
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(0, CB_RECORD, NULL, 0, &space));
    cb_policy *policy = make_policy("auto", space, "seed=1");
    cb_decision *decision = make_decision(policy);
    cb_service *service = open_scaled(policy, JOURNAL);
    size_t rounds = (size_t)(8 * scale * 60 * MINUTES);
    for (size_t round = 0; round < rounds; round++) {
        const cb_record *offer[CANDIDATES];
        for (size_t i = 0; i < CANDIDATES; i++) {
            offer[i] = items[4 * i + cbi_random_below(&random, 4)];
        }
        double now = (double)round / (8 * scale);
        assert_ok(cb_decision_offer_records(decision, offer, CANDIDATES));
        assert_ok(cb_service_choose(service, id_of(round).text, now, NULL, 0, decision));
        assert_ok(round % 8 ? CB_OK : cb_service_reward(service, id_of(round).text, 1));
        assert_ok(round % 4 ? CB_OK : cb_service_step(service, now));
    }
    assert_close(counter(service, "dropped"), 0, 0);
    assert_true(rounds_learned(service) > 0 && counter(service, "damaged") == 0);
    cb_service_destroy(service);
    double whole = (double)(rounds * CANDIDATES * TASTES * sizeof(double));
    print_message("the journal takes %.3f of its rounds' candidates\n",
                  (double)size_of_file(JOURNAL_DATABASE) / whole);
    assert_between((double)size_of_file(JOURNAL_DATABASE), 1, whole / 5);
    for (size_t i = 0; i < CATALOGUE; i++) {
        cb_record_destroy(items[i]);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void one_reward_in_ten_thousand_that_is_missing_holds_up_no_other_round(void) {
    player self = make_visitors();
    cb_service *service = open_scaled(self.policy, NULL);
    size_t rounds = (size_t)(5000 * scale * 300), missing = 0;
    for (size_t round = 0; round < rounds; round++) {
        double now = (double)round / (5000 * scale);
        serve(service, &self, round, now);
        missing += round % 10000 == 0;
        assert_ok(round % 10000 ? cb_service_reward(service, id_of(round).text, 1) : CB_OK);
        assert_ok(round % 500 && round + 1 < rounds ? CB_OK : cb_service_step(service, now));
    }
    assert_close(counter(service, "dropped"), 0, 0);
    assert_int_equal(rounds_learned(service), rounds - missing);
    assert_ok(cb_service_reward(service, "0", 1));
    assert_ok(cb_service_step(service, 300));
    assert_int_equal(rounds_learned(service), rounds - missing + 1);
    cb_service_destroy(service);
    player_free(&self);
}

/* Half the rounds come in one spell, five times what memory holds between two steps. They click at
 * 0.2 and the rest at 0.04. */
static cb_log *log_a_busy_spell(size_t seed) {
    enum { SPELL = 3000 };
    remove_journal();
    player self =
        make_player(make_policy("linucb", make_arms(0, 2), "adapt=off seed=%zu", seed), seed);
    cb_service *service = make_service(self.policy, JOURNAL, "max_waiting=200000");
    for (size_t round = 0; round < 2 * SPELL; round++) {
        bool is_busy = round >= SPELL / 2 && round < SPELL / 2 + SPELL;
        serve(service, &self, round, 0);
        (void)cb_service_reward(service, id_of(round).text,
                                cbi_random_uniform(&self.random) < (is_busy ? 0.2 : 0.04));
        assert_ok(is_busy || round % 300 ? CB_OK : cb_service_step(service, 0));
    }
    assert_true(counter(service, "dropped") > 0.5 * SPELL);
    cb_service_destroy(service);
    player_free(&self);
    return read_journal_log();
}

static void the_log_of_a_spell_too_busy_for_the_journal_still_covers_the_true_mean(void) {
    size_t runs = scale < 1 ? 20 : 400;
    double covered = 0, mean = 0;
    for (size_t seed = 0; seed < runs; seed++) {
        cb_log *log = log_a_busy_spell(seed);
        cb_evaluation *logger = NULL;
        double value, lower, upper;
        assert_ok(cb_evaluate_logger(log, &logger));
        assert_ok(cb_evaluation_estimate(logger, CB_ESTIMATOR_SNIPS, 0.95, &value, &lower, &upper));
        covered += lower <= 0.12 && 0.12 <= upper;
        mean += value / (double)runs;
        cb_evaluation_destroy(logger);
        cb_log_destroy(log);
    }
    print_message("the logs give %.4f on average, and %.0f of %zu cover the truth\n", mean, covered,
                  runs);
    assert_between(covered / (double)runs, scale < 1 ? 0.8 : 0.93, 1);
    assert_close(mean, 0.12, 0.07 / sqrt((double)runs)); /* unweighted, it is below 0.09 */
}

int main(int argc, char **argv) {
    scale = argc == 2 && strcmp(argv[1], "full") == 0 ? 1 : scale;
    const struct CMUnitTest tests[] = {
        case_test(with_a_journal_a_thousand_rounds_a_second_all_wait),
        case_test(without_a_journal_every_minute_is_in_the_sample_and_weights_restore_its_size),
        case_test(with_a_journal_changing_candidates_all_wait_and_each_is_stored_once),
        case_test(one_reward_in_ten_thousand_that_is_missing_holds_up_no_other_round),
        case_test(the_log_of_a_spell_too_busy_for_the_journal_still_covers_the_true_mean),
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
