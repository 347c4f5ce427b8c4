/* The driver's call that labels an arm. */
#include "policy/policy.h"

cb_status cb_policy_set_label(cb_policy *policy, size_t arm, const char *label) {
    CBI_REQUIRE(policy);
    return cbi_space_set_label(policy->space, arm, label);
}
