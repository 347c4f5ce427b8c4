/* Noticing that a stream has left the range that its scaling was fitted to, by a CUSUM (Page, 1954)
 * of the values that the scaling finds far. */
#ifndef CBI_STREAM_CHANGE_H
#define CBI_STREAM_CHANGE_H

#include "features/scaler.h"

/* A change is declared at this many more far values than usual, where the second number are always
 * allowed for in a round. */
#define CBI_CHANGE_THRESHOLD 32.0
#define CBI_CHANGE_ALLOWANCE 0.1

/* The sum, as a share of its threshold, starts at 0 and stays at 1 once it gets there. Its owner
 * resets it with each new scaling, or silences it. */
#define CBI_CHANGE_DECLARED 1.0
#define CBI_CHANGE_SILENCED (-1.0)

/* The sum after a round with so many far values among `dim`, for a scaling that was fitted to so
 * many rows. A new value lies beyond n others about once in n. */
static inline double cbi_change_after(double sum, size_t far_values, size_t dim, uint64_t fitted) {
    if (sum < 0 || sum >= CBI_CHANGE_DECLARED) {
        return sum;
    }
    double seen = fitted < CBI_SCALER_SAMPLE ? (double)fitted + 1 : CBI_SCALER_SAMPLE;
    double excess = (double)far_values - (CBI_CHANGE_ALLOWANCE + (double)dim / seen);
    return cbi_clamp(sum + excess / CBI_CHANGE_THRESHOLD, 0, CBI_CHANGE_DECLARED);
}

#endif
