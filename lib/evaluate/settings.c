/* The targets that set knobs. A setting has an exact probability, so a target is judged on the
 * rounds where it would have played the very setting that was logged. */
#include <math.h>

#include "evaluate/judge.h"

static const double *logged_setting(const cbi_judge *self, size_t index) {
    return cbi_log_values(self->log, index) + self->log->shape.context_dim;
}

static bool is_logged(const cbi_judge *self, size_t index, const double *setting) {
    return cbi_settings_equal(setting, logged_setting(self, index), self->log->shape.action_dim);
}

/* Whether the target can play the logged setting at all. */
static bool is_offered(const cbi_judge *self, size_t index) {
    const double *setting = logged_setting(self, index);
    return cbi_check_played_setting(self->space->knob_table, setting) == CB_OK &&
           cbi_offer_holds(&self->candidates.offer, self->space, setting);
}

static double count_values(const cbi_knob *knob, double low, double high) {
    double count = knob->levels ? 0 : high - low + 1;
    for (size_t i = 0; knob->levels && i < knob->count; i++) {
        count += knob->levels[i] >= low && knob->levels[i] <= high;
    }
    return count;
}

/* Each knob that applies takes each of its values equally often. */
cb_status cbi_consider_uniform_setting(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(cbi_candidates_open(&self->candidates, index));
    const double *setting = logged_setting(self, index);
    round->target = is_offered(self, index);
    for (size_t i = 0; i < self->space->shape.action_dim; i++) {
        const cbi_knob *knob = &self->space->knobs[i];
        double low = cbi_offer_clip(&self->candidates.offer, self->space, i, -INFINITY);
        double high = cbi_offer_clip(&self->candidates.offer, self->space, i, INFINITY);
        if (knob->kind == CBI_KNOB_REAL && low < high) {
            return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                            "uniform play is unsupported with the real knob \"%.64s\", since it "
                            "would never give a logged value; pin the knob, or give it levels",
                            knob->name);
        }
        round->target /= isnan(setting[i]) ? 1 : count_values(knob, low, high);
    }
    return CB_OK;
}

cb_status cbi_consider_best_setting(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    cbi_candidates *at = &self->candidates;
    CBI_TRY(cbi_candidates_open(at, index));
    CBI_TRY(cb_policy_exploit(self->policy, at->context, at->context_dim, at->decision));
    round->target = is_logged(self, index, cb_decision_action(at->decision));
    return CB_OK;
}

cb_status cbi_consider_drawn_setting(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    cbi_candidates *at = &self->candidates;
    CBI_TRY(cbi_candidates_open(at, index));
    return is_offered(self, index)
               ? cb_policy_distribution(self->policy, at->context, at->context_dim, at->decision,
                                        &round->target, 1)
               : CB_OK;
}

cb_status cbi_consider_learner_setting(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    cbi_candidates *at = &self->candidates;
    CBI_TRY(cbi_candidates_open(at, index));
    CBI_TRY(cb_policy_choose(self->learner, at->context, at->context_dim, at->decision));
    round->target = is_logged(self, index, cb_decision_action(at->decision));
    return CB_OK;
}

cb_status cbi_consider_baseline_setting(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    round->target =
        is_logged(self, index, cbi_baseline_action(self->log->entries[index].round.baseline));
    return CB_OK;
}
