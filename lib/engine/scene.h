/* What an estimator makes of one context, and then of any number of actions there. */
#ifndef CBI_ENGINE_SCENE_H
#define CBI_ENGINE_SCENE_H

#include "engine/anchor.h"
#include "engine/estimator.h"

typedef struct cbi_scene {
    const cbi_estimator *estimator;
    const cbi_kernel_model *model;
    const double *columns; /* of the context */
    cbi_view view;
    size_t unusual_action; /* values of the last, as for the context's in the view */
    bool has_ladder;
    double
        middle;  /* the input from which the slopes of ids count: the anchor, or a ladder's mean */
    double tilt; /* that a model which has seen no payoff lacks */
    cbi_arena arena; /* what is left of the scratch */

    /* Only with records. */
    double *action_columns;
    size_t strangers; /* values of the last candidate that have no column yet */
    cbi_feature_list context, candidate;
    cbi_sparse_scan scan;
    size_t pairs;                       /* of features, over all candidates so far */
    cbi_moments of_context;             /* its own sparse weights */
    cbi_moments slopes[CBI_MOST_SIDES]; /* theirs along the inputs of a continuous action */
    bool is_anchored;                   /* its ids have a price that sells quantities */
    cbi_anchor anchor;                  /* from which the view's input then counts */
    size_t first_lane;                  /* the arm of the first of these, plus 1; or SIZE_MAX */
    float lane_means[CBI_MOST_LANES], lane_variances[CBI_MOST_LANES];
} cbi_scene;

/* A score, and the variance of the sparse weights in it that depend on the action. */
typedef struct cbi_estimate {
    double score, sparse_variance;
} cbi_estimate;

/* The room for a scene whose candidates have at most this bound (cbi_source_bound), for so many of
 * them, and for any one call on its view. */
size_t cbi_scene_workspace(const cbi_estimator *estimator, const cbi_source *context,
                           size_t candidate_bound, size_t candidates);

/* The scene takes over the arena. */
void cbi_scene_open(cbi_scene *scene, const cbi_estimator *estimator, const cbi_source *context,
                    size_t position, size_t candidate_bound, size_t candidates, cbi_arena arena);

/* Gives the scene of a price the payoff that follows an action, and a ladder or NULL. */
void cbi_scene_meet_offer(cbi_scene *scene, const double *action, const double *ladder,
                          size_t count);

/* What the sparse slopes multiply along a side, at the last action. */
static inline double cbi_scene_sparse_input(const cbi_scene *scene, size_t side) {
    double input = scene->view.inputs[scene->model->inputs[CBI_CONTEXT].dim + side];
    input += scene->anchor.input - scene->middle;
    return scene->has_ladder ? input * scene->estimator->price_axis.span : input;
}

/* Each turns the view to an action: an arm or a candidate, which fails if its features are too
 * many; positions along the axes; or that of a round. */
cb_status cbi_scene_candidate(cbi_scene *scene, size_t arm, const cbi_source *source,
                              cbi_estimate *estimate);
cbi_estimate cbi_scene_positions(cbi_scene *scene, const double *positions);
cb_status cbi_scene_round(cbi_scene *scene, const cbi_round *round, const double *values,
                          cbi_estimate *estimate);

/* Turns a joint model's view to a candidate, and no more. */
void cbi_scene_turn(cbi_scene *scene, const cbi_source *source);

/* Of the kernel model, at the last action; or among arms at any. */
static inline double cbi_scene_variance(const cbi_scene *scene, size_t arm) {
    return cbi_view_variance(scene->model, &scene->view, arm, scene->arena);
}

/* The scores at two positions along a single axis, and the kernel model's doubt about them. */
typedef struct cbi_stretch {
    cbi_estimate ends[2];
    double variance_of_mean, variance_of_change;
} cbi_stretch;

cbi_stretch cbi_scene_stretch(cbi_scene *scene, double from, double to);

/* A draw of the error of a joint model's weights, for the view's features to multiply. A scene has
 * room for one. */
const double *cbi_scene_draw_error(cbi_scene *scene, cbi_random random);

/* What a unit of the learned quantity pays at an action, which the round's trace follows. */
cbi_payoff cbi_scene_payoff(const cbi_scene *scene, const double *action);

/* What tells an action from others, below 2^53: its arm, its categories or else its values, or the
 * cell of a box that it lies in. */
uint64_t cbi_candidate_key(const cbi_shape *shape, size_t arm, const cbi_source *source);
uint64_t cbi_positions_key(size_t sides, const double *positions);

/* Cells along each of so many sides. */
static inline size_t cbi_key_cuts(size_t sides) {
    return sides == 1 ? 8 : 4;
}

/* The operation `predict`. */
cb_status cbi_estimator_predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                                cbi_scratch *scratch, double *mean, double *width);

#endif
