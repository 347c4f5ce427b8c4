/* From a journal to a log. */
#include "core/log.h"
#include "service/service.h"

typedef struct reading {
    cb_log *log;
    cb_decision *decision;
    size_t arm_count;           /* of the checkpoint */
    cbi_snapshot *earlier_arms; /* the offer of the last round that had fewer */
    bool has_met_waiting;
} reading;

/* A round among all arms was among those that there were. */
static cb_status offer_earlier_arms(reading *self, size_t count) {
    if (!self->earlier_arms || self->earlier_arms->count != count) {
        CBI_TRY(cbi_snapshot_open(&self->earlier_arms, CBI_OFFER_ARMS, count, count));
        for (size_t arm = 0; arm < count; arm++) {
            ((size_t *)self->earlier_arms->data)[arm] = arm;
        }
    }
    cbi_snapshot_hold(&self->decision->round.offer, self->earlier_arms);
    return CB_OK;
}

/* Rewards that have overtaken a round that waits are the quick ones, and would flatter the log. */
static cb_status log_row(void *user, const cbi_journal_row *row) {
    reading *self = user;
    self->has_met_waiting |= row->outcome == CBI_WAITING;
    if (self->has_met_waiting) {
        return CB_OK;
    }
    size_t arm_count = 0;
    CBI_TRY(cbi_unpack(row->round, self->decision, &arm_count));
    const cbi_round *round = &self->decision->round;
    if (round->position > 0 && cb_log_size(self->log) == 0) {
        return CB_OK; /* the journal has dropped the top of this slate */
    }
    if (!round->offer && round->arm < arm_count && arm_count < self->arm_count) {
        CBI_TRY(offer_earlier_arms(self, arm_count));
    }
    CBI_TRY(cb_log_add(self->log, self->decision, row->reward));
    return cbi_log_name_last(self->log, row->id, row->time);
}

static cb_status read_log(cbi_journal *journal, const cb_space *space, reading *self) {
    self->arm_count = space->arm_count;
    CBI_TRY(cb_log_create(space, &self->log));
    CBI_TRY(cb_decision_create(space, &self->decision));
    return cbi_journal_read(journal, 0, space->shape.action_dim, log_row, self);
}

cb_status cb_service_read_journal(const char *folder, cb_policy **policy, cb_log **log) {
    cbi_journal *journal = NULL;
    cbi_checkpoint checkpoint = {0};
    reading self = {0};
    cb_status status = folder ? cbi_journal_open(folder, CBI_JOURNAL_READ, &journal, &checkpoint)
                              : (cb_status)CBI_FAIL(CB_ERROR_ARGUMENT, "folder is NULL");
    if (status == CB_OK && !checkpoint.policy) {
        status = CBI_FAIL(CB_ERROR_FORMAT, "the journal in %s holds no policy", folder);
    }
    if (status == CB_OK && log) {
        status = read_log(journal, checkpoint.policy->space, &self);
    }
    cbi_journal_close(journal);
    cb_decision_destroy(self.decision);
    cbi_snapshot_hold(&self.earlier_arms, NULL);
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
