/* From a journal to a service's memory, or to a log. */
#include "service/service.h"

static bool add_row(cb_service *service, const cbi_event *event, const cbi_journal_row *row) {
    cbi_packed round =
        row->number < service->learned ? (cbi_packed){.bytes = row->round.bytes} : row->round;
    return cbi_rounds_add(&service->rounds, event, row->time, round, cbi_offer_digest(round.offer));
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
    if (!add_row(service, &event, row)) {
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

typedef struct reading {
    cb_log *log;
    cb_decision *decision;
    bool has_met_waiting;
} reading;

/* Rewards that have overtaken a round that waits are the quick ones, and would flatter the log. */
static cb_status log_row(void *user, const cbi_journal_row *row) {
    reading *self = user;
    self->has_met_waiting |= row->outcome == CBI_WAITING;
    if (self->has_met_waiting) {
        return CB_OK;
    }
    CBI_TRY(cbi_unpack(row->round, self->decision));
    return cb_log_add(self->log, self->decision, row->reward);
}

static cb_status read_log(cbi_journal *journal, const cb_space *space, reading *self) {
    CBI_TRY(cb_log_create(space, &self->log));
    CBI_TRY(cb_decision_create(space, &self->decision));
    return cbi_journal_read(journal, 0, space->shape.action_dim, log_row, self);
}

cb_status cb_service_read_journal(const char *folder, cb_policy **policy, cb_log **log) {
    cbi_journal *journal = NULL;
    cbi_checkpoint checkpoint = {0};
    reading self = {0};
    cb_status status = folder ? cbi_journal_open(folder, false, &journal, &checkpoint)
                              : (cb_status)CBI_FAIL(CB_ERROR_ARGUMENT, "folder is NULL");
    if (status == CB_OK && !checkpoint.policy) {
        status = CBI_FAIL(CB_ERROR_FORMAT, "the journal in %s holds no policy", folder);
    }
    if (status == CB_OK && log) {
        status = read_log(journal, checkpoint.policy->space, &self);
    }
    cbi_journal_close(journal);
    cb_decision_destroy(self.decision);
    if (status != CB_OK || !policy) {
        cb_policy_destroy(checkpoint.policy);
    }
    if (status != CB_OK) {
        cb_log_destroy(self.log);
    }
    if (policy) {
        *policy = status == CB_OK ? checkpoint.policy : NULL;
    }
    if (log) {
        *log = status == CB_OK ? self.log : NULL;
    }
    return status;
}
