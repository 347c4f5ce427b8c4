/* The constants of the models of continuous actions. No saved file needs one to be read. An
 * action's position runs from 0 to 1 along its axis (features/axis.h). */
#ifndef CBI_MODEL_CONTINUOUS_CONSTANTS_H
#define CBI_MODEL_CONTINUOUS_CONSTANTS_H

/* ---- The basis of functions of the context ---- */

/* The prior variance of the kernel part, where that of the linear part is 1. */
static const double FIRST_AMPLITUDE = 0.15;

/* Lets atoms coincide. */
static const double KERNEL_JITTER = 1e-4;

/* ---- The chance of winning ---- */

/* A round costs the square of the weights, so the slope follows the columns only where they are
 * few. */
enum { PRICE_ATOMS = 40, MOST_SLOPE_COLUMNS = 64 };

/* Prior variances in logits: the context's effect, the intercept, the effect of the columns on the
 * slope, and the slope of each piece of the link. */
static const double CURVE_VARIANCE = 4, INTERCEPT_VARIANCE = 25, SLOPE_COLUMNS_VARIANCE = 1.2;
static const double LINK_VARIANCE = 0.1;

/* Logits across the axis: the prior's mean, and its deviation as a share of the slope now held, so
 * that a sharp threshold can be learned. The least slopes keep the curve monotone. */
static const double FIRST_SLOPE = 16, SLOPE_DOUBT = 0.75, LEAST_SLOPE = 1, LEAST_LINK_SLOPE = 0.05;

/* The best price sells not far below the ceiling, so that is expected at this multiple of the share
 * of sales. The odds against winning there are expected to be at least LEAST_ODDS, and their
 * logarithm has this variance. */
static const double CEILING_MULTIPLE = 1.7, LEAST_ODDS = 0.01, CEILING_VARIANCE = 1;

/* ---- The response surface ---- */

/* By the number of sides. The knots reach a fifth and a tenth of an axis beyond its ends. */
enum { SURFACE_ATOMS = 24 };
static const struct {
    unsigned side_knots, mode_count;
    double spacing;
} SURFACE_LAYOUTS[] = {{24, 4, 1.0 / 15}, {12, 2, 2.0 / 15}};

/* Prior variances of the baseline, the shape and its variation with the context, and the noise's
 * variance before any data. All are in variances of the reward. */
static const double PART_VARIANCES[] = {0.3, 1, 0.1};
static const double FIRST_NOISE = 0.3;

/* Rewards are clipped at this multiple of a quantile of their distances from the median. Distances
 * of 0 are left out, so that rare wins stay whole. How bad a bad action is says little of the best,
 * so low rewards are clipped at a share of that. */
static const double CLIP_MULTIPLE = 3, CLIP_QUANTILE = 0.95, LOWER_CLIP = 0.45;

/* An error beyond so many deviations counts for no more than that. */
static const double OUTLYING_DEVIATIONS = 3;

/* A model is surprised by squared errors that average so many variances. That of a round which is
 * won or lost is known; that of a reward may itself change with the hour. */
static const double SURPRISING_OUTCOMES = 2, SURPRISING_REWARDS = 4;

#endif
