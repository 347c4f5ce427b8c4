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

/* The density at the logged action of uniform play over the round's range or, with a `centre`, over
 * the part of it within the smoothing of that. */
static double uniform_density(const cbi_judge *self, size_t index, const double *centre) {
    const cb_space *box = self->space;
    const double *action = logged_action(self, index);
    double density = 1;
    for (size_t i = 0; i < box->shape.action_dim; i++) {
        double low = cbi_offer_clip(&self->candidates.offer, box, i, -INFINITY);
        double high = cbi_offer_clip(&self->candidates.offer, box, i, INFINITY);
        if (centre) {
            low = fmax(low, centre[i] - self->smoothing * box->scale[i]);
            high = fmin(high, centre[i] + self->smoothing * box->scale[i]);
        }
        if (action[i] < low || action[i] > high) {
            return 0;
        }
        density /= high > low ? high - low : 1;
    }
    return density;
}

cb_status cbi_consider_uniform_box(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(open_round(self, index));
    round->target = uniform_density(self, index, NULL);
    return CB_OK;
}

/* No logged action equals the policy's best, so that is spread (Kallus and Zhou, 2018). */
cb_status cbi_consider_smoothed(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    CBI_TRY(open_round(self, index));
    cbi_candidates *at = &self->candidates;
    CBI_TRY(cb_policy_exploit(self->policy, at->context, at->context_dim, at->decision));
    round->target = uniform_density(self, index, cb_decision_action(at->decision));
    return CB_OK;
}

cb_status cbi_consider_baseline_action(cbi_judge *self, size_t index, cbi_weighted_round *round) {
    if (self->plays_holdout) {
        return CB_OK;
    }
    CBI_TRY(open_round(self, index));
    const double *action = cbi_baseline_action(self->log->entries[index].round.baseline);
    round->target = action ? uniform_density(self, index, action) : 0;
    return CB_OK;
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
