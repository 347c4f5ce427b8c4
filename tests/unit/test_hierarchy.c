/* The hierarchy's fit, its rounds and its metric, each against a dense
 * computation that shares no code with the library. */
#include <lapacke.h>
#include <string.h>

#include "support/check.h"
#include "tune/constants.h"
#include "tune/hierarchy_fit.h"
#include "tune/laplace.h"
#include "tune/metric.h"

enum {
    DIM = 3,
    ARMS = 3,
    ROUNDS = 120,
    ATOMS = 13,
    SIZE = ATOMS + DIM + 1,
    ALL = (ARMS + 1) * SIZE
};

/* A model whose terms both have atoms, and the samples that it was fitted to. */
typedef struct problem {
    double contexts[ROUNDS][DIM];
    cbi_sample items[ROUNDS];
    cbi_hierarchy model;
} problem;

static cbi_samples samples_of(problem *self) {
    return (cbi_samples){self->items, ROUNDS};
}

static void draw_samples(problem *self, cbi_likelihood_kind kind) {
    cbi_random random = make_random(kind);
    for (size_t i = 0; i < ROUNDS; i++) {
        double *x = self->contexts[i];
        size_t arm = i * ARMS / ROUNDS;
        fill_uniform(&random, x, DIM);
        double score = 2 * sin(5 * x[0]) + 3 * (x[1] - x[2]) * ((double)arm - 1);
        double reward = kind == CBI_GAUSSIAN ? score + 0.3 * cbi_random_normal(&random)
                                             : cbi_random_uniform(&random) < 1 / (1 + exp(-score));
        self->items[i] = (cbi_sample){x,
                                      arm,
                                      reward,
                                      (double)(1 + i % 3),
                                      .target = reward,
                                      .mean = kind == CBI_GAUSSIAN ? 0 : 0.5};
    }
}

static void start_model(problem *self, cbi_likelihood_kind kind) {
    double workspace[ROUNDS];
    assert_ok(cbi_hierarchy_init(&self->model, DIM, ARMS));
    cbi_scaler_fit(&self->model.scaler, 0, DIM, (double *)self->contexts, ROUNDS, DIM, workspace);
    self->model.likelihood = (cbi_likelihood){kind, 0, 1, 1};
}

static void fit_problem(problem *self, cbi_likelihood_kind kind) {
    draw_samples(self, kind);
    start_model(self, kind);
    for (int i = 0; i < 3; i++) {
        cbi_hierarchy last = self->model;
        last.terms[CBI_SHARED].freedom = 1;
        last.noise_share = 0;
        start_model(self, kind);
        assert_ok(
            cbi_hierarchy_fit(&self->model, &last, samples_of(self),
                              (cbi_fit_plan){ATOMS, ARMS, 1000, kind == CBI_BERNOULLI, i == 0}));
        cbi_hierarchy_release(&last);
        draw_samples(self, kind);
    }
    for (size_t role = 0; role < CBI_TERMS; role++) {
        assert_int_equal(cbi_kernel_basis_size(&self->model.terms[role].basis), SIZE);
        assert_false(self->model.terms[role].basis.diagonal);
    }
}

/* ---- The dense model: the shared weights, and then each arm's ---- */

static double kernel_at(const cbi_kernel_basis *basis, const double *point, size_t index) {
    double atom[DIM], square = 0;
    cbi_cloud_get(&basis->atoms, index, atom);
    for (size_t j = 0; j < DIM; j++) {
        square += (point[j] - atom[j]) * (point[j] - atom[j]);
    }
    return (1 + sqrt(3 * square)) * exp(-sqrt(3 * square));
}

static void term_features(const cbi_kernel_basis *basis, const double *scaled, double *features) {
    double *point = features + ATOMS;
    for (size_t i = 0; i < DIM; i++) {
        point[i] = 0;
        for (size_t j = 0; j < DIM; j++) {
            point[i] += cbi_matrix_row(cbi_kernel_basis_projection(basis), i)[j] *
                        scaled[basis->columns[j]];
        }
    }
    for (size_t i = 0; i < ATOMS; i++) {
        features[i] = kernel_at(basis, point, i);
    }
    features[SIZE - 1] = 1;
}

static void joint_features(const cbi_hierarchy *model, const cbi_sample *sample, double *row) {
    double scaled[DIM];
    cbi_scaler_apply(&model->scaler, sample->context, scaled);
    memset(row, 0, ALL * sizeof *row);
    term_features(&model->terms[CBI_SHARED].basis, scaled, row);
    term_features(&model->terms[CBI_DIFFERENCES].basis, scaled, row + (1 + sample->arm) * SIZE);
}

static double dot(const double *x, const double *y, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += x[i] * y[i];
    }
    return total;
}

static cbi_part part_of(size_t feature) {
    return feature % SIZE < ATOMS      ? CBI_PART_KERNEL
           : feature % SIZE < SIZE - 1 ? CBI_PART_TREND
                                       : CBI_PART_CONSTANT;
}

typedef struct dense {
    double prior[ALL][ALL], precision[ALL][ALL], covariance[ALL][ALL];
    double weights[ALL];
} dense;

static void set_prior(dense *self, const cbi_hierarchy *model) {
    memset(self, 0, sizeof *self);
    for (size_t i = 0; i < ALL; i++) {
        const cbi_term *term = &model->terms[i < SIZE ? CBI_SHARED : CBI_DIFFERENCES];
        double variance = term->variances[part_of(i)], atom[DIM];
        self->prior[i][i] = 1 / variance;
        for (size_t j = 0; part_of(i) == CBI_PART_KERNEL && j < ATOMS; j++) {
            cbi_cloud_get(&term->basis.atoms, i % SIZE, atom);
            self->prior[i][i - i % SIZE + j] =
                (kernel_at(&term->basis, atom, j) + (j == i % SIZE ? CBI_KERNEL_JITTER : 0)) /
                variance;
        }
    }
}

static void invert(double *matrix, int size, int stride) {
    lapack_int pivots[ALL];
    assert_int_equal(LAPACKE_dgetrf(LAPACK_ROW_MAJOR, size, size, matrix, stride, pivots), 0);
    assert_int_equal(LAPACKE_dgetri(LAPACK_ROW_MAJOR, size, matrix, stride, pivots), 0);
}

static void take_dense_step(dense *self, const problem *given) {
    const cbi_likelihood *likelihood = &given->model.likelihood;
    double slope[ALL], row[ALL];
    memcpy(self->precision, self->prior, sizeof self->prior);
    for (size_t i = 0; i < ALL; i++) {
        slope[i] = -dot(self->prior[i], self->weights, ALL);
    }
    for (const cbi_sample *sample = given->items; sample < given->items + ROUNDS; sample++) {
        joint_features(&given->model, sample, row);
        double mean = dot(row, self->weights, ALL), curvature = 1;
        if (likelihood->kind == CBI_BERNOULLI) {
            mean = 1 / (1 + exp(-mean));
            curvature = fmax(mean * (1 - mean), CBI_LEAST_SLOPE * fabs(sample->reward - mean));
        }
        for (size_t i = 0; i < ALL; i++) {
            double scaled = sample->weight / likelihood->dispersion * row[i];
            slope[i] += scaled * (sample->reward - mean);
            for (size_t j = 0; j < ALL; j++) {
                self->precision[i][j] += scaled * curvature * row[j];
            }
        }
    }
    memcpy(self->covariance, self->precision, sizeof self->prior);
    invert((double *)self->covariance, ALL, ALL);
    for (size_t i = 0; i < ALL; i++) {
        self->weights[i] += dot(self->covariance[i], slope, ALL);
    }
}

/* Of one block of weights, given the others. */
static double conditional_variance(const dense *self, size_t block, const double *row) {
    double square[SIZE * SIZE], total = 0;
    for (size_t i = 0; i < SIZE; i++) {
        memcpy(square + i * SIZE, &self->precision[block * SIZE + i][block * SIZE],
               SIZE * sizeof *square);
    }
    invert(square, SIZE, SIZE);
    for (size_t i = 0; i < SIZE; i++) {
        total += row[block * SIZE + i] * dot(square + i * SIZE, row + block * SIZE, SIZE);
    }
    return total;
}

/* The library's score, and each term's variance, by the path that a round takes. */
typedef struct belief {
    double score, variances[CBI_TERMS];
} belief;

static belief believe(cbi_hierarchy *model, const cbi_sample *sample, bool then_learns) {
    cbi_scratch scratch = {0};
    cbi_arena arena;
    assert_ok(cbi_arena_open(&scratch, cbi_hierarchy_workspace(model), &arena));
    cbi_view view = cbi_hierarchy_view(model, sample->context, &arena);
    belief found = {cbi_hierarchy_score(model, &view, sample->arm),
                    {cbi_hierarchy_variance(model, &view, CBI_SHARED, 0, arena),
                     cbi_hierarchy_variance(model, &view, CBI_DIFFERENCES, sample->arm, arena)}};
    if (then_learns) {
        cbi_hierarchy_learn(model, &view, sample->arm, sample->reward, sample->weight, arena);
    }
    cbi_scratch_release(&scratch);
    return found;
}

static void assert_near(double actual, double expected) {
    assert_close(actual, expected, 1e-5 * (fabs(expected) + 0.01));
}

static void assert_same_evidence(const cbi_laplace *fit, const dense *oracle) {
    cbi_term_evidence expected[CBI_TERMS] = {0};
    for (size_t i = 0; i < ALL; i++) {
        cbi_term_evidence *own = &expected[i < SIZE ? CBI_SHARED : CBI_DIFFERENCES];
        own->freedom[part_of(i)] += 1 - dot(oracle->covariance[i], oracle->prior[i], ALL);
        own->norms[part_of(i)] += oracle->weights[i] * dot(oracle->prior[i], oracle->weights, ALL);
    }
    for (size_t role = 0; role < CBI_TERMS; role++) {
        for (size_t part = 0; part < CBI_PARTS; part++) {
            assert_near(fit->evidence[role].freedom[part], expected[role].freedom[part]);
            assert_near(fit->evidence[role].norms[part], expected[role].norms[part]);
        }
    }
}

static void the_fit_is_the_joint_posteriors_mode_and_curvature(void) {
    static problem given;
    static dense oracle;
    for (cbi_likelihood_kind kind = CBI_GAUSSIAN; kind <= CBI_BERNOULLI; kind++) {
        note_case("likelihood %d", (int)kind);
        fit_problem(&given, kind);
        cbi_laplace fit;
        assert_ok(cbi_laplace_open(&fit, &given.model, samples_of(&given)));
        set_prior(&oracle, &given.model);
        for (int step = 0; step < (kind == CBI_GAUSSIAN ? 1 : 30); step++) {
            assert_true(cbi_laplace_solve(&fit));
            take_dense_step(&oracle, &given);
        }
        assert_same_evidence(&fit, &oracle);
        for (const cbi_sample *sample = given.items; sample < given.items + ROUNDS; sample++) {
            double row[ALL];
            joint_features(&given.model, sample, row);
            belief found = believe(&given.model, sample, false);
            assert_near(sample->score, dot(row, oracle.weights, ALL));
            assert_near(found.score, dot(row, oracle.weights, ALL));
            assert_near(found.variances[CBI_SHARED], conditional_variance(&oracle, 0, row));
            assert_near(found.variances[CBI_DIFFERENCES],
                        conditional_variance(&oracle, 1 + sample->arm, row));
        }
        cbi_scratch_release(&fit.scratch);
        cbi_hierarchy_release(&given.model);
    }
}

/* The new score is where the prior's pull balances the reward's. With c the curvature there, a term
 * with variance v loses v^2 / (1 / c + the sum of both variances). */
static void a_round_moves_its_score_to_the_posteriors_mode(void) {
    static problem given;
    for (cbi_likelihood_kind kind = CBI_GAUSSIAN; kind <= CBI_BERNOULLI; kind++) {
        note_case("likelihood %d", (int)kind);
        fit_problem(&given, kind);
        given.model.noise_share =
            1; /* so that no round is passed over, or made to count for more */
        for (size_t i = 0; i < ROUNDS; i += 7) {
            cbi_sample round = given.items[i];
            round.reward = believe(&given.model, &round, false).score < 0;
            belief before = believe(&given.model, &round, true),
                   after = believe(&given.model, &round, false);
            double mean = kind == CBI_GAUSSIAN ? after.score : 1 / (1 + exp(-after.score));
            double precision = round.weight / given.model.likelihood.dispersion;
            double curvature = precision * (kind == CBI_GAUSSIAN ? 1 : mean * (1 - mean));
            double both = before.variances[0] + before.variances[1];
            assert_close(after.score - before.score, both * precision * (round.reward - mean),
                         1e-4);
            for (size_t role = 0; role < CBI_TERMS; role++) {
                double own = before.variances[role];
                assert_close(after.variances[role], own - own * own / (1 / curvature + both),
                             1e-3 * own);
            }
        }
        cbi_hierarchy_release(&given.model);
    }
}

/* Of the arm's difference from the average arm, by central differences. */
static void find_gradient(const cbi_hierarchy *model, const cbi_sample *sample, double *gradient) {
    const cbi_term *term = &model->terms[CBI_DIFFERENCES];
    for (size_t j = 0; j < DIM; j++) {
        double scaled[DIM], high[SIZE], low[SIZE];
        cbi_scaler_apply(&model->scaler, sample->context, scaled);
        scaled[j] += 1e-6;
        term_features(&term->basis, scaled, high);
        scaled[j] -= 2e-6;
        term_features(&term->basis, scaled, low);
        gradient[j] = 0;
        for (size_t arm = 0; arm < ARMS; arm++) {
            const double *weights = term->outputs[arm].weights.data;
            gradient[j] += ((arm == sample->arm) - 1.0 / ARMS) *
                           (dot(weights, high, SIZE) - dot(weights, low, SIZE)) / 2e-6;
        }
    }
}

/* With M = P'P and full trust, M M is a multiple of G, scaled on both sides by a power of its
 * diagonal. */
static void the_metric_is_a_root_of_the_gradients_outer_product(void) {
    static problem given;
    fit_problem(&given, CBI_GAUSSIAN);
    double outer[DIM][DIM] = {0}, metric[DIM][DIM] = {0}, gradient[DIM];
    for (size_t k = 0; k < ROUNDS; k++) {
        given.items[k].weight = 1;
        find_gradient(&given.model, &given.items[k], gradient);
        for (size_t at = 0; at < (size_t)DIM * DIM; at++) {
            outer[at / DIM][at % DIM] += gradient[at / DIM] * gradient[at % DIM];
        }
    }
    cbi_kernel_basis basis;
    assert_ok(cbi_metric_learn(&basis, &given.model.scaler, &given.model, CBI_DIFFERENCES,
                               samples_of(&given), 1));
    for (size_t k = 0; k < DIM; k++) {
        const double *row = cbi_matrix_row(cbi_kernel_basis_projection(&basis), k);
        for (size_t at = 0; at < (size_t)DIM * DIM; at++) {
            metric[basis.columns[at / DIM]][basis.columns[at % DIM]] +=
                row[at / DIM] * row[at % DIM];
        }
    }
    double factor = pow(outer[0][0], 1 + 2 * CBI_COLUMN_POWER) / dot(metric[0], metric[0], DIM);
    for (size_t at = 0; at < (size_t)DIM * DIM; at++) {
        size_t i = at / DIM, j = at % DIM;
        assert_near(factor * dot(metric[i], metric[j], DIM),
                    outer[i][j] * pow(outer[i][i] * outer[j][j], CBI_COLUMN_POWER));
    }
    cbi_kernel_basis_release(&basis);
    cbi_hierarchy_release(&given.model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(the_fit_is_the_joint_posteriors_mode_and_curvature),
        case_test(a_round_moves_its_score_to_the_posteriors_mode),
        case_test(the_metric_is_a_root_of_the_gradients_outer_product),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
