/* LinUCB (Li et al., 2010). With V = lambda I + sum x x' over features x,
 *     mean = x'V^-1 sum r x,  width^2 = x'V^-1 x.
 * Raw features give S-LinUCB, and Fourier features RF-LinUCB. */
#include "published/ucb/ucb.h"

const cbi_algorithm cbi_linucb = {
    .name = "linucb",
    .spaces = CBI_DISCRETE_SPACES,
    .options = CBI_UCB_OPTIONS | CBI_RULE_OPTIONS | CBI_FORGET_OPTIONS | CBI_TAKES(HISTORY) |
               CBI_TAKES(FEATURES) | CBI_TAKES(FEATURE_COUNT) | CBI_TAKES(FEATURE_SCALE),
    .variant = &(const cbi_recipe){.ops = &cbi_linear_model},
    .choose = cbi_ucb_choose,
    .weighs_rounds = true,
    .crosses_sides = true,
    .age = cbi_ucb_age,
    CBI_UCB_OPERATIONS,
};
