/* Let C be the rewards' covariance, a = C^-1 y, and D the derivative of C in the logarithm of one
 * parameter. Twice the slope of the log likelihood is a'D a - tr C^-1 D, and twice the average
 * information between two parameters is (D a)' C^-1 (D' a) (Gilmour, Thompson and Cullis, 1995).
 *
 * Both come from a fit's size x size matrices alone. With the samples' pull on the landmarks held
 * fixed, D is the derivative of K_ZZ, a is the dual weights L^-T w, and C^-1 is
 * L^-T (I - V^-1) L^-1. A linear fit is the case L = I. */
#include "published/adapter/evidence.h"

#include <math.h>

#include "algebra/vector.h"
#include "published/adapter/landmark_fit.h"

/* For each parameter but the noise: L^-1 D a, and tr C^-1 D. */
typedef struct derivatives {
    cbi_matrix pulls;
    double traces[CBI_PARAMETER_COUNT];
} derivatives;

/* One of the two kernels, between one landmark and each of them. */
typedef struct kernel_parts {
    double *dots, *squares;  /* x'z and r^2 */
    double *profile, *decay; /* amplitude profile, and minus its derivative in r^2 */
    double *whole;
} kernel_parts;

enum { PART_COUNT = 5 };

size_t cbi_evidence_workspace(const cbi_model_settings *settings, size_t rank) {
    size_t of_features = cbi_matrix_workspace(CBI_PARAMETER_COUNT + 2, settings->feature_count);
    size_t of_kernel = cbi_matrix_workspace(rank + CBI_PARAMETER_COUNT + 2 * PART_COUNT + 4, rank) +
                       cbi_matrix_workspace(rank, settings->context_dim) +
                       cbi_padded(cbi_point_dim(settings));
    return cbi_landmark_fit_workspace(settings, rank) + cbi_max(of_features, of_kernel);
}

/* ---- A linear model: each feature belongs to the bias, or to the trend in one column. ---- */

static void differentiate_features(cbi_evidence *evidence, const cbi_model_settings *settings,
                                   const cbi_landmark_fit *fit, derivatives *result) {
    size_t dim = settings->context_dim;
    for (size_t i = 0; i < fit->size; i++) {
        size_t column = i % (dim + 1);
        cbi_parameter owner = column == dim ? CBI_BIAS : CBI_TREND;
        double weight = fit->weights[i];
        double freedom = 1 - cbi_matrix_row(fit->inverse, i)[i];
        cbi_matrix_row(result->pulls, owner)[i] = weight;
        result->traces[owner] += freedom;
        if (owner == CBI_TREND) {
            evidence->column_slopes[column] += settings->lambda * weight * weight - freedom;
        }
    }
}

/* ---- A kernel ---- */

static kernel_parts take_parts(cbi_arena *arena, size_t size) {
    kernel_parts parts;
    parts.dots = cbi_arena_take(arena, size);
    parts.squares = cbi_arena_take(arena, size);
    parts.profile = cbi_arena_take(arena, size);
    parts.decay = cbi_arena_take(arena, size);
    parts.whole = cbi_arena_take(arena, size);
    return parts;
}

static void find_decay(const cbi_kernel *kernel, const kernel_parts *parts, size_t count) {
    double length = kernel->bandwidth;
    if (kernel->kind == CBI_KERNEL_MATERN32) {
        for (size_t i = 0; i < count; i++) {
            parts->decay[i] =
                1.5 * parts->profile[i] / (length * (length + sqrt(3 * parts->squares[i])));
        }
    } else if (kernel->kind == CBI_KERNEL_EXPONENTIAL) {
        /* The derivative is infinite at r = 0, where it multiplies zero. */
        for (size_t i = 0; i < count; i++) {
            parts->decay[i] =
                parts->profile[i] / (2 * length * (sqrt(parts->squares[i]) + 1e-6 * length));
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            parts->decay[i] = parts->profile[i] / (2 * length * length);
        }
    }
}

static void split_kernel(const cbi_kernel *kernel, const cbi_cloud *cloud, size_t index,
                         const kernel_parts *parts, double *point) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t count = cbi_padded(cloud->count);
    const double *norms = cloud->norms.data;
    cbi_cloud_get(cloud, index, point);
    ops->cloud_distances(parts->squares, cloud->coordinates.data, cloud->count, point, cloud->dim);
    cbi_copy(parts->profile, parts->squares, count);
    if (kernel->kind != CBI_KERNEL_LINEAR) { /* which has a trend and no amplitude */
        ops->kernel_profile(parts->profile, count, kernel->kind, kernel->bandwidth);
    }
    const cbi_kernel held = *kernel;
    double norm = norms[index];
    for (size_t i = 0; i < count; i++) {
        double dot = (norm + norms[i] - parts->squares[i]) / 2;
        double profile = held.amplitude * parts->profile[i];
        parts->dots[i] = dot;
        parts->profile[i] = profile;
        parts->whole[i] = held.bias + held.trend * dot + profile;
    }
    find_decay(kernel, parts, count);
}

/* L^-T (I - V^-1) L^-1, with zero padding. */
static cbi_matrix find_precision(const cbi_landmark_fit *fit, cbi_arena *arena) {
    cbi_matrix precision = cbi_matrix_take(arena, fit->size, fit->size);
    cbi_dense_set_identity(precision, 1);
    for (size_t i = 0; i < fit->size; i++) {
        for (size_t j = 0; j < fit->size; j++) {
            cbi_matrix_row(precision, i)[j] -= cbi_matrix_row(fit->inverse, i)[j];
        }
    }
    cbi_dense_lower_multiply(precision, CBI_RIGHT, fit->whitener, CBI_PLAIN);
    cbi_dense_lower_multiply(precision, CBI_LEFT, fit->whitener, CBI_TRANSPOSED);
    return precision;
}

/* What a landmark's row of each derivative meets. */
typedef struct landmark_row {
    size_t index, size;
    const double *duals;
    double *precision;
    kernel_parts context, action;
    bool has_action;
} landmark_row;

/* The row of D is factor * first * second, value by value; NULL stands for ones. */
static void add_row(derivatives *result, cbi_parameter parameter, const landmark_row *row,
                    double factor, const double *first, const double *second, double *spare) {
    const cbi_vector_ops *ops = cbi_vector();
    const double *values = first;
    if (second) {
        ops->multiply(spare, first, second, row->size);
        values = spare;
    }
    cbi_matrix_row(result->pulls, parameter)[row->index] =
        factor * ops->dot(values, row->duals, row->size);
    result->traces[parameter] += factor * ops->dot(values, row->precision, row->size);
}

static void add_rows(derivatives *result, const cbi_kernel *kernel, const landmark_row *row,
                     double *spare) {
    const kernel_parts *context = &row->context;
    const kernel_parts *action = &row->action;
    const double *other = row->has_action ? action->whole : NULL;
    add_row(result, CBI_BIAS, row, kernel->bias, action->whole, NULL, spare);
    add_row(result, CBI_TREND, row, kernel->trend, context->dots, other, spare);
    add_row(result, CBI_AMPLITUDE, row, 1, context->profile, other, spare);
    cbi_vector()->multiply(spare, context->decay, context->squares, row->size);
    add_row(result, CBI_BANDWIDTH, row, 2, spare, other, spare);
    if (row->has_action) {
        cbi_vector()->multiply(spare, action->decay, action->squares, row->size);
        add_row(result, CBI_ACTION_BANDWIDTH, row, 2, spare, context->whole, spare);
    }
}

/* A column z of the landmarks has D_ij = trend z_i z_j - decay_ij (z_i - z_j)^2, so its slope is a
 * quadratic form z'Q z. The row of C^-1 becomes that of Q. */
static void make_column_form(const cbi_model_settings *settings, const landmark_row *row) {
    double dual = settings->lambda * row->duals[row->index];
    double trend = settings->context_kernel.trend;
    double diagonal = 0;
    for (size_t j = 0; j < row->size; j++) {
        double surplus = (dual * row->duals[j] - row->precision[j]) * row->action.whole[j];
        double bend = j == row->index ? 0 : 2 * surplus * row->context.decay[j];
        row->precision[j] = surplus * trend + bend;
        diagonal += bend;
    }
    row->precision[row->index] -= diagonal;
}

static void add_column_slopes(cbi_evidence *evidence, cbi_matrix form, cbi_matrix landmarks,
                              cbi_arena arena) {
    cbi_matrix product = cbi_matrix_take(&arena, landmarks.rows, landmarks.columns);
    cbi_dense_multiply(product, 0, 1, form, CBI_PLAIN, landmarks, CBI_PLAIN);
    for (size_t i = 0; i < landmarks.rows; i++) {
        for (size_t j = 0; j < landmarks.columns; j++) {
            evidence->column_slopes[j] +=
                cbi_matrix_row(landmarks, i)[j] * cbi_matrix_row(product, i)[j];
        }
    }
}

static void differentiate_kernel(cbi_evidence *evidence, const cbi_model_settings *settings,
                                 const cbi_landmark_fit *fit, derivatives *result,
                                 cbi_arena arena) {
    size_t size = fit->size;
    double *point = cbi_arena_take(&arena, cbi_point_dim(settings));
    cbi_matrix precision = find_precision(fit, &arena);
    cbi_matrix duals = cbi_matrix_take(&arena, 1, size);
    cbi_copy(duals.values, fit->weights, duals.stride);
    cbi_dense_lower_multiply(duals, CBI_RIGHT, fit->whitener, CBI_PLAIN);

    landmark_row row = {
        .size = size, .duals = duals.values, .has_action = settings->action_dim > 0};
    row.context = take_parts(&arena, size);
    row.action = take_parts(&arena, size);
    double *spare = cbi_arena_take(&arena, size);
    for (size_t j = 0; j < duals.stride; j++) {
        row.action.whole[j] = 1;
    }
    for (row.index = 0; row.index < size; row.index++) {
        row.precision = cbi_matrix_row(precision, row.index);
        split_kernel(&settings->context_kernel, &fit->atoms.contexts, row.index, &row.context,
                     point);
        if (row.has_action) {
            split_kernel(&settings->action_kernel, &fit->atoms.actions, row.index, &row.action,
                         point);
        }
        add_rows(result, &settings->context_kernel, &row, spare);
        make_column_form(settings, &row);
    }
    cbi_dense_lower_multiply(result->pulls, CBI_RIGHT, fit->whitener, CBI_TRANSPOSED);
    add_column_slopes(evidence, precision, fit->landmarks, arena);
}

/* ---- Both ---- */

static void add_signal(cbi_evidence *evidence, double lambda, const cbi_landmark_fit *fit,
                       const derivatives *found, double *solved) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t size = fit->size;
    for (size_t i = 0; i < CBI_PARAMETER_COUNT; i++) {
        const double *pull = cbi_matrix_row(found->pulls, i);
        cbi_matrix_apply(fit->inverse, pull, solved);
        evidence->slope[i] += lambda * ops->dot(pull, fit->weights, size) - found->traces[i];
        for (size_t j = 0; j < CBI_PARAMETER_COUNT; j++) {
            const double *other = cbi_matrix_row(found->pulls, j);
            evidence->information[i][j] +=
                lambda * (ops->dot(pull, other, size) - ops->dot(solved, other, size));
        }
        double with_noise = lambda * ops->dot(solved, fit->weights, size);
        evidence->information[i][CBI_NOISE] += with_noise;
        evidence->information[CBI_NOISE][i] += with_noise;
    }
}

static void add_noise_and_mean(cbi_evidence *evidence, double lambda, const cbi_landmark_fit *fit,
                               double *solved) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t size = fit->size;
    double freedom = (double)size;
    for (size_t i = 0; i < size; i++) {
        freedom -= cbi_matrix_row(fit->inverse, i)[i];
    }
    cbi_matrix_apply(fit->inverse, fit->weights, solved);
    evidence->slope[CBI_NOISE] += fit->squared_errors - (fit->mass - freedom);
    evidence->information[CBI_NOISE][CBI_NOISE] +=
        fit->squared_errors - lambda * ops->dot(solved, fit->weights, size);

    cbi_matrix_apply(fit->inverse, fit->features, solved);
    evidence->mean_slope += fit->errors;
    evidence->mean_information += fit->mass - ops->dot(solved, fit->features, size) / lambda;

    evidence->freedom += freedom;
    evidence->highest = fmax(evidence->highest, fit->highest);
}

void cbi_evidence_add(cbi_evidence *evidence, const cbi_model_settings *settings,
                      cbi_matrix samples, size_t rank, cbi_arena arena) {
    cbi_landmark_fit fit;
    if (samples.rows == 0 || !cbi_landmark_fit_make(&fit, settings, samples, rank, &arena)) {
        return;
    }
    derivatives found = {.pulls = cbi_matrix_take(&arena, CBI_PARAMETER_COUNT, fit.size)};
    cbi_dense_set_identity(found.pulls, 0);
    if (fit.linear) {
        differentiate_features(evidence, settings, &fit, &found);
    } else {
        differentiate_kernel(evidence, settings, &fit, &found, arena);
    }
    double *solved = cbi_arena_take(&arena, fit.size);
    add_signal(evidence, settings->lambda, &fit, &found, solved);
    add_noise_and_mean(evidence, settings->lambda, &fit, solved);
}
