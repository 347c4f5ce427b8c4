#include "published/model/set_trainer.h"

#include <math.h>
#include <stdlib.h>

#include "published/model/constants.h"

static void link_models(cbi_set_trainer *trainer, size_t first) {
    for (size_t i = first; i < trainer->set->model_count; i++) {
        trainer->set->models[i].training = &trainer->trainings[i];
        trainer->trainings[i].history.width = cbi_sample_width(&trainer->set->settings);
    }
}

static cb_status follow_capacity(cbi_set_trainer *trainer) {
    size_t before = trainer->capacity;
    cbi_training *trainings = cbi_grow(trainer->trainings, &trainer->capacity,
                                       trainer->set->model_capacity, sizeof *trainings);
    if (!trainings) {
        return CB_ERROR_MEMORY;
    }
    trainer->trainings = trainings;
    link_models(trainer, trainer->capacity > before ? 0 : SIZE_MAX);
    return CB_OK;
}

cb_status cbi_set_trainer_init(cbi_set_trainer *trainer, cbi_model_set *set,
                               const cb_options *options, cbi_archive *saved) {
    bool by_rounds = cbi_option_integer(options, CBI_OPT_CLOCK) == CBI_CLOCK_ROUNDS;
    double forget = by_rounds ? cbi_option_real(options, CBI_OPT_FORGET) : 1;
    *trainer = (cbi_set_trainer){set, .forget = forget, .period = 1, .pending = 1};
    if (forget > CBI_LEAST_RIDGE_SHARE && forget < 1) {
        trainer->period = (uint64_t)(log(CBI_LEAST_RIDGE_SHARE) / log(forget));
    }
    CBI_TRY(follow_capacity(trainer));
    CBI_TRY(cbi_array_reserve(&trainer->sample, cbi_sample_width(&set->settings)));
    if (saved) {
        cbi_set_trainer_transfer(saved, trainer);
    }
    return saved ? saved->status : CB_OK;
}

void cbi_set_trainer_transfer(cbi_archive *archive, cbi_set_trainer *trainer) {
    cbi_archive_u64(archive, &trainer->phase);
    cbi_archive_check(
        archive, pow(trainer->forget, (double)trainer->phase) > 1e-3 && trainer->phase < UINT64_MAX,
        "phase of forgetting");
    for (size_t i = 0; i < trainer->set->model_count && archive->status == CB_OK; i++) {
        cbi_training_transfer(archive, &trainer->set->models[i]);
    }
    cbi_section section;
    if ((archive->reading || trainer->pending < 1) &&
        cbi_section_open(archive, "clock", &section)) {
        cbi_archive_real(archive, &trainer->pending, 1e-3, 1, "the discount by the clock");
        cbi_section_close(archive, section);
    }
}

void cbi_set_trainer_release(cbi_set_trainer *trainer) {
    for (size_t i = 0; i < trainer->capacity; i++) {
        cbi_training_release(&trainer->trainings[i]);
    }
    free(trainer->trainings);
    cbi_array_release(&trainer->sample);
    cbi_scratch_release(&trainer->scratch);
}

size_t cbi_set_trainer_memory(const cbi_set_trainer *trainer) {
    size_t bytes = cbi_array_memory(&trainer->sample) + cbi_scratch_memory(&trainer->scratch);
    for (size_t i = 0; i < trainer->capacity; i++) {
        bytes += sizeof(cbi_training) + cbi_training_memory(&trainer->trainings[i]);
    }
    return bytes;
}

cb_status cbi_set_trainer_reserve_arm(cbi_set_trainer *trainer) {
    CBI_TRY(cbi_model_set_reserve(trainer->set, trainer->set->space->arm_count + 1));
    return follow_capacity(trainer);
}

void cbi_set_trainer_add_arm(cbi_set_trainer *trainer) {
    size_t first = trainer->set->model_count;
    cbi_model_set_add_arm(trainer->set);
    link_models(trainer, first);
}

void cbi_set_trainer_drop(cbi_set_trainer *trainer, size_t index) {
    cbi_model *model = &trainer->set->models[index];
    cbi_model_clear(model);
    cbi_model_release(model);
    cbi_training_release(model->training);
}

double cbi_set_trainer_last_weight(const cbi_set_trainer *trainer) {
    return pow(trainer->forget, -(double)trainer->phase) / trainer->pending;
}

double cbi_set_trainer_next_weight(const cbi_set_trainer *trainer) {
    return trainer->forget < 1 ? pow(trainer->forget, -(double)(trainer->phase + 1))
                               : 1 / trainer->pending;
}

static bool discounts_next(const cbi_set_trainer *trainer) {
    return trainer->forget < 1 && trainer->phase + 1 >= trainer->period;
}

/* Of models that make an atom of every sample. */
static cb_status check_can_grow(const cbi_set_trainer *trainer) {
    const cbi_model_settings *settings = &trainer->set->settings;
    if (cbi_model_set_atom_count(trainer->set) >= CB_MAX_MODEL_SIZE) {
        return CBI_FAIL(CB_ERROR_LIMIT,
                        "the exact kernel model holds %d points, its limit; ekucb has none",
                        CB_MAX_MODEL_SIZE);
    }
    double ratio =
        cbi_point_prior(settings, trainer->sample.data + CBI_SAMPLE_POINT) / settings->lambda;
    if (!settings->adapts && ratio > CBI_LARGEST_PRIOR_RATIO) {
        return CBI_FAIL(
            CB_ERROR_NUMERIC,
            "the round's kernel with itself is %g times lambda, and the exact kernel model "
            "loses its digits past %g; scale the columns, raise lambda, or use adapt=on or linucb",
            ratio, CBI_LARGEST_PRIOR_RATIO);
    }
    return CB_OK;
}

cb_status cbi_set_trainer_reserve(cbi_set_trainer *trainer, cbi_model *model) {
    CBI_TRY(model->settings->ops->has_ridge ? CB_OK : check_can_grow(trainer));
    size_t size = cbi_model_next_size(model);
    CBI_TRY(cbi_model_reserve(model, size, 1));
    if (discounts_next(trainer)) {
        size = cbi_max(size, cbi_model_set_largest_size(trainer->set));
    }
    return cbi_scratch_reserve(
        &trainer->scratch,
        discounts_next(trainer)   ? cbi_model_block_workspace(model->settings, size)
        : model->training->defers ? cbi_model_fit_workspace(model->settings, size)
                                  : cbi_model_workspace(size));
}

void cbi_set_trainer_learn(cbi_set_trainer *trainer, cbi_model *model, const cbi_projection *seen,
                           cbi_random *random) {
    cbi_model_learn(model, trainer->sample.data, seen, random, cbi_arena_of(&trainer->scratch));
    if (trainer->set->shared && !model->training->defers) {
        cbi_model_set_follow_atoms(trainer->set, (size_t)(model - trainer->set->models));
    }
}

void cbi_set_trainer_end_round(cbi_set_trainer *trainer) {
    if (!discounts_next(trainer)) {
        trainer->phase += trainer->forget < 1;
        return;
    }
    double factor = pow(trainer->forget, (double)(trainer->phase + 1));
    for (size_t i = 0; i < trainer->set->model_count; i++) {
        cbi_model_discount(&trainer->set->models[i], factor, cbi_arena_of(&trainer->scratch));
    }
    trainer->phase = 0;
}

cb_status cbi_set_trainer_discount(cbi_set_trainer *trainer, double factor) {
    cbi_model_set *set = trainer->set;
    if (trainer->pending * factor >= CBI_LEAST_RIDGE_SHARE) {
        trainer->pending *= factor;
        return CB_OK;
    }
    CBI_TRY(cbi_scratch_reserve(
        &trainer->scratch,
        cbi_model_block_workspace(&set->settings, cbi_model_set_largest_size(set))));
    for (size_t i = 0; i < set->model_count; i++) {
        cbi_model_discount(&set->models[i], trainer->pending * factor,
                           cbi_arena_of(&trainer->scratch));
    }
    trainer->pending = 1;
    return CB_OK;
}

void cbi_set_trainer_defer(cbi_set_trainer *trainer, bool defers) {
    cbi_model_set *set = trainer->set;
    for (size_t i = 0; i < set->model_count; i++) {
        cbi_model_flush(&set->models[i], cbi_arena_of(&trainer->scratch));
        if (set->settings.history == 0) {
            cbi_history_release(&trainer->trainings[i].history);
        }
        trainer->trainings[i].defers = defers;
    }
    for (size_t layer = 0; layer < set->layers; layer++) {
        cbi_model_set_follow_atoms(set, layer);
    }
}
