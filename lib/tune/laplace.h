/* The posterior of a hierarchy whose bases are set, by Newton's method, and the variances of its
 * prior that make the samples most likely. */
#ifndef CBI_TUNE_LAPLACE_H
#define CBI_TUNE_LAPLACE_H

#include "model/hierarchy.h"
#include "tune/samples.h"

/* What a fit says of a term's prior, over all its outputs: for each part the degrees of freedom
 * that it used, and the squared norm of its weights in units of the prior. Where the variance is
 * right, the two are equal (MacKay, 1992). */
typedef struct cbi_term_evidence {
    double freedom[CBI_PARTS], norms[CBI_PARTS];
    double agreement; /* the squared norm of the outputs' sum, but for their constants */
} cbi_term_evidence;

typedef struct cbi_laplace {
    cbi_hierarchy *model;
    cbi_samples samples;
    size_t sizes[CBI_TERMS], arm_count; /* that have samples */
    cbi_matrix features;                /* a row a sample: the differences', then the shared */
    cbi_matrix kernels[CBI_TERMS];      /* between the atoms */
    cbi_matrix roots[CBI_TERMS];        /* their Cholesky factors */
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
