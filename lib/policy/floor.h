/* Option floor: a share of the choices among arms is uniform, whatever the algorithm. */
#ifndef CBI_POLICY_FLOOR_H
#define CBI_POLICY_FLOOR_H

#include "core/algorithm.h"

/* The algorithm's `choose`, with the floor mixed into its choices and their probabilities. */
cb_status cbi_choose_with_floor(const cbi_predictor *predictor, cbi_request *requests,
                                size_t count);

#endif
