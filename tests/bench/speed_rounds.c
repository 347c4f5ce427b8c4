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

static void race_batch(const char *name, smooth_problem problem, const char *options,
                       size_t atoms) {
    player model = player_create(smooth_env(&problem), "ekucb", options);
    player_fill(&model, atoms);
    batch work = batch_create(&model);
    contender both[] = {{run_batch, &work, 0}, {run_singles, &work, 0}};
    race(both, 2, cpu_seconds);
    report(name, both[1].seconds / both[0].seconds, AT_LEAST, 3, "%.0f against %.0f us a choice",
           1e6 * both[0].seconds, 1e6 * both[1].seconds);
    batch_destroy(&work);
    player_destroy(&model);
}

void measure_batches(void) {
    race_batch("256 choices in one call, 10 actions",
               (smooth_problem){.context_dim = 2, .choices = 10}, SMOOTH_1024, 1024);
    race_batch("256 choices in one call, 4 arms",
               (smooth_problem){.context_dim = 4, .choices = 4, .unrelated = true},
               EKUCB "max_dictionary=1024 bandwidth=0.25", 4096);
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
