/* The constants of adapt=on. No saved file needs one to be read. */
#ifndef CBI_PUBLISHED_ADAPTER_CONSTANTS_H
#define CBI_PUBLISHED_ADAPTER_CONSTANTS_H

#include <stddef.h>

/* Rounds that an exact model keeps by default, since its rebuild is cubic. */
#define CBI_EXACT_ROUNDS ((size_t)2048)

/* A linear model has less to tune, and keeps one in so many of the usual rounds. */
#define CBI_LINEAR_PART 4

/* Exact models, whose rebuild is cubic, have this part as many older rows as latest ones. */
#define CBI_EXACT_SPARE_PART 4

/* A reward is not believed at this many times the distance of the rest from their median, which a
 * lognormal tail seldom reaches. */
#define CBI_REWARD_TOLERANCE 4.0

/* Atoms of a model by default, and landmarks of the fit that weighs the evidence. Each must span
 * the columns with some to spare, or a trend would pass for noise. A shared model gets twice as
 * many. */
#define CBI_USUAL_ATOMS ((size_t)128)
#define CBI_SPARE_ATOMS ((size_t)32)
#define CBI_MOST_ATOMS ((size_t)512)
#define CBI_USUAL_LANDMARKS ((size_t)64)
#define CBI_SPARE_LANDMARKS ((size_t)8)
#define CBI_MOST_LANDMARKS ((size_t)256)

/* The factor by which the rounds grow between refits. Less changes once the models have many each,
 * a shared one counting as several; and a linear model's round is so cheap that refits would
 * otherwise be most of its cost. A late refit makes up at most so many steps. */
#define CBI_EARLY_GROWTH 1.5
#define CBI_LATE_GROWTH 2.0
#define CBI_LINEAR_GROWTH 4.0
#define CBI_MANY_ROUNDS 128.0
#define CBI_SHARED_AS_ARMS ((size_t)8)
#define CBI_MOST_STEPS 8.0

/* The longest wait of a linear model for a refit, in lengths of the history. */
#define CBI_LONGEST_WAIT 8.0

/* Fewer rounds do not even set the scales, so that the arms are judged by their means alone. */
#define CBI_FEWEST_SCALED ((size_t)8)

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

/* For the bias, the trend, the amplitude, the noise and the two lengths.
 *
 * They start at a sure, smooth reward: believing in noise too early would stop the learning that
 * could show otherwise, while believing in signal costs only some exploration. The start pulls
 * back until models have about so many samples, and on lengths always: on few samples a short one
 * can pass noise off as signal. The least bias keeps an arm with no data worth a try. */
#define CBI_PRIOR_START                                                                            \
    { 0.05, 0.6, 1, 0.15, 1, 1 }
#define CBI_PRIOR_PULL                                                                             \
    { 7, 7, 7, 2, 40, 40 }
#define CBI_PRIOR_LASTING_PULL                                                                     \
    { 0.01, 0.01, 0.01, 0.01, 5, 5 }
#define CBI_PRIOR_FADING_SAMPLES 10.0
#define CBI_PRIOR_LEAST                                                                            \
    { 0.02, 0, 0, 1e-4, 0.05, 0.05 }
#define CBI_PRIOR_LARGEST                                                                          \
    { 10, 100, 2, 10, 20, 20 }
#define CBI_LEAST_NOISE_TO_AMPLITUDE 0.01
#define CBI_LEAST_RELEVANCE 0.01

/* The evidence holds the landmarks' pull fixed, which is true of small steps only. */
#define CBI_VARIANCE_STEP 3.0
#define CBI_LOG_LENGTH_STEP 0.4
#define CBI_DAMPING 0.1

#endif
