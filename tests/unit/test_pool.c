/* Pooling the engine's older rounds, under each likelihood. */
#include "engine/trainer.h"
#include "policy/policy.h"
#include "stream/pool.h"
#include "support/check.h"

enum { ARMS = 3, HISTORY = 600 };

static double draw_reward(cbi_random *random, cbi_likelihood_kind kind, double score) {
    double luck = cbi_random_uniform(random);
    return (double[]){score + luck, luck < 1 / (1 + exp(-score)),
                      floor(exp(score) * -log(1 - luck)), -exp(luck - 2 * score)}[kind];
}

/* For each arm and each half of the second column: the weights, and the slope of the log likelihood
 * in the score. The mean is the policy's prediction. */
static void sum_rows(const cb_policy *policy, const cbi_window *window,
                     const cbi_likelihood *likelihood, double sums[ARMS][2][2]) {
    cb_decision *probe = make_decision(policy);
    for (size_t i = 0; i < window->rounds.count; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        size_t arm = (size_t)row[CBI_KEPT_MODEL];
        double mean = NAN, *sum = sums[arm][row[CBI_KEPT_POINT + 1] > 0.5];
        assert_ok(cb_decision_set_arm(probe, row + CBI_KEPT_POINT, 2, arm));
        assert_ok(cb_policy_predict(policy, probe, &mean, NULL));
        double weight = row[CBI_KEPT_WEIGHT] * row[CBI_KEPT_SHARE];
        sum[0] += weight;
        sum[1] += weight * (row[CBI_KEPT_REWARD] - mean) /
                  (likelihood->kind == CBI_GAMMA ? mean : likelihood->unit);
    }
    cb_decision_destroy(probe);
}

/* After the fit, the rewards of the kept rounds are shuffled into an order that it does not know
 * of, so that they have something to say against it. */
static void raise_one_half(cbi_window *window, cbi_random *random) {
    for (size_t i = 0; i < window->rounds.count; i++) {
        double *row = cbi_history_row(&window->rounds, i);
        double *other =
            cbi_history_row(&window->rounds, cbi_random_below(random, window->rounds.count));
        if ((row[CBI_KEPT_POINT + 1] > other[CBI_KEPT_POINT + 1]) !=
                (row[CBI_KEPT_REWARD] > other[CBI_KEPT_REWARD]) &&
            fabs(row[CBI_KEPT_POINT] - other[CBI_KEPT_POINT]) < 0.2) {
            double reward = row[CBI_KEPT_REWARD];
            row[CBI_KEPT_REWARD] = other[CBI_KEPT_REWARD];
            other[CBI_KEPT_REWARD] = reward;
        }
    }
}

static void pooling_keeps_what_the_rounds_said_against_the_fit(void) {
    for (cbi_likelihood_kind kind = CBI_GAUSSIAN; kind <= CBI_GAMMA; kind++) {
        note_case("likelihood %d", (int)kind);
        cb_policy *policy = make_policy("hkucb", make_arms(2, ARMS), "history=%d", HISTORY);
        cb_decision *decision = make_decision(policy);
        cbi_random random = make_random(3);
        for (size_t i = 0; i < 2 * (size_t)HISTORY; i++) {
            double x[2];
            fill_uniform(&random, x, 2);
            assert_ok(cb_decision_set_arm(decision, x, 2, i % ARMS));
            assert_ok(cb_decision_set_weight(decision, (double)(1 + i % 2)));
            double score = 2 * x[0] + 0.5 * x[1] - 0.3 * (double)(i % ARMS) - 0.5;
            assert_ok(cb_policy_learn(policy, decision, draw_reward(&random, kind, score)));
        }
        assert_ok(cb_policy_refit(policy));
        const cbi_predictor *predictor = &policy->learner.predictor;
        const cbi_likelihood *likelihood =
            &((const cbi_estimator *)predictor->state)->fitted.model.likelihood;
        cbi_tracker *tracker = &((cbi_trainer *)policy->learner.trainer)->tracker;
        cbi_window *window = &tracker->window;
        assert_int_equal(likelihood->kind, kind);
        assert_int_equal(cbi_pool_due(window), HISTORY);
        raise_one_half(window, &random);

        double before[ARMS][2][2] = {0}, after[ARMS][2][2] = {0};
        sum_rows(policy, window, likelihood, before);
        assert_ok(cbi_pool_rounds(predictor, tracker, HISTORY));
        sum_rows(policy, window, likelihood, after);
        assert_in_range(window->pooled, HISTORY / 3, HISTORY / 2);
        assert_int_equal(window->rounds.count, window->pooled + HISTORY);
        for (size_t arm = 0; arm < ARMS; arm++) {
            double weight = before[arm][0][0] + before[arm][1][0];
            assert_close(after[arm][0][1] + after[arm][1][1], before[arm][0][1] + before[arm][1][1],
                         1e-9 * weight);
            assert_close(after[arm][0][0] + after[arm][1][0], weight,
                         kind == CBI_GAUSSIAN || kind == CBI_GAMMA ? 1e-9 : 0.1 * weight);
            assert_close(after[arm][0][1], before[arm][0][1], 0.04 * weight); /* and about where */
        }
        cb_decision_destroy(decision);
        cb_policy_destroy(policy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(pooling_keeps_what_the_rounds_said_against_the_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
