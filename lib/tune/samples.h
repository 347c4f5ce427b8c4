/* The rounds that a fit of a hierarchy reads, sorted by arm. */
#ifndef CBI_TUNE_SAMPLES_H
#define CBI_TUNE_SAMPLES_H

#include "features/kernel_batch.h"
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

/* Rows that pass through a product together. */
#define CBI_SAMPLE_BLOCK ((size_t)64)

/* The points of a block of samples from `first` on. */
static inline size_t cbi_samples_workspace(size_t context_dim) {
    return cbi_matrix_workspace(2 * CBI_SAMPLE_BLOCK + 1, context_dim + CBI_POINT_EXTRAS);
}

static inline cbi_matrix cbi_samples_project(cbi_samples samples, size_t first,
                                             const cbi_scaler *scaler,
                                             const cbi_kernel_batch *batch, cbi_arena *arena) {
    size_t rows = cbi_min(CBI_SAMPLE_BLOCK, samples.count - first), dim = batch->basis->atoms.dim;
    cbi_matrix points = cbi_kernel_batch_points(batch, rows, arena);
    cbi_arena rest = *arena;
    cbi_matrix gathered = cbi_matrix_take(&rest, rows, dim);
    double *scaled = cbi_arena_take(&rest, scaler->dim);
    for (size_t i = 0; dim > 0 && i < rows; i++) {
        /* An arm's rounds lie scattered among the rest. */
        const double *ahead = samples.items[cbi_min(first + i + 4, samples.count - 1)].context;
        for (size_t j = 0; j < scaler->dim; j += CBI_GROUP) {
            __builtin_prefetch(ahead + j);
        }
        cbi_scaler_apply(scaler, samples.items[first + i].context, scaled);
        cbi_kernel_basis_gather(batch->basis, scaled, cbi_matrix_row(gathered, i));
    }
    cbi_kernel_batch_project(batch, gathered, points);
    return points;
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
