#include "published/bkb/redraw.h"

#include <stdlib.h>

#include "published/bkb/batch_widths.h"

typedef struct batches {
    cbi_ucb_trainer ucb;
    double threshold;
    double spent; /* the sum of this batch's squared widths */

    cbi_batch_widths *widths; /* one a model; all zero until it has a sample */
    size_t capacity;
    cbi_scratch projection; /* of the round being learned */
    cbi_build_memory space;
} batches;

static cb_status reserve_widths(batches *state, const cbi_model_set *set) {
    cbi_batch_widths *widths =
        cbi_grow(state->widths, &state->capacity, set->model_count, sizeof *widths);
    if (!widths) {
        return CB_ERROR_MEMORY;
    }
    state->widths = widths;
    return CB_OK;
}

static void transfer(cbi_archive *archive, batches *state, const cbi_model_set *set) {
    cbi_archive_real(archive, &state->spent, 0, 1e12, "widths of a batch");
    for (size_t i = 0; i < set->model_count && archive->status == CB_OK; i++) {
        cbi_batch_widths of_new_arm = {0};
        cbi_batch_widths_transfer(archive, i < state->capacity ? &state->widths[i] : &of_new_arm,
                                  &set->models[i]);
    }
}

static cb_status create(cbi_learner *learner, cbi_archive *saved) {
    const cbi_predictor *predictor = &learner->predictor;
    if (cbi_option_integer(predictor->options, CBI_OPT_HISTORY) == 0) {
        return CBI_FAIL(CB_ERROR_OPTION,
                        "option history is 0; %s draws its dictionary from it, and needs 1 or more",
                        predictor->algorithm->name);
    }
    CBI_TRY(cbi_ucb_trainer_create(learner, sizeof(batches), saved));
    batches *state = learner->trainer;
    bool has_batches = cbi_option_in(predictor->algorithm->options, CBI_OPT_BATCH_THRESHOLD);
    state->threshold =
        has_batches ? cbi_option_real(predictor->options, CBI_OPT_BATCH_THRESHOLD) : 1;
    CBI_TRY(reserve_widths(state, cbi_ucb_set(predictor)));
    if (saved) {
        transfer(saved, state, cbi_ucb_set(predictor));
    }
    return CB_OK;
}

static void save(const cbi_learner *learner, cbi_archive *archive) {
    cbi_ucb_training.save(learner, archive);
    transfer(archive, learner->trainer, cbi_ucb_set(&learner->predictor));
}

static void destroy(void *trainer) {
    batches *state = trainer;
    for (size_t i = 0; i < state->capacity; i++) {
        cbi_batch_widths_release(&state->widths[i]);
    }
    free(state->widths);
    cbi_scratch_release(&state->projection);
    cbi_build_memory_release(&state->space);
    cbi_ucb_training.destroy(trainer);
}

static size_t memory(const void *trainer) {
    const batches *state = trainer;
    size_t bytes = sizeof *state + state->capacity * sizeof *state->widths +
                   cbi_scratch_memory(&state->projection) + cbi_build_memory_size(&state->space);
    for (size_t i = 0; i < state->capacity; i++) {
        bytes += cbi_batch_widths_memory(&state->widths[i]);
    }
    return bytes + cbi_ucb_training.memory(trainer);
}

const cbi_part_ops cbi_redraw_training = {create, save, destroy, memory};

static cb_status go_on(cbi_learner *learner, cbi_ucb_step *step, cbi_batch_widths *batch,
                       double variance) {
    batches *state = learner->trainer;
    CBI_TRY(cbi_batch_widths_freeze(batch, step->model));
    cbi_ucb_teach(learner, step);
    cbi_batch_widths_note(batch, step->model, variance);
    state->spent += variance;
    cbi_ucb_conclude(learner, step);
    return CB_OK;
}

/* The round reaches its model with the redraw. If the tuner rebuilds the models first, they have it
 * already; the plans are then in the wrong units, and the batch lasts until the next redraw. */
static cb_status end_batch(cbi_learner *learner, cbi_ucb_step *step, double variance) {
    batches *state = learner->trainer;
    cbi_model_set *set = cbi_ucb_set(&learner->predictor);
    cbi_draw draw = {.oversampling =
                         cbi_option_real(learner->predictor.options, CBI_OPT_OVERSAMPLING),
                     .random = step->random,
                     .last_seen = step->seen,
                     .last_variance = variance};
    for (size_t i = 0; i < set->model_count; i++) {
        draw.last_sample = &set->models[i] == step->model ? state->ucb.models.sample.data : NULL;
        CBI_TRY(cbi_batch_widths_plan(&state->widths[i], &set->models[i], &draw, &state->space));
    }
    uint64_t edition = step->model->atoms.edition;
    cbi_ucb_conclude(learner, step);
    if (step->model->atoms.edition != edition) {
        state->spent = state->threshold - 1;
        return CB_OK;
    }
    for (size_t i = 0; i < set->model_count; i++) {
        cbi_batch_widths_commit(&state->widths[i], &set->models[i], &state->space);
    }
    cbi_model_set_follow_atoms(set, 0);
    state->spent = 0;
    return CB_OK;
}

cb_status cbi_redraw_learn(cbi_learner *learner, const cbi_feedback *feedback) {
    batches *state = learner->trainer;
    cbi_model_set *set = cbi_ucb_set(&learner->predictor);
    cbi_ucb_step step;
    CBI_TRY(reserve_widths(state, set));
    CBI_TRY(cbi_ucb_prepare(learner, 0, feedback, &step));
    const cbi_model *model = step.model;
    cbi_batch_widths *batch = &state->widths[model - set->models];

    cbi_arena arena;
    CBI_TRY(cbi_arena_open(&state->projection, 4 * cbi_padded(model->size + 1), &arena));
    cbi_projection own = cbi_projection_take(&arena, model->size + 1);
    double *spare = cbi_arena_take(&arena, model->size + 1);
    if (!step.seen) {
        cbi_model_see(model, state->ucb.models.sample.data + CBI_SAMPLE_POINT, &own);
        step.seen = &own;
    }
    double variance = cbi_batch_widths_start_variance(batch, model, step.seen, spare);
    bool goes_on = state->threshold > 1 && state->spent + variance <= state->threshold - 1;
    return goes_on ? go_on(learner, &step, batch, variance) : end_batch(learner, &step, variance);
}
