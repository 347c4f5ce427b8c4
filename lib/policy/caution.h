/* What exploiting does under adapt=on about actions that the model has barely seen.
 *
 * Their means are mostly the prior's, which is hopeful so that they get tried, and which knows
 * nothing of how poor this context is. Left alone they would win wherever the known actions pay
 * little, as after a warm start from a log with rare arms. */
#ifndef CBI_POLICY_CAUTION_H
#define CBI_POLICY_CAUTION_H

#include "policy/algorithm.h"
#include "policy/scan.h"

/* For such a request alone, lowers the means of a fresh scan as a gloomy prior would, for the
 * candidates that it takes to tell which is then highest. Takes two projections' worth of
 * workspace. */
void cbi_discount_unknown(cbi_scan *scan, const cbi_request *request, double *workspace);

#endif
