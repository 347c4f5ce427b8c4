#include "tune/refit.h"

#include <math.h>

#include "tune/rebuild.h"

/* Fewer samples only set the scales. */
static const double FEWEST_SAMPLES = 16;

/* The share of the models' error that a fresh fit must get below to replace them. */
static const double WORTH_REBUILDING = 0.95;

/* So does a change of lambda by this factor, which more rounds would take long to make up for. */
static const double MATERIAL_CHANGE = 4;

/* Rounds whose weight has fallen below this are no loss. */
static const double FORGOTTEN = 0.011;

/* Landmarks of a probe. They must span the columns, or a trend would pass for noise. */
enum { ARM_RANK = 64, SHARED_RANK = 128, SPARE_RANK = 8, MOST_RANK = 256 };

/* A box is scaled as this many evenly spaced actions would be. */
enum { BOX_ROWS = 9 };

static size_t rank_of(const cbi_bank *bank) {
    size_t spanning = cbi_min(cbi_point_dim(&bank->settings) + SPARE_RANK, MOST_RANK);
    return cbi_max(bank->shared ? SHARED_RANK : ARM_RANK, spanning);
}

cb_status cbi_refit_init(cbi_refitter *refitter) {
    const cbi_model_settings *settings = &refitter->bank->settings;
    CBI_TRY(cbi_frame_init(&refitter->trial, true, settings->context_dim, settings->action_dim));
    return cbi_belief_init(&refitter->belief, settings, refitter->options);
}

void cbi_refit_release(cbi_refitter *refitter) {
    cbi_window_release(&refitter->window);
    cbi_belief_release(&refitter->belief);
    cbi_frame_release(&refitter->trial);
    cbi_array_release(&refitter->workspace);
}

cb_status cbi_refit_reserve(cbi_refitter *refitter) {
    cbi_bank *bank = refitter->bank;
    cbi_window *window = &refitter->window;
    CBI_TRY(cbi_window_reserve_sort(window, bank->model_count));
    cbi_window_sort(window, bank->model_count);
    size_t rebuilding = 0;
    CBI_TRY(cbi_rebuild_reserve(bank, window, &rebuilding));

    size_t rows = window->rounds.count + 1;
    size_t scaling = cbi_max(rows, cbi_max(bank->space->catalogue->arm_count, BOX_ROWS));
    size_t weighing = cbi_padded(bank->settings.context_dim) +
                      cbi_evidence_workspace(&bank->settings, cbi_min(rank_of(bank), rows));
    return cbi_array_reserve(&refitter->workspace, cbi_max(scaling, weighing + rebuilding));
}

/* The actions on offer set the scale where they are known, since those played crowd together. Once
 * they are all one, the scale stays as it was. */
static void scale_action(cbi_refitter *refitter, size_t j) {
    const cb_space *space = refitter->bank->space;
    cbi_scaler *scaler = &refitter->trial.action;
    double *workspace = refitter->workspace.data;
    if (space->shape.kind == CB_SPACE_BOX) {
        double side[BOX_ROWS];
        for (size_t i = 0; i < BOX_ROWS; i++) {
            side[i] = space->lower[j] +
                      (space->upper[j] - space->lower[j]) * ((double)i + 0.5) / BOX_ROWS;
        }
        cbi_scaler_fit_coordinate(scaler, j, side, BOX_ROWS, 1, workspace);
        return;
    }
    const cbi_catalogue *arms = space->catalogue;
    if (arms->arm_count > 1 && cbi_scaler_fit_coordinate(scaler, j, arms->points + j,
                                                         arms->arm_count, scaler->dim, workspace)) {
        return;
    }
    cbi_matrix rounds = cbi_history_from(&refitter->window.rounds, 0);
    const double *played = rounds.values + CBI_KEPT_POINT + refitter->trial.context_dim + j;
    if (!cbi_scaler_fit_coordinate(scaler, j, played, rounds.rows, rounds.stride, workspace)) {
        cbi_scaler_recall(scaler, &refitter->bank->frame.action, j);
    }
}

static void scale_columns(cbi_refitter *refitter) {
    cbi_matrix rounds = cbi_history_from(&refitter->window.rounds, 0);
    cbi_scaler *scaler = &refitter->trial.context;
    cbi_scaler_fit(scaler, 0, scaler->dim, rounds.values + CBI_KEPT_POINT, rounds.rows,
                   rounds.stride, refitter->workspace.data);
    for (size_t j = 0; j < refitter->trial.action_dim; j++) {
        scale_action(refitter, j);
    }
}

/* Writes the belief into a frame whose columns are scaled, and into settings. */
static void express(const cbi_belief *belief, cbi_frame *frame, cbi_model_settings *settings) {
    size_t varying = 0;
    for (size_t j = 0; j < frame->context_dim; j++) {
        varying += cbi_scaler_varies(&frame->context, j);
        frame->relevance.data[j] = sqrt(belief->weights.data[j]);
    }
    frame->reward_offset = belief->mean;
    frame->reward_scale = cbi_belief_deviation(belief);
    cbi_belief_describe(belief, varying, settings);
}

/* Returns the squared error that the belief was expected to make, in the host's units. */
static double take_step(cbi_refitter *refitter, const cbi_reward_summary *rewards) {
    const cbi_bank *bank = refitter->bank;
    cbi_model_settings settings = bank->settings;
    cbi_frame *frame = &refitter->trial;
    express(&refitter->belief, frame, &settings);

    double *workspace = refitter->workspace.data;
    size_t rank = cbi_min(rank_of(bank), refitter->window.rounds.count);
    cbi_evidence evidence = {.column_slopes = cbi_take(&workspace, settings.context_dim)};
    double *weighing = cbi_take(&workspace, cbi_evidence_workspace(&settings, rank));
    cbi_zero(evidence.column_slopes, settings.context_dim);
    cbi_witness witness = {rewards->mass, 0, rewards->lowest, rewards->highest, &frame->context};
    for (size_t i = 0; i < bank->model_count; i++) {
        cbi_matrix samples = cbi_window_gather(
            &refitter->window, i, frame, 1, CBI_SAMPLE_POINT + cbi_point_dim(&settings), workspace);
        cbi_evidence_add(&evidence, &settings, samples, rank, weighing);
        witness.models += samples.rows > 0;
    }
    cbi_belief_revise(&refitter->belief, &evidence, &witness);
    bool fitted = evidence.mean_information > 0;
    return fitted ? evidence.squared_error * frame->reward_scale * frame->reward_scale : INFINITY;
}

/* Returns what the last step does, or infinity if there was nothing to weigh. */
static double study(cbi_refitter *refitter, size_t steps, const cbi_reward_summary *rewards) {
    cbi_belief *belief = &refitter->belief;
    bool few = (double)refitter->window.rounds.count < FEWEST_SAMPLES;
    if (few || !refitter->knows_unit) {
        belief->mean = rewards->mean;
    }
    belief->mean = fmin(fmax(belief->mean, rewards->lowest), rewards->highest);
    if (rewards->unit == 0) {
        return INFINITY;
    }
    belief->unit = rewards->unit;
    refitter->knows_unit = true;
    double error = INFINITY;
    for (size_t step = 0; !few && step < steps; step++) {
        error = take_step(refitter, rewards);
    }
    return error;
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
    cbi_bank *bank = refitter->bank;
    cbi_model_settings *settings = &bank->settings;
    const cbi_model_settings before = *settings;
    cbi_scaler_copy(&bank->frame.context, &refitter->trial.context);
    cbi_scaler_copy(&bank->frame.action, &refitter->trial.action);
    express(&refitter->belief, &bank->frame, settings);
    /* Hope is a way to explore, and a user who sets beta has chosen how much. */
    if (!cbi_option_is_set(refitter->options, CBI_OPT_BETA)) {
        bank->frame.reward_offset = cbi_belief_hope(&refitter->belief);
    }
    settings->lambda = cbi_option_real_or(refitter->options, CBI_OPT_LAMBDA, settings->lambda);
    settings->mu = cbi_option_real_or(refitter->options, CBI_OPT_MU, settings->lambda);
    if (settings->fourier.count > 0) {
        follow_kernels(settings, &before, refitter->options);
    }
}

static void set_beta(cbi_refitter *refitter, double rounds) {
    const cb_options *options = refitter->options;
    double remembered = fmin(rounds, 1 / fmax(1 - refitter->bank->forget, 1e-18));
    double beta = cbi_belief_beta(&refitter->belief, remembered);
    /* Draws from the posterior itself never lock in, so they need no margin against luck. */
    if (cbi_option_integer(options, CBI_OPT_EXPLORE) == CBI_EXPLORE_THOMPSON) {
        beta = fmin(beta, 1);
    }
    refitter->bank->beta = cbi_option_real_or(options, CBI_OPT_BETA, beta);
}

void cbi_refit_start(cbi_refitter *refitter) {
    install(refitter);
    set_beta(refitter, 0);
}

static bool is_stale(const cbi_refitter *refitter, double fresh_error) {
    const cbi_bank *bank = refitter->bank;
    cbi_model_settings believed = bank->settings;
    cbi_belief_describe(&refitter->belief, 1, &believed);
    double lambda = cbi_option_real_or(refitter->options, CBI_OPT_LAMBDA, believed.lambda);
    if (fabs(log(lambda / bank->settings.lambda)) > log(MATERIAL_CHANGE)) {
        return true;
    }
    return fresh_error <
           WORTH_REBUILDING * cbi_rebuild_error(bank, &refitter->window, refitter->workspace.data);
}

/* A retired arm's model goes with its last kept round, so that a changing catalogue stays in
 * bounded memory. It stays where an owner places the atoms, and may hold plans for it. */
static void free_retired_arms(cbi_bank *bank, const cbi_window *window) {
    for (size_t i = 0; !bank->shared && bank->settings.history == 0 && i < bank->model_count; i++) {
        if (cbi_window_share(window, i) == 0 &&
            cb_space_is_retired(bank->space, i / bank->layers)) {
            cbi_model_release(&bank->models[i]);
            cbi_model_init(&bank->models[i], &bank->settings);
        }
    }
}

bool cbi_refit(cbi_refitter *refitter, size_t steps, uint64_t rounds) {
    cbi_bank *bank = refitter->bank;
    cbi_window *window = &refitter->window;
    size_t count = window->rounds.count;
    if (count == 0) {
        return false;
    }
    bool loses_nothing =
        rounds <= count || pow(bank->forget, (double)count) < FORGOTTEN || !refitter->knows_unit;
    cbi_window_sort(window, bank->model_count);
    free_retired_arms(bank, window);
    scale_columns(refitter);
    cbi_reward_summary rewards = cbi_window_rewards(window);
    double fresh_error = study(refitter, steps, &rewards);
    set_beta(refitter, (double)rounds);
    if (!loses_nothing && !is_stale(refitter, fresh_error)) {
        return false;
    }
    install(refitter);
    cbi_rebuild(bank, window, refitter->workspace.data);
    return true;
}
