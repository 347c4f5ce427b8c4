#include <pthread.h>
#include <stdio.h>

#include "algebra/tiles.h"
#include "algebra/vector.h"
#include "speed.h"
#include "speed_bgd.h"
#include "textbook.h"

enum { BATCH = 256, THREAD_CHOICES = 4000 };

/* The published lambda and beta. A small mu fills the dictionary to its cap. */
#define EKUCB "adapt=off lambda=1 beta=0.5 mu=0.001 history=2048 "
#define CHESSBOARD_256 EKUCB "max_dictionary=256 bandwidth=0.07 action_bandwidth=0.1"
#define SMOOTH_256 EKUCB "max_dictionary=256 bandwidth=0.25 action_bandwidth=0.25"
#define GROWING "adapt=off lambda=1 beta=0.5 mu=1 gamma=1 bandwidth=0.45 action_bandwidth=0.3 "
#define SMOOTH_1024 EKUCB "max_dictionary=1024 bandwidth=0.1 action_bandwidth=0.25"

static size_t run_textbook(void *user) {
    size_t rounds = 0;
    for (double end = wall_seconds() + 0.02; wall_seconds() < end; rounds += 4) {
        textbook_play(user, 4);
    }
    return rounds;
}

static void race_textbook(const char *name, cb_env *env, const char *options, double target) {
    player ours = player_create(env, "ekucb", options);
    player_fill(&ours, 256);
    textbook *theirs = textbook_create(&ours);
    contender both[] = {{run_player, &ours, 0}, {run_textbook, theirs, 0}};
    race(both, 2, cpu_seconds);
    char work[64];
    (void)snprintf(work, sizeof work, "ekucb over the textbook, %s, %zu", name,
                   cb_space_arm_count(cb_env_space(env)));
    report(work, both[1].seconds / both[0].seconds, AT_LEAST, target, "%.1f against %.0f us",
           1e6 * both[0].seconds, 1e6 * both[1].seconds);
    textbook_destroy(theirs);
    player_destroy(&ours);
}

void measure_textbook(void) {
    const size_t actions[] = {10, 100, 1000};
    const double targets[] = {5, 20, 50};
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        smooth_problem problem = {.context_dim = 2, .choices = actions[i]};
        race_textbook("smooth", smooth_env(&problem), SMOOTH_256, targets[i]);
        race_textbook("chessboard", env_from("chessboard", "actions=%zu", actions[i]),
                      CHESSBOARD_256, targets[i]);
    }
}

/* With no caps, so that each new atom reads the whole history. Those rounds are few and long, so
 * the ratio is of means. The textbook has the last atoms, and plays on after each seed. */
static void race_while_growing(size_t actions, double target) {
    enum { SEEDS = 5, EARLIER = 8000, TIMED = 2000, ALL = SEEDS * TIMED };
    double *seconds = scratch_array(double, ALL), ratios[SEEDS], atoms[2] = {0}, theirs = 0;
    for (size_t seed = 0; seed < SEEDS; seed++) {
        smooth_problem problem = {.context_dim = 3, .choices = actions};
        g_autofree char *options = g_strdup_printf(GROWING "seed=%zu", seed);
        player ours = player_create(smooth_env(&problem), "ekucb", options);
        player_play(&ours, EARLIER);
        atoms[0] += (double)cb_policy_dictionary_size(ours.policy) / SEEDS;
        for (size_t i = 0; i < TIMED; i++) {
            double start = wall_seconds();
            player_play(&ours, 1);
            seconds[seed * TIMED + i] = wall_seconds() - start;
        }
        atoms[1] += (double)cb_policy_dictionary_size(ours.policy) / SEEDS;
        contender baseline = {run_textbook, textbook_create(&ours), 0};
        race(&baseline, 1, wall_seconds);
        theirs += baseline.seconds / SEEDS;
        ratios[seed] = baseline.seconds / mean_of(seconds + seed * TIMED, TIMED);
        textbook_destroy(baseline.user);
        player_destroy(&ours);
    }
    g_autofree char *work = g_strdup_printf("growing ekucb over the textbook, %zu", actions);
    report(work, median_of(ratios, SEEDS), AT_LEAST, target,
           "%.0f against %.0f us; median %.0f, 99.9th percentile %.0f; %.0f to %.0f atoms",
           1e6 * mean_of(seconds, ALL), 1e6 * theirs, 1e6 * median_of(seconds, ALL),
           1e6 * quantile_of(seconds, ALL, 0.999), atoms[0], atoms[1]);
    g_free(seconds);
}

void measure_growing(void) {
    race_while_growing(10, 4);
    race_while_growing(100, 20);
}

typedef struct triangles {
    cbi_array read, rewritten;
    double total;
} triangles;

/* A round must read W, and read and write T. */
static size_t run_stream(void *user) {
    triangles *memory = user;
    size_t cells = memory->read.capacity, rounds = 100;
    for (size_t i = 0; i < rounds; i++) {
        memory->total += cbi_vector()->dot(memory->read.data, memory->read.data, cells);
        cbi_vector()->add_scaled(memory->rewritten.data, 1, memory->rewritten.data, cells);
    }
    return rounds;
}

void measure_streaming(void) {
    smooth_problem problem = {.context_dim = 2, .choices = 10};
    player ours = player_create(smooth_env(&problem), "ekucb", SMOOTH_1024);
    player_fill(&ours, 1024);
    triangles memory = {0};
    must(cbi_array_reserve(&memory.read, cbi_cell_count(1024)));
    must(cbi_array_reserve(&memory.rewritten, cbi_cell_count(1024)));
    contender both[] = {{run_player, &ours, 0}, {run_stream, &memory, 0}};
    race(both, 2, cpu_seconds);
    report("ekucb, 1024 atoms, over streaming them", both[0].seconds / both[1].seconds, AT_MOST, 2,
           "%.0f against %.0f us", 1e6 * both[0].seconds, 1e6 * both[1].seconds);
    cbi_array_release(&memory.read);
    cbi_array_release(&memory.rewritten);
    player_destroy(&ours);
}

void measure_bgd(void) {
    for (size_t features = 100; features <= 1000; features *= 10) {
        bgd_times times = time_bgd(features);
        g_autofree char *work = g_strdup_printf("bgd over a plain loop, d = %zu", features);
        report(work, times.plain / times.ours, AT_LEAST, 5, "%.2f against %.2f us",
               1e6 * times.ours, 1e6 * times.plain);
    }
}

typedef struct batch {
    player *model;
    double *contexts;
    cb_decision *decisions[BATCH];
} batch;

static size_t run_singles(void *user) {
    batch *work = user;
    size_t dim = work->model->context_dim;
    for (size_t i = 0; i < BATCH; i++) {
        must(cb_policy_choose(work->model->policy, work->contexts + i * dim, dim,
                              work->decisions[i]));
    }
    return BATCH;
}

static size_t run_batch(void *user) {
    batch *work = user;
    must(cb_policy_choose_batch(work->model->policy, work->contexts, work->model->context_dim,
                                work->decisions, BATCH));
    return BATCH;
}

static batch batch_create(player *model) {
    batch work = {model, scratch_array(double, BATCH * model->context_dim), {0}};
    for (size_t i = 0; i < BATCH; i++) {
        must(cb_env_next_context(model->env, work.contexts + i * model->context_dim,
                                 model->context_dim));
        must(cb_decision_create(cb_env_space(model->env), &work.decisions[i]));
    }
    return work;
}

static void batch_destroy(batch *work) {
    for (size_t i = 0; i < BATCH; i++) {
        cb_decision_destroy(work->decisions[i]);
    }
    g_free(work->contexts);
}

/* Call by call in turn, for a few seconds. With few calls the 99.9th percentile is the longest. */
static void race_batch(const char *name, smooth_problem problem, const char *options, size_t atoms,
                       double target) {
    enum { MOST_CALLS = 1000 };
    player model = player_create(smooth_env(&problem), "ekucb", options);
    player_fill(&model, atoms);
    batch work = batch_create(&model);
    double together[MOST_CALLS], singly[MOST_CALLS];
    size_t calls = 0;
    for (double end = wall_seconds() + 3; calls < MOST_CALLS && wall_seconds() < end; calls++) {
        double start = wall_seconds();
        run_batch(&work);
        double middle = wall_seconds();
        run_singles(&work);
        together[calls] = 1e6 * (middle - start) / BATCH;
        singly[calls] = 1e6 * (wall_seconds() - middle) / BATCH;
    }
    report(
        name, median_of(singly, calls) / median_of(together, calls), AT_LEAST, target,
        "median %.1f against %.1f us a choice; 99.9th percentile of %zu calls, %.1f against %.1f",
        median_of(together, calls), median_of(singly, calls), calls,
        quantile_of(together, calls, 0.999), quantile_of(singly, calls, 0.999));
    batch_destroy(&work);
    player_destroy(&model);
}

void measure_batches(void) {
    for (size_t actions = 10; actions <= 100; actions *= 10) {
        smooth_problem problem = {.context_dim = 2, .choices = actions};
        g_autofree char *small =
            g_strdup_printf("256 choices in a call, 256 atoms, %zu actions", actions);
        g_autofree char *large =
            g_strdup_printf("256 choices in a call, 1024 atoms, %zu actions", actions);
        race_batch(small, problem, SMOOTH_256, 256, 1);
        race_batch(large, problem, SMOOTH_1024, 1024, 1);
    }
    race_batch("256 choices in a call, 4 arms of 1024 atoms",
               (smooth_problem){.context_dim = 4, .choices = 4, .unrelated = true},
               EKUCB "max_dictionary=1024 bandwidth=0.25", 4096, 3);
}

static void *choose_many(void *user) {
    batch *work = user;
    size_t dim = work->model->context_dim;
    for (size_t i = 0; i < THREAD_CHOICES; i++) {
        must(cb_policy_choose(work->model->policy, work->contexts + i % BATCH * dim, dim,
                              work->decisions[0]));
    }
    return NULL;
}

static size_t run_one_thread(void *user) {
    choose_many(user);
    return THREAD_CHOICES;
}

static size_t run_two_threads(void *user) {
    batch *works = user;
    pthread_t other;
    if (pthread_create(&other, NULL, choose_many, &works[1]) != 0) {
        die("cannot start a thread");
    }
    choose_many(&works[0]);
    pthread_join(other, NULL);
    return 2 * THREAD_CHOICES;
}

void measure_threads(void) {
    player model = player_create(env_from("chessboard", "actions=10"), "ekucb", CHESSBOARD_256);
    player_fill(&model, 256);
    batch works[] = {batch_create(&model), batch_create(&model)};
    contender both[] = {{run_two_threads, works, 0}, {run_one_thread, works, 0}};
    race(both, 2, wall_seconds);
    report("two threads choosing, over one", both[1].seconds / both[0].seconds, AT_LEAST, 1.8,
           "%.1f against %.1f us a choice", 1e6 * both[0].seconds, 1e6 * both[1].seconds);
    batch_destroy(&works[0]);
    batch_destroy(&works[1]);
    player_destroy(&model);
}
