#include "algebra/ridge.h"

#include <math.h>

#include "algebra/vector.h"

cb_status cbi_ridge_reserve(cbi_ridge *ridge, size_t size) {
    CBI_TRY(cbi_triangle_reserve(&ridge->factor, size));
    return cbi_array_reserve(&ridge->weights, size);
}

void cbi_ridge_release(cbi_ridge *ridge) {
    cbi_array_release(&ridge->factor.cells);
    cbi_array_release(&ridge->weights);
}

void cbi_ridge_reset(cbi_ridge *ridge, size_t size, double lambda) {
    cbi_zero(ridge->weights.data, ridge->weights.capacity);
    cbi_triangle_reset(&ridge->factor, size, 1 / sqrt(lambda));
}

void cbi_ridge_update(cbi_ridge *ridge, const double *x, const double *f, double y, double weight,
                      cbi_arena arena) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t size = ridge->factor.size;
    double *gain = cbi_arena_take(&arena, size), *weighted = cbi_arena_take(&arena, size);
    double root = sqrt(weight);
    ops->scale(weighted, root, f, size);
    double share = root / ops->triangle_absorb(ridge->factor.cells.data, size, weighted, 1, gain);
    ops->scale(gain, share, gain, size);
    ops->add_scaled(ridge->weights.data, y - ops->dot(ridge->weights.data, x, size), gain, size);
}

/* The weights are conditioned on the dropped one being zero. */
void cbi_ridge_remove(cbi_ridge *ridge, size_t index, cbi_arena arena) {
    size_t size = ridge->factor.size;
    double *weights = ridge->weights.data, *dropped = cbi_arena_take(&arena, size);
    cbi_triangle_remove(&ridge->factor, index, dropped, cbi_arena_take(&arena, size));
    cbi_vector()->add_scaled(weights, -weights[index] / dropped[index], dropped, size);
    cbi_copy(weights + index, weights + index + 1, size - index - 1);
    weights[size - 1] = 0;
}

size_t cbi_ridge_memory(const cbi_ridge *ridge) {
    return cbi_array_memory(&ridge->factor.cells) + cbi_array_memory(&ridge->weights);
}

void cbi_ridge_transfer(cbi_archive *archive, cbi_ridge *ridge, size_t size) {
    cbi_triangle_transfer(archive, &ridge->factor, size);
    cbi_archive_array(archive, &ridge->weights, size);
}
