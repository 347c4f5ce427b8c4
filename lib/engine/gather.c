#include "engine/gather.h"

#include "core/space.h"

/* Rows that span the actions: along a single side; along each of two; and of the space's points, to
 * which as many that were played are added. */
enum { SPAN_OF_ONE = 33, SPAN_OF_TWO = 13, SPAN_OF_POINTS = 256 };

/* Rounds that are worth an era (samples.h). */
enum { FEWEST_OF_ERA = 64 };

cbi_sample cbi_sample_at(const cbi_tracker *tracker, size_t place, double sparse_scale) {
    const cbi_window *window = &tracker->window;
    const double *row = cbi_history_row(&window->rounds, place);
    return (cbi_sample){
        {row + CBI_KEPT_POINT, row + CBI_KEPT_POINT + window->context_width},
        (size_t)fmax(row[CBI_KEPT_MODEL], 0),
        (size_t)cbi_clamp((double)tracker->epoch - row[CBI_KEPT_EPOCH], 0, CBI_MOST_EPOCHS - 1),
        (uint64_t)row[CBI_KEPT_KEY],
        cbi_tracker_reward(tracker, place),
        cbi_tracker_weight(tracker, row),
        cbi_clamp(sparse_scale * row[CBI_KEPT_OFFSET], -1e3, 1e3),
        .pooled = place < window->pooled};
}

size_t cbi_span_workspace(const cbi_window *window) {
    return cbi_padded(2 * SPAN_OF_POINTS * window->action_width);
}

static void append_spread(cbi_matrix *rows, cbi_matrix from, size_t most) {
    size_t count = cbi_min(from.rows, most);
    for (size_t i = 0; i < count; i++) {
        cbi_copy(cbi_matrix_row(*rows, rows->rows++), cbi_matrix_row(from, i * from.rows / count),
                 rows->columns);
    }
}

cbi_matrix cbi_span_actions(const cb_space *space, size_t point_count, const cbi_axis *axes,
                            cbi_matrix played, cbi_arena *arena) {
    size_t width = played.columns, cuts = width == 1 ? SPAN_OF_ONE : SPAN_OF_TWO;
    cbi_matrix rows = {cbi_arena_take(arena, 2 * SPAN_OF_POINTS * width), 0, width, width};
    for (; axes && rows.rows < (width == 1 ? cuts : cuts * cuts); rows.rows++) {
        for (size_t j = 0, rest = rows.rows; j < width; j++, rest /= cuts) {
            cbi_matrix_row(rows, rows.rows)[j] =
                cbi_axis_action(&axes[j], (double)(rest % cuts) / (double)(cuts - 1));
        }
    }
    if (!axes && width > 0) {
        size_t count = space->shape.action_dim > 0 ? point_count : 0;
        append_spread(&rows, (cbi_matrix){space->catalogue->points, count, width, width},
                      SPAN_OF_POINTS);
        append_spread(&rows, played, count > 1 ? 1 + rows.rows / 4 : 2 * SPAN_OF_POINTS - count);
    }
    return rows;
}

static size_t era_of(const cbi_window *window, size_t place) {
    size_t era = 0;
    for (size_t half = window->rounds.count / 2;
         place < half && half > FEWEST_OF_ERA && era + 1 < CBI_MOST_ERAS; half /= 2) {
        era++;
    }
    return era;
}

cbi_samples cbi_gather(const cbi_tracker *tracker, double sparse_scale, bool has_filter,
                       double *mass, cbi_arena *arena) {
    const cbi_window *window = &tracker->window;
    cbi_samples samples = {cbi_arena_take_items(arena, window->rounds.count, sizeof(cbi_sample)),
                           0};
    *mass = 0;
    for (size_t model = 0; model < window->model_count; model++) {
        const size_t *list = cbi_window_list(window, model);
        for (size_t i = 0, count = cbi_window_share(window, model); i < count; i++) {
            cbi_sample sample = cbi_sample_at(tracker, list[i], sparse_scale);
            sample.era = has_filter ? era_of(window, list[i]) : 0;
            *mass += sample.pooled ? sample.weight : fmin(sample.weight, 1);
            samples.items[samples.count] = sample;
            samples.count += sample.weight > 1e-30;
        }
    }
    return samples;
}
