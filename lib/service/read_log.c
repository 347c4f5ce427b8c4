/* From a journal to a log. */
#include "core/log.h"
#include "service/service.h"

typedef struct reading {
    cb_log *log;
    cb_decision *decision;
    cbi_checkpoint checkpoint;
    size_t stragglers_passed;
    size_t lost;                /* rounds that are not sound */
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

/* An open round that the checkpoint has learned has lost the row that ended it. */
static bool may_be_open(reading *self, uint64_t number) {
    const cbi_checkpoint *checkpoint = &self->checkpoint;
    for (; self->stragglers_passed < checkpoint->straggler_count; self->stragglers_passed++) {
        if (checkpoint->stragglers[self->stragglers_passed] >= number) {
            return checkpoint->stragglers[self->stragglers_passed] == number;
        }
    }
    return number >= checkpoint->progress.learned;
}

static cb_status set_outcome(void *decision, const char *name, double value) {
    return cb_decision_set_outcome(decision, name, value);
}

/* Rewards that have overtaken an open round are the quick ones, and would flatter the log. */
static cb_status log_row(void *user, const cbi_journal_row *row) {
    reading *self = user;
    if (cbi_is_open(row->outcome) && !may_be_open(self, row->number)) {
        return CB_ERROR_FORMAT;
    }
    self->has_met_waiting |= cbi_is_open(row->outcome);
    if (self->has_met_waiting || row->outcome == CBI_CANCELLED) {
        return CB_OK;
    }
    size_t arm_count = 0;
    CBI_TRY(cbi_unpack(row->round, self->decision, &arm_count));
    CBI_TRY(cbi_named_outcomes_unpack(row->named, row->named_size, set_outcome, self->decision));
    const cbi_round *round = &self->decision->round;
    if (round->position > 0 && cb_log_size(self->log) == 0) {
        return CB_OK; /* the journal has dropped the top of this slate */
    }
    if (!round->offer && round->arm < arm_count &&
        arm_count < self->checkpoint.policy->space->arm_count) {
        CBI_TRY(offer_earlier_arms(self, arm_count));
    }
    CBI_TRY(cb_log_add(self->log, self->decision, row->reward));
    return cbi_log_name_last(self->log, row->id, row->time);
}

static cb_status read_log(cbi_journal *journal, reading *self) {
    const cb_space *space = self->checkpoint.policy->space;
    CBI_TRY(cb_log_create(space, &self->log));
    CBI_TRY(cb_decision_create(space, &self->decision));
    cbi_journal_scan scan = {0, space->shape.action_dim, .visit = log_row, self};
    CBI_TRY(cbi_journal_read(journal, &scan));
    self->lost = (size_t)scan.lost;
    return CB_OK;
}

static cb_status read_open(cbi_journal *journal, bool salvages, bool wants_log, reading *self) {
    const char *path = cbi_journal_facts_of(journal)->path;
    cb_status status = cbi_checkpoint_load(journal, &self->checkpoint);
    if (status == CB_ERROR_FORMAT && salvages && self->checkpoint.policy) {
        self->checkpoint.progress.learned = self->checkpoint.straggler_count = 0;
        status = CB_OK;
    }
    CBI_TRY(status);
    if (!self->checkpoint.policy) {
        return CBI_FAIL(CB_ERROR_FORMAT, "%s holds no policy", path);
    }
    CBI_TRY(wants_log ? read_log(journal, self) : CB_OK);
    return salvages || self->lost == 0 ? CB_OK
                                       : CBI_FAIL(CB_ERROR_FORMAT,
                                                  "%s is damaged in %zu of its rounds; "
                                                  "cb_service_salvage_journal reads the rest",
                                                  path, self->lost);
}

static cb_status read_journal(const char *folder, bool salvages, cb_policy **policy, cb_log **log,
                              size_t *lost) {
    cbi_journal *journal = NULL;
    reading self = {0};
    cb_status status =
        folder
            ? cbi_journal_open(folder, salvages ? CBI_JOURNAL_SALVAGE : CBI_JOURNAL_READ, &journal)
            : (cb_status)CBI_FAIL(CB_ERROR_ARGUMENT, "folder is NULL");
    if (status == CB_OK) {
        status = read_open(journal, salvages, log != NULL, &self);
        cb_status unchanged = cbi_journal_check(journal);
        status = unchanged == CB_OK ? status : unchanged;
    }
    cbi_journal_close(journal);
    if (policy) {
        *policy = status == CB_OK ? self.checkpoint.policy : NULL;
        self.checkpoint.policy = status == CB_OK ? NULL : self.checkpoint.policy;
    }
    if (log) {
        *log = status == CB_OK ? self.log : NULL;
    }
    if (lost && status == CB_OK) {
        *lost = self.lost;
    }
    cb_log_destroy(status == CB_OK ? NULL : self.log);
    cb_decision_destroy(self.decision);
    cbi_snapshot_hold(&self.earlier_arms, NULL);
    cbi_checkpoint_release(&self.checkpoint);
    return status;
}

cb_status cb_service_read_journal(const char *folder, cb_policy **policy, cb_log **log) {
    return read_journal(folder, false, policy, log, NULL);
}

cb_status cb_service_salvage_journal(const char *folder, cb_policy **policy, cb_log **log,
                                     size_t *lost) {
    return read_journal(folder, true, policy, log, lost);
}
