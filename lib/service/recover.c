/* From a journal to a service's memory. */
#include "service/service.h"

static bool add_row(cb_service *service, const cbi_event *event, const cbi_journal_row *row) {
    cbi_packed round =
        row->number < service->learned ? (cbi_packed){.bytes = row->round.bytes} : row->round;
    return cbi_rounds_add(&service->rounds, &(cbi_arrival){*event, round}, 1, row->time,
                          cbi_offer_digest(round.offer));
}

static cb_status recover_row(void *user, const cbi_journal_row *row) {
    cb_service *service = user;
    cbi_rounds *rounds = &service->rounds;
    if (rounds->next_offset == 0 && row->number < service->learned) {
        rounds->next = rounds->leaving = rounds->released = row->number;
    }
    cbi_event event;
    if (row->number != rounds->next || cbi_event_of(row->id, &event) != CB_OK ||
        (row->number < service->learned && row->outcome == CBI_WAITING)) {
        return CBI_FAIL(CB_ERROR_FORMAT, "it is damaged, or the round before it is missing");
    }
    /* The rounds from the first that waits have fitted together before, and get the whole ring. */
    bool is_first_to_wait = row->outcome == CBI_WAITING && service->waiting == 0;
    if (is_first_to_wait || !add_row(service, &event, row)) {
        CBI_TRY(cbi_service_learn(service, SIZE_MAX));
        cbi_rounds_release(rounds,
                           service->learned < rounds->next ? service->learned : rounds->next,
                           &service->serving);
        if (!add_row(service, &event, row)) {
            return CBI_FAIL(CB_ERROR_LIMIT, "the rounds that wait do not fit; raise max_waiting");
        }
    }
    if (row->number < service->learned) {
        service->policy_time = row->time;
    }
    if (row->outcome == CBI_WAITING) {
        service->waiting++;
    } else {
        cbi_rounds_settle(rounds, row->number, row->outcome, row->reward);
    }
    return CB_OK;
}

/* Learned rounds come back for their ids alone. Nothing times out until the host tells the time. */
cb_status cbi_service_recover(cb_service *service, uint64_t learned) {
    cbi_rounds *rounds = &service->rounds;
    service->learned = rounds->next = rounds->leaving = rounds->released = learned;
    uint64_t first = learned > rounds->capacity ? learned - rounds->capacity : 0;
    CBI_TRY(cbi_journal_read(service->journal, first, service->action_dim, recover_row, service));
    if (rounds->next < learned) {
        return CBI_FAIL(CB_ERROR_FORMAT, "the journal is damaged: its last rounds are missing");
    }
    service->added = rounds->next;
    service->settled = rounds->settled_count;
    return cbi_service_learn(service, SIZE_MAX);
}
