/* A linear model with a weight for each pair of a context's feature and a candidate's.
 *
 *     reward = centre + sum of w(c, a) x(c) x(a) + noise
 *
 * Both sides have a constant feature, so some weights are of one side alone. Each pair of fields
 * also has a weight for their agreement: shared words or values, or the dot product of two vectors.
 *
 * A dense model may see some of the same fields. The weights learn as if it were not there, and an
 * estimate moves from their part for those fields towards the dense model's, by a learned share,
 * the trust. That is low where ids matter, since a model that is blind to them misreads the rounds
 * that they have steered.
 *
 * Each weight has a mean and a variance, updated by assumed-density filtering (as in Graepel and
 * others, 2010, with Gaussian noise). The weights of one pair of fields share a prior variance,
 * which follows the gradient of each round's likelihood before it is learned. So pairs that predict
 * nothing shrink to zero, and are not explored.
 *
 * A position scales what a reward gains over the lowest, by its attention: the position-based model
 * of clicks (Craswell and others, 2008). Estimates are for the top. */
#ifndef CBI_MODEL_SPARSE_H
#define CBI_MODEL_SPARSE_H

#include "features/sparse_features.h"
#include "model/weight_table.h"

/* Saved. Positions up to 15 count apart, and those beyond by their power of 2. */
enum { CBI_POSITION_CLASSES = 32, CBI_MOST_LANES = 16 };

typedef struct cbi_attention {
    double count, earned, expected; /* means of the rewards, and of their estimates at the top */
} cbi_attention;

typedef struct cbi_sparse {
    cbi_weight_table weights;
    cbi_weight_table priors; /* one over a pair of groups' prior, and its squared gradients */
    double inflation; /* of what the table holds: forgetting raises the new, not lowers the old */

    bool has_rewards;
    double count, centre, lowest, highest;
    double unit;          /* of the weights; 0 until two rewards have differed */
    double noise, spread; /* variances in that unit: of the residuals, and of the rewards */
    double trust, trust_precision;
    cbi_attention attention[CBI_POSITION_CLASSES];
} cbi_sparse;

typedef struct cbi_sparse_round {
    const cbi_feature_list *context, *candidate;
    double dense; /* NaN for none */
    size_t position;

    /* NULL, or zeros that receive each group's part in the estimate, in the weights' unit. */
    double *context_parts, *candidate_parts;
} cbi_sparse_round;

/* ---- sparse.c ---- */

/* For so many unrelated arms, or with 0 for candidates. Release it even after a failure. */
cb_status cbi_sparse_init(cbi_sparse *model, size_t arm_count, size_t most_bytes,
                          cbi_archive *saved);
void cbi_sparse_save(const cbi_sparse *model, cbi_archive *archive);
void cbi_sparse_release(cbi_sparse *model);
size_t cbi_sparse_memory(const cbi_sparse *model);

/* Widening the range, learning this round, which may be NULL, and ageing by so much cannot fail
 * once this has succeeded. It changes no estimate. */
cb_status cbi_sparse_reserve(cbi_sparse *model, const cbi_sparse_round *round, double age);

/* Widens the range of rewards for one, which learning does too. Returns it as it counts. */
double cbi_sparse_admit(cbi_sparse *model, double reward);

/* Discounts all that was learned by e^-age. */
void cbi_sparse_age(cbi_sparse *model, double age);

/* ---- sparse_round.c ---- */

/* In the reward's units. */
void cbi_sparse_predict(const cbi_sparse *model, const cbi_sparse_round *round, double *mean,
                        double *width);

/* What the round's dense estimate adds to a scan's mean, in the reward's units, and the variance
 * that then takes the place of the scan's. */
void cbi_sparse_blend(const cbi_sparse *model, const cbi_sparse_round *round, double *shift,
                      double *variance);

/* The sum of the weights of the context's sparse groups with one feature of a candidate. */
double cbi_sparse_verdict(const cbi_sparse *model, const cbi_feature_list *context,
                          const cbi_group *of_candidate, uint64_t feature);

void cbi_sparse_learn(cbi_sparse *model, const cbi_sparse_round *round, double reward,
                      double weight);

/* ---- sparse_scan.c: many candidates at one context ---- */

/* Counts the pairs of features that have weights, and refuses more than CB_MAX_PAIRS. */
cb_status cbi_sparse_count_pairs(const cbi_feature_list *context, const cbi_feature_list *candidate,
                                 size_t *count);

/* What the candidate's features add to the reward. The context's own weights add the same to every
 * candidate, and are left out. Both are in the weights' unit, the variance over the noise's. */
typedef struct cbi_moments {
    float mean, variance;
} cbi_moments;

/* A candidate's feature is crossed with the context once, however many candidates have it. */
typedef struct cbi_sparse_scan {
    const cbi_sparse *model;
    const cbi_feature_list *context;
    struct cbi_known_score *scores;
    size_t score_mask;
    uint64_t *row_keys; /* of the candidates' groups whose priors are at hand */
    struct cbi_prior_pair *rows;
    size_t rows_made;
    float arm_doubt; /* 0 until it is needed */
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

/* Deviations of the noise and of the rewards, in their units; 1 until two rewards have differed. */
double cbi_sparse_deviation(const cbi_sparse *model);
double cbi_sparse_spread(const cbi_sparse *model);

/* One over the prior under this key, which is that of a pair with this group of the context. */
float cbi_sparse_prior(const cbi_sparse *model, uint64_t key, const cbi_feature_list *context,
                       const cbi_group *of_context);

/* What the variance of an arm's own weight is multiplied by in a bonus. Where arms differ little on
 * average and much by context, one that is seldom played has yet to meet its contexts. */
float cbi_sparse_arm_doubt(const cbi_sparse *model, const cbi_feature_list *context,
                           const cbi_group *of_arm);

/* Two vectors are crossed in full only up to this many pairs. Saved weights follow it. */
enum { CBI_MOST_VECTOR_PAIRS = 1024 };

static inline bool cbi_groups_cross(const cbi_group *context, const cbi_group *candidate) {
    return context->kind != CBI_GROUP_VECTOR || candidate->kind != CBI_GROUP_VECTOR ||
           (uint64_t)context->count * candidate->count <= CBI_MOST_VECTOR_PAIRS;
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
