/* The trainer of trust. It keeps the rounds, refits the basis to their contexts at growing
 * intervals, and starts the controller again when the world has changed. */
#include <stdlib.h>

#include "gradient/trust.h"
#include "stream/pool.h"
#include "stream/replay.h"

static void transfer(cbi_archive *archive, const cbi_learner *learner) {
    cbi_trust_trainer *self = learner->trainer;
    cbi_tracker_transfer(archive, &self->tracker, 1);
    cbi_archive_real(archive, &self->learned_time, 0, self->tracker.window.time,
                     "the time of the last round");
    if (cbi_trust_queue(learner)) {
        cbi_round_queue_transfer(archive, &self->queue);
    }
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    const cbi_shape *shape = &learner->predictor.space->shape;
    cbi_trust_trainer *self = learner->trainer = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    CBI_TRY(cbi_tracker_init(&self->tracker, learner->predictor.options, shape->context_dim,
                             shape->action_dim, shape->action_dim + CBI_KEPT_TRACE_FIELDS));
    cbi_tracker_set_limit(&self->tracker, learner->predictor.options, TRUST_HISTORY);
    self->tracker.next_refit = FIRST_FIT;
    self->queue = (cbi_round_queue){*shape, self->tracker.window.limit, .most_bytes = SIZE_MAX / 8};
    if (saved) {
        transfer(saved, learner);
        return saved->status;
    }
    return CB_OK;
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    transfer(archive, learner);
}

static void destroy(void *part) {
    cbi_trust_trainer *self = part;
    cbi_tracker_release(&self->tracker);
    cbi_round_queue_release(&self->queue);
    cbi_scratch_release(&self->scratch);
    free(self);
}

static size_t memory(const void *part) {
    const cbi_trust_trainer *self = part;
    return sizeof *self + cbi_tracker_memory(&self->tracker) + self->queue.capacity +
           cbi_scratch_memory(&self->scratch);
}

const cbi_part_ops cbi_trust_training = {create, save, destroy, memory};

/* A refit reads only the contexts of pooled rounds, so their rewards need not move. */
static void keep_reward(const cbi_pool_guide *guide, size_t from, size_t to,
                        double *reward,   /* NOLINT(readability-non-const-parameter) */
                        double *weight) { /* NOLINT(readability-non-const-parameter) */
    (void)guide, (void)from, (void)to, (void)reward, (void)weight;
}

static size_t pool_workspace(const cbi_trust *trust, size_t count) {
    return cbi_padded(count * trust->basis.dim) + cbi_padded(count) + cbi_pool_workspace(count);
}

static void pool(cbi_learner *learner, size_t count) {
    const cbi_trust_basis *basis = &((const cbi_trust *)learner->predictor.state)->basis;
    cbi_trust_trainer *self = learner->trainer;
    cbi_window *window = &self->tracker.window;
    cbi_arena arena = cbi_arena_of(&self->scratch);
    cbi_pool_guide guide = {
        {cbi_arena_take(&arena, count * basis->dim), count, basis->dim, basis->dim},
        .move = keep_reward};
    guide.information = cbi_arena_take(&arena, count);
    for (size_t i = 0; i < count; i++) {
        guide.information[i] = 1;
        if (basis->dim > 0) {
            cbi_scaler_apply(&basis->scaler, cbi_history_row(&window->rounds, i) + CBI_KEPT_POINT,
                             cbi_matrix_row(guide.places, i));
        }
    }
    cbi_pool(window, 1, &guide, arena);
}

static size_t refit_workspace(const cbi_learner *learner) {
    const cbi_tracker *tracker = &((const cbi_trust_trainer *)learner->trainer)->tracker;
    return cbi_tracker_sample_workspace(tracker) +
           cbi_trust_workspace(learner->predictor.state, tracker->window.rounds.count + 1);
}

static void refit(cbi_learner *learner) {
    cbi_trust_trainer *self = learner->trainer;
    cbi_tracker *tracker = &self->tracker;
    cbi_arena arena = cbi_arena_of(&self->scratch);
    cbi_matrix points = cbi_tracker_sample(tracker, &arena);
    if (points.rows > 0) {
        tracker->range = cbi_reward_range_fit(&tracker->window, &tracker->range, REWARD_TOLERANCE);
        cbi_trust_refit(learner->predictor.state, &tracker->window, points, arena);
    }
    double standing = (double)(tracker->rounds - tracker->onset);
    cbi_tracker_schedule(tracker, standing,
                         standing < SETTLED_ROUNDS ? EARLY_GROWTH : SETTLED_GROWTH, LONGEST_GAP);
}

/* The share of the past that the next round leaves. */
static double share_kept(const cbi_trust_trainer *self) {
    const cbi_tracker *tracker = &self->tracker;
    double age = tracker->window.time + tracker->round_time - self->learned_time;
    double used = fmax(self->learned_time - tracker->refit_time, 0);
    return age > 0 ? exp(-cbi_clamp(MOST_DISCOUNT - used, 0, age)) : 1;
}

static cb_status reserve(cbi_learner *learner, bool refits) {
    cbi_trust_trainer *self = learner->trainer;
    cbi_window *window = &self->tracker.window;
    size_t older = cbi_pool_due(window);
    CBI_TRY(cbi_history_reserve(&window->rounds, 1));
    CBI_TRY(older > 0 ? cbi_window_reserve_sort(window, 1) : CB_OK);
    size_t learning =
        cbi_padded(window->rounds.width) + cbi_trust_workspace(learner->predictor.state, 0);
    size_t pooling = older > 0 ? pool_workspace(learner->predictor.state, older) : 0;
    return cbi_scratch_reserve(
        &self->scratch, cbi_max(cbi_max(learning, pooling), refits ? refit_workspace(learner) : 0));
}

/* A reward that only repeats says nothing against the actions. */
static bool is_outage(const cbi_window *window) {
    const cbi_history *rounds = &window->rounds;
    double last = cbi_history_row(rounds, rounds->count - 1)[CBI_KEPT_GIVEN];
    size_t repeats = 0;
    while (repeats < cbi_min(rounds->count, OUTAGE_ROUNDS) &&
           cbi_history_row(rounds, rounds->count - 1 - repeats)[CBI_KEPT_GIVEN] == last) {
        repeats++;
    }
    return repeats == OUTAGE_ROUNDS;
}

/* Late radii are too narrow to learn new ground or a changed world, so either starts the controller
 * again. A start that fails is a changed world that the watch has not been told of.
 *
 * Only its own rounds tell of change, and only once its radii have settled. */
static void watch(cbi_trust *trust, cbi_tracker *tracker, cbi_observation observation,
                  bool is_own) {
    uint64_t onset = tracker->onset;
    observation.model = is_own && tracker->rounds - onset > STANDING_ROUNDS ? 0 : SIZE_MAX;
    cbi_finding finding = cbi_tracker_watch(tracker, &observation, false);
    if (finding.older_mass == 0 && observation.surprise.error < 0 && !is_outage(&tracker->window)) {
        cbi_trust_retreat(trust, CHANGE_RETREAT);
    }
    if (cbi_trust_start_fails(trust)) {
        tracker->onset = tracker->rounds - 1;
        for (size_t i = 0; i + FIRST_FIT < tracker->window.rounds.count; i++) {
            cbi_window_drop(cbi_history_row(&tracker->window.rounds, i));
        }
    }
    if (tracker->onset != onset) {
        cbi_trust_restart(trust);
        tracker->next_refit = 0;
    }
}

cb_status cbi_trust_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    cbi_trust_trainer *self = learner->trainer;
    cbi_trust *trust = learner->predictor.state;
    cbi_tracker *tracker = &self->tracker;
    CBI_TRY(cbi_limits_check(&trust->limits, feedback->round->outcomes));
    CBI_TRY(cbi_limits_check(&trust->limits, feedback->round->known));
    bool refits = tracker->rounds + 1 >= FIRST_FIT &&
                  cbi_tracker_will_be_due(tracker, feedback->reward) &&
                  cbi_option_integer(learner->predictor.options, CBI_OPT_REFIT) == CBI_REFIT_AUTO;
    CBI_TRY(reserve(learner, refits));
    if (cbi_trust_queue(learner)) {
        CBI_TRY(cbi_round_queue_stage(&self->queue, feedback));
        cbi_round_queue_commit(&self->queue);
    }
    if (cbi_pool_due(&tracker->window) > 0) {
        pool(learner, cbi_pool_due(&tracker->window));
    }
    size_t length = cbi_round_length(&learner->predictor.space->shape);
    cbi_arena arena = cbi_arena_of(&self->scratch);
    double *point = cbi_arena_take(&arena, length + CBI_KEPT_TRACE_FIELDS);
    uint64_t key = cbi_trust_meet_rule(&learner->predictor, feedback);
    cbi_trust_keep_round(&learner->predictor, feedback, key, point);
    cbi_observation observation = {point, feedback->reward, feedback->reward,
                                   cbi_round_weight(feedback->round), .share = 1};
    cbi_trust_step(&learner->predictor, feedback, key, share_kept(self), &observation, arena);
    cbi_trust_add_outcomes(trust, feedback);
    cbi_tracker_add(tracker, &observation);
    if (key != CBI_TRUST_AT_RULE) {
        self->learned_time = tracker->window.time;
    }

    watch(trust, tracker, observation, key > CBI_TRUST_AT_RULE);
    if (refits) {
        refit(learner);
    }
    return CB_OK;
}

bool cbi_trust_refit_due(const cbi_learner *learner) {
    const cbi_tracker *tracker = &((const cbi_trust_trainer *)learner->trainer)->tracker;
    return tracker->rounds >= FIRST_FIT && cbi_tracker_is_due(tracker);
}

cb_status cbi_trust_refit_now(cbi_learner *learner) {
    cbi_trust_trainer *self = learner->trainer;
    if (self->tracker.window.rounds.count > 0) {
        CBI_TRY(cbi_scratch_reserve(&self->scratch, refit_workspace(learner)));
        refit(learner);
    }
    return CB_OK;
}

/* The next round that is learned takes it into account. */
cb_status cbi_trust_age(cbi_learner *learner, double age) {
    ((cbi_trust_trainer *)learner->trainer)->tracker.window.time += age;
    return CB_OK;
}

const cbi_window *cbi_trust_window(const cbi_learner *learner) {
    return &((const cbi_trust_trainer *)learner->trainer)->tracker.window;
}

const cbi_round_queue *cbi_trust_queue(const cbi_learner *learner) {
    const cbi_trust *trust = learner->predictor.state;
    return trust->limits.count > 0 && !learner->predictor.is_inner
               ? &((const cbi_trust_trainer *)learner->trainer)->queue
               : NULL;
}
