#include "model/ridge.h"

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
                      double *workspace) {
    const cbi_vector_ops *ops = cbi_vector();
    size_t size = ridge->factor.size, padded = cbi_padded(size);
    double *gain = workspace, *weighted = workspace + padded;
    double root = sqrt(weight);
    for (size_t i = 0; i < padded; i++) {
        weighted[i] = root * f[i];
    }
    double share = root / ops->triangle_absorb(ridge->factor.cells.data, size, weighted, 1, gain);
    for (size_t i = 0; i < padded; i++) {
        gain[i] *= share;
    }
    ops->add_scaled(ridge->weights.data, y - ops->dot(ridge->weights.data, x, size), gain, size);
}

/* The weights are conditioned on the dropped one being zero. */
void cbi_ridge_remove(cbi_ridge *ridge, size_t index, double *workspace) {
    size_t size = ridge->factor.size;
    double *weights = ridge->weights.data, *dropped = workspace;
    cbi_triangle_remove(&ridge->factor, index, dropped, workspace + cbi_padded(size));
    cbi_vector()->add_scaled(weights, -weights[index] / dropped[index], dropped, size);
    cbi_copy(weights + index, weights + index + 1, size - index - 1);
    weights[size - 1] = 0;
}

size_t cbi_ridge_block_workspace(size_t size) {
    return 2 * cbi_matrix_workspace(size, size) + 2 * cbi_padded(size);
}

cbi_ridge_block cbi_ridge_block_begin(const cbi_ridge *ridge, double **workspace) {
    size_t size = ridge->factor.size;
    cbi_ridge_block block = {.worst_cancellation = 1e6};
    block.factor = cbi_matrix_take(workspace, size, size);
    block.gram = cbi_matrix_take(workspace, size, size);
    block.moment = cbi_take(workspace, 2 * cbi_padded(size)); /* and a spare row for the finish */
    cbi_triangle_unpack(&ridge->factor, block.factor);
    cbi_dense_set_identity(block.gram, 1);
    cbi_zero(block.moment, cbi_padded(size));
    return block;
}

void cbi_ridge_block_project(const cbi_ridge_block *block, cbi_matrix rows) {
    cbi_dense_lower_multiply(rows, CBI_RIGHT, block->factor, CBI_TRANSPOSED);
}

void cbi_ridge_block_add(cbi_ridge_block *block, cbi_matrix rows, const double *residuals,
                         const double *weights) {
    for (size_t i = 0; i < rows.rows; i++) {
        double *row = cbi_matrix_row(rows, i), root = sqrt(weights[i]);
        cbi_zero(row + rows.columns, cbi_padded(rows.columns) - rows.columns);
        cbi_vector()->add_scaled(block->moment, weights[i] * residuals[i], row, rows.columns);
        for (size_t j = 0; root != 1 && j < rows.columns; j++) {
            row[j] *= root;
        }
    }
    cbi_dense_add_square(block->gram, 1, rows, CBI_TRANSPOSED);
}

/* With C C' = gram, the new factor is C^-1 T and the weights gain its transpose times C^-1 moment.
 */
bool cbi_ridge_block_finish(cbi_ridge *ridge, cbi_ridge_block *block) {
    size_t size = ridge->factor.size;
    double *spare = block->moment + cbi_padded(size);
    for (size_t i = 0; i < size; i++) {
        spare[i] = cbi_matrix_row(block->gram, i)[i];
    }
    if (!cbi_dense_cholesky(block->gram)) {
        return false;
    }
    for (size_t i = 0; i < size; i++) {
        const double *row = cbi_matrix_row(block->gram, i);
        if (spare[i] > block->worst_cancellation * row[i] * row[i]) {
            return false;
        }
        for (size_t j = 0; j < i; j++) {
            block->moment[i] -= row[j] * block->moment[j];
        }
        block->moment[i] /= row[i];
    }
    cbi_dense_lower_solve(block->factor, CBI_LEFT, block->gram, CBI_PLAIN);
    cbi_triangle_pack(&ridge->factor, block->factor);
    cbi_triangle_apply_transposed(&ridge->factor, block->moment, spare);
    cbi_vector()->add_scaled(ridge->weights.data, 1, spare, size);
    return true;
}

size_t cbi_ridge_memory(const cbi_ridge *ridge) {
    return cbi_array_memory(&ridge->factor.cells) + cbi_array_memory(&ridge->weights);
}

void cbi_ridge_transfer(cbi_archive *archive, cbi_ridge *ridge, size_t size) {
    cbi_triangle_transfer(archive, &ridge->factor, size);
    cbi_archive_array(archive, &ridge->weights, size);
}
