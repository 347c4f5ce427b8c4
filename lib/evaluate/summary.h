/* Confidence bounds on a mean whose terms are skewed, and mostly zero. */
#ifndef CBI_EVALUATE_SUMMARY_H
#define CBI_EVALUATE_SUMMARY_H

#include <stddef.h>

typedef struct cbi_interval {
    double lower, upper;
} cbi_interval;

/* For qsort. */
static inline int cbi_compare_reals(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

typedef struct cbi_summary {
    double count, mean;
    double unit;           /* the largest distance from the mean, so that cubes stay finite */
    double squares, cubes; /* sums of (term - mean) / unit to these powers */
    cbi_interval reach;    /* the most extreme terms that one more round could bring */
} cbi_summary;

/* Of at least one term. `reach` is widened to hold them all. */
cbi_summary cbi_summary_of(const double *terms, size_t count, cbi_interval reach);

/* The z that a standard normal exceeds with chance `tail`. */
double cbi_normal_deviate(double tail);

/* Each end fails with a chance of about (1 - confidence) / 2, or less. */
cbi_interval cbi_summary_interval(const cbi_summary *sample, double confidence);

#endif
