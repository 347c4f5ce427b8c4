/* What a round came to beside its reward, and what the host knew of each action beforehand. */
#ifndef CBI_CORE_OUTCOMES_H
#define CBI_CORE_OUTCOMES_H

#include "core/named_rows.h"
#include "core/request.h"

/* An outcome's name is not NULL, empty or too long. */
cb_status cbi_check_outcome_name(const char *outcome);

/* Whether the round has this outcome. A value given by cb_decision_set_outcome comes before one
 * that was known. *was_known, unless NULL, receives whether one was known. */
bool cbi_round_outcome(const cbi_round *round, const char *name, double *value, bool *was_known);

/* The known part of the reward of the action played, or 0. */
double cbi_round_known_reward(const cbi_round *round);

/* Known values by arm, as cbi_offer_arm numbers them; NULL if none are on offer. A NULL name stands
 * for the reward. */
const double *cbi_request_known(const cbi_request *request, const char *name);

#endif
