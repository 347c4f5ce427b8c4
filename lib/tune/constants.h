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

/* Rounds are forgotten once their discount is e to minus this, a hundredth. */
#define CBI_FORGOTTEN_AGE 4.6

/* Exact models, whose rebuild is cubic, have this part as many older rows as latest ones. */
#define CBI_EXACT_SPARE_PART 4

/* Pooling: the members that choose a split, and the pairs that set a pass's
 * threshold; the share of pairs under it; a squared distance that equal points are taken to have,
 * so that the light ones go first; and the share of the mean information that even a sure round
 * counts for. Chances are held this far from 0 and 1, which bounds the rescaling of a round. */
#define CBI_SPLIT_SAMPLE ((size_t)8)
#define CBI_COST_SAMPLE ((size_t)256)
#define CBI_POOLED_AT_ONCE 0.3
#define CBI_POOL_NEARNESS 1e-4
#define CBI_POOL_SLOPE_SHARE 0.2
#define CBI_POOL_DOUBT 1e-4

/* Outliers among rewards: those set aside are a few, plus a factor of the root of the count that
 * differ from the median, but at most one in so many. An outlier is beyond the factor times the
 * furthest of the rest, which a lognormal tail seldom is. */
#define CBI_MEDIAN_SAMPLE ((size_t)63)
#define CBI_FEWEST_OUTLIERS 2.0
#define CBI_OUTLIERS_PER_ROOT 0.1
#define CBI_REWARDS_PER_OUTLIER ((size_t)4)
#define CBI_MOST_OUTLIERS ((size_t)16)
#define CBI_FENCE 4.0

/* Rewards count as Bernoulli from this share at one end of their range, and then down to the
 * second, since a switch starts the variances over. */
#define CBI_EXTREME_SHARE 0.6
#define CBI_EXTREME_SHARE_TO_STAY 0.3

/* Rows that stand for what a model of release 1.0 knew beyond its kept rounds. */
#define CBI_MOST_RECOVERED ((size_t)256)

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

/* The longest wait of a hierarchy or a linear model for a refit, in lengths of the history. */
#define CBI_LONGEST_WAIT 8.0

/* Fewer samples only set the scales; and fewer than the second number not even those, so that the
 * arms are judged by their means alone. */
#define CBI_FEWEST_SAMPLES ((size_t)16)
#define CBI_FEWEST_SCALED ((size_t)8)

/* A change is declared at this many more far values than usual, where some a round are always
 * allowed for; and at this many more odd rewards than ordinary ones. */
#define CBI_CHANGE_THRESHOLD 32.0
#define CBI_CHANGE_ALLOWANCE 0.1
#define CBI_ODD_THRESHOLD 12.0

/* A model's errors are watched for a shift of so many deviations, after a warm-up and against so
 * many past ones. At this threshold steady errors raise an alarm about once in 10^8 rounds, and the
 * largest take 16 rounds. Their deviation counts as at least a share of the unit of reward, so that
 * tiny ones mean nothing. The onset is where the sum last stood below a share of its threshold. */
#define CBI_SHIFT 0.35
#define CBI_SHIFT_THRESHOLD 16.0
#define CBI_LARGEST_ERROR 3.0
#define CBI_ERRORS_WARM_UP 64.0
#define CBI_ERRORS_MEMORY 2000.0
#define CBI_LEAST_ERROR_UNIT 0.1
#define CBI_ONSET_SHARE 0.25

/* A shift that shows within so many of a model's rounds is abrupt, and speaks against all models.
 */
#define CBI_ABRUPT_ROUNDS ((size_t)40)

/* The box of the rounds since a change has this margin, as a share of its sides. A side counts if
 * more than this share of the older rounds lie outside it, and chance does as much this seldom.
 * It has also moved if it is so many times as long as theirs. */
#define CBI_BOX_MARGIN 0.25
#define CBI_TELLING_SHARE 0.2
#define CBI_TELLING_CHANCE 0.02
#define CBI_WIDER_SIDE 8.0

/* Columns are scaled on at most so many rows, of which this share come from after a change. A refit
 * waits one round for so many of its rows, which bounds the cost of a stream of alarms. */
#define CBI_SCALING_ROWS ((size_t)4096)
#define CBI_NEWER_SHARE 0.6
#define CBI_ROWS_PER_WAIT 48.0

/* Trials begin at this round, and come every factor times sqrt(rounds / arms) / the noise's share
 * rounds, that share being at least the third number. One looks for a rise of so many deviations of
 * the noise, and ends if no round of it comes for so long. Each of its rounds delays the next. */
#define CBI_FIRST_TRIAL ((uint64_t)2048)
#define CBI_TRIAL_WAIT 5.0
#define CBI_LEAST_TRIAL_NOISE 0.03
#define CBI_TRIAL_SHIFT 0.7
#define CBI_TRIAL_THRESHOLD 10.0
#define CBI_TRIAL_PATIENCE ((uint64_t)96)
#define CBI_ROUNDS_PER_TRIAL_ROUND ((uint64_t)64)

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

/* ---- The hierarchy ---- */

/* Refits have the early growth only between so many rounds an arm. Before, there is no metric to
 * learn; after, they are dear and change less. Under noise that takes longer. */
#define CBI_FEW_HIERARCHY_ROUNDS 40.0
#define CBI_MANY_HIERARCHY_ROUNDS 300.0

/* An arm with less experience learns every round at once, however long the stream. */
#define CBI_SETTLED_EXPERIENCE 2000.0

/* The metric is this power of the gradients' outer product; at 1 the strongest direction crowds out
 * the rest. First each of its rows and columns is scaled by the second power of its diagonal, so
 * that useless columns fade faster than weak directions. It is half trusted at so many rounds a
 * column, where noise makes a round count for less. Its terms between columns are many, and shrink
 * by this power of the trust. Below the least trust, or for more columns than this, it is diagonal
 * and needs no eigenvectors. */
#define CBI_METRIC_POWER 0.5
#define CBI_COLUMN_POWER 0.1
#define CBI_ROUNDS_PER_COLUMN 6.0
#define CBI_ROTATION_CAUTION 0.5
#define CBI_LEAST_ROTATED_TRUST 0.6
#define CBI_MOST_ROTATED ((size_t)128)
#define CBI_METRIC_SAMPLES ((size_t)256)
#define CBI_SLOPE_DISCOUNT 0.9

/* The kernels' lengths, in typical norms of a point, whose squared coordinates are taken to average
 * at least the last number. A Matern kernel's variance sets its smoothing, so no length is learned.
 * The shared term is the larger, and a long length fits its smooth part with fewer atoms. */
#define CBI_DIFFERENCE_LENGTH 1.1
#define CBI_SHARED_LENGTH 3.0
#define CBI_LEAST_SPREAD 0.02

/* Atoms of a term: a few, plus so many for each degree of freedom that it used, and for each column
 * that the trend leaves out; at most a factor of the root of the rounds, and the usual cap. All
 * arms' factors hold about so many values at most. */
#define CBI_ATOMS_PER_COLUMN 0.3
#define CBI_FEWEST_ATOMS 32.0
#define CBI_ATOMS_PER_FREEDOM 2.5
#define CBI_ATOMS_PER_ROOT_ROUND 5.0
#define CBI_USUAL_MOST_ATOMS ((size_t)320)
#define CBI_MOST_FACTOR_VALUES 4e6
#define CBI_MOST_TREND ((size_t)64)

/* Drawing atoms: the share of draws that ignore the errors; the draws for each atom wanted; and the
 * share of the usual squared distance to the nearest atom below which a draw adds little. */
#define CBI_EVEN_ATOM_SHARE 0.02
#define CBI_ATOM_DRAWS ((size_t)4)
#define CBI_CROWDED_SHARE 0.5

/* Thinning keeps at least this share of an arm's sure samples, and at least so many. */
#define CBI_LEAST_KEPT_SHARE 0.05
#define CBI_UNTHINNED_SAMPLES 32.0

/* Added to the diagonal of the atoms' kernel, and as a share to that of a Gram matrix. Both are far
 * above rounding. */
#define CBI_KERNEL_JITTER 1e-6
#define CBI_GRAM_JITTER 1e-11

/* Millions of rounds on atoms that are nearly alike can defeat that share. It then grows by this
 * factor until a step succeeds. */
#define CBI_JITTER_GROWTH 100.0

/* Newton's method starts from the last model's scores, and mostly takes one step: it stops when the
 * quadratic model of the loss missed by less than the tolerance for each weight. A sample's
 * curvature is at least a share of its error. */
#define CBI_MOST_NEWTON_STEPS 6
#define CBI_NEWTON_TOLERANCE 0.4
#define CBI_LEAST_STEP_SHARE 0.01
#define CBI_LEAST_SLOPE 0.2

/* Variances of the kernel, the trend and the constant, in squared units of reward or of the logit.
 * They start at a sure reward, as those above do. The least constant keeps a new arm worth a try.
 */
#define CBI_GAUSSIAN_START                                                                         \
    { 1, 0.6, 1 }
#define CBI_BERNOULLI_START                                                                        \
    { 160, 50, 16 }
#define CBI_START_NOISE 0.15
#define CBI_LEAST_CONSTANT 0.02
#define CBI_LEAST_LOGIT_CONSTANT 0.06
#define CBI_LEAST_DISPERSION 1e-5
#define CBI_LARGEST_VARIANCE 2000.0

/* A variance moves by at most this factor at a step, damped by so many degrees of freedom, and by
 * more where rewards are sure. A fit is repeated a few times while one that rests on enough freedom
 * moves by more than this logarithm. */
#define CBI_EVIDENCE_STEP 8.0
#define CBI_EVIDENCE_DAMPING 0.5
#define CBI_SURE_DAMPING 25.0
#define CBI_NOISE_DAMPING 8.0
#define CBI_SURE_FREEDOM 4.0
#define CBI_SETTLED_CHANGE 0.6
#define CBI_MOST_REVISIONS 3
#define CBI_LEAD_SAMPLES ((size_t)64)

/* No variance falls below so many times the noise's over an arm's rounds. One that did would end
 * the exploration that could raise it again. */
#define CBI_FAINT_FREEDOM 10.0

/* A logit's variances stay above their start times this power of the share that is not noise. */
#define CBI_SURE_POWER 4.0

/* Unrelated differences have a sum whose squared norm is that of them all. The shared term gets
 * features beyond this factor of that plus this margin, which is also the norm that keeps them. */
#define CBI_AGREEMENT 1.4
#define CBI_SHARED_EVIDENCE 2.0

#endif
