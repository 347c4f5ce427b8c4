/* A small model of one arm's samples, fitted only to be measured.
 *
 * It is a ridge on features psi(s), with V = I + sum of weight psi psi' / lambda. For a kernel,
 * psi = L^-1 k_Z(s), where L L' = K_ZZ on a few landmarks Z. */
#ifndef CBI_TUNE_PROBE_H
#define CBI_TUNE_PROBE_H

#include "algebra/dense.h"
#include "model/settings.h"

typedef struct cbi_probe {
    bool linear; /* psi is a linear model's own features, with no landmarks */
    size_t size;
    cbi_matrix inverse; /* V^-1, both halves */
    double *weights;    /* of psi */

    /* Sums over the samples, by weight, where e is the reward less its fit. */
    double mass, errors, squared_errors; /* of 1, e and e^2 */
    double *features;                    /* of psi */
    double highest;                      /* fit, among the landmarks or a few samples */

    /* Of a kernel's probe. */
    cbi_cloud contexts, actions; /* Z */
    cbi_matrix landmarks;        /* the contexts again, a row each */
    cbi_matrix whitener;         /* L^-1 */
} cbi_probe;

static inline bool cbi_has_raw_features(const cbi_model_settings *settings) {
    return settings->kind == CBI_MODEL_LINEAR && settings->fourier.count == 0;
}

/* The probe lives in the workspace, which is moved past it. False if rounding spoils the fit. */
size_t cbi_probe_workspace(const cbi_model_settings *settings, size_t rank);
bool cbi_probe_fit(cbi_probe *probe, const cbi_model_settings *settings, cbi_matrix samples,
                   size_t rank, double **workspace);

/* out = matrix x, where both have finite padding and one of them zero. */
void cbi_probe_multiply(cbi_matrix matrix, const double *x, double *out);

#endif
