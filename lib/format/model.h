/* Copies of a policy that the public calls do not make. */
#ifndef CBI_FORMAT_MODEL_H
#define CBI_FORMAT_MODEL_H

#include "policy/policy.h"

/* A policy with no trainer. It chooses, exploits and predicts as its original would now, and takes
 * no call that learns, saves or reads an option. */
cb_status cbi_policy_copy_predictor(const cb_policy *policy, cb_policy **out);

/* As cb_policy_load, but the draws go on as they were saved even with no option seed. */
cb_status cbi_policy_load_exactly(const void *buffer, size_t size, cb_policy **out);

/* As cb_policy_save, into bytes that the caller frees even after a failure. */
cb_status cbi_policy_save_new(const cb_policy *policy, void **bytes, size_t *size);

#endif
