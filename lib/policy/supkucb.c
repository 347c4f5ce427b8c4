/* SupKernelUCB (Valko et al., 2013): staged elimination, with a kucb model at each level. */
#include "policy/elimination.h"

static cb_status create(cb_policy *policy, cbi_archive *saved) {
    return cbi_elimination_create(policy, CBI_MODEL_EXACT, saved);
}

const cbi_algorithm cbi_supkucb = {
    .name = "supkucb",
    .spaces = CBI_DISCRETE_SPACES,
    .options = CBI_ELIMINATION_OPTIONS,
    .create = create,
    CBI_ELIMINATION_OPERATIONS,
};
