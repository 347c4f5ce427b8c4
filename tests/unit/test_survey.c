/* A survey against streams whose variances are known. */
#include "algebra/small.h"
#include "engine/survey.h"
#include "support/check.h"

enum { DIM = 3, ARMS = 2, ROUNDS = 1000 };

static double flat(const double *context, size_t arm) {
    (void)context;
    return (double)arm;
}

static double sloped(const double *context, size_t arm) {
    return arm == 0 ? 2 * context[1] : -2 * context[1];
}

static double rippled(const double *context, size_t arm) {
    return 2 * sin(5 * context[2] + 2 * (double)arm);
}

/* Of arms played in turn, with noise of variance 1. Its findings are left in the host's units. */
static cbi_survey survey_of(double (*mean)(const double *, size_t), size_t most_atoms) {
    cb_options *options = make_options("seed=1");
    cbi_random random = make_random(1);
    cbi_tracker tracker;
    assert_ok(cbi_tracker_init(&tracker, options, DIM, 0, 0));
    cbi_tracker_set_limit(&tracker, options, ROUNDS);
    assert_ok(cbi_history_reserve(&tracker.window.rounds, ROUNDS));
    for (size_t round = 0; round < ROUNDS; round++) {
        double context[DIM];
        for (size_t j = 0; j < DIM; j++) {
            context[j] = cbi_random_normal(&random);
        }
        double reward = mean(context, round % ARMS) + cbi_random_normal(&random);
        cbi_tracker_add(&tracker, &(cbi_observation){context, reward, reward, 1, .share = 1,
                                                     .model = round % ARMS});
    }
    tracker.range = cbi_reward_range_fit(&tracker.window, &tracker.range, 1000);
    assert_ok(cbi_window_reserve_sort(&tracker.window, ARMS));
    cbi_window_sort(&tracker.window, ARMS);
    cbi_matrix rows = cbi_history_from(&tracker.window.rounds, 0);
    cbi_survey_plan plan = {.contexts = cbi_matrix_block(rows, 0, CBI_KEPT_POINT, ROUNDS, DIM),
                            .last_actions = &(cbi_scaler){0},
                            .arm_count = ARMS,
                            .layers = 1,
                            .usual_samples = ROUNDS / 2,
                            .most_atoms = most_atoms,
                            .fits = 2,
                            .learns_columns = true};
    cbi_survey survey = {0};
    assert_ok(cbi_survey_make(&survey, &(cbi_survey){0}, &tracker, plan));
    assert_close(survey.rounds, ROUNDS, 1e-9);
    for (size_t part = 0; part < CBI_VARIANCE_PARTS; part++) {
        survey.variances[part] *= tracker.range.unit * tracker.range.unit;
    }
    cbi_tracker_release(&tracker);
    cb_options_destroy(options);
    return survey;
}

static void noise_is_not_taken_for_a_slope_or_a_ripple(void **state) {
    (void)state;
    cbi_survey survey = survey_of(flat, 24);
    assert_between(survey.variances[CBI_OF_NOISE], 0.85, 1.15);
    assert_between(survey.variances[CBI_OF_SLOPES] + survey.variances[CBI_OF_CURVES], 0, 0.1);
    assert_between(survey.variances[CBI_OF_ACTION], 0.1, 2);
    assert_between(survey.mean, 0.4, 0.6);
    cbi_survey_release(&survey);
}

static void a_linear_survey_finds_the_slopes_and_their_column(void **state) {
    (void)state;
    cbi_survey survey = survey_of(sloped, 0);
    const double *roughness = survey.roughness.data;
    assert_between(survey.variances[CBI_OF_NOISE], 0.85, 1.15);
    assert_between(survey.variances[CBI_OF_SLOPES], 2, 12);
    assert_close(survey.variances[CBI_OF_CURVES], 0, 0);
    assert_true(roughness[1] > 20 * (roughness[0] + roughness[2]));
    cbi_survey_release(&survey);
}

/* The ripple's variance is 2. Bins of a column explain most of it, and not all. */
static void a_ripple_too_fast_for_the_kernel_counts_as_a_curve(void **state) {
    (void)state;
    cbi_survey survey = survey_of(rippled, 24);
    const double *roughness = survey.roughness.data;
    assert_between(survey.variances[CBI_OF_NOISE], 0.85, 1.8);
    assert_between(survey.variances[CBI_OF_CURVES], 1.2, 3);
    assert_true(roughness[2] > 20 * (roughness[0] + roughness[1]));
    cbi_survey_release(&survey);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_not_taken_for_a_slope_or_a_ripple),
        cmocka_unit_test(a_linear_survey_finds_the_slopes_and_their_column),
        cmocka_unit_test(a_ripple_too_fast_for_the_kernel_counts_as_a_curve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
