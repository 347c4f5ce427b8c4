/* Learning a round of records. One that brings a new field or value works on a copy of the schema,
 * and on a new dense model if the columns must move; both replace the old only if all goes well. */
#include <math.h>

#include "algorithms/records/constants.h"
#include "algorithms/records/records.h"
#include "features/columns.h"

typedef struct step {
    cbi_learner *learner;
    const cbi_feedback *feedback;
    cbi_source context, candidate;

    bool has_copy;
    cbi_schema copy;
    cbi_dense_part *dense; /* the model's own, or its replacement */
} step;

static bool has_new_field(const cbi_schema *schema, const cbi_source *source, cb_status *status) {
    bool has_new = false;
    cbi_field field;
    for (size_t at = 1; *status == CB_OK && cbi_source_next(source, &at, &field);) {
        if (cbi_field_is_present(&field)) {
            const cbi_known_field *known =
                cbi_schema_field(schema, cbi_field_key(&field, source->of_candidates));
            has_new |= !known;
            *status = known ? cbi_field_check_type(&field, known->type, known->length) : CB_OK;
        }
    }
    return has_new;
}

static cb_status add_fields(cbi_schema *schema, const cbi_source *source) {
    cbi_field field;
    for (size_t at = 1; cbi_source_next(source, &at, &field);) {
        if (cbi_field_is_present(&field) &&
            !cbi_schema_field(schema, cbi_field_key(&field, source->of_candidates))) {
            CBI_TRY(cbi_schema_add_field(schema, &field, source->of_candidates));
        }
    }
    return CB_OK;
}

static bool has_columns_of_ids(const cbi_schema *schema) {
    bool found = false;
    for (size_t i = 0; i < schema->field_count; i++) {
        found |= schema->fields[i].is_many && schema->fields[i].values > 0;
    }
    return found;
}

static cb_status rebuild(step *self) {
    const cbi_shape *shape = &self->learner->predictor.space->shape;
    cbi_schema_compact(&self->copy);
    size_t count = self->copy.column_count;
    self->dense = NULL;
    if (shape->kind == CB_SPACE_ARMS && count == (self->copy.position_column != CBI_NOWHERE)) {
        return CB_OK;
    }
    size_t width = count + CBI_SPARE_COLUMNS + count / CBI_COLUMNS_PER_SPARE;
    return cbi_dense_rebuild(self->learner, &self->copy, width, &self->dense);
}

/* The dense model is rebuilt only while that loses nothing. */
static cb_status meet_fields(step *self) {
    const cbi_predictor *predictor = &self->learner->predictor;
    const cbi_records *model = predictor->state;
    const cbi_records_trainer *trainer = self->learner->trainer;
    const cbi_shape *shape = &predictor->space->shape;
    size_t position = self->feedback->round->position;
    bool may_rebuild = !model->dense || trainer->history.count == predictor->rounds;
    size_t most = !may_rebuild               ? model->dense->width
                  : cbi_is_continuous(shape) ? CBI_MOST_RANGE_COLUMNS
                                             : CBI_MOST_COLUMNS;
    cb_status status = CB_OK;
    bool is_new = has_new_field(&model->schema, &self->context, &status);
    is_new |= has_new_field(&model->schema, &self->candidate, &status);
    if (status != CB_OK ||
        !(is_new || (!shape->record_action &&
                     cbi_columns_lack(&model->schema, self->context.record, position, most)))) {
        return status;
    }
    self->has_copy = true;
    CBI_TRY(cbi_schema_copy(&model->schema, &self->copy));
    CBI_TRY(add_fields(&self->copy, &self->context));
    CBI_TRY(add_fields(&self->copy, &self->candidate));
    if (shape->record_action) {
        return CB_OK;
    }
    CBI_TRY(cbi_columns_assign(&self->copy, self->context.record, position, most));
    bool must_move = !model->dense || self->copy.column_count > model->dense->width ||
                     has_columns_of_ids(&self->copy);
    return may_rebuild && must_move ? rebuild(self) : CB_OK;
}

/* A candidate of the round's offer by lot, since those that are played are no fair sample. */
static cbi_source draw_candidate(const step *self, size_t *arm) {
    const cbi_predictor *predictor = &self->learner->predictor;
    const cbi_snapshot *offer = self->feedback->round->offer;
    const cb_space *space = predictor->space;
    bool is_own = offer && offer->kind != CBI_OFFER_ARMS;
    size_t count = is_own ? offer->count : space->arm_count;
    cbi_source source = self->candidate;
    if (count > 0 && !cbi_is_continuous(&space->shape)) {
        const double *points = is_own ? offer->data : space->catalogue->points;
        *arm = (size_t)(cbi_random_mix(predictor->rounds) % count);
        source.record = source.record && offer ? cbi_snapshot_record(offer, *arm) : NULL;
        source.row = points + *arm * source.length;
    }
    return source;
}

static void observe(cbi_schema *schema, const cbi_source *source) {
    cbi_field field;
    for (size_t at = 1; cbi_source_next(source, &at, &field);) {
        cbi_known_field *known =
            cbi_schema_field(schema, cbi_field_key(&field, source->of_candidates));
        if (known && known->type == field.type && cbi_field_is_present(&field)) {
            known->rounds++;
            if (known->length == field.count) {
                cbi_schema_observe(schema, &field, known);
            }
        }
    }
}

static void commit(step *self) {
    cbi_records *model = self->learner->predictor.state;
    if (self->dense != model->dense) {
        /* A sparse model that has done without a dense one must come to trust it. */
        model->sparse.trust = model->dense || model->sparse.count == 0 ? model->sparse.trust : 0;
        cbi_dense_destroy(model->dense);
        model->dense = self->dense;
    }
    if (self->has_copy) {
        cbi_schema old = model->schema;
        model->schema = self->copy;
        self->copy = old;
    }
    cbi_round_history_commit(&((cbi_records_trainer *)self->learner->trainer)->history);
}

/* Of a price it learns whether the round was won, which a payoff of 0 cannot tell. */
static void teach_sparse(const step *self, const cbi_sparse_round *round) {
    cbi_records *model = self->learner->predictor.state;
    const double *action = self->candidate.row, *payoff = action + 1;
    double reward = self->feedback->reward, weight = cbi_round_weight(self->feedback->round);
    if (self->learner->predictor.space->shape.kind != CB_SPACE_PRICE) {
        cbi_sparse_learn(&model->sparse, round, reward, weight);
    } else if (payoff[CBI_PAYOFF_OFFSET] + payoff[CBI_PAYOFF_SLOPE] * *action != 0) {
        cbi_sparse_learn(&model->sparse, round, reward != 0 ? 1 : 0, weight);
    }
}

static double age_of_round(const cb_options *options) {
    double forget = cbi_option_real(options, CBI_OPT_FORGET);
    return forget < 1 && cbi_option_integer(options, CBI_OPT_CLOCK) == CBI_CLOCK_ROUNDS
               ? -log(forget)
               : 0;
}

static cb_status teach(step *self) {
    const cbi_predictor *predictor = &self->learner->predictor;
    const cbi_feedback *feedback = self->feedback;
    cbi_records *model = predictor->state;
    cbi_records_trainer *trainer = self->learner->trainer;
    size_t arm = feedback->round->arm, drawn_arm = arm;
    cbi_source drawn = draw_candidate(self, &drawn_arm);
    size_t bound = cbi_max(cbi_source_bound(&self->candidate), cbi_source_bound(&drawn));
    cbi_records_view view = {predictor, self->has_copy ? &self->copy : &model->schema,
                             .dense = self->dense};
    CBI_TRY(cbi_view_open(&view, &self->context, bound,
                          cbi_padded(cbi_source_bound(&self->context)) + cbi_padded(bound + 1),
                          &trainer->scratch));
    CBI_TRY(cbi_array_reserve(&model->parts, CBI_PART_SUMS * (1 + view.schema->field_count)));
    CBI_TRY(cbi_round_history_stage(&trainer->history, feedback, view.verdicts));

    bool is_dense = cbi_view_is_dense(&view);
    cbi_sparse_round round;
    double width = 0, age = age_of_round(predictor->options);
    if (!is_dense) {
        CBI_TRY(cbi_view_round(&view, arm, &self->candidate, &trainer->scratch, &round, &width));
        round.position = feedback->round->position;
    }
    CBI_TRY(cbi_sparse_reserve(&model->sparse, is_dense ? NULL : &round, age));
    if (self->dense) {
        cbi_feedback encoded =
            cbi_dense_feedback(self->dense, view.schema, feedback, view.verdicts, view.row);
        encoded.cache = self->has_copy || feedback->round->position > 0 ? NULL : feedback->cache;
        CBI_TRY(cbi_dense_learn(self->dense, &encoded));
    }

    commit(self);
    view.schema = &model->schema;
    if (is_dense) {
        cbi_sparse_admit(&model->sparse, feedback->reward);
    } else {
        teach_sparse(self, &round);
    }
    /* Relevance is only reported, so a candidate that cannot be scored is passed over. */
    if (!is_dense && predictor->rounds % CBI_RELEVANCE_PERIOD == 0 &&
        cbi_view_round(&view, drawn_arm, &drawn, &trainer->scratch, &round, &width) == CB_OK) {
        cbi_records_note_parts(model, &view, round);
    }
    cbi_sparse_age(&model->sparse, age);
    observe(&model->schema, &self->context);
    observe(&model->schema, &drawn);
    model->schema.rounds++;
    return CB_OK;
}

cb_status cbi_records_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    const cbi_records *model = learner->predictor.state;
    const cbi_shape *shape = &learner->predictor.space->shape;
    CBI_TRY(cbi_records_check_round(&learner->predictor, feedback->round));
    step self = {learner, feedback, cbi_context_source(shape, feedback->round, feedback->context),
                 cbi_candidate_source(shape, feedback->round, feedback->context),
                 .dense = model->dense};
    cb_status status = meet_fields(&self);
    status = status == CB_OK ? teach(&self) : status;
    cbi_schema_release(&self.copy);
    cbi_dense_destroy(self.dense != model->dense ? self.dense : NULL);
    return status;
}
