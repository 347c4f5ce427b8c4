#include "engine/noise.h"

/* Contexts at which the best action's lead is measured, and actions of a joint model that it is. */
#define LEAD_SAMPLES ((size_t)48)
#define LEAD_ACTIONS ((size_t)10)

/* The dispersion so far counts as so many rounds, since a fit that leaves few degrees of freedom
 * says little of the noise. */
static const double NOISE_DAMPING = 4;

/* Leverages are weighed, in so many steps, up to so many samples for each degree of freedom. */
enum { LEVERAGE_STEPS = 6, LEVERAGED_SAMPLES = 50 };

/* Below this share of the targets' variance, the model's own misfit would count as signal. Through
 * a link it would also drive the scores without bound. */
static const double LEAST_DISPERSIONS[] = {
    [CBI_GAUSSIAN] = 1e-5, [CBI_BERNOULLI] = 0.05, [CBI_POISSON] = 1e-3, [CBI_GAMMA] = 1e-3};

/* Over the samples that are not pooled. Costs count relative to their means. */
typedef struct error_sums {
    double mass, raw, count; /* the weight of all samples, of those, and their count */
    double errors, variances;
} error_sums;

static double scale_of(const cbi_fit *fit, const cbi_sample *sample) {
    return fit->model->likelihood.kind == CBI_GAMMA ? 1 / sample->at.variance : 1;
}

static error_sums sum_errors(const cbi_fit *fit) {
    error_sums sums = {0};
    for (const cbi_sample *sample = fit->samples.items;
         sample < fit->samples.items + fit->samples.count; sample++) {
        double weight = sample->pooled ? 0 : sample->weight,
               error = sample->tamed - sample->at.mean;
        sums.mass += sample->weight;
        sums.raw += weight;
        sums.count += !sample->pooled;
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
            left += sample->pooled ? 0 : sample->weight * sample->at.variance * (1 - leverage);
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

size_t cbi_noise_workspace(const cbi_kernel_model *model) {
    return cbi_kernel_model_workspace(model);
}

typedef struct contest {
    double lead;  /* of the best action over the average one */
    double total; /* of all the actions' means */
} contest;

static contest find_contest(const cbi_fit *fit, size_t index, cbi_view view, cbi_arena arena) {
    const cbi_kernel_model *model = fit->model;
    const cbi_basis *basis = &model->bases[CBI_EFFECT];
    const cbi_sample *sample = &fit->samples.items[index];
    size_t count = model->is_joint ? cbi_min(fit->actions.rows, LEAD_ACTIONS) : model->arm_count;
    cbi_copy(view.inputs, cbi_matrix_row(fit->inputs, index), cbi_input_count(model));
    cbi_basis_features(basis, view.inputs, view.effect, arena);
    double rest = sample->score - cbi_view_effect(model, &view, sample->arm);
    double best = -INFINITY, average = 0, sign = copysign(1, model->likelihood.unit);
    for (size_t i = 0; i < count; i++) {
        if (model->is_joint) {
            cbi_copy(view.inputs + model->inputs[CBI_CONTEXT].dim, cbi_matrix_row(fit->actions, i),
                     fit->actions.columns);
            cbi_basis_features(basis, view.inputs, view.effect, arena);
        }
        double score = rest + cbi_view_effect(model, &view, i);
        double mean = sign * cbi_response_at(&model->likelihood, score).mean;
        best = fmax(best, mean);
        average += mean / (double)count;
    }
    /* Many arms with few rounds each can fit any clicks. Only the rounds to come show that up. */
    best *= model->likelihood.kind == CBI_BERNOULLI ? fit->plan.delivery : 1;
    return (contest){count > 0 ? fmax(best - average, 0) : 0, average * (double)count};
}

void cbi_noise_find_share(cbi_fit *fit, cbi_arena arena) {
    cbi_kernel_model *model = fit->model;
    error_sums sums = sum_errors(fit);
    if (!(sums.variances > 0) || !fit->plan.has_variety) {
        return;
    }
    cbi_view view = cbi_view_take(model, &arena);
    size_t count = cbi_min(fit->samples.count, LEAD_SAMPLES);
    double leads = 0, mass = 0, total = 0;
    for (size_t k = 0; k < count; k++) {
        size_t i = k * fit->samples.count / count;
        const cbi_sample *sample = &fit->samples.items[i];
        contest here = find_contest(fit, i, view, arena);
        double weight = sample->pooled ? 1 : sample->weight;
        total += weight * here.total;
        leads += weight * here.lead * here.lead * scale_of(fit, sample);
        mass += weight;
    }
    double noise = find_noise(fit, sums, fit->last ? fit->last->freedom : 1);
    model->noise_share = cbi_clamp(noise / (noise + leads / mass), 0, 1);
    model->winners = total / mass;
    model->usual_variance = sums.variances / sums.raw;
}

double cbi_noise_revise(cbi_fit *fit) {
    cbi_likelihood *likelihood = &fit->model->likelihood;
    error_sums sums = sum_errors(fit);
    if (!(sums.variances > 0) || !fit->plan.has_variety || fit->plan.is_binary) {
        return 0;
    }
    double before = likelihood->dispersion;
    double wanted = find_noise(fit, sums, fit->model->freedom) * sums.raw / sums.variances;
    likelihood->dispersion = cbi_clamp(wanted, LEAST_DISPERSIONS[likelihood->kind],
                                       likelihood->kind == CBI_BERNOULLI ? 1 : 1e9);
    return pow(log(likelihood->dispersion / before), 2) * (fit->model->freedom + 4) / 4;
}
