/* Learning one round, in two parts, so that several models can learn it together or not at all.
 *
 * All that can fail comes first, beside the model: meeting new fields, weighing the round, and a
 * refit if one is due. Only then does anything change. */
#ifndef CBI_ENGINE_STEP_H
#define CBI_ENGINE_STEP_H

#include "engine/scene.h"
#include "engine/trainer.h"

typedef struct cbi_step {
    const cbi_predictor *predictor;
    cbi_estimator *estimator;
    cbi_trainer *trainer;
    const cbi_feedback *feedback;
    cbi_source sides[CBI_ROUND_SIDES];

    cbi_schema_draft draft;
    cbi_history wider; /* the kept rounds with the draft's columns, if those differ */

    /* By the model as it was. */
    cbi_scene scene;
    cbi_sparse_round sparse;
    cbi_observation round;
    double *kept_action; /* in that round's point, where it has records */
    cbi_anchor_move anchor;
    double expected; /* reward */
    double target;
    bool is_dull;  /* the kernel model has nothing to learn from it before the next refit */
    bool is_tamed; /* the reward is too far out to count in full */
    cbi_lesson lesson;
    cbi_likelihood_step move;
    double chance; /* the mean target, as foretold */

    cbi_slow_refit *slow_refit; /* that this round starts */
    bool takes_over;            /* the trainer's is done */

    /* The tracker as it will be, where that is more than one more round; and any refit. */
    bool is_ahead, refits, has_scale;
    cbi_tracker ahead;
    cbi_refit refit;
} cbi_step;

/* The learner and the feedback must outlive the step. Release it even after a failure. */
cb_status cbi_step_prepare(cbi_step *self, cbi_learner *learner, const cbi_feedback *feedback);
void cbi_step_commit(cbi_step *self);
void cbi_step_release(cbi_step *self);

#endif
