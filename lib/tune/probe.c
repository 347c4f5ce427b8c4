#include "tune/probe.h"

#include <math.h>

#include "algebra/vector.h"
#include "model/kinds.h"

/* Keeps K_ZZ positive definite when landmarks repeat. */
static const double JITTER = 1e-6;

/* A block's rows hold features, then the reward, then 1, so that one product gives every sum. */
enum { REWARD_COLUMN, ONE_COLUMN, EXTRA_COLUMNS };

/* A linear probe looks for its highest fit among this many samples. */
enum { LOOKED_AT = 64 };

static size_t fitting_workspace(size_t size) {
    return cbi_matrix_workspace(size + EXTRA_COLUMNS + CBI_BLOCK_ROWS + 4, size + EXTRA_COLUMNS);
}

size_t cbi_probe_workspace(const cbi_model_settings *settings, size_t rank) {
    size_t with_landmarks =
        fitting_workspace(rank) + cbi_cloud_workspace(rank, settings->context_dim) +
        cbi_cloud_workspace(rank, settings->action_dim) +
        cbi_matrix_workspace(rank, settings->context_dim) + cbi_matrix_workspace(rank, rank);
    return cbi_max(with_landmarks,
                   cbi_has_raw_features(settings) ? fitting_workspace(settings->feature_count) : 0);
}

/* An arm's raw features have the kernel bias + trend x'z, which is cheaper on few samples. */
static bool uses_features(const cbi_model_settings *settings, size_t samples, size_t rank) {
    bool few = samples <= rank && 2 * samples < settings->feature_count;
    return cbi_has_raw_features(settings) && (settings->action_dim > 0 || !few);
}

void cbi_probe_multiply(cbi_matrix matrix, const double *x, double *out) {
    cbi_zero(out, cbi_padded(matrix.rows));
    cbi_vector()->row_dots(out, matrix.values, matrix.rows, matrix.stride, x, matrix.columns);
}

static const double *spaced_point(cbi_matrix samples, size_t index, size_t count) {
    return cbi_matrix_row(samples, index * samples.rows / count) + CBI_SAMPLE_POINT;
}

/* k_Z(s), or a linear model's features. `spare` holds a row too. */
static void locate(const cbi_probe *probe, const cbi_model_settings *settings, const double *point,
                   double *row, double *spare) {
    if (probe->linear) {
        cbi_linear_features(settings, point, row);
    } else {
        const cbi_atoms landmarks = {.contexts = probe->contexts, .actions = probe->actions};
        cbi_atoms_row(&landmarks, settings, point, row, spare);
    }
}

static bool place_landmarks(cbi_probe *probe, const cbi_model_settings *settings,
                            cbi_matrix samples, double **workspace) {
    size_t size = probe->size;
    size_t dim = settings->context_dim;
    probe->contexts = cbi_cloud_borrow(workspace, size, dim);
    probe->actions = cbi_cloud_borrow(workspace, size, settings->action_dim);
    probe->landmarks = cbi_matrix_take(workspace, size, dim);
    probe->whitener = cbi_matrix_take(workspace, size, size);
    for (size_t i = 0; i < size; i++) {
        const double *point = spaced_point(samples, i, size);
        double *row = cbi_matrix_row(probe->whitener, i);
        cbi_cloud_append(&probe->contexts, point);
        cbi_cloud_append(&probe->actions, point + dim);
        cbi_copy(cbi_matrix_row(probe->landmarks, i), point, dim);
        locate(probe, settings, point, row, *workspace);
        row[i] *= 1 + JITTER;
        cbi_zero(row + i + 1, probe->whitener.stride - i - 1);
    }
    if (!cbi_dense_cholesky(probe->whitener)) {
        return false;
    }
    cbi_dense_lower_invert(probe->whitener);
    return true;
}

static void sum_products(const cbi_probe *probe, const cbi_model_settings *settings,
                         cbi_matrix samples, cbi_matrix sums, double *workspace) {
    cbi_matrix block = cbi_matrix_take(&workspace, CBI_BLOCK_ROWS, sums.columns);
    cbi_dense_set_identity(sums, 0);
    for (size_t first = 0; first < samples.rows; first += CBI_BLOCK_ROWS) {
        block.rows = cbi_min(CBI_BLOCK_ROWS, samples.rows - first);
        for (size_t i = 0; i < block.rows; i++) {
            const double *sample = cbi_matrix_row(samples, first + i);
            double *row = cbi_matrix_row(block, i);
            locate(probe, settings, sample + CBI_SAMPLE_POINT, row, workspace);
            row[probe->size + REWARD_COLUMN] = sample[CBI_SAMPLE_REWARD];
            row[probe->size + ONE_COLUMN] = 1;
            double root = sqrt(sample[CBI_SAMPLE_WEIGHT]);
            for (size_t j = 0; root != 1 && j < block.columns; j++) {
                row[j] *= root;
            }
        }
        cbi_dense_add_square(sums, 1, block, CBI_TRANSPOSED);
    }
}

static void mirror(cbi_matrix matrix) {
    for (size_t i = 0; i < matrix.rows; i++) {
        for (size_t j = 0; j < i; j++) {
            cbi_matrix_row(matrix, j)[i] = cbi_matrix_row(matrix, i)[j];
        }
    }
}

/* Turns the sums of products of k_Z into those of psi. */
static void whiten(const cbi_probe *probe, cbi_matrix sums) {
    size_t size = probe->size;
    cbi_matrix square = {sums.values, size, size, sums.stride};
    mirror(square);
    cbi_dense_lower_multiply((cbi_matrix){sums.values, sums.rows, size, sums.stride}, CBI_RIGHT,
                             probe->whitener, CBI_TRANSPOSED);
    cbi_dense_lower_multiply(square, CBI_LEFT, probe->whitener, CBI_PLAIN);
}

static bool solve(cbi_probe *probe, double lambda, cbi_matrix sums) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t size = probe->size;
    probe->inverse = (cbi_matrix){sums.values, size, size, sums.stride};
    for (size_t i = 0; i < size; i++) {
        double *row = cbi_matrix_row(sums, i);
        for (size_t j = 0; j <= i; j++) {
            row[j] /= lambda;
        }
        row[i] += 1;
    }
    if (!cbi_dense_cholesky(probe->inverse)) {
        return false;
    }
    cbi_dense_cholesky_invert(probe->inverse);
    mirror(probe->inverse);

    double *by_reward = cbi_matrix_row(sums, size + REWARD_COLUMN);
    double *by_one = cbi_matrix_row(sums, size + ONE_COLUMN);
    double squared_rewards = by_reward[size + REWARD_COLUMN];
    double rewards = by_one[size + REWARD_COLUMN];
    probe->mass = by_one[size + ONE_COLUMN];
    cbi_zero(by_reward + size, EXTRA_COLUMNS);
    cbi_zero(by_one + size, EXTRA_COLUMNS);

    double *weights = probe->weights;
    cbi_probe_multiply(probe->inverse, by_reward, weights);
    for (size_t i = 0; i < size; i++) {
        weights[i] /= lambda;
    }
    double explained =
        ops->dot(by_reward, weights, size) + lambda * ops->dot(weights, weights, size);
    probe->squared_errors = fmax(squared_rewards - explained, 0);
    probe->errors = rewards - ops->dot(by_one, weights, size);
    probe->features = by_one;
    return true;
}

/* At the landmarks the fits are L weights, found by substitution in L^-1. */
static double highest_fit(const cbi_probe *probe, const cbi_model_settings *settings,
                          cbi_matrix samples, double *row) {
    double highest = -INFINITY;
    if (probe->linear) {
        size_t count = cbi_min(samples.rows, LOOKED_AT);
        for (size_t i = 0; i < count; i++) {
            cbi_linear_features(settings, spaced_point(samples, i, count), row);
            highest = fmax(highest, cbi_vector()->dot(row, probe->weights, probe->size));
        }
        return highest;
    }
    cbi_zero(row, cbi_padded(probe->size));
    for (size_t i = 0; i < probe->size; i++) {
        const double *inverse = cbi_matrix_row(probe->whitener, i);
        row[i] = (probe->weights[i] - cbi_vector()->dot(inverse, row, i)) / inverse[i];
        highest = fmax(highest, row[i]);
    }
    return highest;
}

bool cbi_probe_fit(cbi_probe *probe, const cbi_model_settings *settings, cbi_matrix samples,
                   size_t rank, double **workspace) {
    bool linear = uses_features(settings, samples.rows, rank);
    size_t size = linear ? settings->feature_count : cbi_min(rank, samples.rows);
    *probe = (cbi_probe){.linear = linear, .size = size, .weights = cbi_take(workspace, size)};
    if (!linear && !place_landmarks(probe, settings, samples, workspace)) {
        return false;
    }
    cbi_matrix sums = cbi_matrix_take(workspace, size + EXTRA_COLUMNS, size + EXTRA_COLUMNS);
    sum_products(probe, settings, samples, sums, *workspace);
    if (!linear) {
        whiten(probe, sums);
    }
    if (!solve(probe, settings->lambda, sums)) {
        return false;
    }
    probe->highest = highest_fit(probe, settings, samples, *workspace);
    return true;
}
