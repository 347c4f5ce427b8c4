#include "support/player.h"

enum { ACTIONS = 7 };

static const oracle_settings settings = {"gaussian", 0.3, 0.3, 0.05, 2, 1};

/* The arm among the first `count` with the highest mean + sqrt(beta_t) sigma. */
static size_t dense_choice(const oracle_points *rounds, player *self, size_t count, double delta) {
    double round = (double)rounds->count + 1, best_score = -INFINITY;
    double beta = 2 * log((double)count * pow(round * acos(-1), 2) / (6 * delta));
    oracle_fit *fit = oracle_fit_exact(&settings, rounds);
    size_t best = 0;
    for (size_t arm = 0; arm < count; arm++) {
        oracle_point point = {.context = {self->context[0], self->context[1]},
                              .action = {((double)arm + 0.5) / ACTIONS}};
        oracle_prediction seen = oracle_predict(fit, &point);
        double score = seen.mean + sqrt(beta) * sqrt(settings.lambda) * seen.width;
        if (score > best_score) {
            best_score = score;
            best = arm;
        }
    }
    oracle_fit_free(fit);
    return best;
}

static player make_cgpucb(double confidence) {
    return make_player(make_policy("cgpucb", make_unit_grid(2, ACTIONS),
                                   "adapt=off bandwidth=0.3 lambda=0.05 confidence=%g", confidence),
                       1);
}

static void each_choice_is_the_dense_rule_for_the_candidates_on_offer(void **state) {
    (void)state;
    const size_t arms[ACTIONS] = {0, 1, 2, 3, 4, 5, 6};
    const double deltas[] = {0.9, 0.001};
    for (size_t i = 0; i < COUNT(deltas); i++) {
        player self = make_cgpucb(1 - deltas[i]);
        oracle_points rounds = {0};
        player_record(&self, 3, &settings, &rounds); /* past the ties of an empty model */
        for (size_t t = 0; t < 200; t++) {
            size_t count = 2 + t % (ACTIONS - 1);
            assert_ok(cb_decision_offer_arms(self.decision, arms, count));
            player_choose(&self);
            assert_int_equal(cb_decision_arm(self.decision),
                             dense_choice(&rounds, &self, count, deltas[i]));
            oracle_add(&rounds, oracle_point_of(&settings, self.decision, player_learn(&self)));
        }
        assert_follows_fit(&self, oracle_fit_exact(&settings, &rounds), 1e-8);
        oracle_points_free(&rounds);
        player_free(&self);
    }
}

static void a_batch_with_offers_of_different_sizes_chooses_as_single_calls_do(void **state) {
    (void)state;
    enum { BATCH = 60 };
    const size_t arms[ACTIONS] = {6, 5, 4, 3, 2, 1, 0};
    player self = make_cgpucb(0.95);
    player_play(&self, 30);
    cb_decision *decisions[BATCH];
    double contexts[BATCH][2];
    for (size_t i = 0; i < BATCH; i++) {
        decisions[i] = make_decision(self.policy);
        fill_uniform(&self.random, contexts[i], 2);
        assert_ok(cb_decision_offer_arms(decisions[i], arms, i % 3 == 0 ? 2 : ACTIONS));
    }
    assert_ok(cb_policy_choose_batch(self.policy, contexts[0], 2, decisions, BATCH));
    for (size_t i = 0; i < BATCH; i++) {
        size_t arm = cb_decision_arm(decisions[i]);
        assert_ok(cb_policy_choose(self.policy, contexts[i], 2, decisions[i]));
        assert_int_equal(cb_decision_arm(decisions[i]), arm);
        cb_decision_destroy(decisions[i]);
    }
    player_free(&self);
}

static void beta_is_refused_since_the_schedule_sets_it(void **state) {
    (void)state;
    cb_space *space = make_arms(1, 2);
    cb_options *options = make_options("beta=1");
    cb_policy *policy = NULL;
    assert_refused(cb_policy_create("cgpucb", space, options, &policy), CB_ERROR_OPTION, "beta");
    cb_options_destroy(options);
    cb_space_destroy(space);
}

static void under_adapt_the_predicted_width_is_sigma(void **state) {
    (void)state;
    player self =
        make_player(make_policy("cgpucb", make_unit_grid(2, ACTIONS), "confidence=0.9"), 1);
    cb_decision *trial = make_decision(self.policy);
    player_play(&self, 30);
    for (int round = 31; round < 130; round++) {
        double root = sqrt(2 * log(ACTIONS * pow(round * acos(-1), 2) / 0.6)), scores[ACTIONS];
        player_choose(&self);
        for (size_t arm = 0; arm < ACTIONS; arm++) {
            double mean, width;
            assert_ok(cb_decision_set_arm(trial, self.context, 2, arm));
            assert_ok(cb_policy_predict(self.policy, trial, &mean, &width));
            scores[arm] = mean + root * width;
        }
        for (size_t arm = 0; arm < ACTIONS; arm++) {
            assert_between(scores[arm], -INFINITY, scores[cb_decision_arm(self.decision)] + 1e-12);
        }
        player_learn(&self);
    }
    cb_decision_destroy(trial);
    player_free(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_choice_is_the_dense_rule_for_the_candidates_on_offer),
        cmocka_unit_test(a_batch_with_offers_of_different_sizes_chooses_as_single_calls_do),
        cmocka_unit_test(beta_is_refused_since_the_schedule_sets_it),
        cmocka_unit_test(under_adapt_the_predicted_width_is_sigma),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
