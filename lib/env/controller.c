/* The two gains of a controller that holds an inverted pendulum, whose length the context sets:
 *
 *     angle' = angle + STEP rate,    rate' = rate + STEP (GRAVITY angle + push) / length,
 *     push = -(gain_0 angle + gain_1 rate).
 *
 * The cost is the sum over time of angle^2 + rate^2 + EFFORT push^2, from a unit angle and from a
 * unit rate. It is infinite for gains that let the pendulum fall, so it is capped. */
#include <math.h>

#include "env/env.h"

static const double STEP = 0.05, GRAVITY = 9.8, EFFORT = 0.001;
static const double COST_UNIT = 20, MOST_COST = 1000;

static cb_status set_up(cb_env *env, const cb_options *options, cbi_random *random) {
    (void)options, (void)random;
    const double lower[] = {0, 0}, upper[] = {200, 100}, start[] = {15, 3};
    CBI_TRY(cb_space_create_box(1, 2, lower, upper, &env->space));
    return cb_space_set_start(env->space, start, 2);
}

/* The angle, the rate, and their product's factor in a quadratic form. */
typedef struct form {
    double angle, cross, rate;
} form;

/* The rate's response to a push. */
static double leverage(const double *context) {
    return STEP / (1 + 2 * cbi_clamp(context[0], 0, 1));
}

/* The form P that solves P = W + M'P M, with M = [1 STEP; p q] and W = I + EFFORT gains gains'.
 * False if M is unstable. */
static bool cost_form(double lever, const double *gains, form *cost) {
    double p = lever * (GRAVITY - gains[0]), q = 1 - lever * gains[1], product = q - STEP * p;
    if (!(p < 0 && product < 1 && 2 + q + product > 0)) {
        return false;
    }
    form w = {1 + EFFORT * gains[0] * gains[0], EFFORT * gains[0] * gains[1],
              1 + EFFORT * gains[1] * gains[1]};

    /* The first equation gives the cross term from the rate's; the others, the angle's twice. */
    double base = -w.angle / (2 * p), share = -p / 2, kept = 1 - q - STEP * p;
    cost->rate = (w.rate - STEP * w.cross + STEP * (kept + 2 * q) * base) /
                 (1 - q * q + STEP * p * q - STEP * (kept + 2 * q) * share);
    cost->cross = base + share * cost->rate;
    cost->angle = (kept * cost->cross - p * q * cost->rate - w.cross) / STEP;
    return true;
}

static double negated_cost(void *user, const double *context, size_t arm, const double *gains) {
    (void)user, (void)arm;
    form cost;
    bool is_stable = cost_form(leverage(context), gains, &cost);
    return is_stable ? -fmin((cost.angle + cost.rate) / COST_UNIT, MOST_COST) : -MOST_COST;
}

/* Policy iteration (Hewer, 1971), which converges quadratically from any stable gains. */
static double best_reward(void *user, const double *context) {
    enum { ITERATIONS = 10 };
    const double *start = ((const cb_env *)user)->space->start;
    double lever = leverage(context), gains[] = {start[0], start[1]};
    form cost;
    for (int i = 0; i < ITERATIONS && cost_form(lever, gains, &cost); i++) {
        double share = lever / (EFFORT + lever * lever * cost.rate);
        gains[0] = share * (cost.cross + lever * GRAVITY * cost.rate);
        gains[1] = share * (STEP * cost.cross + cost.rate);
    }
    return negated_cost(user, context, SIZE_MAX, gains);
}

const cbi_env_kind cbi_controller = {
    "controller", 0, 0.1, set_up, cbi_env_unit_context, negated_cost, best_reward,
};
