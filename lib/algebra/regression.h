/* Weighted least squares under a normal prior, on many rows at once, and its evidence. */
#ifndef CBI_ALGEBRA_REGRESSION_H
#define CBI_ALGEBRA_REGRESSION_H

#include "algebra/ridge.h"

/* Symmetric matrices use their lower half. */
typedef struct cbi_regression {
    cbi_matrix prior;  /* the precision, which the caller fills */
    cbi_matrix factor; /* the rows' sum of squares; once solved, T */
    double *moment;    /* the sum of weight * target * row, and the prior's precision * mean */
    cbi_matrix block;  /* rows that wait for BLAS */
    size_t waiting;
} cbi_regression;

size_t cbi_regression_workspace(size_t size);
cbi_regression cbi_regression_take(cbi_arena *arena, size_t size);

/* The next row, to be filled and then added. It starts as zeros. */
double *cbi_regression_row(cbi_regression *fit);
void cbi_regression_add(cbi_regression *fit, double weight, double target);

/* Writes the posterior mean, as does the second for any other moment. Their padding is zero. */
void cbi_regression_solve(cbi_regression *fit, double *mean);
void cbi_regression_solve_again(const cbi_regression *fit, const double *moment, double *mean);

/* Of a solved fit: the whole covariance, and its factor into a posterior of that size. */
cbi_matrix cbi_regression_covariance(const cbi_regression *fit, cbi_arena *arena);
void cbi_regression_keep(const cbi_regression *fit, cbi_ridge *posterior);

/* What the data say of a group of weights whose prior is independent of the rest's (MacKay, 1992).
 * The evidence peaks where their prior variance is multiplied by square / determined. */
typedef struct cbi_group_evidence {
    double square;     /* mean' precision mean */
    double determined; /* the effective number of weights */
} cbi_group_evidence;

cbi_group_evidence cbi_regression_group(const cbi_regression *fit, cbi_matrix covariance,
                                        const double *mean, size_t first, size_t count);

/* The variance that follows, with `usual` counted as one more weight. */
static inline double cbi_group_variance(cbi_group_evidence group, double variance, double usual) {
    return cbi_clamp((variance * group.square + usual) / (group.determined + 1), 1e-6 * usual,
                     1e6 * usual);
}

#endif
