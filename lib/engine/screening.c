/* Which inputs of the context bear on each term.
 *
 * A kernel over many columns sees nothing until its metric has found the few that matter, and the
 * metric is learned from the kernel. So each input is cut into bins, and the samples' working
 * responses are compared between them: all together for the shared term; and for the effect, by how
 * that differs from arm to arm, or along each input of the action.
 *
 * Two inputs that matter only together leave every bin alike. So while most of the rewards pass for
 * noise, the effect's responses are also regressed on each product of two inputs. */
#include "algebra/small.h"
#include "engine/fit.h"

/* An input has a variance of about 1, so these bins of this width hold about as many each. */
enum { BINS = 5 };
static const double BIN_WIDTH = 0.6;

#define MOST_SAMPLES ((size_t)8192)

/* Inputs of an action that are tried. */
#define MOST_PARTNERS ((size_t)8)

/* A chi-squared is weighed against those of an input that matters, whose bins differ by so many
 * times as much as chance makes them: this least ratio, and each so many times the last. */
enum { RATIOS = 5 };
static const double LEAST_RATIO = 0.3, RATIO_GROWTH = 3.5;

/* Pairs are tried above this share of noise. A pair's evidence is less the second number times the
 * logarithm of the inputs, since an input has that many partners. */
static const double PAIRED_NOISE = 0.6, PAIR_PENALTY = 1.5;

/* The most inputs that are paired, and the most products of all their samples. The least samples of
 * an arm that counts, and the samples in one product of matrices. */
enum { MOST_PAIRED = 64, MOST_PAIR_PRODUCTS = 3000000, FEWEST_PAIRED_SAMPLES = 16, BLOCK = 32 };

/* Sums of weighted responses, and of their weights. */
typedef struct cell {
    double pull, information;
} cell;

/* A test of each input. `cells` has its bins. */
typedef struct test {
    size_t dim;
    cell *cells;
    double *squares, *degrees;
    cell total;
    double noise; /* the sum of the squared pulls */
} test;

static test take_test(size_t dim, cbi_arena *arena) {
    cbi_matrix rows = cbi_matrix_take_zeros(arena, 2 * BINS + 2, dim);
    return (test){dim, (cell *)cbi_matrix_row(rows, 2), rows.values,
                  .degrees = cbi_matrix_row(rows, 1)};
}

static void add(test *self, const unsigned char *bins, cell own) {
    for (size_t j = 0; j < self->dim; j++) {
        cell *sum = &self->cells[j * BINS + bins[j]];
        sum->pull += own.pull;
        sum->information += own.information;
    }
    self->noise += own.pull * own.pull;
    self->total.pull += own.pull;
    self->total.information += own.information;
}

/* Adds the spread between the bins to the squares, and empties them. */
static void close_bins(test *self) {
    double mean = self->total.pull / (self->total.information + 1e-100);
    for (size_t j = 0; j < self->dim; j++) {
        double filled = 0;
        for (cell *sum = self->cells + j * BINS; sum < self->cells + (j + 1) * BINS; sum++) {
            double excess = sum->pull - mean * sum->information;
            self->squares[j] += excess * excess / (sum->information + 1e-100);
            filled += sum->information > 0;
            *sum = (cell){0};
        }
        self->degrees[j] += fmax(filled - 1, 0);
    }
    self->total = (cell){0};
}

/* The logarithm of Bayes's factor, under Zellner's prior. */
static double evidence_of(double square, double degrees) {
    double logs[RATIOS], highest = -INFINITY, sum = 0, ratio = LEAST_RATIO;
    for (size_t k = 0; k < RATIOS; k++) {
        logs[k] = (square * ratio / (1 + ratio) - degrees * log1p(ratio)) / 2;
        highest = fmax(highest, logs[k]);
        ratio *= RATIO_GROWTH;
    }
    for (size_t k = 0; k < RATIOS; k++) {
        sum += exp(logs[k] - highest) / RATIOS;
    }
    return highest + log(sum);
}

typedef struct screen {
    const cbi_fit *fit;
    size_t dim, step;
    unsigned char *bins; /* a row for every so many samples */
} screen;

static cell cell_of(const cbi_sample *sample, double part) {
    double information = cbi_sample_information(sample);
    double tamed = cbi_clamp(cbi_response_pull(sample->at, sample->target), -8, 8);
    return (cell){sample->weight * tamed + information * part, information};
}

static double partner_of(const screen *self, size_t index, size_t partner) {
    return cbi_matrix_row(self->fit->inputs, index)[self->dim + partner];
}

/* The responses to a term in some samples, less their mean. With a partner, each counts by how far
 * that input lies from its own mean. */
typedef struct responses {
    size_t term, partner; /* SIZE_MAX for none */
    cell total;
    double middle;
} responses;

static responses responses_of(const screen *self, cbi_piece piece, size_t step, size_t term,
                              size_t partner) {
    const cbi_sample *samples = self->fit->samples.items;
    cell total = {0, 1e-100};
    double middle = 0;
    for (size_t i = piece.first; i < piece.end; i += step) {
        cell here = cell_of(&samples[i], samples[i].parts[term]);
        total = (cell){total.pull + here.pull, total.information + here.information};
        middle += partner == SIZE_MAX ? 0 : here.information * partner_of(self, i, partner);
    }
    return (responses){term, partner, total, middle / total.information};
}

static cell response_at(const screen *self, const responses *all, size_t index) {
    const cbi_sample *sample = &self->fit->samples.items[index];
    cell here = cell_of(sample, sample->parts[all->term]);
    double factor =
        all->partner == SIZE_MAX ? 1 : partner_of(self, index, all->partner) - all->middle;
    return (cell){factor *
                      (here.pull - here.information * all->total.pull / all->total.information),
                  here.information * (factor * factor)};
}

/* Adds the samples from `first` to `end` to one test or two. Returns their information. */
static double add_samples(const screen *self, size_t first, size_t end, size_t term, size_t partner,
                          test *own, test *pooled) {
    double information = 0;
    first = (first + self->step - 1) / self->step * self->step;
    responses all = responses_of(self, (cbi_piece){first, end}, self->step, term, partner);
    for (size_t i = first; i < end; i += self->step) {
        cell here = response_at(self, &all, i);
        information += here.information;
        add(own, self->bins + i / self->step * self->dim, here);
        if (pooled) {
            add(pooled, self->bins + i / self->step * self->dim, here);
        }
    }
    close_bins(own);
    return information;
}

static void screen_term(const screen *self, size_t term, double *evidence, cbi_arena arena) {
    const cbi_kernel_model *model = self->fit->model;
    cbi_samples samples = self->fit->samples;
    test own = take_test(self->dim, &arena), pooled = take_test(self->dim, &arena);
    double information = 0;
    if (term == CBI_SHARED) {
        information = add_samples(self, 0, samples.count, term, SIZE_MAX, &own, NULL);
    } else if (model->is_joint) {
        for (size_t k = 0; k < cbi_min(model->inputs[CBI_ACTION].dim, MOST_PARTNERS); k++) {
            information += add_samples(self, 0, samples.count, term, k, &own, NULL);
        }
    } else {
        for (size_t first = 0, end = 0; first < samples.count; first = end) {
            end = cbi_samples_arm_end(samples, first);
            information += add_samples(self, first, end, term, SIZE_MAX, &own, &pooled);
        }
        close_bins(&pooled);
    }
    double noise = own.noise / (information + 1e-100) + 1e-100;
    for (size_t j = 0; j < self->dim; j++) {
        evidence[j] = evidence_of(fmax(own.squares[j] - pooled.squares[j], 0) / noise,
                                  fmax(own.degrees[j] - pooled.degrees[j], 0));
    }
}

/* For each pair of inputs, sums of the responses times both, and of the squares of that. */
typedef struct pair_sums {
    cbi_matrix of[2];
} pair_sums;

static pair_sums take_pair_sums(size_t dim, cbi_arena *arena) {
    pair_sums sums = {{cbi_matrix_take_zeros(arena, dim, dim)}};
    sums.of[1] = cbi_matrix_take_zeros(arena, dim, dim);
    return sums;
}

/* Of every so many samples, with the responses, the inputs and any partner each less its mean. */
static void sum_pairs(const screen *self, cbi_piece samples, size_t step, size_t partner,
                      pair_sums sums, cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    const cbi_sample *items = self->fit->samples.items;
    cbi_matrix rows = cbi_matrix_take_zeros(&arena, 4 * (size_t)BLOCK + 1, self->dim);
    double *centre = cbi_matrix_row(rows, 4 * (size_t)BLOCK);
    responses all = responses_of(self, samples, step, CBI_EFFECT, partner);
    for (size_t i = samples.first; i < samples.end; i += step) {
        ops->add_scaled(centre, cbi_sample_information(&items[i]),
                        cbi_matrix_row(self->fit->inputs, i), self->dim);
    }
    for (size_t i = samples.first, count = 0; i < samples.end; i += step) {
        double *inputs = cbi_matrix_row(rows, count++), *pulls = inputs + BLOCK * rows.stride;
        cbi_copy(inputs, cbi_matrix_row(self->fit->inputs, i), rows.stride);
        ops->add_scaled(inputs, -1 / all.total.information, centre, self->dim);
        ops->scale(pulls, response_at(self, &all, i).pull, inputs, self->dim);
        ops->multiply(pulls + BLOCK * rows.stride, inputs, inputs, self->dim);
        ops->multiply(pulls + 2 * (size_t)BLOCK * rows.stride, pulls, pulls, self->dim);
        if (count < BLOCK && i + step < samples.end) {
            continue;
        }
        for (size_t k = 0; k < 2; k++) {
            cbi_small_add_product(
                sums.of[k], 1, cbi_matrix_block(rows, 2 * k * BLOCK, 0, count, self->dim),
                CBI_TRANSPOSED, cbi_matrix_block(rows, (2 * k + 1) * BLOCK, 0, count, self->dim),
                CBI_C_UPPER);
        }
        count = 0;
    }
}

/* Adds each pair's squared deviations, times a sign, to the upper half of `squares`. */
static void add_pair_squares(cbi_matrix squares, double sign, pair_sums sums) {
    for (size_t i = 0; i < squares.rows; i++) {
        const double *pulls = cbi_matrix_row(sums.of[0], i), *noise = cbi_matrix_row(sums.of[1], i);
        for (size_t j = i + 1; j < squares.columns; j++) {
            cbi_matrix_row(squares, i)[j] += sign * pulls[j] * pulls[j] / (noise[j] + 1e-100);
        }
    }
}

/* Returns the degrees of freedom of the squares. What all arms share is no effect. */
static double square_pairs(const screen *self, cbi_matrix squares, cbi_arena arena) {
    const cbi_kernel_model *model = self->fit->model;
    cbi_samples samples = self->fit->samples;
    size_t partners = cbi_min(model->inputs[CBI_ACTION].dim, MOST_PARTNERS), tests = 0;
    size_t passes = model->is_joint ? partners : 1;
    size_t step = 1 + passes * samples.count * self->dim * self->dim / MOST_PAIR_PRODUCTS;
    pair_sums pooled = take_pair_sums(self->dim, &arena);
    for (size_t pass = 0; pass < passes; pass++) {
        for (size_t first = 0, end = 0; first < samples.count; first = end) {
            end = model->is_joint ? samples.count : cbi_samples_arm_end(samples, first);
            if (end - first < FEWEST_PAIRED_SAMPLES * step) {
                continue;
            }
            cbi_arena rest = arena;
            pair_sums own = take_pair_sums(self->dim, &rest);
            sum_pairs(self, (cbi_piece){first, end}, step, model->is_joint ? pass : SIZE_MAX, own,
                      rest);
            add_pair_squares(squares, 1, own);
            for (size_t k = 0; !model->is_joint && k < 2; k++) {
                cbi_vector()->add_scaled(pooled.of[k].values, 1, own.of[k].values,
                                         self->dim * own.of[k].stride);
            }
            tests++;
        }
    }
    add_pair_squares(squares, -1, pooled);
    return (double)tests - !model->is_joint;
}

/* An input's evidence becomes that of its best pair, if that is more. */
static void screen_pairs(const screen *self, double *evidence, cbi_arena arena) {
    cbi_matrix squares = cbi_matrix_take_zeros(&arena, self->dim, self->dim);
    double degrees = square_pairs(self, squares, arena);
    for (size_t i = 0; degrees > 0 && i < self->dim; i++) {
        double most = 0;
        for (size_t j = 0; j < self->dim; j++) {
            most = fmax(most, cbi_matrix_row(squares, cbi_min(i, j))[cbi_max(i, j)]);
        }
        evidence[i] =
            fmax(evidence[i], evidence_of(most, degrees) - PAIR_PENALTY * log((double)self->dim));
    }
}

cb_status cbi_screening(cbi_fit *fit) {
    size_t dim = fit->model->inputs[CBI_CONTEXT].dim, step = 1 + fit->samples.count / MOST_SAMPLES;
    size_t rows = (fit->samples.count + step - 1) / step;
    fit->evidence = cbi_matrix_take_zeros(&fit->arena, CBI_TERMS, dim);
    if (dim < 2) {
        return CB_OK;
    }
    cbi_scratch scratch = {0};
    cbi_arena arena;
    bool tries_pairs =
        fit->last && fit->last->noise_share > PAIRED_NOISE && dim > 2 && dim <= MOST_PAIRED;
    size_t room = tries_pairs ? 5 * dim + 4 * (size_t)BLOCK + 1 : 4 * BINS + 4;
    CBI_TRY(cbi_arena_open(&scratch, cbi_values_for(rows, dim) + cbi_matrix_workspace(room, dim),
                           &arena));
    screen self = {fit, dim, step, .bins = cbi_arena_take_items(&arena, rows, dim)};
    for (size_t i = 0; i < rows; i++) {
        const double *inputs = cbi_matrix_row(fit->inputs, i * step);
        for (size_t j = 0; j < dim; j++) {
            self.bins[i * dim + j] =
                (unsigned char)cbi_clamp(inputs[j] / BIN_WIDTH + BINS / 2.0, 0, BINS - 1);
        }
    }
    for (size_t term = 0; term < CBI_TERMS; term++) {
        screen_term(&self, term, cbi_matrix_row(fit->evidence, term), arena);
    }
    if (tries_pairs) {
        screen_pairs(&self, cbi_matrix_row(fit->evidence, CBI_EFFECT), arena);
    }
    cbi_scratch_release(&scratch);
    return CB_OK;
}
