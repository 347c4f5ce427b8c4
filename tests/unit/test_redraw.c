/* bkb and bbkb. */
#include <stdio.h>
#include <stdlib.h>

#include "support/player.h"

enum { ACTIONS = 4, SEED = 5, MOST_ROUNDS = 130 };

/* In four columns, random points lie far enough apart for every one to be novel. */
#define SEPARATE "adapt=off seed=5 kernel=matern32 bandwidth=0.8 lambda=0.5 "

static const oracle_settings on_grid = {"matern32", 0.8, 0.8, 0.5, 4, 1};
static const oracle_settings on_arms = {"matern32", 0.8, 0.8, 0.5, 4, 0};

static player make_separate(const char *algorithm, bool shared, const char *options) {
    cb_space *space = shared ? make_unit_grid(4, ACTIONS) : make_arms(4, ACTIONS);
    return make_player(make_policy(algorithm, space, SEPARATE "%s", options), 1);
}

/* bbkb as it is defined, solved from scratch at every step. */
typedef struct reference {
    const oracle_settings *settings;
    double threshold, oversampling;
    size_t history; /* of a shared model */
    oracle_points rounds, dictionary;
    oracle_fit *start; /* the posterior at the start of the batch */
    double total;
    size_t redraws, dropped;
} reference;

static double start_variance(const reference *dense, const oracle_point *point) {
    return pow(oracle_predict(dense->start, point).width, 2);
}

/* Only the uniforms are the library's: one a sample, model by model. */
static void redraw(reference *dense, uint64_t round) {
    cbi_random random = cbi_random_open(SEED, CBI_STREAM_LEARN, round);
    oracle_points kept = {0};
    for (size_t i = 0; i < dense->rounds.count; i++) {
        if (dense->rounds.count - i <= dense->history) {
            oracle_add(&kept, dense->rounds.at[i]);
        }
    }
    oracle_points_free(&dense->rounds);
    oracle_points_free(&dense->dictionary);
    dense->rounds = kept;
    bool shared = dense->settings->action_dim > 0;
    for (size_t model = 0; model < (shared ? 1 : ACTIONS); model++) {
        for (size_t i = 0; i < kept.count; i++) {
            double chance = fmin(dense->oversampling * start_variance(dense, &kept.at[i]), 1);
            if ((shared || kept.at[i].arm == model) && cbi_random_uniform(&random) < chance) {
                oracle_add(&dense->dictionary, kept.at[i]);
            }
        }
    }
    oracle_fit_free(dense->start);
    dense->start = oracle_fit_nystrom(dense->settings, &kept, &dense->dictionary);
    dense->total = 1;
    dense->redraws++;
    dense->dropped += dense->dictionary.count < kept.count;
}

/* Means are those of the batch's start, widths those of all rounds, and the choice their best. */
static void assert_follows(const reference *dense, player *self) {
    oracle_fit *now = oracle_fit_nystrom(dense->settings, &dense->rounds, &dense->dictionary);
    double scores[ACTIONS], best = -INFINITY;
    assert_int_equal(cb_policy_dictionary_size(self->policy), dense->dictionary.count);
    player_draw_context(self);
    for (size_t arm = 0; arm < ACTIONS; arm++) {
        double mean, width;
        assert_ok(cb_decision_set_arm(self->decision, self->context, 4, arm));
        assert_ok(cb_policy_predict(self->policy, self->decision, &mean, &width));
        oracle_point point = oracle_point_of(dense->settings, self->decision, 0);
        assert_close(mean, oracle_predict(dense->start, &point).mean, 1e-8);
        assert_close(width, oracle_predict(now, &point).width, 1e-8);
        scores[arm] = mean + width;
        best = fmax(best, scores[arm]);
    }
    assert_ok(cb_policy_choose(self->policy, self->context, 4, self->decision));
    assert_close(scores[cb_decision_arm(self->decision)], best, 1e-12);
    oracle_fit_free(now);
}

static reference play_against(reference dense) {
    char options[128];
    int length = snprintf(options, sizeof options, "oversampling=%g history=%zu",
                          dense.oversampling, dense.history);
    if (dense.threshold > 1) {
        (void)snprintf(options + length, sizeof options - (size_t)length, " batch_threshold=%g",
                       dense.threshold);
    }
    player self = make_separate(dense.threshold > 1 ? "bbkb" : "bkb",
                                dense.settings->action_dim > 0, options);
    dense.start = oracle_fit_nystrom(dense.settings, &dense.rounds, &dense.dictionary);
    dense.total = 1;
    for (uint64_t round = 0; round < MOST_ROUNDS; round++) {
        assert_follows(&dense, &self);
        oracle_point point = oracle_point_of(dense.settings, self.decision, player_learn(&self));
        oracle_add(&dense.rounds, point);
        dense.total += start_variance(&dense, &point);
        if (dense.total > dense.threshold) {
            redraw(&dense, round);
        }
    }
    oracle_fit_free(dense.start);
    oracle_points_free(&dense.rounds);
    oracle_points_free(&dense.dictionary);
    player_free(&self);
    return dense;
}

/* At q = 4 every point stays at first, so both ways of changing a dictionary are met. */
static void bkb_follows_its_dense_definition_through_every_draw(void **state) {
    (void)state;
    const oracle_settings *spaces[] = {&on_grid, &on_arms};
    for (size_t i = 0; i < COUNT(spaces); i++) {
        reference dense = play_against((reference){spaces[i], 1, 4, .history = 1000});
        assert_int_equal(dense.redraws, MOST_ROUNDS);
        assert_in_range(dense.dropped, 20, MOST_ROUNDS - 5);
    }
}

static void bbkb_follows_its_dense_definition_within_and_between_batches(void **state) {
    (void)state;
    const oracle_settings *spaces[] = {&on_grid, &on_arms};
    for (size_t i = 0; i < COUNT(spaces); i++) {
        reference dense = play_against((reference){spaces[i], 4.5, 4, .history = 1000});
        assert_in_range(dense.redraws, 8, MOST_ROUNDS / 3);
        assert_in_range(dense.dropped, 3, dense.redraws - 2);
    }
}

static void a_draw_may_leave_the_dictionary_empty(void **state) {
    (void)state;
    assert_int_equal(play_against((reference){&on_grid, 1, 0.01, .history = 1000}).dropped,
                     MOST_ROUNDS);
}

static void a_capped_history_makes_the_model_that_of_the_latest_rounds(void **state) {
    (void)state;
    play_against((reference){&on_grid, 1, 1e9, .history = 20});
    play_against((reference){&on_grid, 4.5, 4, .history = 20});
}

static void assert_same_models(player *left, player *right, size_t rounds, double tolerance) {
    for (size_t t = 0; t < rounds; t++) {
        double means[2], widths[2];
        player *both[] = {left, right};
        for (size_t i = 0; i < 2; i++) {
            player_choose(both[i]);
            assert_ok(cb_policy_predict(both[i]->policy, both[i]->decision, &means[i], &widths[i]));
            player_learn(both[i]);
        }
        assert_int_equal(cb_decision_arm(left->decision), cb_decision_arm(right->decision));
        assert_close(means[0], means[1], tolerance);
        assert_close(widths[0], widths[1], tolerance);
    }
    assert_int_equal(cb_policy_dictionary_size(left->policy),
                     cb_policy_dictionary_size(right->policy));
}

static void bkb_that_keeps_every_point_equals_kucb(void **state) {
    (void)state;
    for (int shared = 0; shared < 2; shared++) {
        player bkb = make_separate("bkb", shared, "oversampling=1e12");
        player kucb = make_separate("kucb", shared, "");
        assert_same_models(&bkb, &kucb, 250, 1e-8);
        assert_int_equal(cb_policy_dictionary_size(bkb.policy), 250);
        player_free(&bkb);
        player_free(&kucb);
    }
}

static void bbkb_with_batches_of_one_equals_bkb(void **state) {
    (void)state;
    const char *const draws[] = {"oversampling=3", "oversampling=1e12"};
    for (size_t i = 0; i < COUNT(draws); i++) {
        char options[64];
        (void)snprintf(options, sizeof options, "%s batch_threshold=1", draws[i]);
        player bkb = make_separate("bkb", true, draws[i]);
        player bbkb = make_separate("bbkb", true, options);
        assert_same_models(&bkb, &bbkb, 150, 0);
        assert_int_equal(cb_policy_dictionary_size(bkb.policy) == 150, i == 1);
        player_free(&bkb);
        player_free(&bbkb);
    }
}

static void crowded_points_give_a_small_dictionary_and_the_exact_posterior(void **state) {
    (void)state;
    const oracle_settings crowded = {"gaussian", 0.3, 0.3, 0.1, 1, 1};
    player self = make_player(make_policy("bkb", make_unit_grid(1, ACTIONS),
                                          "adapt=off bandwidth=0.3 lambda=0.1 oversampling=1e12"),
                              2);
    oracle_points rounds = {0};
    player_record(&self, 400, &crowded, &rounds);
    assert_in_range(cb_policy_dictionary_size(self.policy), 12, 50);
    assert_follows_fit(&self, oracle_fit_exact(&crowded, &rounds), 5e-3);
    oracle_points_free(&rounds);
    player_free(&self);
}

static void a_capped_dictionary_holds_the_posterior_of_its_atoms(void **state) {
    (void)state;
    player self = make_separate("bkb", true, "oversampling=1e12 max_dictionary=40");
    oracle_points rounds = {0};
    player_record(&self, 120, &on_grid, &rounds);
    oracle_points dictionary = oracle_dictionary_of(&on_grid, self.policy);
    assert_int_equal(dictionary.count, 40);
    assert_follows_fit(&self, oracle_fit_nystrom(&on_grid, &rounds, &dictionary), 1e-8);
    oracle_points_free(&dictionary);
    oracle_points_free(&rounds);
    player_free(&self);
}

static void a_copy_made_at_any_round_resumes_exactly(void **state) {
    (void)state;
    const char *const setups[] = {"adapt=off bandwidth=0.3 batch_threshold=4 history=30",
                                  "adapt=off oversampling=1e12 batch_threshold=2",
                                  "batch_threshold=8", "batch_threshold=8 refit=manual"};
    for (size_t i = 0; i < COUNT(setups); i++) {
        player self = make_player(make_policy("bbkb", make_arms(1, 3), "%s", setups[i]), 3);
        for (size_t step = 0; step < 40; step++) {
            if (step == 20) {
                assert_ok(cb_policy_add_arm(self.policy, NULL, 0, NULL));
            }
            if (cb_policy_refit_due(self.policy)) {
                assert_ok(cb_policy_refit(self.policy));
            }
            player copy = clone_player(&self);
            assert_same_play(&self, &copy, 1 + step % 4);
            player_free(&copy);
        }
        player_free(&self);
    }
}

static void an_empty_history_is_refused(void **state) {
    (void)state;
    cb_space *space = make_arms(1, 2);
    cb_options *options = make_options("adapt=off history=0");
    cb_policy *policy = NULL;
    assert_refused(cb_policy_create("bkb", space, options, &policy), CB_ERROR_OPTION, "history");
    cb_options_destroy(options);
    cb_space_destroy(space);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bkb_follows_its_dense_definition_through_every_draw),
        cmocka_unit_test(bbkb_follows_its_dense_definition_within_and_between_batches),
        cmocka_unit_test(a_draw_may_leave_the_dictionary_empty),
        cmocka_unit_test(a_capped_history_makes_the_model_that_of_the_latest_rounds),
        cmocka_unit_test(bkb_that_keeps_every_point_equals_kucb),
        cmocka_unit_test(bbkb_with_batches_of_one_equals_bkb),
        cmocka_unit_test(crowded_points_give_a_small_dictionary_and_the_exact_posterior),
        cmocka_unit_test(a_capped_dictionary_holds_the_posterior_of_its_atoms),
        cmocka_unit_test(a_copy_made_at_any_round_resumes_exactly),
        cmocka_unit_test(an_empty_history_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
