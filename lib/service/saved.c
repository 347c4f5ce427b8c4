#include "service/saved.h"

#include <stdlib.h>

#include "format/model.h"

static const cbi_format saved_settings = {"CBSERVES", "settings of a service", 1};
static const cbi_format saved_progress = {"CBLEARNT", "progress of a service", 1};

static void transfer_known(cbi_archive *archive, cbi_known_policies *known) {
    cbi_archive_u64(archive, &known->count);
    for (size_t i = 0; i < CBI_KNOWN_POLICIES && i < known->count; i++) {
        cbi_archive_u64(archive, &known->digests[i]);
    }
}

static void transfer_settings(cbi_archive *archive, void *object) {
    cbi_settings *settings = object;
    cbi_options_transfer(archive, &settings->options);
    cbi_archive_size(archive, &settings->first_arms, CB_MAX_ARMS, "count of arms");
    transfer_known(archive, &settings->served);
    transfer_known(archive, &settings->copied);
    cbi_archive_u64(archive, &settings->release);
    cbi_delays_transfer(archive, &settings->delays);
}

static void transfer_progress(cbi_archive *archive, void *object) {
    cbi_checkpoint *checkpoint = object;
    cbi_archive_u64(archive, &checkpoint->progress.learned);
    cbi_lift_transfer(archive, &checkpoint->progress.lift);
    cbi_floor_transfer(archive, &checkpoint->progress.floor);
    size_t count = checkpoint->straggler_count;
    cbi_archive_size(archive, &count, SIZE_MAX, "count of stragglers");
    if (cbi_archive_holds(archive, count, sizeof(uint64_t), "count of stragglers") &&
        archive->reading) {
        checkpoint->stragglers = cbi_allocate(count, sizeof(uint64_t));
        checkpoint->straggler_count = checkpoint->stragglers ? count : 0;
        cbi_archive_try(archive, checkpoint->stragglers ? CB_OK : CB_ERROR_MEMORY);
    }
    for (size_t i = 0; i < checkpoint->straggler_count; i++) {
        cbi_archive_u64(archive, &checkpoint->stragglers[i]);
    }
}

static cb_status save(const cbi_format *format, cbi_transfer_fn transfer, const void *object,
                      cbi_blob *blob) {
    CBI_TRY(cbi_archive_write(format, transfer, object, NULL, 0, &blob->size));
    blob->bytes = cbi_allocate(blob->size, 1);
    return blob->bytes
               ? cbi_archive_write(format, transfer, object, blob->bytes, blob->size, &blob->size)
               : CB_ERROR_MEMORY;
}

cb_status cbi_settings_save(const cbi_settings *settings, cbi_blob *blob) {
    return save(&saved_settings, transfer_settings, settings, blob);
}

cb_status cbi_progress_save(const cbi_checkpoint *checkpoint, cbi_blob *blob) {
    return save(&saved_progress, transfer_progress, checkpoint, blob);
}

static cb_status name_journal(const cbi_journal *journal, cb_status status) {
    if (status != CB_OK) {
        cbi_prefix_error("%s", cbi_journal_facts_of(journal)->path);
    }
    return status;
}

static cb_status load(cbi_journal *journal, cbi_blob_name name, const cbi_format *format,
                      cbi_transfer_fn transfer, void *object) {
    cbi_blob blob = {0};
    cb_status status = cbi_journal_get_blob(journal, name, &blob);
    if (status == CB_OK) {
        status = name_journal(journal, cbi_archive_read(format, transfer, object,
                                                        blob.bytes ? blob.bytes : "", blob.size));
    }
    free(blob.bytes);
    return status;
}

cb_status cbi_settings_load(cbi_journal *journal, cbi_settings *settings) {
    const cbi_journal_facts *facts = cbi_journal_facts_of(journal);
    if (facts->is_first_version) {
        settings->first_arms = (size_t)facts->first_arms;
        return CB_OK;
    }
    return load(journal, CBI_BLOB_SETTINGS, &saved_settings, transfer_settings, settings);
}

cb_status cbi_journal_load_policy(cbi_journal *journal, cbi_blob_name name, cb_policy **policy,
                                  size_t *size) {
    cbi_blob blob = {0};
    *policy = NULL;
    cb_status status = cbi_journal_get_blob(journal, name, &blob);
    if (status == CB_OK && blob.bytes) {
        status = name_journal(journal, cbi_policy_load_exactly(blob.bytes, blob.size, policy));
    }
    *size = blob.size;
    free(blob.bytes);
    return status;
}

cb_status cbi_checkpoint_load(cbi_journal *journal, cbi_checkpoint *checkpoint) {
    const cbi_journal_facts *facts = cbi_journal_facts_of(journal);
    CBI_TRY(
        cbi_journal_load_policy(journal, CBI_BLOB_POLICY, &checkpoint->policy, &checkpoint->size));
    if (!checkpoint->policy) {
        return facts->is_empty
                   ? CB_OK
                   : CBI_FAIL(CB_ERROR_FORMAT, "%s is damaged: its policy is missing", facts->path);
    }
    if (facts->is_first_version) {
        checkpoint->progress.learned = facts->learned;
        return CB_OK;
    }
    return load(journal, CBI_BLOB_PROGRESS, &saved_progress, transfer_progress, checkpoint);
}

void cbi_checkpoint_release(cbi_checkpoint *checkpoint) {
    cb_policy_destroy(checkpoint->policy);
    free(checkpoint->stragglers);
    *checkpoint = (cbi_checkpoint){0};
}
