/* The passes of vector.h in plain C: for other processors, and for the tests to compare with. */
#include <math.h>

#include "algebra/tiles.h"
#include "algebra/vector.h"
#include "algebra/warp.h"

static double plain_dot(const double *x, const double *y, size_t count) {
    double total = 0;
    for (size_t i = 0; i < cbi_padded(count); i++) {
        total += x[i] * y[i];
    }
    return total;
}

static void plain_add_scaled(double *y, double factor, const double *x, size_t count) {
    for (size_t i = 0; i < cbi_padded(count); i++) {
        y[i] += factor * x[i];
    }
}

static void plain_scale(double *out, double factor, const double *x, size_t count) {
    for (size_t i = 0; i < cbi_padded(count); i++) {
        out[i] = factor * x[i];
    }
}

static void plain_tile(const cbi_product *job, size_t row, size_t column) {
    double totals[CBI_PRODUCT_ROWS][CBI_GROUP] = {0};
    size_t rows = cbi_min(CBI_PRODUCT_ROWS, job->rows - row);
    size_t end = job->shape & CBI_A_LOWER ? cbi_min(row + rows, job->depth) : job->depth;
    for (size_t r = 0; r < rows; r++) {
        for (size_t k = job->shape & CBI_B_LOWER ? column : 0; k < end; k++) {
            plain_add_scaled(totals[r], job->a[(row + r) * job->a_stride + k * job->a_step],
                             job->b + k * job->b_stride + column, CBI_GROUP);
        }
    }
    for (size_t r = 0; r < rows; r++) {
        (job->adds ? plain_add_scaled : plain_scale)(job->c + (row + r) * job->c_stride + column,
                                                     job->factor, totals[r], CBI_GROUP);
    }
}

static void plain_product(const cbi_product *job) {
    for (size_t column = 0; column < job->columns; column += CBI_GROUP) {
        size_t end = job->shape & CBI_C_UPPER ? cbi_min(column + CBI_GROUP, job->rows) : job->rows;
        for (size_t row = 0; row < end; row += CBI_PRODUCT_ROWS) {
            plain_tile(job, row, column);
        }
    }
}

static void plain_multiply(double *out, const double *x, const double *y, size_t count) {
    for (size_t i = 0; i < cbi_padded(count); i++) {
        out[i] = x[i] * y[i];
    }
}

static void plain_row_dots(double *out, const double *rows, size_t row_count, size_t stride,
                           const double *x, size_t count) {
    for (size_t row = 0; row < row_count; row++) {
        out[row] = plain_dot(rows + row * stride, x, count);
    }
}

static void plain_gram_apply(double *out, double *dots, const double *const *rows,
                             const double *weights, const double *x, size_t count) {
    for (size_t r = 0; r < CBI_GRAM_ROWS; r++) {
        dots[r] = plain_dot(rows[r], x, count);
        plain_add_scaled(out, weights[r] * dots[r], rows[r], count);
    }
}

static void plain_cloud_distances(double *squares, const double *cloud, size_t count,
                                  const double *point, size_t dim) {
    for (size_t i = 0; i < cbi_padded(count); i++) {
        squares[i] = 0;
        for (size_t j = 0; j < dim; j++) {
            double gap = cloud[cbi_cloud_index(i, j, dim)] - point[j];
            squares[i] += gap * gap;
        }
    }
}

static void plain_cloud_dots(double *dots, const double *cloud, size_t count, const double *point,
                             size_t dim) {
    for (size_t i = 0; i < cbi_padded(count); i++) {
        dots[i] = 0;
        for (size_t j = 0; j < dim; j++) {
            dots[i] += cloud[cbi_cloud_index(i, j, dim)] * point[j];
        }
    }
}

static void plain_kernel_profile(double *values, size_t count, cbi_kernel_kind kind,
                                 double bandwidth) {
    double rate = cbi_kernel_rate(kind, bandwidth);
    for (size_t i = 0; i < cbi_padded(count); i++) {
        double square = values[i] < 0 ? 0 : values[i];
        double reach = kind == CBI_KERNEL_GAUSSIAN ? square : sqrt(square);
        double exponent = fmax(reach * -rate, CBI_LOWEST_EXPONENT);
        values[i] = (kind == CBI_KERNEL_MATERN32 ? 1 - exponent : 1) * exp(exponent);
    }
}

static void plain_cosines(double *values, const double *phases, size_t count, double scale) {
    for (size_t i = 0; i < cbi_padded(count); i++) {
        values[i] = scale * cos(values[i] + phases[i]);
    }
}

static void plain_normals(double *out, size_t count, cbi_random random) {
    for (size_t i = 0; i < cbi_padded(count); i++) {
        size_t group = i / CBI_GROUP;
        double share, angle;
        cbi_normal_inputs(cbi_random_peek(&random, group / 2 * CBI_GROUP + i % CBI_GROUP), &share,
                          &angle);
        out[i] = sqrt(-2 * log(share)) * (group % 2 == 0 ? cos(angle) : sin(angle));
    }
}

static void plain_triangle_apply(const double *cells, size_t size, const double *const *inputs,
                                 double *const *outputs, size_t input_count) {
    for (size_t i = 0; i < input_count; i++) {
        for (size_t row = 0; row < cbi_padded(size); row++) {
            double total = 0;
            for (size_t column = 0; column <= row; column += CBI_GROUP) {
                total +=
                    plain_dot(cells + cbi_cell_index(row, column), inputs[i] + column, CBI_GROUP);
            }
            outputs[i][row] = total;
        }
    }
}

static void plain_triangle_apply_transposed(const double *cells, size_t size, const double *x,
                                            double *out) {
    cbi_zero(out, cbi_padded(size));
    for (size_t row = 0; row < size; row++) {
        for (size_t column = 0; column <= row; column += CBI_GROUP) {
            plain_add_scaled(out + column, x[row], cells + cbi_cell_index(row, column), CBI_GROUP);
        }
    }
}

static double plain_triangle_absorb(double *cells, size_t size, const double *f, double sign,
                                    double *gain) {
    double total = 1;
    cbi_zero(gain, cbi_padded(size));
    for (size_t row = 0; row < size; row++) {
        double before = sqrt(total);
        total += sign * f[row] * f[row];
        double keep = before / sqrt(total), take = sign * f[row] / (before * sqrt(total));
        for (size_t column = 0; column <= row; column++) {
            double *cell = &cells[cbi_cell_index(row, column)];
            double old = *cell;
            *cell = keep * old - take * gain[column];
            gain[column] += f[row] * old;
        }
    }
    return total;
}

const cbi_vector_ops cbi_vector_plain = {"plain",
                                         plain_dot,
                                         plain_add_scaled,
                                         plain_scale,
                                         plain_product,
                                         plain_multiply,
                                         plain_row_dots,
                                         plain_gram_apply,
                                         plain_cloud_distances,
                                         plain_cloud_dots,
                                         plain_kernel_profile,
                                         plain_cosines,
                                         plain_normals,
                                         cbi_warp_row,
                                         plain_triangle_apply,
                                         plain_triangle_apply_transposed,
                                         plain_triangle_absorb};
