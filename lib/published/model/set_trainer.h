/* What teaches a set of models, a round at a time: their histories, samplers and forgetting. */
#ifndef CBI_PUBLISHED_MODEL_SET_TRAINER_H
#define CBI_PUBLISHED_MODEL_SET_TRAINER_H

#include "published/model/model_set.h"

typedef struct cbi_set_trainer {
    cbi_model_set *set;
    cbi_training *trainings; /* one a model */
    size_t capacity;

    /* Forgetting. New samples weigh more and more for `period` rounds, and then one O(size^3) step
     * discounts them all: relative weights are always exact, and the ridge is after each step. */
    double forget;
    uint64_t period, phase;
    double pending; /* the discount by the host's clock since the last such step */

    cbi_array sample;    /* the one being learned */
    cbi_scratch scratch; /* for whatever changes the models */
} cbi_set_trainer;

/* For a new set, or for a loaded one with its part read from `saved`. The set must outlive it.
 * Release it even after a failure. */
cb_status cbi_set_trainer_init(cbi_set_trainer *trainer, cbi_model_set *set,
                               const cb_options *options, cbi_archive *saved);
void cbi_set_trainer_transfer(cbi_archive *archive, cbi_set_trainer *trainer);
void cbi_set_trainer_release(cbi_set_trainer *trainer);
size_t cbi_set_trainer_memory(const cbi_set_trainer *trainer);

/* Room in the set too for one more arm than the space has; then, once it has it, its models. */
cb_status cbi_set_trainer_reserve_arm(cbi_set_trainer *trainer);
void cbi_set_trainer_add_arm(cbi_set_trainer *trainer);

/* Empties a model, and frees its memory. */
void cbi_set_trainer_drop(cbi_set_trainer *trainer, size_t index);

/* The weight of the sample learned last, and next: 1 unless it forgets. */
double cbi_set_trainer_last_weight(const cbi_set_trainer *trainer);
double cbi_set_trainer_next_weight(const cbi_set_trainer *trainer);

/* Room for a model to learn trainer->sample, and for the round to end. */
cb_status cbi_set_trainer_reserve(cbi_set_trainer *trainer, cbi_model *model);

/* Teaches trainer->sample to a model. `seen` is as for cbi_model_learn. */
void cbi_set_trainer_learn(cbi_set_trainer *trainer, cbi_model *model, const cbi_projection *seen,
                           cbi_random *random);

/* Advances forgetting by one round. */
void cbi_set_trainer_end_round(cbi_set_trainer *trainer);

/* Discounts all that was learned, by a factor that is positive. A failure changes nothing. */
cb_status cbi_set_trainer_discount(cbi_set_trainer *trainer, double factor);

/* While it defers, samples may wait to be learned in blocks, and the models must not be read. */
void cbi_set_trainer_defer(cbi_set_trainer *trainer, bool defers);

#endif
