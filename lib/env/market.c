/* Posted prices. A visitor buys if the price is below their willingness to pay, whose logarithm is
 * logistic around a centre that the context sets. */
#include <math.h>

#include "engine/likelihood.h"
#include "env/env.h"

static const double LOWEST_PRICE = 5, HIGHEST_PRICE = 200, SPREAD = 0.15;

static cb_status set_up(cb_env *env, const cb_options *options, cbi_random *random) {
    (void)options, (void)random;
    env->sells = true;
    return cb_space_create_price(4, LOWEST_PRICE, HIGHEST_PRICE, &env->space);
}

/* Quality, a busy season, and urgency that counts only for quality. The last column is idle. */
static double log_centre(const double *context) {
    double from_season = (context[1] - 0.6) / 0.15;
    return log(15) + context[0] + 0.5 * exp(-from_season * from_season / 2) +
           0.4 * context[0] * context[2];
}

static double revenue(void *user, const double *context, size_t arm, const double *action) {
    (void)user, (void)arm;
    double log_price = log(fmax(action[0], 1e-30));
    return action[0] * cbi_bernoulli_chance((log_centre(context) - log_price) / SPREAD);
}

/* Revenue has one peak, where the chance of a sale is 1 - SPREAD. */
static double best_revenue(void *user, const double *context) {
    double log_price = log_centre(context) - SPREAD * log(1 / SPREAD - 1);
    double price = exp(cbi_clamp(log_price, log(LOWEST_PRICE), log(HIGHEST_PRICE)));
    return revenue(user, context, SIZE_MAX, &price);
}

const cbi_env_kind cbi_market = {
    "market", 0, 0, set_up, cbi_env_unit_context, revenue, best_revenue,
};
