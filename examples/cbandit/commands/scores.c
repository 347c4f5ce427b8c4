#include "commands/scores.h"

#include <math.h>

enum { STEPS_A_SIDE = 10 };

scored_action action_chosen(const cb_decision *decision) {
    size_t arm = cb_decision_arm(decision);
    return (scored_action){.arm = arm,
                           .value = arm == SIZE_MAX ? cb_decision_action(decision)[0] : NAN,
                           .chosen = true};
}

static void add_steps(GArray *actions, const cb_space *space, size_t side) {
    double low = cb_space_lower(space)[side];
    double high = cb_space_upper(space)[side];
    for (int step = 0; isfinite(high - low) && step <= STEPS_A_SIDE; step++) {
        const scored_action action = {
            SIZE_MAX, side, .value = fmin(low + (high - low) * step / STEPS_A_SIDE, high)};
        g_array_append_val(actions, action);
    }
}

GArray *actions_on_offer(const log_file *log, const cb_decision *chosen) {
    const cb_space *space = cb_policy_space(log->learner->policy);
    const logged_round *round = &log->round;
    GArray *actions = g_array_new(FALSE, FALSE, sizeof(scored_action));
    if (space_is_continuous(space)) {
        const scored_action action = action_chosen(chosen);
        g_array_append_val(actions, action);
        for (size_t side = 0; side < cb_space_action_dim(space); side++) {
            add_steps(actions, space, side);
        }
        return actions;
    }
    size_t count = round->arms->len ? round->arms->len
                                    : MAX(round->candidate_count, cb_space_arm_count(space));
    for (size_t i = 0; i < count; i++) {
        size_t arm = round->arms->len ? g_array_index(round->arms, size_t, i) : i;
        const scored_action action = {.arm = arm, .chosen = arm == cb_decision_arm(chosen)};
        if (!cb_space_is_retired(space, arm)) {
            g_array_append_val(actions, action);
        }
    }
    return actions;
}

void action_predict(scored_action *action, const log_file *log, cb_decision *decision) {
    action->reward = action->width = NAN;
    cb_status status =
        cb_policy_predict(log->learner->policy, decision, &action->reward, &action->width);
    must_at(log, status == CB_ERROR_UNSUPPORTED ? CB_OK : status);
}

void action_score(scored_action *action, const log_file *log, const cb_decision *chosen,
                  cb_decision *trial) {
    const model *scorer = log->learner;
    const double *context = log->round.context;
    size_t context_dim = encoding_dim(&scorer->columns);
    if (action->arm != SIZE_MAX) {
        must_at(log, cb_decision_set_arm(trial, context, context_dim, action->arm));
    } else {
        size_t sides = actions_sides(&scorer->actions);
        g_autofree double *values = g_memdup2(cb_decision_action(chosen), sides * sizeof *values);
        values[action->side] = action->value;
        must_at(log, cb_decision_set_action(trial, context, context_dim, values, sides));
    }
    action_predict(action, log, trial);
}

const char *action_name(const scored_action *action, const log_file *log) {
    const action_set *actions = &log->learner->actions;
    if (actions->candidates) {
        return g_ptr_array_index(log->round.cells, action->arm * (1 + log->rules->kept.count));
    }
    return actions->labels ? vocabulary_word(actions->labels, action->arm) : NULL;
}
