/* Merging under adapt=off, where an update is a delta of each model. */
#include <stdlib.h>

#include "published/merge/model_delta.h"
#include "published/ucb/ucb.h"

/* The settings that policies must have in common to merge. */
enum {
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
    cbi_option_value values[TRAIT_COUNT];
} traits;

typedef struct update {
    const cbi_learner *learner; /* that it was made from, or is read for */
    traits traits;
    uint64_t rounds;
    size_t delta_count;
    cbi_model_delta *deltas;
} update;

static const cbi_model_set *set_of(const cbi_learner *learner) {
    return cbi_ucb_set(&learner->predictor);
}

static traits traits_of(const cbi_learner *learner) {
    const cbi_model_set *set = set_of(learner);
    traits own = {0};
    const cbi_model_settings *settings = &set->settings;
    own.values[SHARING].integer = set->shared;
    if (settings->ops->has_atoms || settings->fourier.count > 0) {
        own.values[KERNEL].integer = settings->context_kernel.kind;
        own.values[BANDWIDTH].real = settings->context_kernel.bandwidth;
        own.values[ACTION_BANDWIDTH].real = set->shared ? settings->action_kernel.bandwidth : 0;
    }
    if (settings->fourier.count > 0) {
        own.values[FEATURE_COUNT].integer = settings->fourier.count;
        own.values[FEATURE_SCALE].real = settings->fourier.scale;
        own.values[FEATURE_SEED].integer =
            cbi_option_integer(learner->predictor.options, CBI_OPT_SEED);
    }
    return own;
}

static cb_status check_merges(const cbi_learner *learner) {
    const cbi_model_settings *settings = &set_of(learner)->settings;
    if (settings->ops->has_atoms && !settings->samples_atoms) {
        return cbi_unsupported(&learner->predictor, "merging with adapt=off");
    }
    if (cbi_option_real(learner->predictor.options, CBI_OPT_FORGET) < 1) {
        return cbi_unsupported(&learner->predictor, "merging with adapt=off and forget below 1");
    }
    return CB_OK;
}

static cb_status check_alike(const cbi_learner *learner, const traits *other, const char *name) {
    static const char *const names[TRAIT_COUNT] = {"sharing",
                                                   "kernel",
                                                   "bandwidth",
                                                   "action_bandwidth",
                                                   "feature_count",
                                                   "feature_scale",
                                                   "seed, which draws the features"};
    traits own = traits_of(learner);
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        if (own.values[i].integer != other->values[i].integer) {
            return CBI_FAIL(CB_ERROR_ARGUMENT, "the %s and the policy differ in option %s", name,
                            names[i]);
        }
    }
    return CB_OK;
}

static cb_status create(const cbi_learner *learner, void **out) {
    CBI_TRY(check_merges(learner));
    update *self = *out = cbi_allocate(1, sizeof *self);
    if (!self) {
        return CB_ERROR_MEMORY;
    }
    self->learner = learner;
    return CB_OK;
}

static void destroy(void *object) {
    update *self = object;
    for (size_t i = 0; self->deltas && i < self->delta_count; i++) {
        cbi_model_delta_release(&self->deltas[i]);
    }
    free(self->deltas);
    free(self);
}

static cb_status allocate_deltas(update *self) {
    self->deltas = cbi_allocate(self->delta_count, sizeof *self->deltas);
    for (size_t i = 0; self->deltas && i < self->delta_count; i++) {
        cbi_model_delta_init(&self->deltas[i], &cbi_ucb_set(&self->learner->predictor)->settings);
    }
    return self->deltas ? CB_OK : CB_ERROR_MEMORY;
}

static cb_status collect(void *object, const cbi_learner *base) {
    update *self = object;
    const cbi_model_set *set = set_of(self->learner), *old = base ? set_of(base) : NULL;
    if (base) {
        CBI_TRY(check_merges(base));
        traits of_base = traits_of(base);
        CBI_TRY(check_alike(self->learner, &of_base, "base"));
    }
    self->traits = traits_of(self->learner);
    self->rounds = self->learner->predictor.rounds - (base ? base->predictor.rounds : 0);
    self->delta_count = set->model_count;
    CBI_TRY(allocate_deltas(self));
    for (size_t i = 0; i < set->model_count; i++) {
        CBI_TRY(cbi_model_delta_make(&self->deltas[i], &set->models[i],
                                     old && i < old->model_count ? &old->models[i] : NULL));
    }
    return CB_OK;
}

static void transfer(cbi_archive *archive, void *object) {
    update *self = object;
    for (size_t i = 0; i < TRAIT_COUNT; i++) {
        cbi_archive_u64(archive, &self->traits.values[i].integer);
    }
    cbi_archive_u64(archive, &self->rounds);
    if (!cbi_archive_check(archive,
                           self->rounds < CBI_MOST_ROUNDS - self->learner->predictor.rounds,
                           "count of rounds") ||
        !cbi_archive_fits(archive, check_alike(self->learner, &self->traits, "update"))) {
        return;
    }
    cbi_archive_size(archive, &self->delta_count, CB_MAX_ARMS, "count of deltas");
    if (archive->reading &&
        cbi_archive_holds(archive, self->delta_count, sizeof(uint64_t), "count of deltas")) {
        cbi_archive_try(archive, allocate_deltas(self));
    }
    for (size_t i = 0; i < self->delta_count && archive->status == CB_OK; i++) {
        cbi_model_delta_transfer(archive, &self->deltas[i], &set_of(self->learner)->settings);
    }
}

static cb_status apply(cbi_learner *learner, const void *argument) {
    const update *self = argument;
    CBI_TRY(check_merges(learner));
    CBI_TRY(check_alike(learner, &self->traits, "other policy"));
    cbi_model_set *set = cbi_ucb_set(&learner->predictor);
    cbi_random random =
        cbi_random_open(cbi_option_integer(learner->predictor.options, CBI_OPT_SEED),
                        CBI_STREAM_LEARN, learner->predictor.rounds);
    for (size_t i = 0; i < self->delta_count; i++) {
        if (self->deltas[i].size > 0) {
            CBI_TRY(cbi_check_merged_arm(learner->predictor.space, set->shared ? SIZE_MAX : i));
            CBI_TRY(cbi_model_delta_teach(&self->deltas[i], &set->models[i], &random));
        }
    }
    cbi_model_set_follow_atoms(set, 0);
    learner->predictor.rounds += self->rounds;
    return CB_OK;
}

const cbi_merge_ops cbi_ucb_merging = {create, collect, transfer, destroy, apply};
