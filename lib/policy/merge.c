/* The driver's calls that pass updates between policies. */
#include "policy/merge.h"

#include <cbandit/merge.h>

#include "stream/replay.h"

static cb_status check_merges(const cb_policy *policy) {
    CBI_REQUIRE(policy);
    if (!cbi_policy_algorithm(policy)->merge) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "merging is unsupported by %s",
                        cb_policy_algorithm(policy));
    }
    return CB_OK;
}

cb_status cbi_check_merge_partner(const cb_policy *policy, const char *algorithm,
                                  const cbi_shape *shape, bool replays, const char *name) {
    if (strcmp(cb_policy_algorithm(policy), algorithm) != 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the %s is of %s, but the policy is %s", name, algorithm,
                        cb_policy_algorithm(policy));
    }
    CBI_TRY(cbi_shape_check(shape, name, &policy->space->shape, "policy"));
    return replays == cbi_replays(&policy->learner)
               ? CB_OK
               : CBI_FAIL(CB_ERROR_ARGUMENT, "the %s and the policy differ in option adapt", name);
}

static cb_status check_partner(const cb_policy *policy, const cb_policy *partner,
                               const char *name) {
    CBI_TRY(check_merges(partner));
    CBI_TRY(cbi_check_merge_partner(policy, cb_policy_algorithm(partner), &partner->space->shape,
                                    cbi_replays(&partner->learner), name));
    return cbi_knobs_check_same(partner->space, name, policy->space, "policy");
}

cb_status cbi_update_create(cbi_update *update, const cb_policy *policy) {
    CBI_TRY(check_merges(policy));
    *update = (cbi_update){policy,
                           cbi_replays(&policy->learner) ? &cbi_replay_merging
                                                         : cbi_policy_algorithm(policy)->merge,
                           NULL};
    return update->ops->create(&policy->learner, &update->body);
}

cb_status cbi_update_collect(cbi_update *update, const cb_policy *policy, const cb_policy *base) {
    CBI_TRY(cbi_update_create(update, policy));
    CBI_TRY(base ? check_partner(policy, base, "base") : CB_OK);
    if (cb_policy_rounds(base) > cb_policy_rounds(policy)) {
        return CBI_FAIL(
            CB_ERROR_ARGUMENT,
            "base has learned %llu rounds and the policy only %llu; it must be an earlier copy",
            (unsigned long long)cb_policy_rounds(base),
            (unsigned long long)cb_policy_rounds(policy));
    }
    return update->ops->collect(update->body, base ? &base->learner : NULL);
}

cb_status cbi_update_finish(cbi_update *update, cb_policy *policy, cb_status status) {
    if (policy && status == CB_OK) {
        policy->changes++;
        status = cbi_learner_change_whole(&policy->learner, update->ops->apply, update->body);
    }
    if (update->body) {
        update->ops->destroy(update->body);
    }
    return status;
}

cb_status cb_policy_merge(cb_policy *policy, const cb_policy *other, const cb_policy *base) {
    CBI_TRY(check_merges(policy));
    CBI_REQUIRE(other);
    CBI_TRY(check_partner(policy, other, "other policy"));
    cbi_update update = {0};
    return cbi_update_finish(&update, policy, cbi_update_collect(&update, other, base));
}
