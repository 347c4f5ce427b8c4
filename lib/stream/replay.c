#include "stream/replay.h"

#include <stdlib.h>

#include "core/learner.h"
#include "stream/round_queue.h"
#include "stream/window.h"

typedef struct update {
    const cbi_learner *learner; /* that it is made from, or read for */
    size_t action_width;
    cbi_history rows;
    cbi_round_queue queue;
    bool is_queued, borrows_queue;
} update;

static double word_as_real(uint64_t word) {
    return fmin((double)word, 0x1p53);
}

static uint64_t real_as_word(double real) {
    return (uint64_t)cbi_clamp(real, 0, 0x1p53);
}

void cbi_replay_keep_trace(const cbi_round *round, double *fields) {
    bool has_trace = round->trace_kind != CBI_TRACE_NONE;
    fields[CBI_KEPT_TRACE_KIND] = round->trace_kind;
    fields[CBI_KEPT_FIRST_WORD] = has_trace ? word_as_real(round->trace[0]) : 0;
    fields[CBI_KEPT_SECOND_WORD] = has_trace ? word_as_real(round->trace[1]) : 0;
}

/* Each is NULL unless the learner's rounds are there. */
static const cbi_round_queue *queue_of(const cbi_learner *learner) {
    const cbi_predictor *predictor = &learner->predictor;
    return predictor->algorithm->queue ? predictor->algorithm->queue(learner) : NULL;
}

static const cbi_window *window_of(const cbi_learner *learner) {
    const cbi_predictor *predictor = &learner->predictor;
    return !queue_of(learner) && predictor->algorithm->window
               ? predictor->algorithm->window(learner)
               : NULL;
}

bool cbi_replays(const cbi_learner *learner) {
    return queue_of(learner) || window_of(learner);
}

static cb_status create(const cbi_learner *learner, void **out) {
    update *self = *out = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    const cbi_window *window = window_of(learner);
    self->learner = learner;
    self->queue.shape = learner->predictor.space->shape;
    self->is_queued = queue_of(learner) != NULL;
    self->action_width = window ? window->action_width : 0;
    self->rows.width = window ? CBI_REPLAYED_POINT + window->rounds.width - CBI_KEPT_POINT : 0;
    return CB_OK;
}

static void destroy(void *object) {
    update *self = object;
    if (!self->borrows_queue) {
        cbi_round_queue_release(&self->queue);
    }
    cbi_history_release(&self->rows);
    free(self);
}

static bool has_action(const cb_space *space, size_t arm, const double *action) {
    return arm < space->arm_count && memcmp(cb_space_point(space, arm), action,
                                            space->shape.action_dim * sizeof *action) == 0;
}

static double arm_of(const cb_space *space, const cbi_window *window, const double *kept) {
    if (window->action_width == 0 && !cbi_is_continuous(&space->shape)) {
        return kept[CBI_KEPT_MODEL];
    }
    double arm = kept[CBI_KEPT_KEY] - 1;
    return arm >= 0 && has_action(space, (size_t)arm, kept + CBI_KEPT_POINT + window->context_width)
               ? arm
               : -1;
}

static cb_status check_holds(uint64_t count, size_t held, const char *options) {
    return count <= held
               ? CB_OK
               : CBI_FAIL(CB_ERROR_LIMIT,
                          "the policy has learned %llu rounds since its base, and its history "
                          "holds %zu; merge more often, or raise %s",
                          (unsigned long long)count, held, options);
}

static cb_status check_sharing(const cbi_learner *learner, size_t action_width, const char *name) {
    return !window_of(learner) || window_of(learner)->action_width == action_width
               ? CB_OK
               : CBI_FAIL(CB_ERROR_ARGUMENT, "the %s and the policy differ in option sharing",
                          name);
}

/* Borrowing the queue is safe even in a merge with itself: an update is applied to a copy. */
static cb_status collect(void *object, const cbi_learner *base) {
    update *self = object;
    const cbi_predictor *predictor = &self->learner->predictor;
    const cbi_round_queue *queue = queue_of(self->learner);
    uint64_t count = predictor->rounds - (base ? base->predictor.rounds : 0);
    if (queue) {
        CBI_TRY(check_holds(count, queue->count, "options history and max_memory"));
        self->queue = cbi_round_queue_tail(queue, (size_t)count);
        self->borrows_queue = true;
        return CB_OK;
    }
    const cbi_window *window = window_of(self->learner);
    CBI_TRY(base ? check_sharing(base, self->action_width, "base") : CB_OK);
    CBI_TRY(check_holds(count, cbi_min(window->rounds.count - window->pooled, window->limit),
                        "option history"));
    CBI_TRY(cbi_history_reserve(&self->rows, (size_t)count));
    for (size_t i = window->rounds.count - (size_t)count; i < window->rounds.count; i++) {
        const double *kept = cbi_history_row(&window->rounds, i);
        double *row = cbi_history_append(&self->rows);
        row[CBI_REPLAYED_REWARD] = kept[CBI_KEPT_GIVEN];
        row[CBI_REPLAYED_WEIGHT] =
            cbi_clamp(kept[CBI_KEPT_WEIGHT], 1 / CB_MAX_WEIGHT, CB_MAX_WEIGHT);
        row[CBI_REPLAYED_ARM] = arm_of(predictor->space, window, kept);
        row[CBI_REPLAYED_CHANCE] = kept[CBI_KEPT_CHANCE];
        cbi_copy(row + CBI_REPLAYED_POINT, kept + CBI_KEPT_POINT,
                 self->rows.width - CBI_REPLAYED_POINT);
    }
    return CB_OK;
}

static bool is_sound(const update *self, const double *row) {
    const cbi_shape *shape = &self->queue.shape;
    bool is_continuous = cbi_is_continuous(shape);
    double least_arm = self->action_width > 0 ? -1 : 0, most_arm = is_continuous ? -1 : CB_MAX_ARMS;
    size_t slope = CBI_REPLAYED_POINT + shape->context_dim + shape->action_dim + CBI_PAYOFF_SLOPE;
    return row[CBI_REPLAYED_WEIGHT] >= 1 / CB_MAX_WEIGHT &&
           row[CBI_REPLAYED_WEIGHT] <= CB_MAX_WEIGHT && row[CBI_REPLAYED_ARM] >= least_arm &&
           row[CBI_REPLAYED_ARM] <= most_arm &&
           row[CBI_REPLAYED_ARM] == floor(row[CBI_REPLAYED_ARM]) && row[CBI_REPLAYED_CHANCE] >= 0 &&
           (is_continuous || row[CBI_REPLAYED_CHANCE] <= 1) &&
           (shape->kind != CB_SPACE_PRICE || slope >= self->rows.width || row[slope] != 0);
}

/* A policy over doubles keeps a queue only for the outcomes of its limits. */
static cb_status check_limits(const cbi_learner *learner, bool is_queued) {
    return is_queued == (queue_of(learner) != NULL)
               ? CB_OK
               : CBI_FAIL(CB_ERROR_ARGUMENT, "one policy has limits and the other none; set the "
                                             "same limits on every replica");
}

static void transfer(cbi_archive *archive, void *object) {
    const size_t queued = CB_MAX_VALUES; /* stands for a width, and no action has it */
    update *self = object;
    size_t action_width = queue_of(self->learner) ? queued : self->action_width,
           width = self->rows.width;
    if (!cbi_has_records(&self->queue.shape)) {
        cbi_archive_size(archive, &action_width, CB_MAX_VALUES, "width of an action");
    }
    if (archive->status != CB_OK ||
        !cbi_archive_fits(archive, check_limits(self->learner, action_width == queued))) {
        return;
    }
    if (action_width == queued) {
        cbi_round_queue_transfer(archive, &self->queue);
        return;
    }
    cbi_archive_size(archive, &width, CB_MAX_VALUES, "width of a round");
    if (archive->status == CB_OK &&
        cbi_archive_fits(archive, check_sharing(self->learner, action_width, "update")) &&
        cbi_archive_check(archive, width == self->rows.width, "width of a round")) {
        cbi_history_transfer(archive, &self->rows, CB_MAX_VALUES);
    }
    for (size_t i = 0; i < self->rows.count && cbi_archive_checking(archive); i++) {
        const double *row = cbi_history_row(&self->rows, i);
        cbi_archive_check_given(archive, row, self->rows.width, "value of a round");
        cbi_archive_check(archive, is_sound(self, row), "round");
    }
}

/* `values` has room for a round's, and is zero wherever a row has none. */
static cb_status learn_row(cbi_learner *learner, const update *self, const double *row,
                           double *values) {
    const cb_space *space = learner->predictor.space;
    const cbi_shape *shape = &space->shape;
    size_t arm = row[CBI_REPLAYED_ARM] >= 0 ? (size_t)row[CBI_REPLAYED_ARM] : SIZE_MAX,
           length = cbi_round_length(shape);
    size_t width = self->rows.width - CBI_REPLAYED_POINT;
    double *action = values + shape->context_dim;
    cbi_copy(values, row + CBI_REPLAYED_POINT, cbi_min(width, length));
    if (self->action_width == 0) {
        CBI_TRY(cbi_check_merged_arm(space, arm));
        cbi_copy(action, cb_space_point(space, arm), shape->action_dim);
    } else if (!has_action(space, arm, action)) {
        arm = SIZE_MAX;
    }
    cbi_round round = cbi_round_of_arm(arm);
    round.weight = row[CBI_REPLAYED_WEIGHT];
    if (row[CBI_REPLAYED_CHANCE] > 0) {
        round.probability = row[CBI_REPLAYED_CHANCE];
        round.probability_kind =
            cbi_is_continuous(shape) ? CB_PROBABILITY_DENSITY : CB_PROBABILITY_EXACT;
    }
    if (width == length + CBI_KEPT_TRACE_FIELDS) {
        const double *fields = row + CBI_REPLAYED_POINT + length;
        round.trace_kind =
            (cbi_trace_kind)cbi_clamp(fields[CBI_KEPT_TRACE_KIND], 0, CBI_TRACE_SURFACE);
        round.trace[0] = real_as_word(fields[CBI_KEPT_FIRST_WORD]);
        round.trace[1] = real_as_word(fields[CBI_KEPT_SECOND_WORD]);
    }
    return cbi_learner_learn(learner,
                             &(cbi_feedback){&round, values, .reward = row[CBI_REPLAYED_REWARD]});
}

static cb_status learn_queued(void *learner, const cbi_feedback *feedback, double time) {
    (void)time;
    return cbi_learner_learn(learner, feedback);
}

static cb_status apply(cbi_learner *learner, const void *object) {
    const update *self = object;
    CBI_TRY(check_limits(learner, self->is_queued));
    if (queue_of(learner)) {
        return cbi_round_queue_replay(&self->queue, learn_queued, learner);
    }
    CBI_TRY(check_sharing(learner, self->action_width, "other policy"));
    double *values = cbi_allocate(cbi_round_length(&self->queue.shape), sizeof *values);
    cb_status status = values ? CB_OK : CB_ERROR_MEMORY;
    for (size_t i = 0; i < self->rows.count && status == CB_OK; i++) {
        status = learn_row(learner, self, cbi_history_row(&self->rows, i), values);
    }
    free(values);
    return status;
}

const cbi_merge_ops cbi_replay_merging = {create, collect, transfer, destroy, apply};
