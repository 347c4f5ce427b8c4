/* The constants of the reward models. No saved file needs one to be read. */
#ifndef CBI_MODEL_CONSTANTS_H
#define CBI_MODEL_CONSTANTS_H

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

/* The sparse model. Priors are variances of a weight, over that of the noise. */

/* Where priors start: of a field with an arm; of a candidate's field alone; and of one with a field
 * of the context. The first and the last are shared among the context's fields. Most crosses mean
 * nothing, so they start low. */
#define CBI_ARM_PRIOR 1.0
#define CBI_CANDIDATE_PRIOR 0.06
#define CBI_CROSS_PRIOR 0.03
#define CBI_LEAST_SPARSE_PRIOR 1e-5
#define CBI_MOST_SPARSE_PRIOR 30.0

/* The doubt about an arm grows so fast with the ratio of its widest cross's prior to its own, from
 * a ratio that chance can give. Without it a few arms take the texts of all the rest; with the most
 * at all times, clicks among 30 arms lose over half their gain. */
#define CBI_ARM_DOUBT 2.0
#define CBI_USUAL_PRIOR_RATIO 2.0
#define CBI_MOST_ARM_DOUBT 150.0

/* AdaGrad on the log of each prior: its first step, and the squared gradient below which steps are
 * shorter, so that a prior is not moved before its weights have said anything. */
#define CBI_PRIOR_STEP 0.5
#define CBI_PRIOR_INERTIA 0.02

/* Rounds over which those squares are summed, so that a prior can still move late in a long run. */
#define CBI_PRIOR_ROUNDS 50000.0

/* Rounds over which the noise is averaged. Rare clicks need many. */
#define CBI_NOISE_ROUNDS 4000.0

/* A reward counts as at most so many times the range so far beyond that range. One wild reward then
 * does no harm, and a true heavy tail is admitted within a few of its values. */
#define CBI_RANGE_GROWTH 2.0

/* What a position must be expected to have earned, in ranges of the rewards, before its own
 * estimate of attention outweighs the first guess; and the least attention. */
#define CBI_ATTENTION_INERTIA 10.0
#define CBI_LEAST_ATTENTION 0.02

/* Floats hold the weights. They are rescaled when rewards or forgetting have grown by this. */
#define CBI_FLOAT_HEADROOM 1e6

/* What the entries of a full window keep when one of them is replaced: half after 700 times. */
#define CBI_CROWDING_FADE 0.999F

/* The trust in a dense estimate at first; the squared gaps, over the noise's variance, that it
 * takes to move it; and the rounds over which it is fitted, since both models improve as they go.
 */
#define CBI_FIRST_TRUST 0.5
#define CBI_TRUST_INERTIA 20.0
#define CBI_TRUST_ROUNDS 1000.0

/* A hierarchy passes over a success whose error and variance together are below this: most rounds,
 * where rewards are sure. The next refit reads it. */
#define CBI_NO_NEWS 3e-2

/* An expected failure has almost no curvature, and would leave its arm as worth trying as before.
 * Until the next refit it counts for at least this, as far as rewards are sure. */
#define CBI_FAILURE_CURVATURE 0.03

/* Fitting in blocks takes dense squares of eight times a model's memory, and a refit's evidence
 * half as much again. Larger models do without, so that one that fits in memory can also learn. */
#define CBI_LARGEST_DENSE_SIZE ((size_t)4096)

/* The kernel between a whole history and the atoms is kept up to 64 MB, for the oldest samples.
 * Smaller dictionaries than this spend too little on growing to repay the memory. Reading waits on
 * memory unless a row is asked for this many rows ahead. */
#define CBI_MOST_KEPT_VALUES ((size_t)1 << 23)
#define CBI_FEWEST_KEPT_ATOMS ((size_t)128)
#define CBI_KEPT_ROWS_AHEAD ((size_t)4)

#endif
