#include "published/adapter/refit.h"

#include <math.h>

#include "published/adapter/constants.h"

static size_t rank_of(const cbi_model_set *set) {
    size_t spanning =
        cbi_min(cbi_point_dim(&set->settings) + CBI_SPARE_LANDMARKS, CBI_MOST_LANDMARKS);
    return cbi_max((set->shared ? 2 : 1) * CBI_USUAL_LANDMARKS, spanning);
}

cb_status cbi_refit_init(cbi_refitter *refitter) {
    const cbi_model_settings *settings = &refitter->trainer->set->settings;
    CBI_TRY(cbi_frame_init(&refitter->trial, true, settings->context_dim, settings->action_dim));
    return cbi_hyperparameters_init(&refitter->prior, settings, refitter->options);
}

void cbi_refit_release(cbi_refitter *refitter) {
    cbi_tracker_release(&refitter->tracker);
    cbi_hyperparameters_release(&refitter->prior);
    cbi_frame_release(&refitter->trial);
    cbi_scratch_release(&refitter->scratch);
}

cb_status cbi_refit_reserve(cbi_refitter *refitter) {
    cbi_model_set *set = refitter->trainer->set;
    cbi_window *window = &refitter->tracker.window;
    CBI_TRY(cbi_window_reserve_sort(window, set->model_count));
    cbi_window_sort(window, set->model_count);
    size_t rebuilding = 0;
    CBI_TRY(cbi_rebuild_reserve(refitter->trainer, &refitter->tracker, &rebuilding));

    size_t rows = window->rounds.count + 1;
    size_t scaling = cbi_max(cbi_max(rows, set->space->arm_count),
                             cbi_tracker_sample_workspace(&refitter->tracker));
    size_t weighing = cbi_padded(set->settings.context_dim) +
                      cbi_evidence_workspace(&set->settings, cbi_min(rank_of(set), rows));
    return cbi_scratch_reserve(&refitter->scratch, cbi_max(scaling, weighing + rebuilding));
}

/* The actions on offer set the scale where they are known, since those played crowd together. Once
 * they are all one, the scale stays as it was. */
static void scale_action(cbi_refitter *refitter, size_t j, double *spare) {
    const cb_space *space = refitter->trainer->set->space;
    cbi_scaler *scaler = &refitter->trial.action;
    if (space->shape.kind == CB_SPACE_BOX) {
        cbi_scaler_fit_range(scaler, j, space->lower[j], space->upper[j]);
        return;
    }
    if (space->arm_count > 1 && cbi_scaler_fit_coordinate(scaler, j, space->catalogue->points + j,
                                                          space->arm_count, scaler->dim, spare)) {
        return;
    }
    cbi_matrix rounds = cbi_history_from(&refitter->tracker.window.rounds, 0);
    const double *played = rounds.values + CBI_KEPT_POINT + refitter->trial.context_dim + j;
    if (!cbi_scaler_fit_coordinate(scaler, j, played, rounds.rows, rounds.stride, spare)) {
        cbi_scaler_recall(scaler, &refitter->trainer->set->frame.action, j);
    }
}

static void scale_columns(cbi_refitter *refitter) {
    cbi_arena arena = cbi_arena_of(&refitter->scratch), rest = arena;
    cbi_matrix points = cbi_tracker_sample(&refitter->tracker, &rest);
    cbi_scaler *scaler = &refitter->trial.context;
    if (points.rows >= cbi_min(CBI_FEWEST_SCALED, refitter->tracker.window.limit) &&
        scaler->dim > 0) {
        cbi_scaler_fit(scaler, 0, scaler->dim, points.values, points.rows, points.stride,
                       cbi_arena_take(&rest, points.rows));
    }
    double *spare = cbi_arena_take(&arena, arena.left);
    for (size_t j = 0; j < refitter->trial.action_dim; j++) {
        scale_action(refitter, j, spare);
    }
}

/* Writes the prior into a frame whose columns are scaled, and into settings. */
static void express(const cbi_hyperparameters *prior, cbi_frame *frame,
                    cbi_model_settings *settings) {
    size_t varying = 0;
    for (size_t j = 0; j < frame->context_dim; j++) {
        varying += cbi_scaler_varies(&frame->context, j);
        frame->relevance.data[j] = sqrt(prior->weights.data[j]);
    }
    frame->reward_offset = prior->mean;
    frame->reward_scale = cbi_hyperparameters_deviation(prior);
    cbi_hyperparameters_describe(prior, varying, settings);
}

static void take_step(cbi_refitter *refitter, const cbi_reward_range *rewards) {
    const cbi_model_set *set = refitter->trainer->set;
    cbi_model_settings settings = set->settings;
    cbi_frame *frame = &refitter->trial;
    express(&refitter->prior, frame, &settings);

    cbi_arena arena = cbi_arena_of(&refitter->scratch);
    size_t rank = cbi_min(rank_of(set), refitter->tracker.window.rounds.count);
    cbi_evidence evidence = {.column_slopes = cbi_arena_take(&arena, settings.context_dim)};
    size_t width = CBI_SAMPLE_POINT + cbi_point_dim(&settings);
    cbi_zero(evidence.column_slopes, settings.context_dim);
    cbi_window_stats stats = {rewards->mass, 0, rewards->lowest, rewards->highest, &frame->context};
    for (size_t i = 0; i < set->model_count; i++) {
        cbi_arena spare = arena;
        size_t share = cbi_window_share(&refitter->tracker.window, i);
        cbi_matrix samples = {cbi_arena_take(&spare, share * width), share, width, width};
        /* The noise that pooling has averaged away is taken to be as the prior has it. */
        double averaged = cbi_rebuild_gather_evidence(&refitter->tracker, i, frame, samples);
        evidence.slope[CBI_NOISE] += averaged;
        evidence.information[CBI_NOISE][CBI_NOISE] += averaged;
        cbi_evidence_add(&evidence, &settings, samples, rank, spare);
        stats.models += samples.rows > 0;
    }
    cbi_hyperparameters_revise(&refitter->prior, &evidence, &stats);
}

static void revise(cbi_refitter *refitter, size_t steps, const cbi_reward_range *rewards) {
    cbi_hyperparameters *prior = &refitter->prior;
    bool few = refitter->tracker.window.rounds.count < CBI_FEWEST_ROUNDS;
    if (few || !refitter->knows_unit) {
        prior->mean = rewards->mean;
    }
    prior->mean = fmin(fmax(prior->mean, rewards->lowest), rewards->highest);
    if (rewards->unit == 0) {
        return;
    }
    prior->unit = rewards->unit;
    refitter->knows_unit = true;
    for (size_t step = 0; !few && step < steps; step++) {
        take_step(refitter, rewards);
    }
}

/* Fourier features carry their bandwidths and amplitude themselves. */
static void follow_kernels(cbi_model_settings *settings, const cbi_model_settings *before,
                           const cb_options *options) {
    cbi_fourier *fourier = &settings->fourier;
    cbi_fourier_widen(fourier, 0, settings->context_dim,
                      settings->context_kernel.bandwidth / before->context_kernel.bandwidth);
    cbi_fourier_widen(fourier, settings->context_dim, settings->action_dim,
                      settings->action_kernel.bandwidth / before->action_kernel.bandwidth);
    double scale = sqrt(2 * settings->context_kernel.amplitude / (double)fourier->count);
    fourier->scale = cbi_option_real_or(options, CBI_OPT_FEATURE_SCALE, scale);
}

static void install(cbi_refitter *refitter) {
    cbi_model_set *set = refitter->trainer->set;
    cbi_model_settings *settings = &set->settings;
    const cbi_model_settings before = *settings;
    cbi_scaler_copy(&set->frame.context, &refitter->trial.context);
    cbi_scaler_copy(&set->frame.action, &refitter->trial.action);
    express(&refitter->prior, &set->frame, settings);

    settings->lambda = cbi_option_real_or(refitter->options, CBI_OPT_LAMBDA, settings->lambda);
    settings->mu = cbi_option_real_or(refitter->options, CBI_OPT_MU, settings->lambda);
    if (settings->fourier.count > 0) {
        follow_kernels(settings, &before, refitter->options);
    }
}

static void set_beta(cbi_refitter *refitter, double rounds) {
    double remembered = fmin(rounds, 1 / fmax(refitter->tracker.round_time, 1e-18));
    cbi_exploration_adapt(refitter->exploration,
                          cbi_hyperparameters_uncertainty(&refitter->prior, remembered));
}

void cbi_refit_start(cbi_refitter *refitter) {
    install(refitter);
    set_beta(refitter, 0);
}

/* A retired arm's model goes with its last kept round, so that a changing catalogue stays in
 * bounded memory. It stays where an owner places the atoms, and may hold plans for it. */
static void free_retired_arms(cbi_set_trainer *trainer, const cbi_window *window) {
    const cbi_model_set *set = trainer->set;
    for (size_t i = 0; !set->shared && set->settings.history == 0 && i < set->model_count; i++) {
        if (cbi_window_share(window, i) == 0 && cb_space_is_retired(set->space, i / set->layers)) {
            cbi_set_trainer_drop(trainer, i);
        }
    }
}

void cbi_refit(cbi_refitter *refitter, size_t steps) {
    cbi_model_set *set = refitter->trainer->set;
    cbi_tracker *tracker = &refitter->tracker;
    cbi_window *window = &tracker->window;
    cbi_reward_range range = cbi_reward_range_fit(window, &tracker->range, CBI_REWARD_TOLERANCE);
    if (range.mass == 0) {
        return;
    }
    tracker->range = range;
    cbi_window_sort(window, set->model_count);
    free_retired_arms(refitter->trainer, window);
    scale_columns(refitter);
    if (tracker->restarts) {
        cbi_hyperparameters_restart(&refitter->prior, set->settings.context_dim);
    }
    revise(refitter, steps, &range);
    set_beta(refitter, (double)tracker->rounds);
    install(refitter);
    cbi_rebuild(refitter->trainer, tracker, cbi_arena_of(&refitter->scratch));
}
