/* The product of vector.h, for vector.c alone.
 *
 * A tile of 4 rows and 3 vectors has 12 totals, which with their inputs fill AVX2's registers. The
 * tiles go down a strip of columns, whose part of b then stays in the first cache. */
#ifndef CBI_ALGEBRA_LANES_PRODUCT_H
#define CBI_ALGEBRA_LANES_PRODUCT_H

#include "algebra/lanes.h"
#include "algebra/vector.h"
#include "core/memory.h"

enum { TILE_ROWS = CBI_PRODUCT_ROWS, TILE_VECTORS = 3 };

INLINE void product_tile(const cbi_product *job, size_t row, size_t column, size_t rows,
                         size_t vectors) {
    size_t first = job->shape & CBI_B_LOWER ? column : 0;
    size_t end = job->shape & CBI_A_LOWER ? cbi_min(row + rows, job->depth) : job->depth;
    lanes totals[TILE_ROWS][TILE_VECTORS];
    for (size_t r = 0; r < rows; r++) {
        for (size_t v = 0; v < vectors; v++) {
            totals[r][v] = splat(0);
        }
    }
    for (size_t k = first; k < end; k++) {
        lanes values[TILE_VECTORS];
        for (size_t v = 0; v < vectors; v++) {
            values[v] = load_once(job->b + k * job->b_stride + column + v * LANES);
        }
        for (size_t r = 0; r < rows; r++) {
            double factor = job->a[(row + r) * job->a_stride + k * job->a_step];
            for (size_t v = 0; v < vectors; v++) {
                totals[r][v] += factor * values[v];
            }
        }
    }
    for (size_t r = 0; r < rows; r++) {
        for (size_t v = 0; v < vectors; v++) {
            double *to = job->c + (row + r) * job->c_stride + column + v * LANES;
            store(to, job->factor * totals[r][v] + (job->adds ? load(to) : splat(0)));
        }
    }
}

INLINE void product_strip(const cbi_product *job, size_t column, size_t vectors) {
    size_t row = 0;
    size_t end =
        job->shape & CBI_C_UPPER ? cbi_min(column + vectors * LANES, job->rows) : job->rows;
    for (; row + TILE_ROWS <= end; row += TILE_ROWS) {
        product_tile(job, row, column, TILE_ROWS, vectors);
    }
    for (; row < end; row++) {
        product_tile(job, row, column, 1, vectors);
    }
}

/* The last four vectors go two and two, since a strip of one has too few totals to keep busy. */
static void product(const cbi_product *given) {
    const cbi_product job = *given; /* which no store can then be feared to change */
    size_t end = cbi_padded(job.columns), vectors = 0;
    for (size_t column = 0; column < end; column += vectors * LANES) {
        size_t left = (end - column) / LANES;
        vectors = left == TILE_VECTORS + 1 ? 2 : cbi_min(left, TILE_VECTORS);
        if (vectors == 1) {
            product_strip(&job, column, 1);
        } else if (vectors == 2) {
            product_strip(&job, column, 2);
        } else {
            product_strip(&job, column, TILE_VECTORS);
        }
    }
}

#endif
