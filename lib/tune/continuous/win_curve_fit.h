/* The refit of a win curve. */
#ifndef CBI_TUNE_CONTINUOUS_WIN_CURVE_FIT_H
#define CBI_TUNE_CONTINUOUS_WIN_CURVE_FIT_H

#include "model/continuous/kept.h"
#include "model/continuous/win_curve.h"

size_t cbi_win_curve_fit_workspace(const cbi_win_curve *curve, size_t rows);

/* Fits the curve to rounds that were won unless they paid 0. Returns the chance of each. */
double *cbi_win_curve_fit(cbi_win_curve *curve, const cbi_kept *kept, cbi_arena *arena);

#endif
