/* A bounded side of a space, as positions from 0 to 1:
 *
 *     position = log(1 + (action - lower) / unit) / log(1 + (upper - lower) / unit).
 *
 * With a unit equal to the lower bound that is the logarithm of the action, and with a large one
 * it is the action itself. */
#ifndef CBI_FEATURES_AXIS_H
#define CBI_FEATURES_AXIS_H

#include <math.h>

#include "core/memory.h"

/* Of a box that is searched whole. */
enum { CBI_MOST_SIDES = 2 };

typedef struct cbi_span {
    double low, high;
} cbi_span;

typedef struct cbi_axis {
    double lower, unit, span;
} cbi_axis;

/* Logarithmic where the bounds are positive, over a ratio of at most `most_ratio`. From a bound of
 * 0 it spans `ratio_from_zero`. */
static inline cbi_axis cbi_axis_of(double lower, double upper, double most_ratio,
                                   double ratio_from_zero) {
    const double straight = 1e-3;
    double length = upper - lower;
    double ratio = lower > 0    ? fmin(length / lower, most_ratio)
                   : lower == 0 ? ratio_from_zero
                                : straight;
    ratio = fmax(ratio, straight);
    return (cbi_axis){lower, length / ratio, log1p(ratio)};
}

/* A logged action may lie outside, and counts as at most a quarter of the axis beyond it. */
static inline double cbi_axis_position(const cbi_axis *axis, double action) {
    double excess = fmax((action - axis->lower) / axis->unit, -0.999);
    return cbi_clamp(log1p(excess) / axis->span, -0.25, 1.25);
}

static inline double cbi_axis_action(const cbi_axis *axis, double position) {
    return axis->lower + axis->unit * (exp(position * axis->span) - 1);
}

/* d position / d action, which turns a density over positions into one over actions. */
static inline double cbi_axis_stretch(const cbi_axis *axis, double action) {
    return 1 / ((action - axis->lower + axis->unit) * axis->span);
}

#endif
