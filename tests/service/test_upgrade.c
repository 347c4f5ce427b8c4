/* A journal of version 1, which release 1.1 was writing when it was killed.
 *
 * Round n had the time n and 80 candidates from n % 3 upwards, and paid n. Round 2 timed out with
 * -1, and rounds 20 and 23 still wait. The checkpoint has the first 16, and only the write-ahead
 * log has the rest. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "support/shop.h"

enum { ROUNDS = 24, CANDIDATES = 80 };

static player restore_the_old_journal(void) {
    remove_journal();
    assert_int_equal(mkdir(JOURNAL, 0700), 0);
    const char *const files[] = {JOURNAL_DATABASE, JOURNAL_LOG};
    for (size_t i = 0; i < COUNT(files); i++) {
        char path[4096];
        (void)snprintf(path, sizeof path, "%s/format-2/killed-%s", getenv("TEST_DATA"), files[i]);
        copy_file(path, files[i]);
    }
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(1, 1, NULL, 0, &space));
    return make_player(make_policy("linucb", space, "adapt=off"), 1);
}

static void assert_log_holds(const player *self, size_t count) {
    cb_log *log = read_journal_log();
    assert_int_equal(cb_log_size(log), count);
    for (size_t round = 0; round < count; round++) {
        const char *id = NULL;
        const double *candidates = NULL;
        double time = NAN, reward = NAN;
        assert_ok(cb_log_event(log, round, &id, &time));
        assert_ok(cb_log_round(log, round, self->decision, &reward));
        assert_string_equal(id, id_of(round).text);
        assert_true(time == (double)round && reward == (round == 2 ? -1 : (double)round));
        assert_int_equal(cb_decision_offered(self->decision, NULL, &candidates), CANDIDATES);
        assert_close(candidates[0], (double)(round % 3), 0);
    }
    cb_log_destroy(log);
}

static void serve_round(cb_service *service, const player *self, size_t round) {
    double candidates[CANDIDATES];
    for (size_t i = 0; i < CANDIDATES; i++) {
        candidates[i] = (double)(round % 3) + (double)i / CANDIDATES;
    }
    assert_ok(cb_decision_offer_actions(self->decision, candidates, CANDIDATES, 1));
    assert_ok(choose_for_tally(service, self, round, (double)round));
    assert_ok(cb_service_reward(service, id_of(round).text, (double)round));
}

static void it_is_read_as_it_is_and_resumes_with_old_and_new_rounds_side_by_side(void) {
    player self = restore_the_old_journal();
    assert_log_holds(&self, 20);
    cb_service *service = make_service(self.policy, JOURNAL, "");
    assert_true(counter(service, "waiting") == 2 && counter(service, "openings") == 3);
    assert_refused(cb_service_reward(service, "21", 1), CB_ERROR_REPEATED_ID, "already");
    assert_refused(cb_service_reward(service, "2", 1), CB_ERROR_EXPIRED_ID, "timed out");
    assert_ok(cb_service_reward(service, "20", 20));
    for (size_t round = ROUNDS; round < 2 * ROUNDS; round++) {
        serve_round(service, &self, round);
    }
    cb_service_destroy(service);
    service = make_service(NULL, JOURNAL, "");
    assert_ok(cb_service_reward(service, "23", 23));
    assert_ok(cb_service_step(service, 2 * ROUNDS));
    assert_true(rounds_learned(service) == 2 * ROUNDS && counter(service, "damaged") == 0);
    cb_service_destroy(service);
    assert_log_holds(&self, 2 * ROUNDS);
    player_free(&self);
}

static void an_opening_that_is_refused_leaves_it_at_version_1(void) {
    enum { VERSION_BYTE = 63 }; /* the last of user_version, in SQLite's header */
    player self = restore_the_old_journal();
    cb_service *service = NULL;
    assert_refused(try_service(NULL, JOURNAL, "holdout=1e-20", &service), CB_ERROR_OPTION,
                   "holdout");
    assert_log_holds(&self, 20);
    assert_int_equal(size_of_file(JOURNAL_LOG), 0);
    FILE *file = fopen(JOURNAL_DATABASE, "rb");
    assert_true(file && fseek(file, VERSION_BYTE, SEEK_SET) == 0);
    assert_true(fgetc(file) == 1 && fclose(file) == 0);
    player_free(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(it_is_read_as_it_is_and_resumes_with_old_and_new_rounds_side_by_side),
        case_test(an_opening_that_is_refused_leaves_it_at_version_1),
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
