/* One round for all of a player's models, which learn it together or not at all. */
#include <stdlib.h>

#include "engine/step.h"
#include "heads/player.h"

/* A round as the models see it, with this action or with NULL its own. Any new values go in `row`.
 */
static cbi_feedback inner_round(const cb_space *space, const cbi_feedback *feedback,
                                const double *action, double *row) {
    const cbi_shape *shape = &space->shape;
    const double *own = feedback->context + shape->context_dim;
    cbi_feedback inner = *feedback;
    if (space->knobs || action) {
        cbi_copy(row, feedback->context, cbi_round_length(shape));
        if (space->knobs) {
            cbi_knob_encode(space, action ? action : own, row + shape->context_dim);
        } else {
            cbi_copy(row + shape->context_dim, action, shape->action_dim);
        }
        inner.context = row;
        inner.cache = NULL;
    }
    return inner;
}

static size_t row_room(const cb_space *space) {
    return cbi_round_length(&space->shape) + (space->knobs ? cbi_knob_width(space) : 0);
}

static cb_status predict_at(const cbi_predictor *predictor, const cbi_feedback *feedback,
                            const double *action, cbi_scratch *scratch, double *mean,
                            double *width) {
    const cb_space *space = predictor->space;
    cbi_learner reward = cbi_reward_learner(predictor, NULL);
    cbi_feedback inner = *feedback;
    if (space->knobs || action) {
        cbi_scratch *second = cbi_scratch_second(scratch);
        cbi_arena arena;
        CBI_TRY(second ? cbi_arena_open(second, row_room(space), &arena) : CB_ERROR_MEMORY);
        inner = inner_round(space, feedback, action, cbi_arena_take(&arena, arena.left));
    }
    CBI_TRY(cbi_estimator_predict(&reward.predictor, &inner, scratch, mean, width));
    *mean += cbi_round_known_reward(feedback->round);
    return CB_OK;
}

cb_status cbi_player_predict(const cbi_predictor *predictor, const cbi_feedback *feedback,
                             cbi_scratch *scratch, double *mean, double *width) {
    CBI_TRY(cbi_check_round_values(predictor->space, feedback->context));
    return predict_at(predictor, feedback, NULL, scratch, mean, width);
}

/* The coordinates of an arm of a round's offer; false if the round no longer has that arm. */
static bool find_arm(const cb_space *space, const cbi_round *round, size_t arm,
                     const double **action) {
    const cbi_snapshot *offer = round->offer;
    bool is_own = offer && offer->kind != CBI_OFFER_ARMS;
    const double *points = is_own ? offer->data : space->catalogue->points;
    if (arm >= (is_own ? offer->count : space->arm_count)) {
        return false;
    }
    *action = space->shape.action_dim > 0 ? points + arm * space->shape.action_dim : NULL;
    return true;
}

/* Leaves `found` with a reward of NaN where the baseline cannot be judged. */
static cb_status weigh_baseline(const cbi_learner *learner, const cbi_feedback *feedback,
                                cbi_guarded_round *found) {
    const cb_space *space = learner->predictor.space;
    const cbi_round *round = feedback->round;
    cbi_scratch *scratch = &((cbi_trainer *)learner->trainer)->scratch;
    cbi_round rule = *round;
    const double *action = cbi_baseline_action(round->baseline);
    rule.arm = cbi_baseline_arm(round->baseline);
    rule.known = cbi_known_check_arm(round->known, rule.arm) == CB_OK ? round->known : NULL;
    if (!action && !find_arm(space, round, rule.arm, &action)) {
        return CB_OK;
    }
    double width = 0;
    CBI_TRY(predict_at(&learner->predictor, feedback, NULL, scratch, &found->of_action, &width));
    CBI_TRY(predict_at(&learner->predictor, &(cbi_feedback){&rule, .context = feedback->context},
                       action, scratch, &found->of_rule, &width));
    found->kept_rule =
        (round->trace_kind == CBI_TRACE_ENGINE && round->trace[0] == CBI_FROM_RULE) ||
        (action ? memcmp(action, feedback->context + space->shape.context_dim,
                         space->shape.action_dim * sizeof *action) == 0
                : rule.arm == round->arm);
    found->reward = feedback->reward;
    return CB_OK;
}

/* To twelve digits, so that a click less a fee, plus that fee, is a click again. */
static double less_known(double reward, double known) {
    if (known == 0) {
        return reward;
    }
    double scale = pow(10, 11 - ceil(log10(fmax(fmax(fabs(reward), fabs(known)), 1e-200))));
    return cbi_clamp(round((reward - known) * scale) / scale, -CB_MAX_MAGNITUDE, CB_MAX_MAGNITUDE);
}

/* The work on the outcomes, of which the first `count` have been prepared. */
typedef struct outcome_steps {
    size_t count;
    size_t limits[CB_MAX_LIMITS];
    cbi_feedback rounds[CB_MAX_LIMITS];
    cbi_step *steps;
} outcome_steps;

static cb_status prepare_outcomes(cbi_player *player, const cbi_feedback *inner,
                                  outcome_steps *work) {
    for (size_t i = 0; i < player->limits.count; i++) {
        double value = 0;
        bool was_known = false;
        if (cbi_round_outcome(inner->round, player->limits.items[i].name, &value, &was_known) &&
            !was_known) {
            size_t place = work->count++;
            work->limits[place] = i;
            work->rounds[place] = (cbi_feedback){inner->round, inner->context, .reward = 0 - value};
            CBI_TRY(
                cbi_step_prepare(&work->steps[place], &player->outcomes[i], &work->rounds[place]));
        }
    }
    return CB_OK;
}

static void settle_outcomes(cbi_player *player, const cbi_feedback *feedback,
                            const outcome_steps *work) {
    double weight = cbi_round_weight(feedback->round), value = 0;
    for (size_t i = 0, place = 0; i < player->limits.count; i++) {
        if (!cbi_round_outcome(feedback->round, player->limits.items[i].name, &value, NULL)) {
            continue;
        }
        bool is_learned = place < work->count && work->limits[place] == i;
        bool has_model = is_learned && player->outcomes[i].predictor.rounds >= CBI_FEWEST_ROUNDS;
        cbi_limit_add(&player->limits.items[i], value,
                      has_model ? -work->steps[place].expected : value, weight, 1);
        if (is_learned) {
            cbi_step_commit(&work->steps[place++]);
            player->outcomes[i].predictor.rounds++;
        }
    }
    cbi_limits_add_reward(&player->limits, feedback->reward);
}

static cb_status teach(cbi_learner *learner, const cbi_feedback *feedback, double *row,
                       outcome_steps *work) {
    const cbi_predictor *predictor = &learner->predictor;
    cbi_player *player = predictor->state;
    cbi_round_queue *queue = &((cbi_trainer *)learner->trainer)->queue;
    cbi_learner reward = cbi_reward_learner(predictor, learner->trainer);
    cbi_feedback inner = row ? inner_round(predictor->space, feedback, NULL, row) : *feedback;
    inner.reward = less_known(feedback->reward, cbi_round_known_reward(feedback->round));
    cbi_step step;
    cb_status status = cbi_step_prepare(&step, &reward, &inner);
    status = status == CB_OK ? prepare_outcomes(player, &inner, work) : status;
    if (status == CB_OK) {
        cbi_step_commit(&step);
        settle_outcomes(player, feedback, work);
        if (queue->most_rounds > 0) {
            cbi_round_queue_commit(queue);
        }
    }
    cbi_step_release(&step);
    for (size_t place = 0; place < work->count; place++) {
        cbi_step_release(&work->steps[place]);
    }
    return status;
}

cb_status cbi_player_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    const cb_space *space = learner->predictor.space;
    const cbi_round *round = feedback->round;
    cbi_player *player = learner->predictor.state;
    cbi_trainer *trainer = learner->trainer;
    double safety = cbi_option_real(learner->predictor.options, CBI_OPT_SAFETY);
    CBI_TRY(cbi_limits_check(&player->limits, round->outcomes));
    CBI_TRY(cbi_limits_check(&player->limits, round->known));
    cbi_guarded_round guarded = {.reward = NAN};
    CBI_TRY(round->baseline && safety < 1 ? weigh_baseline(learner, feedback, &guarded) : CB_OK);
    CBI_TRY(trainer->queue.most_rounds > 0 ? cbi_round_queue_stage(&trainer->queue, feedback)
                                           : CB_OK);
    CBI_TRY(space->knobs ? cbi_leaders_reserve(&player->leaders, space) : CB_OK);
    outcome_steps work;
    work.count = 0;
    double *row = NULL;
    if (space->knobs || player->limits.count > 0) {
        cbi_scratch *second = cbi_scratch_second(&trainer->scratch);
        size_t steps = cbi_values_for(player->limits.count, sizeof(cbi_step));
        cbi_arena arena;
        CBI_TRY(second ? cbi_arena_open(second, steps + cbi_padded(row_room(space)), &arena)
                       : CB_ERROR_MEMORY);
        work.steps = (void *)cbi_arena_take(&arena, steps);
        row = cbi_arena_take(&arena, row_room(space));
    }
    CBI_TRY(teach(learner, feedback, row, &work));
    if (!isnan(guarded.reward)) {
        cbi_guard_add(&player->guard, safety, guarded);
    }
    if (space->knobs &&
        (round->trace_kind != CBI_TRACE_ENGINE || round->trace[0] != CBI_FROM_DETOUR)) {
        cbi_leaders_add(&player->leaders, space, feedback->context + space->shape.context_dim);
    }
    return CB_OK;
}
