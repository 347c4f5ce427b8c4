/* A journal's files: damaged, missing, read-only, and closed to other accounts. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/shop.h"

enum { ROUNDS = 300 };

static double context_of(size_t round) {
    return 1 + (double)round / 1000003;
}

static double reward_of(size_t round) {
    return 0.25 + (double)round;
}

/* Every other reward comes after its round is written. */
static cb_service *serve_and_sync(const player *self) {
    cb_service *service = make_service(self->policy, JOURNAL, "");
    for (size_t round = 0; round < ROUNDS; round++) {
        assert_ok(cb_service_choose(service, id_of(round).text, (double)round,
                                    &(double){context_of(round)}, 1, self->decision));
        assert_ok(round % 2 ? CB_OK
                            : cb_service_reward(service, id_of(round).text, reward_of(round)));
    }
    assert_ok(cb_service_sync(service));
    for (size_t round = 1; round < ROUNDS; round += 2) {
        assert_ok(cb_service_reward(service, id_of(round).text, reward_of(round)));
    }
    assert_ok(cb_service_step(service, ROUNDS));
    assert_ok(cb_service_sync(service));
    return service;
}

static void serve_and_die(const player *self) {
    pid_t child = start_child();
    if (child == 0) {
        _exit(serve_and_sync(self) == NULL);
    }
    assert_child_succeeds(child);
}

static void assert_rounds_are_true(const cb_log *log, const player *self) {
    for (size_t i = 0; i < cb_log_size(log); i++) {
        const char *id = NULL;
        double time = NAN, reward = NAN;
        assert_ok(cb_log_event(log, i, &id, &time));
        assert_ok(cb_log_round(log, i, self->decision, &reward));
        assert_string_equal(id, id_of((size_t)time).text);
        assert_close(reward, reward_of((size_t)time), 0);
        assert_close(*cb_decision_context(self->decision), context_of((size_t)time), 0);
    }
}

static void assert_damage_is_named(const player *self, const char *text) {
    cb_service *service = NULL;
    assert_refused(try_service(self->policy, JOURNAL, "", &service), CB_ERROR_FORMAT, text);
    assert_refused(cb_service_read_journal(JOURNAL, NULL, NULL), CB_ERROR_FORMAT, text);
}

static void a_database_that_is_empty_or_missing_is_damage_and_not_a_new_journal(void) {
    player self = make_tally();
    cb_service_destroy(serve_and_sync(&self));
    assert_int_equal(truncate(JOURNAL_DATABASE, 0), 0);
    assert_damage_is_named(&self, "it is empty");
    remove_journal();
    serve_and_die(&self);
    assert_int_equal(unlink(JOURNAL_DATABASE), 0);
    cb_service *service = NULL;
    assert_refused(try_service(self.policy, JOURNAL, "", &service), CB_ERROR_FORMAT, "missing");
    player_free(&self);
}

static void a_missing_log_is_named_and_the_journal_resumes_once_it_is_back(void) {
    player self = make_tally();
    serve_and_die(&self);
    assert_int_equal(rename(JOURNAL_LOG, JOURNAL "/aside"), 0);
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_damage_is_named(&self, "journal.db-wal is missing");
    }
    assert_int_equal(rename(JOURNAL "/aside", JOURNAL_LOG), 0);
    cb_service *service = make_service(NULL, JOURNAL, "");
    assert_int_equal(rounds_learned(service), ROUNDS);
    cb_service_destroy(service);
    player_free(&self);
}

static void a_folder_that_is_deleted_in_use_fails_every_sync_and_serving_goes_on(void) {
    player self = make_tally();
    cb_service *service = serve_and_sync(&self);
    remove_journal();
    assert_refused(cb_service_sync(service), CB_ERROR_IO, "deleted");
    assert_ok(choose_for_tally(service, &self, ROUNDS, ROUNDS));
    assert_refused(cb_service_sync(service), CB_ERROR_IO, "deleted");
    assert_refused(cb_service_step(service, ROUNDS), CB_ERROR_IO, "deleted");
    cb_service_destroy(service);
    player_free(&self);
}

static void flip_bit(off_t at, unsigned bit) {
    int file = open(JOURNAL_DATABASE, O_RDWR);
    unsigned char byte = 0;
    assert_true(file >= 0 && pread(file, &byte, 1, at) == 1);
    byte ^= (unsigned char)(1U << bit);
    assert_true(pwrite(file, &byte, 1, at) == 1 && close(file) == 0);
}

static void no_flipped_bit_changes_or_hides_a_round_unseen(void) {
    enum { FLIPS = 400 };
    player self = make_tally();
    cb_service_destroy(serve_and_sync(&self));
    size_t size = (size_t)size_of_file(JOURNAL_DATABASE), found = 0, salvaged = 0;
    for (int flip = 0; flip < FLIPS; flip++) {
        off_t at = (off_t)cbi_random_below(&self.random, size);
        unsigned bit = (unsigned)cbi_random_below(&self.random, 8);
        note_case("bit %u of byte %ld", bit, (long)at);
        flip_bit(at, bit);
        cb_log *log = NULL;
        size_t lost = 0;
        if (cb_service_read_journal(JOURNAL, NULL, &log) != CB_OK) {
            found++;
            salvaged += cb_service_salvage_journal(JOURNAL, NULL, &log, &lost) == CB_OK;
        }
        assert_true(!log || cb_log_size(log) + lost == ROUNDS);
        assert_rounds_are_true(log, &self);
        cb_log_destroy(log);
        flip_bit(at, bit);
    }
    print_message("%zu of %d flips did damage, and %zu of those were salvaged\n", found, FLIPS,
                  salvaged);
    assert_true(found > FLIPS / 4 && salvaged > found * 3 / 4);
    player_free(&self);
}

static off_t find_value(double value) {
    int file = open(JOURNAL_DATABASE, O_RDONLY);
    off_t at = -1;
    for (double found = NAN; found != value;) {
        assert_int_equal(pread(file, &found, sizeof found, ++at), sizeof found);
    }
    assert_int_equal(close(file), 0);
    return at;
}

static void a_damaged_round_is_counted_and_never_learned_and_blocks_nothing(void) {
    player self = make_tally();
    cb_service *service = serve_and_sync(&self);
    assert_ok(
        cb_service_choose(service, "waits", ROUNDS, &(double){0.123456789}, 1, self.decision));
    cb_service_destroy(service);
    flip_bit(find_value(context_of(7)), 3);
    flip_bit(find_value(0.123456789), 3);
    cb_log *log = NULL;
    assert_refused(cb_service_read_journal(JOURNAL, NULL, &log), CB_ERROR_FORMAT,
                   "damaged in 2 of its rounds");
    service = make_service(NULL, JOURNAL, "");
    assert_close(counter(service, "damaged"), 2, 0);
    assert_refused(cb_service_reward(service, "waits", 1), CB_ERROR_UNKNOWN_ID, "waits");
    assert_ok(cb_service_step(service, ROUNDS));
    assert_int_equal(rounds_learned(service), ROUNDS);
    cb_service_destroy(service);
    player_free(&self);
}

static mode_t mode_of(const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts.st_mode & 0777;
}

/* Modes do not bind root, so then the reader takes the account of nobody. */
static void read_as_a_stranger(void) {
    pid_t child = start_child();
    if (child == 0) {
        assert_true(geteuid() != 0 || (setgid(65534) == 0 && setuid(65534) == 0));
        _exit(cb_log_size(read_journal_log()) != ROUNDS);
    }
    assert_child_succeeds(child);
}

static void a_closed_journal_is_read_without_writing_and_opens_afterwards(void) {
    player self = make_tally();
    cb_service_destroy(serve_and_sync(&self));
    assert_true(chmod(".", 0711) == 0 && chmod(JOURNAL_DATABASE, 0644) == 0);
    const mode_t modes[] = {0555, 0777};
    for (size_t i = 0; i < COUNT(modes); i++) {
        assert_int_equal(chmod(JOURNAL, modes[i]), 0);
        read_as_a_stranger();
        assert_true(access(JOURNAL_LOG, F_OK) != 0 && access(JOURNAL_DATABASE "-shm", F_OK) != 0);
    }
    cb_service_destroy(make_service(NULL, JOURNAL, ""));
    player_free(&self);
}

static void new_files_are_closed_to_other_accounts_and_existing_ones_keep_their_modes(void) {
    const char *const files[] = {JOURNAL_DATABASE, JOURNAL_LOG, JOURNAL_DATABASE "-shm",
                                 JOURNAL "/model"};
    mode_t usual = umask(022);
    player self = make_tally();
    for (mode_t mode = 0600; mode <= 0640; mode += 040) {
        cb_service *service = make_service(self.policy, JOURNAL, "");
        assert_ok(cb_policy_save_file(self.policy, JOURNAL "/model"));
        for (size_t i = 0; i < COUNT(files); i++) {
            assert_int_equal(mode_of(files[i]), mode);
        }
        assert_int_equal(mode_of(JOURNAL), 0700);
        cb_service_destroy(service);
        assert_true(chmod(JOURNAL_DATABASE, 0640) == 0 && chmod(JOURNAL "/model", 0640) == 0);
    }
    umask(usual);
    player_free(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_database_that_is_empty_or_missing_is_damage_and_not_a_new_journal),
        case_test(a_missing_log_is_named_and_the_journal_resumes_once_it_is_back),
        case_test(a_folder_that_is_deleted_in_use_fails_every_sync_and_serving_goes_on),
        case_test(no_flipped_bit_changes_or_hides_a_round_unseen),
        case_test(a_damaged_round_is_counted_and_never_learned_and_blocks_nothing),
        case_test(a_closed_journal_is_read_without_writing_and_opens_afterwards),
        case_test(new_files_are_closed_to_other_accounts_and_existing_ones_keep_their_modes),
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
