/* A reward model: a mean and a width at any point.
 *
 * Every kind is read in one way. A point s has a row x(s): its features, or its kernel against the
 * atoms. Then
 *     mean = weights'x,  width^2 = (k(s,s) - |W x|^2) / lambda + |T x|^2.
 * A linear model has only the term in T, an exact one only that in W, and a Nystrom model both.
 * A kind is one file, which says what W and T are and fills in a cbi_model_ops. */
#ifndef CBI_PUBLISHED_MODEL_MODEL_H
#define CBI_PUBLISHED_MODEL_MODEL_H

#include "algebra/ridge.h"
#include "core/random.h"
#include "published/model/atoms.h"
#include "published/model/training_state.h"
#include "stream/history.h"

typedef struct cbi_model {
    const cbi_model_settings *settings;
    size_t size; /* atoms or features; 0 until the first sample */
    double mass; /* the weight of all samples, as discounted */

    cbi_triangle whitener; /* W */
    cbi_ridge ridge;       /* T, and the weights of every kind */
    cbi_atoms atoms;
    cbi_array counts, rewards; /* exact: each atom's number of samples, and their mean */

    cbi_training *training; /* NULL in a predictor that has no trainer */
} cbi_model;

/* A point as one model sees it. Each array holds whole groups for the model's size. */
typedef struct cbi_projection {
    double prior;      /* k(s, s), or |x|^2 for a linear model */
    double *row;       /* x */
    double *whitened;  /* W x */
    double *posterior; /* T x */
} cbi_projection;

typedef struct cbi_model_ops {
    bool has_atoms; /* rows are kernels against atoms, and not features of the point alone */
    bool has_ridge; /* it has T, and so a size that does not grow with every sample */

    /* Completes new settings from the options, or reads the kind's own from `saved`. May be NULL.
     */
    cb_status (*configure)(cbi_model_settings *settings, const cb_options *options,
                           cbi_archive *saved);

    /* Sets the row and the prior. It may overwrite `whitened`. */
    void (*locate)(const cbi_model *model, const double *point, cbi_projection *projection);

    /* The row of the function that is 1 everywhere. Only under adapt=on. */
    void (*constant_row)(const cbi_model *model, double *row);

    /* log det(I + K / lambda) and tr K (K + lambda I)^-1, for the model's K of its samples. The
     * second takes two squares if the model has a ridge. */
    double (*information)(const cbi_model *model);
    double (*effective_dimension)(const cbi_model *model, cbi_arena arena);

    /* Room for this size. */
    cb_status (*reserve)(cbi_model *model, size_t size);

    /* Learns one sample. `seen` is NULL, or its projection on the model as it stands. */
    void (*learn)(cbi_model *model, const double *sample, const cbi_projection *seen,
                  cbi_random *random, cbi_arena arena);

    /* Teaches a cleared model many samples through level-3 BLAS. A Nystrom model keeps the atoms
     * that it was given since; an exact one needs room for an atom a sample. */
    void (*fit)(cbi_model *model, cbi_matrix samples, cbi_arena arena);

    /* All but the size, the mass and the training. */
    void (*transfer)(cbi_archive *archive, cbi_model *model);
} cbi_model_ops;

extern const cbi_model_ops cbi_linear_model, cbi_exact_model, cbi_nystrom_model;

/* The settings must outlive the model. Nothing is allocated until cbi_model_reserve. */
void cbi_model_init(cbi_model *model, const cbi_model_settings *settings);
void cbi_model_release(cbi_model *model);
size_t cbi_model_memory(const cbi_model *model);
void cbi_model_transfer(cbi_archive *archive, cbi_model *model);

/* ---- Reading, in posterior.c ---- */

/* The length of the model's rows, which a linear model has before its first sample too. */
static inline size_t cbi_model_row_length(const cbi_model *model) {
    return cbi_max(model->settings->feature_count, model->size);
}

static inline cbi_projection cbi_projection_take(cbi_arena *arena, size_t length) {
    cbi_projection projection = {.row = cbi_arena_take(arena, length)};
    projection.whitened = cbi_arena_take(arena, length);
    projection.posterior = cbi_arena_take(arena, length);
    return projection;
}

static inline void cbi_model_locate(const cbi_model *model, const double *point,
                                    cbi_projection *projection) {
    model->settings->ops->locate(model, point, projection);
}

/* Sets `whitened` and `posterior` from the rows. Many cost less each than a few. */
void cbi_model_project(const cbi_model *model, cbi_projection *const *projections, size_t count);

/* Both of the above, for one point. */
void cbi_model_see(const cbi_model *model, const double *point, cbi_projection *projection);

double cbi_model_mean(const cbi_model *model, const double *row);
double cbi_model_mean_at(const cbi_model *model, const double *point, cbi_arena arena);
double cbi_model_width(const cbi_model *model, const cbi_projection *projection);

/* rho^2 = k(s,s) - |W x|^2, the part of a point that the atoms cannot express; and whether that is
 * large enough for it to be an atom. */
double cbi_model_residual(const cbi_model *model, const cbi_projection *seen);
bool cbi_model_is_novel(const cbi_model *model, const cbi_projection *seen);

/* In the units of width^2, given the prior k(a, b). */
double cbi_model_covariance(const cbi_model *model, const cbi_projection *a,
                            const cbi_projection *b, double prior);

/* How far the mean at a point would move if the prior's mean moved by 1: near 0 where samples
 * settle it, and 1 far from all. Under adapt=on only. It finishes the located projection, and takes
 * another. */
double cbi_model_prior_share(const cbi_model *model, cbi_projection *located, cbi_arena arena);

/* Operations that kinds with atoms have in common, and those with a ridge. */
void cbi_locate_among_atoms(const cbi_model *model, const double *point,
                            cbi_projection *projection);
void cbi_constant_among_atoms(const cbi_model *model, double *row);
double cbi_information_of_ridge(const cbi_model *model);
double cbi_dimension_of_ridge(const cbi_model *model, cbi_arena arena);

/* R = T W^-1, or T with no atoms: R'R = V^-1. It takes a matrix like `factor`. */
void cbi_model_whitened_factor(const cbi_model *model, cbi_matrix factor, cbi_arena arena);

/* ---- Learning, in training.c. Only the call that reserves can fail. ---- */

/* The size that the model may have after one more sample. */
size_t cbi_model_next_size(const cbi_model *model);

/* Room for this size, and for this many more samples in the history if the model keeps one. */
cb_status cbi_model_reserve(cbi_model *model, size_t size, size_t samples);

/* What a model of this size takes from an arena: for one sample; for a fit, which learning needs
 * too while it defers; and for any work in blocks, a discount included. */
size_t cbi_model_workspace(size_t size);
size_t cbi_model_fit_workspace(const cbi_model_settings *settings, size_t size);
size_t cbi_model_block_workspace(const cbi_model_settings *settings, size_t size);

/* The operations of these names, with the mass and the history kept up. */
void cbi_model_learn(cbi_model *model, const double *sample, const cbi_projection *seen,
                     cbi_random *random, cbi_arena arena);
void cbi_model_fit(cbi_model *model, cbi_matrix samples, cbi_arena arena);

/* The end of learning a sample in a model with a ridge. `seen` is not read while it defers. */
void cbi_model_update(cbi_model *model, const double *sample, const cbi_projection *seen,
                      bool is_atom, cbi_arena arena);

/* Learns the samples that wait. */
void cbi_model_flush(cbi_model *model, cbi_arena arena);

/* Forgets every sample and atom, and keeps the memory. */
void cbi_model_clear(cbi_model *model);

/* Multiplies the weight of every past sample by `factor`, in O(size^3). It needs a ridge. */
void cbi_model_discount(cbi_model *model, double factor, cbi_arena arena);

void cbi_training_release(cbi_training *training);
size_t cbi_training_memory(const cbi_training *training);
void cbi_training_transfer(cbi_archive *archive, const cbi_model *model);

#endif
