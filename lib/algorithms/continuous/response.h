/* The reward over one or two bounded sides, as a shape that the context shifts:
 *
 *     reward = baseline(context) + sum over modes m of mode_m(context) shape_m(position -
 * shift(context)).
 *
 * The shift along each side and the baseline are functions of the basis, and each shape is a cubic
 * B-spline. The first mode is 1. The others are the directions in which the shift's prior varies
 * most, and let another peak be the best in another context. response_fit.c has the refit. */
#ifndef CBI_ALGORITHMS_CONTINUOUS_RESPONSE_H
#define CBI_ALGORITHMS_CONTINUOUS_RESPONSE_H

#include "algorithms/continuous/basis.h"
#include "algorithms/continuous/mixture.h"
#include "algorithms/continuous/robust.h"

enum { CBI_MOST_MODES = 4, CBI_MOST_KNOTS = 256, CBI_SPLINE_TERMS = 16 };
enum { CBI_PART_BASELINE, CBI_PART_SHAPE, CBI_PART_MODES, CBI_RESPONSE_PARTS };

/* The weights are each side's shift, the baseline's, and then the modes of each knot. */
typedef struct cbi_response {
    size_t sides;
    cbi_axis axes[CBI_MOST_SIDES];
    size_t side_knots, knot_count, mode_count;
    double spacing; /* of the knots, which lie evenly around the middle of each axis */

    cbi_basis basis;
    cbi_array modes; /* weights on the features, a padded row each */
    cbi_laplace posterior;
    cbi_reward_scale rewards; /* its unit is 0 until the first fit */
    double noise, variances[CBI_RESPONSE_PARTS];
} cbi_response;

/* Reads it from `saved` unless that is NULL. Release it even after a failure. */
cb_status cbi_response_init(cbi_response *response, const cb_space *space, cbi_archive *saved);
void cbi_response_release(cbi_response *response);
void cbi_response_save(cbi_response *response, cbi_archive *archive);
size_t cbi_response_memory(const cbi_response *response);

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

/* The knots that count at some positions, their weights, and those weights' derivatives. */
typedef struct cbi_spline {
    size_t count, knots[CBI_SPLINE_TERMS];
    double weights[CBI_SPLINE_TERMS], slopes[CBI_MOST_SIDES][CBI_SPLINE_TERMS];
} cbi_spline;

void cbi_slice_spline(const cbi_slice *slice, const double *positions, cbi_spline *spline);

/* The scaled reward at some positions. Unless they are NULL, it also gives its slope along each
 * side, and adds its gradient in the weights to `row`. */
double cbi_slice_mean(const cbi_slice *slice, const double *positions, double *slopes, double *row);

void cbi_response_positions(const cbi_response *response, const double *action, double *positions);

/* Values that a refit of so many rows takes; for none, any other call. */
size_t cbi_response_workspace(const cbi_response *response, size_t rows);

void cbi_response_choose(const cbi_response *response, const cbi_predictor *predictor,
                         cbi_request *request, cbi_arena arena);

/* `values` are a round's. Learning returns the context's far values. */
void cbi_response_predict(const cbi_response *response, const double *values, double *mean,
                          double *width, cbi_arena arena);
size_t cbi_response_learn(cbi_response *response, const double *values, double reward,
                          cbi_arena arena);

/* Returns the mean square of the scaled errors that it should make on new rounds like these. */
double cbi_response_fit(cbi_response *response, const cbi_kept *kept, cbi_arena arena);

#endif
