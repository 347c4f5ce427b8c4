#include "published/model/history_rows.h"

#include <stdlib.h>

#include "published/model/constants.h"
#include "published/model/model.h"

/* A cap on the history asks for little memory, and a full dictionary seldom changes. With a model
 * an arm, a new atom reads only its own arm's share of the rounds. */
static bool is_worth_keeping(const cbi_model *model) {
    const cbi_model_settings *settings = model->settings;
    return settings->samples_atoms && settings->history == CBI_NO_CAP && settings->action_dim > 0 &&
           model->size >= CBI_FEWEST_KEPT_ATOMS && model->size < settings->max_atoms;
}

static void free_blocks(cbi_history_rows *self) {
    while (self->block_count > 0) {
        cbi_kept_block *block = &self->blocks[--self->block_count];
        cbi_atoms_release(&block->samples);
        free(block->rows);
    }
    self->filled_blocks = 0;
}

static cb_status add_block(cbi_history_rows *self, const cbi_model_settings *settings) {
    cbi_kept_block *blocks =
        cbi_grow(self->blocks, &self->block_capacity, self->block_count + 1, sizeof *blocks);
    if (!blocks) {
        return CB_ERROR_MEMORY;
    }
    self->blocks = blocks;
    cbi_kept_block *block = &blocks[self->block_count];
    cbi_atoms_init(&block->samples, settings);
    cb_status status = cbi_atoms_reserve(&block->samples, settings, CBI_KEPT_BLOCK_ROWS);
    block->rows =
        status == CB_OK ? cbi_allocate(CBI_KEPT_BLOCK_ROWS * self->stride, sizeof(double)) : NULL;
    if (!block->rows) {
        cbi_atoms_release(&block->samples);
        return CB_ERROR_MEMORY;
    }
    self->block_count++;
    return CB_OK;
}

cb_status cbi_history_rows_reserve(const cbi_model *model, size_t size) {
    cbi_history_rows *self = &model->training->rows;
    if (!is_worth_keeping(model)) {
        cbi_history_rows_release(self);
        return CB_OK;
    }
    if (size > self->stride) {
        free_blocks(self);
        self->stride = cbi_padded(size + size / 4);
    }
    size_t rows =
        cbi_min(self->sample_count,
                CBI_MOST_KEPT_VALUES / (self->stride + cbi_sample_width(model->settings)));
    while (self->block_count < rows / CBI_KEPT_BLOCK_ROWS) {
        CBI_TRY(add_block(self, model->settings));
    }
    return CB_OK;
}

void cbi_history_rows_release(cbi_history_rows *self) {
    free_blocks(self);
    free(self->blocks);
    *self = (cbi_history_rows){0};
}

size_t cbi_history_rows_memory(const cbi_history_rows *self) {
    size_t points = self->block_count > 0 ? cbi_atoms_memory(&self->blocks->samples) : 0;
    return self->block_count * (points + CBI_KEPT_BLOCK_ROWS * self->stride * sizeof(double)) +
           self->block_capacity * sizeof *self->blocks;
}

cbi_history_pass cbi_history_pass_begin(const cbi_model *model, const double *atom,
                                        cbi_arena *arena) {
    cbi_history_rows *self = &model->training->rows;
    const cbi_history *history = &model->training->history;
    size_t atom_count = model->atoms.contexts.count;
    if (atom_count > self->stride) {
        free_blocks(self);
    }
    bool follows = atom_count == self->atom_count + 1 && model->atoms.edition == self->edition &&
                   history->dropped == self->dropped;
    cbi_history_pass pass = {model, atom, follows ? self->filled_blocks : 0,
                             .open_block = SIZE_MAX};
    pass.row = cbi_arena_take(arena, atom_count);
    pass.spare = cbi_arena_take(arena, atom_count);

    self->filled_blocks = cbi_min(self->block_count, history->count / CBI_KEPT_BLOCK_ROWS);
    self->sample_count = history->count;
    self->atom_count = atom_count;
    self->edition = model->atoms.edition;
    self->dropped = history->dropped;
    return pass;
}

static double *kept_row(const cbi_history_rows *self, size_t index) {
    return self->blocks[index / CBI_KEPT_BLOCK_ROWS].rows +
           index % CBI_KEPT_BLOCK_ROWS * self->stride;
}

static void open_block(cbi_history_pass *pass, size_t block) {
    const cbi_model *model = pass->model;
    cbi_atoms *samples = &model->training->rows.blocks[block].samples;
    pass->open_block = block;
    if (block < pass->known_blocks) {
        double spare[CBI_KEPT_BLOCK_ROWS];
        cbi_atoms_row(samples, model->settings, pass->atom, pass->column, spare);
        return;
    }
    cbi_atoms_clear(samples);
    for (size_t i = 0; i < CBI_KEPT_BLOCK_ROWS; i++) {
        cbi_atoms_append(
            samples, model->settings,
            cbi_history_row(&model->training->history, block * CBI_KEPT_BLOCK_ROWS + i));
    }
}

const double *cbi_history_pass_row(cbi_history_pass *pass, size_t index) {
    const cbi_model *model = pass->model;
    const cbi_history_rows *self = &model->training->rows;
    size_t block = index / CBI_KEPT_BLOCK_ROWS, ahead = index + CBI_KEPT_ROWS_AHEAD;
    double *row = block < self->filled_blocks ? kept_row(self, index) : pass->row;
    if (block < self->filled_blocks && block != pass->open_block) {
        open_block(pass, block);
    }
    if (block >= pass->known_blocks) {
        const double *sample = cbi_history_row(&model->training->history, index);
        cbi_atoms_row(&model->atoms, model->settings, sample + CBI_SAMPLE_POINT, row, pass->spare);
        return row;
    }
    row[self->atom_count - 1] = pass->column[index % CBI_KEPT_BLOCK_ROWS];
    if (ahead / CBI_KEPT_BLOCK_ROWS < pass->known_blocks) {
        const double *later = kept_row(self, ahead);
        for (size_t i = 0; i < self->atom_count; i += CBI_GROUP) {
            __builtin_prefetch(later + i);
        }
    }
    return row;
}
