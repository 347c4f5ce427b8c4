/* The constants of trust. No saved file needs one to be read. */
#ifndef CBI_GRADIENT_TRUST_CONSTANTS_H
#define CBI_GRADIENT_TRUST_CONSTANTS_H

/* ---- Refits ---- */

/* The round of the first refit. Contexts count for nothing until then. */
enum { FIRST_FIT = 8 };

/* The factor by which the rounds grow between refits at first. */
static const double EARLY_GROWTH = 1.3;

/* The rounds after which the controller counts as settled. */
enum { SETTLED_ROUNDS = 1000 };

/* The factor from then on, which keeps the refits' cost a round constant. */
static const double SETTLED_GROWTH = 2;

/* The longest wait for a refit, in lengths of the history. */
static const double LONGEST_GAP = 8;

/* The rounds kept as they came, by default. */
enum { TRUST_HISTORY = 4096 };

/* The least value of option forget, a memory of 16 rounds. */
static const double LEAST_FORGET = 0.939;

/* A refit restores the prior that discounting wears away, so that halts so many time constants
 * after one. */
static const double MOST_DISCOUNT = 4;

/* The tolerance of the range of rewards, which only tells when one is unheard of. */
static const double REWARD_TOLERANCE = 4;

/* ---- The basis ---- */

/* The most columns of context. A round costs their square. */
enum { MOST_TRUST_COLUMNS = 2000 };

/* The prior variance of the kernel part, where that of the linear part is 1. */
static const double KERNEL_VARIANCE = 0.15;

/* Added to the diagonal of the atoms' kernel, so that atoms may coincide. */
static const double KERNEL_JITTER = 1e-4;

/* Scaled columns enter the kernel times this over the root of their number. */
static const double KERNEL_RELEVANCE = 0.7;

/* The rows from which atoms are drawn. */
enum { ATOM_CANDIDATES = 512 };

/* A column that has moved so often, and always one way, is a trend. */
enum { TREND_MOVES = 7 };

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

/* The deviations that an error of the usual reward counts for at most. */
static const double MOST_USUAL_ERROR = 6;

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

/* The rounds that the controller has stood before a shift of its rewards counts as a change. Until
 * then its radii widen, which lowers them. */
enum { STANDING_ROUNDS = 400 };

/* When rewards have fallen, the centre goes this share of the way back to the start: the best
 * action may now be anywhere, and a gradient is felt only near it. */
static const double CHANGE_RETREAT = 0.5;

/* A fall that ends in so many equal rewards is an outage. */
enum { OUTAGE_ROUNDS = 40 };

/* ---- Today's rule ---- */

/* Play at the rule spreads by this share of the radii, so that it has a density. */
static const double RULE_RADIUS = 0.02;

/* Such a round has no draw to learn from, and counts this little in the gains. */
static const double RULE_ROUND_SHARE = 1e-3;

#endif
