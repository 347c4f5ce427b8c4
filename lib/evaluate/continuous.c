/* The targets that play in a box or set a price. */
#include <math.h>

#include "evaluate/judge.h"

static const double *logged_action(const cbi_judge *self, size_t index) {
    return cbi_log_values(self->log, index) + self->log->shape.context_dim;
}

static cb_status open_round(cbi_judge *self, size_t index) {
    if (!self->rounds[index].is_density) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED,
                        "round %zu of the log holds the chance of a single action, as bgd, nbgd "
                        "and the kernel algorithms give, which is unsupported: only a density says "
                        "anything of the actions around it. Log with auto and explore=squarecb",
                        index);
    }
    return cbi_candidates_open(&self->candidates, index);
}

/* Uniform play over the round's range or, with a `centre`, over the part of it within the smoothing
 * of that. */
static cb_status consider_range(cbi_judge *self, size_t index, const double *centre,
                                cbi_weighted_round *round) {
    const cb_space *box = self->space;
    const double *action = logged_action(self, index);
    size_t dim = box->shape.action_dim;
    CBI_TRY(cbi_array_reserve(&self->range, 3 * dim));
    double *lower = self->range.data, *upper = lower + dim, density = 1;
    bool holds_action = true;
    for (size_t i = 0; i < dim; i++) {
        lower[i] = cbi_offer_clip(&self->candidates.offer, box, i, -INFINITY);
        upper[i] = cbi_offer_clip(&self->candidates.offer, box, i, INFINITY);
        if (centre) {
            lower[i] = fmax(lower[i], centre[i] - self->smoothing * box->scale[i]);
            upper[i] = fmin(upper[i], centre[i] + self->smoothing * box->scale[i]);
        }
        holds_action &= action[i] >= lower[i] && action[i] <= upper[i];
        density /= upper[i] > lower[i] ? upper[i] - lower[i] : 1;
    }
    round->target = holds_action ? density : 0;
    return cbi_mean_over_range(self, index, lower, upper, upper + dim, &round->target_mean);
}

cb_status cbi_consider_uniform_box(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(open_round(self, index));
    return consider_range(self, index, NULL, round);
}

/* No logged action equals the policy's best, so that is spread (Kallus and Zhou, 2018). */
cb_status cbi_consider_smoothed(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(open_round(self, index));
    cbi_candidates *at = &self->candidates;
    CBI_TRY(cb_policy_exploit(self->policy, at->context, at->context_dim, at->decision));
    return consider_range(self, index, cb_decision_action(at->decision), round);
}

cb_status cbi_consider_baseline_action(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    if (self->plays_holdout) {
        return CB_OK;
    }
    CBI_TRY(open_round(self, index));
    const double *action = cbi_baseline_action(self->log->entries[index].round.baseline);
    return action ? consider_range(self, index, action, round) : CB_OK;
}

cb_status cbi_consider_density(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(open_round(self, index));
    cbi_candidates *at = &self->candidates;
    cb_status status = cb_policy_distribution(self->policy, at->context, at->context_dim,
                                              at->decision, &round->target, 1);
    if (status == CB_ERROR_UNSUPPORTED) {
        return CBI_FAIL(status,
                        "%s explores by single points and has no density, so judging it as it "
                        "explores is unsupported; judge its best action",
                        cb_policy_algorithm(self->policy));
    }
    return status;
}
