#include "published/adapter/hyperparameters.h"

#include <math.h>

#include "published/adapter/constants.h"

enum { COUNT = CBI_PARAMETER_COUNT };

static const double START[COUNT] = CBI_PRIOR_START, PULL[COUNT] = CBI_PRIOR_PULL,
                    LASTING_PULL[COUNT] = CBI_PRIOR_LASTING_PULL, LEAST[COUNT] = CBI_PRIOR_LEAST,
                    LARGEST[COUNT] = CBI_PRIOR_LARGEST;

static bool is_length(size_t parameter) {
    return parameter >= CBI_BANDWIDTH;
}

static double signal_of(const double *values) {
    return values[CBI_BIAS] + values[CBI_TREND] + values[CBI_AMPLITUDE];
}

/* Of the variance within one arm's rewards. */
static double noise_share(const double *values) {
    return values[CBI_NOISE] / (values[CBI_NOISE] + values[CBI_TREND] + values[CBI_AMPLITUDE]);
}

void cbi_hyperparameters_restart(cbi_hyperparameters *prior, size_t context_dim) {
    for (size_t i = 0; i < COUNT; i++) {
        bool stays = is_length(i) || prior->frozen[i];
        prior->values[i] = stays ? prior->values[i] : fmax(prior->values[i], START[i]);
    }
    for (size_t j = 0; j < context_dim; j++) {
        prior->weights.data[j] = 1;
    }
}

cb_status cbi_hyperparameters_init(cbi_hyperparameters *prior, const cbi_model_settings *settings,
                                   const cb_options *options) {
    *prior = (cbi_hyperparameters){.unit = 1};
    prior->weighs_columns = cbi_option_integer(options, CBI_OPT_RELEVANCE) == CBI_ON;
    cbi_copy(prior->values, START, COUNT);
    bool fourier = settings->fourier.count > 0;
    bool linear =
        cbi_has_raw_features(settings) || settings->context_kernel.kind == CBI_KERNEL_LINEAR;
    if (linear || fourier) {
        cbi_parameter absent = linear ? CBI_AMPLITUDE : CBI_TREND;
        prior->values[absent] = 0;
        prior->frozen[absent] = true;
    }
    prior->frozen[CBI_BANDWIDTH] = linear || cbi_option_is_set(options, CBI_OPT_BANDWIDTH);
    prior->frozen[CBI_ACTION_BANDWIDTH] =
        linear || settings->action_dim == 0 || cbi_option_is_set(options, CBI_OPT_ACTION_BANDWIDTH);
    CBI_TRY(cbi_array_reserve(&prior->weights, settings->context_dim));
    cbi_hyperparameters_restart(prior, settings->context_dim);
    return CB_OK;
}

void cbi_hyperparameters_release(cbi_hyperparameters *prior) {
    cbi_array_release(&prior->weights);
}

void cbi_hyperparameters_describe(const cbi_hyperparameters *prior, size_t varying,
                                  cbi_model_settings *settings) {
    const double *values = prior->values;
    double signal = signal_of(values);
    double columns = (double)cbi_max(varying, 1);
    cbi_kernel *context = &settings->context_kernel;
    context->bias = values[CBI_BIAS] / signal;
    context->trend = values[CBI_TREND] / (signal * columns);
    context->amplitude = values[CBI_AMPLITUDE] / signal;
    if (!prior->frozen[CBI_BANDWIDTH]) {
        context->bandwidth = values[CBI_BANDWIDTH] * sqrt(columns);
    }
    cbi_kernel *action = &settings->action_kernel;
    if (action->kind == CBI_KERNEL_LINEAR) {
        *action = (cbi_kernel){CBI_KERNEL_LINEAR, action->bandwidth,
                               .trend = 0.5 / (double)settings->action_dim, .bias = 0.5};
    } else if (!prior->frozen[CBI_ACTION_BANDWIDTH]) {
        action->bandwidth = values[CBI_ACTION_BANDWIDTH] * sqrt((double)settings->action_dim);
    }
    settings->lambda = values[CBI_NOISE] / signal;
}

double cbi_hyperparameters_deviation(const cbi_hyperparameters *prior) {
    return fmax(prior->unit * sqrt(prior->values[CBI_NOISE]), 1 / CB_MAX_MAGNITUDE);
}

/* A signal keeps enough variance for evidence of it to show, should that come. */
static double least_value(const double *values, size_t parameter, const cbi_window_stats *stats) {
    bool is_signal = parameter == CBI_TREND || parameter == CBI_AMPLITUDE;
    return is_signal ? 0.1 * values[CBI_NOISE] * fmin(stats->models / stats->samples, 1)
                     : LEAST[parameter];
}

/* Newton's step in the logarithms, or false. The starting values pull back, less as the models gain
 * samples; and amid noise a signal must be a standard error clear of none, or it is dropped. */
static bool find_step(const cbi_hyperparameters *prior, const cbi_evidence *evidence,
                      const cbi_window_stats *stats, double *step) {
    double fading = 1 / (stats->samples / stats->models / CBI_PRIOR_FADING_SAMPLES + 1);
    double curvature[COUNT][COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        double value = prior->values[i];
        double information = fmax(evidence->information[i][i], 0);
        double stiffness = fading * PULL[i] + LASTING_PULL[i];
        step[i] = prior->frozen[i] ? 0 : evidence->slope[i] - stiffness * log(value / START[i]);
        if (i == CBI_TREND || i == CBI_AMPLITUDE) {
            step[i] -= noise_share(prior->values) * sqrt(2 * information);
        }
        bool held = prior->frozen[i] ||
                    (step[i] < 0 && value <= 1.5 * least_value(prior->values, i, stats));
        cbi_copy(curvature[i], evidence->information[i], COUNT);
        curvature[i][i] = held ? 1e30 : (1 + CBI_DAMPING) * information + stiffness;
    }
    cbi_matrix factor = {&curvature[0][0], COUNT, COUNT, COUNT};
    cbi_matrix row = {step, 1, COUNT, COUNT};
    if (!cbi_dense_cholesky(factor)) {
        return false;
    }
    cbi_dense_lower_solve(row, CBI_RIGHT, factor, CBI_TRANSPOSED);
    cbi_dense_lower_solve(row, CBI_RIGHT, factor, CBI_PLAIN);
    return true;
}

static void revise_values(cbi_hyperparameters *prior, const cbi_evidence *evidence,
                          const cbi_window_stats *stats) {
    double *values = prior->values;
    double step[COUNT];
    if (!find_step(prior, evidence, stats, step)) {
        return;
    }
    for (size_t i = 0; i < COUNT; i++) {
        /* The covariance is linear in a variance, so there the step is taken as it stands. */
        double factor = is_length(i)
                            ? exp(cbi_clamp(step[i], -CBI_LOG_LENGTH_STEP, CBI_LOG_LENGTH_STEP))
                            : cbi_clamp(1 + step[i], 1 / CBI_VARIANCE_STEP, CBI_VARIANCE_STEP);
        if (!prior->frozen[i]) {
            values[i] = cbi_clamp(values[i] * factor, least_value(values, i, stats), LARGEST[i]);
        }
    }
    values[CBI_NOISE] =
        fmax(values[CBI_NOISE], CBI_LEAST_NOISE_TO_AMPLITUDE * values[CBI_AMPLITUDE]);
}

/* Columns compete for a fixed total, since the bandwidth and the trend carry the common factor. A
 * column's information is taken to be its share of the freedom, and a prior pulls its weight to 1.
 */
static void revise_weights(double *weights, const cbi_evidence *evidence,
                           const cbi_scaler *columns) {
    double varying = 0;
    double common = 0;
    for (size_t j = 0; j < columns->dim; j++) {
        varying += cbi_scaler_varies(columns, j);
        common += evidence->column_slopes[j];
    }
    double total = 0;
    for (size_t j = 0; j < columns->dim; j++) {
        if (cbi_scaler_varies(columns, j)) {
            double share = weights[j] / varying;
            double slope = evidence->column_slopes[j] - share * common + (1 - weights[j]);
            double information = 0.3 * share * fmax(evidence->freedom, 0) + (1 + weights[j]) / 2;
            weights[j] =
                fmax(weights[j] * exp(cbi_clamp(slope / information, -1, 1)), CBI_LEAST_RELEVANCE);
            total += weights[j];
        }
    }
    for (size_t j = 0; j < columns->dim; j++) {
        weights[j] = cbi_scaler_varies(columns, j) ? weights[j] * varying / total : 1;
    }
}

void cbi_hyperparameters_revise(cbi_hyperparameters *prior, const cbi_evidence *evidence,
                                const cbi_window_stats *stats) {
    if (!(evidence->mean_information > 0)) {
        return;
    }
    double deviation = cbi_hyperparameters_deviation(prior);
    double highest = fmin(prior->mean + deviation * evidence->highest, stats->highest);
    double mean = prior->mean + deviation * evidence->mean_slope / evidence->mean_information;
    prior->mean = cbi_clamp(mean, stats->lowest, stats->highest);
    prior->reach = cbi_clamp((highest - prior->mean) / prior->unit, 0, 100);
    prior->repeats = stats->samples / fmax(evidence->freedom, 1);
    revise_values(prior, evidence, stats);
    if (prior->weighs_columns) {
        revise_weights(prior->weights.data, evidence, stats->columns);
    }
}

cbi_uncertainty cbi_hyperparameters_uncertainty(const cbi_hyperparameters *prior, double rounds) {
    return (cbi_uncertainty){noise_share(prior->values), prior->repeats,
                             prior->reach / sqrt(prior->values[CBI_NOISE]), rounds};
}

void cbi_hyperparameters_transfer(cbi_archive *archive, cbi_hyperparameters *prior,
                                  size_t context_dim) {
    for (size_t i = 0; i < COUNT; i++) {
        if (!prior->frozen[i]) {
            cbi_archive_real(archive, &prior->values[i], 1e-20, 1e6, "the tuner's prior");
        }
    }
    cbi_archive_real(archive, &prior->unit, 1 / CB_MAX_MAGNITUDE, 2 * CB_MAX_MAGNITUDE,
                     "the unit of reward");
    cbi_archive_real(archive, &prior->mean, -2 * CB_MAX_MAGNITUDE, 2 * CB_MAX_MAGNITUDE,
                     "the mean reward");
    cbi_archive_real(archive, &prior->reach, 0, 100, "the reach of rewards");
    cbi_archive_real(archive, &prior->repeats, 0, CB_MAX_VALUES,
                     "the samples to a degree of freedom");
    for (size_t j = 0; j < context_dim; j++) {
        cbi_archive_real(archive, &prior->weights.data[j], 1e-20, 2 * CB_MAX_DIM,
                         "a column's weight");
    }
}
