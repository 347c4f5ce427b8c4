/* Decisions that wait for their reward, as handles or as bytes. */
#include <stdlib.h>

#include "support/player.h"
#include "support/subjects.h"

enum { IN_FLIGHT = 7 };

static void a_decision_comes_back_from_its_bytes_whole(void) {
    for (subject each = {0}; next_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 1);
        player_play(&self, 8);
        saved_bytes saved = save_decision(self.decision);
        cb_decision *loaded = make_decision(self.policy);
        assert_ok(cb_decision_load(loaded, saved.at, saved.size));
        double chances[] = {cb_decision_probability(loaded),
                            cb_decision_probability(self.decision)};
        assert_memory_equal(&chances[0], &chances[1], sizeof *chances);
        assert_int_equal(cb_decision_probability_kind(loaded),
                         cb_decision_probability_kind(self.decision));
        assert_int_equal(cb_decision_arm(loaded), cb_decision_arm(self.decision));
        assert_memory_equal(cb_decision_context(loaded), self.context, 2 * sizeof(double));
        if (each.kind != CB_SPACE_ARMS) {
            assert_close(cb_decision_action(loaded)[0], cb_decision_action(self.decision)[0], 0);
        }
        assert_same_bytes(save_decision(loaded), saved);
        free(saved.at);
        cb_decision_destroy(loaded);
        player_free(&self);
    }
}

static void bad_bytes_leave_the_decision_as_it_was(void) {
    player self = make_player(make_policy("auto", make_unit_grid(2, 3), "seed=1"), 1);
    player other = make_player(make_policy("auto", make_unit_grid(3, 3), "seed=1"), 1);
    player_choose(&self);
    saved_bytes earlier = save_decision(self.decision);
    player_choose(&self);
    player_choose(&other);
    saved_bytes held = save_decision(self.decision), foreign = save_decision(other.decision);
    for (size_t i = 0; i < earlier.size; i++) {
        assert_refused(cb_decision_load(self.decision, earlier.at, i), CB_ERROR_FORMAT,
                       "truncated");
        earlier.at[i] ^= 4;
        assert_refused(cb_decision_load(self.decision, earlier.at, earlier.size),
                       i / 8 == 1 ? CB_ERROR_VERSION : CB_ERROR_FORMAT, "saved decision");
        earlier.at[i] ^= 4;
    }
    assert_refused(cb_decision_load(self.decision, foreign.at, foreign.size), CB_ERROR_ARGUMENT,
                   "context_dim 3");
    assert_same_bytes(save_decision(self.decision), held);
    free(earlier.at);
    free(held.at);
    free(foreign.at);
    player_free(&other);
    player_free(&self);
}

static void learn_from_bytes(cb_policy *policy, saved_bytes round, double reward) {
    cb_decision *decision = make_decision(policy);
    assert_ok(cb_decision_load(decision, round.at, round.size));
    assert_ok(cb_policy_learn(policy, decision, reward));
    cb_decision_destroy(decision);
    free(round.at);
}

/* One host keeps handles. The other keeps bytes, and restarts while they wait. */
static void rewards_out_of_order_and_across_a_restart_teach_the_same(void) {
    for (subject each = {0}; next_variant(&each);) {
        player steady = make_player(make_subject(&each, ""), 2), restarting = clone_player(&steady);
        cb_decision *handles[IN_FLIGHT] = {NULL};
        saved_bytes bytes[IN_FLIGHT] = {{0}};
        cbi_random order = make_random(3);
        for (size_t t = 0; t < 50; t++) {
            size_t slot = cbi_random_below(&order, IN_FLIGHT);
            if (handles[slot]) {
                double reward = player_reward(&steady, handles[slot]);
                assert_ok(cb_policy_learn(steady.policy, handles[slot], reward));
                learn_from_bytes(restarting.policy, bytes[slot], reward);
            } else {
                handles[slot] = make_decision(steady.policy);
            }
            player_draw_context(&steady);
            assert_ok(cb_policy_choose(steady.policy, steady.context, 2, handles[slot]));
            assert_ok(cb_policy_choose(restarting.policy, steady.context, 2, restarting.decision));
            bytes[slot] = save_decision(restarting.decision);
            if (t % 10 == 9) {
                player next = clone_player(&restarting);
                player_free(&restarting);
                restarting = next;
            }
        }
        restarting.random = steady.random;
        assert_same_play(&steady, &restarting, 3);
        for (size_t i = 0; i < IN_FLIGHT; i++) {
            cb_decision_destroy(handles[i]);
            free(bytes[i].at);
        }
        player_free(&restarting);
        player_free(&steady);
    }
}

static void a_decision_never_learned_costs_nothing_and_one_learned_twice_counts_twice(void) {
    static const char *const algorithms[] = {"linucb", "kucb", "ekucb"};
    for (size_t i = 0; i < 2 * COUNT(algorithms); i++) {
        const oracle_settings settings = {"gaussian", 0.3, 0.5, 0.5, 2, .action_dim = i % 2};
        note_case("%s with action_dim %zu", algorithms[i / 2], settings.action_dim);
        player self = make_player(
            make_plain_policy(algorithms[i / 2], &settings, make_space_for(&settings, 3), ""), 4);
        oracle_points rounds = {0};
        for (size_t t = 0; t < 90; t++) {
            player_choose(&self);
            for (size_t times = 0; times < t % 3; times++) {
                oracle_add(&rounds, oracle_point_of(&settings, self.decision, player_learn(&self)));
            }
        }
        assert_int_equal(cb_policy_rounds(self.policy), 90);
        assert_follows_fit(&self, oracle_fit_like(&settings, &rounds, self.policy), 1e-8);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

/* Bytes hold no cached work, so they show what learning the decision must give. */
static void assert_learns_as_from_bytes(cb_policy *policy, const cb_decision *decision) {
    cb_policy *twin = NULL;
    assert_ok(cb_policy_clone(policy, &twin));
    learn_from_bytes(twin, save_decision(decision), 0.7);
    assert_ok(cb_policy_learn(policy, decision, 0.7));
    saved_bytes expected = save_policy(twin);
    assert_same_bytes(save_policy(policy), expected);
    free(expected.at);
    cb_policy_destroy(twin);
}

/* The second policy is made just after the first is freed, so it tends to get the same addresses,
 * and it has changed as many times. */
static void work_cached_by_one_policy_is_not_used_by_the_next(void) {
    for (subject each = {0}; next_subject(&each);) {
        player first = make_player(make_subject(&each, ""), 5);
        player_play(&first, 12);
        player_choose(&first);
        cb_policy_destroy(first.policy);
        player second = make_player(make_subject(&each, ""), 6);
        player_play(&second, 12);
        assert_learns_as_from_bytes(second.policy, first.decision);
        cb_decision_destroy(first.decision);
        player_free(&second);
    }
}

enum { DISTURBANCES = 9 };

/* Whatever a subject does not support is simply no disturbance to it. */
static void disturb(player *self, player *other, size_t way) {
    const cb_space *space = cb_policy_space(self->policy);
    double values[SUBJECT_ARMS + 1];
    cb_log *log = NULL;
    player_choose(other);
    assert_ok(cb_log_create(space, &log));
    assert_ok(cb_log_add(log, other->decision, 0.1));
    cb_status status =
        way == 0   ? CB_OK
        : way == 1 ? cb_policy_learn(self->policy, other->decision, 0.1)
        : way == 2 ? cb_policy_learn_batch(self->policy, log)
        : way == 3 ? cb_policy_refit(self->policy)
        : way == 4 ? cb_policy_predict(other->policy, self->decision, values, NULL)
        : way == 5 ? cb_policy_distribution(self->policy, other->context, 2, self->decision, values,
                                            cb_space_arm_count(space))
        : way == 6 ? cb_policy_exploit(self->policy, other->context, 2, other->decision)
        : way == 7
            ? cb_policy_add_arm(self->policy, other->context, cb_space_action_dim(space), NULL)
            : cb_policy_retire_arm(self->policy, 0);
    assert_true(status == CB_OK || status == CB_ERROR_UNSUPPORTED);
    cb_log_destroy(log);
}

static void cached_work_is_not_used_once_the_model_or_the_scratch_has_changed(void) {
    for (subject each = {0}; next_variant(&each);) {
        player self = make_player(make_subject(&each, ""), 7);
        player_play(&self, 12);
        player other = clone_player(&self);
        other.random = make_random(8);
        player_play(&other, 5);
        for (size_t way = 0; way < DISTURBANCES; way++) {
            player_choose(&self);
            disturb(&self, &other, way);
            assert_learns_as_from_bytes(self.policy, self.decision);
        }
        player_free(&other);
        player_free(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(a_decision_comes_back_from_its_bytes_whole),
        case_test(bad_bytes_leave_the_decision_as_it_was),
        case_test(rewards_out_of_order_and_across_a_restart_teach_the_same),
        case_test(a_decision_never_learned_costs_nothing_and_one_learned_twice_counts_twice),
        case_test(work_cached_by_one_policy_is_not_used_by_the_next),
        case_test(cached_work_is_not_used_once_the_model_or_the_scratch_has_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
