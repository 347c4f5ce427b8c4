/* A refit of a hierarchy: new metrics, atoms, weights and variances, from the last model and the
 * rounds kept. */
#ifndef CBI_TUNE_HIERARCHY_FIT_H
#define CBI_TUNE_HIERARCHY_FIT_H

#include "model/hierarchy.h"
#include "tune/samples.h"

typedef struct cbi_fit_plan {
    size_t most_atoms; /* of a term */
    size_t live_arms;
    double fresh_rounds; /* since the stream last changed, which the metric may trust; 0 for none */
    bool binary;         /* the rewards take two values, so their dispersion is 1 */
    bool restarts;       /* the last model's variances and scores no longer apply */
} cbi_fit_plan;

/* Sets each sample's score to the model's. `points`, unless it has no rows, receives its point in
 * the basis of the differences. */
cb_status cbi_hierarchy_score_all(const cbi_hierarchy *model, cbi_samples samples,
                                  cbi_matrix points);

/* `model` is new but for its scaler and likelihood. The samples, which may be none, are spent. */
cb_status cbi_hierarchy_fit(cbi_hierarchy *model, const cbi_hierarchy *last, cbi_samples samples,
                            cbi_fit_plan plan);

#endif
