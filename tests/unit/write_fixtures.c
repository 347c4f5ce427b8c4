/* Saves a small model and decision of each algorithm into a new folder, for later releases to open.
 * A released format's files can never be written again, so it refuses a folder that exists. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/fixture.h"
#include "support/subjects.h"

static void write_decision(const char *name, const cb_decision *decision) {
    char path[128];
    (void)snprintf(path, sizeof path, "%s.decision", name);
    saved_bytes saved = save_decision(decision);
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(saved.at, 1, saved.size, file) == saved.size && fclose(file) == 0);
    free(saved.at);
}

static void write_fixture(const subject *each, const char *name, FILE *list) {
    bool has_features = strstr(each->algorithm, "bgd") && !strstr(each->options, "feature_count");
    player self =
        make_player(make_subject(each, has_features ? "seed=7 feature_count=8" : "seed=7"), 1);
    assert_ok(cb_policy_set_note(self.policy, name));
    player_play(&self, 12);
    if (each->kind < CB_SPACE_BOX) {
        assert_ok(cb_policy_retire_arm(self.policy, 1));
        assert_ok(
            cb_policy_add_arm(self.policy, &(double){0.3}, each->kind == CB_SPACE_POINTS, NULL));
    }
    assert_ok(cb_policy_reseed(self.policy, 8));
    player_play(&self, 12);
    player_choose(&self);

    char path[128];
    (void)snprintf(path, sizeof path, "%s.model", name);
    assert_ok(cb_policy_save_file(self.policy, path));
    write_decision(name, self.decision);
    player_free(&self);

    double columns[FIXTURE_COLUMNS];
    observe_fixture(name, columns);
    (void)fputs(name, list);
    for (size_t i = 0; i < FIXTURE_COLUMNS; i++) {
        (void)fprintf(list, " %.12g", columns[i]);
    }
    (void)fputc('\n', list);
}

/* A further option is saved with one algorithm among actions, and one in a box. */
static bool is_wanted(const subject *each, const char *variant) {
    bool is_linear = strncmp(variant, "features", strlen("features")) == 0;
    return variant[0] == '\0' ||
           (each->kind == CB_SPACE_POINTS &&
            strcmp(each->algorithm, is_linear ? "linucb" : "ekucb") == 0) ||
           (!is_linear && strcmp(each->algorithm, "nbgd") == 0);
}

static void write_fixtures(void) {
    static const char *const kinds[] = {[CB_SPACE_ARMS] = "arms",
                                        [CB_SPACE_POINTS] = "points",
                                        [CB_SPACE_BOX] = "box",
                                        [CB_SPACE_PRICE] = "price"};
    FILE *list = fopen(FIXTURE_LIST, "w");
    assert_non_null(list);
    for (subject each = {0}; next_variant(&each);) {
        const char *variant = strchr(each.options, ' ') + 1;
        char name[96];
        (void)snprintf(name, sizeof name, "%s-%s-%s%s%.*s", each.algorithm, kinds[each.kind],
                       each.adapts ? "on" : "off", variant[0] ? "-" : "",
                       (int)strcspn(variant, " "), variant);
        char *equals = strchr(name, '=');
        if (equals) {
            *equals = '-';
        }
        if (is_wanted(&each, variant)) {
            write_fixture(&each, name, list);
        }
    }
    assert_int_equal(fclose(list), 0);
}

int main(int argc, char **argv) {
    if (argc != 2 || mkdir(argv[1], 0777) != 0 || chdir(argv[1]) != 0) {
        (void)fputs("usage: write_fixtures NEW-FOLDER\n", stderr);
        return 2;
    }
    const struct CMUnitTest steps[] = {case_test(write_fixtures)};
    return cmocka_run_group_tests(steps, NULL, NULL);
}
