/* Which points KORS keeps, and the caps on a dictionary and its history. */
#include <stdio.h>
#include <stdlib.h>

#include "policy/policy.h"
#include "published/model/sampler.h"
#include "published/ucb/ucb.h"
#include "support/player.h"

/* One shared model, so that there is one dictionary. */
static const oracle_settings usual = {"gaussian", 0.2, 0.5, 0.5, .context_dim = 2, .action_dim = 1};

static player start(const oracle_settings *settings, const char *options) {
    return make_player(make_plain_policy("ekucb", settings, make_space_for(settings, 3), options),
                       2);
}

static double library_score(const cb_policy *policy, const oracle_point *point) {
    const cbi_model *model = cbi_ucb_set(&policy->learner.predictor)->models;
    const double values[] = {point->context[0], point->context[1], point->action[0]};
    cbi_scratch scratch = {0};
    cbi_arena arena = {0};
    assert_ok(cbi_arena_open(&scratch, cbi_model_workspace(model->size), &arena));
    cbi_projection seen = cbi_projection_take(&arena, model->size);
    cbi_model_see(model, values, &seen);
    double score = cbi_sampler_score(model, &seen, arena);
    cbi_scratch_release(&scratch);
    return score;
}

/* The test keeps its own dictionary, with the probabilities that the formula gives. */
static void kors_scores_and_admits_by_the_direct_formula(void) {
    const double mu = 1.5, gamma = 0.8, epsilon = 0.25;
    for (size_t kernel = 0; kernel < ORACLE_KERNEL_COUNT; kernel++) {
        oracle_settings settings = usual;
        settings.kernel = oracle_kernels[kernel];
        note_case("kernel=%s", settings.kernel);
        player self = start(&settings, "mu=1.5 gamma=0.8 epsilon=0.25");
        oracle_points dictionary = {0};
        double expected = 0, variance = 0;
        for (size_t t = 0; t < 300; t++) {
            player_pick(&self);
            oracle_point point = oracle_point_of(&settings, self.decision, 0);
            double chance = 1;
            if (t > 0) {
                double score = oracle_kors_score(&settings, &dictionary, mu, epsilon, &point);
                assert_close(library_score(self.policy, &point), score, 1e-9);
                chance = fmin(gamma * score, 1);
            }
            expected += chance;
            variance += chance * (1 - chance);
            player_learn(&self);
            if (cb_policy_dictionary_size(self.policy) > dictionary.count) {
                point.weight = 1 / chance;
                oracle_add(&dictionary, point);
            }
        }
        if (kernel + 1 < ORACLE_KERNEL_COUNT) {
            assert_close((double)dictionary.count, expected, 3 * sqrt(variance));
        } else {
            assert_int_equal(dictionary.count, 2); /* the rank of the linear kernel */
        }
        oracle_points_free(&dictionary);
        player_free(&self);
    }
}

static void a_novel_point_scores_higher_than_a_repeated_one(void) {
    player self = start(&usual, "");
    player_play(&self, 1);
    oracle_point repeated = oracle_point_of(&usual, self.decision, 0), novel = repeated;
    novel.context[0] += 5;
    assert_close(library_score(self.policy, &novel), 1.5 * 1 / (1 + 0.5), 1e-12);
    assert_close(library_score(self.policy, &repeated), 1.5 * (1.0 / 3) / (1.0 / 3 + 0.5), 1e-12);
    player_free(&self);
}

/* Online scores sum to d_eff times a logarithm, hence the room above it. */
static void the_dictionary_follows_the_effective_dimension_as_mu_varies(void) {
    static const double mus[] = {0.1, 1, 10, 100};
    size_t previous = SIZE_MAX;
    for (size_t i = 0; i < COUNT(mus); i++) {
        char options[32];
        (void)snprintf(options, sizeof options, "mu=%g", mus[i]);
        note_case("%s", options);
        player self = start(&usual, options);
        oracle_points rounds = {0};
        for (size_t t = 0; t < 600; t++) {
            player_pick(&self);
            oracle_add(&rounds, oracle_point_of(&usual, self.decision, player_learn(&self)));
        }
        oracle_settings at_mu = usual;
        at_mu.lambda = mus[i];
        oracle_fit *fit = oracle_fit_exact(&at_mu, &rounds);
        size_t size = cb_policy_dictionary_size(self.policy);
        assert_between((double)size / oracle_effective_dimension(fit), 0.7, 4);
        assert_true(size < previous);
        previous = size;
        oracle_fit_free(fit);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

static void with_both_caps_memory_stops_growing(void) {
    for (size_t adapts = 0; adapts < 2; adapts++) {
        note_case("adapt %zu", adapts);
        player self =
            make_player(make_policy("ekucb", make_unit_grid(2, 3),
                                    "adapt=%s bandwidth=0.1 max_dictionary=24 history=100",
                                    adapts ? "on" : "off"),
                        2);
        player_play(&self, 2000);
        size_t memory = cb_policy_memory(self.policy);
        for (size_t t = 0; t < 8000; t++) {
            player_play(&self, 1);
            assert_in_range(cb_policy_dictionary_size(self.policy), 12, 24);
        }
        /* Under adapt=on each refit's survey draws its own atoms. */
        assert_close((double)cb_policy_memory(self.policy) / (double)memory, 1, adapts ? 0.05 : 0);
        player_free(&self);
    }
}

/* The first column moves on by 1 every 200 rounds. */
static void drift(player *self, size_t count, const oracle_settings *settings,
                  oracle_points *rounds) {
    for (size_t t = 0; t < count; t++) {
        player_draw_context(self);
        self->context[0] += (double)rounds->count / 200;
        assert_ok(cb_policy_choose(self->policy, self->context, 2, self->decision));
        double reward = sin(3 * self->context[0]);
        assert_ok(cb_policy_learn(self->policy, self->decision, reward));
        oracle_add(rounds, oracle_point_of(settings, self->decision, reward));
    }
}

static void a_full_dictionary_follows_a_drifting_stream(void) {
    static const char *const caps[] = {"max_dictionary=30", "max_dictionary=30 history=150"};
    const oracle_settings settings = {"gaussian", 0.5, 2, 0.1, .context_dim = 2, .action_dim = 1};
    for (size_t i = 0; i < COUNT(caps); i++) {
        note_case("%s", caps[i]);
        player self = start(&settings, caps[i]);
        oracle_points rounds = {0};
        drift(&self, 3000, &settings, &rounds);
        assert_int_equal(cb_policy_dictionary_size(self.policy), 30);
        double squared_error = 0;
        for (size_t t = 2900; t < 3000; t++) {
            double mean = NAN;
            assert_ok(
                cb_decision_set_arm(self.decision, rounds.at[t].context, 2, rounds.at[t].arm));
            assert_ok(cb_policy_predict(self.policy, self.decision, &mean, NULL));
            squared_error += pow(mean - rounds.at[t].reward, 2) / 100;
        }
        /* A dictionary left behind would predict 0, with an error near 0.7. A replacement reads
         * the history, so a longer one makes them rarer. */
        assert_between(sqrt(squared_error), 0, i == 0 ? 0.25 : 0.15);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

static void replacing_atoms_keeps_the_dense_posterior_while_history_is_uncapped(void) {
    for (size_t i = 0; i < 6; i++) {
        const oracle_settings settings = {oracle_kernels[i / 2], 0.4, 1, 0.2, 2, i % 2};
        note_case("kernel=%s with action_dim %zu", settings.kernel, settings.action_dim);
        player self = start(&settings, "max_dictionary=17");
        oracle_points rounds = {0};
        drift(&self, 1200, &settings, &rounds);
        oracle_points atoms = oracle_dictionary_of(&settings, self.policy);
        size_t late = 0;
        for (size_t j = 0; j < atoms.count; j++) {
            late += atoms.at[j].context[0] > 4;
        }
        assert_true(late >= 5);
        oracle_fit *fit = oracle_fit_nystrom(&settings, &rounds, &atoms);
        for (size_t t = 0; t < rounds.count; t += 20) {
            assert_ok(cb_decision_set_arm(self.decision, rounds.at[t].context, 2, t % 3));
            assert_predicts(self.policy, self.decision, fit, 1e-8);
        }
        oracle_fit_free(fit);
        oracle_points_free(&atoms);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

/* A round that has left the history is its projection on the first atoms, those that the dictionary
 * had then. */
typedef struct spans {
    const oracle_points *atoms;
    double factor[40][40]; /* L, with K_ZZ = L L^T */
} spans;

static void whiten(const spans *basis, const oracle_point *point, size_t count, double *psi) {
    for (size_t i = 0; i < count; i++) {
        psi[i] = oracle_point_kernel(&usual, &basis->atoms->at[i], point);
        for (size_t j = 0; j < i; j++) {
            psi[i] -= basis->factor[i][j] * psi[j];
        }
        psi[i] /= basis->factor[i][i];
    }
}

/* The point's arm field holds the number of atoms that it is projected on. */
static void project_on_first_atoms(const void *basis, const oracle_point *point, double *psi) {
    whiten(basis, point, point->arm, psi);
}

static void rounds_past_the_history_stay_in_the_span_that_they_had(void) {
    enum { HISTORY = 10, ROUNDS = 120 };
    player self = start(&usual, "history=10 mu=8");
    oracle_points rounds = {0};
    for (size_t t = 0; t < ROUNDS; t++) {
        player_record(&self, 1, &usual, &rounds);
        for (size_t kept = t > HISTORY ? t - HISTORY : 0; kept <= t; kept++) {
            rounds.at[kept].arm = cb_policy_dictionary_size(self.policy);
        }
    }
    oracle_points atoms = oracle_dictionary_of(&usual, self.policy);
    assert_in_range(atoms.count, 10, 40);
    spans basis = {&atoms, {{0}}};
    for (size_t i = 0; i < atoms.count; i++) {
        double left = 1;
        whiten(&basis, &atoms.at[i], i, basis.factor[i]);
        for (size_t j = 0; j < i; j++) {
            left -= basis.factor[i][j] * basis.factor[i][j];
        }
        basis.factor[i][i] = sqrt(left);
    }
    oracle_fit *fit =
        oracle_fit_linear(&usual, &rounds, project_on_first_atoms, &basis, atoms.count);
    for (size_t i = 0; i < 25; i++) {
        double mean = NAN;
        player_pick(&self);
        oracle_point point = oracle_point_of(&usual, self.decision, 0);
        point.arm = atoms.count;
        assert_ok(cb_policy_predict(self.policy, self.decision, &mean, NULL));
        assert_close(mean, oracle_predict(fit, &point).mean, 1e-8);
    }
    oracle_fit_free(fit);
    oracle_points_free(&atoms);
    oracle_points_free(&rounds);
    player_free(&self);
}

static void kucb_refuses_a_point_past_its_limit_over_all_arms(void) {
    player self = make_player(make_policy("kucb", make_arms(1, 500), "adapt=off"), 2);
    for (size_t t = 0; t < CB_MAX_MODEL_SIZE; t++) {
        player_pick(&self);
        player_learn(&self);
    }
    saved_bytes before = save_policy(self.policy);
    player_pick(&self);
    assert_refused(cb_policy_learn(self.policy, self.decision, 1), CB_ERROR_LIMIT, "20000 points");
    assert_same_bytes(save_policy(self.policy), before);
    player_choose(&self);
    free(before.at);
    player_free(&self);
}

/* A cap on the history, however far off, makes each new atom compute what is otherwise kept. */
static void keeping_the_kernel_of_the_history_changes_no_bit(void) {
    const char *const variants[] = {"kernel=gaussian", "kernel=matern32", "forget=0.9",
                                    "max_dictionary=150"};
    for (size_t i = 0; i < COUNT(variants); i++) {
        note_case("%s", variants[i]);
        player both[2];
        for (size_t j = 0; j < 2; j++) {
            both[j] = make_player(make_policy("ekucb", make_unit_grid(2, 5),
                                              "adapt=off bandwidth=0.06 gamma=0.7 %s %s",
                                              variants[i], j ? "history=100000" : ""),
                                  1);
        }
        size_t most_kept = 0;
        for (size_t round = 0; round < 450; round++) {
            double means[2], widths[2];
            for (size_t j = 0; j < 2; j++) {
                player_play(&both[j], 1);
                assert_ok(
                    cb_policy_predict(both[j].policy, both[j].decision, &means[j], &widths[j]));
            }
            assert_close(means[0], means[1], 0);
            assert_close(widths[0], widths[1], 0);
            most_kept = cbi_max(most_kept, cb_policy_memory(both[0].policy) -
                                               cb_policy_memory(both[1].policy));
        }
        assert_true(most_kept > 0);
        player copy = clone_player(&both[0]);
        assert_same_play(&both[0], &copy, 30);
        player_free(&copy);
        player_free(&both[0]);
        player_free(&both[1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(kors_scores_and_admits_by_the_direct_formula),
        case_test(a_novel_point_scores_higher_than_a_repeated_one),
        case_test(the_dictionary_follows_the_effective_dimension_as_mu_varies),
        case_test(with_both_caps_memory_stops_growing),
        case_test(keeping_the_kernel_of_the_history_changes_no_bit),
        case_test(a_full_dictionary_follows_a_drifting_stream),
        case_test(replacing_atoms_keeps_the_dense_posterior_while_history_is_uncapped),
        case_test(rounds_past_the_history_stay_in_the_span_that_they_had),
        case_test(kucb_refuses_a_point_past_its_limit_over_all_arms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
