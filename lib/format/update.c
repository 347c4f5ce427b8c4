/* Updates to and from bytes. */
#include <cbandit/merge.h>
#include <stdio.h>

#include "format/update_version_1.h"
#include "format/version_2.h"
#include "policy/merge.h"
#include "stream/replay.h"

static const cbi_format saved_update = {"CBUPDATE", "update", 2};

static void transfer(cbi_archive *archive, void *object) {
    cbi_update *self = object;
    char algorithm[32] = "";
    cbi_shape shape = self->policy->space->shape;
    bool replays = cbi_replays(&self->policy->learner);
    (void)snprintf(algorithm, sizeof algorithm, "%s", cb_policy_algorithm(self->policy));
    cbi_archive_name(archive, algorithm, sizeof algorithm);
    cbi_shape_transfer(archive, &shape);
    cbi_archive_flag(archive, &replays);
    if (archive->status == CB_OK &&
        cbi_archive_fits(
            archive, cbi_check_merge_partner(self->policy, algorithm, &shape, replays, "update"))) {
        self->ops->transfer(archive, self->body);
    }
}

/* An update of format 1, and the outcome of reading it in today's. */
typedef struct old_reading {
    cbi_update *update;
    bool is_foreign;
} old_reading;

static void read_translated(cbi_archive *archive, void *object) {
    old_reading *self = object;
    transfer(archive, self->update);
    self->is_foreign = archive->foreign;
}

static void read_any_version(cbi_archive *archive, void *object) {
    if (archive->version == saved_update.version) {
        transfer(archive, object);
        return;
    }
    old_reading reading = {object, false};
    cbi_old_update old = {archive, reading.update->policy};
    cbi_archive_try(archive,
                    cbi_pass_on(cbi_translate_update_version_1, &old, read_translated, &reading));
    archive->foreign = reading.is_foreign;
    archive->position = archive->end;
}

cb_status cb_policy_save_update(const cb_policy *policy, const cb_policy *base, void *buffer,
                                size_t capacity, size_t *size) {
    cbi_update self = {0};
    cb_status status = cbi_update_collect(&self, policy, base);
    return cbi_update_finish(
        &self, NULL,
        status == CB_OK ? cbi_archive_write(&saved_update, transfer, &self, buffer, capacity, size)
                        : status);
}

cb_status cb_policy_merge_update(cb_policy *policy, const void *buffer, size_t size) {
    cbi_update self = {0};
    cb_status status = cbi_update_create(&self, policy);
    return cbi_update_finish(
        &self, policy,
        status == CB_OK ? cbi_archive_read(&saved_update, read_any_version, &self, buffer, size)
                        : status);
}
