/* One step of Newton's method for the weights of a hierarchy, and their covariance there. */
#ifndef CBI_TUNE_NEWTON_H
#define CBI_TUNE_NEWTON_H

#include "model/hierarchy.h"
#include "tune/samples.h"
#include "tune/term_prior.h"

typedef struct cbi_newton {
    cbi_hierarchy *model;
    cbi_samples samples;
    size_t arm_count; /* that have samples; an arm's place is among these */
    cbi_term_prior priors[CBI_TERMS];

    /* A row a sample: the features of the differences, and from the next whole group the shared
     * ones, with room for one more value. */
    cbi_matrix features;

    /* In the letters of newton.c. */
    cbi_matrix direct;    /* the sum of [D e] */
    cbi_matrix couplings; /* [X y] of each arm */
} cbi_newton;

static inline cbi_matrix cbi_newton_features(const cbi_newton *self, cbi_term_role role) {
    size_t column = role == CBI_SHARED ? cbi_padded(self->priors[CBI_DIFFERENCES].size) : 0;
    return (cbi_matrix){self->features.values + column, self->features.rows,
                        self->priors[role].size, self->features.stride};
}

/* That any call borrows, for terms of these sizes. */
size_t cbi_newton_workspace(size_t own, size_t shared);

/* From the samples' scores, finds the weights after a whole step: one shared row, and a row a
 * place. Each output is left with a factor of its covariance: an arm's given the shared weights,
 * and the shared term's own. False if the numbers allow no step. */
bool cbi_newton_step(const cbi_newton *self, const cbi_matrix *weights, cbi_arena arena);

/* After a step: adds the trace of an output's own covariance times the prior's precision, part by
 * part. */
void cbi_newton_add_doubt(const cbi_newton *self, cbi_term_role role, size_t place,
                          const cbi_output *output, double *traces, cbi_arena arena);

/* After those: the shared term's factor becomes that of its covariance given the differences. */
void cbi_newton_condition_shared(const cbi_newton *self, cbi_arena arena);

#endif
