/* The handle: it checks arguments, counts the draws and adds the noise. */
#include "env/env.h"

#include <math.h>
#include <stdlib.h>

#include "core/decision.h"
#include "core/names.h"

#define COMMON_OPTIONS (CBI_TAKES(SEED) | CBI_TAKES(NOISE))

static const cbi_env_kind *const kinds[] = {
    &cbi_planar,     &cbi_soccer,        &cbi_reach,  &cbi_two_peaks,  &cbi_bump,
    &cbi_chessboard, &cbi_step_diagonal, &cbi_market, &cbi_controller, &cbi_wheel,
};

enum { KIND_COUNT = sizeof kinds / sizeof(const cbi_env_kind *) };

const char *cb_env_name(size_t index) {
    return index < KIND_COUNT ? kinds[index]->name : NULL;
}

static const cbi_env_kind *find_kind(const char *name) {
    for (size_t i = 0; name && i < KIND_COUNT; i++) {
        if (strcmp(name, kinds[i]->name) == 0) {
            return kinds[i];
        }
    }
    return NULL;
}

int cb_env_takes(const char *name, const char *option) {
    const cbi_env_kind *kind = find_kind(name);
    for (size_t i = 0; kind && option && cb_option_name(i); i++) {
        if (strcmp(option, cb_option_name(i)) == 0) {
            return cbi_option_in(kind->options | COMMON_OPTIONS, (cbi_option)i);
        }
    }
    return 0;
}

/* Everything but the space. */
static cb_status create(const cbi_env_kind *kind, const cb_options *options, cb_env **out) {
    CBI_TRY(cbi_options_check(options, kind->options | COMMON_OPTIONS, kind->name));
    cb_env *env = cbi_allocate(1, sizeof *env);
    if (!env) {
        return CB_ERROR_MEMORY;
    }
    env->context = kind->context;
    env->mean = kind->mean;
    env->best = kind->best;
    env->user = env;
    env->seed = cbi_option_integer(options, CBI_OPT_SEED);
    env->noise = cbi_option_real_or(options, CBI_OPT_NOISE, kind->noise);
    env->context_range = cbi_option_real(options, CBI_OPT_CONTEXT_RANGE);
    *out = env;
    return CB_OK;
}

static cb_status hand_over(cb_status status, cb_env *env, cb_env **out) {
    if (status == CB_OK) {
        *out = env;
    } else {
        cb_env_destroy(env);
    }
    return status;
}

cb_status cb_env_create(const char *name, const cb_options *options, cb_env **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(name);
    const cbi_env_kind *kind = find_kind(name);
    if (!kind) {
        char list[256];
        return CBI_FAIL(
            CB_ERROR_ARGUMENT, "unknown environment \"%.64s\"; the nearest is \"%s\", of %s", name,
            cbi_nearest_name(name, cb_env_name), cbi_list_names(cb_env_name, list, sizeof list));
    }
    cb_env *env = NULL;
    CBI_TRY(create(kind, options, &env));
    cbi_random random = cbi_random_open(env->seed, CBI_STREAM_ENV_SETUP, 0);
    return hand_over(kind->set_up(env, options, &random), env, out);
}

cb_status cb_env_create_custom(const cb_space *space, const cb_options *options,
                               cb_env_context_fn context, cb_env_mean_fn mean, cb_env_best_fn best,
                               void *user, cb_env **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(space);
    CBI_REQUIRE(mean);
    if (space->shape.context_dim > 0) {
        CBI_REQUIRE(context);
    }
    const cbi_env_kind kind = {
        .name = "a custom environment", .context = context, .mean = mean, .best = best};
    cb_env *env = NULL;
    CBI_TRY(create(&kind, options, &env));
    env->user = user;
    return hand_over(cbi_space_copy(space, &env->space), env, out);
}

void cb_env_destroy(cb_env *env) {
    if (env) {
        cb_space_destroy(env->space);
        cbi_array_release(&env->parameters);
        free(env);
    }
}

const cb_space *cb_env_space(const cb_env *env) {
    return env ? env->space : NULL;
}

cb_status cb_env_next_context(cb_env *env, double *context, size_t context_dim) {
    CBI_REQUIRE(env);
    CBI_TRY(cbi_check_dim("context_dim", context_dim, env->space->shape.context_dim));
    if (context_dim == 0) {
        return CB_OK;
    }
    CBI_REQUIRE(context);
    cbi_random random = cbi_random_open(env->seed, CBI_STREAM_ENV_CONTEXT, env->contexts_drawn);
    env->context(env->user, cbi_random_bits(&random), context);
    CBI_TRY(cbi_check_values("the environment's context", context, context_dim));
    env->contexts_drawn++;
    return CB_OK;
}

static cb_status mean_of(const cb_env *env, const double *context, size_t arm, const double *action,
                         double *mean) {
    double value = env->mean(env->user, context, arm, action);
    CBI_TRY(cbi_check_value("the environment's mean reward", value));
    *mean = value;
    return CB_OK;
}

cb_status cb_env_mean_reward(const cb_env *env, const cb_decision *decision, double *mean) {
    CBI_REQUIRE(env);
    CBI_REQUIRE(decision);
    CBI_REQUIRE(mean);
    cbi_shape shape = env->space->shape;
    bool is_box = cbi_is_continuous(&shape);
    if (is_box &&
        (decision->shape.kind == CB_SPACE_POINTS || decision->shape.kind == CB_SPACE_BOX)) {
        shape.kind = decision->shape.kind;
    }
    CBI_TRY(cbi_decision_check(decision, &shape, "environment", true));
    size_t arm = decision->round.fixed_arm && !is_box ? decision->round.arm : SIZE_MAX;
    size_t arm_count = cb_space_arm_count(env->space);
    if (arm >= arm_count && shape.kind == CB_SPACE_ARMS) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "arm is %zu; the environment's are 0 to %zu", arm,
                        arm_count - 1);
    }
    return mean_of(env, decision->values, arm < arm_count ? arm : SIZE_MAX,
                   cb_decision_action(decision), mean);
}

cb_status cb_env_reward(cb_env *env, const cb_decision *decision, double *reward) {
    CBI_REQUIRE(reward);
    CBI_TRY(cb_env_mean_reward(env, decision, reward));
    cbi_random random = cbi_random_open(env->seed, CBI_STREAM_ENV_NOISE, env->rewards_drawn++);
    if (env->sells) {
        double price = *cb_decision_action(decision);
        *reward = cbi_random_uniform(&random) * fabs(price) < fabs(*reward) ? price : 0;
    }
    if (env->noise > 0 && !(env->sells && *reward == 0)) {
        *reward += env->noise * cbi_random_normal(&random);
    }
    return CB_OK;
}

static cb_status best_of_arms(const cb_env *env, const double *context, double *best) {
    *best = -INFINITY;
    for (size_t arm = 0; arm < cb_space_arm_count(env->space); arm++) {
        if (!cb_space_is_retired(env->space, arm)) {
            double mean;
            CBI_TRY(mean_of(env, context, arm, cb_space_point(env->space, arm), &mean));
            *best = fmax(*best, mean);
        }
    }
    if (isinf(*best)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "the best reward is unsupported where there are no "
                        "arms to try; give the environment a `best` callback");
    }
    return CB_OK;
}

cb_status cb_env_best_reward(const cb_env *env, const double *context, size_t context_dim,
                             double *best) {
    CBI_REQUIRE(env);
    CBI_REQUIRE(best);
    CBI_TRY(cbi_check_dim("context_dim", context_dim, env->space->shape.context_dim));
    CBI_TRY(cbi_check_values("context", context, context_dim));
    double value;
    if (env->best) {
        value = env->best(env->user, context);
        CBI_TRY(cbi_check_value("the environment's best reward", value));
    } else {
        CBI_TRY(best_of_arms(env, context, &value));
    }
    *best = value;
    return CB_OK;
}
