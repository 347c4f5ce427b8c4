/* The vector source. vector.h says what each pass does; vector_plain.c is its twin in plain C.
 *
 * These are not BLAS calls because at a round's sizes OpenBLAS spends longer on its lock and its
 * threads than on the arithmetic, and because it has no fused forms. */
#include "algebra/vector.h"

#include "algebra/lanes.h"
#include "algebra/lanes_product.h"
#include "algebra/tiles.h"
#include "algebra/warp.h"

#define GROUP_VECTORS (CBI_GROUP / LANES)

INLINE lanes fold(const lanes *totals) {
    lanes total = totals[0];
    for (size_t v = 1; v < GROUP_VECTORS; v++) {
        total += totals[v];
    }
    return total;
}

/* Alternate groups have their own totals, so that neither waits for the other. */
static double dot(const double *x, const double *y, size_t count) {
    lanes even[GROUP_VECTORS] = {0}, odd[GROUP_VECTORS] = {0};
    size_t i = 0;
    for (; i + CBI_GROUP < count; i += 2 * CBI_GROUP) {
        for (size_t v = 0; v < GROUP_VECTORS; v++) {
            size_t place = i + v * LANES;
            even[v] += load(x + place) * load(y + place);
            odd[v] += load(x + place + CBI_GROUP) * load(y + place + CBI_GROUP);
        }
    }
    if (i < count) {
        for (size_t v = 0; v < GROUP_VECTORS; v++) {
            even[v] += load(x + i + v * LANES) * load(y + i + v * LANES);
        }
    }
    return sum(fold(even) + fold(odd));
}

static void add_scaled(double *y, double factor, const double *x, size_t count) {
    for (size_t i = 0; i < cbi_padded(count); i += LANES) {
        store(y + i, load(y + i) + factor * load(x + i));
    }
}

static void scale_by(double *out, double factor, const double *x, size_t count) {
    for (size_t i = 0; i < cbi_padded(count); i += LANES) {
        store(out + i, factor * load(x + i));
    }
}

static void multiply(double *out, const double *x, const double *y, size_t count) {
    for (size_t i = 0; i < cbi_padded(count); i += LANES) {
        store(out + i, load(x + i) * load(y + i));
    }
}

INLINE void dot_rows(lanes *folded, const double *rows, size_t row_count, size_t stride,
                     const double *x, size_t count) {
    lanes totals[4][GROUP_VECTORS] = {0};
    for (size_t i = 0; i < count; i += CBI_GROUP) {
        for (size_t v = 0; v < GROUP_VECTORS; v++) {
            lanes value = load_once(x + i + v * LANES);
            for (size_t r = 0; r < row_count; r++) {
                totals[r][v] += load(rows + r * stride + i + v * LANES) * value;
                if (row_count > 1 && v == 0) {
                    fetch(rows, (r + 4) * stride + i);
                }
            }
        }
    }
    for (size_t r = 0; r < row_count; r++) {
        folded[r] = fold(totals[r]);
    }
}

/* Four rows at a time, while the next four are fetched. */
static void row_dots(double *out, const double *rows, size_t row_count, size_t stride,
                     const double *x, size_t count) {
    lanes folded[4];
    size_t row = 0;
    for (; row + 4 <= row_count; row += 4) {
        dot_rows(folded, rows + row * stride, 4, stride, x, count);
        store_four_sums(out + row, folded);
    }
    for (; row < row_count; row++) {
        dot_rows(folded, rows + row * stride, 1, stride, x, count);
        out[row] = sum(folded[0]);
    }
}

static void gram_apply(double *out, double *dots, const double *const *given, const double *weights,
                       const double *x, size_t count) {
    const double *const rows[CBI_GRAM_ROWS] = {given[0], given[1], given[2], given[3]};
    lanes totals[CBI_GRAM_ROWS][GROUP_VECTORS] = {0}, factors[CBI_GRAM_ROWS];
    for (size_t i = 0; i < count; i += CBI_GROUP) {
        for (size_t v = 0; v < GROUP_VECTORS; v++) {
            lanes value = load_once(x + i + v * LANES);
            for (size_t r = 0; r < CBI_GRAM_ROWS; r++) {
                totals[r][v] += load(rows[r] + i + v * LANES) * value;
            }
        }
    }
    for (size_t r = 0; r < CBI_GRAM_ROWS; r++) {
        dots[r] = sum(fold(totals[r]));
        factors[r] = splat(weights[r] * dots[r]);
    }
    for (size_t i = 0; i < cbi_padded(count); i += LANES) {
        lanes total = load(out + i);
        for (size_t r = 0; r < CBI_GRAM_ROWS; r++) {
            total += factors[r] * load(rows[r] + i);
        }
        store(out + i, total);
    }
}

INLINE lanes cloud_term(const double *coordinates, double value, bool distance) {
    lanes gap = load(coordinates) - value;
    return distance ? gap * gap : load(coordinates) * value;
}

/* Differences, not |x|^2 + |z|^2 - 2 x'z, which loses close points to cancellation. Even and odd
 * coordinates have their own totals, so that neither waits for the other. */
INLINE void cloud_pass(double *out, const double *cloud, size_t count, const double *point,
                       size_t dim, bool distance) {
    for (size_t i = 0; i < count; i += CBI_GROUP, cloud += dim * CBI_GROUP) {
        lanes even[GROUP_VECTORS] = {0}, odd[GROUP_VECTORS] = {0};
        for (size_t j = 0; j + 1 < dim; j += 2) {
            for (size_t v = 0; v < GROUP_VECTORS; v++) {
                even[v] += cloud_term(cloud + j * CBI_GROUP + v * LANES, point[j], distance);
                odd[v] +=
                    cloud_term(cloud + (j + 1) * CBI_GROUP + v * LANES, point[j + 1], distance);
            }
        }
        for (size_t v = 0; v < GROUP_VECTORS; v++) {
            if (dim % 2 != 0) {
                even[v] +=
                    cloud_term(cloud + (dim - 1) * CBI_GROUP + v * LANES, point[dim - 1], distance);
            }
            store(out + i + v * LANES, even[v] + odd[v]);
        }
    }
}

static void cloud_distances(double *squares, const double *cloud, size_t count, const double *point,
                            size_t dim) {
    cloud_pass(squares, cloud, count, point, dim, true);
}

static void cloud_dots(double *dots, const double *cloud, size_t count, const double *point,
                       size_t dim) {
    cloud_pass(dots, cloud, count, point, dim, false);
}

/* e^x = 2^n e^r, where r = x - n log 2 lies within log(2) / 2, for x from CBI_LOWEST_EXPONENT to 0.
 * The error is below 6e-16 of the result. With no special cases and no call, it takes half of
 * SLEEF's time. */
INLINE lanes decay_of(lanes x) {
    typedef uint64_t words __attribute__((vector_size(sizeof(lanes))));
    const double rounder = 0x1.8p52, log_2 = 0.6931471805599453, rest = 2.3190468138462996e-17;
    lanes shifted = x * (1 / log_2) + rounder, n = shifted - rounder;
    lanes r = (x - n * log_2) - n * rest, r2 = r * r, r4 = r2 * r2;
    lanes low = (1 / 2.0 + r * (1 / 6.0)) + r2 * (1 / 24.0 + r * (1 / 120.0));
    lanes middle = (1 / 720.0 + r * (1 / 5040.0)) + r2 * (1 / 40320.0 + r * (1 / 362880.0));
    lanes high = (1 / 3628800.0 + r * (1 / 39916800.0)) + r2 * (1 / 479001600.0);
    lanes series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
    return (lanes)((words)series + ((words)shifted << 52));
}

/* Roots go first, in a pass of their own: one chain through both would leave the processor idle. */
static void kernel_profile(double *values, size_t count, cbi_kernel_kind kind, double bandwidth) {
    double rate = cbi_kernel_rate(kind, bandwidth);
    for (size_t i = 0; i < cbi_padded(count); i += LANES) {
        lanes reach = lanes_max(splat(0), load(values + i));
        if (kind != CBI_KERNEL_GAUSSIAN) {
            reach = lanes_sqrt(reach);
        }
        store(values + i, lanes_max(reach * -rate, splat(CBI_LOWEST_EXPONENT)));
    }
    for (size_t i = 0; i < cbi_padded(count); i += LANES) {
        lanes exponent = load(values + i), decay = decay_of(exponent);
        store(values + i, kind == CBI_KERNEL_MATERN32 ? (1 - exponent) * decay : decay);
    }
}

/* 1 - 2 sin^2(r), where r = angle / 2 - k pi lies within pi / 2; fused products keep r exact. The
 * error is 2e-15 up to LARGEST_ANGLE. Features need no more, and SLEEF's relative accuracy takes
 * half as long again. The sine's Taylor series is summed in pairs, since one long chain would leave
 * the processor idle. */
#define LARGEST_ANGLE 1e12
INLINE lanes cosine(lanes angle) {
    const double rounder = 0x1.8p52, rest_of_pi = 1.2246467991473532e-16;
    lanes turns = (angle * (0.5 / CBI_PI) + rounder) - rounder;
    lanes twice = (angle - turns * (2 * CBI_PI)) - turns * (2 * rest_of_pi);
    lanes r2 = 0.25 * twice * twice, r4 = r2 * r2, r8 = r4 * r4;
    lanes low = (1 - r2 * (1 / 6.0)) + r4 * (1 / 120.0 - r2 * (1 / 5040.0));
    lanes middle = (1 / 362880.0 - r2 * (1 / 39916800.0)) +
                   r4 * (1 / 6227020800.0 - r2 * (1 / 1307674368000.0));
    lanes high = 1 / 355687428096000.0 - r2 * (1 / 121645100408832000.0);
    lanes series = low + r8 * (middle + r8 * high);
    return 1 - (r2 + r2) * (series * series);
}

static __attribute__((noinline)) lanes far_cosine(lanes angle) {
    lanes result = cosine(angle);
    for (size_t i = 0; i < LANES; i++) {
        result[i] = fabs(angle[i]) > LARGEST_ANGLE ? cos(angle[i]) : result[i];
    }
    return result;
}

static void cosines(double *values, const double *phases, size_t count, double scale) {
    for (size_t i = 0; i < cbi_padded(count); i += LANES) {
        lanes angle = load(values + i) + load(phases + i);
        bool far = lanes_any_above(lanes_max(angle, -angle), LARGEST_ANGLE);
        store(values + i, scale * (__builtin_expect(far, 0) ? far_cosine(angle) : cosine(angle)));
    }
}

/* Each stage runs over a whole batch. Taken a vector at a time, the load would stall on the scalar
 * stores before it, and the calls would wait for each other. */
static void normals(double *out, size_t count, cbi_random random) {
    enum { PAIRS = 64 };
    double radii[PAIRS], angles[PAIRS];
    for (size_t first = 0; first < count; first += 2 * PAIRS, out += 2 * PAIRS) {
        size_t left = count - first, pairs = cbi_min(cbi_padded((left + 1) / 2), PAIRS);
        for (size_t j = 0; j < pairs; j++) {
            cbi_normal_inputs(cbi_random_bits(&random), &radii[j], &angles[j]);
        }
        for (size_t j = 0; j < pairs; j += LANES) {
            store(radii + j, lanes_log(load(radii + j)));
        }
        for (size_t j = 0; j < pairs; j += LANES) {
            size_t group = j / CBI_GROUP * 2 * CBI_GROUP, place = group + j % CBI_GROUP;
            lanes radius = lanes_sqrt(-2 * load(radii + j));
            store(out + place, radius * cosine(load(angles + j)));
            if (group + CBI_GROUP < left) {
                store(out + place + CBI_GROUP, radius * cosine(load(angles + j) - CBI_PI / 2));
            }
        }
    }
}

/* Four tiles on. The processor's own prefetcher stops at each page's end. */
INLINE void fetch_ahead(const double *tile) {
    for (size_t line = 0; line < CBI_TILE_CELLS; line += CBI_GROUP) {
        fetch(tile, 4 * CBI_TILE_CELLS + line);
    }
}

/* A pass is bound by reading the triangle, so a second and a third input ride nearly free. */
INLINE void apply_to(const double *cells, size_t first_row, size_t end_row,
                     const double *const *inputs, double *const *outputs, size_t input_count) {
    cells += cbi_cell_count(first_row);
    for (size_t row = first_row; row < end_row; row += CBI_PANEL_ROWS) {
        lanes totals[CBI_PASS_INPUTS][CBI_PANEL_ROWS] = {0};
        size_t end = cbi_panel_tiles(row) * CBI_GROUP;
        for (size_t column = 0; column < end; column += CBI_GROUP, cells += CBI_TILE_CELLS) {
            fetch_ahead(cells);
            for (size_t v = 0; v < CBI_GROUP; v += LANES) {
                lanes values[CBI_PASS_INPUTS];
                for (size_t i = 0; i < input_count; i++) {
                    values[i] = load_once(inputs[i] + column + v);
                }
                for (size_t r = 0; r < CBI_PANEL_ROWS; r++) {
                    lanes cell = load_once(cells + r * CBI_GROUP + v);
                    for (size_t i = 0; i < input_count; i++) {
                        totals[i][r] += cell * values[i];
                    }
                }
            }
        }
        for (size_t i = 0; i < input_count; i++) {
            store_four_sums(outputs[i] + row, totals[i]);
        }
    }
}

/* A square of this side stays in the second cache while all the inputs pass over it. */
#define STRIP_SIDE ((size_t)128)

static void triangle_apply(const double *cells, size_t size, const double *const *inputs,
                           double *const *outputs, size_t input_count) {
    for (size_t first = 0, end = 0; first < size; first = end) {
        end = cbi_padded(size);
        if (input_count > CBI_PASS_INPUTS) {
            end = cbi_min(end,
                          first + cbi_padded(1 + STRIP_SIDE * STRIP_SIDE / (first + STRIP_SIDE)));
        }
        for (size_t i = 0; i < input_count; i += CBI_PASS_INPUTS) {
            /* A constant count lets the totals live in registers. */
            if (input_count - i == 1) {
                apply_to(cells, first, end, inputs + i, outputs + i, 1);
            } else if (input_count - i == 2) {
                apply_to(cells, first, end, inputs + i, outputs + i, 2);
            } else {
                apply_to(cells, first, end, inputs + i, outputs + i, 3);
            }
        }
    }
}

static void triangle_apply_transposed(const double *cells, size_t size, const double *x,
                                      double *out) {
    cbi_zero(out, cbi_padded(size));
    for (size_t row = 0; row < size; row += CBI_PANEL_ROWS) {
        const double factors[CBI_PANEL_ROWS] = {x[row], x[row + 1], x[row + 2], x[row + 3]};
        size_t end = cbi_panel_tiles(row) * CBI_GROUP;
        for (size_t column = 0; column < end; column += CBI_GROUP, cells += CBI_TILE_CELLS) {
            fetch_ahead(cells);
            for (size_t v = 0; v < CBI_GROUP; v += LANES) {
                lanes total = load(out + column + v);
                for (size_t r = 0; r < CBI_PANEL_ROWS; r++) {
                    total += factors[r] * load(cells + r * CBI_GROUP + v);
                }
                store(out + column + v, total);
            }
        }
    }
}

/* Carlson's square-root update (1973). With s_i = 1 + sign (f_1^2 + ... + f_i^2) and
 * g_i = f_1 T_1 + ... + f_i T_i, row i becomes keep_i T_i - take_i g_(i-1), where
 *     keep_i = sqrt(s_(i-1) / s_i),  take_i = sign f_i / sqrt(s_(i-1) s_i).
 * The last g is the gain, so one pass does the work of a product and a rank-one update. */
INLINE double *absorb_panel(double *restrict cells, size_t tiles, const double *keep,
                            const double *take, const double *f, double *restrict gain) {
    lanes keeps[CBI_PANEL_ROWS], takes[CBI_PANEL_ROWS], gives[CBI_PANEL_ROWS];
    for (size_t r = 0; r < CBI_PANEL_ROWS; r++) {
        keeps[r] = splat(keep[r]);
        takes[r] = splat(take[r]);
        gives[r] = splat(f[r]);
    }
    for (size_t column = 0; column < tiles * CBI_GROUP;
         column += CBI_GROUP, cells += CBI_TILE_CELLS) {
        fetch_ahead(cells);
        for (size_t v = 0; v < CBI_GROUP; v += LANES) {
            lanes running = load(gain + column + v);
            for (size_t r = 0; r < CBI_PANEL_ROWS; r++) {
                lanes cell = load_once(cells + r * CBI_GROUP + v);
                store(cells + r * CBI_GROUP + v, keeps[r] * cell - takes[r] * running);
                running += gives[r] * cell;
            }
            store(gain + column + v, running);
        }
    }
    return cells;
}

/* The roots and quotients of many rows go together, since on a small triangle they would
 * otherwise take longer than the pass. */
static double triangle_absorb(double *cells, size_t size, const double *f, double sign,
                              double *gain) {
    enum { ROWS = 64 };
    double total = 1;
    cbi_zero(gain, cbi_padded(size));
    for (size_t first = 0; first < size; first += ROWS) {
        double keep[ROWS], take[ROWS];
        size_t count = cbi_min(ROWS, cbi_padded(size) - first);
        for (size_t i = 0; i < count; i++) {
            keep[i] = total;
            take[i] = total += sign * f[first + i] * f[first + i];
        }
        for (size_t i = 0; i < count; i += LANES) {
            lanes before = load(keep + i), ratio = lanes_sqrt(before / load(take + i));
            store(keep + i, ratio);
            store(take + i, sign * load(f + first + i) * ratio / before);
        }
        for (size_t i = 0; i < count && first + i < size; i += CBI_PANEL_ROWS) {
            cells = absorb_panel(cells, cbi_panel_tiles(first + i), keep + i, take + i,
                                 f + first + i, gain);
        }
    }
    return total;
}

const cbi_vector_ops VARIANT = {
    .name = VARIANT_NAME,
    .dot = dot,
    .add_scaled = add_scaled,
    .scale = scale_by,
    .product = product,
    .multiply = multiply,
    .row_dots = row_dots,
    .gram_apply = gram_apply,
    .cloud_distances = cloud_distances,
    .cloud_dots = cloud_dots,
    .kernel_profile = kernel_profile,
    .cosines = cosines,
    .normals = normals,
    .warp_row = cbi_warp_row,
    .triangle_apply = triangle_apply,
    .triangle_apply_transposed = triangle_apply_transposed,
    .triangle_absorb = triangle_absorb,
};
