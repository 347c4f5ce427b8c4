/* What the driver's files share: policy.c, choose.c, learn.c, merge.c, save.c and inspect.c. */
#ifndef CBI_POLICY_DRIVER_H
#define CBI_POLICY_DRIVER_H

#include "policy/algorithm.h"

/* Sets up a policy that has its space and options, for the algorithm of this name. */
cb_status cbi_policy_start(cb_policy *policy, const char *algorithm, cbi_archive *saved);

/* More rounds than any policy can have learned; sums of counts below it cannot overflow. */
#define CBI_MOST_ROUNDS (UINT64_MAX / 4)

/* Learns a lesson whose values are checked, and counts it. */
cb_status cbi_policy_learn(cb_policy *policy, const cbi_lesson *lesson);

/* Runs `change` on a copy of the algorithm's state, which replaces the old only if it succeeds. */
cb_status cbi_policy_change_whole(cb_policy *policy, cb_status (*change)(cb_policy *, const void *),
                                  const void *argument);

/* Whether a round is known by its arm. Where actions share a model, its coordinates are enough. */
static inline bool cbi_goes_by_arm(const cb_policy *policy) {
    return policy->space->shape.kind == CB_SPACE_ARMS ||
           cbi_option_integer(&policy->options, CBI_OPT_SHARING) == CBI_OFF;
}

/* A round's arm, if it is one of the space's, is one of this policy's. */
cb_status cbi_policy_check_arm(const cb_policy *policy, const cbi_round *round);

#endif
