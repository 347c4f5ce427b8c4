/* The inverse T of a Cholesky factor: lower triangular, with T'T = A^-1.
 *
 * Keeping the inverse turns every solve into a product, which has no chain of dependent steps and
 * lets several inputs share a pass. Keeping a factor, not A^-1, keeps every variance positive.
 * Vectors here are padded to whole groups. */
#ifndef CBI_ALGEBRA_TRIANGLE_H
#define CBI_ALGEBRA_TRIANGLE_H

#include "algebra/dense.h"
#include "algebra/tiles.h"
#include "core/archive.h"

/* All zero is an empty triangle. */
typedef struct cbi_triangle {
    size_t size;
    cbi_array cells;
} cbi_triangle;

static inline cb_status cbi_triangle_reserve(cbi_triangle *triangle, size_t size) {
    return cbi_array_reserve(&triangle->cells, cbi_cell_count(size));
}

static inline double cbi_triangle_at(const cbi_triangle *triangle, size_t row, size_t column) {
    return triangle->cells.data[cbi_cell_index(row, column)];
}

/* T = diagonal * I, of a size that is reserved. */
void cbi_triangle_reset(cbi_triangle *triangle, size_t size, double diagonal);

/* Into a triangle with room. */
void cbi_triangle_copy(cbi_triangle *to, const cbi_triangle *from);

/* out = T x; and T'x, where the padding of x is finite. */
void cbi_triangle_apply(const cbi_triangle *triangle, const double *x, double *out);
void cbi_triangle_apply_transposed(const cbi_triangle *triangle, const double *x, double *out);

/* A gains a last row and column (a, c). Given f = T a and pivot^2 = c - |f|^2, this appends
 * (lead - T'f) / pivot, and leaves that in `row`. A NULL lead stands for (0, ..., 0, 1). */
void cbi_triangle_extend(cbi_triangle *triangle, const double *f, double pivot, const double *lead,
                         double *row);

/* A loses a row and column. `dropped` receives t with t t' = A^-1 - (the new inverse), in the old
 * numbering. It and the workspace hold a row each. */
void cbi_triangle_remove(cbi_triangle *triangle, size_t index, double *dropped, double *workspace);

/* To and from a square matrix, whose upper half and padding unpacking sets to zero. */
void cbi_triangle_unpack(const cbi_triangle *triangle, cbi_matrix matrix);
void cbi_triangle_pack(cbi_triangle *triangle, cbi_matrix matrix);

/* tr A^-1, and log det A. */
double cbi_triangle_trace(const cbi_triangle *triangle);
double cbi_triangle_log_det(const cbi_triangle *triangle);

/* The `size` rows of a triangle, each up to its diagonal. */
void cbi_triangle_transfer(cbi_archive *archive, cbi_triangle *triangle, size_t size);

#endif
