/* Summaries of repeated runs. Each is NaN where there are too few values. */
#ifndef SUPPORT_STATISTICS_H
#define SUPPORT_STATISTICS_H

#include <stddef.h>

double mean_of(const double *values, size_t count);
double standard_error_of(const double *values, size_t count);
double median_of(const double *values, size_t count);
double quantile_of(const double *values, size_t count, double level); /* interpolated */

typedef enum spread_kind {
    SPREAD_STANDARD_ERROR, /* the mean, and one standard error either side */
    SPREAD_QUARTILES       /* the median, and the quartiles */
} spread_kind;

/* A curve with a band around it. */
typedef struct spread {
    double *centre, *low, *high;
} spread;

/* Summarises curves, run_count x point_count, point by point. */
spread spread_of(const double *curves, size_t run_count, size_t point_count, spread_kind kind);
void spread_free(spread *band);

#endif
