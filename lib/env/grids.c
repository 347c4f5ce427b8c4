/* Environments whose actions are a grid in [0, 1], from Zenati, Bietti, Diemert, Mairal, Martin
 * and Gaillard, "Efficient Kernel UCB for Contextual Bandits" (AISTATS 2022). */
#include <math.h>

#include "env/env.h"

static cb_status create_grid(cb_env *env, const cb_options *options, size_t context_dim) {
    const double lower = 0, upper = 1;
    size_t actions = (size_t)cbi_option_integer(options, CBI_OPT_ACTIONS);
    return cb_space_create_grid(context_dim, 1, &lower, &upper, actions, &env->space);
}

/* ---- bump: max(0, 1 - |a - a*| - w*'(x - x*)) ---- */

/* Where the parameters lie: x*, then w*, then a*. */
enum { BUMP_DIM = 5, BUMP_SLOPES = BUMP_DIM, BUMP_ACTION = 2 * BUMP_DIM };

static cb_status bump_set_up(cb_env *env, const cb_options *options, cbi_random *random) {
    CBI_TRY(create_grid(env, options, BUMP_DIM));
    CBI_TRY(cbi_array_reserve(&env->parameters, BUMP_ACTION + 1));
    double *parameters = env->parameters.data;
    for (size_t i = 0; i < BUMP_DIM; i++) {
        parameters[i] = cbi_random_uniform(random);
        parameters[BUMP_SLOPES + i] = 2 * cbi_random_uniform(random) - 1;
    }
    size_t best_arm = cbi_random_below(random, cb_space_arm_count(env->space));
    parameters[BUMP_ACTION] = cb_space_point(env->space, best_arm)[0];
    return CB_OK;
}

static double bump_mean(void *user, const double *context, size_t arm, const double *action) {
    (void)arm;
    const double *parameters = ((const cb_env *)user)->parameters.data;
    double height = 1 - fabs(action[0] - parameters[BUMP_ACTION]);
    for (size_t i = 0; i < BUMP_DIM; i++) {
        height -= parameters[BUMP_SLOPES + i] * (context[i] - parameters[i]);
    }
    return fmax(0, height);
}

static double bump_best(void *user, const double *context) {
    const double *parameters = ((const cb_env *)user)->parameters.data;
    return bump_mean(user, context, SIZE_MAX, &parameters[BUMP_ACTION]);
}

const cbi_env_kind cbi_bump = {
    "bump", CBI_TAKES(ACTIONS), 0.1, bump_set_up, cbi_env_unit_context, bump_mean, bump_best,
};

/* ---- chessboard and step_diagonal: steps over the unit square ---- */

static cb_status square_set_up(cb_env *env, const cb_options *options, cbi_random *random) {
    (void)random;
    return create_grid(env, options, 1);
}

static size_t quarter(double value) {
    return (size_t)(value >= 0.25) + (size_t)(value >= 0.5) + (size_t)(value >= 0.75);
}

static double chessboard_mean(void *user, const double *context, size_t arm, const double *action) {
    (void)user, (void)arm;
    static const double squares[4][4] = {
        {0, 0.5, 0, 0},
        {1, 0, 1, 0},
        {0, 0.5, 0, 0.5},
        {0, 0, 1, 0},
    };
    return squares[quarter(context[0])][quarter(action[0])];
}

const cbi_env_kind cbi_chessboard = {
    "chessboard",         CBI_TAKES(ACTIONS), 0.1,  square_set_up,
    cbi_env_unit_context, chessboard_mean,    NULL,
};

static double step_diagonal_mean(void *user, const double *context, size_t arm,
                                 const double *action) {
    (void)user, (void)arm;
    double offset = context[0] - action[0];
    if (fabs(offset - 0.15) < 0.1) {
        return 1;
    }
    return fabs(offset + 0.15) < 0.1 ? 0.5 : 0;
}

const cbi_env_kind cbi_step_diagonal = {
    "step_diagonal",      CBI_TAKES(ACTIONS), 0.1,  square_set_up,
    cbi_env_unit_context, step_diagonal_mean, NULL,
};
