#include "format/version_2.h"

#include <stdio.h>

cb_status cbi_open_version_2(cb_policy *policy, const char *algorithm, cbi_archive *saved) {
    cbi_old_state old = {0};
    (void)snprintf(old.algorithm, sizeof old.algorithm, "%s", algorithm);
    cbi_archive_u64(saved, &old.rounds);
    cbi_archive_check(saved, old.rounds < CBI_MOST_ROUNDS, "count of rounds");
    old.predictor = cbi_old_section(saved, "predictor");
    old.trainer = cbi_old_section(saved, "trainer");
    bool has_records = cbi_has_records(&policy->space->shape);
    bool says_records = strcmp(algorithm, "records") == 0;
    cbi_archive_check(saved, says_records == has_records && strcmp(algorithm, "auto") != 0,
                      "algorithm");
    CBI_TRY(saved->status);
    if (has_records) {
        return cbi_open_old_records(policy, &old);
    }
    CBI_TRY(cbi_bind_old(policy, algorithm));
    return cbi_open_old_learner(&policy->learner, &old);
}
