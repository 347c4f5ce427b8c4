/* Efficient kernel UCB (Zenati et al., 2022): kernel UCB on a dictionary that KORS grows. With psi
 * a point's coordinates in the dictionary's span and V = lambda I + sum psi psi',
 *     mean = psi'V^-1 sum r psi,  width^2 = (k(s,s) - |psi|^2) / lambda + psi'V^-1 psi. */
#include "policy/learner.h"

static cb_status create(cb_policy *policy, cbi_archive *saved) {
    return cbi_learner_create(policy, &(cbi_recipe){CBI_MODEL_NYSTROM, .layers = 1}, saved);
}

const cbi_algorithm cbi_ekucb = {
    .name = "ekucb",
    .spaces = CBI_DISCRETE_SPACES | CBI_PLAYS(BOX),
    .options = CBI_LEARNER_OPTIONS | CBI_RULE_OPTIONS | CBI_KORS_OPTIONS | CBI_TAKES(FORGET),
    .create = create,
    CBI_LEARNER_OPERATIONS,
};
