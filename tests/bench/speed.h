/* The parts of the speed benchmark. Each prints its own lines. */
#ifndef TESTS_BENCH_SPEED_H
#define TESTS_BENCH_SPEED_H

#include "problems.h"

/* speed_rounds.c: a round beside its baseline. */
void measure_textbook(void);
void measure_growing(void);
void measure_streaming(void);
void measure_bgd(void);
void measure_batches(void);
void measure_threads(void);

/* speed_health.c: what must stay true as streams grow long, wide or odd. */
void measure_latency(void);
void measure_growth(void);
void measure_cliffs(void);
void measure_blas_threads(int default_threads);

/* speed_sizes.c: the memory of the largest calls. */
void measure_sizes(void);

/* speed_soak.c */
void measure_soak(size_t rounds);

#endif
