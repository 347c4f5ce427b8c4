#include "support/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/program.h"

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

/* A device, a pipe or one of the program's own descriptors cannot be replaced. */
static bool is_stream(const char *path) {
    return is_standard(path) || g_str_has_prefix(path, "/dev/std") ||
           g_str_has_prefix(path, "/dev/fd/") ||
           (access(path, F_OK) == 0 && !g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

static void check_writable(const char *path) {
    if (!*path) {
        die("the name of a file to write is empty");
    }
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        die("cannot write %s: %s", path, strerror(EISDIR));
    }
    char real[PATH_MAX];
    g_autofree char *folder = g_path_get_dirname(realpath(path, real) ? real : path);
    if ((access(path, W_OK) != 0 && errno != ENOENT) ||
        (!is_stream(path) && access(folder, W_OK | X_OK) != 0)) {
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

void die_writing(const char *path) {
    die("cannot write %s: %s", is_standard(path) ? "standard output" : path, strerror(errno));
}

FILE *temporary_file(void) {
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("cbandit-XXXXXX", &path, NULL);
    return descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+") : NULL;
}

FILE *output_open(const char *path) {
    if (is_standard(path)) {
        return stdout;
    }
    FILE *file = is_stream(path) ? fopen(path, "w") : temporary_file();
    if (!file) {
        die_writing(path);
    }
    return file;
}

/* Behind a link, the file that it names is replaced. */
static void replace(const char *path, FILE *draft) {
    char real[PATH_MAX];
    struct stat old;
    int mode = stat(path, &old) == 0 ? (int)old.st_mode & 0777 : 0666;
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) text = g_mapped_file_new_from_fd(fileno(draft), FALSE, &error);
    if (!text || !g_file_set_contents_full(realpath(path, real) ? real : path,
                                           g_mapped_file_get_contents(text),
                                           (gssize)g_mapped_file_get_length(text),
                                           G_FILE_SET_CONTENTS_CONSISTENT, mode, &error)) {
        die("cannot write %s: %s", path, error->message);
    }
}

void output_close(FILE *file, const char *path) {
    if (fflush(file) != 0 || ferror(file)) {
        die_writing(path);
    }
    if (!is_stream(path)) {
        replace(path, file);
    }
    if (file != stdout && fclose(file) != 0) {
        die_writing(path);
    }
}
