/* The staged elimination of SupKernelUCB, with an ekucb model at each level. Zenati et al. (2022)
 * ask whether it keeps SupKernelUCB's guarantee; no regret bound is claimed for it. */
#include "policy/elimination.h"

static cb_status create(cb_policy *policy, cbi_archive *saved) {
    return cbi_elimination_create(policy, CBI_MODEL_NYSTROM, saved);
}

const cbi_algorithm cbi_supekucb = {
    .name = "supekucb",
    .spaces = CBI_DISCRETE_SPACES,
    .options = CBI_ELIMINATION_OPTIONS | CBI_KORS_OPTIONS,
    .create = create,
    CBI_ELIMINATION_OPERATIONS,
};
