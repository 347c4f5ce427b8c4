/* Changing actions: offers, added and retired arms, and the top few. */
#include <string.h>

#include "support/player.h"
#include "support/subjects.h"

static bool next_discrete_variant(subject *each) {
    while (next_variant(each)) {
        if (each->kind < CB_SPACE_BOX) {
            return true;
        }
    }
    return false;
}

static void of_two_arms_or_one_on_offer_one_is_played_and_none_is_an_error(void) {
    for (subject each = {0}; next_discrete_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 1);
        for (size_t t = 0; t < 24; t++) {
            const size_t arms[] = {t % 4, (t + 3) % 4}, count = 1 + t % 3 % 2;
            assert_ok(cb_decision_offer_arms(self.decision, arms, count));
            assert_refused(cb_decision_offer_arms(self.decision, arms, 0), CB_ERROR_ARGUMENT,
                           "at least one");
            assert_refused(cb_decision_offer_arms(self.decision, (size_t[]){2, 1, 2}, 3),
                           CB_ERROR_ARGUMENT, "arms[2]");
            player_play(&self, 1);
            size_t arm = cb_decision_arm(self.decision);
            assert_true(arm == arms[0] || arm == arms[count - 1]);
            assert_true(count == 2 || cb_decision_probability(self.decision) == 1);
            assert_ok(cb_policy_exploit(self.policy, self.context, 2, self.decision));
            arm = cb_decision_arm(self.decision);
            assert_true(arm == arms[0] || arm == arms[count - 1]);
        }
        assert_ok(cb_decision_offer_arms(self.decision, &(size_t){SUBJECT_ARMS}, 1));
        assert_refused(cb_policy_choose(self.policy, self.context, 2, self.decision),
                       CB_ERROR_ARGUMENT, "arm 4 is on offer");
        assert_ok(cb_decision_offer_all(self.decision));
        player_play(&self, 1);
        player_free(&self);
    }
}

static cb_space *make_open_space(void) {
    cb_space *space = NULL;
    assert_ok(cb_space_create_points(2, 1, NULL, 0, &space));
    return space;
}

static void candidates_given_with_each_call_are_learned_by_their_coordinates(void) {
    for (subject each = {0}; next_subject(&each);) {
        if (each.kind != CB_SPACE_POINTS) {
            continue;
        }
        bool linear = strcmp(each.algorithm, "linucb") == 0;
        player self =
            make_player(make_policy(each.algorithm, make_open_space(), "%s %s %s %s", each.options,
                                    long_run_options(&each), linear ? "features=fourier" : "",
                                    each.adapts ? "" : "bandwidth=0.5 lambda=0.1"),
                        2);
        assert_refused(cb_policy_choose(self.policy, self.context, 2, self.decision),
                       CB_ERROR_ARGUMENT, "cb_decision_offer_actions");
        double greedy = 0;
        for (size_t t = 0; t < 300; t++) {
            double actions[6];
            fill_uniform(&self.random, actions, COUNT(actions));
            assert_ok(cb_decision_offer_actions(self.decision, actions, COUNT(actions), 1));
            player_play(&self, 1);
            assert_in_range(cb_decision_arm(self.decision), 0, COUNT(actions) - 1);
            assert_close(cb_decision_action(self.decision)[0],
                         actions[cb_decision_arm(self.decision)], 0);
            assert_ok(cb_policy_exploit(self.policy, self.context, 2, self.decision));
            greedy += t < 200 ? 0 : player_reward(&self, self.decision) / 100;
        }
        assert_between(greedy, 0.85, 1); /* uniform play earns 0.67 */
        player_free(&self);
    }
}

static void a_retired_arm_is_never_played_and_its_late_reward_is_accepted(void) {
    for (subject each = {0}; next_discrete_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 3);
        player_play(&self, 10);
        player_choose(&self);
        size_t retired = cb_decision_arm(self.decision), added = 0;
        assert_ok(cb_policy_retire_arm(self.policy, retired));
        assert_ok(cb_policy_retire_arm(self.policy, retired));
        assert_ok(cb_policy_learn(self.policy, self.decision, 100));
        for (size_t t = 0; t < 20; t++) {
            player_play(&self, 1);
            assert_int_not_equal(cb_decision_arm(self.decision), retired);
        }
        assert_ok(cb_decision_offer_arms(self.decision, &retired, 1));
        assert_refused(cb_policy_choose(self.policy, self.context, 2, self.decision),
                       CB_ERROR_ARGUMENT, "retired");

        assert_ok(cb_decision_offer_all(self.decision));
        for (size_t arm = 0; arm < SUBJECT_ARMS; arm++) {
            assert_ok(cb_policy_retire_arm(self.policy, arm));
        }
        player copy = clone_player(&self);
        assert_refused(cb_policy_choose(copy.policy, self.context, 2, self.decision),
                       CB_ERROR_ARGUMENT, "all are retired");
        assert_ok(
            cb_policy_add_arm(copy.policy, self.context, each.kind == CB_SPACE_POINTS, &added));
        assert_int_equal(added, SUBJECT_ARMS);
        player_play(&copy, 1);
        assert_int_equal(cb_decision_arm(copy.decision), added);
        player_free(&copy);
        player_free(&self);
    }
}

/* The old arms pay 0.1 to 0.4, and the new one 1. Returns how often it was played. */
static size_t play_rising_rewards(player *self, size_t rounds) {
    size_t plays = 0;
    for (size_t t = 0; t < rounds; t++) {
        player_choose(self);
        size_t arm = cb_decision_arm(self->decision);
        double mean = arm == SUBJECT_ARMS ? 1 : 0.1 * (double)(arm + 1);
        assert_ok(cb_policy_learn(self->policy, self->decision,
                                  mean + 0.1 * cbi_random_normal(&self->random)));
        plays += arm == SUBJECT_ARMS;
    }
    return plays;
}

static void the_best_arm_added_late_is_tried_soon_and_wins(void) {
    const double beyond = 2;
    for (subject each = {0}; next_discrete_subject(&each);) {
        /* Elimination with the theory's width explores evenly for far longer than this. */
        bool cautious = !each.adapts && strncmp(each.algorithm, "sup", 3) == 0;
        player self =
            make_player(make_subject(&each, cautious ? "beta=0.5" : long_run_options(&each)), 4);
        play_rising_rewards(&self, 300);
        assert_ok(cb_policy_add_arm(self.policy, &beyond, each.kind == CB_SPACE_POINTS, NULL));
        assert_true(play_rising_rewards(&self, 20) > 0);
        play_rising_rewards(&self, 80);
        assert_in_range(play_rising_rewards(&self, 100), 70, 100);
        player_free(&self);
    }
}

static void the_top_arms_are_distinct_and_each_is_the_choice_among_those_left(void) {
    for (subject each = {0}; next_discrete_subject(&each);) {
        player self = make_player(make_subject(&each, ""), 5);
        player_play(&self, 60);
        cb_decision *top[3];
        for (size_t i = 0; i < COUNT(top); i++) {
            top[i] = make_decision(self.policy);
        }
        size_t left[] = {3, 0, 2};
        player_draw_context(&self);
        assert_ok(cb_decision_offer_arms(top[0], left, 2));
        assert_refused(cb_policy_choose_top(self.policy, self.context, 2, top, 3),
                       CB_ERROR_ARGUMENT, "only 2 arms");
        assert_ok(cb_decision_offer_arms(top[0], left, 3));
        assert_ok(cb_policy_choose_top(self.policy, self.context, 2, top, 3));
        for (size_t i = 0; i < COUNT(top); i++) {
            double chances[SUBJECT_ARMS];
            size_t arm = cb_decision_arm(top[i]), count = COUNT(top) - i;
            assert_ok(cb_decision_offer_arms(self.decision, left, count));
            assert_ok(cb_policy_distribution(self.policy, self.context, 2, self.decision, chances,
                                             SUBJECT_ARMS));
            assert_between(chances[arm], 1.0 / 3, 1);
            assert_close(cb_decision_probability(top[i]), chances[arm], 1e-15);
            for (size_t j = 0; j < count; j++) {
                left[j] = left[j] == arm ? left[count - 1] : left[j];
            }
        }
        for (size_t i = 0; i < COUNT(top); i++) {
            assert_ok(cb_policy_learn(self.policy, top[i], 0.5));
            cb_decision_destroy(top[i]);
        }
        player_free(&self);
    }
}

static void only_the_first_decision_needs_the_candidates_of_a_top_choice(void) {
    const double actions[] = {0.1, 0.9, 0.5, 0.3}, context[] = {1, 1};
    cb_policy *policy = make_policy("linucb", make_open_space(), "adapt=off");
    cb_decision *top[] = {make_decision(policy), make_decision(policy), make_decision(policy)};
    assert_ok(cb_decision_offer_actions(top[0], actions, COUNT(actions), 1));
    assert_ok(cb_policy_choose_top(policy, context, 2, top, COUNT(top)));
    for (size_t i = 0; i < COUNT(top); i++) {
        assert_int_equal(cb_decision_arm(top[i]), i + 1); /* the longest is the least known */
        assert_close(cb_decision_action(top[i])[0], actions[i + 1], 0);
        cb_decision_destroy(top[i]);
    }
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(of_two_arms_or_one_on_offer_one_is_played_and_none_is_an_error),
        case_test(candidates_given_with_each_call_are_learned_by_their_coordinates),
        case_test(a_retired_arm_is_never_played_and_its_late_reward_is_accepted),
        case_test(the_best_arm_added_late_is_tried_soon_and_wins),
        case_test(the_top_arms_are_distinct_and_each_is_the_choice_among_those_left),
        case_test(only_the_first_decision_needs_the_candidates_of_a_top_choice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
