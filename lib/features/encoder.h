/* The library's one encoder: from a round, whose sides are doubles or records, to columns.
 *
 * Each side has the host's own columns, and then those that the schema has given out. */
#ifndef CBI_FEATURES_ENCODER_H
#define CBI_FEATURES_ENCODER_H

#include "core/offer.h"
#include "features/columns.h"
#include "features/sparse_features.h"

/* The sides of a round that has these values; and a candidate of an offer, by its arm. */
cbi_source cbi_context_source(const cbi_shape *shape, const cbi_round *round, const double *values);
cbi_source cbi_action_source(const cbi_shape *shape, const cbi_round *round, const double *values);
cbi_source cbi_offered_source(const cbi_shape *shape, const cbi_offer *offer, size_t arm);

static inline size_t cbi_encoded_width(const cbi_schema *schema, const cbi_shape *shape,
                                       bool of_candidates) {
    return (of_candidates ? shape->action_dim : shape->context_dim) +
           schema->column_counts[of_candidates];
}

/* Writes that many columns. Returns the count of values that will get one once they are learned. */
size_t cbi_encode(const cbi_schema *schema, const cbi_source *source, size_t position, double *row);

/* A schema that has met what is new in a round. All zero is one that was not needed. */
typedef struct cbi_schema_draft {
    bool is_needed;
    cbi_schema schema;

    /* NULL where every column has kept its place. Else, for each of the old schema's columns, the
     * context's first, its place on its side, or CBI_NOWHERE. */
    size_t *places;
} cbi_schema_draft;

/* Of the two sides of a round, each with at most so many of the schema's columns. Unless
 * `may_move`, columns are only added. Release the draft even after a failure. */
cb_status cbi_schema_meet(const cbi_schema *schema, const cbi_source *sides, size_t position,
                          const size_t *most, bool may_move, cbi_schema_draft *draft);
void cbi_schema_draft_release(cbi_schema_draft *draft);

/* Once the round is learned: counts it, and moves the scales of its numbers. */
void cbi_schema_count_round(cbi_schema *schema, const cbi_source *sides);

#endif
