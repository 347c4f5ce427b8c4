#include "algebra/cloud.h"

#include <float.h>

static double *coordinate(const cbi_cloud *cloud, size_t index, size_t j) {
    return cloud->coordinates.data + cbi_cloud_index(index, j, cloud->dim);
}

double cbi_squared_norm(const double *point, size_t dim) {
    /* Four sums, so that each addition need not wait for the last. */
    double totals[4] = {0};
    size_t j = 0;
    for (; j + 4 <= dim; j += 4) {
        for (size_t i = 0; i < 4; i++) {
            totals[i] += point[j + i] * point[j + i];
        }
    }
    for (; j < dim; j++) {
        totals[0] += point[j] * point[j];
    }
    return (totals[0] + totals[2]) + (totals[1] + totals[3]);
}

cb_status cbi_cloud_reserve(cbi_cloud *cloud, size_t count) {
    CBI_TRY(cbi_array_reserve(&cloud->coordinates, cbi_padded(count) * cloud->dim));
    return cbi_array_reserve(&cloud->norms, count);
}

void cbi_cloud_release(cbi_cloud *cloud) {
    cbi_array_release(&cloud->coordinates);
    cbi_array_release(&cloud->norms);
    cloud->count = 0;
}

size_t cbi_cloud_workspace(size_t count, size_t dim) {
    return cbi_padded(count) * (dim + 1);
}

cbi_cloud cbi_cloud_borrow(cbi_arena *arena, size_t count, size_t dim) {
    cbi_cloud cloud = {.dim = dim};
    cloud.coordinates.data = cbi_arena_take(arena, cbi_padded(count) * dim);
    cloud.norms.data = cbi_arena_take(arena, count);
    return cloud;
}

void cbi_cloud_append(cbi_cloud *cloud, const double *point) {
    size_t index = cloud->count++;
    if (index % CBI_GROUP == 0) {
        /* Passes read the whole group, and borrowed memory may hold anything. */
        cbi_zero(coordinate(cloud, index, 0), CBI_GROUP * cloud->dim);
        cbi_zero(cloud->norms.data + index, CBI_GROUP);
    }
    for (size_t j = 0; j < cloud->dim; j++) {
        *coordinate(cloud, index, j) = point[j];
    }
    cloud->norms.data[index] = cbi_squared_norm(point, cloud->dim);
}

void cbi_cloud_get(const cbi_cloud *cloud, size_t index, double *point) {
    for (size_t j = 0; j < cloud->dim; j++) {
        point[j] = *coordinate(cloud, index, j);
    }
}

void cbi_cloud_combine(const cbi_cloud *cloud, const double *weights, double *sum) {
    for (size_t j = 0; j < cloud->dim; j++) {
        double totals[CBI_GROUP] = {0};
        for (size_t i = 0; i < cloud->count; i += CBI_GROUP) {
            const double *values = cloud->coordinates.data + cbi_cloud_index(i, j, cloud->dim);
#pragma GCC unroll 8
            for (size_t k = 0; k < CBI_GROUP; k++) {
                totals[k] += weights[i + k] * values[k];
            }
        }
        sum[j] = 0;
        for (size_t k = 0; k < CBI_GROUP; k++) {
            sum[j] += totals[k];
        }
    }
}

bool cbi_cloud_holds_at(const cbi_cloud *cloud, size_t index, const double *point) {
    for (size_t j = 0; j < cloud->dim; j++) {
        if (point[j] != *coordinate(cloud, index, j)) {
            return false;
        }
    }
    return true;
}

static void move_point(cbi_cloud *cloud, size_t to, size_t from) {
    for (size_t j = 0; j < cloud->dim; j++) {
        *coordinate(cloud, to, j) = *coordinate(cloud, from, j);
    }
    cloud->norms.data[to] = cloud->norms.data[from];
}

void cbi_cloud_keep(cbi_cloud *cloud, const size_t *places, size_t count) {
    for (size_t i = 0; i < count; i++) {
        move_point(cloud, i, places[i]);
    }
    cloud->count = count;
}

void cbi_cloud_remove(cbi_cloud *cloud, size_t index) {
    cloud->count--;
    for (size_t i = index; i < cloud->count; i++) {
        move_point(cloud, i, i + 1);
    }
}

size_t cbi_cloud_memory(const cbi_cloud *cloud) {
    return cbi_array_memory(&cloud->coordinates) + cbi_array_memory(&cloud->norms);
}

void cbi_cloud_transfer(cbi_archive *archive, cbi_cloud *cloud, size_t count) {
    if (count == 0 ||
        !cbi_archive_holds(archive, count, cloud->dim * sizeof(double), "count of points")) {
        return;
    }
    if (!archive->reading) {
        for (size_t i = 0; i < count; i++) {
            for (size_t j = 0; j < cloud->dim; j++) {
                cbi_archive_bits(archive, coordinate(cloud, i, j));
            }
        }
        return;
    }
    cbi_array point = {0};
    if (cbi_archive_try(archive, cbi_cloud_reserve(cloud, count)) &&
        cbi_archive_try(archive, cbi_array_reserve(&point, cloud->dim))) {
        for (size_t i = 0; i < count; i++) {
            cbi_archive_reals(archive, point.data, cloud->dim);
            cbi_cloud_append(cloud, point.data);
            cbi_archive_check(archive, cloud->norms.data[i] <= DBL_MAX, "point");
        }
    }
    cbi_array_release(&point);
}
