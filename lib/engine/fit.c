#include "engine/fit.h"

#include "algebra/small.h"

/* Actions that stand for the whole space, and rows that they are picked from. */
#define MOST_ACTIONS ((size_t)48)
#define ACTION_CANDIDATES ((size_t)256)

/* Fewer samples of clicks than this are not thinned. */
#define THINNED_SAMPLES ((size_t)512)

/* With no model to go by, a target is its own mean, but for those that may be 0. */
static void start_from_targets(cbi_fit *fit) {
    cbi_likelihood *likelihood = &fit->model->likelihood;
    cbi_samples samples = fit->samples;
    double mass = 1e-100, mean = 0, variance = 0;
    for (cbi_sample *sample = samples.items; sample < samples.items + samples.count; sample++) {
        sample->target = cbi_likelihood_target(likelihood, sample->reward);
        double gap = sample->target - mean, share = sample->weight / (mass += sample->weight);
        mean += share * gap;
        variance += share * (gap * (sample->target - mean) - variance);
    }
    double usual = likelihood->kind == CBI_BERNOULLI ? (mass * mean + 0.5) / (mass + 1) : mean;
    for (cbi_sample *sample = samples.items; sample < samples.items + samples.count; sample++) {
        double start = likelihood->kind == CBI_BERNOULLI ? usual
                       : likelihood->kind == CBI_POISSON ? (sample->target + 3 * usual) / 4
                                                         : sample->target;
        sample->score = cbi_likelihood_score(likelihood, start);
    }
    cbi_response at = cbi_response_at(likelihood, cbi_likelihood_score(likelihood, usual));
    double most = likelihood->kind == CBI_POISSON ? 1e6 : 1;
    likelihood->dispersion =
        fit->plan.has_variety ? cbi_clamp(0.7 * variance / at.variance, 1e-6, most) : 1;
    cbi_samples_level(samples, likelihood, false);
}

/* The last model's scores, on the new likelihood's scale. */
static cb_status start_from_last(cbi_fit *fit) {
    cbi_likelihood *likelihood = &fit->model->likelihood;
    const cbi_likelihood *last = &fit->last->likelihood;
    cbi_samples samples = fit->samples;
    CBI_TRY(cbi_samples_score(samples, fit->last, fit->plan.offset_factor, (cbi_matrix){0}));
    bool is_same = likelihood->offset == last->offset && likelihood->unit == last->unit;
    for (size_t i = 0; !is_same && i < samples.count; i++) {
        double reward = cbi_likelihood_reward(last, samples.items[i].score);
        samples.items[i].score =
            cbi_likelihood_score(likelihood, cbi_likelihood_target(likelihood, reward));
    }
    double ratio = last->unit / likelihood->unit;
    double growth = likelihood->kind == CBI_GAUSSIAN ? ratio * ratio
                    : likelihood->kind == CBI_GAMMA  ? 1
                                                     : ratio;
    likelihood->dispersion = cbi_clamp(last->dispersion * growth, 1e-12, 1e9);
    fit->model->noise_share = fit->last->noise_share;
    cbi_samples_level(samples, likelihood, cbi_samples_epochs(samples) > 1);
    return CB_OK;
}

static cb_status start(cbi_fit *fit) {
    cbi_kernel_model *model = fit->model;
    if (fit->last) {
        CBI_TRY(start_from_last(fit));
    } else {
        start_from_targets(fit);
    }
    model->likelihood.dispersion = fit->plan.is_binary ? 1 : model->likelihood.dispersion;
    for (const cbi_sample *sample = fit->samples.items;
         sample < fit->samples.items + fit->samples.count; sample++) {
        fit->rounds += fmax(sample->weight, 1);
        if (!model->is_joint) {
            model->arms[sample->arm].experience +=
                sample->weight * cbi_experience_of(model, sample->target);
        }
    }
    if (fit->last && model->likelihood.kind == CBI_BERNOULLI &&
        fit->samples.count > THINNED_SAMPLES) {
        fit->samples = cbi_samples_thin(fit->samples);
    }
    return CB_OK;
}

static void find_inputs(cbi_fit *fit, cbi_arena *arena) {
    const cbi_input *inputs = fit->model->inputs;
    size_t count = cbi_input_count(fit->model);
    fit->inputs = cbi_matrix_take_zeros(arena, fit->samples.count, count + 1 + CBI_GROUP);
    for (size_t i = 0; i < fit->samples.count; i++) {
        double *row = cbi_matrix_row(fit->inputs, i);
        const double *const *sides = fit->samples.items[i].sides;
        cbi_input_apply(&inputs[CBI_CONTEXT], sides[CBI_CONTEXT], row, *arena);
        cbi_input_apply(&inputs[CBI_ACTION], sides[CBI_ACTION], row + inputs[CBI_CONTEXT].dim,
                        *arena);
        row[count] = 1;
    }
}

/* Each is the furthest from those before it (Gonzalez, 1985). */
static void pick_actions(cbi_fit *fit, cbi_arena *arena) {
    const cbi_input *input = &fit->model->inputs[CBI_ACTION];
    cbi_matrix rows = fit->plan.sides[CBI_ACTION];
    size_t count = input->dim > 0 ? cbi_min(rows.rows, ACTION_CANDIDATES) : 0, next = 0;
    fit->actions = cbi_matrix_take_zeros(arena, MOST_ACTIONS, input->dim);
    fit->actions.rows = 0;
    fit->action_rows = cbi_arena_take_items(arena, MOST_ACTIONS, sizeof *fit->action_rows);
    cbi_arena rest = *arena;
    cbi_matrix all = cbi_matrix_take_zeros(&rest, count, input->dim);
    double *nearest = cbi_arena_take(&rest, count), furthest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        cbi_input_apply(input, cbi_matrix_row(rows, i * rows.rows / count), cbi_matrix_row(all, i),
                        rest);
        nearest[i] = INFINITY;
    }
    while (count > 0 && furthest > 1e-4 && fit->actions.rows < MOST_ACTIONS) {
        double *picked = cbi_matrix_row(fit->actions, fit->actions.rows);
        fit->action_rows[fit->actions.rows++] = cbi_matrix_row(rows, next * rows.rows / count);
        cbi_copy(picked, cbi_matrix_row(all, next), input->dim);
        furthest = 0;
        for (size_t i = 0; i < count; i++) {
            double square = 0;
            for (size_t j = 0; j < input->dim; j++) {
                square += (cbi_matrix_row(all, i)[j] - picked[j]) *
                          (cbi_matrix_row(all, i)[j] - picked[j]);
            }
            nearest[i] = fmin(nearest[i], square);
            next = nearest[i] > furthest ? i : next;
            furthest = fmax(furthest, nearest[i]);
        }
    }
}

static cb_status run(cbi_fit *fit, cbi_scratch *scratch) {
    const cbi_matrix *sides = fit->plan.sides;
    cbi_input *inputs = fit->model->inputs;
    size_t width = sides[CBI_CONTEXT].columns + sides[CBI_ACTION].columns + 1 + CBI_GROUP;
    cbi_arena arena;
    CBI_TRY(start(fit));
    CBI_TRY(cbi_arena_open(
        scratch,
        cbi_matrix_workspace(fit->samples.count + 2, width) +
            cbi_matrix_workspace(MOST_ACTIONS + ACTION_CANDIDATES, sides[CBI_ACTION].columns) +
            MOST_ACTIONS + ACTION_CANDIDATES +
            cbi_padded(sides[CBI_CONTEXT].rows + sides[CBI_ACTION].rows),
        &arena));
    for (size_t side = 0; side < CBI_ROUND_SIDES; side++) {
        cbi_arena rest = arena;
        CBI_TRY(cbi_input_fit(&inputs[side], sides[side],
                              side == CBI_ACTION && fit->plan.has_coordinates,
                              fit->plan.last_actions, cbi_arena_take(&rest, sides[side].rows)));
    }
    find_inputs(fit, &arena);
    CBI_TRY(cbi_low_rank(fit));
    pick_actions(fit, &arena);
    CBI_TRY(cbi_design(fit));
    CBI_TRY(cbi_laplace(fit));
    return cbi_importance(fit);
}

cb_status cbi_kernel_model_fit(cbi_kernel_model *model, const cbi_kernel_model *last,
                               cbi_samples *samples, cbi_fit_plan plan) {
    bool carries = last && last->likelihood.kind == model->likelihood.kind &&
                   last->likelihood.unit * model->likelihood.unit > 0;
    cbi_fit fit = {model, carries ? last : NULL, plan, .samples = *samples};
    cbi_scratch scratch = {0};
    cb_status status = run(&fit, &scratch);
    cbi_scratch_release(&scratch);
    *samples = fit.samples;
    return status;
}
