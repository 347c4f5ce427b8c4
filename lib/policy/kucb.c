/* Kernel UCB (Valko et al., 2013), on every point seen:
 *     mean = k'(K + lambda I)^-1 y,  width^2 = (k(s,s) - k'(K + lambda I)^-1 k) / lambda. */
#include "policy/learner.h"

static cb_status create(cb_policy *policy, cbi_archive *saved) {
    return cbi_learner_create(policy, &(cbi_recipe){CBI_MODEL_EXACT, .layers = 1}, saved);
}

const cbi_algorithm cbi_kucb = {
    .name = "kucb",
    .spaces = CBI_DISCRETE_SPACES | CBI_PLAYS(BOX),
    .options = CBI_LEARNER_OPTIONS | CBI_RULE_OPTIONS,
    .create = create,
    CBI_LEARNER_OPERATIONS,
};
