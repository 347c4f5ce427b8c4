/* Kernels, Gram matrices and random Fourier features. */
#include <stdio.h>

#include "features/fourier.h"
#include "support/oracle.h"

enum { DIM = 3, MANY = 40000 };

static cb_features *make_features(size_t dim, const char *kernel, const char *more_options) {
    cb_options *options = make_options(more_options);
    cb_features *features = NULL;
    assert_ok(cb_options_set_word(options, "kernel", kernel));
    assert_ok(cb_features_create(dim, options, &features));
    cb_options_destroy(options);
    note_case("kernel=%s %s on %zu columns", kernel, more_options, dim);
    return features;
}

static double dot(const double *left, const double *right, size_t count) {
    return oracle_kernel("linear", 1, left, right, count);
}

static void kernels_have_their_textbook_values(void) {
    const double left[] = {1, 2}, right[] = {4, 6}; /* 5 apart */
    const double expected[] = {0.1353352832366127, 0.1353352832366127, 0.13973135019231467, 16};
    for (size_t i = 0; i < ORACLE_KERNEL_COUNT; i++) {
        cb_features *features = make_features(2, oracle_kernels[i], "bandwidth=2.5");
        double value = NAN;
        assert_ok(cb_features_kernel(features, left, right, 2, &value));
        assert_close(value, expected[i], 1e-15);
        assert_ok(cb_features_kernel(features, left, left, 2, &value));
        assert_close(value, i < 3 ? 1 : 5, 0);
        cb_features_destroy(features);
    }
}

static void a_gram_matrix_holds_the_kernel_of_each_pair(void) {
    enum { LEFT = 5, RIGHT = 531 };
    double left[LEFT * DIM], right[RIGHT * DIM], gram[LEFT * RIGHT];
    cbi_random random = make_random(1);
    fill_uniform(&random, left, COUNT(left));
    fill_uniform(&random, right, COUNT(right));
    for (size_t kernel = 0; kernel < ORACLE_KERNEL_COUNT; kernel++) {
        cb_features *features = make_features(DIM, oracle_kernels[kernel], "bandwidth=0.3");
        assert_ok(cb_features_gram(features, left, LEFT, right, RIGHT, DIM, gram));
        for (size_t i = 0; i < COUNT(gram); i++) {
            assert_close(gram[i],
                         oracle_kernel(oracle_kernels[kernel], 0.3, left + i / RIGHT * DIM,
                                       right + i % RIGHT * DIM, DIM),
                         1e-14);
        }
        assert_ok(cb_features_gram(features, NULL, 0, right, RIGHT, DIM, gram));
        assert_ok(cb_features_gram(features, left, LEFT, NULL, 0, DIM, gram));
        cb_features_destroy(features);
    }
}

/* Expanding |x - y|^2 into norms and a product would lose this distance altogether. */
static void close_rows_far_from_the_origin_keep_their_distance(void) {
    const double left = 1e12, right = 1e12 + 1;
    cb_features *features = make_features(1, "gaussian", "");
    double value = NAN;
    assert_ok(cb_features_kernel(features, &left, &right, 1, &value));
    assert_close(value, exp(-0.5), 1e-15);
    cb_features_destroy(features);
}

static double worst_error(const char *kernel, size_t dim, size_t count) {
    static double out[2 * MANY];
    char options[64];
    (void)snprintf(options, sizeof options, "bandwidth=0.6 feature_count=%zu", count);
    cb_features *features = make_features(dim, kernel, options);
    assert_int_equal(cb_features_count(features), count);
    cbi_random random = make_random(2);
    double worst = 0;
    for (size_t pair = 0; pair < 20; pair++) {
        double rows[2 * ORACLE_MAX_DIM];
        fill_uniform(&random, rows, 2 * dim);
        assert_ok(cb_features_fourier(features, rows, 2, dim, out, count));
        worst = fmax(worst, fabs(dot(out, out + count, count) -
                                 oracle_kernel(kernel, 0.6, rows, rows + dim, dim)));
    }
    cb_features_destroy(features);
    return worst;
}

/* A product of two features has a variance of at most 1, so these are four deviations. */
static void fourier_features_converge_to_each_kernel(void) {
    for (size_t kernel = 0; kernel + 1 < ORACLE_KERNEL_COUNT; kernel++) {
        for (size_t dim = 1; dim <= 7; dim += 3) {
            assert_between(worst_error(oracle_kernels[kernel], dim, 100), 0.02, 4 / sqrt(100));
            assert_between(worst_error(oracle_kernels[kernel], dim, MANY), 0, 4 / sqrt(MANY));
        }
    }
}

static void features_of_a_point_converge_to_the_product_of_two_kernels(void) {
    static double left_out[MANY], right_out[MANY];
    const double left[] = {0.1, 0.5, 0.2}, right[] = {0.4, 0.3, 0.9};
    for (size_t kernel = 0; kernel + 1 < ORACLE_KERNEL_COUNT; kernel++) {
        const char *name = oracle_kernels[kernel];
        cb_options *options = make_options("bandwidth=0.5 action_bandwidth=1 feature_count=40000");
        assert_ok(cb_options_set_word(options, "kernel", name));
        cbi_fourier_plan plan = cbi_fourier_plan_of(options, 2, 1);
        cbi_fourier fourier;
        assert_ok(cbi_fourier_init(&fourier, &plan, NULL));
        cbi_fourier_apply(&fourier, left, left_out);
        cbi_fourier_apply(&fourier, right, right_out);
        assert_close(dot(left_out, right_out, MANY),
                     oracle_kernel(name, 0.5, left, right, 2) *
                         oracle_kernel(name, 1, left + 2, right + 2, 1),
                     4 / sqrt(MANY));
        cbi_fourier_release(&fourier);
        cb_options_destroy(options);
    }
}

static void the_seed_and_the_scale_set_the_features_of_a_row_or_a_batch(void) {
    enum { FEATURES = 18 };
    const double rows[] = {0.1, 0.2, 0.3, 0.9, -4, 2};
    cb_features *usual = make_features(DIM, "gaussian", "feature_count=18 seed=1");
    cb_features *scaled = make_features(DIM, "gaussian", "feature_count=18 seed=1 feature_scale=1");
    cb_features *other = make_features(DIM, "gaussian", "feature_count=18 seed=2");
    double batch[2 * FEATURES], of_scaled[FEATURES], of_other[FEATURES];
    assert_ok(cb_features_fourier(usual, rows, 2, DIM, batch, FEATURES));
    assert_ok(cb_features_fourier(scaled, rows + DIM, 1, DIM, of_scaled, FEATURES));
    assert_ok(cb_features_fourier(other, rows + DIM, 1, DIM, of_other, FEATURES));
    for (size_t i = 0; i < FEATURES; i++) {
        assert_close(3 * batch[FEATURES + i], of_scaled[i], 1e-15); /* sqrt(2 / 18) is 1 / 3 */
        assert_true(batch[FEATURES + i] != of_other[i]);
    }
    cb_features_destroy(usual);
    cb_features_destroy(scaled);
    cb_features_destroy(other);
}

static void the_linear_kernel_has_no_fourier_features(void) {
    double row = 1, out = 0;
    cb_features *features = make_features(1, "linear", "");
    assert_int_equal(cb_features_count(features), 0);
    assert_refused(cb_features_fourier(features, &row, 1, 1, &out, 1), CB_ERROR_UNSUPPORTED,
                   "kernel=linear");
    cb_features_destroy(features);

    cb_options *options = make_options("kernel=linear feature_count=10");
    assert_refused(cb_features_create(1, options, &features), CB_ERROR_UNSUPPORTED,
                   "kernel=linear");
    assert_null(features);
    cb_space *space = make_arms(1, 2);
    cb_policy *policy = NULL;
    assert_ok(cb_options_parse(options, "features=fourier"));
    assert_refused(cb_policy_create("linucb", space, options, &policy), CB_ERROR_UNSUPPORTED,
                   "kernel=linear");
    cb_space_destroy(space);
    cb_options_destroy(options);
}

static void rows_of_no_columns_are_all_alike(void) {
    cb_features *features = make_features(0, "matern32", "feature_count=5");
    double gram[2] = {0}, out[10];
    assert_ok(cb_features_gram(features, NULL, 1, NULL, 2, 0, gram));
    assert_true(gram[0] == 1 && gram[1] == 1);
    assert_ok(cb_features_fourier(features, NULL, 2, 0, out, 5));
    assert_memory_equal(out, out + 5, 5 * sizeof *out);
    cb_features_destroy(features);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(kernels_have_their_textbook_values),
        case_test(a_gram_matrix_holds_the_kernel_of_each_pair),
        case_test(close_rows_far_from_the_origin_keep_their_distance),
        case_test(fourier_features_converge_to_each_kernel),
        case_test(features_of_a_point_converge_to_the_product_of_two_kernels),
        case_test(the_seed_and_the_scale_set_the_features_of_a_row_or_a_batch),
        case_test(the_linear_kernel_has_no_fourier_features),
        case_test(rows_of_no_columns_are_all_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
