#include "evaluate/candidates.h"

#include <stdlib.h>

#include "core/outcomes.h"
#include "policy/policy.h"

cb_status cbi_candidates_init(cbi_candidates *self, const cb_log *log, const cb_space *space) {
    *self = (cbi_candidates){.log = log, .space = space};
    return cb_decision_create(space, &self->decision);
}

void cbi_candidates_release(cbi_candidates *self) {
    cb_decision_destroy(self->decision);
    free(self->kept);
}

static bool is_live(const cb_space *space, size_t arm) {
    return arm < cb_space_arm_count(space) && !cb_space_is_retired(space, arm);
}

/* The log's arm is one of its candidates, or means the same in the target's space. */
static cb_status check_arm(const cbi_candidates *self, size_t index) {
    const cb_log *log = self->log;
    const cbi_round *round = &log->entries[index].round;
    if (!round->fixed_arm) {
        bool has_candidates = round->offer && round->offer->kind != CBI_OFFER_ARMS;
        return has_candidates && round->arm != SIZE_MAX
                   ? CB_OK
                   : CBI_FAIL(CB_ERROR_UNSUPPORTED,
                              "round %zu of the log names neither a fixed arm nor a candidate on "
                              "offer, which is unsupported for this target; describe it with "
                              "cb_decision_set_arm, or use cb_evaluate_probabilities",
                              index);
    }
    const double *point = cb_space_point(self->space, round->arm);
    const double *action = cbi_log_values(log, index) + log->shape.context_dim;
    for (size_t i = 0; point && i < log->shape.action_dim; i++) {
        if (point[i] != action[i]) {
            return CBI_FAIL(CB_ERROR_ARGUMENT,
                            "arm %zu has other coordinates in round %zu of the log than in the "
                            "target's space; they must be equal",
                            round->arm, index);
        }
    }
    return CB_OK;
}

/* Narrows the offer to those of its arms that the target can play, but for `removed`. */
static cb_status keep_arms(cbi_candidates *self, size_t removed) {
    const cbi_offer *offer = &self->offer;
    size_t *kept = cbi_grow(self->kept, &self->capacity, offer->count, sizeof *kept), count = 0;
    if (!kept) {
        return CB_ERROR_MEMORY;
    }
    self->kept = kept;
    bool has_logged_arm = false;
    for (size_t i = 0; i < offer->count; i++) {
        size_t arm = cbi_offer_arm(offer, i);
        if (arm != removed && (!offer->fixed || is_live(self->space, arm))) {
            kept[count++] = arm;
            has_logged_arm |= arm == self->logged_arm;
        }
    }
    if (count == 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT,
                        "every arm on offer is retired, or unknown to the target");
    }
    self->logged_arm = has_logged_arm ? self->logged_arm : SIZE_MAX;
    cbi_decision_narrow(self->decision, kept, count);
    return cbi_offer_resolve(self->decision, self->space, &self->offer);
}

static cb_status resolve_offer(cbi_candidates *self, const cbi_round *round) {
    self->logged_arm = round->arm;
    if (round->offer && round->offer->kind == CBI_OFFER_ARMS) {
        self->offer = (cbi_offer){round->offer->count, round->offer->data, .fixed = true};
        return keep_arms(self, SIZE_MAX);
    }
    if (round->fixed_arm && !is_live(self->space, round->arm)) {
        self->logged_arm = SIZE_MAX;
    }
    return cbi_offer_resolve(self->decision, self->space, &self->offer);
}

/* The target may have other limits than the logger, and may lack the logger's baseline. */
static cb_status withdraw_foreign(cbi_candidates *self, const cbi_round *round) {
    const char *name = NULL;
    for (size_t i = 0; self->policy && (name = cbi_outcome_name(round->known, i)); i++) {
        if (!cbi_has_limit(self->policy, name)) {
            CBI_TRY(cb_decision_offer_known(self->decision, name, NULL, 0));
        }
    }
    if (self->policy && !cbi_policy_algorithm(self->policy)->set_limit) {
        cbi_snapshot_hold(&self->decision->known.current, NULL);
    }
    if (cbi_offer_check_baseline(&self->offer, self->space, round->baseline) != CB_OK) {
        cbi_snapshot_hold(&self->decision->baseline.current, NULL);
    }
    return CB_OK;
}

cb_status cbi_candidates_open(cbi_candidates *self, size_t index) {
    const cb_log *log = self->log;
    CBI_TRY(cbi_log_restore(log, index, self->decision));
    CBI_TRY(cbi_has_arms(&log->shape) ? check_arm(self, index) : CB_OK);
    self->context = log->shape.record_context ? NULL : cbi_log_values(log, index);
    self->context_dim = cbi_given_context_dim(&log->shape);
    cb_status status = resolve_offer(self, &log->entries[index].round);
    status = status == CB_OK ? withdraw_foreign(self, &log->entries[index].round) : status;
    if (status != CB_OK) {
        cbi_prefix_error("round %zu of the log", index);
    }
    return status;
}

cb_status cbi_candidates_remove(cbi_candidates *self, size_t arm) {
    return keep_arms(self, arm);
}

void cbi_candidates_describe(cbi_candidates *self, size_t arm) {
    cbi_round round = cbi_round_of_arm(arm);
    round.fixed_arm = self->offer.fixed;
    round.record = self->decision->record.current;
    round.offer = cbi_decision_offered(self->decision);
    size_t dim = self->log->shape.action_dim;
    cbi_decision_store(self->decision, round, self->context,
                       dim > 0 ? self->offer.points + arm * dim : NULL, NULL);
}
