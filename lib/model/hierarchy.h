/* A reward model for unrelated arms. The score of arm a at context x is
 *     f(x, a) = g(x) + d_a(x),
 * a shared term that every round teaches, plus the arm's difference from it. Each term has its own
 * metric and atoms, and all the differences share theirs. The reward follows from the score through
 * a likelihood.
 *
 * A fit (tune/hierarchy_fit.h) solves for both terms together. Between fits a round moves both by
 * one step, which leaves out the covariance between them. An arm's variance is that of its
 * difference given the shared term, whose doubt is no reason to prefer one arm to another. */
#ifndef CBI_MODEL_HIERARCHY_H
#define CBI_MODEL_HIERARCHY_H

#include "features/scaler.h"
#include "model/likelihood.h"
#include "model/term.h"

typedef enum cbi_term_role { CBI_SHARED, CBI_DIFFERENCES, CBI_TERMS } cbi_term_role;

typedef struct cbi_hierarchy {
    cbi_scaler scaler;
    cbi_likelihood likelihood;
    cbi_term terms[CBI_TERMS]; /* with one output, and with one an arm */
    double inflation; /* of every variance, by forgetting since the fit; new rounds weigh as much */

    /* In the last fit, the noise's variance over that plus the squared lead of the best arm. */
    double noise_share;
} cbi_hierarchy;

/* What the model makes of one context. */
typedef struct cbi_view {
    double *features[CBI_TERMS];
    double shared;  /* g(x) */
    size_t unusual; /* values far from all that the scaler saw */
} cbi_view;

/* A model with no features and no prior yet. Release it even after a failure. */
cb_status cbi_hierarchy_init(cbi_hierarchy *model, size_t context_dim, size_t arm_count);
void cbi_hierarchy_release(cbi_hierarchy *model);
size_t cbi_hierarchy_memory(const cbi_hierarchy *model);
void cbi_hierarchy_transfer(cbi_archive *archive, cbi_hierarchy *model);

/* Enough for a view, and then for any one call on it. */
size_t cbi_hierarchy_workspace(const cbi_hierarchy *model);
cbi_view cbi_hierarchy_view(const cbi_hierarchy *model, const double *context, cbi_arena *arena);

static inline double cbi_hierarchy_score(const cbi_hierarchy *model, const cbi_view *view,
                                         size_t arm) {
    return view->shared +
           cbi_term_mean(&model->terms[CBI_DIFFERENCES], arm, view->features[CBI_DIFFERENCES]);
}

/* Of an output of one term. */
double cbi_hierarchy_variance(const cbi_hierarchy *model, const cbi_view *view, cbi_term_role role,
                              size_t output, cbi_arena arena);

/* What a round adds to its arm's experience. Among many arms most rounds may be failures, so it
 * takes as many of them as there are arms to say as much as a success. */
static inline double cbi_hierarchy_experience(const cbi_hierarchy *model, double target) {
    bool failed = model->likelihood.kind == CBI_BERNOULLI && target == 0;
    return failed ? 1 / (double)model->terms[CBI_DIFFERENCES].output_count : 1;
}

cb_status cbi_hierarchy_reserve(cbi_hierarchy *model, size_t arm);
void cbi_hierarchy_learn(cbi_hierarchy *model, const cbi_view *view, size_t arm, double reward,
                         double weight, cbi_arena arena);

#endif
