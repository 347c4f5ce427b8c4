/* Kernels between points. */
#ifndef CBI_FEATURES_KERNEL_H
#define CBI_FEATURES_KERNEL_H

#include "algebra/cloud.h"
#include "core/option_table.h"

/* k(x, z) = bias + trend x'z + amplitude profile(x, z), where the profile is that of `kind`. */
typedef struct cbi_kernel {
    cbi_kernel_kind kind;
    double bandwidth;
    double amplitude, trend, bias;
} cbi_kernel;

/* The profile alone. */
static inline cbi_kernel cbi_plain_kernel(cbi_kernel_kind kind, double bandwidth) {
    return (cbi_kernel){kind, bandwidth, .amplitude = 1};
}

/* k(x, x), from |x|^2. */
static inline double cbi_kernel_self(const cbi_kernel *kernel, double squared_norm) {
    return kernel->bias + kernel->trend * squared_norm +
           kernel->amplitude * (kernel->kind == CBI_KERNEL_LINEAR ? squared_norm : 1);
}

/* k between a point and each of a cloud's, in whole groups. */
void cbi_kernel_row(const cbi_kernel *kernel, const cbi_cloud *cloud, const double *point,
                    double *row);

void cbi_kernel_transfer(cbi_archive *archive, cbi_kernel *kernel);

#endif
