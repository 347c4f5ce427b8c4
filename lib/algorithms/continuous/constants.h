/* The constants of price, surface and trust. No saved file needs one to be read. An action's
 * position runs from 0 to 1 along its axis (axis.h). */
#ifndef CBI_ALGORITHMS_CONTINUOUS_CONSTANTS_H
#define CBI_ALGORITHMS_CONTINUOUS_CONSTANTS_H

/* ---- Refits ---- */

/* The first comes early, since contexts count for nothing until then. Their gaps grow, and faster
 * once the model has settled, so that their cost a round is constant. */
enum { FIRST_FIT = 8, SETTLED_ROUNDS = 1000 };
static const double EARLY_GROWTH = 1.3, SETTLED_GROWTH = 2;

/* A history holds at most 32 MB, and under `forget` the rounds that keep 1% of their weight. A
 * shorter time constant than SHORTEST_MEMORY would leave nothing to fit. */
enum { MOST_HISTORY_VALUES = 1 << 22, LEAST_HISTORY = 32 };
static const double KEPT_TIME_CONSTANTS = 4.6, SHORTEST_MEMORY = 16;

/* Columns that have left their range bring a refit forward, but to no sooner than this. */
enum { DRIFT_REST = 128 };

/* ---- The basis of functions of the context ---- */

/* Times this over the root of their number, scaled columns enter the kernel. The logarithm of each
 * column's multiple has a normal prior of this precision. */
static const double FIRST_RELEVANCE = 0.7, RELEVANCE_PRECISION = 0.5;

/* The prior variance of the kernel part, where that of the linear part is 1. */
static const double FIRST_AMPLITUDE = 0.3;

/* Each column's variance leans on that of all of them, as if on so many weights. */
static const double POOLING = 1;

/* Lets atoms coincide. */
static const double KERNEL_JITTER = 1e-4;

/* Atoms are drawn from so many of the latest rounds. Fewer rounds than LEAST_METRIC_ROWS say
 * nothing about a metric. */
enum { ATOM_CANDIDATES = 512, LEAST_METRIC_ROWS = 30, METRIC_STEPS = 3 };

/* Beyond so many rounds the metric is nearly known, and a refit takes fewer steps on it. */
enum { METRIC_KNOWN = 3000, LATE_METRIC_STEPS = 1 };

/* Rprop on the logarithms: a step grows while its gradient keeps its sign, and halves otherwise. */
static const double LEAST_METRIC_STEP = 0.15, MOST_METRIC_STEP = 0.6, METRIC_STEP_GROWTH = 1.3;

/* A wide kernel has no gradient towards a narrow bump. So where the residuals, binned along a
 * column, stand this many deviations above chance, a high relevance is tried. It stays unless
 * the logarithm of the evidence falls by more than the doubt. */
enum { RESIDUAL_BINS = 12 };
static const double TELLING_RESIDUALS = 2.5, DETAIL_RELEVANCE = 2, DETAIL_DOUBT = 1;

/* ---- The chance of winning ---- */

enum { PRICE_ATOMS = 40, PRICE_HISTORY = 8192, CURVE_NEWTON_STEPS = 4 };

/* Prior variances in logits: the context's effect, the intercept, the effect of the columns on the
 * slope, and the slope of each piece of the link. */
static const double CURVE_VARIANCE = 4, INTERCEPT_VARIANCE = 25, SLOPE_COLUMNS_VARIANCE = 1.2;
static const double LINK_VARIANCE = 0.1;

/* Logits across the axis: the prior's mean, and its deviation as a share of the slope now held, so
 * that a sharp threshold can be learned. The least slopes keep the curve monotone. */
static const double FIRST_SLOPE = 16, SLOPE_DOUBT = 0.75, LEAST_SLOPE = 1, LEAST_LINK_SLOPE = 0.05;

static const double CEILING_MULTIPLE = 1.7, LEAST_ODDS = 0.01, CEILING_VARIANCE = 1,
                    PRIOR_ROUNDS = 20, LEAST_SPREAD_SLOPE = 0.5;

/* Keeps a Newton step short after a surprise at a chance near 0 or 1. */
static const double LEAST_CURVATURE = 0.005;

/* In posterior deviations of the index: how far play leans to the side that wins less, and how
 * widely it spreads. */
static const double PRICE_OPTIMISM = 0.5, PRICE_SPREAD = 1;

/* ---- The response surface ---- */

enum { SURFACE_ATOMS = 24, SURFACE_HISTORY = 4096, SURFACE_NEWTON_STEPS = 2 };
static const double SURFACE_DAMPING = 0.7;

/* The prior variance of the shift, in squared lengths of an axis. Then those of the baseline, the
 * shape and its variation with the context, in variances of the reward. */
static const double SHIFT_VARIANCE = 0.02;
static const double PART_VARIANCES[] = {0.3, 1, 0.1};

/* The shape's prior is a sum of two Matern kernels: a broad one, and a share of a narrow one. */
static const double BROAD_LENGTH = 0.5, NARROW_LENGTH = 0.08, NARROW_SHARE = 0.3;

/* Rewards are clipped at this multiple of a quantile of their distances from the median. Distances
 * of 0 are left out, so that rare wins stay whole. */
static const double CLIP_MULTIPLE = 3, CLIP_QUANTILE = 0.95;

/* An error beyond so many deviations counts for no more than that. */
static const double OUTLYING_DEVIATIONS = 3;

/* The noise's variance, in that of the reward: before any data, and at least. */
static const double FIRST_NOISE = 0.3, LEAST_NOISE = 1e-4;

/* A rival of the best action is raised by sqrt(this * log rounds) deviations of their difference,
 * and the highest takes this share of play. Play spreads by so many deviations of the shift. */
static const double RIVAL_OPTIMISM = 0.4, RIVAL_SHARE = 0.25, SURFACE_SPREAD = 1.1;

/* With two sides, a prior learned on one peak can hide a narrow one. So a share of play, this over
 * itself plus the rounds, is spread evenly. */
static const double EVEN_ROUNDS = 30;

/* Without columns there is no shift to be unsure of. Play still spreads, by this over the root of
 * the rounds, so that the peak can be placed. */
static const double LEAST_SPREAD = 0.15;

/* A side is played as a price once so many rounds have paid and so many have not, the payoff's
 * slope stands so many deviations from 0, and the errors are within this of the surface's. */
enum { TELLING_ROUNDS = 4 };
static const double TELLING_SLOPE = 2.5, PRICE_TOLERANCE = 1.15;

/* ---- The trust region. A side's radius is the deviation of its draws. ---- */

enum { TRUST_ATOMS = 32, TRUST_HISTORY = 4096, QUIET_ROUNDS = 8 };

/* The prior variance of the context's effect on a centre, where that of a constant move is 1. */
static const double TRUST_VARIANCE = 0.15;

/* The first radius: from a start, in sides and in the start's own size; and in scales, where a
 * scale is given or there is no start. The widest, in sides. */
static const double SAFE_RADIUS = 0.004, START_RADIUS = 0.1, SCALE_RADIUS = 0.05,
                    WIDEST_RADIUS = 0.15, LEAST_FIRST_RADIUS = 1e-6;

/* Trouble often lies at a bound, so draws go this share of the way to one. A radius is cut to no
 * less than a share of itself for that, and the draws then move inwards. */
static const double BOUND_SHARE = 0.5, LEAST_CUT = 0.15;

/* A side's draws are made to cost this share of the reward's deviation, and its radius moves at
 * this rate. Both fall as the root of the rounds, beyond TRUST_PATIENCE. */
static const double PROBE_COST = 0.3, RADIUS_RATE = 0.1, TRUST_PATIENCE = 100;

/* The most radii that one deviation of advantage moves the centre, and the most that an advantage
 * counts for. Steps add up while rewards are on their way, so a long delay shares the first. */
static const double LONGEST_STEP = 0.3, MOST_ADVANTAGE = 3, PROMPT_DELAY = 16;

/* The share of an error that the baseline's level takes, and its function of the context. */
static const double LEVEL_SHARE = 0.1, BASELINE_SHARE = 0.15;

/* A catastrophe is so many deviations below the baseline, and below the worst ordinary reward by so
 * many times their span. */
static const double CATASTROPHE_DEVIATIONS = 10, CATASTROPHE_SPANS = 2;

/* It narrows every radius for as long as it is remembered, and the centre keeps so many radii from
 * it. A reward can be wild by chance, so it is remembered until the rounds have grown by a factor
 * and a number. */
static const double CATASTROPHE_NARROWING = 0.5, CATASTROPHE_MARGIN = 2.75;
static const double REMEMBERED_GROWTH = 4, REMEMBERED_ROUNDS = 500, GRAVE_DEVIATIONS = 200,
                    FENCE_RECEDING = 0.03;

/* How much a fence faces the fatal draw, beside the way from the start. */
static const double FENCE_DRAW = 0.5;

/* Each recent catastrophe makes the next take the centre this share of the way back to the start.
 * Their count fades by a share a round. When the start itself fails, rewards have changed level. */
static const double RETREAT = 0.25, ALARM_KEPT = 0.95, MOST_ALARM = 5;

#endif
