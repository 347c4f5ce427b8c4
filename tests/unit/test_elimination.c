/* supkucb and supekucb. */
#include <stdlib.h>

#include "support/player.h"

enum { ACTIONS = 8, LEVELS = 4, HORIZON = 200, ROUNDS = 260 };

#define ETA 0.35
#define COMMON "adapt=off kernel=matern32 bandwidth=0.8 lambda=0.25 beta=0.35 horizon=200 "

static const oracle_settings on_grid = {"matern32", 0.8, 0.8, 0.25, 2, 1};
static const oracle_settings on_arms = {"matern32", 0.8, 0.8, 0.25, 2, 0};

/* The algorithm as it is defined, on dense posteriors. */
typedef struct reference {
    const oracle_settings *settings;
    bool nystrom;
    oracle_points rounds[LEVELS], dictionaries[LEVELS];
    oracle_fit *fits[LEVELS];
    size_t unrecorded, eliminated;
} reference;

static void refit(reference *dense, size_t layer) {
    const oracle_points *rounds = &dense->rounds[layer];
    if (dense->fits[layer]) {
        oracle_fit_free(dense->fits[layer]);
    }
    dense->fits[layer] =
        dense->nystrom ? oracle_fit_nystrom(dense->settings, rounds, &dense->dictionaries[layer])
                       : oracle_fit_exact(dense->settings, rounds);
}

static oracle_prediction predict(const reference *dense, size_t layer, const double *context,
                                 size_t arm) {
    oracle_point point = {
        .context = {context[0], context[1]}, .action = {((double)arm + 0.5) / ACTIONS}, .arm = arm};
    return oracle_predict(dense->fits[layer], &point);
}

/* Scores the arms on offer, the others with -infinity, and returns the level to record at, or 0. */
static size_t descend(reference *dense, const double *context, size_t first_arm, double *scores) {
    bool left[ACTIONS];
    for (size_t arm = 0; arm < ACTIONS; arm++) {
        left[arm] = arm >= first_arm;
    }
    for (size_t level = 1; level <= LEVELS; level++) {
        double bounds[ACTIONS], widest = 0, best = -INFINITY;
        for (size_t arm = 0; arm < ACTIONS; arm++) {
            oracle_prediction seen = predict(dense, level - 1, context, arm);
            scores[arm] = left[arm] ? ETA * seen.width : -INFINITY;
            bounds[arm] = seen.mean + scores[arm];
            widest = fmax(widest, scores[arm]);
            best = fmax(best, bounds[arm]);
        }
        bool sure = widest <= 1 / sqrt(HORIZON);
        if (!sure && widest > pow(2, -(double)level)) {
            return level;
        }
        for (size_t arm = 0; arm < ACTIONS; arm++) {
            bool stays = bounds[arm] >= best - pow(2, 1 - (double)level);
            dense->eliminated += !sure && left[arm] && !stays;
            left[arm] = stays;
            scores[arm] = bounds[arm];
        }
        if (sure) {
            return 0;
        }
    }
    fail_msg("the last level cannot be passed");
    return 0;
}

/* The arms with the highest score share all the chance. */
static void assert_chooses(player *self, const double *scores) {
    double chances[ACTIONS], best = -INFINITY, total = 0;
    assert_ok(
        cb_policy_distribution(self->policy, self->context, 2, self->decision, chances, ACTIONS));
    assert_ok(cb_policy_choose(self->policy, self->context, 2, self->decision));
    for (size_t arm = 0; arm < ACTIONS; arm++) {
        best = fmax(best, scores[arm]);
    }
    for (size_t arm = 0; arm < ACTIONS; arm++) {
        assert_true(chances[arm] == 0 || scores[arm] > best - 1e-9);
        total += chances[arm];
    }
    assert_close(total, 1, 1e-12);
    assert_close(cb_decision_probability(self->decision), chances[cb_decision_arm(self->decision)],
                 0);
    assert_true(cb_decision_probability(self->decision) > 0);
}

static void assert_exploits_the_narrowest_level(const reference *dense, player *self) {
    double means[ACTIONS], best = -INFINITY;
    player_draw_context(self);
    for (size_t arm = 0; arm < ACTIONS; arm++) {
        oracle_prediction narrowest = {0, INFINITY};
        for (size_t layer = 0; layer < LEVELS; layer++) {
            oracle_prediction seen = predict(dense, layer, self->context, arm);
            narrowest = seen.width < narrowest.width ? seen : narrowest;
        }
        double width;
        assert_ok(cb_decision_set_arm(self->decision, self->context, 2, arm));
        assert_ok(cb_policy_predict(self->policy, self->decision, &means[arm], &width));
        assert_close(means[arm], narrowest.mean, 1e-8);
        assert_close(width, narrowest.width, 1e-8);
        best = fmax(best, means[arm]);
    }
    assert_ok(cb_decision_offer_all(self->decision));
    assert_ok(cb_policy_exploit(self->policy, self->context, 2, self->decision));
    assert_close(means[cb_decision_arm(self->decision)], best, 1e-12);
}

/* Which points KORS keeps is the library's to say; the posterior and the rule are not. */
static void play_round(reference *dense, player *self, size_t first_arm) {
    const size_t arms[ACTIONS] = {7, 6, 5, 4, 3, 2, 1, 0};
    double scores[ACTIONS];
    assert_ok(cb_decision_offer_arms(self->decision, arms, ACTIONS - first_arm));
    player_draw_context(self);
    self->context[1] /= 8; /* so that the last level is soon sure */
    size_t level = descend(dense, self->context, first_arm, scores);
    size_t atoms = cb_policy_dictionary_size(self->policy);
    assert_chooses(self, scores);
    oracle_point point = oracle_point_of(dense->settings, self->decision, player_learn(self));
    if (level > 0) {
        oracle_add(&dense->rounds[level - 1], point);
        if (cb_policy_dictionary_size(self->policy) > atoms) {
            oracle_add(&dense->dictionaries[level - 1], point);
        }
        refit(dense, level - 1);
    }
    dense->unrecorded += level == 0;
    for (size_t layer = 0; layer <= LEVELS; layer++) {
        assert_int_equal(cb_policy_level_rounds(self->policy, layer),
                         layer < LEVELS ? dense->rounds[layer].count : 0);
    }
}

static reference play_against(reference dense, size_t rounds) {
    cb_space *space =
        dense.settings->action_dim > 0 ? make_unit_grid(2, ACTIONS) : make_arms(2, ACTIONS);
    player self =
        make_player(make_policy(dense.nystrom ? "supekucb" : "supkucb", space, COMMON), 4);
    for (size_t layer = 0; layer < LEVELS; layer++) {
        refit(&dense, layer);
    }
    for (size_t t = 0; t < rounds; t++) {
        play_round(&dense, &self, t % 5 == 0 ? 3 : 0);
        if (t % 10 == 0) {
            assert_exploits_the_narrowest_level(&dense, &self);
        }
    }
    size_t recorded = rounds - dense.unrecorded, atoms = cb_policy_dictionary_size(self.policy);
    assert_true(dense.nystrom ? atoms < recorded : atoms == recorded);
    assert_true(dense.eliminated > 0);
    for (size_t layer = 0; layer < LEVELS; layer++) {
        assert_true(layer > 2 || dense.rounds[layer].count > 0);
        oracle_fit_free(dense.fits[layer]);
        oracle_points_free(&dense.rounds[layer]);
        oracle_points_free(&dense.dictionaries[layer]);
    }
    player_free(&self);
    return dense;
}

static void supkucb_follows_its_dense_definition_and_records_at_one_level(void **state) {
    (void)state;
    assert_true(play_against((reference){.settings = &on_grid}, 2 * ROUNDS).unrecorded > 0);
    play_against((reference){.settings = &on_arms}, ROUNDS);
}

static void supekucb_follows_its_dense_definition_and_records_at_one_level(void **state) {
    (void)state;
    assert_true(play_against((reference){&on_grid, .nystrom = true}, 2 * ROUNDS).unrecorded > 0);
    play_against((reference){&on_arms, .nystrom = true}, ROUNDS);
}

static void supekucb_with_a_full_dictionary_equals_supkucb(void **state) {
    (void)state;
    player exact = make_player(make_policy("supkucb", make_unit_grid(3, ACTIONS), COMMON), 6);
    player full =
        make_player(make_policy("supekucb", make_unit_grid(3, ACTIONS), COMMON "gamma=1e15"), 6);
    for (size_t t = 0; t < ROUNDS; t++) {
        player_play(&exact, 1);
        player_play(&full, 1);
        assert_int_equal(cb_decision_arm(exact.decision), cb_decision_arm(full.decision));
    }
    for (size_t layer = 0; layer < LEVELS; layer++) {
        assert_int_equal(cb_policy_level_rounds(exact.policy, layer),
                         cb_policy_level_rounds(full.policy, layer));
    }
    assert_true(cb_policy_level_rounds(full.policy, 2) > 0);
    assert_int_equal(cb_policy_dictionary_size(full.policy), ROUNDS);
    player_free(&exact);
    player_free(&full);
}

static void only_a_round_with_a_possible_level_is_learned(void **state) {
    (void)state;
    player deep = make_player(make_policy("supkucb", make_unit_grid(2, ACTIONS), COMMON), 7);
    player shallow =
        make_player(make_policy("supekucb", make_unit_grid(2, ACTIONS), "horizon=4"), 7);
    while (cb_policy_level_rounds(deep.policy, 1) == 0) {
        player_play(&deep, 1);
    }
    saved_bytes before = save_policy(shallow.policy);
    assert_refused(cb_policy_learn(shallow.policy, deep.decision, 1), CB_ERROR_ARGUMENT, "level 2");
    player_pick(&shallow);
    assert_refused(cb_policy_learn(shallow.policy, shallow.decision, 1), CB_ERROR_ARGUMENT,
                   "no record");
    assert_ok(cb_policy_exploit(shallow.policy, shallow.context, 2, shallow.decision));
    assert_refused(cb_policy_learn(shallow.policy, shallow.decision, 1), CB_ERROR_ARGUMENT,
                   "no record");
    assert_same_bytes(save_policy(shallow.policy), before);
    free(before.at);

    saved_bytes waiting = save_decision(deep.decision);
    player_choose(&deep);
    assert_ok(cb_decision_load(deep.decision, waiting.at, waiting.size));
    player_learn(&deep);
    assert_int_equal(cb_policy_level_rounds(deep.policy, 1), 2);
    free(waiting.at);
    player_free(&deep);
    player_free(&shallow);
}

static void without_beta_the_radius_is_that_of_the_theory(void **state) {
    (void)state;
    cb_policy *policy =
        make_policy("supkucb", make_arms(1, 5), "adapt=off horizon=300 confidence=0.9");
    double eta;
    assert_ok(cb_policy_get_real(policy, "beta", &eta));
    assert_close(eta, sqrt(2 * log(2 * 300 * 5 / 0.1)), 1e-12);

    cb_options *both = make_options("beta=1 confidence=0.9");
    cb_policy *refused = NULL;
    assert_refused(cb_policy_create("supkucb", cb_policy_space(policy), both, &refused),
                   CB_ERROR_OPTION, "confidence");
    cb_options_destroy(both);
    cb_policy_destroy(policy);
}

static void other_algorithms_have_no_levels(void **state) {
    (void)state;
    player self = make_player(make_policy("bkb", make_arms(1, 2), "adapt=off"), 1);
    player_play(&self, 5);
    assert_int_equal(cb_policy_level_rounds(self.policy, 0), 0);
    assert_int_equal(cb_policy_level_rounds(NULL, 0), 0);
    player_free(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(supkucb_follows_its_dense_definition_and_records_at_one_level),
        cmocka_unit_test(supekucb_follows_its_dense_definition_and_records_at_one_level),
        cmocka_unit_test(supekucb_with_a_full_dictionary_equals_supkucb),
        cmocka_unit_test(only_a_round_with_a_possible_level_is_learned),
        cmocka_unit_test(without_beta_the_radius_is_that_of_the_theory),
        cmocka_unit_test(other_algorithms_have_no_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
