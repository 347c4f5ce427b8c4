/* The options and the saved state of bgd. */
#include <cbandit/bgd.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "gradient/constants.h"
#include "published/bgd/bgd.h"

#define THEORY_OPTIONS                                                                             \
    (CBI_TAKES(HORIZON) | CBI_TAKES(LOSS_BOUND) | CBI_TAKES(SMOOTHNESS) | CBI_TAKES(CONVEXITY))
#define CONSTANT_OPTIONS (CBI_TAKES(STEP_SIZE) | CBI_TAKES(PERTURBATION))

/* The published policy has no start or scale, and a safe start must not pass unheeded. */
static cb_status check_plain_box(const cb_space *box) {
    size_t sides = box->shape.action_dim;
    cb_space *plain = NULL;
    CBI_TRY(cb_space_create_box(0, sides, box->lower, box->upper, &plain));
    bool same = true;
    for (size_t j = 0; j < sides; j++) {
        same = same && box->start[j] == plain->start[j] && box->scale[j] == plain->scale[j];
    }
    cb_space_destroy(plain);
    return same ? CB_OK
                : CBI_FAIL(CB_ERROR_OPTION, "the space's start and scale are not used by bgd with "
                                            "adapt=off, which plays W phi(x) from W = 0");
}

static uint64_t mix_real(uint64_t key, double value) {
    return cbi_random_mix(key ^ cbi_bits_of(value));
}

static cb_status create_features(cbi_predictor *predictor, cbi_archive *saved) {
    cbi_bgd_model *model = predictor->state;
    const cbi_shape *shape = &predictor->space->shape;
    cbi_fourier_plan plan = cbi_fourier_plan_of(predictor->options, shape->context_dim, 0);
    plan.scale = cbi_option_real_or(predictor->options, CBI_OPT_FEATURE_SCALE, 1);
    CBI_TRY(model->is_fourier ? cbi_fourier_init(&model->fourier, &plan, saved) : CB_OK);
    model->size = model->is_fourier ? model->fourier.count : shape->context_dim + model->adapts;
    model->stride = cbi_padded(model->size);
    CBI_TRY(cbi_check_matrix("bgd's weights", shape->action_dim, model->stride));
    model->values = shape->action_dim * model->stride;
    model->features_key = model->size;
    if (model->is_fourier) {
        model->fourier_shrink = sqrt(2 / (double)model->size) / model->fourier.scale;
        uint64_t key = mix_real(cbi_random_mix(plan.seed), (double)model->size);
        model->features_key = mix_real(mix_real(key, plan.bandwidth), plan.kind);
        return CB_OK;
    }
    if (model->size == 0) {
        return CBI_FAIL(CB_ERROR_UNSUPPORTED, "features=raw with adapt=off is unsupported where "
                                              "context_dim is 0: there would be no features");
    }
    return cbi_options_forbid(predictor->options, CBI_TAKES(FEATURE_SCALE), "with features=raw");
}

/* The theory's step is eta_t = d / (delta nu t), where d counts the weights and t the steps. */
static cb_status set_schedule(cbi_predictor *predictor) {
    cbi_bgd_model *model = predictor->state;
    const cb_options *options = predictor->options;
    model->repeats = cbi_option_integer(options, CBI_OPT_REPEATS);
    model->step_rounds = model->repeats * cbi_option_integer(options, CBI_OPT_DIRECTIONS);
    model->follows_theory = cbi_option_integer(options, CBI_OPT_SCHEDULE) == CBI_THEORY;
    model->max_norm =
        cbi_option_real_or(options, CBI_OPT_MAX_NORM, model->follows_theory ? 1 : INFINITY);
    if (!model->follows_theory) {
        model->step_size = cbi_option_real(options, CBI_OPT_STEP_SIZE);
        model->perturbation = cbi_option_real_or(options, CBI_OPT_PERTURBATION,
                                                 model->adapts ? NARROW_PERTURBATION : 1);
        return cbi_options_forbid(options, THEORY_OPTIONS, "with schedule=constant");
    }
    CBI_TRY(cbi_options_forbid(options, CONSTANT_OPTIONS, "with schedule=theory"));
    size_t count = model->size * predictor->space->shape.action_dim;
    uint64_t steps = (cbi_option_integer(options, CBI_OPT_HORIZON) - 1) / model->step_rounds + 1;
    double convexity = cbi_option_real(options, CBI_OPT_CONVEXITY);
    CBI_TRY(cb_bgd_theory_perturbation(cbi_option_real(options, CBI_OPT_LOSS_BOUND),
                                       cbi_option_real(options, CBI_OPT_SMOOTHNESS), convexity,
                                       count, steps, &model->perturbation));
    model->step_size = (double)count / (model->perturbation * convexity);
    return CB_OK;
}

/* Weights, or a step. Reading first reserves them. */
static void transfer_rows(cbi_archive *archive, const cbi_bgd_model *model, cbi_array *rows) {
    if (!cbi_archive_holds(archive, model->values / model->stride, model->size * sizeof(double),
                           "number of weights") ||
        (archive->reading && !cbi_archive_try(archive, cbi_array_reserve(rows, model->values)))) {
        return;
    }
    for (size_t row = 0; row < model->values; row += model->stride) {
        cbi_archive_reals(archive, rows->data + row, model->size);
        cbi_archive_check(archive, cbi_squared_norm(rows->data + row, model->size) < 1e260,
                          "weights");
    }
}

static cb_status create_model(cbi_learner *learner, cbi_archive *saved) {
    cbi_predictor *predictor = &learner->predictor;
    cbi_bgd_model *model = predictor->state = cbi_allocate(1, sizeof *model);
    if (!model) {
        return CB_ERROR_MEMORY;
    }
    model->adapts = cbi_option_integer(predictor->options, CBI_OPT_ADAPT) == CBI_ON;
    model->is_fourier = cbi_option_integer_or(predictor->options, CBI_OPT_FEATURES,
                                              CBI_FEATURES_FOURIER) == CBI_FEATURES_FOURIER;
    CBI_TRY(model->adapts ? CB_OK : check_plain_box(predictor->space));
    CBI_TRY(create_features(predictor, saved));
    CBI_TRY(set_schedule(predictor));
    if (saved) {
        transfer_rows(saved, model, &model->weights);
        CBI_TRY(saved->status);
    }
    CBI_TRY(cbi_array_reserve(&model->weights, model->values));
    return cbi_array_reserve(&model->direction, model->values);
}

static void save_model(const cbi_learner *learner, cbi_archive *archive) {
    cbi_bgd_model *model = learner->predictor.state;
    if (model->is_fourier) {
        cbi_fourier_save(&model->fourier, archive);
    }
    transfer_rows(archive, model, &model->weights);
}

static void destroy_model(void *state) {
    cbi_bgd_model *model = state;
    cbi_fourier_release(&model->fourier);
    cbi_array_release(&model->weights);
    cbi_array_release(&model->direction);
    free(model);
}

static size_t model_memory(const void *state) {
    const cbi_bgd_model *model = state;
    return sizeof *model + cbi_fourier_memory(&model->fourier) + cbi_array_memory(&model->weights) +
           cbi_array_memory(&model->direction);
}

static void transfer_trainer(const cbi_learner *learner, cbi_archive *archive) {
    cbi_bgd_trainer *trainer = learner->trainer;
    transfer_rows(archive, learner->predictor.state, &trainer->step);
    cbi_archive_real(archive, &trainer->norm, 0, DBL_MAX, "norm of the weights");
    cbi_archive_real(archive, &trainer->step_bound, 0, DBL_MAX, "bound of the step");
    cbi_archive_real(archive, &trainer->baseline, -1e80, 1e80, "baseline");
    cbi_archive_real(archive, &trainer->loss_sum, -1e80, 1e80, "sum of the losses");
}

static cb_status create_trainer(cbi_learner *learner, cbi_archive *saved) {
    cbi_bgd_trainer *trainer = learner->trainer = cbi_allocate(1, sizeof *trainer);
    if (trainer && saved) {
        transfer_trainer(learner, saved);
    }
    const cbi_bgd_model *model = learner->predictor.state;
    return trainer ? cbi_array_reserve(&trainer->step, model->values) : CB_ERROR_MEMORY;
}

static void destroy_trainer(void *trainer) {
    cbi_array_release(&((cbi_bgd_trainer *)trainer)->step);
    free(trainer);
}

static size_t trainer_memory(const void *trainer) {
    return sizeof(cbi_bgd_trainer) + cbi_array_memory(&((const cbi_bgd_trainer *)trainer)->step);
}

static void option_in_use(const cbi_learner *learner, cbi_option option, cbi_option_value *value) {
    const cbi_bgd_model *model = learner->predictor.state;
    if (option == CBI_OPT_STEP_SIZE) {
        value->real = cbi_bgd_step_size(&learner->predictor);
    } else if (option == CBI_OPT_PERTURBATION) {
        value->real = model->perturbation;
    } else if (option == CBI_OPT_MAX_NORM) {
        value->real = model->max_norm;
    } else if (option == CBI_OPT_FEATURES && model->is_fourier) {
        value->integer = CBI_FEATURES_FOURIER;
    }
}

static cbi_option_set unused_options(const cbi_predictor *predictor) {
    return ((const cbi_bgd_model *)predictor->state)->is_fourier ? 0 : CBI_FOURIER_OPTIONS;
}

const cbi_algorithm cbi_bgd = {
    .name = "bgd",
    .spaces = CBI_PLAYS(BOX),
    .options = CBI_TAKES(SEED) | CBI_TAKES(ADAPT) | CBI_TAKES(FEATURES) | CBI_FOURIER_OPTIONS |
               CBI_TAKES(DIRECTIONS) | CBI_TAKES(REPEATS) | CBI_TAKES(SCHEDULE) |
               CBI_TAKES(MAX_NORM) | CONSTANT_OPTIONS | THEORY_OPTIONS,
    .predictor = &(const cbi_part_ops){create_model, save_model, destroy_model, model_memory},
    .trainer =
        &(const cbi_part_ops){create_trainer, transfer_trainer, destroy_trainer, trainer_memory},
    .uses_start = true,
    .choose = cbi_bgd_choose,
    .learn = cbi_bgd_learn,
    .unused_options = unused_options,
    .option_in_use = option_in_use,
};
