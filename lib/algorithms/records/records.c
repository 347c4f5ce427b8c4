/* The life of a policy over records, and its table of operations. */
#include "algorithms/records/records.h"

#include <stdlib.h>

#include "algorithms/records/constants.h"
#include "select/exploration.h"

static size_t share_of_memory(const cb_options *options, size_t divisor) {
    uint64_t bytes = cbi_option_integer(options, CBI_OPT_MAX_MEMORY) / divisor;
    return bytes < SIZE_MAX / 8 ? (size_t)bytes : SIZE_MAX / 8;
}

static size_t part_sums(const cbi_records *self) {
    return self->schema.field_count > 0 ? CBI_PART_SUMS * (1 + self->schema.field_count) : 0;
}

static cb_status read_predictor(cbi_predictor *predictor, cbi_archive *saved) {
    cbi_records *self = predictor->state;
    const cbi_shape *shape = &predictor->space->shape;
    bool has_dense = false;
    cbi_schema_transfer(saved, &self->schema);
    CBI_TRY(saved->status);
    cbi_archive_array(saved, &self->parts, part_sums(self));
    cbi_archive_flag(saved, &has_dense);
    bool fits = shape->kind == CB_SPACE_ARMS || has_dense != shape->record_action;
    if (!cbi_archive_check(saved, fits, "dense model") || !has_dense) {
        return saved->status;
    }
    CBI_TRY(cbi_dense_create(predictor, 0, saved, &self->dense));
    cbi_archive_check(
        saved,
        self->schema.column_count <= self->dense->width &&
            (cbi_is_continuous(shape) || self->dense->learner.predictor.algorithm->predict),
        "dense model");
    return saved->status;
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    cbi_predictor *predictor = &learner->predictor;
    const cb_space *space = predictor->space;
    CBI_TRY(cbi_exploration_check_options(predictor->options, true));
    cbi_records *self = predictor->state = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->schema.position_column = CBI_NOWHERE;
    CBI_TRY(cbi_sparse_init(&self->sparse,
                            space->shape.kind == CB_SPACE_ARMS ? space->arm_count : 0,
                            share_of_memory(predictor->options, CBI_WEIGHTS_DIVISOR), saved));
    if (saved) {
        return read_predictor(predictor, saved);
    }
    /* Actions with coordinates are something for a dense model to see, even with no context. */
    return space->shape.action_dim > 0
               ? cbi_dense_create(predictor, CBI_SPARE_COLUMNS, NULL, &self->dense)
               : CB_OK;
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_records *self = learner->predictor.state;
    cbi_sparse_save(&self->sparse, archive);
    cbi_schema_transfer(archive, &self->schema);
    cbi_archive_array(archive, &self->parts, part_sums(self));
    cbi_archive_flag(archive, &(bool){self->dense != NULL});
    if (self->dense) {
        cbi_dense_save(self->dense, archive);
    }
}

static void destroy(void *state) {
    cbi_records *self = state;
    cbi_schema_release(&self->schema);
    cbi_sparse_release(&self->sparse);
    cbi_dense_destroy(self->dense);
    cbi_array_release(&self->parts);
    free(self);
}

static size_t memory(const void *state) {
    const cbi_records *self = state;
    const cbi_dense_part *dense = self->dense;
    return sizeof *self + cbi_schema_memory(&self->schema) + cbi_sparse_memory(&self->sparse) +
           cbi_array_memory(&self->parts) +
           (dense ? sizeof *dense + cbi_learner_memory(&dense->learner) +
                        cbi_space_memory(dense->learner.predictor.space)
                  : 0);
}

/* NULL where there is none. It holds its own trainer, which is saved with this policy's. */
static cbi_learner *dense_of(const cbi_learner *learner) {
    cbi_dense_part *dense = ((const cbi_records *)learner->predictor.state)->dense;
    return dense ? &dense->learner : NULL;
}

static cb_status create_trainer(cbi_learner *learner, cbi_archive *saved) {
    const cbi_shape *shape = &learner->predictor.space->shape;
    const cb_options *options = learner->predictor.options;
    cbi_records_trainer *self = learner->trainer = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->history = (cbi_round_history){
        *shape, cbi_verdict_count(shape),
        (size_t)cbi_option_integer_or(options, CBI_OPT_HISTORY, CBI_RECORDS_HISTORY),
        .most_bytes = share_of_memory(options, CBI_HISTORY_DIVISOR)};
    if (!saved) {
        return CB_OK;
    }
    cbi_archive_real(saved, &self->history.time, 0, CB_MAX_MAGNITUDE, "time");
    cbi_round_history_transfer(saved, &self->history);
    cbi_learner *dense = dense_of(learner);
    return dense && saved->status == CB_OK
               ? dense->predictor.algorithm->trainer->create(dense, saved)
               : saved->status;
}

static void save_trainer(const cbi_learner *learner, cbi_archive *archive) {
    const cbi_learner *dense = dense_of(learner);
    cbi_round_history *history = &((cbi_records_trainer *)learner->trainer)->history;
    cbi_archive_real(archive, &history->time, 0, CB_MAX_MAGNITUDE, "time");
    cbi_round_history_transfer(archive, history);
    if (dense) {
        dense->predictor.algorithm->trainer->save(dense, archive);
    }
}

static void destroy_trainer(void *trainer) {
    cbi_records_trainer *self = trainer;
    cbi_round_history_release(&self->history);
    cbi_scratch_release(&self->scratch);
    free(self);
}

static size_t trainer_memory(const void *trainer) {
    const cbi_records_trainer *self = trainer;
    return sizeof *self + self->history.capacity + cbi_scratch_memory(&self->scratch) +
           (self->scratch.second ? cbi_scratch_memory(self->scratch.second) : 0);
}

static bool refit_due(const cbi_learner *learner) {
    const cbi_learner *dense = dense_of(learner);
    return dense && dense->predictor.algorithm->refit_due &&
           dense->predictor.algorithm->refit_due(dense);
}

static cb_status refit(cbi_learner *learner) {
    cbi_learner *dense = dense_of(learner);
    return dense && dense->predictor.algorithm->refit ? dense->predictor.algorithm->refit(dense)
                                                      : CB_OK;
}

static cb_status age(cbi_learner *learner, double elapsed) {
    cbi_records *self = learner->predictor.state;
    cbi_learner *dense = dense_of(learner);
    CBI_TRY(cbi_sparse_reserve(&self->sparse, NULL, elapsed));
    CBI_TRY(dense ? dense->predictor.algorithm->age(dense, elapsed) : CB_OK);
    cbi_sparse_age(&self->sparse, elapsed);
    ((cbi_records_trainer *)learner->trainer)->history.time += elapsed;
    return CB_OK;
}

static cb_status add_arm(cbi_learner *learner, const double *action) {
    cb_space *space = learner->predictor.space;
    cbi_learner *dense = dense_of(learner);
    if (space->shape.record_action || cbi_is_continuous(&space->shape) ||
        (dense && !dense->predictor.algorithm->add_arm)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "adding an arm is unsupported in a space without arms");
    }
    CBI_TRY(cbi_space_add_arm(space, action));
    cb_status status = dense ? dense->predictor.algorithm->add_arm(dense, action) : CB_OK;
    if (status != CB_OK) {
        space->arm_count--;
        space->live_count--;
    }
    return status;
}

static void option_in_use(const cbi_learner *learner, cbi_option option, cbi_option_value *value) {
    const cbi_records *self = learner->predictor.state;
    if (option == CBI_OPT_HISTORY) {
        value->integer = ((const cbi_records_trainer *)learner->trainer)->history.most_rounds;
    } else if (option == CBI_OPT_BETA) {
        value->real = self->dense
                          ? self->dense->beta
                          : cbi_records_beta(&learner->predictor,
                                             cbi_max(learner->predictor.space->live_count, 1));
    }
}

static cbi_option_set unused_options(const cbi_predictor *predictor) {
    bool by_gaps = cbi_option_integer(predictor->options, CBI_OPT_EXPLORE) == CBI_EXPLORE_SQUARECB;
    return (predictor->space->shape.record_action ? CBI_TAKES(REFIT) : 0) |
           (by_gaps ? CBI_TAKES(BETA) : 0);
}

static size_t dictionary_size(const cbi_predictor *predictor) {
    const cbi_dense_part *dense = ((const cbi_records *)predictor->state)->dense;
    const cbi_inspect_ops *inspect = dense ? dense->learner.predictor.algorithm->inspect : NULL;
    return inspect && inspect->dictionary_size ? inspect->dictionary_size(&dense->learner.predictor)
                                               : 0;
}

const cbi_algorithm cbi_records_algorithm = {
    .name = "records",
    .spaces = CBI_PLAYS(ARMS) | CBI_PLAYS(POINTS) | CBI_PLAYS(BOX) | CBI_PLAYS(PRICE),
    .has_density = true,
    .uses_start = true,
    .options = CBI_TAKES(SEED) | CBI_TAKES(REFIT) | CBI_TAKES(HISTORY) | CBI_TAKES(FORGET) |
               CBI_TAKES(EXPLORE) | CBI_TAKES(BETA) | CBI_TAKES(SQUARECB_SCALE) | CBI_TAKES(DRAWS) |
               CBI_TAKES(CLOCK) | CBI_TAKES(MAX_MEMORY),
    .weighs_rounds = true,
    .predictor = &(const cbi_part_ops){create, save, destroy, memory},
    .trainer = &(const cbi_part_ops){create_trainer, save_trainer, destroy_trainer, trainer_memory},
    .choose = cbi_records_choose,
    .learn = cbi_records_learn,
    .predict = cbi_records_predict,
    .refit_due = refit_due,
    .refit = refit,
    .age = age,
    .add_arm = add_arm,
    .option_in_use = option_in_use,
    .unused_options = unused_options,
    .inspect = &(const cbi_inspect_ops){.dictionary_size = dictionary_size,
                                        .field_count = cbi_records_field_count,
                                        .field = cbi_records_field},
    .merge = &cbi_records_merging,
};
