/* The rounds that a fit reads, sorted by arm. */
#ifndef CBI_ENGINE_SAMPLES_H
#define CBI_ENGINE_SAMPLES_H

#include "engine/kernel_model.h"

/* Levels that a fit tells apart. Older epochs share the last. */
enum { CBI_MOST_EPOCHS = 32 };

/* A sample's offset is what the weights of ids knew when it came, so older ones are noisier. The
 * later half of the kept rounds is one era, the quarter before it the next, and so on. */
enum { CBI_MOST_ERAS = 8 };

typedef struct cbi_sample {
    const double *sides[CBI_ROUND_SIDES]; /* the columns, in the host's units */
    size_t arm;
    size_t epoch; /* 0 for the present one, and more for older ones */
    uint64_t key;
    double reward, weight;
    double offset; /* of its score */
    bool pooled;   /* it stands for several rounds, so its error says little of the noise */
    size_t era;    /* 0 unless there are offsets */

    /* The fit's own. */
    double target, tamed, score;
    cbi_response at;         /* that score */
    double parts[CBI_TERMS]; /* of the last model's: with the shared term, and without */
} cbi_sample;

typedef struct cbi_samples {
    cbi_sample *items;
    size_t count;
} cbi_samples;

static inline double cbi_sample_information(const cbi_sample *sample) {
    return sample->weight * cbi_response_information(sample->at);
}

/* Where the arm of sample `first` ends. */
static inline size_t cbi_samples_arm_end(cbi_samples samples, size_t first) {
    size_t end = first;
    while (end < samples.count && samples.items[end].arm == samples.items[first].arm) {
        end++;
    }
    return end;
}

/* One more than the oldest epoch. */
size_t cbi_samples_epochs(cbi_samples samples);

/* The effect's kernel that reads the most inputs. */
static inline const cbi_atom_kernel *cbi_placing_kernel(const cbi_kernel_model *model) {
    const cbi_atom_kernel *kernels = model->bases[CBI_EFFECT].kernels;
    return &kernels[kernels[0].atoms.dim == 0];
}

/* Sets each score to the model's, plus the offset times a factor. `places`, unless it has no rows,
 * receives each sample's point under the metric of the effect. */
cb_status cbi_samples_score(cbi_samples samples, const cbi_kernel_model *model,
                            double offset_factor, cbi_matrix places);

/* Gives the samples their targets, and moves the scores of each epoch to its own level. */
void cbi_samples_level(cbi_samples samples, const cbi_likelihood *likelihood, bool moves);

/* Of the samples that were rightly taken for sure, a few stand for the rest with their weight
 * (after Fithian and Hastie, 2014). */
cbi_samples cbi_samples_thin(cbi_samples samples);

#endif
