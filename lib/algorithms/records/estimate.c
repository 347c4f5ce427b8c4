/* From a round to what both models make of it. */
#include <math.h>

#include "algorithms/records/records.h"

cbi_source cbi_context_source(const cbi_shape *shape, const cbi_round *round,
                              const double *values) {
    return (cbi_source){shape->record_context ? cbi_snapshot_record(round->record, 0) : NULL,
                        values, shape->context_dim, false};
}

cbi_source cbi_candidate_source(const cbi_shape *shape, const cbi_round *round,
                                const double *values) {
    return (cbi_source){shape->record_action ? cbi_snapshot_record(round->offer, round->arm) : NULL,
                        values + shape->context_dim, shape->action_dim, true};
}

cb_status cbi_view_list_candidate(cbi_records_view *view, size_t arm, const cbi_source *source) {
    const cbi_records *self = view->predictor->state;
    if (view->predictor->space->shape.kind == CB_SPACE_ARMS) {
        cbi_list_arm(arm, self->sparse.weights.lanes, &view->candidate);
        return CB_OK;
    }
    return cbi_list_features(view->schema, source, &view->candidate);
}

/* The weights of the ids and words alone, and with the score of each side of the action. */
static cb_status find_verdicts(cbi_records_view *view) {
    const cbi_records *self = view->predictor->state;
    const cb_space *space = view->predictor->space;
    cbi_source action = {NULL, space->start, space->shape.action_dim, true};
    CBI_TRY(cbi_view_list_candidate(view, SIZE_MAX, &action));
    size_t count = 0;
    for (size_t i = 0; i < view->candidate.group_count; i++) {
        const cbi_group *group = &view->candidate.groups[i];
        if (count < cbi_verdict_count(&space->shape) && group->kind != CBI_GROUP_KNOTS) {
            double verdict = cbi_sparse_verdict(&self->sparse, &view->context, group,
                                                view->candidate.features[group->first].key);
            view->verdicts[count++] = fmax(fmin(verdict, CB_MAX_MAGNITUDE), -CB_MAX_MAGNITUDE);
        }
    }
    return CB_OK;
}

cb_status cbi_view_open(cbi_records_view *view, const cbi_source *context, size_t candidate_bound,
                        size_t more, cbi_scratch *scratch) {
    bool is_range = cbi_is_continuous(&view->predictor->space->shape);
    size_t bound = cbi_source_bound(context), length = cbi_dense_row_length(view->dense);
    candidate_bound = cbi_max(candidate_bound, 2);
    if (!cbi_scratch_second(scratch)) {
        return CB_ERROR_MEMORY;
    }
    CBI_TRY(cbi_arena_open(scratch->second,
                           cbi_feature_list_workspace(bound) + cbi_padded(length) +
                               cbi_feature_list_workspace(candidate_bound) + more + CBI_GROUP,
                           &view->arena));
    cbi_arena_take(&view->arena, CBI_GROUP); /* where a slate finds its scores */
    view->context = cbi_feature_list_take(&view->arena, bound);
    view->candidate = cbi_feature_list_take(&view->arena, candidate_bound);
    view->row = cbi_arena_take(&view->arena, length);
    CBI_TRY(cbi_list_features(view->schema, context, &view->context));
    CBI_TRY(is_range && view->context.has_sparse ? find_verdicts(view) : CB_OK);
    if (view->dense) {
        cbi_dense_encode(view->dense, view->schema, context->record, 0, view->verdicts, view->row);
    }
    return CB_OK;
}

cb_status cbi_view_round(cbi_records_view *view, size_t arm, const cbi_source *candidate,
                         cbi_scratch *scratch, cbi_sparse_round *round, double *dense_width) {
    size_t pairs = 0;
    *round = (cbi_sparse_round){&view->context, &view->candidate, .dense = NAN};
    *dense_width = 0;
    CBI_TRY(cbi_view_list_candidate(view, arm, candidate));
    CBI_TRY(cbi_sparse_count_pairs(&view->context, &view->candidate, &pairs));
    return !view->dense || cbi_is_continuous(&view->predictor->space->shape)
               ? CB_OK
               : cbi_dense_estimate(view->dense, view->row, arm, candidate->row, scratch,
                                    &round->dense, dense_width);
}

cb_status cbi_records_check_round(const cbi_predictor *predictor, const cbi_round *round) {
    return predictor->space->shape.kind == CB_SPACE_ARMS
               ? cbi_check_arm(predictor->space, round->arm)
               : CB_OK;
}

cb_status cbi_records_predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                              cbi_scratch *scratch, double *mean, double *width) {
    const cbi_records *self = predictor->state;
    const cbi_shape *shape = &predictor->space->shape;
    CBI_TRY(cbi_records_check_round(predictor, feedback->round));
    cbi_source context = cbi_context_source(shape, feedback->round, feedback->context);
    cbi_source candidate = cbi_candidate_source(shape, feedback->round, feedback->context);
    cbi_records_view view = {predictor, &self->schema, .dense = self->dense};
    CBI_TRY(cbi_view_open(&view, &context, cbi_source_bound(&candidate), 0, scratch));
    if (cbi_view_is_dense(&view) || cbi_is_continuous(shape)) {
        const cbi_predictor *dense = &self->dense->learner.predictor;
        cbi_feedback encoded =
            cbi_dense_feedback(self->dense, &self->schema, feedback, view.verdicts, view.row);
        return dense->algorithm->predict
                   ? dense->algorithm->predict(dense, &encoded, scratch, mean, width)
                   : cbi_unsupported(dense, "predicting a reward");
    }
    cbi_sparse_round round;
    double dense_width = 0;
    CBI_TRY(cbi_view_round(&view, feedback->round->arm, &candidate, scratch, &round, &dense_width));
    round.position = feedback->round->position;
    cbi_sparse_predict(&self->sparse, &round, mean, width);
    *width = hypot(*width, self->sparse.trust * dense_width);
    return CB_OK;
}
