/* Any bytes with a sound envelope are refused, or merge into a model that plays and saves. */
#include <stdlib.h>

#include "fuzz.h"

/* Policies that the seeds fit: an update is refused at once by one of other settings. */
static const char *const algorithms[] = {"linucb", "ekucb", "bkb", "auto", "trust"};
static const char *const settings[] = {"seed=1", "adapt=off",
                                       "adapt=off max_dictionary=3 history=8"};

static void merge_into(const char *algorithm, size_t kind, const char *setting,
                       const unsigned char *bytes, size_t size) {
    cb_space *space = small_space(kind);
    cb_options *options = NULL;
    cb_decision *decision = NULL;
    cb_policy *policy = NULL;
    expect(cb_options_create(&options) == CB_OK && cb_options_parse(options, setting) == CB_OK &&
               cb_decision_create(space, &decision) == CB_OK,
           setting);
    if (cb_policy_create(algorithm, space, options, &policy) == CB_OK &&
        cb_policy_merge_update(policy, bytes, size) == CB_OK) {
        play_rounds(policy, decision, 3);
        cb_policy_merge_update(policy, bytes, size);
        play_rounds(policy, decision, 1);
        expect_round_trip(policy);
    }
    cb_policy_destroy(policy);
    cb_decision_destroy(decision);
    cb_options_destroy(options);
    cb_space_destroy(space);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned char *bytes = sealed_copy(data, size);
    for (size_t i = 0; i < sizeof algorithms / sizeof *algorithms; i++) {
        for (size_t j = 0; j < sizeof settings / sizeof *settings; j++) {
            for (size_t kind = 0; kind < SPACE_KINDS; kind++) {
                merge_into(algorithms[i], kind, settings[j], bytes, size);
            }
        }
    }
    free(bytes);
    return 0;
}
