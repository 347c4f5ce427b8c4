/* The public face of kernels and Fourier features. */
#include <cbandit/features.h>

#include <stdlib.h>

#include "features/fourier.h"

struct cb_features {
    size_t input_dim;
    cbi_kernel kernel;
    cbi_fourier fourier; /* empty for the linear kernel */
};

cb_status cb_features_create(size_t input_dim, const cb_options *options, cb_features **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    cbi_option_set of_fourier = CBI_TAKES(FEATURE_COUNT) | CBI_TAKES(FEATURE_SCALE);
    CBI_TRY(cbi_check_size("input_dim", input_dim, 0, CB_MAX_DIM));
    CBI_TRY(cbi_options_check(
        options, of_fourier | CBI_TAKES(KERNEL) | CBI_TAKES(BANDWIDTH) | CBI_TAKES(SEED),
        "cb_features"));
    cb_features *features = cbi_allocate(1, sizeof *features);
    if (!features) {
        return CB_ERROR_MEMORY;
    }
    cbi_fourier_plan plan = cbi_fourier_plan_of(options, input_dim, 0);
    features->input_dim = input_dim;
    features->kernel = cbi_plain_kernel(plan.kind, plan.bandwidth);
    bool wants_fourier =
        plan.kind != CBI_KERNEL_LINEAR || (options && (options->chosen & of_fourier));
    cb_status status = wants_fourier ? cbi_fourier_init(&features->fourier, &plan, NULL) : CB_OK;
    if (status != CB_OK) {
        cb_features_destroy(features);
        return status;
    }
    *out = features;
    return CB_OK;
}

void cb_features_destroy(cb_features *features) {
    if (features) {
        cbi_fourier_release(&features->fourier);
        free(features);
    }
}

size_t cb_features_count(const cb_features *features) {
    return features ? features->fourier.count : 0;
}

static cb_status check_rows(const char *name, const double *rows, size_t count, size_t dim) {
    CBI_TRY(cbi_check_matrix(name, count, dim));
    return cbi_check_values(name, rows, count * dim);
}

/* Rows of no columns may be NULL. */
static const double *row_of(const double *rows, size_t index, size_t dim) {
    return dim > 0 ? rows + index * dim : rows;
}

cb_status cb_features_gram(const cb_features *features, const double *left, size_t left_count,
                           const double *right, size_t right_count, size_t input_dim,
                           double *gram) {
    CBI_REQUIRE(features);
    CBI_REQUIRE(gram);
    CBI_TRY(cbi_check_dim("input_dim", input_dim, features->input_dim));
    CBI_TRY(cbi_check_matrix("gram", left_count, right_count));
    CBI_TRY(cbi_check_matrix("right", right_count, input_dim));
    CBI_TRY(check_rows("left", left, left_count, input_dim));
    CBI_TRY(check_rows("right", right, right_count, input_dim));

    /* The right rows go in chunks that stay in cache while the left ones pass. */
    size_t chunk = cbi_min(right_count, 256);
    cbi_scratch scratch = {0};
    CBI_TRY(cbi_scratch_reserve(&scratch, cbi_cloud_workspace(chunk, input_dim) + chunk));
    for (size_t first = 0; first < right_count; first += chunk) {
        cbi_arena arena = cbi_arena_of(&scratch);
        cbi_cloud cloud = cbi_cloud_borrow(&arena, chunk, input_dim);
        double *row = cbi_arena_take(&arena, chunk);
        for (size_t j = first; j < cbi_min(first + chunk, right_count); j++) {
            cbi_cloud_append(&cloud, row_of(right, j, input_dim));
        }
        for (size_t i = 0; i < left_count; i++) {
            cbi_kernel_row(&features->kernel, &cloud, row_of(left, i, input_dim), row);
            cbi_copy(gram + i * right_count + first, row, cloud.count);
        }
    }
    cbi_scratch_release(&scratch);
    return CB_OK;
}

cb_status cb_features_kernel(const cb_features *features, const double *left, const double *right,
                             size_t input_dim, double *value) {
    CBI_REQUIRE(value);
    return cb_features_gram(features, left, 1, right, 1, input_dim, value);
}

cb_status cb_features_fourier(const cb_features *features, const double *rows, size_t row_count,
                              size_t input_dim, double *out, size_t feature_count) {
    CBI_REQUIRE(features);
    CBI_REQUIRE(out);
    if (features->fourier.count == 0) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "Fourier features are unsupported for kernel=linear, which has none");
    }
    CBI_TRY(cbi_check_dim("input_dim", input_dim, features->input_dim));
    CBI_TRY(cbi_check_dim("feature_count", feature_count, features->fourier.count));
    CBI_TRY(cbi_check_matrix("out", row_count, feature_count));
    CBI_TRY(check_rows("rows", rows, row_count, input_dim));
    cbi_array padded = {0};
    CBI_TRY(cbi_array_reserve(&padded, feature_count));
    for (size_t i = 0; i < row_count; i++) {
        cbi_fourier_apply(&features->fourier, row_of(rows, i, input_dim), padded.data);
        cbi_copy(out + i * feature_count, padded.data, feature_count);
    }
    cbi_array_release(&padded);
    return CB_OK;
}
