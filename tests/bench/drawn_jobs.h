/* Jobs drawn at random: a space, a context, a shape of the reward and a law of its noise.
 *
 * Every action has a position in [0, 1]. Its score is a shared function of the context, plus a sum
 * of waves along the position whose heights are functions of the context too. Unrelated arms have
 * waves too short for neighbours to be alike. */
#ifndef BENCH_DRAWN_JOBS_H
#define BENCH_DRAWN_JOBS_H

#include <cbandit.h>

enum { DRAWN_COLUMNS = 24, DRAWN_USEFUL = 4, DRAWN_WAVES = 3 };

typedef enum drawn_shape { FLAT, LINEAR, STEPS, CURVES, PRODUCTS, DRAWN_SHAPES } drawn_shape;

/* SALES is the law of a price, and only of that. */
typedef enum drawn_law { NORMAL, CLICKS, RARE_CLICKS, COUNTS, SPEND, TIMES, SALES } drawn_law;

typedef struct drawn_job {
    uint64_t seed;
    cb_space_kind space;
    size_t arms; /* or the plain learners' grid over a range */
    size_t columns, useful, rounds;
    drawn_shape shape;
    drawn_law law;
    double shared, effect; /* the sizes of the two parts of a score */

    /* For the shared function and each wave's height: two directions in the useful columns, each
     * followed by a constant. */
    double directions[1 + DRAWN_WAVES][2][DRAWN_USEFUL + 1];
    double frequencies[DRAWN_WAVES], phases[DRAWN_WAVES];
} drawn_job;

typedef struct drawn_round {
    double context[DRAWN_COLUMNS];
    double heights[1 + DRAWN_WAVES];
    uint64_t luck;
    double best, average; /* mean rewards over the space */
} drawn_round;

drawn_job draw_job(uint64_t seed);

/* The caller frees both. */
char *drawn_description(const drawn_job *job);
cb_space *drawn_space(const drawn_job *job);

static inline double drawn_arm_position(const drawn_job *job, size_t arm) {
    return ((double)arm + 0.5) / (double)job->arms;
}

/* Of an action in a box, or of a price. */
double drawn_position_of(const drawn_job *job, double action);

drawn_round drawn_round_at(const drawn_job *job, size_t index);
double drawn_mean(const drawn_job *job, const drawn_round *round, double position);
double drawn_reward(const drawn_job *job, const drawn_round *round, double position);

#endif
