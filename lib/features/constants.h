/* The constants of encoding. No saved file needs one to be read. */
#ifndef CBI_FEATURES_CONSTANTS_H
#define CBI_FEATURES_CONSTANTS_H

/* A category with more values is an id. One-hot columns beyond these would need more atoms than a
 * kernel model has, while a weight a value costs the same however many there are. */
#define CBI_FEW_VALUES 32

/* The same for a candidate's, whose columns are crossed with the context's. */
#define CBI_FEW_CANDIDATE_VALUES 12

/* A field that was not in the first round gets columns once it has been in so many. */
#define CBI_ADMISSION_ROUNDS 3

/* The n-th value of a number moves its scale by this over n, so that an early wild one fades as the
 * fourth power of n. A later one counts as at most so many spreads from the centre, which still
 * lets a flag that is set in one round of a hundred keep its scale. */
#define CBI_RECENCY 4.0
#define CBI_FARTHEST_SPREADS 100.0

/* sqrt(pi / 2): a normal's deviation over its mean absolute one. */
#define CBI_DEVIATION_PER_SPREAD 1.25

#endif
