/* The noise of rewards, from the errors of a fit. */
#include "engine/contest.h"

/* Contexts at which the best action's lead is measured. */
#define LEAD_SAMPLES ((size_t)48)

/* The dispersion so far counts as so many rounds, since a fit that leaves few degrees of freedom
 * says little of the noise. */
static const double NOISE_DAMPING = 4;

/* An era whose noise is up to so many times the latest one's counts in full. */
static const double ERA_TOLERANCE = 1.3;

/* Leverages are weighed, in so many steps, up to so many samples for each degree of freedom. */
enum { LEVERAGE_STEPS = 6, LEVERAGED_SAMPLES = 50 };

/* Below this share of the targets' variance, the model's own misfit would count as signal. Through
 * a link it would also drive the scores without bound. */
static const double LEAST_DISPERSIONS[] = {
    [CBI_GAUSSIAN] = 1e-5, [CBI_BERNOULLI] = 0.05, [CBI_POISSON] = 1e-3, [CBI_GAMMA] = 1e-3};

/* Over the samples of one era that are not pooled. Costs count relative to their means. */
typedef struct error_sums {
    double mass, raw, count; /* the weight of all samples, of those, and their count */
    double errors, variances;
} error_sums;

static double scale_of(const cbi_fit *fit, const cbi_sample *sample) {
    return fit->model->likelihood.kind == CBI_GAMMA ? 1 / sample->at.variance : 1;
}

static error_sums sum_errors(const cbi_fit *fit, size_t era) {
    error_sums sums = {0};
    for (const cbi_sample *sample = fit->samples.items;
         sample < fit->samples.items + fit->samples.count; sample++) {
        bool counts = !sample->pooled && sample->era == era;
        double weight = counts ? sample->weight : 0, error = sample->tamed - sample->at.mean;
        sums.mass += sample->weight;
        sums.raw += weight;
        sums.count += counts;
        sums.errors += weight * error * error * scale_of(fit, sample);
        sums.variances += weight * sample->at.variance * scale_of(fit, sample);
    }
    return sums;
}

/* The share of the targets' variance that a fit with so much freedom leaves in its errors. A sample
 * with information i has a leverage of about i / (i + c), and the leverages sum to the freedom. So
 * large counts are followed closely, however many zeros there are beside them. */
static double share_left(const cbi_fit *fit, error_sums sums, double freedom) {
    const cbi_sample *end = fit->samples.items + fit->samples.count;
    if (fit->model->likelihood.kind != CBI_POISSON || freedom * LEVERAGED_SAMPLES < sums.mass) {
        return fmax(1 - freedom / sums.mass, 0);
    }
    double scale = sums.variances / sums.raw * sums.mass / freedom, left = 0;
    for (size_t step = 0; step < LEVERAGE_STEPS; step++) {
        double leverages = 1e-100;
        left = 0;
        for (const cbi_sample *sample = fit->samples.items; sample < end; sample++) {
            double leverage = sample->at.variance / (sample->at.variance + scale);
            leverages += sample->weight * leverage;
            left += sample->pooled || sample->era > 0
                        ? 0
                        : sample->weight * sample->at.variance * (1 - leverage);
        }
        scale *= leverages / freedom;
    }
    return left / sums.variances;
}

/* The mean square of the noise. */
static double find_noise(const cbi_fit *fit, error_sums sums, double freedom) {
    double damping = NOISE_DAMPING * sums.raw / sums.count;
    double expected = fit->model->likelihood.dispersion * sums.variances / sums.raw;
    return (sums.errors + damping * expected) /
           (share_left(fit, sums, freedom) * sums.raw + damping);
}

void cbi_noise_weigh_eras(const cbi_fit *fit) {
    cbi_sample *end = fit->samples.items + fit->samples.count;
    size_t eras = 1;
    for (const cbi_sample *sample = fit->samples.items; sample < end; sample++) {
        eras = cbi_max(eras, sample->era + 1);
    }
    double noises[CBI_MOST_ERAS] = {1};
    for (size_t era = 0; eras > 1 && era < eras; era++) {
        error_sums sums = sum_errors(fit, era);
        noises[era] = sums.variances > 0 ? sums.errors / sums.variances + 1e-100 : 0;
    }
    for (cbi_sample *sample = fit->samples.items; noises[0] > 0 && sample < end; sample++) {
        sample->weight *=
            cbi_clamp(ERA_TOLERANCE * noises[0] / (noises[sample->era] + 1e-100), 1e-3, 1);
    }
}

size_t cbi_noise_workspace(const cbi_kernel_model *model) {
    return cbi_kernel_model_workspace(model);
}

void cbi_noise_find_share(cbi_fit *fit, cbi_arena arena) {
    cbi_kernel_model *model = fit->model;
    error_sums sums = sum_errors(fit, 0);
    if (!(sums.variances > 0) || !fit->plan.has_variety) {
        return;
    }
    cbi_contest contest = cbi_contest_of(fit, LEAD_SAMPLES, (cbi_matrix){0}, arena);
    double noise = find_noise(fit, sums, fit->last ? fit->last->freedom : 1);
    model->noise_share = cbi_clamp(noise / (noise + contest.squared_lead), 0, 1);
    model->winners = contest.total;
    model->usual_variance = sums.variances / sums.raw;
}

double cbi_noise_revise(cbi_fit *fit) {
    cbi_likelihood *likelihood = &fit->model->likelihood;
    error_sums sums = sum_errors(fit, 0);
    if (!(sums.variances > 0) || !fit->plan.has_variety || fit->plan.is_binary) {
        return 0;
    }
    double before = likelihood->dispersion;
    double wanted = find_noise(fit, sums, fit->model->freedom) * sums.raw / sums.variances;
    likelihood->dispersion = cbi_clamp(wanted, LEAST_DISPERSIONS[likelihood->kind],
                                       likelihood->kind == CBI_BERNOULLI ? 1 : 1e9);
    return pow(log(likelihood->dispersion / before), 2) * (fit->model->freedom + 4) / 4;
}
