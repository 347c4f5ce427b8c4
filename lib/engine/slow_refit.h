/* A refit that is spread over rounds, so that no one of them pauses for long.
 *
 * It works on a copy of the kept rounds and the model, while the model itself goes on learning.
 * When it is done it learns the rounds that came meanwhile, and takes over. How far it has got
 * depends only on the count of those rounds. So the copy is all that is saved, and play resumes
 * exactly. */
#ifndef CBI_ENGINE_SLOW_REFIT_H
#define CBI_ENGINE_SLOW_REFIT_H

#include "engine/refit.h"

typedef struct cbi_slow_refit cbi_slow_refit;

/* Whether the next refit is too long for one round. */
bool cbi_refit_is_long(const cbi_predictor *predictor, const cbi_tracker *tracker);

/* Takes the copy. Destroy it even after a failure. */
cb_status cbi_slow_refit_create(const cbi_predictor *predictor, cbi_tracker *tracker,
                                cbi_slow_refit **out);
void cbi_slow_refit_destroy(cbi_slow_refit *self);
size_t cbi_slow_refit_memory(const cbi_slow_refit *self);

/* Of one that may be NULL, and the tracker that it was taken from. */
void cbi_slow_refit_transfer(cbi_archive *archive, cbi_slow_refit **self,
                             const cbi_predictor *predictor, const cbi_tracker *tracker);

/* Does the share of the tracker's next round, which the given model is to learn. Doing so twice, or
 * failing, changes no result. If it is then done, taking over after that round cannot fail. */
cb_status cbi_slow_refit_advance(cbi_slow_refit *self, const cbi_predictor *predictor,
                                 const cbi_tracker *tracker, size_t model, bool *is_done);
void cbi_slow_refit_take_over(cbi_slow_refit *self, const cbi_predictor *predictor,
                              cbi_tracker *tracker);

#endif
