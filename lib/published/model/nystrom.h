/* Changing the atoms of a Nystrom model, for those who place them. */
#ifndef CBI_PUBLISHED_MODEL_NYSTROM_H
#define CBI_PUBLISHED_MODEL_NYSTROM_H

#include "published/model/model.h"

/* Makes a sample's point an atom, unless it is not novel; its reward is not learned. The history
 * gains the new coordinate, and older samples stay in the span that they had. */
bool cbi_nystrom_add_atom(cbi_model *model, const double *sample, double probability,
                          cbi_arena arena);

/* The same for a point whose projection is known, and is novel. */
void cbi_nystrom_grow(cbi_model *model, const double *sample, const cbi_projection *seen,
                      double probability, cbi_arena arena);

/* Lets the sampler judge a sample, and returns whether the atoms changed. */
bool cbi_nystrom_sample(cbi_model *model, const double *sample, const cbi_projection *seen,
                        cbi_random *random, cbi_arena arena);

#endif
