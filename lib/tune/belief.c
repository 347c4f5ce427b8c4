#include "tune/belief.h"

#include <math.h>

enum { COUNT = CBI_PARAMETER_COUNT };

/* Before any evidence: a sure, smooth reward. Believing in noise too early would stop the learning
 * that could show otherwise, while believing in signal costs only some exploration. */
static const double START[COUNT] = {
    [CBI_BIAS] = 0.05,  [CBI_TREND] = 0.6,   [CBI_AMPLITUDE] = 1,
    [CBI_NOISE] = 0.15, [CBI_BANDWIDTH] = 1, [CBI_ACTION_BANDWIDTH] = 1,
};

/* How hard they pull back at first. On few samples a short length can pass noise off as signal, so
 * lengths are held and the noise is let go. */
static const double PULL[COUNT] = {
    [CBI_BIAS] = 7,  [CBI_TREND] = 7,      [CBI_AMPLITUDE] = 7,
    [CBI_NOISE] = 2, [CBI_BANDWIDTH] = 40, [CBI_ACTION_BANDWIDTH] = 40,
};

/* The evidence holds the landmarks' pull fixed, which is true of small steps only. */
static const double LARGEST[COUNT] = {
    [CBI_BIAS] = 10,  [CBI_TREND] = 100,    [CBI_AMPLITUDE] = 2,
    [CBI_NOISE] = 10, [CBI_BANDWIDTH] = 20, [CBI_ACTION_BANDWIDTH] = 20,
};
static const double VARIANCE_STEP = 3;
static const double LOG_LENGTH_STEP = 0.4;
static const double DAMPING = 0.1;

static const double LEAST_BIAS = 0.02; /* so that an arm with no data is always worth a try */
static const double LEAST_NOISE = 1e-4;
static const double LEAST_NOISE_TO_AMPLITUDE = 0.01;
static const double LEAST_LENGTH = 0.05;
static const double LEAST_WEIGHT = 0.01;

/* A place with no data is hoped to be this share of the reach above the mean, and its width adds at
 * least the second share. Arms that always fail look free of noise, so the likelihood alone would
 * leave too little doubt about them ever to try them again. */
static const double HOPE = 0.4;
static const double DOUBT = 0.3;

static const double MANY_REPEATS = 250;

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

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

cb_status cbi_belief_init(cbi_belief *belief, const cbi_model_settings *settings,
                          const cb_options *options) {
    *belief = (cbi_belief){.unit = 1};
    belief->weighs_columns = cbi_option_integer(options, CBI_OPT_RELEVANCE) == CBI_ON;
    cbi_copy(belief->values, START, COUNT);
    bool fourier = settings->fourier.count > 0;
    bool linear = (settings->kind == CBI_MODEL_LINEAR && !fourier) ||
                  settings->context_kernel.kind == CBI_KERNEL_LINEAR;
    if (linear || fourier) {
        cbi_parameter absent = linear ? CBI_AMPLITUDE : CBI_TREND;
        belief->values[absent] = 0;
        belief->frozen[absent] = true;
    }
    belief->frozen[CBI_BANDWIDTH] = linear || cbi_option_is_set(options, CBI_OPT_BANDWIDTH);
    belief->frozen[CBI_ACTION_BANDWIDTH] =
        linear || settings->action_dim == 0 || cbi_option_is_set(options, CBI_OPT_ACTION_BANDWIDTH);
    CBI_TRY(cbi_array_reserve(&belief->weights, settings->context_dim));
    for (size_t j = 0; j < settings->context_dim; j++) {
        belief->weights.data[j] = 1;
    }
    return CB_OK;
}

void cbi_belief_release(cbi_belief *belief) {
    cbi_array_release(&belief->weights);
}

void cbi_belief_describe(const cbi_belief *belief, size_t varying, cbi_model_settings *settings) {
    const double *values = belief->values;
    double signal = signal_of(values);
    double columns = (double)cbi_max(varying, 1);
    cbi_kernel *context = &settings->context_kernel;
    context->bias = values[CBI_BIAS] / signal;
    context->trend = values[CBI_TREND] / (signal * columns);
    context->amplitude = values[CBI_AMPLITUDE] / signal;
    if (!belief->frozen[CBI_BANDWIDTH]) {
        context->bandwidth = values[CBI_BANDWIDTH] * sqrt(columns);
    }
    cbi_kernel *action = &settings->action_kernel;
    if (action->kind == CBI_KERNEL_LINEAR) {
        *action = (cbi_kernel){CBI_KERNEL_LINEAR, action->bandwidth,
                               .trend = 0.5 / (double)settings->action_dim, .bias = 0.5};
    } else if (!belief->frozen[CBI_ACTION_BANDWIDTH]) {
        action->bandwidth = values[CBI_ACTION_BANDWIDTH] * sqrt((double)settings->action_dim);
    }
    settings->lambda = values[CBI_NOISE] / signal;
}

double cbi_belief_deviation(const cbi_belief *belief) {
    return fmax(belief->unit * sqrt(belief->values[CBI_NOISE]), 1 / CB_MAX_MAGNITUDE);
}

/* A signal keeps enough variance for evidence of it to show, should that come. */
static double least_value(const double *values, size_t parameter, const cbi_witness *witness) {
    switch (parameter) {
    case CBI_BIAS:
        return LEAST_BIAS;
    case CBI_TREND:
    case CBI_AMPLITUDE:
        return 0.1 * values[CBI_NOISE] * fmin(witness->models / witness->samples, 1);
    case CBI_NOISE:
        return LEAST_NOISE;
    default:
        return LEAST_LENGTH;
    }
}

/* Newton's step in the logarithms, or false. The starting values pull back, less as the models gain
 * samples; and amid noise a signal must be a standard error clear of none, or it is dropped. */
static bool find_step(const cbi_belief *belief, const cbi_evidence *evidence,
                      const cbi_witness *witness, double *step) {
    double fading = 10 / (witness->samples / witness->models + 10);
    double curvature[COUNT][COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        double value = belief->values[i];
        double information = fmax(evidence->information[i][i], 0);
        double stiffness = fading * PULL[i] + (is_length(i) ? 5 : 0.01);
        step[i] = belief->frozen[i] ? 0 : evidence->slope[i] - stiffness * log(value / START[i]);
        if (i == CBI_TREND || i == CBI_AMPLITUDE) {
            step[i] -= noise_share(belief->values) * sqrt(2 * information);
        }
        bool held = belief->frozen[i] ||
                    (step[i] < 0 && value <= 1.5 * least_value(belief->values, i, witness));
        cbi_copy(curvature[i], evidence->information[i], COUNT);
        curvature[i][i] = held ? 1e30 : (1 + DAMPING) * information + stiffness;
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

static void revise_values(cbi_belief *belief, const cbi_evidence *evidence,
                          const cbi_witness *witness) {
    double *values = belief->values;
    double step[COUNT];
    if (!find_step(belief, evidence, witness, step)) {
        return;
    }
    for (size_t i = 0; i < COUNT; i++) {
        /* The covariance is linear in a variance, so there the step is taken as it stands. */
        double factor = is_length(i) ? exp(clamp(step[i], -LOG_LENGTH_STEP, LOG_LENGTH_STEP))
                                     : clamp(1 + step[i], 1 / VARIANCE_STEP, VARIANCE_STEP);
        if (!belief->frozen[i]) {
            values[i] = clamp(values[i] * factor, least_value(values, i, witness), LARGEST[i]);
        }
    }
    values[CBI_NOISE] = fmax(values[CBI_NOISE], LEAST_NOISE_TO_AMPLITUDE * values[CBI_AMPLITUDE]);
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
            weights[j] = fmax(weights[j] * exp(clamp(slope / information, -1, 1)), LEAST_WEIGHT);
            total += weights[j];
        }
    }
    for (size_t j = 0; j < columns->dim; j++) {
        weights[j] = cbi_scaler_varies(columns, j) ? weights[j] * varying / total : 1;
    }
}

void cbi_belief_revise(cbi_belief *belief, const cbi_evidence *evidence,
                       const cbi_witness *witness) {
    if (!(evidence->mean_information > 0)) {
        return;
    }
    double deviation = cbi_belief_deviation(belief);
    double highest = fmin(belief->mean + deviation * evidence->highest, witness->highest);
    double mean = belief->mean + deviation * evidence->mean_slope / evidence->mean_information;
    belief->mean = clamp(mean, witness->lowest, witness->highest);
    belief->reach = clamp((highest - belief->mean) / belief->unit, 0, 100);
    belief->repeats = witness->samples / fmax(evidence->freedom, 1);
    revise_values(belief, evidence, witness);
    if (belief->weighs_columns) {
        revise_weights(belief->weights.data, evidence, witness->columns);
    }
}

double cbi_belief_hope(const cbi_belief *belief) {
    return belief->mean + HOPE * belief->reach * belief->unit;
}

/* One look settles a sure reward, and varied contexts explore by themselves. Luck can mislead for
 * good where the noise dwarfs the signal, or the same few situations repeat; sqrt(log t) outgrows
 * it. */
double cbi_belief_beta(const cbi_belief *belief, double rounds) {
    double share = noise_share(belief->values);
    double repeated = belief->repeats / (belief->repeats + MANY_REPEATS);
    double risk = 0.45 * share * share + 0.8 * (1 - share * share) * repeated;
    double against_luck = 0.5 + risk * sqrt(log(rounds + 2));
    return fmax(against_luck, DOUBT * belief->reach / sqrt(signal_of(belief->values)));
}

void cbi_belief_transfer(cbi_archive *archive, cbi_belief *belief, size_t context_dim) {
    for (size_t i = 0; i < COUNT; i++) {
        if (!belief->frozen[i]) {
            cbi_archive_real(archive, &belief->values[i], 1e-20, LARGEST[i], "the tuner's prior");
        }
    }
    cbi_archive_real(archive, &belief->unit, 1 / CB_MAX_MAGNITUDE, 2 * CB_MAX_MAGNITUDE,
                     "the unit of reward");
    cbi_archive_real(archive, &belief->mean, -2 * CB_MAX_MAGNITUDE, 2 * CB_MAX_MAGNITUDE,
                     "the mean reward");
    cbi_archive_real(archive, &belief->reach, 0, 100, "the reach of rewards");
    cbi_archive_real(archive, &belief->repeats, 0, CB_MAX_VALUES,
                     "the samples to a degree of freedom");
    for (size_t j = 0; j < context_dim; j++) {
        cbi_archive_real(archive, &belief->weights.data[j], 1e-20, 2 * CB_MAX_DIM,
                         "a column's weight");
    }
}
