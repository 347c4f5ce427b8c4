/* When to refit, and what a tuner keeps. refit.c does the work.
 *
 * A refit costs time in proportion to the rounds kept, and the rounds between two refits are a
 * fixed share of those, so the cost a round is constant. */
#include "tune/tuner.h"

#include <math.h>
#include <stdlib.h>

#include "tune/change.h"
#include "tune/refit.h"

struct cbi_tuner {
    cbi_refitter refitter;
    uint64_t rounds, last_refit, next_refit;
    double change; /* silenced once it has been declared in vain, until the next rebuild */
};

static size_t default_limit(const cbi_set_trainer *trainer) {
    const cbi_model_set *set = trainer->set;
    const cbi_model_settings *settings = &set->settings;
    if (settings->history > 0) {
        return settings->history;
    }
    size_t wanted =
        cbi_max(CBI_USUAL_ROUNDS, set->shared ? 0 : CBI_ROUNDS_PER_MODEL * set->space->live_count);
    wanted = !settings->ops->has_ridge        ? CBI_EXACT_ROUNDS
             : cbi_has_raw_features(settings) ? wanted / CBI_LINEAR_PART
                                              : wanted;
    size_t affordable = CBI_MOST_KEPT_VALUES / (CBI_KEPT_POINT + cbi_point_dim(settings));
    double remembered = trainer->forget < 1 ? ceil(log(0.01) / log(trainer->forget)) : INFINITY;
    return cbi_max((size_t)fmin((double)cbi_min(wanted, affordable), remembered),
                   CBI_FEWEST_ROUNDS);
}

void cbi_tuner_follow_set(cbi_tuner *tuner) {
    cbi_refitter *refitter = &tuner->refitter;
    refitter->window.limit = (size_t)cbi_option_integer_or(
        refitter->options, CBI_OPT_HISTORY,
        cbi_max(refitter->window.limit, default_limit(refitter->trainer)));
}

static void choose_defaults(cbi_model_set *set, const cb_options *options) {
    cbi_model_settings *settings = &set->settings;
    if (settings->ops->has_atoms && !cbi_option_is_set(options, CBI_OPT_KERNEL)) {
        settings->context_kernel.kind = settings->action_kernel.kind = CBI_KERNEL_MATERN32;
    }
    if (settings->ops->has_atoms && settings->ops->has_ridge) {
        size_t spanning = cbi_min(cbi_point_dim(settings) + CBI_SPARE_ATOMS, CBI_MOST_ATOMS);
        size_t atoms = cbi_max((set->shared ? 2 : 1) * CBI_USUAL_ATOMS, spanning);
        settings->max_atoms = (size_t)cbi_option_integer_or(options, CBI_OPT_MAX_DICTIONARY, atoms);
    }
}

static void transfer(cbi_archive *archive, cbi_tuner *tuner) {
    cbi_refitter *refitter = &tuner->refitter;
    const cbi_model_set *set = refitter->trainer->set;
    size_t longest = set->settings.ops->has_ridge ? CB_MAX_VALUES : CB_MAX_MODEL_SIZE - 1;
    cbi_archive_u64(archive, &tuner->rounds);
    cbi_archive_u64(archive, &tuner->last_refit);
    cbi_archive_u64(archive, &tuner->next_refit);
    cbi_archive_check(archive, tuner->last_refit <= tuner->rounds, "the round of the last refit");
    cbi_archive_real(archive, &tuner->change, CBI_CHANGE_SILENCED, CBI_CHANGE_DECLARED,
                     "the sum of change");
    cbi_archive_flag(archive, &refitter->knows_unit);
    cbi_hyperparameters_transfer(archive, &refitter->prior, set->settings.context_dim);
    cbi_archive_size(archive, &refitter->window.limit, longest, "history");
    cbi_window_transfer(archive, &refitter->window, set->model_count);
}

cb_status cbi_tuner_create(cbi_set_trainer *trainer, cbi_exploration *exploration,
                           const cb_options *options, cbi_archive *saved, cbi_tuner **out) {
    cbi_tuner *tuner = *out = cbi_allocate(1, sizeof *tuner);
    if (!tuner) {
        return CB_ERROR_MEMORY;
    }
    cbi_model_set *set = trainer->set;
    cbi_refitter *refitter = &tuner->refitter;
    *refitter =
        (cbi_refitter){trainer, exploration, options,
                       .window = {.rounds.width = CBI_KEPT_POINT + cbi_point_dim(&set->settings),
                                  .forget = trainer->forget}};
    cbi_tuner_follow_set(tuner);
    if (refitter->window.limit < 2) {
        return CBI_FAIL(
            CB_ERROR_OPTION,
            "option history is %zu; adapt=on needs at least 2 rounds to scale the columns",
            refitter->window.limit);
    }
    tuner->next_refit = 1;
    CBI_TRY(cbi_refit_init(refitter));
    if (saved) {
        transfer(saved, tuner);
        return saved->status;
    }
    choose_defaults(set, options);
    cbi_refit_start(refitter);
    return CB_OK;
}

void cbi_tuner_save(const cbi_tuner *tuner, cbi_archive *archive) {
    transfer(archive, (cbi_tuner *)tuner);
}

void cbi_tuner_destroy(cbi_tuner *tuner) {
    if (tuner) {
        cbi_refit_release(&tuner->refitter);
        free(tuner);
    }
}

static double growth_of(const cbi_tuner *tuner) {
    const cbi_model_set *set = tuner->refitter.trainer->set;
    if (cbi_has_raw_features(&set->settings)) {
        return CBI_LINEAR_GROWTH;
    }
    size_t models = set->shared ? CBI_SHARED_AS_ARMS : set->model_count / set->layers;
    return (double)tuner->rounds < CBI_MANY_ROUNDS * (double)models ? CBI_EARLY_GROWTH
                                                                    : CBI_LATE_GROWTH;
}

static double next_change(const cbi_tuner *tuner, const cbi_observation *observation) {
    const cbi_refitter *refitter = &tuner->refitter;
    bool far_reward = refitter->knows_unit && fabs(observation->reward - refitter->prior.mean) >
                                                  CBI_FAR_REWARD * refitter->prior.unit;
    return cbi_change_after(tuner->change, observation->unusual + far_reward,
                            cbi_point_dim(&refitter->trainer->set->settings), tuner->last_refit);
}

/* The round at which the next refit is due, given one more round. */
static uint64_t next_due(const cbi_tuner *tuner, const cbi_observation *observation,
                         double change) {
    const cbi_refitter *refitter = &tuner->refitter;
    const cbi_history *kept = &refitter->window.rounds;
    uint64_t due = tuner->next_refit;
    if (!refitter->knows_unit && kept->count > 0 &&
        fabs(observation->reward - cbi_history_row(kept, kept->count - 1)[CBI_KEPT_REWARD]) >=
            1 / CB_MAX_MAGNITUDE) {
        return 0;
    }
    uint64_t earliest = tuner->last_refit + kept->count / 16;
    return change >= CBI_CHANGE_DECLARED && earliest < due ? earliest : due;
}

/* One step for each refit that the schedule would have run since the last. */
static size_t count_steps(const cbi_tuner *tuner) {
    double grown = (double)tuner->rounds / fmax((double)tuner->last_refit, 8);
    return (size_t)fmin(fmax(log(grown) / log(growth_of(tuner)), 1), CBI_MOST_STEPS);
}

static void refit(cbi_tuner *tuner) {
    cbi_refitter *refitter = &tuner->refitter;
    if (cbi_refit(refitter, count_steps(tuner), tuner->rounds)) {
        tuner->change = 0;
    } else if (tuner->change >= CBI_CHANGE_DECLARED) {
        tuner->change = CBI_CHANGE_SILENCED;
    }
    /* Under forgetting the window spans 4.6 time constants, and a refit follows about each one. */
    double count = (double)refitter->window.rounds.count;
    double wait = fmin((growth_of(tuner) - 1) * count,
                       fmax(1 / fmax(1 - refitter->window.forget, 1e-18), CBI_FEWEST_ROUNDS));
    tuner->last_refit = tuner->rounds;
    tuner->next_refit = tuner->rounds + (uint64_t)ceil(fmax(wait, 2));
}

static bool refits_itself(const cbi_tuner *tuner) {
    return cbi_option_integer(tuner->refitter.options, CBI_OPT_REFIT) == CBI_REFIT_AUTO;
}

cb_status cbi_tuner_reserve(cbi_tuner *tuner, const cbi_observation *observation) {
    CBI_TRY(cbi_history_reserve(&tuner->refitter.window.rounds, 1));
    bool due =
        observation->round + 1 >= next_due(tuner, observation, next_change(tuner, observation));
    return due && refits_itself(tuner) ? cbi_refit_reserve(&tuner->refitter) : CB_OK;
}

void cbi_tuner_observe(cbi_tuner *tuner, const cbi_observation *observation) {
    tuner->change = next_change(tuner, observation);
    tuner->next_refit = next_due(tuner, observation, tuner->change);
    cbi_window_add(&tuner->refitter.window, observation->point, observation->reward,
                   observation->model);
    tuner->rounds = observation->round + 1;
    if (cbi_tuner_is_due(tuner) && refits_itself(tuner)) {
        refit(tuner);
    }
}

bool cbi_tuner_is_due(const cbi_tuner *tuner) {
    return tuner->rounds >= tuner->next_refit;
}

cb_status cbi_tuner_refit(cbi_tuner *tuner) {
    CBI_TRY(cbi_refit_reserve(&tuner->refitter));
    refit(tuner);
    return CB_OK;
}

const cbi_history *cbi_tuner_rounds(const cbi_tuner *tuner) {
    return &tuner->refitter.window.rounds;
}

size_t cbi_tuner_history_limit(const cbi_tuner *tuner) {
    return tuner->refitter.window.limit;
}

size_t cbi_tuner_memory(const cbi_tuner *tuner) {
    const cbi_refitter *refitter = &tuner->refitter;
    return sizeof *tuner + cbi_window_memory(&refitter->window) +
           cbi_array_memory(&refitter->prior.weights) + cbi_frame_memory(&refitter->trial) +
           cbi_scratch_memory(&refitter->scratch);
}
