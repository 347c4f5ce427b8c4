/* The arithmetic of price and surface, against plain elimination, differences and brute force. */
#include "model/continuous/response.h"
#include "model/continuous/win_curve.h"
#include "policy/policy.h"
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

static void a_batch_fit_and_single_steps_both_solve_the_normal_equations(void **state) {
    (void)state;
    cbi_scratch scratch = {0};
    cbi_arena arena = {0};
    cbi_ridge stepped = {0};
    assert_ok(cbi_arena_open(&scratch, 2 * cbi_regression_workspace(SIZE), &arena));
    assert_ok(cbi_newton_init(&stepped, SIZE, NULL));
    cbi_regression fit = cbi_regression_take(&arena, SIZE);
    cbi_dense_set_identity(fit.prior, 1);
    double inverse[SIZE][SIZE] = {{0}}, moment[SIZE] = {0}, mean[ROOM], projected[ROOM] = {0},
           gain[ROOM] = {0};
    cbi_random random = make_random(1);
    for (size_t round = 0; round < 300; round++) {
        double *row = cbi_regression_row(&fit), weight = 0.1 * cbi_random_uniform(&random);
        double target = cbi_random_normal(&random), error = target;
        fill_uniform(&random, row, SIZE);
        for (size_t i = 0; i < SIZE; i++) {
            moment[i] += weight * target * row[i];
            error -= row[i] * stepped.weights.data[i];
            for (size_t j = 0; j < SIZE; j++) {
                inverse[i][j] += weight * row[i] * row[j] + (round == 0 && i == j);
            }
        }
        cbi_newton_variance(&stepped, row, projected);
        cbi_newton_absorb(&stepped, projected, weight, gain);
        for (size_t i = 0; i < SIZE; i++) {
            stepped.weights.data[i] += weight * error * gain[i];
        }
        cbi_regression_add(&fit, weight, target);
    }
    invert(inverse);
    cbi_regression_solve(&fit, mean);
    cbi_newton_discount(&stepped, 0.25);
    cbi_matrix covariance = cbi_regression_covariance(&fit, &arena);
    double determined = SIZE, square = 0;
    for (size_t i = 0; i < SIZE; i++) {
        double expected = 0, unit[ROOM] = {0};
        for (size_t j = 0; j < SIZE; j++) {
            expected += inverse[i][j] * moment[j];
            assert_close(cbi_matrix_row(covariance, i)[j], inverse[i][j], 1e-9);
        }
        unit[i] = 1;
        assert_close(mean[i], expected, 1e-9);
        assert_close(stepped.weights.data[i], expected, 1e-9);
        assert_close(cbi_newton_variance(&stepped, unit, projected), 4 * inverse[i][i], 1e-9);
        determined -= inverse[i][i];
        square += expected * expected;
    }
    cbi_group_evidence evidence = cbi_regression_group(&fit, covariance, mean, 0, SIZE);
    assert_close(evidence.determined, determined, 1e-8);
    assert_close(evidence.square, square, 1e-8);
    cbi_ridge_release(&stepped);
    cbi_scratch_release(&scratch);
}

static const double CONTEXT[] = {0.3, -0.4, 0.1}, NUDGE = 1e-6;

static void find_features(const cbi_basis *basis, double *features) {
    cbi_scratch scratch = {0};
    cbi_arena arena = {0};
    assert_ok(cbi_arena_open(&scratch, ROOM, &arena));
    cbi_basis_features(basis, CONTEXT, features, arena);
    cbi_scratch_release(&scratch);
}

static cbi_link link_at(const cbi_win_curve *curve, double ease, double *row) {
    find_features(&curve->basis, row);
    return cbi_win_curve_link(curve, cbi_win_curve_index(curve, row, ease));
}

static void a_win_curve_is_monotone_and_its_gradient_is_that_of_its_logit(void **state) {
    (void)state;
    market place = PLAIN_MARKET;
    place.browsers = 0.5;
    cb_policy *policy = make_seller(&place, false, "");
    market_play(&place, policy, 500, 1);
    cbi_win_curve *curve = policy->learner.predictor.state;
    double row[ROOM], spare[ROOM], last = 0, *weights = curve->posterior.weights.data;
    for (int step = -10; step <= 10; step++) {
        cbi_link link = link_at(curve, step / 20.0, row);
        assert_between(link.chance, last, 1);
        assert_close(link.logit, log(link.chance / (1 - link.chance)), 1e-9);
        last = link.chance;
        double product = cbi_win_curve_gradient(curve, row, &link);
        for (size_t i = 0; i < curve->posterior.factor.size; i++) {
            double kept = weights[i];
            weights[i] += NUDGE;
            assert_close((link_at(curve, step / 20.0, spare).logit - link.logit) / NUDGE, row[i],
                         1e-4);
            weights[i] = kept;
            product -= row[i] * kept;
        }
        assert_close(product, 0, 1e-8);
    }
    cb_policy_destroy(policy);
}

static cb_policy *trained_surface(size_t sides) {
    cb_policy *policy = make_policy("surface", make_box(3, sides, -1, 1), "seed=1");
    tracking task = make_tracking(cubic, 1);
    task.noise = 0.05;
    tracking_play(&task, policy, 200, 0);
    return policy;
}

static void the_gradient_of_a_surface_is_that_of_its_mean(void) {
    for (size_t sides = 1; sides <= 2; sides++) {
        note_case("%zu sides", sides);
        cb_policy *policy = trained_surface(sides);
        const cbi_response *response = policy->learner.predictor.state; /* its first member */
        double features[ROOM], row[ROOM] = {0}, slopes[2], place[] = {0.31, 0.77};
        find_features(&response->basis, features);
        cbi_slice slice = cbi_response_slice(response, features);
        double mean = cbi_slice_mean(&slice, place, slopes, row);
        for (size_t j = 0; j < sides; j++) {
            double moved[] = {place[0] + (j == 0) * NUDGE, place[1] + (j == 1) * NUDGE};
            assert_close((cbi_slice_mean(&slice, moved, NULL, NULL) - mean) / NUDGE, slopes[j],
                         1e-3);
        }
        for (size_t i = 0; i < response->posterior.factor.size; i++) {
            double *weight = &response->posterior.weights.data[i], kept = *weight;
            *weight += NUDGE;
            slice = cbi_response_slice(response, features);
            assert_close((cbi_slice_mean(&slice, place, NULL, NULL) - mean) / NUDGE, row[i], 1e-3);
            *weight = kept;
        }
        cb_policy_destroy(policy);
    }
}

/* Destroys the policy. */
static void assert_exploits_its_best_prediction(cb_policy *policy) {
    const cb_space *space = cb_policy_space(policy);
    size_t sides = cb_space_action_dim(space), steps = sides == 1 ? 500 : 40;
    cb_decision *decision = make_decision(policy);
    double best = NAN, mean = NAN, action[2], lower = *cb_space_lower(space);
    assert_ok(cb_policy_exploit(policy, CONTEXT, 3, decision));
    assert_ok(cb_policy_predict(policy, decision, &best, NULL));
    for (size_t point = 0; point < (sides == 1 ? steps : steps * steps); point++) {
        for (size_t j = 0, rest = point; j < sides; j++, rest /= steps) {
            action[j] = lower + (*cb_space_upper(space) - lower) * (double)(rest % steps) /
                                    (double)(steps - 1);
        }
        assert_ok(cb_decision_set_action(decision, CONTEXT, 3, action, sides));
        assert_ok(cb_policy_predict(policy, decision, &mean, NULL));
        assert_between(mean, -INFINITY, best + 1e-4);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
}

static void no_action_on_a_fine_grid_is_predicted_to_beat_the_one_exploited(void **state) {
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        cb_policy *seller = make_seller(&PLAIN_MARKET, i, "");
        market_play(&PLAIN_MARKET, seller, 300, 1);
        assert_exploits_its_best_prediction(seller);
        assert_exploits_its_best_prediction(trained_surface(i + 1));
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
        cmocka_unit_test(a_batch_fit_and_single_steps_both_solve_the_normal_equations),
        cmocka_unit_test(a_win_curve_is_monotone_and_its_gradient_is_that_of_its_logit),
        case_test(the_gradient_of_a_surface_is_that_of_its_mean),
        cmocka_unit_test(no_action_on_a_fine_grid_is_predicted_to_beat_the_one_exploited),
        cmocka_unit_test(the_predicted_revenue_is_within_its_width_of_the_truth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
