/* A service's journal, through restarts, kills, torn writes and a full disk. */

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/log.h"
#include "support/shop.h"

static cb_status choose(cb_service *service, const player *self, size_t number) {
    return choose_for_tally(service, self, number, 0);
}

static void a_restart_keeps_the_model_the_ids_and_the_rounds_that_wait(void) {
    player self = make_tally();
    cb_service *service = make_service(self.policy, JOURNAL, "timeout=10"), *second = NULL;
    assert_refused(try_service(self.policy, JOURNAL, "", &second), CB_ERROR_IO, "another service");
    for (size_t round = 0; round < 4; round++) {
        assert_ok(choose(service, &self, round));
    }
    assert_ok(cb_service_reward(service, "0", 1));
    assert_ok(cb_service_reward(service, "2", 4));
    assert_ok(cb_service_step(service, 0));
    cb_log *log = NULL;
    assert_ok(cb_service_read_journal(JOURNAL, NULL, &log));
    assert_int_equal(cb_log_size(log), 1);
    cb_log_destroy(log);
    cb_service_destroy(service);

    cb_policy *last = NULL;
    assert_ok(cb_service_read_journal(JOURNAL, &last, NULL));
    assert_int_equal(cb_policy_rounds(last), 1);
    cb_policy_destroy(last);
    service = make_service(NULL, JOURNAL, "timeout=10 default_reward=8");
    assert_close(counter(service, "waiting"), 2, 0);
    assert_refused(cb_service_reward(service, "0", 1), CB_ERROR_REPEATED_ID, "already");
    assert_refused(cb_service_reward(service, "2", 1), CB_ERROR_REPEATED_ID, "already");
    assert_refused(choose(service, &self, 3), CB_ERROR_REPEATED_ID, "already");
    assert_ok(cb_service_reward(service, "1", 2));
    assert_ok(cb_service_step(service, 10));
    cb_service_destroy(service);

    service = make_service(self.policy, JOURNAL, "");
    assert_refused(cb_service_reward(service, "3", 1), CB_ERROR_EXPIRED_ID, "timed out");
    assert_close(sum_learned(service, &self), 15, 1e-9);
    cb_service_destroy(service);
    player_free(&self);
}

static void a_restart_repeats_no_draws_and_gives_no_arms_number_twice(void) {
    remove_journal();
    player self = make_player(make_policy("linucb", make_arms(1, 1000), "adapt=off"), 1);
    size_t played[2], added[2];
    for (size_t life = 0; life < 2; life++) {
        cb_service *service = make_service(self.policy, JOURNAL, "");
        assert_ok(choose(service, &self, life));
        played[life] = cb_decision_arm(self.decision);
        cb_service_destroy(service);
    }
    assert_int_not_equal(played[0], played[1]);

    pid_t child = start_child();
    if (child == 0) {
        cb_service *service = make_service(NULL, JOURNAL, "");
        _exit(cb_service_add_arm(service, NULL, 0, &added[0]) != CB_OK || added[0] != 1000);
    }
    assert_child_succeeds(child);
    cb_service *service = make_service(self.policy, JOURNAL, "");
    assert_ok(cb_service_add_arm(service, NULL, 0, &added[1]));
    assert_int_equal(added[1], 1001);
    cb_service_destroy(service);
    player_free(&self);
}

/* Round n pays n, three rounds late. After each sync it tells the parent how many rounds it has
 * chosen. It also makes checkpoints, by changing the arms. */
static void serve_until_killed(const player *self, size_t first, int report) {
    cb_service *service = NULL;
    if (try_service(self->policy, JOURNAL, first % 2 ? "thread=on" : "", &service) != CB_OK) {
        _exit(1);
    }
    for (size_t round = first;; round++) {
        size_t arm = 0;
        bool fine = choose(service, self, round) == CB_OK &&
                    (round < first + 3 || cb_service_reward(service, id_of(round - 3).text,
                                                            (double)(round - 3)) == CB_OK) &&
                    (round % 7 || cb_service_step(service, 0) == CB_OK) &&
                    (round % 61 || (cb_service_add_arm(service, NULL, 0, &arm) == CB_OK &&
                                    cb_service_retire_arm(service, arm) == CB_OK)) &&
                    (round % 16 || (cb_service_sync(service) == CB_OK &&
                                    write(report, &(size_t){round + 1}, sizeof round) > 0));
        if (!fine) {
            _exit(1);
        }
    }
}

static size_t kill_a_server(const player *self, size_t first, double seconds) {
    int ends[2], ending = 0;
    assert_int_equal(pipe(ends), 0);
    pid_t child = start_child();
    if (child == 0) {
        serve_until_killed(self, first, ends[1]);
    }
    (void)close(ends[1]);
    (void)nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
    assert_int_equal(kill(child, SIGKILL), 0);
    assert_true(waitpid(child, &ending, 0) == child && WIFSIGNALED(ending));
    size_t synced = first;
    while (read(ends[0], &synced, sizeof synced) > 0) {
    }
    (void)close(ends[0]);
    return synced;
}

/* Rewards every round from `first` on that the journal has, and returns the number after the last.
 * Those that were synced must be there, and all but the last `late` of them with their rewards. */
static size_t settle_the_rest(const player *self, size_t first, size_t synced, size_t late) {
    cb_service *service = make_service(self->policy, JOURNAL, "");
    size_t round = first;
    for (cb_status status; (status = cb_service_reward(service, id_of(round).text,
                                                       (double)round)) != CB_ERROR_UNKNOWN_ID;
         round++) {
        assert_true(status == CB_ERROR_REPEATED_ID || (status == CB_OK && round + late >= synced));
    }
    assert_true(round >= synced);
    assert_ok(cb_service_step(service, 0));
    assert_int_equal(rounds_learned(service), round);
    assert_close(sum_learned(service, self), (double)round * ((double)round - 1) / 2, 0.1);
    cb_service_destroy(service);
    return round;
}

static void two_hundred_kills_lose_and_double_nothing(void) {
    size_t kills_after_a_sync = 0;
    for (int series = 0; series < 10; series++) {
        player self = make_tally();
        assert_ok(cb_decision_offer_arms(self.decision, &(size_t){0}, 1));
        cbi_random random = make_random((uint64_t)series);
        double longest = 0.02;
        for (size_t kills = 0, next = 0; kills < 20; kills++) {
            size_t synced = kill_a_server(&self, next, longest * cbi_random_uniform(&random));
            kills_after_a_sync += synced > next;
            longest = fmin(longest * (synced > next ? 0.9 : 1.4), 0.5); /* to suit any disk */
            next = settle_the_rest(&self, next, synced, 3);
        }
        player_free(&self);
    }
    assert_true(kills_after_a_sync > 40);
}

static void a_torn_last_write_loses_only_what_was_not_synced(void) {
    for (off_t cut = 1; cut < 9000; cut = 30 * cut + 7) {
        player self = make_tally();
        pid_t child = start_child();
        if (child == 0) {
            cb_service *service = make_service(self.policy, JOURNAL, "");
            bool failed = false;
            for (size_t round = 0; round < 400; round++) {
                failed |= choose(service, &self, round) ||
                          cb_service_reward(service, id_of(round).text, (double)round) ||
                          (round == 49 && cb_service_sync(service));
            }
            _exit(failed || cb_service_step(service, 0));
        }
        assert_child_succeeds(child);
        assert_int_equal(truncate(JOURNAL_LOG, size_of_file(JOURNAL_LOG) - cut), 0);
        assert_int_equal(settle_the_rest(&self, 0, 50, 0), 50);
        player_free(&self);
    }
}

static void on_a_full_disk_it_serves_on_says_so_and_catches_up_later(void) {
    player self = make_tally();
    cb_service *service = make_service(self.policy, JOURNAL, "");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(
        setrlimit(RLIMIT_FSIZE,
                  &(struct rlimit){(rlim_t)size_of_file(JOURNAL_LOG) + 5000, usual.rlim_max}),
        0);
    size_t served = 0;
    for (size_t round = 0; round < 500; round++) {
        served += choose(service, &self, round) == CB_OK &&
                  cb_service_reward(service, id_of(round).text, (double)round) == CB_OK;
    }
    cb_status synced = cb_service_sync(service), stepped = cb_service_step(service, 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_refused(synced, CB_ERROR_IO, "journal.db");
    assert_true(served == 500 && stepped == CB_ERROR_IO && rounds_learned(service) == 500);
    assert_close(counter(service, "failures"), 1, 0);
    assert_ok(cb_service_sync(service));
    cb_service_destroy(service);
    assert_int_equal(settle_the_rest(&self, 0, 500, 0), 500);
    player_free(&self);
}

static void the_journal_stays_within_its_bound_and_keeps_the_latest_rounds(void) {
    enum { ROUNDS = 60000 };
    player self = make_tally();
    cb_service *service = make_service(self.policy, JOURNAL, "max_journal=1100000");
    for (size_t round = 0; round < ROUNDS; round++) {
        assert_ok(choose(service, &self, round));
        assert_ok(cb_service_reward(service, id_of(round).text, (double)round));
        assert_ok(round % 1000 ? CB_OK : cb_service_step(service, 0));
    }
    cb_service_destroy(service);
    assert_in_range(size_of_file(JOURNAL_DATABASE), 1000000,
                    3000000); /* all of them would take 7 MB */
    cb_log *log = NULL;
    assert_ok(cb_service_read_journal(JOURNAL, NULL, &log));
    assert_in_range(cb_log_size(log), 5000, ROUNDS / 2);
    assert_close(log->entries[log->size - 1].reward, ROUNDS - 1, 0);
    cb_log_destroy(log);
    assert_int_equal(settle_the_rest(&self, ROUNDS - 100, ROUNDS, 0), ROUNDS);
    player_free(&self);
}

/* Rounds of these sizes leave different gaps at the end of the ring. */
static void more_rounds_than_memory_holds_wait_in_the_journal_through_a_restart(void) {
    for (size_t columns = 30; columns < 64; columns += 3) {
        remove_journal();
        const double context[64] = {1};
        player self = {.policy = make_policy("linucb", make_arms(columns, 2), "adapt=off")};
        self.decision = make_decision(self.policy);
        cb_service *service = make_service(self.policy, JOURNAL, "max_waiting=10000");
        for (size_t round = 0; round < 60; round++) {
            assert_ok(
                cb_service_choose(service, id_of(round).text, 0, context, columns, self.decision));
            assert_ok(round >= columns / 3 ? CB_OK
                                           : cb_service_reward(service, id_of(round).text, 1));
            assert_ok(round % 3 ? CB_OK : cb_service_step(service, 0));
        }
        double waiting = counter(service, "waiting");
        assert_true(waiting > 30 && counter(service, "dropped") == 0);
        cb_service_destroy(service);
        service = make_service(NULL, JOURNAL, "max_waiting=10000");
        assert_true(counter(service, "waiting") == waiting && counter(service, "openings") == 2);
        cb_service_destroy(service);
        player_free(&self);
    }
}

static void its_log_has_whole_slates_among_the_arms_that_there_were(void) {
    enum { SLOTS = 3, SLATES = 8000 };
    remove_journal();
    player self = make_player(make_policy("linucb", make_arms(1, 4), "adapt=off"), 1);
    cb_decision *slots[SLOTS] = {self.decision, make_decision(self.policy),
                                 make_decision(self.policy)};
    cb_service *service =
        make_service(self.policy, JOURNAL, "max_journal=1100000 max_waiting=20000 timeout=1");
    for (size_t slate = 0; slate < SLATES; slate++) {
        event_id ids[SLOTS] = {id_of(3 * slate), id_of(3 * slate + 1), id_of(3 * slate + 2)};
        assert_ok(cb_service_choose_top(service,
                                        (const char *[]){ids[0].text, ids[1].text, ids[2].text},
                                        (double)slate, &(double){1}, 1, slots, SLOTS));
        assert_ok(slate % 25 == 24 ? cb_service_step(service, (double)slate + 1) : CB_OK);
    }
    double kept = counter(service, "rounds") - counter(service, "dropped");
    assert_ok(cb_service_add_arm(service, NULL, 0, NULL));
    cb_service_destroy(service);
    cb_policy *last = NULL;
    cb_log *log = NULL;
    assert_ok(cb_service_read_journal(JOURNAL, &last, &log));
    assert_true(kept < SLOTS * SLATES && (double)log->size < kept && log->size > 1000);
    assert_close((double)cb_policy_rounds(last), kept, 0);
    for (size_t i = 0; i < log->size; i++) {
        assert_true(log->entries[i].round.position == i % SLOTS &&
                    log->entries[i].round.offer->count == 4);
    }
    cb_log_destroy(log);
    cb_policy_destroy(last);
    cb_decision_destroy(slots[1]);
    cb_decision_destroy(slots[2]);
    player_free(&self);
}

enum { ITEMS = 200 };

/* The items of catalogue n are n + i / ITEMS. */
static void offer_catalogue(cb_decision *decision, size_t catalogue) {
    double items[ITEMS];
    for (size_t i = 0; i < ITEMS; i++) {
        items[i] = (double)catalogue + (double)i / ITEMS;
    }
    assert_ok(cb_decision_offer_actions(decision, items, ITEMS, 1));
}

/* Round n offers catalogue n % catalogues, and pays that number a hundred rounds later. */
static cb_log *serve_catalogues(size_t rounds, size_t catalogues, const char *options) {
    remove_journal();
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(1, 1, NULL, 0, &space));
    player self = make_player(make_policy("linucb", space, "adapt=off"), 1);
    cb_service *service = make_service(self.policy, JOURNAL, options);
    for (size_t round = 0; round < rounds + 100; round++) {
        if (round < rounds) {
            offer_catalogue(self.decision, round % catalogues);
            assert_ok(choose(service, &self, round));
        }
        if (round >= 100) {
            assert_ok(cb_service_reward(service, id_of(round - 100).text,
                                        (double)((round - 100) % catalogues)));
        }
        assert_ok(round % 100 ? CB_OK : cb_service_step(service, 0));
        if (round == rounds / 2) {
            cb_service_destroy(service);
            service = make_service(NULL, JOURNAL, options);
        }
    }
    cb_service_destroy(service);
    player_free(&self);
    cb_log *log = NULL;
    assert_ok(cb_service_read_journal(JOURNAL, NULL, &log));
    for (size_t i = 0; i < log->size; i++) {
        const cbi_round *round = &log->entries[i].round;
        const double *items = round->offer->data;
        assert_true(items[0] == log->entries[i].reward &&
                    items[round->arm] == cbi_log_values(log, i)[1]);
    }
    return log;
}

static void rounds_share_a_catalogue_in_memory_in_the_journal_and_in_its_log(void) {
    cb_log *log = serve_catalogues(6000, 3, "max_waiting=100000"); /* 60 copies would fill that */
    assert_int_equal(log->size, 6000);
    assert_ptr_equal(log->entries[5990].round.offer, log->entries[5999].round.offer);
    assert_in_range(size_of_file(JOURNAL_DATABASE), 1,
                    1000000); /* a copy a round would take 10 MB */
    cb_log_destroy(log);
}

static void catalogues_that_never_repeat_leave_the_journal_with_their_rounds(void) {
    cb_log *log = serve_catalogues(5000, 5000, "max_journal=1100000");
    assert_in_range(log->size, 300, 2000);
    assert_in_range(size_of_file(JOURNAL_DATABASE), 1000000, 3500000);
    cb_log_destroy(log);
}

static void a_folder_with_another_journal_or_none_is_refused_with_the_cause(void) {
    player self = make_tally(),
           other = make_player(make_policy("linucb", make_arms(2, 1), "adapt=off"), 1);
    cb_service *service = NULL;
    assert_refused(cb_service_read_journal(JOURNAL, NULL, NULL), CB_ERROR_IO, "journal.db");
    assert_refused(try_service(self.policy, "no/such/folder", "", &service), CB_ERROR_IO,
                   "no/such/folder");
    assert_refused(try_service(NULL, JOURNAL, "", &service), CB_ERROR_IO, "cannot open journal");
    assert_int_not_equal(access(JOURNAL, F_OK), 0);
    service = make_service(self.policy, JOURNAL, "");
    for (size_t round = 0; round < 200; round++) {
        assert_ok(choose(service, &self, round));
    }
    cb_service_destroy(service);
    assert_refused(try_service(other.policy, JOURNAL, "", &service), CB_ERROR_ARGUMENT,
                   "the journal is for");
    cb_policy *wider = make_policy("linucb", make_arms(1, 2), "seed=1");
    assert_refused(try_service(wider, JOURNAL, "", &service), CB_ERROR_ARGUMENT, "policy has 2");
    cb_policy_destroy(wider);
    FILE *file = fopen(JOURNAL_DATABASE, "w");
    assert_true(file && fputs("arm,reward\n1,0\n", file) >= 0 && fclose(file) == 0);
    assert_refused(try_service(self.policy, JOURNAL, "", &service), CB_ERROR_FORMAT,
                   "not a database");
    player_free(&self);
    player_free(&other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_restart_keeps_the_model_the_ids_and_the_rounds_that_wait),
        case_test(a_restart_repeats_no_draws_and_gives_no_arms_number_twice),
        case_test(two_hundred_kills_lose_and_double_nothing),
        case_test(a_torn_last_write_loses_only_what_was_not_synced),
        case_test(on_a_full_disk_it_serves_on_says_so_and_catches_up_later),
        case_test(the_journal_stays_within_its_bound_and_keeps_the_latest_rounds),
        case_test(more_rounds_than_memory_holds_wait_in_the_journal_through_a_restart),
        case_test(its_log_has_whole_slates_among_the_arms_that_there_were),
        case_test(rounds_share_a_catalogue_in_memory_in_the_journal_and_in_its_log),
        case_test(catalogues_that_never_repeat_leave_the_journal_with_their_rounds),
        case_test(a_folder_with_another_journal_or_none_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
