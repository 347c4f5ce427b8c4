/* The driver's calls that move the model. */
#include <math.h>
#include <stdlib.h>

#include "policy/policy.h"
#include "stream/log_order.h"

cb_status cb_policy_learn(cb_policy *policy, const cb_decision *decision, double reward) {
    CBI_REQUIRE(policy);
    CBI_TRY(cbi_decision_check(decision, &policy->space->shape, "policy", true));
    CBI_TRY(cbi_check_value("reward", reward));
    bool is_fresh = decision->is_cached && decision->catalogue == policy->space->catalogue &&
                    decision->cached_at == policy->changes;
    cbi_feedback feedback = {&decision->round,
                             decision->values,
                             reward,
                             is_fresh ? decision->scratch.data : NULL,
                             policy->draw_seed,
                             atomic_load_explicit(&policy->draws, memory_order_relaxed)};
    CBI_TRY(cbi_learner_learn(&policy->learner, &feedback));
    policy->changes++;
    return CB_OK;
}

static void defer(cbi_learner *learner, bool defers) {
    if (learner->predictor.algorithm->defer) {
        learner->predictor.algorithm->defer(learner, defers);
    }
}

/* `order` is NULL for that of the log. */
static cb_status learn_in_order(cbi_learner *learner, const cb_log *log, const size_t *order) {
    defer(learner, true);
    for (size_t k = 0; k < log->size; k++) {
        size_t i = order ? order[k] : k;
        const cbi_log_entry *entry = &log->entries[i];
        cb_status status =
            cbi_learner_learn(learner, &(cbi_feedback){&entry->round, cbi_log_values(log, i),
                                                       .reward = entry->reward});
        if (status != CB_OK) {
            cbi_prefix_error("round %zu of the log", i);
            return status;
        }
    }
    defer(learner, false);
    return CB_OK;
}

/* A host that has the past forgotten means the order that it gives. */
static cb_status learn_log(cbi_learner *learner, const void *argument) {
    const cb_log *log = argument;
    const cb_options *options = learner->predictor.options;
    if (cbi_option_integer(options, CBI_OPT_ADAPT) == CBI_OFF ||
        !learner->predictor.algorithm->window || cbi_option_real(options, CBI_OPT_FORGET) < 1) {
        return learn_in_order(learner, log, NULL);
    }
    size_t *order = cbi_allocate(log->size, sizeof *order);
    if (!order) {
        return CB_ERROR_MEMORY;
    }
    cbi_log_order(log, order);
    cb_status status = learn_in_order(learner, log, order);
    free(order);
    return status;
}

cb_status cb_policy_learn_batch(cb_policy *policy, const cb_log *log) {
    CBI_REQUIRE(policy);
    CBI_REQUIRE(log);
    CBI_TRY(cbi_shape_check(&log->shape, "log", &policy->space->shape, "policy"));
    policy->changes++;
    return log->size > 0 ? cbi_learner_change_whole(&policy->learner, learn_log, log) : CB_OK;
}

cb_status cb_policy_advance_clock(cb_policy *policy, double elapsed) {
    const double oldest = 30; /* e to minus this is nothing, and far from underflow */
    CBI_REQUIRE(policy);
    const cbi_predictor *predictor = &policy->learner.predictor;
    if (cbi_option_integer(predictor->options, CBI_OPT_CLOCK) != CBI_CLOCK_HOST) {
        return cbi_unsupported(predictor, "advancing the clock without clock=host");
    }
    if (!(elapsed >= 0 && elapsed <= CB_MAX_MAGNITUDE)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "elapsed is %g; it must be from 0 to %g", elapsed,
                        CB_MAX_MAGNITUDE);
    }
    policy->changes++;
    double age = elapsed * fabs(log(cbi_option_real(predictor->options, CBI_OPT_FORGET)));
    return predictor->algorithm->age(&policy->learner, fmin(age, oldest));
}

int cb_policy_refit_due(const cb_policy *policy) {
    return policy && cbi_policy_algorithm(policy)->refit_due &&
           cbi_policy_algorithm(policy)->refit_due(&policy->learner);
}

cb_status cb_policy_refit(cb_policy *policy) {
    CBI_REQUIRE(policy);
    if (!cbi_policy_algorithm(policy)->refit) {
        return cbi_unsupported(&policy->learner.predictor, "a refit");
    }
    policy->changes++;
    return cbi_policy_algorithm(policy)->refit(&policy->learner);
}
