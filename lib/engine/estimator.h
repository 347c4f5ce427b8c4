/* All that choosing reads of the engine, in any space.
 *
 *     score = kernel model + sparse term + the action's tail,
 *
 * and the likelihood turns a score into the mean of what is learned. That is the reward; or where a
 * round sells something, the quantity, which its payoff turns into the reward. */
#ifndef CBI_ENGINE_ESTIMATOR_H
#define CBI_ENGINE_ESTIMATOR_H

#include "core/algorithm.h"
#include "engine/payoff.h"
#include "engine/sparse.h"
#include "engine/tails.h"
#include "features/encoder.h"

/* What a refit replaces. */
typedef struct cbi_fitted {
    cbi_kernel_model model;
    cbi_tails tails;
    cbi_payoff_model payoff;
    bool is_binary; /* what is learned takes two values */
} cbi_fitted;

typedef struct cbi_estimator {
    cbi_shape shape;
    bool has_knobs;                            /* its points are their columns */
    cbi_axis axes[CBI_MOST_SIDES], price_axis; /* of a box, and of a side that sells */
    cbi_fitted fitted;

    /* Only with records. */
    cbi_schema schema;
    cbi_sparse sparse;

    /* What the stream asks of exploration (stream/watch.h). */
    double standing; /* rounds that the model stands on */
    double review_share;
    bool has_suspect;
    uint64_t suspect;
} cbi_estimator;

/* Of a learner whose state is a zeroed estimator, but for `has_knobs`. It reads from `saved` unless
 * that is NULL, and then still lacks its fit. Release it even after a failure. */
cb_status cbi_estimator_init(cbi_learner *learner, cbi_archive *saved);
void cbi_estimator_save(const cbi_learner *learner, cbi_archive *archive);
void cbi_estimator_release(cbi_estimator *self);
size_t cbi_estimator_memory(const cbi_estimator *self);

static inline bool cbi_sells(const cbi_estimator *estimator, const cbi_fitted *fitted) {
    return estimator->shape.kind == CB_SPACE_PRICE || fitted->payoff.is_found;
}

/* NULL among arms and points. */
static inline const cbi_axis *cbi_axes_of(const cbi_estimator *estimator,
                                          const cbi_fitted *fitted) {
    return !cbi_is_continuous(&estimator->shape) ? NULL
           : cbi_sells(estimator, fitted)        ? &estimator->price_axis
                                                 : estimator->axes;
}

/* Of a zeroed one that has its payoff, for a space with so many arms. Release it even after a
 * failure. */
cb_status cbi_fitted_init(cbi_fitted *fitted, const cbi_estimator *estimator, size_t arm_count);
void cbi_fitted_transfer(cbi_archive *archive, cbi_fitted *fitted, const cbi_estimator *estimator,
                         size_t arm_count, const size_t *widths);
void cbi_fitted_release(cbi_fitted *fitted);

/* The slope of the score along a side that sells, before any round, where the payoff has this one.
 */
double cbi_tilt_for(const cbi_estimator *estimator, const cbi_likelihood *likelihood, double slope);

/* Refuses a payoff whose slope is against those learned from. */
cb_status cbi_check_payoff(const cbi_estimator *estimator, cbi_payoff payoff);

/* The shares of option max_memory: for the sparse weights; for the queue of rounds; and where it is
 * set, for the latest rounds, which take four times that with the older ones and their room to
 * grow. */
enum { CBI_WEIGHTS_DIVISOR = 2, CBI_QUEUE_DIVISOR = 8, CBI_WINDOW_DIVISOR = 32 };
size_t cbi_share_of_memory(const cb_options *options, size_t divisor);

/* In relevance.c. */
extern const cbi_inspect_ops cbi_estimator_inspection;

#endif
