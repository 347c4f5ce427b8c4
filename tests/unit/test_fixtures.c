/* Models and decisions that an earlier build saved, in the working directory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"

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

static void every_released_algorithm_has_a_fixture_with_adapt_on_and_off(void) {
    static const char *const released[] = {"linucb", "kucb",    "cgpucb",   "ekucb", "bkb",
                                           "bbkb",   "supkucb", "supekucb", "bgd",   "nbgd"};
    for (size_t i = 0; i < COUNT(released); i++) {
        size_t found[2] = {0};
        for (listing list = {0}; next_fixture(&list);) {
            player self = open_fixture(list.name);
            const char *adapt = NULL;
            assert_ok(cb_policy_get_word(self.policy, "adapt", &adapt));
            found[strcmp(adapt, "on") == 0] +=
                strcmp(cb_policy_algorithm(self.policy), released[i]) == 0;
            player_free(&self);
        }
        note_case("%s", released[i]);
        assert_true(found[0] > 0 && found[1] > 0);
    }
}

/* No later build can write version 1, so these are the release's own bytes. */
static void each_is_of_its_folders_format_and_opens_with_its_note(void) {
    for (listing list = {0}; next_fixture(&list);) {
        player self = open_fixture(list.name);
        saved_bytes model = read_fixture_file(list.name, "model");
        assert_memory_equal(model.at, "CBPOLICY\1\0\0\0\0\0\0", 16);
        assert_string_equal(cb_policy_note(self.policy), list.name);
        free(model.at);
        player_free(&self);
    }
}

/* How adapt=on explores and learns may change between releases. What a saved model already knows
 * may not. */
static void each_predicts_and_chooses_as_it_did_when_it_was_saved(void) {
    for (listing list = {0}; next_fixture(&list);) {
        double columns[FIXTURE_COLUMNS];
        observe_fixture(list.name, columns);
        for (size_t i = 0; i < FIXTURE_COLUMNS; i++) {
            bool explores = i == FIXTURE_CHOSEN || i == FIXTURE_CHOSEN_PROBABILITY;
            if (strstr(list.name, "-on") && (explores || i >= FIXTURE_LEARNED_MEAN)) {
                continue;
            }
            note_case("%s, column %zu", list.name, i);
            /* A search in a box finds a flat peak only to the square root of the rounding. */
            double tolerance = strstr(list.name, "-box") ? 1e-6 : 1e-9;
            assert_close(columns[i], list.expected[i], tolerance * (1 + fabs(list.expected[i])));
        }
    }
}

static void each_goes_on_learning(void) {
    for (listing list = {0}; next_fixture(&list);) {
        player self = open_fixture(list.name);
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

/* Arm 2 was last on offer 51 rounds before these were saved, and they keep 40. A fall of the other
 * arms' rewards forces a rebuild. */
static void a_released_arm_that_has_left_the_history_stays_known(void) {
    static const char *const names[] = {"long/ekucb-arms-on", "long/linucb-arms-on"};
    for (size_t i = 0; i < COUNT(names); i++) {
        note_case("%s", names[i]);
        player self = open_fixture(names[i]);
        assert_close(mean_of_arm_2(&self), 0.95, 0.05);
        assert_ok(cb_decision_offer_arms(self.decision, (const size_t[]){0, 1, 3}, 3));
        for (int round = 0; round < 200; round++) {
            player_choose(&self);
            assert_ok(cb_policy_learn(self.policy, self.decision,
                                      player_reward(&self, self.decision) - 3));
        }
        assert_between(mean_of_arm_2(&self), 0, 1); /* erased, it would be the others' -2 */
        player_free(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_released_arm_that_has_left_the_history_stays_known),
        case_test(every_released_algorithm_has_a_fixture_with_adapt_on_and_off),
        case_test(each_is_of_its_folders_format_and_opens_with_its_note),
        case_test(each_predicts_and_chooses_as_it_did_when_it_was_saved),
        case_test(each_goes_on_learning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
