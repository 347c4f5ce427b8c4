/* The variances of a hierarchy's prior and of its noise, as the evidence of each fit moves them. */
#ifndef CBI_TUNE_VARIANCES_H
#define CBI_TUNE_VARIANCES_H

#include "tune/laplace.h"

/* From the last model, or with NULL from the start. */
void cbi_variances_start(cbi_hierarchy *model, const cbi_hierarchy *last, bool binary);

/* One step towards the most likely variances. Returns the largest change that the evidence is sure
 * of, as a logarithm. */
double cbi_variances_revise(cbi_laplace *fit, bool binary);

/* The shared term keeps its features while it uses them, and gets them when the arms' differences
 * agree. Its freedom is left at 0 if the next fit is to give it none. */
void cbi_variances_review_shared(cbi_laplace *fit);

#endif
