/* The constants of adapt=on. No saved file needs one to be read. */
#ifndef CBI_TUNE_CONSTANTS_H
#define CBI_TUNE_CONSTANTS_H

#include <stddef.h>

/* Rounds kept by default: more for many models, and fewer for wide rows or a cubic rebuild. A
 * linear model has less to tune, and keeps a part of them. */
#define CBI_USUAL_ROUNDS ((size_t)8192)
#define CBI_ROUNDS_PER_MODEL ((size_t)512)
#define CBI_MOST_KEPT_VALUES ((size_t)1 << 22)
#define CBI_EXACT_ROUNDS ((size_t)2048)
#define CBI_FEWEST_ROUNDS ((size_t)64)
#define CBI_LINEAR_PART 4

/* Rounds whose weight has fallen below this are no loss. */
#define CBI_FORGOTTEN 0.011

/* A model with at most this part of an even share of the kept rounds takes what it knows through a
 * rebuild, as up to so many pseudo-rounds. None weighs over the square of the last number, which
 * keeps the fit's digits when the rewards change their units. */
#define CBI_NEGLECTED_PART ((size_t)16)
#define CBI_MOST_CARRIED ((size_t)128)
#define CBI_MOST_CARRIED_ROOT 1e3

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

/* Fewer samples only set the scales. */
#define CBI_FEWEST_SAMPLES ((size_t)16)

/* Models that know more than the kept rounds are replaced by a fit with this share of their error,
 * or by a change of lambda by this factor, which more rounds would take long to make up for. */
#define CBI_WORTH_REBUILDING 0.95
#define CBI_MATERIAL_CHANGE 4.0

/* A change is declared at this many more far values than usual, where some a round are always
 * allowed for. A reward is far beyond so many of its units. */
#define CBI_CHANGE_THRESHOLD 32.0
#define CBI_CHANGE_ALLOWANCE 0.1
#define CBI_FAR_REWARD 10.0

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
