/* What the default earns under limits, beside today's rule, and among knobs. In every space an
 * action is an effort from 0 to 1, and the context is a load. */
#include "support/box.h"
#include "support/player.h"

typedef enum stage { ON_ARMS, ON_POINTS, IN_BOX, ON_KNOBS, STAGES } stage;

enum { EFFORTS = 11, SEEDS = 3 };

static cb_space *make_stage(stage where) {
    if (where == ON_ARMS || where == IN_BOX) {
        return where == ON_ARMS ? make_arms(1, EFFORTS) : make_box(1, 1, 0, 1);
    }
    cb_space *space = NULL;
    double efforts[EFFORTS];
    for (size_t i = 0; i < EFFORTS; i++) {
        efforts[i] = (double)i / (EFFORTS - 1);
    }
    assert_ok(where == ON_POINTS ? cb_space_create_points(1, 1, efforts, EFFORTS, &space)
                                 : cb_space_create_knobs(1, &space));
    assert_ok(where == ON_POINTS ? CB_OK : cb_space_add_levels(space, "effort", efforts, EFFORTS));
    return space;
}

static player make_worker(stage where, size_t seed) {
    note_case("stage %d, seed %zu", (int)where, seed);
    return make_player(make_policy("auto", make_stage(where), "seed=%zu", seed), seed);
}

static double choose_effort(player *self) {
    assert_ok(cb_policy_choose(self->policy, self->context, 1, self->decision));
    const double *action = cb_decision_action(self->decision);
    return action ? action[0] : (double)cb_decision_arm(self->decision) / (EFFORTS - 1);
}

static void pay(player *self, double mean, double noise) {
    double reward = mean + noise * cbi_random_normal(&self->random);
    assert_ok(cb_policy_learn(self->policy, self->decision, reward));
}

/* ---- Limits ---- */

/* More effort pays more, and is late past a point that moves with the load. Returns what was earned
 * over what an effort earns that is late in 3% of rounds, and adds up the chances of being late. */
static double work(player *self, size_t rounds, double *late) {
    double earned = 0, steady = 0;
    for (size_t round = 0; round < rounds; round++) {
        player_draw_context(self);
        double edge = 0.8 - 0.4 * self->context[0], effort = choose_effort(self);
        double chance = 1 / (1 + exp((edge - effort) / 0.03));
        assert_ok(cb_decision_set_outcome(self->decision, "late",
                                          cbi_random_uniform(&self->random) < chance));
        pay(self, effort, 0.05);
        earned += effort;
        steady += edge + 0.03 * log(0.03 / 0.97);
        *late += chance;
    }
    return earned / steady;
}

static void a_rare_outcome_is_held_to_its_bound_without_giving_up_the_first_rounds(void) {
    for (stage where = 0; where < STAGES; where++) {
        double early = 0, later = 0, late_by_half = 0, late_after = 0;
        for (size_t seed = 0; seed < SEEDS; seed++) {
            player self = make_worker(where, seed);
            assert_ok(cb_policy_set_limit(self.policy, "late", 0.03));
            early += work(&self, 300, &late_by_half) / SEEDS;
            work(&self, 1200, &late_by_half);
            later += work(&self, 1500, &late_after) / SEEDS;
            player_free(&self);
        }
        assert_between(early, 0.6, 1.1);
        assert_between(later, 0.85, 1.1);
        assert_between(late_by_half / SEEDS / 1500, 0.015, 0.036);
        assert_between((late_by_half + late_after) / SEEDS / 3000, 0.02, 0.033);
    }
}

static double spend(player *self, size_t rounds) {
    double spent = 0;
    for (size_t round = 0; round < rounds; round++) {
        player_draw_context(self);
        double effort = choose_effort(self);
        assert_ok(cb_decision_set_outcome(self->decision, "spend", 1 + effort));
        pay(self, sqrt(effort) * (0.5 + self->context[0]), 0.1);
        spent += (1 + effort) / (double)rounds;
    }
    return spent;
}

static void a_bound_that_moves_is_followed_and_one_out_of_reach_is_neared(void) {
    for (stage where = 0; where < STAGES; where++) {
        player self = make_worker(where, 1);
        assert_ok(cb_policy_set_limit(self.policy, "spend", 1.6));
        assert_close(spend(&self, 1000), 1.6, 0.03);
        assert_ok(cb_policy_set_limit(self.policy, "spend", 1.3));
        assert_close(spend(&self, 1500), 1.3, 0.03);
        assert_ok(cb_policy_set_limit(self.policy, "spend", 0.5));
        spend(&self, 500);
        assert_between(spend(&self, 300), 1 - 1e-9, 1.03);
        player_free(&self);
    }
}

/* ---- Today's rule ---- */

static double worth_of(double effort, double load) {
    return 1 - 3 * pow(effort - 0.2 - 0.5 * load, 2);
}

/* The rule earns 0.88 and uniform play about 0.65, so that learning freely would trail far at
 * first. */
static void it_improves_on_a_rule_and_never_trails_it_by_more_than_a_twentieth(void) {
    for (size_t run = 0; run < STAGES * (size_t)SEEDS; run++) {
        stage where = (stage)(run / SEEDS);
        player self = make_worker(where, run);
        double earned = 0, by_rule = 0;
        for (size_t round = 0; round < 3000; round++) {
            player_draw_context(&self);
            size_t arm = (size_t)lround(4 + 5 * self.context[0]);
            double rule = (double)arm / (EFFORTS - 1);
            assert_ok(where < IN_BOX ? cb_decision_offer_baseline(self.decision, arm, NULL, 0)
                                     : cb_decision_offer_baseline(self.decision, 0, &rule, 1));
            double worth = worth_of(choose_effort(&self), self.context[0]);
            pay(&self, worth, 0.2);
            earned += worth;
            by_rule += worth_of(rule, self.context[0]);
            assert_true(round < 100 || earned >= 0.95 * by_rule);
        }
        assert_between(earned / by_rule, 1.04, 1.15);
        player_free(&self);
    }
}

/* ---- Knobs ---- */

static player make_tuner(size_t knobs, int64_t highest, size_t seed) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_knobs(1, &space));
    for (size_t i = 0; i < knobs; i++) {
        assert_ok(cb_space_add_integer(space, (char[]){(char)('a' + i), 0}, 1, highest));
    }
    note_case("seed %zu", seed);
    return make_player(make_policy("auto", space, "seed=%zu", seed), seed);
}

/* Of 43 million settings a fifth fail, and a drawn one of the others loses about 0.7. */
static void the_best_setting_moves_with_the_context_and_failures_are_avoided(void) {
    for (size_t seed = 0; seed < SEEDS; seed++) {
        player self = make_tuner(8, 9, seed);
        double lost = 0;
        for (size_t round = 0; round < 1500; round++) {
            player_choose(&self);
            const double *setting = cb_decision_action(self.decision);
            double loss = pow(setting[0] - 2 - 6 * self.context[0], 2) / 30;
            for (size_t i = 1; i < 8; i++) {
                loss += pow(setting[i] - 4, 2) / 150;
            }
            loss = setting[1] + setting[2] > 13 ? 3 : loss;
            pay(&self, -loss, 0.05);
            lost += round >= 1200 ? loss / 300 : 0;
        }
        assert_between(lost, 0, 0.1);
        player_free(&self);
    }
}

/* The time has a wide valley at 1, and a narrow one at 0.5 in the far corner. */
static void a_far_better_setting_is_found_where_one_round_settles_each(void) {
    size_t found = 0;
    for (size_t seed = 0; seed < 10; seed++) {
        player self = make_tuner(4, 6, seed);
        double spent = 0;
        for (size_t round = 0; round < 600; round++) {
            assert_ok(cb_policy_choose(self.policy, (double[]){0}, 1, self.decision));
            const double *setting = cb_decision_action(self.decision);
            double wide = 0, narrow = 0;
            for (size_t i = 0; i < 4; i++) {
                wide += pow(setting[i] - 2, 2);
                narrow += i < 3 ? pow(setting[i] - (i % 2 ? 6 : 5), 2) : 0;
            }
            double time = fmin(1 + wide / 16, 0.5 + narrow / 4);
            pay(&self, -time, 0.01 * time);
            spent += round >= 500 ? time / 100 : 0;
        }
        found += spent < 0.8;
        player_free(&self);
    }
    assert_between((double)found, 9, 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_rare_outcome_is_held_to_its_bound_without_giving_up_the_first_rounds),
        case_test(a_bound_that_moves_is_followed_and_one_out_of_reach_is_neared),
        case_test(it_improves_on_a_rule_and_never_trails_it_by_more_than_a_twentieth),
        case_test(the_best_setting_moves_with_the_context_and_failures_are_avoided),
        case_test(a_far_better_setting_is_found_where_one_round_settles_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
