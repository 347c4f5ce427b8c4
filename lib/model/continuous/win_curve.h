/* The chance that a round is won, as a monotone curve in the action that moves with the context:
 *
 *     odds against = least odds + exp(-link(f(context) + slope(context) * ease)).
 *
 * The ease is the action's position on a logarithmic axis, from its middle towards the end that
 * wins more. f is a function of the basis, the slope is linear in the scaled columns, and the link
 * rises in straight pieces. The least odds set a ceiling, for visitors who buy at no price. */
#ifndef CBI_MODEL_CONTINUOUS_WIN_CURVE_H
#define CBI_MODEL_CONTINUOUS_WIN_CURVE_H

#include "core/space.h"
#include "features/axis.h"
#include "model/continuous/basis.h"
#include "model/continuous/kept.h"
#include "model/continuous/newton.h"

/* Pieces of the link beside the middle one, whose slope is 1. Their ends are part of the format. */
enum { CBI_LINK_PIECES = 5, CBI_LINK_WEIGHTS = CBI_LINK_PIECES + 1 };

/* The weights are f's, the slope's, how much steeper than 1 each piece is, and the logarithm of the
 * least odds. */
typedef struct cbi_win_curve {
    cbi_axis axis;
    double sign; /* of the payoff's slope; 0 until a round is learned */
    cbi_basis basis;
    size_t slope_size;
    cbi_ridge posterior;
} cbi_win_curve;

/* What a won round pays. */
typedef struct cbi_payoff {
    double offset, slope;
} cbi_payoff;

/* Reads it from `saved`; where that is NULL, cbi_win_curve_start must follow. Release it even after
 * a failure. */
cb_status cbi_win_curve_init(cbi_win_curve *curve, const cb_space *space, cbi_archive *saved);
void cbi_win_curve_release(cbi_win_curve *curve);
void cbi_win_curve_save(cbi_win_curve *curve, cbi_archive *archive);
size_t cbi_win_curve_memory(const cbi_win_curve *curve);

/* Values that any call on one round takes. */
static inline size_t cbi_win_curve_workspace(const cbi_win_curve *curve) {
    return 4 * cbi_padded(curve->posterior.factor.size);
}

/* A row of the posterior's size that begins with the context's features. */
double *cbi_win_curve_row(const cbi_win_curve *curve, const double *context, size_t *far_values,
                          cbi_arena *arena);

static inline double cbi_win_curve_ease(const cbi_win_curve *curve, double action) {
    return curve->sign * (0.5 - cbi_axis_position(&curve->axis, action));
}

/* Completes a row of features into the index's, and gives the index. */
double cbi_win_curve_index(const cbi_win_curve *curve, double *row, double ease);

typedef struct cbi_link {
    double index, logit, chance;
    double slope; /* of the logit in the index */
    double room;  /* the share of that slope which the ceiling leaves */
} cbi_link;

cbi_link cbi_win_curve_link(const cbi_win_curve *curve, double index);

/* Turns the index's row into the gradient of the logit. Returns that times the weights. */
double cbi_win_curve_gradient(const cbi_win_curve *curve, double *row, const cbi_link *link);

void cbi_win_curve_keep_monotone(cbi_win_curve *curve);

/* The curve at one context: the index is level + slope * (position - 1/2). */
typedef struct cbi_market {
    const cbi_win_curve *curve;
    cbi_payoff payoff;
    double *row, level, slope, least_odds;
} cbi_market;

cbi_market cbi_market_at(const cbi_win_curve *curve, const double *context, cbi_payoff payoff,
                         cbi_arena *arena);
double cbi_market_chance(const cbi_market *here, double position);

/* The deviation of the logit at a position, and the link there. It spoils the market's row. */
double cbi_market_doubt(const cbi_market *here, double position, cbi_link *link, cbi_arena arena);

/* The reward that an action is expected to earn, and the deviation of that. */
void cbi_win_curve_predict(const cbi_win_curve *curve, const double *values, cbi_payoff payoff,
                           double *mean, double *width, cbi_arena arena);

/* Of a round's values and its tail (kept.h). It was won unless it paid 0. */
cbi_news cbi_win_curve_learn(cbi_win_curve *curve, const double *values, const double *tail,
                             cbi_arena arena);

/* ---- win_curve_prior.c ---- */

/* Back to the prior's mean, for payoffs of this sign. */
void cbi_win_curve_reset(cbi_win_curve *curve, double sign);

/* An empty regression under the prior, where this share of rounds are won. */
cbi_regression cbi_win_curve_prior(const cbi_win_curve *curve, double win_rate, cbi_arena *arena);

/* Sets the posterior to the prior. */
cb_status cbi_win_curve_start(cbi_win_curve *curve);

#endif
