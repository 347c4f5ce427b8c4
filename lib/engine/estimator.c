#include "engine/estimator.h"

/* An axis is logarithmic over at most these ratios of its bounds: in a box; for a price; and for a
 * price that starts at 0. */
static const double BOX_RATIO = 20, PRICE_RATIO = 1e4, RATIO_FROM_ZERO = 100;

/* At first the logit of a sale is taken to fall by this much from one bound to the other. */
static const double FIRST_LOGIT_FALL = 16;

/* The same for the elasticity of a quantity. */
static const double FIRST_ELASTICITY = 2;

size_t cbi_share_of_memory(const cb_options *options, size_t divisor) {
    uint64_t bytes = cbi_option_integer(options, CBI_OPT_MAX_MEMORY) / divisor;
    return bytes < SIZE_MAX / 8 ? (size_t)bytes : SIZE_MAX / 8;
}

double cbi_tilt_for(const cbi_estimator *estimator, const cbi_likelihood *likelihood,
                    double slope) {
    double fall = likelihood->kind == CBI_BERNOULLI
                      ? FIRST_LOGIT_FALL
                      : FIRST_ELASTICITY * fmax(estimator->price_axis.span, 1);
    return slope == 0 ? 0 : copysign(fall, -slope) / sqrt(12);
}

cb_status cbi_check_payoff(const cbi_estimator *estimator, cbi_payoff payoff) {
    double tilt = estimator->fitted.model.tilt;
    if (payoff.slope * tilt > 0 || payoff.slope == 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "the payoff's slope is %g, but the policy has learned from %s slopes; "
                        "prices and bids need a policy each",
                        payoff.slope, tilt < 0 ? "positive" : "negative");
    }
    return CB_OK;
}

cb_status cbi_fitted_init(cbi_fitted *fitted, const cbi_estimator *estimator, size_t arm_count) {
    return cbi_kernel_model_init(&fitted->model,
                                 estimator->shape.kind == CB_SPACE_ARMS ? arm_count : 0,
                                 cbi_axes_of(estimator, fitted));
}

void cbi_fitted_transfer(cbi_archive *archive, cbi_fitted *fitted, const cbi_estimator *estimator,
                         size_t arm_count, const size_t *widths) {
    const cbi_shape *shape = &estimator->shape;
    if (shape->kind == CB_SPACE_BOX && shape->action_dim == 1) {
        cbi_payoff_transfer(archive, &fitted->payoff, widths[CBI_CONTEXT]);
    }
    if (archive->status != CB_OK ||
        (archive->reading &&
         !cbi_archive_try(archive, cbi_fitted_init(fitted, estimator, arm_count)))) {
        return;
    }
    cbi_kernel_model_transfer(archive, &fitted->model, widths);
    cbi_archive_check(archive,
                      !cbi_is_continuous(shape) ||
                          fitted->model.inputs[CBI_ACTION].dim == shape->action_dim,
                      "count of inputs");
    cbi_tails_transfer(archive, &fitted->tails);
    cbi_archive_flag(archive, &fitted->is_binary);
}

void cbi_fitted_release(cbi_fitted *fitted) {
    cbi_kernel_model_release(&fitted->model);
    cbi_array_release(&fitted->payoff.values);
}

/* All but the sparse term, which comes first. */
static void transfer(cbi_archive *archive, const cbi_predictor *predictor) {
    cbi_estimator *self = predictor->state;
    if (cbi_has_records(&self->shape)) {
        cbi_schema_transfer(archive, &self->schema);
        cbi_archive_check(archive, self->shape.record_action || self->schema.column_counts[1] == 0,
                          "count of columns");
    }
    const size_t widths[] = {cbi_encoded_width(&self->schema, &self->shape, false),
                             cbi_encoded_width(&self->schema, &self->shape, true)};
    cbi_fitted_transfer(archive, &self->fitted, self, predictor->space->arm_count, widths);
    cbi_archive_real(archive, &self->standing, 0, 1e30, "count of rounds");
    cbi_archive_real(archive, &self->review_share, 0, 0.5, "the share of a review");
    cbi_archive_flag(archive, &self->has_suspect);
    cbi_archive_u64(archive, &self->suspect);
}

cb_status cbi_estimator_init(cbi_learner *learner, cbi_archive *saved) {
    cbi_predictor *predictor = &learner->predictor;
    const cb_space *space = predictor->space;
    cbi_estimator *self = predictor->state;
    self->shape = space->shape;
    self->schema.position_column = CBI_NOWHERE;
    for (size_t j = 0; cbi_is_continuous(&self->shape) && j < self->shape.action_dim; j++) {
        self->axes[j] = cbi_axis_of(space->lower[j], space->upper[j], BOX_RATIO, 0);
        self->price_axis =
            cbi_axis_of(space->lower[0], space->upper[0], PRICE_RATIO, RATIO_FROM_ZERO);
    }
    if (cbi_has_records(&self->shape)) {
        CBI_TRY(
            cbi_sparse_init(&self->sparse, self->shape.kind == CB_SPACE_ARMS ? space->arm_count : 0,
                            cbi_share_of_memory(predictor->options, CBI_WEIGHTS_DIVISOR), saved));
    }
    if (!saved) {
        return CB_OK;
    }
    transfer(saved, predictor);
    return saved->status;
}

void cbi_estimator_save(const cbi_learner *learner, cbi_archive *archive) {
    const cbi_estimator *self = learner->predictor.state;
    if (cbi_has_records(&self->shape)) {
        cbi_sparse_save(&self->sparse, archive);
    }
    transfer(archive, &learner->predictor);
}

void cbi_estimator_release(cbi_estimator *self) {
    cbi_fitted_release(&self->fitted);
    cbi_schema_release(&self->schema);
    cbi_sparse_release(&self->sparse);
}

size_t cbi_estimator_memory(const cbi_estimator *self) {
    return sizeof *self + cbi_kernel_model_memory(&self->fitted.model) +
           cbi_array_memory(&self->fitted.payoff.values) + cbi_schema_memory(&self->schema) +
           (cbi_has_records(&self->shape) ? cbi_sparse_memory(&self->sparse) : 0);
}
