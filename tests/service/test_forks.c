/* A service whose host forks, or reads the journal's files itself. */
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/shop.h"

enum { BATCH = 300 };

static void serve_a_batch(cb_service *service, const player *self, size_t batch) {
    for (size_t round = batch * BATCH; round < (batch + 1) * BATCH; round++) {
        assert_ok(choose_for_tally(service, self, round, 0));
        assert_ok(cb_service_reward(service, id_of(round).text, 1));
    }
    assert_ok(cb_service_step(service, 0));
    assert_ok(cb_service_sync(service));
}

static void assert_journal_holds(const player *self, size_t batches) {
    cb_service *service = make_service(NULL, JOURNAL, "");
    assert_close(sum_learned(service, self), (double)(batches * BATCH), 1e-6);
    assert_int_equal(rounds_learned(service), batches * BATCH);
    cb_service_destroy(service);
}

/* Two processes take turns. A turn fails if the other has ended. */
typedef struct turns {
    int to_child[2], to_parent[2];
} turns;

static turns make_turns(void) {
    turns self;
    assert_true(pipe(self.to_child) == 0 && pipe(self.to_parent) == 0);
    return self;
}

static void wait_for_the_parent(const turns *self) {
    assert_true(write(self->to_parent[1], "", 1) == 1 &&
                read(self->to_child[0], &(char){0}, 1) == 1);
}

/* SQLite's last connection folds the log into the database and deletes it, so this one would if it
 * could not see the service's. */
static void visit_between_turns(const turns *self) {
    sqlite3 *database = NULL;
    char ignored;
    assert_true(close(self->to_parent[1]) == 0 && read(self->to_parent[0], &ignored, 1) == 1);
    cb_log_destroy(read_journal_log());
    assert_int_equal(sqlite3_open(JOURNAL_DATABASE, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, "SELECT count(*) FROM rounds", NULL, NULL, NULL),
                     SQLITE_OK);
    assert_int_equal(sqlite3_close(database), SQLITE_OK);
    assert_true(write(self->to_child[1], "", 1) == 1 && read(self->to_parent[0], &ignored, 1) == 0);
    assert_true(!close(self->to_parent[0]) && !close(self->to_child[0]) &&
                !close(self->to_child[1]));
}

static void a_hosts_own_backup_and_then_a_visitor_lose_nothing(void) {
    player self = make_tally();
    turns both = make_turns();
    pid_t child = start_child();
    if (child == 0) {
        cb_service *service = make_service(self.policy, JOURNAL, "");
        serve_a_batch(service, &self, 0);
        copy_file(JOURNAL_DATABASE, JOURNAL "/backup");
        copy_file(JOURNAL_DATABASE "-shm", JOURNAL "/backup");
        copy_file(JOURNAL_LOG, JOURNAL "/backup");
        wait_for_the_parent(&both);
        serve_a_batch(service, &self, 1);
        _exit(0);
    }
    visit_between_turns(&both);
    assert_child_succeeds(child);
    assert_journal_holds(&self, 2);
    player_free(&self);
}

static void a_host_that_becomes_a_daemon_keeps_its_service(void) {
    player self = make_tally();
    turns both = make_turns();
    pid_t child = start_child();
    if (child == 0) {
        cb_service *service = make_service(self.policy, JOURNAL, "");
        serve_a_batch(service, &self, 0);
        for (int forks = 0; forks < 2; forks++) {
            if (start_child() != 0) {
                _exit(0);
            }
        }
        serve_a_batch(service, &self, 1);
        wait_for_the_parent(&both);
        serve_a_batch(service, &self, 2);
        cb_service_destroy(service);
        _exit(0);
    }
    assert_child_succeeds(child);
    visit_between_turns(&both);
    assert_journal_holds(&self, 3);
    player_free(&self);
}

static _Noreturn void work_in_vain(cb_service *service, const player *self) {
    cb_policy *copy = NULL;
    assert_refused(choose_for_tally(service, self, BATCH, 0), CB_ERROR_UNSUPPORTED, "fork");
    assert_refused(cb_service_reward(service, "0", 1), CB_ERROR_UNSUPPORTED, "fork");
    assert_refused(cb_service_step(service, 0), CB_ERROR_UNSUPPORTED, "fork");
    assert_refused(cb_service_sync(service), CB_ERROR_UNSUPPORTED, "fork");
    assert_refused(cb_service_deploy(service, self->policy), CB_ERROR_UNSUPPORTED, "fork");
    assert_refused(cb_service_policy(service, &copy), CB_ERROR_UNSUPPORTED, "fork");
    cb_service_destroy(service);
    _exit(0);
}

static void workers_forked_after_opening_are_refused_and_the_parent_goes_on(void) {
    for (int has_thread = 0; has_thread < 2; has_thread++) {
        player self = make_tally();
        cb_service *service = make_service(self.policy, JOURNAL, has_thread ? "thread=on" : "");
        serve_a_batch(service, &self, 0);
        pid_t workers[2];
        for (size_t i = 0; i < COUNT(workers); i++) {
            workers[i] = start_child();
            if (workers[i] == 0) {
                work_in_vain(service, &self);
            }
        }
        assert_child_succeeds(workers[0]);
        assert_child_succeeds(workers[1]);
        serve_a_batch(service, &self, 1);
        cb_service_destroy(service);
        assert_journal_holds(&self, 2);
        player_free(&self);
    }
}

static void with_no_journal_and_no_thread_each_worker_has_a_service_and_draws_of_its_own(void) {
    enum { DRAWS = 8 };
    player self = make_player(make_policy("linucb", make_arms(1, 100), "adapt=off"), 1);
    cb_service *service = make_service(self.policy, NULL, "");
    size_t arms[2][DRAWS];
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    for (size_t worker = 0; worker < 2; worker++) {
        pid_t child = start_child();
        for (size_t i = 0; child == 0 && i < DRAWS; i++) {
            assert_ok(choose_for_tally(service, &self, i, 0));
            arms[worker][i] = cb_decision_arm(self.decision);
        }
        if (child == 0) {
            _exit(write(ends[1], arms[worker], sizeof *arms) != sizeof *arms);
        }
        assert_child_succeeds(child);
        assert_int_equal(read(ends[0], arms[worker], sizeof *arms), sizeof *arms);
    }
    assert_memory_not_equal(arms[0], arms[1], sizeof *arms);
    assert_true(close(ends[0]) == 0 && close(ends[1]) == 0);
    cb_service_destroy(service);
    player_free(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_hosts_own_backup_and_then_a_visitor_lose_nothing),
        case_test(a_host_that_becomes_a_daemon_keeps_its_service),
        case_test(workers_forked_after_opening_are_refused_and_the_parent_goes_on),
        case_test(with_no_journal_and_no_thread_each_worker_has_a_service_and_draws_of_its_own),
    };
    return cmocka_run_group_tests(tests, enter_journal_scratch, leave_journal_scratch);
}
