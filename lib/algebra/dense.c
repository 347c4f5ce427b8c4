#include "algebra/dense.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>

#include "core/memory.h"

/* The library's limits keep every size within an int. */
static int count(size_t size) {
    return (int)size;
}

static int stride(cbi_matrix matrix) {
    return count(cbi_max(matrix.stride, 1));
}

/* OpenBLAS prints to the host's stdout when it dislikes an empty matrix's stride. */
static bool is_empty(cbi_matrix matrix) {
    return matrix.rows == 0 || matrix.columns == 0;
}

static enum CBLAS_TRANSPOSE transpose(cbi_form form) {
    return form == CBI_TRANSPOSED ? CblasTrans : CblasNoTrans;
}

static int inner_size(cbi_matrix a, cbi_form form) {
    return count(form == CBI_TRANSPOSED ? a.rows : a.columns);
}

size_t cbi_matrix_workspace(size_t rows, size_t columns) {
    return rows * cbi_padded(columns);
}

cbi_matrix cbi_matrix_take(cbi_arena *arena, size_t rows, size_t columns) {
    return (cbi_matrix){cbi_arena_take(arena, cbi_matrix_workspace(rows, columns)), rows, columns,
                        cbi_padded(columns)};
}

void cbi_dense_set_identity(cbi_matrix matrix, double diagonal) {
    cbi_zero(matrix.values, matrix.rows * matrix.stride);
    for (size_t i = 0; i < cbi_min(matrix.rows, matrix.columns); i++) {
        cbi_matrix_row(matrix, i)[i] = diagonal;
    }
}

void cbi_dense_multiply(cbi_matrix c, double kept, double factor, cbi_matrix a, cbi_form a_form,
                        cbi_matrix b, cbi_form b_form) {
    if (!is_empty(c)) {
        cblas_dgemm(CblasRowMajor, transpose(a_form), transpose(b_form), count(c.rows),
                    count(c.columns), inner_size(a, a_form), factor, a.values, stride(a), b.values,
                    stride(b), kept, c.values, stride(c));
    }
}

void cbi_dense_add_square(cbi_matrix c, double factor, cbi_matrix a, cbi_form form) {
    if (!is_empty(a)) {
        cblas_dsyrk(CblasRowMajor, CblasLower, transpose(form), count(c.rows), inner_size(a, form),
                    factor, a.values, stride(a), 1, c.values, stride(c));
    }
}

void cbi_dense_lower_multiply(cbi_matrix b, cbi_side side, cbi_matrix lower, cbi_form form) {
    if (!is_empty(b)) {
        cblas_dtrmm(CblasRowMajor, side == CBI_LEFT ? CblasLeft : CblasRight, CblasLower,
                    transpose(form), CblasNonUnit, count(b.rows), count(b.columns), 1, lower.values,
                    stride(lower), b.values, stride(b));
    }
}

void cbi_dense_lower_solve(cbi_matrix b, cbi_side side, cbi_matrix lower, cbi_form form) {
    if (!is_empty(b)) {
        cblas_dtrsm(CblasRowMajor, side == CBI_LEFT ? CblasLeft : CblasRight, CblasLower,
                    transpose(form), CblasNonUnit, count(b.rows), count(b.columns), 1, lower.values,
                    stride(lower), b.values, stride(b));
    }
}

bool cbi_dense_cholesky(cbi_matrix a) {
    if (!is_empty(a) &&
        LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', count(a.rows), a.values, stride(a)) != 0) {
        return false;
    }
    /* dpotrf reports success on NaN, which always reaches the diagonal. */
    for (size_t i = 0; i < a.rows; i++) {
        if (!isfinite(cbi_matrix_row(a, i)[i])) {
            return false;
        }
    }
    return true;
}

/* OpenBLAS's own inversion stays at level 2 for hundreds of rows. Here it gets only small corners,
 * and two inverted ones, A above B, turn the block C between them into -B C A. */
void cbi_dense_lower_invert(cbi_matrix lower) {
    const size_t corner = 16;
    for (size_t first = 0; first < lower.rows; first += corner) {
        (void)LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N',
                                  count(cbi_min(corner, lower.rows - first)),
                                  cbi_matrix_row(lower, first) + first, stride(lower));
    }
    for (size_t half = corner; half < lower.rows; half *= 2) {
        for (size_t first = 0; first + half < lower.rows; first += 2 * half) {
            int rest = count(cbi_min(half, lower.rows - first - half));
            double *between = cbi_matrix_row(lower, first + half) + first;
            cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, rest,
                        count(half), 1, cbi_matrix_row(lower, first) + first, stride(lower),
                        between, stride(lower));
            cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, rest,
                        count(half), -1, between + half, stride(lower), between, stride(lower));
        }
    }
}

bool cbi_dense_eigen(cbi_matrix a, double *eigenvalues, cbi_arena arena) {
    /* dsyev reports success on NaN. */
    for (size_t i = 0; i < a.rows; i++) {
        for (size_t j = 0; j <= i; j++) {
            if (!isfinite(cbi_matrix_row(a, i)[j])) {
                return false;
            }
        }
    }
    size_t room = 64 * a.rows;
    return is_empty(a) ||
           LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'V', 'U', count(a.rows), a.values, stride(a),
                              eigenvalues, cbi_arena_take(&arena, room), count(room)) == 0;
}
