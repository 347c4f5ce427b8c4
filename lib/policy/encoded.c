/* The life of a learner that is given records as columns, and its table of operations. */
#include "policy/encoded.h"

#include <stdlib.h>

#include "algebra/cloud.h"
#include "stream/replay.h"
#include "stream/tracker.h"

/* The queue gets one part in so many of option max_memory. */
enum { QUEUE_PART = 8 };

static cbi_inner *inner_of(const cbi_predictor *predictor) {
    return ((const cbi_encoded *)predictor->state)->inner;
}

static cbi_learner *learner_of(const cbi_predictor *predictor) {
    return &inner_of(predictor)->learner;
}

static void transfer_head(cbi_archive *archive, const cbi_shape *shape, cbi_schema *schema,
                          cbi_layout *layout) {
    cbi_schema_transfer(archive, schema);
    cbi_archive_flag(archive, &layout->shuns_hashing);
    for (size_t side = 0; side < 2; side++) {
        cbi_archive_size(archive, &layout->widths[side], CB_MAX_DIM, "count of columns");
        cbi_archive_size(archive, &layout->hashed[side], layout->widths[side], "count of columns");
        bool is_record = side == 0 ? shape->record_context : shape->record_action;
        cbi_archive_check(archive,
                          is_record == (layout->widths[side] > 0) &&
                              schema->column_counts[side] + layout->hashed[side] <=
                                  layout->widths[side],
                          "count of columns");
    }
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    const cbi_shape *shape = &learner->predictor.space->shape;
    cbi_encoded *self = learner->predictor.state = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->schema.position_column = CBI_NOWHERE;
    cbi_layout layout = cbi_layout_for(&learner->predictor, &self->schema);
    if (saved) {
        transfer_head(saved, shape, &self->schema, &layout);
        CBI_TRY(saved->status);
    }
    CBI_TRY(cbi_inner_create(&learner->predictor, layout, saved, &self->inner));
    return cbi_learner_open_predictor(&self->inner->learner, saved);
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_encoded *self = learner->predictor.state;
    transfer_head(archive, &learner->predictor.space->shape, &self->schema, &self->inner->layout);
    if (self->inner->summary_width > 0) {
        cbi_id_summary_save(&self->inner->summary, archive);
    }
    cbi_learner_save_predictor(&self->inner->learner, archive);
}

static void destroy(void *state) {
    cbi_encoded *self = state;
    cbi_schema_release(&self->schema);
    cbi_inner_destroy(self->inner);
    free(self);
}

static size_t memory(const void *state) {
    const cbi_encoded *self = state;
    return sizeof *self + cbi_schema_memory(&self->schema) + sizeof *self->inner +
           cbi_learner_memory(&self->inner->learner) +
           (self->inner->summary_width > 0 ? cbi_sparse_memory(&self->inner->summary.sparse) : 0) +
           cbi_space_memory(self->inner->learner.predictor.space);
}

static void transfer_queue(cbi_archive *archive, cbi_round_queue *queue) {
    cbi_archive_real(archive, &queue->time, 0, CB_MAX_MAGNITUDE, "time");
    cbi_round_queue_transfer(archive, queue);
}

static cb_status create_trainer(cbi_learner *learner, cbi_archive *saved) {
    const cb_options *options = learner->predictor.options;
    cbi_encoded_trainer *self = learner->trainer = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    uint64_t bytes = cbi_option_integer(options, CBI_OPT_MAX_MEMORY) / QUEUE_PART;
    size_t history = (size_t)cbi_option_integer_or(options, CBI_OPT_HISTORY, 0);
    self->queue =
        (cbi_round_queue){learner->predictor.space->shape, cbi_max(history, CBI_USUAL_ROUNDS),
                          .most_bytes = bytes < SIZE_MAX / 8 ? (size_t)bytes : SIZE_MAX / 8};
    if (saved) {
        transfer_queue(saved, &self->queue);
        CBI_TRY(saved->status);
    }
    return cbi_encoded_inner(&learner->predictor)
        ->trainer->create(learner_of(&learner->predictor), saved);
}

static void save_trainer(const cbi_learner *learner, cbi_archive *archive) {
    transfer_queue(archive, &((cbi_encoded_trainer *)learner->trainer)->queue);
    cbi_encoded_inner(&learner->predictor)->trainer->save(learner_of(&learner->predictor), archive);
}

static void destroy_trainer(void *trainer) {
    cbi_encoded_trainer *self = trainer;
    cbi_round_queue_release(&self->queue);
    cbi_scratch_release(&self->scratch);
    free(self);
}

static size_t trainer_memory(const void *trainer) {
    const cbi_encoded_trainer *self = trainer;
    return sizeof *self + self->queue.capacity + cbi_scratch_memory(&self->scratch);
}

/* The columns lie in the scratch's second, since the inner learner uses the first. */
static cb_status open_rows(cbi_scratch *scratch, size_t count, cbi_arena *arena) {
    cbi_scratch *second = cbi_scratch_second(scratch);
    return second ? cbi_arena_open(second, count, arena) : CB_ERROR_MEMORY;
}

static void encode_request(const cbi_predictor *predictor, cbi_request *request, cbi_arena *arena) {
    const cbi_encoded *self = predictor->state;
    const cbi_layout *layout = &self->inner->layout;
    cbi_offer *offer = &request->offer;
    if (request->record) {
        cbi_source source = {.record = request->record};
        double *context = cbi_arena_take(arena, layout->widths[0] + self->inner->summary_width);
        cbi_layout_encode(layout, &self->schema, &source, 0, context);
        cbi_inner_summarise(self->inner, &self->schema, &source, predictor->space->start, context,
                            *arena);
        request->context = context;
    }
    if (offer->records) {
        double *points = cbi_arena_take(arena, offer->arm_count * layout->widths[1]);
        for (size_t arm = 0; arm < offer->arm_count; arm++) {
            cbi_source source = cbi_offered_source(&predictor->space->shape, offer, arm);
            cbi_layout_encode(layout, &self->schema, &source, 0, points + arm * layout->widths[1]);
        }
        offer->points = points;
    }
    request->record = NULL;
    offer->records = NULL;
}

/* All the requests go in one call, since a batch may be chosen as a whole. */
static cb_status choose(const cbi_predictor *predictor, cbi_request *requests, size_t count) {
    const cbi_inner *inner = inner_of(predictor);
    const cbi_layout *layout = &inner->layout;
    size_t room = cbi_values_for(count, sizeof *requests), for_summary = 0;
    for (size_t i = 0; i < count; i++) {
        CBI_TRY(cbi_check_matrix("the candidates' columns", requests[i].offer.arm_count,
                                 layout->widths[1]));
        room += cbi_padded(layout->widths[0] + inner->summary_width) +
                cbi_padded(requests[i].offer.arm_count * layout->widths[1]);
        for_summary = cbi_max(for_summary, cbi_inner_summary_workspace(
                                               inner, &(cbi_source){.record = requests[i].record}));
    }
    cbi_arena arena;
    CBI_TRY(open_rows(requests->scratch, room + for_summary, &arena));
    cbi_request *encoded = cbi_arena_take_items(&arena, count, sizeof *encoded);
    for (size_t i = 0; i < count; i++) {
        encoded[i] = requests[i];
        encode_request(predictor, &encoded[i], &arena);
    }
    CBI_TRY(
        cbi_encoded_inner(predictor)->choose(&learner_of(predictor)->predictor, encoded, count));
    for (size_t i = 0; i < count; i++) {
        requests[i].candidate = encoded[i].candidate;
        requests[i].round = encoded[i].round;
        requests[i].cached = encoded[i].cached;
    }
    return CB_OK;
}

static cb_status predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                         cbi_scratch *scratch, double *mean, double *width) {
    const cbi_encoded *self = predictor->state;
    const cbi_predictor *inner = &self->inner->learner.predictor;
    const cbi_shape *shape = &predictor->space->shape;
    cbi_source context = cbi_context_source(shape, feedback->round, feedback->context);
    size_t length = cbi_round_length(&inner->space->shape);
    cbi_arena arena;
    CBI_TRY(open_rows(
        scratch, cbi_padded(length) + cbi_inner_summary_workspace(self->inner, &context), &arena));
    double *row = cbi_arena_take(&arena, length);
    cbi_round round;
    cbi_feedback encoded =
        cbi_inner_feedback(self->inner, &self->schema, shape, feedback, &round, row);
    cbi_inner_summarise(self->inner, &self->schema, &context, feedback->context, row, arena);
    return inner->algorithm->predict(inner, &encoded, scratch, mean, width);
}

static bool refit_due(const cbi_learner *learner) {
    return cbi_encoded_inner(&learner->predictor)->refit_due(learner_of(&learner->predictor));
}

static cb_status refit(cbi_learner *learner) {
    return cbi_encoded_inner(&learner->predictor)->refit(learner_of(&learner->predictor));
}

static cb_status age(cbi_learner *learner, double elapsed) {
    CBI_TRY(cbi_inner_age(inner_of(&learner->predictor), elapsed));
    ((cbi_encoded_trainer *)learner->trainer)->queue.time += elapsed;
    return CB_OK;
}

static cb_status add_arm(cbi_learner *learner, const double *action) {
    cb_space *space = learner->predictor.space;
    if (space->shape.record_action) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "adding an arm is unsupported in a space without arms");
    }
    CBI_TRY(cbi_space_add_arm(space, action));
    cb_status status =
        cbi_encoded_inner(&learner->predictor)->add_arm(learner_of(&learner->predictor), action);
    if (status != CB_OK) {
        space->arm_count--;
        space->live_count--;
    }
    return status;
}

static cb_status set_limit(cbi_learner *learner, const char *outcome, double most) {
    return cbi_encoded_inner(&learner->predictor)
        ->set_limit(learner_of(&learner->predictor), outcome, most);
}

static const struct cbi_limits *limits(const cbi_predictor *predictor) {
    return cbi_encoded_inner(predictor)->limits(&learner_of(predictor)->predictor);
}

static void option_in_use(const cbi_learner *learner, cbi_option option, cbi_option_value *value) {
    cbi_encoded_inner(&learner->predictor)
        ->option_in_use(learner_of(&learner->predictor), option, value);
}

static cbi_option_set unused_options(const cbi_predictor *predictor) {
    return cbi_encoded_inner(predictor)->unused_options(&learner_of(predictor)->predictor) &
           ~CBI_ENCODER_OPTIONS;
}

static uint64_t level_rounds(const cbi_learner *learner, size_t level) {
    return cbi_encoded_inner(&learner->predictor)
        ->level_rounds(learner_of(&learner->predictor), level);
}

static const cbi_round_queue *queue(const cbi_learner *learner) {
    return &((const cbi_encoded_trainer *)learner->trainer)->queue;
}

static const cbi_inspect_ops *inspection_of(const cbi_predictor *predictor) {
    static const cbi_inspect_ops none = {0};
    return cbi_encoded_inner(predictor)->inspect ? cbi_encoded_inner(predictor)->inspect : &none;
}

static size_t dictionary_size(const cbi_predictor *predictor) {
    const cbi_inspect_ops *inspect = inspection_of(predictor);
    return inspect->dictionary_size ? inspect->dictionary_size(&learner_of(predictor)->predictor)
                                    : 0;
}

static cb_status effective_dimension(const cbi_predictor *predictor, double *value) {
    const cbi_inspect_ops *inspect = inspection_of(predictor);
    return inspect->effective_dimension
               ? inspect->effective_dimension(&learner_of(predictor)->predictor, value)
               : cbi_unsupported(predictor, "an effective dimension");
}

static size_t field_count(const cbi_predictor *predictor) {
    return ((const cbi_encoded *)predictor->state)->schema.field_count;
}

/* The squared relevances of a field's columns. Ids and words share those of their block and their
 * summary evenly. */
static double weight_of(const cbi_encoded *self, size_t index, const double *relevances) {
    const cbi_schema *schema = &self->schema;
    const cbi_layout *layout = &self->inner->layout;
    const cbi_known_field *field = &schema->fields[index];
    if (field->of_candidates) {
        return 0;
    }
    size_t first = layout->widths[0] > 0 ? field->column : 0;
    double sum = first != CBI_NOWHERE ? cbi_squared_norm(relevances + first, field->length) : 0;
    sum += field->flag != CBI_NOWHERE ? cbi_squared_norm(relevances + field->flag, 1) : 0;
    for (size_t i = 0; field->values > 0 && i < schema->value_count; i++) {
        const cbi_known_value *value = &schema->values[i];
        sum += value->field == index ? cbi_squared_norm(relevances + value->column, 1) : 0;
    }
    size_t shared = layout->hashed[0] + self->inner->summary_width;
    if (shared == 0 || !cbi_field_is_sparse(field, field->type)) {
        return sum;
    }
    double sharers = 0;
    for (const cbi_known_field *other = schema->fields;
         other < schema->fields + schema->field_count; other++) {
        sharers += !other->of_candidates && cbi_field_is_sparse(other, other->type);
    }
    const double *block = relevances + layout->widths[0] - layout->hashed[0];
    return sum + cbi_squared_norm(block, shared) / sharers;
}

static cb_status field(const cbi_predictor *predictor, size_t index, const char **name,
                       bool *of_candidates, double *relevance) {
    const cbi_encoded *self = predictor->state;
    const cbi_predictor *inner = &self->inner->learner.predictor;
    *name = self->schema.names + self->schema.fields[index].name;
    *of_candidates = self->schema.fields[index].of_candidates;
    if (!relevance) {
        return CB_OK;
    }
    if (!inspection_of(predictor)->relevance) {
        return cbi_unsupported(predictor, "the relevance of fields");
    }
    double *relevances = cbi_allocate(inner->space->shape.context_dim, sizeof *relevances);
    if (!relevances) {
        return CB_ERROR_MEMORY;
    }
    inspection_of(predictor)->relevance(inner, relevances);
    double total = 0;
    for (size_t i = 0; i < self->schema.field_count; i++) {
        total += weight_of(self, i, relevances);
    }
    *relevance = total > 0 ? weight_of(self, index, relevances) / total : 0;
    free(relevances);
    return CB_OK;
}

cbi_algorithm cbi_encoded_algorithm(const cbi_algorithm *inner) {
    static const cbi_part_ops predicting = {create, save, destroy, memory};
    static const cbi_part_ops training = {create_trainer, save_trainer, destroy_trainer,
                                          trainer_memory};
    static const cbi_inspect_ops inspecting = {.dictionary_size = dictionary_size,
                                               .effective_dimension = effective_dimension,
                                               .field_count = field_count,
                                               .field = field};
    return (cbi_algorithm){
        .name = inner->name,
        .spaces = inner->spaces,
        .options = inner->options | CBI_ENCODER_OPTIONS,
        .variant = inner,
        .reads_records = true,
        .has_density = inner->has_density,
        .uses_start = inner->uses_start,
        .weighs_rounds = inner->weighs_rounds,
        .crosses_sides = inner->crosses_sides,
        .predictor = &predicting,
        .trainer = &training,
        .choose = choose,
        .learn = cbi_encoded_learn,
        .predict = inner->predict ? predict : NULL,
        .refit_due = inner->refit_due ? refit_due : NULL,
        .refit = inner->refit ? refit : NULL,
        .age = inner->age ? age : NULL,
        .add_arm = inner->add_arm ? add_arm : NULL,
        .set_limit = inner->set_limit ? set_limit : NULL,
        .limits = inner->limits ? limits : NULL,
        .option_in_use = inner->option_in_use ? option_in_use : NULL,
        .unused_options = inner->unused_options ? unused_options : NULL,
        .inspect = &inspecting,
        .level_rounds = inner->level_rounds ? level_rounds : NULL,
        .merge = inner->merge ? &cbi_replay_merging : NULL,
        .queue = queue,
    };
}
