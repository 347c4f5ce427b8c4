/* Random Fourier features, scale * cos(w'x + b) (Rahimi and Recht, 2007). */
#ifndef CBI_FEATURES_FOURIER_H
#define CBI_FEATURES_FOURIER_H

#include "core/options.h"
#include "features/kernel.h"

#define CBI_FOURIER_OPTIONS                                                                        \
    (CBI_TAKES(KERNEL) | CBI_TAKES(BANDWIDTH) | CBI_TAKES(FEATURE_COUNT) | CBI_TAKES(FEATURE_SCALE))

typedef struct cbi_fourier_plan {
    cbi_kernel_kind kind;
    size_t count;
    double scale;
    uint64_t seed;

    /* The input is a context and then an action, which may be empty. The features approach the
     * product of a kernel on each. */
    size_t context_dim, action_dim;
    double bandwidth, action_bandwidth;
} cbi_fourier_plan;

typedef struct cbi_fourier {
    size_t count;
    double scale;
    cbi_cloud frequencies;
    cbi_array phases;
} cbi_fourier;

/* What the options ask for: by default 100 Gaussian features of bandwidth 1, scaled sqrt(2/d). */
cbi_fourier_plan cbi_fourier_plan_of(const cb_options *options, size_t context_dim,
                                     size_t action_dim);

/* Draws the features, or reads them, their count and their scale from `saved` unless that is NULL.
 * The linear kernel has none, and is refused. Release them even after a failure. */
cb_status cbi_fourier_init(cbi_fourier *fourier, const cbi_fourier_plan *plan, cbi_archive *saved);
void cbi_fourier_save(const cbi_fourier *fourier, cbi_archive *archive);
void cbi_fourier_release(cbi_fourier *fourier);

/* Multiplies the bandwidth of `count` input columns, from `first` on, by `factor`. */
void cbi_fourier_widen(cbi_fourier *fourier, size_t first, size_t count, double factor);

/* Fills whole groups; the padding is zero. */
void cbi_fourier_apply(const cbi_fourier *fourier, const double *input, double *features);

size_t cbi_fourier_memory(const cbi_fourier *fourier);

#endif
