/* A round of bgd beside a plain loop on libm. */
#ifndef TESTS_BENCH_SPEED_BGD_H
#define TESTS_BENCH_SPEED_BGD_H

#include <stddef.h>

/* CPU seconds for a choice and its update: the least of several trials, taken in turn. */
typedef struct bgd_times {
    double ours, plain;
} bgd_times;

bgd_times time_bgd(size_t feature_count);

#endif
