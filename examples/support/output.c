#include "support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/program.h"

enum { MOST_OPEN_OUTPUTS = 8 };

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

static bool same_inode(const char *left, const char *right) {
    struct stat a;
    struct stat b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && !S_ISCHR(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Files that do not exist yet are the same if they have one name in one folder. */
static bool same_file(const char *left, const char *right) {
    if (access(left, F_OK) == 0) {
        return same_inode(left, right);
    }
    g_autofree char *left_folder = g_path_get_dirname(left);
    g_autofree char *right_folder = g_path_get_dirname(right);
    g_autofree char *left_name = g_path_get_basename(left);
    g_autofree char *right_name = g_path_get_basename(right);
    return strcmp(left_name, right_name) == 0 && same_inode(left_folder, right_folder);
}

static bool lies_in(const char *path, const char *folder) {
    char real[PATH_MAX];
    g_autofree char *parent = g_path_get_dirname(realpath(path, real) ? real : path);
    return same_inode(parent, folder);
}

static void check_writable(const char *path) {
    if (!*path) {
        die("the name of a file to write is empty");
    }
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        die("cannot write %s: %s", path, strerror(EISDIR));
    }
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(path, W_OK) != 0 && (errno != ENOENT || access(folder, W_OK | X_OK) != 0)) {
        die("cannot write %s: %s", path, strerror(errno));
    }
}

void check_outputs(const char *const *outputs, size_t output_count, const char *const *inputs,
                   size_t input_count) {
    for (size_t i = 0; i < output_count; i++) {
        const char *path = outputs[i];
        if (!path || is_standard(path)) {
            continue;
        }
        for (size_t j = 0; j < input_count; j++) {
            if (inputs[j] && same_inode(path, is_standard(inputs[j]) ? "/dev/stdin" : inputs[j])) {
                die("will not write %s: it is the input %s", path, inputs[j]);
            }
            if (inputs[j] && lies_in(path, inputs[j])) {
                die("will not write %s: it is in the input folder %s", path, inputs[j]);
            }
        }
        for (size_t j = 0; j < i; j++) {
            if (outputs[j] && same_file(path, outputs[j])) {
                die("%s is named for two outputs; give each its own file", path);
            }
        }
        check_writable(path);
    }
}

/* A file being written beside the one that it will replace. */
typedef struct draft {
    FILE *file;
    char *path, *target;
} draft;

static draft drafts[MOST_OPEN_OUTPUTS];

void output_abandon(void) {
    for (size_t i = 0; i < MOST_OPEN_OUTPUTS; i++) {
        if (drafts[i].path) {
            unlink(drafts[i].path);
        }
    }
}

static void abandon_at_signal(int number) {
    output_abandon();
    signal(number, SIG_DFL);
    raise(number);
}

static void abandon_at_signals(void) {
    static const int numbers[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (signal(numbers[i], abandon_at_signal) == SIG_IGN) {
            signal(numbers[i], SIG_IGN);
        }
    }
}

static draft *draft_of(const FILE *file) {
    for (size_t i = 0; i < MOST_OPEN_OUTPUTS; i++) {
        if (drafts[i].file == file) {
            return &drafts[i];
        }
    }
    return NULL;
}

void die_writing(const char *path) {
    die("cannot write %s: %s", is_standard(path) ? "standard output" : path, strerror(errno));
}

/* The file that a new one may replace. NULL for what can only be written in place: a device, a
 * pipe, a link to nothing, or a file in a folder that is not ours. */
static char *replaceable(const char *path) {
    if (g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/")) {
        return NULL;
    }
    if (access(path, F_OK) != 0) {
        return g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_strdup(path);
    }
    char real[PATH_MAX];
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !realpath(path, real)) {
        return NULL;
    }
    g_autofree char *folder = g_path_get_dirname(real);
    return access(folder, W_OK) == 0 ? g_strdup(real) : NULL;
}

static FILE *open_draft(draft *self, char *target) {
    abandon_at_signals();
    g_autofree char *folder = g_path_get_dirname(target);
    self->target = target;
    self->path = g_build_filename(folder, ".cbandit-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(self->path, O_WRONLY, 0666);
    struct stat old;
    if (descriptor >= 0 && stat(target, &old) == 0) {
        /* Only root may keep another's ownership, and not every file system has modes. */
        (void)!fchown(descriptor, geteuid() == 0 ? old.st_uid : (uid_t)-1, old.st_gid);
        (void)fchmod(descriptor, old.st_mode & 0777);
    }
    self->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    return self->file;
}

FILE *output_open(const char *path) {
    if (is_standard(path)) {
        return stdout;
    }
    draft *unused = draft_of(NULL);
    char *target = unused ? replaceable(path) : NULL;
    FILE *file = target ? open_draft(unused, target) : fopen(path, "w");
    if (!file) {
        die_writing(path);
    }
    return file;
}

void output_close(FILE *file, const char *path) {
    draft *written = draft_of(file);
    if (fflush(file) != 0 || ferror(file) || (file != stdout && fclose(file) != 0) ||
        (written && rename(written->path, written->target) != 0)) {
        die_writing(path);
    }
    if (written) {
        g_free(g_steal_pointer(&written->path));
        g_free(written->target);
        written->file = NULL;
    }
}
