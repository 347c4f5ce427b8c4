/* A small model of one arm's samples, fitted only to be measured.
 *
 * It is a ridge on features psi(s), with V = I + sum of weight psi psi' / lambda. For a kernel,
 * psi = L^-1 k_Z(s), where L L' = K_ZZ on a few landmarks Z. */
#ifndef CBI_PUBLISHED_ADAPTER_LANDMARK_FIT_H
#define CBI_PUBLISHED_ADAPTER_LANDMARK_FIT_H

#include "published/model/model.h"

typedef struct cbi_landmark_fit {
    bool linear; /* psi is a linear model's own features, with no landmarks */
    size_t size;
    cbi_matrix inverse; /* V^-1, both halves */
    double *weights;    /* of psi */

    /* Sums over the samples, by weight, where e is the reward less its fit. */
    double mass, errors, squared_errors; /* of 1, e and e^2 */
    double *features;                    /* of psi */
    double highest;                      /* fit, among the landmarks or a few samples */

    /* Of a kernel's fit. */
    cbi_atoms atoms;      /* Z */
    cbi_matrix landmarks; /* the contexts again, a row each */
    cbi_matrix whitener;  /* L^-1 */
} cbi_landmark_fit;

/* The fit lives in the arena. False if rounding spoils the fit. */
size_t cbi_landmark_fit_workspace(const cbi_model_settings *settings, size_t rank);
bool cbi_landmark_fit_make(cbi_landmark_fit *fit, const cbi_model_settings *settings,
                           cbi_matrix samples, size_t rank, cbi_arena *arena);

/* out = matrix x, where both have finite padding and one of them zero. */
void cbi_matrix_apply(cbi_matrix matrix, const double *x, double *out);

#endif
