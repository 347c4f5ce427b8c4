/* Choosing skips most widths, and must still pick what computing them all would. */
#include "support/player.h"

static const char *const algorithms[] = {"ekucb", "kucb"};

static double score_of(const player *self, cb_decision *decision) {
    double mean = NAN, width = NAN, beta = NAN;
    assert_ok(cb_policy_get_real(self->policy, "beta", &beta));
    assert_ok(cb_policy_predict(self->policy, decision, &mean, &width));
    return mean + beta * width;
}

/* What is on offer: these arms, all arms if NULL, or these actions. */
typedef struct candidates {
    size_t count;
    const size_t *arms;
    const double *actions;
} candidates;

static void assert_plays_the_highest_bound(player *self, candidates offer) {
    size_t action_dim = cb_space_action_dim(cb_policy_space(self->policy));
    cb_decision *other = make_decision(self->policy);
    double highest = -INFINITY, chosen = NAN;
    player_choose(self);
    for (size_t i = 0; i < offer.count; i++) {
        size_t arm = offer.arms ? offer.arms[i] : i;
        assert_ok(offer.actions
                      ? cb_decision_set_action(other, self->context, self->context_dim,
                                               offer.actions + i * action_dim, action_dim)
                      : cb_decision_set_arm(other, self->context, self->context_dim, arm));
        double score = score_of(self, other);
        highest = fmax(highest, score);
        chosen = arm == cb_decision_arm(self->decision) ? score : chosen;
    }
    assert_close(chosen, highest, 1e-10 * (1 + fabs(highest)));
    player_learn(self);
    cb_decision_destroy(other);
}

/* Frees the player. */
static void assert_always_plays_the_highest_bound(player self, size_t rounds) {
    size_t count = cb_space_arm_count(cb_policy_space(self.policy));
    for (size_t t = 0; t < rounds; t++) {
        assert_plays_the_highest_bound(&self, (candidates){.count = count});
        player_play(&self, count / 100);
    }
    player_free(&self);
}

static void among_close_actions_the_choice_is_the_exhaustive_one(void) {
    static const size_t counts[] = {10, 100, 1000}, dims[] = {1, 2, 5};
    for (size_t i = 0; i < COUNT(counts) * COUNT(dims) * ORACLE_KERNEL_COUNT; i++) {
        size_t count = counts[i % 3];
        oracle_settings settings = {oracle_kernels[i / 9], 0.4, 0.6, 0.5, 2, dims[i / 3 % 3]};
        for (size_t a = 0; a < COUNT(algorithms); a++) {
            note_case("%s, kernel=%s, %zu actions of %zu", algorithms[a], settings.kernel, count,
                      settings.action_dim);
            cb_policy *policy = make_plain_policy(algorithms[a], &settings,
                                                  make_space_for(&settings, count), "beta=0.7");
            assert_always_plays_the_highest_bound(make_player(policy, i), count < 1000 ? 60 : 10);
        }
    }
}

static void extreme_settings_do_not_fool_the_bounds(void) {
    static const char *const extremes[] = {
        "lambda=1e-6",
        "lambda=1e-6 beta=0.001",
        "lambda=1e-4 action_bandwidth=30",
        "lambda=1e-3 bandwidth=10 action_bandwidth=0.1",
        "lambda=1000",
        "beta=0",
        "beta=1000",
        "bandwidth=0.003",
        "action_bandwidth=0.001",
        "radius=theory",
    };
    for (size_t i = 0; i < COUNT(extremes) * ORACLE_KERNEL_COUNT * COUNT(algorithms); i++) {
        const char *algorithm = algorithms[i % 2], *kernel = oracle_kernels[i / 2 % 4];
        note_case("%s kernel=%s %s", algorithm, kernel, extremes[i / 8]);
        cb_policy *policy = make_policy(algorithm, make_unit_grid(2, 50), "adapt=off kernel=%s %s",
                                        kernel, extremes[i / 8]);
        assert_always_plays_the_highest_bound(make_player(policy, i), 60);
    }
}

/* With beta set, adapt=on makes no surveys. */
static void every_kind_of_model_plays_its_highest_bound(void) {
    static const char *const setups[][2] = {
        {"linucb", ""},
        {"linucb", "features=fourier feature_count=30"},
        {"kucb", ""},
        {"ekucb", ""},
        {"ekucb", "forget=0.9"},
        {"ekucb", "max_dictionary=6 bandwidth=0.2"},
    };
    for (size_t i = 0; i < 4 * COUNT(setups); i++) {
        const char *adapt = i % 2 ? "on" : "off", *const *setup = setups[i / 4];
        bool arms = i / 2 % 2;
        note_case("%s adapt=%s %s on %s", setup[0], adapt, setup[1], arms ? "arms" : "points");
        cb_policy *policy = make_policy(setup[0], arms ? make_arms(2, 12) : make_unit_grid(2, 30),
                                        "adapt=%s beta=1 %s", adapt, setup[1]);
        assert_always_plays_the_highest_bound(make_player(policy, i), 200);
    }
}

static void subsets_and_candidates_of_one_call_are_searched_as_well(void) {
    enum { MOST = 60 };
    const oracle_settings shape = {.context_dim = 2, .action_dim = 2};
    for (size_t i = 0; i < 2 * ORACLE_KERNEL_COUNT * COUNT(algorithms); i++) {
        const char *algorithm = algorithms[i % 2], *kernel = oracle_kernels[i / 2 % 4];
        note_case("%s kernel=%s, case %zu", algorithm, kernel, i);
        player self =
            make_player(make_policy(algorithm, make_space_for(&shape, 200),
                                    "adapt=%s beta=1 kernel=%s", i / 8 ? "on" : "off", kernel),
                        i);
        for (size_t t = 0; t < 50; t++) {
            size_t arms[MOST], count = 1 + cbi_random_below(&self.random, MOST);
            double actions[2 * MOST];
            for (size_t j = 0; j < count; j++) {
                arms[j] = (t + 77 * j) % 200;
            }
            assert_ok(cb_decision_offer_arms(self.decision, arms, count));
            assert_plays_the_highest_bound(&self, (candidates){count, .arms = arms});
            fill_uniform(&self.random, actions, 2 * count);
            assert_ok(cb_decision_offer_actions(self.decision, actions, count, 2));
            assert_plays_the_highest_bound(&self, (candidates){count, .actions = actions});
        }
        player_free(&self);
    }
}

static void actions_with_the_same_coordinates_tie(void) {
    const double points[] = {0.2, 0.9, 0.2, 0.9, 0.5, 0.2, 0.5, 0.5, 0.9};
    for (size_t a = 0; a < COUNT(algorithms); a++) {
        cb_space *space = NULL;
        assert_ok(cb_space_create_points(2, 1, points, COUNT(points), &space));
        player self = make_player(make_policy(algorithms[a], space, "adapt=off bandwidth=0.4"), 3);
        player_play(&self, 5);
        for (size_t t = 0; t < 100; t++) {
            player_play(&self, 1);
            assert_close(cb_decision_probability(self.decision), 1.0 / 3, 1e-15);
        }
        player_free(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(among_close_actions_the_choice_is_the_exhaustive_one),
        case_test(extreme_settings_do_not_fool_the_bounds),
        case_test(every_kind_of_model_plays_its_highest_bound),
        case_test(subsets_and_candidates_of_one_call_are_searched_as_well),
        case_test(actions_with_the_same_coordinates_tie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
