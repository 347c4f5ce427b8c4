/* A ridge as the normal posterior of a model that is linearised at each round: Laplace's
 * approximation, kept up by one Newton step a round. Rows are padded with zeros. */
#ifndef CBI_MODEL_CONTINUOUS_NEWTON_H
#define CBI_MODEL_CONTINUOUS_NEWTON_H

#include "model/ridge.h"

/* Standard normal, unless it is read from `saved`. Release it even after a failure. */
cb_status cbi_newton_init(cbi_ridge *posterior, size_t size, cbi_archive *saved);

/* The variance of row'weights. `projected` receives T row. */
double cbi_newton_variance(const cbi_ridge *posterior, const double *row, double *projected);

/* Adds curvature * row row' to the precision, given the row's projection, which it spoils. `gain`
 * receives the new covariance times the row. */
void cbi_newton_absorb(cbi_ridge *posterior, double *projected, double curvature, double *gain);

/* Multiplies the precision. */
void cbi_newton_discount(cbi_ridge *posterior, double kept);

#endif
