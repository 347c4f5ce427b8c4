/* Format 2: from the name of an algorithm to its options and its reader. */
#include "format/version_2.h"

static bool is(const char *name, const char *other) {
    return strcmp(name, other) == 0;
}

cb_status cbi_open_old_learner(cbi_learner *learner, cbi_old_state *old) {
    const cbi_algorithm *algorithm = learner->predictor.algorithm;
    const char *name = algorithm->name;
    learner->predictor.rounds = old->rounds;
    if (is(name, "hkucb") || is(name, "price") || is(name, "surface")) {
        return cbi_open_old_fitted(learner, old);
    }
    if (is(name, "trust")) {
        return cbi_open_old_trust(learner, old);
    }
    if (!strstr(name, "bgd") &&
        cbi_option_integer(learner->predictor.options, CBI_OPT_ADAPT) == CBI_ON) {
        return cbi_open_old_ucb(learner, old);
    }
    CBI_TRY(algorithm->predictor->create(learner, &old->predictor));
    CBI_TRY(cbi_old_finish(&old->predictor));
    CBI_TRY(algorithm->trainer->create(learner, &old->trainer));
    return cbi_old_finish(&old->trainer);
}

/* Price, surface and trust remembered at least 16 rounds whatever option forget said, and ignored
 * Thompson sampling, and the options of any rule that was not in use. */
static void keep_options_as_obeyed(cb_options *options) {
    double least = exp(-1.0 / 16);
    if (cbi_option_integer(options, CBI_OPT_CLOCK) == CBI_CLOCK_ROUNDS &&
        cbi_option_real(options, CBI_OPT_FORGET) < least) {
        options->values[CBI_OPT_FORGET].real = least;
    }
    if (cbi_option_integer(options, CBI_OPT_EXPLORE) != CBI_EXPLORE_SQUARECB) {
        options->chosen &= ~(CBI_TAKES(EXPLORE) | CBI_TAKES(SQUARECB_SCALE) | CBI_TAKES(DRAWS));
    }
}

cb_status cbi_bind_old(cb_policy *policy, const char *algorithm) {
    cb_options options = policy->options;
    if (is(algorithm, "price") || is(algorithm, "surface") || is(algorithm, "trust")) {
        keep_options_as_obeyed(&options);
    }
    policy->options.chosen = 0;
    CBI_TRY(cbi_policy_bind(policy, algorithm));
    options.chosen &= cbi_algorithm_options(cbi_policy_algorithm(policy));
    policy->options = options;
    return CB_OK;
}
