#include "engine/slow_refit.h"

#include <stdlib.h>

/* A refit gets the first amount of work a round, about a millisecond's. One that is expected to
 * need less than the second is done at once. */
static const double ROUND_WORK = 2e7, LONG_WORK = 6e7;

struct cbi_slow_refit {
    void *bytes;
    size_t size;

    /* What the bytes hold, once they are read. */
    const cbi_predictor *predictor; /* only during a call */
    cbi_refit_source source;
    cbi_tracker tracker;
    cbi_fitted last;

    cbi_refit refit; /* zeroed until it is opened */
    cbi_scratch scratch;
};

bool cbi_refit_is_long(const cbi_predictor *predictor, const cbi_tracker *tracker) {
    const cbi_kernel_model *model = &((const cbi_estimator *)predictor->state)->fitted.model;
    double size = (double)cbi_feature_room(model), rows = (double)tracker->window.rounds.count;
    double solving = fmin((double)cbi_max(model->arm_count, 1), rows) * size * size * size;
    /* Between rounds it would hold memory that option max_memory has not allowed for. */
    return !cbi_option_is_set(predictor->options, CBI_OPT_MAX_MEMORY) &&
           rows >= 4 * CBI_FEWEST_ROUNDS &&
           rows * (2 * cbi_view_work(model) + size * size + 20 * CBI_EXP_WORK) + solving >
               LONG_WORK;
}

/* Columns and arms may have been added since the copy was taken. */
static void transfer_source(cbi_archive *archive, void *object) {
    cbi_slow_refit *self = object;
    const cbi_estimator *estimator = self->predictor->state;
    const cbi_shape *shape = &estimator->shape;
    cbi_refit_source *source = &self->source;
    size_t widths[] = {source->tracker->window.context_width, source->tracker->window.action_width};
    for (size_t side = 0; side < CBI_ROUND_SIDES; side++) {
        cbi_archive_size(archive, &widths[side], cbi_encoded_width(&estimator->schema, shape, side),
                         "count of columns");
    }
    cbi_archive_size(archive, &source->arm_count, self->predictor->space->arm_count,
                     "count of arms");
    cbi_archive_size(archive, &source->live_count, source->arm_count, "count of arms");
    cbi_archive_real(archive, &source->sparse_scale, 0, 1e6, "scale");
    cbi_archive_flag(archive, &source->has_filter);
    bool has_arms = shape->kind == CB_SPACE_ARMS;
    if (!cbi_archive_check(archive,
                           widths[CBI_CONTEXT] >= shape->context_dim &&
                               widths[CBI_ACTION] >= shape->action_dim &&
                               (!has_arms || source->arm_count > 0),
                           "a refit") ||
        (archive->reading &&
         !cbi_archive_try(archive, cbi_tracker_init(source->tracker, self->predictor->options,
                                                    widths[CBI_CONTEXT], widths[CBI_ACTION],
                                                    cbi_trace_length(shape))))) {
        return;
    }
    cbi_tracker_transfer(archive, source->tracker, has_arms ? source->arm_count : 1);
    cbi_fitted_transfer(archive, (cbi_fitted *)source->last, estimator, source->arm_count, widths);
}

/* Leaves only the bytes. */
static void rewind_to_start(cbi_slow_refit *self) {
    cbi_refit_release(&self->refit);
    cbi_tracker_release(&self->tracker);
    cbi_fitted_release(&self->last);
    cbi_scratch_release(&self->scratch);
    *self = (cbi_slow_refit){self->bytes, .size = self->size};
}

static cb_status read_source(cbi_slow_refit *self, const cbi_predictor *predictor) {
    cbi_archive archive = {self->bytes, .end = self->size, .reading = true};
    self->predictor = predictor;
    self->source = (cbi_refit_source){&self->tracker, .last = &self->last};
    transfer_source(&archive, self);
    return archive.status;
}

cb_status cbi_slow_refit_create(const cbi_predictor *predictor, cbi_tracker *tracker,
                                cbi_slow_refit **out) {
    cbi_slow_refit *self = *out = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->predictor = predictor;
    self->source = cbi_refit_source_of(predictor, tracker);
    cb_status status = cbi_archive_write_bare(transfer_source, self, &self->bytes, &self->size);
    self->source = (cbi_refit_source){0};
    return status;
}

void cbi_slow_refit_destroy(cbi_slow_refit *self) {
    if (self) {
        rewind_to_start(self);
        free(self->bytes);
        free(self);
    }
}

size_t cbi_slow_refit_memory(const cbi_slow_refit *self) {
    return !self ? 0
                 : sizeof *self + self->size + cbi_tracker_memory(&self->tracker) +
                       cbi_kernel_model_memory(&self->last.model) + cbi_refit_memory(&self->refit);
}

void cbi_slow_refit_transfer(cbi_archive *archive, cbi_slow_refit **self,
                             const cbi_predictor *predictor, const cbi_tracker *tracker) {
    size_t size = *self ? (*self)->size : 0;
    cbi_archive_size(archive, &size, SIZE_MAX, "a refit");
    if (size == 0 || !cbi_archive_holds(archive, size, 1, "a refit")) {
        return;
    }
    if (!archive->reading) {
        cbi_archive_bytes(archive, *self ? (*self)->bytes : NULL, size);
        return;
    }
    cbi_slow_refit *read = *self = cbi_allocate(1, sizeof *read);
    void *bytes = read ? cbi_allocate(size, 1) : NULL;
    if (!bytes) {
        cbi_archive_try(archive, CB_ERROR_MEMORY);
        return;
    }
    *read = (cbi_slow_refit){bytes, .size = size};
    cbi_archive_bytes(archive, bytes, size);
    if (cbi_archive_try(archive, read_source(read, predictor))) {
        cbi_archive_check(archive, read->tracker.rounds == tracker->last_refit, "a refit");
    }
}

/* The first of the tracker's rows that the copy lacks. */
static size_t first_missed(const cbi_tracker *tracker) {
    return cbi_max(cbi_tracker_place_of(tracker, tracker->last_refit), tracker->window.pooled);
}

static cb_status make_room(cbi_slow_refit *self, const cbi_predictor *predictor,
                           const cbi_tracker *tracker, size_t next) {
    cbi_kernel_model *model = &self->refit.fitted.model;
    const cbi_history *rows = &tracker->window.rounds;
    if (!model->is_joint) {
        CBI_TRY(cbi_kernel_model_reserve_arms(model, predictor->space->arm_count));
        model->arm_count = predictor->space->arm_count;
    }
    for (size_t i = first_missed(tracker); i < rows->count; i++) {
        CBI_TRY(cbi_kernel_model_reserve(
            model, (size_t)fmax(cbi_history_row(rows, i)[CBI_KEPT_MODEL], 0)));
    }
    CBI_TRY(cbi_kernel_model_reserve(model, next));
    return cbi_scratch_reserve(&self->scratch, cbi_kernel_model_workspace(model));
}

/* Reading the copy and opening the refit each have a round of their own. */
static cb_status advance(cbi_slow_refit *self, const cbi_predictor *predictor, uint64_t round) {
    CBI_TRY(self->source.tracker ? CB_OK : read_source(self, predictor));
    if (round < 2) {
        return CB_OK;
    }
    if (!self->refit.source.tracker) {
        CBI_TRY(cbi_window_reserve_sort(&self->tracker.window, cbi_max(self->source.arm_count, 1)));
        CBI_TRY(cbi_refit_open(&self->refit, predictor, self->source));
    }
    return cbi_refit_advance(&self->refit, predictor, ROUND_WORK * (double)(round - 1));
}

cb_status cbi_slow_refit_advance(cbi_slow_refit *self, const cbi_predictor *predictor,
                                 const cbi_tracker *tracker, size_t model, bool *is_done) {
    cb_status status = advance(self, predictor, tracker->rounds - tracker->last_refit);
    *is_done = status == CB_OK && self->refit.source.tracker && self->refit.fits_left == 0;
    status = *is_done ? make_room(self, predictor, tracker, model) : status;
    if (status != CB_OK) {
        rewind_to_start(self);
    }
    return status;
}

static void learn_sample(cbi_kernel_model *model, const cbi_sample *sample, cbi_arena arena) {
    const cbi_likelihood *likelihood = &model->likelihood;
    cbi_view view = cbi_view_take(model, &arena);
    cbi_view_context(model, &view, sample->sides[CBI_CONTEXT], arena);
    if (model->is_joint) {
        cbi_view_action(model, &view, sample->sides[CBI_ACTION], arena);
    }
    double score = view.shared + cbi_view_effect(model, &view, sample->arm) + sample->offset;
    double target = cbi_likelihood_target(likelihood, sample->reward);
    cbi_lesson lesson = cbi_lesson_open(model, &view, sample->arm, 0, &arena);
    double tamed = cbi_likelihood_tame(likelihood, target, score, lesson.variance);
    cbi_kernel_model_learn(
        model, &lesson,
        cbi_likelihood_update(likelihood, tamed, sample->weight, score, lesson.variance), arena);
    if (!model->is_joint) {
        model->arms[sample->arm].experience += sample->weight * cbi_experience_of(model, target);
    }
}

/* What the tracker has found meanwhile still calls for the next refit. */
void cbi_slow_refit_take_over(cbi_slow_refit *self, const cbi_predictor *predictor,
                              cbi_tracker *tracker) {
    cbi_estimator *estimator = predictor->state;
    cbi_kernel_model *model = &estimator->fitted.model;
    size_t first = first_missed(tracker), epoch = (size_t)(tracker->epoch - self->tracker.epoch);
    uint64_t called_for = tracker->next_refit;
    bool restarts = tracker->restarts && !self->tracker.restarts;
    cbi_cusum far = tracker->far;
    cbi_refit_install(predictor, tracker, &self->refit);
    tracker->next_refit = called_for < tracker->next_refit ? called_for : tracker->next_refit;
    tracker->restarts = restarts;
    tracker->far = far;
    tracker->refit_time = fmin(self->tracker.window.time, tracker->window.time);
    for (size_t i = first; i < tracker->window.rounds.count; i++) {
        const double *row = cbi_history_row(&tracker->window.rounds, i);
        cbi_sample sample = cbi_sample_at(tracker, i, estimator->sparse.scale);
        if (sample.epoch < epoch) {
            epoch = sample.epoch;
            model->level_variance = fmax(model->level_variance, CBI_JUMP_VARIANCE);
        }
        if (row[CBI_KEPT_MODEL] >= 0 && sample.weight > 1e-30) {
            learn_sample(model, &sample, cbi_arena_of(&self->scratch));
        }
    }
}
