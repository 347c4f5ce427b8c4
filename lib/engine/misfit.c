/* Whether the last model missed a pattern that is finer than its atoms.
 *
 * Such a pattern looks like noise, so the kernel would stay idle and never earn more atoms. But the
 * errors of neighbours then agree, and those of noise do not. */
#include "engine/fit.h"

/* Samples of the busiest arm that are searched, and those whose nearest neighbour is found. */
#define SEARCHED ((size_t)1024)
#define ASKED ((size_t)192)

/* Deviations by which the errors must agree. */
static const double LEAST_AGREEMENT = 3.5;

static cbi_piece find_busiest(cbi_samples samples) {
    cbi_piece busiest = {0, 0};
    for (size_t first = 0, end = 0; first < samples.count; first = end) {
        end = cbi_samples_arm_end(samples, first);
        busiest = end - first > busiest.end - busiest.first ? (cbi_piece){first, end} : busiest;
    }
    return busiest;
}

static double error_of(const cbi_sample *sample) {
    return sample->weight * cbi_clamp(cbi_response_pull(sample->at, sample->target), -4, 4);
}

static size_t find_neighbour(const cbi_cloud *points, size_t index, double *point,
                             double *squares) {
    cbi_cloud_get(points, index, point);
    cbi_vector()->cloud_distances(squares, points->coordinates.data, points->count, point,
                                  points->dim);
    /* Among equals it is the next, so that they do not all share one. */
    size_t nearest = (index + 1) % points->count;
    for (size_t j = 0; j < points->count; j++) {
        nearest = j != index && squares[j] < squares[nearest] ? j : nearest;
    }
    return nearest;
}

cb_status cbi_misfit(const cbi_fit *fit, const cbi_atom_kernel *kernel, bool *is_found) {
    cbi_piece arm = find_busiest(fit->samples);
    size_t count = cbi_min(arm.end - arm.first, SEARCHED), dim = kernel->atoms.dim;
    size_t first = arm.end - count;
    *is_found = false;
    if (count < 2 * ASKED) {
        return CB_OK;
    }
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(
        &scratch, cbi_cloud_workspace(count, dim) + cbi_padded(count) + cbi_padded(dim), &arena));
    cbi_cloud points = cbi_cloud_borrow(&arena, count, dim);
    double *point = cbi_arena_take(&arena, dim), *squares = cbi_arena_take(&arena, count);
    double mean = 0, sum = 0, spread = 0;
    for (size_t i = 0; i < count; i++) {
        cbi_atom_kernel_project(kernel, cbi_matrix_row(fit->inputs, first + i), point);
        cbi_cloud_append(&points, point);
        mean += error_of(&fit->samples.items[first + i]) / (double)count;
    }
    for (size_t k = 0; k < ASKED; k++) {
        size_t own = k * count / ASKED, other = find_neighbour(&points, own, point, squares);
        double product = (error_of(&fit->samples.items[first + own]) - mean) *
                         (error_of(&fit->samples.items[first + other]) - mean);
        sum += product;
        spread += product * product;
    }
    cbi_scratch_release(&scratch);
    *is_found = sum > LEAST_AGREEMENT * sqrt(spread);
    return CB_OK;
}
