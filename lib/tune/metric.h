/* Learning a term's metric from the last model: directions count by how much its function changes
 * along them. With G the mean outer product of the function's gradients, the metric is a power of
 * G, drawn towards the identity (after Radhakrishnan, Beaglehole, Pandit and Belkin, 2024). */
#ifndef CBI_TUNE_METRIC_H
#define CBI_TUNE_METRIC_H

#include "model/hierarchy.h"
#include "tune/samples.h"

/* Sets up an empty basis with the columns that vary under `scaler`, and their projection. The
 * samples have the scores of `last`. `trust`, from 0 to 1, is the share of the metric that is
 * learned. The spread of the points z sets the kernel's length. */
cb_status cbi_metric_learn(cbi_kernel_basis *basis, const cbi_scaler *scaler,
                           const cbi_hierarchy *last, cbi_term_role role, cbi_samples samples,
                           double trust);

#endif
