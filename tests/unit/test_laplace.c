/* The engine's fit and its rounds, among arms and jointly, against a dense computation that shares
 * no code with the library. */
#include <lapacke.h>
#include <string.h>

#include "engine/fit.h"
#include "support/check.h"

enum { COLUMNS = 2, ARMS = 3, ROUNDS = 120, ATOMS = 5, MOST_WEIGHTS = 40 };

static const double KERNEL_JITTER = 1e-6;

/* A round's inputs are the context's, in a joint model the action's, and then a 1. The oldest
 * rounds have a level of their own. */
typedef struct problem {
    cbi_kernel_model model;
    double columns[ROUNDS][COLUMNS + 1];
    double inputs[ROUNDS][2 * CBI_GROUP];
    cbi_sample samples[ROUNDS];
    size_t sizes[CBI_TERMS], weight_count;
} problem;

static double mean_at(cbi_likelihood_kind kind, double score) {
    return (double[]){score, 1 / (1 + exp(-score)), exp(score), exp(-score)}[kind];
}

/* The derivative of the log likelihood by the score, and the Fisher information. */
static double pull_at(cbi_likelihood_kind kind, double target, double score) {
    return kind == CBI_GAMMA ? 1 - target * exp(score) : target - mean_at(kind, score);
}

static double information_at(cbi_likelihood_kind kind, double score) {
    double mean = mean_at(kind, score);
    return (double[]){1, mean * (1 - mean), mean, 1}[kind];
}

static double draw_target(cbi_random *random, cbi_likelihood_kind kind, double score) {
    double luck = cbi_random_uniform(random), mean = mean_at(kind, score);
    return (double[]){mean + luck - 0.5, luck < mean, floor(2 * luck * mean + 0.5),
                      mean * (0.5 + luck)}[kind];
}

static void draw_samples(problem *self, cbi_random *random) {
    const cbi_likelihood *likelihood = &self->model.likelihood;
    for (size_t i = 0; i < ROUNDS; i++) {
        double *x = self->columns[i];
        size_t arm = i * ARMS / ROUNDS;
        fill_uniform(random, x, COLUMNS + 1);
        double action = self->model.is_joint ? 2 * x[COLUMNS] : (double)arm;
        double target = draw_target(random, likelihood->kind,
                                    0.5 * sin(5 * x[0]) + (x[1] - 0.5) * (action - 1));
        self->samples[i] = (cbi_sample){{x, x + COLUMNS},
                                        .arm = self->model.is_joint ? 0 : arm,
                                        .epoch = i % 5 == 0,
                                        .reward = likelihood->offset + likelihood->unit * target,
                                        .weight = (double)(1 + i % 3),
                                        .offset = 0.2 * cbi_random_uniform(random)};
    }
    cbi_samples_level((cbi_samples){self->samples, ROUNDS}, likelihood, false);
}

static void find_inputs(problem *self) {
    cbi_input *sides = self->model.inputs;
    cbi_scratch scratch = {0};
    cbi_arena arena = {0};
    assert_ok(cbi_arena_open(&scratch, 1024, &arena));
    for (size_t side = 0; side < (self->model.is_joint ? 2 : 1); side++) {
        cbi_matrix rows = {self->columns[0] + side * COLUMNS, ROUNDS, side ? 1 : COLUMNS,
                           COLUMNS + 1};
        assert_ok(cbi_input_fit(&sides[side], rows, side, NULL, cbi_arena_take(&arena, ROUNDS)));
        for (size_t i = 0; i < ROUNDS; i++) {
            cbi_input_apply(&sides[side], cbi_matrix_row(rows, i), self->inputs[i] + side * COLUMNS,
                            arena);
            self->inputs[i][cbi_input_count(&self->model)] = 1;
        }
    }
    cbi_scratch_release(&scratch);
}

static void draw_kernel(cbi_atom_kernel *kernel, size_t first, size_t dim, cbi_random *random) {
    assert_ok(cbi_atom_kernel_init(kernel, first, dim, false));
    assert_ok(cbi_cloud_reserve(&kernel->atoms, ATOMS));
    for (size_t i = 0; i < dim; i++) {
        fill_uniform(random, cbi_matrix_row(cbi_atom_kernel_projection(kernel), i), dim);
    }
    for (size_t i = 0; i < ATOMS; i++) {
        double atom[CBI_GROUP] = {0.7 * (double)i - 1.4};
        fill_uniform(random, atom + 1, dim - 1);
        cbi_cloud_append(&kernel->atoms, atom);
    }
}

/* Each column is multiplied by the 1, or in a joint effect by the action; and so is the 1. */
static void draw_basis(problem *self, size_t term, cbi_random *random) {
    cbi_basis *basis = &self->model.bases[term];
    bool has_action = self->model.is_joint && term == CBI_EFFECT;
    size_t one = cbi_input_count(&self->model), factor = has_action ? COLUMNS : one;
    assert_ok(cbi_basis_reserve(basis, COLUMNS + 1, CBI_PRIOR_COLUMNS + COLUMNS));
    draw_kernel(&basis->kernels[0], 0, COLUMNS + has_action, random);
    if (has_action) {
        draw_kernel(&basis->kernels[1], COLUMNS, 1, random);
    }
    basis->products[basis->product_count++] =
        (cbi_factor_pair){one, factor, has_action ? CBI_PRIOR_ACTION : CBI_PRIOR_CONSTANT};
    for (size_t j = 0; j < COLUMNS; j++) {
        basis->products[basis->product_count++] =
            (cbi_factor_pair){j, factor, CBI_PRIOR_COLUMNS + j};
    }
    for (size_t i = 0; i < basis->prior_count; i++) {
        basis->variances.data[i] = 0.2 + cbi_random_uniform(random);
    }
    self->sizes[term] = cbi_basis_size(basis);
}

/* Without variety the variances and the noise stay, and each fit goes on from the last's scores. */
static void fit_problem(problem *self, size_t index) {
    cbi_likelihood_kind kind = (cbi_likelihood_kind)(index / 2);
    cbi_random random = make_random(index);
    note_case("likelihood %d, %s", (int)kind, index % 2 ? "joint" : "among arms");
    memset(self, 0, sizeof *self);
    assert_ok(cbi_kernel_model_init(&self->model, index % 2 ? 0 : ARMS, NULL));
    self->model.likelihood =
        (cbi_likelihood){kind, 3, kind == CBI_GAMMA ? -2 : 2, .dispersion = 0.7};
    self->model.tilt = index % 2 ? -0.1 : 0;
    draw_samples(self, &random);
    find_inputs(self);
    for (size_t term = 0; term < CBI_TERMS; term++) {
        draw_basis(self, term, &random);
    }
    self->weight_count = 1 + self->sizes[0] + (index % 2 ? 1 : ARMS) * self->sizes[1];
    cbi_fit fit = {&self->model, .samples = {self->samples, ROUNDS}, .rounds = ROUNDS,
                   .inputs = {self->inputs[0], ROUNDS, cbi_input_count(&self->model) + 1,
                              COUNT(self->inputs[0])}};
    for (int i = 0; i < 25; i++) {
        for (bool is_solved = false; !is_solved;) {
            assert_ok(cbi_laplace(&fit, &is_solved));
        }
        cbi_laplace_release(&fit);
    }
}

/* ---- The dense model: the shared weights, each arm's or the joint ones, and the old level ---- */

typedef struct dense {
    double prior[MOST_WEIGHTS][MOST_WEIGHTS], precision[MOST_WEIGHTS][MOST_WEIGHTS];
    double covariance[MOST_WEIGHTS][MOST_WEIGHTS], weights[MOST_WEIGHTS];
} dense;

static double dot(const double *x, const double *y, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += x[i] * y[i];
    }
    return total;
}

static double kernel_at(const cbi_atom_kernel *kernel, const double *point, size_t index) {
    double atom[CBI_GROUP], square = 0;
    cbi_cloud_get(&kernel->atoms, index, atom);
    for (size_t j = 0; j < kernel->atoms.dim; j++) {
        square += (point[j] - atom[j]) * (point[j] - atom[j]);
    }
    return (1 + sqrt(3 * square)) * exp(-sqrt(3 * square));
}

static void find_features(const cbi_basis *basis, const double *inputs, double *features) {
    for (const cbi_atom_kernel *kernel = basis->kernels; kernel < basis->kernels + 2; kernel++) {
        double point[CBI_GROUP];
        for (size_t i = 0; i < kernel->atoms.dim; i++) {
            point[i] = dot(cbi_matrix_row(cbi_atom_kernel_projection(kernel), i),
                           inputs + kernel->first, kernel->atoms.dim);
        }
        for (size_t i = 0; i < kernel->atoms.count; i++) {
            *features++ = kernel_at(kernel, point, i);
        }
    }
    for (size_t i = 0; i < basis->product_count; i++) {
        features[i] = inputs[basis->products[i].first] * inputs[basis->products[i].second];
    }
}

static size_t effect_place(const problem *given, size_t arm) {
    return given->sizes[CBI_SHARED] + arm * given->sizes[CBI_EFFECT];
}

/* Returns the part of the sample's score that has no weights. */
static double find_row(const problem *given, size_t index, double *row) {
    const cbi_sample *sample = &given->samples[index];
    const double *inputs = given->inputs[index];
    memset(row, 0, MOST_WEIGHTS * sizeof *row);
    find_features(&given->model.bases[CBI_SHARED], inputs, row);
    find_features(&given->model.bases[CBI_EFFECT], inputs, row + effect_place(given, sample->arm));
    row[given->weight_count - 1] = (double)sample->epoch;
    return sample->offset + given->model.tilt * inputs[COLUMNS];
}

static void add_prior(dense *self, const cbi_basis *basis, size_t at) {
    for (size_t k = 0; k < CBI_KERNELS; at += basis->kernels[k++].atoms.count) {
        for (size_t i = 0; i < basis->kernels[k].atoms.count; i++) {
            double atom[CBI_GROUP];
            cbi_cloud_get(&basis->kernels[k].atoms, i, atom);
            for (size_t j = 0; j < ATOMS; j++) {
                self->prior[at + i][at + j] =
                    (kernel_at(&basis->kernels[k], atom, j) + (i == j) * KERNEL_JITTER) /
                    basis->variances.data[k];
            }
        }
    }
    for (size_t i = 0; i < basis->product_count; i++) {
        self->prior[at + i][at + i] = 1 / basis->variances.data[basis->products[i].prior];
    }
}

/* Of the square of the precision that starts at `first`. */
static void invert(dense *self, size_t first, size_t size) {
    lapack_int pivots[MOST_WEIGHTS], order = (lapack_int)size;
    double *square = &self->covariance[first][first];
    memcpy(self->covariance, self->precision, sizeof self->precision);
    assert_int_equal(LAPACKE_dgetrf(LAPACK_ROW_MAJOR, order, order, square, MOST_WEIGHTS, pivots),
                     0);
    assert_int_equal(LAPACKE_dgetri(LAPACK_ROW_MAJOR, order, square, MOST_WEIGHTS, pivots), 0);
}

static void take_step(dense *self, const problem *given) {
    const cbi_likelihood *likelihood = &given->model.likelihood;
    size_t count = given->weight_count;
    double slope[MOST_WEIGHTS] = {0}, row[MOST_WEIGHTS];
    memcpy(self->precision, self->prior, sizeof self->prior);
    for (size_t k = 0; k < ROUNDS; k++) {
        const cbi_sample *sample = &given->samples[k];
        double score = find_row(given, k, row);
        score += dot(row, self->weights, count);
        double target = (sample->reward - likelihood->offset) / likelihood->unit;
        double pull = pull_at(likelihood->kind, target, score);
        /* A sure mistake is given the curvature that bounds its step. */
        double longest = (double[]){INFINITY, 5, 2, 2}[likelihood->kind];
        double curvature = fmax(information_at(likelihood->kind, score), fabs(pull) / longest);
        for (size_t i = 0; i < count; i++) {
            double scaled = sample->weight / likelihood->dispersion * row[i];
            slope[i] += scaled * pull;
            for (size_t j = 0; j < count; j++) {
                self->precision[i][j] += scaled * curvature * row[j];
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        slope[i] -= dot(self->prior[i], self->weights, count);
    }
    invert(self, 0, count);
    for (size_t i = 0; i < count; i++) {
        self->weights[i] += dot(self->covariance[i], slope, count);
    }
}

static void solve(dense *self, const problem *given) {
    const cbi_basis *bases = given->model.bases;
    size_t level = given->weight_count - 1;
    memset(self, 0, sizeof *self);
    add_prior(self, &bases[CBI_SHARED], 0);
    for (size_t arm = 0; effect_place(given, arm) < level; arm++) {
        add_prior(self, &bases[CBI_EFFECT], effect_place(given, arm));
    }
    self->prior[level][level] = 1 / bases[CBI_SHARED].variances.data[CBI_PRIOR_CONSTANT];
    for (int step = 0; step < 30; step++) {
        take_step(self, given);
    }
}

/* Of the part of a score that some weights give, were all the others known. */
static double conditional_variance(dense *self, size_t first, size_t size, const double *row) {
    double total = 0;
    invert(self, first, size);
    for (size_t i = first; i < first + size; i++) {
        total += row[i] * dot(&self->covariance[i][first], row + first, size);
    }
    return total;
}

/* ---- The library's, by the path that a round takes ---- */

typedef struct belief {
    double score, variances[2]; /* of the common weights' part, and of an arm's */
    double for_choosing;
} belief;

/* A target that is not NaN is then learned. */
static belief believe(cbi_kernel_model *model, const cbi_sample *sample, double target) {
    cbi_scratch scratch = {0};
    cbi_arena arena = {0};
    assert_ok(cbi_arena_open(&scratch, cbi_kernel_model_workspace(model), &arena));
    cbi_view view = cbi_view_take(model, &arena);
    cbi_view_context(model, &view, sample->sides[CBI_CONTEXT], arena);
    if (model->is_joint) {
        cbi_view_action(model, &view, sample->sides[CBI_ACTION], arena);
    }
    double for_choosing = cbi_view_variance(model, &view, sample->arm, arena);
    cbi_lesson lesson = cbi_lesson_open(model, &view, sample->arm, 0, &arena);
    belief found = {view.shared + cbi_view_effect(model, &view, sample->arm),
                    {lesson.variances[0], lesson.variances[1]},
                    for_choosing};
    if (!isnan(target)) {
        cbi_kernel_model_learn(model, &lesson,
                               cbi_likelihood_update(&model->likelihood, target, sample->weight,
                                                     found.score, lesson.variance),
                               arena);
    }
    cbi_scratch_release(&scratch);
    return found;
}

static void assert_near(double actual, double expected) {
    assert_close(actual, expected, 1e-5 * (fabs(expected) + 0.01));
}

static void the_fit_is_the_posteriors_mode_and_curvature(void) {
    static problem given;
    static dense oracle;
    for (size_t index = 0; index <= 2 * CBI_GAMMA + 1; index++) {
        fit_problem(&given, index);
        solve(&oracle, &given);
        size_t level = given.weight_count - 1;
        bool is_joint = given.model.is_joint;
        for (size_t i = 0; i < ROUNDS; i += 3) {
            const cbi_sample *sample = &given.samples[i];
            double row[MOST_WEIGHTS], fixed = find_row(&given, i, row);
            belief found = believe(&given.model, sample, NAN);
            assert_near(sample->score, fixed + dot(row, oracle.weights, level + 1));
            assert_near(found.score, fixed - sample->offset + dot(row, oracle.weights, level));
            assert_near(found.variances[0],
                        conditional_variance(&oracle, 0, is_joint ? level : given.sizes[0], row));
            assert_near(found.for_choosing,
                        is_joint ? found.variances[0]
                                 : conditional_variance(&oracle, effect_place(&given, sample->arm),
                                                        given.sizes[CBI_EFFECT], row));
        }
        cbi_kernel_model_release(&given.model);
    }
}

/* The new score is where the prior's pull balances the reward's. With c the curvature there, a part
 * with variance v loses v^2 / (1 / c + the sum of both variances). */
static void a_round_moves_its_score_to_the_posteriors_mode(void) {
    static problem given;
    for (size_t index = 0; index <= 2 * CBI_GAMMA + 1; index++) {
        fit_problem(&given, index);
        cbi_likelihood_kind kind = given.model.likelihood.kind;
        for (size_t i = 0; i < ROUNDS; i += 7) {
            const cbi_sample *round = &given.samples[i];
            double target = i % 2 ? 1 : 0.1;
            belief before = believe(&given.model, round, target);
            belief after = believe(&given.model, round, NAN);
            double precision = round->weight / given.model.likelihood.dispersion;
            double curvature = precision * information_at(kind, after.score);
            double both = before.variances[0] + before.variances[1];
            assert_close(after.score - before.score,
                         both * precision * pull_at(kind, target, after.score), 1e-4);
            for (size_t part = 0; part < 2; part++) {
                double own = before.variances[part];
                assert_close(after.variances[part], own - own * own / (1 / curvature + both),
                             1e-3 * own);
            }
        }
        cbi_kernel_model_release(&given.model);
    }
}

/* The mode is found by bisection, for priors from sure to vague and rounds from light to heavy. */
static void each_likelihoods_step_ends_at_the_mode(void) {
    cbi_random random = make_random(1);
    for (size_t i = 0; i < 4000; i++) {
        cbi_likelihood likelihood = {(cbi_likelihood_kind)(i % 4), 0, i % 4 == CBI_GAMMA ? -1 : 1,
                                     .dispersion = 0.5};
        double score = 3 * cbi_random_normal(&random), low = score - 60, high = score + 60;
        double target = draw_target(&random, likelihood.kind, 2 * cbi_random_normal(&random));
        double variance = exp(3 * cbi_random_normal(&random) - 2);
        double weight = exp(2 * cbi_random_normal(&random));
        note_case("likelihood %zu, target %g, weight %g, prior %g and %g", i % 4, target, weight,
                  score, variance);
        while (high - low > 1e-10) {
            double middle = (low + high) / 2;
            bool rises =
                2 * weight * pull_at(likelihood.kind, target, middle) > (middle - score) / variance;
            *(rises ? &low : &high) = middle;
        }
        cbi_likelihood_step step =
            cbi_likelihood_update(&likelihood, target, weight, score, variance);
        double curvature = 2 * weight * information_at(likelihood.kind, low);
        assert_close(score + variance * step.pull, low, 1e-5);
        assert_close(step.curvature, curvature, 2e-3 * curvature);
    }
}

static void the_gradient_of_a_term_is_that_of_its_value(void) {
    static problem given;
    fit_problem(&given, 1);
    const cbi_basis *basis = &given.model.bases[CBI_EFFECT];
    const double *weights = cbi_effect_weights(&given.model, 0);
    cbi_scratch scratch = {0};
    cbi_arena arena = {0};
    assert_ok(cbi_arena_open(&scratch, cbi_basis_workspace(basis), &arena));
    for (size_t i = 0; i < ROUNDS; i += 11) {
        double gradient[CBI_GROUP] = {0}, *inputs = given.inputs[i];
        cbi_basis_add_gradient(basis, inputs, weights, gradient, arena);
        for (size_t j = 0; j <= COLUMNS; j++) {
            double features[MOST_WEIGHTS], values[2];
            for (size_t k = 0; k < 2; k++) {
                inputs[j] += k ? 2e-6 : -1e-6;
                find_features(basis, inputs, features);
                values[k] = dot(weights, features, given.sizes[CBI_EFFECT]);
            }
            assert_close(gradient[j], (values[1] - values[0]) / 2e-6, 1e-4);
        }
    }
    cbi_scratch_release(&scratch);
    cbi_kernel_model_release(&given.model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(the_fit_is_the_posteriors_mode_and_curvature),
        case_test(a_round_moves_its_score_to_the_posteriors_mode),
        case_test(each_likelihoods_step_ends_at_the_mode),
        case_test(the_gradient_of_a_term_is_that_of_its_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
