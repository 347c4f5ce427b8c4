/* Replay of a policy that learns (Li et al., 2011; Dudik et al., 2012). Every round scores the
 * learner as it then stands. It learns from a round on which it agrees with the log, with a chance
 * of replay_share / p for each round that it stands for. So each round has the same chance whatever
 * was chosen, and those learned are distributed as in live play. */
#include <math.h>
#include <stdlib.h>

#include "core/outcomes.h"
#include "evaluate/constants.h"
#include "evaluate/judge.h"
#include "evaluate/summary.h"
#include "policy/policy.h"

static cb_status find_replay_share(cbi_judge *self) {
    size_t count = self->log->size;
    double *sorted = cbi_allocate(count, sizeof *sorted);
    if (!sorted) {
        return CB_ERROR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        sorted[i] = self->rounds[i].logger / self->rounds[i].copies;
    }
    qsort(sorted, count, sizeof *sorted, cbi_compare_reals);
    self->replay_share = sorted[(size_t)(CBI_REPLAY_RARE_SHARE * (double)count)];
    free(sorted);
    return CB_OK;
}

/* Those of the logged round that the learner has a limit on. */
static cb_status give_outcomes(cbi_judge *self, size_t index) {
    const cbi_named_row *row = NULL;
    for (size_t i = 0; (row = cbi_named_row_at(self->log->entries[index].round.outcomes, i)); i++) {
        if (cbi_has_limit(self->learner, row->name)) {
            CBI_TRY(cb_decision_set_outcome(self->candidates.decision, row->name, row->values[0]));
        }
    }
    return CB_OK;
}

static cb_status consider_and_learn(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(self->space->knobs ? cbi_consider_learner_setting(self, index, round)
                               : cbi_consider_learner(self, index, round));
    if (round->target == 0 ||
        cbi_random_uniform(&self->random) * round->logger >= self->replay_share * round->copies) {
        return CB_OK;
    }
    CBI_TRY(give_outcomes(self, index));
    CBI_TRY(cb_policy_learn(self->learner, self->candidates.decision, round->reward));
    self->findings.rounds_learned++;
    return cb_policy_refit_due(self->learner) ? cb_policy_refit(self->learner) : CB_OK;
}

static cb_status replay_from(cbi_judge *self, size_t start) {
    while (self->rounds[start].continues_slate) {
        start--;
    }
    self->findings.rounds_learned = 0;
    CBI_TRY(cb_policy_clone(self->policy, &self->learner));
    cb_status status = cb_policy_reseed(self->learner, cbi_random_bits(&self->random));
    if (status == CB_OK) {
        status = cbi_judge_walk(self, start);
    }
    cb_policy_destroy(self->learner);
    return status;
}

static double mean_reward(const cbi_judge *self) {
    double sum = 0, weights = 0;
    for (size_t i = 0; i < self->log->size; i++) {
        double weight = self->rounds[i].copies * self->rounds[i].weight;
        sum += weight * self->rounds[i].reward;
        weights += weight;
    }
    return weights > 0 ? sum / weights : 0;
}

/* The replay in the log's own order comes last, and leaves its weights for the estimates. */
cb_status cbi_judge_by_rejection(cbi_judge *self) {
    CBI_TRY(find_replay_share(self));
    self->consider = consider_and_learn;
    double values[CBI_REPLAYS];
    for (size_t run = CBI_REPLAYS; run-- > 0;) {
        CBI_TRY(replay_from(self, run * self->log->size / CBI_REPLAYS));
        values[run] = mean_reward(self);
    }
    cbi_summary runs = cbi_summary_of(values, CBI_REPLAYS, (cbi_interval){values[0], values[0]});
    self->findings.luck = CBI_REPLAY_MARGIN * runs.unit * sqrt(runs.squares / (CBI_REPLAYS - 1));
    if (self->findings.rounds_learned < CBI_SMALLEST_TRUSTED_SIZE) {
        cbi_warn(&self->findings,
                 "the replay learned from only %zu rounds, since the logger's probabilities go "
                 "down to %.2g, so it shows no more than the policy's start",
                 self->findings.rounds_learned, self->replay_share);
    }
    return CB_OK;
}
