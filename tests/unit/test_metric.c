/* A kernel's metric, against the formula in engine/metric.c worked densely: gradients by central
 * differences, and the root of a matrix by Jacobi's rotations. The tuning constants are restated.
 */
#include "algebra/small.h"
#include "engine/estimator.h"
#include "engine/fit.h"
#include "policy/policy.h"
#include "support/player.h"

enum { COLUMNS = 4, ARMS = 3, SAMPLES = 64, MOST = COLUMNS + 1, ROOM = 1024 };

static const double LENGTH = 1.3, TICKS[ARMS] = {0, 0.5, 1};

typedef struct square {
    double at[MOST][MOST];
} square;

/* A fit whose last model has been trained. In training the last column may have been constant. */
typedef struct bench {
    cb_policy *policy;
    cbi_kernel_model model;
    cbi_fit fit;
    cbi_sample samples[SAMPLES];
    double contexts[SAMPLES][COLUMNS];
    cbi_scratch scratch;
    cbi_arena arena;
} bench;

/* The best action follows the sum of the first two columns, and the level follows the third. */
static cb_policy *train(bool is_joint, bool varies_last) {
    cb_space *space = NULL;
    assert_ok(is_joint ? cb_space_create_points(COLUMNS, 1, TICKS, ARMS, &space)
                       : cb_space_create_arms(COLUMNS, ARMS, &space));
    cb_policy *policy = make_policy("hkucb", space, "seed=1");
    cb_decision *decision = make_decision(policy);
    cbi_random random = make_random(1);
    for (size_t round = 0; round < 400; round++) {
        double context[COLUMNS];
        fill_uniform(&random, context, COLUMNS);
        context[COLUMNS - 1] *= varies_last;
        double gap = TICKS[round % ARMS] - (context[0] + context[1]) / 2;
        assert_ok(cb_decision_set_arm(decision, context, COLUMNS, round % ARMS));
        assert_ok(cb_policy_learn(policy, decision,
                                  cos(5 * gap) + sin(6 * context[2]) +
                                      0.05 * cbi_random_normal(&random)));
    }
    assert_ok(cb_policy_refit(policy));
    cb_decision_destroy(decision);
    return policy;
}

static void scale_sample(const bench *self, const cbi_kernel_model *model, const cbi_sample *sample,
                         double *inputs) {
    cbi_input_apply(&model->inputs[CBI_CONTEXT], sample->sides[CBI_CONTEXT], inputs, self->arena);
    cbi_input_apply(&model->inputs[CBI_ACTION], sample->sides[CBI_ACTION],
                    inputs + model->inputs[CBI_CONTEXT].dim, self->arena);
}

/* The library sums two gradients a sample, so weights of 1 and 3 are met exactly. */
static void open_bench(bench *self, bool is_joint, bool varies_last, double fresh_rounds) {
    *self = (bench){.policy = train(is_joint, varies_last)};
    const cbi_kernel_model *last =
        &((const cbi_estimator *)self->policy->learner.predictor.state)->fitted.model;
    cbi_random random = make_random(2);
    double work[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        fill_uniform(&random, self->contexts[i], COLUMNS);
        self->samples[i] = (cbi_sample){
            {self->contexts[i], &TICKS[i % ARMS]},
            is_joint ? 0 : i % ARMS,
            .weight = i % 2 ? 1 : 3,
            .at = cbi_response_at(&(cbi_likelihood){CBI_GAUSSIAN, 0, 1, .dispersion = 1}, 0)};
    }
    self->model.inputs[CBI_ACTION] = last->inputs[CBI_ACTION];
    assert_ok(cbi_input_fit(&self->model.inputs[CBI_CONTEXT],
                            (cbi_matrix){self->contexts[0], SAMPLES, COLUMNS, COLUMNS}, false, NULL,
                            work));
    assert_ok(cbi_arena_open(&self->scratch, 16 * (size_t)ROOM + cbi_kernel_model_workspace(last),
                             &self->arena));
    self->fit = (cbi_fit){&self->model,
                          last,
                          {.fresh_rounds = fresh_rounds, .learns_columns = true},
                          .samples = {self->samples, SAMPLES},
                          .rounds = fresh_rounds};
    self->fit.inputs = cbi_matrix_take_zeros(&self->arena, SAMPLES, MOST + CBI_GROUP);
    self->fit.evidence = cbi_matrix_take_zeros(&self->arena, CBI_TERMS, COLUMNS);
    for (size_t i = 0; i < SAMPLES; i++) {
        scale_sample(self, &self->model, &self->samples[i], cbi_matrix_row(self->fit.inputs, i));
    }
    for (size_t i = 0; i < CBI_TERMS * (size_t)COLUMNS; i++) {
        cbi_matrix_row(self->fit.evidence, i / COLUMNS)[i % COLUMNS] =
            2 * cbi_random_normal(&random);
    }
}

static void close_bench(bench *self) {
    cbi_input_release(&self->model.inputs[CBI_CONTEXT]);
    cbi_scratch_release(&self->scratch);
    cb_policy_destroy(self->policy);
}

static double value_of(const bench *self, size_t term, const double *weights,
                       const double *inputs) {
    const cbi_basis *basis = &self->fit.last->bases[term];
    cbi_arena arena = self->arena;
    double *features = cbi_arena_take(&arena, ROOM), sum = 0;
    cbi_basis_features(basis, inputs, features, arena);
    for (size_t i = 0; i < cbi_basis_size(basis); i++) {
        sum += weights[i] * features[i];
    }
    return sum;
}

/* The shared term's metric follows the whole score, and the effect's an arm's lead over the mean.
 */
static double followed(const bench *self, size_t term, size_t arm, const double *inputs) {
    const cbi_kernel_model *last = self->fit.last;
    double value = value_of(self, CBI_EFFECT, cbi_effect_weights(last, arm), inputs);
    if (term == CBI_SHARED) {
        return value + value_of(self, CBI_SHARED, last->common.weights.data, inputs);
    }
    for (size_t other = 0; !last->is_joint && other < ARMS; other++) {
        value -= value_of(self, CBI_EFFECT, cbi_effect_weights(last, other), inputs) / ARMS;
    }
    return value;
}

static bool is_new(const bench *self, size_t input) {
    return input == COLUMNS - 1 && self->fit.last->inputs[CBI_CONTEXT].dim < COLUMNS;
}

/* Along one of the new model's inputs. */
static double slope_at(const bench *self, size_t term, const cbi_sample *sample, size_t input) {
    const double step = 1e-5;
    const cbi_kernel_model *last = self->fit.last;
    if (is_new(self, input)) {
        return 0;
    }
    _Alignas(64) double inputs[MOST + 2 * CBI_GROUP] = {0};
    size_t place = input < COLUMNS ? input : last->inputs[CBI_CONTEXT].dim;
    scale_sample(self, last, sample, inputs);
    inputs[cbi_input_count(last)] = 1;
    inputs[place] += step;
    double above = followed(self, term, sample->arm, inputs);
    inputs[place] -= 2 * step;
    return (above - followed(self, term, sample->arm, inputs)) / (2 * step);
}

static square mean_outer_product(const bench *self, size_t term, size_t dim) {
    square outer = {0};
    double mean[MOST] = {0}, trace = 0;
    for (const cbi_sample *sample = self->samples; sample < self->samples + SAMPLES; sample++) {
        double slopes[MOST] = {0}, share = sample->weight / (2 * SAMPLES);
        for (size_t i = 0; i < dim; i++) {
            slopes[i] = slope_at(self, term, sample, i);
            mean[i] += share * slopes[i];
        }
        for (size_t i = 0; i < dim * dim; i++) {
            outer.at[i / dim][i % dim] += share * slopes[i / dim] * slopes[i % dim];
        }
    }
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j < dim && term == CBI_SHARED; j++) {
            outer.at[i][j] -= 0.9 * mean[i] * mean[j];
        }
        trace += outer.at[i][i];
    }
    outer.at[COLUMNS - 1][COLUMNS - 1] += is_new(self, COLUMNS - 1) ? trace / (double)dim : 0;
    return outer;
}

/* A B, or with `transposes` A'B. */
static square product(square a, square b, bool transposes) {
    square result = {0};
    for (size_t i = 0; i < MOST; i++) {
        for (size_t j = 0; j < MOST; j++) {
            for (size_t k = 0; k < MOST; k++) {
                result.at[i][j] += (transposes ? a.at[k][i] : a.at[i][k]) * b.at[k][j];
            }
        }
    }
    return result;
}

static square identity(void) {
    square result = {0};
    for (size_t i = 0; i < MOST; i++) {
        result.at[i][i] = 1;
    }
    return result;
}

/* The symmetric square root, over its trace. */
static square unit_root(square matrix) {
    square vectors = identity(), roots = {0};
    for (size_t turn = 0; turn < 12 * (size_t)MOST * MOST; turn++) {
        size_t p = turn / MOST % MOST, q = turn % MOST;
        if (p < q && matrix.at[p][q] != 0) {
            double angle = atan(2 * matrix.at[p][q] / (matrix.at[p][p] - matrix.at[q][q])) / 2;
            square rotation = identity();
            rotation.at[p][p] = rotation.at[q][q] = cos(angle);
            rotation.at[q][p] = sin(angle);
            rotation.at[p][q] = -sin(angle);
            matrix = product(rotation, product(matrix, rotation, false), true);
            vectors = product(rotation, vectors, true);
        }
    }
    double trace = 0;
    for (size_t i = 0; i < MOST; i++) {
        trace += sqrt(fmax(matrix.at[i][i], 0));
    }
    for (size_t i = 0; i < MOST; i++) {
        roots.at[i][i] = sqrt(fmax(matrix.at[i][i], 0)) / trace;
    }
    return product(vectors, product(roots, vectors, false), true);
}

static double trust_of(const bench *self, size_t term, size_t dim) {
    const cbi_kernel_model *last = self->fit.last;
    if (!last || !self->fit.plan.learns_columns) {
        return 0;
    }
    double rounds = self->fit.plan.fresh_rounds * (term == CBI_EFFECT ? 1 - last->noise_share : 1);
    return (1 - 2 / (4 + last->bases[term].freedom[0])) * rounds / (rounds + 6 * (double)dim);
}

/* The metric before any gradient: each side has an equal share, and each column its chance. */
static square first_metric(const bench *self, size_t term, size_t dim) {
    const double odds = 1.5 / COLUMNS;
    double chances[COLUMNS], total = 0, of_context = dim > COLUMNS ? 0.5 : 1;
    for (size_t j = 0; j < COLUMNS; j++) {
        double ratio =
            self->fit.plan.learns_columns ? exp(cbi_matrix_row(self->fit.evidence, term)[j]) : 1;
        total += chances[j] = odds * ratio / (1 + odds * ratio) + odds / 2;
    }
    square metric = {0};
    for (size_t j = 0; j < MOST; j++) {
        metric.at[j][j] = j < COLUMNS ? of_context * chances[j] / total : 1 - of_context;
    }
    return metric;
}

static square expected_metric(const bench *self, size_t term, size_t dim, bool is_diagonal) {
    double trust = trust_of(self, term, dim), norm = 0;
    square metric = first_metric(self, term, dim), learned = {0};
    if (trust > 0) {
        square outer = mean_outer_product(self, term, dim);
        double rounds =
            self->fit.rounds * (term == CBI_EFFECT ? 1 - self->fit.last->noise_share : 1);
        double power = fmin(fmax(rounds / (1e5 * (double)dim), 0.1), 0.4);
        for (size_t i = 0; i < dim; i++) {
            for (size_t j = 0; j < dim; j++) {
                learned.at[i][j] = outer.at[i][j] * pow(outer.at[i][i] * outer.at[j][j], power) *
                                   (i == j        ? 1
                                    : is_diagonal ? 0
                                                  : sqrt(trust));
            }
        }
        learned = unit_root(learned);
    }
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j < dim; j++) {
            metric.at[i][j] = trust * learned.at[i][j] + (1 - trust) * metric.at[i][j];
            for (size_t k = 0; k < SAMPLES; k++) {
                const double *inputs = cbi_matrix_row(self->fit.inputs, k);
                norm += inputs[i] * metric.at[i][j] * inputs[j] / SAMPLES;
            }
        }
    }
    for (size_t i = 0; i < dim * dim; i++) {
        metric.at[i / dim][i % dim] /= fmax(norm, dim > COLUMNS ? 1 : 0.02) * LENGTH * LENGTH;
    }
    return metric;
}

/* Compares P'P, and returns it. */
static square check_metric(const bench *self, size_t term, bool is_diagonal) {
    size_t dim = term == CBI_SHARED ? COLUMNS : cbi_input_count(&self->model);
    cbi_atom_kernel kernel = {0};
    assert_ok(cbi_metric(&self->fit, term, 0, dim, LENGTH, &kernel));
    assert_int_equal(kernel.diagonal, is_diagonal);
    square projection = {0}, expected = expected_metric(self, term, dim, is_diagonal);
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j < dim; j++) {
            const double *row =
                cbi_matrix_row(cbi_atom_kernel_projection(&kernel), is_diagonal ? 0 : i);
            projection.at[i][j] = is_diagonal && i != j ? 0 : row[j];
        }
    }
    square metric = product(projection, projection, true);
    for (size_t i = 0; i < dim * dim; i++) {
        assert_close(metric.at[i / dim][i % dim], expected.at[i / dim][i % dim], 1e-6);
    }
    cbi_atom_kernel_release(&kernel);
    return metric;
}

static void check_both_kinds_and_terms(bool varies_last, double fresh_rounds, bool is_diagonal) {
    for (int is_joint = 0; is_joint < 2; is_joint++) {
        bench self;
        open_bench(&self, is_joint, varies_last, fresh_rounds);
        assert_int_equal(is_new(&self, COLUMNS - 1), !varies_last);
        for (size_t term = 0; term < CBI_TERMS; term++) {
            note_case("%s, term %zu", is_joint ? "points" : "arms", term);
            check_metric(&self, term, is_diagonal);
        }
        close_bench(&self);
    }
}

static void few_rounds_give_a_diagonal_metric(void) {
    check_both_kinds_and_terms(true, 20, true);
}

static void many_rounds_give_a_full_metric(void) {
    check_both_kinds_and_terms(true, 400, false);
}

static void a_long_run_sharpens_the_columns(void) {
    check_both_kinds_and_terms(true, 1e5, false);
    check_both_kinds_and_terms(true, 1e7, false);
}

static void a_column_that_the_last_model_lacked_starts_as_an_average_one(void) {
    check_both_kinds_and_terms(false, 20, true);
    check_both_kinds_and_terms(false, 400, false);
}

static void with_no_last_model_it_follows_the_evidence(void) {
    bench self;
    open_bench(&self, true, true, 400);
    self.fit.last = NULL;
    check_metric(&self, CBI_SHARED, true);
    check_metric(&self, CBI_EFFECT, true);
    close_bench(&self);
}

static void with_no_relevance_the_columns_count_alike(void) {
    bench self;
    open_bench(&self, true, true, 400);
    self.fit.plan.learns_columns = false;
    square metric = check_metric(&self, CBI_EFFECT, true);
    for (size_t j = 0; j < COLUMNS; j++) {
        assert_close(metric.at[j][j], metric.at[COLUMNS][COLUMNS] / COLUMNS, 1e-12);
    }
    close_bench(&self);
}

static void the_effect_is_measured_along_the_direction_that_matters(void) {
    bench self;
    open_bench(&self, false, true, 400);
    square metric = check_metric(&self, CBI_EFFECT, false);
    double diagonal = metric.at[0][0] + metric.at[1][1], across = 2 * metric.at[0][1];
    assert_between((diagonal - across) / (diagonal + across), 0, 0.5);
    assert_between(metric.at[3][3] / diagonal, 0, 0.2);
    close_bench(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(few_rounds_give_a_diagonal_metric),
        case_test(many_rounds_give_a_full_metric),
        case_test(a_long_run_sharpens_the_columns),
        case_test(a_column_that_the_last_model_lacked_starts_as_an_average_one),
        case_test(with_no_last_model_it_follows_the_evidence),
        case_test(with_no_relevance_the_columns_count_alike),
        case_test(the_effect_is_measured_along_the_direction_that_matters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
