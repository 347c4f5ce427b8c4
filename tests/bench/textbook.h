/* EK-UCB's round as the paper writes it, on OpenBLAS: the kernel between every candidate and every
 * atom by libm's exp, two triangular solves over all candidates, and a rank-one update of a
 * Cholesky factor. Its dictionary is fixed, so unlike ours it pays for no sampler. */
#ifndef TESTS_BENCH_TEXTBOOK_H
#define TESTS_BENCH_TEXTBOOK_H

#include "problems.h"

typedef struct textbook textbook;

/* With the atoms and settings of a player's ekucb: Gaussian kernels, and one action dimension. It
 * plays the player's environment. */
textbook *textbook_create(player *model);
void textbook_destroy(textbook *self);

/* Returns the mean reward. */
double textbook_play(textbook *self, size_t rounds);

#endif
