/* What one would write in an afternoon: a ridge regression for each arm, on some features of the
 * context, and a draw or a bound. They share no code with the library but its random numbers. */
#ifndef BENCH_DRAWN_PLAIN_H
#define BENCH_DRAWN_PLAIN_H

#include <stddef.h>
#include <stdint.h>

typedef enum plain_kind {
    PLAIN_MEANS,   /* no context, and Thompson sampling */
    PLAIN_LINEAR,  /* the columns, and an upper bound */
    PLAIN_GREEDY,  /* the columns, and one round in twenty at random */
    PLAIN_FOURIER, /* the columns and random Fourier features, and an upper bound */
    PLAIN_KINDS
} plain_kind;

extern const char *const plain_names[PLAIN_KINDS];

typedef struct plain_learner plain_learner;

/* For columns of variance 1. */
plain_learner *plain_create(plain_kind kind, size_t columns, size_t arms, uint64_t seed);
void plain_free(plain_learner *self);

size_t plain_choose(plain_learner *self, const double *context);

/* At the context of the last choice. */
void plain_learn(plain_learner *self, size_t arm, double reward);

#endif
