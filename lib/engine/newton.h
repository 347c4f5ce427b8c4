/* One step of Newton's method for the weights of a score, and their covariance there. Every weight
 * has a prior of its own, with a mean of 0. */
#ifndef CBI_ENGINE_NEWTON_H
#define CBI_ENGINE_NEWTON_H

#include "engine/pieces.h"
#include "engine/samples.h"
#include "engine/variances.h"

enum { CBI_COMMON, CBI_OWN, CBI_BLOCKS };

typedef struct cbi_newton {
    cbi_kernel_model *model;
    cbi_samples samples;
    size_t arm_count; /* that have samples and weights; an arm's place is among these */
    size_t *starts;   /* the first sample of each place, and then their count */

    /* A row a sample: its arm's own features, and from the next whole group the common ones, with
     * room for one more value. */
    size_t sizes[CBI_BLOCKS];
    cbi_matrix features;
    const double *offsets;      /* what the weights do not give of each score */
    double *priors[CBI_BLOCKS]; /* variances */

    /* In the letters of newton.c. */
    cbi_matrix equations; /* [A C b] of the arm that is being summed */
    cbi_matrix direct;    /* the sum of [D e] */
    cbi_matrix taken;     /* the sum of X'[X y] */
    cbi_matrix couplings; /* [X y] of each arm */
    cbi_matrix factor;    /* of the covariance of the common weights */
    double jitter;
    size_t place; /* of that arm */
} cbi_newton;

/* That any call borrows. */
size_t cbi_newton_workspace(const size_t *sizes);

/* A step from the samples' scores has three parts. It starts; it adds all the samples, in order;
 * and it finds the weights: one common row, and a row a place. Each arm is left with a factor of
 * its covariance given the common weights.
 *
 * The later parts are false if rounding defeats them. The step must then start again, and that is
 * false if the numbers allow none. */
bool cbi_newton_start(cbi_newton *self, bool again);
bool cbi_newton_add(cbi_newton *self, cbi_piece samples, cbi_arena arena);
bool cbi_newton_solve(const cbi_newton *self, const cbi_matrix *weights, cbi_arena arena);

/* After a step: the variance of each common weight; and of each of the arm's at a place. */
void cbi_newton_common_variances(const cbi_newton *self, double *variances);
void cbi_newton_own_variances(const cbi_newton *self, size_t place, double *variances,
                              cbi_arena arena);

/* After those: the common factor becomes that of their covariance given the arms' weights. */
void cbi_newton_condition(const cbi_newton *self, cbi_arena arena);

static inline cbi_ridge *cbi_newton_arm(const cbi_newton *self, size_t place) {
    return &self->model->arms[self->samples.items[self->starts[place]].arm].posterior;
}

#endif
