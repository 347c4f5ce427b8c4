/* A few columns that say how a context's ids and words earn in a box or a price, however many there
 * are.
 *
 *     reward = centre + unit * sum of w(c, a) x(c) x(a) + noise
 *
 * is filtered as in engine/sparse.h, over every feature c of the context and a of the action. The
 * columns are what the ids and words add to its level, and in a box to its slope along each of the
 * first sides. Ids that want the same action come to have like columns, so a learner that follows
 * the reward's slope pools their rounds. Variances are in that of the noise, so that none depends
 * on how well the noise was known when it was learned. */
#ifndef CBI_POLICY_ENCODED_SUMMARY_H
#define CBI_POLICY_ENCODED_SUMMARY_H

#include "core/space.h"
#include "engine/sparse.h"

typedef struct cbi_id_summary {
    cbi_sparse sparse;
    double count; /* the discounted weight of the rounds learned */
    double centre, lowest, highest;
    double unit;  /* 0 until two rewards have differed */
    double noise; /* the residuals' variance, in that unit */
} cbi_id_summary;

/* Saved. */
enum { CBI_MOST_SUMMARY_COLUMNS = 5 };

static inline size_t cbi_id_summary_width(const cbi_shape *shape) {
    return shape->kind == CB_SPACE_BOX ? cbi_min(1 + shape->action_dim, CBI_MOST_SUMMARY_COLUMNS)
                                       : 1;
}

/* Reads it from `saved` unless that is NULL. Release it even after a failure. */
cb_status cbi_id_summary_init(cbi_id_summary *self, size_t most_bytes, cbi_archive *saved);
void cbi_id_summary_save(cbi_id_summary *self, cbi_archive *archive);
void cbi_id_summary_release(cbi_id_summary *self);

/* The features of a round's two sides. */
typedef struct cbi_summary_round {
    cbi_feature_list context, action;
} cbi_summary_round;

size_t cbi_summary_round_workspace(const cbi_source *context, size_t sides);

/* The lists last as long as the arena's memory. */
cbi_summary_round cbi_summary_round_of(const cbi_schema *schema, const cbi_source *context,
                                       const double *action, size_t sides, cbi_arena arena);

/* Writes `width` columns. They do not depend on which action the round has. */
void cbi_id_summary_read(const cbi_id_summary *self, const cbi_summary_round *round, size_t width,
                         double *columns);

/* Learning this round, which may be NULL, and then ageing by so much cannot fail once this has
 * succeeded. It changes no column. */
cb_status cbi_id_summary_reserve(cbi_id_summary *self, cbi_summary_round *round, double age);
void cbi_id_summary_learn(cbi_id_summary *self, const cbi_summary_round *round, double reward,
                          double weight);

/* Discounts all that was learned by e^-age. */
void cbi_id_summary_age(cbi_id_summary *self, double age);

#endif
