/* A refit of a kernel model: new scaling, metrics, atoms, weights and variances, from the last
 * model and the rounds kept. */
#ifndef CBI_ENGINE_FIT_H
#define CBI_ENGINE_FIT_H

#include "engine/pieces.h"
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
    bool seeks_ceiling;            /* of the chance of a sale */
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
    cbi_matrix evidence;        /* in nats, that each input of the context bears on each term */

    cbi_progress progress;
    double work; /* so far */
    bool is_done;
    cbi_scratch scratch;
    cbi_arena arena; /* what is left of it */
    struct cbi_posterior *posterior;
} cbi_fit;

/* `model` is new but for its likelihood and tilt. The samples, which may be none, are left with
 * their new scores; the fit's own lack those that it passed over. Once it has advanced, a fit must
 * stay where it is. */
cbi_fit cbi_fit_of(cbi_kernel_model *model, const cbi_kernel_model *last, cbi_samples samples,
                   cbi_fit_plan plan);
void cbi_fit_release(cbi_fit *fit);
size_t cbi_fit_memory(const cbi_fit *fit);

/* Does the next piece of a fit that is not done. After a failure it can only be released. */
cb_status cbi_fit_advance(cbi_fit *fit);

/* ---- The steps, in order. Each is in the file of its name. ---- */

/* Gives each side with too many columns to cross its leading directions, and rewrites the inputs.
 */
cb_status cbi_low_rank(cbi_fit *fit);

/* Finds the evidence. */
cb_status cbi_screening(cbi_fit *fit);

/* Chooses the products and atoms of both terms. */
cb_status cbi_design(cbi_fit *fit);

/* For cbi_design: sets up an empty kernel on some of the inputs, and learns its projection. */
cb_status cbi_metric(const cbi_fit *fit, size_t term, size_t first, size_t dim, double length,
                     cbi_atom_kernel *kernel);

/* For cbi_design: of a kernel that has its projection. */
cb_status cbi_misfit(const cbi_fit *fit, const cbi_atom_kernel *kernel, bool *is_found);

/* The next piece of the work on the weights, the variances and the noise. */
cb_status cbi_laplace(cbi_fit *fit, bool *is_solved);
void cbi_laplace_release(cbi_fit *fit);
size_t cbi_laplace_memory(const cbi_fit *fit);

/* How many atoms the next fit can spare. */
cb_status cbi_capacity(cbi_fit *fit);

/* How much each column matters. */
cb_status cbi_importance(cbi_fit *fit);

/* ---- noise.c: the noise of rewards, from the errors of the samples ---- */

/* Before a fit: samples of noisier eras than the latest get less weight. */
void cbi_noise_weigh_eras(const cbi_fit *fit);

/* Sets the model's share of noise. */
size_t cbi_noise_workspace(const cbi_kernel_model *model);
void cbi_noise_find_share(cbi_fit *fit, cbi_arena arena);

/* Sets the dispersion, of a model that has its freedom. Returns about how many nats that gains. */
double cbi_noise_revise(cbi_fit *fit);

#endif
