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

/* A model of rewards or of probabilities learns on one fold of the rounds to predict the other. */
#define CBI_FOLDS ((size_t)2)

/* The reward model: the rounds that a fold learns from, and how many times more it has at each
 * refit than at the one before. Both only bound the time. The first refit comes early, as it tells
 * the learner the rewards' unit. */
#define CBI_REWARD_ROUNDS ((size_t)20000)
#define CBI_REWARD_FIRST_REFIT ((size_t)2)
#define CBI_REWARD_REFIT_GROWTH ((size_t)8)

/* The last of so many parts of those rounds is predicted before it is learned, to show how far the
 * predictions can be trusted. */
#define CBI_REWARD_TRIAL_DIVISOR ((size_t)4)

/* Averaging the reward model over a target's play: the predictions for a whole log, and the fewest
 * and the most for a round, among arms and in a range. */
#define CBI_REWARD_PREDICTIONS ((size_t)1 << 20)
#define CBI_FEWEST_DRAWS ((size_t)2)
#define CBI_MOST_ARM_DRAWS ((size_t)32)
#define CBI_MOST_RANGE_DRAWS ((size_t)4)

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
