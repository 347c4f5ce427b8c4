/* The pooled rows are cut into stretches by age, and the rest make one more. They form a trail if
 * their mean contexts advance steadily along one line. Contexts that jump to another segment, or
 * that come back, do not. Distances are the effect's, so a clock among the columns counts only as
 * far as it bears on the choice. */
#include "engine/trail.h"

#include "algebra/small.h"

enum { POOLED_STRETCHES = 5 };

/* Rows that stand for a stretch. */
#define STRETCH_SAMPLE ((size_t)256)

/* Each step advances by at least this share of the mean step, and the path is at most so many times
 * as long as the line. */
static const double LEAST_ADVANCE = 0.3, LONGEST_PATH = 1.2;

/* A trail may be so many times as long as the spread of the latest contexts. */
static const double LONGEST_TRAIL = 2;

/* Old ground costs no time while the effect's kernel uses less freedom than this. */
static const double FREE_FREEDOM = 10;

/* Adds the mean place of some rows' contexts to a zeroed `mean`, and returns their variance. */
static double locate(const cbi_kernel_model *model, const cbi_window *window, size_t first,
                     size_t end, double *mean, cbi_arena arena) {
    const cbi_atom_kernel *kernel = &model->bases[CBI_EFFECT].kernels[0];
    size_t count = cbi_min(end - first, STRETCH_SAMPLE), dim = kernel->atoms.dim;
    cbi_view view = cbi_view_take(model, &arena);
    double *place = cbi_matrix_take_zeros(&arena, 1, dim).values, square = 0;
    for (size_t i = 0; i < count; i++) {
        const double *row = cbi_history_row(&window->rounds, first + i * (end - first) / count);
        cbi_input_apply(&model->inputs[CBI_CONTEXT], row + CBI_KEPT_POINT, view.inputs, arena);
        cbi_atom_kernel_project(kernel, view.inputs, place);
        cbi_vector()->add_scaled(mean, 1 / (double)count, place, dim);
        square += cbi_squared_norm(place, dim) / (double)count;
    }
    return square - cbi_squared_norm(mean, dim);
}

static double squared_gap(cbi_matrix means, size_t from, size_t to) {
    double square = 0;
    for (size_t j = 0; j < means.columns; j++) {
        double gap = cbi_matrix_row(means, to)[j] - cbi_matrix_row(means, from)[j];
        square += gap * gap;
    }
    return square;
}

/* A mean's place along the line from the first to the last, times the length of that line. */
static double progress_of(cbi_matrix means, size_t place) {
    return (squared_gap(means, 0, place) - squared_gap(means, place, POOLED_STRETCHES)) / 2;
}

static bool is_trail(cbi_matrix means) {
    double line = sqrt(squared_gap(means, 0, POOLED_STRETCHES)), path = 0, least = INFINITY;
    for (size_t i = 0; i < POOLED_STRETCHES; i++) {
        path += sqrt(squared_gap(means, i, i + 1));
        least = fmin(least, progress_of(means, i + 1) - progress_of(means, i));
    }
    return least > LEAST_ADVANCE * line * line / POOLED_STRETCHES && path < LONGEST_PATH * line;
}

cb_status cbi_trail_end(const cbi_kernel_model *model, const cbi_window *window, size_t *count) {
    const cbi_basis *effect = &model->bases[CBI_EFFECT];
    size_t dim = effect->kernels[0].atoms.dim, stretch = window->pooled / POOLED_STRETCHES;
    *count = 0;
    if (effect->freedom[0] < FREE_FREEDOM || stretch == 0) {
        return CB_OK;
    }
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&scratch,
                           cbi_matrix_workspace(POOLED_STRETCHES + 2, dim) +
                               cbi_kernel_model_workspace(model),
                           &arena));
    cbi_matrix means = cbi_matrix_take_zeros(&arena, POOLED_STRETCHES + 1, dim);
    for (size_t i = 0; i < POOLED_STRETCHES; i++) {
        locate(model, window, i * stretch, (i + 1) * stretch, cbi_matrix_row(means, i), arena);
    }
    double variance = locate(model, window, window->pooled, window->rounds.count,
                             cbi_matrix_row(means, POOLED_STRETCHES), arena);
    for (size_t i = is_trail(means) ? POOLED_STRETCHES : 0; i-- > 0;) {
        bool is_far =
            squared_gap(means, i, POOLED_STRETCHES) > LONGEST_TRAIL * LONGEST_TRAIL * variance;
        *count += is_far ? stretch : 0;
    }
    cbi_scratch_release(&scratch);
    return CB_OK;
}
