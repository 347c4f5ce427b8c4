/* Between a service's memory and its journal. */
#include <stdlib.h>

#include "service/service.h"

/* What one commit takes. */
typedef struct batch {
    uint64_t end;     /* of the rounds */
    uint64_t trimmed; /* with a checkpoint, the rounds before this one are in it */
    uint64_t settings_changes;
    double heard, wait;
    cbi_blob blobs[CBI_BLOB_COUNT];
} batch;

/* A round whose reward came promptly is written once. */
static cb_status write_rounds(cb_service *service, uint64_t end, uint64_t most) {
    const cbi_rounds *rounds = &service->rounds;
    for (uint64_t first = service->added; first < end; first += CBI_ROUNDS_A_LOOK) {
        cbi_slot slots[CBI_ROUNDS_A_LOOK];
        size_t count = cbi_min((size_t)(end - first), CBI_ROUNDS_A_LOOK);
        pthread_mutex_lock(&service->serving);
        for (size_t i = 0; i < count; i++) {
            slots[i] = *cbi_ledger_at(&service->ledger, first + i);
        }
        pthread_mutex_unlock(&service->serving);
        for (size_t i = 0; i < count; i++) {
            const cbi_held_round *held = cbi_rounds_at(rounds, first + i);
            cbi_journal_row row = {first + i,       (const char *)cbi_held_id(rounds, held),
                                   held->id_length, slots[i].time,
                                   slots[i].reward, slots[i].outcome,
                                   slots[i].group,  .round = cbi_held_packed(rounds, held)};
            CBI_TRY(cbi_journal_add(service->journal, &row, service->shape.action_dim, most));
        }
    }
    return CB_OK;
}

static cb_status write_batch(cb_service *service, const batch *work) {
    uint64_t most = cbi_option_integer(&service->options, CBI_OPT_MAX_JOURNAL);
    CBI_TRY(write_rounds(service, work->end, most));
    for (size_t i = 0; i < service->unwritten.count; i++) {
        CBI_TRY(cbi_journal_change(service->journal, &service->unwritten.items[i]));
    }
    const cbi_outcome_list *named = &service->outcomes.unwritten;
    for (size_t i = 0; i < named->count; i++) {
        unsigned char bytes[CBI_MOST_OUTCOME_BYTES];
        size_t size = cbi_named_outcomes_pack(&service->outcomes, &named->items[i], bytes);
        CBI_TRY(cbi_journal_put_outcomes(service->journal, named->items[i].number,
                                         (cbi_blob){bytes, size}));
    }
    for (cbi_blob_name name = 0; name < CBI_BLOB_COUNT; name++) {
        CBI_TRY(work->blobs[name].bytes
                    ? cbi_journal_put_blob(service->journal, name, work->blobs[name])
                    : CB_OK);
    }
    return work->blobs[CBI_BLOB_POLICY].bytes
               ? cbi_journal_trim(service->journal, work->trimmed, most)
               : CB_OK;
}

/* Under `serving`. Changes that a failed commit has left stay ahead of the new ones. */
static cb_status take_changes(cb_service *service) {
    CBI_TRY(cbi_named_outcomes_take(&service->outcomes));
    cbi_changes *fresh = &service->changes, *all = &service->unwritten;
    if (all->count == 0) {
        cbi_changes empty = *all;
        *all = *fresh;
        *fresh = empty;
    } else if (fresh->count > 0) {
        cbi_change *items =
            cbi_grow(all->items, &all->capacity, all->count + fresh->count, sizeof *items);
        if (!items) {
            return CB_ERROR_MEMORY;
        }
        memcpy(items + all->count, fresh->items, fresh->count * sizeof *items);
        *all = (cbi_changes){items, all->count + fresh->count, all->capacity};
        fresh->count = 0;
    }
    service->taken = service->ledger.next;
    return CB_OK;
}

static cb_status save_settings(cb_service *service, cbi_blob *blob) {
    cbi_settings *copy = cbi_allocate(1, sizeof *copy);
    if (!copy) {
        return CB_ERROR_MEMORY;
    }
    pthread_mutex_lock(&service->serving);
    *copy = service->settings;
    pthread_mutex_unlock(&service->serving);
    cb_status status = cbi_settings_save(copy, blob);
    free(copy);
    return status;
}

static cb_status commit(cb_service *service, bool durable, batch *work) {
    pthread_mutex_lock(&service->serving);
    cb_status status = take_changes(service);
    work->end = service->ledger.next;
    work->settings_changes = service->settings_changes;
    work->heard = service->settings.delays.heard;
    work->wait = service->wait;
    pthread_mutex_unlock(&service->serving);
    CBI_TRY(status);
    bool saves_settings =
        work->blobs[CBI_BLOB_POLICY].bytes || work->settings_changes != service->saved_changes ||
        work->wait > (1 + CBI_SETTINGS_GROWTH) * service->wait_when_saved ||
        work->heard - service->heard_when_saved >
            fmin(CBI_SETTINGS_GROWTH * service->heard_when_saved, CBI_SETTINGS_REWARDS);
    if (!saves_settings && work->end == service->added && service->unwritten.count == 0 &&
        service->outcomes.unwritten.count == 0 && (service->is_durable || !durable)) {
        return durable ? cbi_journal_check(service->journal) : CB_OK;
    }
    CBI_TRY(cbi_journal_check(service->journal));
    CBI_TRY(saves_settings ? save_settings(service, &work->blobs[CBI_BLOB_SETTINGS]) : CB_OK);
    status = cbi_journal_begin(service->journal, durable);
    CBI_TRY(
        cbi_journal_end(service->journal, status == CB_OK ? write_batch(service, work) : status));
    service->added = work->end;
    service->unwritten.count = service->outcomes.unwritten.count = 0;
    service->is_durable = durable;
    if (saves_settings) {
        service->saved_changes = work->settings_changes;
        service->heard_when_saved = work->heard;
        service->wait_when_saved = work->wait;
    }
    return CB_OK;
}

static cb_status save_checkpoint(const cb_service *service, const cb_policy *policy, batch *work) {
    cbi_blob *model = &work->blobs[CBI_BLOB_POLICY];
    CBI_TRY(cbi_policy_save_new(policy, &model->bytes, &model->size));
    const cbi_straggler *straggler = service->stragglers.first;
    work->trimmed = straggler ? straggler->number : service->progress.learned;
    cbi_checkpoint checkpoint = {.progress = service->progress};
    checkpoint.stragglers = cbi_allocate(service->stragglers.count, sizeof(uint64_t));
    if (!checkpoint.stragglers) {
        return CB_ERROR_MEMORY;
    }
    for (; straggler; straggler = straggler->later) {
        checkpoint.stragglers[checkpoint.straggler_count++] = straggler->number;
    }
    cb_status status = cbi_progress_save(&checkpoint, &work->blobs[CBI_BLOB_PROGRESS]);
    cbi_checkpoint_release(&checkpoint);
    return status;
}

cb_status cbi_service_write(cb_service *service, bool durable, const cb_policy *checkpoint,
                            const cbi_blob *previous) {
    if (!service->journal) {
        return CB_OK;
    }
    batch work = {.blobs[CBI_BLOB_PREVIOUS] = previous ? *previous : (cbi_blob){0}};
    cb_status status = checkpoint ? save_checkpoint(service, checkpoint, &work) : CB_OK;
    pthread_mutex_lock(&service->writing);
    status = status == CB_OK ? commit(service, durable, &work) : status;
    cbi_journal_rest(service->journal);
    pthread_mutex_unlock(&service->writing);
    if (status == CB_OK && checkpoint) {
        service->checkpoint_size = work.blobs[CBI_BLOB_POLICY].size;
        service->bytes_since = 0;
    }
    free(work.blobs[CBI_BLOB_POLICY].bytes);
    free(work.blobs[CBI_BLOB_PROGRESS].bytes);
    free(work.blobs[CBI_BLOB_SETTINGS].bytes);
    return status;
}

cb_status cb_service_sync(cb_service *service) {
    CBI_TRY(cbi_service_enter(service));
    return cbi_service_write(service, true, NULL, NULL);
}

static uint64_t earlier(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* The ledger keeps the ids of as many rounds as there is room for, even when they have ended. */
void cbi_service_release(cb_service *service) {
    pthread_mutex_lock(&service->writing);
    uint64_t written = service->journal ? service->added : UINT64_MAX;
    pthread_mutex_unlock(&service->writing);
    written = earlier(written, service->inspected);
    uint64_t done = earlier(written, service->progress.learned);
    pthread_mutex_lock(&service->serving);
    bool is_crowded = service->journal && cbi_rounds_fill(&service->rounds) > CBI_CACHE_FILL;
    uint64_t next = service->ledger.next;
    cbi_ledger_forget_before(&service->ledger,
                             earlier(done, next - earlier(next, service->rounds.capacity)));
    pthread_mutex_unlock(&service->serving);
    cbi_rounds_release(&service->rounds, is_crowded ? written : done, &service->serving);
}

static cb_status unpack(cb_service *service, cbi_packed round, size_t *size) {
    size_t offer = round.offer ? round.offer->count * sizeof(uint64_t) : 0;
    *size = round.size + offer + CBI_ROW_OVERHEAD;
    return cbi_unpack(round, service->decision, &(size_t){0});
}

cb_status cbi_service_fetch(cb_service *service, uint64_t number, const cbi_straggler *straggler,
                            size_t *size) {
    const cbi_rounds *rounds = &service->rounds;
    if (straggler && straggler->round.bytes) {
        return unpack(service, straggler->round, size);
    }
    if (number >= rounds->released) {
        return unpack(service, cbi_held_packed(rounds, cbi_rounds_at(rounds, number)), size);
    }
    cbi_journal_row row;
    pthread_mutex_lock(&service->writing);
    cb_status status =
        cbi_journal_get_row(service->journal, number, service->shape.action_dim, &row);
    status = status == CB_OK ? unpack(service, row.round, size) : status;
    pthread_mutex_unlock(&service->writing);
    return status;
}

cb_status cbi_service_recall_outcomes(cb_service *service, uint64_t number) {
    const cbi_named_outcomes *all = &service->outcomes;
    if (all->name_count == 0) {
        return CB_OK;
    }
    cbi_round_outcomes round;
    pthread_mutex_lock(&service->serving);
    bool has_any = cbi_named_outcomes_get(all, number, &round);
    pthread_mutex_unlock(&service->serving);
    for (size_t i = 0; has_any && i < all->name_count; i++) {
        if (!isnan(round.values[i])) {
            CBI_TRY(cb_decision_set_outcome(service->decision, all->names[i], round.values[i]));
        }
    }
    return CB_OK;
}
