/* Format 2: from a policy over records to the engine.
 *
 * With no ids or words, the dense policy knew all. Otherwise the engine learns the queue's rounds
 * under the old schema, and what lay beyond those comes in two parts. The old sparse weights, which
 * stand on all the rounds, replace those that it has found. What the columns explained comes as
 * pooled rows: the dense policy's, or else the sparse model's own predictions. */
#include <stdlib.h>

#include "engine/trainer.h"
#include "format/version_2_records.h"
#include "policy/encoded.h"
#include "published/ucb/ucb.h"

/* The most rows that hold the sparse model's predictions. */
#define MOST_PREDICTIONS ((size_t)4096)

/* What a step of 1 in the engine's score adds to the old model's usual reward. */
static double worth_of_score(const cbi_estimator *estimator, const cbi_old_records *old) {
    const cbi_likelihood *likelihood = &estimator->fitted.model.likelihood;
    bool is_logit = likelihood->kind == CBI_BERNOULLI;
    double target = cbi_likelihood_target(likelihood, old->centre);
    target =
        likelihood->kind == CBI_GAUSSIAN ? target : cbi_clamp(target, 0.01, is_logit ? 0.99 : 1e9);
    return likelihood->unit *
           cbi_response_at(likelihood, cbi_likelihood_score(likelihood, target)).slope;
}

/* An entry's first lanes are multiplied by one factor, and the rest by another. */
static cb_status carry_table(const cbi_weight_table *old, double of_first, double of_rest,
                             cbi_weight_table *table) {
    CBI_TRY(cbi_weights_reserve(table, old->count));
    cbi_weights_grow(table);
    for (size_t slot = 0; slot < old->pages->count * CBI_PAGE_SLOTS; slot++) {
        const cbi_weight_entry *entry = cbi_old_entry(old, slot);
        float *values = entry->key ? cbi_weights_claim(table, entry->key) : NULL;
        for (size_t i = 0; values && i < 2 * old->lanes; i++) {
            double factor = i < old->lanes ? of_first : of_rest;
            values[i] = (float)cbi_clamp(factor * entry->values[i], -1e36, 1e36);
        }
    }
    return CB_OK;
}

/* An old weight is `gain` new ones, and its variance was noise / precision. */
static cb_status carry_weights(const cbi_old_records *old, cbi_estimator *estimator) {
    cbi_sparse *sparse = &estimator->sparse;
    double gain = old->unit / (worth_of_score(estimator, old) * sparse->scale);
    double of_precision = 1 / (gain * gain * fmax(old->noise, 1e-6));
    double aged = sparse->inflation / old->sparse.inflation;
    if (!(of_precision > 1e-30 && of_precision < 1e30)) {
        return CB_OK; /* no two rewards have differed */
    }
    CBI_TRY(carry_table(&old->sparse.weights, aged * gain * of_precision, aged * of_precision,
                        &sparse->weights));
    return carry_table(&old->sparse.priors, of_precision, 1, &sparse->priors);
}

/* A pass over the engine's queue, whose last rounds are the window's last rows. */
typedef struct offset_pass {
    const cbi_learner *learner;
    const cbi_old_records *old;
    size_t left; /* rounds, with the one at hand */
    cbi_history *predictions;
    size_t period; /* of the rounds that get one; 0 for none */
    cbi_scratch scratch;
} offset_pass;

static void list_action(const cbi_estimator *estimator, const cbi_feedback *feedback,
                        cbi_feature_list *list) {
    const cbi_shape *shape = &estimator->shape;
    cbi_source action = cbi_action_source(shape, feedback->round, feedback->context);
    if (shape->kind == CB_SPACE_ARMS) {
        cbi_list_arm(feedback->round->arm, estimator->sparse.weights.lanes, list);
    } else {
        cbi_list_features(&estimator->schema, &action, list);
    }
}

/* The old model crossed every pair of fields. */
static void add_prediction(const offset_pass *self, const double *kept, cbi_feature_list *context,
                           const cbi_feature_list *action) {
    const cbi_old_records *old = self->old;
    for (size_t i = 0; i < context->group_count; i++) {
        context->groups[i].is_sparse = true;
    }
    double sum =
        cbi_sparse_predict(&old->sparse, &(cbi_sparse_round){context, .candidate = action}).mean;
    double *row = cbi_history_append(self->predictions);
    cbi_copy(row, kept, self->predictions->width);
    double mean = isfinite(sum)
                      ? cbi_clamp(old->centre + old->unit * sum, old->lowest, old->highest)
                      : old->centre;
    row[CBI_KEPT_REWARD] = row[CBI_KEPT_GIVEN] =
        cbi_clamp(mean, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
}

static cb_status renew_offset(void *object, const cbi_feedback *feedback, double time) {
    (void)time;
    offset_pass *self = object;
    const cbi_estimator *estimator = self->learner->predictor.state;
    const cbi_window *window = cbi_trainer_window(self->learner);
    size_t left = self->left--;
    if (left > window->rounds.count - window->pooled) {
        return CB_OK;
    }
    cbi_source source = cbi_context_source(&estimator->shape, feedback->round, feedback->context);
    cbi_source played = cbi_action_source(&estimator->shape, feedback->round, feedback->context);
    size_t of_context = cbi_source_bound(&source), of_action = cbi_source_bound(&played) + 1;
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(
        &self->scratch,
        cbi_feature_list_workspace(of_context) + cbi_feature_list_workspace(of_action), &arena));
    cbi_feature_list context = cbi_feature_list_take(&arena, of_context);
    cbi_feature_list action = cbi_feature_list_take(&arena, of_action);
    cbi_list_features(&estimator->schema, &source, &context);
    list_action(estimator, feedback, &action);
    double *row = cbi_history_row(&window->rounds, window->rounds.count - left);
    double offset =
        cbi_sparse_predict(&estimator->sparse, &(cbi_sparse_round){&context, .candidate = &action})
            .mean;
    row[CBI_KEPT_OFFSET] = isfinite(offset) ? offset : 0;
    if (self->period > 0 && left % self->period == 0 && feedback->round->position == 0) {
        add_prediction(self, row, &context, &action);
    }
    return CB_OK;
}

/* Gives the kept rows their offsets under the carried weights. Where there was no dense policy,
 * some are copied with the old model's predictions, and share the weight of the older rounds. */
static cb_status renew_offsets(const cbi_learner *learner, const cbi_old_records *old,
                               cbi_history *older) {
    const cbi_round_queue *queue = cbi_trainer_queue(learner);
    const cbi_window *window = cbi_trainer_window(learner);
    double gone = old->count;
    for (size_t i = 0; i < window->rounds.count; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        gone -= row[CBI_KEPT_WEIGHT] * exp(row[CBI_KEPT_TIME] - window->time);
    }
    bool predicts = !old->has_dense && gone >= 1;
    offset_pass self = {learner, old, queue->count, older,
                        .period = predicts ? 1 + queue->count / (MOST_PREDICTIONS + 1) : 0};
    CBI_TRY(cbi_history_reserve(older, predicts ? MOST_PREDICTIONS + 1 : 0));
    cb_status status = cbi_round_queue_replay(queue, renew_offset, &self);
    cbi_scratch_release(&self.scratch);
    for (size_t i = 0; i < older->count; i++) {
        double *row = cbi_history_row(older, i);
        row[CBI_KEPT_WEIGHT] = gone / (double)older->count;
        row[CBI_KEPT_TIME] = window->time;
    }
    return status;
}

/* An older round's ids are gone, so it gets the mean offset of its model's kept rounds. */
static cb_status add_dense_rows(const cbi_learner *learner, const cbi_window *dense, size_t kept,
                                size_t columns, cbi_history *older) {
    const cbi_window *window = cbi_trainer_window(learner);
    const cb_space *space = learner->predictor.space;
    size_t count = dense->rounds.count - cbi_min(kept, dense->rounds.count - dense->pooled);
    CBI_TRY(cbi_history_reserve(older, count));
    struct {
        double sum, count;
    } *offsets = cbi_allocate(cbi_model_count(space), sizeof *offsets);
    if (!offsets) {
        return CB_ERROR_MEMORY;
    }
    for (size_t i = 0; i < window->rounds.count; i++) {
        const double *row = cbi_history_row(&window->rounds, i);
        offsets[(size_t)fmax(row[CBI_KEPT_MODEL], 0)].sum += row[CBI_KEPT_OFFSET];
        offsets[(size_t)fmax(row[CBI_KEPT_MODEL], 0)].count++;
    }
    for (size_t i = 0; i < count; i++) {
        double *row = cbi_history_append(older);
        cbi_convert_old_row(learner, dense, i, columns, row);
        size_t model = (size_t)fmax(row[CBI_KEPT_MODEL], 0);
        row[CBI_KEPT_OFFSET] = offsets[model].sum / fmax(offsets[model].count, 1);
    }
    free(offsets);
    return CB_OK;
}

/* Among points the dense policy was ekucb. */
typedef struct dense_part {
    cb_options options;
    cbi_learner learner;
    cbi_tracker tracker;
    const cbi_tracker *known; /* that of one of those two */
} dense_part;

static cb_status open_dense(const cbi_predictor *outer, cbi_old_records *old, dense_part *dense) {
    cbi_predictor *predictor = &dense->learner.predictor;
    cb_space space = *outer->space;
    space.shape.record_context = false;
    space.shape.context_dim = old->dense_width;
    dense->options = *outer->options;
    dense->options.chosen &= ~(CBI_TAKES(MAX_MEMORY) | CBI_TAKES(HISTORY));
    if (space.shape.kind != CB_SPACE_POINTS) {
        double gone = 0;
        cbi_window *window = &dense->tracker.window;
        CBI_TRY(cbi_old_tracker(&space, &dense->options, &old->dense, &dense->tracker, &gone));
        if (!cbi_is_continuous(&space.shape)) {
            return CB_OK;
        }
        return cbi_old_predictions(&space, &old->dense, gone, window);
    }
    predictor->options = &dense->options;
    CBI_TRY(cbi_space_copy(&space, &predictor->space));
    CBI_TRY(cbi_algorithm_find("ekucb", predictor->space, &dense->options, &predictor->algorithm));
    CBI_TRY(cbi_open_old_learner(&dense->learner, &old->dense));
    dense->known = cbi_tuner_tracker(((cbi_ucb_trainer *)dense->learner.trainer)->tuner);
    return CB_OK;
}

/* Beside candidates that were records no category had columns, and its weights are all that is
 * known of it. The old arms' lanes stay, whatever arms have been added. */
static cb_status open_engine(cbi_learner *learner, cbi_old_records *old) {
    CBI_TRY(cbi_learner_open_predictor(learner, NULL));
    cbi_estimator *estimator = learner->predictor.state;
    estimator->schema = old->schema;
    old->schema = (cbi_schema){0};
    for (size_t i = 0; estimator->shape.record_action && i < estimator->schema.field_count; i++) {
        cbi_known_field *field = &estimator->schema.fields[i];
        field->is_many = field->type == CBI_FIELD_CATEGORY;
    }
    cbi_weight_table *weights = &estimator->sparse.weights;
    size_t most_bytes = weights->most_bytes;
    cbi_weights_release(weights);
    CBI_TRY(cbi_weights_init(weights, old->sparse.weights.lanes, most_bytes, NULL));
    return learner->predictor.algorithm->trainer->create(learner, NULL);
}

static cb_status carry(cbi_learner *learner, cbi_old_records *old, dense_part *dense,
                       cbi_history *older) {
    size_t columns = old->schema.column_counts[0];
    bool is_dense = old->has_dense && !cbi_needs_hashing(&old->schema, false);
    CBI_TRY(old->has_dense ? open_dense(&learner->predictor, old, dense) : CB_OK);
    CBI_TRY(open_engine(learner, old));
    cbi_trainer *trainer = learner->trainer;
    bool has_older = old->queue.count < old->rounds;
    if (is_dense) {
        cbi_take_old_queue(&trainer->queue, old);
        return cbi_adopt_old_tracker(learner, dense->known, columns);
    }
    trainer->tracker.rounds = old->rounds - old->queue.count;
    learner->predictor.rounds = CBI_MOST_ROUNDS; /* so old that no column moves */
    CBI_TRY(cbi_teach_old_queue(learner, old));
    if (!has_older) {
        return CB_OK;
    }
    older->width = trainer->tracker.window.rounds.width;
    CBI_TRY(cbi_refit_with_pooled(learner, older));
    CBI_TRY(carry_weights(old, learner->predictor.state));
    CBI_TRY(renew_offsets(learner, old, older));
    CBI_TRY(old->has_dense
                ? add_dense_rows(learner, &dense->known->window, old->queue.count, columns, older)
                : CB_OK);
    return cbi_refit_with_pooled(learner, older);
}

cb_status cbi_open_old_records_fitted(cbi_learner *learner, cbi_old_records *old) {
    dense_part dense = {0};
    dense.known = &dense.tracker;
    cbi_history older = {0};
    cb_status status = carry(learner, old, &dense, &older);
    cbi_history_release(&older);
    cbi_learner_close(&dense.learner);
    cb_space_destroy(dense.learner.predictor.space);
    cbi_tracker_release(&dense.tracker);
    return status == CB_OK ? cbi_pool_old_rows(learner) : status;
}
