/* A policy's reward models and the units that they work in.
 *
 * This is the one place that knows whether each arm has its own model or all share one. A bank may
 * have several layers of such models; elimination keeps one a level. */
#ifndef CBI_MODEL_BANK_H
#define CBI_MODEL_BANK_H

#include "core/round.h"
#include "features/frame.h"
#include "model/action_table.h"
#include "model/coverage.h"

/* How an algorithm wants its models. */
typedef struct cbi_recipe {
    cbi_model_kind kind;
    size_t layers;
    bool places_atoms; /* itself, instead of KORS; its models then keep their samples */
} cbi_recipe;

/* Its models point into it, so it must not move. */
typedef struct cbi_bank {
    const cb_space *space;
    cbi_model_settings settings;
    cbi_frame frame;
    double beta;
    bool surveys; /* beside the bound's choices, it tries what the bound has passed over */
    cbi_coverage coverage;

    bool shared;
    size_t layers;
    size_t model_count, model_capacity;
    cbi_model *models; /* an arm's layers lie together */

    /* Of a shared model with fixed actions. */
    cbi_array actions;        /* scaled, a row an arm */
    cbi_action_table *tables; /* one a layer */

    /* Forgetting. New samples weigh more and more for `period` rounds, and then one O(size^3) step
     * discounts them all: relative weights are always exact, and the ridge is after each step. */
    double forget;
    uint64_t period, phase;

    cbi_array sample;    /* the one being learned */
    cbi_array workspace; /* for whatever changes the models */
} cbi_bank;

/* Sets the bank up from the options, with every model empty, or from `saved` unless that is NULL.
 * The space must outlive it. Release it even after a failure. */
cb_status cbi_bank_init(cbi_bank *bank, const cbi_recipe *recipe, const cb_space *space,
                        const cb_options *options, cbi_archive *saved);
void cbi_bank_save(const cbi_bank *bank, cbi_archive *archive);
void cbi_bank_release(cbi_bank *bank);

/* A shared bank ignores the arm. */
static inline cbi_model *cbi_bank_model(const cbi_bank *bank, size_t layer, size_t arm) {
    return &bank->models[(bank->shared ? 0 : arm * bank->layers) + layer];
}

/* Room for one more arm than the space has; then, once the space has it, its models. */
cb_status cbi_bank_reserve_arm(cbi_bank *bank);
void cbi_bank_follow_space(cbi_bank *bank);

/* After the frame or the kernels have changed, and the models have been rebuilt. */
void cbi_bank_rescale_actions(cbi_bank *bank);

/* After a layer's atoms have changed by other means than cbi_bank_learn. */
void cbi_bank_follow_atoms(cbi_bank *bank, size_t layer);

/* Writes a sample in the models' units, from a point and a reward in the host's. `scaled_context`
 * is NULL, or spares scaling it again. Returns how many scaled values are unusual. */
size_t cbi_bank_make_sample(const cbi_bank *bank, const double *point, const double *scaled_context,
                            double reward, double weight, double *sample);

/* The weight of the sample learned next: 1 unless the bank forgets. */
double cbi_bank_next_weight(const cbi_bank *bank);

/* Room for a model to learn bank->sample, and for the round to end. */
cb_status cbi_bank_reserve(cbi_bank *bank, cbi_model *model);

/* Teaches bank->sample to a model. `seen` is as for cbi_model_learn. */
void cbi_bank_learn(cbi_bank *bank, cbi_model *model, const cbi_projection *seen,
                    cbi_random *random);

/* Advances forgetting by one round. */
void cbi_bank_end_round(cbi_bank *bank);

/* Between these, samples may wait to be learned in blocks, and the models must not be read. */
void cbi_bank_begin_batch(cbi_bank *bank);
void cbi_bank_end_batch(cbi_bank *bank);

size_t cbi_bank_atom_count(const cbi_bank *bank);
size_t cbi_bank_largest_size(const cbi_bank *bank);
size_t cbi_bank_memory(const cbi_bank *bank);

#endif
