/* From a journal to a service's memory. Only the ledger and the named outcomes are filled: the
 * rounds stay on disk. */
#include "service/service.h"

/* More rounds than this cannot be lost in a row, so it is their count that is damaged. */
#define MOST_LOST ((uint64_t)1 << 24)

static cb_status slot_of(const cbi_journal_row *row, cbi_slot *slot) {
    cbi_event event;
    if (cbi_event_of(row->id, &event) != CB_OK) {
        return CBI_FAIL(CB_ERROR_FORMAT, "its id is damaged");
    }
    *slot = cbi_slot_of(&event, row->group, row->time);
    slot->outcome = (unsigned char)row->outcome;
    slot->reward = row->reward;
    return CB_OK;
}

static cb_status add_slot(cb_service *service, cbi_slot slot) {
    if (!cbi_ledger_reserve(&service->ledger, 1)) {
        return CBI_FAIL(CB_ERROR_MEMORY, "out of memory for the ids of the rounds that wait");
    }
    cbi_ledger_add(&service->ledger, slot);
    return CB_OK;
}

/* A lost round keeps its number, and has no id. */
static cb_status skip_to(cb_service *service, uint64_t number) {
    cbi_ledger *ledger = &service->ledger;
    if (ledger->oldest == ledger->next && number <= service->progress.learned) {
        ledger->oldest = ledger->next = number;
    }
    if (number > ledger->next + MOST_LOST) {
        return CBI_FAIL(CB_ERROR_IO, "the journal is damaged: its count of rounds is impossible");
    }
    while (ledger->next < number) {
        CBI_TRY(
            add_slot(service, (cbi_slot){cbi_random_mix(ledger->next), .outcome = CBI_CANCELLED}));
    }
    return CB_OK;
}

struct recovery {
    cbi_named_outcomes *outcomes;
    uint64_t number;
};

static cb_status recover_outcome(void *user, const char *name, double value) {
    const struct recovery *of = user;
    size_t place = 0;
    return cbi_named_outcomes_place(of->outcomes, name, &place) == CB_OK
               ? cbi_named_outcomes_put(of->outcomes, of->number, place, value, false)
               : CB_ERROR_FORMAT;
}

static cb_status recover_outcomes(cb_service *service, const cbi_journal_row *row) {
    return cbi_named_outcomes_unpack(row->named, row->named_size, recover_outcome,
                                     &(struct recovery){&service->outcomes, row->number});
}

/* The clock hears the times again, so that it knows a stray one and the length of the outage. */
static cb_status recover_row(void *user, const cbi_journal_row *row) {
    cb_service *service = user;
    cbi_slot slot;
    CBI_TRY(slot_of(row, &slot));
    CBI_TRY(row->number >= service->progress.learned ? recover_outcomes(service, row) : CB_OK);
    CBI_TRY(skip_to(service, row->number));
    cbi_service_tell_time(service, row->time, false);
    if (row->number < service->progress.learned) {
        service->policy_time = fmin(row->time, service->clock.confirmed);
        /* A straggler is found by its own slot. Any other has lost the row that ended it. */
        slot.outcome = cbi_is_open(row->outcome) ? CBI_EXPIRED : slot.outcome;
    }
    service->waiting += cbi_is_open(slot.outcome);
    return add_slot(service, slot);
}

static cb_status recover_straggler(cb_service *service, uint64_t number) {
    cbi_journal_row row;
    cbi_slot slot;
    cb_status status =
        cbi_journal_get_row(service->journal, number, service->shape.action_dim, &row);
    status = status == CB_OK ? slot_of(&row, &slot) : status;
    status = status == CB_OK ? recover_outcomes(service, &row) : status;
    if (status != CB_OK) {
        service->tallies.damaged += number < service->ledger.oldest;
        return status == CB_ERROR_FORMAT ? CB_OK : status;
    }
    service->waiting += cbi_is_open(slot.outcome);
    return cbi_service_set_aside(service, number, &slot);
}

cb_status cbi_service_recover(cb_service *service, const cbi_checkpoint *checkpoint) {
    cbi_rounds *rounds = &service->rounds;
    uint64_t learned = checkpoint->progress.learned;
    service->progress = checkpoint->progress;
    cbi_journal_scan scan = {learned > rounds->capacity ? learned - rounds->capacity : 0,
                             service->shape.action_dim, .skips_offers = true, recover_row, service};
    service->ledger.oldest = service->ledger.next = scan.first;
    CBI_TRY(cbi_journal_read(service->journal, &scan));
    CBI_TRY(skip_to(service, scan.end > learned ? scan.end : learned));
    service->tallies.damaged += (double)scan.lost;
    rounds->next = rounds->leaving = rounds->released = service->ledger.next;
    service->added = service->taken = service->inspected = service->ledger.next;
    for (size_t i = 0; i < checkpoint->straggler_count; i++) {
        CBI_TRY(recover_straggler(service, checkpoint->stragglers[i]));
    }
    return cbi_service_learn(service, SIZE_MAX);
}
