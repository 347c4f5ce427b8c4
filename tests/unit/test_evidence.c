/* With every sample a landmark the evidence is exact, so it must match a dense likelihood. */
#include <lapacke.h>
#include <stdlib.h>

#include "published/adapter/evidence.h"
#include "support/check.h"

enum { ROWS = 24, CONTEXT_DIM = 3, WIDTH = CBI_SAMPLE_POINT + CONTEXT_DIM + 1 };

/* The parameters, then the squared relevance of each column, then the prior mean. */
enum { FIRST_COLUMN = CBI_PARAMETER_COUNT, MEAN = FIRST_COLUMN + CONTEXT_DIM, KNOB_COUNT };

static const double STEP = 1e-4;

typedef struct problem {
    cbi_model_settings settings;
    double samples[ROWS][WIDTH];
} problem;

static double profile(cbi_kernel_kind kind, double square, double length) {
    double r = sqrt(square) / length;
    if (kind == CBI_KERNEL_MATERN32) {
        return (1 + sqrt(3) * r) * exp(-sqrt(3) * r);
    }
    return exp(kind == CBI_KERNEL_GAUSSIAN ? -r * r / 2 : -r);
}

/* Each parameter is multiplied by its factor. */
static double covariance(const problem *given, const double *factors, size_t i, size_t j) {
    const cbi_model_settings *settings = &given->settings;
    const cbi_kernel *kernel = &settings->context_kernel;
    const double *x = given->samples[i] + CBI_SAMPLE_POINT;
    const double *z = given->samples[j] + CBI_SAMPLE_POINT;
    double dot = 0;
    double square = 0;
    for (size_t c = 0; c < CONTEXT_DIM; c++) {
        dot += factors[FIRST_COLUMN + c] * x[c] * z[c];
        square += factors[FIRST_COLUMN + c] * pow(x[c] - z[c], 2);
    }
    double value = factors[CBI_BIAS] * kernel->bias + factors[CBI_TREND] * kernel->trend * dot +
                   factors[CBI_AMPLITUDE] * kernel->amplitude *
                       profile(kernel->kind, square, factors[CBI_BANDWIDTH] * kernel->bandwidth);
    if (settings->action_dim > 0 && !settings->ops->has_atoms) {
        value *= 1 + x[CONTEXT_DIM] * z[CONTEXT_DIM];
    } else if (settings->action_dim > 0) {
        value *= profile(kernel->kind, pow(x[CONTEXT_DIM] - z[CONTEXT_DIM], 2),
                         factors[CBI_ACTION_BANDWIDTH] * settings->action_kernel.bandwidth);
    }
    return value / settings->lambda + (i == j ? factors[CBI_NOISE] : 0);
}

/* Twice the log likelihood, with one knob turned. */
static double likelihood(const problem *given, size_t knob, double turn) {
    double factors[KNOB_COUNT];
    for (size_t i = 0; i < KNOB_COUNT; i++) {
        factors[i] = i == knob ? exp(turn) : 1;
    }
    double matrix[ROWS * ROWS];
    double rewards[ROWS];
    double solved[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        rewards[i] = solved[i] = given->samples[i][CBI_SAMPLE_REWARD] - log(factors[MEAN]);
        for (size_t j = 0; j < ROWS; j++) {
            matrix[i * ROWS + j] = covariance(given, factors, i, j);
        }
    }
    assert_int_equal(LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', ROWS, 1, matrix, ROWS, solved, ROWS), 0);
    double total = 0;
    for (size_t i = 0; i < ROWS; i++) {
        total -= rewards[i] * solved[i] + 2 * log(matrix[i * ROWS + i]);
    }
    return total;
}

static problem make_problem(const cbi_model_ops *ops, cbi_kernel_kind kernel, size_t action_dim) {
    bool linear = !ops->has_atoms;
    problem made = {
        .settings = {.ops = ops,
                     .adapts = true,
                     .context_dim = CONTEXT_DIM,
                     .action_dim = action_dim,
                     .context_kernel = {kernel, 1.3, .amplitude = linear ? 0 : 0.6, .trend = 0.1,
                                        .bias = 0.2},
                     .action_kernel = cbi_plain_kernel(kernel, 0.8),
                     .lambda = 0.3,
                     .feature_count = linear ? (CONTEXT_DIM + 1) * (action_dim + 1) : 0}};
    cbi_random random = make_random(7);
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j < WIDTH; j++) {
            made.samples[i][j] = cbi_random_normal(&random);
        }
        made.samples[i][CBI_SAMPLE_REWARD] += 1 + 3 * sin(made.samples[i][CBI_SAMPLE_POINT]);
        made.samples[i][CBI_SAMPLE_WEIGHT] = 1;
    }
    return made;
}

static void check_slopes(problem given) {
    double slopes[KNOB_COUNT] = {0};
    cbi_evidence evidence = {.column_slopes = slopes + FIRST_COLUMN};
    cbi_scratch scratch = {0};
    assert_ok(cbi_scratch_reserve(&scratch, cbi_evidence_workspace(&given.settings, ROWS)));
    cbi_evidence_add(&evidence, &given.settings, (cbi_matrix){given.samples[0], ROWS, WIDTH, WIDTH},
                     ROWS, cbi_arena_of(&scratch));
    cbi_scratch_release(&scratch);
    cbi_copy(slopes, evidence.slope, CBI_PARAMETER_COUNT);
    slopes[MEAN] = 2 * evidence.mean_slope;
    for (size_t knob = 0; knob < KNOB_COUNT; knob++) {
        double expected =
            (likelihood(&given, knob, STEP) - likelihood(&given, knob, -STEP)) / (2 * STEP);
        assert_close(slopes[knob], expected, 2e-3);
    }
    double bend = 2 * likelihood(&given, MEAN, 0) - likelihood(&given, MEAN, 1) -
                  likelihood(&given, MEAN, -1);
    assert_close(evidence.mean_information, bend / 2, 1e-3);

    /* All the variances together scale C, so their information is y'C^-1 y: their slope, plus n. */
    double information = 0;
    double slope = 0;
    for (size_t i = 0; i <= CBI_NOISE; i++) {
        slope += slopes[i];
        for (size_t j = 0; j <= CBI_NOISE; j++) {
            information += evidence.information[i][j];
        }
    }
    assert_close(information, slope + ROWS, 1e-3);
}

static void slopes_match_a_dense_likelihood_for_every_kernel(void **state) {
    (void)state;
    const cbi_kernel_kind kernels[] = {CBI_KERNEL_GAUSSIAN, CBI_KERNEL_EXPONENTIAL,
                                       CBI_KERNEL_MATERN32};
    for (size_t i = 0; i < 2 * COUNT(kernels); i++) {
        check_slopes(make_problem(&cbi_nystrom_model, kernels[i / 2], i % 2));
    }
}

static void slopes_match_a_dense_likelihood_for_raw_features(void **state) {
    (void)state;
    check_slopes(make_problem(&cbi_linear_model, CBI_KERNEL_GAUSSIAN, 0));
    check_slopes(make_problem(&cbi_linear_model, CBI_KERNEL_GAUSSIAN, 1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slopes_match_a_dense_likelihood_for_every_kernel),
        cmocka_unit_test(slopes_match_a_dense_likelihood_for_raw_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
