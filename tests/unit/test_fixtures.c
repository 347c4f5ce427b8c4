/* What a release saved, in the working directory. The argument is the version of its models. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <unistd.h>

#include "core/log.h"
#include "support/fixture.h"
#include "support/shop.h"

static unsigned char version;

typedef struct listing {
    size_t lists_read;
    FILE *file;
    char line[512];
    const char *name;
    double expected[FIXTURE_COLUMNS];
} listing;

static bool next_fixture(listing *list) {
    static const char *const lists[] = {FIXTURE_LIST, "long/" FIXTURE_LIST};
    while (!list->file || !fgets(list->line, sizeof list->line, list->file)) {
        assert_true(!list->file || fclose(list->file) == 0);
        if (list->lists_read == COUNT(lists)) {
            return false;
        }
        list->file = fopen(lists[list->lists_read++], "r");
        assert_non_null(list->file);
    }
    char *rest = NULL;
    list->name = strtok_r(list->line, " ", &rest);
    note_case("%s", list->name);
    for (size_t i = 0; i < FIXTURE_COLUMNS; i++) {
        list->expected[i] = strtod(rest, &rest);
    }
    assert_string_equal(rest, "\n");
    return true;
}

static void every_algorithm_of_the_release_has_a_fixture(void) {
    static const size_t released[] = {[1] = 10, [2] = 15, [3] = 16}; /* names are only ever added */
    for (size_t i = 1; i <= released[version]; i++) {
        size_t found[2] = {0}, length = strlen(cb_algorithm_name(i));
        for (listing list = {0}; next_fixture(&list);) {
            const char *base = strchr(list.name, '/') ? strchr(list.name, '/') + 1 : list.name;
            found[strstr(base, "-on") != NULL] +=
                strncmp(base, cb_algorithm_name(i), length) == 0 && base[length] == '-';
        }
        note_case("%s", cb_algorithm_name(i));
        assert_true(found[1] > 0 && (found[0] > 0 || i > released[1]));
    }
}
static void each_is_of_its_folders_format_and_opens_with_its_note(void) {
    for (listing list = {0}; next_fixture(&list);) {
        player self = open_fixture(list.name);
        saved_bytes model = read_fixture_file(list.name, "model");
        assert_int_equal(model.at[strlen("CBPOLICY")], version);
        const char *algorithm = cb_policy_algorithm(self.policy);
        if (strstr(list.name, "records-")) {
            assert_string_equal(algorithm, strstr(list.name, "-price") ? "price" : "hkucb");
        } else {
            assert_non_null(strstr(list.name, algorithm));
        }
        assert_string_equal(cb_policy_note(self.policy), list.name);
        free(model.at);
        player_free(&self);
    }
}

/* The engine is fitted afresh to what these knew, and test_migration.c judges how well. */
static bool is_refitted(const char *name) {
    return version < 3 && (strstr(name, "hkucb-") || strstr(name, "price-") ||
                           strstr(name, "surface-") || strstr(name, "records-"));
}

/* How adapt=on explores and learns may change between releases. What a saved model already knows
 * may not. */
static void each_predicts_and_chooses_as_it_did_when_it_was_saved(void) {
    for (listing list = {0}; next_fixture(&list);) {
        double columns[FIXTURE_COLUMNS];
        observe_fixture(list.name, columns);
        for (size_t i = 0; i < FIXTURE_COLUMNS; i++) {
            bool explores = i == FIXTURE_CHOSEN || i == FIXTURE_CHOSEN_PROBABILITY;
            bool is_of_model = i == FIXTURE_DICTIONARY_SIZE || i >= FIXTURE_MEAN;
            if ((strstr(list.name, "-on") && (explores || i >= FIXTURE_LEARNED_MEAN)) ||
                (is_refitted(list.name) && is_of_model)) {
                continue;
            }
            note_case("%s, column %zu", list.name, i);
            /* A search in a box finds a flat peak only to the square root of the rounding. */
            double tolerance =
                strstr(list.name, "-box") || strstr(list.name, "-price") ? 1e-6 : 1e-9;
            assert_close(columns[i], list.expected[i], tolerance * (1 + fabs(list.expected[i])));
        }
    }
}

static void go_on_with_records(player *self, double rounds) {
    for (size_t round = 0; round < 200; round++) {
        assert_ok(cb_policy_learn(self->policy, self->decision, 0));
        offer_fixture_records(self->policy, self->decision, round);
        assert_ok(cb_policy_choose(self->policy, NULL, CB_RECORD, self->decision));
    }
    assert_close((double)cb_policy_rounds(self->policy), rounds + 200, 0);
    player_free(self);
}

static void each_goes_on_learning(void) {
    for (listing list = {0}; next_fixture(&list);) {
        player self = open_fixture(list.name);
        if (self.context_dim == CB_RECORD) {
            go_on_with_records(&self, list.expected[FIXTURE_ROUNDS]);
            continue;
        }
        player_learn(&self);
        player_play(&self, 30);
        assert_close((double)cb_policy_rounds(self.policy), list.expected[FIXTURE_ROUNDS] + 31, 0);
        player copy = clone_player(&self);
        assert_same_play(&self, &copy, 3);
        player_free(&copy);
        player_free(&self);
    }
}

static double mean_of_arm_2(player *self) {
    double mean = NAN;
    assert_ok(cb_decision_set_arm(self->decision, (const double[]){0.6, 0.5}, 2, 2));
    assert_ok(cb_policy_predict(self->policy, self->decision, &mean, NULL));
    return mean;
}

/* Arm 2 was last on offer 51 rounds before these were saved, and they keep 40. The other arms'
 * rewards fall for as many, and the models are rebuilt. */
static void an_arm_of_format_1_that_has_left_the_history_stays_known(void) {
    static const char *const names[] = {"long/ekucb-arms-on", "long/linucb-arms-on"};
    for (size_t i = 0; i < COUNT(names); i++) {
        note_case("%s", names[i]);
        player self = open_fixture(names[i]);
        assert_close(mean_of_arm_2(&self), 0.95, 0.05);
        assert_ok(cb_decision_offer_arms(self.decision, (const size_t[]){0, 1, 3}, 3));
        for (int round = 0; round < 40; round++) {
            player_choose(&self);
            assert_ok(cb_policy_learn(self.policy, self.decision,
                                      player_reward(&self, self.decision) - 3));
        }
        assert_ok(cb_policy_refit(self.policy));
        assert_between(mean_of_arm_2(&self), 0, 1.1); /* erased, it would be the others' -2 */
        player_free(&self);
    }
}

/* On a copy, since a service writes to its folder. */
static void a_journal_resumes_with_its_rewards_and_its_round_that_waits(void) {
    char folder[] = "/tmp/cbandit-fixture-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    (void)snprintf(path, sizeof path, "%s/journal.db", folder);
    saved_bytes saved = read_fixture_file("journal/journal", "db");
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(saved.at, 1, saved.size, file) == saved.size && fclose(file) == 0);
    free(saved.at);

    cb_service *service = make_service(NULL, folder, "");
    assert_int_equal(rounds_learned(service), FIXTURE_JOURNAL_WAITING);
    for (size_t round = 0; round < FIXTURE_JOURNAL_ROUNDS; round++) {
        assert_int_equal(cb_service_reward(service, id_of(round).text, 0),
                         round == FIXTURE_JOURNAL_WAITING ? CB_OK : CB_ERROR_REPEATED_ID);
    }
    assert_ok(cb_service_step(service, 0));
    cb_log *log = NULL;
    assert_ok(cb_service_read_journal(folder, NULL, &log));
    assert_int_equal(log->size, FIXTURE_JOURNAL_ROUNDS);
    for (size_t round = 0; round < log->size; round++) {
        assert_close(log->entries[round].reward,
                     round == FIXTURE_JOURNAL_WAITING ? 0 : (double)round, 0);
    }
    assert_true(rounds_learned(service) == log->size && counter(service, "refused") == 0);
    cb_log_destroy(log);
    cb_service_destroy(service);
    assert_true(unlink(path) == 0 && rmdir(folder) == 0);
}

int main(int argc, char **argv) {
    version = argc == 2 ? (unsigned char)(argv[1][0] - '0') : 0;
    const struct CMUnitTest of_all[] = {
        case_test(every_algorithm_of_the_release_has_a_fixture),
        case_test(each_is_of_its_folders_format_and_opens_with_its_note),
        case_test(each_predicts_and_chooses_as_it_did_when_it_was_saved),
        case_test(each_goes_on_learning),
    };
    const struct CMUnitTest of_first[] = {
        case_test(an_arm_of_format_1_that_has_left_the_history_stays_known)};
    const struct CMUnitTest of_later[] = {
        case_test(a_journal_resumes_with_its_rewards_and_its_round_that_waits)};
    int failures = cmocka_run_group_tests(of_all, NULL, NULL);
    if (version == 1) {
        failures += cmocka_run_group_tests(of_first, NULL, NULL);
    } else if (HAVE_JOURNAL) {
        failures += cmocka_run_group_tests(of_later, NULL, NULL);
    }
    return failures;
}
