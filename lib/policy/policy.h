/* The inside of a policy. */
#ifndef CBI_POLICY_POLICY_H
#define CBI_POLICY_POLICY_H

#include <cbandit/policy.h>

#include "core/learner.h"
#include "core/outcomes.h"

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the counter has its own line */
struct cb_policy {
    cbi_learner learner;
    cbi_algorithm
        encoded; /* the learner's table, where its algorithm is given records as columns */
    cb_space *space;
    cb_options options;
    char *note; /* NULL for none */

    uint64_t draw_seed; /* drives `choose`; the options' seed until a reseed or a load */
    uint64_t changes;   /* of any kind, since this instance was made */

    /* On its own cache line: threads that choose write nothing else. */
    _Alignas(64) _Atomic uint64_t draws;
};

static inline const cbi_algorithm *cbi_policy_algorithm(const cb_policy *policy) {
    return policy->learner.predictor.algorithm;
}

bool cbi_has_limit(const cb_policy *policy, const char *outcome);

/* Gives a policy that has its space and options the algorithm of this name, with no state yet. */
cb_status cbi_policy_bind(cb_policy *policy, const char *algorithm);

/* Has its algorithm, which has no state yet, read records as columns. */
void cbi_policy_encode_records(cb_policy *policy);

static inline bool cbi_policy_encodes_records(const cb_policy *policy) {
    return cbi_policy_algorithm(policy) == &policy->encoded;
}

#endif
