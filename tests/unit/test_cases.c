/* Inputs that break bandit libraries. */
#include <stdlib.h>
#include <string.h>

#include "support/player.h"
#include "support/subjects.h"

static void a_number_that_is_not_finite_is_refused_by_position_and_leaves_no_trace(void) {
    static const double bad[] = {NAN, INFINITY, -INFINITY};
    for (subject each = {0}; next_subject(&each);) {
        player self = make_player(make_subject(&each, ""), 1);
        player_play(&self, 10);
        player untouched = clone_player(&self);
        saved_bytes round = save_decision(self.decision);
        for (size_t i = 0; i < COUNT(bad); i++) {
            const double context[] = {0.5, bad[i]};
            cb_decision *decision = self.decision;
            assert_refused(cb_policy_choose(self.policy, context, 2, decision), CB_ERROR_ARGUMENT,
                           "context[1]");
            assert_refused(cb_policy_exploit(self.policy, context, 2, decision), CB_ERROR_ARGUMENT,
                           "context[1]");
            assert_refused(cb_policy_choose_batch(self.policy, context, 2, &decision, 1),
                           CB_ERROR_ARGUMENT, "contexts[1]");
            assert_refused(cb_decision_set_arm(decision, context, 2, 0), CB_ERROR_ARGUMENT,
                           "context[1]");
            assert_refused(cb_policy_learn(self.policy, decision, bad[i]), CB_ERROR_ARGUMENT,
                           "reward");
            if (each.kind != CB_SPACE_ARMS) {
                assert_refused(cb_decision_set_action(decision, self.context, 2, &bad[i], 1),
                               CB_ERROR_ARGUMENT, "action[0]");
            }
        }
        assert_same_bytes(save_decision(self.decision), round);
        assert_same_play(&self, &untouched, 10);
        free(round.at);
        player_free(&untouched);
        player_free(&self);
    }
}

static void assert_finite_scores(player *self) {
    for (size_t i = 0; i < 12; i++) {
        double mean = NAN, width = NAN;
        player_pick(self);
        assert_ok(cb_policy_predict(self->policy, self->decision, &mean, &width));
        assert_true(isfinite(mean) && isfinite(width) && width >= 0);
    }
}

/* The mean reward of what the policy believes best. Uniform play earns 0.67, the best arms 0.99. */
static double greedy_reward(player *self) {
    double total = 0;
    self->random = make_random(99);
    for (size_t i = 0; i < 100; i++) {
        player_draw_context(self);
        assert_ok(cb_policy_exploit(self->policy, self->context, 2, self->decision));
        total += player_reward(self, self->decision);
    }
    return total / 100;
}

static void one_huge_or_denormal_context_value_does_not_harm_learning(void) {
    static const double odd[] = {1e19, 1e-310};
    for (subject each = {0}; next_discrete_subject(&each);) {
        double earned[1 + COUNT(odd)];
        for (size_t i = 0; i < COUNT(earned); i++) {
            player self = make_player(make_subject(&each, ""), 2);
            player_play(&self, 15);
            const double context[] = {0.4, i > 0 ? odd[i - 1] : 0.5};
            assert_ok(cb_policy_choose(self.policy, context, 2, self.decision));
            player_learn(&self);
            player_play(&self, 200);
            assert_finite_scores(&self);
            earned[i] = greedy_reward(&self);
            player_free(&self);
        }
        assert_between(earned[1], earned[0] - 0.05, 1.1);
        assert_between(earned[2], earned[0] - 0.05, 1.1);
    }
}

/* Arm 2 pays 1 and the others 0, whatever the context. */
static void play_for_arm_two(player *self, const double *fixed, bool first_varies, size_t rounds) {
    for (size_t t = 0; t < rounds; t++) {
        player_draw_context(self);
        for (size_t j = first_varies; j < self->context_dim; j++) {
            self->context[j] = *fixed;
        }
        assert_ok(cb_policy_choose(self->policy, self->context_dim > 0 ? self->context : NULL,
                                   self->context_dim, self->decision));
        double noise = 0.1 * cbi_random_normal(&self->random);
        assert_ok(cb_policy_learn(self->policy, self->decision,
                                  (cb_decision_arm(self->decision) == 2) + noise));
    }
}

static void a_constant_column_zeros_or_no_context_still_find_the_best_arm(void) {
    static const struct {
        size_t dim;
        double value;
        bool first_varies;
    } contexts[] = {{2, 7, true}, {2, 7, false}, {2, 0, false}, {0, 0, false}};
    for (subject each = {0}; next_discrete_subject(&each);) {
        /* Raw features are linear in an action's coordinates, and have no peak between the ends. */
        bool linear = strcmp(each.algorithm, "linucb") == 0 && each.kind == CB_SPACE_POINTS;
        for (size_t i = 0; i < COUNT(contexts); i++) {
            player self = make_player(
                make_policy(each.algorithm, make_space(each.kind, contexts[i].dim), "%s %s",
                            each.options,
                            linear && each.adapts ? "features=fourier" : long_run_options(&each)),
                3);
            play_for_arm_two(&self, &contexts[i].value, contexts[i].first_varies,
                             each.adapts ? 150 : 50);
            assert_ok(
                cb_policy_exploit(self.policy, self.context, self.context_dim, self.decision));
            assert_true(!each.adapts || cb_decision_arm(self.decision) == 2);
            assert_finite_scores(&self);
            player_free(&self);
        }
    }
}

static void a_fresh_model_spreads_its_choices_and_repeats_them_under_one_seed(void) {
    enum { DRAWS = 400 };
    const double context[] = {0.3, 0.6};
    for (subject each = {0}; next_discrete_subject(&each);) {
        /* Among points a linear part of the prior favours the ends, so all arms tie only here. */
        bool all_tie =
            each.kind == CB_SPACE_ARMS || (!each.adapts && strcmp(each.algorithm, "linucb") != 0);
        cb_policy *policies[] = {make_subject(&each, "seed=5"), make_subject(&each, "seed=5"),
                                 make_subject(&each, "seed=6")};
        cb_decision *decision = make_decision(policies[0]);
        double counts[SUBJECT_ARMS] = {0}, agreeing = 0;
        for (size_t t = 0; t < DRAWS; t++) {
            size_t arms[COUNT(policies)];
            for (size_t i = 0; i < COUNT(policies); i++) {
                assert_ok(cb_policy_choose(policies[i], context, 2, decision));
                arms[i] = cb_decision_arm(decision);
            }
            assert_int_equal(arms[0], arms[1]);
            counts[arms[0]]++;
            agreeing += arms[0] == arms[2];
        }
        for (size_t arm = 0; all_tie && arm < SUBJECT_ARMS; arm++) {
            assert_close(counts[arm] / DRAWS, 0.25, 0.09);
            assert_close(agreeing / DRAWS, 0.25, 0.09);
            assert_close(cb_decision_probability(decision), 0.25, 1e-15);
        }
        cb_decision_destroy(decision);
        for (size_t i = 0; i < COUNT(policies); i++) {
            cb_policy_destroy(policies[i]);
        }
    }
}

static void arms_with_no_reward_or_only_one_have_finite_scores(void) {
    for (subject each = {0}; next_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 4);
        for (size_t t = 0; each.predicts && t < 4; t++) {
            assert_finite_scores(&self);
            player_play(&self, 1);
        }
        player_free(&self);
    }
}

static void rewards_that_never_vary_or_are_extreme_leave_scores_finite(void) {
    static const double scales[] = {0, 1e-310, 1e-30, CB_MAX_MAGNITUDE};
    for (subject each = {0}; next_subject(&each);) {
        for (size_t i = 0; each.predicts && i < COUNT(scales); i++) {
            player self = make_player(make_subject(&each, ""), 4);
            for (size_t t = 0; t < 40; t++) {
                player_choose(&self);
                double reward = t % 3 ? scales[i] : -scales[i];
                if (each.kind == CB_SPACE_PRICE) { /* a quantity sold */
                    reward = fmax(reward, 0) / 2 * *cb_decision_action(self.decision);
                }
                assert_ok(cb_policy_learn(self.policy, self.decision, reward));
            }
            assert_finite_scores(&self);
            player copy = clone_player(&self);
            assert_same_play(&self, &copy, 2);
            player_free(&copy);
            player_free(&self);
        }
    }
}

static void the_same_point_10000_times_equals_the_batch_solution(void) {
    enum { REPEATS = 10000 };
    const double context[] = {0.3, 0.6};
    for (subject each = {0}; next_discrete_subject(&each);) {
        bool by_levels = strncmp(each.algorithm, "sup", 3) == 0;
        const oracle_settings settings = {"gaussian", 1, 1, 1, 2, each.kind == CB_SPACE_POINTS};
        player self = make_player(make_subject(&each, long_run_options(&each)), 5);
        assert_ok(cb_decision_offer_arms(self.decision, &(size_t){1}, 1));
        double total = 0;
        for (size_t t = 0; t < REPEATS; t++) {
            assert_ok(cb_policy_choose(self.policy, context, 2, self.decision));
            total += player_learn(&self);
        }
        double mean = NAN;
        assert_ok(cb_policy_predict(self.policy, self.decision, &mean, NULL));
        if (by_levels) { /* each level holds the point once, with a part of its rewards */
            assert_in_range(cb_policy_dictionary_size(self.policy), 1, 8);
        } else {
            assert_in_range(cb_policy_dictionary_size(self.policy), 0, 1);
        }
        if (!each.adapts && !by_levels && !strstr(each.algorithm, "bkb")) {
            oracle_point all = oracle_point_of(&settings, self.decision, total / REPEATS);
            all.weight = REPEATS;
            assert_follows_fit(
                &self, oracle_fit_like(&settings, &(oracle_points){&all, 1}, self.policy), 1e-8);
        } else if (!by_levels) {
            assert_close(mean, total / REPEATS, 0.03);
        }
        assert_finite_scores(&self);
        player_free(&self);
    }
}

/* Arm 1 pays 8% of the time and the others 4%. */
static void tiny_logged_probabilities_do_not_change_what_is_learned(void) {
    for (subject each = {0}; next_discrete_subject(&each);) {
        player told = make_player(make_subject(&each, ""), 6), untold = clone_player(&told);
        player_pick(&told);
        bool takes_logs = strncmp(each.algorithm, "sup", 3) != 0;
        for (size_t t = 0; takes_logs && t < 150; t++) {
            player_pick(&told);
            size_t arm = cb_decision_arm(told.decision);
            double reward = cbi_random_uniform(&told.random) < (arm == 1 ? 0.08 : 0.04);
            assert_ok(cb_policy_learn(untold.policy, told.decision, reward));
            assert_ok(cb_decision_set_probability(told.decision, arm == 0 ? 1 - 3e-6 : 1e-6,
                                                  CB_PROBABILITY_EXACT));
            assert_ok(cb_policy_learn(told.policy, told.decision, reward));
        }
        if (!takes_logs) {
            assert_refused(cb_policy_learn(told.policy, told.decision, 1), CB_ERROR_ARGUMENT,
                           each.algorithm);
        }
        untold.random = told.random;
        for (size_t t = 0; t < 5; t++) { /* the bytes differ where the probabilities are kept */
            double means[2];
            player_choose(&told);
            player_choose(&untold);
            assert_int_equal(cb_decision_arm(told.decision), cb_decision_arm(untold.decision));
            assert_ok(cb_policy_predict(told.policy, told.decision, &means[0], NULL));
            assert_ok(cb_policy_predict(untold.policy, untold.decision, &means[1], NULL));
            assert_close(means[0], means[1], 0);
        }
        player_free(&untold);
        player_free(&told);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_number_that_is_not_finite_is_refused_by_position_and_leaves_no_trace),
        case_test(one_huge_or_denormal_context_value_does_not_harm_learning),
        case_test(a_constant_column_zeros_or_no_context_still_find_the_best_arm),
        case_test(a_fresh_model_spreads_its_choices_and_repeats_them_under_one_seed),
        case_test(arms_with_no_reward_or_only_one_have_finite_scores),
        case_test(rewards_that_never_vary_or_are_extreme_leave_scores_finite),
        case_test(the_same_point_10000_times_equals_the_batch_solution),
        case_test(tiny_logged_probabilities_do_not_change_what_is_learned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
