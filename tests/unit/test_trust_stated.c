/* trust under limits, and beside today's rule. The reward falls with the squared distance from an
 * action that moves with the context. The outcome "load" is the mean of the sides. */
#include <stdlib.h>

#include "support/box.h"
#include "support/player.h"

enum { SIDES = 3, SEEDS = 3, ROUNDS = 3000, LONGEST_DELAY = 30 };

typedef struct plant {
    player host;
    bool has_records;
    double rule_flaw; /* how far the rule lies below the best action; NaN for no rule */
    size_t delay;
} plant;

/* Means over some rounds, and the lowest that the total stood against the rule's from round 200. */
typedef struct tally {
    double reward, load, lowest;
} tally;

static plant make_plant(uint64_t seed, bool has_records, double rule_flaw) {
    note_case("seed %d%s", (int)seed, has_records ? ", records" : "");
    cb_space *box = make_box(has_records ? CB_RECORD : 1, SIDES, 0, 1);
    assert_ok(cb_space_set_start(box, (double[]){0.3, 0.3, 0.3}, SIDES));
    cb_policy *policy = make_policy("auto", box, "seed=%d", (int)seed);
    assert_string_equal(cb_policy_algorithm(policy), "trust");
    return (plant){{policy, make_decision(policy), make_random(seed),
                    .context_dim = has_records ? CB_RECORD : 1},
                   has_records,
                   rule_flaw,
                   0};
}

static double reward_at(const double *action, double best) {
    double reward = 1;
    for (size_t j = 0; j < SIDES; j++) {
        reward -= 2 * (action[j] - best) * (action[j] - best) / SIDES;
    }
    return reward;
}

/* Chooses, and returns the best action. A rule sees a part of that which the context lacks. */
static double choose(plant *self, cb_decision *decision) {
    player *host = &self->host;
    host->context[0] = cbi_random_uniform(&host->random);
    double best = 0.6 + 0.2 * host->context[0];
    if (!isnan(self->rule_flaw)) {
        best -= 0.3 * cbi_random_uniform(&host->random);
        double rule = best - self->rule_flaw;
        assert_ok(cb_decision_offer_baseline(decision, 0, (double[]){rule, rule, rule}, SIDES));
    }
    if (self->has_records) {
        /* More values than there are spare columns, so that the learner is built again. */
        cb_record *record = make_category_record("shift", cbi_random_below(&host->random, 12));
        assert_ok(cb_record_set_number(record, "heat", host->context[0]));
        assert_ok(cb_policy_choose_record(host->policy, record, decision));
        cb_record_destroy(record);
    } else {
        assert_ok(cb_policy_choose(host->policy, host->context, 1, decision));
    }
    return best;
}

static tally play(plant *self, size_t rounds) {
    player *host = &self->host;
    cb_decision *waiting[LONGEST_DELAY + 1];
    double rewards[LONGEST_DELAY + 1], by_rule = 0;
    size_t slots = self->delay + 1;
    tally sum = {.lowest = INFINITY};
    for (size_t i = 0; i < slots; i++) {
        waiting[i] = make_decision(host->policy);
    }
    for (size_t round = 0; round < rounds + slots; round++) {
        cb_decision *decision = waiting[round % slots];
        assert_ok(round >= slots ? cb_policy_learn(host->policy, decision, rewards[round % slots])
                                 : CB_OK);
        if (round >= rounds) {
            continue;
        }
        double best = choose(self, decision);
        const double *action = cb_decision_action(decision);
        double load = (action[0] + action[1] + action[2]) / SIDES;
        if (cb_policy_limit_count(host->policy) > 0) {
            assert_ok(cb_decision_set_outcome(decision, "load",
                                              load + 0.05 * cbi_random_normal(&host->random)));
        }
        rewards[round % slots] = reward_at(action, best) + 0.05 * cbi_random_normal(&host->random);
        sum.reward += reward_at(action, best);
        sum.load += load;
        by_rule += 1 - 2 * self->rule_flaw * self->rule_flaw;
        sum.lowest = round >= 200 ? fmin(sum.lowest, sum.reward / by_rule) : sum.lowest;
    }
    for (size_t i = 0; i < slots; i++) {
        cb_decision_destroy(waiting[i]);
    }
    return (tally){sum.reward / (double)rounds, sum.load / (double)rounds, sum.lowest};
}

static double mean_load(const cb_policy *policy) {
    double mean = NAN;
    assert_ok(cb_policy_limit(policy, 0, NULL, NULL, &mean));
    return mean;
}

/* The start earns 0.67, and the best within the bound 0.92. */
static void a_limit_holds_over_the_run_with_late_rewards_and_records(void) {
    for (uint64_t seed = 0; seed < 3 * (uint64_t)SEEDS; seed++) {
        plant self = make_plant(seed, seed % 3 == 1, NAN);
        self.delay = seed % 3 == 2 ? LONGEST_DELAY : 0;
        assert_ok(cb_policy_set_limit(self.host.policy, "load", 0.5));
        for (size_t part = 0; part < 5; part++) {
            play(&self, ROUNDS / 5);
            assert_between(mean_load(self.host.policy), 0.3, 0.51);
        }
        assert_between(play(&self, ROUNDS / 5).reward, 0.88, 1);
        player_free(&self.host);
    }
}

static void a_bound_that_moves_is_followed(void) {
    const double bounds[] = {1e9, 0.45, 0.55};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        plant self = make_plant(seed, false, NAN);
        for (size_t i = 0; i < COUNT(bounds); i++) {
            assert_ok(cb_policy_set_limit(self.host.policy, "load", bounds[i]));
            play(&self, ROUNDS / 2);
            assert_close(play(&self, ROUNDS / 2).load, fmin(bounds[i], 0.7), 0.02);
        }
        player_free(&self.host);
    }
}

static void a_bound_that_cannot_be_met_is_neared_and_shows(void) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        plant self = make_plant(seed, false, NAN);
        assert_ok(cb_policy_set_limit(self.host.policy, "load", -0.2));
        double load = play(&self, ROUNDS).load;
        assert_between(load, 0, 0.13);
        assert_close(mean_load(self.host.policy), load, 0.005);
        player_free(&self.host);
    }
}

/* The flawed rule earns 0.875, and no function of the context earns over 0.985. */
static void it_improves_on_a_rule_that_moves_and_never_trails_far(void) {
    for (uint64_t seed = 0; seed < 4 * (uint64_t)SEEDS; seed++) {
        plant self = make_plant(seed, seed % 4 == 2, seed % 4 == 0 ? 0 : 0.25);
        self.delay = seed % 4 == 3 ? LONGEST_DELAY : 0;
        assert_between(play(&self, 2 * (size_t)ROUNDS).lowest, 0.95, 2);
        assert_between(play(&self, 500).reward, 0.986, 1);
        player_free(&self.host);
    }
}

/* The box is wide and has no start, so the first steps are costly. */
static void the_guard_holds_back_play_that_would_cost_more_than_its_share(void) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        for (int guards = 0; guards < 2; guards++) {
            cb_space *box = make_box(1, SIDES, -5, 5);
            plant self = {make_player(make_policy("trust", box, "seed=%d safety=%g", (int)seed,
                                                  guards ? 0.05 : 1),
                                      seed),
                          false, 0, 0};
            double lowest = play(&self, 1000).lowest;
            assert_between(lowest, guards ? 0.95 : -INFINITY, guards ? 1 : 0.9);
            player_free(&self.host);
        }
    }
}

static void a_rule_that_comes_late_does_not_move_what_was_learned(void) {
    plant self = make_plant(1, false, NAN);
    play(&self, 1000);
    double before = exploit_at(self.host.policy, self.host.context);
    assert_ok(cb_decision_offer_baseline(self.host.decision, 0, (double[]){0.9, 0.9, 0.9}, SIDES));
    assert_ok(cb_policy_exploit(self.host.policy, self.host.context, 1, self.host.decision));
    assert_close(*cb_decision_action(self.host.decision), before, 0);
    player_free(&self.host);
}

/* Over draws, the mean of one over the density is the volume of where they fall. A grid gives
 * that volume too, and the whole mass. */
static void the_density_beside_a_rule_is_exact(void) {
    enum { CELLS = 20000, DRAWS = 20000 };
    player self = make_player(make_policy("trust", make_box(1, 1, 0, 1), "seed=1 safety=0.001"), 1);
    assert_ok(cb_decision_offer_baseline(self.decision, 0, &(double){0.5}, 1));
    for (size_t round = 0; round < 300; round++) {
        player_choose(&self);
        double gap = *cb_decision_action(self.decision) - 0.5;
        assert_ok(cb_policy_learn(self.policy, self.decision, 1 - gap * gap));
    }
    double mass = 0, length = 0, inverse = 0, density = 0, lowest = INFINITY, highest = 0;
    for (size_t i = 0; i < CELLS; i++) {
        assert_ok(cb_decision_set_action(self.decision, self.context, 1,
                                         &(double){((double)i + 0.5) / CELLS}, 1));
        assert_ok(cb_policy_distribution(self.policy, self.context, 1, self.decision, &density, 1));
        mass += density / CELLS;
        length += density > 0 ? 1.0 / CELLS : 0;
    }
    for (size_t i = 0; i < DRAWS; i++) {
        assert_ok(cb_policy_choose(self.policy, self.context, 1, self.decision));
        assert_ok(cb_policy_distribution(self.policy, self.context, 1, self.decision, &density, 1));
        assert_close(cb_decision_probability(self.decision), density, 1e-9 * density);
        inverse += 1 / density / DRAWS;
        lowest = fmin(lowest, density);
        highest = fmax(highest, density);
    }
    assert_close(mass, 1, 0.02);
    assert_close(inverse / length, 1, 0.05);
    assert_true(highest > 1.2 * lowest);
    player_free(&self);
}

static void a_loaded_policy_plays_on_as_its_original_does(void) {
    for (int has_records = 0; has_records < 2; has_records++) {
        plant self = make_plant(1, has_records, 0.25);
        assert_ok(cb_policy_set_limit(self.host.policy, "load", 0.4));
        play(&self, 300);
        plant copy = self;
        copy.host.policy = through_bytes(self.host.policy);
        play(&self, 300);
        play(&copy, 300);
        saved_bytes saved = save_policy(self.host.policy);
        assert_same_bytes(save_policy(copy.host.policy), saved);
        free(saved.at);
        cb_policy_destroy(copy.host.policy);
        player_free(&self.host);
    }
}

static void a_merge_brings_what_was_learned_of_a_rule_and_a_limit(void) {
    for (int has_limit = 0; has_limit < 2; has_limit++) {
        plant pair[] = {make_plant(1, false, 0.25), make_plant(2, false, 0.25)};
        for (size_t i = 0; i < 2 && has_limit; i++) {
            assert_ok(cb_policy_set_limit(pair[i].host.policy, "load", 0.4));
        }
        play(&pair[0], 1000);
        assert_ok(cb_policy_merge(pair[1].host.policy, pair[0].host.policy, NULL));
        double actions[2];
        for (size_t i = 0; i < 2; i++) {
            player *host = &pair[i].host;
            assert_ok(
                cb_decision_offer_baseline(host->decision, 0, (double[]){0.5, 0.5, 0.5}, SIDES));
            assert_ok(cb_policy_exploit(host->policy, &(double){0.5}, 1, host->decision));
            actions[i] = *cb_decision_action(host->decision);
        }
        assert_between(actions[0], 0.53, 0.85);
        assert_close(actions[1], actions[0], 0.03);
        if (has_limit) {
            assert_close(mean_load(pair[1].host.policy), mean_load(pair[0].host.policy), 1e-12);
        }
        player_free(&pair[0].host);
        player_free(&pair[1].host);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_limit_holds_over_the_run_with_late_rewards_and_records),
        case_test(a_bound_that_moves_is_followed),
        case_test(a_bound_that_cannot_be_met_is_neared_and_shows),
        case_test(it_improves_on_a_rule_that_moves_and_never_trails_far),
        case_test(the_guard_holds_back_play_that_would_cost_more_than_its_share),
        case_test(a_rule_that_comes_late_does_not_move_what_was_learned),
        case_test(the_density_beside_a_rule_is_exact),
        case_test(a_loaded_policy_plays_on_as_its_original_does),
        case_test(a_merge_brings_what_was_learned_of_a_rule_and_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
