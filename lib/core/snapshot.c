#include "core/snapshot.h"

#include <stdlib.h>

#include "core/record.h"

void cbi_snapshot_hold(cbi_snapshot **slot, cbi_snapshot *snapshot) {
    cbi_snapshot *old = *slot;
    if (old == snapshot) {
        return;
    }
    if (snapshot) {
        atomic_fetch_add(&snapshot->holders, 1);
    }
    *slot = snapshot;
    if (old && atomic_fetch_sub(&old->holders, 1) == 1) {
        free(old);
    }
}

cb_status cbi_snapshot_open(cbi_snapshot **slot, cbi_offer_kind kind, size_t count, size_t size) {
    cbi_snapshot *snapshot = *slot;
    bool is_own = snapshot && atomic_load(&snapshot->holders) == 1;
    if (!is_own || snapshot->capacity < size) {
        size_t capacity = is_own ? cbi_max(size, snapshot->capacity * 3 / 2) : size;
        snapshot = cbi_allocate(sizeof *snapshot + capacity * sizeof(uint64_t), 1);
        if (!snapshot) {
            return CB_ERROR_MEMORY;
        }
        atomic_init(&snapshot->holders, 1);
        snapshot->capacity = capacity;
        snapshot->data = snapshot + 1;
        cbi_snapshot_hold(slot, NULL);
        *slot = snapshot;
    }
    snapshot->kind = kind;
    snapshot->count = count;
    snapshot->size = size;
    return CB_OK;
}

bool cbi_snapshot_equals(const cbi_snapshot *a, const cbi_snapshot *b) {
    if (a == b || !a || !b) {
        return a == b;
    }
    size_t word = a->kind == CBI_OFFER_ARMS ? sizeof(size_t) : sizeof(uint64_t);
    return a->kind == b->kind && a->count == b->count && a->size == b->size &&
           memcmp(a->data, b->data, a->size * word) == 0;
}

static void transfer_arms(cbi_archive *archive, cbi_snapshot *snapshot) {
    size_t *arms = snapshot->data, highest = 0;
    for (size_t i = 0; i < snapshot->count; i++) {
        cbi_archive_size(archive, &arms[i], CB_MAX_ARMS - 1, "arm on offer");
        highest = cbi_max(highest, arms[i]);
    }
    if (cbi_archive_loading(archive)) {
        unsigned char *seen = cbi_allocate(highest + 1, 1);
        cbi_archive_try(archive, seen ? CB_OK : CB_ERROR_MEMORY);
        for (size_t i = 0; seen && i < snapshot->count; i++) {
            cbi_archive_check(archive, seen[arms[i]] == 0, "arm on offer");
            seen[arms[i]] = 1;
        }
        free(seen);
    }
}

static void transfer_records(cbi_archive *archive, cbi_snapshot *snapshot) {
    uint64_t *words = snapshot->data;
    for (size_t i = 0; i < snapshot->size; i++) {
        cbi_archive_u64(archive, &words[i]);
    }
    size_t at = snapshot->count;
    for (size_t i = 0; i < snapshot->count && cbi_archive_loading(archive); i++) {
        bool is_sound = words[i] == at && cbi_record_is_sound(words + at, snapshot->size - at);
        at += cbi_archive_check(archive, is_sound, "record") ? (size_t)words[at] : 0;
    }
    cbi_archive_check(archive, !archive->reading || at == snapshot->size, "record");
}

void cbi_snapshot_transfer(cbi_archive *archive, cbi_snapshot **slot, size_t action_dim) {
    size_t kind = 0, count = 0, size = 0;
    if (!archive->reading) {
        kind = (size_t)(*slot)->kind;
        count = (*slot)->count;
        size = (*slot)->size;
    }
    cbi_archive_size(archive, &kind, CBI_OFFER_SETTING, "kind of offer");
    cbi_archive_size(archive, &count, kind == CBI_OFFER_RECORDS ? CB_MAX_CANDIDATES : CB_MAX_ARMS,
                     "count on offer");
    cbi_archive_size(archive, &size, CB_MAX_VALUES, "size of an offer");
    bool fits = kind == CBI_OFFER_ARMS ? size == count
                : kind == CBI_OFFER_RECORDS
                    ? size > count
                    : kind != 0 && size == (uint64_t)count * action_dim && size > 0;
    if (!cbi_archive_check(archive, count > 0 && fits, "size of an offer") ||
        !cbi_archive_holds(archive, size, sizeof(uint64_t), "size of an offer") ||
        (archive->reading &&
         !cbi_archive_try(archive, cbi_snapshot_open(slot, (cbi_offer_kind)kind, count, size))) ||
        !*slot) {
        return;
    }
    if (kind == CBI_OFFER_ARMS) {
        transfer_arms(archive, *slot);
    } else if (kind == CBI_OFFER_SETTING) {
        cbi_archive_setting(archive, (*slot)->data, size);
    } else if (kind != CBI_OFFER_RECORDS) {
        cbi_archive_reals(archive, (*slot)->data, size);
        cbi_archive_check_given(archive, (*slot)->data, size, "action on offer");
    } else {
        transfer_records(archive, *slot);
    }
}
