/* Prices and first-price bids. The host gives what a won round pays, so only the chance of winning
 * is learned (win_curve.h). */
#include <stdlib.h>

#include "algorithms/continuous/constants.h"
#include "algorithms/continuous/trainer.h"
#include "select/continuous/price_search.h"
#include "tune/continuous/win_curve_fit.h"

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    CBI_TRY(cbi_continuous_check(&learner->predictor));
    cbi_win_curve *curve = learner->predictor.state = cbi_allocate(1, sizeof *curve);
    CBI_TRY(curve ? cbi_win_curve_init(curve, learner->predictor.space, saved) : CB_ERROR_MEMORY);
    return saved ? CB_OK : cbi_win_curve_start(curve);
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_win_curve_save(learner->predictor.state, archive);
}

static void destroy(void *state) {
    cbi_win_curve_release(state);
    free(state);
}

static size_t memory(const void *state) {
    return sizeof(cbi_win_curve) + cbi_win_curve_memory(state);
}

/* The payoff follows the action in a round's values. */
static cbi_payoff payoff_after(const double *action) {
    return (cbi_payoff){action[1 + CBI_PAYOFF_OFFSET], action[1 + CBI_PAYOFF_SLOPE]};
}

static cb_status check_slope(const cbi_win_curve *curve, double slope) {
    if (slope * curve->sign < 0 || slope == 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the payoff's slope is %g, but the policy has learned from %s slopes; "
                        "prices and bids need a policy each",
                        slope, curve->sign > 0 ? "positive" : "negative");
    }
    return CB_OK;
}

static cb_status choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    const cbi_win_curve *curve = predictor->state;
    cbi_player player = cbi_player_of(predictor);
    for (cbi_request *request = requests; request < requests + count; request++) {
        cbi_payoff payoff = payoff_after(request->action);
        cbi_arena arena;
        CBI_TRY(check_slope(curve, payoff.slope));
        CBI_TRY(cbi_arena_open(request->scratch, cbi_win_curve_workspace(curve), &arena));
        cbi_win_curve_choose(curve, payoff, &player, request, arena);
    }
    return CB_OK;
}

static cb_status check(const cbi_predictor *predictor, const double *values) {
    const cbi_win_curve *curve = predictor->state;
    return check_slope(curve, payoff_after(values + curve->basis.dim).slope);
}

static cb_status predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                         cbi_scratch *scratch, double *mean, double *width) {
    const cbi_win_curve *curve = predictor->state;
    const double *action = feedback->context + curve->basis.dim;
    cbi_arena arena;
    CBI_TRY(check(predictor, feedback->context));
    CBI_TRY(cbi_arena_open(scratch, cbi_win_curve_workspace(curve), &arena));
    cbi_win_curve_predict(curve, feedback->context, payoff_after(action), mean, width, arena);
    return CB_OK;
}

/* Where winning pays 0, a reward of 0 does not tell whether the round was won. */
static bool teaches(const double *action) {
    cbi_payoff payoff = payoff_after(action);
    return payoff.offset + payoff.slope * *action != 0;
}

static cbi_news learn(const cbi_predictor *predictor, const double *values, double kept,
                      cbi_arena arena) {
    cbi_win_curve *curve = predictor->state;
    const double *action = values + curve->basis.dim;
    curve->sign = copysign(1, payoff_after(action).slope);
    cbi_newton_discount(&curve->posterior, kept);
    return teaches(action)
               ? cbi_win_curve_learn(curve, values, action + 1 + CBI_PAYOFF_VALUES, arena)
               : (cbi_news){0};
}

static size_t workspace(const void *state, size_t rows) {
    return rows == 0 ? cbi_win_curve_workspace(state)
                     : cbi_win_curve_fit_workspace(state, rows) + cbi_padded(rows);
}

static void restart(void *state) {
    cbi_win_curve *curve = state;
    cbi_win_curve_reset(curve, curve->sign);
}

static void refit(const cbi_predictor *predictor, const cbi_kept *kept, cbi_arena arena) {
    cbi_win_curve *curve = predictor->state;
    double *weights = cbi_arena_take(&arena, kept->rows.rows);
    for (size_t i = 0; i < kept->rows.rows; i++) {
        weights[i] = teaches(cbi_matrix_row(kept->rows, i) + curve->basis.dim) * kept->weights[i];
    }
    cbi_win_curve_fit(curve, &(cbi_kept){kept->rows, weights, kept->repeats}, &arena);
}

const cbi_algorithm cbi_price = {
    .name = "price",
    .spaces = CBI_PLAYS(PRICE),
    .variant = &(const cbi_method){PRICE_HISTORY, &SETTLED_GROWTH, CBI_TRACE_NONE, workspace, check,
                                   learn, restart, refit},
    .predictor = &(const cbi_part_ops){create, save, destroy, memory},
    .choose = choose,
    .predict = predict,
    .unused_options = cbi_continuous_unused_options,
    CBI_CONTINUOUS_OPERATIONS,
};
