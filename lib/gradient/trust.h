/* The state of trust, which trust.c plays from and trust_learn.c moves. */
#ifndef CBI_GRADIENT_TRUST_H
#define CBI_GRADIENT_TRUST_H

#include <math.h>

#include "core/algorithm.h"
#include "gradient/advantage.h"
#include "gradient/trust_basis.h"
#include "gradient/trust_constants.h"
#include "select/guard.h"
#include "select/limit.h"
#include "stream/round_queue.h"
#include "stream/tracker.h"

/* Rows of `sides`, each of action_dim values. */
enum {
    CBI_SIDE_RADIUS,
    CBI_SIDE_WIDEST,      /* the radius's cap while a catastrophe is remembered */
    CBI_SIDE_LOG_PACE,    /* steps are this much longer than plain ones */
    CBI_SIDE_TREND_POWER, /* the mean square of the trend's values */
    CBI_SIDE_ROWS
};

enum { CBI_FENCES = 8 };

/* What is remembered of a catastrophe: play keeps to normal'(action - origin) < limit. */
typedef struct cbi_fence {
    double limit;
    double until; /* the round at which it is forgotten */
} cbi_fence;

/* What trust knows of today's rule. All zero has met none. */
typedef struct cbi_trust_rule {
    bool is_origin; /* centres count from a round's baseline, and not from the start */
    cbi_guard guard;
    double kept_reward, left_reward; /* recent means, where the rule was played and elsewhere */
} cbi_trust_rule;

/* The first word of a round's trace is the key of its draws, or one of the first two of these. A
 * kept round that counted from its baseline has the third added. Saved. */
#define CBI_TRUST_LOGGED UINT64_C(0)
#define CBI_TRUST_AT_RULE UINT64_C(1)
#define CBI_TRUST_FROM_RULE (UINT64_C(1) << 52)

typedef struct cbi_trust {
    size_t action_dim;
    cbi_trust_basis basis;

    /* Padded rows of weights: each side's centre less the origin; their trends; the usual
     * reward, which follows too slowly to hide a change from the watch; and for each limit, its
     * outcome less the recent mean. */
    cbi_array functions;
    cbi_array sides;
    cbi_fence fences[CBI_FENCES];
    cbi_array normals; /* a row a fence */

    /* Its mean is the baseline, which expects the reward. Its covariance gives every step's gain.
     */
    cbi_ridge baseline;
    cbi_advantage advantage;
    double experience;      /* the discounted weight of the rounds learned */
    double leverage;        /* a running mean of the share of a step that reaches its own context */
    double worst, best;     /* of the ordinary rewards */
    double usual_level;     /* what the usual reward is measured from */
    double usual_deviation; /* at the last refit; 0 until one has followed the first rewards */
    double windfalls;       /* rewards as far above the baseline as a catastrophe is below */
    double alarm;           /* the recent catastrophes */
    double alarmed_at;      /* the round of the last */

    cbi_limits limits;
    double recent_outcomes[CB_MAX_LIMITS]; /* running means */
    cbi_advantage net;                     /* of the reward less the prices of the outcomes */

    cbi_trust_rule rule;
} cbi_trust;

static inline double *cbi_trust_side(const cbi_trust *trust, size_t row) {
    return trust->sides.data + row * trust->action_dim;
}

static inline size_t cbi_trust_function_count(const cbi_trust *trust) {
    return 2 * trust->action_dim + 1 + trust->limits.count;
}

static inline double *cbi_trust_function(const cbi_trust *trust, size_t row) {
    return trust->functions.data + row * cbi_padded(trust->basis.size);
}

static inline double *cbi_trust_outcome_function(const cbi_trust *trust, size_t limit) {
    return cbi_trust_function(trust, 2 * trust->action_dim + 1 + limit);
}

/* A side's draw is uniform, with mean 0 and variance 1, so it reaches this far. */
#define CBI_TRUST_REACH 1.7320508075688772

static inline double cbi_trust_draw(uint64_t key, size_t side) {
    double share = (double)(cbi_random_peek(&(cbi_random){key}, side) >> 11) * 0x1p-53;
    return CBI_TRUST_REACH * (2 * share - 1);
}

/* The radius at a centre between two bounds. */
static inline double cbi_trust_radius(double radius, double centre, double low, double high) {
    double room = BOUND_SHARE * fmin(centre - low, high - centre) / CBI_TRUST_REACH;
    return fmin(cbi_clamp(room, LEAST_CUT * radius, radius), (high - low) / (2 * CBI_TRUST_REACH));
}

/* Where a round's centre counts from. */
static inline const double *cbi_trust_origin(const cbi_predictor *predictor,
                                             const cbi_snapshot *baseline) {
    const cbi_trust *trust = predictor->state;
    bool follows =
        cbi_baseline_action(baseline) && (trust->rule.is_origin || predictor->rounds == 0);
    return follows ? cbi_baseline_action(baseline) : predictor->space->start;
}

/* ---- trust_limits.c ---- */

/* The operations of these names. */
cb_status cbi_trust_set_limit(cbi_learner *learner, const char *outcome, double most);
const cbi_limits *cbi_trust_limits(const cbi_predictor *predictor);

/* The advantage of a round's reward less the price of each of its outcomes. */
double cbi_trust_net_advantage(cbi_trust *trust, const cbi_round *round, const double *features,
                               double reward_error);

/* Moves each expected outcome along the gain, by so many times its error. */
void cbi_trust_fit_outcomes(cbi_trust *trust, const cbi_round *round, const double *features,
                            const double *gain, double length);

/* Counts any round against the bounds, and moves the prices. */
void cbi_trust_add_outcomes(cbi_trust *trust, const cbi_feedback *feedback);

/* A section, if there are limits. */
void cbi_trust_limits_transfer(cbi_archive *archive, cbi_trust *trust);

/* ---- trust_rule.c ---- */

/* The chance with which a choice that has a baseline is left to it. */
double cbi_trust_rule_share(const cbi_predictor *predictor);

/* Takes note of a round's baseline, if any. Returns its key. */
uint64_t cbi_trust_meet_rule(const cbi_predictor *predictor, const cbi_feedback *feedback);

/* Writes a round's values and trace for the window, which has no room for a baseline. */
void cbi_trust_keep_round(const cbi_predictor *predictor, const cbi_feedback *feedback,
                          uint64_t key, double *point);

/* A section, if a baseline has been met. */
void cbi_trust_rule_transfer(cbi_archive *archive, cbi_trust_rule *rule);

/* ---- trust_learn.c ---- */

/* Values that a round takes, for no rows; or a refit, for some. */
size_t cbi_trust_workspace(const cbi_trust *trust, size_t rows);

/* Discounts the past to `kept`, learns a round with this key, and gives
 * the observation its share, its error and its unusual values. */
void cbi_trust_step(const cbi_predictor *predictor, const cbi_feedback *feedback, uint64_t key,
                    double kept, cbi_observation *observation, cbi_arena arena);

/* Catastrophes have gone on although the centre has gone back to the origin. */
static inline bool cbi_trust_start_fails(const cbi_trust *trust) {
    return trust->alarm >= MOST_ALARM;
}

/* Takes the centre this share of the way back to the origin. */
void cbi_trust_retreat(cbi_trust *trust, double share);

/* Lets go of what the rewards so far have taught. A refit is to follow. */
void cbi_trust_restart(cbi_trust *trust);

/* The points are a sample of the window's. */
void cbi_trust_refit(cbi_trust *trust, const cbi_window *window, cbi_matrix points,
                     cbi_arena arena);

/* ---- trust_trainer.c ---- */

typedef struct cbi_trust_trainer {
    cbi_tracker tracker;
    double learned_time;   /* the window's, at the last round */
    cbi_round_queue queue; /* only under limits, since the window has no outcomes for a merge */
    cbi_scratch scratch;
} cbi_trust_trainer;

extern const cbi_part_ops cbi_trust_training;

cb_status cbi_trust_learn(cbi_learner *learner, const cbi_feedback *feedback);
bool cbi_trust_refit_due(const cbi_learner *learner);
cb_status cbi_trust_refit_now(cbi_learner *learner);
cb_status cbi_trust_age(cbi_learner *learner, double age);
const cbi_window *cbi_trust_window(const cbi_learner *learner);
const cbi_round_queue *cbi_trust_queue(const cbi_learner *learner);

#endif
