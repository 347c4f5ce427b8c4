/* Every BLAS and LAPACK call.
 *
 * Matrices are row-major. Triangular and
 * symmetric ones use their lower half. Sizes may be 0. LAPACK sees the same memory as a
 * column-major upper half, since its row-major entry points allocate and transpose. */
#ifndef CBI_ALGEBRA_DENSE_H
#define CBI_ALGEBRA_DENSE_H

#include "core/arena.h"

typedef struct cbi_matrix {
    double *values;
    size_t rows, columns, stride;
} cbi_matrix;

static inline double *cbi_matrix_row(cbi_matrix matrix, size_t row) {
    return matrix.values + row * matrix.stride;
}

/* A matrix cut from an arena, of cbi_matrix_workspace values. Its rows are padded. */
size_t cbi_matrix_workspace(size_t rows, size_t columns);
cbi_matrix cbi_matrix_take(cbi_arena *arena, size_t rows, size_t columns);

/* matrix = diagonal * I, padding included. */
void cbi_dense_set_identity(cbi_matrix matrix, double diagonal);

typedef enum cbi_form { CBI_PLAIN, CBI_TRANSPOSED } cbi_form;
typedef enum cbi_side { CBI_LEFT, CBI_RIGHT } cbi_side;

/* c = factor * a b + kept * c, with a and b each in its form. */
void cbi_dense_multiply(cbi_matrix c, double kept, double factor, cbi_matrix a, cbi_form a_form,
                        cbi_matrix b, cbi_form b_form);

/* The lower half of c gains factor * a a', or factor * a'a when transposed. */
void cbi_dense_add_square(cbi_matrix c, double factor, cbi_matrix a, cbi_form form);

/* b is multiplied from one side by the lower triangle in its form, or by the inverse of that. */
void cbi_dense_lower_multiply(cbi_matrix b, cbi_side side, cbi_matrix lower, cbi_form form);
void cbi_dense_lower_solve(cbi_matrix b, cbi_side side, cbi_matrix lower, cbi_form form);

/* a becomes L, with L L' = a. False if a is not positive definite, or not finite. */
bool cbi_dense_cholesky(cbi_matrix a);

/* L becomes its inverse. The diagonal must be positive. */
void cbi_dense_lower_invert(cbi_matrix lower);

/* The rows of a symmetric matrix become its eigenvectors, by rising eigenvalue. It takes
 * 64 values a row. False if the matrix is not finite, or the iteration fails. */
bool cbi_dense_eigen(cbi_matrix a, double *eigenvalues, cbi_arena arena);

#endif
