/* The step of nbgd: recursive least squares towards a target, so that a round moves the policy
 * most where it has seen least. With gain g = P phi / (1 + phi'P phi),
 *
 *     w += g (target - w'phi),    target = centre + STEP * pace * advantage * sign,
 *
 * where `sign` is the side that was played and the advantage is the reward's surprise beside a
 * baseline, which is fitted with the same gain. The centre is the one on record. That keeps a late
 * reward from pushing a policy that has since moved on, and draws a clipped one back to its box.
 *
 * The pace is 1, or with adapt=on that of pace.h.
 *
 * A logged round has no centre. Its action is then the target, weighted by its advantage. */
#include <math.h>

#include "gradient/constants.h"
#include "gradient/nbgd.h"
#include "gradient/pace.h"

typedef struct step {
    double *features, *gain;
    double *values;  /* each output's, before the step */
    double leverage; /* gain'features */
    double surprise, advantage;
} step;

static double position_of(const cb_space *box, size_t side, double action) {
    double position = (cbi_space_clip(box, side, action) - box->start[side]) / box->scale[side];
    return cbi_clamp(position, -FARTHEST, FARTHEST);
}

/* Plain discounting would let the gain grow without bound along features that never vary. So each
 * round also gives one feature, in turn, the ridge that it loses in a whole cycle. A cycle may
 * discount by e^-4 at most; where `forget` asks for more, the paces make up the rest. */
static void discount(cbi_nbgd_trainer *trainer, uint64_t rounds, double forget, double *unit,
                     double *workspace) {
    const cbi_nbgd_model *model = trainer->model;
    double size = (double)model->size, kept = fmax(forget, exp(-4 / size));
    cbi_vector()->add_scaled(trainer->factor.cells.data, 1 / sqrt(kept) - 1,
                             trainer->factor.cells.data, cbi_cell_count(model->size));
    cbi_zero(unit, model->stride);
    unit[rounds % model->size] = sqrt(size * (1 - kept) * trainer->lambda);
    cbi_triangle_apply(&trainer->factor, unit, workspace);
    cbi_vector()->triangle_absorb(trainer->factor.cells.data, model->size, workspace, 1, unit);
}

/* Adds the round to the factor, and sets the gain and the leverage. */
static void absorb(cbi_nbgd_trainer *trainer, step *now, double weight, double *projected) {
    const cbi_nbgd_model *model = trainer->model;
    double root = sqrt(weight);
    cbi_triangle_apply(&trainer->factor, now->features, projected);
    for (size_t i = 0; i < model->stride; i++) {
        projected[i] *= root;
    }
    double total = cbi_vector()->triangle_absorb(trainer->factor.cells.data, model->size, projected,
                                                 1, now->gain);
    for (size_t i = 0; i < model->stride; i++) {
        now->gain[i] *= root / total;
    }
    now->leverage = 1 - 1 / total;
}

/* The step that moves its own context by `distance`. No leverage sets no limit, and must not raise
 * a division by zero in a host that traps it. */
static double step_to_move(double distance, double leverage) {
    return distance / fmax(leverage, 1e-100);
}

static void adapt_pace(const cbi_nbgd_trainer *trainer, cbi_nbgd_output *output, const step *now,
                       pacing rule, double push, double ceiling, double parts) {
    cbi_pace_adapt(
        &(cbi_pace){output->trend, &output->trend_power, &output->log_pace},
        &(cbi_pace_round){now->features, now->gain, trainer->model->size, trainer->experience},
        rule, push, ceiling, parts);
}

static void move(const cbi_nbgd_model *model, size_t output, const step *now, double distance) {
    cbi_vector()->add_scaled(model->weights.data + output * model->stride, distance, now->gain,
                             model->size);
}

/* An action equals its centre where an edge has clipped it. */
static double sign_played(const cb_space *box, size_t side, double action, double centre) {
    if (action != centre) {
        return action > centre ? 1 : -1;
    }
    return (double)(centre >= box->upper[side]) - (double)(centre <= box->lower[side]);
}

static void fit_baseline(cbi_nbgd_trainer *trainer, const step *now) {
    const cbi_nbgd_model *model = trainer->model;
    size_t index = model->output_count - 1;
    cbi_nbgd_output *baseline = &trainer->outputs[index];
    if (model->adapts) {
        adapt_pace(trainer, baseline, now, BASELINE_PACING, now->advantage,
                   step_to_move(MOST_BASELINE_SHARE, trainer->leverage),
                   TREND_PARTS * exp(baseline->log_pace));
    }
    double error = now->surprise * trainer->advantage.deviation;
    double length = fmin(exp(baseline->log_pace), step_to_move(MOST_BASELINE_SHARE, now->leverage));
    move(model, index, now, length * error);
}

/* Returns how far the round advances the clock. */
static double follow_gradient(const cbi_predictor *predictor, cbi_nbgd_trainer *trainer,
                              const step *now, const double *action, uint64_t chosen_at) {
    const cbi_nbgd_model *model = predictor->state;
    const cb_space *box = predictor->space;
    size_t sides = box->shape.action_dim;
    const double *centres = action + sides;
    double radius = cbi_nbgd_radius(model);
    double delay = fmax((double)predictor->rounds - (double)chosen_at, 0);
    double most = radius * cbi_clamp(LATE_RADII * now->leverage,
                                     MOST_RADII / (1 + delay / PROMPT_ROUNDS), MOST_RADII);

    /* The sides share one reward, so each hears the others as noise. */
    double plain = STEP * fmax(SMALL_RADIUS / radius, 1) / sqrt(sqrt((double)sides));
    double log_paces = 0;
    for (size_t j = 0; j < sides; j++) {
        cbi_nbgd_output *output = &trainer->outputs[j];
        double push = now->advantage * sign_played(box, j, action[j], centres[j]);
        if (model->adapts) {
            adapt_pace(trainer, output, now, CENTRE_PACING, push,
                       step_to_move(most / plain, trainer->leverage), TREND_PARTS);
        }
        double length = fmin(plain * exp(output->log_pace), step_to_move(most, now->leverage));
        move(model, j, now, position_of(box, j, centres[j]) + length * push - now->values[j]);
        /* Steps against an edge agree without travelling, and a peak beside it shows only once the
         * radius has shrunk. */
        bool is_clipped =
            fmin(centres[j] - box->lower[j], box->upper[j] - centres[j]) < radius * box->scale[j];
        log_paces += is_clipped ? 0 : output->log_pace;
    }
    return exp(-log_paces / (double)sides);
}

/* The baseline has the same weights, so it rises towards the better rounds, and the longer the log
 * the choosier the fit. */
static void follow_log(const cbi_predictor *predictor, cbi_nbgd_trainer *trainer, const step *now,
                       const double *action) {
    const cbi_nbgd_model *model = predictor->state;
    size_t sides = predictor->space->shape.action_dim;
    for (size_t j = 0; j < sides; j++) {
        move(model, j, now, position_of(predictor->space, j, action[j]) - now->values[j]);
    }
    move(model, sides, now, now->surprise * trainer->advantage.deviation);
}

static cb_status check_trace(const cbi_round *round) {
    for (size_t i = CBI_NBGD_TRACE_WORDS;
         round->trace_kind == CBI_TRACE_NBGD && i < CBI_TRACE_WORDS; i++) {
        if (round->trace[i] != 0) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "the decision's record is not one that nbgd makes");
        }
    }
    return CB_OK;
}

static cb_status evaluate(const cbi_nbgd_model *model, step *now) {
    for (size_t j = 0; j < model->output_count; j++) {
        now->values[j] =
            cbi_vector()->dot(model->weights.data + j * model->stride, now->features, model->size);
        if (!(fabs(now->values[j]) < 1e140)) {
            return CBI_FAIL(CB_ERROR_NUMERIC,
                            "nbgd's model gives %g at this context; scale the context, or use "
                            "adapt=on",
                            now->values[j]);
        }
    }
    return CB_OK;
}

cb_status cbi_nbgd_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    const cbi_predictor *predictor = &learner->predictor;
    cbi_nbgd_trainer *trainer = learner->trainer;
    cbi_nbgd_model *model = trainer->model;
    cbi_arena arena = cbi_arena_of(&trainer->scratch);
    step now = {.features = cbi_arena_take(&arena, model->size)};
    now.gain = cbi_arena_take(&arena, model->size);
    now.values = cbi_arena_take(&arena, model->output_count);
    double *projected = cbi_arena_take(&arena, model->size);
    double *scaled = cbi_arena_take(&arena, model->context_dim);

    CBI_TRY(check_trace(feedback->round));
    size_t far_values =
        cbi_nbgd_features(model, &model->scaler, feedback->context, scaled, now.features);
    CBI_TRY(evaluate(model, &now));

    double forget = cbi_option_real(predictor->options, CBI_OPT_FORGET);
    if (forget < 1) {
        discount(trainer, predictor->rounds, forget, now.gain, projected);
    }
    double first_share = 1 / ((double)predictor->rounds + 1);
    now.surprise = cbi_advantage_measure(&trainer->advantage, feedback->reward,
                                         now.values[model->output_count - 1],
                                         fmax(first_share, DEVIATION_SHARE));
    now.advantage = cbi_clamp(now.surprise, -LARGEST_ADVANTAGE, LARGEST_ADVANTAGE);

    const double *action = feedback->context + model->context_dim;
    bool logged = feedback->round->trace_kind != CBI_TRACE_NBGD;
    double weight = logged ? 1 / (1 + exp(-SELECTIVITY * now.advantage)) : 1, ticks = weight;
    absorb(trainer, &now, weight, projected);
    trainer->leverage += fmax(first_share, RUNNING_SHARE) * (now.leverage - trainer->leverage);
    if (logged) {
        follow_log(predictor, trainer, &now, action);
    } else {
        fit_baseline(trainer, &now);
        ticks = follow_gradient(predictor, trainer, &now, action,
                                feedback->round->trace[CBI_NBGD_CHOSEN_AT]);
    }
    trainer->experience = forget * trainer->experience + weight;
    model->clock = forget * model->clock + ticks;
    cbi_nbgd_refit_advance(learner, feedback->context, far_values);
    return CB_OK;
}
