/* The prior of a term's weights, as a fit needs it. Its precision is K / variance for the kernel's
 * weights, where K is the kernel between the atoms, and 1 / variance for each of the others. */
#ifndef CBI_TUNE_TERM_PRIOR_H
#define CBI_TUNE_TERM_PRIOR_H

#include "features/kernel_batch.h"
#include "model/term.h"

typedef struct cbi_term_prior {
    cbi_term *term;
    size_t size;        /* of an output */
    cbi_matrix kernel;  /* K */
    cbi_matrix root;    /* R, lower, with R R' = K */
    cbi_matrix inverse; /* of R */
} cbi_term_prior;

/* Each call borrows at most a square of the term's size from its arena. */
size_t cbi_term_prior_workspace(const cbi_term *term);
cbi_term_prior cbi_term_prior_take(cbi_term *term, cbi_arena *arena);
void cbi_term_prior_find(const cbi_term_prior *prior, const cbi_kernel_batch *batch,
                         cbi_arena arena);

/* Adds the precision to the upper half of some equations. */
void cbi_term_prior_add(const cbi_term_prior *prior, cbi_matrix equations);

/* Adds to each part's norm the squares of some rows of weights, in units of the prior. */
void cbi_term_prior_add_norms(const cbi_term_prior *prior, cbi_matrix rows, bool is_lower,
                              double *norms, cbi_arena arena);

/* Gives the term, which has room for it, the factor of an output that has learned nothing. */
void cbi_term_prior_install(const cbi_term_prior *prior, cbi_arena arena);

#endif
