#include "model/ledger.h"

#include <math.h>

#include "algebra/vector.h"
#include "model/kinds.h"

static bool is_current(const cbi_ledger *ledger, const cbi_model *model) {
    return ledger->edition == model->atoms.edition && ledger->marks.count == model->history.count;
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
static cb_status catch_up(cbi_ledger *ledger, const cbi_model *model) {
    ledger->marks.width = CBI_MARK_WIDTH;
    if (is_current(ledger, model)) {
        return cbi_history_reserve(&ledger->marks, 1);
    }
    cbi_array rows = {0};
    CBI_TRY(cbi_history_reserve(&ledger->marks, model->history.count + 1));
    CBI_TRY(cbi_array_reserve(&rows, 3 * cbi_padded(model->size)));
    double *workspace = rows.data;
    cbi_projection seen = cbi_projection_take(&workspace, model->size);
    cbi_history_keep(&ledger->marks, 0);
    for (size_t i = 0; i < model->history.count; i++) {
        cbi_model_see(model, cbi_history_row(&model->history, i) + CBI_SAMPLE_POINT, &seen);
        set_mark(cbi_history_append(&ledger->marks), variance_of(model, &seen), CBI_NO_ATOM);
    }
    ledger->edition = model->atoms.edition;
    ledger->only_derived = true;
    ledger->waiting = 0;
    cbi_array_release(&rows);
    return CB_OK;
}

double cbi_ledger_start_variance(const cbi_ledger *ledger, const cbi_model *model,
                                 const cbi_projection *seen, double *spare) {
    cbi_projection at_start = *seen;
    if (ledger->waiting > 0 && is_current(ledger, model)) {
        cbi_triangle_apply(&ledger->start, seen->row, spare);
        at_start.posterior = spare;
    }
    return variance_of(model, &at_start);
}

cb_status cbi_ledger_freeze(cbi_ledger *ledger, const cbi_model *model) {
    CBI_TRY(cbi_triangle_reserve(&ledger->start, model->size));
    CBI_TRY(cbi_array_reserve(&ledger->frozen, model->size));
    CBI_TRY(catch_up(ledger, model));
    if (ledger->waiting == 0) {
        cbi_triangle_copy(&ledger->start, &model->ridge.factor);
    }
    cbi_copy(ledger->frozen.data, model->ridge.weights.data, model->size);
    return CB_OK;
}

void cbi_ledger_note(cbi_ledger *ledger, cbi_model *model, double variance) {
    cbi_copy(model->ridge.weights.data, ledger->frozen.data, model->size);
    set_mark(cbi_history_append(&ledger->marks), variance, CBI_NO_ATOM);
    cbi_history_keep(&ledger->marks, model->history.count);
    ledger->only_derived = false;
    ledger->waiting = cbi_min(ledger->waiting + 1, model->history.count);
}

/* Whether every sample before the batch is an atom, and the caps leave room for the batch. */
static bool can_append(const cbi_ledger *ledger, const cbi_model *model, size_t count) {
    bool all_atoms = model->size + ledger->waiting == model->history.count;
    for (size_t i = 0; all_atoms && i < model->size; i++) {
        all_atoms = cbi_history_row(&ledger->marks, i)[CBI_MARK_ATOM] >= 0;
    }
    return all_atoms && count <= model->settings->max_atoms && count < model->settings->history;
}

cb_status cbi_ledger_plan(cbi_ledger *ledger, cbi_model *model, cbi_draw *draw,
                          cbi_draft_space *space) {
    size_t count = ledger->sample_count = model->history.count + (draw->last_sample != NULL);
    if (count == 0) {
        return CB_OK;
    }
    CBI_TRY(catch_up(ledger, model));
    if (draw->last_sample) {
        /* Past the ends of both histories, where they are not part of them yet. */
        cbi_copy(cbi_history_row(&model->history, count - 1), draw->last_sample,
                 model->history.width);
        set_mark(cbi_history_row(&ledger->marks, count - 1), draw->last_variance, CBI_NO_ATOM);
    }
    size_t kept = cbi_min(count, model->settings->history), drawn = 0;
    CBI_TRY(cbi_array_reserve(&ledger->draft_marks, kept * CBI_MARK_WIDTH));
    cbi_matrix marks = {ledger->draft_marks.data, kept, CBI_MARK_WIDTH, CBI_MARK_WIDTH};
    for (size_t i = 0; i < kept; i++) {
        double variance = cbi_history_row(&ledger->marks, count - kept + i)[CBI_MARK_VARIANCE];
        bool is_drawn = cbi_random_uniform(&draw->random) < draw->oversampling * variance;
        set_mark(cbi_matrix_row(marks, i), variance, is_drawn ? CBI_DRAWN : CBI_NO_ATOM);
        drawn += is_drawn;
    }
    ledger->appends = drawn == count && can_append(ledger, model, count);
    if (ledger->appends) {
        ledger->first_seen = ledger->waiting == 0 ? draw->last_seen : NULL;
        CBI_TRY(cbi_model_reserve(model, count, 0));
        return cbi_array_reserve(&space->blocks, 2 * cbi_model_workspace(count));
    }
    if (!ledger->draft.settings) {
        cbi_model_init(&ledger->draft, model->settings);
    }
    size_t width = model->history.width;
    cbi_matrix samples = {cbi_history_row(&model->history, count - kept), kept, width, width};
    return cbi_draft_build(&ledger->draft, samples, marks, space);
}

/* Every sample is an atom, so their covariances with a point, in the units of width^2, are
 * (K + lambda I)^-1 k = (W'W - lambda T'T) k. Learning it lowers each width^2 by
 * covariance^2 / (1 + its own width^2). */
static void narrow_marks(cbi_ledger *ledger, const cbi_model *model, const cbi_projection *seen,
                         double *workspace) {
    double *whole = cbi_take(&workspace, model->size), *left = workspace;
    double variance = variance_of(model, seen);
    cbi_triangle_apply_transposed(&model->whitener, seen->whitened, whole);
    cbi_triangle_apply_transposed(&model->ridge.factor, seen->posterior, left);
    for (size_t i = 0; i < model->size; i++) {
        double *mark = cbi_history_row(&ledger->marks, i);
        size_t atom = (size_t)mark[CBI_MARK_ATOM];
        double covariance = whole[atom] - model->settings->lambda * left[atom];
        double fall = covariance * covariance / (1 + variance);
        mark[CBI_MARK_VARIANCE] = fmax(mark[CBI_MARK_VARIANCE] - fall, 0);
    }
    set_mark(cbi_history_append(&ledger->marks), variance / (1 + variance), (double)model->size);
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
                             double *workspace) {
    size_t size = model->size;
    double rho = sqrt(cbi_nystrom_residual(model, seen));
    double *lists[] = {seen->row, seen->whitened, seen->posterior};
    const double ends[] = {seen->prior, rho, rho / sqrt(model->settings->lambda)};
    cbi_nystrom_grow(model, sample, seen, 1, workspace);
    for (size_t i = 0; i < 3; i++) {
        cbi_zero(lists[i] + size, cbi_padded(size + 1) - size);
        lists[i][size] = ends[i];
    }
}

/* Goes back to the start of the batch, and learns its samples again as atoms, in O(size^2) each.
 * One that is not novel leaves the marks short, to be caught up. */
static void append(cbi_ledger *ledger, cbi_model *model, double *workspace) {
    if (ledger->waiting > 0) {
        cbi_triangle_copy(&model->ridge.factor, &ledger->start);
    }
    ledger->marks.count = model->history.count = model->size;
    model->mass = (double)model->size;
    for (size_t i = 0; i < model->size; i++) {
        cbi_history_row(&model->history, i)[CBI_SAMPLE_IS_ATOM] = 1;
    }
    cbi_projection seen = cbi_projection_take(&workspace, ledger->sample_count);
    for (size_t i = model->size; i < ledger->sample_count; i++) {
        double *sample = cbi_history_row(&model->history, i);
        sample[CBI_SAMPLE_WEIGHT] = 1;
        if (ledger->first_seen) {
            copy_projection(&seen, ledger->first_seen, model->size);
        } else {
            cbi_model_see(model, sample + CBI_SAMPLE_POINT, &seen);
        }
        bool is_atom = cbi_nystrom_is_novel(model, &seen), among_atoms = model->size == i;
        if (is_atom && among_atoms) {
            narrow_marks(ledger, model, &seen, workspace);
            grow_among_atoms(model, sample, &seen, workspace);
        } else if (is_atom) {
            cbi_nystrom_grow(model, sample, &seen, 1, workspace);
            cbi_model_see(model, sample + CBI_SAMPLE_POINT, &seen);
        }
        cbi_model_learn(model, sample, &seen, NULL, workspace);
        sample[CBI_SAMPLE_IS_ATOM] = is_atom;
    }
}

/* The model and the draft change places, but for the history. */
static void adopt_draft(cbi_ledger *ledger, cbi_model *model) {
    cbi_model old = *model, fresh = ledger->draft;
    cbi_history no_history = fresh.history;
    fresh.history = old.history;
    fresh.history.count = ledger->marks.count = ledger->sample_count;
    fresh.atoms.edition = ledger->edition = old.atoms.edition + 1;
    old.history = no_history;
    *model = fresh;
    ledger->draft = old;

    cbi_history_keep(&model->history, model->settings->history);
    cbi_history_keep(&ledger->marks, model->history.count);
    for (size_t i = 0; i < model->history.count; i++) {
        double *mark = cbi_history_row(&ledger->marks, i);
        cbi_copy(mark, ledger->draft_marks.data + i * CBI_MARK_WIDTH, CBI_MARK_WIDTH);
        cbi_history_row(&model->history, i)[CBI_SAMPLE_IS_ATOM] = mark[CBI_MARK_ATOM] >= 0;
    }
}

void cbi_ledger_commit(cbi_ledger *ledger, cbi_model *model, const cbi_draft_space *space) {
    if (ledger->sample_count == 0) {
        return;
    }
    if (ledger->appends) {
        append(ledger, model, space->blocks.data);
    } else {
        adopt_draft(ledger, model);
    }
    ledger->only_derived = false;
    ledger->waiting = 0;
}

void cbi_ledger_release(cbi_ledger *ledger) {
    cbi_history_release(&ledger->marks);
    cbi_array_release(&ledger->start.cells);
    cbi_array_release(&ledger->frozen);
    cbi_model_release(&ledger->draft);
    cbi_array_release(&ledger->draft_marks);
}

size_t cbi_ledger_memory(const cbi_ledger *ledger) {
    return cbi_array_memory(&ledger->marks.rows) + cbi_array_memory(&ledger->start.cells) +
           cbi_array_memory(&ledger->frozen) + cbi_model_memory(&ledger->draft) +
           cbi_array_memory(&ledger->draft_marks);
}

void cbi_ledger_transfer(cbi_archive *archive, cbi_ledger *ledger, const cbi_model *model) {
    bool has_marks = model->history.count > 0 && is_current(ledger, model) && !ledger->only_derived;
    cbi_archive_flag(archive, &has_marks);
    if (!has_marks) {
        return;
    }
    if (archive->reading) {
        ledger->marks.width = CBI_MARK_WIDTH;
        ledger->edition = model->atoms.edition;
    }
    cbi_history_transfer(archive, &ledger->marks, model->history.count);
    cbi_archive_check(archive, is_current(ledger, model), "count of a model's widths");
    for (size_t i = 0; i < ledger->marks.count && cbi_archive_checking(archive); i++) {
        const double *mark = cbi_history_row(&ledger->marks, i);
        double atom = mark[CBI_MARK_ATOM];
        cbi_archive_check(archive, mark[CBI_MARK_VARIANCE] >= 0, "width of a sample");
        cbi_archive_check(archive,
                          atom >= CBI_NO_ATOM && atom < (double)model->size && atom == floor(atom),
                          "atom of a sample");
    }
    cbi_archive_size(archive, &ledger->waiting, model->history.count, "length of a batch");
    if (ledger->waiting > 0) {
        cbi_triangle_transfer(archive, &ledger->start, model->size);
    }
}
