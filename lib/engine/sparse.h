/* The part of a score that ids and words explain: a weight for each pair of a context's feature and
 * a candidate's, where at least one of the two has no columns.
 *
 *     part = sum of w(c, a) x(c) x(a)
 *
 * Both sides have a constant feature, so some weights are of one side alone. Each pair of fields
 * also has a weight for their agreement: shared words or values, or the dot product of two vectors.
 *
 * Each weight has a mean and a variance, updated by assumed-density filtering (as in Graepel and
 * others, 2010). The weights of one pair of fields share a prior variance, which follows the
 * gradient of each round's likelihood before it is learned. So pairs that predict nothing shrink to
 * zero, and are not explored. */
#ifndef CBI_ENGINE_SPARSE_H
#define CBI_ENGINE_SPARSE_H

#include "engine/likelihood.h"
#include "engine/weight_table.h"
#include "features/sparse_features.h"

/* Saved. */
enum { CBI_MOST_LANES = 16 };

typedef struct cbi_sparse {
    cbi_weight_table weights;
    cbi_weight_table priors; /* one over a pair of groups' prior, and its squared gradients */
    double inflation; /* of what the table holds: forgetting raises the new, not lowers the old */
    double scale;     /* turns the weights' unit into that of a score */
    double usual;     /* the variance, in the weights' unit, that priors start from */
} cbi_sparse;

typedef struct cbi_sparse_round {
    const cbi_feature_list *context, *candidate;

    /* NULL, or zeros that receive each group's part in the score. */
    double *context_parts, *candidate_parts;
} cbi_sparse_round;

/* In the weights' unit. */
typedef struct cbi_moments {
    float mean, variance;
} cbi_moments;

/* ---- sparse.c ---- */

/* For so many unrelated arms, or with 0 for candidates. Release it even after a failure. */
cb_status cbi_sparse_init(cbi_sparse *model, size_t arm_count, size_t most_bytes,
                          cbi_archive *saved);
void cbi_sparse_save(const cbi_sparse *model, cbi_archive *archive);
void cbi_sparse_release(cbi_sparse *model);
size_t cbi_sparse_memory(const cbi_sparse *model);

/* Counts the pairs of features that have weights, and refuses more than CB_MAX_PAIRS. */
cb_status cbi_sparse_count_pairs(const cbi_feature_list *context, const cbi_feature_list *candidate,
                                 size_t *count);

/* Learning this round, which may be NULL, and ageing by so much cannot fail once this has
 * succeeded. It changes no estimate. */
cb_status cbi_sparse_reserve(cbi_sparse *model, const cbi_sparse_round *round, double age);

/* Follows a new likelihood, under which scores are so many times as large. */
void cbi_sparse_rescale(cbi_sparse *model, const cbi_likelihood *likelihood, double growth);

/* Discounts all that was learned by e^-age. */
void cbi_sparse_age(cbi_sparse *model, double age);

/* ---- sparse_round.c ---- */

cbi_moments cbi_sparse_predict(const cbi_sparse *model, const cbi_sparse_round *round);

/* The step is that of a whole score with this variance. First the weights that involve the
 * candidate keep only a share of what they knew. */
void cbi_sparse_learn(cbi_sparse *model, const cbi_sparse_round *round, cbi_likelihood_step step,
                      double variance, double kept);

/* ---- sparse_scan.c: many candidates at one context ---- */

/* A candidate's feature is crossed with the context once, however many candidates have it. The
 * context's own weights add the same to every candidate, and are left out. Its variances are those
 * that are worth exploring. */
typedef struct cbi_sparse_scan {
    const cbi_sparse *model;
    const cbi_feature_list *context;
    struct cbi_known_score *scores;
    size_t score_mask;
    uint64_t *row_keys; /* of the candidates' groups whose priors are at hand */
    struct cbi_prior_pair *rows;
    size_t rows_made;
} cbi_sparse_scan;

/* For a context of this bound, and so many features of candidates in all. */
size_t cbi_sparse_scan_workspace(size_t context_bound, size_t features);
void cbi_sparse_scan_open(cbi_sparse_scan *scan, const cbi_sparse *model,
                          const cbi_feature_list *context, size_t features, cbi_arena *arena);
cbi_moments cbi_sparse_scan_candidate(cbi_sparse_scan *scan, const cbi_feature_list *candidate);

/* The scores of all the lanes of the entries that hold an arm, as cbi_list_arm gives it. */
void cbi_sparse_scan_lanes(cbi_sparse_scan *scan, const cbi_feature_list *arm, float *means,
                           float *variances);

/* ---- What all three need ---- */

/* One over the prior under this key, which is that of a pair of groups or of their agreement. */
float cbi_sparse_prior(const cbi_sparse *model, uint64_t key, const cbi_feature_list *context,
                       const cbi_group *of_context, const cbi_group *of_candidate);

/* Two vectors are crossed in full only up to this many pairs. Saved weights follow it. */
enum { CBI_MOST_VECTOR_PAIRS = 1024 };

static inline bool cbi_groups_cross(const cbi_group *context, const cbi_group *candidate) {
    return (context->is_sparse || candidate->is_sparse) &&
           (context->kind != CBI_GROUP_VECTOR || candidate->kind != CBI_GROUP_VECTOR ||
            (uint64_t)context->count * candidate->count <= CBI_MOST_VECTOR_PAIRS);
}

/* The key of two groups' prior. That of their agreement, and of its prior, is its complement. */
static inline uint64_t cbi_pair_key(const cbi_group *context, const cbi_group *candidate) {
    return cbi_value_key(context->key, candidate->key);
}

/* How far two groups agree: the cosine of their tokens, or the dot product of their vectors in
 * deviations of a chance one. */
float cbi_agreement(const cbi_feature_list *context, const cbi_group *of_context,
                    const cbi_feature_list *candidate, const cbi_group *of_candidate);

/* A weight's posterior, from its entry or NULL. `prior` is the prior's precision, inflated. */
static inline cbi_moments cbi_weight_posterior(const cbi_sparse *model, const float *values,
                                               size_t lane, float prior) {
    float share = 1 / (prior + (values ? values[model->weights.lanes + lane] : 0));
    return (cbi_moments){values ? share * values[lane] : 0, share * (float)model->inflation};
}

#endif
