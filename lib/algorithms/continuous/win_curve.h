/* The chance that a round is won, as a monotone curve in the action that moves with the context:
 *
 *     chance = logistic(link(f(context) + slope(context) * ease)).
 *
 * The ease is the action's position on a logarithmic axis, from its middle towards the end that
 * wins more. f is a function of the basis, the slope is linear in the scaled columns, and the link
 * rises in straight pieces. win_curve_fit.c has the refit. */
#ifndef CBI_ALGORITHMS_CONTINUOUS_WIN_CURVE_H
#define CBI_ALGORITHMS_CONTINUOUS_WIN_CURVE_H

#include "algorithms/continuous/basis.h"
#include "algorithms/continuous/mixture.h"
#include "algorithms/continuous/trainer.h"

/* Pieces of the link beside the middle one, whose slope is 1. Their ends are part of the format. */
enum { CBI_LINK_PIECES = 5, CBI_LINK_WEIGHTS = CBI_LINK_PIECES + 1 };

/* The weights are f's, the slope's, and then how much steeper than 1 each piece is. */
typedef struct cbi_win_curve {
    cbi_axis axis;
    double sign; /* of the payoff's slope; 0 until a round is learned */
    cbi_basis basis;
    size_t slope_size;
    cbi_laplace posterior;
} cbi_win_curve;

/* What a won round pays. */
typedef struct cbi_payoff {
    double offset, slope;
} cbi_payoff;

/* Reads it from `saved` unless that is NULL. Release it even after a failure. */
cb_status cbi_win_curve_init(cbi_win_curve *curve, const cb_space *space, cbi_archive *saved);
void cbi_win_curve_release(cbi_win_curve *curve);
void cbi_win_curve_save(cbi_win_curve *curve, cbi_archive *archive);
size_t cbi_win_curve_memory(const cbi_win_curve *curve);

/* Values that a refit of so many rows takes; for none, any other call. */
size_t cbi_win_curve_workspace(const cbi_win_curve *curve, size_t rows);

/* A row of the posterior's size that begins with the context's features, for the next three. */
double *cbi_win_curve_row(const cbi_win_curve *curve, const double *context, size_t *far_values,
                          cbi_arena *arena);

/* The reward that an action is expected to earn, and the deviation of that. */
void cbi_win_curve_predict(const cbi_win_curve *curve, double *row, cbi_payoff payoff,
                           double action, double *mean, double *width, cbi_arena arena);

void cbi_win_curve_choose(const cbi_win_curve *curve, double *row, cbi_payoff payoff,
                          const cbi_predictor *predictor, cbi_request *request, cbi_arena arena);
void cbi_win_curve_learn(cbi_win_curve *curve, double *row, double action, bool won,
                         cbi_arena arena);

/* Back to the prior's mean, for payoffs of this sign. */
void cbi_win_curve_reset(cbi_win_curve *curve, double sign);

/* Fits the curve to rounds that were won unless they paid 0. Returns the chance of each. */
double *cbi_win_curve_fit(cbi_win_curve *curve, const cbi_kept *kept, cbi_arena *arena);

/* ---- For the refit ---- */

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

/* Sets the posterior to the prior. */
cb_status cbi_win_curve_start(cbi_win_curve *curve);

#endif
