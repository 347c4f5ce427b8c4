/* Updates: what a policy has learned since an earlier copy of it, for another policy to learn.
 *
 * Under adapt=off an update is a delta of each model. Under adapt=on replicas scale and tune
 * apart, so their sums do not add up; an update is then the rounds themselves. */
#include <stdlib.h>

#include "algorithms/ucb/hkucb.h"
#include "merge/model_delta.h"
#include "tune/window.h"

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

    cbi_option_value values[TRAIT_COUNT];
} traits;

typedef struct update {
    const cbi_learner *learner; /* that it was made from, or is read for */
    traits traits;
    uint64_t rounds;
    cbi_history kept; /* the rounds, as a tuner's window holds them */
    size_t part_count, plays[CBI_MOST_SHARED_PARTS]; /* of fixed arms that the rounds do not name */
    size_t delta_count;
    cbi_model_delta *deltas;
} update;

/* NULL for hkucb, whose updates are those of an ekucb that adapts and has a model an arm. */
static const cbi_model_set *set_of(const cbi_learner *learner) {
    return learner->predictor.algorithm->merges_as ? NULL : cbi_ucb_set(&learner->predictor);
}

static bool adapts(const cbi_learner *learner) {
    return !set_of(learner) || set_of(learner)->settings.adapts;
}

static const cbi_window *window_of(const cbi_learner *learner) {
    const cbi_tracker *tracker =
        set_of(learner) ? cbi_tuner_tracker(((cbi_ucb_trainer *)learner->trainer)->tuner)
                        : learner->trainer;
    return &tracker->window;
}

static cbi_play_counts *counts_of(const cbi_learner *learner) {
    void *state = learner->predictor.state;
    return set_of(learner) ? &((cbi_ucb *)state)->exploration.counts
                           : &((cbi_hkucb *)state)->counts;
}

static traits traits_of(const cbi_learner *learner) {
    const cbi_model_set *set = set_of(learner);
    traits own = {.values[ADAPT].integer = 1};
    if (!set) {
        return own;
    }
    const cbi_model_settings *settings = &set->settings;
    own.values[ADAPT].integer = settings->adapts;
    own.values[SHARING].integer = set->shared;
    if (!settings->adapts && (settings->ops->has_atoms || settings->fourier.count > 0)) {
        own.values[KERNEL].integer = settings->context_kernel.kind;
        own.values[BANDWIDTH].real = settings->context_kernel.bandwidth;
        own.values[ACTION_BANDWIDTH].real = set->shared ? settings->action_kernel.bandwidth : 0;
    }
    if (!settings->adapts && settings->fourier.count > 0) {
        own.values[FEATURE_COUNT].integer = settings->fourier.count;
        own.values[FEATURE_SCALE].real = settings->fourier.scale;
        own.values[FEATURE_SEED].integer =
            cbi_option_integer(learner->predictor.options, CBI_OPT_SEED);
    }
    return own;
}

static cb_status check_merges(const cbi_learner *learner) {
    if (adapts(learner)) {
        return CB_OK;
    }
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
    static const char *const names[TRAIT_COUNT] = {"adapt",
                                                   "sharing",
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
    self->kept.width = adapts(learner) ? window_of(learner)->rounds.width : 0;
    return CB_OK;
}

static void destroy(void *object) {
    update *self = object;
    for (size_t i = 0; self->deltas && i < self->delta_count; i++) {
        cbi_model_delta_release(&self->deltas[i]);
    }
    free(self->deltas);
    cbi_history_release(&self->kept);
    free(self);
}

static cb_status allocate_deltas(update *self) {
    self->deltas = cbi_allocate(self->delta_count, sizeof *self->deltas);
    for (size_t i = 0; self->deltas && i < self->delta_count; i++) {
        cbi_model_delta_init(&self->deltas[i], &cbi_ucb_set(&self->learner->predictor)->settings);
    }
    return self->deltas ? CB_OK : CB_ERROR_MEMORY;
}

static cb_status copy_rounds(update *self) {
    const cbi_history *window = &window_of(self->learner)->rounds;
    size_t held =
        cbi_min(window->count - window_of(self->learner)->pooled, window_of(self->learner)->limit);
    if (self->rounds > held) {
        return CBI_FAIL(CB_ERROR_LIMIT,
                        "the policy has learned %llu rounds since its base, and its history holds "
                        "%zu; merge more often, or raise option history",
                        (unsigned long long)self->rounds, held);
    }
    CBI_TRY(cbi_history_reserve(&self->kept, (size_t)self->rounds));
    for (size_t i = window->count - (size_t)self->rounds; i < window->count; i++) {
        cbi_copy(cbi_history_append(&self->kept), cbi_history_row(window, i), window->width);
    }
    return CB_OK;
}

static void count_plays(update *self, const cbi_play_counts *now, const cbi_play_counts *earlier) {
    self->part_count = now->shared && now->space->arm_count > 0 ? now->part_count : 0;
    for (size_t part = 0; part < self->part_count; part++) {
        double before = earlier && part < earlier->part_count ? earlier->plays.data[part] : 0;
        self->plays[part] = (size_t)fmax(now->plays.data[part] - before, 0);
    }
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
    if (adapts(self->learner)) {
        count_plays(self, counts_of(self->learner), base ? counts_of(base) : NULL);
        return copy_rounds(self);
    }
    self->delta_count = set->model_count;
    CBI_TRY(allocate_deltas(self));
    for (size_t i = 0; i < set->model_count; i++) {
        CBI_TRY(cbi_model_delta_make(&self->deltas[i], &set->models[i],
                                     old && i < old->model_count ? &old->models[i] : NULL));
    }
    return CB_OK;
}

static void transfer_rounds(cbi_archive *archive, update *self) {
    cbi_kept_transfer(archive, &self->kept, 0, CB_MAX_ARMS);
    cbi_archive_check(archive, self->kept.count == self->rounds, "count of rounds");
    cbi_archive_size(archive, &self->part_count, CBI_MOST_SHARED_PARTS, "count of parts");
    for (size_t part = 0; part < self->part_count; part++) {
        cbi_archive_size(archive, &self->plays[part], self->kept.count, "count of a part's rounds");
    }
    bool weighted = archive->reading;
    for (size_t i = 0; i < self->kept.count; i++) {
        weighted = weighted || cbi_history_row(&self->kept, i)[CBI_KEPT_WEIGHT] != 1;
    }
    cbi_section section;
    if (weighted && cbi_section_open(archive, "weights", &section)) {
        cbi_kept_transfer_weights(archive, &self->kept);
        cbi_section_close(archive, section);
    }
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
    if (adapts(self->learner)) {
        transfer_rounds(archive, self);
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

static cb_status check_has_arm(size_t arm_count, size_t arm) {
    return arm < arm_count ? CB_OK
                           : CBI_FAIL(CB_ERROR_ARGUMENT,
                                      "the update has rounds of arm %zu, but the policy "
                                      "has %zu arms; add the arm to it first",
                                      arm, arm_count);
}

static cb_status apply_rounds(cbi_learner *learner, const update *self) {
    cbi_play_counts *counts = counts_of(learner);
    for (size_t i = 0; i < self->kept.count; i++) {
        const double *kept = cbi_history_row(&self->kept, i);
        cbi_round round =
            cbi_round_of_arm(counts->shared ? SIZE_MAX : (size_t)kept[CBI_KEPT_MODEL]);
        round.weight = cbi_clamp(kept[CBI_KEPT_WEIGHT], 1 / CB_MAX_WEIGHT, CB_MAX_WEIGHT);
        CBI_TRY(counts->shared ? CB_OK : check_has_arm(counts->space->arm_count, round.arm));
        CBI_TRY(cbi_learner_learn(learner, &(cbi_feedback){&round, kept + CBI_KEPT_POINT,
                                                           .reward = kept[CBI_KEPT_REWARD]}));
    }
    for (size_t part = 0; part < self->part_count; part++) {
        cbi_play_counts_add(counts, part, (double)self->plays[part]);
    }
    return CB_OK;
}

static cb_status apply(cbi_learner *learner, const void *argument) {
    const update *self = argument;
    CBI_TRY(check_merges(learner));
    CBI_TRY(check_alike(learner, &self->traits, "other policy"));
    if (adapts(learner)) {
        return apply_rounds(learner, self);
    }
    cbi_model_set *set = cbi_ucb_set(&learner->predictor);
    cbi_random random =
        cbi_random_open(cbi_option_integer(learner->predictor.options, CBI_OPT_SEED),
                        CBI_STREAM_LEARN, learner->predictor.rounds);
    for (size_t i = 0; i < self->delta_count; i++) {
        if (self->deltas[i].size > 0) {
            CBI_TRY(check_has_arm(set->model_count, i));
            CBI_TRY(cbi_model_delta_teach(&self->deltas[i], &set->models[i], &random));
        }
    }
    cbi_model_set_follow_atoms(set, 0);
    learner->predictor.rounds += self->rounds;
    return CB_OK;
}

const cbi_merge_ops cbi_ucb_merging = {create, collect, transfer, destroy, apply};
