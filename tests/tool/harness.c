#include "harness.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *scratch;
static GPtrArray *texts, *documents, *tables;

static void *kept(GPtrArray *owner, void *item) {
    g_ptr_array_add(owner, item);
    return item;
}

static void copy_data(const char *name) {
    g_autofree char *path = g_build_filename(getenv("CBANDIT_DATA"), name, NULL);
    write_file(name, file_text(path));
}

/* Red is a stop, and any other colour is small or large by its size. */
static void write_shapes(void) {
    static const char *const colours[] = {"red", "green", "blue"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new("id,size,colour,label\n");
    for (int row = 1; row <= 600; row++) {
        double size = g_rand_double_range(random, 0, 10);
        int colour = g_rand_int_range(random, 0, 3);
        g_string_append_printf(text, "%d,%.2f,%s,%s\n", row, size, colours[colour],
                               colour == 0 ? "stop" : (size < 5 ? "small" : "large"));
    }
    write_file("shapes.csv", text->str);
}

int enter_scratch(void **state) {
    (void)state;
    texts = g_ptr_array_new_with_free_func(g_free);
    documents = g_ptr_array_new();
    tables = g_ptr_array_new();
    scratch = kept(texts, g_dir_make_tmp("cbandit-test-XXXXXX", NULL));
    if (!scratch || chdir(scratch) != 0 || setenv("OPENBLAS_NUM_THREADS", "1", 1) != 0) {
        return -1;
    }
    copy_data("digits.csv");
    copy_data("diabetes.csv");
    write_shapes();
    return 0;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

int leave_scratch(void **state) {
    (void)state;
    int status = chdir("/") || nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    for (size_t i = 0; i < documents->len; i++) {
        cJSON_Delete(g_ptr_array_index(documents, i));
    }
    for (size_t i = 0; i < tables->len; i++) {
        table_destroy(g_ptr_array_index(tables, i));
    }
    g_ptr_array_unref(documents);
    g_ptr_array_unref(tables);
    g_ptr_array_unref(texts);
    return status;
}

outcome run_tool(const char *arguments) {
    g_autofree char *tool = g_shell_quote(getenv("CBANDIT_TOOL"));
    g_autofree char *line = g_strdup_printf("%s %s", tool, arguments);
    char *out = NULL;
    char *err = NULL;
    int status = 0;
    assert_true(g_spawn_command_line_sync(line, &out, &err, &status, NULL));
    assert_true(WIFEXITED(status));
    return (outcome){WEXITSTATUS(status), kept(texts, out), kept(texts, err)};
}

const char *tool_output(const char *arguments) {
    outcome result = run_tool(arguments);
    if (result.status != 0) {
        fail_msg("cbandit %s failed: %s", arguments, result.err);
    }
    return result.out;
}

const cJSON *tool_json(const char *arguments) {
    g_autofree char *line = g_strconcat(arguments, " --json", NULL);
    cJSON *root = cJSON_ParseWithOpts(tool_output(line), NULL, true);
    assert_non_null(root);
    return kept(documents, root);
}

void assert_holds(const char *text, const char *part) {
    if (!strstr(text, part)) {
        fail_msg("expected \"%s\" in: %.2000s", part, text);
    }
}

void assert_tool_refuses(const char *arguments, const char *message) {
    outcome result = run_tool(arguments);
    assert_holds(result.err, message);
    assert_in_range(result.status, 1, 2);
    assert_string_equal(result.out, "");
}

const cJSON *json_at(const cJSON *root, const char *path) {
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    for (char **step = steps; *step; step++) {
        root = cJSON_IsArray(root) ? cJSON_GetArrayItem(root, (int)strtol(*step, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(root, *step);
    }
    if (!root) {
        fail_msg("the JSON has no %s", path);
    }
    return root;
}

double number_at(const cJSON *root, const char *path) {
    assert_true(cJSON_IsNumber(json_at(root, path)));
    return cJSON_GetNumberValue(json_at(root, path));
}

const char *text_at(const cJSON *root, const char *path) {
    assert_true(cJSON_IsString(json_at(root, path)));
    return cJSON_GetStringValue(json_at(root, path));
}

void write_file(const char *path, const char *text) {
    unlink(path); /* GLib would leave the end of a longer file */
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

const char *file_text(const char *path) {
    char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return kept(texts, text);
}

const table *file_table(const char *path) {
    failure why;
    table *source = table_read(path, &(table_rules){0}, &why);
    if (!source) {
        fail_msg("%s", why.text);
    }
    return kept(tables, source);
}

double cell_value(const table *source, size_t row, const char *column) {
    assert_true(table_find(source, column) != SIZE_MAX);
    return strtod(table_cell(source, row, table_find(source, column)), NULL);
}
