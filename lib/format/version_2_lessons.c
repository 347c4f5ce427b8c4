/* Format 2: what a price or a surface knew of ids and words, for the engine's sparse term.
 *
 * The kept rounds of one id crowd around its best action, and so say little of where that is. The
 * sparse term learns the old model's predictions at other actions too, and the kernel model is
 * fitted to what it leaves of them. */
#include "engine/scene.h"
#include "engine/trainer.h"
#include "format/version_2_records.h"

/* Times that the sparse term and the kernel model take turns. */
enum { TURNS = 8 };

/* Predictions have been shrunk once already, so they are learned with this many times their weight.
 * The weights then keep their means, and get back the variances that they are due. */
static const double EMPHASIS = 50;

/* A pass over the queue. The engine's window has a row for each of the dense policy's. */
typedef struct lesson_pass {
    cbi_learner *learner;
    const cbi_window *dense;
    bool teaches; /* else it gives the rows their offsets */
    size_t left;  /* rounds, with the one at hand */
    size_t next;  /* prediction */
    cbi_scratch scratch;
} lesson_pass;

static cb_status visit_row(lesson_pass *self, const cbi_round *round, size_t place) {
    cbi_estimator *estimator = self->learner->predictor.state;
    const cbi_window *window = cbi_trainer_window(self->learner);
    const cbi_likelihood *likelihood = &estimator->fitted.model.likelihood;
    double *row = cbi_history_row(&window->rounds, place);
    const double *action = row + CBI_KEPT_POINT + window->context_width;
    cbi_source context = cbi_context_source(&estimator->shape, round, action);
    cbi_source played = cbi_action_source(&estimator->shape, round, action);
    size_t bound = cbi_source_bound(&played);
    cbi_arena arena;
    cbi_scene scene;
    cbi_estimate estimate;
    CBI_TRY(
        cbi_arena_open(&self->scratch, cbi_scene_workspace(estimator, &context, bound, 1), &arena));
    cbi_scene_open(&scene, estimator, &context, 0, bound, 1, arena);
    CBI_TRY(cbi_scene_round(&scene, round, action, &estimate));
    cbi_list_inputs(scene.view.inputs + scene.model->inputs[CBI_CONTEXT].dim, played.length,
                    &scene.candidate);
    cbi_sparse_round pairs = {&scene.context, .candidate = &scene.candidate};
    CBI_TRY(cbi_sparse_reserve(&estimator->sparse, &pairs, 0));
    cbi_moments sparse = cbi_sparse_predict(&estimator->sparse, &pairs);
    row[CBI_KEPT_OFFSET] = isfinite(sparse.mean) ? sparse.mean : 0;
    if (self->teaches && place < self->dense->pooled && row[CBI_KEPT_MODEL] >= 0) {
        double variance = estimator->sparse.scale * estimator->sparse.scale * sparse.variance;
        cbi_likelihood_step step = cbi_likelihood_update(
            likelihood, cbi_likelihood_target(likelihood, row[CBI_KEPT_REWARD]),
            EMPHASIS * row[CBI_KEPT_WEIGHT], estimate.score, variance);
        cbi_sparse_learn(&estimator->sparse, &pairs, step, variance, 1);
    }
    return CB_OK;
}

static cb_status visit_round(void *object, const cbi_feedback *kept, double time) {
    (void)time;
    lesson_pass *self = object;
    const cbi_window *dense = self->dense;
    size_t ago = self->left--;
    for (; self->next < dense->pooled; self->next++) {
        double made_at = cbi_history_row(&dense->rounds, self->next)[CBI_KEPT_KEY];
        if (made_at < (double)ago) {
            break;
        }
        CBI_TRY(made_at == (double)ago ? visit_row(self, kept->round, self->next) : CB_OK);
    }
    return ago <= dense->rounds.count - dense->pooled
               ? visit_row(self, kept->round, dense->rounds.count - ago)
               : CB_OK;
}

static cb_status run_pass(cbi_learner *learner, const cbi_window *dense, bool teaches) {
    const cbi_round_queue *queue = cbi_trainer_queue(learner);
    lesson_pass self = {learner, dense, teaches, .left = queue->count};
    cb_status status = cbi_round_queue_replay(queue, visit_round, &self);
    cbi_scratch_release(&self.scratch);
    return status;
}

/* Each turn starts from no weights, so that no round counts twice, but keeps their priors. */
cb_status cbi_teach_old_predictions(cbi_learner *learner, const cbi_window *dense) {
    cbi_sparse *sparse = &((cbi_estimator *)learner->predictor.state)->sparse;
    for (size_t turn = 0; turn < TURNS && dense->rounds.count > 0; turn++) {
        cbi_weights_grow(&sparse->weights);
        cbi_weights_scale(&sparse->weights, 0, 0);
        CBI_TRY(run_pass(learner, dense, true));
        CBI_TRY(run_pass(learner, dense, false));
        CBI_TRY(cbi_trainer_refit(learner));
    }
    cbi_weights_scale(&sparse->weights, 1 / EMPHASIS, 1 / EMPHASIS);
    cbi_weights_scale(&sparse->priors, 1 / EMPHASIS, 1);
    return CB_OK;
}

typedef struct judging {
    const cbi_old_records *old;
    const cb_space *space;
    const cbi_window *dense;
    size_t left; /* rounds of the queue, with the one at hand */
    cbi_scratch scratch;
} judging;

/* A verdict was the sum of the ids' and words' weights with one feature of the action: the
 * constant, or a side's standard score. */
cb_status cbi_old_verdicts(const cbi_old_records *old, const cbi_schema *schema,
                           const cb_space *space, const cbi_source *source, cbi_scratch *scratch,
                           double *columns) {
    const cbi_shape *shape = &space->shape;
    size_t count = cbi_old_verdict_count(shape);
    cbi_source start = {NULL, space->start, shape->action_dim, true};
    cbi_feature_list context, action;
    CBI_TRY(cbi_open_feature_lists(scratch, cbi_source_bound(source), cbi_source_bound(&start),
                                   &context, &action));
    cbi_list_features(schema, source, &context);
    cbi_list_features(schema, &start, &action);
    double *verdicts = columns + old->dense_width - count;
    for (size_t i = 0, found = 0; i < action.group_count && found < count; i++) {
        cbi_feature_list alone = {action.features, &action.groups[i], action.count,
                                  .group_count = 1};
        if (alone.groups->kind != CBI_GROUP_KNOTS) {
            action.features[alone.groups->first].value = 1;
            double sum =
                cbi_sparse_predict(&old->sparse, &(cbi_sparse_round){&context, .candidate = &alone})
                    .mean;
            verdicts[found++] =
                isfinite(sum) ? cbi_clamp(old->unit * sum, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE) : 0;
        }
    }
    return CB_OK;
}

static cb_status renew_verdicts(void *object, const cbi_feedback *kept, double time) {
    (void)time;
    judging *self = object;
    const cbi_history *rounds = &self->dense->rounds;
    size_t ago = self->left--;
    cbi_source source = cbi_context_source(&self->space->shape, kept->round, kept->context);
    return ago > rounds->count
               ? CB_OK
               : cbi_old_verdicts(self->old, &self->old->schema, self->space, &source,
                                  &self->scratch,
                                  cbi_history_row(rounds, rounds->count - ago) + CBI_KEPT_POINT);
}

cb_status cbi_renew_old_verdicts(const cbi_old_records *old, const cb_space *space,
                                 const cbi_window *dense) {
    judging self = {old, space, dense, .left = old->queue.count};
    cb_status status = cbi_round_queue_replay(&old->queue, renew_verdicts, &self);
    cbi_scratch_release(&self.scratch);
    return status;
}
