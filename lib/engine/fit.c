#include "engine/fit.h"

#include <stdlib.h>

#include "algebra/order.h"
#include "algebra/small.h"

/* Actions that stand for the whole space, and rows that they are picked from. */
#define MOST_ACTIONS ((size_t)48)
#define ACTION_CANDIDATES ((size_t)256)

/* Fewer samples of clicks than this are not thinned. */
#define THINNED_SAMPLES ((size_t)512)

/* A ceiling is so many times the rate of the likeliest sales, which are so many times the root of
 * the samples. */
static const double CEILING_ROOM = 1.1, LIKELIEST = 2;

/* A spell without sales is no ceiling. It is at least this over the count of those sales. */
static const double FIRST_SALES = 4;

enum { SCORING, STARTING, SCALING, READING, PICKING, DESIGNING, SOLVING, JUDGING };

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
        sample->parts[CBI_SHARED] = sample->parts[CBI_EFFECT] = sample->score;
    }
    cbi_response at = cbi_response_at(likelihood, cbi_likelihood_score(likelihood, usual));
    double most = likelihood->kind == CBI_POISSON ? 1e6 : 1;
    likelihood->dispersion =
        fit->plan.has_variety ? cbi_clamp(0.7 * variance / at.variance, 1e-6, most) : 1;
    cbi_samples_level(samples, likelihood, false);
}

/* Where most visitors never buy, sales level off at low prices, and a logit that had to bend there
 * would learn slowly. The ceiling lies somewhat above the rate of the likeliest sales. */
static cb_status find_ceiling(const cbi_fit *fit) {
    cbi_samples samples = fit->samples;
    double *scores = cbi_allocate(samples.count, sizeof *scores), mass = 1, sold = 1;
    if (!scores) {
        return CB_ERROR_MEMORY;
    }
    for (size_t i = 0; i < samples.count; i++) {
        scores[i] = samples.items[i].score;
    }
    size_t likeliest = (size_t)(LIKELIEST * sqrt((double)samples.count));
    double bar =
        cbi_value_of_rank(scores, samples.count, samples.count - cbi_min(likeliest, samples.count));
    free(scores);
    for (const cbi_sample *sample = samples.items; sample < samples.items + samples.count;
         sample++) {
        double weight = sample->score >= bar && sample->epoch == 0 ? sample->weight : 0;
        mass += weight;
        sold += weight * cbi_likelihood_target(&fit->model->likelihood, sample->reward);
    }
    double rate = sold / mass, ceiling = CEILING_ROOM * (rate + sqrt(rate * (1 - rate) / mass));
    ceiling = fmax(ceiling, FIRST_SALES / sold);
    fit->model->likelihood.unreached = cbi_clamp(1 - ceiling, 0, 1 - 1e-6);
    return CB_OK;
}

/* The last model's scores, on the new likelihood's scale. */
static void start_from_last(cbi_fit *fit) {
    cbi_likelihood *likelihood = &fit->model->likelihood;
    const cbi_likelihood *last = &fit->last->likelihood;
    cbi_samples samples = fit->samples;
    bool is_same = likelihood->offset == last->offset && likelihood->unit == last->unit &&
                   likelihood->unreached == last->unreached;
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
}

static void start(cbi_fit *fit) {
    cbi_kernel_model *model = fit->model;
    if (fit->last) {
        start_from_last(fit);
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
    if (fit->last && !fit->plan.is_binary) {
        cbi_noise_weigh_eras(fit);
    }
    if (fit->last && model->likelihood.kind == CBI_BERNOULLI &&
        fit->samples.count > THINNED_SAMPLES) {
        fit->samples = cbi_samples_thin(fit->samples);
    }
}

static void find_inputs(const cbi_fit *fit, cbi_piece piece) {
    const cbi_input *inputs = fit->model->inputs;
    for (size_t i = piece.first; i < piece.end; i++) {
        double *row = cbi_matrix_row(fit->inputs, i);
        const double *const *sides = fit->samples.items[i].sides;
        cbi_zero(row, fit->inputs.stride);
        cbi_input_apply(&inputs[CBI_CONTEXT], sides[CBI_CONTEXT], row, fit->arena);
        cbi_input_apply(&inputs[CBI_ACTION], sides[CBI_ACTION], row + inputs[CBI_CONTEXT].dim,
                        fit->arena);
        row[cbi_input_count(fit->model)] = 1;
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

static cb_status scale_columns(cbi_fit *fit) {
    const cbi_matrix *sides = fit->plan.sides;
    size_t width = sides[CBI_CONTEXT].columns + sides[CBI_ACTION].columns + 1 + CBI_GROUP;
    CBI_TRY(cbi_arena_open(
        &fit->scratch,
        cbi_matrix_workspace(4 + CBI_TERMS, width) +
            cbi_matrix_workspace(MOST_ACTIONS + ACTION_CANDIDATES, sides[CBI_ACTION].columns) +
            MOST_ACTIONS + ACTION_CANDIDATES +
            cbi_padded(sides[CBI_CONTEXT].rows + sides[CBI_ACTION].rows),
        &fit->arena));
    for (size_t side = 0; side < CBI_ROUND_SIDES; side++) {
        cbi_arena rest = fit->arena;
        CBI_TRY(cbi_input_fit(&fit->model->inputs[side], sides[side],
                              side == CBI_ACTION && fit->plan.has_coordinates,
                              fit->plan.last_actions, cbi_arena_take(&rest, sides[side].rows)));
    }
    size_t columns = cbi_input_count(fit->model) + 1 + CBI_GROUP;
    fit->inputs = (cbi_matrix){
        cbi_allocate_unset(cbi_matrix_workspace(fit->samples.count, columns), sizeof(double)),
        fit->samples.count, columns, cbi_padded(columns)};
    return fit->inputs.values ? CB_OK : CB_ERROR_MEMORY;
}

static cb_status solve(cbi_fit *fit) {
    bool is_solved = false;
    CBI_TRY(cbi_laplace(fit, &is_solved));
    if (is_solved) {
        cbi_laplace_release(fit);
        fit->progress.stage++;
    }
    return CB_OK;
}

static cbi_piece take_piece(cbi_fit *fit) {
    double rows = (double)fit->samples.count;
    double columns = (double)(fit->plan.sides[0].columns + fit->plan.sides[1].columns);
    switch (fit->progress.stage) {
    case SCORING:
        return cbi_take_piece(&fit->progress, fit->last ? fit->samples.count : 0,
                              fit->last ? cbi_view_work(fit->last) : 0, &fit->work);
    case READING:
        return cbi_take_piece(&fit->progress, fit->samples.count,
                              CBI_EXP_WORK + 4 * CBI_STREAM_WORK * columns, &fit->work);
    default:
        return cbi_take_piece(&fit->progress, 1,
                              CBI_PIECE_WORK / 4 + CBI_EXP_WORK * rows * (3 + columns / 4),
                              &fit->work);
    }
}

cb_status cbi_fit_advance(cbi_fit *fit) {
    size_t stage = fit->progress.stage;
    if (stage == SOLVING) {
        return solve(fit);
    }
    cbi_piece piece = take_piece(fit);
    switch (stage) {
    case SCORING:
        return piece.end > 0
                   ? cbi_samples_score(
                         (cbi_samples){fit->samples.items + piece.first, piece.end - piece.first},
                         fit->last, fit->plan.offset_factor, (cbi_matrix){0})
                   : CB_OK;
    case STARTING:
        CBI_TRY(fit->last && fit->plan.seeks_ceiling && fit->samples.count > 0 ? find_ceiling(fit)
                                                                               : CB_OK);
        start(fit);
        return CB_OK;
    case SCALING:
        return scale_columns(fit);
    case READING:
        find_inputs(fit, piece);
        return CB_OK;
    case PICKING:
        CBI_TRY(cbi_low_rank(fit));
        pick_actions(fit, &fit->arena);
        return cbi_screening(fit);
    case DESIGNING:
        return cbi_design(fit);
    default:
        fit->is_done = true;
        CBI_TRY(cbi_capacity(fit));
        return cbi_importance(fit);
    }
}

cbi_fit cbi_fit_of(cbi_kernel_model *model, const cbi_kernel_model *last, cbi_samples samples,
                   cbi_fit_plan plan) {
    bool carries = last && last->likelihood.kind == model->likelihood.kind &&
                   last->likelihood.unit * model->likelihood.unit > 0;
    return (cbi_fit){model, carries ? last : NULL, plan, .samples = samples};
}

void cbi_fit_release(cbi_fit *fit) {
    cbi_laplace_release(fit);
    cbi_scratch_release(&fit->scratch);
    free(fit->inputs.values);
    fit->inputs = (cbi_matrix){0};
}

size_t cbi_fit_memory(const cbi_fit *fit) {
    return cbi_laplace_memory(fit) + cbi_scratch_memory(&fit->scratch) +
           fit->inputs.rows * fit->inputs.stride * sizeof(double);
}
