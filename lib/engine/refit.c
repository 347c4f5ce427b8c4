#include "engine/refit.h"
#include <stdlib.h>

#include "algebra/small.h"

/* A kernel has at most so many atoms, unless option max_dictionary says otherwise. */
static const double USUAL_MOST_ATOMS = 256;

/* A reward is not believed at so many times the distance of all the rest. */
static const double REWARD_TOLERANCE = 1000;

/* The next refit is due when the rounds have grown by a factor between the first two, and after at
 * most so many lengths of the history. */
static const double FAINT_GROWTH = 1.33, CLEAR_GROWTH = 2.5, LONGEST_WAIT = 8;

/* In place of the second while the atoms must move: in a joint model, after the actions that are
 * played; and where more would help, and this share of them is in use. */
static const double MOVING_GROWTH = 1.7, CRAMPED_SHARE = 0.53;

/* An effect is clear once the rounds of an arm, times the share of their variance that the actions
 * explain, reach this. A joint model counts as so many arms. */
static const double CLEAR_SIGNAL = 400, JOINT_AS_ARMS = 8;

/* Foretold chances start out trusted, as if so many had come true. */
static const double FIRST_DELIVERIES = 10;

/* After a change, old and new effects cancel for a while, and would pass for no effects at all. So
 * while the rounds weigh less than the first share of their count, a revision keeps the second
 * share of each variance. */
static const double SHAKEN_SHARE = 0.4, SHAKEN_STEP = 0.95;

/* Scores of every kind of likelihood are about 1 in size. One kind's slope can be near 0 at rewards
 * that only the next one reaches, and would shrink the weights of ids and their priors to nothing.
 * So a new kind changes their scale by at most this factor. */
static const double GROWTH_ACROSS_KINDS = 4;

/* A refit that comes late makes one more fit for each such growth of the rounds, up to so many. */
static const double LATE_GROWTH = 3.2, MOST_FITS = 5;

size_t cbi_most_atoms(const cb_options *options) {
    return (size_t)cbi_option_integer_or(options, CBI_OPT_MAX_DICTIONARY,
                                         (uint64_t)USUAL_MOST_ATOMS);
}

/* A quantity starts at 0, and is a chance while it has one other value. */
static cbi_likelihood likelihood_of_sales(const cbi_reward_range *range) {
    bool is_chance = range->unit == 0 ||
                     (range->lowest == 0 && range->at_lowest + range->at_highest >= 1 - 1e-12);
    double unit = is_chance ? range->highest : range->mean;
    return (cbi_likelihood){is_chance ? CBI_BERNOULLI : CBI_POISSON, 0,
                            unit > 1 / CB_MAX_MAGNITUDE ? unit : 1, .dispersion = 1};
}

/* What a step of 1 in the score adds to a usual reward. */
static double worth_of_score(const cbi_likelihood *likelihood, double reward) {
    double target = cbi_likelihood_target(likelihood, reward);
    target = likelihood->kind == CBI_BERNOULLI  ? cbi_clamp(target, 0.01, 0.99)
             : likelihood->kind == CBI_GAUSSIAN ? target
                                                : fmax(target, 0.01);
    return likelihood->unit *
           cbi_response_at(likelihood, cbi_likelihood_score(likelihood, target)).slope;
}

/* The level of an epoch that has just begun is still in doubt. */
static double level_variance_of(cbi_samples samples, const cbi_likelihood *likelihood) {
    double information = 0;
    for (size_t i = 0; i < samples.count; i++) {
        information += samples.items[i].epoch == 0 ? cbi_sample_information(&samples.items[i]) : 0;
    }
    return cbi_samples_epochs(samples) > 1 ? 1 / (information / likelihood->dispersion + 0.25) : 0;
}

static cb_status start_fit(cbi_refit *self, const cbi_predictor *predictor,
                           const cbi_kernel_model *last, double offset_factor) {
    const cbi_estimator *estimator = predictor->state;
    const cbi_refit_source *source = &self->source;
    const cbi_tracker *tracker = source->tracker;
    const cbi_window *window = &tracker->window;
    cbi_kernel_model *model = &self->fitted.model;
    cbi_arena arena;
    CBI_TRY(cbi_fitted_init(&self->fitted, estimator, source->arm_count));
    CBI_TRY(cbi_arena_open(&self->scratch,
                           cbi_tracker_sample_workspace(tracker) + cbi_span_workspace(window) +
                               cbi_values_for(window->rounds.count + 1, sizeof(cbi_sample)),
                           &arena));
    cbi_samples samples = cbi_gather(tracker, source->sparse_scale * self->growth,
                                     source->has_filter, &self->mass, &arena);
    cbi_matrix points = cbi_tracker_sample(tracker, &arena);
    cbi_matrix played =
        cbi_matrix_block(points, 0, window->context_width, points.rows, window->action_width);
    double since = (double)(tracker->rounds - tracker->onset);
    model->likelihood = self->likelihood;
    model->tilt = self->tilt;
    model->has_fields = estimator->shape.record_action;
    model->is_vast = estimator->has_knobs;
    model->least_step = window->time == 0 && self->mass < SHAKEN_SHARE * since ? SHAKEN_STEP : 0;
    cbi_fit_plan plan = {
        {cbi_matrix_block(points, 0, 0, points.rows, window->context_width),
         cbi_span_actions(predictor->space, source->arm_count, model->inputs[CBI_ACTION].axes,
                          played, &arena)},
        !estimator->shape.record_action,
        cbi_most_atoms(predictor->options),
        source->live_count,
        fmin(since, self->mass),
        cbi_option_integer(predictor->options, CBI_OPT_RELEVANCE) == CBI_ON,
        self->fitted.is_binary,
        tracker->range.unit > 0,
        fmin((tracker->delivered + FIRST_DELIVERIES) / (tracker->foretold + FIRST_DELIVERIES), 1),
        offset_factor,
        estimator->has_knobs,
        &source->last->model.inputs[CBI_ACTION],
        self->tilt != 0 && self->fitted.is_binary && !source->has_filter};
    self->fit = cbi_fit_of(model, last, samples, plan);
    self->work += 4 * CBI_EXP_WORK * (double)window->rounds.count;
    return CB_OK;
}

static void release_work(cbi_refit *self) {
    cbi_fit_release(&self->fit);
    cbi_kernel_model_release(&self->earlier);
}

static cb_status end_fit(cbi_refit *self, const cbi_predictor *predictor) {
    cbi_kernel_model *model = &self->fitted.model;
    self->fitted.tails = cbi_tails_fit(self->fit.samples, &model->likelihood);
    model->level_variance = level_variance_of(self->fit.samples, &model->likelihood);
    release_work(self);
    if (--self->fits_left == 0) {
        cbi_scratch_release(&self->scratch);
        return CB_OK;
    }
    self->earlier = *model;
    *model = (cbi_kernel_model){0};
    return start_fit(self, predictor, &self->earlier, 1);
}

cb_status cbi_refit_advance(cbi_refit *self, const cbi_predictor *predictor, double work) {
    while (self->fits_left > 0 && self->work < work) {
        double before = self->fit.work;
        CBI_TRY(cbi_fit_advance(&self->fit));
        self->work += self->fit.work - before;
        CBI_TRY(self->fit.is_done ? end_fit(self, predictor) : CB_OK);
    }
    return CB_OK;
}

cbi_refit_source cbi_refit_source_of(const cbi_predictor *predictor, cbi_tracker *tracker) {
    const cbi_estimator *estimator = predictor->state;
    return (cbi_refit_source){tracker,
                              &estimator->fitted,
                              predictor->space->arm_count,
                              predictor->space->live_count,
                              estimator->sparse.scale,
                              .has_filter = estimator->sparse.weights.count > 0};
}

cb_status cbi_fit_prior(const cbi_predictor *predictor, cbi_fitted *fitted) {
    const cbi_shape *shape = &predictor->space->shape;
    cbi_tracker none = {
        .window = {.context_width = shape->context_dim, .action_width = shape->action_dim},
        .weight_unit = 1};
    bool sells = shape->kind == CB_SPACE_PRICE;
    cbi_refit refit = {cbi_refit_source_of(predictor, &none), .fitted.is_binary = sells,
                       .growth = 1, .fits_left = 1,
                       .likelihood = {sells ? CBI_BERNOULLI : CBI_GAUSSIAN, 0, 1, .dispersion = 1}};
    cb_status status = start_fit(&refit, predictor, NULL, 1);
    status = status == CB_OK ? cbi_refit_advance(&refit, predictor, INFINITY) : status;
    *fitted = refit.fitted;
    release_work(&refit);
    cbi_scratch_release(&refit.scratch);
    return status;
}

static void recast_rewards(cbi_window *window, bool sells) {
    for (size_t i = window->pooled; i < window->rounds.count; i++) {
        double *row = cbi_history_row(&window->rounds, i);
        row[CBI_KEPT_REWARD] = sells ? row[CBI_KEPT_GIVEN] != 0 : row[CBI_KEPT_GIVEN];
    }
}

/* Pooled rounds cannot be read another way, so while any counts the side stays what it is. */
static cb_status find_payoff(const cb_space *space, const cbi_refit_source *source,
                             cbi_payoff_model *payoff) {
    const cbi_window *window = &source->tracker->window;
    const cbi_payoff_model *last = &source->last->payoff;
    bool is_settled = false;
    for (size_t i = 0; i < window->pooled && !is_settled; i++) {
        is_settled = cbi_window_counts(window, cbi_history_row(&window->rounds, i));
    }
    CBI_TRY(is_settled && !last->is_found ? CB_OK : cbi_payoff_fit(payoff, window, space));
    if (is_settled && last->is_found && !payoff->is_found && !source->columns_moved) {
        CBI_TRY(cbi_array_reserve(&payoff->values, last->values.capacity));
        cbi_copy(payoff->values.data, last->values.data, last->values.capacity);
        payoff->dim = last->dim;
        payoff->is_found = true;
    }
    return CB_OK;
}

static double payoff_slope(const cbi_estimator *estimator, const cbi_refit *refit) {
    const cbi_window *window = &refit->source.tracker->window;
    const cbi_fitted *fitted = &refit->fitted;
    if (estimator->shape.kind == CB_SPACE_PRICE && window->rounds.count > 0) {
        const double *row = cbi_history_row(&window->rounds, window->rounds.count - 1);
        return cbi_payoff_after(row + CBI_KEPT_POINT + window->context_width).slope;
    }
    return fitted->payoff.is_found ? cbi_payoff_at(&fitted->payoff, NULL).slope
                                   : -refit->source.last->model.tilt * cbi_sells(estimator, fitted);
}

static bool has_turned(const cbi_refit *self) {
    return self->fitted.payoff.is_found != self->source.last->payoff.is_found;
}

static void find_likelihood(cbi_refit *self, const cbi_estimator *estimator) {
    cbi_tracker *tracker = self->source.tracker;
    const cbi_likelihood *last = &self->source.last->model.likelihood;
    const cbi_reward_range *range = &tracker->range;
    bool sells = cbi_sells(estimator, &self->fitted);
    tracker->range = cbi_reward_range_fit(&tracker->window, range, REWARD_TOLERANCE);
    self->likelihood = sells ? likelihood_of_sales(range)
                             : cbi_likelihood_for(range, last, self->source.has_filter);
    self->fitted.is_binary = self->likelihood.kind == CBI_BERNOULLI &&
                             (sells || range->at_lowest + range->at_highest >= 1 - 1e-12);
    self->tilt = cbi_tilt_for(estimator, &self->likelihood, payoff_slope(estimator, self));
    double most = self->likelihood.kind == last->kind ? 1e3 : GROWTH_ACROSS_KINDS;
    self->growth = cbi_clamp(worth_of_score(last, range->mean) /
                                 worth_of_score(&self->likelihood, range->mean),
                             1 / most, most);
}

static size_t count_fits(const cbi_tracker *tracker, bool starts_afresh) {
    double earlier = starts_afresh ? 0 : (double)tracker->last_refit - (double)tracker->onset;
    double grown =
        (double)(tracker->rounds - tracker->onset) / fmax(earlier, 4 * CBI_FEWEST_ROUNDS);
    grown = starts_afresh || tracker->onset < tracker->last_refit ? grown : 1;
    return (size_t)cbi_clamp(1 + log(grown + 1e-9) / log(LATE_GROWTH), 1, MOST_FITS);
}

cb_status cbi_refit_open(cbi_refit *self, const cbi_predictor *predictor, cbi_refit_source source) {
    const cbi_estimator *estimator = predictor->state;
    cbi_tracker *tracker = source.tracker;
    *self = (cbi_refit){source, .growth = 1};
    if (estimator->shape.kind == CB_SPACE_BOX && estimator->shape.action_dim == 1) {
        cb_status status = find_payoff(predictor->space, &source, &self->fitted.payoff);
        self->fitted.payoff.is_found =
            status == CB_OK ? self->fitted.payoff.is_found : source.last->payoff.is_found;
        CBI_TRY(status);
    }
    if (has_turned(self)) {
        recast_rewards(&tracker->window, self->fitted.payoff.is_found);
        tracker->range = (cbi_reward_range){0};
    }
    find_likelihood(self, estimator);
    cbi_tracker_fit_weight_unit(tracker);
    cbi_window_sort(&tracker->window,
                    estimator->shape.kind == CB_SPACE_ARMS ? source.arm_count : 1);
    bool starts_afresh = source.columns_moved || has_turned(self) || tracker->restarts;
    self->fits_left = count_fits(tracker, starts_afresh);
    return start_fit(self, predictor, starts_afresh ? NULL : &source.last->model, 1 / self->growth);
}

cb_status cbi_refit_make(cbi_refit *self, const cbi_predictor *predictor, cbi_refit_source source) {
    cb_status status = cbi_refit_open(self, predictor, source);
    status = status == CB_OK ? cbi_refit_advance(self, predictor, INFINITY) : status;
    if (status != CB_OK) {
        cbi_refit_release(self);
    }
    return status;
}

void cbi_refit_release(cbi_refit *self) {
    if (self->source.last && has_turned(self)) {
        recast_rewards(&self->source.tracker->window, self->source.last->payoff.is_found);
    }
    release_work(self);
    cbi_scratch_release(&self->scratch);
    cbi_fitted_release(&self->fitted);
    *self = (cbi_refit){0};
}

size_t cbi_refit_memory(const cbi_refit *self) {
    return cbi_kernel_model_memory(&self->fitted.model) + cbi_kernel_model_memory(&self->earlier) +
           cbi_fit_memory(&self->fit) + cbi_scratch_memory(&self->scratch);
}

/* A faint effect is found soon after it can be, and a clear one needs few refits. */
static double growth_between_refits(const cbi_predictor *predictor) {
    const cbi_estimator *estimator = predictor->state;
    const cbi_kernel_model *model = &estimator->fitted.model;
    double arms = model->is_joint ? JOINT_AS_ARMS : (double)predictor->space->live_count;
    double signal = 1 - model->noise_share;
    double clarity = fmax(signal * signal, estimator->standing * signal / (CLEAR_SIGNAL * arms));
    const cbi_basis *effect = &model->bases[CBI_EFFECT];
    bool is_cramped = model->spare_share == 0 &&
                      effect->freedom[0] > CRAMPED_SHARE * (double)effect->kernels[0].atoms.count;
    double most = model->is_joint || is_cramped ? MOVING_GROWTH : CLEAR_GROWTH;
    return FAINT_GROWTH + (most - FAINT_GROWTH) * fmin(clarity, 1);
}

void cbi_refit_install(const cbi_predictor *predictor, cbi_tracker *tracker, cbi_refit *refit) {
    cbi_estimator *estimator = predictor->state;
    if (has_turned(refit)) {
        recast_rewards(&tracker->window, refit->fitted.payoff.is_found);
    }
    tracker->range = refit->source.tracker->range;
    tracker->weight_unit = refit->source.tracker->weight_unit;
    cbi_fitted_release(&estimator->fitted);
    estimator->fitted = refit->fitted;
    estimator->standing = fmin(refit->mass, (double)(tracker->rounds - tracker->onset));
    if (cbi_has_records(&estimator->shape)) {
        cbi_sparse_age(&estimator->sparse, tracker->refuted);
        cbi_sparse_rescale(&estimator->sparse, &estimator->fitted.model.likelihood, refit->growth);
    }
    cbi_tracker_schedule(tracker, fmax(refit->mass, CBI_FEWEST_ROUNDS),
                         growth_between_refits(predictor), LONGEST_WAIT);
    *refit = (cbi_refit){0};
}
