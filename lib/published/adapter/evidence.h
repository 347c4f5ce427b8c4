/* What the kept rounds say about a prior: the slope of their log marginal likelihood in each of its
 * parameters, and how sure that slope is. Each model's samples add to the same sums. */
#ifndef CBI_PUBLISHED_ADAPTER_EVIDENCE_H
#define CBI_PUBLISHED_ADAPTER_EVIDENCE_H

#include "published/model/model.h"

/* Four variances and two lengths, saved in this order. */
typedef enum cbi_parameter {
    CBI_BIAS,
    CBI_TREND,
    CBI_AMPLITUDE,
    CBI_NOISE,
    CBI_BANDWIDTH,
    CBI_ACTION_BANDWIDTH,
    CBI_PARAMETER_COUNT
} cbi_parameter;

/* All zero is no evidence. Slopes and information are twice those in a parameter's logarithm.
 * Rewards count in deviations of the noise, from the prior mean. */
typedef struct cbi_evidence {
    double slope[CBI_PARAMETER_COUNT];
    double information[CBI_PARAMETER_COUNT][CBI_PARAMETER_COUNT];
    double *column_slopes;               /* in the squared relevance of each context column */
    double mean_slope, mean_information; /* in the prior mean itself */
    double freedom;                      /* degrees of freedom that the fits used */
    double highest;                      /* of their fitted rewards */
} cbi_evidence;

/* The samples' rewards have covariance K / lambda + I, with the settings' kernel. Unless the model
 * is linear in the columns, K is approximated through at most `rank` evenly spaced samples, at a
 * cost of O(samples rank (rank + columns)). */
size_t cbi_evidence_workspace(const cbi_model_settings *settings, size_t rank);
void cbi_evidence_add(cbi_evidence *evidence, const cbi_model_settings *settings,
                      cbi_matrix samples, size_t rank, cbi_arena arena);

#endif
