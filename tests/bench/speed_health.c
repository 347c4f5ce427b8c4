#include <cblas.h>
#include <math.h>
#include <stdio.h>

#include "speed.h"

enum { TIMED_ROUNDS = 40000 };

#define FIXED "adapt=off lambda=1 beta=0.5 mu=0.001 history=1024 "

static void time_calls(const char *work, smooth_problem problem) {
    player model = player_create(smooth_env(&problem), "auto", "");
    double *choices = scratch_array(double, TIMED_ROUNDS), longest_learn = 0;
    for (size_t i = 0; i < TIMED_ROUNDS; i++) {
        player_next_context(&model);
        double start = wall_seconds();
        must(cb_policy_choose(model.policy, model.context, model.context_dim, model.decision));
        double chosen = wall_seconds();
        player_learn(&model);
        choices[i] = chosen - start;
        longest_learn = fmax(longest_learn, wall_seconds() - chosen);
    }
    const double *steady = choices + TIMED_ROUNDS / 2;
    double median = median_of(steady, TIMED_ROUNDS / 2);
    report(work, quantile_of(steady, TIMED_ROUNDS / 2, 0.99) / median, AT_MOST, 5,
           "median %.1f us, 99.9th percentile %.1f; longest choice %.0f us, learn %.1f ms",
           1e6 * median, 1e6 * quantile_of(steady, TIMED_ROUNDS / 2, 0.999),
           1e6 * quantile_of(choices, TIMED_ROUNDS, 1), 1e3 * longest_learn);
    g_free(choices);
    player_destroy(&model);
}

void measure_latency(void) {
    time_calls("99th percentile over median, auto, 10 arms",
               (smooth_problem){.context_dim = 16, .choices = 10, .unrelated = true});
    time_calls("99th percentile over median, auto, 100 actions",
               (smooth_problem){.context_dim = 4, .choices = 100});
}

typedef struct trial {
    smooth_problem problem;
    size_t atoms; /* of each model */
    double bandwidth;
} trial;

static player start_trial(trial *size) {
    char options[256];
    (void)g_snprintf(options, sizeof options,
                     FIXED "max_dictionary=%zu bandwidth=%g action_bandwidth=0.25", size->atoms,
                     size->bandwidth);
    player model = player_create(smooth_env(&size->problem), "ekucb", options);
    player_fill(&model, size->atoms * (size->problem.unrelated ? size->problem.choices : 1));
    return model;
}

/* A tenfold size, and the exponent of the time between the two. Memory is slower as models leave
 * each cache, so the order is allowed a third more. */
static void time_growth(const char *work, trial small, trial large, double order) {
    player models[] = {start_trial(&small), start_trial(&large)};
    contender both[] = {{run_player, &models[0], 0}, {run_player, &models[1], 0}};
    race(both, 2, cpu_seconds);
    report(work, log10(both[1].seconds / both[0].seconds), AT_MOST, order + 0.33,
           "%.0f to %.0f us, %.1f to %.1f MB", 1e6 * both[0].seconds, 1e6 * both[1].seconds,
           1e-6 * (double)cb_policy_memory(models[0].policy),
           1e-6 * (double)cb_policy_memory(models[1].policy));
    player_destroy(&models[0]);
    player_destroy(&models[1]);
}

static size_t run_defaults(void *user) {
    size_t rounds = 3000;
    player model = player_create(smooth_env(user), "auto", "");
    player_play(&model, rounds);
    player_destroy(&model);
    return rounds;
}

/* Whole runs, in which the columns also set the atoms and the cost of refits. */
static void time_growth_of_defaults(void) {
    smooth_problem narrow = {50, 20, true, 0, 0}, wide = {500, 20, true, 0, 0};
    contender both[] = {{run_defaults, &narrow, 0}, {run_defaults, &wide, 0}};
    race(both, 2, cpu_seconds);
    report("exponent in columns, auto, 50 to 500", log10(both[1].seconds / both[0].seconds),
           AT_MOST, 1.08, "%.0f to %.0f us", 1e6 * both[0].seconds, 1e6 * both[1].seconds);
}

void measure_growth(void) {
    time_growth_of_defaults();
    time_growth("exponent in columns, fixed atoms, 64 to 640",
                (trial){{64, 10, true, 0, 0}, 128, 4}, (trial){{640, 10, true, 0, 0}, 128, 12}, 1);
    time_growth("exponent in arms, 10 to 100", (trial){{8, 10, true, 0, 0}, 128, 1},
                (trial){{8, 100, true, 0, 0}, 128, 1}, 1);
    time_growth("exponent in actions, 1000 to 10,000", (trial){{2, 1000, false, 0, 0}, 256, 0.25},
                (trial){{2, 10000, false, 0, 0}, 256, 0.25}, 1);
    time_growth("exponent in atoms, 256 to 2560", (trial){{4, 10, false, 0, 0}, 256, 0.3},
                (trial){{4, 10, false, 0, 0}, 2560, 0.3}, 2);
}

/* The sweep passes through every exponent down to underflow. With beta = 100 all ten widths are
 * needed at any bandwidth, so that the work stays the same and only the numbers differ. */
void measure_cliffs(void) {
    const double bandwidths[] = {0.5, 0.1, 0.03, 0.01, 0.003, 0.001};
    double usual = 0, worst = 0, worst_bandwidth = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(bandwidths); i++) {
        smooth_problem problem = {.context_dim = 3, .choices = 10, .unrelated = true};
        g_autofree char *options = g_strdup_printf(
            FIXED "beta=100 max_dictionary=64 history=0 kernel=matern32 bandwidth=%g",
            bandwidths[i]);
        player model = player_create(smooth_env(&problem), "ekucb", options);
        player_fill(&model, 640);
        contender alone = {run_player, &model, 0};
        race(&alone, 1, cpu_seconds);
        usual = i == 0 ? alone.seconds : usual;
        if (alone.seconds > worst) {
            worst = alone.seconds;
            worst_bandwidth = bandwidths[i];
        }
        player_destroy(&model);
    }
    report("slowest narrow kernel, over a wide one", worst / usual, AT_MOST, 1.5,
           "%.1f us at bandwidth %g, against %.1f", 1e6 * worst, worst_bandwidth, 1e6 * usual);
}

typedef struct whole_run {
    const char *algorithm, *options;
    int threads;
} whole_run;

static size_t run_from_start(void *user) {
    const whole_run *run = user;
    size_t rounds = 4000;
    smooth_problem problem = {.context_dim = 32, .choices = 6, .unrelated = true};
    openblas_set_num_threads(run->threads);
    player model = player_create(smooth_env(&problem), run->algorithm, run->options);
    player_play(&model, rounds);
    player_destroy(&model);
    openblas_set_num_threads(1);
    return rounds;
}

/* From the first round on, since only refits and forgetting call BLAS. */
void measure_blas_threads(int default_threads) {
    const whole_run runs[] = {{"auto", "", 1}, {"linucb", "", 1}, {"auto", "forget=0.998", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        whole_run one = runs[i], many = runs[i];
        many.threads = default_threads;
        contender both[] = {{run_from_start, &many, 0}, {run_from_start, &one, 0}};
        race(both, 2, wall_seconds);
        g_autofree char *work = g_strdup_printf("%d BLAS threads over one, %s %s", default_threads,
                                                one.algorithm, one.options);
        report(work, both[0].seconds / both[1].seconds, AT_MOST, 1.05, "%.1f against %.1f us",
               1e6 * both[0].seconds, 1e6 * both[1].seconds);
    }
}
