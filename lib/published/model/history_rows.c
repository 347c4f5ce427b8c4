#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise */
#endif
#include "published/model/history_rows.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "algebra/vector.h"
#include "published/model/constants.h"
#include "published/model/model.h"

#define HUGE_PAGE_VALUES ((size_t)1 << 18)

/* A page costs nothing until it is used, and a move uses as many again. So moves are made rare. */
#define GROWTH ((size_t)8)

/* Every row moves when the atoms outgrow it, so it gets this part of its length to spare. */
#define SPARE_PART ((size_t)8)

/* A cap on the history asks for little memory, and a full dictionary seldom changes. With a model
 * an arm, a new atom reads only its own arm's share of the rounds. */
static bool is_worth_keeping(const cbi_model *model) {
    const cbi_model_settings *settings = model->settings;
    return settings->samples_atoms && settings->history == CBI_NO_CAP && settings->action_dim > 0 &&
           model->size >= CBI_FEWEST_KEPT_ATOMS && model->size < settings->max_atoms;
}

/* A pass waits on memory, and on small pages a third of that wait is for their addresses. */
static double *allocate_huge_pages(size_t count) {
    double *values = aligned_alloc(HUGE_PAGE_VALUES * sizeof *values, count * sizeof *values);
#if defined(MADV_HUGEPAGE)
    if (values) {
        (void)madvise(values, count * sizeof *values, MADV_HUGEPAGE);
    }
#endif
    return values;
}

static void keep_first(cbi_history_rows *self, size_t count) {
    cbi_atoms *samples = &self->samples;
    samples->contexts.count = samples->actions.count = cbi_min(samples->contexts.count, count);
}

/* The stride never shrinks, so rows that stay in their memory can move from the last on. */
static cb_status reshape(cbi_history_rows *self, size_t values, size_t rows, size_t stride) {
    cbi_matrix old = self->room, room = {old.values, rows, stride, stride};
    if (values > self->allocated) {
        room.values = allocate_huge_pages(values);
        if (!room.values) {
            return CBI_FAIL(CB_ERROR_MEMORY, "out of memory for %zu kernel values", values);
        }
        self->allocated = values;
    }
    keep_first(self, rows);
    for (size_t i = self->samples.contexts.count; i-- > 0;) {
        cbi_copy(cbi_matrix_row(room, i), cbi_matrix_row(old, i), old.stride);
        cbi_zero(cbi_matrix_row(room, i) + old.stride, stride - old.stride);
    }
    if (room.values != old.values) {
        free(old.values);
    }
    self->room = room;
    return CB_OK;
}

cb_status cbi_history_rows_reserve(const cbi_model *model, size_t size) {
    cbi_history_rows *self = &model->training->rows;
    const cbi_model_settings *settings = model->settings;
    if (!is_worth_keeping(model)) {
        cbi_history_rows_release(self);
        return CB_OK;
    }
    size_t stride =
        size > self->room.stride ? cbi_padded(size + size / SPARE_PART) : self->room.stride;
    size_t values = self->allocated;
    size_t affordable = CBI_MOST_KEPT_VALUES / (stride + cbi_sample_width(settings));
    size_t wanted = cbi_min(self->sample_count, affordable);
    if (wanted == 0 || (stride == self->room.stride && wanted <= self->room.rows)) {
        return CB_OK;
    }
    if (wanted * stride > values) {
        size_t pages = (cbi_min(GROWTH * wanted, affordable) * stride - 1) / HUGE_PAGE_VALUES + 1;
        values = pages * HUGE_PAGE_VALUES;
    }
    size_t rows = cbi_min(values / stride, affordable);
    self->samples.contexts.dim = settings->context_dim;
    self->samples.actions.dim = settings->action_dim;
    CBI_TRY(cbi_atoms_reserve(&self->samples, settings, rows));
    CBI_TRY(cbi_array_reserve(&self->column, 2 * cbi_padded(rows)));
    return reshape(self, values, rows, stride);
}

void cbi_history_rows_release(cbi_history_rows *self) {
    if (self->samples.actions.dim > 0) {
        free(self->room.values);
        cbi_atoms_release(&self->samples);
        cbi_array_release(&self->column);
        *self = (cbi_history_rows){0};
    }
}

size_t cbi_history_rows_memory(const cbi_history_rows *self) {
    return self->allocated * sizeof(double) + cbi_atoms_memory(&self->samples) +
           cbi_array_memory(&self->column);
}

cbi_history_pass cbi_history_pass_begin(const cbi_model *model, const double *atom,
                                        cbi_arena *arena) {
    cbi_history_rows *self = &model->training->rows;
    const cbi_history *history = &model->training->history;
    size_t atom_count = model->atoms.contexts.count;
    size_t filled = atom_count > self->room.stride ? 0 : cbi_min(self->room.rows, history->count);
    bool follows = atom_count == self->atom_count + 1 && model->atoms.edition == self->edition &&
                   history->dropped == self->dropped;
    keep_first(self, follows ? filled : 0);
    cbi_history_pass pass = {model, .known = self->samples.contexts.count};
    pass.slots = cbi_matrix_take(arena, CBI_GRAM_ROWS, atom_count);
    pass.spare = cbi_arena_take(arena, atom_count);
    if (pass.known > 0) {
        cbi_atoms_row(&self->samples, model->settings, atom, self->column.data,
                      self->column.data + cbi_padded(pass.known));
        for (size_t i = 0; i < pass.known; i++) {
            cbi_matrix_row(self->room, i)[atom_count - 1] = self->column.data[i];
        }
    }
    for (size_t i = pass.known; i < filled; i++) {
        cbi_atoms_append(&self->samples, model->settings, cbi_history_row(history, i));
    }
    self->sample_count = history->count;
    self->atom_count = atom_count;
    self->edition = model->atoms.edition;
    self->dropped = history->dropped;
    return pass;
}

const double *cbi_history_pass_row(const cbi_history_pass *pass, size_t index, size_t slot) {
    const cbi_model *model = pass->model;
    const cbi_history_rows *self = &model->training->rows;
    bool is_kept = index < self->samples.contexts.count;
    double *row = is_kept ? cbi_matrix_row(self->room, index) : cbi_matrix_row(pass->slots, slot);
    if (index >= pass->known) {
        const double *sample = cbi_history_row(&model->training->history, index);
        cbi_atoms_row(&model->atoms, model->settings, sample + CBI_SAMPLE_POINT, row, pass->spare);
        /* What is spare now becomes padding as atoms are added, and must be finite then. */
        size_t filled = cbi_padded(self->atom_count);
        cbi_zero(row + filled, is_kept ? self->room.stride - filled : 0);
    }
    return row;
}
