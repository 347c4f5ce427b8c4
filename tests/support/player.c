#include "support/player.h"

#include <stdlib.h>
#include <string.h>

player make_player(cb_policy *policy, uint64_t seed) {
    size_t context_dim = cb_space_context_dim(cb_policy_space(policy));
    assert_true(context_dim <= ORACLE_MAX_DIM);
    return (player){policy, make_decision(policy), make_random(seed), context_dim, {0}};
}

player clone_player(const player *original) {
    player copy = *original;
    assert_ok(cb_policy_clone(original->policy, &copy.policy));
    copy.decision = make_decision(copy.policy);
    return copy;
}

void player_free(player *self) {
    cb_policy_destroy(self->policy);
    cb_decision_destroy(self->decision);
}

void player_draw_context(player *self) {
    fill_uniform(&self->random, self->context, self->context_dim);
}

void player_choose(player *self) {
    player_draw_context(self);
    assert_ok(cb_policy_choose(self->policy, self->context, self->context_dim, self->decision));
}

void player_pick(player *self) {
    const cb_space *space = cb_policy_space(self->policy);
    size_t arm_count = cb_space_arm_count(space), action_dim = cb_space_action_dim(space);
    player_draw_context(self);
    if (arm_count > 0) {
        assert_ok(cb_decision_set_arm(self->decision, self->context, self->context_dim,
                                      cbi_random_below(&self->random, arm_count)));
        return;
    }
    double action[ORACLE_MAX_DIM];
    fill_uniform(&self->random, action, action_dim);
    assert_ok(cb_decision_set_action(self->decision, self->context, self->context_dim, action,
                                     action_dim));
}

double player_reward(player *self, const cb_decision *decision) {
    const double *action = cb_decision_action(decision);
    double place = action ? action[0] : ((double)(cb_decision_arm(decision) % 4) + 0.5) / 4;
    double gap = place - (self->context_dim > 0 ? cb_decision_context(decision)[0] : 0.6);
    double reward = 1 - 2 * gap * gap + 0.05 * cbi_random_normal(&self->random);
    return cb_decision_payoff(decision) ? place * fmax(reward, 0) : reward;
}

double player_learn(player *self) {
    double reward = player_reward(self, self->decision);
    assert_ok(cb_policy_learn(self->policy, self->decision, reward));
    return reward;
}

double player_play(player *self, size_t rounds) {
    double total = 0;
    for (size_t t = 0; t < rounds; t++) {
        player_choose(self);
        total += player_learn(self);
    }
    return rounds > 0 ? total / (double)rounds : 0;
}

void player_record(player *self, size_t count, const oracle_settings *settings,
                   oracle_points *rounds) {
    for (size_t t = 0; t < count; t++) {
        player_choose(self);
        double reward = player_learn(self);
        oracle_add(rounds, oracle_point_of(settings, self->decision, reward));
    }
}

void assert_same_play(player *left, player *right, size_t rounds) {
    for (size_t t = 0; t < rounds; t++) {
        player_play(left, 1);
        player_play(right, 1);
        saved_bytes decision = save_decision(right->decision);
        assert_same_bytes(save_decision(left->decision), decision);
        free(decision.at);
    }
    saved_bytes policy = save_policy(right->policy);
    assert_same_bytes(save_policy(left->policy), policy);
    free(policy.at);
}

void assert_follows_fit(player *self, oracle_fit *fit, double tolerance) {
    for (size_t i = 0; i < 25; i++) {
        player_pick(self);
        assert_predicts(self->policy, self->decision, fit, tolerance);
    }
    oracle_fit_free(fit);
}

saved_bytes save_policy(const cb_policy *policy) {
    saved_bytes saved = {0};
    assert_ok(cb_policy_save(policy, NULL, 0, &saved.size));
    saved.at = malloc(saved.size);
    assert_ok(cb_policy_save(policy, saved.at, saved.size, &saved.size));
    return saved;
}

saved_bytes save_decision(const cb_decision *decision) {
    saved_bytes saved = {0};
    assert_ok(cb_decision_save(decision, NULL, 0, &saved.size));
    saved.at = malloc(saved.size);
    assert_ok(cb_decision_save(decision, saved.at, saved.size, &saved.size));
    return saved;
}

void check_same_bytes(saved_bytes actual, saved_bytes expected, const char *file, int line) {
    size_t same = 0;
    while (same < actual.size && same < expected.size && actual.at[same] == expected.at[same]) {
        same++;
    }
    free(actual.at);
    if (same != actual.size || same != expected.size) {
        print_error("%zu saved bytes differ from the %zu expected, first at byte %zu\n",
                    actual.size, expected.size, same);
        _fail(file, line);
    }
}
