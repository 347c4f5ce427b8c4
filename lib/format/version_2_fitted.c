/* Format 2: hkucb, price and surface. The engine is fitted to the rounds that they kept, and to
 * pooled rows for all that they knew beyond those. */
#include "engine/refit.h"
#include "engine/scene.h"
#include "engine/trainer.h"
#include "format/version_2.h"
#include "stream/replay.h"

cb_status cbi_old_tracker(const cb_space *space, const cb_options *options, cbi_old_state *old,
                          cbi_tracker *tracker, double *gone) {
    const cbi_shape *shape = &space->shape;
    cbi_archive *saved = &old->trainer;
    bool is_continuous = cbi_is_continuous(shape);
    cbi_archive_check(saved, shape->kind != CB_SPACE_POINTS, "algorithm");
    CBI_TRY(cbi_tracker_init(tracker, options, shape->context_dim, shape->action_dim,
                             is_continuous ? cbi_trace_length(shape) + CBI_KEPT_TRACE_FIELDS : 0));
    if (is_continuous) {
        *gone = cbi_old_history(saved, tracker, old->rounds, CBI_TRACE_NONE);
    } else {
        cbi_old_schedule(saved, tracker);
        (void)cbi_old_window(saved, tracker, space->arm_count, 1);
    }
    return cbi_old_finish(saved);
}

static uint64_t key_of(const cbi_estimator *estimator, const double *row, const double *action) {
    const cbi_shape *shape = &estimator->shape;
    const cbi_axis *axes = cbi_axes_of(estimator, &estimator->fitted);
    double positions[CBI_MOST_SIDES] = {0};
    for (size_t j = 0; axes && j < shape->action_dim; j++) {
        positions[j] = cbi_axis_position(&axes[j], action[j]);
    }
    return axes ? cbi_positions_key(shape->action_dim, positions)
                : cbi_candidate_key(shape, (size_t)fmax(row[CBI_KEPT_MODEL], 0),
                                    &(cbi_source){NULL, action, shape->action_dim, true});
}

/* Of a row of a side that sells. A round of a price was won unless it paid 0, whatever else it
 * paid. A prediction is of the chance of that, and a won round sells the usual quantity. */
static void find_quantity(const cbi_estimator *estimator, const cbi_window *window, bool is_pooled,
                          double *row) {
    const double *context = row + CBI_KEPT_POINT, *action = context + window->context_width;
    bool is_declared = estimator->shape.kind == CB_SPACE_PRICE;
    double pays = cbi_payoff_of(is_declared ? cbi_payoff_after(action)
                                            : cbi_payoff_at(&estimator->fitted.payoff, context),
                                action[0]);
    double quantity = pays != 0 ? row[CBI_KEPT_GIVEN] / pays : 0;
    bool is_whole = fabs(quantity - round(quantity)) <= 1e-4 * quantity;
    bool is_sound = is_declared && quantity >= 0 && quantity <= CB_MAX_MAGNITUDE;
    row[CBI_KEPT_MODEL] = pays != 0 ? 0 : -1;
    row[CBI_KEPT_REWARD] = is_pooled   ? cbi_clamp(quantity, 0, 1)
                           : !is_sound ? row[CBI_KEPT_GIVEN] != 0
                           : is_whole  ? fabs(round(quantity))
                                       : quantity;
}

void cbi_convert_old_row(const cbi_learner *learner, const cbi_window *old, size_t place,
                         size_t columns, double *row) {
    const cbi_estimator *estimator = learner->predictor.state;
    const cbi_window *window = cbi_trainer_window(learner);
    const double *from = cbi_history_row(&old->rounds, place);
    double *action = row + CBI_KEPT_POINT + window->context_width;
    cbi_zero(row, window->rounds.width);
    cbi_copy(row, from, CBI_KEPT_POINT + columns);
    cbi_copy(action, from + CBI_KEPT_POINT + old->context_width,
             estimator->shape.action_dim + cbi_trace_length(&estimator->shape));
    row[CBI_KEPT_TIME] = fmin(from[CBI_KEPT_TIME] + (window->time - old->time), window->time);
    row[CBI_KEPT_REWARD] = row[CBI_KEPT_GIVEN];
    row[CBI_KEPT_KEY] = (double)key_of(estimator, row, action);
    if (cbi_sells(estimator, &estimator->fitted)) {
        find_quantity(estimator, window, place < old->pooled, row);
    }
}

cb_status cbi_refit_with_pooled(cbi_learner *learner, const cbi_history *rows) {
    const cbi_estimator *estimator = learner->predictor.state;
    cbi_tracker *tracker = &((cbi_trainer *)learner->trainer)->tracker;
    cbi_window *window = &tracker->window;
    double sold = 0, won = 0;
    for (size_t i = window->pooled; i < window->rounds.count; i++) {
        sold += cbi_history_row(&window->rounds, i)[CBI_KEPT_REWARD];
        won += cbi_history_row(&window->rounds, i)[CBI_KEPT_REWARD] != 0;
    }
    for (size_t i = 0; estimator->shape.kind == CB_SPACE_PRICE && won > 0 && i < rows->count; i++) {
        cbi_history_row(rows, i)[CBI_KEPT_REWARD] *= sold / won;
    }
    CBI_TRY(cbi_prepend_pooled(window, rows));
    tracker->restarts = true;
    return window->rounds.count > 0 ? cbi_trainer_refit(learner) : CB_OK;
}

cb_status cbi_pool_old_rows(cbi_learner *learner) {
    cbi_tracker *tracker = &((cbi_trainer *)learner->trainer)->tracker;
    cbi_window *window = &tracker->window;
    if (window->pooled <= window->spare) {
        return CB_OK;
    }
    size_t limit = window->limit;
    window->limit = window->rounds.count - window->pooled;
    cb_status status = cbi_pool_rounds(&learner->predictor, tracker, window->pooled);
    window->limit = limit;
    return status;
}

/* Whether a side sells is found from the rounds that are not pooled, and says how to read those
 * that are. */
static cb_status adopt(cbi_learner *learner, const cbi_tracker *old, size_t columns,
                       cbi_history *pooled) {
    const cbi_shape *shape = &learner->predictor.space->shape;
    const cbi_window *kept = &old->window;
    cbi_tracker *tracker = &((cbi_trainer *)learner->trainer)->tracker;
    cbi_history *rounds = &tracker->window.rounds;
    tracker->rounds = learner->predictor.rounds;
    tracker->onset = old->onset < tracker->rounds ? old->onset : 0;
    tracker->range = cbi_is_continuous(shape) ? tracker->range : old->range;
    tracker->window.time = kept->time;
    CBI_TRY(cbi_history_reserve(rounds, kept->rounds.count - kept->pooled));
    for (size_t i = kept->pooled; i < kept->rounds.count; i++) {
        cbi_convert_old_row(learner, kept, i, columns, cbi_history_append(rounds));
    }
    bool may_sell = shape->kind == CB_SPACE_BOX && shape->action_dim == 1;
    CBI_TRY(may_sell && kept->pooled > 0 ? cbi_trainer_refit(learner) : CB_OK);
    pooled->width = rounds->width;
    CBI_TRY(cbi_history_reserve(pooled, kept->pooled));
    for (size_t i = 0; i < kept->pooled; i++) {
        cbi_convert_old_row(learner, kept, i, columns, cbi_history_append(pooled));
    }
    return cbi_refit_with_pooled(learner, pooled);
}

cb_status cbi_adopt_old_tracker(cbi_learner *learner, const cbi_tracker *old, size_t columns) {
    cbi_history pooled = {0};
    cb_status status = adopt(learner, old, columns, &pooled);
    cbi_history_release(&pooled);
    return status;
}

cb_status cbi_open_old_fitted(cbi_learner *learner, cbi_old_state *old) {
    const cb_space *space = learner->predictor.space;
    cbi_tracker tracker = {0};
    double gone = 0;
    cb_status status = cbi_old_tracker(space, learner->predictor.options, old, &tracker, &gone);
    if (status == CB_OK && cbi_is_continuous(&space->shape)) {
        status = cbi_old_predictions(space, old, gone, &tracker.window);
    }
    status = status == CB_OK ? cbi_learner_open(learner, NULL) : status;
    status = status == CB_OK ? cbi_adopt_old_tracker(learner, &tracker, space->shape.context_dim)
                             : status;
    cbi_tracker_release(&tracker);
    return status == CB_OK ? cbi_pool_old_rows(learner) : status;
}
