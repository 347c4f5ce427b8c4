/* What the engine's fit tells the stream when old rounds are pooled. */
#include "engine/refit.h"
#include "engine/trail.h"
#include "stream/pool.h"

/* A round that moves weighs at most so many times as much as it did. */
static const double MOST_GAIN = 20;

/* The round pulls on the score at its new point as it did at its old one. */
static void move(const cbi_pool_guide *guide, size_t from, size_t to, double *reward,
                 double *weight) {
    const cbi_likelihood *likelihood = guide->model;
    double old = cbi_response_at(likelihood, guide->scores[from]).mean;
    double new = cbi_response_at(likelihood, guide->scores[to]).mean;
    double target = cbi_likelihood_target(likelihood, *reward), gain = 1;
    switch (likelihood->kind) {
    case CBI_GAUSSIAN:
        *reward += likelihood->unit * (new - old);
        return;
    case CBI_BERNOULLI:
        gain = (1 - target) * fmin(old / new, MOST_GAIN) + 1e-30;
        target *= fmin((1 - old) / (1 - new), MOST_GAIN);
        gain += target;
        target /= gain;
        break;
    case CBI_POISSON:
        gain = cbi_clamp(old / new, 1e-9, MOST_GAIN);
        target /= gain;
        break;
    case CBI_GAMMA:
        target *= new / old;
        break;
    }
    *reward = likelihood->offset + likelihood->unit * target;
    *weight *= gain;
}

/* The end of a trail goes here. So do a retired arm's rounds, and its weights at the next refit. */
cb_status cbi_pool_rounds(const cbi_predictor *predictor, cbi_tracker *tracker, size_t count) {
    const cbi_estimator *estimator = predictor->state;
    const cbi_kernel_model *model = &estimator->fitted.model;
    size_t dim = cbi_placing_kernel(model)->atoms.dim, models = cbi_model_count(predictor->space);
    size_t left_behind = 0;
    CBI_TRY(cbi_trail_end(model, &tracker->window, &left_behind));
    CBI_TRY(cbi_window_reserve_sort(&tracker->window, models));
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&scratch,
                           cbi_values_for(count, sizeof(cbi_sample)) +
                               cbi_matrix_workspace(count, dim) + 2 * cbi_padded(count) +
                               cbi_pool_workspace(count),
                           &arena));
    cbi_samples samples = {cbi_arena_take_items(&arena, count, sizeof(cbi_sample)), count};
    cbi_pool_guide guide = {cbi_matrix_take(&arena, count, dim), .move = move,
                            .model = &model->likelihood};
    guide.scores = cbi_arena_take(&arena, count);
    guide.information = cbi_arena_take(&arena, count);
    for (size_t i = 0; i < count; i++) {
        samples.items[i] = cbi_sample_at(tracker, i, estimator->sparse.scale);
    }
    cb_status status = cbi_samples_score(samples, model, 1, guide.places);
    if (status == CB_OK) {
        cbi_samples_level(samples, &model->likelihood, cbi_samples_epochs(samples) > 1);
        for (size_t i = 0; i < count; i++) {
            guide.scores[i] = samples.items[i].score;
            guide.information[i] = cbi_response_information(samples.items[i].at);
            if (i < left_behind ||
                (!model->is_joint && cb_space_is_retired(predictor->space, samples.items[i].arm))) {
                cbi_window_drop(cbi_history_row(&tracker->window.rounds, i));
            }
        }
        cbi_tracker_settle(tracker, count);
        cbi_pool(&tracker->window, models, &guide, arena);
    }
    cbi_scratch_release(&scratch);
    return status;
}
