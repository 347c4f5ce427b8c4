/* Looks for a finer reward than a survey found, by the marginal likelihood of a set's own kernel.
 *
 * A survey has few atoms and a fixed length, so it takes sharp edges and interactions for noise. A
 * Gaussian process on a small sample has neither limit. It may only shorten the lengths, and move
 * variance from the noise to the curves: for the opposite, the survey's larger sample is the better
 * judge. */
#ifndef CBI_PUBLISHED_ADAPTER_EVIDENCE_H
#define CBI_PUBLISHED_ADAPTER_EVIDENCE_H

#include "published/model/model_set.h"
#include "stream/tracker.h"

enum { CBI_ACTION_LENGTH, CBI_CONTEXT_LENGTH, CBI_NOISE, CBI_AMPLITUDE, CBI_REFINED_VALUES };

/* Variances count in the square of the unit of the tracker's range. */
typedef struct cbi_refinement {
    double bias, trend; /* of the context's kernel, which stay */
    double values[CBI_REFINED_VALUES];
    double limits[CBI_REFINED_VALUES]; /* how far each may go */
} cbi_refinement;

/* The set gives the kinds of kernel and the frame. The tracker's window is sorted. */
size_t cbi_evidence_workspace(const cbi_model_set *set, const cbi_tracker *tracker);
void cbi_evidence_refine(const cbi_model_set *set, const cbi_tracker *tracker,
                         cbi_refinement *refinement, cbi_arena arena);

#endif
