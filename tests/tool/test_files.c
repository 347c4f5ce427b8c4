/* Files as users have them, and outputs that fail half-way. */
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <zlib.h>

#include "harness.h"

static void append_gzip(const char *path, const char *text) {
    gzFile file = gzopen(path, "ab1");
    assert_int_equal(gzputs(file, text), strlen(text));
    assert_int_equal(gzclose(file), Z_OK);
}

static void a_table_with_no_header_keeps_every_row(void **state) {
    (void)state;
    write_file("numbers.data", "5.1,3.5,x\n4.9,3,y\n4.7,3.2,x\n");
    assert_close(number_at(tool_json("play numbers.data"), "rows"), 3, 0);
    write_file("words.data", "p,x,s\ne,x,y\np,b,s\ne,b,y\n");
    const cJSON *result = tool_json("play words.data --target 1");
    assert_close(number_at(result, "rows"), 4, 0);
    assert_string_equal(text_at(result, "actions.labels.0"), "e");

    write_file("doubt.data", "one,spam\ntwo,ham\nthree,spam\n");
    assert_holds(run_tool("play doubt.data").err, "--no-header");
    assert_close(number_at(tool_json("play doubt.data"), "rows"), 2, 0);
    assert_close(number_at(tool_json("play doubt.data --no-header"), "rows"), 3, 0);
    write_file("spaced.data", "1.5 x\n2.5 y\n");
    assert_close(number_at(tool_json("play spaced.data --separator space"), "context_dim"), 1, 0);
}

static void each_columns_part_is_said_before_the_work(void **state) {
    (void)state;
    const char *said = run_tool("play shapes.csv --policy random").err;
    assert_holds(said, "600 rows");
    assert_holds(said, "target: label (labels)");
    assert_holds(said, "context numbers: size\n");
    assert_holds(said, "context categories: colour\n");
    assert_holds(said, "not in the context: id\n");
}

static void gzip_gives_the_same_rounds_unless_it_is_cut_short(void **state) {
    (void)state;
    append_gzip("shapes.gz", file_text("shapes.csv"));
    tool_output("play shapes.csv --policy random --log plain.csv");
    tool_output("play shapes.gz --policy random --log unpacked.csv");
    assert_string_equal(file_text("plain.csv"), file_text("unpacked.csv"));
    assert_int_equal(truncate("shapes.gz", 2000), 0);
    assert_tool_refuses("play shapes.gz", "cut short");
}

static void a_name_that_looks_like_markup_is_plotted_literally(void **state) {
    (void)state;
    write_file("markup.csv", "x,a&#xZ ]]> &#x41;\n1.5,p\n2.5,q\n");
    tool_output("play markup.csv --policy random --plot markup.svg");
    assert_holds(file_text("markup.svg"), "a&amp;#xZ ]]&gt; &amp;#x41;");
}

static outcome run_under_limit(const char *arguments, rlim_t bytes) {
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, usual.rlim_max}), 0);
    outcome result = run_tool(arguments);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    return result;
}

static size_t files_here(void) {
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    size_t count = 0;
    while (g_dir_read_name(folder)) {
        count++;
    }
    return count;
}

static void a_failed_write_leaves_the_old_file_and_no_other(void **state) {
    (void)state;
    tool_output("play shapes.csv --policy linucb --log log.csv --save model.cb");
    write_file("old", "as it was");
    size_t before = files_here();
    const char *commands[] = {"choose model.cb shapes.csv --output old",
                              "train log.csv --policy linucb --save old"};
    for (size_t i = 0; i < COUNT(commands); i++) {
        outcome result = run_under_limit(commands[i], 512);
        assert_int_equal(result.status, 1);
        assert_holds(result.err, "too large");
        assert_string_equal(file_text("old"), "as it was");
        assert_int_equal(files_here(), before);
    }
    assert_int_equal(symlink("old", "link"), 0);
    tool_output("choose model.cb shapes.csv --output link");
    assert_holds(file_text("old"), "predicted_reward");
    struct stat facts;
    assert_int_equal(stat("old", &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);
}

static void a_lack_of_memory_is_a_message_and_status_one(void **state) {
    (void)state;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        g_set_prgname("child");
        fail_gently();
        if (freopen("said", "w", stderr) && setvbuf(stderr, NULL, _IONBF, 0) == 0) {
            g_free(allocate_zeros(SIZE_MAX / 2, 4));
        }
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);
    assert_holds(file_text("said"), "allocating");
}

static void json_and_a_models_note_hold_the_same_doubles_as_csv(void **state) {
    (void)state;
    tool_output("play diabetes.csv --policy nbgd --save doses.cb");
    tool_output("choose doses.cb diabetes.csv --output doses.csv");
    const table *written = file_table("doses.csv");
    size_t row = 0;
    for (const cJSON *item = tool_json("choose doses.cb diabetes.csv")->child; item;
         item = item->next) {
        assert_close(number_at(item, "action"), cell_value(written, row++, "action"), 0);
    }
    assert_int_equal(row, 442);
    write_file("fill.csv", "x,label\n0.30000000000000004,a\n0.30000000000000004,b\n");
    tool_output("play fill.csv --save fill.cb");
    assert_close(number_at(tool_json("inspect fill.cb"), "columns.0.fill"), 0.1 + 0.2, 0);
}

static void append_bytes(const char *path, int byte, size_t count) {
    FILE *file = fopen(path, "a");
    for (size_t i = 0; i < count; i++) {
        fputc(byte, file);
    }
    assert_int_equal(fclose(file), 0);
}

static void gzip_is_read_past_padding_and_refused_if_anything_else_follows(void **state) {
    (void)state;
    append_gzip("parts.gz", "action,reward\na,1\nb,0\n");
    append_bytes("parts.gz", 0, 70000);
    append_gzip("parts.gz", "a,1\nb,1\n");
    append_bytes("parts.gz", 0, 3);
    assert_close(number_at(tool_json("train parts.gz --save x.cb"), "logged_reward"), 0.75, 0);
    append_bytes("parts.gz", 'x', 1);
    assert_tool_refuses("train parts.gz --save x.cb", "followed by something else");
}

static void a_formula_behind_spaces_stays_text(void **state) {
    (void)state;
    write_file("tags.json", "{\"EventId\":\" =1+1\",\"_label_cost\":0,\"_label_probability\":1,"
                            "\"_labelIndex\":0,\"a\":[1],\"c\":{\"_multi\":[{\"x\":2}]}}\n"
                            "{\"EventId\":\"\\n\\u00a0@x\",\"c\":{\"_multi\":[{\"x\":3}]}}\n");
    tool_output("train tags.json --save tags.cb");
    const char *written = tool_output("choose tags.cb tags.json --keep tag");
    assert_holds(written, "\n' =1+1,");
    assert_holds(written, "\"'\n\u00a0@x\",");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_with_no_header_keeps_every_row),
        cmocka_unit_test(each_columns_part_is_said_before_the_work),
        cmocka_unit_test(gzip_gives_the_same_rounds_unless_it_is_cut_short),
        cmocka_unit_test(a_name_that_looks_like_markup_is_plotted_literally),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_and_no_other),
        cmocka_unit_test(a_lack_of_memory_is_a_message_and_status_one),
        cmocka_unit_test(json_and_a_models_note_hold_the_same_doubles_as_csv),
        cmocka_unit_test(gzip_is_read_past_padding_and_refused_if_anything_else_follows),
        cmocka_unit_test(a_formula_behind_spaces_stays_text),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
