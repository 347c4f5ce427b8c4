/* Format 2: trust. Its controller is read as it was, and its rounds go to today's tracker. */
#include "format/version_2.h"
#include "gradient/trust.h"

enum { SCALER_WORDS = 7, METRIC_ROWS = 4 };

typedef struct old_predictor {
    const cbi_archive *saved;
    size_t dim;
} old_predictor;

/* The basis had room for a metric that trust never learned: every column had one relevance.
 * There was no usual reward. */
static void write_predictor(cbi_archive *out, void *object) {
    const old_predictor *self = object;
    cbi_archive saved = *self->saved;
    size_t start = saved.position, atom_count = cbi_old_count(&saved, 1024);
    if (self->dim > 0) {
        cbi_old_skip(&saved, SCALER_WORDS * self->dim + 1, 1);
        cbi_old_copy(out, &saved, start);
        cbi_old_skip(&saved, METRIC_ROWS * self->dim - 1, 1);
        start = saved.position;
        cbi_old_skip(&saved, atom_count, self->dim);
        cbi_old_copy(out, &saved, start);
        cbi_old_skip(&saved, 1, 1);
        start = saved.position;
    }
    saved.position = saved.end;
    cbi_old_copy(out, &saved, start);
    for (size_t i = 0; i < 2 + (self->dim > 0 ? atom_count + self->dim : 0); i++) {
        cbi_archive_u64(out, &(uint64_t){0});
    }
    cbi_archive_try(out, saved.status);
}

cb_status cbi_open_old_trust(cbi_learner *learner, cbi_old_state *old) {
    const cbi_algorithm *algorithm = learner->predictor.algorithm;
    old_predictor predictor = {&old->predictor, learner->predictor.space->shape.context_dim};
    CBI_TRY(cbi_open_rewritten(learner, algorithm->predictor, write_predictor, &predictor));
    cbi_trust *trust = learner->predictor.state;
    trust->usual_level = trust->advantage.level;
    cbi_copy(cbi_trust_function(trust, 2 * trust->action_dim), trust->baseline.weights.data,
             trust->basis.size);
    CBI_TRY(algorithm->trainer->create(learner, NULL));
    cbi_trust_trainer *trainer = learner->trainer;
    cbi_tracker *tracker = &trainer->tracker;
    (void)cbi_old_history(&old->trainer, tracker, old->rounds, CBI_TRACE_TRUST);
    const cbi_history *rounds = &tracker->window.rounds;
    if (rounds->count > 0) {
        trainer->learned_time = cbi_history_row(rounds, rounds->count - 1)[CBI_KEPT_TIME];
    }
    return cbi_old_finish(&old->trainer);
}
