/* Randomised play, and the probabilities that every policy reports. */
#include <stdlib.h>

#include "support/player.h"
#include "support/subjects.h"

static const char *const algorithms[] = {"linucb", "kucb", "ekucb"};

/* Four and a half deviations of a share of `draws`, and a few draws more for the rare ones. */
static double sampling_error(double chance, double draws) {
    return 4.5 * sqrt(chance * (1 - chance) / draws) + 3 / draws;
}

static void assert_draws_match_the_distribution(player *self) {
    enum { DRAWS = 1000, ESTIMATING_DRAWS = 4096 };
    double chances[SUBJECT_ARMS], shares[SUBJECT_ARMS] = {0}, total = 0;
    bool estimated = false;
    player_draw_context(self);
    assert_ok(cb_policy_distribution(self->policy, self->context, 2, self->decision, chances,
                                     SUBJECT_ARMS));
    for (size_t t = 0; t < DRAWS; t++) {
        assert_ok(cb_policy_choose(self->policy, self->context, 2, self->decision));
        size_t arm = cb_decision_arm(self->decision);
        shares[arm] += 1.0 / DRAWS;
        estimated = cb_decision_probability_kind(self->decision) == CB_PROBABILITY_ESTIMATED;
        assert_between(cb_decision_probability(self->decision), 1e-9, 1);
        if (!estimated) {
            assert_int_equal(cb_decision_probability_kind(self->decision), CB_PROBABILITY_EXACT);
            assert_close(cb_decision_probability(self->decision), chances[arm], 1e-15);
        }
    }
    for (size_t arm = 0; arm < SUBJECT_ARMS; arm++) {
        double draws = estimated ? 1 / (1.0 / DRAWS + 1.0 / ESTIMATING_DRAWS) : DRAWS;
        assert_close(shares[arm], chances[arm], sampling_error(chances[arm], draws));
        total += chances[arm];
    }
    assert_close(total, 1, 1e-12);
}

static void probabilities_sum_to_one_and_match_the_frequencies_of_the_draws(void) {
    for (subject each = {0}; next_variant(&each);) {
        if (each.kind >= CB_SPACE_BOX) {
            continue;
        }
        player self = make_player(make_subject(&each, ""), each.position);
        player_play(&self, 2);
        assert_draws_match_the_distribution(&self);
        player_play(&self, 15);
        assert_ok(cb_decision_offer_arms(self.decision, (size_t[]){3, 0, 2}, 3));
        assert_draws_match_the_distribution(&self);
        player_free(&self);
    }
}

static void asking_for_the_distribution_takes_no_draw_and_keeps_the_round(void) {
    player self = make_player(make_policy("auto", make_arms(2, 3), "explore=thompson"), 1);
    player_play(&self, 10);
    saved_bytes policy = save_policy(self.policy), round = save_decision(self.decision);
    double chances[3];
    player_draw_context(&self);
    assert_ok(cb_policy_distribution(self.policy, self.context, 2, self.decision, chances, 3));
    assert_same_bytes(save_policy(self.policy), policy);
    assert_same_bytes(save_decision(self.decision), round);
    free(policy.at);
    free(round.at);
    player_free(&self);
}

/* A policy after some rounds, and what the dense fit says of its arms at a new context. */
typedef struct situation {
    oracle_settings settings;
    player self;
    oracle_points rounds;
    oracle_point points[SUBJECT_ARMS];
    oracle_prediction at[SUBJECT_ARMS];
    double chances[SUBJECT_ARMS];
} situation;

static void set_up(situation *now, const char *algorithm, size_t action_dim, size_t arms,
                   const char *options) {
    note_case("%s with action_dim %zu", algorithm, action_dim);
    *now = (situation){.settings = {"gaussian", 0.5, 1.5, 0.5, 2, action_dim}};
    const oracle_settings *settings = &now->settings;
    player *self = &now->self;
    *self = make_player(
        make_plain_policy(algorithm, settings, make_space_for(settings, arms), options), 2);
    player_record(self, 24, settings, &now->rounds);
    player_draw_context(self);
    oracle_fit *fit = oracle_fit_like(settings, &now->rounds, self->policy);
    for (size_t arm = 0; arm < arms; arm++) {
        assert_ok(cb_decision_set_arm(self->decision, self->context, 2, arm));
        now->points[arm] = oracle_point_of(settings, self->decision, 0);
        now->at[arm] = oracle_predict(fit, &now->points[arm]);
    }
    oracle_fit_free(fit);
    assert_ok(
        cb_policy_distribution(self->policy, self->context, 2, self->decision, now->chances, arms));
}

static void tear_down(situation *now) {
    oracle_points_free(&now->rounds);
    player_free(&now->self);
}

static void squarecb_gives_each_arm_but_the_best_one_over_n_plus_gamma_times_its_gap(void) {
    for (size_t i = 0; i < 2 * COUNT(algorithms); i++) {
        situation now;
        set_up(&now, algorithms[i / 2], i % 2, SUBJECT_ARMS, "explore=squarecb");
        size_t best = 0;
        for (size_t arm = 0; arm < SUBJECT_ARMS; arm++) {
            best = now.at[arm].mean > now.at[best].mean ? arm : best;
        }
        double rest = 1, gamma = 10 * sqrt(25); /* this is round 25 */
        for (size_t arm = 0; arm < SUBJECT_ARMS; arm++) {
            if (arm != best) {
                double chance = 1 / (SUBJECT_ARMS + gamma * (now.at[best].mean - now.at[arm].mean));
                assert_close(now.chances[arm], chance, 1e-9);
                rest -= chance;
            }
        }
        assert_close(now.chances[best], rest, 1e-9);
        tear_down(&now);
    }
}

static double normal_below(double x) {
    return erfc(-x / sqrt(2)) / 2;
}

/* The chance that an arm's draw, normal with a deviation of beta widths, beats the others'. */
static double chance_to_win(const oracle_prediction *at, size_t arm, double beta) {
    double chance = 0;
    for (int step = -600; step <= 600; step++) {
        double z = step / 100.0, score = at[arm].mean + beta * at[arm].width * z;
        double mass = normal_below(z + 0.005) - normal_below(z - 0.005);
        for (size_t other = 0; other < SUBJECT_ARMS; other++) {
            mass *= other == arm
                        ? 1
                        : normal_below((score - at[other].mean) / (beta * at[other].width));
        }
        chance += mass;
    }
    return chance;
}

static void thompson_among_arms_plays_each_as_often_as_its_draw_is_highest(void) {
    enum { CHOICES = 50, DRAWS = 20000 };
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        situation now;
        set_up(&now, algorithms[i], 0, SUBJECT_ARMS, "explore=thompson beta=1.5 draws=20000");
        double expected[SUBJECT_ARMS];
        for (size_t arm = 0; arm < SUBJECT_ARMS; arm++) {
            expected[arm] = chance_to_win(now.at, arm, 1.5);
            assert_close(now.chances[arm], expected[arm], sampling_error(expected[arm], DRAWS));
        }
        for (size_t t = 0; t < CHOICES; t++) {
            cb_decision *decision = now.self.decision;
            assert_ok(cb_policy_choose(now.self.policy, now.self.context, 2, decision));
            double chance = expected[cb_decision_arm(decision)];
            assert_int_equal(cb_decision_probability_kind(decision), CB_PROBABILITY_ESTIMATED);
            assert_close(cb_decision_probability(decision), chance, sampling_error(chance, DRAWS));
        }
        tear_down(&now);
    }
}

/* A reward 1 above the mean at one point moves the mean at another by cov / (1 + width^2). */
static double covariance_of_first_two(situation *now) {
    oracle_point surprise = now->points[0];
    surprise.reward = now->at[0].mean + 1;
    oracle_add(&now->rounds, surprise);
    oracle_fit *fit = oracle_fit_like(&now->settings, &now->rounds, now->self.policy);
    double moved = oracle_predict(fit, &now->points[1]).mean - now->at[1].mean;
    oracle_fit_free(fit);
    return moved * (1 + pow(now->at[0].width, 2));
}

static void thompson_on_a_shared_model_draws_the_scores_jointly(void) {
    /* On a full dictionary ekucb's covariance is kucb's. */
    const char *options[] = {"explore=thompson draws=100000", "explore=thompson draws=100000",
                             "explore=thompson draws=100000 gamma=1e18"};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        situation now;
        set_up(&now, algorithms[i], 1, 2, options[i]);
        if (i == 2) {
            cb_policy_destroy(now.self.policy);
            now.self.policy =
                make_plain_policy("kucb", &now.settings, make_space_for(&now.settings, 2), "");
        }
        double gap = now.at[0].mean - now.at[1].mean;
        double apart = pow(now.at[0].width, 2) + pow(now.at[1].width, 2);
        double joint = normal_below(gap / sqrt(apart - 2 * covariance_of_first_two(&now)));
        assert_close(now.chances[0], joint, sampling_error(joint, 1e5));
        assert_true(fabs(joint - normal_below(gap / sqrt(apart))) > 2 * sampling_error(joint, 1e5));
        tear_down(&now);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(probabilities_sum_to_one_and_match_the_frequencies_of_the_draws),
        case_test(asking_for_the_distribution_takes_no_draw_and_keeps_the_round),
        case_test(squarecb_gives_each_arm_but_the_best_one_over_n_plus_gamma_times_its_gap),
        case_test(thompson_among_arms_plays_each_as_often_as_its_draw_is_highest),
        case_test(thompson_on_a_shared_model_draws_the_scores_jointly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
