/* Streams that are long, change, or hold outliers. Short histories stand for long streams. */
#include <string.h>

#include "support/stream.h"

/* All that adapt and learn from any round. Those whose rounds are dear have short streams. */
static const struct {
    const char *name, *options;
    size_t rounds; /* before a change */
} algorithms[] = {{"auto", "history=1000", 2500},
                  {"ekucb", "history=1000", 2500},
                  {"linucb", "history=1000", 2500},
                  {"bbkb", "history=200 max_dictionary=24", 500},
                  {"bkb", "history=60 max_dictionary=12", 400},
                  {"kucb", "", 200},
                  {"cgpucb", "", 200}};

enum { CHEAP = 3 };

static void one_wild_reward_does_no_harm(void) {
    const double outliers[] = {100, 30, 1e12, -100};
    for (size_t a = 0; a < COUNT(algorithms); a++) {
        player warm = start(algorithms[a].name, COLUMNS, ARMS, algorithms[a].options);
        play(&warm, plain, algorithms[a].rounds);
        for (size_t i = 0; i < COUNT(outliers); i++) {
            player self = clone_player(&warm);
            player_choose(&self);
            learn(&self, outliers[i]);
            assert_between(play(&self, plain, a < CHEAP ? 500 : 350), 0.9, 1.01);
            assert_ok(cb_policy_refit(self.policy));
            assert_between(play(&self, plain, 200), 0.9, 1.01);
            player_free(&self);
        }
        player_free(&warm);
    }
}

/* Until 200 in a row hold over 0.8 of best arms, or just past the limit. */
static double rounds_to_recover(player *self, task form, size_t limit) {
    size_t rounds = 200;
    while (rounds <= limit && play(self, form, 200) <= 0.8) {
        rounds += 200;
    }
    return (double)rounds;
}

static void play_recovers_from_each_change(void) {
    const struct {
        const char *name;
        task before, after;
        size_t within;
    } changes[] = {
        {"stuck columns", {1, 1, 0.02, false}, plain, 1000},
        {"a sleeping column", {1, 1, 1, true}, plain, 1500},
        {"larger columns", plain, {1000, 1, 1, false}, 1500},
        {"smaller columns", plain, {0.001, 1, 1, false}, 1500},
        {"larger rewards", plain, {1, 1000, 1, false}, 1500},
        {"smaller rewards", plain, {1, 0.001, 1, false}, 1500},
    };
    for (size_t a = 0; a < COUNT(algorithms); a++) {
        for (size_t i = 0; i < COUNT(changes); i++) {
            player self = start(algorithms[a].name, COLUMNS, ARMS, algorithms[a].options);
            note_case("%s with %s", algorithms[a].name, changes[i].name);
            play(&self, changes[i].before, algorithms[a].rounds);
            assert_between(rounds_to_recover(&self, changes[i].after, changes[i].within), 0,
                           (double)changes[i].within);
            player_free(&self);
        }
    }
}

static void an_arm_that_improves_is_found(void) {
    enum { RUNS = 10, ROUNDS = 10000 };
    for (size_t a = 0; a < CHEAP; a++) {
        size_t found = 0, wasted = 0;
        for (uint64_t run = 0; run < RUNS; run++) {
            player self = start(algorithms[a].name, 0, 2, run % 2 ? "floor=0.001" : "");
            self.random = make_random(run);
            size_t late = 0;
            for (size_t round = 0; round < 2 * (size_t)ROUNDS; round++) {
                size_t arm = choose(&self);
                learn(&self, happens(&self, arm == 0 ? 0.5 : round < ROUNDS ? 0.3 : 0.7));
                wasted += round >= ROUNDS / 2 && round < ROUNDS ? arm : 0;
                late += round + 200 >= 2 * (size_t)ROUNDS ? arm : 0;
            }
            found += late > 100;
            player_free(&self);
        }
        assert_in_range(found, RUNS * 6 / 10, RUNS);
        assert_in_range(wasted, 1, RUNS * ROUNDS / 2 / 50);
    }
}

/* The regions come in an order that leaves the last between the first two. */
static void earlier_regions_outlast_the_history(void) {
    const char *const all[] = {"auto", "ekucb", "bbkb"};
    const size_t regions[ARMS] = {0, 2, 1};
    for (size_t a = 0; a < COUNT(all); a++) {
        player self = start(all[a], 2, ARMS, "history=400");
        for (size_t round = 0; round < 4500; round++) {
            player_draw_context(&self);
            size_t region = regions[round / 1500];
            self.context[0] = (double)region;
            learn(&self, happens(&self, choose(&self) == region ? 0.6 : 0.1));
        }
        assert_ok(cb_policy_refit(self.policy));
        size_t right = 0;
        for (size_t round = 0; round < 90; round++) {
            player_draw_context(&self);
            self.context[0] = (double)(round % ARMS);
            assert_ok(cb_policy_exploit(self.policy, self.context, 2, self.decision));
            right += cb_decision_arm(self.decision) == round % ARMS;
        }
        assert_in_range(right, 85, 90);
        player_free(&self);
    }
}

/* Ten rounds in new units may, by chance, all lie in one part of some column. */
static void rewards_in_new_units_replace_the_old_everywhere(void) {
    player warm = start("auto", ORACLE_MAX_DIM, ARMS, "");
    play(&warm, plain, 1000);
    for (uint64_t run = 0; run < 20; run++) {
        player self = clone_player(&warm);
        self.random = make_random(run);
        play(&self, (task){1, 1000, 1, false}, 400);
        assert_between(play(&self, (task){1, 1000, 1, false}, 300), 0.85, 1.01);
        player_free(&self);
    }
    player_free(&warm);
}

static void a_sorted_log_teaches_as_much_as_a_shuffled_one(void) {
    enum { ROWS = 9000, PROBES = 2000 };
    for (size_t a = 0; a < CHEAP; a++) {
        double earned[2] = {0};
        /* A line cannot fit a step, and loses a little more. It loses much in the one run of ten
         * where a late alarm scales the sorted column to its last few values. */
        bool is_linear = strcmp(algorithms[a].name, "linucb") == 0;
        size_t runs = is_linear ? 4 : 1;
        for (size_t run = 0; run < 2 * runs; run++) {
            size_t sorted = run % 2;
            player self = start(algorithms[a].name, COLUMNS, 2, "history=1000");
            self.random = make_random(1 + run / 2);
            for (size_t row = 0; row < ROWS + PROBES; row++) {
                player_draw_context(&self);
                self.context[0] = sorted && row < ROWS ? (double)row / ROWS : self.context[0];
                size_t best = self.context[0] > self.context[1], arm = row % 2;
                if (row < ROWS) {
                    assert_ok(cb_decision_set_arm(self.decision, self.context, COLUMNS, arm));
                    learn(&self, happens(&self, arm == best ? 0.6 : 0.1));
                } else {
                    assert_ok(cb_policy_exploit(self.policy, self.context, COLUMNS, self.decision));
                    earned[sorted] += (cb_decision_arm(self.decision) == best ? 0.6 : 0.1) /
                                      (double)(PROBES * runs);
                }
            }
            player_free(&self);
        }
        assert_between(earned[0], 0.55, 0.601);
        assert_between(earned[1], (is_linear ? 0.9 : 0.95) * earned[0], 0.601);
    }
}

static void six_rows_are_enough_to_exploit(void) {
    const char *const all[] = {"auto", "ekucb", "linucb", "kucb", "cgpucb", "bkb", "bbkb"};
    const size_t logs[][6] = {{0, 1, 2, 0, 1, 2},
                              {0, 0, 0, 1, 2, 2},
                              {1, 0, 0, 0, 0, 0},
                              {1, 1, 1, 0, 2, 2},
                              {1, 1, 1, 2, 2, 0}};
    for (size_t i = 0; i < COUNT(all) * COUNT(logs); i++) {
        player self = start(all[i / COUNT(logs)], COLUMNS, ARMS, "");
        note_case("%s on log %zu", all[i / COUNT(logs)], i % COUNT(logs));
        for (size_t row = 0; row < 6; row++) {
            size_t arm = logs[i % COUNT(logs)][row];
            player_draw_context(&self);
            assert_ok(cb_decision_set_arm(self.decision, self.context, COLUMNS, arm));
            learn(&self, arm == 1);
        }
        for (size_t round = 0; round < 20; round++) {
            player_draw_context(&self);
            assert_ok(cb_policy_exploit(self.policy, self.context, COLUMNS, self.decision));
            assert_int_equal(cb_decision_arm(self.decision), 1);
        }
        player_free(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(one_wild_reward_does_no_harm),
        case_test(play_recovers_from_each_change),
        case_test(an_arm_that_improves_is_found),
        case_test(earlier_regions_outlast_the_history),
        case_test(rewards_in_new_units_replace_the_old_everywhere),
        case_test(a_sorted_log_teaches_as_much_as_a_shuffled_one),
        case_test(six_rows_are_enough_to_exploit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
