/* Kernel UCB (Valko et al., 2013), on every point seen:
 *     mean = k'(K + lambda I)^-1 y,  width^2 = (k(s,s) - k'(K + lambda I)^-1 k) / lambda. */
#include "published/ucb/ucb.h"

const cbi_algorithm cbi_kucb = {
    .name = "kucb",
    .spaces = CBI_DISCRETE_SPACES | CBI_PLAYS(BOX),
    .options = CBI_UCB_OPTIONS | CBI_RULE_OPTIONS,
    .variant = &(const cbi_recipe){.ops = &cbi_exact_model},
    .choose = cbi_ucb_choose,
    CBI_UCB_OPERATIONS,
};
