/* The probabilities of a log that has none. */
#ifndef CBI_EVALUATE_PROPENSITY_H
#define CBI_EVALUATE_PROPENSITY_H

#include "evaluate/candidates.h"
#include "evaluate/evaluation.h"

/* Sets each round's `logger` to the chance of its action at its position, given its context. */
cb_status cbi_estimate_probabilities(cbi_candidates *candidates, cbi_weighted_round *rounds);

#endif
