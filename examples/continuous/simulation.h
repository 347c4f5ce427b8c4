/* What the programs here and in ../records share. A real host has its own of each. */
#ifndef CONTINUOUS_SIMULATION_H
#define CONTINUOUS_SIMULATION_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <cbandit.h>

static inline void must(cb_status status) {
    if (status != CB_OK) {
        fprintf(stderr, "%s\n", cb_last_error());
        exit(EXIT_FAILURE);
    }
}

/* On (0, 1), and the same in every run. */
static inline double uniform(void) {
    static unsigned short state[3] = {1, 2, 3};
    return ((double)nrand48(state) + 0.5) / 0x1p31;
}

static inline double normal(void) {
    double length = sqrt(-2 * log(uniform()));
    return length * cos(2 * M_PI * uniform());
}

#endif
