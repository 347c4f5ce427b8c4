/* The dense model of a policy over records, reached only through its table of operations. */
#include <math.h>
#include <stdlib.h>

#include "algorithms/records/constants.h"
#include "algorithms/records/records.h"
#include "features/columns.h"

enum { LONGEST_NAME = 32 };

/* It retires no arm: every request brings its own offer. */
static cb_status make_space(const cb_space *outer, size_t width, cb_space **out) {
    cb_space model = *outer;
    model.shape.record_context = false;
    model.shape.context_dim = width + cbi_verdict_count(&outer->shape);
    model.live = NULL;
    model.live_count = outer->arm_count;
    return cbi_space_copy(&model, out);
}

static void note_beta(cbi_dense_part *dense) {
    const cbi_algorithm *algorithm = dense->learner.predictor.algorithm;
    cbi_option_value beta = {.real = cbi_option_real(&dense->options, CBI_OPT_BETA)};
    if (algorithm->option_in_use && cbi_option_in(algorithm->options, CBI_OPT_BETA)) {
        algorithm->option_in_use(&dense->learner, CBI_OPT_BETA, &beta);
    }
    dense->beta = beta.real;
}

cb_status cbi_dense_create(const cbi_predictor *outer, size_t width, cbi_archive *saved,
                           cbi_dense_part **out) {
    cbi_dense_part *dense = *out = cbi_allocate(1, sizeof *dense);
    if (!dense) {
        return CB_ERROR_MEMORY;
    }
    char name[LONGEST_NAME] = "auto";
    if (saved) {
        cbi_archive_name(saved, name, sizeof name);
        cbi_archive_size(saved, &width, CB_MAX_DIM, "count of columns");
        cbi_archive_real(saved, &dense->beta, 0, 1e30, "beta");
        CBI_TRY(saved->status);
    }
    cbi_predictor *predictor = &dense->learner.predictor;
    dense->width = width;
    dense->options = *outer->options;
    dense->options.chosen &= ~(CBI_TAKES(MAX_MEMORY) | CBI_TAKES(HISTORY));
    predictor->options = &dense->options;
    CBI_TRY(make_space(outer->space, width, &predictor->space));
    CBI_TRY(cbi_algorithm_find(name, predictor->space, &dense->options, &predictor->algorithm));
    if (saved) {
        return cbi_learner_open_predictor(&dense->learner, saved);
    }
    CBI_TRY(cbi_learner_open(&dense->learner, NULL));
    note_beta(dense);
    return CB_OK;
}

void cbi_dense_save(const cbi_dense_part *dense, cbi_archive *archive) {
    cbi_archive_name(archive, (char *)dense->learner.predictor.algorithm->name, LONGEST_NAME);
    cbi_archive_size(archive, &(size_t){dense->width}, CB_MAX_DIM, "count of columns");
    cbi_archive_real(archive, &(double){dense->beta}, 0, 1e30, "beta");
    cbi_learner_save_predictor(&dense->learner, archive);
}

void cbi_dense_destroy(cbi_dense_part *dense) {
    if (dense) {
        cbi_learner_close(&dense->learner);
        cb_space_destroy(dense->learner.predictor.space);
        free(dense);
    }
}

static const cbi_shape *shape_of(const cbi_dense_part *dense) {
    return &dense->learner.predictor.space->shape;
}

size_t cbi_dense_row_length(const cbi_dense_part *dense) {
    return dense ? cbi_round_length(shape_of(dense)) : 0;
}

void cbi_dense_encode(const cbi_dense_part *dense, const cbi_schema *schema, const uint64_t *record,
                      size_t position, const double *verdicts, double *row) {
    cbi_columns_encode(schema, record, position, row, dense->width);
    cbi_copy(row + dense->width, verdicts, shape_of(dense)->context_dim - dense->width);
}

cbi_feedback cbi_dense_feedback(const cbi_dense_part *dense, const cbi_schema *schema,
                                const cbi_feedback *outer, const double *verdicts, double *row) {
    size_t columns = shape_of(dense)->context_dim;
    cbi_dense_encode(dense, schema, cbi_snapshot_record(outer->round->record, 0),
                     outer->round->position, verdicts, row);
    cbi_copy(row + columns, outer->context, cbi_dense_row_length(dense) - columns);
    cbi_feedback feedback = *outer;
    feedback.context = row;
    return feedback;
}

cb_status cbi_dense_estimate(const cbi_dense_part *dense, double *row, size_t arm,
                             const double *action, cbi_scratch *scratch, double *mean,
                             double *width) {
    const cbi_predictor *predictor = &dense->learner.predictor;
    const cbi_shape *shape = shape_of(dense);
    cbi_round round = cbi_round_of_arm(shape->kind == CB_SPACE_ARMS ? arm : SIZE_MAX);
    cbi_copy(row + shape->context_dim, action, shape->action_dim);
    return predictor->algorithm->predict(
        predictor, &(cbi_feedback){.round = &round, .context = row}, scratch, mean, width);
}

cb_status cbi_dense_learn(cbi_dense_part *dense, const cbi_feedback *feedback) {
    CBI_TRY(cbi_learner_learn(&dense->learner, feedback));
    note_beta(dense);
    return CB_OK;
}

typedef struct rebuild {
    cbi_dense_part *dense;
    const cbi_schema *schema;
    double *row;
    double time;
} rebuild;

static cb_status catch_up(rebuild *self, double time) {
    cbi_learner *learner = &self->dense->learner;
    double age = fmin(time - self->time, CBI_OLDEST_AGE);
    self->time = time;
    return age > 0 && learner->predictor.algorithm->age
               ? learner->predictor.algorithm->age(learner, age)
               : CB_OK;
}

static cb_status relearn(void *argument, const cbi_feedback *kept, const double *verdicts,
                         double time) {
    rebuild *self = argument;
    CBI_TRY(catch_up(self, time));
    cbi_feedback feedback =
        cbi_dense_feedback(self->dense, self->schema, kept, verdicts, self->row);
    return cbi_dense_learn(self->dense, &feedback);
}

cb_status cbi_dense_rebuild(const cbi_learner *outer, const cbi_schema *schema, size_t width,
                            cbi_dense_part **out) {
    const cbi_records_trainer *trainer = outer->trainer;
    CBI_TRY(cbi_dense_create(&outer->predictor, width, NULL, out));
    rebuild self = {*out, schema, cbi_allocate(cbi_dense_row_length(*out), sizeof(double)), 0};
    cb_status status =
        self.row ? cbi_round_history_replay(&trainer->history, relearn, &self) : CB_ERROR_MEMORY;
    free(self.row);
    return status == CB_OK ? catch_up(&self, trainer->history.time) : status;
}
