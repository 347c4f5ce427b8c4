/* A refit of a kernel model: new scaling, metrics, atoms, weights and variances, from the last
 * model and the rounds kept. */
#ifndef CBI_ENGINE_FIT_H
#define CBI_ENGINE_FIT_H

#include "engine/samples.h"

typedef struct cbi_fit_plan {
    cbi_matrix sides[CBI_ROUND_SIDES]; /* rows of contexts, and of actions that span the space */
    bool has_coordinates;              /* the action's columns are */
    size_t most_atoms;                 /* of a kernel */
    size_t live_arms;
    double fresh_rounds;           /* since the stream last changed, which the metric may trust */
    bool learns_columns;           /* how much each matters */
    bool is_binary;                /* the rewards take two values, so their dispersion is 1 */
    bool has_variety;              /* they are not all alike */
    double delivery;               /* the share of the successes foretold of late that came */
    double offset_factor;          /* turns a sample's offset into the last model's scores */
    bool has_knobs;                /* the action's columns each count, however many they are */
    const cbi_input *last_actions; /* NULL, or whose scale they keep where they no longer vary */
} cbi_fit_plan;

/* The work of one fit, which its steps share. */
typedef struct cbi_fit {
    cbi_kernel_model *model;
    const cbi_kernel_model *last; /* NULL if nothing of it applies */
    cbi_fit_plan plan;
    cbi_samples samples;
    double rounds;              /* that they stand for */
    cbi_matrix inputs;          /* a row a sample */
    cbi_matrix actions;         /* the inputs of some of the plan's, far apart, a row each */
    const double **action_rows; /* their columns */
} cbi_fit;

/* `model` is new but for its likelihood and tilt. The samples, which may be none, are left with
 * their new scores; those of them that the fit passed over are gone. */
cb_status cbi_kernel_model_fit(cbi_kernel_model *model, const cbi_kernel_model *last,
                               cbi_samples *samples, cbi_fit_plan plan);

/* ---- The steps, in order. Each is in the file of its name. ---- */

/* Gives each side with too many columns to cross its leading directions, and rewrites the inputs.
 */
cb_status cbi_low_rank(cbi_fit *fit);

/* Chooses the products and atoms of both terms. */
cb_status cbi_design(cbi_fit *fit);

/* For cbi_design: sets up an empty kernel on some of the inputs, and learns its projection. */
cb_status cbi_metric(const cbi_fit *fit, size_t term, size_t first, size_t dim, double length,
                     cbi_atom_kernel *kernel);

/* The weights, the variances and the noise. */
cb_status cbi_laplace(cbi_fit *fit);

/* How much each column matters. */
cb_status cbi_importance(cbi_fit *fit);

#endif
