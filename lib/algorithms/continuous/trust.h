/* The state of trust, which trust.c plays from and trust_learn.c moves. */
#ifndef CBI_ALGORITHMS_CONTINUOUS_TRUST_H
#define CBI_ALGORITHMS_CONTINUOUS_TRUST_H

#include <math.h>

#include "algorithms/continuous/constants.h"
#include "algorithms/continuous/trainer.h"
#include "algorithms/gradient/advantage.h"
#include "model/continuous/basis.h"
#include "model/continuous/newton.h"

/* Rows of `sides`, each of action_dim values. */
enum {
    CBI_SIDE_RADIUS,
    CBI_SIDE_WIDEST,      /* the radius's cap while a catastrophe is remembered */
    CBI_SIDE_LOG_PACE,    /* steps are this much longer than plain ones */
    CBI_SIDE_TREND_POWER, /* the mean square of the trend's values */
    CBI_SIDE_ROWS
};

enum { CBI_FENCES = 8 };

/* What is remembered of a catastrophe: play keeps to normal'(action - start) < limit. */
typedef struct cbi_fence {
    double limit;
    double until; /* the round at which it is forgotten */
} cbi_fence;

typedef struct cbi_trust {
    size_t action_dim;
    cbi_basis basis;
    cbi_array
        functions; /* padded rows of weights: each side's centre less the start; their trends */
    cbi_array sides;
    cbi_fence fences[CBI_FENCES];
    cbi_array normals; /* a row a fence */

    /* Its mean is the baseline, which expects the reward. Its covariance gives every step's gain.
     */
    cbi_ridge baseline;
    cbi_advantage advantage;
    double experience;      /* the discounted weight of the rounds learned */
    double leverage;        /* a running mean of the share of a step that reaches its own context */
    double worst, best;     /* of the ordinary rewards */
    double usual_deviation; /* at the last refit */
    double windfalls;       /* rewards as far above the baseline as a catastrophe is below */
    double alarm;           /* the recent catastrophes */
    double alarmed_at;      /* the round of the last */
} cbi_trust;

static inline double *cbi_trust_side(const cbi_trust *trust, size_t row) {
    return trust->sides.data + row * trust->action_dim;
}

static inline double *cbi_trust_function(const cbi_trust *trust, size_t row) {
    return trust->functions.data + row * cbi_padded(trust->basis.size);
}

/* A side's draw is uniform, with mean 0 and variance 1, so it reaches this far. */
#define CBI_TRUST_REACH 1.7320508075688772

static inline double cbi_trust_draw(uint64_t key, size_t side) {
    double share = (double)(cbi_random_peek(&(cbi_random){key}, side) >> 11) * 0x1p-53;
    return CBI_TRUST_REACH * (2 * share - 1);
}

/* The radius at a centre between two bounds. */
static inline double cbi_trust_radius(double radius, double centre, double low, double high) {
    double room = BOUND_SHARE * fmin(centre - low, high - centre) / CBI_TRUST_REACH;
    return fmin(cbi_clamp(room, LEAST_CUT * radius, radius), (high - low) / (2 * CBI_TRUST_REACH));
}

size_t cbi_trust_workspace(const void *state, size_t rows);
void cbi_trust_restart(void *state);
cbi_news cbi_trust_learn(const cbi_predictor *predictor, const double *values, double kept,
                         cbi_arena arena);
void cbi_trust_refit(const cbi_predictor *predictor, const cbi_kept *kept, cbi_arena arena);

#endif
