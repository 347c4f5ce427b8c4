/* Choosing with records. The candidates are scored once for all the places of a slate. */
#include <math.h>

#include "algorithms/records/records.h"
#include "select/rules.h"

static cb_status answer(const cbi_predictor *predictor, const cbi_scores *all,
                        cbi_request *request) {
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
                   sqrt((double)predictor->rounds + 1) / cbi_sparse_spread(&self->sparse);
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
    const cbi_scores *of_top = request->top ? (void *)request->top->scratch->second->data : NULL;
    if (of_top && of_top->means) {
        return answer(predictor, of_top, request);
    }
    cbi_source context = {request->record, request->context, shape->context_dim, false};
    size_t bound = 1 + 3 * shape->action_dim;
    for (size_t i = 0; offer->records && i < offer->count; i++) {
        cbi_source source = cbi_offered_source(shape, offer, cbi_offer_arm(offer, i));
        bound = cbi_max(bound, cbi_source_bound(&source));
    }
    size_t features = shape->kind == CB_SPACE_ARMS ? 0 : bound * offer->count / 4;
    size_t more = of_top ? 0
                         : 2 * cbi_padded(offer->arm_count) + 3 * cbi_padded(offer->count) +
                               cbi_sparse_scan_workspace(cbi_source_bound(&context), features);
    cbi_records_view view = {predictor, &self->schema, .dense = self->dense};
    CBI_TRY(cbi_view_open(&view, &context, bound, more, request->scratch));
    cbi_scores *own = (void *)request->scratch->second->data;
    own->means = NULL;
    if (cbi_view_is_dense(&view) || cbi_is_continuous(shape)) {
        return let_dense_choose(&view, request);
    }
    cbi_round pick = {.arm = SIZE_MAX};
    CBI_TRY(cbi_records_score(&view, request, features, own, &pick));
    CBI_TRY(answer(predictor, own, request));
    if (cbi_offer_arm(offer, request->candidate) == pick.arm) {
        request->round.trace_kind = pick.trace_kind;
        memcpy(request->round.trace, pick.trace, sizeof pick.trace);
    }
    return CB_OK;
}

cb_status cbi_records_choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(choose(predictor, &requests[i]));
    }
    return CB_OK;
}
