/* Functions of the context, as weights on its features: a Gaussian kernel against some atoms, under
 * a learned metric; then a constant; then the scaled columns. tune/continuous/metric.c learns the
 * metric and the variances of the prior. */
#ifndef CBI_MODEL_CONTINUOUS_BASIS_H
#define CBI_MODEL_CONTINUOUS_BASIS_H

#include "algebra/cloud.h"
#include "features/scaler.h"
#include "model/continuous/regression.h"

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

/* Each spoils `point`, of `dim` values. The second follows a change of the atoms or relevances. */
void cbi_basis_kernel_row(const cbi_basis *basis, const double *scaled, double *row, double *point);
void cbi_basis_fill_cloud(cbi_basis *basis, double *point);

#endif
