/* The hyperparameters of the models' prior, and how evidence moves it. */
#ifndef CBI_PUBLISHED_ADAPTER_HYPERPARAMETERS_H
#define CBI_PUBLISHED_ADAPTER_HYPERPARAMETERS_H

#include "features/scaler.h"
#include "published/adapter/evidence.h"
#include "published/search/exploration.h"

typedef struct cbi_hyperparameters {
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
} cbi_hyperparameters;

/* What the evidence was drawn from. */
typedef struct cbi_window_stats {
    double samples, models;
    double lowest, highest; /* rewards, in the host's units */
    const cbi_scaler *columns;
} cbi_window_stats;

/* Release it even after a failure. */
cb_status cbi_hyperparameters_init(cbi_hyperparameters *prior, const cbi_model_settings *settings,
                                   const cb_options *options);
void cbi_hyperparameters_release(cbi_hyperparameters *prior);

/* After a change: the variances and columns that had faded get another chance. */
void cbi_hyperparameters_restart(cbi_hyperparameters *prior, size_t context_dim);

/* Sets the kernels, with a variance of 1, and lambda. Rewards are then to be counted in the
 * deviation of the noise. `varying` counts context columns. */
void cbi_hyperparameters_describe(const cbi_hyperparameters *prior, size_t varying,
                                  cbi_model_settings *settings);
double cbi_hyperparameters_deviation(const cbi_hyperparameters *prior);

/* One step towards the most likely prior, from evidence about the one described. */
void cbi_hyperparameters_revise(cbi_hyperparameters *prior, const cbi_evidence *evidence,
                                const cbi_window_stats *stats);

/* After so many remembered rounds. */
cbi_uncertainty cbi_hyperparameters_uncertainty(const cbi_hyperparameters *prior, double rounds);

void cbi_hyperparameters_transfer(cbi_archive *archive, cbi_hyperparameters *prior,
                                  size_t context_dim);

#endif
