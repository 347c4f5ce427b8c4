/* The public calls that start an evaluation: each checks its input and picks a target. */
#include "evaluate/constants.h"
#include "evaluate/densities.h"
#include "evaluate/judge.h"
#include "evaluate/lift.h"

/* How each kind of target plays in one kind of log. */
typedef struct targets {
    cbi_consider *greedy, *exploring, *uniform, *baseline;
} targets;

static targets targets_of(const cb_log *log) {
    if (log->shape.kind == CB_SPACE_KNOBS) {
        return (targets){cbi_consider_best_setting, cbi_consider_drawn_setting,
                         cbi_consider_uniform_setting, cbi_consider_baseline_setting};
    }
    if (cbi_log_is_continuous(log)) {
        return (targets){cbi_consider_smoothed, cbi_consider_density, cbi_consider_uniform_box,
                         cbi_consider_baseline_action};
    }
    return (targets){cbi_consider_greedy, cbi_consider_exploring, cbi_consider_uniform_arms,
                     cbi_consider_baseline};
}

static cb_status check_log(const cb_log *log, cb_evaluation **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(log);
    if (log->size == 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the log is empty; it must hold at least one round");
    }
    return CB_OK;
}

/* The judge's draws, and those of a replay, follow the policy's seed but are not its own: the
 * logger may have had the same. */
static cb_status begin(cbi_judge *self, const cb_log *log, const cb_policy *policy,
                       cb_evaluation **out) {
    CBI_TRY(check_log(log, out));
    CBI_REQUIRE(policy);
    uint64_t seed = 0;
    CBI_TRY(cb_policy_get_integer(policy, "seed", &seed));
    *self = (cbi_judge){.log = log, .space = cb_policy_space(policy), .policy = policy};
    self->random.state = cbi_random_mix(~seed);
    return cbi_shape_check(&log->shape, "log", &self->space->shape, "policy");
}

cb_status cb_evaluate_policy(const cb_log *log, const cb_policy *policy, cb_target target,
                             cb_evaluation **out) {
    cbi_judge self;
    CBI_TRY(begin(&self, log, policy, out));
    switch (target) {
    case CB_TARGET_GREEDY:
        self.consider = targets_of(log).greedy;
        self.smoothing = CBI_USUAL_SMOOTHING;
        return cbi_judge_run(&self, out);
    case CB_TARGET_EXPLORING:
        self.consider = targets_of(log).exploring;
        return cbi_judge_run(&self, out);
    case CB_TARGET_LEARNING:
        if (cbi_log_is_continuous(log)) {
            return CBI_FAIL(
                CB_ERROR_UNSUPPORTED,
                "replay is unsupported for continuous actions, where no logged action "
                "is the policy's own; train on a part of the log and judge on the rest");
        }
        self.walk = cbi_judge_by_rejection;
        return cbi_judge_run(&self, out);
    }
    return CBI_FAIL(CB_ERROR_ARGUMENT, "target is %d; it must be greedy, exploring or learning",
                    (int)target);
}

cb_status cb_evaluate_smoothed(const cb_log *log, const cb_policy *policy, double share,
                               cb_evaluation **out) {
    cbi_judge self;
    CBI_TRY(begin(&self, log, policy, out));
    if (!cbi_log_is_continuous(log)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "smoothing is unsupported for discrete actions; use cb_evaluate_policy");
    }
    if (!(share >= 1e-6 && share <= 1)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "share is %g; it must be from 1e-6 to 1", share);
    }
    self.consider = cbi_consider_smoothed;
    self.smoothing = share;
    return cbi_judge_run(&self, out);
}

static cb_status check_space(const cb_log *log, const cb_space *space, cb_evaluation **out) {
    CBI_TRY(check_log(log, out));
    CBI_REQUIRE(space);
    return cbi_shape_check(&log->shape, "log", &space->shape, "space");
}

cb_status cb_evaluate_uniform(const cb_log *log, const cb_space *space, cb_evaluation **out) {
    CBI_TRY(check_space(log, space, out));
    cbi_judge self = {.log = log, .space = space, .consider = targets_of(log).uniform};
    if (!cbi_space_is_bounded(space)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "uniform play is unsupported in a box with an infinite bound");
    }
    return cbi_judge_run(&self, out);
}

static cb_status consider_given(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    round->target = self->probabilities[index];
    return CB_OK;
}

cb_status cb_evaluate_probabilities(const cb_log *log, const double *probabilities, size_t count,
                                    cb_evaluation **out) {
    CBI_TRY(check_log(log, out));
    CBI_TRY(cbi_check_dim("count", count, log->size));
    CBI_TRY(cbi_check_values("probabilities", probabilities, count));
    for (size_t i = 0; i < count; i++) {
        bool is_density = log->entries[i].round.probability_kind == CB_PROBABILITY_DENSITY;
        if (probabilities[i] < 0 || (!is_density && probabilities[i] > 1)) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "probabilities[%zu] is %g; it must be %s", i,
                            probabilities[i], is_density ? "at least 0" : "from 0 to 1");
        }
    }
    cbi_judge self = {.log = log, .probabilities = probabilities, .consider = consider_given};
    return cbi_judge_run(&self, out);
}

cb_status cb_evaluate_baseline(const cb_log *log, const cb_space *space, cb_evaluation **out) {
    CBI_TRY(check_space(log, space, out));
    cbi_judge self = {.log = log, .space = space, .smoothing = CBI_USUAL_SMOOTHING};
    self.consider = targets_of(log).baseline;
    for (size_t i = 0; i < log->size; i++) {
        if (!log->entries[i].round.baseline) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "round %zu of the log has no baseline; give each round one with "
                            "cb_decision_offer_baseline",
                            i);
        }
        self.plays_holdout |= log->entries[i].round.is_held_out;
    }
    return cbi_judge_run(&self, out);
}

cb_status cb_evaluate_arm(const cb_log *log, const cb_space *space, size_t arm,
                          cb_evaluation **out) {
    CBI_TRY(check_space(log, space, out));
    if (arm >= space->arm_count || cb_space_is_retired(space, arm)) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "arm is %zu, but the space has %zu arms%s", arm,
                        space->arm_count,
                        arm < space->arm_count ? ", and that one is retired" : "");
    }
    for (size_t i = 0; i < log->size; i++) {
        if (cbi_log_position(log, i) > 0) {
            return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                            "a fixed arm is unsupported for a log of slates, which it cannot fill");
        }
    }
    cbi_judge self = {.log = log, .space = space, .arm = arm, .consider = cbi_consider_arm};
    return cbi_judge_run(&self, out);
}

static cb_status consider_logger(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    (void)self;
    (void)index;
    round->target = round->logger = 1;
    return CB_OK;
}

cb_status cb_evaluate_logger(const cb_log *log, cb_evaluation **out) {
    CBI_TRY(check_log(log, out));
    cbi_judge self = {.log = log, .is_logger = true, .consider = consider_logger};
    return cbi_judge_run(&self, out);
}

cb_status cb_evaluate_lift(const cb_log *log, double confidence, double *value, double *lower,
                           double *upper) {
    CBI_REQUIRE(log);
    CBI_TRY(cbi_check_confidence(confidence));
    cbi_lift lift = {0};
    for (size_t i = 0; i < log->size; i++) {
        cbi_lift_add(&lift, &log->entries[i].round, log->entries[i].reward);
    }
    if (lift.seen == 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "no round of the log was part of an experiment; serve with option holdout "
                        "and cb_decision_offer_baseline, or see cb_decision_set_holdout");
    }
    cbi_give_estimate(cbi_lift_value(&lift), cbi_lift_interval(&lift, confidence, 0), value, lower,
                      upper);
    return CB_OK;
}
