/* The constants of the reward models. No saved file needs one to be read. */
#ifndef CBI_PUBLISHED_MODEL_CONSTANTS_H
#define CBI_PUBLISHED_MODEL_CONSTANTS_H

#include <stddef.h>

/* Rows of one level-3 product, and samples that wait for one: enough to hide its O(size^3) end. */
#define CBI_BLOCK_ROWS ((size_t)256)
#define CBI_MOST_PENDING ((size_t)4096)

/* Of a Gram matrix's diagonal to its squared pivot. It leaves ten digits of the pivot. */
#define CBI_WORST_CANCELLATION 1e6

/* An atom's squared pivot over its prior: smaller ones let rounding into the factor. A prior below
 * the second value would make it overflow. */
#define CBI_LEAST_NOVELTY 1e-6
#define CBI_LEAST_PRIOR 1e-100

/* Of k(s,s) to lambda. Past it K + lambda I is singular to rounding, and its factor soon overflows.
 * Only the linear kernel can get there. */
#define CBI_LARGEST_PRIOR_RATIO 1e12

/* Below this squared kernel with every atom, a point's width is the prior's to the last bit. Narrow
 * kernels make most candidates so, and as they all tie, none can be pruned. */
#define CBI_FAR_FROM_ALL 1e-60

/* Samples with less weight than this, alone or all together, no longer count. */
#define CBI_SPENT_SAMPLE 1e-16
#define CBI_SPENT_MODEL 1e-60

/* Between two steps of forgetting, the ridge is at least this share of lambda. */
#define CBI_LEAST_RIDGE_SHARE 0.85

/* Samples that a model keeps under adapt=on, if its owner draws atoms from them. */
#define CBI_OWN_HISTORY 4096

/* 64 MB. A larger table of actions would be read from main memory, and save little. */
#define CBI_MOST_TABLE_VALUES ((size_t)1 << 23)

/* An atom's uses fade over this many samples for each atom of the dictionary. A newcomer must be
 * worth the margin times the atom that it replaces, so that a steady stream leaves the dictionary
 * alone. A replacement reads the history, and a wholly novel point pays for so many samples. */
#define CBI_USE_MEMORY 4.0
#define CBI_REPLACEMENT_MARGIN 2.0
#define CBI_SAMPLES_PER_CREDIT 128.0

/* Admission by error: the least rho^2 error^2, where the signal has variance 1 and errors count in
 * deviations of the noise. The first atoms need only a share of their prior that is new. */
#define CBI_LEAST_ERROR 0.2
#define CBI_FREE_ATOMS 32
#define CBI_LEAST_RESIDUAL_SHARE 1e-4

/* Fitting in blocks takes dense squares of eight times a model's memory. Larger models do without,
 * so that one that fits in memory can also learn. */
#define CBI_LARGEST_DENSE_SIZE ((size_t)4096)

/* The kernel between a whole history and the atoms is kept up to 64 MB, for the oldest samples.
 * Smaller dictionaries than this spend too little on growing to repay the memory. */
#define CBI_MOST_KEPT_VALUES ((size_t)1 << 23)
#define CBI_FEWEST_KEPT_ATOMS ((size_t)128)

#endif
