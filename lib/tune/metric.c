#include "tune/metric.h"

#include <stdlib.h>

#include "algebra/small.h"
#include "tune/constants.h"

typedef struct column_weight {
    size_t column;
    double weight;
} column_weight;

/* How much a sample says about the score. */
static double information(const cbi_likelihood *likelihood, const cbi_sample *sample) {
    return sample->weight *
           cbi_likelihood_slope(likelihood, cbi_likelihood_mean(likelihood, sample->score));
}

/* At most `room` samples, evenly spread by information, whose weights become their share of it. */
static cbi_samples pick(cbi_samples samples, const cbi_likelihood *likelihood, size_t room,
                        cbi_arena *arena) {
    cbi_samples picked = {cbi_arena_take_items(arena, room, sizeof(cbi_sample)), 0};
    double total = 0, owed = 0.5;
    for (size_t i = 0; i < samples.count; i++) {
        total += information(likelihood, &samples.items[i]);
    }
    for (size_t i = 0; total > 0 && i < samples.count && picked.count < room; i++) {
        owed += (double)room * information(likelihood, &samples.items[i]) / total;
        if (owed >= 1) {
            picked.items[picked.count] = samples.items[i];
            picked.items[picked.count++].weight = floor(owed);
            owed -= floor(owed);
        }
    }
    return picked;
}

/* The sums that G is made from. */
typedef struct gradient_sums {
    const cbi_hierarchy *last;
    const size_t *places; /* of each context column in the new basis, or SIZE_MAX */
    cbi_kernel_batch batches[CBI_TERMS];
    cbi_matrix outer; /* one row if the new basis is diagonal */
    double *total, mass;
} gradient_sums;

/* Adds to each sample's gradient that of one term; for the differences, less `average` weights. */
static void add_gradients(const gradient_sums *sums, cbi_term_role role, const double *average,
                          cbi_samples block, cbi_matrix gradients, cbi_arena arena) {
    const cbi_term *term = &sums->last->terms[role];
    const cbi_kernel_basis *old = &term->basis;
    size_t size = cbi_kernel_basis_size(old), dim = old->atoms.dim;
    cbi_matrix points =
        cbi_samples_project(block, 0, &sums->last->scaler, &sums->batches[role], &arena);
    cbi_matrix slopes = cbi_matrix_take(&arena, points.rows, dim);
    cbi_matrix weights = cbi_matrix_take_zeros(&arena, points.rows, size);
    for (size_t i = 0; i < points.rows; i++) {
        const cbi_output *output = &term->outputs[role == CBI_SHARED ? 0 : block.items[i].arm];
        cbi_copy(cbi_matrix_row(weights, i), output->weights.data, output->factor.size);
        if (average) {
            cbi_vector()->add_scaled(cbi_matrix_row(weights, i), -1, average, size);
        }
    }
    cbi_kernel_batch_gradients(&sums->batches[role], points, weights, slopes, arena);
    for (size_t i = 0; i < points.rows; i++) {
        for (size_t j = 0; j < dim; j++) {
            size_t place = sums->places[old->columns[j]];
            if (place != SIZE_MAX) {
                cbi_matrix_row(gradients, i)[place] += cbi_matrix_row(slopes, i)[j];
            }
        }
    }
}

static void add_squares(cbi_matrix outer, double factor, cbi_matrix rows) {
    if (outer.rows > 1) {
        cbi_small_add_product(outer, factor, rows, CBI_TRANSPOSED, rows, 0);
    }
    for (size_t i = 0; outer.rows == 1 && i < rows.rows; i++) {
        for (size_t j = 0; j < outer.columns; j++) {
            outer.values[j] += factor * cbi_matrix_row(rows, i)[j] * cbi_matrix_row(rows, i)[j];
        }
    }
}

/* What the shared term has missed so far lies in every arm's difference. So its metric follows the
 * whole score, and that of the differences follows their departures from their average. */
static void sum_gradients(gradient_sums *sums, cbi_term_role role, cbi_samples picked,
                          cbi_arena arena) {
    const cbi_term *differences = &sums->last->terms[CBI_DIFFERENCES];
    size_t size = cbi_kernel_basis_size(&differences->basis), dim = sums->outer.columns;
    double *average = cbi_arena_take(&arena, size);
    cbi_zero(average, cbi_padded(size));
    for (size_t arm = 0; differences->output_count > 1 && arm < differences->output_count; arm++) {
        const cbi_output *output = &differences->outputs[arm];
        cbi_vector()->add_scaled(average, 1 / (double)differences->output_count,
                                 output->weights.data, output->factor.size);
    }
    for (size_t first = 0; first < picked.count; first += CBI_SAMPLE_BLOCK) {
        cbi_arena rest = arena;
        cbi_samples block = {picked.items + first, picked.count - first};
        cbi_matrix gradients =
            cbi_matrix_take_zeros(&rest, cbi_min(block.count, CBI_SAMPLE_BLOCK), dim);
        add_gradients(sums, CBI_DIFFERENCES, role == CBI_SHARED ? NULL : average, block, gradients,
                      rest);
        if (role == CBI_SHARED) {
            add_gradients(sums, CBI_SHARED, NULL, block, gradients, rest);
        }
        for (size_t i = 0; i < gradients.rows; i++) {
            double *gradient = cbi_matrix_row(gradients, i), weight = block.items[i].weight;
            sums->mass += weight;
            for (size_t j = 0; j < dim; j++) {
                sums->total[j] += weight * gradient[j];
                gradient[j] *= sqrt(weight);
            }
        }
        add_squares(sums->outer, 1, gradients);
    }
    /* A steady slope needs no atoms, and would crowd out the directions that do. */
    if (role == CBI_SHARED && sums->mass > 0) {
        add_squares(sums->outer, -CBI_SLOPE_DISCOUNT / sums->mass,
                    (cbi_matrix){sums->total, 1, dim, dim});
    }
}

/* A column that the last model lacked has yet to show its worth, and starts as an average one. */
static void welcome_new_columns(const cbi_kernel_basis *basis, const cbi_scaler *last,
                                cbi_matrix outer) {
    size_t step = outer.rows > 1 ? outer.stride + 1 : 1;
    double trace = 0;
    for (size_t j = 0; j < outer.columns; j++) {
        trace += outer.values[j * step];
    }
    for (size_t j = 0; j < outer.columns; j++) {
        if (!cbi_scaler_varies(last, basis->columns[j])) {
            outer.values[j * step] = trace / (double)outer.columns;
        }
    }
}

/* The eigenvalues of G become the factors of their directions. */
static void temper(double *values, size_t count, double trust) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += values[i] = pow(fmax(values[i], 0), CBI_METRIC_POWER);
    }
    for (size_t i = 0; i < count; i++) {
        double learned = total > 0 && isfinite(total) ? values[i] / total * (double)count : 1;
        values[i] = sqrt(trust * learned + 1 - trust);
    }
}

static int by_falling_weight(const void *first, const void *second) {
    const column_weight *a = first, *b = second;
    return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1)
                                  : (a->column > b->column) - (a->column < b->column);
}

static void set_diagonal(cbi_kernel_basis *basis, double *squares, double trust, cbi_arena arena) {
    size_t dim = basis->atoms.dim;
    column_weight *sorted = cbi_arena_take_items(&arena, dim, sizeof *sorted);
    for (size_t j = 0; j < dim; j++) {
        squares[j] *= pow(fmax(squares[j], 0), 2 * CBI_COLUMN_POWER);
    }
    temper(squares, dim, trust);
    for (size_t j = 0; j < dim; j++) {
        sorted[j] = (column_weight){basis->columns[j], squares[j]};
    }
    qsort(sorted, dim, sizeof *sorted, by_falling_weight);
    for (size_t j = 0; j < dim; j++) {
        basis->columns[j] = sorted[j].column;
        basis->projection.data[j] = sorted[j].weight;
    }
}

static void set_square(cbi_kernel_basis *basis, cbi_matrix outer, double trust, cbi_arena arena) {
    size_t dim = basis->atoms.dim;
    double *factors = cbi_arena_take(&arena, dim), caution = pow(trust, CBI_ROTATION_CAUTION);
    for (size_t i = 0; i < dim; i++) {
        double *row = cbi_matrix_row(outer, i);
        factors[i] = pow(fmax(row[i], 0), CBI_COLUMN_POWER);
        for (size_t j = 0; j <= i; j++) {
            row[j] *= factors[i] * factors[j] * (j < i ? caution : 1);
        }
    }
    if (!cbi_dense_eigen(outer, factors, arena)) {
        cbi_dense_set_identity(outer, 1);
        cbi_zero(factors, dim);
    }
    temper(factors, dim, trust);
    for (size_t i = 0; i < dim; i++) {
        double *row = cbi_matrix_row(cbi_kernel_basis_projection(basis), dim - 1 - i);
        for (size_t j = 0; j < dim; j++) {
            row[j] = factors[i] * cbi_matrix_row(outer, i)[j];
        }
    }
}

/* On one block of samples, evenly spread. */
static void normalise(cbi_kernel_basis *basis, const cbi_scaler *scaler, cbi_samples samples,
                      double length, cbi_arena arena) {
    size_t count = cbi_min(samples.count, CBI_SAMPLE_BLOCK), dim = basis->atoms.dim;
    cbi_samples spread = {cbi_arena_take_items(&arena, count, sizeof(cbi_sample)), count};
    for (size_t i = 0; i < count; i++) {
        spread.items[i] = samples.items[i * samples.count / count];
    }
    cbi_kernel_batch batch = cbi_kernel_batch_take(basis, &arena);
    cbi_matrix points = cbi_samples_project(spread, 0, scaler, &batch, &arena);
    double square = 0;
    for (size_t i = 0; i < count; i++) {
        square += cbi_squared_norm(cbi_matrix_row(points, i), dim) / (double)count;
    }
    cbi_matrix projection = cbi_kernel_basis_projection(basis);
    double factor = 1 / sqrt(fmax(square, CBI_LEAST_SPREAD * (double)dim)) / length;
    for (size_t i = 0; i < projection.rows * projection.stride; i++) {
        projection.values[i] *= factor;
    }
}

cb_status cbi_metric_learn(cbi_kernel_basis *basis, const cbi_scaler *scaler,
                           const cbi_hierarchy *last, cbi_term_role role, cbi_samples samples,
                           double trust) {
    size_t sizes = cbi_kernel_basis_size(&last->terms[CBI_SHARED].basis) +
                   cbi_kernel_basis_size(&last->terms[CBI_DIFFERENCES].basis);
    size_t dim = 0, width = scaler->dim;
    for (size_t j = 0; j < width; j++) {
        dim += cbi_scaler_varies(scaler, j);
    }
    CBI_TRY(cbi_kernel_basis_init(basis, dim,
                                  dim > CBI_MOST_ROTATED || trust < CBI_LEAST_ROTATED_TRUST));
    size_t room = cbi_min(2 * samples.count, CBI_METRIC_SAMPLES);
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(
        &scratch,
        cbi_values_for(room + CBI_SAMPLE_BLOCK + 8, sizeof(cbi_sample)) +
            cbi_matrix_workspace(4 * CBI_SAMPLE_BLOCK + (basis->diagonal ? 0 : 2 * dim) + 6,
                                 width + CBI_POINT_EXTRAS) +
            cbi_kernel_batch_workspace(&last->terms[CBI_SHARED].basis) +
            cbi_kernel_batch_workspace(&last->terms[CBI_DIFFERENCES].basis) +
            cbi_matrix_workspace(2 * CBI_SAMPLE_BLOCK + 1, sizes),
        &arena));
    size_t *places = cbi_arena_take_items(&arena, width, sizeof *places);
    for (size_t j = 0, place = 0; j < width; j++) {
        places[j] = cbi_scaler_varies(scaler, j) ? place++ : SIZE_MAX;
        if (places[j] != SIZE_MAX) {
            basis->columns[places[j]] = j;
        }
    }
    cbi_matrix outer = cbi_matrix_take(&arena, basis->diagonal ? 1 : dim, dim);
    cbi_dense_set_identity(outer, 0);
    gradient_sums sums = {last, places, .outer = outer, .total = cbi_arena_take(&arena, dim)};
    cbi_zero(sums.total, cbi_padded(dim));
    for (size_t each = 0; each < CBI_TERMS; each++) {
        sums.batches[each] = cbi_kernel_batch_take(&last->terms[each].basis, &arena);
    }
    if (trust > 0) {
        cbi_samples picked = pick(samples, &last->likelihood, room, &arena);
        sum_gradients(&sums, role, picked, arena);
        welcome_new_columns(basis, &last->scaler, outer);
    }
    if (basis->diagonal) {
        set_diagonal(basis, outer.values, trust, arena);
    } else {
        set_square(basis, outer, trust, arena);
    }
    normalise(basis, scaler, samples,
              role == CBI_SHARED ? CBI_SHARED_LENGTH : CBI_DIFFERENCE_LENGTH, arena);
    cbi_scratch_release(&scratch);
    return CB_OK;
}
