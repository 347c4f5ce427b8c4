/* The streams and the timer that the speed benchmark's parts share. */
#ifndef TESTS_BENCH_PROBLEMS_H
#define TESTS_BENCH_PROBLEMS_H

#include "support/support.h"

/* Contexts are uniform on a unit cube, and the best action is a smooth function of them. */
typedef struct smooth_problem {
    size_t context_dim;
    size_t choices;
    bool unrelated; /* the choices are arms, not points of [0, 1] */
    double drift;   /* how far the cube moves a round; the best action moves with it */
    uint64_t round;
} smooth_problem;

/* The problem must outlive the environment. Its noise has deviation 0.1. */
cb_env *smooth_env(smooth_problem *problem);

/* A policy on an environment, with what playing it needs. It owns them all. */
typedef struct player {
    cb_env *env;
    cb_policy *policy;
    cb_decision *decision;
    double *context;
    size_t context_dim;
} player;

player player_create(cb_env *env, const char *algorithm, const char *options);
void player_destroy(player *self);

void player_next_context(player *self);

/* Learns the decision's round, and returns its reward. */
double player_learn(player *self);

/* Plays whole rounds, and returns their mean reward. */
double player_play(player *self, size_t rounds);

/* Tries the arms in turn until the dictionary has this many atoms, which the policy's own narrow
 * choices might never give it, and then lets it play 3000 rounds. */
void player_fill(player *self, size_t atoms);

/* Something to time. It returns how many rounds it did. */
typedef struct contender {
    size_t (*run)(void *user);
    void *user;
    double seconds; /* a round */
} contender;

/* Runs the contenders in turn several times, and keeps each one's median. Work on one thread is
 * timed by cpu_seconds, and other work by wall_seconds. */
void race(contender *contenders, size_t count, double (*clock_seconds)(void));

/* A contender's run that plays a player for about 20 ms. */
size_t run_player(void *user);

double wall_seconds(void);

/* One line of the report: a ratio, and whether it reaches or stays within the target. */
typedef enum target_kind { AT_LEAST, AT_MOST } target_kind;
void report(const char *work, double ratio, target_kind kind, double target, const char *detail,
            ...) G_GNUC_PRINTF(5, 6);

#endif
