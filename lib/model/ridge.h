/* Recursive least squares in square-root form.
 *
 * With A = prior + sum of weight x x', the factor T has T'T = A^-1 and the weights are
 * A^-1 (sum of weight y x). The mean at x is weights'x, and its variance over the noise's is
 * |T x|^2. Vectors are padded to whole groups. */
#ifndef CBI_MODEL_RIDGE_H
#define CBI_MODEL_RIDGE_H

#include "algebra/triangle.h"

/* All zero is an empty ridge. The padding of the weights is zero. */
typedef struct cbi_ridge {
    cbi_triangle factor;
    cbi_array weights;
} cbi_ridge;

cb_status cbi_ridge_reserve(cbi_ridge *ridge, size_t size);
void cbi_ridge_release(cbi_ridge *ridge);

/* No data, and a prior of lambda I. */
void cbi_ridge_reset(cbi_ridge *ridge, size_t size, double lambda);

/* Learns one row in O(size^2), with no BLAS. Takes f = T x. The workspace holds two rows, and the
 * first is left with the gain: what the weights moved by for each unit of y - weights'x. */
void cbi_ridge_update(cbi_ridge *ridge, const double *x, const double *f, double y, double weight,
                      double *workspace);

/* Drops a coordinate, as if the rows had never had it. The workspace holds two rows. */
void cbi_ridge_remove(cbi_ridge *ridge, size_t index, double *workspace);

/* Many rows at once, through level-3 BLAS. In the coordinates f = T x the old A is the identity,
 * so the new one, `gram`, is well conditioned however badly A is. */
typedef struct cbi_ridge_block {
    cbi_matrix factor; /* T */
    cbi_matrix gram;   /* I + sum of weight f f' */
    double *moment;    /* sum of weight (y - weights'x) f */

    /* The finish fails beyond this ratio of a diagonal entry of `gram` to its squared pivot. At
     * first it is 1e6, which leaves ten digits of the pivot. */
    double worst_cancellation;
} cbi_ridge_block;

size_t cbi_ridge_block_workspace(size_t size);
cbi_ridge_block cbi_ridge_block_begin(const cbi_ridge *ridge, double **workspace);

/* Turns rows x into rows f. */
void cbi_ridge_block_project(const cbi_ridge_block *block, cbi_matrix rows);

/* Adds rows f, which it overwrites, with their residuals y - weights'x. */
void cbi_ridge_block_add(cbi_ridge_block *block, cbi_matrix rows, const double *residuals,
                         const double *weights);

/* Leaves the Cholesky factor of `gram` in its place. False, with the ridge as it was, if the rows
 * were so large beside the prior that forming `gram` lost it; learn them one by one then. */
bool cbi_ridge_block_finish(cbi_ridge *ridge, cbi_ridge_block *block);

size_t cbi_ridge_memory(const cbi_ridge *ridge);
void cbi_ridge_transfer(cbi_archive *archive, cbi_ridge *ridge, size_t size);

#endif
