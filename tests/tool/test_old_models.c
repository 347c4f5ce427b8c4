/* The models that earlier releases of the tool saved. models/README.md says how they were made. */
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"

static void link_model(const char *name) {
    g_autofree char *path = g_build_filename(getenv("CBANDIT_MODELS"), name, NULL);
    unlink("old.cb");
    assert_int_equal(symlink(path, "old.cb"), 0);
}

static void assert_chooses(const char *arguments, const char *expected) {
    g_autoptr(GString) actions = g_string_new(NULL);
    for (const cJSON *row = tool_json(arguments)->child; row; row = row->next) {
        g_string_append_printf(actions, "%s ", text_at(row, "action"));
    }
    assert_string_equal(actions->str, expected);
}

static void their_columns_are_read_as_they_were_and_they_go_on_learning(void **state) {
    (void)state;
    const char *names[] = {"dense-1.0.cb", "dense-1.1.cb", "records-1.1.cb"};
    write_file("asked.csv", "size,member,shop\n1,True,s1\n9,True,s1\n,True,s2\n1,False,s2\n");
    write_file("more.csv", "size,member,shop,action,reward,probability\n1,True,s1,small,1,0.5\n,"
                           "False,s3,wait,0,0.5\n");
    for (size_t i = 0; i < COUNT(names); i++) {
        link_model(names[i]);
        assert_chooses("choose old.cb asked.csv", "small large ask stop ");
        assert_close(number_at(tool_json("evaluate old.cb more.csv"), "ips.value"), 1, 1e-12);
        tool_output("train more.csv --from old.cb --save new.cb");
        assert_close(number_at(tool_json("inspect new.cb"), "rounds"), 482, 0);
        assert_chooses("choose new.cb asked.csv", "small large ask stop ");
    }
}

static void one_from_a_vw_log_keeps_its_fields_and_its_numbering(void **state) {
    (void)state;
    link_model("vw-1.1.cb");
    write_file("asked.vw", "|u colour=red\n|u colour=blue\n");
    assert_chooses("choose old.cb asked.vw", "1 2 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(their_columns_are_read_as_they_were_and_they_go_on_learning),
        cmocka_unit_test(one_from_a_vw_log_keeps_its_fields_and_its_numbering),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
