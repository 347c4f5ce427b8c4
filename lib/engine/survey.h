/* What the engine's fit says of a stream, for a learner whose models are its own.
 *
 * A survey is a small fit to a sample of a tracker's rounds. It gives the columns' scaling and
 * metric, the noise, and the variances of a prior over one action's mean reward. */
#ifndef CBI_ENGINE_SURVEY_H
#define CBI_ENGINE_SURVEY_H

#include "engine/kernel_model.h"
#include "stream/tracker.h"

/* The parts of a reward's variance: of the action alone; of the slopes along all the context's
 * columns; of the Matern kernels that read the context; and of the noise. */
enum { CBI_OF_ACTION, CBI_OF_SLOPES, CBI_OF_CURVES, CBI_OF_NOISE, CBI_VARIANCE_PARTS };

/* All zero is empty. */
typedef struct cbi_survey {
    bool is_fitted;         /* else it has at most its scalers */
    cbi_kernel_model model; /* which the next survey starts from */

    /* The findings, which are not saved. Variances count in the square of the range's unit. */
    double variances[CBI_VARIANCE_PARTS];
    double mean, highest; /* of the fitted rewards, in the host's units */
    double rounds, arms;  /* that its samples stand for */
    double freedom;       /* degrees that it used */

    /* Along each scaled column, the context's first: the sum over the kernels of variance over
     * length squared. In a linear fit, the variance of the slope. */
    cbi_array roughness;
} cbi_survey;

typedef struct cbi_survey_plan {
    cbi_matrix contexts, actions;   /* rows that set the scaling */
    const cbi_scaler *last_actions; /* whose scale those keep where they no longer vary */
    size_t arm_count;               /* 0 for one joint model */
    size_t layers;                  /* the window's models for each arm */
    size_t usual_samples;           /* to which rare arms may add as many again */
    size_t most_atoms;              /* 0 for a linear fit */
    size_t fits;                    /* each refines the metric of the last; 0 for scaling alone */
    bool learns_columns;
} cbi_survey_plan;

/* Into an empty one, from a tracker that has its range and a sorted window. Release it even after a
 * failure. */
cb_status cbi_survey_make(cbi_survey *survey, const cbi_survey *last, const cbi_tracker *tracker,
                          cbi_survey_plan plan);
void cbi_survey_release(cbi_survey *survey);
size_t cbi_survey_memory(const cbi_survey *survey);

/* Of CBI_CONTEXT or CBI_ACTION. */
static inline const cbi_scaler *cbi_survey_scaler(const cbi_survey *survey, size_t side) {
    return &survey->model.inputs[side].scaler;
}

/* Room for one more arm; and taking it on. A joint survey has none. */
cb_status cbi_survey_reserve_arm(cbi_survey *survey);
void cbi_survey_add_arm(cbi_survey *survey);

void cbi_survey_transfer(cbi_archive *archive, cbi_survey *survey, const cbi_window *window,
                         size_t arm_count);

#endif
