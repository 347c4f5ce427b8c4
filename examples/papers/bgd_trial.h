/* What the reproductions of Corcoran, Pareek, Yang and Ravikumar's paper share. */
#ifndef PAPERS_BGD_TRIAL_H
#define PAPERS_BGD_TRIAL_H

#include "papers/outputs.h"

#define DOMAIN_COUNT 2
extern const char *const domains[DOMAIN_COUNT];

/* The paper's four methods, where the defaults do not already give its settings. */
#define S_BGD "adapt=off features=raw"
#define RF_BGD "adapt=off"
#define S_LINUCB "adapt=off sharing=off features=raw beta=1"
#define RF_LINUCB "adapt=off sharing=off features=fourier feature_scale=1 beta=1"

typedef struct trial {
    const char *env_name, *env_options;
    const char *algorithm, *options;
    size_t intervals; /* a side, for an algorithm that plays a grid; 0 plays the box */
    size_t rounds, marks;
    size_t test_contexts; /* 0 for 1000 */
} trial;

/* Fills `losses` with the test loss at each of the marks, which are evenly spaced. That is the
 * mean noiseless loss of cb_policy_exploit on fresh contexts, and infinite once a policy has
 * diverged. Returns the CPU seconds of a round. */
double run_trial(const trial *plan, size_t seed, double *losses);

/* The median over seeds 1 to `seeds` of the last test loss. */
double median_loss(trial plan, size_t seeds);

/* The test loss of least squares on the best actions themselves, in planar or soccer, with so many
 * Fourier features, or for 0 with the raw state. */
double supervised_floor(const char *domain, size_t feature_count, size_t seed);

#endif
