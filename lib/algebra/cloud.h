/* A growing list of points, laid out so that one pass compares a point with them all. */
#ifndef CBI_ALGEBRA_CLOUD_H
#define CBI_ALGEBRA_CLOUD_H

#include "algebra/tiles.h"
#include "core/archive.h"
#include "core/arena.h"

/* Zero but for `dim` is an empty cloud. */
typedef struct cbi_cloud {
    size_t dim;
    size_t count;
    cbi_array coordinates;
    cbi_array norms; /* squared */
} cbi_cloud;

cb_status cbi_cloud_reserve(cbi_cloud *cloud, size_t count);
void cbi_cloud_release(cbi_cloud *cloud);

/* An empty cloud for up to `count` points, in cbi_cloud_workspace values. It is never released. */
size_t cbi_cloud_workspace(size_t count, size_t dim);
cbi_cloud cbi_cloud_borrow(cbi_arena *arena, size_t count, size_t dim);

void cbi_cloud_append(cbi_cloud *cloud, const double *point);
void cbi_cloud_get(const cbi_cloud *cloud, size_t index, double *point);
bool cbi_cloud_holds_at(const cbi_cloud *cloud, size_t index, const double *point);

/* The sum of the points, each times its weight. The weights are padded with zeros. */
void cbi_cloud_combine(const cbi_cloud *cloud, const double *weights, double *sum);

/* Keeps the points at these places, which ascend. */
void cbi_cloud_keep(cbi_cloud *cloud, const size_t *places, size_t count);

/* Later points move up. */
void cbi_cloud_remove(cbi_cloud *cloud, size_t index);

size_t cbi_cloud_memory(const cbi_cloud *cloud);

/* The `count` points of a cloud, which reading expects to be empty. */
void cbi_cloud_transfer(cbi_archive *archive, cbi_cloud *cloud, size_t count);

/* Of a point that needs no padding. */
double cbi_squared_norm(const double *point, size_t dim);

#endif
