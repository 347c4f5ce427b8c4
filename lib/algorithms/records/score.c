/* The mean and the bonus of each candidate. A context is listed once for all of them. */
#include <math.h>

#include "algorithms/records/constants.h"
#include "algorithms/records/records.h"

enum { MOST_NEW_FIELDS = 32 };

/* Fields that the policy has yet to learn from, which must agree among the candidates too. */
typedef struct new_fields {
    cbi_field fields[MOST_NEW_FIELDS];
    size_t count;
} new_fields;

double cbi_records_beta(const cbi_predictor *predictor, size_t count) {
    double beta = predictor->space->shape.kind == CB_SPACE_ARMS
                      ? fmin(CBI_ARM_BETA_PER_LOG * log((double)count), CBI_MOST_ARM_BETA)
                      : fmin(CBI_BETA_PER_LOG * log((double)count), CBI_MOST_CANDIDATE_BETA);
    bool draws = cbi_option_integer(predictor->options, CBI_OPT_EXPLORE) == CBI_EXPLORE_THOMPSON;
    return cbi_option_real_or(predictor->options, CBI_OPT_BETA,
                              fmax(draws ? 0 : beta, CBI_LEAST_SPARSE_BETA));
}

cbi_source cbi_offered_source(const cbi_shape *shape, const cbi_offer *offer, size_t arm) {
    return (cbi_source){offer->records ? cbi_snapshot_record(offer->records, arm) : NULL,
                        shape->action_dim > 0 ? offer->points + arm * shape->action_dim : NULL,
                        shape->action_dim, true};
}

static cb_status check_new_fields(const cbi_records_view *view, const cbi_source *source,
                                  new_fields *seen) {
    bool has_new = false;
    for (size_t i = 1; i < view->candidate.group_count; i++) {
        has_new |= view->candidate.groups[i].field == CBI_NOWHERE;
    }
    cbi_field field;
    for (size_t at = 1; has_new && cbi_source_next(source, &at, &field);) {
        size_t i = 0;
        while (i < seen->count && seen->fields[i].key != field.key) {
            i++;
        }
        if (i < MOST_NEW_FIELDS && cbi_field_is_present(&field)) {
            seen->fields[i] = i == seen->count ? field : seen->fields[i];
            seen->count += i == seen->count;
            CBI_TRY(cbi_field_check_type(&field, seen->fields[i].type, seen->fields[i].count));
        }
    }
    return CB_OK;
}

/* These two leave the sparse model's variances in `bonuses`. */
static cb_status score_candidates(cbi_records_view *view, cbi_sparse_scan *scan,
                                  const cbi_offer *offer, const cbi_scores *out) {
    new_fields seen;
    seen.count = 0;
    for (size_t i = 0, all_pairs = 0; i < offer->count; i++) {
        size_t arm = cbi_offer_arm(offer, i), pairs = 0;
        cbi_source source = cbi_offered_source(&view->predictor->space->shape, offer, arm);
        cb_status status = cbi_view_list_candidate(view, arm, &source);
        status = status == CB_OK ? check_new_fields(view, &source, &seen) : status;
        status = status == CB_OK ? cbi_sparse_count_pairs(&view->context, &view->candidate, &pairs)
                                 : status;
        all_pairs += pairs;
        if (status == CB_OK && all_pairs > CB_MAX_VALUES) {
            status = cbi_check_size("the count of pairs so far", all_pairs, 0, CB_MAX_VALUES);
        }
        if (status != CB_OK) {
            cbi_prefix_error("candidate %zu", arm);
            return status;
        }
        cbi_moments score = cbi_sparse_scan_candidate(scan, &view->candidate);
        out->means[arm] = score.mean;
        out->bonuses[arm] = score.variance;
    }
    return CB_OK;
}

static void score_arms(cbi_records_view *view, cbi_sparse_scan *scan, const cbi_offer *offer,
                       const cbi_scores *out) {
    float means[CBI_MOST_LANES] = {0}, variances[CBI_MOST_LANES] = {0};
    size_t lanes = scan->model->weights.lanes, first = 0;
    for (size_t i = 0; i < offer->count; i++) {
        size_t arm = cbi_offer_arm(offer, i);
        if (i == 0 || arm + 1 - first >= lanes) {
            cbi_list_arm(arm, lanes, &view->candidate);
            cbi_sparse_scan_lanes(scan, &view->candidate, means, variances);
            first = arm + 1 - view->candidate.features[1].lane;
        }
        out->means[arm] = means[arm + 1 - first];
        out->bonuses[arm] = variances[arm + 1 - first];
    }
}

/* The candidate with the highest bound of those that have not been asked about. */
static size_t best_left(const cbi_offer *offer, const cbi_scores *all, const double *asked) {
    size_t best = SIZE_MAX;
    double highest = 0;
    for (size_t i = 0; i < offer->count; i++) {
        size_t arm = cbi_offer_arm(offer, i);
        if (asked[i] == 0 && (best == SIZE_MAX || all->means[arm] + all->bonuses[arm] > highest)) {
            highest = all->means[arm] + all->bonuses[arm];
            best = i;
        }
    }
    return best;
}

/* Blends the dense model's estimates into a shortlist. The rest move as the unluckiest of those.
 * The dense model chooses with a fixed draw, so that the scores depend on the model alone. */
static cb_status ask_dense(cbi_records_view *view, const cbi_request *request, double beta,
                           const cbi_scores *all, cbi_round *pick) {
    const cbi_sparse *sparse = &((const cbi_records *)view->predictor->state)->sparse;
    const cbi_predictor *dense = &view->dense->learner.predictor;
    const cbi_offer *offer = &request->offer;
    bool by_bound = cbi_option_integer(dense->options, CBI_OPT_EXPLORE) == CBI_EXPLORE_UCB;
    cbi_request own = {view->row, .offer = *offer, .explore = request->explore && by_bound,
                       .random = cbi_random_open(0, CBI_STREAM_EXPLOIT, view->predictor->rounds),
                       .scratch = request->scratch};
    CBI_TRY(dense->algorithm->choose(dense, &own, 1));
    double *asked = all->rows[0], least = INFINITY, own_bound = 0, lead = 0;
    cbi_zero(asked, offer->count);
    for (size_t k = 0; k < cbi_min(offer->count, 1 + CBI_SHORTLIST); k++) {
        size_t i = k == 0 ? own.candidate : best_left(offer, all, asked);
        size_t arm = cbi_offer_arm(offer, i);
        cbi_source candidate = cbi_offered_source(&view->predictor->space->shape, offer, arm);
        cbi_sparse_round round;
        double width = 0, shift = 0, variance = 0;
        CBI_TRY(cbi_view_round(view, arm, &candidate, request->scratch, &round, &width));
        cbi_sparse_blend(sparse, &round, &shift, &variance);
        double bound = round.dense + view->dense->beta * width;
        double bonus = beta * sqrt(variance) + sparse->trust * view->dense->beta * width;
        own_bound = k == 0 ? bound : own_bound;
        lead = fmax(lead, bound - own_bound);
        least = fmin(least, shift + fmin(bonus - all->bonuses[arm], 0));
        all->means[arm] += shift;
        all->bonuses[arm] = bonus;
        asked[i] = 1;
    }
    for (size_t i = 0; i < offer->count; i++) {
        all->means[cbi_offer_arm(offer, i)] += asked[i] == 0 ? least : 0;
    }
    if (own.explore) {
        *pick = own.round;
        pick->arm = cbi_offer_arm(offer, own.candidate);
        lead += CBI_DENSE_LEAD * sparse->trust * cbi_sparse_deviation(sparse);
        all->bonuses[pick->arm] += sparse->trust * lead;
    }
    return CB_OK;
}

/* A model that plays only what it knows has little noise, and would never try the rest. So unless
 * the host has set beta, a bonus counts at least in deviations of the rewards themselves: in more
 * of them as the noise falls, since a try then settles more. */
static double bonus_per_deviation(const cbi_predictor *predictor, size_t count) {
    const cbi_sparse *sparse = &((const cbi_records *)predictor->state)->sparse;
    double noise = cbi_sparse_deviation(sparse), spread = cbi_sparse_spread(sparse);
    double most = predictor->space->shape.kind == CB_SPACE_ARMS ? 1 : CBI_MOST_SPREADS;
    double least = spread * fmin(CBI_SPREADS * (spread / noise) * (spread / noise), most);
    double bonus = cbi_records_beta(predictor, count) * noise;
    return cbi_option_is_set(predictor->options, CBI_OPT_BETA) ? bonus : fmax(bonus, least);
}

cb_status cbi_records_score(cbi_records_view *view, const cbi_request *request, size_t features,
                            cbi_scores *out, cbi_round *pick) {
    const cbi_sparse *sparse = &((const cbi_records *)view->predictor->state)->sparse;
    const cbi_offer *offer = &request->offer;
    out->means = cbi_arena_take(&view->arena, offer->arm_count);
    out->bonuses = cbi_arena_take(&view->arena, offer->arm_count);
    for (size_t i = 0; i < 3; i++) {
        out->rows[i] = cbi_arena_take(&view->arena, offer->count);
    }
    cbi_sparse_scan scan;
    cbi_sparse_scan_open(&scan, sparse, &view->context, features, &view->arena);
    if (view->predictor->space->shape.kind == CB_SPACE_ARMS) {
        score_arms(view, &scan, offer, out);
    } else {
        CBI_TRY(score_candidates(view, &scan, offer, out));
    }
    double beta = bonus_per_deviation(view->predictor, offer->count);
    for (size_t i = 0; i < offer->count; i++) {
        size_t arm = cbi_offer_arm(offer, i);
        out->means[arm] *= sparse->unit;
        out->bonuses[arm] = beta * sqrt(out->bonuses[arm]);
    }
    return view->dense && sparse->trust > 0 ? ask_dense(view, request, beta, out, pick) : CB_OK;
}
