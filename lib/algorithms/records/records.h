/* Policies over records: a dense model and a sparse one, added up.
 *
 * A context's numbers and few-valued categories become columns, for the policy that "auto" gives
 * the same space with dense contexts. Ids, words and candidates' fields go to a sparse model.
 *
 * Among arms and points, the dense policy plays alone in a round that has nothing sparse. In any
 * other the sparse model sees every field, and blends in the dense estimates as far as it trusts
 * them. In a box or a price it always plays, and the sparse model's verdict on the ids and words is
 * a few more of its columns. Candidates that are records have the sparse model alone. */
#ifndef CBI_ALGORITHMS_RECORDS_H
#define CBI_ALGORITHMS_RECORDS_H

#include "algorithms/learner.h"
#include "algorithms/records/history.h"
#include "model/sparse.h"

/* Its context is `width` columns, of which the last are spare, and then the sparse model's. */
typedef struct cbi_dense_part {
    cbi_learner learner;
    cb_options options;
    size_t width;
    double beta; /* as its last round left it */
} cbi_dense_part;

typedef struct cbi_records {
    cbi_schema schema;
    cbi_sparse sparse;
    cbi_dense_part *dense; /* NULL while there is nothing for it to see */

    /* Weighted sums of 1, of a part in the estimate and of its square: for the dense model, then
     * for each field. */
    cbi_array parts;
} cbi_records;

typedef struct cbi_records_trainer {
    cbi_round_history history;
    cbi_scratch scratch;
} cbi_records_trainer;

enum { CBI_PART_SUMS = 3, CBI_MOST_VERDICTS = 5 };

/* Columns from the sparse model: a level, and in a box a slope along each of the first sides. */
static inline size_t cbi_verdict_count(const cbi_shape *shape) {
    return shape->kind == CB_SPACE_BOX ? cbi_min(1 + shape->action_dim, CBI_MOST_VERDICTS)
                                       : (size_t)cbi_is_continuous(shape);
}

/* ---- dense.c ---- */

/* Reads only the predictor from `saved`, unless that is NULL. Destroy it even after a failure. */
cb_status cbi_dense_create(const cbi_predictor *outer, size_t width, cbi_archive *saved,
                           cbi_dense_part **out);
void cbi_dense_save(const cbi_dense_part *dense, cbi_archive *archive);
void cbi_dense_destroy(cbi_dense_part *dense);

/* Values in the dense model's row of a round. */
size_t cbi_dense_row_length(const cbi_dense_part *dense);

/* Writes the row's context. `verdicts` has cbi_verdict_count values. */
void cbi_dense_encode(const cbi_dense_part *dense, const cbi_schema *schema, const uint64_t *record,
                      size_t position, const double *verdicts, double *row);

/* Writes the whole row, and gives the feedback that refers to it. */
cbi_feedback cbi_dense_feedback(const cbi_dense_part *dense, const cbi_schema *schema,
                                const cbi_feedback *outer, const double *verdicts, double *row);

/* At a row whose context is written; an action, unless NULL, is copied after that. */
cb_status cbi_dense_estimate(const cbi_dense_part *dense, double *row, size_t arm,
                             const double *action, cbi_scratch *scratch, double *mean,
                             double *width);

cb_status cbi_dense_learn(cbi_dense_part *dense, const cbi_feedback *feedback);

/* A new dense model, which has learned the history's rounds as the schema encodes them. */
cb_status cbi_dense_rebuild(const cbi_learner *outer, const cbi_schema *schema, size_t width,
                            cbi_dense_part **out);

/* ---- estimate.c ---- */

/* One round as both models see it. */
typedef struct cbi_records_view {
    const cbi_predictor *predictor;
    const cbi_schema *schema;
    const cbi_dense_part *dense;
    cbi_feature_list context, candidate;
    double *row; /* the dense model's */
    double verdicts[CBI_MOST_VERDICTS];
    cbi_arena arena; /* what is left of the scratch's second */
} cbi_records_view;

cbi_source cbi_context_source(const cbi_shape *shape, const cbi_round *round, const double *values);
cbi_source cbi_candidate_source(const cbi_shape *shape, const cbi_round *round,
                                const double *values);

/* Of a view that has its first three fields. Lists the context and encodes it, at the top position.
 * It leaves room for a candidate of this bound, and for `more` values. */
cb_status cbi_view_open(cbi_records_view *view, const cbi_source *context, size_t candidate_bound,
                        size_t more, cbi_scratch *scratch);

cb_status cbi_view_list_candidate(cbi_records_view *view, size_t arm, const cbi_source *source);

/* Whether the sparse model has no say in the round. */
static inline bool cbi_view_is_dense(const cbi_records_view *view) {
    return view->dense && !view->context.has_sparse &&
           !cbi_is_continuous(&view->predictor->space->shape);
}

/* The sparse model's round at a candidate, with the dense estimate where it takes one. */
cb_status cbi_view_round(cbi_records_view *view, size_t arm, const cbi_source *candidate,
                         cbi_scratch *scratch, cbi_sparse_round *round, double *dense_width);

/* The round is of an arm that the policy has. */
cb_status cbi_records_check_round(const cbi_predictor *predictor, const cbi_round *round);

cb_status cbi_records_predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                              cbi_scratch *scratch, double *mean, double *width);

/* ---- score.c ---- */

/* It stands first in the scratch's second, for the later places of a slate. */
typedef struct cbi_scores {
    double *means, *bonuses; /* by arm, in the reward's units and up to a constant */
    double *rows[3];         /* room for those on offer, and for a rule's work */
} cbi_scores;

cbi_source cbi_offered_source(const cbi_shape *shape, const cbi_offer *offer, size_t arm);

/* Widths that the sparse model adds to a mean, among so many candidates. */
double cbi_records_beta(const cbi_predictor *predictor, size_t count);

/* The view's arena has room for the scores, and for a scan of so many features. Where the dense
 * model explores, `pick` receives the round that it would play. */
cb_status cbi_records_score(cbi_records_view *view, const cbi_request *request, size_t features,
                            cbi_scores *out, cbi_round *pick);

/* ---- choose.c, learn.c, relevance.c and update.c ---- */
cb_status cbi_records_choose(const cbi_predictor *predictor, cbi_request *requests, size_t count);

cb_status cbi_records_learn(cbi_learner *learner, const cbi_feedback *feedback);

/* Adds a round's parts to the sums, which have room for the schema's fields. The view's arena has
 * room for a value a group. */
void cbi_records_note_parts(cbi_records *self, const cbi_records_view *view,
                            cbi_sparse_round round);
size_t cbi_records_field_count(const cbi_predictor *predictor);
cb_status cbi_records_field(const cbi_predictor *predictor, size_t index, const char **name,
                            bool *of_candidates, double *relevance);

extern const cbi_merge_ops cbi_records_merging;

#endif
