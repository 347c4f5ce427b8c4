/* Any bytes with a sound envelope are refused, or make a decision that harms no policy. */
#include <stdlib.h>

#include "fuzz.h"

static void teach_each_algorithm(const cb_space *space, const cb_decision *loaded) {
    cb_decision *decision = NULL;
    expect(cb_decision_create(space, &decision) == CB_OK, "a decision");
    for (size_t i = 0; cb_algorithm_name(i); i++) {
        cb_policy *policy = NULL;
        if (cb_policy_create(cb_algorithm_name(i), space, NULL, &policy) != CB_OK) {
            continue;
        }
        play_rounds(policy, decision, 2);
        bool learned = cb_policy_learn(policy, loaded, 1) == CB_OK;
        expect(cb_policy_rounds(policy) == 2U + learned, "only an accepted round to count");
        play_rounds(policy, decision, 1);
        expect_round_trip(policy);
        cb_policy_destroy(policy);
    }
    cb_decision_destroy(decision);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char *bytes = sealed_copy(data, size);
    for (size_t kind = 0; kind < SPACE_KINDS; kind++) {
        cb_space *space = small_space(kind);
        cb_decision *decision = NULL;
        expect(cb_decision_create(space, &decision) == CB_OK, "a decision");
        if (cb_decision_load(decision, bytes, size) == CB_OK) {
            teach_each_algorithm(space, decision);
        } else {
            expect(!cb_decision_context(decision), "a refusal to leave the decision unset");
        }
        cb_decision_destroy(decision);
        cb_space_destroy(space);
    }
    free(bytes);
    return 0;
}
