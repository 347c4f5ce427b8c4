/* The noise of rewards, from the errors of a fit whose model has its weights. */
#ifndef CBI_ENGINE_NOISE_H
#define CBI_ENGINE_NOISE_H

#include "engine/fit.h"

/* Sets the model's share of noise. */
size_t cbi_noise_workspace(const cbi_kernel_model *model);
void cbi_noise_find_share(cbi_fit *fit, cbi_arena arena);

/* Sets the dispersion, of a model that has its freedom. Returns about how many nats that gains. */
double cbi_noise_revise(cbi_fit *fit);

#endif
