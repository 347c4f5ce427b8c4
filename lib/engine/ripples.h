/* What a fit has missed along single columns of the context.
 *
 * A reward that turns faster than the kernel passes for noise, and leaves the metric no slope to
 * follow. It still shows in the means of an arm's errors over narrow bins of its column.
 *
 * screening.c cannot stand in for this. Its five wide bins average such a reward away, and it runs
 * before a fit, to rank the columns. This measures, after a fit, how much of the noise is not. */
#ifndef CBI_ENGINE_RIPPLES_H
#define CBI_ENGINE_RIPPLES_H

#include "engine/samples.h"

/* The length of a kernel that can follow a ripple, in a column's scaled unit. It is two bins. */
#define CBI_RIPPLE_LENGTH 0.6

/* For each column, the share of the samples' squared errors that its bins explain beyond doubt. The
 * shares sum to at most 1, and lie in the arena. */
size_t cbi_ripples_workspace(size_t columns);
const double *cbi_find_ripples(const cbi_scaler *scaler, cbi_samples samples, cbi_arena arena);

#endif
