/* Choosing with records. A context is listed once for all its candidates, and scored once for all
 * the places of a slate. */
#include <math.h>

#include "algorithms/records/constants.h"
#include "algorithms/records/records.h"
#include "select/rules.h"

enum { MOST_NEW_FIELDS = 32 };

/* It stands first in the scratch's second, for the later places of a slate. */
typedef struct scores {
    double *means, *bonuses; /* by arm, in the reward's units and up to a constant */
    double *rows[3];         /* room for those on offer, and for a rule's work */
} scores;

/* Fields that the policy has yet to learn from, which must agree among the candidates too. */
typedef struct new_fields {
    cbi_field fields[MOST_NEW_FIELDS];
    size_t count;
} new_fields;

double cbi_records_beta(const cbi_predictor *predictor, size_t count) {
    double beta = fmax(CBI_BETA_PER_LOG * log((double)count), CBI_LEAST_SPARSE_BETA);
    bool draws = cbi_option_integer(predictor->options, CBI_OPT_EXPLORE) == CBI_EXPLORE_THOMPSON;
    return cbi_option_real_or(predictor->options, CBI_OPT_BETA,
                              draws ? CBI_LEAST_SPARSE_BETA : fmin(beta, CBI_MOST_SPARSE_BETA));
}

static cbi_source offered(const cbi_shape *shape, const cbi_offer *offer, size_t arm) {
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
                                  const cbi_offer *offer, const scores *out) {
    new_fields seen;
    seen.count = 0;
    for (size_t i = 0, all_pairs = 0; i < offer->count; i++) {
        size_t arm = cbi_offer_arm(offer, i), pairs = 0;
        cbi_source source = offered(&view->predictor->space->shape, offer, arm);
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
                       const scores *out) {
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

static cb_status score(cbi_records_view *view, const cbi_request *request, size_t features,
                       scores *out) {
    const cbi_sparse *sparse = &((const cbi_records *)view->predictor->state)->sparse;
    const cbi_shape *shape = &view->predictor->space->shape;
    const cbi_offer *offer = &request->offer;
    out->means = cbi_arena_take(&view->arena, offer->arm_count);
    out->bonuses = cbi_arena_take(&view->arena, offer->arm_count);
    for (size_t i = 0; i < 3; i++) {
        out->rows[i] = cbi_arena_take(&view->arena, offer->count);
    }
    cbi_sparse_scan scan;
    cbi_sparse_scan_open(&scan, sparse, &view->context, features, &view->arena);
    if (shape->kind == CB_SPACE_ARMS) {
        score_arms(view, &scan, offer, out);
    } else {
        CBI_TRY(score_candidates(view, &scan, offer, out));
    }
    double beta = cbi_records_beta(view->predictor, offer->count) * cbi_sparse_deviation(sparse);
    for (size_t i = 0; i < offer->count; i++) {
        size_t arm = cbi_offer_arm(offer, i);
        out->means[arm] *= sparse->unit;
        out->bonuses[arm] = beta * sqrt(out->bonuses[arm]);
        if (view->dense) {
            double mean = 0, width = 0;
            CBI_TRY(cbi_dense_estimate(view->dense, view->row, arm, offered(shape, offer, arm).row,
                                       request->scratch, &mean, &width));
            out->means[arm] += sparse->trust * mean;
            out->bonuses[arm] += sparse->trust * view->dense->beta * width;
        }
    }
    return CB_OK;
}

static cb_status answer(const cbi_predictor *predictor, const scores *all, cbi_request *request) {
    const cbi_records *self = predictor->state;
    const cb_options *options = predictor->options;
    double *means = all->rows[0], *bonuses = all->rows[1], *work = all->rows[2];
    cbi_explore rule = (cbi_explore)cbi_option_integer(options, CBI_OPT_EXPLORE);
    bool adds_bonus = request->explore && rule == CBI_EXPLORE_UCB;
    size_t count = request->offer.count;
    for (size_t i = 0; i < count; i++) {
        size_t arm = cbi_offer_arm(&request->offer, i);
        bonuses[i] = all->bonuses[arm];
        means[i] = all->means[arm] + (adds_bonus ? bonuses[i] : 0);
    }
    cbi_zero(bonuses + count, cbi_padded(count) - count);
    if (request->explore && rule == CBI_EXPLORE_THOMPSON) {
        return cbi_answer_by_thompson(
            means, bonuses, (size_t)cbi_option_integer(options, CBI_OPT_DRAWS), work, request);
    }
    double greed = cbi_option_real(options, CBI_OPT_SQUARECB_SCALE) *
                   sqrt((double)predictor->rounds + 1) / cbi_sparse_deviation(&self->sparse);
    return cbi_answer_by_gaps(
        means, request->explore && rule == CBI_EXPLORE_SQUARECB ? greed : INFINITY, work, request);
}

static cb_status let_dense_choose(const cbi_records_view *view, cbi_request *request) {
    const cbi_predictor *dense = &view->dense->learner.predictor;
    if (request->distribution && cbi_is_continuous(&dense->space->shape) &&
        !dense->algorithm->has_density) {
        return cbi_unsupported(dense, "a density");
    }
    const double *context = request->context;
    request->context = view->row;
    request->top = NULL;
    cb_status status = dense->algorithm->choose(dense, request, 1);
    request->context = context;
    return status;
}

static cb_status choose(const cbi_predictor *predictor, cbi_request *request) {
    const cbi_records *self = predictor->state;
    const cbi_shape *shape = &predictor->space->shape;
    const cbi_offer *offer = &request->offer;
    const scores *of_top = request->top ? (void *)request->top->scratch->second->data : NULL;
    if (of_top && of_top->means) {
        return answer(predictor, of_top, request);
    }
    cbi_source context = {request->record, request->context, shape->context_dim, false};
    size_t bound = 1 + 3 * shape->action_dim;
    for (size_t i = 0; offer->records && i < offer->count; i++) {
        cbi_source source = offered(shape, offer, cbi_offer_arm(offer, i));
        bound = cbi_max(bound, cbi_source_bound(&source));
    }
    size_t features = shape->kind == CB_SPACE_ARMS ? 0 : bound * offer->count / 8;
    size_t more = of_top ? 0
                         : 2 * cbi_padded(offer->arm_count) + 3 * cbi_padded(offer->count) +
                               cbi_sparse_scan_workspace(cbi_source_bound(&context), features);
    cbi_records_view view = {predictor, &self->schema, .dense = self->dense};
    CBI_TRY(cbi_view_open(&view, &context, bound, more, request->scratch));
    scores *own = (void *)request->scratch->second->data;
    own->means = NULL;
    if (cbi_view_is_dense(&view) || cbi_is_continuous(shape)) {
        return let_dense_choose(&view, request);
    }
    CBI_TRY(score(&view, request, features, own));
    return answer(predictor, own, request);
}

cb_status cbi_records_choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(choose(predictor, &requests[i]));
    }
    return CB_OK;
}
