/* Kernels and their random Fourier features, for hosts that build their own learners. */
#ifndef CBANDIT_FEATURES_H
#define CBANDIT_FEATURES_H

#include <cbandit/options.h>

CB_BEGIN_DECLS

/* It never changes after creation, so any number of threads may use it. */
typedef struct cb_features cb_features;

/* For rows of input_dim values. Takes the options kernel, bandwidth, feature_count, feature_scale
 * and seed; `options` may be NULL. The linear kernel has no Fourier features, and asking for them
 * is CB_ERROR_UNSUPPORTED. */
CB_API cb_status cb_features_create(size_t input_dim, const cb_options *options, cb_features **out);
CB_API void cb_features_destroy(cb_features *features);

/* The number of Fourier features of a row; 0 for the linear kernel or a null handle. */
CB_API size_t cb_features_count(const cb_features *features);

/* The kernel between two rows. */
CB_API cb_status cb_features_kernel(const cb_features *features, const double *left,
                                    const double *right, size_t input_dim, double *value);

/* The kernel between each row of `left` and each of `right`, left_count x right_count. */
CB_API cb_status cb_features_gram(const cb_features *features, const double *left,
                                  size_t left_count, const double *right, size_t right_count,
                                  size_t input_dim, double *gram);

/* The Fourier features of one row or of many, row_count x feature_count. With the default
 * feature_scale, the dot product of two rows' features approaches their kernel. */
CB_API cb_status cb_features_fourier(const cb_features *features, const double *rows,
                                     size_t row_count, size_t input_dim, double *out,
                                     size_t feature_count);

CB_END_DECLS

#endif
