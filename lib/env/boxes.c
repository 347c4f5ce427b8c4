/* Environments with continuous actions. planar and soccer are from Corcoran, Pareek, Yang and
 * Ravikumar, "Nonparametric Contextual Bandit Optimization via Random Approximation", which leaves
 * their ranges open. */
#include <math.h>

#include "env/env.h"

#define RANGES (CBI_TAKES(CONTEXT_RANGE) | CBI_TAKES(ACTION_RANGE))

static double square(double value) {
    return value * value;
}

/* Each side reaches action_range from 0. */
static cb_status create_box(cb_env *env, const cb_options *options, size_t context_dim,
                            size_t action_dim, double default_range) {
    double range = cbi_option_real_or(options, CBI_OPT_ACTION_RANGE, default_range);
    cbi_array bounds = {0};
    CBI_TRY(cbi_array_reserve(&bounds, 2 * action_dim));
    double *lower = bounds.data, *upper = bounds.data + action_dim;
    for (size_t i = 0; i < action_dim; i++) {
        lower[i] = -range;
        upper[i] = range;
    }
    cb_status status = cb_space_create_box(context_dim, action_dim, lower, upper, &env->space);
    cbi_array_release(&bounds);
    return status;
}

/* Uniform, and within context_range of 0. */
static void centred_context(void *user, uint64_t draw, double *context) {
    const cb_env *env = user;
    cbi_env_unit_context(user, draw, context);
    for (size_t i = 0; i < env->space->shape.context_dim; i++) {
        context[i] = env->context_range * (2 * context[i] - 1);
    }
}

/* The squared distance from a target to the nearest action of the box. */
static double shortfall(const cb_env *env, double target) {
    return square(fmax(fabs(target) - env->space->upper[0], 0));
}

/* ---- planar: follow a cubic of the state ---- */

static cb_status planar_set_up(cb_env *env, const cb_options *options, cbi_random *random) {
    (void)random;
    return create_box(env, options, 1, 1, 1);
}

static double planar_target(const double *context) {
    return (2 * square(context[0]) - 1) * context[0];
}

static double planar_mean(void *user, const double *context, size_t arm, const double *action) {
    (void)user, (void)arm;
    return -square(planar_target(context) - action[0]);
}

static double planar_best(void *user, const double *context) {
    return -shortfall(user, planar_target(context));
}

const cbi_env_kind cbi_planar = {
    "planar", RANGES, 0, planar_set_up, centred_context, planar_mean, planar_best,
};

/* ---- soccer: aim at a goal that stands a tenth beyond the end of the field ---- */

static cb_status soccer_set_up(cb_env *env, const cb_options *options, cbi_random *random) {
    (void)random;
    return create_box(env, options, 2, 1, CBI_PI / 2);
}

static void soccer_context(void *user, uint64_t draw, double *context) {
    const cb_env *env = user;
    centred_context(user, draw, context);
    context[0] = (context[0] + env->context_range) / 2;
}

static double soccer_target(const cb_env *env, const double *context) {
    return atan2(-context[1], 1.1 * env->context_range - context[0]);
}

static double soccer_mean(void *user, const double *context, size_t arm, const double *action) {
    (void)arm;
    return -square(soccer_target(user, context) - action[0]);
}

static double soccer_best(void *user, const double *context) {
    return -shortfall(user, soccer_target(user, context));
}

const cbi_env_kind cbi_soccer = {
    "soccer", RANGES, 0, soccer_set_up, soccer_context, soccer_mean, soccer_best,
};

/* ---- reach: coordinate j of the action follows 0.8 sin(w_j'x + b_j), with |w_j| = 2 ---- */

enum { WAVE_VALUES = 3 }; /* w_j, then b_j */

static cb_status reach_set_up(cb_env *env, const cb_options *options, cbi_random *random) {
    size_t action_dim = (size_t)cbi_option_integer(options, CBI_OPT_ACTION_DIM);
    CBI_TRY(cbi_array_reserve(&env->parameters, WAVE_VALUES * action_dim));
    for (size_t j = 0; j < action_dim; j++) {
        double *wave = env->parameters.data + WAVE_VALUES * j;
        double heading = 2 * CBI_PI * cbi_random_uniform(random);
        wave[0] = 2 * cos(heading);
        wave[1] = 2 * sin(heading);
        wave[2] = 2 * CBI_PI * cbi_random_uniform(random);
    }
    return create_box(env, options, 2, action_dim, 1);
}

/* The mean over the coordinates, so that it compares across dimensions. A null action stands for
 * the best one. */
static double reach_mean(void *user, const double *context, size_t arm, const double *action) {
    (void)arm;
    const cb_env *env = user;
    size_t action_dim = env->space->shape.action_dim;
    double loss = 0;
    for (size_t j = 0; j < action_dim; j++) {
        const double *wave = env->parameters.data + WAVE_VALUES * j;
        double target = 0.8 * sin(wave[0] * context[0] + wave[1] * context[1] + wave[2]);
        loss += action ? square(target - action[j]) : shortfall(env, target);
    }
    return -loss / (double)action_dim;
}

static double reach_best(void *user, const double *context) {
    return reach_mean(user, context, SIZE_MAX, NULL);
}

const cbi_env_kind cbi_reach = {
    "reach",    RANGES | CBI_TAKES(ACTION_DIM), 0, reach_set_up, centred_context, reach_mean,
    reach_best,
};

/* ---- two_peaks: a broad, low peak that the centre slopes to, and a narrow, high one ---- */

static cb_status two_peaks_set_up(cb_env *env, const cb_options *options, cbi_random *random) {
    (void)options, (void)random;
    const double lower = 0, upper = 1;
    return cb_space_create_box(1, 1, &lower, &upper, &env->space);
}

static double bell(double distance, double deviation) {
    return exp(-square(distance / deviation) / 2);
}

static double two_peaks_mean(void *user, const double *context, size_t arm, const double *action) {
    (void)user, (void)arm;
    double shift = 0.1 * fmin(fmax(context[0], 0), 1);
    return fmax(0.6 * bell(action[0] - (0.3 + shift), 0.15), bell(action[0] - (0.9 - shift), 0.06));
}

static double two_peaks_best(void *user, const double *context) {
    (void)user, (void)context;
    return 1;
}

const cbi_env_kind cbi_two_peaks = {
    "two_peaks", 0, 0.1, two_peaks_set_up, cbi_env_unit_context, two_peaks_mean, two_peaks_best,
};
