/* The map from the host's units to the models': scaled columns, actions and rewards. */
#ifndef CBI_PUBLISHED_MODEL_FRAME_H
#define CBI_PUBLISHED_MODEL_FRAME_H

#include "core/space.h"
#include "features/scaler.h"

typedef struct cbi_frame {
    bool scales; /* false under adapt=off, where the map is the identity */
    size_t context_dim, action_dim;
    cbi_scaler context, action;
    cbi_array relevance;                /* multiplies each scaled context column */
    double reward_offset, reward_scale; /* reward = offset + scale * the models' */
} cbi_frame;

/* Release it even after a failure. */
cb_status cbi_frame_init(cbi_frame *frame, bool scales, size_t context_dim, size_t action_dim);
void cbi_frame_release(cbi_frame *frame);

/* Each returns what cbi_scaler_apply does. */
size_t cbi_frame_context(const cbi_frame *frame, const double *context, double *scaled);
size_t cbi_frame_action(const cbi_frame *frame, const double *action, double *scaled);

static inline double cbi_frame_reward(const cbi_frame *frame, double reward) {
    return (reward - frame->reward_offset) / frame->reward_scale;
}

size_t cbi_frame_memory(const cbi_frame *frame);
void cbi_frame_transfer(cbi_archive *archive, cbi_frame *frame);

#endif
