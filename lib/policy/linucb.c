/* LinUCB (Li et al., 2010). With V = lambda I + sum x x' over features x,
 *     mean = x'V^-1 sum r x,  width^2 = x'V^-1 x.
 * Raw features give S-LinUCB, and Fourier features RF-LinUCB. */
#include "policy/learner.h"

static cb_status create(cb_policy *policy, cbi_archive *saved) {
    return cbi_learner_create(policy, &(cbi_recipe){CBI_MODEL_LINEAR, .layers = 1}, saved);
}

const cbi_algorithm cbi_linucb = {
    .name = "linucb",
    .spaces = CBI_DISCRETE_SPACES,
    .options = CBI_LEARNER_OPTIONS | CBI_RULE_OPTIONS | CBI_TAKES(FORGET) | CBI_TAKES(HISTORY) |
               CBI_TAKES(FEATURES) | CBI_TAKES(FEATURE_COUNT) | CBI_TAKES(FEATURE_SCALE),
    .create = create,
    CBI_LEARNER_OPERATIONS,
};
