/* What a linear model has learned since its base, as d samples that stand in for all the real ones.
 *
 * Sums of x x' would square the columns' condition, and two large columns that move together would
 * leave only rounding in their difference. The pseudo-samples are a square root of those sums. */
#ifndef CBI_PUBLISHED_MERGE_PSEUDO_SAMPLES_H
#define CBI_PUBLISHED_MERGE_PSEUDO_SAMPLES_H

#include "published/model/model.h"

/* Each column of the lower triangle `features` is a sample, and `rewards` is a row of theirs. */
typedef struct cbi_pseudo_samples {
    cbi_matrix features, rewards;
} cbi_pseudo_samples;

/* `base` is NULL or empty for all of the model's samples. False if the model does not hold all that
 * the base does, or if rounding would leave too few digits. It takes four squares and a row. */
bool cbi_pseudo_samples_make(cbi_pseudo_samples out, const cbi_model *model, const cbi_model *base,
                             cbi_arena arena);

/* Of a model that has its prior. It takes what one sample does. */
void cbi_pseudo_samples_teach(cbi_pseudo_samples samples, cbi_model *model, cbi_arena arena);

#endif
