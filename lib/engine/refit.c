#include "engine/refit.h"

#include "algebra/small.h"
#include "engine/fit.h"

/* A kernel has at most so many atoms, unless option max_dictionary says otherwise. */
static const double USUAL_MOST_ATOMS = 256;

/* A reward is not believed at so many times the distance of all the rest. */
static const double REWARD_TOLERANCE = 1000;

/* Rows that span the actions: along a single side; along each of two; and of the space's points, to
 * which as many that were played are added. */
enum { SPAN_OF_ONE = 33, SPAN_OF_TWO = 13, SPAN_OF_POINTS = 256 };

/* The next refit is due when the rounds have grown by the first factor, or past so many of them an
 * arm by the second; and after at most so many lengths of the history. */
static const double EARLY_GROWTH = 1.33, EARLY_ROUNDS = 300, LATE_GROWTH = 2, LONGEST_WAIT = 8;

/* The first factor also holds until the rounds of an arm, times the share of their variance that
 * the actions explain, reach this. A faint effect is then found soon after it can be. */
static const double EARLY_SIGNAL = 60;

/* Foretold chances start out trusted, as if so many had come true. */
static const double FIRST_DELIVERIES = 10;

/* A joint model counts as so many arms for that. */
static const double JOINT_AS_ARMS = 8;

/* After a change, old and new effects cancel for a while, and would pass for no effects at all. So
 * while the rounds weigh less than the first share of their count, a revision keeps the second
 * share of each variance. */
static const double SHAKEN_SHARE = 0.4, SHAKEN_STEP = 0.95;

/* A refit that comes late makes up for at most so many that the schedule would have run. */
static const double MOST_STEPS = 5;

size_t cbi_most_atoms(const cb_options *options) {
    return (size_t)cbi_option_integer_or(options, CBI_OPT_MAX_DICTIONARY,
                                         (uint64_t)USUAL_MOST_ATOMS);
}

cbi_sample cbi_sample_at(const cbi_tracker *tracker, size_t place, double sparse_scale) {
    const cbi_window *window = &tracker->window;
    const double *row = cbi_history_row(&window->rounds, place);
    return (cbi_sample){
        {row + CBI_KEPT_POINT, row + CBI_KEPT_POINT + window->context_width},
        (size_t)fmax(row[CBI_KEPT_MODEL], 0),
        (size_t)cbi_clamp((double)tracker->epoch - row[CBI_KEPT_EPOCH], 0, CBI_MOST_EPOCHS - 1),
        (uint64_t)row[CBI_KEPT_KEY],
        cbi_tracker_reward(tracker, place),
        cbi_tracker_weight(tracker, row),
        cbi_clamp(sparse_scale * row[CBI_KEPT_OFFSET], -1e3, 1e3),
        .pooled = place < window->pooled};
}

static size_t span_workspace(const cbi_window *window) {
    return cbi_padded(2 * SPAN_OF_POINTS * window->action_width);
}

static void append_spread(cbi_matrix *rows, cbi_matrix from, size_t most) {
    size_t count = cbi_min(from.rows, most);
    for (size_t i = 0; i < count; i++) {
        cbi_copy(cbi_matrix_row(*rows, rows->rows++), cbi_matrix_row(from, i * from.rows / count),
                 rows->columns);
    }
}

static cbi_matrix span_actions(const cb_space *space, const cbi_axis *axes, cbi_matrix played,
                               cbi_arena *arena) {
    size_t width = played.columns, cuts = width == 1 ? SPAN_OF_ONE : SPAN_OF_TWO;
    cbi_matrix rows = {cbi_arena_take(arena, 2 * SPAN_OF_POINTS * width), 0, width, width};
    for (; axes && rows.rows < (width == 1 ? cuts : cuts * cuts); rows.rows++) {
        for (size_t j = 0, rest = rows.rows; j < width; j++, rest /= cuts) {
            cbi_matrix_row(rows, rows.rows)[j] =
                cbi_axis_action(&axes[j], (double)(rest % cuts) / (double)(cuts - 1));
        }
    }
    if (!axes && width > 0) {
        size_t count = space->shape.action_dim > 0 ? space->arm_count : 0;
        append_spread(&rows, (cbi_matrix){space->catalogue->points, count, width, width},
                      SPAN_OF_POINTS);
        append_spread(&rows, played, count > 1 ? 1 + rows.rows / 4 : 2 * SPAN_OF_POINTS - count);
    }
    return rows;
}

/* A quantity starts at 0, and is a chance while it has one other value. */
static cbi_likelihood likelihood_of_sales(const cbi_reward_range *range) {
    bool is_chance = range->unit == 0 ||
                     (range->lowest == 0 && range->at_lowest + range->at_highest >= 1 - 1e-12);
    double unit = is_chance ? range->highest : range->mean;
    return (cbi_likelihood){is_chance ? CBI_BERNOULLI : CBI_POISSON, 0,
                            unit > 1 / CB_MAX_MAGNITUDE ? unit : 1, 1};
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

/* One refit's work. */
typedef struct job {
    const cbi_predictor *predictor;
    const cbi_tracker *tracker;
    cbi_likelihood likelihood;
    double tilt, sparse_scale;
    cbi_refit *refit;
} job;

/* The level of an epoch that has just begun is still in doubt. */
static double level_variance_of(cbi_samples samples, const cbi_likelihood *likelihood) {
    double information = 0;
    for (size_t i = 0; i < samples.count; i++) {
        information += samples.items[i].epoch == 0 ? cbi_sample_information(&samples.items[i]) : 0;
    }
    return cbi_samples_epochs(samples) > 1 ? 1 / (information / likelihood->dispersion + 0.25) : 0;
}

/* Of a sorted window. A fit spends its samples, so each gathers them anew. */
static cb_status fit_once(const job *self, const cbi_kernel_model *last, double offset_factor,
                          cbi_arena arena) {
    const cbi_predictor *predictor = self->predictor;
    const cb_space *space = predictor->space;
    const cbi_tracker *tracker = self->tracker;
    const cbi_window *window = &tracker->window;
    cbi_fitted *fitted = &self->refit->fitted;
    CBI_TRY(cbi_fitted_init(fitted, predictor));
    fitted->model.likelihood = self->likelihood;
    fitted->model.tilt = self->tilt;
    cbi_samples samples = {cbi_arena_take_items(&arena, window->rounds.count, sizeof(cbi_sample)),
                           0};
    self->refit->mass = 0;
    for (size_t model = 0; model < window->model_count; model++) {
        const size_t *list = cbi_window_list(window, model);
        for (size_t i = 0, count = cbi_window_share(window, model); i < count; i++) {
            cbi_sample sample = cbi_sample_at(tracker, list[i], self->sparse_scale);
            self->refit->mass += sample.pooled ? sample.weight : fmin(sample.weight, 1);
            samples.items[samples.count] = sample;
            samples.count += sample.weight > 1e-30;
        }
    }
    cbi_matrix points = cbi_tracker_sample(tracker, &arena);
    cbi_matrix played =
        cbi_matrix_block(points, 0, window->context_width, points.rows, window->action_width);
    double fresh = fmin((double)(tracker->rounds - tracker->onset), self->refit->mass);
    bool is_shaken = window->time == 0 &&
                     self->refit->mass < SHAKEN_SHARE * (double)(tracker->rounds - tracker->onset);
    fitted->model.least_step = is_shaken ? SHAKEN_STEP : 0;
    cbi_fit_plan plan = {
        {cbi_matrix_block(points, 0, 0, points.rows, window->context_width),
         span_actions(space, fitted->model.inputs[CBI_ACTION].axes, played, &arena)},
        !space->shape.record_action,
        cbi_most_atoms(predictor->options),
        space->live_count,
        fresh,
        cbi_option_integer(predictor->options, CBI_OPT_RELEVANCE) == CBI_ON,
        fitted->is_binary,
        tracker->range.unit > 0,
        fmin((tracker->delivered + FIRST_DELIVERIES) / (tracker->foretold + FIRST_DELIVERIES), 1),
        offset_factor,
        ((const cbi_estimator *)predictor->state)->has_knobs,
        &((const cbi_estimator *)predictor->state)->fitted.model.inputs[CBI_ACTION]};
    CBI_TRY(cbi_kernel_model_fit(&fitted->model, last, &samples, plan));
    fitted->tails = cbi_tails_fit(samples, &fitted->model.likelihood);
    fitted->model.level_variance = level_variance_of(samples, &fitted->model.likelihood);
    return CB_OK;
}

static cb_status fit_in_steps(const job *self, const cbi_kernel_model *last, size_t steps) {
    const cbi_tracker *tracker = self->tracker;
    cbi_scratch scratch = {0};
    CBI_TRY(cbi_scratch_reserve(
        &scratch, cbi_tracker_sample_workspace(tracker) + span_workspace(&tracker->window) +
                      cbi_values_for(tracker->window.rounds.count + 1, sizeof(cbi_sample))));
    cb_status status = fit_once(self, last, 1 / self->refit->growth, cbi_arena_of(&scratch));
    for (size_t step = 1; status == CB_OK && step < steps; step++) {
        cbi_kernel_model earlier = self->refit->fitted.model;
        status = fit_once(self, &earlier, 1, cbi_arena_of(&scratch));
        cbi_kernel_model_release(&earlier);
    }
    cbi_scratch_release(&scratch);
    return status;
}

cb_status cbi_fit_prior(const cbi_predictor *predictor, cbi_fitted *fitted) {
    const cbi_shape *shape = &predictor->space->shape;
    cbi_tracker none = {
        .window = {.context_width = shape->context_dim, .action_width = shape->action_dim},
        .weight_unit = 1};
    cbi_refit refit = {.fitted.is_binary = shape->kind == CB_SPACE_PRICE, .growth = 1};
    cbi_likelihood first = {refit.fitted.is_binary ? CBI_BERNOULLI : CBI_GAUSSIAN, 0, 1, 1};
    cb_status status = fit_in_steps(&(job){predictor, &none, first, .refit = &refit}, NULL, 1);
    *fitted = refit.fitted;
    return status;
}

static void recast_rewards(cbi_window *window, bool sells) {
    for (size_t i = window->pooled; i < window->rounds.count; i++) {
        double *row = cbi_history_row(&window->rounds, i);
        row[CBI_KEPT_REWARD] = sells ? row[CBI_KEPT_GIVEN] != 0 : row[CBI_KEPT_GIVEN];
    }
}

/* Pooled rounds cannot be read another way, so while any counts the side stays what it is. */
static cb_status find_payoff(const cbi_predictor *predictor, const cbi_window *window,
                             bool columns_moved, cbi_payoff_model *payoff) {
    const cbi_payoff_model *last = &((const cbi_estimator *)predictor->state)->fitted.payoff;
    bool is_settled = false;
    for (size_t i = 0; i < window->pooled && !is_settled; i++) {
        is_settled = cbi_window_counts(window, cbi_history_row(&window->rounds, i));
    }
    CBI_TRY(is_settled && !last->is_found ? CB_OK
                                          : cbi_payoff_fit(payoff, window, predictor->space));
    if (is_settled && last->is_found && !payoff->is_found && !columns_moved) {
        CBI_TRY(cbi_array_reserve(&payoff->values, last->values.capacity));
        cbi_copy(payoff->values.data, last->values.data, last->values.capacity);
        payoff->dim = last->dim;
        payoff->is_found = true;
    }
    return CB_OK;
}

static double payoff_slope(const cbi_estimator *estimator, const cbi_window *window,
                           const cbi_fitted *fitted) {
    if (estimator->shape.kind == CB_SPACE_PRICE && window->rounds.count > 0) {
        const double *row = cbi_history_row(&window->rounds, window->rounds.count - 1);
        return cbi_payoff_after(row + CBI_KEPT_POINT + window->context_width).slope;
    }
    return fitted->payoff.is_found ? cbi_payoff_at(&fitted->payoff, NULL).slope
                                   : -estimator->fitted.model.tilt * cbi_sells(estimator, fitted);
}

static cb_status fit(const cbi_predictor *predictor, cbi_tracker *tracker, bool starts_afresh,
                     cbi_refit *refit) {
    const cbi_estimator *estimator = predictor->state;
    const cbi_kernel_model *last = &estimator->fitted.model;
    const cbi_reward_range *range = &tracker->range;
    bool sells = cbi_sells(estimator, &refit->fitted);
    tracker->range = cbi_reward_range_fit(&tracker->window, range, REWARD_TOLERANCE);
    cbi_tracker_fit_weight_unit(tracker);
    cbi_window_sort(&tracker->window, cbi_model_count(predictor->space));
    job self = {
        predictor, tracker,
        sells ? likelihood_of_sales(range)
              : cbi_likelihood_for(range, &last->likelihood, estimator->sparse.weights.count > 0),
        .refit = refit};
    refit->fitted.is_binary = self.likelihood.kind == CBI_BERNOULLI &&
                              (sells || range->at_lowest + range->at_highest >= 1 - 1e-12);
    self.tilt = cbi_tilt_for(estimator, &self.likelihood,
                             payoff_slope(estimator, &tracker->window, &refit->fitted));
    refit->growth = cbi_clamp(worth_of_score(&last->likelihood, range->mean) /
                                  worth_of_score(&self.likelihood, range->mean),
                              1e-3, 1e3);
    self.sparse_scale = estimator->sparse.scale * refit->growth;
    starts_afresh |= tracker->restarts;
    double earlier = starts_afresh ? 0 : (double)tracker->last_refit - (double)tracker->onset;
    double grown =
        (double)(tracker->rounds - tracker->onset) / fmax(earlier, 4 * CBI_FEWEST_ROUNDS);
    grown = starts_afresh || tracker->onset < tracker->last_refit ? grown : 1;
    return fit_in_steps(&self, starts_afresh ? NULL : last,
                        (size_t)cbi_clamp(1 + log(grown + 1e-9), 1, MOST_STEPS));
}

cb_status cbi_refit_make(const cbi_predictor *predictor, cbi_tracker *tracker, bool columns_moved,
                         cbi_refit *refit) {
    const cbi_estimator *estimator = predictor->state;
    *refit = (cbi_refit){.growth = 1};
    cb_status status =
        estimator->shape.kind == CB_SPACE_BOX && estimator->shape.action_dim == 1
            ? find_payoff(predictor, &tracker->window, columns_moved, &refit->fitted.payoff)
            : CB_OK;
    bool sells = refit->fitted.payoff.is_found,
         has_turned = sells != estimator->fitted.payoff.is_found;
    if (status == CB_OK) {
        if (has_turned) {
            recast_rewards(&tracker->window, sells);
            tracker->range = (cbi_reward_range){0};
        }
        status = fit(predictor, tracker, columns_moved || has_turned, refit);
    } else {
        refit->fitted.payoff.is_found = estimator->fitted.payoff.is_found;
    }
    if (status != CB_OK) {
        cbi_refit_discard(estimator, tracker, refit);
    }
    return status;
}

void cbi_refit_discard(const cbi_estimator *estimator, cbi_tracker *tracker, cbi_refit *refit) {
    if (refit->fitted.payoff.is_found != estimator->fitted.payoff.is_found) {
        recast_rewards(&tracker->window, estimator->fitted.payoff.is_found);
    }
    cbi_fitted_release(&refit->fitted);
}

void cbi_refit_install(const cbi_predictor *predictor, cbi_tracker *tracker,
                       const cbi_refit *refit) {
    cbi_estimator *estimator = predictor->state;
    const cbi_kernel_model *model = &estimator->fitted.model;
    cbi_fitted_release(&estimator->fitted);
    estimator->fitted = refit->fitted;
    estimator->standing = fmin(refit->mass, (double)(tracker->rounds - tracker->onset));
    if (cbi_has_records(&estimator->shape)) {
        cbi_sparse_age(&estimator->sparse, tracker->refuted);
        cbi_sparse_rescale(&estimator->sparse, &model->likelihood, refit->growth);
    }
    double arms = model->is_joint ? JOINT_AS_ARMS : (double)predictor->space->live_count;
    bool is_early = estimator->standing < EARLY_ROUNDS * arms ||
                    estimator->standing * (1 - model->noise_share) < EARLY_SIGNAL * arms;
    cbi_tracker_schedule(tracker, fmax(refit->mass, CBI_FEWEST_ROUNDS),
                         is_early ? EARLY_GROWTH : LATE_GROWTH, LONGEST_WAIT);
}
