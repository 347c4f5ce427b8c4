/* In a slate whose probabilities are conditional, a round's weight is the product of the ratios
 * down to its position (McInerney et al., 2020), since the target would show it only after showing
 * the same items above. Marginal probabilities need no product (Li et al., 2018). */
#include "evaluate/judge.h"

#include <math.h>
#include <stdlib.h>

#include "evaluate/densities.h"
#include "evaluate/propensity.h"

/* Every round below the top directly follows the one above it. */
static bool holds_whole_slates(const cb_log *log) {
    for (size_t i = 0; i < log->size; i++) {
        size_t position = cbi_log_position(log, i);
        if (position > 0 && (i == 0 || cbi_log_position(log, i - 1) + 1 != position)) {
            return false;
        }
    }
    return true;
}

static double payoff_of(const cb_log *log, size_t index) {
    if (log->shape.kind != CB_SPACE_PRICE) {
        return NAN;
    }
    const double *action = cbi_log_values(log, index) + log->shape.context_dim,
                 *payoff = action + 1;
    return payoff[CBI_PAYOFF_OFFSET] + payoff[CBI_PAYOFF_SLOPE] * *action;
}

/* Among densities, the rule's action has a chance of its own, and no target but the rule plays it.
 */
static bool is_held_out_point(const cb_log *log, size_t index) {
    return cbi_log_is_continuous(log) && log->entries[index].round.is_held_out;
}

static cb_status read_rounds(cbi_judge *self) {
    const cb_log *log = self->log;
    bool is_whole = holds_whole_slates(log);
    size_t below_top = 0, conditional = 0, unknown = 0, first_unknown = 0;
    for (size_t i = 0; i < log->size; i++) {
        const cbi_log_entry *entry = &log->entries[i];
        cb_probability_kind kind = entry->round.probability_kind;
        bool is_below = cbi_log_position(log, i) > 0;
        self->rounds[i] = (cbi_weighted_round){.logger = entry->round.probability,
                                               .reward = entry->reward,
                                               .payoff = payoff_of(log, i),
                                               .copies = cbi_round_weight(&entry->round),
                                               .is_density = kind == CB_PROBABILITY_DENSITY ||
                                                             is_held_out_point(log, i),
                                               .continues_slate = is_whole && is_below};
        below_top += is_below;
        conditional +=
            is_below && (kind == CB_PROBABILITY_EXACT || kind == CB_PROBABILITY_ESTIMATED);
        if (kind == CB_PROBABILITY_NONE && unknown++ == 0) {
            first_unknown = i;
        }
    }
    if (self->is_logger) {
        return CB_OK;
    }
    if (unknown == log->size && self->candidates.decision && cbi_has_arms(&log->shape)) {
        cbi_warn(&self->findings,
                 "the log has no probabilities, so they are estimated from its contexts: this "
                 "assumes that the logger saw nothing else that bears on the reward (no hidden "
                 "confounding), and the intervals do not allow for it");
        return cbi_estimate_probabilities(&self->candidates, self->rounds);
    }
    if (unknown > 0 && cbi_log_is_continuous(log)) {
        return CBI_FAIL(
            CB_ERROR_ARGUMENT,
            "round %zu of the log has no probability, and densities are not estimated; "
            "give it one with cb_decision_set_probability, or log with explore=squarecb",
            first_unknown);
    }
    if (unknown > 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "round %zu of the log has no probability; give it one with "
                        "cb_decision_set_probability. They are estimated only where no round has "
                        "one, among arms or candidates, and the target is a policy or uniform play",
                        first_unknown);
    }
    self->is_conditional = is_whole && conditional > 0 && conditional == below_top;
    if (conditional > 0 && !self->is_conditional) {
        cbi_warn(&self->findings,
                 "the log does not hold whole slates in order, so each probability is taken as "
                 "that of its action at its position, whatever stood above");
    }
    for (size_t i = 1; i < log->size && self->is_conditional; i++) {
        self->rounds[i].logger *= self->rounds[i].continues_slate ? self->rounds[i - 1].logger : 1;
    }
    return CB_OK;
}

/* What the target would show here after other items is not known, so both means are those of
 * uniform play, which no logged action bears on. */
static cb_status consider_below_top(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    double above = self->rounds[index - 1].target;
    CBI_TRY(above > 0 ? self->consider(self, index, round) : CB_OK);
    round->target *= above;
    if (self->model.actions && !cbi_log_is_continuous(self->log)) {
        CBI_TRY(cbi_candidates_open(&self->candidates, index));
        CBI_TRY(cbi_mean_over_offer(self, index, NULL, &round->target_mean));
    }
    round->logged_mean = round->target_mean;
    return CB_OK;
}

static cb_status consider_round(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    bool sees_actions = self->model.actions != NULL;
    if (self->is_logger) {
        return self->consider(self, index, round);
    }
    if (!sees_actions) {
        CBI_TRY(cbi_reward_of_logged(&self->model, index, &round->target_mean));
        round->logged_mean = round->target_mean;
    }
    if (is_held_out_point(self->log, index)) {
        CBI_TRY(sees_actions ? self->consider(self, index, round) : CB_OK);
        round->target = self->plays_holdout;
        return CB_OK;
    }
    if (self->is_conditional && round->continues_slate) {
        return consider_below_top(self, index, round);
    }
    CBI_TRY(self->consider(self, index, round));
    return sees_actions && round->target > 0
               ? cbi_reward_of_logged(&self->model, index, &round->logged_mean)
               : CB_OK;
}

static cb_status weigh_round(cbi_judge *self, size_t index) {
    cbi_weighted_round *round = &self->rounds[index];
    round->target = 0;
    CBI_TRY(consider_round(self, index, round));
    round->weight = round->target > 0 ? round->target / round->logger : 0;
    if (!(round->weight <= CB_MAX_MAGNITUDE)) {
        return CBI_FAIL(CB_ERROR_LIMIT,
                        "round %zu of the log has probability %g and so weight %g; a weight "
                        "must be at most %g",
                        index, round->logger, round->weight, CB_MAX_MAGNITUDE);
    }
    return CB_OK;
}

cb_status cbi_judge_walk(cbi_judge *self, size_t start) {
    for (size_t i = 0; i < self->log->size; i++) {
        CBI_TRY(weigh_round(self, (start + i) % self->log->size));
    }
    return CB_OK;
}

/* A chance and a density are judged by different targets. */
static cb_status check_ladders(const cb_log *log) {
    for (size_t i = 1; i < log->size; i++) {
        if (cbi_is_ladder(log->entries[i].round.offer) !=
            cbi_is_ladder(log->entries[0].round.offer)) {
            return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                            "of rounds 0 and %zu of the log only one had a ladder, which is "
                            "unsupported; judge those with a ladder and those without apart",
                            i);
        }
    }
    return CB_OK;
}

/* The reward model may see actions only where it can be averaged over the target's. A target that
 * gives no more than its probability of the logged action does not allow that. */
static bool can_average_actions(const cbi_judge *self) {
    if (!self->space || self->space->knobs) {
        return false;
    }
    return !cbi_log_is_continuous(self->log) ||
           (self->consider != cbi_consider_density && !self->plays_holdout);
}

static cb_status weigh_rounds(cbi_judge *self) {
    const cb_log *log = self->log;
    if (self->space) {
        CBI_TRY(check_ladders(log));
        CBI_TRY(cbi_candidates_init(&self->candidates, log, self->space));
        self->candidates.policy = self->policy;
    }
    CBI_TRY(read_rounds(self));
    if (cbi_log_is_continuous(log) && !self->is_logger) {
        CBI_TRY(cbi_check_densities(log, &self->findings));
    }
    if (!self->is_logger) {
        CBI_TRY(cbi_reward_model_fit(&self->model, log, self->rounds,
                                     can_average_actions(self) ? self->space : NULL));
    }
    return self->walk ? self->walk(self) : cbi_judge_walk(self, 0);
}

cb_status cbi_judge_run(cbi_judge *self, cb_evaluation **out) {
    self->rounds = cbi_allocate(self->log->size, sizeof *self->rounds);
    cb_status status = self->rounds ? weigh_rounds(self) : CB_ERROR_MEMORY;
    if (status == CB_OK) {
        status = cbi_evaluation_create(self->rounds, self->log->size, &self->findings, out);
    }
    cbi_reward_model_release(&self->model);
    cbi_candidates_release(&self->candidates);
    cbi_array_release(&self->distribution);
    cbi_array_release(&self->range);
    free(status == CB_OK ? NULL : self->rounds);
    return status;
}
