/* The targets: what each would have done in a logged round. */
#include <stdlib.h>

#include "evaluate/evaluation.h"
#include "evaluate/reward_model.h"

typedef struct judge judge;

/* What the target makes of one round. */
typedef struct verdict {
    double probability; /* of the logged action */
    double mean;        /* the reward model over the target's actions; at first its shared mean */
} verdict;

struct judge {
    const cb_log *log;
    cb_status (*consider)(judge *self, size_t index, verdict *out);
    cbi_reward_model model;

    /* Each kind of target uses those that it needs. */
    const cb_space *space;
    const double *probabilities;
    const cb_policy *policy;
    cb_decision *decision;
    double *distribution;
};

static cb_status consider_given(judge *self, size_t index, verdict *out) {
    out->probability = self->probabilities[index];
    return CB_OK;
}

static cb_status consider_uniform_arms(judge *self, size_t index, verdict *out) {
    size_t arm = self->log->entries[index].round.arm;
    bool is_live = arm < self->model.arm_count && !cb_space_is_retired(self->space, arm);
    out->probability = is_live ? 1 / (double)self->space->live_count : 0;
    out->mean = cbi_reward_model_blend_mean(&self->model);
    return CB_OK;
}

static cb_status consider_uniform_box(judge *self, size_t index, verdict *out) {
    if (self->log->entries[index].round.probability_kind != CB_PROBABILITY_DENSITY) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "uniform play over a box is unsupported for round %zu of the log, which "
                        "holds the chance of a single action; it needs a density",
                        index);
    }
    const cb_space *box = self->space;
    const double *action = cbi_log_values(self->log, index) + box->shape.context_dim;
    out->probability = 1;
    for (size_t i = 0; i < box->shape.action_dim; i++) {
        bool is_inside = action[i] >= box->lower[i] && action[i] <= box->upper[i];
        out->probability *= is_inside ? 1 / (box->upper[i] - box->lower[i]) : 0;
    }
    return CB_OK;
}

static cb_status consider_greedy(judge *self, size_t index, verdict *out) {
    CBI_TRY(cb_policy_exploit(self->policy, cbi_log_values(self->log, index),
                              self->log->shape.context_dim, self->decision));
    size_t arm = cb_decision_arm(self->decision);
    out->probability = arm == self->log->entries[index].round.arm ? 1 : 0;
    out->mean = cbi_reward_model_mean(&self->model, arm);
    return CB_OK;
}

static cb_status consider_exploring(judge *self, size_t index, verdict *out) {
    size_t arm_count = self->model.arm_count, logged_arm = self->log->entries[index].round.arm;
    CBI_TRY(cb_policy_distribution(self->policy, cbi_log_values(self->log, index),
                                   self->log->shape.context_dim, self->decision, self->distribution,
                                   arm_count));
    out->probability = logged_arm < arm_count ? self->distribution[logged_arm] : 0;
    out->mean = 0;
    for (size_t arm = 0; arm < arm_count; arm++) {
        if (self->distribution[arm] > 0) {
            out->mean += self->distribution[arm] * cbi_reward_model_mean(&self->model, arm);
        }
    }
    return CB_OK;
}

static cb_status weigh_rounds(judge *self, cbi_weighted_round *rounds) {
    const cb_log *log = self->log;
    size_t arm_count = cb_space_arm_count(self->space);
    CBI_TRY(cbi_reward_model_fit(&self->model, log, arm_count));
    if (arm_count > 0) {
        cbi_reward_model_blend(&self->model, self->space->live, self->space->live_count);
    }
    for (size_t i = 0; i < log->size; i++) {
        const cbi_log_entry *entry = &log->entries[i];
        cbi_reward_model_open(&self->model, log, i);
        verdict target = {.mean = self->model.shared_mean};
        CBI_TRY(self->consider(self, i, &target));
        double weight = target.probability / entry->round.probability;
        if (!(weight <= CB_MAX_MAGNITUDE)) {
            return CBI_FAIL(CB_ERROR_LIMIT,
                            "round %zu of the log has probability %g and so weight %g; a weight "
                            "must be at most %g",
                            i, entry->round.probability, weight, CB_MAX_MAGNITUDE);
        }
        double logged_mean = cbi_reward_model_mean(&self->model, entry->round.arm);
        rounds[i] = (cbi_weighted_round){weight, entry->reward, logged_mean, target.mean};
    }
    return CB_OK;
}

static cb_status evaluate(judge *self, cb_evaluation **out) {
    cbi_weighted_round *rounds = cbi_allocate(self->log->size, sizeof *rounds);
    cb_status status = rounds ? weigh_rounds(self, rounds) : CB_ERROR_MEMORY;
    if (status == CB_OK) {
        status = cbi_evaluation_create(rounds, self->log->size, out);
    }
    cbi_reward_model_release(&self->model);
    free(rounds);
    return status;
}

static cb_status check_log(const cb_log *log, cb_evaluation **out) {
    CBI_REQUIRE(out);
    *out = NULL;
    CBI_REQUIRE(log);
    if (log->size == 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the log is empty; it must hold at least one round");
    }
    for (size_t i = 0; i < log->size; i++) {
        if (log->entries[i].round.probability_kind == CB_PROBABILITY_NONE) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "round %zu of the log has no probability; give it one with "
                            "cb_decision_set_probability",
                            i);
        }
    }
    return CB_OK;
}

static bool is_same_point(const double *left, const double *right, size_t dim) {
    for (size_t i = 0; i < dim; i++) {
        if (left[i] != right[i]) {
            return false;
        }
    }
    return true;
}

/* The log's arm numbers mean the same in the target's space. */
static cb_status check_arms(const cb_log *log, const cb_space *space) {
    if (space->live_count == 0) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "a target with no fixed arm to play is unsupported; for a box or for "
                        "candidates given with each call, use cb_evaluate_probabilities");
    }
    for (size_t i = 0; i < log->size; i++) {
        const cbi_round *round = &log->entries[i].round;
        if (!round->fixed_arm) {
            return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                            "round %zu of the log played none of the fixed arms, which is "
                            "unsupported for this target; use cb_evaluate_probabilities",
                            i);
        }
        const double *point = cb_space_point(space, round->arm);
        const double *action = cbi_log_values(log, i) + log->shape.context_dim;
        if (point && !is_same_point(point, action, log->shape.action_dim)) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "arm %zu has other coordinates in round %zu of the log than in the "
                            "target's space; they must be equal",
                            round->arm, i);
        }
    }
    return CB_OK;
}

cb_status cb_evaluate_policy(const cb_log *log, const cb_policy *policy, cb_target target,
                             cb_evaluation **out) {
    CBI_TRY(check_log(log, out));
    CBI_REQUIRE(policy);
    if ((unsigned)target > CB_TARGET_EXPLORING) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "target is %d; it must be greedy or exploring",
                        (int)target);
    }
    const cb_space *space = cb_policy_space(policy);
    CBI_TRY(cbi_shape_check(&log->shape, "log", &space->shape, "policy"));
    CBI_TRY(check_arms(log, space));

    judge self = {.log = log, .space = space, .policy = policy};
    self.consider = target == CB_TARGET_GREEDY ? consider_greedy : consider_exploring;
    CBI_TRY(cb_decision_create(space, &self.decision));
    self.distribution = cbi_allocate(cb_space_arm_count(space), sizeof *self.distribution);
    cb_status status = self.distribution ? evaluate(&self, out) : CB_ERROR_MEMORY;
    free(self.distribution);
    cb_decision_destroy(self.decision);
    return status;
}

cb_status cb_evaluate_uniform(const cb_log *log, const cb_space *space, cb_evaluation **out) {
    CBI_TRY(check_log(log, out));
    CBI_REQUIRE(space);
    CBI_TRY(cbi_shape_check(&log->shape, "log", &space->shape, "space"));
    judge self = {.log = log, .space = space, .consider = consider_uniform_box};
    if (space->shape.kind != CB_SPACE_BOX) {
        CBI_TRY(check_arms(log, space));
        self.consider = consider_uniform_arms;
    } else if (!cbi_space_is_bounded(space)) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "uniform play is unsupported in a box with an infinite bound");
    }
    return evaluate(&self, out);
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
    judge self = {.log = log, .probabilities = probabilities, .consider = consider_given};
    return evaluate(&self, out);
}
