#include "engine/survey.h"

#include "engine/fit.h"
#include "engine/gather.h"
#include "engine/ripples.h"

/* Of the noise. Columns that go together all claim the same ripple. */
static const double MOST_RIPPLED = 0.95;

/* Evenly spread over each model's rounds. The learner has one level, so they share an epoch. */
static cbi_samples gather(cbi_survey *survey, const cbi_tracker *tracker, cbi_survey_plan plan,
                          cbi_sample *room) {
    const cbi_window *window = &tracker->window;
    cbi_samples samples = {room, 0};
    double total = 0;
    for (size_t model = 0; model < window->model_count; model++) {
        total += (double)cbi_window_share(window, model);
    }
    survey->rounds = 0;
    for (size_t model = 0; model < window->model_count; model++) {
        size_t count = cbi_window_share(window, model);
        double share = fmax((double)count / fmax(total, 1), 1 / (double)window->model_count);
        size_t taken = cbi_min(count, (size_t)(share * (double)plan.usual_samples) + 1);
        for (size_t i = 0; i < taken; i++) {
            size_t place = cbi_window_list(window, model)[count - 1 - i * count / taken];
            cbi_sample sample = cbi_sample_at(tracker, place, 0);
            sample.arm /= plan.layers;
            sample.epoch = 0;
            survey->rounds += sample.weight * (double)count / (double)taken;
            samples.items[samples.count] = sample;
            samples.count += sample.weight > 1e-30;
        }
    }
    return samples;
}

/* An input that is a direction among many columns shares its roughness among them all. */
static void add_roughness(cbi_survey *survey, size_t place, double roughness) {
    const cbi_input *context = &survey->model.inputs[CBI_CONTEXT];
    bool is_action = place >= context->dim;
    const cbi_input *input = &survey->model.inputs[is_action ? CBI_ACTION : CBI_CONTEXT];
    double *of_columns = survey->roughness.data + (is_action ? context->scaler.dim : 0);
    if (!cbi_input_is_projected(input)) {
        of_columns[input->columns[place - (is_action ? context->dim : 0)]] += roughness;
        return;
    }
    for (size_t j = 0; j < input->varying; j++) {
        of_columns[input->columns[j]] += roughness / (double)input->varying;
    }
}

/* `factor` turns a score's variance into a reward's. The shared constant is only the mean. */
static void read_term(cbi_survey *survey, size_t term, double factor, bool is_linear) {
    const cbi_basis *basis = &survey->model.bases[term];
    for (size_t i = 0; i < basis->product_count; i++) {
        cbi_factor_pair pair = basis->products[i];
        double variance = factor * basis->variances.data[pair.prior];
        if (pair.prior < CBI_PRIOR_COLUMNS) {
            survey->variances[CBI_OF_ACTION] += term == CBI_EFFECT ? variance : 0;
        } else {
            survey->variances[CBI_OF_SLOPES] += variance;
            add_roughness(survey, pair.first, is_linear ? variance : 0);
        }
    }
    for (size_t k = 0; k < CBI_KERNELS; k++) {
        const cbi_atom_kernel *kernel = &basis->kernels[k];
        cbi_matrix projection = cbi_atom_kernel_projection(kernel);
        double variance = kernel->atoms.count > 0 ? factor * basis->variances.data[k] : 0;
        survey->variances[k == 0 ? CBI_OF_CURVES : CBI_OF_ACTION] += variance;
        for (size_t j = 0; j < projection.columns; j++) {
            double square = 0;
            for (size_t i = 0; i < projection.rows; i++) {
                square += cbi_matrix_row(projection, i)[j] * cbi_matrix_row(projection, i)[j];
            }
            add_roughness(survey, kernel->first + j, variance * square);
        }
    }
}

/* A score's variance becomes a reward's by the mean square of the link's slope. The noise is that
 * of the errors in full: the learner's ridge tames none of them. */
static void read_fit(cbi_survey *survey, cbi_samples samples, double unit, bool is_linear) {
    const cbi_likelihood *likelihood = &survey->model.likelihood;
    double mass = 1e-100, slopes = 0, raw = 0, errors = 0, highest = -INFINITY;
    double total = 1e-100, mean = 0;
    for (size_t i = 0; i < samples.count; i++) {
        const cbi_sample *sample = &samples.items[i];
        double weight = sample->pooled ? 1 : sample->weight,
               error = sample->target - sample->at.mean;
        mass += weight;
        slopes += weight * sample->at.slope * sample->at.slope;
        raw += sample->pooled ? 0 : weight;
        errors += sample->pooled ? 0 : weight * error * error;
        total += sample->weight;
        mean += (sample->at.mean - mean) * (sample->weight / total);
        highest = fmax(highest, sample->at.mean);
        survey->arms += i == 0 || sample->arm != samples.items[i - 1].arm;
    }
    double factor = (likelihood->unit / unit) * (likelihood->unit / unit);
    for (size_t term = 0; term < CBI_TERMS; term++) {
        read_term(survey, term, factor * slopes / mass, is_linear);
    }
    survey->freedom = survey->model.freedom;
    survey->variances[CBI_OF_NOISE] = factor * errors / fmax(raw * (1 - survey->freedom / mass), 1);
    survey->mean = likelihood->offset + likelihood->unit * mean;
    survey->highest = likelihood->offset + likelihood->unit * highest;
}

/* Moves what the ripples explain from the noise to the curves. */
static cb_status add_ripples(cbi_survey *survey, cbi_samples samples) {
    const cbi_scaler *scaler = cbi_survey_scaler(survey, CBI_CONTEXT);
    cbi_scratch scratch = {0};
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&scratch, cbi_ripples_workspace(scaler->dim), &arena));
    const double *shares = cbi_find_ripples(scaler, samples, arena);
    double movable = MOST_RIPPLED * survey->variances[CBI_OF_NOISE];
    for (size_t j = 0; j < scaler->dim; j++) {
        double moved = shares[j] * movable;
        survey->variances[CBI_OF_NOISE] -= moved;
        survey->variances[CBI_OF_CURVES] += moved;
        survey->roughness.data[j] += moved / (CBI_RIPPLE_LENGTH * CBI_RIPPLE_LENGTH);
    }
    cbi_scratch_release(&scratch);
    return CB_OK;
}

/* The learner adds its parts up, so the fit is Gaussian too. But where rewards take two values, a
 * logistic one finds the better metric for a kernel. */
static cbi_likelihood likelihood_of(const cbi_reward_range *range, bool is_linear) {
    return !is_linear && range->at_lowest + range->at_highest >= 1 - 1e-12
               ? (cbi_likelihood){CBI_BERNOULLI, range->lowest, range->highest - range->lowest,
                                  .dispersion = 1}
               : (cbi_likelihood){CBI_GAUSSIAN, range->mean, range->unit, .dispersion = 1};
}

/* It overwrites the survey's model, and spends the samples. */
static cb_status fit_once(cbi_survey *survey, const cbi_kernel_model *last,
                          const cbi_tracker *tracker, cbi_survey_plan plan, cbi_samples *samples) {
    CBI_TRY(cbi_kernel_model_init(&survey->model, plan.arm_count, NULL));
    survey->model.likelihood = likelihood_of(&tracker->range, plan.most_atoms == 0);
    *samples = gather(survey, tracker, plan, samples->items);
    cbi_fit_plan of_fit = {.sides = {plan.contexts, plan.actions},
                           .has_coordinates = true,
                           .most_atoms = plan.most_atoms,
                           .live_arms = plan.arm_count,
                           .fresh_rounds =
                               fmin((double)(tracker->rounds - tracker->onset), survey->rounds),
                           .learns_columns = plan.learns_columns,
                           .is_binary = survey->model.likelihood.kind == CBI_BERNOULLI,
                           .has_variety = true,
                           .delivery = 1,
                           .last_actions = &(cbi_input){.scaler = *plan.last_actions}};
    cbi_fit fit = cbi_fit_of(&survey->model, last, *samples, of_fit);
    cb_status status = CB_OK;
    while (status == CB_OK && !fit.is_done) {
        status = cbi_fit_advance(&fit);
    }
    *samples = fit.samples;
    cbi_fit_release(&fit);
    return status;
}

static cb_status fit(cbi_survey *survey, const cbi_kernel_model *last, const cbi_tracker *tracker,
                     cbi_survey_plan plan, cbi_scratch *scratch) {
    size_t most = 2 * plan.usual_samples + tracker->window.model_count;
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(scratch, cbi_values_for(most, sizeof(cbi_sample)), &arena));
    cbi_samples samples = {cbi_arena_take_items(&arena, most, sizeof(cbi_sample)), 0};
    CBI_TRY(fit_once(survey, last, tracker, plan, &samples));
    for (size_t done = 1; done < plan.fits; done++) {
        cbi_kernel_model earlier = survey->model;
        cb_status status = fit_once(survey, &earlier, tracker, plan, &samples);
        cbi_kernel_model_release(&earlier);
        CBI_TRY(status);
    }
    CBI_TRY(cbi_array_reserve(&survey->roughness, cbi_origin_width(&survey->model)));
    read_fit(survey, samples, tracker->range.unit, plan.most_atoms == 0);
    survey->is_fitted = true;
    return plan.most_atoms > 0 ? add_ripples(survey, samples) : CB_OK;
}

static cb_status scale(cbi_survey *survey, cbi_survey_plan plan, cbi_scratch *scratch) {
    cbi_input *inputs = survey->model.inputs;
    size_t rows = cbi_max(plan.contexts.rows, plan.actions.rows);
    cbi_arena arena;
    CBI_TRY(cbi_arena_open(scratch, rows, &arena));
    double *work = cbi_arena_take(&arena, rows);
    CBI_TRY(cbi_input_fit(&inputs[CBI_CONTEXT], plan.contexts, false, NULL, work));
    return cbi_input_fit(&inputs[CBI_ACTION], plan.actions, true,
                         &(cbi_input){.scaler = *plan.last_actions}, work);
}

cb_status cbi_survey_make(cbi_survey *survey, const cbi_survey *last, const cbi_tracker *tracker,
                          cbi_survey_plan plan) {
    bool carries = last->is_fitted && !tracker->restarts;
    cbi_scratch scratch = {0};
    cb_status status = plan.fits > 0 && tracker->range.unit > 0
                           ? fit(survey, carries ? &last->model : NULL, tracker, plan, &scratch)
                           : scale(survey, plan, &scratch);
    cbi_scratch_release(&scratch);
    return status;
}

void cbi_survey_release(cbi_survey *survey) {
    cbi_kernel_model_release(&survey->model);
    cbi_array_release(&survey->roughness);
    *survey = (cbi_survey){0};
}

size_t cbi_survey_memory(const cbi_survey *survey) {
    return cbi_kernel_model_memory(&survey->model) + cbi_array_memory(&survey->roughness);
}

static bool has_arms(const cbi_survey *survey) {
    return survey->is_fitted && !survey->model.is_joint;
}

cb_status cbi_survey_reserve_arm(cbi_survey *survey) {
    return has_arms(survey)
               ? cbi_kernel_model_reserve_arms(&survey->model, survey->model.arm_count + 1)
               : CB_OK;
}

void cbi_survey_add_arm(cbi_survey *survey) {
    survey->model.arm_count += has_arms(survey);
}

void cbi_survey_transfer(cbi_archive *archive, cbi_survey *survey, const cbi_window *window,
                         size_t arm_count) {
    const size_t widths[] = {window->context_width, window->action_width};
    cbi_archive_flag(archive, &survey->is_fitted);
    if (survey->is_fitted && archive->status == CB_OK &&
        (!archive->reading ||
         cbi_archive_try(archive, cbi_kernel_model_init(&survey->model, arm_count, NULL)))) {
        cbi_kernel_model_transfer(archive, &survey->model, widths);
    }
}
