/* Learning a round of records. One that brings a new field or value works on a draft of the schema,
 * and on a new inner learner if the columns must move; both replace the old only if all goes well.
 */
#include <math.h>
#include <stdlib.h>

#include "engine/payoff.h"
#include "policy/encoded.h"
#include "select/limit.h"

/* The schema's columns on one side. What does not fit is hashed. */
#define MOST_SCHEMA_COLUMNS ((size_t)512)

/* A discount by e to minus this leaves nothing, and is far from underflow. */
static const double OLDEST_AGE = 30;

typedef struct teaching {
    const cbi_shape *shape;
    const cbi_schema *schema;
    cbi_inner *inner;
    cbi_scratch *scratch;
    double time; /* the queue's, as far as the inner learner has aged */
} teaching;

static double age_of_round(const cb_options *options) {
    return cbi_option_integer(options, CBI_OPT_CLOCK) == CBI_CLOCK_ROUNDS
               ? fmin(-log(cbi_option_real(options, CBI_OPT_FORGET)), OLDEST_AGE)
               : 0;
}

/* Of a price it is whether anything sold, which a payoff of 0 cannot tell: NaN then. */
static double told_to_summary(const cbi_shape *shape, const cbi_feedback *outer) {
    if (shape->kind != CB_SPACE_PRICE) {
        return outer->reward;
    }
    const double *price = outer->context + shape->context_dim;
    return cbi_payoff_of(cbi_payoff_after(price), *price) != 0 ? (double)(outer->reward != 0) : NAN;
}

/* The learner sees the summary as it was before this round, as a choice would have. */
static cb_status teach(const teaching *self, const cbi_feedback *outer) {
    cbi_inner *inner = self->inner;
    const cbi_predictor *predictor = &inner->learner.predictor;
    cbi_source context = cbi_context_source(self->shape, outer->round, outer->context);
    size_t length = cbi_round_length(&predictor->space->shape);
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(
        self->scratch, cbi_padded(length) + cbi_inner_summary_workspace(inner, &context), &arena));
    double *row = cbi_arena_take(&arena, length);
    cbi_round round;
    cbi_feedback feedback =
        cbi_inner_feedback(inner, self->schema, self->shape, outer, &round, row);
    if (inner->summary_width == 0) {
        return cbi_learner_learn(&inner->learner, &feedback);
    }
    cbi_summary_round features =
        cbi_inner_summarise(inner, self->schema, &context, outer->context, row, arena);
    double told = told_to_summary(self->shape, outer);
    double age = age_of_round(predictor->options);
    CBI_TRY(cbi_id_summary_reserve(&inner->summary, &features, age));
    CBI_TRY(cbi_learner_learn(&inner->learner, &feedback));
    if (!isnan(told)) {
        cbi_id_summary_learn(&inner->summary, &features, told, cbi_round_weight(outer->round));
    }
    cbi_id_summary_age(&inner->summary, age);
    return CB_OK;
}

static cb_status catch_up(teaching *self, double time) {
    double age = fmin(time - self->time, OLDEST_AGE);
    self->time = time;
    return age > 0 && self->inner->learner.predictor.algorithm->age
               ? cbi_inner_age(self->inner, age)
               : CB_OK;
}

static cb_status teach_again(void *self, const cbi_feedback *kept, double time) {
    CBI_TRY(catch_up(self, time));
    return teach(self, kept);
}

static cb_status pass_limits(const cbi_predictor *outer, cbi_learner *inner) {
    const cbi_limits *limits = outer->algorithm->limits ? outer->algorithm->limits(outer) : NULL;
    for (size_t i = 0; limits && i < limits->count; i++) {
        const cbi_limit *limit = &limits->items[i];
        CBI_TRY(inner->predictor.algorithm->set_limit(inner, limit->name, limit->most));
    }
    return CB_OK;
}

static cb_status rebuild(const cbi_learner *outer, teaching *self) {
    const cbi_round_queue *queue = &((const cbi_encoded_trainer *)outer->trainer)->queue;
    CBI_TRY(cbi_inner_create(&outer->predictor, cbi_layout_for(&outer->predictor, self->schema),
                             NULL, &self->inner));
    CBI_TRY(cbi_learner_open(&self->inner->learner, NULL));
    CBI_TRY(pass_limits(&outer->predictor, &self->inner->learner));
    CBI_TRY(cbi_round_queue_replay(queue, teach_again, self));
    return catch_up(self, queue->time);
}

static bool lacks_block(const cbi_layout *layout, const cbi_schema *schema, size_t side) {
    return !layout->shuns_hashing && layout->widths[side] > 0 && layout->hashed[side] == 0 &&
           cbi_needs_hashing(schema, side);
}

static bool fits(const cbi_layout *layout, const cbi_schema *schema, size_t side) {
    return schema->column_counts[side] + layout->hashed[side] <= layout->widths[side] &&
           !lacks_block(layout, schema, side);
}

/* The driver retires arms in the outer space alone. */
static cb_status follow_retirements(const cb_space *outer, cb_space *inner) {
    for (size_t arm = 0; inner->live_count > outer->live_count && arm < outer->arm_count; arm++) {
        if (cb_space_is_retired(outer, arm) && !cb_space_is_retired(inner, arm)) {
            CBI_TRY(cbi_space_retire_arm(inner, arm));
        }
    }
    return CB_OK;
}

static cb_status learn_round(cbi_learner *learner, cbi_feedback feedback, const cbi_source *sides,
                             cbi_schema_draft *draft, teaching *self) {
    cbi_round_queue *queue = &((cbi_encoded_trainer *)learner->trainer)->queue;
    const cbi_layout *layout = &self->inner->layout;
    bool may_rebuild = queue->count == learner->predictor.rounds;
    size_t most[2];
    for (size_t side = 0; side < 2; side++) {
        most[side] = may_rebuild && layout->widths[side] > 0
                         ? MOST_SCHEMA_COLUMNS
                         : layout->widths[side] - layout->hashed[side];
    }
    CBI_TRY(follow_retirements(learner->predictor.space, self->inner->learner.predictor.space));
    CBI_TRY(
        cbi_schema_meet(self->schema, sides, feedback.round->position, most, may_rebuild, draft));
    CBI_TRY(cbi_round_queue_stage(queue, &feedback));
    self->schema = draft->is_needed ? &draft->schema : self->schema;
    bool rebuilds = may_rebuild && (draft->places || !fits(layout, self->schema, 0) ||
                                    !fits(layout, self->schema, 1));
    CBI_TRY(rebuilds ? rebuild(learner, self) : CB_OK);
    if (rebuilds || draft->is_needed || feedback.round->position > 0) {
        feedback.cache = NULL;
    }
    return teach(self, &feedback);
}

cb_status cbi_encoded_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    cbi_encoded *model = learner->predictor.state;
    cbi_encoded_trainer *trainer = learner->trainer;
    const cbi_shape *shape = &learner->predictor.space->shape;
    const cbi_source sides[] = {cbi_context_source(shape, feedback->round, feedback->context),
                                cbi_action_source(shape, feedback->round, feedback->context)};
    cbi_schema_draft draft = {0};
    teaching self = {shape, &model->schema, model->inner, &trainer->scratch, 0};
    cb_status status = learn_round(learner, *feedback, sides, &draft, &self);
    if (self.inner != model->inner) {
        cbi_inner_destroy(status == CB_OK ? model->inner : self.inner);
    }
    if (status == CB_OK) {
        model->inner = self.inner;
        if (draft.is_needed) {
            cbi_schema old = model->schema;
            model->schema = draft.schema;
            draft.schema = old;
        }
        cbi_round_queue_commit(&trainer->queue);
        cbi_schema_count_round(&model->schema, sides);
        /* Ids or words that come too late for a block of their own get the spare columns. */
        cbi_layout *layout = &model->inner->layout;
        for (size_t side = 0; side < 2 && trainer->queue.count <= learner->predictor.rounds;
             side++) {
            if (lacks_block(layout, &model->schema, side)) {
                layout->hashed[side] = layout->widths[side] - model->schema.column_counts[side];
            }
        }
    }
    cbi_schema_draft_release(&draft);
    return status;
}
