/* An update is the rows learned since the base, and merging learns them. */
#include <stdlib.h>

#include "algorithms/continuous/trainer.h"

typedef struct update {
    const cbi_learner *learner;
    cbi_history rows;
} update;

static cb_status create_update(const cbi_learner *learner, void **out) {
    update *self = *out = cbi_allocate(1, sizeof *self);
    if (self) {
        *self = (update){learner, {.width = cbi_continuous_history(learner)->width}};
    }
    return self ? CB_OK : CB_ERROR_MEMORY;
}

static cb_status collect(void *object, const cbi_learner *base) {
    update *self = object;
    const cbi_history *history = cbi_continuous_history(self->learner);
    uint64_t count = self->learner->predictor.rounds - (base ? base->predictor.rounds : 0);
    if (count > history->count) {
        return CBI_FAIL(CB_ERROR_LIMIT,
                        "the policy has learned %llu rounds since its base, and its history holds "
                        "%zu; merge more often, or raise option history",
                        (unsigned long long)count, history->count);
    }
    CBI_TRY(cbi_history_reserve(&self->rows, (size_t)count));
    for (size_t i = history->count - (size_t)count; i < history->count; i++) {
        cbi_copy(cbi_history_append(&self->rows), cbi_history_row(history, i), history->width);
    }
    return CB_OK;
}

static void transfer_update(cbi_archive *archive, void *object) {
    cbi_continuous_transfer_rows(archive, &((update *)object)->rows, CB_MAX_VALUES);
}

static void destroy_update(void *object) {
    cbi_history_release(&((update *)object)->rows);
    free(object);
}

static cb_status apply(cbi_learner *learner, const void *object) {
    const cbi_history *rows = &((const update *)object)->rows;
    for (size_t i = 0; i < rows->count; i++) {
        const double *row = cbi_history_row(rows, i);
        CBI_TRY(cbi_continuous_learn_row(learner, row, row + rows->width - CBI_ROW_TAIL));
        learner->predictor.rounds++;
    }
    return CB_OK;
}

const cbi_merge_ops cbi_continuous_merging = {create_update, collect, transfer_update,
                                              destroy_update, apply};
