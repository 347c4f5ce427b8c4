#include "published/adapter/prior.h"

#include "algebra/small.h"
#include "published/adapter/constants.h"
#include "published/adapter/evidence.h"

/* A survey's samples and atoms. It needs only to find the variances, and not to predict well. */
enum { LINEAR_SAMPLES = 256, KERNEL_SAMPLES = 512, SURVEY_ATOMS = 24 };

/* A shared model counts as so many arms, for those atoms and for the rounds that it needs. */
enum { SHARED_AS_ARMS = 4 };

/* A late survey makes up for at most so many that were missed. */
enum { MOST_FITS = 3 };

/* Fewer rounds do not even set the scales, so that the arms are judged by their means alone. */
enum { FEWEST_SCALED = 8 };

/* Rows that span a box. */
#define BOX_SPAN ((size_t)64)

/* The variances start at a sure, smooth reward: believing in noise too early would stop the
 * learning that could show otherwise, while believing in signal costs only some exploration. */
static const double FIRST_VARIANCES[CBI_VARIANCE_PARTS] = {0.05, 0.6, 1, 0.15};

/* A survey is half trusted at so many rounds an arm. */
static const double HALF_TRUSTED_ROUNDS = 8;

/* The least variance of an action keeps one with no data worth a try. */
static const double LEAST_VARIANCES[CBI_VARIANCE_PARTS] = {0.04, 1e-6, 1e-6, 1e-4};

/* Of the action and of the curves. The engine fits sharp rewards with far more, but here all that
 * the atoms cannot express of a variance would be explored. */
static const double LARGEST_VARIANCE = 2;

/* The share of the slopes' variance that counts: the engine leaves some to every idle column. */
static const double SLOPES_SHARE = 0.5;

/* A survey that leaves less noise than this has missed nothing. */
static const double SUSPECT_NOISE = 0.05;

/* The degrees of freedom that an atom of the set stands for. */
static const double FREEDOM_PER_ATOM = 0.7;

/* The engine learns a variance and no length. A Matern 3/2 kernel's fit depends only on variance
 * over length cubed, so one past this variance stands for a shorter length. */
static const double SMOOTH_VARIANCE = 0.15;

/* A length stays within this factor of a typical point's norm. */
static const double LENGTH_RANGE = 20;

/* The squared relevance that every column keeps, where their average is 1. */
static const double LEAST_RELEVANCE = 0.01;

/* The metric is not sharpened where this share of the columns matter, besides the first. */
static const double DENSE_SHARE = 2.0 / 3;

static bool is_linear(const cbi_model_settings *settings) {
    return cbi_has_raw_features(settings) || settings->context_kernel.kind == CBI_KERNEL_LINEAR;
}

size_t cbi_prior_workspace(const cbi_model_set *set, const cbi_tracker *tracker) {
    return cbi_max(cbi_tracker_sample_workspace(tracker) + BOX_SPAN * tracker->window.action_width,
                   is_linear(&set->settings) ? 0 : cbi_evidence_workspace(set, tracker));
}

/* The actions on offer set the scale where they are known, since those played crowd together. */
static cbi_matrix span_actions(const cb_space *space, cbi_matrix played, cbi_arena *arena) {
    size_t dim = played.columns;
    if (space->shape.kind != CB_SPACE_BOX) {
        return dim > 0 && space->arm_count > 1
                   ? (cbi_matrix){space->catalogue->points, space->arm_count, dim, dim}
                   : played;
    }
    /* A lattice, in which an odd step visits each of a side's values once. */
    cbi_matrix rows = {cbi_arena_take(arena, BOX_SPAN * dim), BOX_SPAN, dim, dim};
    for (size_t j = 0, step = 1; j < dim; j++, step = step * 27 % BOX_SPAN) {
        for (size_t i = 0; i < BOX_SPAN; i++) {
            double share = ((double)((i * step + j) % BOX_SPAN) + 0.5) / BOX_SPAN;
            cbi_matrix_row(rows, i)[j] = (1 - share) * space->lower[j] + share * space->upper[j];
        }
    }
    return rows;
}

/* With under two rounds a column, a fit would only repeat its prior. A linear fit has no metric to
 * refine, and a kernel's gets one fit for each doubling of the rounds. A shared model gets at least
 * two, since the metric between the context and the action settles slowly. */
static size_t count_fits(const cbi_model_set *set, const cbi_tracker *tracker, bool has_last,
                         size_t rows) {
    size_t fewest = CBI_FEWEST_ROUNDS + 2 * set->settings.context_dim;
    if (rows < cbi_min(fewest, cbi_max(tracker->window.limit, CBI_FEWEST_ROUNDS))) {
        return 0;
    }
    double earlier = has_last && !tracker->restarts ? (double)tracker->last_refit : 0;
    double doublings = log2((double)tracker->rounds / fmax(earlier, (double)fewest));
    return is_linear(&set->settings) ? 1 : (size_t)cbi_clamp(doublings, 1 + set->shared, MOST_FITS);
}

cbi_survey_plan cbi_prior_plan(const cbi_model_set *set, const cb_options *options,
                               const cbi_tracker *tracker, bool has_last, cbi_arena arena) {
    const cbi_model_settings *settings = &set->settings;
    cbi_matrix points = cbi_tracker_sample(tracker, &arena);
    cbi_matrix played =
        cbi_matrix_block(points, 0, settings->context_dim, points.rows, settings->action_dim);
    bool scales = points.rows >= cbi_min(FEWEST_SCALED, tracker->window.limit);
    size_t atoms = set->shared ? SHARED_AS_ARMS * SURVEY_ATOMS : SURVEY_ATOMS;
    return (cbi_survey_plan){
        .contexts = cbi_matrix_block(points, 0, 0, scales ? points.rows : 0, settings->context_dim),
        .actions = span_actions(set->space, played, &arena),
        .last_actions = &set->frame.action,
        .arm_count = cbi_unrelated_arms(set),
        .layers = set->layers,
        .usual_samples = is_linear(settings) ? LINEAR_SAMPLES : KERNEL_SAMPLES,
        .most_atoms = is_linear(settings) ? 0 : cbi_min(atoms, settings->max_atoms),
        .fits = count_fits(set, tracker, has_last, points.rows),
        .learns_columns = cbi_option_integer(options, CBI_OPT_RELEVANCE) == CBI_ON};
}

static double total_of(const double *values, size_t count) {
    double total = 0;
    for (size_t j = 0; j < count; j++) {
        total += values[j];
    }
    return total;
}

/* Those that vary, or 1 if none does. */
static double count_columns(const cbi_scaler *scaler) {
    double varying = 0;
    for (size_t j = 0; j < scaler->dim; j++) {
        varying += cbi_scaler_varies(scaler, j);
    }
    return fmax(varying, 1);
}

/* Between the first variances and the survey's, in logarithms. A kind of model that lacks a part
 * has 0 there. Returns the curves' variance before its cap. */
static double find_variances(const cbi_model_settings *settings, const cbi_survey *survey,
                             const cbi_reward_range *range, double trust, double *variances) {
    for (size_t part = 0; part < CBI_VARIANCE_PARTS; part++) {
        double found = survey->variances[part] * (part == CBI_OF_SLOPES ? SLOPES_SHARE : 1);
        variances[part] =
            fmax(pow(found, trust) * pow(FIRST_VARIANCES[part], 1 - trust), LEAST_VARIANCES[part]);
    }
    /* A mean that lies within the range has a deviation of at most half of it. */
    double half = trust > 0 ? (range->highest - range->lowest) / (2 * range->unit) : INFINITY;
    double curves = variances[CBI_OF_CURVES], largest = fmin(half * half, LARGEST_VARIANCE);
    variances[CBI_OF_ACTION] = fmin(variances[CBI_OF_ACTION], largest);
    variances[CBI_OF_CURVES] = is_linear(settings) ? 0 : fmin(curves, largest);
    if (settings->fourier.count > 0) {
        variances[CBI_OF_CURVES] += variances[CBI_OF_SLOPES];
        variances[CBI_OF_SLOPES] = 0;
    }
    variances[CBI_OF_NOISE] =
        fmax(variances[CBI_OF_NOISE], CBI_LEAST_NOISE_TO_CURVES * variances[CBI_OF_CURVES]);
    return curves;
}

/* Such a dictionary cannot follow a fine reward, nor spare atoms for idle columns. */
static bool is_capped_low(const cbi_model_settings *settings) {
    return settings->max_atoms < CBI_USUAL_ATOMS;
}

/* The power of a kernel's roughness r that becomes the metric. The engine's is the root of what its
 * fit found. Where few columns matter, a dictionary needs it squared; where many do, squaring would
 * only magnify its errors. The columns that matter are (sum r)^2 / sum r^2. */
static double sharpness_of(const cbi_model_set *set, const double *roughness) {
    const cbi_frame *frame = &set->frame;
    double total = total_of(roughness, frame->context_dim);
    double squares = cbi_unpadded_dot(roughness, roughness, frame->context_dim) + 1e-100;
    double share = (total * total / squares - 1) / fmax(count_columns(&frame->context) - 1, 1);
    return is_capped_low(&set->settings) ? 2 : cbi_clamp(2 - share / DENSE_SHARE, 1, 2);
}

/* Columns share a fixed total, since the bandwidth and the trend carry the common factor. */
static void weigh_columns(cbi_model_set *set, const double *roughness, bool of_slopes,
                          double trust) {
    cbi_frame *frame = &set->frame;
    double power = of_slopes || trust == 0 ? 1 : sharpness_of(set, roughness), total = 0;
    trust = (1 - LEAST_RELEVANCE) * (of_slopes ? trust : trust > 0);
    for (size_t j = 0; trust > 0 && j < frame->context_dim; j++) {
        total += pow(roughness[j], power);
    }
    double usual = total / count_columns(&frame->context);
    for (size_t j = 0; j < frame->context_dim; j++) {
        bool is_known = total > 0 && cbi_scaler_varies(&frame->context, j);
        frame->relevance.data[j] =
            is_known ? sqrt(trust * pow(roughness[j], power) / usual + 1 - trust) : 1;
    }
}

/* Of a function with this variance and roughness, in typical norms of a point. */
static double length_of(double variance, double roughness) {
    return roughness > 0 ? cbi_clamp(sqrt(variance / roughness), 1 / LENGTH_RANGE, LENGTH_RANGE)
                         : 1;
}

/* The kernel between actions multiplies every part of the prior. */
static void set_bandwidths(cbi_model_set *set, const cb_options *options, const cbi_survey *survey,
                           double trust, double curves) {
    cbi_model_settings *settings = &set->settings;
    double of_context = 1, of_action = 1;
    if (trust > 0) {
        const double *roughness = survey->roughness.data;
        double shrink = cbrt(fmin(SMOOTH_VARIANCE / curves, 1));
        of_context = shrink * pow(length_of(survey->variances[CBI_OF_CURVES],
                                            total_of(roughness, settings->context_dim)),
                                  trust);
        of_action =
            shrink *
            pow(length_of(total_of(survey->variances, CBI_OF_NOISE),
                          total_of(roughness + settings->context_dim, settings->action_dim)),
                trust);
    }
    settings->context_kernel.bandwidth = cbi_option_real_or(
        options, CBI_OPT_BANDWIDTH, of_context * sqrt(count_columns(&set->frame.context)));
    if (settings->action_dim > 0) {
        settings->action_kernel.bandwidth = cbi_option_real_or(
            options, CBI_OPT_ACTION_BANDWIDTH, of_action * sqrt((double)settings->action_dim));
    }
}

static void look_closer(cbi_model_set *set, const cb_options *options, const cbi_tracker *tracker,
                        double *variances, cbi_arena arena) {
    cbi_model_settings *settings = &set->settings;
    double *of_action = &settings->action_kernel.bandwidth;
    double *of_context = &settings->context_kernel.bandwidth;
    bool action_stays =
        settings->action_dim == 0 || cbi_option_is_set(options, CBI_OPT_ACTION_BANDWIDTH);
    bool context_stays = cbi_option_is_set(options, CBI_OPT_BANDWIDTH);
    cbi_refinement found = {
        variances[CBI_OF_ACTION],
        variances[CBI_OF_SLOPES] / count_columns(&set->frame.context),
        {*of_action, *of_context, variances[CBI_OF_NOISE], variances[CBI_OF_CURVES]},
        {*of_action / (action_stays ? 1 : LENGTH_RANGE),
         *of_context / (context_stays ? 1 : LENGTH_RANGE), LEAST_VARIANCES[CBI_OF_NOISE],
         fmax(variances[CBI_OF_CURVES], LARGEST_VARIANCE)}};
    cbi_evidence_refine(set, tracker, &found, arena);
    *of_action = found.values[CBI_ACTION_LENGTH];
    *of_context = found.values[CBI_CONTEXT_LENGTH];
    variances[CBI_OF_CURVES] = found.values[CBI_AMPLITUDE];
    variances[CBI_OF_NOISE] =
        fmax(found.values[CBI_NOISE], CBI_LEAST_NOISE_TO_CURVES * variances[CBI_OF_CURVES]);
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

/* The kernel gets a variance of 1, and rewards count in deviations of the noise. */
static void set_variances(cbi_model_set *set, const cb_options *options, const double *variances,
                          const cbi_reward_range *range) {
    cbi_model_settings *settings = &set->settings;
    cbi_kernel *context = &settings->context_kernel, *action = &settings->action_kernel;
    double signal = total_of(variances, CBI_OF_NOISE), noise = variances[CBI_OF_NOISE];
    context->bias = variances[CBI_OF_ACTION] / signal;
    context->trend = variances[CBI_OF_SLOPES] / (signal * count_columns(&set->frame.context));
    context->amplitude = variances[CBI_OF_CURVES] / signal;
    if (action->kind == CBI_KERNEL_LINEAR) {
        *action = (cbi_kernel){CBI_KERNEL_LINEAR, action->bandwidth,
                               .trend = 0.5 / (double)settings->action_dim, .bias = 0.5};
    }
    settings->lambda =
        cbi_option_real_or(options, CBI_OPT_LAMBDA, cbi_clamp(noise / signal, 1e-9, 1e9));
    settings->mu = cbi_option_real_or(options, CBI_OPT_MU, settings->lambda);
    set->frame.reward_scale = cbi_clamp((range->unit > 0 ? range->unit : 1) * sqrt(noise),
                                        1 / CB_MAX_MAGNITUDE, 1e9 * CB_MAX_MAGNITUDE);
}

/* A survey's freedom is that of its sample, and stops growing. A dictionary has seen all rounds. */
static double freedom_of(const cbi_model_set *set, const cbi_survey *survey) {
    const cbi_model_ops *ops = set->settings.ops;
    size_t atoms = ops->has_atoms && ops->has_ridge ? cbi_model_set_atom_count(set) : 0;
    return fmax(fmax(survey->freedom, FREEDOM_PER_ATOM * (double)atoms), 1);
}

cbi_uncertainty cbi_prior_install(cbi_model_set *set, const cb_options *options,
                                  const cbi_survey *survey, const cbi_tracker *tracker,
                                  cbi_arena arena) {
    const cbi_reward_range *range = &tracker->range;
    const cbi_model_settings before = set->settings;
    double arms = set->shared ? SHARED_AS_ARMS : fmax(survey->arms, 1);
    double trust = survey->rounds / (survey->rounds + HALF_TRUSTED_ROUNDS * arms);
    double variances[CBI_VARIANCE_PARTS];
    double curves = find_variances(&before, survey, range, trust, variances);
    bool weighs = cbi_option_integer(options, CBI_OPT_RELEVANCE) == CBI_ON;
    weigh_columns(set, survey->roughness.data, is_linear(&before), weighs ? trust : 0);
    double mean = trust > 0 ? cbi_clamp(survey->mean, range->lowest, range->highest) : range->mean;
    set->frame.reward_offset = mean;
    if (!is_linear(&before)) {
        set_bandwidths(set, options, survey, trust, curves);
        if (trust > 0 && variances[CBI_OF_NOISE] > SUSPECT_NOISE && !is_capped_low(&before)) {
            look_closer(set, options, tracker, variances, arena);
        }
    }
    set_variances(set, options, variances, range);
    if (before.fourier.count > 0) {
        follow_kernels(&set->settings, &before, options);
    }
    double headroom = trust > 0 ? fmin(survey->highest, range->highest) - mean : 0;
    return (cbi_uncertainty){.noise_share =
                                 variances[CBI_OF_NOISE] / total_of(variances + CBI_OF_SLOPES, 3),
                             .repeats = survey->rounds / freedom_of(set, survey),
                             .headroom = fmax(headroom, 0) / set->frame.reward_scale};
}
