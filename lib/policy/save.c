/* Policies to and from bytes. Every copy of a model goes through them, so that each structure
 * lists its fields once. */
#include <stdlib.h>

#include "core/file.h"
#include "policy/driver.h"

static const cbi_format saved_model = {"CBPOLICY", "model"};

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

static void transfer(cbi_archive *archive, void *object) {
    cb_policy *policy = object;
    char algorithm[32] = "";
    uint64_t draws = atomic_load_explicit(&policy->draws, memory_order_relaxed);
    cbi_archive_name(archive, archive->reading ? algorithm : (char *)policy->algorithm->name,
                     sizeof algorithm);
    cbi_space_transfer(archive, &policy->space);
    cbi_options_transfer(archive, &policy->options);
    transfer_note(archive, policy);
    cbi_archive_u64(archive, &policy->draw_seed);
    cbi_archive_u64(archive, &draws);
    cbi_archive_u64(archive, &policy->rounds);
    if (!archive->reading) {
        policy->algorithm->save(policy, archive);
    } else if (cbi_archive_check(archive, policy->rounds < CBI_MOST_ROUNDS, "count of rounds")) {
        atomic_store(&policy->draws, draws);
        cbi_archive_try(archive, cbi_policy_start(policy, algorithm, archive));
    }
}

cb_status cb_policy_save(const cb_policy *policy, void *buffer, size_t capacity, size_t *size) {
    CBI_REQUIRE(policy);
    return cbi_archive_write(&saved_model, transfer, policy, buffer, capacity, size);
}

/* Reads into a new policy, from an envelope or from this process's own bare bytes. */
static cb_status load(const void *bytes, size_t size, bool enveloped, cb_policy **out) {
    cb_policy *policy = cbi_allocate(1, sizeof *policy);
    if (!policy) {
        return CB_ERROR_MEMORY;
    }
    cbi_archive bare = {.source = bytes, .end = size, .reading = true};
    if (enveloped) {
        bare.status = cbi_archive_read(&saved_model, transfer, policy, bytes, size);
    } else {
        transfer(&bare, policy);
    }
    if (bare.status != CB_OK) {
        cb_policy_destroy(policy);
        return bare.status;
    }
    *out = policy;
    return CB_OK;
}

cb_status cb_policy_load(const void *buffer, size_t size, cb_policy **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    return load(buffer, size, true, out);
}

cb_status cb_policy_save_file(const cb_policy *policy, const char *path) {
    CBI_REQUIRE(path);
    size_t size = 0;
    CBI_TRY(cb_policy_save(policy, NULL, 0, &size));
    void *bytes = cbi_allocate(size, 1);
    cb_status status = bytes ? cb_policy_save(policy, bytes, size, &size) : CB_ERROR_MEMORY;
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

/* With no envelope, since the bytes never leave the process. The caller frees them. */
static void *write_bare(cbi_transfer_fn write, const cb_policy *policy, size_t *size) {
    cbi_archive measure = {0};
    write(&measure, (void *)policy);
    *size = measure.position;
    cbi_archive archive = {.target = cbi_allocate(*size, 1)};
    if (archive.target) {
        write(&archive, (void *)policy);
    }
    return archive.target;
}

cb_status cb_policy_clone(const cb_policy *policy, cb_policy **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(policy);
    size_t size;
    void *bytes = write_bare(transfer, policy, &size);
    cb_status status = bytes ? load(bytes, size, false, out) : CB_ERROR_MEMORY;
    free(bytes);
    return status;
}

static void write_state(cbi_archive *archive, void *object) {
    const cb_policy *policy = object;
    policy->algorithm->save(policy, archive);
}

typedef struct policy_state {
    struct cbi_learner *learner;
    void *own;
    uint64_t rounds;
} policy_state;

static policy_state exchange(cb_policy *policy, policy_state state) {
    policy_state old = {policy->learner, policy->state, policy->rounds};
    policy->learner = state.learner;
    policy->state = state.own;
    policy->rounds = state.rounds;
    return old;
}

/* The copy is made inside the policy itself, so that what it points to stays where it is. */
cb_status cbi_policy_change_whole(cb_policy *policy, cb_status (*change)(cb_policy *, const void *),
                                  const void *argument) {
    size_t size;
    void *bytes = write_bare(write_state, policy, &size);
    if (!bytes) {
        return CB_ERROR_MEMORY;
    }
    cbi_archive archive = {.source = bytes, .end = size, .reading = true};
    policy_state kept = exchange(policy, (policy_state){.rounds = policy->rounds});
    cbi_archive_try(&archive, policy->algorithm->create(policy, &archive));
    free(bytes);
    cb_status status = archive.status == CB_OK ? change(policy, argument) : archive.status;
    if (status == CB_OK) {
        kept = exchange(policy, kept);
    }
    policy->algorithm->destroy(policy);
    exchange(policy, kept);
    policy->changes++;
    return status;
}
