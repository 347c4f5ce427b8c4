/* From the rounds that a tracker keeps to a new fit, and back to pooled rounds. */
#ifndef CBI_ENGINE_REFIT_H
#define CBI_ENGINE_REFIT_H

#include "engine/estimator.h"
#include "stream/tracker.h"

/* Models that a window's rounds are sorted among. */
static inline size_t cbi_model_count(const cb_space *space) {
    return space->shape.kind == CB_SPACE_ARMS ? space->arm_count : 1;
}

size_t cbi_most_atoms(const cb_options *options);

/* The sample that a kept row stands for. */
cbi_sample cbi_sample_at(const cbi_tracker *tracker, size_t place, double sparse_scale);

/* The fit to no rounds, into a zeroed one. Release it even after a failure. */
cb_status cbi_fit_prior(const cbi_predictor *predictor, cbi_fitted *fitted);

/* A refit is made beside the estimator, so that a failed one changes nothing. */
typedef struct cbi_refit {
    cbi_fitted fitted;
    double growth; /* of scores, from the last likelihood to this */
    double mass;   /* of the rounds */
} cbi_refit;

/* The tracker is a copy of the trainer's, perhaps a round ahead, with room to be sorted. It gets
 * its new range. If columns have moved, nothing of the last fit applies. */
cb_status cbi_refit_make(const cbi_predictor *predictor, cbi_tracker *tracker, bool columns_moved,
                         cbi_refit *refit);

/* For one that was made, and is not to be installed. */
void cbi_refit_discard(const cbi_estimator *estimator, cbi_tracker *tracker, cbi_refit *refit);

/* Gives a refit to the estimator, whose sparse term has room to age by what the tracker has
 * refuted, and schedules the next. */
void cbi_refit_install(const cbi_predictor *predictor, cbi_tracker *tracker,
                       const cbi_refit *refit);

/* In pooling.c: pools so many of the oldest rounds. */
cb_status cbi_pool_rounds(const cbi_predictor *predictor, cbi_tracker *tracker, size_t count);

#endif
