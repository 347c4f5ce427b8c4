/* The map that scales a column, written so that the compiler can vectorise it for each instruction
 * set. features/scaler.c gives the formula and fits its parameters. */
#ifndef CBI_ALGEBRA_WARP_H
#define CBI_ALGEBRA_WARP_H

#include <math.h>

#include "core/memory.h"

enum {
    CBI_CENTRE,
    CBI_GAP,
    CBI_INVERSE_KNEE,
    CBI_CEILING,
    CBI_GAIN,
    CBI_OFFSET,
    CBI_REACH,
    CBI_WARP_PARAMETERS
};

/* For u = 2^e m >= 1 with m in [1, 2): 3e/4 + (m - 1)(5 - m)/4. Like the logarithm it is smooth,
 * starts with slope 1 and gains a constant at each doubling; unlike libm's it can be vectorised. */
static inline double cbi_rough_log(double u) {
    const uint64_t fraction = (UINT64_C(1) << 52) - 1;
    double m = cbi_value_of((cbi_bits_of(u) & fraction) | cbi_bits_of(1));
    double e = cbi_value_of((cbi_bits_of(u) >> 52) | cbi_bits_of(0x1p52)) - (0x1p52 + 1023);
    return 0.75 * e + 0.25 * (m - 1) * (5 - m);
}

/* Maxima are taken as (a + |a|) / 2, which the compiler cannot turn back into branches. */
static inline double cbi_warp(double deviation, double gap, double inverse_knee, double ceiling) {
    double beyond_gap = fabs(deviation) - gap;
    double size = 0.5 * (beyond_gap + fabs(beyond_gap)) * inverse_knee;
    size = size < ceiling ? size : ceiling;
    double beyond_knee = 0.5 * ((size - 1) + fabs(size - 1));
    return copysign(size - beyond_knee + cbi_rough_log(1 + beyond_knee), deviation);
}

/* Each parameter's values for all columns lie together. Returns how many values are out of reach.
 */
static inline size_t cbi_warp_row(double *restrict scaled, const double *row,
                                  const double *parameters, size_t dim) {
    uint64_t far = 0;
    for (size_t j = 0; j < dim; j++) {
        const double *own = parameters + j;
        double deviation = row[j] - own[CBI_CENTRE * dim];
        double warped = cbi_warp(deviation, own[CBI_GAP * dim], own[CBI_INVERSE_KNEE * dim],
                                 own[CBI_CEILING * dim]);
        far += cbi_bits_of(own[CBI_REACH * dim] - fabs(deviation)) >> 63;
        scaled[j] = own[CBI_GAIN * dim] * warped + own[CBI_OFFSET * dim];
    }
    return (size_t)far;
}

#endif
