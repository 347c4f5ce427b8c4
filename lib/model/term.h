/* One term of a score: linear models, called outputs, on the features of one basis.
 *
 * Each output has normal weights, held as their mean and a factor T of their covariance T'T. Their
 * prior is that of a kernel, a linear trend and a constant, each with its variance. */
#ifndef CBI_MODEL_TERM_H
#define CBI_MODEL_TERM_H

#include "algebra/triangle.h"
#include "features/kernel_basis.h"

/* In the order of the features. */
typedef enum cbi_part { CBI_PART_KERNEL, CBI_PART_TREND, CBI_PART_CONSTANT, CBI_PARTS } cbi_part;

/* All zero has learned nothing, and stands for the prior. */
typedef struct cbi_output {
    cbi_array weights;
    cbi_triangle factor;
    double experience; /* its rounds, where a failure counts for less than a success */
} cbi_output;

typedef struct cbi_term {
    cbi_kernel_basis basis;
    double variances[CBI_PARTS]; /* that the next fit starts from */
    cbi_triangle prior;          /* the factor of an output that has learned nothing */
    double freedom;     /* the most degrees of the kernel that an output used in the last fit */
    double all_freedom; /* that all parts and outputs used */
    cbi_output *outputs;
    size_t output_count, output_capacity;
} cbi_term;

static inline bool cbi_output_is_empty(const cbi_output *output) {
    return output->factor.size == 0;
}

/* Makes room for so many outputs; the caller then raises the count. */
cb_status cbi_term_reserve(cbi_term *term, size_t output_count);
void cbi_term_release(cbi_term *term);
size_t cbi_term_memory(const cbi_term *term);

/* The term has its outputs, all empty if reading. */
void cbi_term_transfer(cbi_archive *archive, cbi_term *term, size_t context_dim);

/* Room for an output to learn. */
cb_status cbi_term_reserve_output(cbi_term *term, size_t output);

double cbi_term_mean(const cbi_term *term, size_t output, const double *features);

/* No output's variance is above this. */
double cbi_term_prior_bound(const cbi_term *term, const double *features);

/* Leaves T features in `whitened`. */
double cbi_term_variance(const cbi_term *term, size_t output, const double *features,
                         double *whitened);

/* The weights move by pull * covariance * features, and their precision gains curvature * features
 * features'. `whitened` is as cbi_term_variance left it, and is spent; the arena holds a row. */
void cbi_term_learn(cbi_term *term, size_t output, double *whitened, double pull, double curvature,
                    cbi_arena arena);

#endif
