/* Noticing that a column has changed its units. Older rounds then mislead, which those from another
 * region of the same columns do not. */
#ifndef CBI_TUNE_CONTINUOUS_UNITS_H
#define CBI_TUNE_CONTINUOUS_UNITS_H

#include "algebra/dense.h"

/* Given the rounds that a model stands on, which begin with `dim` columns, and a count that rises
 * by one with each call: 0, or how many of the latest are in new units. */
size_t cbi_rounds_in_new_units(cbi_matrix rows, size_t dim, uint64_t rounds);

#endif
