/* Functions of the context, as weights on its features: a Gaussian kernel against some atoms, under
 * a learned metric; then a constant; then the scaled columns. metric.c learns the metric and the
 * variances of the prior. */
#ifndef CBI_ALGORITHMS_CONTINUOUS_BASIS_H
#define CBI_ALGORITHMS_CONTINUOUS_BASIS_H

#include "algebra/cloud.h"
#include "algorithms/continuous/laplace.h"
#include "features/scaler.h"

/* Rows of `columns`, each of `dim` values. */
enum {
    CBI_COLUMN_RELEVANCE,     /* multiplies a scaled column in the kernel */
    CBI_COLUMN_LOG_RELEVANCE, /* over the usual one */
    CBI_COLUMN_STEP,          /* the last of that logarithm, with its sign */
    CBI_COLUMN_VARIANCE,      /* of its weight, over the usual one */
    CBI_COLUMN_ROWS
};

typedef struct cbi_basis {
    size_t dim, atom_count; /* the atoms fill whole groups, and the constant has the next place */
    size_t size;
    cbi_scaler scaler;
    cbi_array columns;
    cbi_array atoms;  /* scaled contexts, a row each */
    cbi_cloud cloud;  /* the same, times the relevances */
    double amplitude; /* the kernel part's variance */
} cbi_basis;

static inline double *cbi_basis_column(const cbi_basis *basis, size_t row) {
    return basis->columns.data + row * basis->dim;
}

/* Reads it from `saved` unless that is NULL. Release it even after a failure. */
cb_status cbi_basis_init(cbi_basis *basis, size_t dim, size_t atom_count, cbi_archive *saved);
void cbi_basis_release(cbi_basis *basis);
void cbi_basis_save(cbi_basis *basis, cbi_archive *archive);
size_t cbi_basis_memory(const cbi_basis *basis);

/* Fills and pads a row of features, taking `dim` values. Returns how many of the context's values
 * the scaler finds far. */
size_t cbi_basis_features(const cbi_basis *basis, const double *context, double *features,
                          cbi_arena arena);

/* The features of rows that begin with a context. */
cbi_matrix cbi_basis_tabulate(const cbi_basis *basis, cbi_matrix rows, cbi_arena *arena);

/* One over the number of columns that vary. */
double cbi_basis_share(const cbi_basis *basis);

/* Writes the prior's precision at a place on a matrix's diagonal. The variances are `variance`
 * times the learned ones, and that of the constant is given. */
void cbi_basis_prior(const cbi_basis *basis, cbi_matrix prior, size_t first, double variance,
                     double constant_variance, cbi_arena arena);

/* Enough for any one call below, beside the table of features. */
size_t cbi_basis_workspace(const cbi_basis *basis, size_t rows);

/* These three bring a table's features up to date. The first fits the scaler to its rows and draws
 * atoms; with `mutes_trends` it leaves out columns that only rise or only fall. The second draws
 * atoms again. The third follows a change of the relevances' logarithms. */
void cbi_basis_rescale(cbi_basis *basis, cbi_matrix rows, bool mutes_trends, cbi_matrix features,
                       cbi_arena arena);
void cbi_basis_draw_atoms(cbi_basis *basis, cbi_matrix features, cbi_arena arena);
void cbi_basis_apply_metric(cbi_basis *basis, cbi_matrix features, cbi_arena arena);

/* Noisy values of a function at a table's rows, whose prior is `variance` times the basis's. */
typedef struct cbi_observations {
    const double *values, *precisions;
    double variance;
} cbi_observations;

/* Moves the metric and the variances towards the highest evidence, and updates the table. */
void cbi_basis_fit_metric(cbi_basis *basis, cbi_matrix features, cbi_observations seen,
                          cbi_arena arena);

/* A solved regression on a table with equal weights, for cbi_basis_carry to use. */
cbi_regression cbi_basis_projection(const cbi_basis *basis, cbi_matrix features, cbi_arena *arena);

/* The weights whose function is nearest to `values` at the table's rows. */
void cbi_basis_carry(const cbi_regression *projection, cbi_matrix features, const double *values,
                     double *weights);

#endif
