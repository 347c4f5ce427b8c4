/* Saves a small model and decision of each algorithm into a new folder, for later releases to open.
 * A released format's files can never be written again, so it refuses a folder that exists. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/fixture.h"
#include "support/shop.h"
#include "support/subjects.h"

static void write_decision(const char *name, const cb_decision *decision) {
    char path[128];
    (void)snprintf(path, sizeof path, "%s.decision", name);
    saved_bytes saved = save_decision(decision);
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(saved.at, 1, saved.size, file) == saved.size && fclose(file) == 0);
    free(saved.at);
}

/* Frees the player, whose decision waits. */
static void write_fixture(player self, const char *name, FILE *list) {
    char path[128];
    (void)snprintf(path, sizeof path, "%s.model", name);
    assert_ok(cb_policy_set_note(self.policy, name));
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

static player play_briefly(const subject *each) {
    bool has_features = strstr(each->algorithm, "bgd") && !strstr(each->options, "feature_count");
    player self =
        make_player(make_subject(each, has_features ? "seed=7 feature_count=8" : "seed=7"), 1);
    player_play(&self, 12);
    if (each->kind < CB_SPACE_BOX) {
        assert_ok(cb_policy_retire_arm(self.policy, 1));
        assert_ok(
            cb_policy_add_arm(self.policy, &(double){0.3}, each->kind == CB_SPACE_POINTS, NULL));
    }
    assert_ok(cb_policy_reseed(self.policy, 8));
    player_play(&self, 12);
    player_choose(&self);
    return self;
}

/* Past several refits, and past the end of its history. */
static player play_long(const subject *each) {
    bool has_history = cb_algorithm_takes(each->algorithm, "history");
    player self = make_player(make_subject(each, has_history ? "seed=7 history=64" : "seed=7"), 1);
    player_play(&self, 400);
    player_choose(&self);
    return self;
}

static player play_records(const char *algorithm, cb_space *space, size_t rounds) {
    const char *own = strcmp(algorithm, "nbgd") == 0 ? "adapt=off feature_count=8" : "history=64";
    player self = {.policy = make_policy(algorithm, space, "seed=7 %s", own)};
    self.decision = make_decision(self.policy);
    for (size_t round = 0;; round++) {
        offer_fixture_records(self.policy, self.decision, round % 100);
        assert_ok(cb_policy_choose(self.policy, NULL, CB_RECORD, self.decision));
        if (round == rounds) {
            return self;
        }
        const double *price = cb_decision_action(self.decision);
        double paid = price ? *price * (*price < (round % 2 ? 0.3 : 0.7))
                            : cb_decision_arm(self.decision) == round % 3;
        assert_ok(cb_policy_learn(self.policy, self.decision, paid));
    }
}

static cb_space *make_catalogue_space(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(CB_RECORD, CB_RECORD, NULL, 0, &space));
    return space;
}

static void write_records(FILE *list) {
    write_fixture(play_records("auto", make_space(CB_SPACE_ARMS, CB_RECORD), 300),
                  "long/records-arms-on", list);
    write_fixture(play_records("auto", make_space(CB_SPACE_PRICE, CB_RECORD), 300),
                  "long/records-price-on", list);
    write_fixture(play_records("nbgd", make_space(CB_SPACE_BOX, CB_RECORD), 20),
                  "long/nbgd-ids-box-off", list);
    player self = play_records("auto", make_catalogue_space(), 300);
    assert_ok(cb_decision_set_position(self.decision, 1));
    assert_ok(cb_decision_set_weight(self.decision, 2));
    write_fixture(self, "long/records-candidates-on", list);
}

/* Every kind of knob, with a condition, a start, a limit and a baseline. */
static player play_knobs(void) {
    const double start[] = {0.5, 1, 16, 2};
    cb_space *space = NULL;
    assert_ok(cb_space_create_knobs(SUBJECT_CONTEXT_DIM, &space));
    assert_ok(cb_space_add_real(space, "share", 0, 1));
    assert_ok(cb_space_add_choice(space, "codec", (const char *[]){"none", "zip"}, 2));
    assert_ok(cb_space_add_levels(space, "window", (double[]){4, 16, 64}, 3));
    assert_ok(cb_space_add_integer(space, "level", 1, 9));
    assert_ok(cb_space_set_condition(space, "level", "codec", "zip"));
    assert_ok(cb_space_set_start(space, start, COUNT(start)));
    player self = make_player(make_policy("auto", space, "seed=7 history=64"), 1);
    assert_ok(cb_policy_set_limit(self.policy, "late", 0.4));
    assert_ok(cb_decision_offer_baseline(self.decision, 0, start, COUNT(start)));
    for (size_t round = 0;; round++) {
        player_choose(&self);
        assert_ok(
            cb_decision_set_outcome(self.decision, "late", *cb_decision_action(self.decision)));
        if (round == 400) {
            return self;
        }
        player_learn(&self);
    }
}

static void write_journal(void) {
    player self = play_records("auto", make_catalogue_space(), 0);
    cb_service *service = make_service(self.policy, "journal", "");
    for (size_t round = 0; round < FIXTURE_JOURNAL_ROUNDS; round++) {
        offer_fixture_records(self.policy, self.decision, round);
        assert_ok(cb_service_choose(service, id_of(round).text, 0, NULL, CB_RECORD, self.decision));
        assert_ok(round % 2 ? cb_service_sync(service) : CB_OK); /* which makes the reward late */
        assert_ok(round == FIXTURE_JOURNAL_WAITING
                      ? CB_OK
                      : cb_service_reward(service, id_of(round).text, (double)round));
    }
    cb_service_destroy(service);
    player_free(&self);
}

/* A further option is saved with one algorithm among actions, and one in a box. */
static bool is_wanted(const subject *each, const char *variant) {
    bool is_linear = strncmp(variant, "features", strlen("features")) == 0;
    return variant[0] == '\0' ||
           (each->kind == CB_SPACE_POINTS &&
            strcmp(each->algorithm, is_linear ? "linucb" : "ekucb") == 0) ||
           (!is_linear && strcmp(each->algorithm, "nbgd") == 0);
}

static bool is_a_default(const char *algorithm) {
    static const char *const defaults[] = {"hkucb", "ekucb", "nbgd", "price", "surface", "trust"};
    bool is_one = false;
    for (size_t i = 0; i < COUNT(defaults); i++) {
        is_one |= strcmp(algorithm, defaults[i]) == 0;
    }
    return is_one;
}

static void write_fixtures(void) {
    static const char *const kinds[] = {[CB_SPACE_ARMS] = "arms",
                                        [CB_SPACE_POINTS] = "points",
                                        [CB_SPACE_BOX] = "box",
                                        [CB_SPACE_PRICE] = "price"};
    FILE *list = fopen(FIXTURE_LIST, "w");
    assert_int_equal(mkdir("long", 0777), 0);
    FILE *long_list = fopen("long/" FIXTURE_LIST, "w");
    assert_true(list && long_list);
    for (subject each = {0}; next_variant(&each);) {
        const char *variant = strchr(strstr(each.options, "adapt="), ' ') + 1;
        char name[96];
        (void)snprintf(name, sizeof name, "long/%s-%s-%s%s%.*s", each.algorithm, kinds[each.kind],
                       each.adapts ? "on" : "off", variant[0] ? "-" : "",
                       (int)strcspn(variant, " "), variant);
        char *equals = strchr(name, '=');
        if (equals) {
            *equals = '-';
        }
        if (is_wanted(&each, variant)) {
            write_fixture(play_briefly(&each), name + strlen("long/"), list);
        }
        if (variant[0] == '\0' && each.adapts && is_a_default(each.algorithm)) {
            write_fixture(play_long(&each), name, long_list);
        }
    }
    write_records(long_list);
    write_fixture(play_knobs(), "long/knobs-knobs-on", long_list);
    assert_true(fclose(list) == 0 && fclose(long_list) == 0);
}

int main(int argc, char **argv) {
    if (argc != 2 || mkdir(argv[1], 0777) != 0 || chdir(argv[1]) != 0) {
        (void)fputs("usage: write_fixtures NEW-FOLDER\n", stderr);
        return 2;
    }
    const struct CMUnitTest steps[] = {case_test(write_fixtures), case_test(write_journal)};
    return cmocka_run_group_tests(steps, NULL, NULL);
}
