/* The engine's trainer, in any space. step.h teaches it a round. */
#ifndef CBI_ENGINE_TRAINER_H
#define CBI_ENGINE_TRAINER_H

#include "core/learner.h"
#include "engine/drift.h"
#include "engine/slow_refit.h"
#include "stream/round_queue.h"

typedef struct cbi_trainer {
    cbi_tracker tracker;
    cbi_round_queue queue; /* only where the window cannot give the rounds back */
    cbi_drift drift;
    cbi_slow_refit *slow_refit; /* or NULL */
    cbi_scratch scratch;        /* for one round */
} cbi_trainer;

/* Of a learner whose trainer is a zeroed one, perhaps with its queue started. It reads from `saved`
 * unless that is NULL. Release it even after a failure. */
void cbi_trainer_start_queue(cbi_trainer *self, const cbi_shape *shape, const cb_options *options);
cb_status cbi_trainer_init(cbi_learner *learner, cbi_archive *saved);
void cbi_trainer_save(const cbi_learner *learner, cbi_archive *archive);
void cbi_trainer_release(cbi_trainer *self);
size_t cbi_trainer_memory(const cbi_trainer *self);

/* Each change has a first part, which can fail and changes nothing. Between the last two the space
 * gains its arm. */
cb_status cbi_trainer_reserve_age(cbi_learner *learner, double age);
void cbi_trainer_age(cbi_learner *learner, double age);
cb_status cbi_trainer_reserve_arm(cbi_learner *learner);
void cbi_trainer_take_arm(cbi_learner *learner);

/* The operations of the same names. */
bool cbi_trainer_refit_due(const cbi_learner *learner);
cb_status cbi_trainer_refit(cbi_learner *learner);
const cbi_window *cbi_trainer_window(const cbi_learner *learner);
const cbi_round_queue *cbi_trainer_queue(const cbi_learner *learner);

/* Once a refit is installed. */
void cbi_trainer_end_refit(cbi_trainer *self);

/* Widens the model's variances by what has been forgotten since its fit. */
static inline void cbi_inflate(cbi_kernel_model *model, const cbi_tracker *tracker) {
    model->inflation = exp(fmin(tracker->window.time - tracker->refit_time, CBI_FORGOTTEN_AGE));
}

#endif
