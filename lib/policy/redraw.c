#include "policy/redraw.h"

#include <stdlib.h>

#include "model/ledger.h"

typedef struct batches {
    double threshold;
    double spent; /* the sum of this batch's squared widths */

    cbi_ledger *ledgers; /* one a model; all zero until it has a sample */
    size_t capacity;
    cbi_array projection; /* of the round being learned */
    cbi_draft_space space;
} batches;

static cb_status reserve_ledgers(batches *state, const cbi_bank *bank) {
    cbi_ledger *ledgers =
        cbi_grow(state->ledgers, &state->capacity, bank->model_count, sizeof *ledgers);
    if (!ledgers) {
        return CB_ERROR_MEMORY;
    }
    state->ledgers = ledgers;
    return CB_OK;
}

static void transfer(cbi_archive *archive, batches *state, const cbi_bank *bank) {
    cbi_archive_real(archive, &state->spent, 0, state->threshold - 1, "widths of a batch");
    for (size_t i = 0; i < bank->model_count && archive->status == CB_OK; i++) {
        cbi_ledger of_new_arm = {0};
        cbi_ledger_transfer(archive, i < state->capacity ? &state->ledgers[i] : &of_new_arm,
                            &bank->models[i]);
    }
}

cb_status cbi_redraw_create(cb_policy *policy, double threshold, cbi_archive *saved) {
    if (cbi_option_integer(&policy->options, CBI_OPT_HISTORY) == 0) {
        return CBI_FAIL(CB_ERROR_OPTION,
                        "option history is 0; %s draws its dictionary from it, and needs 1 or more",
                        policy->algorithm->name);
    }
    cbi_recipe recipe = {CBI_MODEL_NYSTROM, .layers = 1, .places_atoms = true};
    CBI_TRY(cbi_learner_create(policy, &recipe, saved));
    batches *state = policy->state = cbi_allocate(1, sizeof *state);
    if (!state) {
        return CB_ERROR_MEMORY;
    }
    state->threshold = threshold;
    CBI_TRY(reserve_ledgers(state, &policy->learner->bank));
    if (saved) {
        transfer(saved, state, &policy->learner->bank);
    }
    return saved ? saved->status : CB_OK;
}

void cbi_redraw_save(const cb_policy *policy, cbi_archive *archive) {
    cbi_learner_save(policy, archive);
    transfer(archive, policy->state, &policy->learner->bank);
}

void cbi_redraw_destroy(cb_policy *policy) {
    batches *state = policy->state;
    if (state) {
        for (size_t i = 0; i < state->capacity; i++) {
            cbi_ledger_release(&state->ledgers[i]);
        }
        free(state->ledgers);
        cbi_array_release(&state->projection);
        cbi_draft_space_release(&state->space);
        free(state);
    }
    cbi_learner_destroy(policy);
}

size_t cbi_redraw_memory(const cb_policy *policy) {
    const batches *state = policy->state;
    size_t bytes = sizeof *state + state->capacity * sizeof *state->ledgers +
                   cbi_array_memory(&state->projection) + cbi_draft_space_memory(&state->space);
    for (size_t i = 0; i < state->capacity; i++) {
        bytes += cbi_ledger_memory(&state->ledgers[i]);
    }
    return bytes + cbi_learner_memory(policy);
}

static cb_status go_on(cb_policy *policy, cbi_study *study, cbi_ledger *ledger, double variance) {
    batches *state = policy->state;
    CBI_TRY(cbi_ledger_freeze(ledger, study->model));
    cbi_learner_teach(policy, study);
    cbi_ledger_note(ledger, study->model, variance);
    state->spent += variance;
    cbi_learner_conclude(policy, study);
    return CB_OK;
}

/* The round reaches its model with the redraw. If the tuner rebuilds the models first, they have it
 * already; the plans are then in the wrong units, and the batch lasts until the next redraw. */
static cb_status end_batch(cb_policy *policy, cbi_study *study, double variance) {
    batches *state = policy->state;
    cbi_bank *bank = &policy->learner->bank;
    cbi_draw draw = {.oversampling = cbi_option_real(&policy->options, CBI_OPT_OVERSAMPLING),
                     .random = study->random,
                     .last_seen = study->seen,
                     .last_variance = variance};
    for (size_t i = 0; i < bank->model_count; i++) {
        draw.last_sample = &bank->models[i] == study->model ? bank->sample.data : NULL;
        CBI_TRY(cbi_ledger_plan(&state->ledgers[i], &bank->models[i], &draw, &state->space));
    }
    uint64_t edition = study->model->atoms.edition;
    cbi_learner_conclude(policy, study);
    if (study->model->atoms.edition != edition) {
        state->spent = state->threshold - 1;
        return CB_OK;
    }
    for (size_t i = 0; i < bank->model_count; i++) {
        cbi_ledger_commit(&state->ledgers[i], &bank->models[i], &state->space);
    }
    cbi_bank_follow_atoms(bank, 0);
    state->spent = 0;
    return CB_OK;
}

cb_status cbi_redraw_learn(cb_policy *policy, const cbi_lesson *lesson) {
    batches *state = policy->state;
    cbi_bank *bank = &policy->learner->bank;
    cbi_study study;
    CBI_TRY(reserve_ledgers(state, bank));
    CBI_TRY(cbi_learner_prepare(policy, 0, lesson, &study));
    const cbi_model *model = study.model;
    cbi_ledger *ledger = &state->ledgers[model - bank->models];

    CBI_TRY(cbi_array_reserve(&state->projection, 4 * cbi_padded(model->size + 1)));
    double *spare = state->projection.data;
    cbi_projection own = cbi_projection_take(&spare, model->size + 1);
    if (!study.seen) {
        cbi_model_see(model, bank->sample.data + CBI_SAMPLE_POINT, &own);
        study.seen = &own;
    }
    double variance = cbi_ledger_start_variance(ledger, model, study.seen, spare);
    bool goes_on = state->threshold > 1 && state->spent + variance <= state->threshold - 1;
    return goes_on ? go_on(policy, &study, ledger, variance) : end_batch(policy, &study, variance);
}
