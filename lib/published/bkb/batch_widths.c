#include "published/bkb/batch_widths.h"

#include <math.h>

#include "algebra/vector.h"
#include "published/model/nystrom.h"

static bool is_current(const cbi_batch_widths *batch, const cbi_model *model) {
    return batch->edition == model->atoms.edition &&
           batch->marks.count == model->training->history.count;
}

static double variance_of(const cbi_model *model, const cbi_projection *seen) {
    double width = cbi_model_width(model, seen);
    return width * width;
}

static void set_mark(double *mark, double variance, double atom) {
    mark[CBI_MARK_VARIANCE] = variance;
    mark[CBI_MARK_ATOM] = atom;
}

/* Makes the marks describe the model, with room for one more. */
static cb_status catch_up(cbi_batch_widths *batch, const cbi_model *model) {
    batch->marks.width = CBI_MARK_WIDTH;
    if (is_current(batch, model)) {
        return cbi_history_reserve(&batch->marks, 1);
    }
    cbi_scratch rows = {0};
    cbi_arena arena;
    CBI_TRY(cbi_history_reserve(&batch->marks, model->training->history.count + 1));
    CBI_TRY(cbi_arena_open(&rows, 3 * cbi_padded(model->size), &arena));
    cbi_projection seen = cbi_projection_take(&arena, model->size);
    cbi_history_keep(&batch->marks, 0);
    for (size_t i = 0; i < model->training->history.count; i++) {
        cbi_model_see(model, cbi_history_row(&model->training->history, i) + CBI_SAMPLE_POINT,
                      &seen);
        set_mark(cbi_history_append(&batch->marks), variance_of(model, &seen), CBI_NO_ATOM);
    }
    batch->edition = model->atoms.edition;
    batch->only_derived = true;
    batch->waiting = 0;
    cbi_scratch_release(&rows);
    return CB_OK;
}

double cbi_batch_widths_start_variance(const cbi_batch_widths *batch, const cbi_model *model,
                                       const cbi_projection *seen, double *spare) {
    cbi_projection at_start = *seen;
    if (batch->waiting > 0 && is_current(batch, model)) {
        cbi_triangle_apply(&batch->start, seen->row, spare);
        at_start.posterior = spare;
    }
    return variance_of(model, &at_start);
}

cb_status cbi_batch_widths_freeze(cbi_batch_widths *batch, const cbi_model *model) {
    CBI_TRY(cbi_triangle_reserve(&batch->start, model->size));
    CBI_TRY(cbi_array_reserve(&batch->frozen, model->size));
    CBI_TRY(catch_up(batch, model));
    if (batch->waiting == 0) {
        cbi_triangle_copy(&batch->start, &model->ridge.factor);
    }
    cbi_copy(batch->frozen.data, model->ridge.weights.data, model->size);
    return CB_OK;
}

void cbi_batch_widths_note(cbi_batch_widths *batch, cbi_model *model, double variance) {
    cbi_copy(model->ridge.weights.data, batch->frozen.data, model->size);
    set_mark(cbi_history_append(&batch->marks), variance, CBI_NO_ATOM);
    cbi_history_keep(&batch->marks, model->training->history.count);
    batch->only_derived = false;
    batch->waiting = cbi_min(batch->waiting + 1, model->training->history.count);
}

/* Whether every sample before the batch is an atom, and the caps leave room for the batch. */
static bool can_append(const cbi_batch_widths *batch, const cbi_model *model, size_t count) {
    bool all_atoms = model->size + batch->waiting == model->training->history.count;
    for (size_t i = 0; all_atoms && i < model->size; i++) {
        all_atoms = cbi_history_row(&batch->marks, i)[CBI_MARK_ATOM] >= 0;
    }
    return all_atoms && count <= model->settings->max_atoms && count < model->settings->history;
}

cb_status cbi_batch_widths_plan(cbi_batch_widths *batch, cbi_model *model, cbi_draw *draw,
                                cbi_build_memory *space) {
    size_t count = batch->sample_count =
        model->training->history.count + (draw->last_sample != NULL);
    if (count == 0) {
        return CB_OK;
    }
    CBI_TRY(catch_up(batch, model));
    if (draw->last_sample) {
        /* Past the ends of both histories, where they are not part of them yet. */
        cbi_copy(cbi_history_row(&model->training->history, count - 1), draw->last_sample,
                 model->training->history.width);
        set_mark(cbi_history_row(&batch->marks, count - 1), draw->last_variance, CBI_NO_ATOM);
    }
    size_t kept = cbi_min(count, model->settings->history), drawn = 0;
    CBI_TRY(cbi_array_reserve(&batch->built_marks, kept * CBI_MARK_WIDTH));
    cbi_matrix marks = {batch->built_marks.data, kept, CBI_MARK_WIDTH, CBI_MARK_WIDTH};
    for (size_t i = 0; i < kept; i++) {
        double variance = cbi_history_row(&batch->marks, count - kept + i)[CBI_MARK_VARIANCE];
        /* A pooled sample is drawn as often as all its rounds would be. */
        double weight =
            cbi_history_row(&model->training->history, count - kept + i)[CBI_SAMPLE_WEIGHT];
        bool is_drawn = cbi_random_uniform(&draw->random) < draw->oversampling * weight * variance;
        set_mark(cbi_matrix_row(marks, i), variance, is_drawn ? CBI_DRAWN : CBI_NO_ATOM);
        drawn += is_drawn;
    }
    batch->appends = drawn == count && can_append(batch, model, count);
    if (batch->appends) {
        batch->first_seen = batch->waiting == 0 ? draw->last_seen : NULL;
        CBI_TRY(cbi_model_reserve(model, count, 0));
        return cbi_scratch_reserve(&space->blocks, 2 * cbi_model_workspace(count));
    }
    if (!batch->built.settings) {
        cbi_model_init(&batch->built, model->settings);
    }
    size_t width = model->training->history.width;
    cbi_matrix samples = {cbi_history_row(&model->training->history, count - kept), kept, width,
                          width};
    return cbi_nystrom_build(&batch->built, samples, marks, space);
}

/* Every sample is an atom, so their covariances with a point, in the units of width^2, are
 * (K + lambda I)^-1 k = (W'W - lambda T'T) k. Learning it lowers each width^2 by
 * covariance^2 / (1 + its own width^2). */
static void narrow_marks(cbi_batch_widths *batch, const cbi_model *model,
                         const cbi_projection *seen, cbi_arena arena) {
    double *whole = cbi_arena_take(&arena, model->size),
           *left = cbi_arena_take(&arena, model->size);
    double variance = variance_of(model, seen);
    cbi_triangle_apply_transposed(&model->whitener, seen->whitened, whole);
    cbi_triangle_apply_transposed(&model->ridge.factor, seen->posterior, left);
    for (size_t i = 0; i < model->size; i++) {
        double *mark = cbi_history_row(&batch->marks, i);
        size_t atom = (size_t)mark[CBI_MARK_ATOM];
        double covariance = whole[atom] - model->settings->lambda * left[atom];
        double fall = covariance * covariance / (1 + variance);
        mark[CBI_MARK_VARIANCE] = fmax(mark[CBI_MARK_VARIANCE] - fall, 0);
    }
    set_mark(cbi_history_append(&batch->marks), variance / (1 + variance), (double)model->size);
}

static void copy_projection(cbi_projection *to, const cbi_projection *from, size_t size) {
    to->prior = from->prior;
    cbi_copy(to->row, from->row, cbi_padded(size));
    cbi_copy(to->whitened, from->whitened, cbi_padded(size));
    cbi_copy(to->posterior, from->posterior, cbi_padded(size));
}

/* No past sample has the new coordinate, so the projection follows the model with no pass: it gains
 * k(s,s), rho and rho / sqrt(lambda). */
static void grow_among_atoms(cbi_model *model, const double *sample, cbi_projection *seen,
                             cbi_arena arena) {
    size_t size = model->size;
    double rho = sqrt(cbi_model_residual(model, seen));
    double *lists[] = {seen->row, seen->whitened, seen->posterior};
    const double ends[] = {seen->prior, rho, rho / sqrt(model->settings->lambda)};
    cbi_nystrom_grow(model, sample, seen, 1, arena);
    for (size_t i = 0; i < 3; i++) {
        cbi_zero(lists[i] + size, cbi_padded(size + 1) - size);
        lists[i][size] = ends[i];
    }
}

/* Goes back to the start of the batch, and learns its samples again as atoms, in O(size^2) each.
 * One that is not novel leaves the marks short, to be caught up. */
static void append(cbi_batch_widths *batch, cbi_model *model, cbi_arena arena) {
    if (batch->waiting > 0) {
        cbi_triangle_copy(&model->ridge.factor, &batch->start);
    }
    batch->marks.count = model->training->history.count = model->size;
    model->mass = 0;
    for (size_t i = 0; i < model->size; i++) {
        model->mass += cbi_history_row(&model->training->history, i)[CBI_SAMPLE_WEIGHT];
        cbi_history_row(&model->training->history, i)[CBI_SAMPLE_IS_ATOM] = 1;
    }
    cbi_projection seen = cbi_projection_take(&arena, batch->sample_count);
    for (size_t i = model->size; i < batch->sample_count; i++) {
        double *sample = cbi_history_row(&model->training->history, i);
        if (batch->first_seen) {
            copy_projection(&seen, batch->first_seen, model->size);
        } else {
            cbi_model_see(model, sample + CBI_SAMPLE_POINT, &seen);
        }
        bool is_atom = cbi_model_is_novel(model, &seen), among_atoms = model->size == i;
        if (is_atom && among_atoms) {
            narrow_marks(batch, model, &seen, arena);
            grow_among_atoms(model, sample, &seen, arena);
        } else if (is_atom) {
            cbi_nystrom_grow(model, sample, &seen, 1, arena);
            cbi_model_see(model, sample + CBI_SAMPLE_POINT, &seen);
        }
        cbi_model_learn(model, sample, &seen, NULL, arena);
        sample[CBI_SAMPLE_IS_ATOM] = is_atom;
    }
}

/* The model and the built one change places, but for the training. */
static void adopt_built(cbi_batch_widths *batch, cbi_model *model) {
    cbi_model old = *model, fresh = batch->built;
    fresh.training = old.training;
    fresh.training->history.count = batch->marks.count = batch->sample_count;
    fresh.atoms.edition = batch->edition = old.atoms.edition + 1;
    old.training = NULL;
    *model = fresh;
    batch->built = old;

    cbi_history_keep(&model->training->history, model->settings->history);
    cbi_history_keep(&batch->marks, model->training->history.count);
    for (size_t i = 0; i < model->training->history.count; i++) {
        double *mark = cbi_history_row(&batch->marks, i);
        cbi_copy(mark, batch->built_marks.data + i * CBI_MARK_WIDTH, CBI_MARK_WIDTH);
        cbi_history_row(&model->training->history, i)[CBI_SAMPLE_IS_ATOM] =
            mark[CBI_MARK_ATOM] >= 0;
    }
}

void cbi_batch_widths_commit(cbi_batch_widths *batch, cbi_model *model,
                             const cbi_build_memory *space) {
    if (batch->sample_count == 0) {
        return;
    }
    if (batch->appends) {
        append(batch, model, cbi_arena_of(&space->blocks));
    } else {
        adopt_built(batch, model);
    }
    batch->only_derived = false;
    batch->waiting = 0;
}

void cbi_batch_widths_release(cbi_batch_widths *batch) {
    cbi_history_release(&batch->marks);
    cbi_array_release(&batch->start.cells);
    cbi_array_release(&batch->frozen);
    cbi_model_release(&batch->built);
    cbi_array_release(&batch->built_marks);
}

size_t cbi_batch_widths_memory(const cbi_batch_widths *batch) {
    return cbi_array_memory(&batch->marks.rows) + cbi_array_memory(&batch->start.cells) +
           cbi_array_memory(&batch->frozen) + cbi_model_memory(&batch->built) +
           cbi_array_memory(&batch->built_marks);
}

void cbi_batch_widths_transfer(cbi_archive *archive, cbi_batch_widths *batch,
                               const cbi_model *model) {
    bool has_marks =
        model->training->history.count > 0 && is_current(batch, model) && !batch->only_derived;
    cbi_archive_flag(archive, &has_marks);
    if (!has_marks) {
        return;
    }
    if (archive->reading) {
        batch->marks.width = CBI_MARK_WIDTH;
        batch->edition = model->atoms.edition;
    }
    cbi_history_transfer(archive, &batch->marks, model->training->history.count);
    cbi_archive_check(archive, is_current(batch, model), "count of a model's widths");
    for (size_t i = 0; i < batch->marks.count && cbi_archive_checking(archive); i++) {
        const double *mark = cbi_history_row(&batch->marks, i);
        double atom = mark[CBI_MARK_ATOM];
        cbi_archive_check(archive, mark[CBI_MARK_VARIANCE] >= 0, "width of a sample");
        cbi_archive_check(archive,
                          atom >= CBI_NO_ATOM && atom < (double)model->size && atom == floor(atom),
                          "atom of a sample");
    }
    cbi_archive_size(archive, &batch->waiting, model->training->history.count, "length of a batch");
    if (batch->waiting > 0) {
        cbi_triangle_transfer(archive, &batch->start, model->size);
    }
}
