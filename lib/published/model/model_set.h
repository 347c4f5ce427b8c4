/* The reward models that a predictor reads, and the units that they work in.
 *
 * This is the one place that knows whether each arm has its own model or all share one. A set may
 * have several layers of such models; elimination keeps one a level. */
#ifndef CBI_PUBLISHED_MODEL_MODEL_SET_H
#define CBI_PUBLISHED_MODEL_MODEL_SET_H

#include "core/round.h"
#include "published/model/action_table.h"
#include "published/model/frame.h"

/* Enough levels for any horizon of 64 bits. */
enum { CBI_MOST_LAYERS = 32 };

/* How an algorithm wants its models. */
typedef struct cbi_recipe {
    const cbi_model_ops *ops;
    size_t (*count_layers)(const cb_options *options); /* NULL for one */
    bool samples_atoms;                                /* online, by the sampler */
    bool places_atoms; /* itself, from the samples that the models then keep */
} cbi_recipe;

/* Its models point into it, so it must not move. */
typedef struct cbi_model_set {
    const cb_space *space;
    cbi_model_settings settings;
    cbi_frame frame;

    bool shared;
    size_t layers;
    size_t model_count, model_capacity;
    cbi_model *models; /* an arm's layers lie together */

    /* Of a shared model with fixed actions. */
    cbi_array actions;        /* scaled, a row an arm */
    cbi_action_table *tables; /* one a layer */
} cbi_model_set;

/* Sets the models up from the options, all empty, or from `saved` unless that is NULL. The space
 * must outlive the set. Release it even after a failure. */
cb_status cbi_model_set_init(cbi_model_set *set, const cbi_recipe *recipe, const cb_space *space,
                             const cb_options *options, cbi_archive *saved);
void cbi_model_set_save(const cbi_model_set *set, cbi_archive *archive);
void cbi_model_set_release(cbi_model_set *set);

/* A shared set ignores the arm. */
static inline cbi_model *cbi_model_set_at(const cbi_model_set *set, size_t layer, size_t arm) {
    return &set->models[(set->shared ? 0 : arm * set->layers) + layer];
}

/* Room for this many arms; then, once the space has one more, taking it on. */
cb_status cbi_model_set_reserve(cbi_model_set *set, size_t arm_count);
void cbi_model_set_add_arm(cbi_model_set *set);

/* After the frame or the kernels have changed, and the models have been rebuilt. */
void cbi_model_set_rescale_actions(cbi_model_set *set);

/* After a layer's atoms have changed. */
void cbi_model_set_follow_atoms(cbi_model_set *set, size_t layer);

/* Writes a sample in the models' units, from a point and a reward in the host's. `scaled_context`
 * is NULL, or spares scaling it again. Returns how many scaled values are unusual. */
size_t cbi_model_set_make_sample(const cbi_model_set *set, const double *point,
                                 const double *scaled_context, double reward, double weight,
                                 double *sample);

/* One model's mean and width at a point, all in the host's units. */
size_t cbi_model_set_predict_workspace(const cbi_model_set *set, size_t row_length);
void cbi_model_set_predict(const cbi_model_set *set, const cbi_model *model, const double *point,
                           double *mean, double *width, cbi_arena arena);

size_t cbi_model_set_atom_count(const cbi_model_set *set);
size_t cbi_model_set_largest_size(const cbi_model_set *set);
size_t cbi_model_set_memory(const cbi_model_set *set);

#endif
