#include "features/scaler.h"
#include "support/check.h"

enum { ROWS = 1000 };

typedef double (*draw_fn)(cbi_random *random);

static double normal(cbi_random *random) {
    return cbi_random_normal(random);
}

static double uniform(cbi_random *random) {
    return cbi_random_uniform(random);
}

static double lognormal(cbi_random *random) {
    return exp(2 * normal(random));
}

static double mostly_zero(cbi_random *random) {
    return uniform(random) < 0.8 ? 0 : lognormal(random);
}

static double rare_flag(cbi_random *random) {
    return uniform(random) < 0.003;
}

static double rare_sentinel(cbi_random *random) {
    return uniform(random) < 0.02 ? -9999 : normal(random);
}

static double common_sentinel(cbi_random *random) {
    return uniform(random) < 0.7 ? -9999 : normal(random);
}

static const draw_fn DRAWS[] = {normal,    uniform,       lognormal,      mostly_zero,
                                rare_flag, rare_sentinel, common_sentinel};

static void fill(draw_fn draw, double *values) {
    cbi_random random = make_random(1);
    for (size_t i = 0; i < ROWS; i++) {
        values[i] = draw(&random);
    }
}

static cbi_scaler fitted(const double *values, size_t count) {
    double workspace[ROWS];
    cbi_scaler scaler;
    assert_ok(cbi_scaler_init(&scaler, 1));
    cbi_scaler_fit(&scaler, 0, 1, values, count, 1, workspace);
    return scaler;
}

static cbi_scaler fitted_to(draw_fn draw) {
    double values[ROWS];
    fill(draw, values);
    return fitted(values, ROWS);
}

static double scale(const cbi_scaler *scaler, double value) {
    double scaled = NAN;
    cbi_scaler_apply(scaler, &value, &scaled);
    return scaled;
}

static bool is_far(const cbi_scaler *scaler, double value) {
    double scaled = NAN;
    return cbi_scaler_apply(scaler, &value, &scaled) == 1;
}

static void columns_of_every_shape_come_out_centred_and_bounded(void **state) {
    (void)state;
    for (size_t k = 0; k < COUNT(DRAWS); k++) {
        double values[ROWS];
        fill(DRAWS[k], values);
        cbi_scaler scaler = fitted(values, ROWS);
        double mean = 0;
        double square = 0;
        for (size_t i = 0; i < ROWS; i++) {
            mean += scale(&scaler, values[i]) / ROWS;
            square += pow(scale(&scaler, values[i]), 2) / ROWS;
        }
        assert_close(mean, 0, 0.2);
        assert_between(square, DRAWS[k] == rare_flag ? 0.001 : 0.5, 1.5);
        assert_between(scale(&scaler, CB_MAX_MAGNITUDE), 0, 12);
        assert_between(scale(&scaler, -CB_MAX_MAGNITUDE), -12, 0);
        cbi_scaler_release(&scaler);
    }
}

static void units_and_origin_change_nothing_but_the_sign(void **state) {
    (void)state;
    const double units[] = {1e-30, -3.7, 1e30};
    for (size_t k = 0; k < COUNT(DRAWS) * COUNT(units); k++) {
        double unit = units[k % COUNT(units)];
        double values[ROWS];
        double moved[ROWS];
        fill(DRAWS[k / COUNT(units)], values);
        for (size_t i = 0; i < ROWS; i++) {
            moved[i] = unit * (values[i] + 273.15);
        }
        cbi_scaler plain = fitted(values, ROWS);
        cbi_scaler other = fitted(moved, ROWS);
        for (size_t i = 0; i < ROWS; i++) {
            assert_close(copysign(1, unit) * scale(&other, moved[i]), scale(&plain, values[i]),
                         1e-8);
        }
        cbi_scaler_release(&plain);
        cbi_scaler_release(&other);
    }
}

static void a_normal_column_stays_linear(void **state) {
    (void)state;
    cbi_scaler scaler = fitted_to(normal);
    double slope = scale(&scaler, 1) - scale(&scaler, 0);
    assert_close(slope, 1, 0.15);
    for (int x = -3; x <= 3; x++) {
        assert_close(scale(&scaler, x), scale(&scaler, 0) + slope * x, 1e-12);
    }
    cbi_scaler_release(&scaler);
}

static void sentinels_do_not_flatten_the_real_values(void **state) {
    (void)state;
    cbi_scaler rare = fitted_to(rare_sentinel);
    cbi_scaler common = fitted_to(common_sentinel);
    assert_between(scale(&rare, 1) - scale(&rare, -1), 1, 2.5);
    assert_between(scale(&common, 1) - scale(&common, -1), 0.4, 2.5);
    assert_true(scale(&common, -9999) < scale(&common, -3));
    cbi_scaler_release(&rare);
    cbi_scaler_release(&common);
}

static void a_flag_raised_once_is_seen_and_stays_small(void **state) {
    (void)state;
    for (size_t raised = 0; raised < ROWS; raised += 111) {
        double values[ROWS] = {0};
        values[raised] = 1;
        cbi_scaler scaler = fitted(values, ROWS);
        assert_close(scale(&scaler, 1) - scale(&scaler, 0), 2, 1e-12);
        cbi_scaler_release(&scaler);
    }
}

static void one_huge_or_tiny_value_leaves_the_rest_alone(void **state) {
    (void)state;
    double values[ROWS];
    fill(normal, values);
    values[0] = 1e19;
    cbi_scaler scaler = fitted(values, 200);
    assert_between(scale(&scaler, 1) - scale(&scaler, -1), 1.5, 2.5);
    cbi_scaler_release(&scaler);

    const double tiny[] = {0, 1e-310, 0, 0};
    scaler = fitted(tiny, COUNT(tiny));
    assert_close(scale(&scaler, 1e-310), 0, 0);
    cbi_scaler_release(&scaler);
}

static void a_constant_column_is_zero_until_it_wakes_and_then_tells(void **state) {
    (void)state;
    const double values[] = {7, 7, 7};
    for (size_t count = 1; count <= COUNT(values); count++) {
        cbi_scaler scaler = fitted(values, count);
        assert_false(cbi_scaler_varies(&scaler, 0));
        assert_close(scale(&scaler, 1e9), 0, 0);
        assert_false(is_far(&scaler, 7));
        assert_true(is_far(&scaler, 7.001));
        cbi_scaler_release(&scaler);
    }
}

static void only_drifted_values_are_far(void **state) {
    (void)state;
    cbi_scaler scaler = fitted_to(uniform);
    assert_false(is_far(&scaler, 0) || is_far(&scaler, 1));
    assert_true(is_far(&scaler, -0.5) && is_far(&scaler, 1.5));
    cbi_scaler_release(&scaler);
}

static void a_fit_touches_only_the_columns_it_is_given(void **state) {
    (void)state;
    const double rows[] = {1, 10, 100, -1, 2, 20, 200, -1, 3, 30, 300, -1};
    double workspace[3];
    double scaled[3];
    cbi_scaler scaler;
    assert_ok(cbi_scaler_init(&scaler, 3));
    cbi_scaler_fit(&scaler, 1, 1, rows, 3, 4, workspace);
    assert_int_equal(cbi_scaler_apply(&scaler, rows, scaled), 0);
    assert_close(scaled[0], 0, 0);
    assert_close(scaled[1], -sqrt(1.5), 1e-12);
    assert_close(scaled[2], 0, 0);
    cbi_scaler_release(&scaler);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_of_every_shape_come_out_centred_and_bounded),
        cmocka_unit_test(units_and_origin_change_nothing_but_the_sign),
        cmocka_unit_test(a_normal_column_stays_linear),
        cmocka_unit_test(sentinels_do_not_flatten_the_real_values),
        cmocka_unit_test(a_flag_raised_once_is_seen_and_stays_small),
        cmocka_unit_test(one_huge_or_tiny_value_leaves_the_rest_alone),
        cmocka_unit_test(a_constant_column_is_zero_until_it_wakes_and_then_tells),
        cmocka_unit_test(only_drifted_values_are_far),
        cmocka_unit_test(a_fit_touches_only_the_columns_it_is_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
