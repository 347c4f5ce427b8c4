/* The prior that the tuner believes in, and how evidence moves it. */
#ifndef CBI_TUNE_BELIEF_H
#define CBI_TUNE_BELIEF_H

#include "features/scaler.h"
#include "tune/evidence.h"

typedef struct cbi_belief {
    /* Variances are in squared units of reward, and lengths in typical norms of a scaled context
     * or action. A variance that the kind of model lacks is 0. */
    double values[CBI_PARAMETER_COUNT];
    bool frozen[CBI_PARAMETER_COUNT];

    double unit;  /* of reward, in the host's units */
    double mean;  /* reward before any data, in the host's units */
    double reach; /* how far above that the highest fitted reward lies, in units */

    double repeats; /* samples to a degree of freedom */

    bool weighs_columns;
    cbi_array weights; /* each context column's squared relevance; those that vary average 1 */
} cbi_belief;

/* What the evidence was drawn from. */
typedef struct cbi_witness {
    double samples, models;
    double lowest, highest; /* rewards, in the host's units */
    const cbi_scaler *columns;
} cbi_witness;

/* Release it even after a failure. */
cb_status cbi_belief_init(cbi_belief *belief, const cbi_model_settings *settings,
                          const cb_options *options);
void cbi_belief_release(cbi_belief *belief);

/* Sets the kernels, with a variance of 1, and lambda. Rewards are then to be counted in the
 * deviation of the noise. `varying` counts context columns. */
void cbi_belief_describe(const cbi_belief *belief, size_t varying, cbi_model_settings *settings);
double cbi_belief_deviation(const cbi_belief *belief);

/* One step towards the most likely prior, from evidence about the one described. */
void cbi_belief_revise(cbi_belief *belief, const cbi_evidence *evidence,
                       const cbi_witness *witness);

/* How to explore: the mean that the models start from, in the host's units, and how many
 * deviations of the posterior to add after so many rounds. */
double cbi_belief_hope(const cbi_belief *belief);
double cbi_belief_beta(const cbi_belief *belief, double rounds);

void cbi_belief_transfer(cbi_archive *archive, cbi_belief *belief, size_t context_dim);

#endif
