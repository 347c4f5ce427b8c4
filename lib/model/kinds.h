/* What each kind of model does in its own way. model.c is their driver. */
#ifndef CBI_MODEL_KINDS_H
#define CBI_MODEL_KINDS_H

#include "model/model.h"

/* The number of features of a point, once the settings have their Fourier features or none. */
size_t cbi_linear_feature_count(const cbi_model_settings *settings);
void cbi_linear_features(const cbi_model_settings *settings, const double *point, double *row);

/* The weights whose mean is 1 everywhere. Only under adapt=on, which has an intercept. */
void cbi_linear_constant(const cbi_model_settings *settings, double *weights);

/* Gives a linear model with no sample yet its prior. */
void cbi_linear_start(cbi_model *model);

void cbi_exact_learn(cbi_model *model, const double *sample, const cbi_projection *seen,
                     double *workspace);
void cbi_exact_fit(cbi_model *model, cbi_matrix samples, double *workspace);

/* Smaller pivots let rounding into the factor. */
#define CBI_LEAST_NOVELTY 1e-6

/* A point whose kernel with itself is below this would make W overflow. */
#define CBI_LEAST_PRIOR 1e-100

/* rho^2 = k(s,s) - |W x|^2, the part of a point that the atoms cannot express. */
double cbi_nystrom_residual(const cbi_model *model, const cbi_projection *seen);

/* Whether that part is large enough for the point to be an atom. */
bool cbi_nystrom_is_novel(const cbi_model *model, const cbi_projection *seen);

/* Makes a sample's point an atom, unless it is not novel; its reward is not learned. The history
 * gains the new coordinate, and older samples stay in the span that they had. */
bool cbi_nystrom_add_atom(cbi_model *model, const double *sample, double probability,
                          double *workspace);

/* The same for a point whose projection is known, and is novel. */
void cbi_nystrom_grow(cbi_model *model, const double *sample, const cbi_projection *seen,
                      double probability, double *workspace);
void cbi_nystrom_remove_atom(cbi_model *model, size_t index, double *workspace);

/* Lets the sampler judge a sample, and returns whether the atoms changed. */
bool cbi_nystrom_sample(cbi_model *model, const double *sample, const cbi_projection *seen,
                        cbi_random *random, double *workspace);

/* Adds samples to the ridge of a linear or Nystrom model, in blocks where that is quicker. */
void cbi_model_absorb(cbi_model *model, cbi_matrix samples, double *workspace);

/* R = T W^-1, or T for a linear model: R'R = V^-1. The workspace holds a matrix like `factor`. */
void cbi_model_whitened_factor(const cbi_model *model, cbi_matrix factor, double *workspace);

/* Rows of one block. */
#define CBI_BLOCK_ROWS ((size_t)256)

#endif
