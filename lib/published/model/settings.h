/* What the models of one policy have in common, and the samples that they learn from. */
#ifndef CBI_PUBLISHED_MODEL_SETTINGS_H
#define CBI_PUBLISHED_MODEL_SETTINGS_H

#include <math.h>

#include "features/fourier.h"

#define CBI_NO_CAP SIZE_MAX

typedef struct cbi_model_settings {
    const struct cbi_model_ops *ops;
    bool adapts; /* points are scaled, so samples and atoms carry the host's values too */

    /* A point is a context and then an action, which is empty where each arm has its own model.
     * The kernel between points is the product of these two. */
    size_t context_dim, action_dim;
    cbi_kernel context_kernel, action_kernel;
    double lambda;

    /* Linear models. */
    size_t feature_count;
    cbi_fourier fourier; /* empty for raw features */

    /* Nystrom models. */
    bool samples_atoms;   /* otherwise the owner places them */
    bool admits_by_error; /* and admits those that were mispredicted, not by KORS */
    double mu, gamma, epsilon;
    size_t max_atoms;
    size_t history; /* samples that each model keeps */

} cbi_model_settings;

/* A sample is a row of doubles: these fields, the point, and if `adapts` the host's point. */
enum { CBI_SAMPLE_REWARD, CBI_SAMPLE_WEIGHT, CBI_SAMPLE_IS_ATOM, CBI_SAMPLE_POINT };

static inline size_t cbi_point_dim(const cbi_model_settings *settings) {
    return settings->context_dim + settings->action_dim;
}

static inline size_t cbi_sample_width(const cbi_model_settings *settings) {
    return CBI_SAMPLE_POINT + (settings->adapts ? 2 : 1) * cbi_point_dim(settings);
}

/* The size of a reward, for rules whose constants suppose it to be 1. Under adapt=on the models
 * count in deviations of the noise, and the prior gives a reward the variance 1 + 1 / lambda. */
static inline double cbi_reward_unit(const cbi_model_settings *settings) {
    return settings->adapts ? sqrt(1 + 1 / settings->lambda) : 1;
}

/* Whether the model is linear in the columns themselves. */
static inline bool cbi_has_raw_features(const cbi_model_settings *settings) {
    return settings->feature_count > 0 && settings->fourier.count == 0;
}

/* k(s, s) */
double cbi_point_prior(const cbi_model_settings *settings, const double *point);

#endif
