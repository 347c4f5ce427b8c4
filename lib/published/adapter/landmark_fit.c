#include "published/adapter/landmark_fit.h"

#include <math.h>

#include "algebra/vector.h"
#include "published/model/batch_fit.h"
#include "published/model/constants.h"

/* Keeps K_ZZ positive definite when landmarks repeat. */
static const double JITTER = 1e-6;

/* The highest fit is looked for among this many samples. */
enum { LOOKED_AT = 64 };

static bool can_use_features(const cbi_model_settings *settings) {
    return cbi_has_raw_features(settings) && settings->feature_count <= CBI_LARGEST_DENSE_SIZE;
}

size_t cbi_landmark_fit_workspace(const cbi_model_settings *settings, size_t rank) {
    size_t with_landmarks =
        cbi_batch_fit_workspace(rank) + cbi_cloud_workspace(rank, settings->context_dim) +
        cbi_cloud_workspace(rank, settings->action_dim) +
        cbi_matrix_workspace(rank, settings->context_dim) + cbi_matrix_workspace(rank, rank);
    return cbi_max(with_landmarks, can_use_features(settings)
                                       ? cbi_batch_fit_workspace(settings->feature_count)
                                       : 0);
}

/* An arm's raw features have the kernel bias + trend x'z, which is cheaper on few samples. */
static bool uses_features(const cbi_model_settings *settings, size_t samples, size_t rank) {
    bool few = samples <= rank && 2 * samples < settings->feature_count;
    return can_use_features(settings) && (settings->action_dim > 0 || !few);
}

void cbi_matrix_apply(cbi_matrix matrix, const double *x, double *out) {
    cbi_zero(out, cbi_padded(matrix.rows));
    cbi_vector()->row_dots(out, matrix.values, matrix.rows, matrix.stride, x, matrix.columns);
}

static const double *spaced_point(cbi_matrix samples, size_t index, size_t count) {
    return cbi_matrix_row(samples, index * samples.rows / count) + CBI_SAMPLE_POINT;
}

static bool place_landmarks(cbi_landmark_fit *fit, const cbi_model_settings *settings,
                            cbi_matrix samples, double *spare, cbi_arena *arena) {
    size_t size = fit->size, dim = settings->context_dim;
    fit->atoms.contexts = cbi_cloud_borrow(arena, size, dim);
    fit->atoms.actions = cbi_cloud_borrow(arena, size, settings->action_dim);
    fit->landmarks = cbi_matrix_take(arena, size, dim);
    fit->whitener = cbi_matrix_take(arena, size, size);
    for (size_t i = 0; i < size; i++) {
        const double *point = spaced_point(samples, i, size);
        double *row = cbi_matrix_row(fit->whitener, i);
        cbi_cloud_append(&fit->atoms.contexts, point);
        cbi_cloud_append(&fit->atoms.actions, point + dim);
        cbi_copy(cbi_matrix_row(fit->landmarks, i), point, dim);
        cbi_atoms_row(&fit->atoms, settings, point, row, spare);
        row[i] *= 1 + JITTER;
        cbi_zero(row + i + 1, fit->whitener.stride - i - 1);
    }
    if (!cbi_dense_cholesky(fit->whitener)) {
        return false;
    }
    cbi_dense_lower_invert(fit->whitener);
    return true;
}

/* The batch fit's f is psi / sqrt(lambda), so its Gram matrix is V. */
static void read_solution(cbi_landmark_fit *fit, double lambda, const cbi_batch_fit *batch) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t size = fit->size;
    double explained = ops->dot(batch->moment, batch->moment, size), root = sqrt(lambda);
    fit->inverse = batch->gram;
    fit->weights = batch->moment;
    fit->features = batch->features;
    cbi_dense_lower_solve((cbi_matrix){fit->weights, 1, size, size}, CBI_RIGHT, batch->gram,
                          CBI_PLAIN);
    cbi_dense_cholesky_invert(fit->inverse);
    for (size_t i = 0; i < size; i++) {
        fit->weights[i] /= root;
        fit->features[i] *= root;
        for (size_t j = 0; j < i; j++) {
            cbi_matrix_row(fit->inverse, j)[i] = cbi_matrix_row(fit->inverse, i)[j];
        }
    }
    explained += lambda * ops->dot(fit->weights, fit->weights, size);
    fit->mass = batch->mass;
    fit->squared_errors = fmax(batch->squares - explained, 0);
    fit->errors = batch->errors - ops->dot(fit->features, fit->weights, size);
}

/* At the landmarks the fits are L weights, found by substitution in L^-1. */
static double highest_fit(const cbi_landmark_fit *fit, const cbi_model *basis, cbi_matrix samples,
                          double *row) {
    double highest = -INFINITY;
    if (fit->linear) {
        size_t count = cbi_min(samples.rows, LOOKED_AT);
        for (size_t i = 0; i < count; i++) {
            cbi_model_locate(basis, spaced_point(samples, i, count), &(cbi_projection){.row = row});
            highest = fmax(highest, cbi_vector()->dot(row, fit->weights, fit->size));
        }
        return highest;
    }
    cbi_zero(row, cbi_padded(fit->size));
    for (size_t i = 0; i < fit->size; i++) {
        const double *inverse = cbi_matrix_row(fit->whitener, i);
        row[i] = (fit->weights[i] - cbi_vector()->dot(inverse, row, i)) / inverse[i];
        highest = fmax(highest, row[i]);
    }
    return highest;
}

bool cbi_landmark_fit_make(cbi_landmark_fit *fit, const cbi_model_settings *settings,
                           cbi_matrix samples, size_t rank, cbi_arena *arena) {
    bool linear = uses_features(settings, samples.rows, rank);
    size_t size = linear ? settings->feature_count : cbi_min(rank, samples.rows);
    *fit = (cbi_landmark_fit){.linear = linear, .size = size};
    cbi_batch_fit batch = cbi_batch_fit_take(size, arena);
    double shrink = 1 / sqrt(settings->lambda);
    cbi_dense_set_identity(batch.factor, linear ? shrink : 0);
    cbi_model_settings of_basis = *settings;
    if (!linear) {
        if (!place_landmarks(fit, settings, samples, batch.spare, arena)) {
            return false;
        }
        cbi_vector()->add_scaled(batch.factor.values, shrink, fit->whitener.values,
                                 size * batch.factor.stride);
        of_basis.ops = &cbi_nystrom_model;
    }
    const cbi_model basis = {&of_basis, .atoms = fit->atoms};
    cbi_batch_fit_add(&batch, &basis, samples, *arena);
    if (!cbi_batch_fit_solve(&batch, INFINITY)) {
        return false;
    }
    read_solution(fit, settings->lambda, &batch);
    fit->highest = highest_fit(fit, &basis, samples, batch.spare);
    return true;
}
