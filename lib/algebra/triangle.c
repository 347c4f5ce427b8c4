#include "algebra/triangle.h"

#include <math.h>

#include "algebra/vector.h"

/* Fills `values` up to the end of the diagonal's group. */
static void get_row(const cbi_triangle *triangle, size_t row, double *values) {
    const double *cells = triangle->cells.data + cbi_cell_index(row, 0);
    for (size_t column = 0; column <= row; column += CBI_GROUP, cells += CBI_TILE_CELLS) {
        memcpy(values + column, cells, CBI_GROUP * sizeof *cells);
    }
}

/* Reads `values` up to the diagonal only. */
static void set_row(cbi_triangle *triangle, size_t row, const double *values) {
    double *cells = triangle->cells.data + cbi_cell_index(row, 0);
    size_t column = 0;
    for (; column + CBI_GROUP <= row; column += CBI_GROUP, cells += CBI_TILE_CELLS) {
        memcpy(cells, values + column, CBI_GROUP * sizeof *cells);
    }
    cbi_copy(cells, values + column, row + 1 - column);
}

static void clear(cbi_triangle *triangle, size_t new_size) {
    cbi_zero(triangle->cells.data, cbi_cell_count(triangle->size));
    triangle->size = new_size;
}

void cbi_triangle_reset(cbi_triangle *triangle, size_t size, double diagonal) {
    clear(triangle, size);
    for (size_t i = 0; i < size; i++) {
        triangle->cells.data[cbi_cell_index(i, i)] = diagonal;
    }
}

void cbi_triangle_copy(cbi_triangle *to, const cbi_triangle *from) {
    if (to->size > from->size) {
        clear(to, from->size);
    }
    to->size = from->size;
    cbi_copy(to->cells.data, from->cells.data, cbi_cell_count(from->size));
}

void cbi_triangle_apply(const cbi_triangle *triangle, const double *x, double *out) {
    cbi_vector()->triangle_apply(triangle->cells.data, triangle->size, &x, &out, 1);
}

void cbi_triangle_apply_transposed(const cbi_triangle *triangle, const double *x, double *out) {
    cbi_vector()->triangle_apply_transposed(triangle->cells.data, triangle->size, x, out);
}

void cbi_triangle_extend(cbi_triangle *triangle, const double *f, double pivot, const double *lead,
                         double *row) {
    size_t size = triangle->size;
    cbi_triangle_apply_transposed(triangle, f, row);
    cbi_zero(row + size, cbi_padded(size + 1) - size);
    double shrink = 1 / pivot;
    for (size_t i = 0; i < size; i++) {
        row[i] = ((lead ? lead[i] : 0) - row[i]) * shrink;
    }
    row[size] = (lead ? lead[size] : 1) * shrink;
    set_row(triangle, triangle->size++, row);
}

/* Givens rotations gather the column into one row, which then goes; T'T is the same throughout. */
void cbi_triangle_remove(cbi_triangle *triangle, size_t index, double *dropped, double *workspace) {
    size_t size = triangle->size;
    double *restrict carried = dropped, *restrict next = workspace;
    cbi_zero(carried, cbi_padded(size));
    get_row(triangle, index, carried);
    for (size_t row = index + 1; row < size; row++) {
        get_row(triangle, row, next);
        double length = sqrt(carried[index] * carried[index] + next[index] * next[index]);
        double cosine = carried[index] / length, sine = next[index] / length;
        for (size_t i = 0; i <= row; i++) {
            double lower = next[i];
            next[i] = cosine * lower - sine * carried[i];
            carried[i] = cosine * carried[i] + sine * lower;
        }
        cbi_copy(next + index, next + index + 1, row - index);
        set_row(triangle, row - 1, next);
    }
    cbi_zero(next, size);
    set_row(triangle, --triangle->size, next);
}

void cbi_triangle_unpack(const cbi_triangle *triangle, cbi_matrix matrix) {
    for (size_t row = 0; row < matrix.rows; row++) {
        size_t filled = cbi_padded(row + 1);
        get_row(triangle, row, cbi_matrix_row(matrix, row));
        cbi_zero(cbi_matrix_row(matrix, row) + filled, matrix.stride - filled);
    }
}

void cbi_triangle_pack(cbi_triangle *triangle, cbi_matrix matrix) {
    if (matrix.rows != triangle->size) {
        clear(triangle, matrix.rows);
    }
    for (size_t row = 0; row < matrix.rows; row++) {
        set_row(triangle, row, cbi_matrix_row(matrix, row));
    }
}

double cbi_triangle_trace(const cbi_triangle *triangle) {
    return cbi_vector()->dot(triangle->cells.data, triangle->cells.data,
                             cbi_cell_count(triangle->size));
}

double cbi_triangle_log_det(const cbi_triangle *triangle) {
    double total = 0;
    for (size_t i = 0; i < triangle->size; i++) {
        total -= 2 * log(cbi_triangle_at(triangle, i, i));
    }
    return total;
}

void cbi_triangle_transfer(cbi_archive *archive, cbi_triangle *triangle, size_t size) {
    if (size == 0 ||
        !cbi_archive_holds(archive, size, (size + 1) * sizeof(double) / 2, "size of a factor")) {
        return;
    }
    if (archive->reading) {
        if (!cbi_archive_try(archive, cbi_triangle_reserve(triangle, size))) {
            return;
        }
        clear(triangle, size);
    }
    for (size_t row = 0; row < size; row++) {
        for (size_t column = 0; column <= row; column += CBI_GROUP) {
            cbi_archive_reals(archive, triangle->cells.data + cbi_cell_index(row, column),
                              cbi_min(CBI_GROUP, row + 1 - column));
        }
        cbi_archive_check(archive, cbi_triangle_at(triangle, row, row) > 0, "diagonal of a factor");
    }
    if (cbi_archive_checking(archive)) {
        cbi_archive_check(archive, isfinite(cbi_triangle_trace(triangle)), "factor");
    }
}
