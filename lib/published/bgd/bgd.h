/* The state of bgd, which bgd_setup.c builds and saves and bgd.c plays. */
#ifndef CBI_PUBLISHED_BGD_BGD_H
#define CBI_PUBLISHED_BGD_BGD_H

#include "core/algorithm.h"
#include "features/fourier.h"

/* The words of a round's trace. Its values are the cosines between the features and each row of
 * the direction. */
enum { CBI_BGD_DIRECTION_KEY, CBI_BGD_FEATURES_KEY, CBI_BGD_TRACE_WORDS };

/* Weights, steps and directions have a row of `stride` values for each side of the box. */
typedef struct cbi_bgd_model {
    bool adapts, is_fourier, follows_theory;
    size_t size, stride, values; /* features; padded; and times the sides */
    cbi_fourier fourier;
    double fourier_shrink; /* the reciprocal of their usual norm */
    uint64_t features_key; /* the same in policies that have the same features */

    uint64_t repeats, step_rounds;
    double step_size;    /* eta; of the first step, with schedule=theory */
    double perturbation; /* delta */
    double max_norm;     /* infinite for none */

    cbi_array weights;

    /* The direction that the next choice is likely to play, drawn once for all its repeats. It
     * depends on its key alone, so it is not saved. Its norm is 1 / direction_scale. */
    cbi_array direction;
    uint64_t direction_key;
    double direction_scale; /* 0 before the first */
} cbi_bgd_model;

typedef struct cbi_bgd_trainer {
    double norm;     /* of the weights */
    double baseline; /* the mean loss of the previous step */

    /* The step being gathered. */
    cbi_array step;
    double step_bound; /* on its norm */
    double loss_sum;
} cbi_bgd_trainer;

/* Of the step that the next round learned belongs to. */
double cbi_bgd_step_size(const cbi_predictor *predictor);

cb_status cbi_bgd_choose(const cbi_predictor *predictor, cbi_request *requests, size_t count);
cb_status cbi_bgd_learn(cbi_learner *learner, const cbi_feedback *feedback);

#endif
