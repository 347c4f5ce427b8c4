/* Records as input for an algorithm that reads only doubles. It plays the same space with each
 * record turned into columns, and candidates that are records turned into points.
 *
 * A side that is a record has the schema's columns, some spare ones for later fields, and last a
 * block of hashed columns for its ids and words. When that no longer fits, a wider learner is
 * taught all the rounds again, for as long as the queue holds them all.
 *
 * For trust and nbgd, a summary of the context's ids and words follows those columns. A price or a
 * surface reads records itself, unless it was loaded with such a summary. */
#ifndef CBI_POLICY_ENCODED_H
#define CBI_POLICY_ENCODED_H

#include "core/learner.h"
#include "features/encoder.h"
#include "policy/encoded_summary.h"
#include "stream/round_queue.h"

/* Options that any algorithm takes where its space has records. */
#define CBI_ENCODER_OPTIONS CBI_TAKES(MAX_MEMORY)

/* The columns of the context, and then of a candidate. Both are 0 for a side that is no record. */
typedef struct cbi_layout {
    size_t widths[2];
    size_t hashed[2];   /* among those */
    bool shuns_hashing; /* the summary alone speaks for ids and words */
} cbi_layout;

/* The learner that is given the columns. It holds its own space and trainer. */
typedef struct cbi_inner {
    cbi_layout layout;
    size_t summary_width; /* 0 where there is no summary */
    cbi_id_summary summary;
    cbi_learner learner;
} cbi_inner;

typedef struct cbi_encoded {
    cbi_schema schema;
    cbi_inner *inner;
} cbi_encoded;

typedef struct cbi_encoded_trainer {
    cbi_round_queue queue;
    cbi_scratch scratch;
} cbi_encoded_trainer;

static inline const cbi_algorithm *cbi_encoded_inner(const cbi_predictor *outer) {
    return outer->algorithm->variant;
}

/* ---- encoded.c ---- */

/* The table that gives an algorithm records as columns. */
cbi_algorithm cbi_encoded_algorithm(const cbi_algorithm *inner);

/* ---- encoded_inner.c ---- */

/* Its learner has no state yet. It reads any summary from `saved` unless that is NULL. Destroy it
 * even after a failure. */
cb_status cbi_inner_create(const cbi_predictor *outer, cbi_layout layout, cbi_archive *saved,
                           cbi_inner **out);
void cbi_inner_destroy(cbi_inner *inner);

/* Of one whose algorithm has that operation. */
cb_status cbi_inner_age(cbi_inner *inner, double age);

/* ---- encoded_rows.c ---- */

/* Room for what the schema holds now, and some to spare. */
cbi_layout cbi_layout_for(const cbi_predictor *outer, const cbi_schema *schema);

/* Whether a side has ids, words, or numbers that found no columns. */
bool cbi_needs_hashing(const cbi_schema *schema, bool of_candidates);

/* Writes a side's columns, or copies them where it is no record. */
void cbi_layout_encode(const cbi_layout *layout, const cbi_schema *schema, const cbi_source *source,
                       size_t position, double *row);

/* The room that any summary takes at a context. */
size_t cbi_inner_summary_workspace(const cbi_inner *inner, const cbi_source *context);

/* Writes any summary into a row of the context's columns. Returns the features that it read, which
 * are none if there is no summary. */
cbi_summary_round cbi_inner_summarise(const cbi_inner *inner, const cbi_schema *schema,
                                      const cbi_source *context, const double *action, double *row,
                                      cbi_arena arena);

/* The feedback for the inner learner, which refers to `round` and to `row`, a row of its values.
 * Any summary is still to be written. */
cbi_feedback cbi_inner_feedback(const cbi_inner *inner, const cbi_schema *schema,
                                const cbi_shape *shape, const cbi_feedback *outer, cbi_round *round,
                                double *row);

/* ---- encoded_learn.c ---- */

cb_status cbi_encoded_learn(cbi_learner *learner, const cbi_feedback *feedback);

#endif
