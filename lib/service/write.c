/* From a service's memory to its journal. */
#include <stdlib.h>

#include "format/model.h"
#include "service/service.h"

/* How far the rounds had come at one moment. */
typedef struct progress {
    uint64_t added, settled, learned;
} progress;

static cbi_journal_row row_of(const cbi_rounds *rounds, uint64_t number) {
    const cbi_slot *slot = cbi_rounds_at(rounds, number);
    cbi_outcome outcome = cbi_slot_outcome(slot);
    return (cbi_journal_row){number,
                             (const char *)cbi_slot_id(rounds, slot),
                             slot->id_length,
                             slot->time,
                             outcome == CBI_WAITING ? 0 : slot->reward,
                             outcome,
                             cbi_slot_round(rounds, slot),
                             number - slot->offer_age};
}

/* A round whose reward came promptly is written once. */
static cb_status write_rounds(cb_service *service, progress to) {
    const cbi_rounds *rounds = &service->rounds;
    for (uint64_t number = service->added; number < to.added; number++) {
        cbi_journal_row row = row_of(rounds, number);
        cbi_rounds_at(rounds, number)->stored_settled = row.outcome != CBI_WAITING;
        CBI_TRY(cbi_journal_add(service->journal, &row, service->action_dim));
    }
    for (uint64_t i = service->settled; i < to.settled; i++) {
        uint64_t number = rounds->settled[i % rounds->capacity];
        if (!cbi_rounds_at(rounds, number)->stored_settled) {
            cbi_journal_row row = row_of(rounds, number);
            CBI_TRY(cbi_journal_settle(service->journal, &row));
        }
    }
    return CB_OK;
}

static cb_status commit(cb_service *service, progress to, bool durable, const cb_policy *checkpoint,
                        const void *model, size_t size) {
    if (!model && to.added == service->added && to.settled == service->settled &&
        (service->is_durable || !durable)) {
        return CB_OK;
    }
    cb_status status = cbi_journal_begin(service->journal, durable);
    status = status == CB_OK ? write_rounds(service, to) : status;
    if (status == CB_OK && checkpoint) {
        status = cbi_journal_checkpoint(service->journal, to.learned, checkpoint->space->arm_count,
                                        model, size,
                                        cbi_option_integer(&service->options, CBI_OPT_MAX_JOURNAL));
    }
    CBI_TRY(cbi_journal_end(service->journal, status));
    service->added = to.added;
    service->settled = to.settled;
    service->is_durable = durable;
    return CB_OK;
}

cb_status cbi_service_write(cb_service *service, bool durable, const cb_policy *checkpoint) {
    void *model = NULL;
    size_t size = 0;
    cb_status status =
        service->journal && checkpoint ? cbi_policy_save_new(checkpoint, &model, &size) : CB_OK;
    pthread_mutex_lock(&service->writing);
    pthread_mutex_lock(&service->serving);
    progress to = {service->rounds.next, service->rounds.settled_count, service->learned};
    pthread_mutex_unlock(&service->serving);
    status = status == CB_OK && service->journal
                 ? commit(service, to, durable, checkpoint, model, size)
                 : status;
    if (status == CB_OK) {
        cbi_rounds_release(&service->rounds, to.learned, &service->serving);
    }
    pthread_mutex_unlock(&service->writing);
    if (status == CB_OK && model) {
        service->checkpoint_size = size;
        service->bytes_since = 0;
    }
    free(model);
    return status;
}

cb_status cb_service_sync(cb_service *service) {
    CBI_REQUIRE(service);
    return cbi_service_write(service, true, NULL);
}
