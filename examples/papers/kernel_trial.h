/* What the reproductions of Zenati et al., "Efficient Kernel UCB for Contextual Bandits", share. */
#ifndef PAPERS_KERNEL_TRIAL_H
#define PAPERS_KERNEL_TRIAL_H

#include "papers/outputs.h"

#define ENV_COUNT 3
extern const char *const env_names[ENV_COUNT];

/* One algorithm on one environment, under adapt=off with the Gaussian kernel. */
typedef struct kernel_trial {
    const char *env_name, *algorithm;
    double bandwidth, lambda;
    double beta; /* cgpucb ignores it */
    double mu;   /* 0 for lambda */
    size_t rounds, marks;
    bool log_marks;
} kernel_trial;

/* Elimination plans for the trial's rounds. Redraws take the first of the published pairs: a
 * threshold of 3, and q = 30. */
cb_policy *trial_policy(const kernel_trial *plan, const cb_space *space, size_t seed);

/* Means over seeds, with their standard errors, at each mark. */
typedef struct curves {
    size_t count;
    double *round;
    spread regret, seconds, dictionary, memory;
} curves;

curves run_seeds(const kernel_trial *plan, size_t first_seed, size_t seeds);
void curves_free(curves *measured);

/* The columns that end a row of a CSV. */
#define CURVE_COLUMNS "rounds,regret,regret_error,seconds,atoms,bytes"
void csv_end_with_mark(csv_file *csv, const curves *measured, size_t mark);

#endif
