#include "support/shop.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

event_id id_of(size_t number) {
    event_id id;
    (void)snprintf(id.text, sizeof id.text, "%zu", number);
    return id;
}

cb_status try_service(const cb_policy *policy, const char *folder, const char *options,
                      cb_service **out) {
    cb_options *parsed = make_options("max_waiting=1000000");
    assert_ok(cb_options_parse(parsed, options));
    cb_status status = cb_service_open(policy, folder, parsed, out);
    cb_options_destroy(parsed);
    return status;
}

cb_service *make_service(const cb_policy *policy, const char *folder, const char *options) {
    cb_service *service = NULL;
    assert_ok(try_service(policy, folder, options, &service));
    return service;
}

void serve(cb_service *service, player *self, size_t number, double now) {
    player_draw_context(self);
    assert_ok(cb_service_choose(service, id_of(number).text, now, self->context, self->context_dim,
                                self->decision));
}

double counter(cb_service *service, const char *name) {
    double value = NAN;
    assert_ok(cb_service_counter(service, name, &value));
    return value;
}

uint64_t rounds_learned(cb_service *service) {
    cb_policy *policy = NULL;
    assert_ok(cb_service_policy(service, &policy));
    uint64_t rounds = cb_policy_rounds(policy);
    cb_policy_destroy(policy);
    return rounds;
}

static char scratch[] = "/tmp/cbandit-journal-XXXXXX";

int enter_journal_scratch(void **state) {
    (void)state;
    return mkdtemp(scratch) ? chdir(scratch) : -1;
}

int leave_journal_scratch(void **state) {
    (void)state;
    remove_journal();
    return rmdir(scratch);
}

void remove_journal(void) {
    DIR *folder = opendir(JOURNAL);
    if (folder) {
        for (const struct dirent *file; (file = readdir(folder));) {
            (void)unlinkat(dirfd(folder), file->d_name, 0);
        }
        assert_true(closedir(folder) == 0 && rmdir(JOURNAL) == 0);
    }
}

off_t size_of_file(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? facts.st_size : 0;
}

void copy_file(const char *from, const char *to) {
    FILE *source = fopen(from, "rb"), *target = fopen(to, "wb");
    assert_true(source && target);
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, source)) > 0;) {
        assert_int_equal(fwrite(block, 1, size, target), size);
    }
    assert_true(fclose(source) == 0 && fclose(target) == 0);
}

cb_log *read_journal_log(void) {
    cb_log *log = NULL;
    assert_ok(cb_service_read_journal(JOURNAL, NULL, &log));
    return log;
}

player make_tally(void) {
    remove_journal();
    return make_player(make_policy("linucb", make_arms(1, 1), "adapt=off"), 1);
}

cb_status choose_for_tally(cb_service *service, const player *tally, size_t number, double now) {
    return cb_service_choose(service, id_of(number).text, now, &(double){1}, 1, tally->decision);
}

double sum_learned(cb_service *service, const player *tally) {
    cb_policy *policy = NULL;
    double mean = NAN;
    assert_ok(cb_service_policy(service, &policy));
    assert_ok(cb_decision_set_arm(tally->decision, &(double){1}, 1, 0));
    assert_ok(cb_policy_predict(policy, tally->decision, &mean, NULL));
    double sum = mean * (double)(cb_policy_rounds(policy) + 1);
    cb_policy_destroy(policy);
    return sum;
}

pid_t start_child(void) {
    (void)fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        (void)setenv("CMOCKA_TEST_ABORT", "1", 1);
    }
    return child;
}

void assert_child_succeeds(pid_t child) {
    int ending = -1;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_int_equal(ending, 0);
}
