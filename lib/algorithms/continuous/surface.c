/* Searches the whole of a box with one or two sides, on a model of the reward (response.h).
 *
 * A single side often holds a price or a bid that the host has not declared: a round pays exactly 0
 * or else a line in the action. Each refit looks for that, and where a win curve times a learned
 * payoff explains the rounds about as well, it plays until the next. It needs far fewer rounds. */
#include <stdlib.h>

#include "algorithms/continuous/constants.h"
#include "algorithms/continuous/trainer.h"
#include "select/continuous/price_search.h"
#include "select/continuous/response_search.h"
#include "tune/continuous/payoff.h"
#include "tune/continuous/response_fit.h"
#include "tune/continuous/win_curve_fit.h"

typedef struct surface {
    cbi_response response;
    bool is_price;
    cbi_win_curve curve; /* this and the payoff only with one side */
    cbi_payoff_model payoff;
} surface;

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    const cb_space *box = learner->predictor.space;
    CBI_TRY(cbi_continuous_check(&learner->predictor));
    if (box->shape.action_dim > CBI_MOST_SIDES || !cbi_space_is_bounded(box)) {
        return cbi_unsupported(&learner->predictor,
                               "a box that is unbounded or has more than two sides");
    }
    surface *self = learner->predictor.state = cbi_allocate(1, sizeof *self);
    CBI_TRY(self ? cbi_response_init(&self->response, box, saved) : CB_ERROR_MEMORY);
    if (box->shape.action_dim > 1) {
        return CB_OK;
    }
    if (saved) {
        cbi_archive_flag(saved, &self->is_price);
    }
    CBI_TRY(cbi_win_curve_init(&self->curve, box, saved));
    CBI_TRY(saved ? CB_OK : cbi_win_curve_start(&self->curve));
    return cbi_payoff_init(&self->payoff, box, saved);
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    surface *self = learner->predictor.state;
    cbi_response_save(&self->response, archive);
    if (self->response.sides == 1) {
        cbi_archive_flag(archive, &self->is_price);
        cbi_win_curve_save(&self->curve, archive);
        cbi_payoff_transfer(archive, &self->payoff);
    }
}

static void destroy(void *state) {
    surface *self = state;
    cbi_response_release(&self->response);
    cbi_win_curve_release(&self->curve);
    cbi_payoff_release(&self->payoff);
    free(self);
}

static size_t memory(const void *state) {
    const surface *self = state;
    return sizeof *self + cbi_response_memory(&self->response) +
           cbi_win_curve_memory(&self->curve) + cbi_payoff_memory(&self->payoff);
}

static size_t workspace(const void *state, size_t rows) {
    const surface *self = state;
    size_t of_response = rows == 0 ? cbi_response_search_workspace(&self->response)
                                   : cbi_response_fit_workspace(&self->response, rows);
    if (self->response.sides > 1) {
        return of_response;
    }
    size_t of_curve = rows == 0 ? cbi_win_curve_workspace(&self->curve)
                                : cbi_win_curve_fit_workspace(&self->curve, rows);
    return cbi_max(of_response, of_curve + cbi_payoff_workspace(&self->payoff, rows));
}

static cb_status choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    const surface *self = predictor->state;
    cbi_player player = cbi_player_of(predictor);
    for (cbi_request *request = requests; request < requests + count; request++) {
        cbi_arena arena;
        CBI_TRY(cbi_arena_open(request->scratch, workspace(self, 0), &arena));
        if (self->is_price) {
            cbi_win_curve_choose(&self->curve,
                                 cbi_payoff_at(&self->payoff, request->context, arena), &player,
                                 request, arena);
        } else {
            cbi_response_choose(&self->response, &player, request, arena);
        }
        request->round.trace_kind = CBI_TRACE_SURFACE;
        request->round.trace[0] = 1;
    }
    return CB_OK;
}

static cb_status predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                         cbi_scratch *scratch, double *mean, double *width) {
    const surface *self = predictor->state;
    const double *values = feedback->context;
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(scratch, workspace(self, 0), &arena));
    if (self->is_price) {
        cbi_win_curve_predict(&self->curve, values, cbi_payoff_at(&self->payoff, values, arena),
                              mean, width, arena);
    } else {
        cbi_response_predict(&self->response, values, mean, width, arena);
    }
    return CB_OK;
}

/* Only the model in play learns at once. The other meets the round at the next refit. */
static cbi_news learn(const cbi_predictor *predictor, const double *values, double kept,
                      cbi_arena arena) {
    surface *self = predictor->state;
    const double *tail = values + cbi_round_length(&predictor->space->shape);
    if (self->is_price) {
        cbi_newton_discount(&self->curve.posterior, kept);
        return cbi_win_curve_learn(&self->curve, values, tail, arena);
    }
    cbi_newton_discount(&self->response.posterior, self->response.rewards.unit > 0 ? kept : 1);
    return cbi_response_learn(&self->response, values, tail, arena);
}

static void restart(void *state) {
    surface *self = state;
    cbi_response_reset(&self->response);
    self->is_price = false;
    self->curve.sign = 0;
}

/* The mean square of the errors as a price, in the response's scale; infinite if it is none. */
static double fit_as_price(surface *self, cbi_kept kept, cbi_arena arena) {
    const cbi_reward_scale *scale = &self->response.rewards;
    double sign = cbi_payoff_fit(&self->payoff, &kept, arena), squares = 0, count = 0;
    if (sign == 0 || scale->unit == 0) {
        return INFINITY;
    }
    if (sign != self->curve.sign) {
        cbi_win_curve_reset(&self->curve, sign);
        kept.repeats = 1;
    }
    const double *chances = cbi_win_curve_fit(&self->curve, &kept, &arena);
    for (size_t i = 0; i < kept.rows.rows; i++) {
        const double *values = cbi_matrix_row(kept.rows, i);
        cbi_payoff payoff = cbi_payoff_at(&self->payoff, values, arena);
        double mean = chances[i] * (payoff.offset + payoff.slope * values[self->payoff.dim]);
        double error =
            cbi_reward_scaled(scale, cbi_kept_reward(&kept, i)) - cbi_reward_scaled(scale, mean);
        squares += kept.weights[i] * error * error;
        count += kept.weights[i];
    }
    bool is_monotone = self->curve.posterior.weights.data[self->curve.basis.size] > LEAST_SLOPE;
    return is_monotone ? squares / count : INFINITY;
}

/* A model speaks for the rounds that are no longer kept only if it has learned them. */
static void refit(const cbi_predictor *predictor, const cbi_kept *kept, cbi_arena arena) {
    surface *self = predictor->state;
    cbi_kept alone = {kept->rows, kept->weights, 1};
    bool has_learned = !self->is_price && self->response.rewards.unit > 0;
    double error = cbi_response_fit(&self->response, has_learned ? kept : &alone, arena);
    if (self->response.sides == 1) {
        self->is_price =
            fit_as_price(self, self->is_price ? *kept : alone, arena) < PRICE_TOLERANCE * error;
    }
}

const cbi_algorithm cbi_surface = {
    .name = "surface",
    .spaces = CBI_PLAYS(BOX),
    .variant = &(const cbi_method){SURFACE_HISTORY, &SURFACE_GROWTH, CBI_TRACE_SURFACE, workspace,
                                   NULL, learn, restart, refit},
    .predictor = &(const cbi_part_ops){create, save, destroy, memory},
    .readable = CBI_GRADIENT_OPTIONS,
    .choose = choose,
    .predict = predict,
    .unused_options = cbi_continuous_unused_options,
    CBI_CONTINUOUS_OPERATIONS,
};
