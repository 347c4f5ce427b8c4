/* The arithmetic of price and surface, against plain elimination and brute force. */
#include "algebra/regression.h"
#include "engine/payoff.h"
#include "support/box.h"
#include "support/market.h"

enum { SIZE = 11, ROOM = 512 };

/* Gauss-Jordan on a positive definite matrix, in place. */
static void invert(double matrix[SIZE][SIZE]) {
    for (size_t k = 0; k < SIZE; k++) {
        double pivot = matrix[k][k];
        matrix[k][k] = 1;
        for (size_t j = 0; j < SIZE; j++) {
            matrix[k][j] /= pivot;
        }
        for (size_t i = 0; i < SIZE; i++) {
            double factor = i == k ? 0 : matrix[i][k];
            matrix[i][k] -= factor;
            for (size_t j = 0; j < SIZE; j++) {
                matrix[i][j] -= factor * matrix[k][j];
            }
        }
    }
}

static void a_regression_solves_the_normal_equations(void **state) {
    (void)state;
    cbi_scratch scratch = {0};
    cbi_arena arena = {0};
    assert_ok(cbi_arena_open(&scratch, 2 * cbi_regression_workspace(SIZE), &arena));
    cbi_regression fit = cbi_regression_take(&arena, SIZE);
    cbi_dense_set_identity(fit.prior, 1);
    double inverse[SIZE][SIZE] = {{0}}, moment[SIZE] = {0}, mean[ROOM];
    cbi_random random = make_random(1);
    for (size_t round = 0; round < 300; round++) {
        double *row = cbi_regression_row(&fit), weight = 0.1 * cbi_random_uniform(&random);
        double target = cbi_random_normal(&random);
        fill_uniform(&random, row, SIZE);
        for (size_t i = 0; i < SIZE; i++) {
            moment[i] += weight * target * row[i];
            for (size_t j = 0; j < SIZE; j++) {
                inverse[i][j] += weight * row[i] * row[j] + (round == 0 && i == j);
            }
        }
        cbi_regression_add(&fit, weight, target);
    }
    invert(inverse);
    cbi_regression_solve(&fit, mean);
    cbi_matrix covariance = cbi_regression_covariance(&fit, &arena);
    double determined = SIZE, square = 0;
    for (size_t i = 0; i < SIZE; i++) {
        double expected = 0;
        for (size_t j = 0; j < SIZE; j++) {
            expected += inverse[i][j] * moment[j];
            assert_close(cbi_matrix_row(covariance, i)[j], inverse[i][j], 1e-9);
        }
        assert_close(mean[i], expected, 1e-9);
        determined -= inverse[i][i];
        square += expected * expected;
    }
    cbi_group_evidence evidence = cbi_regression_group(&fit, covariance, mean, 0, SIZE);
    assert_close(evidence.determined, determined, 1e-8);
    assert_close(evidence.square, square, 1e-8);
    cbi_scratch_release(&scratch);
}

/* Half the rounds are lost. The rest pay the price less a cost, which is linear in the first
 * column, or else a hill. A few of them pay ten times as much. */
static cbi_payoff_model fit_payoff(double slope, bool is_hill) {
    enum { ROUNDS = 400 };
    cbi_window window = {.rounds.width = CBI_KEPT_POINT + 3, .context_width = 2, .action_width = 1};
    cbi_random random = make_random(1);
    assert_ok(cbi_history_reserve(&window.rounds, ROUNDS));
    for (size_t i = 0; i < ROUNDS; i++) {
        double *row = cbi_history_append(&window.rounds), *x = row + CBI_KEPT_POINT;
        cbi_zero(row, CBI_KEPT_POINT);
        fill_uniform(&random, x, 3);
        x[2] = 10 + 20 * x[2];
        double pays = is_hill ? 101 - (x[2] - 20) * (x[2] - 20) : slope * (x[2] - 4 * x[0] - 3);
        row[CBI_KEPT_GIVEN] = i % 2 ? 0 : i % 100 == 0 && !is_hill ? 10 * pays : pays;
        row[CBI_KEPT_WEIGHT] = row[CBI_KEPT_SHARE] = 1;
    }
    cb_space *box = make_box(2, 1, 10, 30);
    cbi_payoff_model model = {0};
    assert_ok(cbi_payoff_fit(&model, &window, box));
    cb_space_destroy(box);
    cbi_window_release(&window);
    return model;
}

static void the_payoffs_line_is_found_through_outliers_and_a_hill_is_not_taken_for_one(void) {
    const double slopes[] = {1, -1, 1e-9, 1e20};
    for (size_t i = 0; i < COUNT(slopes); i++) {
        note_case("a slope of %g", slopes[i]);
        cbi_payoff_model model = fit_payoff(slopes[i], false);
        assert_true(model.is_found);
        for (int k = 0; k <= 4; k++) {
            cbi_payoff found = cbi_payoff_at(&model, (double[]){k / 4.0, k % 2});
            assert_close(found.slope / slopes[i], 1, 0.02);
            assert_close(found.offset / slopes[i], -k - 3, 0.4);
        }
        cbi_array_release(&model.values);
    }
    cbi_payoff_model model = fit_payoff(1, true);
    assert_false(model.is_found);
    cbi_array_release(&model.values);
}

static const double CONTEXT[] = {0.3, -0.4, 0.1};

static cb_policy *trained_surface(size_t sides) {
    cb_policy *policy = make_policy("surface", make_box(3, sides, -1, 1), "seed=1");
    tracking task = make_tracking(cubic, 1);
    task.noise = 0.05;
    tracking_play(&task, policy, 200, 0);
    return policy;
}

/* A point may be predicted higher only if it is less certain, by `caution` times its extra width.
 * Destroys the policy. */
static void assert_exploits_its_best_prediction(cb_policy *policy, double caution) {
    const cb_space *space = cb_policy_space(policy);
    size_t sides = cb_space_action_dim(space), steps = sides == 1 ? 500 : 40;
    cb_decision *decision = make_decision(policy);
    double best = NAN, best_width = NAN, mean = NAN, width = NAN;
    double action[2], lower = *cb_space_lower(space);
    assert_ok(cb_policy_exploit(policy, CONTEXT, 3, decision));
    assert_ok(cb_policy_predict(policy, decision, &best, &best_width));
    for (size_t point = 0; point < (sides == 1 ? steps : steps * steps); point++) {
        for (size_t j = 0, rest = point; j < sides; j++, rest /= steps) {
            action[j] = lower + (*cb_space_upper(space) - lower) * (double)(rest % steps) /
                                    (double)(steps - 1);
        }
        assert_ok(cb_decision_set_action(decision, CONTEXT, 3, action, sides));
        assert_ok(cb_policy_predict(policy, decision, &mean, &width));
        assert_between(mean, -INFINITY, best + caution * fmax(width - best_width, 0) + 1e-4);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void no_action_on_a_fine_grid_is_as_sure_and_beats_the_one_exploited(void **state) {
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        cb_policy *seller = make_seller(&PLAIN_MARKET, i, "");
        market_play(&PLAIN_MARKET, seller, 300, 1);
        assert_exploits_its_best_prediction(seller, 0);
        assert_exploits_its_best_prediction(trained_surface(i + 1), 3);
    }
}

static void the_predicted_revenue_is_within_its_width_of_the_truth(void **state) {
    (void)state;
    enum { PROBES = 300 };
    cb_policy *policy = make_seller(&PLAIN_MARKET, false, "");
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(2);
    double squares = 0, mean = NAN, width = NAN;
    market_play(&PLAIN_MARKET, policy, 3000, 1);
    for (int probe = 0; probe < PROBES; probe++) {
        visitor who;
        market_choose(&PLAIN_MARKET, policy, decision, &random, &who);
        assert_ok(cb_policy_predict(policy, decision, &mean, &width));
        double price = cb_decision_action(decision)[0];
        squares += pow((mean - price * market_chance(&PLAIN_MARKET, &who, price)) / width, 2);
    }
    assert_between(sqrt(squares / PROBES), 0.3, 2);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_regression_solves_the_normal_equations),
        case_test(the_payoffs_line_is_found_through_outliers_and_a_hill_is_not_taken_for_one),
        cmocka_unit_test(no_action_on_a_fine_grid_is_as_sure_and_beats_the_one_exploited),
        cmocka_unit_test(the_predicted_revenue_is_within_its_width_of_the_truth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
