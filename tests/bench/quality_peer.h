/* Vowpal Wabbit on a table, through its Python module. */
#ifndef BENCH_QUALITY_PEER_H
#define BENCH_QUALITY_PEER_H

#include <stdbool.h>

#include "quality_stream.h"

typedef struct peer_result {
    outcome plain, tuned; /* its defaults; the best in hindsight of a grid of settings */
    char settings[256];   /* of the best */
} peer_result;

/* False if that Python cannot be run, or lacks the module. */
bool peer_play(const char *python, const bandit_stream *table, peer_result *result);

#endif
