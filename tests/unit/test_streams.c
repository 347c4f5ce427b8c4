/* Streams that are long, change, or hold outliers, with no options but the seed and a short
 * history.
 */
#include <stdlib.h>

#include "support/player.h"

enum { COLUMNS = 3, ARMS = 3 };

static const char *const algorithms[] = {"auto", "ekucb"};

/* Arm floor(3 x) pays, for a first column x. The fields say how the host sees the task. */
typedef struct task {
    double column_unit, reward_unit;
    double spread;  /* of all columns around 0.5 */
    bool is_asleep; /* the first column is 0 */
} task;

static const task plain = {1, 1, 1, false};

static player start(const char *algorithm, size_t columns, size_t arms, const char *options) {
    note_case("%s %s", algorithm, options);
    return make_player(make_policy(algorithm, make_arms(columns, arms), "%s", options), 1);
}

static size_t choose(player *self) {
    assert_ok(cb_policy_choose(self->policy, self->context, self->context_dim, self->decision));
    return cb_decision_arm(self->decision);
}

static void learn(player *self, double reward) {
    assert_ok(cb_policy_learn(self->policy, self->decision, reward));
}

static double predict(player *self, size_t arm) {
    double mean = NAN;
    assert_ok(cb_decision_set_arm(self->decision, self->context, self->context_dim, arm));
    assert_ok(cb_policy_predict(self->policy, self->decision, &mean, NULL));
    return mean;
}

static bool happens(player *self, double chance) {
    return cbi_random_uniform(&self->random) < chance;
}

/* Returns the share of best arms in the last 200 rounds. */
static double play(player *self, task form, size_t rounds) {
    double share = 0;
    for (size_t round = 0; round < rounds; round++) {
        player_draw_context(self);
        self->context[0] *= !form.is_asleep;
        size_t best = (size_t)(ARMS * (0.5 + form.spread * (self->context[0] - 0.5)));
        for (size_t j = 0; j < COLUMNS; j++) {
            self->context[j] = form.column_unit * (0.5 + form.spread * (self->context[j] - 0.5));
        }
        bool won = choose(self) == best;
        learn(self, won * form.reward_unit);
        share += round + 200 >= rounds && won ? 1 / 200.0 : 0;
    }
    return share;
}

static void one_wild_reward_does_no_harm(void) {
    const double outliers[] = {100, 30, 1e12, -100};
    for (size_t a = 0; a < COUNT(algorithms); a++) {
        player warm = start(algorithms[a], COLUMNS, ARMS, "");
        play(&warm, plain, 2500);
        for (size_t i = 0; i < COUNT(outliers); i++) {
            player self = clone_player(&warm);
            player_choose(&self);
            learn(&self, outliers[i]);
            assert_between(play(&self, plain, 500), 0.9, 1.01);
            assert_ok(cb_policy_refit(self.policy));
            assert_between(play(&self, plain, 200), 0.9, 1.01);
            player_free(&self);
        }
        player_free(&warm);
    }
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
            player self = start(algorithms[a], COLUMNS, ARMS, "history=1000");
            note_case("%s with %s", algorithms[a], changes[i].name);
            play(&self, changes[i].before, 3000);
            assert_between(play(&self, changes[i].after, changes[i].within), 0.8, 1.01);
            player_free(&self);
        }
    }
}

static void an_arm_that_improves_is_found(void) {
    enum { RUNS = 10, ROUNDS = 10000 };
    for (size_t a = 0; a < COUNT(algorithms); a++) {
        size_t found = 0, wasted = 0;
        for (uint64_t run = 0; run < RUNS; run++) {
            player self = start(algorithms[a], 0, 2, "");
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
        assert_in_range(found, RUNS - 1, RUNS);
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

static void six_rows_are_enough_to_exploit(void) {
    const char *const all[] = {"auto", "ekucb", "linucb", "kucb"};
    const size_t logs[][6] = {{0, 1, 2, 0, 1, 2}, {0, 0, 0, 1, 2, 2}, {1, 0, 0, 0, 0, 0}};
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

static void small_differences_show_through_a_large_shared_effect(void) {
    player self = start("auto", COLUMNS, ARMS, "max_dictionary=64");
    double right = 0;
    for (size_t round = 0; round < 4000; round++) {
        player_draw_context(&self);
        const double *x = self.context;
        bool is_best = choose(&self) == (size_t)(ARMS * x[2]);
        learn(&self,
              100 * x[0] * x[1] + 20 * sin(6 * x[0]) + is_best + cbi_random_normal(&self.random));
        right += round >= 3000 && is_best;
    }
    assert_between(right / 1000, 0.8, 1);

    /* A new arm starts from what all have in common. */
    size_t added;
    assert_ok(cb_policy_add_arm(self.policy, NULL, 0, &added));
    cb_decision_destroy(self.decision);
    self.decision = make_decision(self.policy);
    for (size_t i = 0; i < 20; i++) {
        player_draw_context(&self);
        assert_close(predict(&self, added), predict(&self, 0), 2);
    }
    player_free(&self);
}

static double click_rate(const double *context) {
    return 0.005 + 0.1 * context[0] * context[0];
}

/* By fifths of the first column, after most rounds have been pooled. With a weight, only one in so
 * many failures is learned. */
static void click_rates_are_calibrated(void) {
    const double weights[] = {1, 10};
    for (size_t i = 0; i < COUNT(weights); i++) {
        player self = start("auto", 2, ARMS, "history=1000");
        for (size_t round = 0; round < 40000; round++) {
            player_draw_context(&self);
            bool clicked = happens(&self, click_rate(self.context));
            assert_ok(cb_decision_set_arm(self.decision, self.context, 2, round % ARMS));
            if (clicked || happens(&self, 1 / weights[i])) {
                assert_ok(cb_decision_set_weight(self.decision, clicked ? 1 : weights[i]));
                learn(&self, clicked);
            }
        }
        assert_ok(cb_policy_refit(self.policy));
        for (size_t fifth = 0; fifth < 5; fifth++) {
            double predicted = 0, truth = 0;
            for (size_t k = 0; k < 60; k++) {
                player_draw_context(&self);
                self.context[0] = ((double)fifth + self.context[0]) / 5;
                predicted += predict(&self, k % ARMS) / 60;
                truth += click_rate(self.context) / 60;
            }
            assert_close(predicted, truth, 3 * sqrt(truth / 8000));
        }
        self.context[0] = -1e9;
        assert_between(predict(&self, 0), 0, 1);
        player_free(&self);
    }
}

/* The second arm sells half as often, for four times as much. */
static void a_heavy_tail_keeps_its_mean(void) {
    player self = start("auto", 1, 2, "");
    for (size_t round = 0; round < 12000; round++) {
        size_t arm = round % 2;
        player_draw_context(&self);
        assert_ok(cb_decision_set_arm(self.decision, self.context, 1, arm));
        double price = (arm ? 40 : 10) * exp(cbi_random_normal(&self.random) - 0.5);
        learn(&self, happens(&self, arm ? 0.05 : 0.1) * price);
    }
    self.context[0] = 0.5;
    assert_close(predict(&self, 0), 1, 0.3);
    assert_close(predict(&self, 1), 2, 0.6);
    player_free(&self);
}

/* With no context and a ridge of 1, the mean is the weighted sum over 1 plus the weights. */
static void weights_and_the_hosts_clock_follow_the_ridge_formula(void) {
    player self = start("ekucb", 0, 1, "adapt=off forget=0.5 clock=host");
    choose(&self);
    assert_ok(cb_decision_set_weight(self.decision, 4));
    saved_bytes waiting = save_decision(self.decision);
    choose(&self);
    assert_ok(cb_decision_load(self.decision, waiting.at, waiting.size));
    learn(&self, 5);
    assert_close(predict(&self, 0), 20 / 5.0, 1e-12);
    assert_ok(cb_policy_advance_clock(self.policy, 0.1));
    player copy = clone_player(&self);
    choose(&copy);
    learn(&copy, 2);
    assert_ok(cb_policy_advance_clock(copy.policy, 1.9));
    double older = 4 * pow(0.5, 2), newer = pow(0.5, 1.9);
    assert_close(predict(&copy, 0), (5 * older + 2 * newer) / (1 + older + newer), 1e-12);
    assert_refused(cb_policy_advance_clock(self.policy, -1), CB_ERROR_ARGUMENT, "elapsed");
    assert_refused(cb_decision_set_weight(self.decision, 0), CB_ERROR_ARGUMENT, "weight");
    player_free(&copy);
    player_free(&self);
    free(waiting.at);

    self = start("kucb", 0, 1, "");
    choose(&self);
    assert_ok(cb_decision_set_weight(self.decision, 2));
    assert_refused(cb_policy_learn(self.policy, self.decision, 1), CB_ERROR_UNSUPPORTED, "weight");
    assert_refused(cb_policy_advance_clock(self.policy, 1), CB_ERROR_UNSUPPORTED, "clock=host");
    player_free(&self);
}

/* The shift is too small for an alarm. */
static void the_hosts_clock_forgets_only_as_it_advances(void) {
    for (size_t i = 0; i < 2 * COUNT(algorithms); i++) {
        player self = start(algorithms[i / 2], 0, 1, "forget=0.5 clock=host");
        for (size_t round = 0; round < 4000; round++) {
            assert_ok(cb_policy_advance_clock(self.policy, round == 2000 && i % 2 ? 10 : 0));
            choose(&self);
            learn(&self, round % 20 < (round < 2000 ? 10 : 9));
        }
        assert_close(predict(&self, 0), i % 2 ? 0.45 : 0.475, 0.005);
        player_free(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(one_wild_reward_does_no_harm),
        case_test(play_recovers_from_each_change),
        case_test(an_arm_that_improves_is_found),
        case_test(earlier_regions_outlast_the_history),
        case_test(six_rows_are_enough_to_exploit),
        case_test(small_differences_show_through_a_large_shared_effect),
        case_test(click_rates_are_calibrated),
        case_test(a_heavy_tail_keeps_its_mean),
        case_test(weights_and_the_hosts_clock_follow_the_ridge_formula),
        case_test(the_hosts_clock_forgets_only_as_it_advances),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
