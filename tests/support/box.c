#include "support/box.h"

#include <stdlib.h>

cb_space *make_box(size_t context_dim, size_t action_dim, double lower, double upper) {
    double lowers[MOST_SIDES], uppers[MOST_SIDES];
    assert_in_range(action_dim, 1, MOST_SIDES);
    for (size_t i = 0; i < MOST_SIDES; i++) {
        lowers[i] = lower;
        uppers[i] = upper;
    }
    cb_space *box = NULL;
    assert_ok(cb_space_create_box(context_dim, action_dim, lowers, uppers, &box));
    return box;
}

tracking make_tracking(double (*target)(const double *context), uint64_t seed) {
    return (tracking){.target = target, .unit = 1, .random = make_random(seed)};
}

double cubic(const double *context) {
    return 2 * pow(context[0], 3) - context[0];
}

double tracking_draw(tracking *task, size_t context_dim, double *context) {
    assert_in_range(context_dim, 0, MOST_SIDES);
    for (size_t i = 0; i < context_dim; i++) {
        context[i] = 2 * cbi_random_uniform(&task->random) - 1;
    }
    double target = task->target(context);
    if (task->disguise) {
        task->disguise(context, task->round);
    }
    task->round++;
    return target;
}

static double squared_error(const cb_policy *policy, const double *action, double target) {
    size_t sides = cb_space_action_dim(cb_policy_space(policy));
    double total = 0;
    for (size_t j = 0; j < sides; j++) {
        total += (action[j] - target) * (action[j] - target);
    }
    return total / (double)sides;
}

double tracking_reward(tracking *task, const cb_policy *policy, const double *action,
                       double target) {
    double error = squared_error(policy, action, target);
    double noise = task->noise * cbi_random_normal(&task->random);
    return task->offset + task->unit * (noise - (task->absolute ? sqrt(error) : error));
}

double tracking_choose(tracking *task, cb_policy *policy, cb_decision *decision) {
    size_t dim = cb_space_context_dim(cb_policy_space(policy));
    double context[MOST_SIDES], target = tracking_draw(task, dim, context);
    assert_ok(cb_policy_choose(policy, context, dim, decision));
    return tracking_reward(task, policy, cb_decision_action(decision), target);
}

double tracking_play(tracking *task, cb_policy *policy, size_t rounds, size_t delay) {
    struct {
        cb_decision *decision;
        double reward;
    } waiting[128] = {0};
    size_t slots = delay + 1;
    assert_in_range(slots, 1, COUNT(waiting));
    for (size_t i = 0; i < slots; i++) {
        waiting[i].decision = make_decision(policy);
    }
    double total = 0;
    for (size_t round = 0, oldest = 0; round < rounds + delay; round++) {
        size_t slot = oldest;
        oldest = slot < delay ? slot + 1 : 0;
        if (round < rounds) {
            total += waiting[slot].reward = tracking_choose(task, policy, waiting[slot].decision);
        }
        if (round >= delay) {
            assert_ok(cb_policy_learn(policy, waiting[oldest].decision, waiting[oldest].reward));
        }
    }
    for (size_t i = 0; i < slots; i++) {
        cb_decision_destroy(waiting[i].decision);
    }
    return total / (double)rounds;
}

double tracking_loss(tracking task, const cb_policy *policy) {
    enum { CONTEXTS = 300 };
    size_t dim = cb_space_context_dim(cb_policy_space(policy));
    cb_decision *decision = make_decision(policy);
    double total = 0;
    for (int i = 0; i < CONTEXTS; i++) {
        double context[MOST_SIDES], target = tracking_draw(&task, dim, context);
        assert_ok(cb_policy_exploit(policy, context, dim, decision));
        total += squared_error(policy, cb_decision_action(decision), target);
    }
    cb_decision_destroy(decision);
    return total / CONTEXTS;
}

double exploit_at(const cb_policy *policy, const double *context) {
    cb_decision *decision = make_decision(policy);
    size_t dim = cb_space_context_dim(cb_policy_space(policy));
    assert_ok(cb_policy_exploit(policy, context, dim, decision));
    double action = cb_decision_action(decision)[0];
    cb_decision_destroy(decision);
    return action;
}

cb_policy *through_bytes(const cb_policy *policy) {
    size_t size = 0;
    assert_ok(cb_policy_save(policy, NULL, 0, &size));
    void *bytes = malloc(size);
    assert_ok(cb_policy_save(policy, bytes, size, &size));
    cb_policy *copy = NULL;
    assert_ok(cb_policy_load(bytes, size, &copy));
    free(bytes);
    return copy;
}
