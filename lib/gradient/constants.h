/* The constants of bgd and nbgd. No saved file needs one to be read. Distances are in scales. */
#ifndef CBI_GRADIENT_CONSTANTS_H
#define CBI_GRADIENT_CONSTANTS_H

/* bgd's delta under adapt=on. The paper's 1 spans the box, and clipping then makes an edge look
 * best. */
static const double NARROW_PERTURBATION = 0.25;

/* Weights this many perturbations long leave four digits of one, and have diverged. Stopping here
 * keeps the host's losses finite, so that it hears of the cause. */
static const double DIVERGED = 1e12;

/* nbgd's radius = FIRST_RADIUS (1 + clock / RADIUS_ROUNDS)^(-1/3) */
static const double FIRST_RADIUS = 0.2, RADIUS_ROUNDS = 15;

/* Its ridge is stiff while a few rounds could mislead it, and supple from a thousand on. */
static const double FIRST_LAMBDA = 3.3, FIXED_LAMBDA = 0.1;

/* Both for scaled contexts of one column, and spread over more. Beyond MOST_COLUMNS their square
 * would be most of a round, so only Fourier features serve. */
static const double BANDWIDTH = 0.8, COLUMN_SCALE = 0.8;
enum { MOST_COLUMNS = 512 };

/* For an action of one dimension. An advantage tells less as the radius shrinks, so below
 * SMALL_RADIUS the step grows to match. */
static const double STEP = 0.18, SMALL_RADIUS = 0.06;

/* A centre that moved more radii than this in a round would outrun its baseline, and the
 * advantages would then tell of its own movement and not of the sign. Steps taken while rewards are
 * on their way add up, so beyond a delay of PROMPT_ROUNDS they share that limit, unless their
 * targets lie within LATE_RADII. */
static const double MOST_RADII = 0.5, PROMPT_ROUNDS = 16, LATE_RADII = 2;

/* The most of an error that a step of the baseline removes, so that it cannot overshoot. */
static const double MOST_BASELINE_SHARE = 0.7;

/* In running deviations, so that one wild reward does no harm: what an advantage and an error count
 * for at most, unless a streak of such errors shows that the deviation is out of date. Each error
 * has a share in it. */
static const double LARGEST_ADVANTAGE = 4, LARGEST_ERROR = 6, DEVIATION_SHARE = 0.03;
enum { CONVINCING_STREAK = 3 };

/* The logarithm of a pace changes by rate * (agreement - doubt), so that chance agreement does not
 * raise it. After some rounds each falls as 1 / sqrt(t), and a faint signal gets its turn. */
typedef struct pacing {
    double rate, doubt;
} pacing;
static const pacing CENTRE_PACING = {0.03, 0.1}, BASELINE_PACING = {0.05, 0.05};
static const double RATE_PATIENCE = 2000, DOUBT_PATIENCE = 50, MOST_LOG_PACE = 14;

/* A trend spans the latest quarter of the experience; a running mean, some twenty rounds. */
static const double TREND_PARTS = 4, RUNNING_SHARE = 0.05;

/* A logged round weighs 1 / (1 + exp(-SELECTIVITY * advantage)): all but the good ones drop out. */
static const double SELECTIVITY = 8;

/* Further out, rounding would swallow the radius. */
static const double FARTHEST = 1e12;

/* Refits come at growing intervals, at least REFIT_REST rounds apart if a change brings them, and
 * replay so many rows a round. The ring holds enough contexts to pin every weight down, within a
 * bound on its values. */
enum { FIRST_REFIT = 4, REFIT_GROWTH = 3, REFIT_REST = 128, ROWS_A_ROUND = 8 };
enum { LEAST_ROWS = 512, MOST_RING_VALUES = 1 << 22 };

/* A column is slow if it moves at least so often in the ring, and turns at most so often. */
enum { TELLING_MOVES = 8, SLOW_TURNS = 2 };

#endif
