#include "algorithms/continuous/trainer.h"

#include <math.h>
#include <stdlib.h>

#include "algorithms/continuous/constants.h"
#include "model/history.h"
#include "tune/change.h"

typedef struct trainer {
    cbi_history history;
    size_t capacity;
    double experience;  /* the discounted count of rounds that the model stands on */
    uint64_t fitted_at; /* the rounds at the last refit */
    double change;      /* the detector's sum since */
    cbi_scratch scratch;
} trainer;

static const cbi_method *method_of(const cbi_learner *learner) {
    return learner->predictor.algorithm->variant;
}

static size_t row_width(const cbi_learner *learner) {
    return cbi_round_length(&learner->predictor.space->shape) + CBI_ROW_TAIL;
}

static double forget_of(const cbi_learner *learner) {
    return fmax(cbi_option_real(learner->predictor.options, CBI_OPT_FORGET),
                1 - 1 / SHORTEST_MEMORY);
}

static double time_constant(const cbi_learner *learner) {
    return 1 / fmax(1 - forget_of(learner), 1e-18);
}

cb_status cbi_continuous_check(const cbi_predictor *predictor) {
    const char *name = predictor->algorithm->name;
    size_t dim = predictor->space->shape.context_dim;
    if (cbi_option_integer(predictor->options, CBI_OPT_ADAPT) == CBI_OFF) {
        return cbi_unsupported(predictor, "adapt=off");
    }
    if (cbi_option_integer_or(predictor->options, CBI_OPT_HISTORY, LEAST_HISTORY) < LEAST_HISTORY) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "history must be at least %d for %s", LEAST_HISTORY,
                        name);
    }
    if (dim > CBI_CONTINUOUS_MOST_COLUMNS) {
        return CBI_FAIL(CB_ERROR_LIMIT, "context_dim is %zu; %s takes at most %d", dim, name,
                        CBI_CONTINUOUS_MOST_COLUMNS);
    }
    return CB_OK;
}

static void transfer_rows(cbi_archive *archive, cbi_history *rows, size_t limit) {
    cbi_history_transfer(archive, rows, limit);
    for (size_t i = 0; i < rows->count && cbi_archive_checking(archive); i++) {
        const double *row = cbi_history_row(rows, i);
        double key = row[rows->width - CBI_ROW_TAIL + CBI_ROW_KEY];
        cbi_archive_check_given(archive, row, rows->width, "kept round");
        cbi_archive_check(archive, key >= 0 && key <= 0x1p53, "kept round");
    }
}

static void transfer(cbi_archive *archive, trainer *self) {
    cbi_archive_size(archive, &self->capacity, 100000000, "length of a history");
    cbi_archive_check(archive, self->capacity > 0, "length of a history");
    transfer_rows(archive, &self->history, self->capacity);
    cbi_archive_real(archive, &self->experience, 0, 1e20, "experience");
    cbi_archive_u64(archive, &self->fitted_at);
    cbi_archive_real(archive, &self->change, 0, 1e9, "the sum of change");
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    trainer *self = learner->trainer = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->history.width = row_width(learner);
    double usual = fmin(
        (double)cbi_min(method_of(learner)->history, MOST_HISTORY_VALUES / self->history.width),
        KEPT_TIME_CONSTANTS * time_constant(learner));
    self->capacity = (size_t)cbi_option_integer_or(learner->predictor.options, CBI_OPT_HISTORY,
                                                   (uint64_t)fmax(usual, FIRST_FIT));
    if (saved) {
        transfer(saved, self);
        return saved->status;
    }
    return CB_OK;
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    transfer(archive, learner->trainer);
}

static void destroy(void *part) {
    trainer *self = part;
    cbi_history_release(&self->history);
    cbi_scratch_release(&self->scratch);
    free(self);
}

static size_t memory(const void *part) {
    const trainer *self = part;
    return sizeof *self + cbi_array_memory(&self->history.rows) +
           cbi_scratch_memory(&self->scratch);
}

const cbi_part_ops cbi_continuous_training = {create, save, destroy, memory};

static bool is_planned(const cbi_learner *learner, uint64_t rounds) {
    double last = (double)((const trainer *)learner->trainer)->fitted_at;
    double gap = last * ((last < SETTLED_ROUNDS ? EARLY_GROWTH : SETTLED_GROWTH) - 1);
    return (double)rounds >= fmax(last + fmin(gap, time_constant(learner)), FIRST_FIT);
}

static bool has_drifted(const trainer *self, uint64_t rounds) {
    return self->change >= CBI_CHANGE_DECLARED && rounds >= self->fitted_at + DRIFT_REST;
}

static bool is_due(const cbi_learner *learner, uint64_t rounds) {
    return is_planned(learner, rounds) || has_drifted(learner->trainer, rounds);
}

bool cbi_continuous_refit_due(const cbi_learner *learner) {
    return is_due(learner, learner->predictor.rounds);
}

static cb_status reserve(cbi_learner *learner, size_t rows) {
    return cbi_scratch_reserve(&((trainer *)learner->trainer)->scratch,
                               method_of(learner)->workspace(learner->predictor.state, rows) +
                                   cbi_padded(rows));
}

static void refit(cbi_learner *learner, uint64_t rounds) {
    trainer *self = learner->trainer;
    cbi_arena arena = cbi_arena_of(&self->scratch);
    double *weights = cbi_arena_take(&arena, self->history.count);
    double forget = forget_of(learner), weight = 1, total = 0;
    for (size_t i = self->history.count; i-- > 0;) {
        total += weights[i] = weight;
        weight = fmax(weight * forget, 1e-30);
    }
    if (has_drifted(self, rounds)) {
        self->experience = total; /* older rounds were played elsewhere */
    }
    cbi_kept kept = {cbi_history_from(&self->history, 0), weights,
                     fmax(self->experience / total, 1)};
    method_of(learner)->refit(&learner->predictor, &kept, arena);
    self->fitted_at = rounds;
    self->change = 0;
}

cb_status cbi_continuous_refit(cbi_learner *learner) {
    size_t count = ((trainer *)learner->trainer)->history.count;
    if (count > 0) {
        CBI_TRY(reserve(learner, count));
        refit(learner, learner->predictor.rounds);
    }
    return CB_OK;
}

static cb_status learn_row(cbi_learner *learner, const double *values, const double *tail) {
    trainer *self = learner->trainer;
    const cbi_method *method = method_of(learner);
    uint64_t rounds = learner->predictor.rounds + 1;
    bool refits = is_due(learner, rounds) &&
                  cbi_option_integer(learner->predictor.options, CBI_OPT_REFIT) == CBI_REFIT_AUTO;
    CBI_TRY(method->check ? method->check(&learner->predictor, values) : CB_OK);
    CBI_TRY(reserve(learner, refits ? cbi_min(self->history.count + 1, self->capacity) : 0));
    CBI_TRY(cbi_history_reserve(&self->history, 1));

    double *row = cbi_history_append(&self->history);
    cbi_copy(row, values, self->history.width - CBI_ROW_TAIL);
    cbi_copy(row + self->history.width - CBI_ROW_TAIL, tail, CBI_ROW_TAIL);
    cbi_history_keep(&self->history, self->capacity);

    /* A refit restores the prior that discounting wears away, so an overdue one halts that. */
    double forget = forget_of(learner);
    bool overdue = (double)rounds > (double)self->fitted_at + 4 * time_constant(learner);
    size_t far_values =
        method->learn(&learner->predictor, row, overdue ? 1 : forget, cbi_arena_of(&self->scratch));
    self->experience = forget * self->experience + 1;
    self->change = cbi_change_after(self->change, far_values,
                                    learner->predictor.space->shape.context_dim, self->fitted_at);
    if (refits) {
        refit(learner, rounds);
    }
    return CB_OK;
}

cb_status cbi_continuous_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    const cbi_round *round = feedback->round;
    double tail[CBI_ROW_TAIL] = {[CBI_ROW_REWARD] = feedback->reward};
    if (round->trace_kind == CBI_TRACE_TRUST) {
        tail[CBI_ROW_KEY] = fmin((double)round->trace[0], 0x1p53);
        tail[CBI_ROW_CHOSEN_AT] = (double)round->trace[1];
    }
    return learn_row(learner, feedback->context, tail);
}

void cbi_continuous_option(const cbi_learner *learner, cbi_option option, cbi_option_value *value) {
    if (option == CBI_OPT_HISTORY && learner->trainer) {
        value->integer = ((const trainer *)learner->trainer)->capacity;
    }
}

/* ---- Merging: an update is the rows learned since the base. ---- */

typedef struct update {
    const cbi_learner *learner;
    cbi_history rows;
} update;

static cb_status create_update(const cbi_learner *learner, void **out) {
    update *self = *out = cbi_allocate(1, sizeof *self);
    if (self) {
        *self = (update){learner, {.width = row_width(learner)}};
    }
    return self ? CB_OK : CB_ERROR_MEMORY;
}

static cb_status collect(void *object, const cbi_learner *base) {
    update *self = object;
    const cbi_history *history = &((const trainer *)self->learner->trainer)->history;
    uint64_t count = self->learner->predictor.rounds - (base ? base->predictor.rounds : 0);
    if (count > history->count) {
        return CBI_FAIL(CB_ERROR_LIMIT,
                        "the policy has learned %llu rounds since its base, and its history holds "
                        "%zu; merge more often, or raise option history",
                        (unsigned long long)count, history->count);
    }
    CBI_TRY(cbi_history_reserve(&self->rows, (size_t)count));
    for (size_t i = history->count - (size_t)count; i < history->count; i++) {
        cbi_copy(cbi_history_append(&self->rows), cbi_history_row(history, i), history->width);
    }
    return CB_OK;
}

static void transfer_update(cbi_archive *archive, void *object) {
    transfer_rows(archive, &((update *)object)->rows, CB_MAX_VALUES);
}

static void destroy_update(void *object) {
    cbi_history_release(&((update *)object)->rows);
    free(object);
}

static cb_status apply(cbi_learner *learner, const void *object) {
    const cbi_history *rows = &((const update *)object)->rows;
    for (size_t i = 0; i < rows->count; i++) {
        const double *row = cbi_history_row(rows, i);
        CBI_TRY(learn_row(learner, row, row + rows->width - CBI_ROW_TAIL));
        learner->predictor.rounds++;
    }
    return CB_OK;
}

const cbi_merge_ops cbi_continuous_merging = {create_update, collect, transfer_update,
                                              destroy_update, apply};
