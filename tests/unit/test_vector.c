/* Every vector variant that this processor runs agrees with plain C. */
#include <string.h>

#include "algebra/tiles.h"
#include "algebra/vector.h"
#include "algebra/warp.h"
#include "support/check.h"

enum { ROOM = 144, MOST_DIM = 11 };

/* On both sides of every unrolling. */
static const size_t counts[] = {0,  1,  3,  4,  5,  7,  8,  9,   16, 17,
                                24, 31, 32, 33, 40, 63, 65, 129, 137};

/* One value past the alignment of a vector, which no pass may need. */
typedef struct values {
    _Alignas(64) double before;
    double at[ROOM];
} values;

typedef struct trial {
    size_t position, count;
    const cbi_vector_ops *ops;
    cbi_random random;
    values x, y;
    values actual, expected; /* both start as y, so a write past the end shows */
} trial;

static const cbi_vector_ops *const plain = &cbi_vector_plain;

static void fill_normal(cbi_random *random, double *at, size_t count) {
    for (size_t i = 0; i < count; i++) {
        at[i] = cbi_random_normal(random);
    }
}

static bool next_trial(trial *each) {
    each->ops = cbi_vector_variant(each->position / COUNT(counts));
    each->count = counts[each->position % COUNT(counts)];
    each->random = make_random(each->position++);
    fill_normal(&each->random, each->x.at, ROOM);
    fill_normal(&each->random, each->y.at, ROOM);
    each->actual = each->expected = each->y;
    note_case("%s on %zu values", each->ops ? each->ops->name : "", each->count);
    return each->ops != NULL;
}

static void assert_all_close(const double *actual, const double *expected, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_close(actual[i], expected[i], 1e-12 * (1 + fabs(expected[i])));
    }
}

static void assert_agreement(const trial *each) {
    assert_all_close(each->actual.at, each->expected.at, ROOM);
}

static void the_variants_end_with_plain_c(void) {
    size_t count = 0;
    while (cbi_vector_variant(count)) {
        count++;
    }
    assert_ptr_equal(cbi_vector_variant(count - 1), plain);
#if defined(__x86_64__)
    assert_true(count > 1 || !__builtin_cpu_supports("avx2"));
#elif defined(__aarch64__)
    assert_int_equal(count, 2);
#endif
}

static void sums_and_products_agree(void) {
    for (trial each = {0}; next_trial(&each);) {
        assert_close(each.ops->dot(each.x.at, each.y.at, each.count),
                     plain->dot(each.x.at, each.y.at, each.count), 1e-12);
        each.ops->add_scaled(each.actual.at, -0.7, each.x.at, each.count);
        plain->add_scaled(each.expected.at, -0.7, each.x.at, each.count);
        assert_agreement(&each);
        each.ops->scale(each.actual.at, 1.3, each.actual.at, each.count);
        plain->scale(each.expected.at, 1.3, each.expected.at, each.count);
        assert_agreement(&each);
        each.ops->multiply(each.actual.at, each.actual.at, each.x.at, each.count);
        plain->multiply(each.expected.at, each.expected.at, each.x.at, each.count);
        assert_agreement(&each);
    }
}

static void products_with_a_gram_matrix_agree(void) {
    for (trial each = {0}; next_trial(&each);) {
        values store[CBI_GRAM_ROWS];
        const double *rows[CBI_GRAM_ROWS];
        double weights[CBI_GRAM_ROWS], dots[2][CBI_GRAM_ROWS];
        for (size_t r = 0; r < CBI_GRAM_ROWS; r++) {
            fill_normal(&each.random, store[r].at, ROOM);
            rows[r] = store[r].at;
        }
        fill_normal(&each.random, weights, CBI_GRAM_ROWS);
        each.ops->gram_apply(each.actual.at, dots[0], rows, weights, each.x.at, each.count);
        plain->gram_apply(each.expected.at, dots[1], rows, weights, each.x.at, each.count);
        assert_all_close(dots[0], dots[1], CBI_GRAM_ROWS);
        assert_agreement(&each);
    }
}

/* Against the definition, in every shape and for both orders of a. */
static void products_of_matrices_follow_their_definition(void) {
    enum { SIDE = 43, DEPTH = 37 };
    static double a[SIDE * SIDE], b[DEPTH * ROOM], before[SIDE * ROOM], c[SIDE * ROOM];
    for (trial each = {0}; next_trial(&each);) {
        fill_normal(&each.random, before, COUNT(before));
        for (unsigned shape = 0; shape < 8; shape++) {
            bool flipped = cbi_random_below(&each.random, 2);
            cbi_product job = {c,
                               a,
                               b,
                               cbi_random_below(&each.random, SIDE),
                               each.count,
                               cbi_random_below(&each.random, DEPTH),
                               ROOM,
                               flipped ? 1 : SIDE,
                               flipped ? SIDE : 1,
                               ROOM,
                               -0.7,
                               cbi_random_below(&each.random, 2),
                               shape};
            for (size_t k = 0; k < DEPTH; k++) {
                for (size_t i = 0; i < SIDE; i++) {
                    a[i * job.a_stride + k * job.a_step] =
                        shape & CBI_A_LOWER && k > i ? 0 : cbi_random_uniform(&each.random);
                }
                for (size_t j = 0; j < ROOM; j++) {
                    b[k * ROOM + j] =
                        shape & CBI_B_LOWER && j > k ? 0 : cbi_random_uniform(&each.random);
                }
            }
            memcpy(c, before, sizeof c);
            each.ops->product(&job);
            for (size_t at = 0; at < COUNT(c); at++) {
                size_t i = at / ROOM, j = at % ROOM;
                bool inside = i < job.rows && j < cbi_padded(job.columns);
                double expected = job.adds || !inside ? before[at] : 0;
                for (size_t k = 0; inside && k < job.depth; k++) {
                    expected += job.factor * a[i * job.a_stride + k * job.a_step] * b[k * ROOM + j];
                }
                if (!(shape & CBI_C_UPPER && j < i && c[at] == before[at])) {
                    assert_close(c[at], expected, 1e-12);
                }
            }
        }
    }
}

static void kernels_keep_their_relative_accuracy_to_the_lowest_exponent(void) {
    for (trial each = {0}; next_trial(&each);) {
        for (size_t i = 0; i < ROOM; i++) {
            each.x.at[i] = each.actual.at[i] = 240 * cbi_random_uniform(&each.random) - 1;
        }
        each.ops->kernel_profile(each.actual.at, ROOM, CBI_KERNEL_GAUSSIAN, 1);
        for (size_t i = 0; i < ROOM; i++) {
            double expected = exp(cbi_clamp(-each.x.at[i] / 2, CBI_LOWEST_EXPONENT, 0));
            assert_close(each.actual.at[i], expected, 6e-16 * expected);
        }
    }
}

static void row_dots_agree_wherever_the_row_lies(void) {
    static double rows[MOST_DIM * ROOM];
    for (trial each = {0}; next_trial(&each);) {
        fill_normal(&each.random, rows, COUNT(rows));
        for (size_t row_count = 1; row_count <= MOST_DIM; row_count++) {
            each.ops->row_dots(each.actual.at, rows, row_count, ROOM, each.x.at, each.count);
            plain->row_dots(each.expected.at, rows, row_count, ROOM, each.x.at, each.count);
            assert_agreement(&each);
        }
        for (size_t row = 0; row < MOST_DIM; row++) {
            double alone = NAN;
            each.ops->row_dots(&alone, rows + row * ROOM, 1, 0, each.x.at, each.count);
            assert_close(alone, each.actual.at[row], 0);
        }
    }
}

static void passes_over_a_cloud_agree(void) {
    static double cloud[MOST_DIM * ROOM];
    for (trial each = {0}; next_trial(&each);) {
        fill_normal(&each.random, cloud, COUNT(cloud));
        for (size_t dim = 0; dim <= MOST_DIM; dim++) {
            each.ops->cloud_distances(each.actual.at, cloud, each.count, each.x.at, dim);
            plain->cloud_distances(each.expected.at, cloud, each.count, each.x.at, dim);
            assert_agreement(&each);
            each.ops->cloud_dots(each.actual.at, cloud, each.count, each.x.at, dim);
            plain->cloud_dots(each.expected.at, cloud, each.count, each.x.at, dim);
            assert_agreement(&each);
        }
    }
}

/* Relative error counts here: a far point's kernel is tiny, and must never be denormal. */
static void kernel_profiles_agree_from_zero_to_huge_distances(void) {
    static const double scales[] = {0, 1e-310, 1e-9, 1, 30, 1e3, 1e125};
    static const double bandwidths[] = {0.7, 1e-30, 1e30};
    for (trial each = {0}; next_trial(&each);) {
        for (size_t setup = 0; setup < CBI_KERNEL_LINEAR * COUNT(bandwidths); setup++) {
            cbi_kernel_kind kind = (cbi_kernel_kind)(setup / COUNT(bandwidths));
            double bandwidth = bandwidths[setup % COUNT(bandwidths)];
            for (size_t i = 0; i < ROOM; i++) {
                each.actual.at[i] = fabs(each.x.at[i]) * scales[i % COUNT(scales)];
            }
            each.expected = each.actual;
            each.ops->kernel_profile(each.actual.at, each.count, kind, bandwidth);
            plain->kernel_profile(each.expected.at, each.count, kind, bandwidth);
            assert_agreement(&each);
            for (size_t i = 0; i < each.count; i++) {
                assert_close(each.actual.at[i], each.expected.at[i], 1e-13 * each.expected.at[i]);
                assert_between(each.actual.at[i], 1e-51, 1 + 1e-15);
            }
        }
    }
}

static void cosines_agree_at_small_and_large_angles(void) {
    static const double scales[] = {1, 1e3, 1e9, 1e19, 1e90};
    for (trial each = {0}; next_trial(&each);) {
        for (size_t i = 0; i < ROOM; i++) {
            each.expected.at[i] = each.actual.at[i] *= scales[i / 7 % COUNT(scales)];
        }
        each.ops->cosines(each.actual.at, each.x.at, each.count, 0.3);
        plain->cosines(each.expected.at, each.x.at, each.count, 0.3);
        assert_agreement(&each);
    }
}

static void normals_agree(void) {
    for (trial each = {0}; next_trial(&each);) {
        each.ops->normals(each.actual.at, each.count, each.random);
        plain->normals(each.expected.at, each.count, each.random);
        assert_agreement(&each);
    }
}

enum { CELL_ROOM = ROOM * ROOM };

static void fill_triangle(trial *each, double *cells) {
    memset(cells, 0, CELL_ROOM * sizeof *cells);
    for (size_t row = 0; row < each->count; row++) {
        for (size_t column = 0; column <= row; column++) {
            cells[cbi_cell_index(row, column)] =
                row == column ? 1 : 0.1 * cbi_random_normal(&each->random);
        }
    }
}

static void triangle_products_agree_however_many_inputs_share_a_pass(void) {
    static double cells[CELL_ROOM];
    for (trial each = {0}; next_trial(&each);) {
        fill_triangle(&each, cells);
        enum { INPUTS = 2 * CBI_PASS_INPUTS + 1 };
        values in[INPUTS], out[INPUTS];
        const double *inputs[INPUTS];
        double *outputs[INPUTS], *actual = each.actual.at, *expected = each.expected.at;
        for (size_t i = 0; i < INPUTS; i++) {
            fill_normal(&each.random, in[i].at, ROOM);
            inputs[i] = in[i].at;
            outputs[i] = out[i].at;
        }
        for (size_t sharing = 1; sharing <= INPUTS; sharing++) {
            memset(out, 0, sizeof out);
            each.ops->triangle_apply(cells, each.count, inputs, outputs, sharing);
            for (size_t i = 0; i < sharing; i++) {
                each.ops->triangle_apply(cells, each.count, &inputs[i], &actual, 1);
                plain->triangle_apply(cells, each.count, &inputs[i], &expected, 1);
                assert_agreement(&each);
                assert_memory_equal(outputs[i], actual, cbi_padded(each.count) * sizeof *actual);
            }
        }
        each.ops->triangle_apply_transposed(cells, each.count, each.x.at, actual);
        plain->triangle_apply_transposed(cells, each.count, each.x.at, expected);
        assert_agreement(&each);
    }
}

static void rank_one_updates_agree_in_both_directions(void) {
    static double actual[CELL_ROOM], expected[CELL_ROOM];
    for (trial each = {0}; next_trial(&each);) {
        fill_triangle(&each, actual);
        memcpy(expected, actual, sizeof actual);
        for (size_t i = 0; i < ROOM; i++) {
            each.x.at[i] *= i < each.count ? 0.05 : 0;
        }
        for (int sign = -1; sign <= 1; sign += 2) {
            assert_close(
                each.ops->triangle_absorb(actual, each.count, each.x.at, sign, each.actual.at),
                plain->triangle_absorb(expected, each.count, each.x.at, sign, each.expected.at),
                1e-13);
            assert_agreement(&each);
            assert_all_close(actual, expected, CELL_ROOM);
        }
    }
}

static void warped_rows_agree(void) {
    for (trial each = {0}; next_trial(&each);) {
        double parameters[CBI_WARP_PARAMETERS * ROOM];
        for (size_t i = 0; i < COUNT(parameters); i++) {
            parameters[i] = 5 * cbi_random_uniform(&each.random);
        }
        assert_int_equal(each.ops->warp_row(each.actual.at, each.x.at, parameters, each.count),
                         plain->warp_row(each.expected.at, each.x.at, parameters, each.count));
        assert_agreement(&each);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        case_test(the_variants_end_with_plain_c),
        case_test(sums_and_products_agree),
        case_test(products_with_a_gram_matrix_agree),
        case_test(products_of_matrices_follow_their_definition),
        case_test(kernels_keep_their_relative_accuracy_to_the_lowest_exponent),
        case_test(row_dots_agree_wherever_the_row_lies),
        case_test(passes_over_a_cloud_agree),
        case_test(kernel_profiles_agree_from_zero_to_huge_distances),
        case_test(cosines_agree_at_small_and_large_angles),
        case_test(normals_agree),
        case_test(warped_rows_agree),
        case_test(triangle_products_agree_however_many_inputs_share_a_pass),
        case_test(rank_one_updates_agree_in_both_directions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
