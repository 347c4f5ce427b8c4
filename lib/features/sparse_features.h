/* A context or a candidate as hashed features, for the sparse model. Saved models hold the keys.
 *
 * A category's values and a text's words have a feature each, and together a length of 1. A number
 * has one for its standard score, and two for the knots on either side of it, which let its effect
 * bend. A long vector has one a coordinate, and about a length of 1. */
#ifndef CBI_FEATURES_SPARSE_FEATURES_H
#define CBI_FEATURES_SPARSE_FEATURES_H

#include "core/arena.h"
#include "features/schema.h"

typedef struct cbi_feature {
    uint64_t key;
    uint64_t token; /* equal in a context and a candidate where the two agree; or 0 */
    float value;
    uint32_t lane; /* of a candidate's feature: which weight of an entry is its own */
} cbi_feature;

typedef enum cbi_group_kind {
    CBI_GROUP_CONSTANT,
    CBI_GROUP_TOKENS,
    CBI_GROUP_SCORE,
    CBI_GROUP_KNOTS,
    CBI_GROUP_VECTOR
} cbi_group_kind;

/* Features in a row, whose weights have one prior. */
typedef struct cbi_group {
    uint64_t key;
    cbi_group_kind kind;
    bool is_sparse; /* it has no columns */
    bool is_text;
    size_t field; /* in the schema, or CBI_NOWHERE */
    size_t first, count;
} cbi_group;

/* Group 0 and feature 0 are a constant 1. */
typedef struct cbi_feature_list {
    cbi_feature *features;
    cbi_group *groups;
    size_t count, group_count;
    bool has_sparse;
} cbi_feature_list;

/* One side of a round: a record, or a host's row of doubles, or neither. */
typedef struct cbi_source {
    const uint64_t *record;
    const double *row;
    size_t length;
    bool of_candidates;
} cbi_source;

/* As cbi_record_next. A row is one vector, called "context" or "action". */
bool cbi_source_next(const cbi_source *source, size_t *at, cbi_field *field);

/* The most features, and groups, that a source can have. */
size_t cbi_source_bound(const cbi_source *source);

void cbi_list_features(const cbi_schema *schema, const cbi_source *source, cbi_feature_list *list);

/* A continuous action, by its scaled inputs. The list has room for one more feature than those. */
void cbi_list_inputs(const double *inputs, size_t count, cbi_feature_list *list);

/* An unrelated arm, in a table with so many lanes. The constant has lane 0 of the first entry, and
 * the arms follow it. The list has room for two features. */
void cbi_list_arm(size_t arm, size_t lanes, cbi_feature_list *list);

/* The room that a list of this bound needs, and taking it. */
static inline size_t cbi_feature_list_workspace(size_t bound) {
    return cbi_values_for(bound, sizeof(cbi_feature)) + cbi_values_for(bound, sizeof(cbi_group));
}

static inline cbi_feature_list cbi_feature_list_take(cbi_arena *arena, size_t bound) {
    cbi_feature *features = cbi_arena_take_items(arena, bound, sizeof *features);
    return (cbi_feature_list){features, cbi_arena_take_items(arena, bound, sizeof(cbi_group)),
                              .count = 0};
}

#endif
