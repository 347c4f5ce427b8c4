/* What a journal keeps of a service, beside its rounds. */
#ifndef CBI_SERVICE_SAVED_H
#define CBI_SERVICE_SAVED_H

#include <cbandit/policy.h>

#include "core/options.h"
#include "evaluate/lift.h"
#include "service/delays.h"
#include "service/floor.h"
#include "service/journal.h"

enum { CBI_KNOWN_POLICIES = 32 };

/* Digests of policies with which a host may reopen the journal: the first, and the latest. */
typedef struct cbi_known_policies {
    uint64_t count;
    uint64_t digests[CBI_KNOWN_POLICIES];
} cbi_known_policies;

/* Saved whenever it has changed enough, since no checkpoint may come for as long as rounds wait. */
typedef struct cbi_settings {
    cb_options options;
    size_t first_arms; /* that the service began with */
    cbi_known_policies served, copied;
    uint64_t release; /* a digest of the version that took those, since another may save them
                         otherwise */
    cbi_delays delays;
} cbi_settings;

/* Saved with the policy, and of the same rounds. */
typedef struct cbi_progress {
    uint64_t
        learned; /* the policy has every round before this one but the stragglers, and no other */
    cbi_lift lift;
    cbi_floor floor;
} cbi_progress;

typedef struct cbi_checkpoint {
    cb_policy *policy; /* NULL for a journal that has none yet */
    size_t size;       /* of the saved policy */
    cbi_progress progress;
    uint64_t *stragglers; /* their numbers, ascending */
    size_t straggler_count;
} cbi_checkpoint;

/* The caller frees the bytes, even after a failure. The second leaves the policy out. */
cb_status cbi_settings_save(const cbi_settings *settings, cbi_blob *blob);
cb_status cbi_progress_save(const cbi_checkpoint *checkpoint, cbi_blob *blob);

/* Both fill in what is all zero at first. The caller releases a checkpoint even after a failure,
 * and it has its policy if only the rest was damaged. */
cb_status cbi_settings_load(cbi_journal *journal, cbi_settings *settings);
cb_status cbi_checkpoint_load(cbi_journal *journal, cbi_checkpoint *checkpoint);
void cbi_checkpoint_release(cbi_checkpoint *checkpoint);

/* *policy is NULL if the journal has none of this name. */
cb_status cbi_journal_load_policy(cbi_journal *journal, cbi_blob_name name, cb_policy **policy,
                                  size_t *size);

#endif
