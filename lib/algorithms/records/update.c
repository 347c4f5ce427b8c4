/* An update of a policy over records is its rounds: replicas give out columns and scale numbers
 * apart, so their weights do not add up. */
#include <stdlib.h>

#include "algorithms/records/records.h"

typedef struct update {
    const cbi_learner *learner;
    cbi_round_history rounds;
    bool is_borrowed;
} update;

static const cbi_round_history *history_of(const cbi_learner *learner) {
    return &((const cbi_records_trainer *)learner->trainer)->history;
}

static cb_status create(const cbi_learner *learner, void **out) {
    update *self = *out = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->learner = learner;
    self->rounds.shape = history_of(learner)->shape;
    self->rounds.verdict_count = history_of(learner)->verdict_count;
    return CB_OK;
}

static void destroy(void *object) {
    update *self = object;
    if (!self->is_borrowed) {
        cbi_round_history_release(&self->rounds);
    }
    free(self);
}

/* Borrowing is safe even in a merge with itself: an update is applied to a copy. */
static cb_status collect(void *object, const cbi_learner *base) {
    update *self = object;
    const cbi_round_history *history = history_of(self->learner);
    uint64_t count = self->learner->predictor.rounds - (base ? base->predictor.rounds : 0);
    if (count > history->count) {
        return CBI_FAIL(CB_ERROR_LIMIT,
                        "the policy has learned %llu rounds since its base, and its history holds "
                        "%zu; merge more often, or raise options history and max_memory",
                        (unsigned long long)count, history->count);
    }
    self->rounds = cbi_round_history_tail(history, (size_t)count);
    self->is_borrowed = true;
    return CB_OK;
}

static void transfer(cbi_archive *archive, void *object) {
    cbi_round_history_transfer(archive, &((update *)object)->rounds);
}

static cb_status learn(void *learner, const cbi_feedback *feedback, const double *verdicts,
                       double time) {
    (void)time;
    (void)verdicts;
    return cbi_learner_learn(learner, feedback);
}

static cb_status apply(cbi_learner *learner, const void *object) {
    return cbi_round_history_replay(&((const update *)object)->rounds, learn, learner);
}

const cbi_merge_ops cbi_records_merging = {create, collect, transfer, destroy, apply};
