/* What evaluate can judge on a log. */
#ifndef CBANDIT_TOOL_TARGET_H
#define CBANDIT_TOOL_TARGET_H

#include "model.h"

typedef enum target_kind {
    TARGET_NONE,
    TARGET_MODEL,
    TARGET_NEW_POLICY,
    TARGET_UNIFORM,
    TARGET_BASELINE,
    TARGET_LOGGER,
    TARGET_ARM
} target_kind;

typedef struct target {
    const char *name;
    target_kind kind;
    cb_target play;   /* of a policy */
    double smoothing; /* of a continuous policy's best guess */
    model own;        /* how it reads a file, even if it has no policy */

    /* Once it is judged. */
    cb_evaluation *evaluation;
    char *description;
} target;

/* Loads the model, if the name is of one. Only a replay takes an algorithm's name. */
target target_named(const char *name, cb_target play, double smoothing);
void target_free(target *self);

static inline bool target_has_policy(const target *self) {
    return self->kind == TARGET_MODEL || self->kind == TARGET_NEW_POLICY;
}

/* `actions` has the labels of the space's arms. */
cb_status target_judge(target *self, const cb_log *rounds, const cb_space *space,
                       const action_set *actions);

#endif
