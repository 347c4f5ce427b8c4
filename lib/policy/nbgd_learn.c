/* The step of nbgd: recursive least squares towards a target, so that a round moves the policy
 * most where it has seen least. With gain g = P phi / (1 + phi'P phi),
 *
 *     w += g (target - w'phi),    target = centre + STEP * pace * advantage * sign,
 *
 * where `sign` is the side that was played and the advantage is the reward's surprise beside a
 * baseline, which is fitted with the same gain. The centre is the one on record. That keeps a late
 * reward from pushing a policy that has since moved on, and draws a clipped one back to its box.
 *
 * Gains fall as 1/t, which is too soon when the optimum is far or moves. So with adapt=on each
 * output has a pace, which grows while its steps agree with its recent trend and shrinks back to
 * 1 when they do not (the idea of delta-bar-delta).
 *
 * A logged round has no centre. Its action is then the target, weighted by its advantage. */
#include <math.h>

#include "policy/nbgd.h"

/* In scales, for an action of one dimension. An advantage tells less as the radius shrinks, so
 * below SMALL_RADIUS the step grows to match. */
static const double STEP = 0.18;
static const double SMALL_RADIUS = 0.06;

/* A centre that moved more radii than this in a round would outrun its baseline, and the
 * advantages would then tell of its own movement and not of the sign. */
static const double MOST_RADII = 0.5;

/* Steps taken while rewards are on their way add up, and would overshoot. So beyond a delay of
 * PROMPT_ROUNDS they share that limit, unless their targets lie within LATE_RADII. */
static const double PROMPT_ROUNDS = 16;
static const double LATE_RADII = 2;

/* The most of an error that a step of the baseline removes. */
static const double MOST_BASELINE_SHARE = 0.7;

static const double LARGEST_ADVANTAGE = 4;
static const double DEVIATION_SHARE = 0.03;

/* The logarithm of a pace changes by rate * (agreement - doubt), so that chance agreement does not
 * raise it. After some rounds each falls as 1 / sqrt(t), and a faint signal gets its turn. */
typedef struct pacing {
    double rate, doubt;
} pacing;
static const pacing CENTRE_PACING = {0.03, 0.1}, BASELINE_PACING = {0.05, 0.05};
static const double RATE_PATIENCE = 2000;
static const double DOUBT_PATIENCE = 50;
static const double MOST_LOG_PACE = 14;

/* A trend spans the latest quarter of the experience; a running mean, some twenty rounds. */
static const double TREND_PARTS = 4;
static const double RUNNING_SHARE = 0.05;

/* A logged round weighs 1 / (1 + exp(-SELECTIVITY * advantage)). */
static const double SELECTIVITY = 8;

/* In scales. Further out, rounding would swallow the radius. */
static const double FARTHEST = 1e12;

typedef struct step {
    double *features, *gain;
    double *values;  /* each output's, before the step */
    double leverage; /* gain'features */
    double surprise, advantage;
} step;

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

static double position_of(const cb_space *box, size_t side, double action) {
    double position = (cbi_space_clip(box, side, action) - box->start[side]) / box->scale[side];
    return clamp(position, -FARTHEST, FARTHEST);
}

/* Plain discounting would let the gain grow without bound along features that never vary. So each
 * round also gives one feature, in turn, the ridge that it loses in a whole cycle. A cycle may
 * discount by e^-4 at most; where `forget` asks for more, the paces make up the rest. */
static void discount(const cb_policy *policy, double forget, double *unit, double *workspace) {
    cbi_nbgd_model *model = policy->state;
    double size = (double)model->size, kept = fmax(forget, exp(-4 / size));
    cbi_vector()->add_scaled(model->factor.cells.data, 1 / sqrt(kept) - 1, model->factor.cells.data,
                             cbi_cell_count(model->size));
    cbi_zero(unit, model->stride);
    unit[policy->rounds % model->size] = sqrt(size * (1 - kept) * model->lambda);
    cbi_triangle_apply(&model->factor, unit, workspace);
    cbi_vector()->triangle_absorb(model->factor.cells.data, model->size, workspace, 1, unit);
}

/* Adds the round to the factor, and sets the gain and the leverage. */
static void absorb(cbi_nbgd_model *model, step *now, double weight, double *projected) {
    double root = sqrt(weight);
    cbi_triangle_apply(&model->factor, now->features, projected);
    for (size_t i = 0; i < model->stride; i++) {
        projected[i] *= root;
    }
    double total = cbi_vector()->triangle_absorb(model->factor.cells.data, model->size, projected,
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

/* Compares a push with the output's trend, which spans 1 / `parts` of the experience, and then adds
 * it. The pace stays below the `ceiling` at which it would make no difference. */
static void adapt_pace(const cbi_nbgd_model *model, cbi_nbgd_output *output, const step *now,
                       pacing rule, double push, double ceiling, double parts) {
    double trend = cbi_vector()->dot(output->trend, now->features, model->size);
    trend = fabs(trend) > 1e-50 ? trend : 0; /* a trend that has died away must not go denormal */
    output->trend_power += RUNNING_SHARE * (trend * trend + 1e-200 - output->trend_power);
    double agreement = push * trend / sqrt(output->trend_power);
    double rate = rule.rate * sqrt(RATE_PATIENCE / fmax(model->experience, RATE_PATIENCE));
    double doubt = rule.doubt * sqrt(DOUBT_PATIENCE / fmax(model->experience, DOUBT_PATIENCE));
    output->log_pace = clamp(output->log_pace + rate * (agreement - doubt), 0,
                             clamp(log(ceiling), 0, MOST_LOG_PACE));

    double kept = trend != 0 ? fmax(1 - parts / (model->experience + 5), 0) : 0;
    for (size_t i = 0; i < model->stride; i++) {
        output->trend[i] = kept * output->trend[i] + push * now->gain[i];
    }
}

static void move(const cbi_nbgd_model *model, size_t output, const step *now, double distance) {
    cbi_vector()->add_scaled(model->outputs[output].weights, distance, now->gain, model->size);
}

/* An action equals its centre where an edge has clipped it. */
static double sign_played(const cb_space *box, size_t side, double action, double centre) {
    if (action != centre) {
        return action > centre ? 1 : -1;
    }
    return (double)(centre >= box->upper[side]) - (double)(centre <= box->lower[side]);
}

static void fit_baseline(cbi_nbgd_model *model, const step *now) {
    size_t index = model->output_count - 1;
    cbi_nbgd_output *baseline = &model->outputs[index];
    if (model->adapts) {
        adapt_pace(model, baseline, now, BASELINE_PACING, now->advantage,
                   step_to_move(MOST_BASELINE_SHARE, model->leverage),
                   TREND_PARTS * exp(baseline->log_pace));
    }
    double error = now->surprise * model->surprise.deviation;
    double length = fmin(exp(baseline->log_pace), step_to_move(MOST_BASELINE_SHARE, now->leverage));
    move(model, index, now, length * error);
}

/* Returns how far the round advances the clock. */
static double follow_gradient(const cb_policy *policy, const step *now, const double *action,
                              uint64_t chosen_at) {
    const cbi_nbgd_model *model = policy->state;
    const cb_space *box = policy->space;
    size_t sides = box->shape.action_dim;
    const double *centres = action + sides;
    double radius = cbi_nbgd_radius(model);
    double delay = fmax((double)policy->rounds - (double)chosen_at, 0);
    double most = radius * clamp(LATE_RADII * now->leverage,
                                 MOST_RADII / (1 + delay / PROMPT_ROUNDS), MOST_RADII);

    /* The sides share one reward, so each hears the others as noise. */
    double plain = STEP * fmax(SMALL_RADIUS / radius, 1) / sqrt(sqrt((double)sides));
    double log_paces = 0;
    for (size_t j = 0; j < sides; j++) {
        cbi_nbgd_output *output = &model->outputs[j];
        double push = now->advantage * sign_played(box, j, action[j], centres[j]);
        if (model->adapts) {
            adapt_pace(model, output, now, CENTRE_PACING, push,
                       step_to_move(most / plain, model->leverage), TREND_PARTS);
        }
        double length = fmin(plain * exp(output->log_pace), step_to_move(most, now->leverage));
        move(model, j, now, position_of(box, j, centres[j]) + length * push - now->values[j]);
        log_paces += output->log_pace;
    }
    return exp(-log_paces / (double)sides);
}

/* The baseline has the same weights, so it rises towards the better rounds, and the longer the log
 * the choosier the fit. */
static void follow_log(const cb_policy *policy, const step *now, const double *action) {
    const cbi_nbgd_model *model = policy->state;
    size_t sides = policy->space->shape.action_dim;
    for (size_t j = 0; j < sides; j++) {
        move(model, j, now, position_of(policy->space, j, action[j]) - now->values[j]);
    }
    move(model, sides, now, now->surprise * model->surprise.deviation);
}

static cb_status check_record(const cbi_round *round) {
    for (size_t i = CBI_NBGD_RECORD_WORDS;
         round->record_kind == CBI_RECORD_NBGD && i < CBI_RECORD_WORDS; i++) {
        if (round->record[i] != 0) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "the decision's record is not one that nbgd makes");
        }
    }
    return CB_OK;
}

static cb_status evaluate(const cbi_nbgd_model *model, step *now) {
    for (size_t j = 0; j < model->output_count; j++) {
        now->values[j] = cbi_vector()->dot(model->outputs[j].weights, now->features, model->size);
        if (!(fabs(now->values[j]) < 1e140)) {
            return CBI_FAIL(CB_ERROR_NUMERIC,
                            "nbgd's model gives %g at this context; scale the context, or use "
                            "adapt=on",
                            now->values[j]);
        }
    }
    return CB_OK;
}

cb_status cbi_nbgd_learn(cb_policy *policy, const cbi_lesson *lesson) {
    cbi_nbgd_model *model = policy->state;
    double *workspace = model->workspace.data;
    step now = {.features = cbi_take(&workspace, model->size)};
    now.gain = cbi_take(&workspace, model->size);
    double *projected = cbi_take(&workspace, model->size);
    double *scaled = cbi_take(&workspace, model->context_dim);
    now.values = workspace;

    CBI_TRY(check_record(lesson->round));
    size_t far_values =
        cbi_nbgd_features(model, &model->scaler, lesson->context, scaled, now.features);
    CBI_TRY(evaluate(model, &now));

    double forget = cbi_option_real(&policy->options, CBI_OPT_FORGET);
    if (forget < 1) {
        discount(policy, forget, now.gain, projected);
    }
    double first_share = 1 / ((double)policy->rounds + 1);
    now.surprise =
        cbi_surprise_measure(&model->surprise, lesson->reward, now.values[model->output_count - 1],
                             fmax(first_share, DEVIATION_SHARE));
    now.advantage = clamp(now.surprise, -LARGEST_ADVANTAGE, LARGEST_ADVANTAGE);

    const double *action = lesson->context + model->context_dim;
    bool logged = lesson->round->record_kind != CBI_RECORD_NBGD;
    double weight = logged ? 1 / (1 + exp(-SELECTIVITY * now.advantage)) : 1, ticks = weight;
    absorb(model, &now, weight, projected);
    model->leverage += fmax(first_share, RUNNING_SHARE) * (now.leverage - model->leverage);
    if (logged) {
        follow_log(policy, &now, action);
    } else {
        fit_baseline(model, &now);
        ticks = follow_gradient(policy, &now, action, lesson->round->record[CBI_NBGD_CHOSEN_AT]);
    }
    model->experience = forget * model->experience + weight;
    model->clock = forget * model->clock + ticks;
    cbi_nbgd_refit_advance(policy, lesson->context, far_values);
    return CB_OK;
}
