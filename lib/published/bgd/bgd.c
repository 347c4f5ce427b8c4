/* Bandit gradient descent, from Corcoran, Pareek, Yang and Ravikumar, "Nonparametric Contextual
 * Bandit Optimization via Random Approximation". With u uniform on the unit sphere of W's space,
 * play (W + delta u) phi(x), see the loss f, and step
 *
 *     W -= eta * mean((f - baseline) u)
 *
 * over directions x repeats rounds. The baseline is the mean loss of the previous step.
 *
 * A choice's draw names its direction, and the record keeps that name. A step is made of whichever
 * rounds are learned next, so rewards may come in any order. */
#include "published/bgd/bgd.h"

#include "algebra/vector.h"
#include "gradient/constants.h"
#include <math.h>

static uint64_t key_of_draw(const cbi_bgd_model *model, uint64_t seed, uint64_t draw) {
    return cbi_random_open(seed, CBI_STREAM_DIRECTION, draw / model->repeats).state;
}

/* Fills in normals, and returns the factor that takes them to the unit sphere. */
static double draw_direction(const cbi_bgd_model *model, uint64_t key, double *direction) {
    const cbi_vector_ops *ops = cbi_vector();
    ops->normals(direction, model->values, (cbi_random){key});
    for (size_t row = 0; row < model->values; row += model->stride) {
        cbi_zero(direction + row + model->size, model->stride - model->size);
    }
    return 1 / sqrt(ops->dot(direction, direction, model->values) + 1e-200);
}

static bool holds_direction(const cbi_bgd_model *model, uint64_t key) {
    return model->direction_scale > 0 && model->direction_key == key;
}

static void hold_direction(cbi_bgd_model *model, uint64_t key) {
    if (!holds_direction(model, key)) {
        model->direction_scale = draw_direction(model, key, model->direction.data);
        model->direction_key = key;
    }
}

/* Returns the reciprocal of their norm, or 0 if they are all but zero. Fourier features have
 * nearly the same norm everywhere, which saves a pass. */
static double compute_features(const cbi_predictor *predictor, const double *context,
                               double *features) {
    const cbi_bgd_model *model = predictor->state;
    if (model->is_fourier) {
        cbi_fourier_apply(&model->fourier, context, features);
        return model->fourier_shrink;
    }
    size_t dim = predictor->space->shape.context_dim;
    cbi_copy(features, context, dim);
    cbi_zero(features + dim, model->stride - dim);
    if (model->adapts) {
        features[dim] = 1;
    }
    double squares = cbi_vector()->dot(features, features, model->size);
    return squares > 1e-200 ? 1 / sqrt(squares) : 0;
}

static cb_status choose(const cbi_predictor *predictor, cbi_request *request) {
    const cbi_vector_ops *ops = cbi_vector();
    const cbi_bgd_model *model = predictor->state;
    const cb_space *box = predictor->space;
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(request->scratch, model->stride + model->values, &arena));
    double *features = cbi_arena_take(&arena, model->stride),
           *own = cbi_arena_take(&arena, model->values);
    double shrink = compute_features(predictor, request->context, features);

    const double *direction = model->direction.data;
    double scale = model->direction_scale;
    if (request->explore) {
        uint64_t key = key_of_draw(model, request->seed, request->draw);
        if (!holds_direction(model, key)) {
            direction = own;
            scale = draw_direction(model, key, own);
        }
        request->round.trace_kind = CBI_TRACE_BGD;
        request->round.trace[CBI_BGD_DIRECTION_KEY] = key;
        request->round.trace[CBI_BGD_FEATURES_KEY] = model->features_key;
    } else {
        request->round.probability = 1;
        request->round.probability_kind = CB_PROBABILITY_EXACT;
    }

    double *cosines = request->action + box->shape.action_dim;
    for (size_t j = 0, row = 0; j < box->shape.action_dim; j++, row += model->stride) {
        double value = ops->dot(model->weights.data + row, features, model->size);
        if (request->explore) {
            double along = scale * ops->dot(direction + row, features, model->size);
            value += model->perturbation * along;
            cosines[j] = shrink * along;
        }
        value = model->adapts ? box->start[j] + box->scale[j] / 2 * value : value;
        request->action[j] = cbi_offer_clip(&request->offer, box, j, value);
    }
    return CB_OK;
}

cb_status cbi_bgd_choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(choose(predictor, &requests[i]));
    }
    return CB_OK;
}

double cbi_bgd_step_size(const cbi_predictor *predictor) {
    const cbi_bgd_model *model = predictor->state;
    if (!model->follows_theory) {
        return model->step_size;
    }
    uint64_t step = predictor->rounds / model->step_rounds;
    return model->step_size / fmax((double)step, 1);
}

static cb_status check_trace(const cbi_round *round, const double *cosines, size_t sides) {
    if (round->trace_kind != CBI_TRACE_BGD) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "a round without bgd's record of its direction is unsupported by bgd; "
                        "learn from what its cb_policy_choose gave, or use nbgd for logged rounds");
    }
    /* Fourier features reach at most sqrt(2) times their usual norm. */
    bool sound = cbi_squared_norm(cosines, sides) <= 2 + 1e-6;
    for (size_t i = CBI_BGD_TRACE_WORDS; i < CBI_TRACE_WORDS; i++) {
        sound = sound && round->trace[i] == 0;
    }
    return sound ? CB_OK
                 : CBI_FAIL(CB_ERROR_ARGUMENT, "the decision's record is not one that bgd makes");
}

/* Adds factor * u to the step. A direction among another policy's features means nothing here, so
 * it gives way to the mean of our own directions that would have made the same cosines. */
static void gather(const cbi_predictor *predictor, cbi_bgd_trainer *trainer,
                   const cbi_feedback *feedback, const double *cosines, double factor) {
    const cbi_vector_ops *ops = cbi_vector();
    cbi_bgd_model *model = predictor->state;
    double *direction = model->direction.data;
    if (feedback->round->trace[CBI_BGD_FEATURES_KEY] == model->features_key) {
        hold_direction(model, feedback->round->trace[CBI_BGD_DIRECTION_KEY]);
        ops->add_scaled(trainer->step.data, factor * model->direction_scale, direction,
                        model->values);
        return;
    }
    model->direction_scale = 0;
    double shrink = compute_features(predictor, feedback->context, direction);
    for (size_t j = 0; j < predictor->space->shape.action_dim; j++) {
        ops->add_scaled(trainer->step.data + j * model->stride, factor * cosines[j] * shrink,
                        direction, model->size);
    }
}

static void take_step(cbi_bgd_model *model, cbi_bgd_trainer *trainer) {
    const cbi_vector_ops *ops = cbi_vector();
    double *weights = model->weights.data;
    ops->add_scaled(weights, 1, trainer->step.data, model->values);
    trainer->norm = sqrt(ops->dot(weights, weights, model->values));
    if (trainer->norm > model->max_norm) {
        double shrink = model->max_norm / trainer->norm;
        for (size_t i = 0; i < model->values; i++) {
            weights[i] *= shrink;
        }
        trainer->norm = model->max_norm;
    }
    trainer->baseline = trainer->loss_sum / (double)model->step_rounds;
    trainer->loss_sum = 0;
    trainer->step_bound = 0;
    cbi_zero(trainer->step.data, model->values);
}

cb_status cbi_bgd_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    const cbi_predictor *predictor = &learner->predictor;
    cbi_bgd_trainer *trainer = learner->trainer;
    cbi_bgd_model *model = predictor->state;
    const cbi_shape *shape = &predictor->space->shape;
    const double *cosines = feedback->context + shape->context_dim + shape->action_dim;
    CBI_TRY(check_trace(feedback->round, cosines, shape->action_dim));

    /* Each round answers for its own part, so that the one refused is the one at fault. */
    double loss = -feedback->reward, step_size = cbi_bgd_step_size(predictor);
    double factor = -step_size * (loss - trainer->baseline) / (double)model->step_rounds;
    double reach = trainer->norm + trainer->step_bound + fabs(factor);
    if (isinf(model->max_norm) && reach > DIVERGED * fmax(model->perturbation, 1)) {
        return CBI_FAIL(CB_ERROR_NUMERIC,
                        "bgd would diverge: step_size is %g, and a loss of %g could take the "
                        "weights to a norm of %g; lower the step size, set max_norm, or use nbgd",
                        step_size, loss, reach);
    }

    /* The first step only sets the baseline. */
    if (predictor->rounds >= model->step_rounds) {
        gather(predictor, trainer, feedback, cosines, factor);
        trainer->step_bound += fabs(factor);
    }
    trainer->loss_sum += loss;
    if ((predictor->rounds + 1) % model->step_rounds == 0) {
        take_step(model, trainer);
    }

    /* Where rewards come late, each needs a direction of its own and this would be wasted. */
    uint64_t draws = feedback->next_draw;
    if (draws > 0 && draws % model->repeats == 0 &&
        key_of_draw(model, feedback->seed, draws - 1) ==
            feedback->round->trace[CBI_BGD_DIRECTION_KEY]) {
        hold_direction(model, key_of_draw(model, feedback->seed, draws));
    }
    return CB_OK;
}
