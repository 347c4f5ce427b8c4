/* Updates: what a policy has learned since an earlier copy of it, for another policy to learn.
 *
 * Under adapt=off an update is a summary of each model. Under adapt=on replicas scale and tune
 * apart, so their sums do not add up; an update is then the rounds themselves. */
#include <cbandit/merge.h>

#include <stdlib.h>

#include "model/summary.h"
#include "policy/driver.h"
#include "policy/learner.h"
#include "tune/window.h"

static const cbi_format saved_update = {"CBUPDATE", "update"};

/* The settings that policies must have in common to merge. */
enum {
    ADAPT,
    SHARING,
    KERNEL,
    BANDWIDTH,
    ACTION_BANDWIDTH,
    FEATURE_COUNT,
    FEATURE_SCALE,
    FEATURE_SEED,
    TRAIT_COUNT
};

typedef struct traits {
    char algorithm[32];
    cbi_shape shape;
    cbi_option_value values[TRAIT_COUNT];
} traits;

typedef struct update {
    const cb_policy *policy; /* that it was made from, or is read for */
    cb_status fit;           /* with that policy, when reading */
    traits traits;
    uint64_t rounds;
    cbi_history kept; /* the rounds, as a tuner's window holds them */
    cbi_plays plays;  /* of a shared model, whose kept rounds do not name their arms */
    size_t summary_count;
    cbi_summary *summaries;
} update;

static traits traits_of(const cb_policy *policy) {
    const cbi_bank *bank = &policy->learner->bank;
    const cbi_model_settings *settings = &bank->settings;
    traits own = {.shape = policy->space->shape};
    strncat(own.algorithm, policy->algorithm->name, sizeof own.algorithm - 1);
    own.values[ADAPT].integer = settings->adapts;
    own.values[SHARING].integer = bank->shared;
    if (!settings->adapts && (settings->kind != CBI_MODEL_LINEAR || settings->fourier.count > 0)) {
        own.values[KERNEL].integer = settings->context_kernel.kind;
        own.values[BANDWIDTH].real = settings->context_kernel.bandwidth;
        own.values[ACTION_BANDWIDTH].real = bank->shared ? settings->action_kernel.bandwidth : 0;
    }
    if (!settings->adapts && settings->fourier.count > 0) {
        own.values[FEATURE_COUNT].integer = settings->fourier.count;
        own.values[FEATURE_SCALE].real = settings->fourier.scale;
        own.values[FEATURE_SEED].integer = cbi_option_integer(&policy->options, CBI_OPT_SEED);
    }
    return own;
}

static cb_status check_merges(const cb_policy *policy) {
    CBI_REQUIRE(policy);
    if (!policy->learner || policy->learner->bank.layers > 1) {
        return cbi_unsupported(policy, "merging");
    }
    const cbi_bank *bank = &policy->learner->bank;
    if (!bank->settings.adapts && bank->settings.kind != CBI_MODEL_LINEAR &&
        !bank->settings.samples_atoms) {
        return cbi_unsupported(policy, "merging with adapt=off");
    }
    if (!bank->settings.adapts && bank->forget < 1) {
        return cbi_unsupported(policy, "merging with adapt=off and forget below 1");
    }
    return CB_OK;
}

static cb_status check_alike(const cb_policy *policy, const traits *other, const char *name) {
    static const char *const names[TRAIT_COUNT] = {"adapt",
                                                   "sharing",
                                                   "kernel",
                                                   "bandwidth",
                                                   "action_bandwidth",
                                                   "feature_count",
                                                   "feature_scale",
                                                   "seed, which draws the features"};
    traits own = traits_of(policy);
    if (strcmp(own.algorithm, other->algorithm) != 0) {
        return CBI_FAIL(CB_ERROR_ARGUMENT, "the %s is of %s, but the policy is %s", name,
                        other->algorithm, own.algorithm);
    }
    CBI_TRY(cbi_shape_check(&other->shape, name, &own.shape, "policy"));
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        if (own.values[i].integer != other->values[i].integer) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "the %s and the policy differ in option %s", name,
                            names[i]);
        }
    }
    return CB_OK;
}

static update empty_update(const cb_policy *policy) {
    return (update){policy,
                    .kept.width = CBI_KEPT_POINT + cbi_point_dim(&policy->learner->bank.settings)};
}

static void release(update *self) {
    for (size_t i = 0; self->summaries && i < self->summary_count; i++) {
        cbi_summary_release(&self->summaries[i]);
    }
    free(self->summaries);
    cbi_history_release(&self->kept);
}

static cb_status allocate_summaries(update *self) {
    self->summaries = cbi_allocate(self->summary_count, sizeof *self->summaries);
    for (size_t i = 0; self->summaries && i < self->summary_count; i++) {
        cbi_summary_init(&self->summaries[i], &self->policy->learner->bank.settings);
    }
    return self->summaries ? CB_OK : CB_ERROR_MEMORY;
}

static cb_status copy_rounds(update *self) {
    const cbi_history *window = cbi_tuner_rounds(self->policy->learner->tuner);
    if (self->rounds > window->count) {
        return CBI_FAIL(CB_ERROR_LIMIT,
                        "the policy has learned %llu rounds since its base, and its history holds "
                        "%zu; merge more often, or raise option history",
                        (unsigned long long)self->rounds, window->count);
    }
    CBI_TRY(cbi_history_reserve(&self->kept, (size_t)self->rounds));
    for (size_t i = window->count - (size_t)self->rounds; i < window->count; i++) {
        cbi_copy(cbi_history_append(&self->kept), cbi_history_row(window, i), window->width);
    }
    return CB_OK;
}

static cb_status make(update *self, const cb_policy *base) {
    const cbi_bank *bank = &self->policy->learner->bank;
    if (base) {
        CBI_TRY(check_merges(base));
        traits of_base = traits_of(base);
        CBI_TRY(check_alike(self->policy, &of_base, "base"));
        if (base->rounds > self->policy->rounds) {
            return CBI_FAIL(
                CB_ERROR_ARGUMENT,
                "base has learned %llu rounds and the policy only %llu; it must be an earlier copy",
                (unsigned long long)base->rounds, (unsigned long long)self->policy->rounds);
        }
    }
    self->traits = traits_of(self->policy);
    self->rounds = self->policy->rounds - cb_policy_rounds(base);
    if (bank->settings.adapts) {
        if (bank->shared) {
            self->plays =
                cbi_coverage_since(&bank->coverage, base ? &base->learner->bank.coverage : NULL);
        }
        return copy_rounds(self);
    }
    self->summary_count = bank->model_count;
    CBI_TRY(allocate_summaries(self));
    for (size_t i = 0; i < bank->model_count; i++) {
        bool in_base = base && i < base->learner->bank.model_count;
        CBI_TRY(cbi_summary_make(&self->summaries[i], &bank->models[i],
                                 in_base ? &base->learner->bank.models[i] : NULL));
    }
    return CB_OK;
}

static void transfer_rounds(cbi_archive *archive, update *self) {
    cbi_history_transfer(archive, &self->kept, CB_MAX_VALUES);
    cbi_archive_check(archive, self->kept.count == self->rounds, "count of rounds");
    for (size_t i = 0; i < self->kept.count && cbi_archive_loading(archive); i++) {
        const double *round = cbi_history_row(&self->kept, i);
        double arm = round[CBI_KEPT_MODEL];
        cbi_archive_check(archive, arm >= 0 && arm < CB_MAX_ARMS && arm == (double)(size_t)arm,
                          "arm");
        cbi_archive_check_given(archive, round, self->kept.width, "value of a round");
    }
    cbi_plays_transfer(archive, &self->plays, self->kept.count);
}

static void transfer(cbi_archive *archive, void *object) {
    update *self = object;
    const cbi_model_settings *settings = &self->policy->learner->bank.settings;
    cbi_archive_name(archive, self->traits.algorithm, sizeof self->traits.algorithm);
    cbi_shape_transfer(archive, &self->traits.shape);
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        cbi_archive_u64(archive, &self->traits.values[i].integer);
    }
    cbi_archive_u64(archive, &self->rounds);
    if (cbi_archive_check(archive, self->rounds < CBI_MOST_ROUNDS - self->policy->rounds,
                          "count of rounds") &&
        archive->reading) {
        self->fit = check_alike(self->policy, &self->traits, "update");
    }
    if (!cbi_archive_try(archive, self->fit == CB_OK ? CB_OK : CB_ERROR_FORMAT)) {
        return;
    }
    if (settings->adapts) {
        transfer_rounds(archive, self);
        return;
    }
    cbi_archive_size(archive, &self->summary_count, CB_MAX_ARMS, "count of summaries");
    if (archive->reading &&
        cbi_archive_holds(archive, self->summary_count, sizeof(uint64_t), "count of summaries")) {
        cbi_archive_try(archive, allocate_summaries(self));
    }
    for (size_t i = 0; i < self->summary_count && archive->status == CB_OK; i++) {
        cbi_summary_transfer(archive, &self->summaries[i], settings);
    }
}

static cb_status check_has_arm(const cbi_bank *bank, size_t arm) {
    return arm < bank->model_count ? CB_OK
                                   : CBI_FAIL(CB_ERROR_ARGUMENT,
                                              "the update has rounds of arm %zu, but the policy "
                                              "has %zu arms; add the arm to it first",
                                              arm, bank->model_count);
}

static cb_status apply(cb_policy *policy, const void *argument) {
    const update *self = argument;
    cbi_bank *bank = &policy->learner->bank;
    for (size_t i = 0; i < self->kept.count; i++) {
        const double *kept = cbi_history_row(&self->kept, i);
        cbi_round round = cbi_round_of_arm(bank->shared ? SIZE_MAX : (size_t)kept[CBI_KEPT_MODEL]);
        if (!bank->shared) {
            CBI_TRY(check_has_arm(bank, round.arm));
        }
        CBI_TRY(cbi_policy_learn(
            policy, &(cbi_lesson){&round, kept + CBI_KEPT_POINT, kept[CBI_KEPT_REWARD], NULL}));
    }
    if (bank->settings.adapts) {
        cbi_coverage_add(&bank->coverage, &self->plays);
        return CB_OK;
    }
    cbi_random random = cbi_random_open(cbi_option_integer(&policy->options, CBI_OPT_SEED),
                                        CBI_STREAM_LEARN, policy->rounds);
    for (size_t i = 0; i < self->summary_count; i++) {
        if (self->summaries[i].size > 0) {
            CBI_TRY(check_has_arm(bank, i));
            CBI_TRY(cbi_summary_teach(&self->summaries[i], &bank->models[i], &random));
        }
    }
    cbi_bank_follow_atoms(bank, 0);
    policy->rounds += self->rounds;
    return CB_OK;
}

cb_status cb_policy_merge(cb_policy *policy, const cb_policy *other, const cb_policy *base) {
    CBI_TRY(check_merges(policy));
    CBI_REQUIRE(other);
    CBI_TRY(check_merges(other));
    traits of_other = traits_of(other);
    CBI_TRY(check_alike(policy, &of_other, "other policy"));
    update self = empty_update(other);
    cb_status status = make(&self, base);
    if (status == CB_OK) {
        status = cbi_policy_change_whole(policy, apply, &self);
    }
    release(&self);
    return status;
}

cb_status cb_policy_save_update(const cb_policy *policy, const cb_policy *base, void *buffer,
                                size_t capacity, size_t *size) {
    CBI_TRY(check_merges(policy));
    update self = empty_update(policy);
    cb_status status = make(&self, base);
    if (status == CB_OK) {
        status = cbi_archive_write(&saved_update, transfer, &self, buffer, capacity, size);
    }
    release(&self);
    return status;
}

cb_status cb_policy_merge_update(cb_policy *policy, const void *buffer, size_t size) {
    CBI_TRY(check_merges(policy));
    update self = empty_update(policy);
    cb_status status = cbi_archive_read(&saved_update, transfer, &self, buffer, size);
    if (status == CB_OK) {
        status = cbi_policy_change_whole(policy, apply, &self);
    }
    release(&self);
    return self.fit != CB_OK ? self.fit : status;
}
