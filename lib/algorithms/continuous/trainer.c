#include "algorithms/continuous/trainer.h"

#include <math.h>
#include <stdlib.h>

#include "algorithms/continuous/constants.h"
#include "tune/change.h"
#include "tune/continuous/units.h"

typedef struct trainer {
    cbi_history history;
    size_t capacity;
    double experience;  /* the discounted count of rounds that the model stands on */
    uint64_t fitted_at; /* the rounds at the last refit */
    double age;         /* time constants since then */
    double waiting_age; /* and since the last round, under clock=host */
    double change;      /* the detector's sum of far values, since the last refit */
    double surprise;    /* the same of the model's errors; a change is declared at 1 */
    uint64_t calm_at;   /* the rounds when that was last 0 */
    uint64_t began_at;  /* the rounds before those that the model stands on */
    cbi_scratch scratch;
} trainer;

static const cbi_method *method_of(const cbi_learner *learner) {
    return learner->predictor.algorithm->variant;
}

static size_t row_width(const cbi_learner *learner) {
    return cbi_round_length(&learner->predictor.space->shape) + CBI_ROW_TAIL;
}

/* In time constants. */
static double age_of_a_round(const cbi_learner *learner) {
    const cb_options *options = learner->predictor.options;
    return cbi_option_integer(options, CBI_OPT_CLOCK) == CBI_CLOCK_HOST ||
                   cbi_option_real(options, CBI_OPT_FORGET) == 1
               ? 0
               : fmin(-log(cbi_option_real(options, CBI_OPT_FORGET)), 1 / SHORTEST_MEMORY);
}

cbi_option_set cbi_continuous_unused_options(const cbi_predictor *predictor) {
    return cbi_uses_squarecb(predictor->options) ? 0 : CBI_TAKES(SQUARECB_SCALE);
}

const cbi_history *cbi_continuous_history(const cbi_learner *learner) {
    return &((const trainer *)learner->trainer)->history;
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

void cbi_continuous_transfer_rows(cbi_archive *archive, cbi_history *rows, size_t limit) {
    cbi_history_transfer(archive, rows, limit);
    for (size_t i = 0; i < rows->count && cbi_archive_checking(archive); i++) {
        const double *row = cbi_history_row(rows, i);
        const double *tail = row + rows->width - CBI_ROW_TAIL;
        cbi_archive_check_given(archive, row, rows->width, "kept round");
        cbi_archive_check(archive,
                          tail[CBI_ROW_KEY] >= 0 && tail[CBI_ROW_KEY] <= 0x1p53 &&
                              tail[CBI_ROW_AGE] >= 0 && tail[CBI_ROW_WEIGHT] >= 1 / CB_MAX_WEIGHT &&
                              tail[CBI_ROW_WEIGHT] <= CB_MAX_WEIGHT,
                          "kept round");
    }
}

static void transfer(cbi_archive *archive, trainer *self) {
    cbi_archive_size(archive, &self->capacity, 100000000, "length of a history");
    cbi_archive_check(archive, self->capacity > 0, "length of a history");
    cbi_continuous_transfer_rows(archive, &self->history, self->capacity);
    cbi_archive_real(archive, &self->experience, 0, 1e30, "experience");
    cbi_archive_u64(archive, &self->fitted_at);
    cbi_archive_real(archive, &self->change, 0, 1e9, "the sum of change");
    cbi_archive_real(archive, &self->surprise, 0, 1, "the sum of surprise");
    cbi_archive_real(archive, &self->age, 0, CB_MAX_MAGNITUDE, "age");
    cbi_archive_real(archive, &self->waiting_age, 0, CB_MAX_MAGNITUDE, "age");
    cbi_archive_u64(archive, &self->calm_at);
    cbi_archive_u64(archive, &self->began_at);
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    trainer *self = learner->trainer = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->history.width = row_width(learner);
    double usual = fmin(
        (double)cbi_min(method_of(learner)->history, MOST_HISTORY_VALUES / self->history.width),
        KEPT_TIME_CONSTANTS / fmax(age_of_a_round(learner), 1e-18));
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

static bool is_planned(const trainer *self, double growth, uint64_t rounds) {
    double fitted = (double)self->fitted_at - (double)self->began_at;
    double since = (double)rounds - (double)self->fitted_at;
    double gap = fmin(fitted * ((fitted < SETTLED_ROUNDS ? EARLY_GROWTH : growth) - 1),
                      LONGEST_GAP * (double)self->capacity);
    return since >= fmax(gap, FIRST_FIT - fitted) || (self->age >= 1 && since >= FIRST_FIT);
}

static bool has_drifted(const trainer *self, uint64_t rounds) {
    return self->change >= CBI_CHANGE_DECLARED && rounds >= self->fitted_at + DRIFT_REST;
}

static bool is_due(const cbi_learner *learner, uint64_t rounds) {
    const trainer *self = learner->trainer;
    return is_planned(self, *method_of(learner)->growth, rounds) || has_drifted(self, rounds) ||
           self->surprise >= 1;
}

bool cbi_continuous_refit_due(const cbi_learner *learner) {
    return is_due(learner, learner->predictor.rounds);
}

static cb_status reserve(cbi_learner *learner, size_t rows) {
    return cbi_scratch_reserve(&((trainer *)learner->trainer)->scratch,
                               method_of(learner)->workspace(learner->predictor.state, rows) +
                                   cbi_padded(rows));
}

/* The rounds that the model stands on, but for those that `forget` has left too little of. */
static cbi_kept read_history(const trainer *self, uint64_t rounds, double *total,
                             cbi_arena *arena) {
    const cbi_history *history = &self->history;
    double *weights = cbi_arena_take(arena, history->count), age = 0, left = 1;
    size_t first = history->count;
    for (size_t count = 0; first > 0 && (count < FIRST_FIT || (count < rounds - self->began_at &&
                                                               age <= KEPT_TIME_CONSTANTS));
         count++) {
        const double *tail = cbi_history_row(history, --first) + history->width - CBI_ROW_TAIL;
        *total += weights[first] = left * tail[CBI_ROW_WEIGHT];
        age += tail[CBI_ROW_AGE];
        left = tail[CBI_ROW_AGE] > 0 ? exp(-fmin(age, 60)) : left;
    }
    return (cbi_kept){cbi_history_from(history, first), weights + first, 1};
}

static void refit(cbi_learner *learner, uint64_t rounds) {
    trainer *self = learner->trainer;
    bool restarts = self->surprise >= 1;
    if (restarts) {
        self->began_at = self->calm_at;
        self->surprise = 0;
        method_of(learner)->restart(learner->predictor.state);
    }
    double total = 0;
    cbi_arena arena = cbi_arena_of(&self->scratch);
    cbi_kept kept = read_history(self, rounds, &total, &arena);
    if (restarts || has_drifted(self, rounds)) {
        self->experience = total; /* older rounds were played elsewhere */
    }
    kept.repeats = fmax(self->experience / total, 1);
    method_of(learner)->refit(&learner->predictor, &kept, arena);
    self->fitted_at = rounds;
    self->change = self->age = 0;
}

/* A CUSUM (Page, 1954) of the surprise, beside that of the far values. */
static void watch(cbi_learner *learner, cbi_news news, uint64_t rounds) {
    trainer *self = learner->trainer;
    self->change = news.needs_refit ? CBI_CHANGE_DECLARED
                                    : cbi_change_after(self->change, news.far_values,
                                                       learner->predictor.space->shape.context_dim,
                                                       self->fitted_at);
    if (self->surprise < 1 &&
        (self->fitted_at >= self->began_at + STANDING_ROUNDS || isinf(news.surprise))) {
        self->surprise = cbi_clamp(self->surprise + news.surprise / TELLING_SURPRISE, 0, 1);
    }
    self->calm_at = self->surprise > 0 ? self->calm_at : rounds;
    size_t standing = (size_t)fmin((double)self->history.count, (double)(rounds - self->began_at));
    size_t renewed =
        cbi_rounds_in_new_units(cbi_history_from(&self->history, self->history.count - standing),
                                learner->predictor.space->shape.context_dim, rounds);
    if (renewed > 0) {
        self->surprise = 1;
        self->calm_at = rounds - renewed;
    }
}

cb_status cbi_continuous_refit(cbi_learner *learner) {
    size_t count = ((trainer *)learner->trainer)->history.count;
    if (count > 0) {
        CBI_TRY(reserve(learner, count));
        refit(learner, learner->predictor.rounds);
    }
    return CB_OK;
}

cb_status cbi_continuous_learn_row(cbi_learner *learner, const double *values, const double *tail) {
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
    double age = row[self->history.width - CBI_ROW_TAIL + CBI_ROW_AGE] =
        self->waiting_age + age_of_a_round(learner);
    cbi_history_keep(&self->history, self->capacity);

    double kept = age > 0 ? exp(-cbi_clamp(MOST_DISCOUNT - self->age, 0, age)) : 1;
    watch(learner, method->learn(&learner->predictor, row, kept, cbi_arena_of(&self->scratch)),
          rounds);
    self->experience =
        (age > 0 ? exp(-fmin(age, 60)) : 1) * self->experience + tail[CBI_ROW_WEIGHT];
    self->age = fmin(self->age + age, CB_MAX_MAGNITUDE);
    self->waiting_age = 0;
    if (refits) {
        refit(learner, rounds);
    }
    return CB_OK;
}

cb_status cbi_continuous_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    const cbi_round *round = feedback->round;
    double tail[CBI_ROW_TAIL] = {
        [CBI_ROW_REWARD] = feedback->reward, [CBI_ROW_WEIGHT] = cbi_round_weight(round)};
    if (round->trace_kind != CBI_TRACE_NONE &&
        round->trace_kind == method_of(learner)->trace_kind) {
        tail[CBI_ROW_KEY] = fmin((double)round->trace[0], 0x1p53);
        tail[CBI_ROW_CHOSEN_AT] = (double)round->trace[1];
    }
    return cbi_continuous_learn_row(learner, feedback->context, tail);
}

/* The next round that is learned takes it into account. */
cb_status cbi_continuous_age(cbi_learner *learner, double age) {
    trainer *self = learner->trainer;
    self->waiting_age = fmin(self->waiting_age + age, CB_MAX_MAGNITUDE / 2);
    return CB_OK;
}

void cbi_continuous_option(const cbi_learner *learner, cbi_option option, cbi_option_value *value) {
    if (option == CBI_OPT_HISTORY && learner->trainer) {
        value->integer = ((const trainer *)learner->trainer)->capacity;
    }
}
