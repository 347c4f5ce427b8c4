/* The driver's calls on the limits of a policy. */
#include "policy/policy.h"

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

size_t cb_policy_limit_count(const cb_policy *policy) {
    const char *outcome = NULL;
    double most = 0, mean = 0;
    size_t count = 0;
    while (policy && cbi_policy_algorithm(policy)->limit &&
           cbi_policy_algorithm(policy)->limit(&policy->learner.predictor, count, &outcome, &most,
                                               &mean)) {
        count++;
    }
    return count;
}

cb_status cb_policy_limit(const cb_policy *policy, size_t index, const char **outcome, double *most,
                          double *mean) {
    CBI_REQUIRE(policy);
    if (index >= cb_policy_limit_count(policy)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "index is %zu, but the policy has %zu limits", index,
                        cb_policy_limit_count(policy));
    }
    cbi_policy_algorithm(policy)->limit(&policy->learner.predictor, index,
                                        outcome ? outcome : &(const char *){NULL},
                                        most ? most : &(double){0}, mean ? mean : &(double){0});
    return CB_OK;
}
