/* Which points become a Nystrom model's atoms, and which atom a full dictionary gives up. */
#ifndef CBI_PUBLISHED_MODEL_SAMPLER_H
#define CBI_PUBLISHED_MODEL_SAMPLER_H

#include "core/random.h"
#include "published/model/model.h"

typedef struct cbi_admission {
    double probability; /* with which the point entered; 0 if it stays out */
    size_t replaces;    /* an atom, or the model's size for none */
} cbi_admission;

cb_status cbi_sampler_reserve(cbi_sampler *sampler, size_t size);
void cbi_sampler_release(cbi_sampler *sampler);
void cbi_sampler_clear(cbi_sampler *sampler);

/* The KORS score tau of a point, from its row and prior. It takes a row. */
double cbi_sampler_score(const cbi_model *model, const cbi_projection *seen, cbi_arena arena);

/* Takes one draw, and notes the point's use of the atoms. */
cbi_admission cbi_sampler_judge(cbi_model *model, const cbi_projection *seen, double reward,
                                cbi_random *random, cbi_arena arena);

/* Follow the model's atoms, before its size changes. `coordinate` is the row that W gained, and
 * `dropped` the one that it lost. They take two rows. */
void cbi_sampler_append(cbi_model *model, const cbi_projection *seen, const double *coordinate,
                        double probability, cbi_arena arena);
void cbi_sampler_remove(cbi_model *model, size_t index, const double *dropped, cbi_arena arena);

/* Before a rebuild: the probability with which each atom entered, or 0 for one that should not be
 * carried over. One that admits by error and is full gives up the quarter that its fit needs least.
 */
void cbi_sampler_thin(const cbi_model *model, double *probabilities);

size_t cbi_sampler_memory(const cbi_sampler *sampler);
void cbi_sampler_transfer(cbi_archive *archive, cbi_sampler *sampler, size_t size, bool has_factor);

#endif
