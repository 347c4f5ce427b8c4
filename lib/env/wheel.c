/* The wheel, from Riquelme, Tucker and Snoek, "Deep Bayesian Bandits Showdown" (ICLR 2018).
 *
 * Contexts are uniform in the unit disc. Arm 0 pays a little more than the other four, except
 * beyond the inner radius, where the arm of the context's quadrant pays a jackpot. */
#include <math.h>

#include "env/env.h"

static const double SAFE_MEAN = 1.2, RISKY_MEAN = 1, JACKPOT = 50;

static cb_status set_up(cb_env *env, const cb_options *options, cbi_random *random) {
    (void)random;
    CBI_TRY(cbi_array_reserve(&env->parameters, 1));
    env->parameters.data[0] = cbi_option_real(options, CBI_OPT_INNER_RADIUS);
    return cb_space_create_arms(2, 5, &env->space);
}

static void draw_context(void *user, uint64_t draw, double *context) {
    (void)user;
    cbi_random random = {draw};
    double radius = sqrt(cbi_random_uniform(&random));
    double angle = 2 * CBI_PI * cbi_random_uniform(&random);
    context[0] = radius * cos(angle);
    context[1] = radius * sin(angle);
}

static double mean(void *user, const double *context, size_t arm, const double *action) {
    (void)action;
    bool is_outside = hypot(context[0], context[1]) > ((const cb_env *)user)->parameters.data[0];
    size_t of_quadrant = 1 + 2 * (size_t)(context[0] < 0) + (size_t)(context[1] < 0);
    return arm == 0 ? SAFE_MEAN : is_outside && arm == of_quadrant ? JACKPOT : RISKY_MEAN;
}

const cbi_env_kind cbi_wheel = {
    "wheel", CBI_TAKES(INNER_RADIUS), 0.01, set_up, draw_context, mean, NULL,
};
