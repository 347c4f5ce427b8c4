/* Format 2: a policy over records. It was a sparse linear model of the reward, beside a dense
 * policy that saw the context's columns; candidates that were records had the sparse model alone.
 */
#ifndef CBI_FORMAT_VERSION_2_RECORDS_H
#define CBI_FORMAT_VERSION_2_RECORDS_H

#include "engine/sparse.h"
#include "format/version_2.h"
#include "policy/encoded.h"

typedef struct cbi_old_records {
    uint64_t rounds;
    cbi_schema schema;
    cbi_round_queue queue; /* the latest rounds */

    /* A reward was centre + unit times the weights' sum. Their precisions were over that of the
     * noise, whose variance is in the same unit. */
    cbi_sparse sparse;
    double count, centre, lowest, highest, unit, noise;

    bool has_dense;
    size_t dense_width; /* the schema's columns, spare ones, and the sparse model's verdicts */
    cbi_old_state dense;
} cbi_old_records;

/* Columns that the sparse model gave the dense one, which are today's summary of ids. */
static inline size_t cbi_old_verdict_count(const cbi_shape *shape) {
    return cbi_is_continuous(shape) ? cbi_id_summary_width(shape) : 0;
}

static inline const cbi_weight_entry *cbi_old_entry(const cbi_weight_table *table, size_t slot) {
    return (const void *)(table->pages->items[slot / CBI_PAGE_SLOTS]->bytes +
                          slot % CBI_PAGE_SLOTS * cbi_weight_stride(table));
}

/* ---- version_2_queue.c ---- */

/* Teaches a learner the queue's rounds, each as long ago as it came, and then gives it the old
 * count of rounds. */
cb_status cbi_teach_old_queue(cbi_learner *learner, const cbi_old_records *old);

/* Makes the old queue that of a new learner, which was empty. */
void cbi_take_old_queue(cbi_round_queue *queue, cbi_old_records *old);

/* ---- version_2_sparse.c ---- */

/* Into the engine. It takes the schema. */
cb_status cbi_open_old_records_fitted(cbi_learner *learner, cbi_old_records *old);

/* ---- version_2_summaries.c ---- */

/* Fills an empty history with summaries of the latest rounds, each with its ids exchanged for
 * others that the model knows. */
cb_status cbi_old_summaries(const cbi_encoded *model, const cbi_round_queue *queue,
                            cbi_history *summaries);

#endif
