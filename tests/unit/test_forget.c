/* Discounting the past. */
#include <stdio.h>

#include "support/player.h"
#include "support/subjects.h"

static void record_discounted(player *self, double forget, const oracle_settings *settings,
                              oracle_points *rounds) {
    for (size_t i = 0; i < rounds->count; i++) {
        rounds->at[i].weight *= forget;
    }
    player_record(self, 1, settings, rounds);
}

/* The ridge is restored once a period. In between it has faded with the samples, and only the mean
 * is that of a dense fit. */
static void assert_is_discounted_ridge(player *self, oracle_settings settings,
                                       const oracle_points *rounds, double faded) {
    settings.lambda *= faded;
    oracle_fit *fit = oracle_fit_like(&settings, rounds, self->policy);
    if (faded == 1) {
        assert_follows_fit(self, fit, 1e-8);
        return;
    }
    double mean = NAN;
    player_pick(self);
    oracle_point point = oracle_point_of(&settings, self->decision, 0);
    assert_ok(cb_policy_predict(self->policy, self->decision, &mean, NULL));
    assert_close(mean, oracle_predict(fit, &point).mean, 1e-8);
    assert_between(faded, 0.85, 1);
    oracle_fit_free(fit);
}

static void forgetting_is_the_dense_ridge_on_discounted_rounds(void) {
    static const struct {
        double forget;
        size_t period;
    } rates[] = {{0.01, 1}, {0.8, 1}, {0.95, 3}, {0.99, 16}};
    static const char *const setups[][2] = {
        {"linucb", ""}, {"ekucb", "mu=3"}, {"ekucb", "max_dictionary=6"}};
    for (size_t i = 0; i < 2 * COUNT(rates) * COUNT(setups); i++) {
        const oracle_settings settings = {"matern32", 0.4, 0.6, 0.5, 2, .action_dim = i % 2};
        const char *const *setup = setups[i / 2 / COUNT(rates)];
        double forget = rates[i / 2 % COUNT(rates)].forget;
        size_t period = rates[i / 2 % COUNT(rates)].period;
        char options[64];
        (void)snprintf(options, sizeof options, "forget=%g %s", forget, setup[1]);
        note_case("%s %s with action_dim %zu", setup[0], options, settings.action_dim);
        player self = make_player(
            make_plain_policy(setup[0], &settings, make_space_for(&settings, 3), options), 1);
        oracle_points rounds = {0};
        for (size_t t = 1; t <= 480; t++) {
            record_discounted(&self, forget, &settings, &rounds);
            if (t % 48 == 0 || t % 53 == 0) {
                assert_is_discounted_ridge(&self, settings, &rounds,
                                           pow(forget, (double)(t % period)));
            }
        }
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

static double width_at(player *self, size_t arm) {
    const double context[] = {0.3, 0.6};
    double mean = NAN, width = NAN;
    assert_ok(cb_decision_set_arm(self->decision, context, 2, arm));
    assert_ok(cb_policy_predict(self->policy, self->decision, &mean, &width));
    assert_true(isfinite(mean) && width > 0);
    return width;
}

/* Arm 2 is never played, so its width is the prior's. */
static void an_arm_unplayed_for_100000_rounds_returns_to_the_priors_width(void) {
    for (subject each = {0}; next_subject(&each);) {
        if (each.kind != CB_SPACE_ARMS || !cb_algorithm_takes(each.algorithm, "forget")) {
            continue;
        }
        bool capped = cb_algorithm_takes(each.algorithm, "max_dictionary");
        player self = make_player(
            make_subject(&each, capped ? "forget=0.99 max_dictionary=8" : "forget=0.99"), 2);
        assert_ok(cb_decision_offer_arms(self.decision, &(size_t){1}, 1));
        player_play(&self, 200);
        assert_true(width_at(&self, 1) < 0.5 * width_at(&self, 2));
        assert_ok(cb_decision_offer_arms(self.decision, &(size_t){0}, 1));
        player_play(&self, 100000);
        assert_close(width_at(&self, 1) / width_at(&self, 2), 1, 1e-9);
        assert_true(width_at(&self, 0) < 0.5 * width_at(&self, 2));

        player copy = clone_player(&self);
        assert_ok(cb_decision_offer_all(self.decision));
        assert_same_play(&self, &copy, 50);
        player_free(&copy);
        player_free(&self);
    }
}

/* The context shows one of three classes, and the arm `shift` places on from it pays 1. */
static double play_classes(player *self, size_t shift, size_t rounds) {
    double total = 0;
    for (size_t t = 0; t < rounds; t++) {
        size_t shown = cbi_random_below(&self->random, 3);
        for (size_t j = 0; j < 3; j++) {
            self->context[j] = (j == shown) + 0.1 * cbi_random_normal(&self->random);
        }
        assert_ok(cb_policy_choose(self->policy, self->context, 3, self->decision));
        double reward = cb_decision_arm(self->decision) == (shown + shift) % 3;
        assert_ok(cb_policy_learn(self->policy, self->decision,
                                  reward + 0.1 * cbi_random_normal(&self->random)));
        total += reward;
    }
    return total / (double)rounds;
}

/* The reward in the fifth time constant after the swap, as a share of the earlier one. */
static double share_regained(const char *algorithm, const char *options, uint64_t seed) {
    note_case("%s %s, seed %d", algorithm, options, (int)seed);
    player self = make_player(make_policy(algorithm, make_arms(3, 3), "%s", options), seed);
    play_classes(&self, 0, 3500);
    double earlier = play_classes(&self, 0, 500);
    assert_between(earlier, 0.9, 1);
    play_classes(&self, 1, 400);
    double later = play_classes(&self, 1, 100);
    player_free(&self);
    return later / earlier;
}

static void after_the_best_arms_swap_nine_tenths_is_regained_within_five_time_constants(void) {
    static const char *const algorithms[] = {"linucb", "ekucb", "auto"};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        assert_between(share_regained(algorithms[i], "forget=0.99", i), 0.9, 1.2);
        assert_between(share_regained(algorithms[i], "forget=0.99 adapt=off", i), 0.9, 1.2);
    }
    assert_between(share_regained("linucb", "adapt=off", 0), 0, 0.5);
}

static void an_arm_is_tried_again_though_every_kept_reward_is_the_same(void) {
    cb_policy *policy = make_policy("linucb", make_arms(0, 2), "forget=0.99");
    cb_decision *decision = make_decision(policy);
    size_t late_tries = 0;
    for (int round = 0; round < 12000; round++) {
        assert_ok(cb_policy_choose(policy, NULL, 0, decision));
        late_tries += round >= 9000 ? cb_decision_arm(decision) : 0;
        assert_ok(cb_policy_learn(policy, decision, cb_decision_arm(decision) == 0));
    }
    assert_in_range(late_tries, 2, 300);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(forgetting_is_the_dense_ridge_on_discounted_rounds),
        case_test(an_arm_unplayed_for_100000_rounds_returns_to_the_priors_width),
        case_test(after_the_best_arms_swap_nine_tenths_is_regained_within_five_time_constants),
        case_test(an_arm_is_tried_again_though_every_kept_reward_is_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
