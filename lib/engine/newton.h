/* One step of Newton's method for the weights of a score, and their covariance there. Every weight
 * has a prior of its own, with a mean of 0. */
#ifndef CBI_ENGINE_NEWTON_H
#define CBI_ENGINE_NEWTON_H

#include "engine/samples.h"
#include "engine/variances.h"

enum { CBI_COMMON, CBI_OWN, CBI_BLOCKS };

typedef struct cbi_newton {
    cbi_kernel_model *model;
    cbi_samples samples;
    size_t arm_count; /* that have samples and weights; an arm's place is among these */

    /* A row a sample: its arm's own features, and from the next whole group the common ones, with
     * room for one more value. */
    size_t sizes[CBI_BLOCKS];
    cbi_matrix features;
    const double *offsets;      /* what the weights do not give of each score */
    double *priors[CBI_BLOCKS]; /* variances */

    /* In the letters of newton.c. */
    cbi_matrix direct;    /* the sum of [D e] */
    cbi_matrix couplings; /* [X y] of each arm */
    cbi_matrix factor;    /* of the covariance of the common weights */
} cbi_newton;

/* That any call borrows. */
size_t cbi_newton_workspace(const size_t *sizes);

/* From the samples' scores, finds the weights after a whole step: one common row, and a row a
 * place. Each arm is left with a factor of its covariance given the common weights. False if the
 * numbers allow no step. */
bool cbi_newton_step(const cbi_newton *self, const cbi_matrix *weights, cbi_arena arena);

/* After a step: the variance of each weight, in the same rows. */
void cbi_newton_variances(const cbi_newton *self, const cbi_matrix *variances, cbi_arena arena);

/* After those: the common factor becomes that of their covariance given the arms' weights. */
void cbi_newton_condition(const cbi_newton *self, cbi_arena arena);

#endif
