/* Forecasting a round's error from the errors of the latest rounds like it, for the stream's watch.
 *
 * Under the posterior's factor the features of past rounds are about uncorrelated, and of one size.
 * So the running sum of those features times their errors is, up to a factor, a regression on them.
 */
#ifndef CBI_ENGINE_DRIFT_H
#define CBI_ENGINE_DRIFT_H

#include "engine/kernel_model.h"

/* All zero has seen nothing. */
typedef struct cbi_drift {
    cbi_array sums; /* a padded row for the common weights, and then one an arm */
    size_t used;    /* values; the rest are 0 */
} cbi_drift;

cb_status cbi_drift_reserve(cbi_drift *drift, const cbi_kernel_model *model);

/* Returns the forecast for a round, and then takes in its error. */
double cbi_drift_add(cbi_drift *drift, const cbi_kernel_model *model, const cbi_lesson *lesson,
                     double error);

/* For a new fit, which has other features. */
static inline void cbi_drift_clear(cbi_drift *drift) {
    cbi_zero(drift->sums.data, drift->used);
    drift->used = 0;
}

void cbi_drift_transfer(cbi_archive *archive, cbi_drift *drift, const cbi_kernel_model *model);

#endif
