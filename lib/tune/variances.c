#include "tune/variances.h"

#include "tune/constants.h"

static const double GAUSSIAN_START[CBI_PARTS] = CBI_GAUSSIAN_START;
static const double BERNOULLI_START[CBI_PARTS] = CBI_BERNOULLI_START;

void cbi_variances_start(cbi_hierarchy *model, const cbi_hierarchy *last, bool binary) {
    bool is_gaussian = model->likelihood.kind == CBI_GAUSSIAN;
    for (size_t role = 0; role < CBI_TERMS; role++) {
        cbi_copy(model->terms[role].variances,
                 last          ? last->terms[role].variances
                 : is_gaussian ? GAUSSIAN_START
                               : BERNOULLI_START,
                 CBI_PARTS);
    }
    model->noise_share = last ? last->noise_share : 0;
    model->likelihood.dispersion = binary        ? 1
                                   : last        ? last->likelihood.dispersion
                                   : is_gaussian ? CBI_START_NOISE
                                                 : 1;
}

/* The mean square, over some of the samples, of the best arm's lead over the average arm. */
static double find_lead(const cbi_laplace *fit) {
    const cbi_hierarchy *model = fit->newton.model;
    const cbi_term *differences = &model->terms[CBI_DIFFERENCES];
    size_t count = cbi_min(fit->newton.samples.count, CBI_LEAD_SAMPLES);
    double total = 0, mass = 0;
    for (size_t k = 0; k < count; k++) {
        size_t i = k * fit->newton.samples.count / count;
        const cbi_sample *sample = &fit->newton.samples.items[i];
        const double *features = cbi_matrix_row(fit->newton.features, i);
        double shared = sample->score - cbi_term_mean(differences, sample->arm, features);
        double best = -INFINITY, average = 0;
        for (size_t arm = 0; arm < differences->output_count; arm++) {
            double mean = cbi_likelihood_mean(&model->likelihood,
                                              shared + cbi_term_mean(differences, arm, features));
            best = fmax(best, mean);
            average += mean / (double)differences->output_count;
        }
        double weight = sample->pooled ? 1 : sample->weight;
        total += weight * (best - average) * (best - average);
        mass += weight;
    }
    return total / mass;
}

/* Returns the size of the change, as a logarithm. */
static double move(double *value, double wanted, double least, double most) {
    double before = *value;
    wanted = cbi_clamp(wanted, before / CBI_EVIDENCE_STEP, before * CBI_EVIDENCE_STEP);
    *value = cbi_clamp(wanted, least, most);
    return fabs(log(*value / before));
}

/* The posterior's mode understates scores that saturate (Kuss and Rasmussen, 2005). So as far as
 * rewards are sure, the variances move slowly, and the arms' stay above their start. As far as they
 * are noisy, the steps lengthen, since one that should vanish falls only slowly. `faint` is a
 * variance that evidence could still raise. */
static double revise_term(cbi_laplace *fit, cbi_term_role role, double faint) {
    const cbi_term_evidence *evidence = &fit->evidence[role];
    cbi_hierarchy *model = fit->newton.model;
    bool bernoulli = model->likelihood.kind == CBI_BERNOULLI;
    double sure = bernoulli ? 1 - model->noise_share : 0, change = 0;
    double held = role == CBI_DIFFERENCES ? pow(sure, CBI_SURE_POWER) : 0;
    double damping = CBI_EVIDENCE_DAMPING + CBI_SURE_DAMPING * sure;
    for (size_t part = 0; part < (role == CBI_SHARED ? CBI_PART_CONSTANT : CBI_PARTS); part++) {
        double *variance = &model->terms[role].variances[part], used = evidence->freedom[part];
        double least = part != CBI_PART_CONSTANT ? cbi_clamp(faint, 1e-20, 1)
                       : bernoulli               ? CBI_LEAST_LOGIT_CONSTANT
                                                 : CBI_LEAST_CONSTANT;
        if (used > 0) {
            double ratio = (evidence->norms[part] + damping) / (used + damping);
            double moved = move(variance, *variance * pow(ratio, 1 + model->noise_share),
                                fmax(least, held * BERNOULLI_START[part]), CBI_LARGEST_VARIANCE);
            change = fmax(change, used > CBI_SURE_FREEDOM ? moved : 0);
        }
    }
    return change;
}

double cbi_variances_revise(cbi_laplace *fit, bool binary) {
    cbi_hierarchy *model = fit->newton.model;
    cbi_likelihood *likelihood = &model->likelihood;
    double mass = 0, raw = 0, errors = 0, slopes = 0, successes = 0, squares = 0, change = 0;
    for (size_t i = 0; i < fit->newton.samples.count; i++) {
        const cbi_sample *sample = &fit->newton.samples.items[i];
        double weight = sample->pooled ? 0 : sample->weight, error = sample->target - sample->mean;
        mass += sample->weight;
        raw += weight;
        successes += weight * sample->target;
        squares += weight * sample->target * sample->target;
        errors += weight * error * error;
        slopes += weight * cbi_likelihood_slope(likelihood, sample->mean);
    }
    if (fit->newton.samples.count < CBI_FEWEST_SAMPLES || !(slopes > 0)) {
        return 0;
    }
    double freedom =
        model->terms[CBI_SHARED].all_freedom + model->terms[CBI_DIFFERENCES].all_freedom;
    /* A fit that leaves few degrees of freedom says little of the noise. */
    double left = fmax(1 - freedom / mass, 0) * raw,
           damping = CBI_NOISE_DAMPING * raw / (double)fit->newton.samples.count;
    errors = (errors + damping * likelihood->dispersion * slopes / raw) / (left + damping) * raw;
    model->noise_share = cbi_clamp(errors / (errors + raw * find_lead(fit)), 0, 1);
    double success = successes / raw;
    if (likelihood->kind == CBI_GAUSSIAN) {
        change =
            move(&likelihood->dispersion, errors / raw, CBI_LEAST_DISPERSION, CBI_LARGEST_VARIANCE);
    } else if (!binary && success > 0 && success < 1) {
        /* Of the targets themselves, since a fit soon passes through a few large ones. */
        double spread = (squares / raw - success * success) / (success * (1 - success));
        change = move(&likelihood->dispersion, spread, CBI_LEAST_DISPERSION, 1);
    }
    double faint = CBI_FAINT_FREEDOM * likelihood->dispersion * raw / slopes *
                   (double)fit->newton.arm_count / mass;
    change = fmax(change, revise_term(fit, CBI_SHARED, faint));
    return fmax(change, revise_term(fit, CBI_DIFFERENCES, faint));
}

void cbi_variances_review_shared(cbi_laplace *fit) {
    cbi_term *shared = &fit->newton.model->terms[CBI_SHARED];
    const cbi_term *differences = &fit->newton.model->terms[CBI_DIFFERENCES];
    const cbi_term_evidence *own = &fit->evidence[CBI_SHARED],
                            *arms = &fit->evidence[CBI_DIFFERENCES];
    double apart = arms->norms[CBI_PART_KERNEL] + arms->norms[CBI_PART_TREND];
    double together = own->norms[CBI_PART_KERNEL] + own->norms[CBI_PART_TREND];
    if (shared->basis.atoms.dim > 0) {
        bool stays = together > CBI_SHARED_EVIDENCE || arms->agreement > apart;
        shared->freedom = stays ? fmax(shared->freedom, 1) : 0;
    } else if (arms->agreement > CBI_AGREEMENT * apart + CBI_SHARED_EVIDENCE) {
        shared->freedom = fmax(differences->freedom, 1);
        for (size_t part = 0; part < CBI_PART_CONSTANT; part++) {
            shared->variances[part] =
                differences->variances[part] * fmin(arms->agreement / apart - 1, 1);
        }
    }
}
