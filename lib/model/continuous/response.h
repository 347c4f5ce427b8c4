/* The reward over one or two bounded sides, as a shape that the context shifts:
 *
 *     reward = baseline(x) + sum over modes m of mode_m(x) shape_m(position - shift(x)).
 *
 * The shift along each side and the baseline are functions of the basis, and each shape is a cubic
 * B-spline. The first mode is 1. The others are the directions in which the shift's prior varies
 * most, and let another peak be the best in another context.  */
#ifndef CBI_MODEL_CONTINUOUS_RESPONSE_H
#define CBI_MODEL_CONTINUOUS_RESPONSE_H

#include "core/space.h"
#include "features/axis.h"
#include "model/continuous/basis.h"
#include "model/continuous/newton.h"
#include "model/continuous/reward_scale.h"

enum { CBI_MOST_MODES = 4, CBI_MOST_SIDE_KNOTS = 32, CBI_MOST_KNOTS = 256 };

/* The box is cut into so many cells along each of one side or of two. Part of the format. */
enum {
    CBI_CUTS_OF_ONE = 12,
    CBI_CUTS_OF_TWO = 7,
    CBI_COUNTED_CELLS = CBI_CUTS_OF_TWO * CBI_CUTS_OF_TWO
};
enum { CBI_PART_BASELINE, CBI_PART_SHAPE, CBI_PART_MODES, CBI_RESPONSE_PARTS };

/* The weights are each side's shift, the baseline's, and then the modes of each knot. */
typedef struct cbi_response {
    size_t sides;
    cbi_axis axes[CBI_MOST_SIDES];
    size_t side_knots, knot_count, mode_count;
    double spacing; /* of the knots, which lie evenly around the middle of each axis */

    cbi_basis basis;
    cbi_array modes; /* weights on the features, a padded row each; then each side's guide */
    cbi_ridge posterior;
    cbi_reward_scale rewards; /* its unit is 0 until the first fit */
    double noise, variances[CBI_RESPONSE_PARTS];
    cbi_span seen; /* of the rewards, which a spline overshoots beside a cliff */

    size_t plays[CBI_COUNTED_CELLS]; /* in each cell, that paid no more than the median */

    /* A log tells only of actions near its own. Until the policy has learned so many more rounds of
     * its own, the best is sought within a reach of a guide, which is where the log's player would
     * play. */
    size_t guided_rounds;
    double guide_reach[CBI_MOST_SIDES];
} cbi_response;

/* Reads it from `saved` unless that is NULL. Release it even after a failure. */
cb_status cbi_response_init(cbi_response *response, const cb_space *space, cbi_archive *saved);
void cbi_response_release(cbi_response *response);
void cbi_response_save(cbi_response *response, cbi_archive *archive);
size_t cbi_response_memory(const cbi_response *response);

/* As before any round, but for the basis. */
void cbi_response_reset(cbi_response *response);

/* Values that predicting or learning takes. */
static inline size_t cbi_response_workspace(const cbi_response *response) {
    return 5 * cbi_padded(response->posterior.factor.size + CBI_GROUP);
}

static inline size_t cbi_response_cuts(const cbi_response *response) {
    return response->sides == 1 ? CBI_CUTS_OF_ONE : CBI_CUTS_OF_TWO;
}

size_t cbi_response_cell(const cbi_response *response, const double *positions);

/* Counts a round's action and its reward among those seen. */
void cbi_response_count(cbi_response *response, const double *values, double reward);

static inline double *cbi_response_guide(const cbi_response *response, size_t side) {
    return response->modes.data + (response->mode_count + side) * cbi_padded(response->basis.size);
}

static inline size_t cbi_response_shape_place(const cbi_response *response) {
    return (response->sides + 1) * response->basis.size;
}

static inline double cbi_response_knot(const cbi_response *response, size_t index) {
    return 0.5 + response->spacing * ((double)index - (double)(response->side_knots - 1) / 2);
}

/* Of an error, where the model's own variance is this. Where most rewards are the same, the others
 * are all that there is to learn from, and none is outlying. */
static inline double cbi_response_weight(const cbi_response *response, double error,
                                         double variance) {
    return response->rewards.is_sparse ? 1 : cbi_robust_weight(error, variance + response->noise);
}

/* The model at one context. */
typedef struct cbi_slice {
    const cbi_response *response;
    const double *features;
    double shifts[CBI_MOST_SIDES], baseline, modes[CBI_MOST_MODES];
} cbi_slice;

cbi_slice cbi_response_slice(const cbi_response *response, const double *features);

/* Of each knot, summed over the modes. */
void cbi_slice_heights(const cbi_slice *slice, double *heights);

/* The four B-splines that are not 0 at a position on one side, and their derivatives. */
typedef struct cbi_side_spline {
    size_t first; /* knot */
    double weights[4], slopes[4];
} cbi_side_spline;

cbi_side_spline cbi_slice_side_spline(const cbi_slice *slice, size_t side, double position);

/* The scaled reward at some positions. Unless they are NULL, it also gives its slope along each
 * side, and adds its gradient in the weights to `row`. */
double cbi_slice_mean(const cbi_slice *slice, const double *positions, double *slopes, double *row);

void cbi_response_positions(const cbi_response *response, const double *action, double *positions);

/* Of a round's values and its tail (kept.h). */
void cbi_response_predict(const cbi_response *response, const double *values, double *mean,
                          double *width, cbi_arena arena);
cbi_news cbi_response_learn(cbi_response *response, const double *values, const double *tail,
                            cbi_arena arena);

#endif
