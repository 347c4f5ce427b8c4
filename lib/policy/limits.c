/* The driver's calls on the limits of a policy. */
#include <math.h>

#include "policy/policy.h"
#include "select/limit.h"

cb_status cb_policy_set_limit(cb_policy *policy, const char *outcome, double most) {
    CBI_REQUIRE(policy);
    CBI_TRY(cbi_check_outcome_name(outcome));
    CBI_TRY(cbi_check_value("most", most));
    if (!cbi_policy_algorithm(policy)->set_limit) {
        return cbi_unsupported(&policy->learner.predictor, "a limit");
    }
    policy->changes++;
    return cbi_policy_algorithm(policy)->set_limit(&policy->learner, outcome, most);
}

static const cbi_limits *limits_of(const cb_policy *policy) {
    return cbi_policy_algorithm(policy)->limits(&policy->learner.predictor);
}

size_t cb_policy_limit_count(const cb_policy *policy) {
    return policy && cbi_policy_algorithm(policy)->limits ? limits_of(policy)->count : 0;
}

cb_status cb_policy_limit(const cb_policy *policy, size_t index, const char **outcome, double *most,
                          double *mean) {
    CBI_REQUIRE(policy);
    if (index >= cb_policy_limit_count(policy)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "index is %zu, but the policy has %zu limits", index,
                        cb_policy_limit_count(policy));
    }
    const cbi_limit *limit = &limits_of(policy)->items[index];
    if (outcome) {
        *outcome = limit->name;
    }
    if (most) {
        *most = limit->most;
    }
    if (mean) {
        *mean = limit->count > 0 ? limit->mean : NAN;
    }
    return CB_OK;
}
