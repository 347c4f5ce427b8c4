/* Any bytes with a sound envelope are refused, or make a model that saves and plays. */
#include <stdlib.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char *bytes = sealed_copy(data, size);
    cb_policy *policy = NULL;
    cb_decision *decision = NULL;
    cb_status status = cb_policy_load(bytes, size, &policy);
    free(bytes);
    if (status != CB_OK) {
        expect(!policy && (status == CB_ERROR_FORMAT || status == CB_ERROR_VERSION),
               "a refusal that blames the bytes");
        return 0;
    }
    expect_round_trip(policy);
    expect(cb_decision_create(cb_policy_space(policy), &decision) == CB_OK, "a decision");
    play_rounds(policy, decision, 4);
    double dimension;
    cb_policy_effective_dimension(policy, &dimension);
    cb_policy_dictionary_atom(policy, cb_policy_dictionary_size(policy) - 1, decision);
    for (size_t i = 0; i < cb_policy_field_count(policy) && i < 8; i++) {
        double relevance = 0;
        cb_policy_field(policy, i, NULL, NULL, &relevance);
        expect(relevance >= 0 && relevance <= 1, "a share");
    }
    cb_policy_advance_clock(policy, 1);
    cb_policy_refit(policy);
    play_rounds(policy, decision, 1);
    expect_round_trip(policy);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    return 0;
}
