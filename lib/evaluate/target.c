/* The public calls that start an evaluation: each checks its input and picks a target. */
#include "evaluate/constants.h"
#include "evaluate/densities.h"
#include "evaluate/judge.h"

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
    bool is_continuous = cbi_is_continuous(&log->shape);
    switch (target) {
    case CB_TARGET_GREEDY:
        self.consider = is_continuous ? cbi_consider_smoothed : cbi_consider_greedy;
        self.smoothing = CBI_USUAL_SMOOTHING;
        return cbi_judge_run(&self, out);
    case CB_TARGET_EXPLORING:
        self.consider = is_continuous ? cbi_consider_density : cbi_consider_exploring;
        return cbi_judge_run(&self, out);
    case CB_TARGET_LEARNING:
        if (is_continuous) {
            return CBI_FAIL(
                CB_ERROR_UNSUPPORTED,
                "replay is unsupported for continuous actions, where no logged action "
                "is the policy's own; train on a part of the log and judge on the rest");
        }
        return cbi_judge_run(&self, out);
    }
    return CBI_FAIL(CB_ERROR_ARGUMENT, "target is %d; it must be greedy, exploring or learning",
                    (int)target);
}

cb_status cb_evaluate_smoothed(const cb_log *log, const cb_policy *policy, double share,
                               cb_evaluation **out) {
    cbi_judge self;
    CBI_TRY(begin(&self, log, policy, out));
    if (!cbi_is_continuous(&log->shape)) {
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

cb_status cb_evaluate_uniform(const cb_log *log, const cb_space *space, cb_evaluation **out) {
    CBI_TRY(check_log(log, out));
    CBI_REQUIRE(space);
    CBI_TRY(cbi_shape_check(&log->shape, "log", &space->shape, "space"));
    cbi_judge self = {.log = log, .space = space, .consider = cbi_consider_uniform_arms};
    if (cbi_is_continuous(&space->shape)) {
        if (!cbi_space_is_bounded(space)) {
            return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                            "uniform play is unsupported in a box with an infinite bound");
        }
        self.consider = cbi_consider_uniform_box;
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
