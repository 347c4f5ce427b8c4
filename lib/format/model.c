/* Policies to and from bytes. Every copy of a model goes through them, so that each structure
 * lists its fields once. */
#include "format/model.h"

#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

#include "core/file.h"
#include "format/version_1.h"
#include "format/version_2.h"

static const cbi_format saved_model = {"CBPOLICY", "model", 3};

static void transfer_note(cbi_archive *archive, cb_policy *policy) {
    size_t length = policy->note ? strlen(policy->note) : 0;
    cbi_archive_size(archive, &length, CB_MAX_NOTE_LENGTH, "length of the note");
    if (length == 0 || !cbi_archive_holds(archive, length, 1, "length of the note")) {
        return;
    }
    if (archive->reading) {
        policy->note = cbi_allocate(length + 1, 1);
        cbi_archive_try(archive, policy->note ? CB_OK : CB_ERROR_MEMORY);
    }
    if (policy->note) {
        cbi_archive_bytes(archive, policy->note, length);
        cbi_archive_check(archive, strlen(policy->note) == length, "note");
    }
}

enum { ALGORITHM_NAME_CAPACITY = 32 };

/* All but the algorithm's state. Its name is read into `algorithm`. */
static void transfer_setting(cbi_archive *archive, cb_policy *policy, char *algorithm) {
    uint64_t draws = atomic_load_explicit(&policy->draws, memory_order_relaxed);
    cbi_section section;
    cbi_archive_name(archive, archive->reading ? algorithm : (char *)cb_policy_algorithm(policy),
                     ALGORITHM_NAME_CAPACITY);
    if (cbi_section_require(archive, "space", &section)) {
        cbi_space_transfer(archive, &policy->space);
        cbi_section_close(archive, section);
    }
    cbi_options_transfer(archive, &policy->options);
    transfer_note(archive, policy);
    cbi_archive_u64(archive, &policy->draw_seed);
    cbi_archive_u64(archive, &draws);
    if (cbi_archive_loading(archive)) {
        atomic_store(&policy->draws, draws);
    }
}

/* A price or a surface of format 2 that had ids goes on reading records as columns. */
static void transfer_encoding(cbi_archive *archive, cb_policy *policy) {
    bool encodes = cbi_policy_encodes_records(policy);
    cbi_archive_flag(archive, &encodes);
    if (cbi_archive_loading(archive) && encodes && !cbi_policy_encodes_records(policy)) {
        cbi_policy_encode_records(policy);
    }
    cbi_archive_check(archive, encodes == cbi_policy_encodes_records(policy), "encoding");
}

/* Returns whether all is well. */
static bool transfer_head(cbi_archive *archive, cb_policy *policy) {
    char algorithm[ALGORITHM_NAME_CAPACITY] = "";
    transfer_setting(archive, policy, algorithm);
    if (cbi_archive_loading(archive)) {
        cbi_archive_try(archive, cbi_policy_bind(policy, algorithm));
    }
    if (archive->status == CB_OK && policy->space->shape.record_context &&
        cbi_is_continuous(&policy->space->shape)) {
        transfer_encoding(archive, policy);
    }
    return archive->status == CB_OK;
}

static void transfer(cbi_archive *archive, void *object) {
    cb_policy *policy = object;
    if (!transfer_head(archive, policy)) {
        return;
    }
    if (archive->reading) {
        cbi_archive_try(archive, cbi_learner_open(&policy->learner, archive));
    } else {
        cbi_learner_save(&policy->learner, archive);
    }
}

static void transfer_predictor(cbi_archive *archive, void *object) {
    cb_policy *policy = object;
    if (!transfer_head(archive, policy)) {
        return;
    }
    if (archive->reading) {
        cbi_archive_try(archive, cbi_learner_open_predictor(&policy->learner, archive));
    } else {
        cbi_learner_save_predictor(&policy->learner, archive);
    }
}

static void read_version_2(cbi_archive *archive, void *policy) {
    char algorithm[ALGORITHM_NAME_CAPACITY] = "";
    transfer_setting(archive, policy, algorithm);
    if (archive->status == CB_OK) {
        cbi_archive_try(archive, cbi_open_version_2(policy, algorithm, archive));
    }
}

static void read_any_version(cbi_archive *archive, void *policy) {
    if (archive->version == 1) {
        cbi_archive_try(archive,
                        cbi_pass_on(cbi_translate_version_1, archive, read_version_2, policy));
        archive->position = archive->end;
    } else if (archive->version == 2) {
        read_version_2(archive, policy);
    } else {
        transfer(archive, policy);
    }
}

cb_status cb_policy_save(const cb_policy *policy, void *buffer, size_t capacity, size_t *size) {
    CBI_REQUIRE(policy);
    return cbi_archive_write(&saved_model, transfer, policy, buffer, capacity, size);
}

static cb_status keep_if_sound(cb_policy *policy, cb_status status, cb_policy **out) {
    *out = status == CB_OK ? policy : NULL;
    cb_policy_destroy(status == CB_OK ? NULL : policy);
    return status;
}

cb_status cbi_policy_load_exactly(const void *buffer, size_t size, cb_policy **out) {
    CBI_REQUIRE(out);
    cb_policy *policy = cbi_allocate(1, sizeof *policy);
    return keep_if_sound(
        policy,
        policy ? cbi_archive_read(&saved_model, read_any_version, policy, buffer, size)
               : CB_ERROR_MEMORY,
        out);
}

/* Where the system gives no random bytes, the time and the policy's address tell replicas apart. */
static uint64_t fresh_seed(const cb_policy *policy) {
    uint64_t seed = 0;
    struct timespec now = {0};
    if (getentropy(&seed, sizeof seed) != 0 && timespec_get(&now, TIME_UTC)) {
        seed =
            cbi_random_mix((uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec) ^ (uintptr_t)policy;
    }
    return seed;
}

cb_status cb_policy_load(const void *buffer, size_t size, cb_policy **out) {
    CBI_TRY(cbi_policy_load_exactly(buffer, size, out));
    if (!cbi_option_is_set(&(*out)->options, CBI_OPT_SEED)) {
        (*out)->draw_seed = fresh_seed(*out);
    }
    return CB_OK;
}

cb_status cbi_policy_save_new(const cb_policy *policy, void **bytes, size_t *size) {
    CBI_TRY(cb_policy_save(policy, NULL, 0, size));
    *bytes = cbi_allocate(*size, 1);
    return *bytes ? cb_policy_save(policy, *bytes, *size, size) : CB_ERROR_MEMORY;
}

cb_status cb_policy_save_file(const cb_policy *policy, const char *path) {
    CBI_REQUIRE(path);
    void *bytes = NULL;
    size_t size = 0;
    cb_status status = cbi_policy_save_new(policy, &bytes, &size);
    if (status == CB_OK) {
        status = cbi_file_replace(path, bytes, size);
    }
    free(bytes);
    return status;
}

cb_status cb_policy_load_file(const char *path, cb_policy **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(path);
    void *bytes = NULL;
    size_t size = 0;
    CBI_TRY(cbi_file_read(&saved_model, path, &bytes, &size));
    cb_status status = cb_policy_load(bytes, size, out);
    free(bytes);
    if (status != CB_OK) {
        cbi_prefix_error("%s", path);
    }
    return status;
}

static cb_status copy(cbi_transfer_fn fields, const cb_policy *original, cb_policy **out) {
    void *bytes = NULL;
    size_t size = 0;
    cb_policy *policy = cbi_allocate(1, sizeof *policy);
    cb_status status =
        policy ? cbi_archive_write_bare(fields, original, &bytes, &size) : CB_ERROR_MEMORY;
    if (status == CB_OK) {
        cbi_archive archive = {bytes, .end = size, .reading = true, .shares = true};
        fields(&archive, policy);
        cbi_archive_check(&archive, archive.position == size, "bytes after the end");
        status = archive.status;
    }
    free(bytes);
    return keep_if_sound(policy, status, out);
}

cb_status cb_policy_clone(const cb_policy *policy, cb_policy **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(policy);
    return copy(transfer, policy, out);
}

cb_status cbi_policy_copy_predictor(const cb_policy *policy, cb_policy **out) {
    return copy(transfer_predictor, policy, out);
}
