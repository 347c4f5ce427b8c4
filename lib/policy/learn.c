/* The driver's calls that move the model. */
#include "policy/driver.h"
#include "policy/learner.h"

cb_status cbi_policy_learn(cb_policy *policy, const cbi_lesson *lesson) {
    if (cbi_goes_by_arm(policy)) {
        CBI_TRY(cbi_policy_check_arm(policy, lesson->round));
    }
    CBI_TRY(policy->algorithm->learn(policy, lesson));
    policy->rounds++;
    policy->changes++;
    return CB_OK;
}

cb_status cb_policy_learn(cb_policy *policy, const cb_decision *decision, double reward) {
    CBI_REQUIRE(policy);
    CBI_TRY(cbi_decision_check(decision, &policy->space->shape, "policy", true));
    CBI_TRY(cbi_check_value("reward", reward));
    bool is_fresh = decision->is_cached && decision->catalogue == policy->space->catalogue &&
                    decision->cached_at == policy->changes;
    return cbi_policy_learn(policy, &(cbi_lesson){&decision->round, decision->values, reward,
                                                  is_fresh ? decision->scratch.data : NULL});
}

static cb_status learn_log(cb_policy *policy, const void *argument) {
    const cb_log *log = argument;
    if (policy->learner) {
        cbi_bank_begin_batch(&policy->learner->bank);
    }
    for (size_t i = 0; i < log->size; i++) {
        const cbi_log_entry *entry = &log->entries[i];
        cb_status status = cbi_policy_learn(
            policy, &(cbi_lesson){&entry->round, cbi_log_values(log, i), entry->reward, NULL});
        if (status != CB_OK) {
            cbi_prefix_error("round %zu of the log", i);
            return status;
        }
    }
    if (policy->learner) {
        cbi_bank_end_batch(&policy->learner->bank);
    }
    return CB_OK;
}

cb_status cb_policy_learn_batch(cb_policy *policy, const cb_log *log) {
    CBI_REQUIRE(policy);
    CBI_REQUIRE(log);
    CBI_TRY(cbi_shape_check(&log->shape, "log", &policy->space->shape, "policy"));
    return log->size > 0 ? cbi_policy_change_whole(policy, learn_log, log) : CB_OK;
}

int cb_policy_refit_due(const cb_policy *policy) {
    return policy && policy->learner && policy->learner->tuner &&
           cbi_tuner_is_due(policy->learner->tuner);
}

cb_status cb_policy_refit(cb_policy *policy) {
    CBI_REQUIRE(policy);
    if (!policy->learner || !policy->learner->tuner) {
        return cbi_unsupported(policy, policy->learner ? "a refit with adapt=off" : "a refit");
    }
    CBI_TRY(cbi_tuner_refit(policy->learner->tuner));
    policy->changes++;
    return CB_OK;
}
