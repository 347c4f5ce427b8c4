#include "support/output.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csv.h>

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
        }
        for (size_t j = 0; j < i; j++) {
            if (outputs[j] && same_file(path, outputs[j])) {
                die("%s is named for two outputs; give each its own file", path);
            }
        }
        check_writable(path);
    }
}

FILE *output_open(const char *path) {
    FILE *file = is_standard(path) ? stdout : fopen(path, "w");
    if (!file) {
        die("cannot write %s: %s", path, strerror(errno));
    }
    return file;
}

static _Noreturn void die_writing(const char *path) {
    die("cannot write %s: %s", is_standard(path) ? "standard output" : path, strerror(errno));
}

void output_close(FILE *file, const char *path) {
    if (fflush(file) != 0 || ferror(file) || (file != stdout && fclose(file) != 0)) {
        die_writing(path);
    }
}

csv_file csv_create(const char *path, const char *header) {
    csv_file csv = {.file = output_open(path), .path = path};
    if (header) {
        fprintf(csv.file, "%s\n", header);
    }
    return csv;
}

static void start_cell(csv_file *csv) {
    if (csv->row_started) {
        fputc(',', csv->file);
    }
    csv->row_started = true;
}

bool looks_like_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r", *text);
}

static bool is_plain_number(const char *text) {
    char *end = NULL;
    return isfinite(g_ascii_strtod(text, &end)) && !*end;
}

void csv_text(csv_file *csv, const char *text) {
    g_autofree char *guarded = NULL;
    if (looks_like_formula(text) && !is_plain_number(text)) {
        guarded = g_strconcat("'", text, NULL);
        text = guarded;
    }
    start_cell(csv);
    if (strpbrk(text, ",;\t\"\r\n")) {
        csv_fwrite(csv->file, text, strlen(text));
    } else {
        fputs(text, csv->file);
    }
}

void csv_number(csv_file *csv, double value) {
    start_cell(csv);
    if (!isnan(value)) {
        fprintf(csv->file, value == floor(value) ? "%.15g" : "%.6g", value);
    }
}

void csv_exact(csv_file *csv, double value) {
    start_cell(csv);
    if (!isnan(value)) {
        char text[32];
        snprintf(text, sizeof text, "%.15g", value);
        if (strtod(text, NULL) != value) {
            snprintf(text, sizeof text, "%.17g", value);
        }
        fputs(text, csv->file);
    }
}

void csv_end_row(csv_file *csv) {
    if (fputc('\n', csv->file) == EOF || ferror(csv->file)) {
        die_writing(csv->path);
    }
    csv->row_started = false;
}

void csv_close(csv_file *csv) {
    output_close(csv->file, csv->path);
    csv->file = NULL;
}

void json_add_text(cJSON *object, const char *name, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    cJSON_AddStringToObject(object, name, valid);
}

void json_add_words(cJSON *object, const char *name, const vocabulary *words) {
    cJSON *list = cJSON_AddArrayToObject(object, name);
    for (size_t i = 0; i < vocabulary_size(words); i++) {
        cJSON_AddItemToArray(list, cJSON_CreateString(vocabulary_word(words, i)));
    }
}

void json_print(cJSON *value) {
    char *text = cJSON_Print(value);
    if (!text) {
        die("out of memory");
    }
    puts(text);
    output_close(stdout, "-");
    cJSON_free(text);
    cJSON_Delete(value);
}
