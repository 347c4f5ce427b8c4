/* The passes of a round, built from one source for each instruction set.
 *
 * Arrays hold whole groups of CBI_GROUP values, and `count` is rounded up to them; the padding of
 * an input must be finite. No alignment is needed. A value's result does not depend on its place in
 * the array, nor on how many inputs share a pass: replay from saved bytes relies on that. */
#ifndef CBI_ALGEBRA_VECTOR_H
#define CBI_ALGEBRA_VECTOR_H

#include "core/option_table.h"
#include "core/random.h"

/* Inputs that share one pass over a triangle: 4 rows x 3 inputs fill AVX2's 16 registers. */
enum { CBI_PASS_INPUTS = 3 };

/* Rows that gram_apply reads side by side. */
enum { CBI_GRAM_ROWS = 4 };

/* Kernel values stop falling at e^-115, about 1e-50, so that no product of them is denormal. */
#define CBI_LOWEST_EXPONENT (-115.0)

/* A kernel's exponent is minus this times r, or times r^2 for the Gaussian. */
static inline double cbi_kernel_rate(cbi_kernel_kind kind, double bandwidth) {
    const double root_3 = 1.7320508075688772;
    return (kind == CBI_KERNEL_GAUSSIAN   ? 0.5 / bandwidth
            : kind == CBI_KERNEL_MATERN32 ? root_3
                                          : 1) /
           bandwidth;
}

/* One word gives two normals, sqrt(-2 log share) times the cosine and the sine of the angle. Eight
 * words fill one group with cosines and the next with sines. */
static inline void cbi_normal_inputs(uint64_t bits, double *share, double *angle) {
    *share = ((double)(uint32_t)(bits >> 32) + 0.5) * 0x1p-32;
    *angle = (double)(uint32_t)bits * (2 * CBI_PI * 0x1p-32);
}

/* What a product may pass over: the zeros above the diagonal of a, or of b; and entries below the
 * diagonal of c, which are then either found or left. */
typedef enum cbi_product_shape {
    CBI_A_LOWER = 1,
    CBI_B_LOWER = 2,
    CBI_C_UPPER = 4
} cbi_product_shape;

/* A product of one row, or of just so many, may write over rows of b. */
enum { CBI_PRODUCT_ROWS = 4 };

/* c = factor * a b, plus c if it adds. Entry (i, k) of a is at i * a_stride + k * a_step. The rows
 * and the depth are exact. */
typedef struct cbi_product {
    double *c;
    const double *a, *b;
    size_t rows, columns, depth;
    size_t c_stride, a_stride, a_step, b_stride;
    double factor;
    bool adds;
    unsigned shape;
} cbi_product;

typedef struct cbi_vector_ops {
    const char *name;

    double (*dot)(const double *x, const double *y, size_t count);

    /* y += factor * x */
    void (*add_scaled)(double *y, double factor, const double *x, size_t count);

    /* out = factor * x */
    void (*scale)(double *out, double factor, const double *x, size_t count);

    void (*product)(const cbi_product *job);

    /* out = x * y, value by value */
    void (*multiply)(double *out, const double *x, const double *y, size_t count);

    /* out[i] = the dot product of x with row i; `row_count` is exact. */
    void (*row_dots)(double *out, const double *rows, size_t row_count, size_t stride,
                     const double *x, size_t count);

    /* For each of CBI_GRAM_ROWS rows, dots[i] = rows[i]'x; and out += weights[i] dots[i] rows[i].
     */
    void (*gram_apply)(double *out, double *dots, const double *const *rows, const double *weights,
                       const double *x, size_t count);

    /* Between one point, which needs no padding, and each of `count` in a cloud (cloud.h). */
    void (*cloud_distances)(double *squares, const double *cloud, size_t count, const double *point,
                            size_t dim);
    void (*cloud_dots)(double *dots, const double *cloud, size_t count, const double *point,
                       size_t dim);

    /* Turns squared distances into the values of a kernel other than the linear one. One that
     * rounding has left below 0 counts as 0. */
    void (*kernel_profile)(double *values, size_t count, cbi_kernel_kind kind, double bandwidth);

    /* values = scale * cos(values + phases) */
    void (*cosines)(double *values, const double *phases, size_t count, double scale);

    /* Standard normals, the same up to rounding in every variant; `random` is not moved. */
    void (*normals)(double *out, size_t count, cbi_random random);

    /* As cbi_warp_row (warp.h); `dim` is exact. */
    size_t (*warp_row)(double *restrict scaled, const double *row, const double *parameters,
                       size_t dim);

    /* On the cells of a lower triangle T (triangle.h) of `size` rows. */

    /* outputs[i] = T inputs[i], CBI_PASS_INPUTS of them to a pass. However many they are, T is read
     * from memory once. */
    void (*triangle_apply)(const double *cells, size_t size, const double *const *inputs,
                           double *const *outputs, size_t input_count);

    /* out = T'x */
    void (*triangle_apply_transposed)(const double *cells, size_t size, const double *x,
                                      double *out);

    /* With T'T = A^-1 and f = T x, makes T the factor of (A + sign x x')^-1, where sign is 1 or
     * -1. Sets gain = A^-1 x and returns 1 + sign |f|^2, which must be positive. */
    double (*triangle_absorb)(double *cells, size_t size, const double *f, double sign,
                              double *gain);
} cbi_vector_ops;

extern const cbi_vector_ops cbi_vector_plain, cbi_vector_avx2, cbi_vector_avx512, cbi_vector_neon;

/* The variants that this processor can run, the fastest first and plain C last; then NULL. */
const cbi_vector_ops *cbi_vector_variant(size_t index);

static inline const cbi_vector_ops *cbi_vector(void) {
    return cbi_vector_variant(0);
}

#endif
