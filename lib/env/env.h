/* The inside of an environment. A built-in one is a set of callbacks, like a host's own. */
#ifndef CBI_ENV_ENV_H
#define CBI_ENV_ENV_H

#include <cbandit/env.h>

#include "core/options.h"
#include "core/random.h"
#include "core/space.h"

struct cb_env {
    cb_space *space;
    cb_env_context_fn context;
    cb_env_mean_fn mean;
    cb_env_best_fn best; /* NULL to try each arm */
    bool sells;          /* a round pays its action or else 0 */
    void *user;          /* of a built-in environment, the environment itself */

    uint64_t seed;
    double noise;
    uint64_t contexts_drawn, rewards_drawn;

    /* For built-in environments. */
    double context_range;
    cbi_array parameters; /* drawn from the seed */
};

typedef struct cbi_env_kind {
    const char *name;
    cbi_option_set options; /* beside seed and noise */
    double noise;           /* the default */

    /* Creates the space and draws the parameters. */
    cb_status (*set_up)(cb_env *env, const cb_options *options, cbi_random *random);
    cb_env_context_fn context;
    cb_env_mean_fn mean;
    cb_env_best_fn best;
} cbi_env_kind;

extern const cbi_env_kind cbi_planar, cbi_soccer, cbi_reach, cbi_two_peaks;
extern const cbi_env_kind cbi_bump, cbi_chessboard, cbi_step_diagonal;
extern const cbi_env_kind cbi_market, cbi_controller, cbi_wheel;

/* The context callback of a built-in environment whose contexts are uniform on [0, 1). */
static inline void cbi_env_unit_context(void *user, uint64_t draw, double *context) {
    const cb_env *env = user;
    cbi_random random = {draw};
    for (size_t i = 0; i < env->space->shape.context_dim; i++) {
        context[i] = cbi_random_uniform(&random);
    }
}

#endif
