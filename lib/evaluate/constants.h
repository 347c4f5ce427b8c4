/* The tuning constants of evaluation. */
#ifndef CBI_EVALUATE_CONSTANTS_H
#define CBI_EVALUATE_CONSTANTS_H

/* With fewer effective rounds, or rounds replayed, an estimate draws a warning. */
#define CBI_SMALLEST_TRUSTED_SIZE 100

/* A mean weight differs from 1 when its interval at this confidence misses 1 by more than logged
 * probabilities are usually rounded. */
#define CBI_WEIGHT_CONFIDENCE 0.99
#define CBI_WEIGHT_ROUNDING 1e-3

/* A weight counts as unseen when it is this many times the largest in the log, so that rounding
 * makes none. */
#define CBI_UNSEEN_WEIGHT 1.1

/* The next reward may pass the highest by this many times the gap down to the one of this rank.
 * With one gap, intervals on rare log-normal sales cover 92%. */
#define CBI_TAIL_GAPS 2
#define CBI_TAIL_RANK 3

/* A reward is its round's payoff when it is within this share of it, as after rounding to cents. */
#define CBI_PAYOFF_ROUNDING 0.01

/* A continuous log that reaches less than this share of the target's play is refused: most of an
 * estimate would be a guess. */
#define CBI_LEAST_OVERLAP 0.5

/* Logged densities are false when they imply this many times a region's volume, at this confidence.
 * The margin allows for actions that were rounded after they were drawn. */
#define CBI_VOLUME_MARGIN 1.25
#define CBI_VOLUME_CONFIDENCE 0.9999

/* A best action in a box is spread over this share of a side, each way. A tenth of a uniform log
 * then counts, and a smooth reward loses little. */
#define CBI_USUAL_SMOOTHING 0.05

/* Replay is exact for all but this share of the rounds, those with the lowest probabilities. Were
 * it 0, one rare action would leave nothing to learn from. */
#define CBI_REPLAY_RARE_SHARE 0.01

/* Replays from different starting rounds, whose spread shows the luck of learning. Without it the
 * intervals cover 75% to 90%. So few runs show it roughly, hence Student's t over the normal
 * quantile, at 95%. */
#define CBI_REPLAYS 5
#define CBI_REPLAY_MARGIN (2.776 / 1.960)

/* The lift's bound is never less than what so many rounds of the most extreme kind could bring. */
#define CBI_LIFT_EXTREME_ROUNDS 2.0

/* The lift has no interval until so many rewards have been above the mean, and as many below it.
 * Before that they say too little of the variance: rare log-normal sales were covered in 73%. */
#define CBI_LIFT_FEWEST_ROUNDS 20

/* The lift's bound spends this share of the chance of error. The rest is for its variance being an
 * estimate. */
#define CBI_LIFT_ERROR_SHARE 0.6

/* The reward model: sweeps of coordinate descent, after which the intervals no longer narrow; rows
 * that the scaler is offered; and values in a fold's training rows, and in its arms' weights. */
#define CBI_REWARD_SWEEPS 4
#define CBI_REWARD_SCALER_ROWS ((size_t)2048)
#define CBI_REWARD_MOST_VALUES ((size_t)1 << 22)

/* Estimating probabilities: the rounds that a fold learns from; the scores of a position, and the
 * fewest and most candidates of a round that are scored beside the logged one. All only bound the
 * time and the memory. */
#define CBI_PROPENSITY_ROUNDS ((size_t)10000)
#define CBI_PROPENSITY_SCORES ((size_t)1 << 19)
#define CBI_FEWEST_RIVALS ((size_t)7)
#define CBI_MOST_RIVALS ((size_t)63)

/* After so many steps of calibration, estimates move by less than 1%. */
#define CBI_CALIBRATION_STEPS 20

#endif
