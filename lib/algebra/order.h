/* Order statistics. */
#ifndef CBI_ALGEBRA_ORDER_H
#define CBI_ALGEBRA_ORDER_H

#include <stddef.h>

/* Quickselect. It leaves the smaller values before `rank` and the larger ones after it. */
double cbi_value_of_rank(double *values, size_t count, size_t rank);

#endif
