/* Efficient kernel UCB (Zenati et al., 2022): kernel UCB on a dictionary that KORS grows. With psi
 * a point's coordinates in the dictionary's span and V = lambda I + sum psi psi',
 *     mean = psi'V^-1 sum r psi,  width^2 = (k(s,s) - |psi|^2) / lambda + psi'V^-1 psi. */
#include "published/ucb/ucb.h"

const cbi_algorithm cbi_ekucb = {
    .name = "ekucb",
    .spaces = CBI_DISCRETE_SPACES | CBI_PLAYS(BOX),
    .options = CBI_UCB_OPTIONS | CBI_RULE_OPTIONS | CBI_KORS_OPTIONS | CBI_FORGET_OPTIONS,
    .variant = &(const cbi_recipe){&cbi_nystrom_model, .samples_atoms = true},
    .choose = cbi_ucb_choose,
    .weighs_rounds = true,
    .age = cbi_ucb_age,
    CBI_UCB_OPERATIONS,
};
