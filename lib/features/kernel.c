#include "features/kernel.h"

#include "algebra/vector.h"

#define CHUNK ((size_t)256)

/* The distances give x'z = (|x|^2 + |z|^2 - r^2) / 2 without a second pass over the cloud. Only
 * scaled columns have a trend, so nothing large cancels. */
static void add_trend_and_bias(const cbi_kernel *kernel, const cbi_cloud *cloud,
                               const double *point, double *row) {
    double norm = cbi_squared_norm(point, cloud->dim), half_trend = kernel->trend / 2;
    double bias = kernel->bias, amplitude = kernel->amplitude;
    size_t count = cbi_padded(cloud->count);
    for (size_t first = 0; first < count; first += CHUNK) {
        double profile[CHUNK];
        double *restrict part = row + first;
        const double *restrict norms = cloud->norms.data + first;
        size_t length = cbi_min(CHUNK, count - first);
        cbi_copy(profile, part, length);
        cbi_vector()->kernel_profile(profile, length, kernel->kind, kernel->bandwidth);
        for (size_t i = 0; i < length; i++) {
            part[i] = bias + half_trend * (norm + norms[i] - part[i]) + amplitude * profile[i];
        }
    }
}

void cbi_kernel_row(const cbi_kernel *kernel, const cbi_cloud *cloud, const double *point,
                    double *row) {
    const cbi_vector_ops *ops = cbi_vector();
    if (kernel->kind == CBI_KERNEL_LINEAR) {
        ops->cloud_dots(row, cloud->coordinates.data, cloud->count, point, cloud->dim);
        double factor = kernel->trend + kernel->amplitude, bias = kernel->bias;
        for (size_t i = 0; i < cbi_padded(cloud->count); i++) {
            row[i] = bias + factor * row[i];
        }
        return;
    }
    ops->cloud_distances(row, cloud->coordinates.data, cloud->count, point, cloud->dim);
    if (kernel->bias == 0 && kernel->trend == 0 && kernel->amplitude == 1) {
        ops->kernel_profile(row, cloud->count, kernel->kind, kernel->bandwidth);
    } else {
        add_trend_and_bias(kernel, cloud, point, row);
    }
}

void cbi_kernel_transfer(cbi_archive *archive, cbi_kernel *kernel) {
    size_t kind = (size_t)kernel->kind;
    cbi_archive_size(archive, &kind, CBI_KERNEL_LINEAR, "kernel");
    if (archive->reading) {
        kernel->kind = (cbi_kernel_kind)kind;
    }
    cbi_archive_real(archive, &kernel->bandwidth, 1e-30, 1e30, "bandwidth");
    cbi_archive_real(archive, &kernel->amplitude, 0, 1e30, "amplitude");
    cbi_archive_real(archive, &kernel->trend, 0, 1e30, "trend");
    cbi_archive_real(archive, &kernel->bias, 0, 1e30, "bias");
}
