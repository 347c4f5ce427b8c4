/* A policy's life, and changes to its arms. */
#include <stdlib.h>

#include "policy/encoded.h"
#include "policy/policy.h"

void cbi_policy_encode_records(cb_policy *policy) {
    policy->encoded = cbi_encoded_algorithm(cbi_policy_algorithm(policy));
    policy->learner.predictor.algorithm = &policy->encoded;
}

cb_status cbi_policy_bind(cb_policy *policy, const char *algorithm) {
    cbi_predictor *predictor = &policy->learner.predictor;
    predictor->space = policy->space;
    predictor->options = &policy->options;
    CBI_TRY(cbi_algorithm_find(algorithm, policy->space, &policy->options, &predictor->algorithm));
    if (cbi_has_records(&policy->space->shape) && !predictor->algorithm->reads_records) {
        cbi_policy_encode_records(policy);
    }
    return CB_OK;
}

cb_status cb_policy_create(const char *algorithm, const cb_space *space, const cb_options *options,
                           cb_policy **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(algorithm);
    CBI_REQUIRE(space);
    cb_policy *policy = cbi_allocate(1, sizeof *policy);
    if (!policy) {
        return CB_ERROR_MEMORY;
    }
    if (options) {
        policy->options = *options;
    }
    policy->draw_seed = cbi_option_integer(options, CBI_OPT_SEED);
    cb_status status = cbi_space_copy(space, &policy->space);
    status = status == CB_OK ? cbi_policy_bind(policy, algorithm) : status;
    status = status == CB_OK ? cbi_learner_open(&policy->learner, NULL) : status;
    if (status != CB_OK) {
        cb_policy_destroy(policy);
        return status;
    }
    *out = policy;
    return CB_OK;
}

void cb_policy_destroy(cb_policy *policy) {
    if (!policy) {
        return;
    }
    cbi_learner_close(&policy->learner);
    cb_space_destroy(policy->space);
    free(policy->note);
    free(policy);
}

/* The counter goes on, so that reseeding with a seed used before repeats no draw. */
cb_status cb_policy_reseed(cb_policy *policy, uint64_t seed) {
    CBI_REQUIRE(policy);
    policy->draw_seed = seed;
    return CB_OK;
}

cb_status cb_policy_set_note(cb_policy *policy, const char *note) {
    CBI_REQUIRE(policy);
    CBI_REQUIRE(note);
    size_t length = strnlen(note, (size_t)CB_MAX_NOTE_LENGTH + 1);
    CBI_TRY(cbi_check_size("the note's length", length, 0, CB_MAX_NOTE_LENGTH));
    char *copy = cbi_allocate(length + 1, 1);
    if (!copy) {
        return CB_ERROR_MEMORY;
    }
    memcpy(copy, note, length + 1);
    free(policy->note);
    policy->note = copy;
    return CB_OK;
}

static cb_status check_has_arms(const cb_policy *policy) {
    CBI_REQUIRE(policy);
    if (!cbi_has_arms(&policy->space->shape)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "adding or retiring an arm is unsupported in %s",
                        cbi_space_kind_text(policy->space->shape.kind));
    }
    return CB_OK;
}

cb_status cb_policy_add_arm(cb_policy *policy, const double *action, size_t action_dim,
                            size_t *arm) {
    CBI_TRY(check_has_arms(policy));
    CBI_TRY(cbi_check_dim("action_dim", action_dim, policy->space->shape.action_dim));
    CBI_TRY(cbi_check_values("action", action, action_dim));
    policy->changes++; /* reserving may move the models that cached work points to */
    CBI_TRY(cbi_policy_algorithm(policy)->add_arm(&policy->learner, action));
    if (arm) {
        *arm = cb_space_arm_count(policy->space) - 1;
    }
    return CB_OK;
}

cb_status cb_policy_retire_arm(cb_policy *policy, size_t arm) {
    CBI_TRY(check_has_arms(policy));
    CBI_TRY(cbi_check_arm(policy->space, arm));
    return cbi_space_retire_arm(policy->space, arm);
}
