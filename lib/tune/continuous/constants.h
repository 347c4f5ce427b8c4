/* The constants of the refits of continuous actions. No saved file needs one to be read. */
#ifndef CBI_TUNE_CONTINUOUS_CONSTANTS_H
#define CBI_TUNE_CONTINUOUS_CONSTANTS_H

#include "model/continuous/constants.h"

/* ---- The basis of functions of the context ---- */

/* Times this over the root of their number, scaled columns enter the kernel. The logarithm of each
 * column's multiple has a normal prior of this precision. */
static const double FIRST_RELEVANCE = 0.7, RELEVANCE_PRECISION = 0.5;

/* Atoms are drawn from so many of the latest rounds. Fewer rounds than LEAST_METRIC_ROWS say
 * nothing about a metric. */
enum { ATOM_CANDIDATES = 512, LEAST_METRIC_ROWS = 30, METRIC_STEPS = 3 };

/* Beyond so many rounds the metric is nearly known, and a refit takes fewer steps on it. */
enum { METRIC_KNOWN = 3000, LATE_METRIC_STEPS = 1 };

/* Rprop on the logarithms: a step grows while its gradient keeps its sign, and halves otherwise. */
static const double LEAST_METRIC_STEP = 0.15, MOST_METRIC_STEP = 0.6, METRIC_STEP_GROWTH = 1.3;

/* A wide kernel has no gradient towards a narrow bump. So where the residuals, binned along a
 * column, stand this many deviations above chance, a high relevance is tried. It stays unless
 * the logarithm of the evidence falls by more than the doubt. */
enum { RESIDUAL_BINS = 12 };
static const double TELLING_RESIDUALS = 2.5, DETAIL_RELEVANCE = 2, DETAIL_DOUBT = 1;

/* A column that has moved so often, and always one way, is a trend. */
enum { TREND_MOVES = 7 };

/* Once a period, two blocks of rounds are compared. A column has new units if half of its moves in
 * one are this many times the longest in the other, which chance does less than once in a million.
 */
enum { UNITS_PERIOD = 128, UNITS_BLOCK = 32 };
static const double UNITS_FACTOR = 8;

/* ---- The chance of winning ---- */

/* Beyond so many rounds a refit starts near its answer, and takes fewer steps. */
enum { CURVE_STEPS = 4, CURVE_KNOWN = 1000, LATE_CURVE_STEPS = 3 };

/* The share of each step after the first that is taken. */
static const double CURVE_DAMPING = 0.6;

/* How well a history's worth of rounds that are no longer kept knew each weight of the link, and
 * the slope as a share of itself. */
static const double SHAPE_DOUBT = 0.02;

/* Keeps a Newton step short after a surprise at a chance near 0 or 1. */
static const double LEAST_CURVATURE = 0.005;

/* The share of sales counts so many more rounds, half of them won. */
static const double PRIOR_ROUNDS = 20;

/* ---- The response surface ---- */

enum { SURFACE_STEPS = 2 };
static const double SURFACE_DAMPING = 0.7;

/* The prior variance of the shift, in squared lengths of an axis. */
static const double SHIFT_VARIANCE = 0.005;

/* The shape's prior is a sum of two Matern kernels: a broad one, and a share of a narrow one. */
static const double BROAD_LENGTH = 0.5, NARROW_LENGTH = 0.08, NARROW_SHARE = 0.2;

/* In variances of the reward. Below it the model's own misfit would count as news. */
static const double LEAST_NOISE = 1e-4;

/* A log vouches for so many deviations around its player's choice, unless the deviation is above a
 * share of the axis that nears an even player's. So many rounds of the policy's own end that. */
static const double GUIDE_DEVIATIONS = 2, WIDEST_GUIDE = 0.2;
enum { GUIDED_ROUNDS = 100 };

/* ---- The payoff of an undeclared price ---- */

/* It needs so many rounds that have paid and so many that have not, and a slope that stands so many
 * deviations from 0. At no context is the slope below a share of the usual one. */
enum { TELLING_ROUNDS = 4 };
static const double TELLING_SLOPE = 2.5, LEAST_SLOPE_SHARE = 0.1;

/* The latest wins are enough for a line. Where the host has made its payoff from one column, the
 * other weights must fall to 0, so each has its own variance; the constant and the slope are free.
 */
enum { PAYOFF_STEPS = 6, PAYOFF_ROWS = 1024 };
static const double IDLE_VARIANCE = 1e-4, FREE_VARIANCE = 1e4;

/* In mean distances, so that one wild column cannot overflow a fit. */
static const double FARTHEST_COLUMN = 100;

#endif
