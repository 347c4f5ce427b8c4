/* The targets that choose among arms or candidates. Each fills a slate from the top, with what is
 * left of the offer. */
#include "evaluate/judge.h"

/* The target's next choice among the candidates. */
typedef cb_status pick(cbi_judge *self, size_t *arm);

static cb_status pick_best(cbi_judge *self, size_t *arm) {
    cbi_candidates *left = &self->candidates;
    CBI_TRY(cb_policy_exploit(self->policy, left->context, left->context_dim, left->decision));
    *arm = cb_decision_arm(left->decision);
    return CB_OK;
}

static cb_status pick_as_learner(cbi_judge *self, size_t *arm) {
    cbi_candidates *left = &self->candidates;
    CBI_TRY(cb_policy_choose(self->learner, left->context, left->context_dim, left->decision));
    *arm = cb_decision_arm(left->decision);
    return CB_OK;
}

static cb_status find_distribution(cbi_judge *self) {
    cbi_candidates *left = &self->candidates;
    CBI_TRY(cbi_array_reserve(&self->distribution, left->offer.arm_count));
    return cb_policy_distribution(self->policy, left->context, left->context_dim, left->decision,
                                  self->distribution.data, left->offer.arm_count);
}

static cb_status pick_by_distribution(cbi_judge *self, size_t *arm) {
    CBI_TRY(find_distribution(self));
    const cbi_offer *offer = &self->candidates.offer;
    double draw = cbi_random_uniform(&self->random);
    for (size_t i = 0; i < offer->count && draw >= 0; i++) {
        *arm = cbi_offer_arm(offer, i);
        draw -= self->distribution.data[*arm];
    }
    return CB_OK;
}

/* Opens the round and takes away what stands above it: the logged items where the probabilities are
 * conditional on those, and else the target's own. One draw of these is enough, as a weight is
 * linear in the target's probability. With no `choose` they stay. */
static cb_status open_position(cbi_judge *self, size_t index, pick *choose) {
    cbi_candidates *left = &self->candidates;
    CBI_TRY(cbi_candidates_open(left, index));
    size_t position = cbi_log_position(self->log, index);
    if (position >= left->offer.count) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "round %zu of the log has position %zu, the top being 0, but the target "
                        "has only %zu candidates there",
                        index, position, left->offer.count);
    }
    for (size_t above = position; above > 0 && (self->is_conditional || choose); above--) {
        size_t arm = self->is_conditional ? self->log->entries[index - above].round.arm : 0;
        CBI_TRY(self->is_conditional ? CB_OK : choose(self, &arm));
        CBI_TRY(cbi_candidates_remove(left, arm));
    }
    return CB_OK;
}

cb_status cbi_consider_uniform_arms(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(open_position(self, index, NULL));
    double share = 1 / (double)self->candidates.offer.count;
    round->target = self->candidates.logged_arm == SIZE_MAX ? 0 : share;
    return cbi_mean_over_offer(self, index, NULL, &round->target_mean);
}

cb_status cbi_consider_exploring(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(open_position(self, index, pick_by_distribution));
    CBI_TRY(find_distribution(self));
    const cbi_candidates *left = &self->candidates;
    const double *chances = self->distribution.data;
    round->target = left->logged_arm == SIZE_MAX ? 0 : chances[left->logged_arm];
    return cbi_mean_over_offer(self, index, chances, &round->target_mean);
}

static cb_status consider_choice(cbi_judge *self, size_t index, cbi_weighted_round *round,
                                 pick *choose) {
    size_t arm = 0;
    CBI_TRY(open_position(self, index, choose));
    CBI_TRY(choose(self, &arm));
    round->target = arm == self->candidates.logged_arm;
    return cbi_reward_of_arm(&self->model, index, arm, self->candidates.offer.fixed,
                             &round->target_mean);
}

cb_status cbi_consider_greedy(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    return consider_choice(self, index, round, pick_best);
}

cb_status cbi_consider_learner(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(consider_choice(self, index, round, pick_as_learner));
    return cb_decision_set_position(self->candidates.decision, cbi_log_position(self->log, index));
}

cb_status cbi_consider_arm(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(cbi_candidates_open(&self->candidates, index));
    round->target = self->candidates.offer.fixed && self->arm == self->candidates.logged_arm;
    return cbi_reward_of_arm(&self->model, index, self->arm, true, &round->target_mean);
}

/* Each round of a slate has its own baseline, whatever stands above it. */
cb_status cbi_consider_baseline(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(cbi_candidates_open(&self->candidates, index));
    const cbi_round *logged = &self->log->entries[index].round;
    size_t arm = cbi_baseline_arm(logged->baseline);
    if (arm == SIZE_MAX) {
        size_t candidate = cbi_offer_find_baseline(&self->candidates.offer, logged->baseline);
        arm = candidate == SIZE_MAX ? SIZE_MAX : cbi_offer_arm(&self->candidates.offer, candidate);
    }
    round->target = arm == logged->arm;
    return cbi_reward_of_arm(&self->model, index, arm, self->candidates.offer.fixed,
                             &round->target_mean);
}
