/* The staged elimination of SupKernelUCB, with an ekucb model at each level. Zenati et al. (2022)
 * ask whether it keeps SupKernelUCB's guarantee; no regret bound is claimed for it. */
#include "published/elimination/elimination.h"

const cbi_algorithm cbi_supekucb = {
    .name = "supekucb",
    .spaces = CBI_DISCRETE_SPACES,
    .options = CBI_ELIMINATION_OPTIONS | CBI_KORS_OPTIONS,
    .variant =
        &(const cbi_recipe){&cbi_nystrom_model, cbi_elimination_levels, .samples_atoms = true},
    CBI_ELIMINATION_OPERATIONS,
};
