/* SupKernelUCB (Valko et al., 2013): staged elimination, with a kucb model at each level. */
#include "published/elimination/elimination.h"

const cbi_algorithm cbi_supkucb = {
    .name = "supkucb",
    .spaces = CBI_DISCRETE_SPACES,
    .options = CBI_ELIMINATION_OPTIONS,
    .variant = &(const cbi_recipe){&cbi_exact_model, .count_layers = cbi_elimination_levels},
    CBI_ELIMINATION_OPERATIONS,
};
