/* Under adapt=off, means and widths equal those of dense solves. */
#include "features/fourier.h"
#include "support/player.h"

#define AGREEMENT 1e-8

enum { ARMS = 5, FOURIER_COUNT = 21 };

/* Each kernel, on unrelated arms and on actions with two coordinates. */
static bool next_settings(size_t *index, oracle_settings *settings) {
    if (*index == 2 * (size_t)ORACLE_KERNEL_COUNT) {
        return false;
    }
    *settings = (oracle_settings){oracle_kernels[*index / 2], .bandwidth = 0.4,
                                  .action_bandwidth = 0.7,    .lambda = 0.3,
                                  .context_dim = 3,           .action_dim = *index % 2 * 2};
    note_case("kernel=%s with action_dim %zu", settings->kernel, settings->action_dim);
    ++*index;
    return true;
}

static player start(const char *algorithm, const oracle_settings *settings, const char *options) {
    return make_player(
        make_plain_policy(algorithm, settings, make_space_for(settings, ARMS), options), 1);
}

/* From the empty model on, at sizes on both sides of whole vector groups. Frees the player. */
static void assert_follows_as_it_learns(player self, const oracle_settings *settings) {
    static const size_t steps[] = {0, 1, 1, 5, 1, 1, 24, 170};
    oracle_points rounds = {0};
    for (size_t i = 0; i < COUNT(steps); i++) {
        player_record(&self, steps[i], settings, &rounds);
        assert_follows_fit(&self, oracle_fit_like(settings, &rounds, self.policy), AGREEMENT);
    }
    oracle_points_free(&rounds);
    player_free(&self);
}

static void linucb_on_raw_features_is_the_dense_ridge(void) {
    for (size_t action_dim = 0; action_dim <= 6; action_dim += 3) {
        oracle_settings settings = {.lambda = 0.3, .context_dim = 4, .action_dim = action_dim};
        assert_follows_as_it_learns(start("linucb", &settings, ""), &settings);
    }
}

static void sharing_off_treats_points_as_unrelated_arms(void) {
    const oracle_settings apart = {"gaussian", .bandwidth = 1, .lambda = 1, .context_dim = 3};
    const char *const algorithms[] = {"linucb", "kucb", "ekucb"};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        note_case("%s", algorithms[i]);
        cb_policy *policy =
            make_policy(algorithms[i], make_unit_grid(3, ARMS), "adapt=off sharing=off");
        assert_follows_as_it_learns(make_player(policy, 1), &apart);
    }
}

static void fourier_block_of_arm(const void *features, const oracle_point *point, double *row) {
    assert_ok(cb_features_fourier(features, point->context, 1, 3, row + point->arm * FOURIER_COUNT,
                                  FOURIER_COUNT));
}

static void fourier_of_point(const void *user, const oracle_point *point, double *row) {
    const cbi_fourier *fourier = user;
    for (size_t i = 0; i < FOURIER_COUNT; i++) {
        double frequency[5], angle = fourier->phases.data[i];
        cbi_cloud_get(&fourier->frequencies, i, frequency);
        for (size_t j = 0; j < 5; j++) {
            angle += frequency[j] * (j < 3 ? point->context[j] : point->action[j - 3]);
        }
        row[i] = sqrt(2.0 / FOURIER_COUNT) * cos(angle);
    }
}

static void linucb_on_fourier_features_is_the_dense_ridge(void) {
    oracle_settings settings;
    for (size_t i = 0; next_settings(&i, &settings) && settings.kernel != oracle_kernels[3];) {
        player self = start("linucb", &settings, "features=fourier feature_count=21 seed=8");
        oracle_points rounds = {0};
        player_record(&self, 200, &settings, &rounds);

        cb_options *options = make_options("bandwidth=0.4 feature_count=21 seed=8");
        assert_ok(cb_options_set_word(options, "kernel", settings.kernel));
        cb_features *features = NULL;
        assert_ok(cb_features_create(3, options, &features));
        assert_ok(cb_options_set_real(options, "action_bandwidth", 0.7));
        cbi_fourier_plan plan = cbi_fourier_plan_of(options, 3, 2);
        cbi_fourier of_points;
        assert_ok(cbi_fourier_init(&of_points, &plan, NULL));

        assert_follows_fit(
            &self,
            settings.action_dim > 0
                ? oracle_fit_linear(&settings, &rounds, fourier_of_point, &of_points, FOURIER_COUNT)
                : oracle_fit_linear(&settings, &rounds, fourier_block_of_arm, features,
                                    (size_t)ARMS * FOURIER_COUNT),
            AGREEMENT);
        cbi_fourier_release(&of_points);
        cb_features_destroy(features);
        cb_options_destroy(options);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

static void kucb_is_the_dense_kernel_ridge(void) {
    oracle_settings settings;
    for (size_t i = 0; next_settings(&i, &settings);) {
        assert_follows_as_it_learns(start("kucb", &settings, ""), &settings);
    }
}

static void kucb_counts_a_repeated_point_each_time(void) {
    oracle_settings settings;
    for (size_t i = 0; next_settings(&i, &settings);) {
        player self = start("kucb", &settings, "");
        oracle_points rounds = {0};
        player_record(&self, 20, &settings, &rounds);
        for (size_t t = 0; t < 300; t++) {
            oracle_point again = rounds.at[cbi_random_below(&self.random, rounds.count)];
            assert_ok(cb_decision_set_arm(self.decision, again.context, 3, again.arm));
            again.reward = player_learn(&self);
            oracle_add(&rounds, again);
            player_record(&self, t % 30 == 0, &settings, &rounds);
        }
        assert_int_equal(cb_policy_dictionary_size(self.policy), 30);
        assert_follows_fit(&self, oracle_fit_exact(&settings, &rounds), AGREEMENT);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

static void ekucb_on_a_partial_dictionary_is_the_dense_nystrom_ridge(void) {
    oracle_settings settings;
    for (size_t i = 0; next_settings(&i, &settings);) {
        player self = start("ekucb", &settings, "mu=2");
        player ahead = clone_player(&self);
        player_play(&ahead, 200);
        assert_in_range(cb_policy_dictionary_size(ahead.policy), 3, 150);
        player_free(&ahead);
        assert_follows_as_it_learns(self, &settings);
    }
}

static void ekucb_on_a_full_dictionary_is_kucb(void) {
    oracle_settings settings;
    for (size_t i = 0; next_settings(&i, &settings);) {
        /* The linear kernel spans only so many points; later ones lie in that span. */
        size_t count = settings.kernel == oracle_kernels[3] ? 3 : 120;
        settings.bandwidth = 0.2;
        player self = start("ekucb", &settings, "gamma=1e18");
        oracle_points rounds = {0};
        player_record(&self, count, &settings, &rounds);
        assert_int_equal(cb_policy_dictionary_size(self.policy), count);
        assert_follows_fit(&self, oracle_fit_exact(&settings, &rounds), AGREEMENT);
        player_record(&self, 120 - count, &settings, &rounds);
        assert_follows_fit(&self, oracle_fit_exact(&settings, &rounds), AGREEMENT);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

static void ekucb_has_not_drifted_after_100000_updates(void) {
    oracle_settings settings;
    for (size_t i = 0; next_settings(&i, &settings);) {
        settings.context_dim = 1;
        settings.action_dim /= 2;
        cb_policy *policy =
            make_plain_policy("ekucb", &settings, make_space_for(&settings, 2), "mu=3000");
        player self = make_player(policy, 1);
        oracle_points rounds = {0};
        player_record(&self, 100000, &settings, &rounds);
        assert_true(cb_policy_dictionary_size(policy) >= (i > 6 ? 1 : 8));
        assert_follows_fit(&self, oracle_fit_like(&settings, &rounds, policy), AGREEMENT);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

static void actions_given_by_their_coordinates_are_learned_alike(void) {
    const oracle_settings settings = {"matern32", 0.4, 0.7, 0.3, .context_dim = 2, .action_dim = 2};
    const char *const algorithms[] = {"linucb", "kucb", "ekucb"};
    for (size_t i = 0; i < COUNT(algorithms); i++) {
        note_case("%s", algorithms[i]);
        cb_space *space = make_space_for(&settings, 0);
        player self = make_player(make_plain_policy(algorithms[i], &settings, space, ""), 1);
        oracle_points rounds = {0};
        for (size_t t = 0; t < 150; t++) {
            double candidates[2 * 9];
            size_t count = 1 + t % 9;
            fill_uniform(&self.random, candidates, 2 * count);
            assert_ok(cb_decision_offer_actions(self.decision, candidates, count, 2));
            player_record(&self, 1, &settings, &rounds);
        }
        assert_follows_fit(&self, oracle_fit_like(&settings, &rounds, self.policy), AGREEMENT);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

/* With radius=theory, beta is sqrt(lambda) B + R sqrt(log det(I + K / lambda) + 2 log(1 / delta)).
 */
static void the_effective_dimension_and_the_radius_are_the_dense_ones(void) {
    const char *const algorithms[] = {"linucb", "kucb", "ekucb"};
    const char *theory = "radius=theory reward_norm=2 noise=0.5 confidence=0.9";
    for (size_t i = 0; i < 2 * COUNT(algorithms); i++) {
        const oracle_settings settings = {"gaussian", 0.4, 0.7, 0.3, 3, .action_dim = i % 2 * 2};
        note_case("%s with action_dim %zu", algorithms[i / 2], settings.action_dim);
        player self = start(algorithms[i / 2], &settings, theory);
        oracle_points rounds = {0};
        player_record(&self, 120, &settings, &rounds);
        oracle_add(&rounds, rounds.at[119]);
        assert_ok(cb_policy_learn(self.policy, self.decision, rounds.at[119].reward));

        oracle_fit *fit = oracle_fit_like(&settings, &rounds, self.policy);
        double dimension = NAN, beta = NAN;
        assert_ok(cb_policy_effective_dimension(self.policy, &dimension));
        assert_close(dimension, oracle_effective_dimension(fit), AGREEMENT);
        assert_ok(cb_policy_get_real(self.policy, "beta", &beta));
        assert_close(beta, sqrt(0.3) * 2 + 0.5 * sqrt(oracle_log_determinant(fit) + 2 * log(10)),
                     AGREEMENT);
        oracle_fit_free(fit);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(linucb_on_raw_features_is_the_dense_ridge),
        case_test(linucb_on_fourier_features_is_the_dense_ridge),
        case_test(sharing_off_treats_points_as_unrelated_arms),
        case_test(kucb_is_the_dense_kernel_ridge),
        case_test(kucb_counts_a_repeated_point_each_time),
        case_test(ekucb_on_a_partial_dictionary_is_the_dense_nystrom_ridge),
        case_test(ekucb_on_a_full_dictionary_is_kucb),
        case_test(ekucb_has_not_drifted_after_100000_updates),
        case_test(actions_given_by_their_coordinates_are_learned_alike),
        case_test(the_effective_dimension_and_the_radius_are_the_dense_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
