/* Any text is parsed or refused, and what is parsed makes policies that play or are refused. */
#include <stdlib.h>
#include <string.h>

#include "core/options.h"
#include "fuzz.h"

/* Larger models are legal, and only slow the search down. */
enum { MOST_FEATURES = 200 };

static void try_algorithm(const char *algorithm, size_t kind, const cb_options *options) {
    cb_space *space = small_space(kind);
    cb_policy *policy = NULL;
    cb_decision *decision = NULL;
    if (cb_policy_create(algorithm, space, options, &policy) == CB_OK) {
        expect(cb_decision_create(space, &decision) == CB_OK, "a decision");
        play_rounds(policy, decision, 6);
        expect_round_trip(policy);
    }
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(space);
}

/* The first two bytes pick the algorithm and the space, and the rest is the text. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2) {
        return 0;
    }
    char *text = strndup((const char *)data + 2, size - 2);
    cb_options *options = NULL;
    expect(text && cb_options_create(&options) == CB_OK, "memory");
    if (cb_options_parse(options, text) != CB_OK) {
        expect(options->chosen == 0, "a refused text to set nothing");
    } else if (cbi_option_integer(options, CBI_OPT_FEATURE_COUNT) <= MOST_FEATURES) {
        try_algorithm(cb_algorithm_name(data[0]), data[1] % SPACE_KINDS, options);
    }
    cb_options_destroy(options);
    free(text);
    return 0;
}
