/* When to refit, and what a tuner keeps. refit.c does the work.
 *
 * A refit costs time in proportion to the rounds kept, and the rounds between two refits are a
 * fixed share of those, so the cost a round is constant. */
#include "tune/tuner.h"

#include <math.h>
#include <stdlib.h>

#include "tune/probe.h"
#include "tune/refit.h"

/* Rounds kept by default: more for many models; fewer for wide rows, for a cubic rebuild, and for a
 * linear model, which has less to tune. */
enum { USUAL_ROUNDS = 8192, ROUNDS_PER_MODEL = 512, EXACT_ROUNDS = 2048, FEWEST_ROUNDS = 64 };
enum { MOST_KEPT_VALUES = 1 << 22 };

/* Atoms of a model by default. They must span the columns, with some to spare. */
enum { ARM_ATOMS = 128, SHARED_ATOMS = 256, SPARE_ATOMS = 32, MOST_ATOMS = 512 };

/* The factor by which the rounds grow between refits. Less changes once the models have many each;
 * and a linear model's round is so cheap that refits would otherwise be most of its cost. */
static const double EARLY_GROWTH = 1.5;
static const double LATE_GROWTH = 2;
static const double LINEAR_GROWTH = 4;
static const double MANY_ROUNDS = 128;

enum { SHARED_AS_ARMS = 8 };

static const double MOST_STEPS = 8;

/* A refit comes early once this many more values than usual have been far from all before. */
static const double ALARM = 32;

struct cbi_tuner {
    cbi_refitter refitter;
    uint64_t rounds, last_refit, next_refit;
    double alarm; /* negative once it has been raised in vain, until the next rebuild */
};

static size_t default_limit(const cbi_bank *bank) {
    const cbi_model_settings *settings = &bank->settings;
    if (settings->history > 0) {
        return settings->history;
    }
    size_t wanted = cbi_max(USUAL_ROUNDS, ROUNDS_PER_MODEL * bank->model_count / bank->layers);
    if (settings->kind == CBI_MODEL_EXACT) {
        wanted = EXACT_ROUNDS;
    } else if (cbi_has_raw_features(settings)) {
        wanted /= 4;
    }
    size_t affordable = MOST_KEPT_VALUES / (CBI_KEPT_POINT + cbi_point_dim(settings));
    double remembered = bank->forget < 1 ? ceil(log(0.01) / log(bank->forget)) : INFINITY;
    return cbi_max((size_t)fmin((double)cbi_min(wanted, affordable), remembered), FEWEST_ROUNDS);
}

static void choose_defaults(cbi_bank *bank, const cb_options *options) {
    cbi_model_settings *settings = &bank->settings;
    if (settings->kind != CBI_MODEL_LINEAR && !cbi_option_is_set(options, CBI_OPT_KERNEL)) {
        settings->context_kernel.kind = settings->action_kernel.kind = CBI_KERNEL_MATERN32;
    }
    if (settings->kind == CBI_MODEL_NYSTROM) {
        size_t spanning = cbi_min(cbi_point_dim(settings) + SPARE_ATOMS, MOST_ATOMS);
        size_t atoms = cbi_max(bank->shared ? SHARED_ATOMS : ARM_ATOMS, spanning);
        settings->max_atoms = (size_t)cbi_option_integer_or(options, CBI_OPT_MAX_DICTIONARY, atoms);
    }
}

static void transfer(cbi_archive *archive, cbi_tuner *tuner) {
    cbi_refitter *refitter = &tuner->refitter;
    const cbi_bank *bank = refitter->bank;
    size_t longest = bank->settings.kind == CBI_MODEL_EXACT ? CB_MAX_MODEL_SIZE - 1 : CB_MAX_VALUES;
    cbi_archive_u64(archive, &tuner->rounds);
    cbi_archive_u64(archive, &tuner->last_refit);
    cbi_archive_u64(archive, &tuner->next_refit);
    cbi_archive_check(archive, tuner->last_refit <= tuner->rounds, "the round of the last refit");
    cbi_archive_real(archive, &tuner->alarm, -1, ALARM, "the tuner's alarm");
    cbi_archive_flag(archive, &refitter->knows_unit);
    cbi_belief_transfer(archive, &refitter->belief, bank->settings.context_dim);
    cbi_archive_size(archive, &refitter->window.limit, longest, "history");
    cbi_window_transfer(archive, &refitter->window, bank->model_count);
}

cb_status cbi_tuner_create(cbi_bank *bank, const cb_options *options, cbi_archive *saved,
                           cbi_tuner **out) {
    cbi_tuner *tuner = *out = cbi_allocate(1, sizeof *tuner);
    if (!tuner) {
        return CB_ERROR_MEMORY;
    }
    size_t limit = (size_t)cbi_option_integer_or(options, CBI_OPT_HISTORY, default_limit(bank));
    if (limit < 2) {
        return CBI_FAIL(
            CB_ERROR_OPTION,
            "option history is %zu; adapt=on needs at least 2 rounds to scale the columns", limit);
    }
    cbi_refitter *refitter = &tuner->refitter;
    refitter->bank = bank;
    refitter->options = options;
    refitter->window.rounds.width = CBI_KEPT_POINT + cbi_point_dim(&bank->settings);
    refitter->window.limit =
        bank->settings.kind == CBI_MODEL_EXACT ? cbi_min(limit, CB_MAX_MODEL_SIZE - 1) : limit;
    refitter->window.forget = bank->forget;
    tuner->next_refit = 1;
    CBI_TRY(cbi_refit_init(refitter));
    if (saved) {
        transfer(saved, tuner);
        return saved->status;
    }
    choose_defaults(bank, options);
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
    const cbi_bank *bank = tuner->refitter.bank;
    if (cbi_has_raw_features(&bank->settings)) {
        return LINEAR_GROWTH;
    }
    size_t models = bank->shared ? SHARED_AS_ARMS : bank->model_count / bank->layers;
    return (double)tuner->rounds < MANY_ROUNDS * (double)models ? EARLY_GROWTH : LATE_GROWTH;
}

/* The alarm after a round. A new value lies beyond the n that a scaler saw about once in n. */
static double next_alarm(const cbi_tuner *tuner, const cbi_observation *observation) {
    const cbi_refitter *refitter = &tuner->refitter;
    if (tuner->alarm < 0 || tuner->alarm >= ALARM) {
        return tuner->alarm;
    }
    double seen =
        tuner->last_refit < CBI_SCALER_SAMPLE ? (double)tuner->last_refit + 1 : CBI_SCALER_SAMPLE;
    double usual = 0.1 + (double)cbi_point_dim(&refitter->bank->settings) / seen;
    bool odd_reward =
        fabs(observation->reward - refitter->belief.mean) > 10 * refitter->belief.unit;
    double alarm =
        tuner->alarm + (double)observation->unusual + (odd_reward && refitter->knows_unit) - usual;
    return alarm < 0 ? 0 : alarm > ALARM ? ALARM : alarm;
}

/* The round at which the next refit is due, given one more round. */
static uint64_t next_due(const cbi_tuner *tuner, const cbi_observation *observation, double alarm) {
    const cbi_refitter *refitter = &tuner->refitter;
    const cbi_history *kept = &refitter->window.rounds;
    uint64_t due = tuner->next_refit;
    if (!refitter->knows_unit && kept->count > 0 &&
        fabs(observation->reward - cbi_history_row(kept, kept->count - 1)[CBI_KEPT_REWARD]) >=
            1 / CB_MAX_MAGNITUDE) {
        return 0;
    }
    uint64_t earliest = tuner->last_refit + kept->count / 16;
    return alarm >= ALARM && earliest < due ? earliest : due;
}

/* One step for each refit that the schedule would have run since the last. */
static size_t count_steps(const cbi_tuner *tuner) {
    double grown = (double)tuner->rounds / fmax((double)tuner->last_refit, 8);
    return (size_t)fmin(fmax(log(grown) / log(growth_of(tuner)), 1), MOST_STEPS);
}

static void refit(cbi_tuner *tuner) {
    cbi_refitter *refitter = &tuner->refitter;
    if (cbi_refit(refitter, count_steps(tuner), tuner->rounds)) {
        tuner->alarm = 0;
    } else if (tuner->alarm >= ALARM) {
        tuner->alarm = -1;
    }
    /* Under forgetting the window spans 4.6 time constants, and a refit follows about each one. */
    double count = (double)refitter->window.rounds.count;
    double wait = fmin((growth_of(tuner) - 1) * count,
                       fmax(1 / fmax(1 - refitter->window.forget, 1e-18), FEWEST_ROUNDS));
    tuner->last_refit = tuner->rounds;
    tuner->next_refit = tuner->rounds + (uint64_t)ceil(fmax(wait, 2));
}

static bool refits_itself(const cbi_tuner *tuner) {
    return cbi_option_integer(tuner->refitter.options, CBI_OPT_REFIT) == CBI_REFIT_AUTO;
}

cb_status cbi_tuner_reserve(cbi_tuner *tuner, const cbi_observation *observation) {
    CBI_TRY(cbi_history_reserve(&tuner->refitter.window.rounds, 1));
    bool due =
        observation->round + 1 >= next_due(tuner, observation, next_alarm(tuner, observation));
    return due && refits_itself(tuner) ? cbi_refit_reserve(&tuner->refitter) : CB_OK;
}

void cbi_tuner_observe(cbi_tuner *tuner, const cbi_observation *observation) {
    tuner->alarm = next_alarm(tuner, observation);
    tuner->next_refit = next_due(tuner, observation, tuner->alarm);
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
           cbi_array_memory(&refitter->belief.weights) + cbi_frame_memory(&refitter->trial) +
           cbi_array_memory(&refitter->workspace);
}
