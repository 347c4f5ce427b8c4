/* The constants of price, surface and trust. No saved file needs one to be read. */
#ifndef CBI_ALGORITHMS_CONTINUOUS_CONSTANTS_H
#define CBI_ALGORITHMS_CONTINUOUS_CONSTANTS_H

/* ---- Refits ---- */

/* The first comes early, since contexts count for nothing until then. Their gaps grow, and faster
 * once the model has settled, so that their cost a round is constant. A surface's shift is far from
 * linear in its weights, and its steps stray sooner. */
enum { FIRST_FIT = 8, SETTLED_ROUNDS = 1000 };
static const double EARLY_GROWTH = 1.3, SETTLED_GROWTH = 2, SURFACE_GROWTH = 1.5;

/* In lengths of the history. A change too faint to notice is met after no more than this. */
static const double LONGEST_GAP = 8;

/* A history holds at most 32 MB, and under `forget` the rounds that keep 1% of their weight. A
 * shorter time constant than SHORTEST_MEMORY would leave nothing to fit. */
enum { PRICE_HISTORY = 8192, SURFACE_HISTORY = 4096, TRUST_HISTORY = 4096 };
enum { MOST_HISTORY_VALUES = 1 << 22, LEAST_HISTORY = 32 };
static const double KEPT_TIME_CONSTANTS = 4.6, SHORTEST_MEMORY = 16;

/* Columns that have left their range bring a refit forward, but to no sooner than this. */
enum { DRIFT_REST = 128 };

/* A refit restores the prior that discounting wears away, so that halts so many time constants
 * after one. */
static const double MOST_DISCOUNT = 4;

/* A model that has stood for so many rounds starts again once its surprise, in variances, has
 * summed to this. That takes some twenty wild rounds, and chance almost never does it. */
enum { STANDING_ROUNDS = 256 };
static const double TELLING_SURPRISE = 120;

/* A side is played as a price while the squared errors of that are within this of the surface's. */
static const double PRICE_TOLERANCE = 1.15;

/* ---- The trust region. A side's radius is the deviation of its draws. ---- */

/* The centre waits so many rounds for the baseline to settle. */
enum { TRUST_ATOMS = 32, QUIET_ROUNDS = 8 };

/* The prior variance of the context's effect on a centre, where that of a constant move is 1. */
static const double TRUST_VARIANCE = 0.15;

/* The first radius from a start is a share of the start's own size, between two shares of the side.
 * Where a scale is given or there is no start, it is a share of the scale. The widest is in sides.
 */
static const double START_RADIUS = 0.1, LEAST_FIRST_RADIUS = 1e-6, SAFE_RADIUS = 0.004;
static const double SCALE_RADIUS = 0.05, WIDEST_RADIUS = 0.15;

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
 * and a number. Its fence then recedes by so many radii a round. */
static const double CATASTROPHE_NARROWING = 0.5, CATASTROPHE_MARGIN = 2.75;
static const double REMEMBERED_GROWTH = 4, REMEMBERED_ROUNDS = 500, FENCE_RECEDING = 0.03;

/* Heavy tails make small ones. Below so many deviations, memory shortens with the square. */
static const double GRAVE_DEVIATIONS = 200;

/* How much a fence faces the fatal draw, beside the way from the start. */
static const double FENCE_DRAW = 0.5;

/* Each recent catastrophe makes the next take the centre this share of the way back to the start.
 * Their count fades by a share a round. When the start itself fails, rewards have changed level. */
static const double RETREAT = 0.25, ALARM_KEPT = 0.95, MOST_ALARM = 5;

#endif
