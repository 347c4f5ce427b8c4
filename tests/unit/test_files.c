/* A model's file is replaced whole or not at all. Each test works in a new folder of its own. */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/player.h"

#define MODEL "model.cb"

typedef struct fixture {
    char folder[32];
    cb_policy *older, *newer; /* the older is in the file */
    size_t newer_size;
} fixture;

static int set_up(void **state) {
    fixture *self = *state = test_malloc(sizeof *self);
    *self = (fixture){.folder = "test-files-XXXXXX"};
    assert_non_null(mkdtemp(self->folder));
    assert_int_equal(chdir(self->folder), 0);
    player learner = make_player(make_policy("kucb", make_unit_grid(2, 4), "adapt=off seed=0"), 1);
    player_play(&learner, 20);
    assert_ok(cb_policy_clone(learner.policy, &self->older));
    player_play(&learner, 200);
    assert_ok(cb_policy_clone(learner.policy, &self->newer));
    player_free(&learner);
    assert_ok(cb_policy_save(self->newer, NULL, 0, &self->newer_size));
    assert_ok(cb_policy_save_file(self->older, MODEL));
    return 0;
}

static size_t visit_files(bool removing) {
    size_t count = 0;
    DIR *folder = opendir(".");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            assert_true(!removing || remove(entry->d_name) == 0);
            count++;
        }
    }
    assert_true(folder && closedir(folder) == 0);
    return count;
}

static int tear_down(void **state) {
    fixture *self = *state;
    visit_files(true);
    assert_true(chdir("..") == 0 && rmdir(self->folder) == 0);
    cb_policy_destroy(self->older);
    cb_policy_destroy(self->newer);
    test_free(self);
    return 0;
}

static void assert_file_holds(const char *path, const cb_policy *policy) {
    cb_policy *loaded = NULL;
    assert_ok(cb_policy_load_file(path, &loaded));
    saved_bytes expected = save_policy(policy);
    assert_same_bytes(save_policy(loaded), expected);
    free(expected.at);
    cb_policy_destroy(loaded);
}

static void saving_replaces_the_file_and_keeps_its_mode_and_its_links(void **state) {
    const fixture *self = *state;
    assert_file_holds(MODEL, self->older);
    assert_true(chmod(MODEL, 0640) == 0 && symlink(MODEL, "current") == 0);
    assert_ok(cb_policy_save_file(self->newer, "current"));
    assert_file_holds(MODEL, self->newer);
    struct stat facts;
    assert_true(stat(MODEL, &facts) == 0 && (facts.st_mode & 0777) == 0640);
    assert_true(lstat("current", &facts) == 0 && S_ISLNK(facts.st_mode));
    assert_int_equal(visit_files(false), 2);
}

static void saving_keeps_the_owner_and_the_group(void **state) {
    const fixture *self = *state;
    if (chown(MODEL, 1234, 5678) != 0) {
        skip(); /* only root can set this up */
    }
    assert_ok(cb_policy_save_file(self->newer, MODEL));
    struct stat facts;
    assert_true(stat(MODEL, &facts) == 0 && facts.st_uid == 1234 && facts.st_gid == 5678);
    assert_file_holds(MODEL, self->newer);
}

static void saving_through_links_creates_their_absent_target(void **state) {
    const fixture *self = *state;
    assert_true(mkdir("links", 0700) == 0 && symlink("../new.cb", "links/next") == 0 &&
                symlink("links/next", "current") == 0);
    assert_ok(cb_policy_save_file(self->newer, "current"));
    assert_file_holds("new.cb", self->newer);
    struct stat facts;
    assert_true(lstat("current", &facts) == 0 && S_ISLNK(facts.st_mode));
    assert_true(lstat("links/next", &facts) == 0 && S_ISLNK(facts.st_mode));

    assert_true(remove("links/next") == 0 && symlink("../current", "links/next") == 0);
    assert_refused(cb_policy_save_file(self->newer, "current"), CB_ERROR_IO, "symbolic links");
    assert_int_equal(remove("links/next"), 0);
}

/* The linker sends the library's calls here. Unless this is 0, syncing a folder fails with it. */
static int folder_error;

int real_sync(int file) __asm__("__real_fsync");
int failing_sync(int file) __asm__("__wrap_fsync");

int failing_sync(int file) {
    struct stat facts;
    if (folder_error != 0 && fstat(file, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        errno = folder_error;
        return -1;
    }
    return real_sync(file);
}

static void a_folder_that_fails_to_sync_is_an_error_unless_it_never_could(void **state) {
    const fixture *self = *state;
    folder_error = EIO;
    assert_refused(cb_policy_save_file(self->newer, MODEL), CB_ERROR_IO,
                   "cannot sync the folder of the new " MODEL ": Input/output error");
    assert_file_holds(MODEL, self->newer);
    folder_error = EINVAL;
    assert_ok(cb_policy_save_file(self->older, MODEL));
    folder_error = 0;
    assert_int_equal(visit_files(false), 1);
}

static void kill_self(int signal_number) {
    (void)signal_number;
    (void)raise(SIGKILL);
}

/* Saves in a child whose files may not pass `limit` bytes, and returns how it ended. */
static int save_under_limit(const cb_policy *policy, size_t limit, void (*at_limit)(int)) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        (void)signal(SIGXFSZ, at_limit);
        (void)setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
        cb_status status = cb_policy_save_file(policy, MODEL);
        _exit(status == CB_OK || strstr(cb_last_error(), "cannot write " MODEL) ? (int)status : 99);
    }
    int ending = 0;
    assert_int_equal(waitpid(child, &ending, 0), child);
    return ending;
}

static void a_process_killed_in_mid_save_leaves_the_old_model_whole(void **state) {
    const fixture *self = *state;
    const size_t written[] = {0, 10, self->newer_size / 2, self->newer_size - 1};
    for (size_t i = 0; i < COUNT(written); i++) {
        int ending = save_under_limit(self->newer, written[i], kill_self);
        assert_true(WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL);
        assert_file_holds(MODEL, self->older);
    }
    assert_ok(cb_policy_save_file(self->newer, MODEL));
    assert_file_holds(MODEL, self->newer);
}

static void a_full_disk_is_an_error_that_leaves_the_old_model_and_no_litter(void **state) {
    const fixture *self = *state;
    const size_t room[] = {0, self->newer_size / 2, self->newer_size - 1, self->newer_size};
    for (size_t i = 0; i < COUNT(room); i++) {
        bool fits = room[i] == self->newer_size;
        int ending = save_under_limit(self->newer, room[i], SIG_IGN);
        assert_true(WIFEXITED(ending));
        assert_int_equal(WEXITSTATUS(ending), fits ? CB_OK : CB_ERROR_IO);
        assert_file_holds(MODEL, fits ? self->newer : self->older);
        assert_int_equal(visit_files(false), 1);
    }
}

static void assert_file_refused(const char *path, cb_status status, const char *cause) {
    cb_policy *policy = NULL;
    assert_refused(cb_policy_load_file(path, &policy), status, cause);
    assert_non_null(strstr(cb_last_error(), path));
    assert_null(policy);
}

static void overwrite(long offset, const char *text) {
    FILE *file = fopen(MODEL, "r+b");
    assert_true(file && fseek(file, offset, SEEK_SET) == 0 && fputs(text, file) >= 0 &&
                fclose(file) == 0);
}

static void a_bad_file_is_refused_with_its_name_and_the_cause(void **state) {
    (void)state;
    overwrite(100, "xx");
    assert_file_refused(MODEL, CB_ERROR_FORMAT, "checksum");
    assert_int_equal(truncate(MODEL, 1L << 30), 0);
    assert_file_refused(MODEL, CB_ERROR_FORMAT, "damaged");
    assert_int_equal(truncate(MODEL, 200), 0);
    assert_file_refused(MODEL, CB_ERROR_FORMAT, "truncated");
    overwrite(8, "\77");
    assert_file_refused(MODEL, CB_ERROR_VERSION, "newer");
    overwrite(0, "x,y,arm\n");
    assert_file_refused(MODEL, CB_ERROR_FORMAT, "not a saved model");
    assert_int_equal(truncate(MODEL, 0), 0);
    assert_file_refused(MODEL, CB_ERROR_FORMAT, "truncated");
}

static void a_path_that_is_no_file_is_refused(void **state) {
    const fixture *self = *state;
    assert_true(mkdir("folder", 0700) == 0 && mkfifo("pipe", 0600) == 0);
    assert_file_refused("absent", CB_ERROR_IO, "cannot read");
    assert_file_refused("folder", CB_ERROR_IO, "not a regular file");
    assert_file_refused("pipe", CB_ERROR_IO, "not a regular file");
    assert_refused(cb_policy_save_file(self->older, "absent/" MODEL), CB_ERROR_IO, "absent/" MODEL);
    assert_refused(cb_policy_save_file(self->older, "folder"), CB_ERROR_IO, "not a regular file");
    assert_refused(cb_policy_save_file(self->older, "pipe"), CB_ERROR_IO, "not a regular file");
    assert_refused(cb_policy_save_file(self->older, ""), CB_ERROR_ARGUMENT, "path");
    assert_int_equal(visit_files(false), 3);
}

#define file_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        file_test(saving_replaces_the_file_and_keeps_its_mode_and_its_links),
        file_test(saving_keeps_the_owner_and_the_group),
        file_test(saving_through_links_creates_their_absent_target),
        file_test(a_folder_that_fails_to_sync_is_an_error_unless_it_never_could),
        file_test(a_process_killed_in_mid_save_leaves_the_old_model_whole),
        file_test(a_full_disk_is_an_error_that_leaves_the_old_model_and_no_litter),
        file_test(a_bad_file_is_refused_with_its_name_and_the_cause),
        file_test(a_path_that_is_no_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
