/* Crossing two long vectors through a few directions of each.
 *
 * With t a sample's working response, M = sum of t x a' is the slope of the likelihood in a weight
 * for each pair of columns. A side's directions are the leading eigenvectors of M M' plus what that
 * would be by chance, found by subspace iteration. So they start as its principal components, and
 * turn towards what the rewards depend on. */
#include "algebra/small.h"
#include "engine/fit.h"

/* A side keeps its own columns up to so many: the action's; and the context's, if the action's
 * stay. */
#define MOST_ACTION_COLUMNS ((size_t)24)
#define MOST_CONTEXT_COLUMNS ((size_t)128)

/* Where the rewards say little, directions follow the inputs' spread, at so many times its weight
 * by chance. */
static const double SPREAD_WEIGHT = 60;

#define RANK ((size_t)12)
#define MOST_ROWS ((size_t)4096)
enum { ITERATIONS = 5 };

typedef struct subspace {
    cbi_matrix own, other; /* the samples' inputs on each side */
    const double *responses;
    double chance; /* the factor of X'X in M M' where there is nothing to find */
    cbi_matrix directions, images, crossed;
} subspace;

/* Gram-Schmidt, twice over for its rounding. */
static void orthonormalise(cbi_matrix rows) {
    const cbi_vector_ops *ops = cbi_vector();
    for (size_t i = 0; i < rows.rows; i++) {
        double *row = cbi_matrix_row(rows, i);
        for (size_t k = 0; k < 2 * i; k++) {
            const double *earlier = cbi_matrix_row(rows, k % i);
            ops->add_scaled(row, -ops->dot(row, earlier, rows.columns), earlier, rows.columns);
        }
        ops->scale(row, 1 / sqrt(ops->dot(row, row, rows.columns) + 1e-200), row, rows.columns);
    }
}

static void weigh_rows(cbi_matrix rows, const double *weights) {
    for (size_t i = 0; i < rows.rows; i++) {
        cbi_vector()->scale(cbi_matrix_row(rows, i), weights[i], cbi_matrix_row(rows, i),
                            rows.columns);
    }
}

static void project(const subspace *self, cbi_matrix images) {
    cbi_dense_multiply(images, 0, 1, self->own, CBI_PLAIN, self->directions, CBI_TRANSPOSED);
}

static void iterate(const subspace *self, cbi_matrix returned) {
    project(self, self->images);
    cbi_copy(returned.values, self->images.values, returned.rows * returned.stride);
    weigh_rows(returned, self->responses);
    cbi_dense_multiply(self->crossed, 0, 1, self->other, CBI_TRANSPOSED, returned, CBI_PLAIN);
    cbi_dense_multiply(returned, 0, 1, self->other, CBI_PLAIN, self->crossed, CBI_PLAIN);
    weigh_rows(returned, self->responses);
    cbi_vector()->add_scaled(returned.values, SPREAD_WEIGHT * self->chance, self->images.values,
                             returned.rows * returned.stride);
    cbi_dense_multiply(self->directions, 0, 1, returned, CBI_TRANSPOSED, self->own, CBI_PLAIN);
    orthonormalise(self->directions);
}

/* The directions are scaled alike, so that the strongest gives an input of variance 1. */
static void find_directions(subspace *self, cbi_arena arena) {
    size_t count = self->own.rows;
    self->images = cbi_matrix_take_zeros(&arena, count, RANK);
    self->crossed = cbi_matrix_take_zeros(&arena, self->other.columns, RANK);
    cbi_matrix returned = cbi_matrix_take_zeros(&arena, count, RANK);
    cbi_random random = cbi_random_open(0, CBI_STREAM_FEATURES, 0);
    for (size_t i = 0; i < RANK; i++) {
        for (size_t j = 0; j < self->own.columns; j++) {
            cbi_matrix_row(self->directions, i)[j] = cbi_random_uniform(&random) - 0.5;
        }
    }
    self->chance = 1e-100;
    for (size_t i = 0; i < count; i++) {
        self->chance += self->responses[i] * self->responses[i] *
                        cbi_squared_norm(cbi_matrix_row(self->other, i), self->other.columns) /
                        (double)count;
    }
    for (size_t i = 0; i < ITERATIONS; i++) {
        iterate(self, returned);
    }
    project(self, self->images);
    double largest = 1;
    for (size_t k = 0; k < RANK; k++) {
        double variance = 0;
        for (size_t i = 0; i < count; i++) {
            variance += pow(cbi_matrix_row(self->images, i)[k], 2) / (double)count;
        }
        largest = fmax(largest, variance);
    }
    cbi_vector()->scale(self->directions.values, 1 / sqrt(largest), self->directions.values,
                        RANK * self->directions.stride);
}

/* Of every so many samples, less their mean. */
static double *find_responses(cbi_samples samples, size_t step, size_t count, cbi_arena *arena) {
    double *responses = cbi_arena_take(arena, count), mean = 0, mass = 1e-100;
    for (size_t i = 0; i < count; i++) {
        const cbi_sample *sample = &samples.items[i * step];
        mean += sample->weight * sample->target;
        mass += sample->weight;
    }
    for (size_t i = 0; i < count; i++) {
        const cbi_sample *sample = &samples.items[i * step];
        double error = sample->target - mean / mass;
        responses[i] = sample->weight * error / (1 + fabs(error) / 4);
    }
    return responses;
}

static void rewrite_inputs(const cbi_fit *fit, cbi_arena arena) {
    const cbi_input *inputs = fit->model->inputs;
    double *old = cbi_arena_take(&arena, fit->inputs.columns);
    for (size_t i = 0; i < fit->inputs.rows; i++) {
        double *row = cbi_matrix_row(fit->inputs, i);
        cbi_copy(old, row, fit->inputs.stride);
        cbi_zero(row, fit->inputs.stride);
        for (size_t side = 0, from = 0; side < CBI_ROUND_SIDES; from += inputs[side++].varying) {
            const cbi_input *input = &inputs[side];
            if (cbi_input_is_projected(input)) {
                cbi_vector()->row_dots(row, input->directions.data, input->dim,
                                       cbi_padded(input->varying), old + from, input->varying);
            } else {
                cbi_copy(row, old + from, input->dim);
            }
            row += input->dim;
        }
        *row = 1;
    }
}

cb_status cbi_low_rank(cbi_fit *fit) {
    cbi_input *inputs = fit->model->inputs;
    size_t widths[] = {inputs[CBI_CONTEXT].dim, inputs[CBI_ACTION].dim};
    bool is_long[CBI_ROUND_SIDES] = {[CBI_ACTION] = widths[CBI_ACTION] > MOST_ACTION_COLUMNS &&
                                                    !fit->plan.has_knobs};
    is_long[CBI_CONTEXT] =
        widths[CBI_CONTEXT] > (is_long[CBI_ACTION] ? MOST_ACTION_COLUMNS : MOST_CONTEXT_COLUMNS);
    if (!fit->model->is_joint || !(is_long[0] || is_long[1]) || fit->samples.count == 0) {
        return CB_OK;
    }
    size_t step = 1 + (fit->samples.count - 1) / MOST_ROWS, count = fit->samples.count / step;
    for (size_t side = 0; side < CBI_ROUND_SIDES; side++) {
        CBI_TRY(is_long[side] ? cbi_array_reserve(&inputs[side].directions,
                                                  cbi_matrix_workspace(RANK, widths[side]))
                              : CB_OK);
    }
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&scratch,
                           cbi_matrix_workspace(2 * count + fit->inputs.columns, RANK) +
                               cbi_padded(count) + fit->inputs.stride,
                           &arena));
    subspace self = {.responses = find_responses(fit->samples, step, count, &arena)};
    const cbi_matrix sides[] = {
        {fit->inputs.values, count, widths[0], step * fit->inputs.stride},
        {fit->inputs.values + widths[0], count, widths[1], step * fit->inputs.stride}};
    for (size_t side = 0; side < CBI_ROUND_SIDES; side++) {
        if (is_long[side]) {
            self.own = sides[side];
            self.other = sides[1 - side];
            self.other.columns += side == CBI_CONTEXT; /* the 1, for what the context does alone */
            self.directions = (cbi_matrix){inputs[side].directions.data, RANK, widths[side],
                                           cbi_padded(widths[side])};
            find_directions(&self, arena);
            inputs[side].dim = RANK;
        }
    }
    rewrite_inputs(fit, arena);
    cbi_scratch_release(&scratch);
    return CB_OK;
}
