/* Recursive least squares in square-root form.
 *
 * With A = prior + sum of weight x x', the factor T has T'T = A^-1 and the weights are
 * A^-1 (sum of weight y x). The mean at x is weights'x, and its variance over the noise's is
 * |T x|^2. Vectors are padded to whole groups. */
#ifndef CBI_ALGEBRA_RIDGE_H
#define CBI_ALGEBRA_RIDGE_H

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

/* Learns one row in O(size^2), with no BLAS. Takes f = T x, and two rows. */
void cbi_ridge_update(cbi_ridge *ridge, const double *x, const double *f, double y, double weight,
                      cbi_arena arena);

/* Drops a coordinate, as if the rows had never had it. It takes two rows. */
void cbi_ridge_remove(cbi_ridge *ridge, size_t index, cbi_arena arena);

size_t cbi_ridge_memory(const cbi_ridge *ridge);
void cbi_ridge_transfer(cbi_archive *archive, cbi_ridge *ridge, size_t size);

#endif
