/* Products and elimination for matrices of up to a few hundred rows, of which a refit has
 * thousands. At such sizes BLAS spends as long on packing, its lock and its threads as on the
 * arithmetic. Every matrix but `a` starts on a whole group of its rows, and its padding is finite
 * and may be written. */
#ifndef CBI_ALGEBRA_SMALL_H
#define CBI_ALGEBRA_SMALL_H

#include "algebra/dense.h"
#include "algebra/vector.h"

static inline cbi_matrix cbi_matrix_block(cbi_matrix matrix, size_t row, size_t column, size_t rows,
                                          size_t columns) {
    return (cbi_matrix){cbi_matrix_row(matrix, row) + column, rows, columns, matrix.stride};
}

/* Unlike the dot of cbi_vector, it reads nothing past `count`, so it serves any part of a row. */
static inline double cbi_unpadded_dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

cbi_matrix cbi_matrix_take_zeros(cbi_arena *arena, size_t rows, size_t columns);

/* c = a b; and c += factor * a b. The sizes are those of c and the rows of b, and `shape` holds
 * flags of cbi_product_shape. */
void cbi_small_multiply(cbi_matrix c, cbi_matrix a, cbi_form form, cbi_matrix b, unsigned shape);
void cbi_small_add_product(cbi_matrix c, double factor, cbi_matrix a, cbi_form form, cbi_matrix b,
                           unsigned shape);

/* The equations are [A B], of which only the upper half of the square A is read. With A = L L',
 * they become [L' L^-1 B], and `inverse` becomes L^-1. False if A is not positive definite, or not
 * finite. What was below the diagonal of A is left meaningless. */
bool cbi_small_eliminate(cbi_matrix equations, cbi_matrix inverse);

#endif
