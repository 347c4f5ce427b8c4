#include "engine/trainer.h"

static void follow_space(cbi_learner *learner) {
    const cb_space *space = learner->predictor.space;
    size_t arms = space->shape.kind == CB_SPACE_ARMS ? space->live_count : 1;
    cbi_tracker_set_limit(&((cbi_trainer *)learner->trainer)->tracker, learner->predictor.options,
                          cbi_max(CBI_USUAL_ROUNDS, CBI_ROUNDS_PER_MODEL * arms));
}

void cbi_trainer_save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_trainer *self = learner->trainer;
    cbi_tracker_transfer(archive, &self->tracker, cbi_model_count(learner->predictor.space));
    cbi_drift_transfer(archive, &self->drift,
                       &((cbi_estimator *)learner->predictor.state)->fitted.model);
    cbi_slow_refit_transfer(archive, &self->slow_refit, &learner->predictor, &self->tracker);
    if (self->queue.most_rounds > 0) {
        cbi_round_queue_transfer(archive, &self->queue);
    }
}

void cbi_trainer_start_queue(cbi_trainer *self, const cbi_shape *shape, const cb_options *options) {
    self->queue = (cbi_round_queue){
        *shape, (size_t)cbi_option_integer_or(options, CBI_OPT_HISTORY, CBI_USUAL_ROUNDS),
        .most_bytes = cbi_share_of_memory(options, CBI_QUEUE_DIVISOR)};
}

cb_status cbi_trainer_init(cbi_learner *learner, cbi_archive *saved) {
    const cbi_estimator *estimator = learner->predictor.state;
    const cbi_shape *shape = &estimator->shape;
    const cb_options *options = learner->predictor.options;
    cbi_trainer *self = learner->trainer;
    CBI_TRY(cbi_tracker_init(
        &self->tracker, options, cbi_encoded_width(&estimator->schema, shape, false),
        cbi_encoded_width(&estimator->schema, shape, true), cbi_trace_length(shape)));
    if (cbi_has_records(shape) && cbi_option_is_set(options, CBI_OPT_MAX_MEMORY)) {
        self->tracker.most_values =
            cbi_min(self->tracker.most_values,
                    cbi_share_of_memory(options, CBI_WINDOW_DIVISOR) / sizeof(double));
    }
    if (saved) {
        cbi_trainer_save(learner, saved);
        return saved->status;
    }
    follow_space(learner);
    return CB_OK;
}

void cbi_trainer_release(cbi_trainer *self) {
    cbi_slow_refit_destroy(self->slow_refit);
    cbi_tracker_release(&self->tracker);
    cbi_round_queue_release(&self->queue);
    cbi_array_release(&self->drift.sums);
    cbi_scratch_release(&self->scratch);
}

size_t cbi_trainer_memory(const cbi_trainer *self) {
    return sizeof *self + cbi_tracker_memory(&self->tracker) + self->queue.capacity +
           cbi_array_memory(&self->drift.sums) + cbi_scratch_memory(&self->scratch) +
           cbi_slow_refit_memory(self->slow_refit);
}

const cbi_window *cbi_trainer_window(const cbi_learner *learner) {
    return &((const cbi_trainer *)learner->trainer)->tracker.window;
}

const cbi_round_queue *cbi_trainer_queue(const cbi_learner *learner) {
    const cbi_round_queue *queue = &((const cbi_trainer *)learner->trainer)->queue;
    return queue->most_rounds > 0 ? queue : NULL;
}

bool cbi_trainer_refit_due(const cbi_learner *learner) {
    return cbi_tracker_is_due(&((const cbi_trainer *)learner->trainer)->tracker);
}

void cbi_trainer_end_refit(cbi_trainer *self) {
    cbi_slow_refit_destroy(self->slow_refit);
    self->slow_refit = NULL;
    cbi_drift_clear(&self->drift);
}

cb_status cbi_trainer_refit(cbi_learner *learner) {
    const cbi_predictor *predictor = &learner->predictor;
    cbi_estimator *estimator = predictor->state;
    cbi_tracker *tracker = &((cbi_trainer *)learner->trainer)->tracker;
    CBI_TRY(cbi_window_reserve_sort(&tracker->window, cbi_model_count(predictor->space)));
    CBI_TRY(cbi_has_records(&estimator->shape)
                ? cbi_sparse_reserve(&estimator->sparse, NULL, tracker->refuted)
                : CB_OK);
    cbi_tracker copy = *tracker;
    cbi_refit refit;
    CBI_TRY(cbi_refit_make(&refit, predictor, cbi_refit_source_of(predictor, &copy)));
    *tracker = copy;
    cbi_refit_install(predictor, tracker, &refit);
    cbi_trainer_end_refit(learner->trainer);
    return CB_OK;
}

cb_status cbi_trainer_reserve_age(cbi_learner *learner, double age) {
    cbi_estimator *estimator = learner->predictor.state;
    return cbi_has_records(&estimator->shape) ? cbi_sparse_reserve(&estimator->sparse, NULL, age)
                                              : CB_OK;
}

void cbi_trainer_age(cbi_learner *learner, double age) {
    cbi_estimator *estimator = learner->predictor.state;
    cbi_trainer *self = learner->trainer;
    if (cbi_has_records(&estimator->shape)) {
        cbi_sparse_age(&estimator->sparse, age);
    }
    self->queue.time += age;
    self->tracker.window.time += age;
    estimator->standing *= exp(-age);
    cbi_inflate(&estimator->fitted.model, &self->tracker);
}

cb_status cbi_trainer_reserve_arm(cbi_learner *learner) {
    cbi_kernel_model *model = &((cbi_estimator *)learner->predictor.state)->fitted.model;
    return model->is_joint ? CB_OK : cbi_kernel_model_reserve_arms(model, model->arm_count + 1);
}

void cbi_trainer_take_arm(cbi_learner *learner) {
    cbi_kernel_model *model = &((cbi_estimator *)learner->predictor.state)->fitted.model;
    model->arm_count += !model->is_joint;
    if (model->is_joint) {
        cbi_tracker_hasten(&((cbi_trainer *)learner->trainer)->tracker);
    }
    follow_space(learner);
}
