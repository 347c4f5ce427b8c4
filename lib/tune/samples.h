/* The rounds that a fit of a hierarchy reads, sorted by arm. */
#ifndef CBI_TUNE_SAMPLES_H
#define CBI_TUNE_SAMPLES_H

#include "algebra/dense.h"
#include "features/scaler.h"

typedef struct cbi_sample {
    const double *context; /* in the host's units */
    size_t arm;
    double reward, weight;
    bool pooled; /* it stands for several rounds, so its error says little of the noise */

    /* The fit's own. The score starts as the last model's. */
    double target, score, mean;
} cbi_sample;

typedef struct cbi_samples {
    cbi_sample *items;
    size_t count;
} cbi_samples;

/* Rows that pass through level-3 BLAS together. */
#define CBI_SAMPLE_BLOCK ((size_t)128)

/* The scaled contexts of a block of samples from `first` on. */
static inline cbi_matrix cbi_samples_scale(cbi_samples samples, size_t first,
                                           const cbi_scaler *scaler, cbi_arena *arena) {
    size_t rows = cbi_min(CBI_SAMPLE_BLOCK, samples.count - first);
    cbi_matrix scaled = cbi_matrix_take(arena, rows, scaler->dim);
    for (size_t i = 0; i < rows; i++) {
        cbi_scaler_apply(scaler, samples.items[first + i].context, cbi_matrix_row(scaled, i));
    }
    return scaled;
}

/* Where the arm of sample `first` ends. */
static inline size_t cbi_samples_arm_end(cbi_samples samples, size_t first) {
    size_t end = first;
    while (end < samples.count && samples.items[end].arm == samples.items[first].arm) {
        end++;
    }
    return end;
}

#endif
