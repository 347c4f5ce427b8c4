/* The part of a score that columns explain:
 *
 *     level + shared(context) + effect(context, action).
 *
 * Every round teaches the shared term, so a context that dwarfs the action does not hide it. Among
 * unrelated arms each has its own weights for the effect. Where actions have columns, the effect is
 * one joint function of both.
 *
 * Weights are normal, held as their mean and a factor T of their covariance T'T. The common ones
 * are the shared term's and any joint effect's. A fit (fit.h) solves for all together. Between fits
 * a round moves them by one step, which leaves out the covariance of an arm's with the common ones.
 */
#ifndef CBI_ENGINE_KERNEL_MODEL_H
#define CBI_ENGINE_KERNEL_MODEL_H

#include "algebra/ridge.h"
#include "algebra/vector.h"
#include "engine/basis.h"
#include "engine/input.h"
#include "engine/likelihood.h"

enum { CBI_SHARED, CBI_EFFECT, CBI_TERMS };

/* The variance of the level once it has jumped. */
#define CBI_JUMP_VARIANCE 1.0

/* All zero has learned nothing, and stands for the prior. */
typedef struct cbi_arm_weights {
    cbi_ridge posterior; /* given the common weights */
    double experience;   /* its rounds, where a failure counts for less than a success */
} cbi_arm_weights;

typedef struct cbi_kernel_model {
    bool is_joint;
    cbi_input inputs[CBI_ROUND_SIDES];
    cbi_basis bases[CBI_TERMS];
    cbi_array origins; /* of each term's first kernel: an atom's arm and its columns, as given */
    cbi_likelihood likelihood;

    cbi_ridge common;
    cbi_triangle arm_prior;
    cbi_arm_weights *arms;
    size_t arm_count, arm_capacity;

    /* Only in a fit, and not saved. */
    double least_step; /* the factor by which one revision may lower a variance */
    double rounds;     /* that its samples stand for */
    double winners;    /* how many actions succeed at a usual context */
    bool has_fields;   /* its actions do, whose many faint crosses need all their variance */
    bool is_vast;      /* few of the actions will ever be played, so those say little of the rest */

    double tilt; /* a slope along the action's first input that is expected before any round */
    double level, level_variance; /* both 0 unless it has jumped since the fit */
    double inflation; /* of every variance, by forgetting since the fit; new rounds weigh as much */

    /* Of the last fit. */
    double noise_share;    /* the noise's variance, over that plus the best action's squared lead */
    cbi_array importance;  /* of each column: the context's, and then the action's */
    double freedom;        /* degrees that it used */
    double spare_share;    /* of the effect's atoms; above 0 where more would change few choices */
    double usual_variance; /* of a target, over the dispersion */
} cbi_kernel_model;

/* What the model makes of one context, and in a joint model of one action too. */
typedef struct cbi_view {
    double *inputs;
    double *features, *effect; /* the shared term's; and from the next whole group, the effect's */
    double shared;             /* with the level */
    size_t unusual;            /* values far from all that the scalers saw */
} cbi_view;

/* A model with no features and no prior yet, for so many unrelated arms or with 0 a joint one.
 * Release it even after a failure. */
cb_status cbi_kernel_model_init(cbi_kernel_model *model, size_t arm_count, const cbi_axis *axes);
void cbi_kernel_model_release(cbi_kernel_model *model);
size_t cbi_kernel_model_memory(const cbi_kernel_model *model);

/* Of a model that is set up, for rounds with at most so many columns on each side. */
void cbi_kernel_model_transfer(cbi_archive *archive, cbi_kernel_model *model, const size_t *widths);

/* Makes room for so many arms; the caller then raises the count. */
cb_status cbi_kernel_model_reserve_arms(cbi_kernel_model *model, size_t arm_count);

static inline size_t cbi_input_count(const cbi_kernel_model *model) {
    return model->inputs[CBI_CONTEXT].dim + model->inputs[CBI_ACTION].dim;
}

static inline size_t cbi_origin_width(const cbi_kernel_model *model) {
    return 1 + model->inputs[CBI_CONTEXT].scaler.dim + model->inputs[CBI_ACTION].scaler.dim;
}

/* Where the effect's features start; and the count of the common weights. */
static inline size_t cbi_effect_place(const cbi_kernel_model *model) {
    return cbi_padded(cbi_basis_size(&model->bases[CBI_SHARED]));
}

static inline size_t cbi_common_size(const cbi_kernel_model *model) {
    return model->is_joint ? cbi_effect_place(model) + cbi_basis_size(&model->bases[CBI_EFFECT])
                           : cbi_basis_size(&model->bases[CBI_SHARED]);
}

/* Of a row of both terms' features, with room to spare. */
static inline size_t cbi_feature_room(const cbi_kernel_model *model) {
    return cbi_effect_place(model) + cbi_padded(cbi_basis_size(&model->bases[CBI_EFFECT])) +
           CBI_GROUP;
}

static inline bool cbi_arm_is_new(const cbi_arm_weights *arm) {
    return arm->posterior.factor.size == 0;
}

/* NULL for an arm that has learned nothing. */
static inline const double *cbi_effect_weights(const cbi_kernel_model *model, size_t arm) {
    return model->is_joint ? model->common.weights.data + cbi_effect_place(model)
           : cbi_arm_is_new(&model->arms[arm]) ? NULL
                                               : model->arms[arm].posterior.weights.data;
}

/* Enough for a view, and then for any one call on it. */
size_t cbi_kernel_model_workspace(const cbi_kernel_model *model);

/* Of a view, in the unit of pieces.h. */
double cbi_view_work(const cbi_kernel_model *model);

/* Takes room for a view; gives it a context; and in a joint model, then an action. */
cbi_view cbi_view_take(const cbi_kernel_model *model, cbi_arena *arena);
void cbi_view_context(const cbi_kernel_model *model, cbi_view *view, const double *context,
                      cbi_arena arena);
size_t cbi_view_action(const cbi_kernel_model *model, const cbi_view *view, const double *action,
                       cbi_arena arena);

/* Of an arm, or in a joint model of the view's action. */
static inline double cbi_view_effect(const cbi_kernel_model *model, const cbi_view *view,
                                     size_t arm) {
    const double *weights = cbi_effect_weights(model, arm);
    double tilted = model->tilt * view->inputs[model->inputs[CBI_CONTEXT].dim];
    return !weights ? 0
                    : tilted + cbi_vector()->dot(weights, view->effect,
                                                 cbi_basis_size(&model->bases[CBI_EFFECT]));
}

/* Of an arm's effect given the shared term, whose doubt is no reason to prefer one arm to another;
 * or in a joint model, of the whole score. */
double cbi_view_variance(const cbi_kernel_model *model, const cbi_view *view, size_t arm,
                         cbi_arena arena);

/* No arm's variance is above this. */
double cbi_view_prior_variance(const cbi_kernel_model *model, const cbi_view *view);

/* What a round adds to its arm's experience. Among many arms most rounds may be failures, so it
 * takes as many of them as there are arms to say as much as a success. */
static inline double cbi_experience_of(const cbi_kernel_model *model, double target) {
    bool has_failed = model->likelihood.kind == CBI_BERNOULLI && target == 0;
    return has_failed ? 1 / (double)model->arm_count : 1;
}

/* Learning a round, in three steps: room for the arm; the variance of the score, for the likelihood
 * to work on, with any that is not the model's; and the step that it gives. */
typedef struct cbi_lesson {
    size_t arm;
    double *whitened[2], variances[2]; /* of the common weights, and of the arm's */
    double variance;                   /* of all the score */
} cbi_lesson;

cb_status cbi_kernel_model_reserve(cbi_kernel_model *model, size_t arm);
cbi_lesson cbi_lesson_open(const cbi_kernel_model *model, const cbi_view *view, size_t arm,
                           double other_variance, cbi_arena *arena);
void cbi_kernel_model_learn(cbi_kernel_model *model, const cbi_lesson *lesson,
                            cbi_likelihood_step step, cbi_arena arena);

#endif
