/* The figures of docs/results.md for continuous actions. Run it with OPENBLAS_NUM_THREADS=1. */
#include <math.h>
#include <stdio.h>

#include "support/support.h"

enum { MOST_COLUMNS = 4, TIMED_ROUNDS = 20000 };

/* Below the controller's ordinary rewards, and above its unstable ones. */
static const double UNSTABLE = -500;

typedef struct trial {
    const char *env, *algorithm;
    size_t rounds;
    bool as_box; /* a price space's bounds, with no payoff */
} trial;

typedef struct outcome {
    double regret, unstable, microseconds; /* the first and last are means a round */
} outcome;

static outcome play(const trial *plan, size_t seed) {
    cb_env *env = env_from(plan->env, "seed=%zu", seed);
    const cb_space *space = cb_env_space(env);
    size_t dim = cb_space_context_dim(space);
    cb_space *box = NULL;
    if (plan->as_box) {
        must(cb_space_create_box(dim, 1, cb_space_lower(space), cb_space_upper(space), &box));
    }
    cb_policy *policy = policy_from(plan->algorithm, box ? box : space, "seed=%zu", seed);
    cb_decision *decision = NULL;
    must(cb_decision_create(cb_policy_space(policy), &decision));
    outcome sum = {0};
    double context[MOST_COLUMNS], reward = 0, mean = 0, best = 0, begun = cpu_seconds();
    for (size_t round = 0; round < plan->rounds; round++) {
        must(cb_env_next_context(env, context, dim));
        must(cb_policy_choose(policy, context, dim, decision));
        must(cb_env_reward(env, decision, &reward));
        must(cb_policy_learn(policy, decision, reward));
        must(cb_env_mean_reward(env, decision, &mean));
        must(cb_env_best_reward(env, context, dim, &best));
        sum.regret += (best - mean) / (double)plan->rounds;
        sum.unstable += mean < UNSTABLE;
    }
    sum.microseconds = 1e6 * (cpu_seconds() - begun) / (double)plan->rounds;
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(box);
    cb_env_destroy(env);
    return sum;
}

static void report(const trial *plan, size_t seeds) {
    outcome mean = {0};
    for (size_t seed = 0; seed < seeds; seed++) {
        outcome one = play(plan, seed);
        mean.regret += one.regret / (double)seeds;
        mean.unstable += one.unstable / (double)seeds;
        mean.microseconds += one.microseconds / (double)seeds;
    }
    printf("%-10s %-8s %-5s %5zu rounds: regret %-8.3g %6.1f unstable %7.1f us\n", plan->env,
           plan->as_box ? "as a box" : "", plan->algorithm, plan->rounds, mean.regret,
           mean.unstable, mean.microseconds);
    (void)fflush(stdout);
}

/* A round of `auto` on the market's contexts: with a price, or with two arms that stand for two.
 * Refits are included, and so is drawing the context. */
static double time_market(bool as_arms) {
    static const double prices[] = {20, 35};
    cb_env *env = env_from("market", "seed=0");
    cb_space *arms = NULL;
    cb_decision *decision = NULL, *priced = NULL;
    must(cb_space_create_arms(MOST_COLUMNS, 2, &arms));
    cb_policy *policy = policy_from("auto", as_arms ? arms : cb_env_space(env), "seed=0");
    must(cb_decision_create(cb_policy_space(policy), &decision));
    must(cb_decision_create(cb_env_space(env), &priced));
    double context[MOST_COLUMNS], reward = 0, begun = cpu_seconds();
    for (size_t round = 0; round < TIMED_ROUNDS; round++) {
        must(cb_env_next_context(env, context, MOST_COLUMNS));
        must(cb_policy_choose(policy, context, MOST_COLUMNS, decision));
        const double *price =
            as_arms ? &prices[cb_decision_arm(decision)] : cb_decision_action(decision);
        must(cb_decision_set_action(priced, context, MOST_COLUMNS, price, 1));
        must(cb_env_reward(env, priced, &reward));
        must(cb_policy_learn(policy, decision, reward));
    }
    double seconds = cpu_seconds() - begun;
    cb_decision_destroy(priced);
    cb_decision_destroy(decision);
    cb_policy_destroy(policy);
    cb_space_destroy(arms);
    cb_env_destroy(env);
    return 1e6 * seconds / TIMED_ROUNDS;
}

int main(int argc, char **argv) {
    static const trial boxes[] = {
        {"market", NULL, 10000, true}, {"two_peaks", NULL, 3000, false},
        {"planar", NULL, 3000, false}, {"soccer", NULL, 3000, false},
        {"reach", NULL, 3000, false},  {"controller", NULL, 3000, false},
    };
    static const char *const algorithms[] = {"auto", "nbgd", "ekucb"};
    size_t seeds = 5;
    const flag flags[] = {{"seeds", "N", "Runs to average", .count = &seeds}, {0}};
    parse_flags(argc, argv, "Regret and time a round with continuous actions.", flags);
    report(&(trial){"market", "auto", boxes[0].rounds, false}, seeds);
    for (size_t i = 0; i < G_N_ELEMENTS(boxes); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(algorithms); j++) {
            report(&(trial){boxes[i].env, algorithms[j], boxes[i].rounds, boxes[i].as_box}, seeds);
        }
    }
    double of_price = time_market(false), of_arms = time_market(true);
    printf("a price round takes %.1f us, and one of two arms %.1f\n", of_price, of_arms);
    return 0;
}
