/* From the rounds that a tracker keeps to a new fit, and back to pooled rounds. */
#ifndef CBI_ENGINE_REFIT_H
#define CBI_ENGINE_REFIT_H

#include "engine/estimator.h"
#include "engine/fit.h"
#include "engine/gather.h"

/* Models that a window's rounds are sorted among. */
static inline size_t cbi_model_count(const cb_space *space) {
    return space->shape.kind == CB_SPACE_ARMS ? space->arm_count : 1;
}

size_t cbi_most_atoms(const cb_options *options);

/* The fit to no rounds, into a zeroed one. Release it even after a failure. */
cb_status cbi_fit_prior(const cbi_predictor *predictor, cbi_fitted *fitted);

/* All that a refit reads of what rounds change. */
typedef struct cbi_refit_source {
    cbi_tracker *tracker; /* a copy of the trainer's, with room to be sorted; it gets a new range */
    const cbi_fitted *last;
    size_t arm_count, live_count;
    double sparse_scale;
    bool has_filter;    /* there are sparse weights */
    bool columns_moved; /* so nothing of the last fit applies */
} cbi_refit_source;

cbi_refit_source cbi_refit_source_of(const cbi_predictor *predictor, cbi_tracker *tracker);

/* A refit is made beside the estimator, so that a failed one changes nothing. */
typedef struct cbi_refit {
    cbi_refit_source source;
    cbi_fitted fitted;
    double growth; /* of scores, from the last likelihood to this */
    double mass;   /* of the rounds */
    double work;   /* so far */

    /* One that comes late is several fits, each from the one before. */
    size_t fits_left;
    cbi_likelihood likelihood;
    double tilt;
    cbi_kernel_model earlier;
    cbi_fit fit;
    cbi_scratch scratch;
} cbi_refit;

/* From here on it must stay where it is. Release it even after a failure. */
cb_status cbi_refit_open(cbi_refit *self, const cbi_predictor *predictor, cbi_refit_source source);

/* Goes on until no fit is left, or its work has reached so much. */
cb_status cbi_refit_advance(cbi_refit *self, const cbi_predictor *predictor, double work);

/* Both of those, to the end. A failed one needs no release. */
cb_status cbi_refit_make(cbi_refit *self, const cbi_predictor *predictor, cbi_refit_source source);

/* For one that is not installed. It leaves the source's rounds as they were. */
void cbi_refit_release(cbi_refit *self);
size_t cbi_refit_memory(const cbi_refit *self);

/* Gives a finished refit to the estimator, whose sparse term has room to age by what the trainer's
 * tracker has refuted, and schedules the next. The refit is left zeroed. */
void cbi_refit_install(const cbi_predictor *predictor, cbi_tracker *tracker, cbi_refit *refit);

/* In pooling.c: pools so many of the oldest rounds. */
cb_status cbi_pool_rounds(const cbi_predictor *predictor, cbi_tracker *tracker, size_t count);

#endif
