/* The constants of adapt=on. No saved file needs one to be read. */
#ifndef CBI_PUBLISHED_ADAPTER_CONSTANTS_H
#define CBI_PUBLISHED_ADAPTER_CONSTANTS_H

#include <stddef.h>

/* Rounds that an exact model keeps by default, since its rebuild is cubic. */
#define CBI_EXACT_ROUNDS ((size_t)2048)

/* Exact models, whose rebuild is cubic, have this part as many older rows as latest ones. */
#define CBI_EXACT_SPARE_PART 4

/* A reward is not believed at this many times the distance of the rest from their median, which a
 * lognormal tail seldom reaches. */
#define CBI_REWARD_TOLERANCE 4.0

/* The noise is at least this share of the curves' variance, since the atoms miss about as much. */
#define CBI_LEAST_NOISE_TO_CURVES 0.01

/* Atoms of a model by default. They must span the columns with some to spare, or a trend would pass
 * for noise. A shared model gets twice as many. */
#define CBI_USUAL_ATOMS ((size_t)128)
#define CBI_SPARE_ATOMS ((size_t)32)
#define CBI_MOST_ATOMS ((size_t)512)

/* The factor by which the rounds grow between refits. A linear model's round is so cheap that
 * refits would otherwise be most of its cost. */
#define CBI_KERNEL_GROWTH 2.0
#define CBI_LINEAR_GROWTH 4.0

/* The longest wait of a linear model for a refit, in lengths of the history. */
#define CBI_LONGEST_WAIT 8.0

/* A column has moved when its old and new ranges share at most this much of the longer. */
#define CBI_MOVED_OVERLAP 0.125

/* The round from which arms are probed for change. */
#define CBI_FIRST_PROBE 2048

/* The share of probes is this times the noise's share of the variance, times the root of the arms
 * over the rounds. */
#define CBI_PROBING 0.7

/* That ratio counts as at most this, which bounds the share. */
#define CBI_MOST_PROBED_SPARSITY 0.005

/* The noise's share counts as at least this, so that sure rewards are probed too. */
#define CBI_LEAST_PROBED_NOISE 0.03

#endif
