/* The reward model of the doubly robust estimate. No round's reward enters its own prediction. */
#ifndef CBI_EVALUATE_REWARD_MODEL_H
#define CBI_EVALUATE_REWARD_MODEL_H

#include "core/log.h"
#include "features/scaler.h"

enum { CBI_FOLDS = 2 };

/* Each fold has weights that all arms share, then a row of differences for each arm and for the
 * blend. All zero is an empty model. */
typedef struct cbi_reward_model {
    cbi_scaler scaler;
    size_t arm_count;
    size_t width;     /* features: 1, the scaled context, then the position */
    size_t arm_width; /* the first of them, on which arms may differ */
    double *weights[CBI_FOLDS];

    /* The round that is open. */
    double *features;
    const double *arm_weights;
    double shared_mean;
} cbi_reward_model;

/* With an arm_count of 0 the model sees contexts alone. Release it even after a failure. */
cb_status cbi_reward_model_fit(cbi_reward_model *model, const cb_log *log, size_t arm_count);
void cbi_reward_model_release(cbi_reward_model *model);

/* Makes the blend the average of these arms; NULL stands for arms 0 to count - 1. */
void cbi_reward_model_blend(cbi_reward_model *model, const size_t *arms, size_t count);

/* Opens a round of the log that was fitted, for the two calls below. */
void cbi_reward_model_open(cbi_reward_model *model, const cb_log *log, size_t index);

/* An arm that the model does not have gets the shared mean. */
double cbi_reward_model_mean(const cbi_reward_model *model, size_t arm);
double cbi_reward_model_blend_mean(const cbi_reward_model *model);

#endif
