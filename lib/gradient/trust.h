/* The state of trust, which trust.c plays from and trust_learn.c moves. */
#ifndef CBI_GRADIENT_TRUST_H
#define CBI_GRADIENT_TRUST_H

#include <math.h>

#include "core/algorithm.h"
#include "gradient/advantage.h"
#include "gradient/trust_basis.h"
#include "gradient/trust_constants.h"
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

/* What is remembered of a catastrophe: play keeps to normal'(action - start) < limit. */
typedef struct cbi_fence {
    double limit;
    double until; /* the round at which it is forgotten */
} cbi_fence;

typedef struct cbi_trust {
    size_t action_dim;
    cbi_trust_basis basis;

    /* Padded rows of weights: each side's centre less the start; their trends; and the usual
     * reward, which follows too slowly to hide a change from the watch. */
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
} cbi_trust;

static inline double *cbi_trust_side(const cbi_trust *trust, size_t row) {
    return trust->sides.data + row * trust->action_dim;
}

static inline size_t cbi_trust_function_count(const cbi_trust *trust) {
    return 2 * trust->action_dim + 1;
}

static inline double *cbi_trust_function(const cbi_trust *trust, size_t row) {
    return trust->functions.data + row * cbi_padded(trust->basis.size);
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

/* ---- trust_learn.c ---- */

/* Values that a round takes, for no rows; or a refit, for some. */
size_t cbi_trust_workspace(const cbi_trust *trust, size_t rows);

/* Discounts the past to `kept`, learns a round, and gives the observation its share, its error and
 * its unusual values. */
void cbi_trust_step(const cbi_predictor *predictor, const cbi_feedback *feedback, double kept,
                    cbi_observation *observation, cbi_arena arena);

/* Catastrophes have gone on although the centre has gone back to the start. */
static inline bool cbi_trust_start_fails(const cbi_trust *trust) {
    return trust->alarm >= MOST_ALARM;
}

/* Takes the centre this share of the way back to the start. */
void cbi_trust_retreat(cbi_trust *trust, double share);

/* Lets go of what the rewards so far have taught. A refit is to follow. */
void cbi_trust_restart(cbi_trust *trust);

/* The points are a sample of the window's. */
void cbi_trust_refit(cbi_trust *trust, const cbi_window *window, cbi_matrix points,
                     cbi_arena arena);

/* ---- trust_trainer.c ---- */

typedef struct cbi_trust_trainer {
    cbi_tracker tracker;
    double learned_time; /* the window's, at the last round */
    cbi_scratch scratch;
} cbi_trust_trainer;

extern const cbi_part_ops cbi_trust_training;

void cbi_trust_trainer_transfer(cbi_archive *archive, cbi_trust_trainer *self);
cb_status cbi_trust_learn(cbi_learner *learner, const cbi_feedback *feedback);
bool cbi_trust_refit_due(const cbi_learner *learner);
cb_status cbi_trust_refit_now(cbi_learner *learner);
cb_status cbi_trust_age(cbi_learner *learner, double age);
const cbi_window *cbi_trust_window(const cbi_learner *learner);

#endif
