/* The constants of policies over records. No saved file needs one to be read. */
#ifndef CBI_ALGORITHMS_RECORDS_CONSTANTS_H
#define CBI_ALGORITHMS_RECORDS_CONSTANTS_H

#include <stddef.h>

/* Columns of the dense model; what does not fit goes to the sparse one. A round in a box or a price
 * costs their square. */
#define CBI_MOST_COLUMNS ((size_t)1024)
#define CBI_MOST_RANGE_COLUMNS ((size_t)56)

/* Spare columns: so many, and one more for each so many in use. They make rebuilds rare, and are
 * all that later fields can get once the history no longer holds every round. */
#define CBI_SPARE_COLUMNS ((size_t)8)
#define CBI_COLUMNS_PER_SPARE ((size_t)8)

/* Rounds kept, unless option history says otherwise. */
#define CBI_RECORDS_HISTORY 8192

/* One over the shares of max_memory. The rest is for the dense model, and for the old table while
 * the weights move to a larger one. */
#define CBI_WEIGHTS_DIVISOR 2
#define CBI_HISTORY_DIVISOR 8

/* beta is this times the log of the candidates' count, within the bounds: near the highest of so
 * many normal draws, which is what a candidate must be able to beat. Arms get more, since they
 * share nothing and stay for good. */
#define CBI_ARM_BETA_PER_LOG 0.72
#define CBI_BETA_PER_LOG 0.5
#define CBI_LEAST_SPARSE_BETA 0.7
#define CBI_MOST_ARM_BETA 3.0
#define CBI_MOST_CANDIDATE_BETA 2.0

/* A bonus counts at least in this many deviations of the rewards, times their variance over the
 * noise's: too few to matter where noise is all. Arms stop at 1. With that, a candidate that fails
 * in three contexts is often never tried in the fourth. */
#define CBI_SPREADS 0.6
#define CBI_MOST_SPREADS 2.0

/* The dense model is asked about so many of the sparse model's best, and about its own. A choice
 * among many then costs little more than the sparse model's alone. */
#define CBI_SHORTLIST 8

/* A discount by e to minus this leaves nothing, and is far from underflow. */
#define CBI_OLDEST_AGE 30.0

/* The dense model's own choice leads its other bounds by so many deviations of the noise, times the
 * trust. In full trust it then decides, unless an id or a word has something to say. */
#define CBI_DENSE_LEAD 0.3

/* Relevance is sampled in one round of so many, since it costs an estimate. */
#define CBI_RELEVANCE_PERIOD 8

#endif
