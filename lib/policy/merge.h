/* An update on its way from one policy to another. */
#ifndef CBI_POLICY_MERGE_H
#define CBI_POLICY_MERGE_H

#include "policy/policy.h"

/* All zero holds nothing. Finish it even after a failure. */
typedef struct cbi_update {
    const cb_policy *policy; /* that it is made from, or read for */
    const cbi_merge_ops *ops;
    void *body;
} cbi_update;

/* An empty one, to be read for a policy; and what a policy has learned since a base, or NULL. */
cb_status cbi_update_create(cbi_update *update, const cb_policy *policy);
cb_status cbi_update_collect(cbi_update *update, const cb_policy *policy, const cb_policy *base);

/* Gives it to a policy, unless that is NULL or `status` is a failure, and destroys it. */
cb_status cbi_update_finish(cbi_update *update, cb_policy *policy, cb_status status);

/* Refuses a partner, called `name`, that has another algorithm or shape or merges in another way.
 */
cb_status cbi_check_merge_partner(const cb_policy *policy, const char *algorithm,
                                  const cbi_shape *shape, bool replays, const char *name);

#endif
