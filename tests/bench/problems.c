#include "problems.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "core/random.h"

enum { TRIALS = 9, MOST_CONTENDERS = 4 };

static void smooth_context(void *user, uint64_t draw, double *context) {
    smooth_problem *problem = user;
    cbi_random random = {draw};
    double shift = problem->drift * (double)problem->round++;
    for (size_t j = 0; j < problem->context_dim; j++) {
        context[j] = shift + cbi_random_uniform(&random);
    }
}

static double smooth_mean(void *user, const double *context, size_t arm, const double *action) {
    const smooth_problem *problem = user;
    double played = action ? action[0] : ((double)arm + 0.5) / (double)problem->choices;
    double gap = played - 0.5 - 0.35 * sin(3 * context[0] + 2 * context[problem->context_dim - 1]);
    return exp(-8 * gap * gap);
}

cb_env *smooth_env(smooth_problem *problem) {
    const double lower = 0, upper = 1;
    cb_space *space = NULL;
    must(problem->unrelated ? cb_space_create_arms(problem->context_dim, problem->choices, &space)
                            : cb_space_create_grid(problem->context_dim, 1, &lower, &upper,
                                                   problem->choices, &space));
    cb_options *options = options_from("noise=0.1");
    cb_env *env = NULL;
    must(cb_env_create_custom(space, options, smooth_context, smooth_mean, NULL, problem, &env));
    cb_options_destroy(options);
    cb_space_destroy(space);
    return env;
}

player player_create(cb_env *env, const char *algorithm, const char *options) {
    const cb_space *space = cb_env_space(env);
    player self = {env, policy_from(algorithm, space, "%s", options),
                   .context_dim = cb_space_context_dim(space)};
    self.context = scratch_array(double, self.context_dim);
    must(cb_decision_create(space, &self.decision));
    return self;
}

void player_destroy(player *self) {
    cb_decision_destroy(self->decision);
    cb_policy_destroy(self->policy);
    cb_env_destroy(self->env);
    g_free(self->context);
}

void player_next_context(player *self) {
    must(cb_env_next_context(self->env, self->context, self->context_dim));
}

double player_learn(player *self) {
    double reward = 0;
    must(cb_env_reward(self->env, self->decision, &reward));
    must(cb_policy_learn(self->policy, self->decision, reward));
    return reward;
}

double player_play(player *self, size_t rounds) {
    double total = 0;
    for (size_t i = 0; i < rounds; i++) {
        player_next_context(self);
        must(cb_policy_choose(self->policy, self->context, self->context_dim, self->decision));
        total += player_learn(self);
    }
    return total / (double)rounds;
}

void player_fill(player *self, size_t atoms) {
    while (cb_policy_dictionary_size(self->policy) < atoms) {
        if (cb_policy_rounds(self->policy) > 100 * atoms) {
            die("the dictionary stopped at %zu of %zu atoms",
                cb_policy_dictionary_size(self->policy), atoms);
        }
        size_t arm = (size_t)cb_policy_rounds(self->policy) * 7919 %
                     cb_space_arm_count(cb_env_space(self->env));
        player_next_context(self);
        must(cb_decision_set_arm(self->decision, self->context, self->context_dim, arm));
        player_learn(self);
    }
    player_play(self, 3000);
}

double wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

size_t run_player(void *user) {
    size_t rounds = 0;
    for (double end = wall_seconds() + 0.02; wall_seconds() < end; rounds += 16) {
        player_play(user, 16);
    }
    return rounds;
}

void race(contender *contenders, size_t count, double (*clock_seconds)(void)) {
    double seconds[MOST_CONTENDERS][TRIALS];
    g_assert(count <= MOST_CONTENDERS);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        for (size_t i = 0; i < count; i++) {
            double start = clock_seconds();
            size_t rounds = contenders[i].run(contenders[i].user);
            seconds[i][trial] = (clock_seconds() - start) / (double)rounds;
        }
    }
    for (size_t i = 0; i < count; i++) {
        contenders[i].seconds = median_of(seconds[i], TRIALS);
    }
}

void report(const char *work, double ratio, target_kind kind, double target, const char *detail,
            ...) {
    bool met = kind == AT_LEAST ? ratio >= target : ratio <= target;
    printf("%-46s %7.2f  %s %-4g %-6s  ", work, ratio, kind == AT_LEAST ? ">=" : "<=", target,
           met ? "met" : "MISSED");
    va_list arguments;
    va_start(arguments, detail);
    vprintf(detail, arguments);
    va_end(arguments);
    printf("\n");
    (void)fflush(stdout);
}
