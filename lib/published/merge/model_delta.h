/* What a linear or Nystrom model has learned from some of its samples, in a form whose size does
 * not depend on their number. Only for models that neither scale nor forget.
 *
 * With psi a sample's coordinates W k_Z in the atoms' span, a Nystrom model's delta holds
 * sum psi psi' and sum reward psi. Another model takes psi to stand for the sample's part in that
 * span, and projects it onto its own. A linear model's holds pseudo-samples (pseudo_samples.h). */
#ifndef CBI_PUBLISHED_MERGE_MODEL_DELTA_H
#define CBI_PUBLISHED_MERGE_MODEL_DELTA_H

#include "published/model/model.h"

typedef struct cbi_model_delta {
    size_t size; /* 0 if there is nothing to tell */
    double mass;
    cbi_array sums; /* padded rows: the matrix, and then the vector */

    /* Of a Nystrom model. */
    cbi_atoms atoms;
    cbi_array probabilities;
    cbi_triangle whitener;
} cbi_model_delta;

void cbi_model_delta_init(cbi_model_delta *delta, const cbi_model_settings *settings);
void cbi_model_delta_release(cbi_model_delta *delta);

/* Of the samples that a model has learned since it was `base`, which is NULL for all of them. */
cb_status cbi_model_delta_make(cbi_model_delta *delta, const cbi_model *model,
                               const cbi_model *base);

/* The model is offered the delta's atoms, and then learns its sums. Its history ends here: the
 * samples in it stay in the joint span. A failure may leave the model half changed. */
cb_status cbi_model_delta_teach(const cbi_model_delta *delta, cbi_model *model, cbi_random *random);

void cbi_model_delta_transfer(cbi_archive *archive, cbi_model_delta *delta,
                              const cbi_model_settings *settings);

#endif
