/* A reward model: a mean and a width at any point.
 *
 * The three kinds are read in one way. A point s has a row x(s): its features, or its kernel
 * against the atoms. Then
 *     mean = weights'x,  width^2 = (k(s,s) - |W x|^2) / lambda + |T x|^2.
 * A linear model has only the term in T, an exact one only that in W, and a Nystrom model both.
 * linear.c, exact.c and nystrom.c say what W and T are for each, and how they learn. */
#ifndef CBI_MODEL_MODEL_H
#define CBI_MODEL_MODEL_H

#include "core/random.h"
#include "model/atoms.h"
#include "model/history.h"
#include "model/ridge.h"
#include "model/sampler.h"

typedef struct cbi_model {
    const cbi_model_settings *settings;
    size_t size; /* atoms or features; 0 until the first sample */
    double mass; /* the weight of all samples, as discounted */

    cbi_triangle whitener; /* W */
    cbi_ridge ridge;       /* T, and the weights of every kind */
    cbi_atoms atoms;

    cbi_array counts, rewards; /* exact: each atom's number of samples, and their mean */

    cbi_sampler sampler;
    cbi_history history; /* of samples */
    size_t pending;      /* the last of them, which wait for cbi_model_flush */
} cbi_model;

/* A point as one model sees it. Each array holds whole groups for the model's size. */
typedef struct cbi_projection {
    double prior;      /* k(s, s), or |x|^2 for a linear model */
    double *row;       /* x */
    double *whitened;  /* W x */
    double *posterior; /* T x */
} cbi_projection;

/* The settings must outlive the model. Nothing is allocated until cbi_model_reserve. */
void cbi_model_init(cbi_model *model, const cbi_model_settings *settings);
void cbi_model_release(cbi_model *model);

/* ---- Reading ---- */

/* The length of the model's rows, which a linear model has before its first sample too. */
static inline size_t cbi_model_row_length(const cbi_model *model) {
    return model->settings->kind == CBI_MODEL_LINEAR ? model->settings->feature_count : model->size;
}

cbi_projection cbi_projection_take(double **workspace, size_t length);

/* Sets the row and the prior. It may overwrite `whitened`. */
void cbi_model_locate(const cbi_model *model, const double *point, cbi_projection *projection);

/* Sets `whitened` and `posterior` from the rows, up to CBI_PASS_INPUTS of them to a pass. */
void cbi_model_project(const cbi_model *model, cbi_projection *const *projections, size_t count);

/* Both of the above, for one point. */
void cbi_model_see(const cbi_model *model, const double *point, cbi_projection *projection);

double cbi_model_mean(const cbi_model *model, const double *row);
double cbi_model_width(const cbi_model *model, const cbi_projection *projection);

/* In the units of width^2, given the prior k(a, b). */
double cbi_model_covariance(const cbi_model *model, const cbi_projection *a,
                            const cbi_projection *b, double prior);

/* How far the mean at a point would move if the prior's mean moved by 1: near 0 where samples
 * settle it, and 1 far from all. Under adapt=on only. It finishes the located projection, and takes
 * another's worth of workspace. */
double cbi_model_prior_share(const cbi_model *model, cbi_projection *located, double *workspace);

/* log det(I + K / lambda) and tr K (K + lambda I)^-1, for the model's K of its samples. The second
 * takes a block workspace. */
double cbi_model_information(const cbi_model *model);
double cbi_model_effective_dimension(const cbi_model *model, double *workspace);

/* ---- Learning. Only the call that reserves can fail. ---- */

/* The size that the model may have after one more sample. */
size_t cbi_model_next_size(const cbi_model *model);

/* Room for this size, and for this many more samples in the history if the model keeps one. */
cb_status cbi_model_reserve(cbi_model *model, size_t size, size_t samples);

/* Values of workspace for a model of this size: for one sample, and for work in blocks. Learning
 * needs the second while the settings defer. */
size_t cbi_model_workspace(size_t size);
size_t cbi_model_block_workspace(const cbi_model_settings *settings, size_t size);

/* `seen` is NULL, or the sample's projection on the model as it stands. */
void cbi_model_learn(cbi_model *model, const double *sample, const cbi_projection *seen,
                     cbi_random *random, double *workspace);

/* Learns the samples that wait. */
void cbi_model_flush(cbi_model *model, double *workspace);

/* Forgets every sample and atom, and keeps the memory. */
void cbi_model_clear(cbi_model *model);

/* Teaches a cleared model many samples through level-3 BLAS. A Nystrom model keeps the atoms that
 * it was given since; an exact one needs room for an atom a sample. */
void cbi_model_fit(cbi_model *model, cbi_matrix samples, double *workspace);

/* Multiplies the weight of every past sample by `factor`, in O(size^3). Not for exact models. */
void cbi_model_discount(cbi_model *model, double factor, double *workspace);

size_t cbi_model_memory(const cbi_model *model);
void cbi_model_transfer(cbi_archive *archive, cbi_model *model);

#endif
