/* What the dictionary costs in regret and saves in time: ekucb beside kucb, and supekucb beside
 * supkucb. Run it with OPENBLAS_NUM_THREADS=1. */
#include <stdio.h>

#include "support/support.h"

#define SETTINGS "adapt=off lambda=1 bandwidth=0.1 beta=0.5"

enum { SHORT_ROUNDS = 1000, MOST_LEVELS = 20 };

typedef struct outcome {
    double regret, seconds;
    size_t atoms, levels;
} outcome;

/* A NULL algorithm plays at random. */
static outcome play(const char *algorithm, const char *env_name, size_t seed, size_t rounds) {
    cb_env *env = env_from(env_name, "seed=%zu", seed);
    cb_policy *policy =
        algorithm ? policy_from(algorithm, cb_env_space(env), SETTINGS " seed=%zu", seed) : NULL;
    score result = play_game(policy, &(game){.env = env, .rounds = rounds, .label = algorithm});
    outcome played = {result.total_regret, result.total_seconds, cb_policy_dictionary_size(policy),
                      0};
    for (size_t level = 0; level < MOST_LEVELS; level++) {
        played.levels += cb_policy_level_rounds(policy, level) > 0;
    }
    score_free(&result);
    cb_policy_destroy(policy);
    cb_env_destroy(env);
    return played;
}

static void compare_short_runs(const char *env_name, size_t seeds) {
    g_autofree double *exact = scratch_array(double, seeds);
    g_autofree double *sparse = scratch_array(double, seeds);
    for (size_t seed = 0; seed < seeds; seed++) {
        exact[seed] = play("kucb", env_name, seed, SHORT_ROUNDS).regret;
        sparse[seed] = play("ekucb", env_name, seed, SHORT_ROUNDS).regret;
    }
    printf(
        "  %zu seeds of %d rounds: regret of kucb %.1f (%.1f), of ekucb %.1f (%.1f), ratio %.2f\n",
        seeds, SHORT_ROUNDS, mean_of(exact, seeds), standard_error_of(exact, seeds),
        mean_of(sparse, seeds), standard_error_of(sparse, seeds),
        mean_of(sparse, seeds) / mean_of(exact, seeds));
}

static void compare_long_runs(const char *env_name, const char *const pair[2], size_t rounds) {
    double random_regret = play(NULL, env_name, 0, rounds).regret;
    outcome played[2];
    for (size_t i = 0; i < 2; i++) {
        played[i] = play(pair[i], env_name, 0, rounds);
        printf("  %-8s %zu rounds: regret %.0f, %.3f of random play's; %.3f s; %zu atoms; "
               "%zu levels\n",
               pair[i], rounds, played[i].regret, played[i].regret / random_regret,
               played[i].seconds, played[i].atoms, played[i].levels);
    }
    printf("  %s has %.2f times the regret, in 1/%.0f of the time\n", pair[1],
           played[1].regret / played[0].regret, played[0].seconds / played[1].seconds);
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    static const char *const env_names[] = {"chessboard", "step_diagonal"};
    size_t seeds = 20, rounds = 10000;
    const flag flags[] = {
        {"seeds", "N", "Short runs to average", .count = &seeds},
        {"rounds", "N", "Rounds of the long runs", .count = &rounds},
        {0},
    };
    parse_flags(argc, argv, "Nystrom models beside exact ones, with " SETTINGS ".", flags);
    for (size_t i = 0; i < G_N_ELEMENTS(env_names); i++) {
        printf("%s\n", env_names[i]);
        compare_short_runs(env_names[i], seeds);
        compare_long_runs(env_names[i], (const char *[]){"supkucb", "supekucb"}, rounds);
        compare_long_runs(env_names[i], (const char *[]){"kucb", "ekucb"}, rounds);
    }
    return 0;
}
