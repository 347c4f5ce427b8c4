/* Format 2: the kept rounds of a policy over records, as a new learner is given them. */
#include "format/version_2_records.h"

/* A discount by e to minus this leaves nothing, and is far from underflow. */
static const double OLDEST_AGE = 30;

typedef struct queue_pass {
    cbi_learner *learner;
    double time;
} queue_pass;

static cb_status catch_up(queue_pass *self, double time) {
    const cbi_algorithm *algorithm = self->learner->predictor.algorithm;
    double age = fmin(time - self->time, OLDEST_AGE);
    self->time = time;
    return age > 0 && algorithm->age ? algorithm->age(self->learner, age) : CB_OK;
}

/* Nothing told a round of the policy's own from a logged one, so none keeps its probability. A
 * round that is now refused is left out. */
static cb_status teach(void *object, const cbi_feedback *kept, double time) {
    queue_pass *self = object;
    cbi_round round = *kept->round;
    round.probability = NAN;
    round.probability_kind = CB_PROBABILITY_NONE;
    CBI_TRY(catch_up(self, time));
    cb_status status = cbi_learner_learn(
        self->learner, &(cbi_feedback){&round, kept->context, .reward = kept->reward});
    return status == CB_ERROR_MEMORY ? status : CB_OK;
}

cb_status cbi_teach_old_queue(cbi_learner *learner, const cbi_old_records *old) {
    queue_pass self = {learner, 0};
    cb_status status = cbi_round_queue_replay(&old->queue, teach, &self);
    learner->predictor.rounds = old->rounds;
    return status == CB_OK ? catch_up(&self, old->queue.time) : status;
}

void cbi_take_old_queue(cbi_round_queue *queue, cbi_old_records *old) {
    old->queue.most_rounds = queue->most_rounds;
    old->queue.most_bytes = queue->most_bytes;
    *queue = old->queue;
    old->queue = (cbi_round_queue){0};
}
