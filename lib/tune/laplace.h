/* The posterior of a hierarchy whose bases are set: its mode, by Newton's method with a line
 * search, and the normal distribution with the curvature there. */
#ifndef CBI_TUNE_LAPLACE_H
#define CBI_TUNE_LAPLACE_H

#include "tune/newton.h"

/* What a fit says of a term's prior, over all its outputs: for each part the degrees of freedom
 * that it used, and the squared norm of its weights in units of the prior. Where the variance is
 * right, the two are equal (MacKay, 1992). */
typedef struct cbi_term_evidence {
    double freedom[CBI_PARTS], norms[CBI_PARTS];
    double agreement; /* the squared norm of the outputs' sum, but for their constants */
} cbi_term_evidence;

typedef struct cbi_laplace {
    cbi_newton newton;
    cbi_term_evidence evidence[CBI_TERMS];
    cbi_scratch scratch;
    cbi_arena arena;
} cbi_laplace;

/* Finds the samples' features. Release the scratch even after a failure. */
cb_status cbi_laplace_open(cbi_laplace *fit, cbi_hierarchy *model, cbi_samples samples);

/* From the samples' scores, fits the model under its variances, and leaves the new scores and the
 * evidence. False if the numbers allow no fit. */
bool cbi_laplace_solve(cbi_laplace *fit);

#endif
